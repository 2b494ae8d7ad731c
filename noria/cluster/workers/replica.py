"""How a reader's store, catalog and views keep up with the writer's commits."""

import logging
import os
from collections.abc import Callable, Sequence
from time import monotonic
from typing import NoReturn

from noria.cluster.sharding.history import History
from noria.cluster.workers.board import DEFINED, MOVED, PUBLISHED, Board
from noria.engine.database import Database
from noria.engine.session import Session
from noria.storage.log import Body, Metadata, defines
from noria.storage.secondary import SecondaryStore, changes_in

log = logging.getLogger(__name__)

SYNC_POLL_SECONDS = 0.001
FILL_PATIENCE_SECONDS = 0.05


class Replica(History):
    is_one_server = True

    def __init__(self, database: Database, store: SecondaryStore, board: Board) -> None:
        self._database, self._store, self._fills = database, store, database.fills
        self._slots, self._feed = board.slots, board.feed
        self.defined_at = 0
        """The last commit that changed the catalog. Until it is published, nothing is read here."""
        self.on_commits: Callable[[Sequence[Body]], None] | None = None
        """Given each run of commits, once the views have it."""

    def position_of(self, commit: int) -> str:
        return str(commit)

    def commit_at(self, position: str) -> int | None:
        return int(position)

    def advance_at_once(self) -> bool:
        """Apply the published commits if that needs no wait and changes no definition."""
        store, published = self._store, self._slots[PUBLISHED]
        if published > store.last_commit:
            if self._fills.paused:
                return False
            records = self._feed.read(store.last_commit, published)
            try:
                if records is None or (bodies := store.take(records, published)) is None:
                    return False
                self._apply(bodies)
            except Exception:
                _start_again()
        if published < self.defined_at:
            return False
        store.published = published
        return True

    def advance(self, session: Session) -> bool:
        """Apply the commits that the writer has published since the last time.

        False if the catalog has a later change, so that nothing may be read yet.
        """
        if not self.advance_at_once() and self._slots[PUBLISHED] > self._store.last_commit:
            # Every table moves at once, so every paused upquery is in the way.
            session.wait_for_fills(self._database.catalog.tables())
            if not self.advance_at_once():
                self.catch_up_storage()
        return self.defined_at <= self._store.published

    def advance_soon(self, session: Session) -> bool:
        """As `advance`, but False rather than let one slow upquery hold up every read."""
        while self._fills.paused and self._slots[PUBLISHED] > self._store.published:
            oldest = next(iter(self._fills.paused.values()))
            patience = oldest.paused_at + FILL_PATIENCE_SECONDS - monotonic()
            if patience <= 0 or not session.wait(oldest.done, patience):
                return False
        return self.advance(session)

    def catch_up_definitions(self, session: Session) -> None:
        """Logins and commands read no rows, so they wait for an upquery only to get definitions."""
        while True:
            if not (self._fills.paused and self._slots[DEFINED] <= self._store.last_commit):
                self.advance(session)
            if self.defined_at <= self._slots[PUBLISHED]:
                return
            session.sleep(SYNC_POLL_SECONDS)

    def knows_account_names(self) -> bool:
        """The writer trusts an account's name, which may have been given to another since."""
        return self._slots[MOVED] <= self._store.last_commit

    def catch_up_storage(self) -> None:
        """RocksDB moves to the writer's last commit, published or not. No upquery may be paused."""
        try:
            bodies = [record.body for record in self._store.advance(self._slots[PUBLISHED])]
            defining = [body for body in bodies if defines(body.metadata)]
            if defining:
                self.defined_at = defining[-1].commit
                self._adopt(defining)
            # Reads may come to see any commit from this one on, so later ones go in one by one.
            published = min(self._slots[PUBLISHED], self._store.last_commit)
            visible = max(published, self.defined_at)
            if run := [body for body in bodies if body.commit <= visible]:
                self._apply(run)
            for body in bodies[len(run) :]:
                self._apply([body])
        except Exception:
            _start_again()
        if published == visible:
            self._store.published = published

    def _adopt(self, bodies: Sequence[Body]) -> None:
        database, catalog = self._database, self._database.catalog
        metadata: Metadata = {}
        for body in bodies:
            metadata |= body.metadata or {}
            database.move_sessions(body.metadata or {})
        before = catalog.tables()
        database.adopt(metadata)
        for gone in before:
            if catalog.table(gone.id) is None:
                self._store.drop_rows(gone)

    def _apply(self, bodies: Sequence[Body]) -> None:
        """As one commit. The rows of a table that no view reads are never decoded."""
        database, changes = self._database, {}
        for table_id in {table_id for body in bodies for table_id in body.tables}:
            if database.graph.reads(table_id) and (table := database.catalog.table(table_id)):
                changes[table] = changes_in(bodies, table)
        database.follow(bodies[-1].commit, changes, first=bodies[0].commit)
        if self.on_commits is not None:
            self.on_commits(bodies)


def _start_again() -> NoReturn:
    """Storage has moved and the views have not. Only a fresh start is sure to be right."""
    log.exception("A reader could not follow the writer, and will start again")
    os._exit(1)

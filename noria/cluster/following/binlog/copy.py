"""The local tables of a followed database, and the position that they are at.

The position is written in the same batch as the rows, so each transaction applies exactly once.
A table that cannot go on is withdrawn from the catalog, which sends its queries upstream.
"""

import logging
from collections.abc import Callable, Iterable

from noria.cluster.following.binlog.editing import Editors, TableEditor
from noria.cluster.following.binlog.events import (
    QUERY,
    TABLE_MAP,
    TYPE,
    LoggedStatement,
    Transaction,
    read_statement,
)
from noria.cluster.following.binlog.flavors import Position
from noria.cluster.following.binlog.rows import (
    AFTER_FLAGS,
    TABLE_NUMBER,
    Mismatch,
    RowReader,
    checks_foreign_keys,
    mapped_name,
)
from noria.cluster.following.binlog.snapshot import InitialCopy, orphans, unfit_value
from noria.cluster.following.binlog.statements import StatementEffect, effect_of, redefined
from noria.engine.catalog.relations import encode_definition, metadata_key
from noria.engine.state import SessionState
from noria.errors.following import HISTORY_LOST
from noria.schema import Table

log = logging.getLogger(__name__)

POSITION_KEY = "follower/position"
_MOST_TABLE_MAPS = 10_000

_Target = tuple[TableEditor, RowReader] | None


class Copy:
    def __init__(
        self,
        session: SessionState,
        database: str,
        flavor: type[Position],
        forget_rights: Callable[[], None],
    ) -> None:
        self._session, self._database, self._flavor = session, database, flavor
        self._shared, self._forget_rights = session.shared, forget_rights
        self._editors = Editors(session)
        self._targets: dict[bytes, _Target] = {}
        """By the text of a table map."""
        self._waiting: InitialCopy | None = None
        self.refused: dict[str, str] = {}
        """Why each table that is not copied is not. It is tried again when it is altered."""
        self.may_lack_tables = True
        stored = self._shared.store.metadata().get(POSITION_KEY)
        self.position = None if stored is None else flavor(stored.decode())
        """Of the last commit."""
        self._staged = flavor(str(self.position or ""))
        """With the transactions that the editors hold."""

    @property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for table in self._shared.catalog.tables()}

    @property
    def wants_snapshot(self) -> bool:
        return self.may_lack_tables and self._waiting is None

    def adopt(self, snapshot: InitialCopy | None) -> None:
        self.may_lack_tables = False
        if snapshot is None:
            return
        for name, reason in snapshot.refused.items():
            self._refuse(name, reason)
        self._waiting = snapshot
        if not self.tables:
            self._staged = self._flavor(str(snapshot.position))
            self._forget_rights()
        self._publish_if_due()

    def rewind(self) -> None:
        """Forget whatever is not committed, before a new stream."""
        self._editors.clear()
        self._staged = self._flavor(str(self.position or ""))
        if self._waiting is not None:
            for table in self._waiting.tables.values():
                self._shared.store.drop_rows(table)
            self._waiting, self.may_lack_tables = None, True

    def start_over(self) -> None:
        self.rewind()
        self.refused.clear()
        self.position, self.may_lack_tables = None, True
        self._write(self.tables.values(), (), None)

    def apply(self, transactions: list[Transaction]) -> None:
        """They make one commit, unless tables come or go on the way."""
        for gtid, events in transactions:
            withdrawn = self._stage(events)
            self._staged.add(gtid)
            if withdrawn:
                tables = self.tables
                withdrawn.update(orphans([tables[name] for name in tables.keys() - withdrawn]))
                self.may_lack_tables = True
                self._commit(removed=[tables[name] for name in withdrawn])
            if self._waiting is not None:
                self._publish_if_due()
        if transactions:
            self._commit()

    def _stage(self, events: list[bytes]) -> set[str]:
        """Gives the names of the tables that cannot go on."""
        withdrawn: set[str] = set()
        mapped: dict[bytes, _Target] = {}
        for event in events:
            if event[TYPE] == TABLE_MAP:
                known = self._targets.get(event[AFTER_FLAGS:])
                mapped[event[TABLE_NUMBER]] = known or self._target(event, withdrawn)
            elif event[TYPE] == QUERY:
                withdrawn |= self._obey(read_statement(event))
            elif (target := mapped.get(event[TABLE_NUMBER])) is not None:
                editor, reader = target
                name, cascades = editor.table.name, checks_foreign_keys(event)
                try:
                    for old, new in reader.changes(event) if name not in withdrawn else ():
                        editor.apply(old, new, cascades)
                except Mismatch as error:
                    log.warning("Copying %s again: %s", name, error)
                    withdrawn.add(name)
                except ValueError as error:
                    self._refuse(name, unfit_value(error))
                    withdrawn.add(name)
                self._session.tick()
        return withdrawn

    def _target(self, table_map: bytes, withdrawn: set[str]) -> _Target:
        key = table_map[AFTER_FLAGS:]
        if key not in self._targets:
            table = self._shared.catalog.find(*mapped_name(table_map))
            target = None
            if isinstance(table, Table):
                try:
                    target = self._editors.of(table), RowReader(table_map, table)
                except ValueError as error:
                    self._refuse(table.name, str(error))
                    withdrawn.add(table.name)
            if len(self._targets) >= _MOST_TABLE_MAPS:
                self._targets.clear()
            self._targets[key] = target
        return self._targets[key]

    def _obey(self, statement: LoggedStatement) -> set[str]:
        match effect_of(statement, self._database):
            case StatementEffect.ACCOUNTS:
                self._forget_rights()
            case StatementEffect.UNKNOWN_ROWS:
                raise HISTORY_LOST("a change was logged as a statement, or committed with XA")
            case StatementEffect.SCHEMA:
                self.may_lack_tables = True
                if redefined(statement, self._database, self.refused):
                    self.refused.clear()  # others may have been refused on account of that table
                return redefined(statement, self._database, self.tables)
        return set()

    def _refuse(self, name: str, reason: str) -> None:
        log.warning("The table %s is served from upstream: %s", name, reason)
        self.refused[name] = reason

    def _publish_if_due(self) -> None:
        snapshot = self._waiting
        if snapshot is None or not self._staged.covers(snapshot.position):
            return
        if not snapshot.position.covers(self._staged):
            raise HISTORY_LOST("it does not pass through the position of a snapshot")
        for name in orphans([*self.tables.values(), *snapshot.tables.values()]):
            self._shared.store.drop_rows(snapshot.tables.pop(name))
            self.may_lack_tables = True
        self._commit(added=snapshot.tables.values())
        self._waiting = None

    def _commit(self, removed: Iterable[Table] = (), added: Iterable[Table] = ()) -> None:
        text = str(self._staged)
        self._write(removed, added, text.encode())
        self.position = self._flavor(text)

    def _write(
        self, removed: Iterable[Table], added: Iterable[Table], position: bytes | None
    ) -> None:
        gone = {table.id: table for table in removed}
        changes = self._editors.changes()
        changes = {table: rows for table, rows in changes.items() if table.id not in gone}
        definitions: dict[str, bytes | None] = dict.fromkeys(map(metadata_key, gone.values()))
        definitions |= {metadata_key(table): encode_definition(table) for table in added}
        self._session.wait_for_fills([*changes, *gone.values()])
        self._shared.commit(changes, "", definitions | {POSITION_KEY: position})
        self._editors.clear()
        for table in gone.values():
            self._shared.store.drop_rows(table)
        if definitions:
            self._editors.forget()
            self._targets.clear()
            self._forget_rights()

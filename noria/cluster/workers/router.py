"""A reader's router: it keeps up with the writer, and sends it what only the writer can run."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from time import monotonic
from typing import cast

from mysql_adapter.scheduling import Fiber
from noria.cluster.routing import ReplicaRouter
from noria.cluster.upstream import ForwardedState, ForwardedStatement
from noria.cluster.workers.board import DEFINED, LOCKED, MOVED, PUBLISHED, Board
from noria.cluster.workers.link import Mailbox, WorkerLink
from noria.cluster.workers.messages import (
    CallResults,
    Notice,
    RowBatch,
    Run,
    StatementOutcome,
    Upload,
)
from noria.engine.admin.flush_caches import FlushCaches
from noria.engine.caches.pins import metadata_key
from noria.engine.database import Database
from noria.engine.replies import Reply
from noria.engine.results import Done, Result, ResultSet, chain
from noria.engine.session import Session
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.storage import DEFINITION_CHANGED
from noria.sql.commands.caches import DropCache
from noria.sql.commands.sessions import Kill
from noria.sql.commands.show import ShowCreateTable, ShowList, ShowVariables
from noria.sql.commands.variables import Set, SetSystemVariable
from noria.sql.statements import Command, ResultColumn
from noria.values.types import Row, Value

FILL_PATIENCE_SECONDS = 0.05
_COMMIT_VARIABLES = {"noria_as_of", "noria_last_commit", "noria_snapshot"}
_REMEMBERED_COLUMNS = 1024
_columns: Callable[[bytes], tuple[ResultColumn, ...]] = lru_cache(_REMEMBERED_COLUMNS)(pickle.loads)


def sets_globals(command: Command | None) -> bool:
    return isinstance(command, Set) and any(
        isinstance(setting, SetSystemVariable) and setting.scope == "GLOBAL"
        for setting in command.settings
    )


class ReaderRouter(ReplicaRouter):
    upstream: "WriterUpstream"

    def __init__(
        self, session: Session, link: WorkerLink, board: Board, advance: Callable[[Session], None]
    ) -> None:
        """`advance` applies the writer's new commits, once no paused upquery is in the way."""
        super().__init__(session)
        self.upstream = WriterUpstream(self, link)
        self._slots, self.advance = board.slots, advance
        self._store, self._fills = session.shared.store, session.shared.fills

    def admits(self, reply: Reply) -> bool:
        return (
            self._slots[PUBLISHED] <= self._store.published
            and not self._slots[LOCKED]
            and not self.is_pinned
            and self.session.as_of is None
        )

    def is_current(self) -> bool:
        return self._slots[PUBLISHED] <= self._store.published

    def catch_up(self) -> bool:
        """Logins and commands read no rows, so they wait for an upquery only to get definitions."""
        may_lag = self._fills.paused and self._slots[DEFINED] <= self._store.last_commit
        if not (may_lag or self.is_current()):
            self.advance(self.session)
        return True

    def can_read(self) -> bool:
        """One slow upquery must not hold up every read, so the writer takes them meanwhile."""
        if self._slots[LOCKED]:
            return False
        while self._fills.paused and not self.is_current():
            oldest = next(iter(self._fills.paused.values()))
            patience = oldest.paused_at + FILL_PATIENCE_SECONDS - monotonic()
            if patience <= 0 or not self.session.wait(oldest.done, patience):
                return False
        return self.catch_up()

    def is_local(self, template: Template) -> bool:
        match command := template.command:
            case None:
                # Views here skip commits, so they cannot say what was true at each one.
                return (
                    self.session.as_of is None
                    and super().is_local(template)
                    and all(table.is_stored for table in template.bound.tables)
                )
            case Set():
                return (
                    not sets_globals(command) and not _COMMIT_VARIABLES & command.system_variables
                )
            case DropCache():
                # A pin is the writer's to drop. An automatic view is this reader's own.
                pins = cast(Database, self.session.shared).pins
                return self.catch_up() and metadata_key(command.name) not in pins.by_key
            case ShowList() | ShowVariables() | ShowCreateTable() | Kill() | FlushCaches():
                # The writer alone knows all sessions, the last commit, and AUTO_INCREMENT's values.
                return False
        return super().is_local(template)

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None, command: Command | None
    ) -> Result:
        # The writer trusts the account's name, which may have been given to another account since.
        if self._slots[MOVED] > self._store.last_commit:
            self.advance(self.session)
        frame = self.session.frame
        frame.is_counted = frame.digest is not None  # or else the writer counts it
        return super().forward(sql, arguments, command)

    def falls_back(self, error: SqlError) -> bool:
        """Catching up can take a table or an index from a paused read. It can start again."""
        return error.code == DEFINITION_CHANGED.code and not self.transaction.active


class WriterUpstream:
    def __init__(self, router: ReaderRouter, link: WorkerLink) -> None:
        self._router, self._session, self._link = router, router.session, link
        self._fiber = cast(Fiber, router.session.scheduler)
        self.mailbox = Mailbox(self._fiber)
        self.is_known = False
        """The writer has a proxy session for this one."""
        self._state: ForwardedState | None = None
        self._streaming = False

    def run(self, request: ForwardedStatement) -> Result:
        session = self._session
        if self._streaming:
            self._abandon()
        sql, arguments, state, *rest = request
        news = None if state is self._state else state
        self._state, self.is_known = state, True
        can_upload = session.client.sends_files
        self._send(Run._make((sql, arguments, news, *rest, session.host, can_upload)))
        message = self.mailbox.take()
        if isinstance(message, Upload):
            message = self._upload(message.name)
        if isinstance(message, RowBatch):
            self._streaming = True
            return ResultSet(_columns(message.columns), self._stream())
        self._finish(message)
        result = message.result
        if isinstance(result, SqlError):
            raise result
        if isinstance(result, RowBatch):
            return ResultSet(_columns(result.columns), result.rows)
        return chain(*result) if isinstance(result, CallResults) else Done(*result)

    def interrupt(self) -> None:
        self._send(Notice.INTERRUPT)

    def close(self) -> None:
        if self.is_known:
            self._send(Notice.CLOSE)
            self.is_known, self._state, self._streaming = False, None, False

    def _upload(self, name: str) -> object:
        pieces = self._session.client.read_file(name)
        while True:
            self._send(next(pieces, b""))
            if (message := self.mailbox.take()) is not Notice.MORE:
                return message

    def _stream(self) -> Iterator[Row]:
        try:
            while True:
                # The next rows may be long in coming, so the client must get those before them.
                if self._fiber.before_waiting is not None:
                    self._fiber.before_waiting()
                self._send(Notice.MORE)
                message = self.mailbox.take()
                if not isinstance(message, RowBatch):
                    break
                yield from message.rows
            self._finish(message)
            if message.result is not None:
                raise message.result
        finally:
            if self._streaming:
                self._abandon()

    def _abandon(self) -> None:
        self._send(Notice.ENOUGH)
        self._finish(self.mailbox.take())

    def _finish(self, outcome: StatementOutcome) -> None:
        self._streaming = False
        state = outcome.status.state
        if state is not None and state.account != self._session.account:
            # Its account was renamed. Read later, that commit could rename the new name again.
            self._router.advance(self._session)
        self._state = state or self._state
        self._router.apply_status(outcome.status)

    def _send(self, message: object) -> None:
        self._link.send(self._session.id, message)

"""A reader's router: it keeps up with the writer, and sends it what only the writer can run."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, cast

from mysql_adapter.scheduling import Fiber
from noria.cluster.routing import ReplicaRouter
from noria.cluster.upstream import ForwardedState, ForwardedStatement, StatementStatus
from noria.cluster.workers.board import LOCKED, PUBLISHED, Board
from noria.cluster.workers.link import Mailbox, WorkerLink
from noria.cluster.workers.messages import CallResults, Notice, Outcome, RowBatch, Upload
from noria.cluster.workers.replica import Replica
from noria.engine.admin.flush_caches import FlushCaches
from noria.engine.results import Done, Result, ResultSet, chain
from noria.engine.router import Found, OnEnd
from noria.engine.session import Session
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.storage import DEFINITION_CHANGED
from noria.sql.commands.caches import DropCache, ShowCaches, ShowGraph
from noria.sql.commands.sessions import Kill
from noria.sql.commands.show import ShowCreateTable, ShowList, ShowVariables
from noria.sql.commands.transactions import End
from noria.sql.commands.variables import Set, SetSystemVariable
from noria.sql.statements import Command, ResultColumn
from noria.values.types import Row, Value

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

    def __init__(self, session: Session, link: WorkerLink, board: Board, replica: Replica) -> None:
        super().__init__(session)
        self.upstream = self.writer = WriterUpstream(session, link, self.apply_status)
        self._slots, self._replica = board.slots, replica
        self._store = session.shared.store

    def is_ready(self) -> bool:
        slots = self._slots
        return (
            (slots[PUBLISHED] <= self._store.published or self._replica.advance_at_once())
            and not slots[LOCKED]
            and not self.is_pinned
            and self.session.as_of is None
        )

    def runs_at_once(self, found: Found) -> bool:
        if not (found[0].may_run_at_once or self.is_local(found[0])):
            return False
        return self.shards is None or self.shards.owner_of(found) is None

    def forward_at_once(self, sql: bytes, arguments: Sequence[Value] | None, on_end: OnEnd) -> bool:
        session, transaction = self.session, self.transaction
        kind = session.context.templates.kind_of(sql)
        may_end = kind == "command" and transaction.moved
        if kind != "write" and not (may_end and isinstance(session.look_up(sql)[0].command, End)):
            return False
        is_idle = session.running is None and transaction.holds_nothing
        if not (is_idle and self._replica.knows_account_names()):
            return False
        session.begin_statement(sql)
        self._running_on, self._on_end = self.upstream, on_end
        self.upstream.start(self.request(sql, arguments, True), self._end_write)
        return True

    def _end_write(self, result: Done | SqlError) -> None:
        frame, self._running_on = self.session.frame, None
        if isinstance(result, Done):
            frame.row_count = result.affected
        else:
            frame.fail(result)
        self.session.end_statement(frame)
        self._on_end(result)

    def catch_up(self) -> bool:
        self._replica.catch_up_definitions(self.session)
        return True

    def can_read(self) -> bool:
        return not self._slots[LOCKED] and self._replica.advance_soon(self.session)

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
            case DropCache() | ShowCaches() | ShowGraph():
                return False  # the writer gathers every process's views
            case ShowList() | ShowVariables() | ShowCreateTable() | Kill() | FlushCaches():
                # The writer alone knows all sessions, the last commit, and AUTO_INCREMENT's values.
                return False
        return super().is_local(template)

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None, command: Command | None
    ) -> Result:
        if not self._replica.knows_account_names():
            self._replica.advance(self.session)
        frame = self.session.frame
        frame.is_counted = frame.digest is not None  # or else the writer counts it
        return super().forward(sql, arguments, command)

    def falls_back(self, error: SqlError) -> bool:
        """Catching up can take a table or an index from a paused read. It can start again."""
        return error.code == DEFINITION_CHANGED.code and not self.transaction.active


class WriterUpstream:
    def __init__(
        self, session: Session, link: WorkerLink, on_status: Callable[[StatementStatus], None]
    ) -> None:
        self._session, self._link, self._on_status = session, link, on_status
        self._fiber = cast(Fiber, session.scheduler)
        self.login: tuple[Any, ...] = ()
        """On a follower, what the writer needs to ask the upstream as this session's user."""
        self._mailbox = Mailbox(self._fiber)
        self._on_end: OnEnd | None = None
        self.is_known = False
        """The writer has a proxy session for this one."""
        self._state: ForwardedState | None = None
        self._streaming = False

    def start(self, request: ForwardedStatement, on_end: OnEnd) -> None:
        """Run a write without waiting for it."""
        self._on_end = on_end
        self._send_statement(request)

    def receive(self, message: Any) -> None:
        if (on_end := self._on_end) is None:
            self._mailbox.put(message)
            return
        self._on_end, result = None, self._finish(message)
        on_end(result if isinstance(result, SqlError) else Done(*result))

    def run(self, request: ForwardedStatement) -> Result:
        self._send_statement(request)
        message = self._mailbox.take()
        if isinstance(message, Upload):
            message = self._upload(message.name)
        if isinstance(message, RowBatch):
            self._streaming = True
            return ResultSet(_columns(message.columns), self._stream())
        result = self._finish(message)
        if isinstance(result, SqlError):
            raise result
        if isinstance(result, RowBatch):
            return ResultSet(_columns(result.columns), result.rows)
        return chain(*result) if isinstance(result, CallResults) else Done(*result)

    def _send_statement(self, request: ForwardedStatement) -> None:
        if self._streaming:
            self._abandon()
        sql, arguments, state, options, last_insert_id, row_count, rows_found = request
        session, news, is_short = self._session, None, self._on_end is not None
        if state is not self._state:
            news = state, session.host, session.client.sends_files, *self.login
            self._state, self.is_known = state, True
        run = sql, arguments, news, options, last_insert_id, row_count, rows_found, is_short
        self._link.send(session.id, run)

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
            if (message := self._mailbox.take()) is not Notice.MORE:
                return message

    def _stream(self) -> Iterator[Row]:
        try:
            while True:
                # The next rows may be long in coming, so the client must get those before them.
                if self._fiber.before_waiting is not None:
                    self._fiber.before_waiting()
                self._send(Notice.MORE)
                message = self._mailbox.take()
                if not isinstance(message, RowBatch):
                    break
                yield from message.rows
            if (error := self._finish(message)) is not None:
                raise error
        finally:
            if self._streaming:
                self._abandon()

    def _abandon(self) -> None:
        self._send(Notice.ENOUGH)
        self._finish(self._mailbox.take())

    def _finish(self, outcome: Outcome) -> Any:
        """Gives the result."""
        self._streaming, status = False, StatementStatus._make(outcome[1])
        if status.state is not None:
            # A renaming comes through the log. Taken from here too, it could be applied twice.
            self._state = replace(status.state, account=self._session.account)
            status = status._replace(state=self._state)
        self._on_status(status)
        return outcome[0]

    def _send(self, message: object) -> None:
        self._link.send(self._session.id, message)

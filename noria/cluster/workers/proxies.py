"""A proxy session: the writer's stand-in for a reader's session, which runs what that forwards."""

import pickle
from asyncio import get_running_loop
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import replace
from typing import Any, Protocol

from mysql_adapter.channel import Hangup
from mysql_adapter.connection import NOBODY_YET, unexpected
from mysql_adapter.group_commit import GroupCommit
from mysql_adapter.result_sets import stream_batches
from mysql_adapter.scheduling import Fiber
from noria.cluster.transactions import ArrivingTransaction
from noria.cluster.upstream import ForwardedState
from noria.cluster.workers.link import Mailbox
from noria.cluster.workers.messages import (
    CallResults,
    Notice,
    PackedResult,
    RowBatch,
    Run,
    SessionInfo,
    Upload,
)
from noria.cluster.workers.router import sets_globals
from noria.engine.admin.digest_records import is_digest_table
from noria.engine.admin.flush_caches import FlushCaches
from noria.engine.at_once import write_at_once
from noria.engine.catalog.accounts import DIGEST_TABLE
from noria.engine.clients import Client
from noria.engine.database import Database
from noria.engine.frames import Success
from noria.engine.results import STORED, Done, Result, ResultSet, unchain
from noria.engine.router import Found, RoutedStatement, Router
from noria.engine.session import Prepared, Session
from noria.engine.state import SessionState
from noria.errors import SqlError
from noria.schema import SessionRelations
from noria.sql.commands.schema_syntax import TruncateTable
from noria.sql.commands.sessions import Flush, Kill
from noria.sql.commands.show import ShowList, ShowVariables
from noria.sql.statements import Bound, ResultColumn
from noria.sql.templates import prepare_text
from noria.storage.store import Store
from noria.values.types import Row

_BATCH_ROWS = 256
_OF_ALL_PROCESSES = "PROCESSLIST", "global_status", "session_status", DIGEST_TABLE
_REMEMBERED_COLUMNS = 1024
_pickled_columns: dict[int, tuple[object, bytes]] = {}
"""By the identity of the columns, which are kept so that no others can take it."""


class _WriterRole(Protocol):
    database: Database

    def poll(
        self, session: SessionState, flush_caches: bool = False, flush_status: bool = False
    ) -> None:
        """Return when each reader has the global variables, and all that it was sent before."""

    def whole_server(self, session: SessionState) -> AbstractContextManager[None]:
        """Inside it, the writer's sessions and counters are those of all the processes."""


class _ResultAbandoned(BaseException):
    """The reader wants no more of a streamed result."""


class ProxySession(Client, Router):
    """To its session on the writer, it is both the client and the router. Create it on the loop."""

    def __init__(
        self, writer: _WriterRole, commits: GroupCommit, send: Callable[[object], None], id: int
    ) -> None:
        self._writer, self._commits, self._send = writer, commits, send
        self._fiber = Fiber(get_running_loop(), nullcontext(), self._serve)
        self._mailbox = Mailbox(self._fiber)
        self._session = session = Session(
            writer.database.contexts, id, self._fiber, NOBODY_YET, "", self
        )
        session.open(self)
        self._transaction = session.transaction = ArrivingTransaction(session)
        self._state = ForwardedState.of(session)
        self._must_adopt = self._busy = False
        self._unsent: PackedResult | SqlError = None
        """The result of a write that ran at once, while it waits for the disk."""
        self._fiber.wake()

    def execute(self, statement: RoutedStatement) -> Result:
        return self._run_with_readers(statement, statement.find())

    def _run_with_readers(self, statement: RoutedStatement, found: Found) -> Result:
        """It brings the readers into the statements that concern the whole server."""
        session = self._session
        if sees_all_sessions(found[0].bound, session):
            with self._writer.whole_server(session):
                result = statement.run_here(found)
        else:
            result = statement.run_here(found)
        command = found[0].command
        if command and (isinstance(command, Kill | Flush | FlushCaches) or sets_globals(command)):
            flush_status = isinstance(command, Flush) and "STATUS" in command.subjects
            self._writer.poll(session, isinstance(command, FlushCaches), flush_status)
        return result

    def interrupt(self) -> bool:
        """The statement to end may be running on the reader, or here."""
        self._send(Notice.INTERRUPT)
        return False

    def start(self, run: Run) -> None:
        """A short write runs with no switch to the fiber, as it does in a single process."""
        try:
            self._adopt(run)
            self._unsent = self._write_at_once(run) if run.is_short else None
        except Exception as error:
            self._unsent = plain_error(error)
        if self._unsent is None:
            self._mailbox.put(run)
            return
        self._busy = True
        if (commit := self._session.last_commit) > self._session.shared.store.synced:
            self._commits.wake_when_synced(self, commit)
        else:
            self.wake()

    def wake(self) -> None:
        """The write that ran at once is on disk, or cannot be."""
        failure = self._commits.failure_of(self)
        self._finish(plain_error(failure) if failure else self._unsent, self._session.relations)

    def _write_at_once(self, run: Run) -> PackedResult:
        session, sql = self._session, run.sql
        try:
            if run.arguments is None:
                found: Found | None = session.look_up(sql)
            else:
                found = session.look_up_prepared(session.prepare(sql), run.arguments)
        except (SqlError, RecursionError, MemoryError):
            return None  # the statement will meet it again, and record it
        done = found and write_at_once(session, sql, *found)
        return (done.affected, done.insert_id, done.info) if done else None

    def receive(self, message: object) -> None:
        if message is Notice.INTERRUPT or message is Notice.CLOSE:
            self._session.interrupt_here()
        if message is not Notice.INTERRUPT:
            self._mailbox.put(message)

    def mirror(self, info: SessionInfo) -> None:
        """Show what the reader's session is doing, for KILL and the process list."""
        session = self._session
        if not self._busy:
            session.host = info.host
            session.frame.sql, session.frame.started = info.running, info.started
            if (session.account, session.settings.database) != (info.account, info.database):
                session.account, self._must_adopt = info.account, True
                session.change_settings(replace(session.settings, database=info.database))

    def stop_mirroring(self) -> None:
        if not self._busy:
            self._session.end_statement(self._session.frame)

    def _serve(self) -> None:
        with closing(self._session), suppress(Hangup):
            while True:
                self._answer(self._take())

    def disconnect(self) -> None:
        self._send(Notice.DISCONNECT)

    def wait_for_sync(self, store: Store, commit: int) -> None:
        self._commits.wait(self._fiber, commit)

    def _take(self) -> Any:
        if (message := self._mailbox.take()) is Notice.CLOSE:
            raise Hangup
        return message

    def _answer(self, run: Run) -> None:
        session, self._busy = self._session, True
        relations = session.relations
        result: PackedResult | SqlError
        try:
            try:
                result = self._run(run)
            finally:
                session.sync()  # a statement that failed may have committed first, as DDL does
        except Exception as error:
            result = plain_error(error)
        self._finish(result, relations)

    def _finish(self, result: PackedResult | SqlError, relations: SessionRelations) -> None:
        """`relations` are those that the session had before the statement."""
        session = self._session
        self._transaction.forget_characteristics()
        changed = None
        if not self._state.describes(session):
            changed = self._state = ForwardedState.of(session)
        tables = (
            None if session.relations is relations else (*session.relations.temporary.values(),)
        )
        warnings = session.warnings
        if isinstance(result, SqlError) and warnings and warnings[-1][:2] == ("Error", result.code):
            warnings = warnings[:-1]  # the reader's session lists the error itself
        left = warnings, session.last_insert_id, session.frame.rows_found, changed, tables
        self._busy = False
        self._send((result, (session.transaction.active, *left)))

    def _adopt(self, run: Run) -> None:
        session = self._session
        session.warnings.clear()
        session.last_insert_id = run.last_insert_id
        session.previous = Success(None, "", run.row_count, run.rows_found)
        if run.news is not None:
            self._state, session.host, self.sends_files = run.news[:3]
        if run.news is not None or self._must_adopt:
            self._must_adopt = False
            self._state.apply(session)
        if run.options is not None:
            self._transaction.resume(run.options)

    def _run(self, run: Run) -> PackedResult:
        session = self._session
        if run.arguments is None:
            result = session.execute(run.sql)
        else:
            prepared = Prepared(prepare_text(run.sql, session.settings), (), None)
            result = session.run(prepared, run.arguments)
        if isinstance(result, Done):
            return result.affected, result.insert_id, result.info
        if result.following is not None:
            return _call_results(result)
        columns = _pickled(result.columns)
        if isinstance(result.rows, STORED):
            return RowBatch(columns, result.rows)
        self._stream(columns, result.rows)
        return None

    def _stream(self, columns: bytes, rows: Iterable[Row]) -> None:
        def send(batch: list[Row], columns: bytes = b"") -> int:
            self._send(RowBatch(columns, batch))
            if self._take() is Notice.ENOUGH:
                raise _ResultAbandoned
            return _BATCH_ROWS

        try:
            stream_batches(self._fiber, rows, send([], columns), send)
        except _ResultAbandoned:
            self._session.end_statement(self._session.frame)

    def read_file(self, name: str) -> Iterator[bytes]:
        self._send(Upload(name))
        # Taken now, so that no piece is on its way if the statement fails before it reads one.
        return self._pieces(self._take())

    def _pieces(self, piece: bytes) -> Iterator[bytes]:
        while piece:
            yield piece
            self._send(Notice.MORE)
            piece = self._take()


def plain_error(error: Exception) -> SqlError:
    """The subclasses of SqlError cannot all be unpickled."""
    if not isinstance(error, SqlError):
        return unexpected(error)
    return SqlError(error.code, error.sqlstate, error.message)


def _call_results(first: ResultSet) -> CallResults:
    results, end = unchain(first)
    return CallResults(results, plain_error(end) if isinstance(end, SqlError) else end)


def _pickled(columns: tuple[ResultColumn, ...]) -> bytes:
    if id(columns) not in _pickled_columns:
        if len(_pickled_columns) >= _REMEMBERED_COLUMNS:
            _pickled_columns.clear()
        _pickled_columns[id(columns)] = columns, pickle.dumps(columns)
    return _pickled_columns[id(columns)][1]


def sees_all_sessions(bound: Bound, session: SessionState) -> bool:
    match bound.statement:
        case Kill() | ShowList(subject="PROCESSLIST") | ShowVariables(status=True):
            return True
        case TruncateTable(name):
            return is_digest_table(session, name)
    return any(
        value.source == "table" and value.name in _OF_ALL_PROCESSES
        for value in bound.session_values
    )

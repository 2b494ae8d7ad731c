"""The writer's side of a reader's session."""

import pickle
from asyncio import get_running_loop
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

from mysql_adapter.channel import Hangup
from mysql_adapter.connection import NOBODY_YET, unexpected
from mysql_adapter.group_commit import GroupCommit
from mysql_adapter.scheduling import Fiber
from noria.cluster.routing import adopt_profile
from noria.cluster.transactions import ArrivingTransaction
from noria.cluster.upstream import Aftermath, Profile
from noria.cluster.workers.forwarding import sets_globals
from noria.cluster.workers.link import Mailbox, WorkerLink
from noria.cluster.workers.messages import Presence, RowBatch, Run, StatementOutcome, Upload, Word
from noria.engine.clients import Client
from noria.engine.contexts import Contexts
from noria.engine.results import STORED, Done, Result
from noria.engine.session import Prepared, Session
from noria.engine.state import SessionState
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.commands.caches import FlushCaches
from noria.sql.commands.sessions import Flush, Kill
from noria.sql.commands.show import ShowList, ShowVariables
from noria.sql.statements import ResultColumn, SessionValue
from noria.sql.templates import prepare_text
from noria.storage.store import Store
from noria.values.types import Row, Value

_BATCH_ROWS = 256
_REMEMBERED_COLUMNS = 1024


class Readers(Protocol):
    def roll_call(
        self, session: SessionState, flush_caches: bool = False, flush_status: bool = False
    ) -> object:
        """Return when each reader has the global variables, and all that it was sent before."""

    def census(self, session: SessionState) -> AbstractContextManager[None]:
        """Inside it, the writer's sessions and counters are those of the whole server."""


@dataclass(frozen=True, slots=True)
class Lodging:
    """What all guests share."""

    contexts: Contexts
    commits: GroupCommit
    readers: Readers
    pickled_columns: dict[int, tuple[object, bytes]]
    """By the identity of the columns, which are kept so that it stays theirs."""


class GuestSession(Session):
    """It brings the readers into the statements that concern the whole server."""

    transaction: ArrivingTransaction
    readers: Readers
    tell: Callable[[object], None]

    def start_afresh(self) -> None:
        super().start_afresh()
        self.transaction = ArrivingTransaction(self)

    def interrupt(self) -> None:
        """The statement to end may be running on the reader."""
        self.tell(Word.INTERRUPT)
        self.interrupt_here()

    def interrupt_here(self) -> None:
        super().interrupt()

    def _session_values(self, template: Template) -> list[Value]:
        if not any(map(_covers_all_sessions, template.bound.session_values)):
            return super()._session_values(template)
        with self.readers.census(self):
            return super()._session_values(template)

    def _run(self, template: Template, parameters: list[Value], wants_view: bool) -> Result:
        command = template.command
        if command is None:
            return super()._run(template, parameters, wants_view)
        counts_everyone = (
            isinstance(command, Kill)
            or (isinstance(command, ShowList) and command.subject == "PROCESSLIST")
            or (isinstance(command, ShowVariables) and command.status)
        )
        with self.readers.census(self) if counts_everyone else nullcontext():
            result = super()._run(template, parameters, wants_view)
        if isinstance(command, Kill | Flush | FlushCaches) or sets_globals(command):
            flush_status = isinstance(command, Flush) and "STATUS" in command.subjects
            self.readers.roll_call(self, isinstance(command, FlushCaches), flush_status)
        return result


class _Enough(BaseException):
    """The reader wants no more of a streamed result."""


class Guest(Client):
    """Create it from the event loop."""

    def __init__(self, lodging: Lodging, link: WorkerLink, id: int, host: str) -> None:
        self._lodging = lodging
        self._send = partial(link.send, id)
        self._fiber = Fiber(get_running_loop(), nullcontext(), self._serve)
        self._mailbox = Mailbox(self._fiber)
        self._session = session = GuestSession(
            lodging.contexts, id, self._fiber, NOBODY_YET, host, self
        )
        session.readers, session.tell = lodging.readers, self._send
        self._profile = Profile.of(session)
        self._must_adopt = self._busy = False
        self._fiber.wake()

    def receive(self, message: object) -> None:
        if message is Word.INTERRUPT or message is Word.CLOSE:
            self._session.interrupt_here()
        if message is not Word.INTERRUPT:
            self._mailbox.put(message)

    def pose(self, presence: Presence) -> None:
        """Look as the reader's session does, for KILL and the process list."""
        session = self._session
        if not self._busy:
            session.frame.sql, session.frame.started = presence.running, presence.started
            if (session.account, session.settings.database) != (
                presence.account,
                presence.database,
            ):
                session.account, self._must_adopt = presence.account, True
                session.change_settings(replace(session.settings, database=presence.database))

    def stop_posing(self) -> None:
        if not self._busy:
            self._session.end_statement(self._session.frame)

    def _serve(self) -> None:
        try:
            with suppress(Hangup):
                while True:
                    self._answer(self._take())
        finally:
            self._session.close()

    def disconnect(self) -> None:
        self._send(Word.DISCONNECT)

    def wait_for_sync(self, store: Store, commit: int) -> None:
        self._lodging.commits.wait(self._fiber, commit)

    def _take(self) -> Any:
        if (message := self._mailbox.take()) is Word.CLOSE:
            raise Hangup
        return message

    def _answer(self, run: Run) -> None:
        session, self._busy = self._session, True
        relations = session.relations
        result: tuple[int, int, str] | RowBatch | SqlError | None
        try:
            try:
                result = self._run(run)
            finally:
                session.sync()  # a statement that failed may have committed first, as DDL does
        except SqlError as error:
            # Its subclasses cannot all be unpickled.
            result = SqlError(error.code, error.sqlstate, error.message)
        except Exception as error:
            result = unexpected(error)
        session.transaction.forget_characteristics()
        changed = None
        if not self._profile.describes(session):
            changed = self._profile = Profile.of(session)
        tables = (
            None if session.relations is relations else (*session.relations.temporary.values(),)
        )
        left = session.warnings, session.last_insert_id, session.frame.rows_found, changed, tables
        self._busy = False
        self._send(StatementOutcome(result, Aftermath(session.transaction.active, *left)))

    def _run(self, run: Run) -> tuple[int, int, str] | RowBatch | None:
        session = self._session
        session.warnings.clear()
        session.last_insert_id = run.last_insert_id
        session.previous.row_count, session.previous.rows_found = run.row_count, run.rows_found
        self.sends_files = run.can_upload
        if run.profile is not None or self._must_adopt:
            self._profile, self._must_adopt = run.profile or self._profile, False
            adopt_profile(session, self._profile)
        if run.opening is not None:
            session.transaction.resume(run.opening)
        if run.arguments is None:
            result = session.execute(run.sql)
        else:
            prepared = Prepared(prepare_text(run.sql, session.settings), (), None)
            result = session.run(prepared, run.arguments)
        if isinstance(result, Done):
            return result.affected, result.insert_id, result.info
        columns = self._pickled(result.columns)
        if isinstance(result.rows, STORED):
            return RowBatch(columns, result.rows)
        self._stream(columns, result.rows)
        return None

    def _stream(self, columns: bytes, rows: Iterable[Row]) -> None:
        batch: list[Row] = []

        def flush(columns: bytes = b"") -> None:
            if batch or columns:
                self._send(RowBatch(columns, batch))
                batch.clear()
                if self._take() is Word.ENOUGH:
                    raise _Enough

        self._fiber.before_waiting = flush
        try:
            flush(columns)
            try:
                for row in rows:
                    batch.append(row)
                    if len(batch) == _BATCH_ROWS:
                        flush()
            except SqlError:
                flush()
                raise
            flush()
        except _Enough:
            self._session.end_statement(self._session.frame)
        finally:
            self._fiber.before_waiting = None
            if isinstance(rows, Generator):
                rows.close()

    def read_file(self, name: str) -> Iterator[bytes]:
        self._send(Upload(name))
        # Taken now, so that no piece is on its way if the statement fails before it reads one.
        return self._pieces(self._take())

    def _pieces(self, piece: bytes) -> Iterator[bytes]:
        while piece:
            yield piece
            self._send(Word.MORE)
            piece = self._take()

    def _pickled(self, columns: tuple[ResultColumn, ...]) -> bytes:
        known = self._lodging.pickled_columns
        if id(columns) not in known:
            if len(known) >= _REMEMBERED_COLUMNS:
                known.clear()
            known[id(columns)] = columns, pickle.dumps(columns)
        return known[id(columns)][1]


def _covers_all_sessions(wanted: SessionValue) -> bool:
    return wanted.source == "table" and wanted.name in (
        "PROCESSLIST",
        "global_status",
        "session_status",
    )

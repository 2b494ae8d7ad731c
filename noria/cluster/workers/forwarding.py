"""A reader's session: it keeps up with the writer, and sends it what only the writer can run."""

import pickle
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from time import monotonic
from typing import cast

from mysql_adapter.scheduling import Fiber
from noria.cluster.routing import RoutedSession
from noria.cluster.upstream import ForwardedStatement, Profile
from noria.cluster.workers.board import DEFINED, LOCKED, MOVED, PUBLISHED, Board
from noria.cluster.workers.link import Mailbox, WorkerLink
from noria.cluster.workers.messages import RowBatch, Run, StatementOutcome, Upload, Word
from noria.engine.caches.pins import metadata_key
from noria.engine.clients import Client
from noria.engine.contexts import Contexts
from noria.engine.database import Database
from noria.engine.replies import Reply
from noria.engine.results import Done, Result, ResultSet
from noria.engine.scheduling import Scheduler
from noria.engine.session import Session
from noria.engine.template import Template
from noria.errors import NOT_SUPPORTED, SqlError
from noria.errors.storage import DEFINITION_CHANGED
from noria.sql.commands.caches import DropCache, FlushCaches
from noria.sql.commands.sessions import Kill
from noria.sql.commands.show import ShowCreateTable, ShowList, ShowVariables
from noria.sql.commands.variables import Set, SetSystemVariable
from noria.sql.statements import Command, ResultColumn
from noria.values.types import Row, Value

FILL_PATIENCE_SECONDS = 0.05
_COMMIT_VARIABLES = re.compile("noria_as_of|noria_last_commit", re.I)
_REMEMBERED_COLUMNS = 1024
_columns: Callable[[bytes], tuple[ResultColumn, ...]] = lru_cache(_REMEMBERED_COLUMNS)(pickle.loads)
_admit = Session.admit


def sets_globals(command: Command | None) -> bool:
    return isinstance(command, Set) and any(
        isinstance(setting, SetSystemVariable) and setting.scope == "GLOBAL"
        for setting in command.settings
    )


class ReaderSession(RoutedSession):
    upstream: "WriterUpstream"

    def __init__(
        self,
        contexts: Contexts,
        id: int,
        scheduler: Scheduler,
        account: str,
        host: str,
        client: Client,
        link: WorkerLink,
        board: Board,
        advance: Callable[[], None],
    ) -> None:
        super().__init__(contexts, id, scheduler, account, host, client)
        self.upstream = WriterUpstream(self, link)
        self._slots, self._advance = board.slots, advance

    def admit(self, reply: Reply) -> bool:
        return (
            self._slots[PUBLISHED] <= self._store.published
            and not self._slots[LOCKED]
            and not self.away
            and self.as_of is None
            and _admit(self, reply)
        )

    def is_current(self) -> bool:
        return self._slots[PUBLISHED] <= self._store.published

    def catch_up(self) -> bool:
        if self.shared.fills.paused:
            # Every table moves at once, so every paused upquery is in the way.
            self.wait_for_fills(self.shared.catalog.tables())
        if not self.is_current():
            self._advance()
        return True

    def before_login(self) -> None:
        self._is_ready()

    def is_local(self, template: Template) -> bool:
        command = template.command
        if command is None:
            # Views here skip commits, so they cannot say what was true at each one.
            return (
                self.as_of is None
                and super().is_local(template)
                and all(table.is_stored for table in template.bound.tables)
            )
        if isinstance(command, Set) and _COMMIT_VARIABLES.search(template.bound.text):
            return False
        if isinstance(command, DropCache):
            # A pin is the writer's to drop. An automatic view is this reader's own.
            pins = cast(Database, self.shared).pins
            return self._is_ready() and metadata_key(command.name) not in pins.by_key
        # The writer alone knows all sessions, the last commit, and AUTO_INCREMENT's next values.
        if isinstance(command, ShowList | ShowVariables | ShowCreateTable | Kill | FlushCaches):
            return False
        return super().is_local(template) and not sets_globals(command)

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None = None, command: Command | None = None
    ) -> Result:
        # The writer takes this session's word for its account, whose name may have passed on.
        if self._slots[MOVED] > self._store.last_commit:
            self.catch_up()
        return super().forward(sql, arguments, command)

    def falls_back(self, error: SqlError) -> bool:
        """Catching up can take a table or an index from a paused read. It can start again."""
        return error.code == DEFINITION_CHANGED.code and not self.transaction.active

    def _is_ready(self) -> bool:
        """Logins and commands read no rows, so they need not wait for an upquery to get them."""
        if self.shared.fills.paused and self._slots[DEFINED] <= self._store.last_commit:
            return True
        return super()._is_ready()

    def _can_read(self) -> bool:
        """One slow upquery must not hold up every read, so the writer takes them meanwhile."""
        if self._slots[LOCKED]:
            return False
        while self.shared.fills.paused and not self.is_current():
            oldest = next(iter(self.shared.fills.paused.values()))
            patience = oldest.paused_at + FILL_PATIENCE_SECONDS - monotonic()
            if patience <= 0 or not self.wait(oldest.done, patience):
                return False
        return self._is_ready()


class WriterUpstream:
    def __init__(self, session: ReaderSession, link: WorkerLink) -> None:
        self._session, self._link = session, link
        self._fiber = cast(Fiber, session.scheduler)
        self.mailbox = Mailbox(self._fiber)
        self.is_known = False
        """The writer has a session for this one."""
        self._profile: Profile | None = None
        self._streaming = False

    def run(self, request: ForwardedStatement) -> Result:
        session = self._session
        if self._streaming:
            self._abandon()
        sql, arguments, profile, *rest = request
        news = None if profile is self._profile else profile
        self._profile, self.is_known = profile, True
        can_upload = session.client.sends_files
        self._send(Run._make((sql, arguments, news, *rest, session.host, can_upload)))
        message = self.mailbox.take()
        if isinstance(message, Upload):
            message = self._upload(message.name)
        if isinstance(message, RowBatch):
            self._streaming = True
            return ResultSet(_columns(message.columns), self._stream())
        self._absorb(message)
        result = message.result
        if isinstance(result, SqlError):
            raise result
        if isinstance(result, RowBatch):
            return ResultSet(_columns(result.columns), result.rows)
        return Done(*result)

    def describe(self, request: ForwardedStatement) -> tuple[ResultColumn, ...]:
        raise NOT_SUPPORTED("a statement that a reader cannot prepare")

    def interrupt(self) -> None:
        self._send(Word.INTERRUPT)

    def close(self) -> None:
        if self.is_known:
            self._send(Word.CLOSE)
            self.is_known, self._profile, self._streaming = False, None, False

    def _upload(self, name: str) -> object:
        pieces = self._session.client.read_file(name)
        while True:
            self._send(next(pieces, b""))
            if (message := self.mailbox.take()) is not Word.MORE:
                return message

    def _stream(self) -> Iterator[Row]:
        try:
            while True:
                # The next rows may be long in coming, so the client must get those before them.
                if self._fiber.before_waiting is not None:
                    self._fiber.before_waiting()
                self._send(Word.MORE)
                message = self.mailbox.take()
                if not isinstance(message, RowBatch):
                    break
                yield from message.rows
            self._absorb(message)
            if message.result is not None:
                raise message.result
        finally:
            if self._streaming:
                self._abandon()

    def _abandon(self) -> None:
        self._send(Word.ENOUGH)
        self._absorb(self.mailbox.take())

    def _absorb(self, outcome: StatementOutcome) -> None:
        self._streaming = False
        profile = outcome.aftermath.profile
        if profile is not None and profile.account != self._session.account:
            # Its account was renamed, which the log must not do to it a second time.
            self._session.catch_up()
        self._profile = profile or self._profile
        self._session.absorb(outcome.aftermath)

    def _send(self, message: object) -> None:
        self._link.send(self._session.id, message)

"""A session on a replica: plain reads are served here, and the rest goes upstream.

To plug in an upstream:

1. Implement `upstream.Upstream`: one session's connection to the server that takes the writes.
2. Subclass `RoutedSession`. Set `self.upstream` after `super().__init__`, and define `is_current`
   and `catch_up`. Override `is_local` to keep or send away more kinds of statement, and
   `falls_back` to send upstream what fails here.
3. Return that session from the `connect` of a `Database` subclass. The adapter needs no change.

The local session owns the session's state. SET, USE, DO, PREPARE and EXECUTE run here, and only
the queries inside them are routed. Each request carries a `Profile` for the upstream to adopt. A
transaction stays here until a statement of it goes upstream, with an `Opening`; from then until
it ends, and under LOCK TABLES, every query goes upstream too.
"""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from noria.cluster.transactions import LeavingTransaction
from noria.cluster.upstream import Aftermath, ForwardedStatement, Profile, Upstream
from noria.engine.admin.time_travel import read_as_of
from noria.engine.replies import Reply
from noria.engine.results import STORED, Result, ResultSet
from noria.engine.session import Prepared, Session
from noria.engine.state import SessionState
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.commands import caches, sessions, show, transactions, variables
from noria.sql.commands.load_data import LoadData
from noria.sql.literal_values import client_codec
from noria.sql.statements import Bound, Command
from noria.sql.templates import prepare_text
from noria.values.types import Row, Value

_Found = tuple[Template, list[Value]]

_WRITE = re.compile(rb"\s*(?:insert|update|delete|replace)\b", re.I)
_NAMED_LOCKS = re.compile(r"\b(?:get|release|is_free|is_used)_lock\b|\brelease_all_locks\b", re.I)
_OF_THE_SESSION = (
    variables.Set,
    sessions.Use,
    sessions.Do,
    sessions.Prepare,
    sessions.Execute,
    sessions.Deallocate,
    show.ShowWarnings,
    caches.ExplainLast,
)
_OF_THE_TRANSACTION = (
    transactions.Begin,
    transactions.End,
    transactions.Savepoint,
    transactions.RollbackToSavepoint,
    transactions.ReleaseSavepoint,
)
_OF_THE_SERVER = (
    show.ShowList,
    show.ShowVariables,
    show.ShowCreateTable,
    show.ShowCreateDatabase,
    caches.Explain,
    caches.FlushCaches,
    caches.ShowCaches,
    caches.ShowGraph,
    sessions.Kill,
)


class RoutedSession(Session):
    upstream: Upstream
    transaction: LeavingTransaction
    _locks_tables: bool
    _profile: Profile | None

    @abstractmethod
    def is_current(self) -> bool:
        """Whether the replica is far enough along for this session. Each hit asks: be quick."""

    @abstractmethod
    def catch_up(self) -> bool:
        """Wait until the replica is far enough along. False sends the read upstream instead."""

    def is_local(self, template: Template) -> bool:
        """Whether this server can run the statement, outside a transaction that has moved."""
        if template.read is None:
            return isinstance(
                template.command, (*_OF_THE_SESSION, *_OF_THE_TRANSACTION, *_OF_THE_SERVER)
            )
        bound = template.bound
        # The text hides literals, so only a name can be mistaken for one of these functions.
        uses_named_locks = bound.volatile and _NAMED_LOCKS.search(bound.text)
        locks_rows = template.read.select.locking is not None or self.transaction.locks_reads()
        return not (locks_rows or uses_named_locks or bound.calls_functions)

    def falls_back(self, error: SqlError) -> bool:
        """Whether a query, or text that does not parse, goes upstream after failing like this."""
        return False

    def absorb(self, aftermath: Aftermath) -> None:
        """The upstream calls this at the end of each statement."""
        self.transaction.mirror(aftermath.in_transaction)
        self.away = aftermath.in_transaction or self._locks_tables
        self.warnings.extend(aftermath.warnings)
        if aftermath.last_insert_id is not None:
            self.last_insert_id = aftermath.last_insert_id
        if aftermath.rows_found is not None:
            self.frame.rows_found = aftermath.rows_found
        if aftermath.profile is not None:
            adopt_profile(self, aftermath.profile)
            self._profile = aftermath.profile
        if aftermath.temporary_tables is not None:
            self.set_temporary_tables(aftermath.temporary_tables)

    def start_afresh(self) -> None:
        super().start_afresh()
        self.transaction = LeavingTransaction(
            self, partial(self.forward, b"COMMIT", None, Command())
        )
        self.away = False
        """The upstream holds this session's transaction or table locks."""
        self._locks_tables = self._forwarding = False
        self._profile = None
        self._arguments: Sequence[Value] | None = None
        self._refreshing = False

    def admit(self, reply: Reply) -> bool:
        return not self.away and self.is_current() and super().admit(reply)

    def can_refresh(self, reply: Reply) -> bool:
        # A reply leaves its cache if catching up changes the schema or the rights behind it.
        return self._stays(reply.template) and self._can_read() and reply.is_kept()

    def refresh(self, reply: Reply) -> Result:
        self._refreshing = True
        return super().refresh(reply)

    def prepare(self, sql: bytes) -> Prepared:
        self._is_ready()
        try:
            return super().prepare(sql)
        except SqlError as error:
            if not self.falls_back(error):
                raise
        columns = self.upstream.describe(self._request(sql, None, False))
        return Prepared(prepare_text(sql, self.settings), columns, self.settings.database)

    def run(self, prepared: Prepared, arguments: Sequence[Value]) -> Result:
        self._arguments = arguments
        return super().run(prepared, arguments)

    def query(self, sql: str, *arguments: Value) -> Result:
        text = sql.encode(client_codec(self.settings), "surrogateescape")
        command = None
        try:
            found, stays = self._route(text, partial(self.find, sql, arguments))
            command = None if found is None else found[0].command
            if stays:
                return super().query(sql, *arguments)
        except SqlError as error:
            if command is not None or not self.falls_back(error):
                raise
        return self.forward(text, arguments or None, command)

    def use(self, database: str) -> None:
        self._is_ready()
        super().use(database)

    def interrupt(self) -> None:
        if self._forwarding:
            self.upstream.interrupt()
        else:
            super().interrupt()

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None = None, command: Command | None = None
    ) -> Result:
        """Run a statement upstream, as part of the one in progress."""
        request = self._request(sql, arguments, command is None or isinstance(command, LoadData))
        locks = isinstance(command, transactions.LockTables)
        if locks or isinstance(command, transactions.Begin | transactions.UnlockTables):
            self._locks_tables = False
        self._forwarding = True
        try:
            result = self.upstream.run(request)
        except SqlError as error:
            self._unlist(error)
            raise
        finally:
            self._forwarding = False
        if command is None and isinstance(result, ResultSet):
            self.frame.served = "it ran on the server that takes the writes"
        if locks:
            self.away = self._locks_tables = True
        if isinstance(result, ResultSet) and not isinstance(result.rows, STORED):
            return ResultSet(result.columns, self._relay(result.rows))
        return result

    def _relay(self, rows: Iterable[Row]) -> Iterator[Row]:
        self._forwarding = True
        try:
            yield from rows
        except SqlError as error:
            self._unlist(error)
            raise
        finally:
            self._forwarding = False

    def _unlist(self, error: SqlError) -> None:
        """The upstream's warnings end with its error, which this session is about to add too."""
        if self.warnings and self.warnings[-1][:2] == ("Error", error.code):
            self.warnings.pop()

    def _request(
        self, sql: bytes, arguments: Sequence[Value] | None, starts: bool
    ) -> ForwardedStatement:
        if self._profile is None or not self._profile.describes(self):
            self._profile = Profile.of(self)
        opening = self.transaction.opening(starts)
        counts = self.last_insert_id, self.previous.row_count, self.frame.rows_found
        return ForwardedStatement(sql, arguments, self._profile, opening, *counts)

    def _statement(self, sql: bytes, find: Callable[[], _Found], wants_view: bool) -> Result:
        if self._refreshing:
            self._refreshing = False
            return super()._statement(sql, find, wants_view)
        arguments, self._arguments = self._arguments, None
        may_fall_back = True

        def stand_in(template: Template | None) -> _Found:
            """A template that forwards, so that the statement begins and ends as any other."""
            command = None if template is None else template.command
            standing = Template(Bound(Command(), "" if template is None else template.bound.text))
            standing.write = lambda *_: self.forward(sql, arguments, command)  # type: ignore[assignment]
            return standing, []

        def route() -> _Found:
            nonlocal may_fall_back
            found, stays = self._route(sql, find)
            if found is not None and stays:
                may_fall_back = found[0].command is None
                return found
            may_fall_back = False
            return stand_in(found and found[0])

        try:
            return super()._statement(sql, route, wants_view)
        except SqlError as error:
            if not (may_fall_back and self.falls_back(error)):
                raise
        return super()._statement(sql, partial(stand_in, None), wants_view)

    def _route(self, sql: bytes, find: Callable[[], _Found]) -> tuple[_Found | None, bool]:
        """The statement's template, if it had to be found, and whether it runs here."""
        if (text := self.context.templates.query_text(sql)) is not None:
            if _WRITE.match(text) or self.away or not self._can_read():
                return None, False
            found = find()
            return found, self._stays(found[0])
        found = find()
        command = found[0].command
        if not self._stays(found[0]):
            return found, False
        if isinstance(command, _OF_THE_TRANSACTION):
            return found, not getattr(command, "snapshot", False) or self._can_read()
        return found, self._is_ready() or isinstance(command, (*_OF_THE_SESSION, sessions.Kill))

    def _stays(self, template: Template) -> bool:
        if self.away and not isinstance(template.command, (*_OF_THE_SESSION, *_OF_THE_SERVER)):
            return False
        return self.is_local(template)

    def _is_ready(self) -> bool:
        return self.is_current() or self.catch_up()

    def _can_read(self) -> bool:
        """Like `_is_ready`, for a query, which the upstream could answer instead."""
        return self._is_ready()

    def _let_go(self) -> None:
        self.upstream.close()
        super()._let_go()


def adopt_profile(session: SessionState, profile: Profile) -> None:
    """Give a session the state that its counterpart has."""
    if (session.account, session.settings) != (profile.account, profile.settings):
        session.account = profile.account
        session.change_settings(profile.settings)
    session.found_rows = profile.found_rows
    session.variables.values.update(profile.variables)
    session.variables.user = dict(profile.user_variables)
    transaction = session.transaction
    transaction.autocommit, transaction.read_only = profile.autocommit, profile.read_only
    transaction.isolation = profile.isolation
    if session.as_of != profile.as_of:
        read_as_of(session, profile.as_of)

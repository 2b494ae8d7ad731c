"""The router of a session on a replica: plain reads are served here, and the rest goes upstream.

The local session owns the session's state. SET, USE, DO, PREPARE and EXECUTE run here, and only
the queries inside them are routed. Each forwarded statement carries that state for the upstream to
adopt. A transaction stays here until one of its statements goes upstream. From then until it ends,
and under LOCK TABLES, the session is *pinned*: every query goes upstream too.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from noria.cluster.sharding.shards import Shards
from noria.cluster.transactions import LeavingTransaction
from noria.cluster.upstream import ForwardedState, ForwardedStatement, StatementStatus, Upstream
from noria.engine.admin.flush_caches import FlushCaches
from noria.engine.replies import Reply
from noria.engine.results import STORED, Result, ResultSet
from noria.engine.router import Found, RoutedStatement, Router
from noria.engine.session import Session
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.commands import caches, sessions, show, transactions, variables
from noria.sql.commands.diagnostics import GetDiagnostics
from noria.sql.commands.load_data import LoadData
from noria.sql.statements import Command
from noria.values.types import Row, Value

_NAMED_LOCKS = {"GET_LOCK", "RELEASE_LOCK", "RELEASE_ALL_LOCKS", "IS_FREE_LOCK", "IS_USED_LOCK"}
_OF_THE_SESSION = (
    variables.Set,
    sessions.Use,
    sessions.Do,
    sessions.Prepare,
    sessions.Execute,
    sessions.Deallocate,
    show.ShowWarnings,
    GetDiagnostics,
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
    FlushCaches,
    caches.ShowCaches,
    caches.ShowGraph,
    sessions.Kill,
)


class ReplicaRouter(Router):
    """A subclass sets `upstream`, and defines `is_ready` and `catch_up`."""

    upstream: Upstream
    shards: Shards | None = None

    def __init__(self, session: Session) -> None:
        self.session = session

    def can_read(self) -> bool:
        """Like `catch_up`, for a query, which the upstream could answer instead."""
        return self.catch_up()

    def is_local(self, template: Template) -> bool:
        """Whether this server can run the statement, if the session is not pinned."""
        if template.read is None:
            return isinstance(
                template.command, (*_OF_THE_SESSION, *_OF_THE_TRANSACTION, *_OF_THE_SERVER)
            )
        locks_rows = template.read.select.locking is not None or self.transaction.locks_reads()
        bound = template.bound
        return not (locks_rows or bound.calls_functions or _NAMED_LOCKS & bound.builtins)

    def falls_back(self, error: SqlError) -> bool:
        """Whether a query, or text that does not parse, goes upstream after failing like this."""
        return False

    def start_afresh(self) -> None:
        commit_upstream = partial(self.forward, b"COMMIT", None, Command())
        self.transaction = LeavingTransaction(self.session, commit_upstream)
        self.session.transaction = self.transaction
        self.is_pinned = self._locks_tables = False
        self._running_on: Upstream | None = None
        self._state: ForwardedState | None = None

    def runs_at_once(self, found: Found) -> bool:
        return self.is_local(found[0]) and not (self.shards and self.shards.owner_of(found))

    def can_refresh(self, reply: Reply) -> bool:
        # A reply leaves its cache if catching up changes the schema or the rights behind it.
        return self.runs_here(reply.template) and self.can_read() and reply.is_kept()

    def execute(self, statement: RoutedStatement) -> Result:
        """A write is not bound here, and neither is a query that could not be read here."""
        frame, command = self.session.frame, None
        kind = self.session.context.templates.kind_of(statement.sql)
        if kind == "command" or (kind == "query" and not self.is_pinned and self.can_read()):
            warnings = len(frame.warnings)
            try:
                found = statement.find()
                command, frame.bound = found[0].command, frame.bound or found[0].bound
                if self.runs_here(found[0]):
                    return self._run_on_this_server(statement, found)
            except SqlError as error:
                if command is not None or not self.falls_back(error):
                    raise
                del frame.warnings[warnings:]
        return self.forward(statement.sql, statement.arguments, command)

    def _run_on_this_server(self, statement: RoutedStatement, found: Found) -> Result:
        shards, session = self.shards, self.session
        is_clients_own = statement.sql is session.frame.sql and session.frame.parent is None
        if shards is None or not is_clients_own or (owner := shards.owner_of(found)) is None:
            return statement.run_here(found)
        # The schema may change during the wait, so the template is found again.
        result = shards.fetch(session, statement, found, *owner)
        return result or statement.run_here(statement.find())

    def runs_here(self, template: Template) -> bool:
        """For a command, this catches up as far as the command needs."""
        command = template.command
        if self.is_pinned and not isinstance(command, (*_OF_THE_SESSION, *_OF_THE_SERVER)):
            return False
        if not self.is_local(template):
            return False
        if command is None or isinstance(command, _OF_THE_TRANSACTION):
            takes_snapshot = isinstance(command, transactions.Begin) and command.snapshot
            return not takes_snapshot or self.can_read()
        return self.catch_up() or isinstance(command, (*_OF_THE_SESSION, sessions.Kill))

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None, command: Command | None
    ) -> Result:
        """Run a statement upstream, as part of the one in progress."""
        request = self.request(sql, arguments, command is None or isinstance(command, LoadData))
        locks = isinstance(command, transactions.LockTables)
        if locks or isinstance(command, transactions.Begin | transactions.UnlockTables):
            self._locks_tables = False
        result = self._run_on(self.upstream, request)
        if command is None and isinstance(result, ResultSet):
            self.session.frame.served = "it ran on the server that takes the writes"
        if locks:
            self.is_pinned = self._locks_tables = True
        return result

    def _run_on(self, server: Upstream, request: ForwardedStatement) -> Result:
        self._running_on = server
        try:
            result = server.run(request)
        finally:
            self._running_on = None
        if isinstance(result, ResultSet) and not isinstance(result.rows, STORED):
            return ResultSet(result.columns, self._relay(server, result.rows))
        return result

    def request(
        self, sql: bytes, arguments: Sequence[Value] | None, may_begin: bool
    ) -> ForwardedStatement:
        """`may_begin` says that the statement can start a transaction of its own accord."""
        session = self.session
        if self._state is None or not self._state.describes(session):
            self._state = ForwardedState.of(session)
        options = self.transaction.options(may_begin)
        counts = session.last_insert_id, session.previous.row_count, session.frame.rows_found
        return ForwardedStatement(sql, arguments, self._state, options, *counts)

    def apply_status(self, status: StatementStatus) -> None:
        """The upstream calls this at the end of each statement."""
        self.transaction.mirror(status.in_transaction)
        self.is_pinned = status.in_transaction or self._locks_tables
        self._apply_to_session(status)

    def _apply_to_session(self, status: StatementStatus) -> None:
        session = self.session
        session.warnings.extend(status.warnings)
        if status.last_insert_id is not None:
            session.last_insert_id = status.last_insert_id
        if status.rows_found is not None:
            session.frame.rows_found = status.rows_found
        if status.state is not None:
            status.state.apply(session)
            self._state = status.state
        if status.temporary_tables is not None:
            session.set_temporary_tables(status.temporary_tables)

    def interrupt(self) -> bool:
        if (server := self._running_on) is not None:
            server.interrupt()
        return server is not None

    def close(self) -> None:
        self.upstream.close()

    def _relay(self, server: Upstream, rows: Iterable[Row]) -> Iterator[Row]:
        self._running_on = server
        try:
            yield from rows
        finally:
            self._running_on = None

"""The router of a client's session on a follower."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from math import inf
from time import monotonic

from noria.cluster.following.addresses import Address
from noria.cluster.following.forwarding import Forwarder
from noria.cluster.following.freshness import Freshness
from noria.cluster.routing import ReplicaRouter
from noria.cluster.upstream import StatementStatus
from noria.engine.admin.replication_status import ShowReplicaStatus
from noria.engine.results import Result, ResultSet
from noria.engine.router import Found, RoutedStatement
from noria.engine.session import Session
from noria.engine.status import counter_of
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.history import CANNOT_SUBSCRIBE
from noria.sql.commands import caches, purge, show
from noria.sql.commands.programs import CallProcedure
from noria.sql.statements import Bound, Command, ResultColumn
from noria.values.types import Row, Value


class FollowerRouter(ReplicaRouter, ABC):
    upstream: Forwarder

    def __init__(
        self, session: Session, freshness: Freshness, address: Callable[[], Address]
    ) -> None:
        super().__init__(session)
        self.upstream, self._freshness = Forwarder(self, address), freshness
        self._has_seen = -inf
        """When it last heard from the upstream. Its reads must be no older than that."""

    @abstractmethod
    def authenticate(self, is_encrypted: bool) -> str:
        """The account for the user and the password that the forwarder has been given."""

    def log_in(self, user: str, password: bytes, is_encrypted: bool) -> str:
        self.upstream.close()
        self.upstream.user, self.upstream.password = user, password
        return self.authenticate(is_encrypted)

    def continue_session(self, user: str, password: bytes, has_seen: float) -> None:
        """Stand in for a router in another process, which has logged the client in."""
        self.upstream.user, self.upstream.password, self._has_seen = user, password, has_seen

    def start_afresh(self) -> None:
        super().start_afresh()
        self.transaction.on_end = self.upstream.close_snapshot

    def is_ready(self) -> bool:
        return not self.is_pinned and self._freshness.covers(self._has_seen)

    def catch_up(self) -> bool:
        freshness, since = self._freshness, self._has_seen
        return freshness.covers(since) or freshness.wait_for(since, self.session)

    def wait_for_all_commits(self) -> bool:
        """Those that the upstream has made so far. False if they do not come in time."""
        self._has_seen = monotonic()
        return self._freshness.wait_for(self._has_seen, self.session)

    def is_local(self, template: Template) -> bool:
        match template.command:
            case caches.Subscribe():
                return True
            case show.ShowList() | show.ShowCreateTable() if self.upstream.has_own_state:
                return False
        # The insert id in the upstream's reply is not always what LAST_INSERT_ID() would give.
        return not _uses_last_insert_id(template.bound) and super().is_local(template)

    def runs_at_once(self, found: Found) -> bool:
        """The upstream may have set a user variable."""
        sources = [value.source for value in found[0].bound.session_values]
        return "user_variable" not in sources and super().runs_at_once(found)

    def runs_here(self, template: Template) -> bool:
        match template.command:
            case (
                show.ShowVariables(status=True)
                | show.ShowList(subject="PROCESSLIST")
                | ShowReplicaStatus()
            ):
                return True  # with no wait, since these are what tells why the copy is behind
            case caches.ShowCaches() | caches.ShowGraph() | purge.PurgeTo() | purge.PurgeBefore():
                self.catch_up()
                return True  # they are about this server, however old its copy is
        is_here = super().runs_here(template)
        # Its result has no end, so it cannot be forwarded.
        if not is_here and isinstance(template.command, caches.Subscribe):
            raise CANNOT_SUBSCRIBE("the copy is too far behind, or a transaction is open upstream")
        return is_here

    def falls_back(self, error: SqlError) -> bool:
        return self.upstream.has_own_state

    def execute(self, statement: RoutedStatement) -> Result:
        def find() -> Found:
            self.upstream.fetch_variables(statement.sql)
            return statement.find()

        def run_here(found: Found) -> Result:
            result, command = statement.run_here(found), found[0].command
            if isinstance(command, caches.Subscribe):
                assert isinstance(result, ResultSet) and isinstance(result.rows, Generator)
                return ResultSet(result.columns, self._checked(result.rows, command))
            return result

        return super().execute(RoutedStatement(statement.sql, statement.arguments, find, run_here))

    def describe(self, sql: bytes, error: SqlError) -> tuple[ResultColumn, ...]:
        if not self.falls_back(error):
            raise error
        return self.upstream.describe(self.request(sql, None, False))

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None, command: Command | None
    ) -> Result:
        kind = self.session.context.templates.kind_of(sql)
        is_unknown = command is None and kind == "command"
        self.upstream.may_change_state = is_unknown or isinstance(command, CallProcedure)
        self.session.shared.totals[counter_of(command or Command())] += 1
        return super().forward(sql, arguments, command)

    def apply_status(self, status: StatementStatus) -> None:
        super().apply_status(status)
        self.is_pinned |= self.upstream.has_own_state
        self.session.shared.counts["Noria_forwarded_statements"] += 1
        self._has_seen = monotonic()

    def check_subscription(self, command: caches.Subscribe) -> None:
        """Raise unless it may be sent another row. Even a heartbeat says that nothing is new."""
        if self._freshness.lag > self._freshness.max_lag:
            raise CANNOT_SUBSCRIBE("the copy is too far behind")

    def _checked(
        self, rows: Generator[Row, None, None], command: caches.Subscribe
    ) -> Iterator[Row]:
        with closing(rows):
            for row in rows:
                self.check_subscription(command)
                yield row


def _uses_last_insert_id(bound: Bound) -> bool:
    return "SET LAST_INSERT_ID" in bound.builtins or any(
        value.name.lower().rpartition(".")[2] in ("last_insert_id", "identity")
        for value in bound.session_values
    )

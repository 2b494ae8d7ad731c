"""What every follower does: choose an upstream, tail it, measure the lag, and route sessions."""

import asyncio
import logging
import re
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from math import inf
from pathlib import Path
from time import monotonic

from mysql_adapter.scheduling import Fiber
from noria.cluster.following.addresses import Address
from noria.cluster.following.forwarding import Forwarder
from noria.cluster.following.freshness import Freshness
from noria.cluster.following.link import UpstreamLink
from noria.cluster.routing import RoutedSession
from noria.cluster.upstream import Aftermath
from noria.engine.admin.replication_status import ShowReplicaStatus
from noria.engine.catalog.accounts import ROOT
from noria.engine.clients import NO_CLIENT, Client
from noria.engine.contexts import Contexts
from noria.engine.database import Database
from noria.engine.maintenance import Maintenance
from noria.engine.results import Result, ResultSet
from noria.engine.scheduling import Scheduler, Signal
from noria.engine.session import Session
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.following import UNFIT_UPSTREAM
from noria.errors.history import CANNOT_SUBSCRIBE
from noria.sql.commands import caches, purge, show
from noria.sql.statements import Command
from noria.storage.store import Store
from noria.values.types import Row, Value

log = logging.getLogger(__name__)

PROBE_SECONDS = 0.1
RETRY_SECONDS = 0.5
CATCH_UP_SECONDS = 0.5
"""How long a read waits for its connection's own writes, before it goes upstream instead."""

_LAST_INSERT_ID = re.compile(r"\blast_insert_id\b|@@(?:session\.)?identity\b", re.IGNORECASE)
_Found = tuple[Template, list[Value]]


class Follower(Database):
    def __init__(
        self,
        path: Path,
        memory: int,
        addresses: Sequence[Address],
        max_lag: float,
        store: Store | None = None,
    ) -> None:
        """Create it on the event loop, and then call `start`."""
        super().__init__(path, memory, store)
        self.store.is_replica = True
        self.addresses, self.address = addresses, addresses[0]
        self.freshness = Freshness(max_lag)
        self.on_outdated: Callable[[], None] = lambda: None
        """Called if this copy cannot be brought up to date while it is open."""
        self._problem = ""
        self._stream: UpstreamLink | None = None
        self._streaming = Signal()
        loop = asyncio.get_running_loop()
        self._tailer = Fiber(loop, nullcontext(), self._keep_tailing)
        self._prober = Fiber(loop, nullcontext(), self._keep_probing)
        self._applier = self._own_session(self._tailer)

    @abstractmethod
    def authenticate(self, session: "FollowerSession") -> str:
        """The account of a session whose forwarder has been given the client's password."""

    @abstractmethod
    def _tail(self, link: UpstreamLink) -> None:
        """Apply the upstream's log, after `_begin_probing`. Returns to ask for a new link."""

    @abstractmethod
    def _probe(self, link: UpstreamLink) -> Callable[[], bool]:
        """A test of whether the copy has reached the position that the upstream is at now."""

    def _check(self, link: UpstreamLink) -> None:
        """Raise if another of the addresses should be followed instead."""

    def start(self) -> None:
        self._tailer.wake()
        self._prober.wake()

    def close(self) -> None:
        self._prober.cancel()
        self._tailer.cancel()
        super().close()

    def connect(
        self,
        scheduler: Scheduler,
        account: str = ROOT,
        host: str = "localhost",
        client: Client = NO_CLIENT,
    ) -> "FollowerSession":
        return self._session_class()(
            self._contexts, next(self._session_ids), scheduler, account, host, client, self
        )

    def status(self) -> dict[str, Value]:
        lag = min(self.freshness.lag, monotonic() - self.started)
        return (
            {"Noria_forwarded_statements": 0}
            | super().status()
            | {
                "Noria_follower_upstream": str(self.address),
                "Noria_follower_connected": int(
                    self._stream is not None and not self._stream.closed
                ),
                "Noria_follower_current": int(self.freshness.lag <= self.freshness.max_lag),
                "Noria_follower_lag_ms": round(lag * 1000),
                "Noria_follower_problem": self._problem,
            }
        )

    def replica_status(self) -> dict[str, Value]:
        status = self.status()
        connected = status["Noria_follower_connected"]
        return {
            "Source_Host": self.address.host,
            "Source_Port": self.address.port,
            "Replica_IO_Running": "Yes" if connected else "Connecting",
            "Replica_SQL_Running": "Yes" if connected else "No",
            "Seconds_Behind_Source": status["Noria_follower_lag_ms"] // 1000 if connected else None,
            "Last_Error": self._problem,
            "Channel_Name": "",
        }

    def maintenance(self, scheduler: Scheduler) -> Maintenance:
        return Maintenance(self._own_session(scheduler), self.cache_maintenance)

    def _session_class(self) -> type["FollowerSession"]:
        return FollowerSession

    def _own_session(self, scheduler: Scheduler) -> Session:
        """One that runs everything here, and that clients do not see."""
        session = super().connect(scheduler)
        del self.sessions[session.id]
        return session

    def _begin_probing(self, stream: UpstreamLink) -> None:
        """Call this once the upstream's history is known to be the copy's own."""
        if self._problem:
            log.warning("Following %s", stream.address)
        self._stream, self._problem = stream, ""
        self._streaming.set()

    def _keep_tailing(self) -> None:
        while True:
            try:
                with closing(self._choose()) as link:
                    self.address = link.address
                    self.freshness.forget_probes()
                    self._tail(link)
                continue
            except SqlError as error:
                self._report(error.message)
            except Exception:
                log.exception("Following failed, and will start again")
            self._tailer.wait(Signal(), RETRY_SECONDS)

    def _choose(self) -> UpstreamLink:
        problems = []
        for address in sorted(self.addresses, key=lambda each: each is not self.address):
            link = None
            try:
                link = UpstreamLink(address, self._tailer.wait)
                self._check(link)
            except SqlError as error:
                problems.append(error)
                if link is not None:
                    link.close()
            else:
                return link
        if len(problems) == 1:
            raise problems[0]
        raise UNFIT_UPSTREAM("any address", "; ".join(error.message for error in problems))

    def _keep_probing(self) -> None:
        while True:
            self._prober.wait(self._streaming, None)
            self._streaming, stream = Signal(), self._stream
            assert stream is not None
            try:
                with (
                    closing(stream),
                    closing(UpstreamLink(stream.address, self._prober.wait)) as link,
                ):
                    self._probe_while_open(link, stream)
            except SqlError as error:
                self._report(error.message)
            except Exception:
                log.exception("The upstream's position could not be read")

    def _probe_while_open(self, link: UpstreamLink, stream: UpstreamLink) -> None:
        freshness = self.freshness
        while not stream.closed:
            asked, freshness.wanted = monotonic(), Signal()
            is_reached = self._probe(link)
            if not stream.closed:
                freshness.note(asked, is_reached)
                self._prober.wait(freshness.wanted, min(PROBE_SECONDS, freshness.max_lag / 4))

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s", problem)
        self._problem = problem


class FollowerSession(RoutedSession):
    upstream: Forwarder
    is_encrypted = False

    def __init__(
        self,
        contexts: Contexts,
        id: int,
        scheduler: Scheduler,
        account: str,
        host: str,
        client: Client,
        follower: Follower,
    ) -> None:
        super().__init__(contexts, id, scheduler, account, host, client)
        self.follower, self._freshness = follower, follower.freshness
        self.upstream = Forwarder(self, lambda: follower.address)
        self._has_seen = -inf
        """When it last heard from the upstream. Its reads must be no older than that."""

    def log_in(self, user: str, password: bytes, is_encrypted: bool) -> str:
        self.upstream.close()
        self.is_encrypted = is_encrypted
        self.upstream.user, self.upstream.password = user, password
        return self.follower.authenticate(self)

    def start_afresh(self) -> None:
        super().start_afresh()
        self.transaction.on_end = lambda: self.upstream.close_snapshot()

    def before_login(self) -> None:
        """Each follower's `authenticate` sees to this."""

    def is_current(self) -> bool:
        freshness = self._freshness
        as_of = freshness.as_of
        return as_of >= self._has_seen and monotonic() - as_of <= freshness.max_lag

    def catch_up(self) -> bool:
        freshness, deadline = self._freshness, monotonic() + CATCH_UP_SECONDS
        freshness.wanted.set()
        while freshness.lag <= freshness.max_lag and (left := deadline - monotonic()) > 0:
            self.scheduler.wait(freshness.advanced, left)
            if self.is_current():
                return True
        return False

    def look_again(self) -> bool:
        """Wait for all that the upstream has committed so far."""
        self._has_seen = monotonic()
        return self.catch_up()

    def is_local(self, template: Template) -> bool:
        if template.read is not None and _LAST_INSERT_ID.search(template.bound.text):
            return False  # a reply's insert id is not always what that function gives
        if isinstance(template.command, caches.Subscribe):
            return True
        if isinstance(template.command, show.ShowList | show.ShowCreateTable) and (
            self.upstream.is_pinned
        ):
            return False
        return _is_about_this_server(template.command) or super().is_local(template)

    def falls_back(self, error: SqlError) -> bool:
        return self.upstream.is_pinned

    def absorb(self, aftermath: Aftermath) -> None:
        super().absorb(aftermath)
        self.away |= self.upstream.is_pinned
        self.shared.counts["Noria_forwarded_statements"] += 1
        self._has_seen = monotonic()

    def forward(
        self, sql: bytes, arguments: Sequence[Value] | None = None, command: Command | None = None
    ) -> Result:
        self.upstream.is_unparsed = command is None and not self.context.templates.query_text(sql)
        return super().forward(sql, arguments, command)

    def check_subscription(self, command: caches.Subscribe) -> None:
        """Raise unless it may be sent another row. A heartbeat says that nothing is new."""
        if self._freshness.lag > self._freshness.max_lag:
            raise CANNOT_SUBSCRIBE("the copy is too far behind")

    def _run(self, template: Template, parameters: list[Value], wants_view: bool) -> Result:
        result = super()._run(template, parameters, wants_view)
        if isinstance(template.command, caches.Subscribe):
            assert isinstance(result, ResultSet) and isinstance(result.rows, Generator)
            return ResultSet(result.columns, self._checked(result.rows, template.command))
        return result

    def _checked(
        self, rows: Generator[Row, None, None], command: caches.Subscribe
    ) -> Iterator[Row]:
        with closing(rows):
            for row in rows:
                self.check_subscription(command)
                yield row

    def _route(self, sql: bytes, find: Callable[[], _Found]) -> tuple[_Found | None, bool]:
        def find_with_variables() -> _Found:
            self.variables.user.update(self.upstream.variables_in(sql, self.settings))
            return find()

        may_lack_variables = self.upstream.is_connected and b"@" in sql
        found, stays = super()._route(sql, find_with_variables if may_lack_variables else find)
        command = None if found is None else found[0].command
        # Its result has no end, so it cannot be forwarded.
        if isinstance(command, caches.Subscribe) and not stays:
            raise CANNOT_SUBSCRIBE("the copy is too far behind, or a transaction is open upstream")
        return found, stays or _is_about_this_server(command)


def _is_about_this_server(command: Command | None) -> bool:
    """These are answered here however old the copy is."""
    match command:
        case show.ShowVariables(status=True) | show.ShowList(subject="PROCESSLIST"):
            return True
        case purge.PurgeTo() | purge.PurgeBefore():
            return True
    return isinstance(command, caches.ShowCaches | caches.ShowGraph | ShowReplicaStatus)

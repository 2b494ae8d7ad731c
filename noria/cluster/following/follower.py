"""What every follower does: choose an upstream, tail its log, and measure the lag."""

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from time import monotonic

from mysql_adapter.scheduling import Fiber
from noria.cluster.following.addresses import Address
from noria.cluster.following.freshness import Freshness
from noria.cluster.following.link import UpstreamLink
from noria.cluster.following.router import FollowerRouter
from noria.cluster.sharding.history import History
from noria.cluster.sharding.shards import Shards
from noria.engine.cluster_role import ClusterRole
from noria.engine.database import Database
from noria.engine.scheduling import Signal
from noria.engine.session import Session
from noria.errors import SqlError
from noria.errors.following import UNFIT_UPSTREAM
from noria.storage.store import Store
from noria.values.types import Value

log = logging.getLogger(__name__)

PROBE_SECONDS = 0.1
RETRY_SECONDS = 0.5


class Follower(ClusterRole):
    history: History

    def __init__(
        self,
        path: Path,
        memory: int,
        addresses: Sequence[Address],
        max_lag: float,
        store: Store | None = None,
    ) -> None:
        """Create it on the event loop, and then call `start`."""
        self.database = Database(path, memory, store, self)
        self.database.store.is_replica = True
        self.addresses, self.address = addresses, addresses[0]
        self.on_change: Callable[[], None] = lambda: None
        """Called when the address or the freshness may have changed."""
        self.freshness = Freshness(max_lag, lambda: self.on_change())
        self.probe_seconds = min(PROBE_SECONDS, max_lag / 4)
        self.on_outdated: Callable[[], None] = lambda: None
        """Called if this copy cannot be brought up to date while it is open."""
        self.shards: Shards | None = None
        """Set before any client comes, if it has peers."""
        self._problem = ""
        self._stream: UpstreamLink | None = None
        self._streaming = Signal()
        loop = asyncio.get_running_loop()
        self._tailer = Fiber(loop, nullcontext(), self._keep_tailing)
        self._prober = Fiber(loop, nullcontext(), self._keep_probing)
        self._applier = self.database.new_session(self._tailer)

    def router(self, session: Session) -> FollowerRouter:
        router = self._new_router(session)
        router.shards = self.shards
        return router

    @abstractmethod
    def _new_router(self, session: Session) -> FollowerRouter: ...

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
        self.database.close()

    def status(self, own: dict[str, Value]) -> dict[str, Value]:
        lag, stream = self.freshness.lag, self._stream
        return {
            "Noria_forwarded_statements": 0,
            **own,
            "Noria_follower_upstream": str(self.address),
            "Noria_follower_connected": int(stream is not None and not stream.closed),
            "Noria_follower_current": int(lag <= self.freshness.max_lag),
            "Noria_follower_lag_ms": round(min(lag, monotonic() - self.database.started) * 1000),
            "Noria_follower_problem": self._problem,
            "Noria_peers": self.shards.other_servers() if self.shards else 0,
        }

    def replica_status(self) -> dict[str, Value]:
        status = self.database.status()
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
                    self.on_change()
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
                self._prober.wait(freshness.wanted, self.probe_seconds)

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("%s", problem)
        self._problem = problem

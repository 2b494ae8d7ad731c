"""The server: each connection's way from a listening socket to its login."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from math import inf
from typing import cast

from mysql_adapter.backlog import Backlog
from mysql_adapter.connection import ClientConnection, LockingConnection, Services
from mysql_adapter.group_commit import GroupCommit
from mysql_adapter.known_logins import KnownLogins
from mysql_adapter.limits import Limits
from mysql_adapter.listeners import BACKLOG, RETRY_SECONDS, address_variables
from mysql_adapter.packets import error_payload, frame
from mysql_adapter.result_sets import Layouts
from mysql_adapter.scheduling import Fiber, Lock, end_spare_greenlets
from noria.engine.database import Database
from noria.engine.history.watches import stop_subscriptions
from noria.engine.scheduling import Signal
from noria.errors.protocol import TOO_MANY_CONNECTIONS

log = logging.getLogger(__name__)

NO_ROOM = frame(error_payload(TOO_MANY_CONNECTIONS()), 0)[0]
"""What a client that is not admitted gets in place of the greeting."""
_MADE_AT_ONCE = 16
"""Making a connection's objects takes a fifth of the time when that code has just run."""


def admits(database: Database, connections: int) -> bool:
    """Count a client that comes when there are so many already. False if there is no room."""
    counts = database.counts
    if connections >= database.variables.get("max_connections"):
        database.totals["Connection_errors_max_connections"] += 1
        return False
    database.totals["Connections"] += 1
    counts["Max_used_connections"] = max(counts["Max_used_connections"], connections + 1)
    return True


class _TurnAway(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        cast(asyncio.Transport, transport).write(NO_ROOM)
        transport.close()


def run_maintenance(database: Database, fiber: Fiber) -> None:
    while True:
        try:
            database.background(fiber)
        except Exception:
            log.exception("Background work failed, and will start again")
        fiber.wait(Signal(), RETRY_SECONDS)


class Server:
    """Serves a database on listening sockets. Create it and run it on one event loop.

    If other threads use the database, pass the lock that they hold while they do, and turn
    `background` off if one of them already runs `Database.background`.

    With no listener, the caller accepts clients, limits their number and passes them to `welcome`.
    """

    def __init__(
        self,
        database: Database,
        listeners: Sequence[socket.socket],
        *,
        tls: ssl.SSLContext | None = None,
        limits: Limits | None = None,
        lock: Lock | None = None,
        background: bool = True,
        on_departure: Callable[[], None] = lambda: None,
    ) -> None:
        self._database, self._listeners = database, listeners
        self._on_departure = on_departure
        self._loop = loop = asyncio.get_running_loop()
        self._limits = limits or Limits()
        self._lock = nullcontext() if lock is None else lock
        self._connection_class = ClientConnection if lock is None else LockingConnection
        database.variables.update(address_variables(listeners))
        self._commits = GroupCommit(loop, database.store)
        self._logins: dict[ClientConnection, float] = {}
        """Those in progress, oldest first, and when each runs out of time. One timer serves all."""
        self._services = Services(
            database,
            loop,
            self._lock,
            self._limits,
            Backlog(loop, self._lock, database),
            self._commits,
            Layouts(),
            KnownLogins(),
            tls,
            self._logins.pop,
            self._forget,
        )
        self._maintenance = Fiber(loop, self._lock, self._run_maintenance) if background else None
        self._connections: set[ClientConnection] = set()
        self._unused: list[ClientConnection] = []
        self._login_timer: asyncio.TimerHandle | None = None
        self._handovers: set[asyncio.Task[object]] = set()
        self._stopping = asyncio.Event()
        self._emptied = asyncio.Event()

    def stop(self) -> None:
        """Make `run` drain the connections and return. Any thread may call this."""
        self._loop.call_soon_threadsafe(self._stopping.set)

    async def run(self) -> None:
        if self._maintenance is not None:
            self._maintenance.wake()
        acceptors: list[asyncio.Server] = []
        try:
            for listener in self._listeners:
                accepting = self._loop.create_server(self._connect, sock=listener, backlog=BACKLOG)
                acceptors.append(await accepting)
            await self._stopping.wait()
        finally:
            for acceptor in acceptors:
                acceptor.close()
            await asyncio.gather(*self._handovers, return_exceptions=True)
            self._end_logins(until=inf)
            for listener in self._listeners:
                listener.close()
            await self._drain()
            if self._maintenance is not None:
                self._maintenance.cancel()
            self._commits.close()
            end_spare_greenlets()

    def welcome(self, client: socket.socket) -> None:
        """Serve a socket that has been accepted."""
        handover = self._loop.create_task(self._loop.connect_accepted_socket(self._connect, client))
        self._handovers.add(handover)
        handover.add_done_callback(self._handovers.discard)

    def _connect(self) -> asyncio.Protocol:
        with self._lock:
            if self._listeners and not admits(self._database, len(self._connections)):
                return _TurnAway()
            connection = self._next_unused()
            connection.open()
        self._connections.add(connection)
        self._logins[connection] = self._loop.time() + self._limits.login_seconds
        if self._login_timer is None:
            self._watch_logins()
        return connection

    def _next_unused(self) -> ClientConnection:
        inherited = self._database.variables.of_a_new_session
        while self._unused and self._unused[-1].session.variables.inherited is not inherited:
            self._unused.pop().discard()
        if not self._unused:
            made = [self._connection_class(self._services) for _ in range(_MADE_AT_ONCE)]
            self._unused = made[::-1]  # so that the ids go up
        return self._unused.pop()

    def _watch_logins(self) -> None:
        self._end_logins(until=(now := self._loop.time()))
        deadline = next((each for each in self._logins.values() if each > now), None)
        self._login_timer = (
            None if deadline is None else self._loop.call_at(deadline, self._watch_logins)
        )

    def _end_logins(self, until: float) -> None:
        for connection in [each for each, deadline in self._logins.items() if deadline <= until]:
            connection.abort()
            connection.fiber.wake()  # it finds the connection closed, and ends its session

    def _forget(self, connection: ClientConnection) -> None:
        self._connections.discard(connection)
        self._logins.pop(connection, None)
        self._on_departure()
        if not self._connections and self._stopping.is_set():
            self._emptied.set()

    async def _drain(self) -> None:
        self._stopping.set()
        with self._lock:
            stop_subscriptions(self._database)
        for end in (ClientConnection.drain, ClientConnection.abort):
            for connection in list(self._connections):
                end(connection)
            if self._connections:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._emptied.wait(), self._limits.drain_seconds)

    def _run_maintenance(self) -> None:
        assert self._maintenance is not None
        run_maintenance(self._database, self._maintenance)

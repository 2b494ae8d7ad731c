"""The server: each connection's way from a listening socket to its login."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress

from mysql_adapter.backlog import Backlog
from mysql_adapter.connection import ClientConnection, LockingConnection, Services
from mysql_adapter.group_commit import GroupCommit
from mysql_adapter.limits import Limits
from mysql_adapter.listeners import RETRY_SECONDS, accept_clients, address_variables
from mysql_adapter.login import LOGIN_PACKET_BYTES, asks_for_tls, greeting
from mysql_adapter.packets import HEADER, MAX_FRAME, error_payload, frame
from mysql_adapter.result_sets import Layouts
from mysql_adapter.scheduling import Fiber, Lock
from noria.engine.database import Database
from noria.engine.history.watches import stop_subscriptions
from noria.engine.scheduling import Signal
from noria.errors.protocol import BAD_HANDSHAKE, TOO_MANY_CONNECTIONS

log = logging.getLogger(__name__)


def admits(database: Database, client: socket.socket, connections: int) -> bool:
    """Count a client that comes when there are so many already, or else turn it away."""
    counts = database.counts
    if connections >= database.variables.get("max_connections"):
        database.totals["Connection_errors_max_connections"] += 1
        with client, suppress(OSError):
            client.send(frame(error_payload(TOO_MANY_CONNECTIONS()), 0)[0])
        return False
    database.totals["Connections"] += 1
    counts["Max_used_connections"] = max(counts["Max_used_connections"], connections + 1)
    return True


def keep_up(database: Database, fiber: Fiber) -> None:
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
        self._database, self._listeners, self._tls = database, listeners, tls
        self._on_departure = on_departure
        self._loop = loop = asyncio.get_running_loop()
        self._limits = limits or Limits()
        self._lock = nullcontext() if lock is None else lock
        self._connection_class = ClientConnection if lock is None else LockingConnection
        database.variables.values.update(address_variables(listeners))
        self._commits = GroupCommit(loop, database.store)
        self._services = Services(
            database,
            loop,
            self._lock,
            self._limits,
            Backlog(loop),
            self._commits,
            Layouts(),
            self._forget,
        )
        self._maintenance = Fiber(loop, self._lock, self._keep_up) if background else None
        self._connections: set[ClientConnection] = set()
        self._logins: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._emptied = asyncio.Event()

    def stop(self) -> None:
        """Make `run` drain the connections and return. Any thread may call this."""
        self._loop.call_soon_threadsafe(self._stopping.set)

    async def run(self) -> None:
        if self._maintenance is not None:
            self._maintenance.wake()
        accepting = asyncio.create_task(accept_clients(self._listeners, self.welcome))
        try:
            await self._stopping.wait()
        finally:
            tasks = [accepting, *self._logins]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            for listener in self._listeners:
                listener.close()
            await self._drain()
            if self._maintenance is not None:
                self._maintenance.cancel()
            self._commits.close()

    def welcome(self, client: socket.socket, host: str) -> None:
        """Serve a socket that has been accepted."""
        login = asyncio.create_task(self._welcome(client, host))
        self._logins.add(login)
        login.add_done_callback(self._logins.discard)

    async def _welcome(self, client: socket.socket, host: str) -> None:
        with self._lock:
            if self._listeners and not admits(self._database, client, len(self._connections)):
                return
            connection = self._connection_class(self._services, host)
        self._connections.add(connection)
        try:
            async with asyncio.timeout(self._limits.login_seconds):
                await self._attach(connection, client)
                connection.fiber.wake()
                await connection.logged_in
        except BaseException as error:
            connection.abort()
            if connection.transport is None:
                client.close()
            # The fiber finds the connection closed, and ends its session.
            connection.fiber.wake()
            if not isinstance(error, OSError):
                raise

    async def _attach(self, connection: ClientConnection, client: socket.socket) -> None:
        version = self._database.variables.get("version")
        hello = greeting(version, connection.session.id, connection.nonce, self._tls is not None)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        await self._loop.sock_sendall(client, frame(hello, 0)[0])
        # Read by exact counts: a buffered reader could swallow the start of the TLS handshake.
        packet = await self._receive(client, HEADER.size)
        length = HEADER.unpack(packet)[0] & MAX_FRAME
        if length > LOGIN_PACKET_BYTES:
            await self._loop.sock_sendall(client, frame(error_payload(BAD_HANDSHAKE()), 2)[0])
            raise ConnectionAbortedError
        packet += await self._receive(client, length)
        tls = self._tls if asks_for_tls(packet) else None
        if tls is None:
            connection.sequence = 1
            connection.unread += packet
        else:
            connection.sequence = 2
        await self._loop.connect_accepted_socket(lambda: connection, client, ssl=tls)

    async def _receive(self, client: socket.socket, count: int) -> bytes:
        received = bytearray()
        while len(received) < count:
            piece = await self._loop.sock_recv(client, count - len(received))
            if not piece:
                raise ConnectionResetError
            received += piece
        return bytes(received)

    def _forget(self, connection: ClientConnection) -> None:
        self._connections.discard(connection)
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

    def _keep_up(self) -> None:
        assert self._maintenance is not None
        keep_up(self._database, self._maintenance)

"""The sockets that clients connect to: a TCP port, and perhaps a Unix socket."""

import asyncio
import errno
import fcntl
import logging
import os
import socket
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

log = logging.getLogger(__name__)

BACKLOG = 1024
RETRY_SECONDS = 1.0
_OPEN_TO_ALL = 0o777
"""As MySQL's socket is: a web server runs as another user, and accounts decide who gets in."""


def listen(host: str, port: int) -> socket.socket:
    family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    listener = socket.create_server(address, family=family, backlog=BACKLOG)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # its clients inherit this
    listener.setblocking(False)
    return listener


@contextmanager
def listen_at(path: Path) -> Iterator[socket.socket]:
    """A Unix socket, whose file goes at the end. EADDRINUSE if a server has the path already."""
    with socket.socket(socket.AF_UNIX) as listener:
        with _locked(path.parent):
            _remove_if_stale(path)
            listener.bind(str(path.absolute()))
            listener.listen(BACKLOG)
        own = path.stat()
        try:
            path.chmod(_OPEN_TO_ALL)
            listener.setblocking(False)
            # The server closes its copy when it stops accepting. This one keeps the path ours.
            with listener.dup() as copy:
                yield copy
        finally:
            with suppress(OSError):
                if os.path.samestat(own, path.stat()):
                    path.unlink()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Of two servers that start together, one would find the other's socket not yet listening."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _remove_if_stale(path: Path) -> None:
    """A server that was killed leaves its socket's file, which then refuses connections."""
    if not os.path.lexists(path):
        return
    if path.is_symlink() or not path.is_socket():
        raise FileExistsError(errno.EEXIST, "a file that is not a socket has that name")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(str(path)) == errno.ECONNREFUSED:
            path.unlink()


def address_variables(listeners: Sequence[socket.socket]) -> dict[str, str | int]:
    """The system variables that say where the server listens."""
    variables: dict[str, str | int] = {}
    for listener in listeners:
        if listener.family == socket.AF_UNIX:
            variables["socket"] = listener.getsockname()
        else:
            variables["port"] = listener.getsockname()[1]
    return variables


def host_of(transport: asyncio.BaseTransport) -> str:
    """The client's host, as accounts name it. Empty if it has already gone."""
    address = transport.get_extra_info("peername")
    return address[0] if isinstance(address, tuple) else "" if address is None else "localhost"


async def accept_clients(
    listeners: Sequence[socket.socket], take: Callable[[socket.socket], Awaitable[None]]
) -> None:
    """Give `take` each client's socket, until cancelled."""

    async def accept(listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        while True:
            try:
                client, _ = await loop.sock_accept(listener)
            except ConnectionError:
                continue
            except OSError as error:
                log.warning("Cannot accept a connection: %s", error.strerror)
                await asyncio.sleep(RETRY_SECONDS)
                continue
            await take(client)

    async with asyncio.TaskGroup() as group:
        for listener in listeners:
            group.create_task(accept(listener))

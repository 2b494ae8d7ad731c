"""The writer process's loop: it starts readers, hands them clients, and replaces those that die."""

import asyncio
import logging
import socket
import subprocess
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from mysql_adapter.group_commit import GroupCommit
from mysql_adapter.limits import Limits
from mysql_adapter.listeners import accept_clients, address_variables
from mysql_adapter.scheduling import Fiber
from mysql_adapter.server import admits, keep_up
from noria.cluster.workers.writer import ReaderProcess, WriterDatabase
from noria.engine.history.watches import stop_subscriptions

log = logging.getLogger(__name__)

RESTART_SECONDS = 1.0
"""The least time from one start of a reader to the next."""
_POLL_SECONDS = 0.01


class Inheritance(NamedTuple):
    """What a reader process is given: its number, and three file descriptors."""

    number: int
    board: int
    channel: int
    door: int


@dataclass(slots=True)
class _Post:
    number: int
    reader: ReaderProcess
    process: subprocess.Popen[bytes]
    door: socket.socket
    """Clients' sockets are passed through it."""
    arrivals: int


class Supervisor:
    def __init__(
        self,
        database: WriterDatabase,
        listeners: Sequence[socket.socket],
        spawn: Callable[[Inheritance], subprocess.Popen[bytes]],
    ) -> None:
        self._database, self._listeners, self._spawn = database, listeners, spawn
        database.variables.values.update(address_variables(listeners))
        self._loop = asyncio.get_running_loop()
        self._commits = GroupCommit(self._loop, database.store)
        self._lodging = database.lodging(self._commits)
        self._maintenance: Fiber = Fiber(
            self._loop, nullcontext(), lambda: keep_up(database, self._maintenance)
        )
        self._posts: dict[int, _Post] = {}
        self._keepers: list[asyncio.Task[None]] = []
        self._stopping = asyncio.Event()
        self._last_chosen = -1

    async def start(self) -> None:
        """Return when every reader is ready."""
        posts = [await self._open_post(number) for number in range(self._database.board.readers)]
        while not all(post.reader.ready.is_set() for post in posts):
            if any(post.reader.link.lost.done() for post in posts):
                for post in posts:
                    self._close_post(post)
                raise ChildProcessError("a worker could not start")
            await asyncio.sleep(_POLL_SECONDS)
        self._keepers = [asyncio.create_task(self._keep(post)) for post in posts]

    def stop(self) -> None:
        """Make `run` drain the readers and return."""
        self._loop.call_soon_threadsafe(self._stopping.set)

    async def run(self) -> None:
        self._maintenance.wake()
        accepting = asyncio.create_task(accept_clients(self._listeners, self._hand_over))
        try:
            await self._stopping.wait()
        finally:
            self._stopping.set()
            accepting.cancel()
            await asyncio.wait([accepting])
            for listener in self._listeners:
                listener.close()
            stop_subscriptions(self._database)
            # A reader drains twice: first asking, then closing. Its writes go on meanwhile.
            for end in (subprocess.Popen.terminate, subprocess.Popen.kill):
                for post in self._posts.values():
                    end(post.process)
                await asyncio.wait(self._keepers, timeout=2 * Limits().drain_seconds + 1)
            self._maintenance.cancel()
            self._commits.close()

    async def _keep(self, post: _Post) -> None:
        while True:
            started = monotonic()
            await post.reader.link.lost
            self._close_post(post)
            if self._stopping.is_set():
                return
            log.warning("Worker %d has ended, and will start again", post.number)
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(started + RESTART_SECONDS - monotonic()):
                        await self._stopping.wait()
                if self._stopping.is_set():
                    return
                try:
                    post = await self._open_post(post.number)
                    break
                except OSError as error:
                    log.warning("Cannot start a worker: %s", error.strerror)
                    started = monotonic()

    async def _open_post(self, number: int) -> _Post:
        board = self._database.board
        channel, their_channel = socket.socketpair()
        door, their_door = socket.socketpair(type=socket.SOCK_DGRAM)
        with their_channel, their_door:
            descriptors = board.descriptor, their_channel.fileno(), their_door.fileno()
            process = self._spawn(Inheritance(number, *descriptors))
        door.setblocking(False)
        reader = ReaderProcess(self._database, self._lodging)
        post = self._posts[number] = _Post(number, reader, process, door, board.departures(number))
        await self._loop.create_unix_connection(lambda: reader.link, sock=channel)
        reader.enrol()
        return post

    def _close_post(self, post: _Post) -> None:
        del self._posts[post.number]
        post.process.kill()
        post.process.wait()
        post.door.close()
        post.reader.bury()

    async def _hand_over(self, client: socket.socket, host: str) -> None:
        with client:
            if not admits(self._database, client, sum(map(self._load, self._posts.values()))):
                return
            while True:
                ready = [post for post in self._posts.values() if post.reader.ready.is_set()]
                for post in sorted(ready, key=self._rank):
                    # A reader that is dying, or far behind with its door, is passed over.
                    with suppress(OSError):
                        socket.send_fds(post.door, [host.encode()], [client.fileno()])
                        post.arrivals += 1
                        self._last_chosen = post.number
                        return
                await asyncio.sleep(_POLL_SECONDS)

    def _load(self, post: _Post) -> int:
        return post.arrivals - self._database.board.departures(post.number)

    def _rank(self, post: _Post) -> tuple[int, int]:
        """The fewest connections first, and equals in turn."""
        return self._load(post), (
            post.number - self._last_chosen - 1
        ) % self._database.board.readers

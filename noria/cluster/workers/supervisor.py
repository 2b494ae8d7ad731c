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
from mysql_adapter.server import NO_ROOM, admits, run_maintenance
from noria.cluster.workers.messages import CLIENT_SOCKET, PEER_SOCKET, READER_SOCKET
from noria.cluster.workers.writer import ReaderProcess, WriterRole
from noria.engine.history.watches import stop_subscriptions

log = logging.getLogger(__name__)

RESTART_SECONDS = 1.0
"""The least time from one start of a reader to the next."""
_POLL_SECONDS = 0.01


class ReaderArguments(NamedTuple):
    """What a reader process is given: its number, and three file descriptors."""

    number: int
    board: int
    channel: int
    handoff: int


@dataclass(slots=True)
class _Worker:
    number: int
    reader: ReaderProcess
    process: subprocess.Popen[bytes]
    handoff: socket.socket
    """Clients' sockets are passed through it."""
    arrivals: int
    """How many clients have been handed to the readers of this number."""


class Supervisor:
    def __init__(
        self,
        writer: WriterRole,
        listeners: Sequence[socket.socket],
        spawn: Callable[[ReaderArguments], subprocess.Popen[bytes]],
    ) -> None:
        self._writer, self._listeners, self._spawn = writer, listeners, spawn
        database = writer.database
        database.variables.update(address_variables(listeners))
        self._loop = asyncio.get_running_loop()
        self._commits = GroupCommit(self._loop, database.store)
        self._maintenance: Fiber = Fiber(
            self._loop, nullcontext(), lambda: run_maintenance(database, self._maintenance)
        )
        self._workers: dict[int, _Worker] = {}
        self._monitors: list[asyncio.Task[None]] = []
        self._stopping = asyncio.Event()
        self._last_chosen = -1

    async def start(self) -> None:
        """Return when every reader is ready."""
        workers = [await self._open_worker(number) for number in range(self._writer.board.readers)]
        while not all(worker.reader.ready.is_set() for worker in workers):
            if any(worker.reader.link.lost.done() for worker in workers):
                for worker in workers:
                    self._close_worker(worker)
                raise ChildProcessError("a worker could not start")
            await asyncio.sleep(_POLL_SECONDS)
        for place, worker in enumerate(workers):
            _introduce(worker, workers[:place])
        self._monitors = [asyncio.create_task(self._monitor(worker)) for worker in workers]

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
            stop_subscriptions(self._writer.database)
            # A reader drains twice: first asking, then closing. Its writes go on meanwhile.
            for end in (subprocess.Popen.terminate, subprocess.Popen.kill):
                for worker in self._workers.values():
                    end(worker.process)
                await asyncio.wait(self._monitors, timeout=2 * Limits().drain_seconds + 1)
            self._maintenance.cancel()
            self._commits.close()

    def hand_over_peer(self, caller: socket.socket, number: int) -> None:
        """Another server's peer wants this reader. If that fails, it will call again."""
        if (worker := self._workers.get(number)) is not None:
            socket.send_fds(worker.handoff, [PEER_SOCKET], [caller.fileno()])

    async def _monitor(self, worker: _Worker) -> None:
        while True:
            started = monotonic()
            await worker.reader.link.lost
            self._close_worker(worker)
            if self._stopping.is_set():
                return
            log.warning("Worker %d has ended, and will start again", worker.number)
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(started + RESTART_SECONDS - monotonic()):
                        await self._stopping.wait()
                if self._stopping.is_set():
                    return
                try:
                    others = list(self._workers.values())
                    worker = await self._open_worker(worker.number)
                    break
                except OSError as error:
                    log.warning("Cannot start a worker: %s", error.strerror)
                    started = monotonic()
            _introduce(worker, others)

    async def _open_worker(self, number: int) -> _Worker:
        board = self._writer.board
        channel, their_channel = socket.socketpair()
        handoff, their_handoff = socket.socketpair(type=socket.SOCK_DGRAM)
        with their_channel, their_handoff:
            descriptors = board.descriptor, their_channel.fileno(), their_handoff.fileno()
            process = self._spawn(ReaderArguments(number, *descriptors))
        handoff.setblocking(False)
        reader = ReaderProcess(self._writer, self._commits)
        worker = self._workers[number] = _Worker(
            number, reader, process, handoff, board.departures(number)
        )
        await self._loop.create_unix_connection(lambda: reader.link, sock=channel)
        self._writer.add_reader(reader)
        return worker

    def _close_worker(self, worker: _Worker) -> None:
        del self._workers[worker.number]
        worker.process.kill()
        worker.process.wait()
        worker.handoff.close()
        worker.reader.reap()

    async def _hand_over(self, client: socket.socket) -> None:
        with client:
            connections = sum(map(self._load, self._workers.values()))
            if not admits(self._writer.database, connections):
                with suppress(OSError):
                    client.send(NO_ROOM)
                return
            while True:
                ready = [each for each in self._workers.values() if each.reader.ready.is_set()]
                for worker in sorted(ready, key=self._rank):
                    # A reader that is dying, or whose queue of sockets is full, is passed over.
                    with suppress(OSError):
                        socket.send_fds(worker.handoff, [CLIENT_SOCKET], [client.fileno()])
                        worker.arrivals += 1
                        self._last_chosen = worker.number
                        return
                await asyncio.sleep(_POLL_SECONDS)

    def _load(self, worker: _Worker) -> int:
        return worker.arrivals - self._writer.board.departures(worker.number)

    def _rank(self, worker: _Worker) -> tuple[int, int]:
        """The fewest connections first, and equals in turn."""
        turn = (worker.number - self._last_chosen - 1) % self._writer.board.readers
        return self._load(worker), turn


def _introduce(worker: _Worker, others: Sequence[_Worker]) -> None:
    """Give each pair a connection. Two that get none just compute each other's keys."""
    for other in others:
        with suppress(OSError):
            one_end, other_end = socket.socketpair()
            with one_end, other_end:
                socket.send_fds(worker.handoff, [READER_SOCKET], [one_end.fileno()])
                socket.send_fds(other.handoff, [READER_SOCKET], [other_end.fileno()])

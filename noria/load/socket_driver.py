"""Drives many connections from one loop, with packets that were encoded beforehand."""

import gc
import select
import socket
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter_ns, thread_time_ns

from noria.load import wire
from noria.load.failure import LoadError
from noria.load.traffic import LATE, NANOSECONDS, Schedule, Step, Timings
from noria.load.workload import Statement

SILENCE_SECONDS = 120
RECEIVE_BYTES = 65_536
POLL_RESOLUTION = 0.002
"""A poll's timeout is rounded up to milliseconds, so a shorter wait than this is spun."""

Poll = Callable[[float], list[tuple[int, int]]]


class LoadConnection:
    __slots__ = ("failed", "feed", "freed", "prefixes", "receive", "send", "started", "step")

    def __init__(self, link: socket.socket, statements: Sequence[Statement], prepared: bool):
        self.send, self.receive = link.sendall, link.recv
        self.feed = wire.ReplyReader(len(statements)).feed
        self.step: Step = (0, b"", None)
        self.started, self.freed, self.failed = 0, 0, False
        # Statement ids differ between connections, so each has its own start for each packet.
        self.prefixes = [b""] * len(statements)
        if prepared:
            with link.makefile("rb") as file:
                self.prefixes = [wire.prepare(each, self.send, file.read) for each in statements]
        # With a timeout, Python would poll before every send and every receive.
        link.settimeout(None)

    def begin(self, step: Step, started: int) -> None:
        self.step, self.started = step, started
        self.send(self.prefixes[step[0]] + step[1])


class SocketDriver:
    saturation = 0.9

    def __init__(
        self, links: Sequence[socket.socket], statements: Sequence[Statement], prepared: bool
    ) -> None:
        self.connections = len(links)
        self._statements = len(statements)
        self._prepared = prepared
        self._by_descriptor = {
            link.fileno(): LoadConnection(link, statements, prepared) for link in links
        }

    def encode(self, statement: Statement, keys: Iterable[tuple[int, ...]]) -> Iterable[bytes]:
        return (wire.execute_tails if self._prepared else wire.query_packets)(statement, keys)

    def drive(self, visits: Sequence[Step], schedule: Schedule) -> Timings:
        with _polling(self._by_descriptor) as poll, _collector_paused():
            return self._drive(visits, schedule, poll)

    def _drive(self, visits: Sequence[Step], schedule: Schedule, poll: Poll) -> Timings:
        """One function with everything in locals, since a call for each request would slow it."""
        timings = Timings([[] for _ in range(self._statements)])
        latencies, by_descriptor, clock = timings.latencies, self._by_descriptor, perf_counter_ns
        idle = deque(by_descriptor.values())
        interval, closed = schedule.interval or 0.0, schedule.interval is None
        begun, total, spun = 0, len(visits), 0
        processor_start, start = thread_time_ns(), clock()
        deadline = start + schedule.limit
        while True:
            timeout: float = SILENCE_SECONDS
            if idle:
                now = clock()
                if now >= deadline:
                    total = begun
                while idle and begun < total:
                    due = clock() if closed else start + int(begun * interval)
                    if not closed and due > now:
                        timeout = max(0.0, (due - now) / NANOSECONDS - POLL_RESOLUTION)
                        timeout = min(timeout, 1.0)
                        break
                    if now - max(due, idle[0].freed) > LATE:
                        timings.late += 1
                    idle.popleft().begin(visits[begun], due)
                    begun += 1
                    now = clock()
                if begun == total and len(idle) == self.connections:
                    break
            events = poll(timeout)
            if not events:
                if timeout == SILENCE_SECONDS:
                    raise LoadError(f"the server sent nothing for {SILENCE_SECONDS} seconds")
                if not timeout:
                    spun += clock() - now
            for descriptor, _ in events:
                connection = by_descriptor[descriptor]
                number, _, step = connection.step
                try:
                    if not connection.feed(connection.receive(RECEIVE_BYTES), number):
                        continue
                except wire.ErrorReply as error:
                    if not connection.failed:
                        timings.errors[str(error)] += 1
                    connection.failed = True
                if step is None:
                    now = clock()
                    if connection.failed:
                        connection.failed = False
                    else:
                        latencies[number].append(now - connection.started)
                    if not closed or begun == total or now >= deadline:
                        connection.freed = now
                        idle.append(connection)
                        continue
                    step, connection.started = visits[begun], now
                    begun += 1
                connection.step = step
                connection.send(connection.prefixes[step[0]] + step[1])
        timings.begun, timings.elapsed = begun, clock() - start
        timings.working = max(0, thread_time_ns() - processor_start - spun)
        return timings


@contextmanager
def _polling(descriptors: Iterable[int]) -> Iterator[Poll]:
    if hasattr(select, "epoll"):
        with select.epoll() as epoll:
            for descriptor in descriptors:
                epoll.register(descriptor, select.EPOLLIN)
            yield epoll.poll
    else:
        portable = select.poll()
        for descriptor in descriptors:
            portable.register(descriptor, select.POLLIN)
        yield lambda seconds: portable.poll(seconds * 1000)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A collection would walk the whole script, and its pause would count as the server's."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()

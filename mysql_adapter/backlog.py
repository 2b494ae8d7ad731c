"""Requests that no cached reply answers wait a moment, and then run back to back.

One at a time among hits, each would find the processor's caches full of the kernel's network code.
They wait only while hits keep coming, so a server with time to spare delays nothing.
"""

from asyncio import AbstractEventLoop
from time import monotonic
from typing import Protocol

from mysql_adapter.packets import HEADER
from mysql_adapter.scheduling import Fiber

LONGEST_WAIT = 0.001
LONGEST_RUN, MOST_IN_A_RUN = 0.003, 16
"""After either, the replies so far are sent and hits get their turn."""
_SORTED_BYTES = 48


class Waiting(Protocol):
    request: bytes

    def run_request(self) -> None:
        """Its reply is deferred until `release_output`."""

    def release_output(self) -> None: ...


def _text(connection: Waiting) -> bytes:
    """Sorting by it brings like statements together."""
    return connection.request[HEADER.size : _SORTED_BYTES]


class Backlog:
    def __init__(self, loop: AbstractEventLoop) -> None:
        self._loop = loop
        self._waiting: list[Waiting] = []
        self._running: list[Waiting] = []
        self._due = 0.0
        self._latest, self._latest_since = 0, 0.0
        self.has_seen_hit = False

    def is_alone(self, connection: Waiting) -> bool:
        """Whether waiting would gain nothing, as no other connection has lately had a miss."""
        before, self._latest = self._latest, id(connection)
        if before != self._latest:
            earlier, self._latest_since = self._latest_since, monotonic()
            if self._latest_since - earlier < LONGEST_WAIT:
                return False
        return not (self._waiting or self._running)

    def add(self, connection: Waiting) -> None:
        if not self._waiting:
            self._due = monotonic() + LONGEST_WAIT
            if not self._running:
                self._loop.call_soon(self._take_turn)
        self._waiting.append(connection)

    def wait_until_started(self, fiber: Fiber) -> None:
        """Return when each request that is waiting now has started."""
        waiting = [(each, each.request) for each in self._running + self._waiting if each.request]
        while any(connection.request is request for connection, request in waiting):
            fiber.pause()

    def _take_turn(self) -> None:
        now = monotonic()
        if not self._running and not (self.has_seen_hit and now < self._due):
            self._running, self._waiting = sorted(self._waiting, key=_text, reverse=True), []
        self.has_seen_hit = False
        running, done = self._running, list[Waiting]()
        try:
            while running and len(done) < MOST_IN_A_RUN and monotonic() - now < LONGEST_RUN:
                done.append(connection := running.pop())
                connection.run_request()
        finally:
            if running or self._waiting:
                self._loop.call_soon(self._take_turn)
            for connection in done:
                connection.release_output()

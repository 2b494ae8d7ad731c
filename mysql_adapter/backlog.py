"""Requests that no cached reply answers wait a moment, and then run back to back.

One at a time among hits, each would find the processor's caches full of the kernel's network code.
They wait only while other requests keep coming, so a server with time to spare delays nothing.

Writes under autocommit, and COMMITs, wait longest, in a queue of their own. A run of them shares
one pass through the graph and one sync, and misses seldom meet a commit that is not yet on disk.
"""

from asyncio import AbstractEventLoop
from operator import attrgetter
from time import monotonic
from typing import Protocol

from mysql_adapter.scheduling import Fiber, Lock
from noria.engine.database import Database

LONGEST_WAIT, LONGEST_WAIT_OF_A_WRITE = 0.001, 0.003
LONGEST_RUN, MOST_IN_A_RUN = 0.003, 16
"""After either, the replies so far are sent and hits get their turn."""
_TEXT = attrgetter("request")
"""It starts with its length, so sorting by it brings like statements together."""


class Waiting(Protocol):
    request: bytes

    def run_request(self) -> None:
        """Its reply is deferred until `release_output`."""

    def release_output(self) -> None: ...


class Backlog:
    def __init__(self, loop: AbstractEventLoop, lock: Lock, database: Database) -> None:
        self._loop, self._lock, self._database = loop, lock, database
        self._writes: list[Waiting] = []
        self._others: list[Waiting] = []
        self._running: list[Waiting] = []
        self._writes_due = self._others_due = 0.0
        self._is_running_writes = False
        self.is_empty = True
        self.latest: object = None
        """The last connection to send anything."""
        self._latest_before: object = None
        """What that was at the last turn."""

    def add(self, connection: Waiting, is_write: bool) -> None:
        if self.is_empty:
            self.is_empty = False
            self._loop.call_soon(self._take_turn)
        if is_write:
            if not self._writes:
                self._writes_due = monotonic() + LONGEST_WAIT_OF_A_WRITE
            self._writes.append(connection)
        else:
            if not self._others:
                self._others_due = monotonic() + LONGEST_WAIT
            self._others.append(connection)

    def wait_until_started(self, fiber: Fiber) -> None:
        """Return when each request that is waiting now has started."""
        everyone = self._running + self._others + self._writes
        waiting = [(each, each.request) for each in everyone if each.request]
        while any(connection.request is request for connection, request in waiting):
            fiber.pause()

    def _take_turn(self) -> None:
        now = monotonic()
        is_quiet, self._latest_before = self.latest is self._latest_before, self.latest
        if self._running:
            pass
        elif self._writes and (now >= self._writes_due or (is_quiet and not self._others)):
            self._running, self._writes, self._is_running_writes = self._writes, [], True
        elif self._others and (now >= self._others_due or is_quiet):
            self._running, self._others, self._is_running_writes = self._others, [], False
        else:
            self._loop.call_soon(self._take_turn)
            return
        self._run(now + LONGEST_RUN)

    def _run(self, until: float) -> None:
        running, done = self._running, list[Waiting]()
        running.sort(key=_TEXT, reverse=True)
        with self._lock:
            if self._is_running_writes:
                self._database.begin_group()
            try:
                while running and len(done) < MOST_IN_A_RUN and monotonic() < until:
                    done.append(connection := running.pop())
                    connection.run_request()
            finally:
                self._database.end_group()
                if running or self._others or self._writes:
                    self._loop.call_soon(self._take_turn)
                else:
                    self.is_empty = True
                for connection in done:
                    connection.release_output()

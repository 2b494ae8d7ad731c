"""Runs compactions one at a time, on a thread that lasts only as long as there are some."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread
from time import monotonic
from typing import NamedTuple

REST_FACTOR = 9
"""So the compactions that reads ask for take at most a tenth of a processor."""


class Job(NamedTuple):
    start: bytes | None
    stop: bytes | None
    thorough: bool
    """It also rewrites the files of the last level, which may still hold tombstones."""


class Compactor:
    def __init__(self, compact: Callable[[Job], None]) -> None:
        self._compact = compact
        self._lock = Lock()
        self._waiting: dict[Job, Future[None]] = {}
        self._running: Job | None = None
        self._thread: Thread | None = None
        self._rests_until = 0.0

    def submit(self, job: Job) -> Future[None]:
        with self._lock:
            done = self._waiting.setdefault(job, Future())
            if self._thread is None:
                self._thread = Thread(target=self._work, name="noria-compactor")
                self._thread.start()
        return done

    def offer(self, job: Job) -> None:
        """Do it only if there is nothing else to do. A read that needs it will ask again."""
        if self._thread is None and monotonic() >= self._rests_until:
            self.submit(job)

    def is_working_on(self, *jobs: Job) -> bool:
        with self._lock:
            return any(job == self._running or job in self._waiting for job in jobs)

    def cancel(self) -> bool:
        """Drop the jobs that have not begun. True if one has."""
        with self._lock:
            while self._waiting:
                self._waiting.popitem()[1].cancel()
            return self._running is not None

    def join(self) -> None:
        if (thread := self._thread) is not None:
            thread.join()

    def _work(self) -> None:
        while (taken := self._take()) is not None:
            (job, done), started = taken, monotonic()
            try:
                self._compact(job)
            except Exception as error:
                done.set_exception(error)
            else:
                done.set_result(None)
            self._rests_until = monotonic() + REST_FACTOR * (monotonic() - started)

    def _take(self) -> tuple[Job, Future[None]] | None:
        with self._lock:
            if not self._waiting:
                self._running = self._thread = None
                return None
            self._running = job = next(iter(self._waiting))
            return job, self._waiting.pop(job)

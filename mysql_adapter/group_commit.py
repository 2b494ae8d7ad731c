"""One sync for many commits, on a thread when the disk is slow."""

from asyncio import AbstractEventLoop, Future, TimerHandle
from concurrent.futures import ThreadPoolExecutor
from time import monotonic, sleep
from typing import Protocol

from mysql_adapter.scheduling import Fiber
from noria.storage.store import Store

FAST_SYNC = 0.0005
"""A sync shorter than this costs less on the loop than the trip to a thread and back."""

GIL_INTERVAL = 0.001
MAYBE_FAST_SYNC = 3 * GIL_INTERVAL
"""On the thread, a sync this short may be a fast one that then waited for the GIL."""

RETRY_INLINE_AFTER = 1.0

REPLIES_PER_PASS = 8


class Waiter(Protocol):
    def wake(self) -> None: ...


class GroupCommit:
    def __init__(self, loop: AbstractEventLoop, disk: Store) -> None:
        self._loop, self._disk = loop, disk
        self._waiting: list[tuple[int, Waiter]] = []
        self._failures: dict[Waiter, Exception] = {}
        self._busy = False
        """A sync is scheduled or running."""
        self._slow_syncs = 0
        """How many in a row. One alone is more likely the operating system than the disk."""
        self._last_inline = 0.0
        self._thread = ThreadPoolExecutor(1, "noria-sync")
        self._gil_timer: TimerHandle | None = None

    def wait(self, fiber: Fiber, commit: int) -> None:
        """Suspend the fiber until the commit is on disk. Raises what the disk raised."""
        if fiber.before_waiting is not None:
            fiber.before_waiting()
        if self._disk.synced >= commit:
            return
        self.wake_when_synced(fiber, commit)
        while self._disk.synced < commit and fiber not in self._failures:
            fiber.leave()
        if (failure := self.failure_of(fiber)) is not None:
            raise failure

    def failure_of(self, waiter: Waiter) -> Exception | None:
        return self._failures.pop(waiter, None)

    def wake_when_synced(self, waiter: Waiter, commit: int) -> None:
        """Or when the sync has failed."""
        self._waiting.append((commit, waiter))
        if not self._busy:
            self._busy = True
            self._loop.call_soon(self._start)

    def close(self) -> None:
        self._thread.shutdown()

    def _start(self) -> None:
        if self._slow_syncs < 2:
            self._last_inline = monotonic()
            self._finish(*self._timed_sync())
        else:
            syncing = self._loop.run_in_executor(self._thread, self._timed_sync)
            syncing.add_done_callback(self._finish_threaded)
            self._gil_timer = self._loop.call_later(GIL_INTERVAL, self._share_gil)

    def _timed_sync(self) -> tuple[float, Exception | None]:
        try:
            self._disk.timed_sync()
        except Exception as error:
            return self._disk.sync_seconds, error
        return self._disk.sync_seconds, None

    def _share_gil(self) -> None:
        # A busy loop takes the GIL back too quickly for a thread on another core ever to get it.
        sleep(1e-6)
        self._gil_timer = self._loop.call_later(GIL_INTERVAL, self._share_gil)

    def _finish_threaded(self, syncing: Future[tuple[float, Exception | None]]) -> None:
        if self._gil_timer is not None:
            self._gil_timer.cancel()
        seconds, failure = syncing.result()
        if seconds < MAYBE_FAST_SYNC and monotonic() - self._last_inline > RETRY_INLINE_AFTER:
            self._slow_syncs = 0
        self._finish(seconds, failure)

    def _finish(self, seconds: float, failure: Exception | None) -> None:
        self._slow_syncs = 0 if seconds < FAST_SYNC else self._slow_syncs + 1
        waiting, self._waiting = self._waiting, []
        done = []
        for commit, waiter in waiting:
            if commit > self._disk.synced and failure is None:
                self._waiting.append((commit, waiter))
                continue
            if commit > self._disk.synced and failure is not None:
                self._failures[waiter] = failure
            done.append(waiter)
        self._answer(done)
        self._busy = bool(self._waiting)
        if self._busy:
            self._loop.call_soon(self._start)

    def _answer(self, waiters: list[Waiter]) -> None:
        """A few in each pass: their next writes then come in a few at a time, between reads."""
        if len(waiters) > REPLIES_PER_PASS:
            self._loop.call_soon(self._answer, waiters[REPLIES_PER_PASS:])
        for waiter in waiters[:REPLIES_PER_PASS]:
            waiter.wake()

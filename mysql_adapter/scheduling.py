"""The engine's Scheduler, for the server: blocking code in a greenlet, over an event loop."""

from asyncio import AbstractEventLoop
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import local
from time import monotonic
from typing import Any, TypeAlias

from greenlet import getcurrent, greenlet

from noria.engine.scheduling import Signal
from noria.engine.state import TIME_SLICE

Lock: TypeAlias = AbstractContextManager[Any]

LONGEST_TIMER = 86400.0
_MOST_SPARE_GREENLETS = 64


class _Spare(local):
    """A thread's greenlets that no fiber is using. A new one costs as much as several hits."""

    def __init__(self) -> None:
        self.greenlets: list[greenlet] = []


_SPARE = _Spare()


def end_spare_greenlets() -> None:
    """Those that outlive their thread are never freed, nor is anything that they refer to."""
    while _SPARE.greenlets:
        _SPARE.greenlets.pop().throw()


class Fiber:
    """Runs one function, which gives way to the loop whenever it has to wait.

    A fiber may be woken early, so whoever suspends it checks its condition in a loop.
    """

    def __init__(
        self, loop: AbstractEventLoop, lock: Lock, run: Callable[[], None], restarts: bool = False
    ) -> None:
        """If it `restarts`, waking it after the function has returned starts that again."""
        self._loop, self._lock, self._run, self._restarts = loop, lock, run, restarts
        self._greenlet: greenlet | None = None
        self._spare = _SPARE.greenlets
        self.may_start = True
        self.leave = getcurrent().switch
        """Return to the loop, until `enter`."""
        self.before_waiting: Callable[[], None] | None = None

    def enter(self) -> None:
        """Start or continue the function. Call this from the loop, with the lock held."""
        if self._greenlet is None:
            if not self.may_start:
                return
            self.may_start = self._restarts
            self._greenlet = self._spare.pop() if self._spare else greenlet(Fiber._run_each)
        self._greenlet.switch(self)

    def wake(self) -> None:
        """As `enter`, but it takes the lock."""
        if getcurrent() is not self._greenlet:
            with self._lock:
                self.enter()

    def cancel(self) -> None:
        """Unwind the function from where it is suspended."""
        with self._lock:
            self.may_start = False
            if self._greenlet is not None:
                self._greenlet.throw()

    def _run_each(self) -> None:
        """A greenlet's life: it runs one fiber's function after another's."""
        own, spare = getcurrent(), self._spare
        while True:
            try:
                self._run()
            finally:
                self._greenlet = None
            if len(spare) >= _MOST_SPARE_GREENLETS:
                return
            own.gr_context = None  # the next function must not find this one's statement
            spare.append(own)
            leave = self.leave
            del self  # which would keep its connection alive
            self = leave()  # `enter` passes the next fiber

    def suspend(self, timeout: float | None = None) -> None:
        if timeout is None:
            self.leave()
            return
        timer = self._loop.call_later(min(timeout, LONGEST_TIMER), self.wake)
        try:
            self.leave()
        finally:
            timer.cancel()

    def suspend_until(self, condition: Callable[[], object], timeout: float | None) -> bool:
        """False if the time ran out first."""
        deadline = None if timeout is None else monotonic() + timeout
        while not condition():
            left = None if deadline is None else deadline - monotonic()
            if left is not None and left <= 0:
                return False
            # The loop's timers count milliseconds: a shorter one would spin.
            self.suspend(None if left is None else max(left, 0.001))
        return True

    def pause(self) -> None:
        # The loop polls its sockets before it runs callbacks that a callback has scheduled.
        handle = self._loop.call_soon(self.wake)
        self.leave()
        handle.cancel()

    def take_turns(self, started: float) -> float:
        """Between short jobs: pause if the turn that began then is over. Gives the turn's start."""
        if monotonic() - started < TIME_SLICE:
            return started
        self.pause()
        return monotonic()

    def wait(self, signal: Signal, timeout: float | None) -> None:
        if self.before_waiting is not None:
            self.before_waiting()
        signal.listeners.append(self._wake_soon)
        try:
            self.suspend_until(lambda: signal.is_set, timeout)
        finally:
            if not signal.is_set:
                signal.listeners.remove(self._wake_soon)

    def _wake_soon(self) -> None:
        # A signal is set in the middle of another session's step, perhaps on another thread.
        self._loop.call_soon_threadsafe(self.wake)

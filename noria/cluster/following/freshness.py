"""How old the local copy may be, measured on this machine's clock alone."""

from collections import deque
from collections.abc import Callable
from math import inf
from time import monotonic

from noria.engine.scheduling import Signal
from noria.engine.session import Session

CATCH_UP_SECONDS = 0.5
"""How long a read waits for its connection's own writes, before it goes upstream instead."""
_MOST_PROBES = 4096


class Freshness:
    """A probe notes the time, then asks for the upstream's position.

    Once the copy has reached that position, it holds everything committed before that time.
    """

    def __init__(self, max_lag: float, on_change: Callable[[], None] = lambda: None) -> None:
        self.max_lag, self._on_change = max_lag, on_change
        self.as_of = -inf
        self._advanced = Signal()
        self.wanted = Signal()
        """Set to have the next probe made at once."""
        self._probes: deque[tuple[float, Callable[[], bool]]] = deque(maxlen=_MOST_PROBES)

    @property
    def lag(self) -> float:
        return monotonic() - self.as_of

    def covers(self, since: float) -> bool:
        """Whether the copy holds all that was committed by that time, and is within the lag."""
        return self.as_of >= since and monotonic() - self.as_of <= self.max_lag

    def wait_for(self, since: float, session: Session) -> bool:
        """False if the copy is too far behind, or does not cover that time soon."""
        deadline = monotonic() + CATCH_UP_SECONDS
        if self.as_of < since:
            self.hurry(since)
        while self.lag <= self.max_lag and (left := deadline - monotonic()) > 0:
            if self.as_of >= since:
                return True
            session.scheduler.wait(self._advanced, left)
        return False

    def hurry(self, since: float) -> None:
        """Someone waits for a probe from after this time."""
        self.wanted.set()

    def note(self, asked: float, is_reached: Callable[[], bool]) -> None:
        self._probes.append((asked, is_reached))
        self.review()

    def review(self) -> None:
        """Call this when the copy has moved on."""
        probes, as_of = self._probes, self.as_of
        while probes and probes[0][1]():
            as_of = probes.popleft()[0]
        self.move_to(as_of)

    def move_to(self, as_of: float) -> None:
        if as_of != self.as_of:
            self.as_of, advanced, self._advanced = as_of, self._advanced, Signal()
            self._on_change()
            advanced.set()

    def distrust(self) -> None:
        """Nothing may be read from the copy until it has reached a new probe."""
        self.move_to(-inf)
        self.forget_probes()

    def forget_probes(self) -> None:
        """Another server may never reach the positions of the last one."""
        self._probes.clear()

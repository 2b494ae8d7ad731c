"""What has happened lately, kept only while the HTTP port is open."""

import asyncio
from collections import deque
from collections.abc import Iterable
from time import monotonic, time
from typing import NamedTuple, get_args

from noria.engine.database import Database
from noria.engine.digests.figures import OTHERS, DigestKey, DigestKind, Figures
from noria.engine.digests.summary import Summary
from noria.values.types import Value

SAMPLE_SECONDS = 2.0
CHART_SECONDS = 300
_CURRENT_SAMPLES = 5
"""The page's large numbers are of the last ten seconds."""
_PERIODS, _PERIOD_SECONDS = 6, 10.0
"""The last minute is these, and the period in progress."""
_KINDS: tuple[DigestKind, ...] = get_args(DigestKind)


class Rates(NamedTuple):
    """A point of the charts. None stands for a share or a latency of no statements."""

    time: float
    reads: float
    writes: float
    others: float
    errors: float
    hit_rate: float | None
    median: float | None
    p99: float | None
    memory: int


class _Interval(NamedTuple):
    began: float
    by_kind: dict[DigestKind, Figures]


def _new_interval() -> _Interval:
    return _Interval(monotonic(), {kind: Figures(OTHERS) for kind in _KINDS})


def sum_of(parts: Iterable[Figures]) -> Figures:
    total = Figures(OTHERS)
    for part in parts:
        total.add(part)
    return total


def hit_rate(figures: Figures) -> float | None:
    """Of all reads of tables, uncached ones too."""
    reads = figures.hits + figures.misses + figures.uncached.total()
    return figures.hits / reads if reads else None


class Activity:
    """Use it only on the loop that runs the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.status: dict[str, Value] = database.status()
        self.history: deque[Rates] = deque(maxlen=round(CHART_SECONDS / SAMPLE_SECONDS))
        self._earlier = _new_interval().by_kind
        self._intervals = deque([_new_interval()], maxlen=_CURRENT_SAMPLES + 1)
        self._periods = deque([Summary()], maxlen=_PERIODS + 1)
        self._period_began = monotonic()
        self._running: dict[DigestKey, tuple[float, float]] = {}
        """When a digest was last seen to be running, and for how long it had been."""
        database.digests.observers.append(self._add)

    async def keep_sampling(self) -> None:
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            await self.refresh()
            self.sample()

    async def refresh(self) -> None:
        await self._database.role.ask_workers()
        self._database.collect_digests()
        self.status = self._database.status()

    def sample(self) -> None:
        """End an interval, and add its point to the charts."""
        now, ended = monotonic(), self._intervals[-1]
        self.history.append(self._rates([ended]))
        for kind, figures in ended.by_kind.items():
            self._earlier[kind].add(figures)
        self._intervals.append(_new_interval())
        self._running = {key: seen for key, seen in self._running.items() if seen[0] > ended.began}
        if now - self._period_began >= _PERIOD_SECONDS:
            self._period_began = now
            self._periods.append(Summary())

    def current(self) -> Rates:
        return self._rates(list(self._intervals))

    def totals(self) -> dict[DigestKind, Figures]:
        """Since the server started. They never fall, whatever happens to the digest table."""
        latest = self._intervals[-1].by_kind
        return {kind: sum_of([self._earlier[kind], latest[kind]]) for kind in _KINDS}

    def last_minute(self, key: DigestKey) -> Figures:
        return sum_of(filter(None, [period.get(key) for period in self._periods]))

    def running_seconds(self, key: DigestKey) -> float:
        return self._running.get(key, (0.0, 0.0))[1]

    def _add(self, figures: Figures) -> None:
        self._intervals[-1].by_kind[figures.heading.kind].add(figures)
        self._periods[-1].add(figures)
        if figures.running_seconds:
            self._running[figures.heading.key] = monotonic(), figures.running_seconds
        elif figures.calls:
            self._running.pop(figures.heading.key, None)

    def _rates(self, intervals: list[_Interval]) -> Rates:
        seconds = max(monotonic() - intervals[0].began, SAMPLE_SECONDS)
        reads, writes, others = (sum_of(i.by_kind[kind] for i in intervals) for kind in _KINDS)
        # Commands such as SET would hide the statements that do the work.
        latency = sum_of([reads, writes]).latency
        return Rates(
            time=time(),
            reads=reads.calls / seconds,
            writes=writes.calls / seconds,
            others=others.calls / seconds,
            errors=(reads.errors + writes.errors + others.errors).total() / seconds,
            hit_rate=hit_rate(reads),
            median=latency.percentile(50) if latency.count else None,
            p99=latency.percentile(99) if latency.count else None,
            memory=self.status["Noria_state_bytes"],
        )

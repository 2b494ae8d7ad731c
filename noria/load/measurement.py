"""Runs traffic on a site for some seconds, and gives the numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil

from noria.histogram import Histogram
from noria.load.failure import LoadError
from noria.load.site import Site
from noria.load.traffic import NANOSECONDS, Driver, Schedule, Script, Step, Timings, Traffic

FEWEST_VISITS, MOST_VISITS = 5_000, 2_000_000
SPARE_VISITS = 1.25
GRACE_SECONDS = 1.0
"""How long after its end an open loop may still begin overdue visits."""
TOLERATED_LATE_SHARE = 0.01
HISTOGRAM_STEPS = 2500
"""A percentile is then within 0.1% of the true one."""


@dataclass
class Measurement:
    connections: int
    saturation: float
    seconds: float = 0.0
    generator_seconds: float = 0.0
    completed: Counter[str] = field(default_factory=Counter)
    """Visits that succeeded, by page."""
    errors: Counter[str] = field(default_factory=Counter)
    """Visits that failed, by the first error of each."""
    unsent: int = 0
    """Visits that an open loop gave up. The histograms have each with the time it had waited."""
    late: int = 0
    """Visits that an open loop began late through the generator's fault."""
    histograms: dict[str, Histogram] = field(default_factory=dict)
    """Each page's latencies in seconds."""

    @property
    def rate(self) -> float:
        """Pages a second."""
        return self.completed.total() / self.seconds

    @property
    def generator_load(self) -> float:
        return self.generator_seconds / self.seconds

    @property
    def generator_bound(self) -> bool:
        return self.generator_load >= self.saturation

    @property
    def generator_late(self) -> bool:
        """Whether the generator's own delays reach into the 99th percentile."""
        return self.late > TOLERATED_LATE_SHARE * (self.completed.total() + self.errors.total())

    def latencies(
        self, percentiles: Iterable[float], page: str | None = None
    ) -> dict[float, float]:
        """Seconds at each percentile, of one page or of all. Empty if nothing was timed."""
        merged = Histogram(HISTOGRAM_STEPS)
        for name, histogram in self.histograms.items():
            if page in (None, name):
                merged.add(histogram)
        return {each: merged.percentile(each) for each in percentiles if merged.count}

    def histogram(self, page: str) -> Histogram:
        if page not in self.histograms:
            self.histograms[page] = Histogram(HISTOGRAM_STEPS)
        return self.histograms[page]


def combine(measurements: Sequence[Measurement]) -> Measurement:
    total = Measurement(measurements[0].connections, measurements[0].saturation)
    for part in measurements:
        total.seconds += part.seconds
        total.generator_seconds += part.generator_seconds
        total.completed += part.completed
        total.errors += part.errors
        total.unsent += part.unsent
        total.late += part.late
        for page, histogram in part.histograms.items():
            total.histogram(page).add(histogram)
    return total


def check_size(traffic: Traffic, seconds: float) -> None:
    if traffic.rate is not None and traffic.rate * seconds > MOST_VISITS:
        raise LoadError(
            f"an open loop's round holds at most {MOST_VISITS:,} pages; "
            "lower the rate, or run more and shorter rounds"
        )


def measure(site: Site, traffic: Traffic, seconds: float) -> Measurement:
    """One round on new connections. The clock does not run while visits are drawn."""
    check_size(traffic, seconds)
    script, shares = Script(site.pages()), site.workload.shares(traffic.read_share)
    with site.target.driver(script.statements, traffic) as driver:
        run = _Round(site, script, shares, traffic.skew, driver)
        if traffic.rate is None:
            run.closed_loop(seconds)
        else:
            run.open_loop(seconds, traffic.rate)
    return run.result


class _Round:
    def __init__(
        self, site: Site, script: Script, shares: Mapping[str, float], skew: float, driver: Driver
    ) -> None:
        self.site, self.script, self.shares, self.skew = site, script, shares, skew
        self.driver = driver
        self.result = Measurement(driver.connections, driver.saturation)

    def closed_loop(self, seconds: float) -> None:
        """If the visits run out, more are drawn: going round again would shrink the key set."""
        while (remaining := seconds - self.result.seconds) > 0:
            expected = int(self.site.recent_rate * remaining * SPARE_VISITS)
            visits = self._draw(min(FEWEST_VISITS + expected, MOST_VISITS))
            timings = self._drive(visits, Schedule(ceil(remaining * NANOSECONDS), None))
            self.site.recent_rate = timings.begun * NANOSECONDS / timings.elapsed

    def open_loop(self, seconds: float, rate: float) -> None:
        visits, interval = self._draw(ceil(rate * seconds)), NANOSECONDS / rate
        limit = int((seconds + GRACE_SECONDS) * NANOSECONDS)
        timings = self._drive(visits, Schedule(limit, interval))
        self.result.seconds = max(self.result.seconds, len(visits) / rate)
        self.result.unsent, self.result.late = len(visits) - timings.begun, timings.late
        for position in range(timings.begun, len(visits)):
            page = self.script.page_of[visits[position][0]]
            waited = max(timings.elapsed - position * interval, 0)
            self.result.histogram(page).record([waited / NANOSECONDS])

    def _draw(self, count: int) -> list[Step]:
        return self.script.draw(self.site.keys, self.shares, self.skew, count, self.driver.encode)

    def _drive(self, visits: Sequence[Step], schedule: Schedule) -> Timings:
        timings = self.driver.drive(visits, schedule)
        self.result.seconds += timings.elapsed / NANOSECONDS
        self.result.generator_seconds += timings.working / NANOSECONDS
        self.result.errors += timings.errors
        for page, latencies in zip(self.script.page_of, timings.latencies, strict=True):
            if latencies:
                self.result.histogram(page).record([each / NANOSECONDS for each in latencies])
            self.result.completed[page] += len(latencies)
        return timings

"""Counts of durations, in buckets that widen by a constant factor. Only those in use are kept."""

from collections import Counter
from collections.abc import Collection
from math import ceil, inf, log10

_SHORTEST = 1e-9


class Histogram:
    """Bucket `n` holds the seconds up to `10 ** (n / steps)`, above those of bucket `n - 1`."""

    __slots__ = ("_buckets", "count", "longest", "shortest", "steps", "total")

    def __init__(self, steps: int) -> None:
        """`steps` is the number of buckets for each factor of ten."""
        self.steps = steps
        self._buckets: Counter[int] = Counter()
        self.count, self.total, self.shortest, self.longest = 0, 0.0, inf, 0.0

    def record(self, durations: Collection[float]) -> None:
        if durations:
            steps = self.steps
            self._buckets.update([ceil(log10(each or _SHORTEST) * steps) for each in durations])
            self._extend(len(durations), sum(durations), min(durations), max(durations))

    def add(self, other: "Histogram") -> None:
        """Both must have the same steps."""
        if other.count:
            self._buckets.update(other._buckets)
            self._extend(other.count, other.total, other.shortest, other.longest)

    def percentile(self, percent: float, zeros: int = 0) -> float:
        """The upper bound of its bucket. `zeros` are further events, which took no time."""
        wanted, seen = percent * (self.count + zeros) / 100, zeros
        if zeros and seen >= wanted:
            return 0.0
        for bucket, count in sorted(self._buckets.items()):
            seen += count
            if seen >= wanted:
                return min(10.0 ** (bucket / self.steps), self.longest)
        return self.longest

    def count_up_to(self, seconds: float) -> int:
        """Exact if the seconds are a bucket's bound, as each power of ten is."""
        last = round(log10(seconds) * self.steps)
        return sum(count for bucket, count in self._buckets.items() if bucket <= last)

    def _extend(self, count: int, total: float, shortest: float, longest: float) -> None:
        self.count += count
        self.total += total
        self.shortest, self.longest = min(self.shortest, shortest), max(self.longest, longest)

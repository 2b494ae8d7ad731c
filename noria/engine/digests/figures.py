"""What the statements of one digest have cost. Figures add up over time and over processes."""

from collections import Counter
from dataclasses import dataclass, field
from math import inf
from typing import Literal, NamedTuple, TypeAlias

from noria.histogram import Histogram

HISTOGRAM_STEPS = 20

DigestKind: TypeAlias = Literal["read", "write", "other"]
"""A read is a query of stored tables. Commands and all other queries are `other`."""


class DigestKey(NamedTuple):
    database: str
    """The session's, or empty."""
    hash: str


class Heading(NamedTuple):
    key: DigestKey
    text: str
    kind: DigestKind


OTHERS = Heading(DigestKey("", ""), "", "other")
"""Statements that did not parse, and those whose digests have made room for newer ones."""


@dataclass(slots=True)
class Figures:
    heading: Heading
    hits: int = 0
    """Reads that a view answered from its state."""
    misses: int = 0
    uncached: Counter[str] = field(default_factory=Counter)
    """The other reads, by the reason that no view served them."""
    untimed: int = 0
    """The calls that the reply cache answered. Reading the clock would slow them."""
    latency: Histogram = field(default_factory=lambda: Histogram(HISTOGRAM_STEPS))
    """Of all other calls."""
    lock_seconds: float = 0.0
    rows_sent: int = 0
    rows_affected: int = 0
    warnings: int = 0
    errors: Counter[int] = field(default_factory=Counter)
    """By their codes."""
    first_seen: float = inf
    last_seen: float = 0.0
    last_cached: float = 0.0
    """When a view last served it."""
    running_seconds: float = 0.0
    """The age of the oldest call that was in progress. Calls count only when they end."""
    view_dropped: tuple[float, str] = 0.0, ""
    """When it last lost a view, and why."""

    @property
    def calls(self) -> int:
        return self.untimed + self.latency.count

    def add(self, other: "Figures") -> None:
        self.hits += other.hits
        self.misses += other.misses
        self.untimed += other.untimed
        self.lock_seconds += other.lock_seconds
        self.rows_sent += other.rows_sent
        self.rows_affected += other.rows_affected
        self.warnings += other.warnings
        self.latency.add(other.latency)
        if other.uncached or other.errors:
            self.uncached.update(other.uncached)
            self.errors.update(other.errors)
        self.first_seen = min(self.first_seen, other.first_seen)
        self.last_seen = max(self.last_seen, other.last_seen)
        self.last_cached = max(self.last_cached, other.last_cached)
        self.running_seconds = max(self.running_seconds, other.running_seconds)
        self.view_dropped = max(self.view_dropped, other.view_dropped)

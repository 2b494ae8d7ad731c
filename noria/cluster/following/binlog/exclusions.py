"""The tables that are served from upstream: why, and when to try copying each again."""

import logging
from collections.abc import Collection, Iterable
from math import inf
from time import monotonic

log = logging.getLogger(__name__)

RETRY_SECONDS = 0.5
_REST = 4
"""A table is not copied again for this many times as long as its last snapshot took, unless it is
altered. Otherwise a session that keeps logging what Noria cannot read would keep it copying."""


class Exclusions:
    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}
        self.due = 0.0
        """When to look for tables to copy."""
        self._not_before: dict[str, float] = {}

    def explain(self, name: str, reason: str) -> None:
        """With nothing more, it is tried along with the next table that is."""
        if self.reasons.get(name) != reason:
            log.warning("The table %s is served from upstream: %s", name, reason)
        self.reasons[name] = reason

    def refuse(self, name: str, reason: str) -> None:
        """Until it is altered."""
        self.explain(name, reason)
        self._not_before[name] = inf

    def postpone(self, name: str, reason: str, seconds: float = 0) -> None:
        self.explain(name, f"{reason}, and it is to be copied again")
        self._not_before[name] = max(self._not_before.get(name, 0), monotonic() + seconds)
        self.due = min(self.due, self._not_before[name])

    def note_change(self, names: Iterable[str]) -> None:
        """A schema statement has changed these, and may have made others."""
        self.due = 0
        for name in names:
            self._not_before.pop(name, None)

    def note_copies(self, names: Iterable[str], seconds: float) -> None:
        for name in names:
            self.reasons.pop(name, None)
            self._not_before[name] = monotonic() + _REST * seconds

    def choose(self, listed: Collection[str], copied: Collection[str]) -> list[str]:
        """Of the tables that the upstream has, those to try now."""
        self.reasons = {name: why for name, why in self.reasons.items() if name in listed}
        self._not_before = {name: self._not_before.get(name, 0) for name in listed}
        now = monotonic()
        times = {name: time for name, time in self._not_before.items() if name not in copied}
        self.due = min([self.due, *(time for time in times.values() if time > now)])
        return [name for name, time in times.items() if time <= now]

"""One process's digests, which its statements are counted in."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from hashlib import sha256
from time import time
from weakref import WeakSet

from noria.dataflow.views import View
from noria.engine.digests.figures import OTHERS, DigestKey, DigestKind, Figures, Heading
from noria.engine.digests.summary import MOST_DIGESTS, Summary
from noria.sql.digest_text import digest_text, on_one_line

MOST_CHARACTERS = 10_000
"""Statements that agree this far share a digest."""
_MOST_DURATIONS = 1024


class Digest:
    """It holds what has happened since the last collection."""

    __slots__ = (
        "_durations",
        "_is_new",
        "counter",
        "figures",
        "rows_sent",
        "templates",
        "untimed",
        "views",
    )

    def __init__(self, heading: Heading) -> None:
        self.figures = Figures(heading)
        self.untimed = self.rows_sent = 0
        """A cached reply moves these two, and nothing else."""
        self.counter = ""
        """The status counter of its statements, such as Com_select."""
        self.templates: WeakSet[object] = WeakSet()
        self.views: WeakSet[View] = WeakSet()
        self._durations: defaultdict[str, list[float]] = defaultdict(list)
        self._is_new = False

    def record(self, served: str, seconds: float) -> None:
        """A call that was not answered by a cached reply. Counting in bulk is much cheaper."""
        durations = self._durations[served]
        durations.append(seconds)
        if len(durations) > _MOST_DURATIONS:
            self._count_durations()

    def note_running(self, seconds: float) -> None:
        self.figures.running_seconds = max(self.figures.running_seconds, seconds)
        self._is_new = True

    def note_dropped(self, view: View, reason: str) -> None:
        self.views.discard(view)
        self.figures.view_dropped, self._is_new = (time(), reason), True

    def take(self, now: float) -> Figures | None:
        """The figures since the last time, or None if nothing has happened."""
        if not (self.untimed or self._durations or self._is_new):
            return None
        self._count_durations()
        figures, self.figures = self.figures, Figures(self.figures.heading)
        if figures.heading.kind == "read":
            figures.hits += self.untimed
        figures.untimed, figures.rows_sent = self.untimed, self.rows_sent
        if figures.calls or figures.running_seconds:
            figures.first_seen = figures.last_seen = now
        if (figures.hits or figures.misses) and self.views:
            figures.last_cached = now
        self.untimed, self.rows_sent, self._is_new = 0, 0, False
        return figures

    def _count_durations(self) -> None:
        figures, self._is_new = self.figures, True
        for served, durations in self._durations.items():
            figures.latency.record(durations)
            if served == "hit":
                figures.hits += len(durations)
            elif served == "miss":
                figures.misses += len(durations)
            elif served and figures.heading.kind == "read":
                figures.uncached[served] += len(durations)
        self._durations.clear()


class Digests:
    def __init__(self, totals: Counter[str]) -> None:
        """Cached replies are added to the totals of the status counters as they are collected."""
        self._totals = totals
        self._by_key: dict[DigestKey, Digest] = {}
        self._collect_at = MOST_DIGESTS
        self.summary = Summary()
        self.observers: list[Callable[[Figures], None]] = []
        """Told of all that is added to the summary."""

    def get(self, key: DigestKey) -> Digest | None:
        return self._by_key.get(key)

    def find(self, database: str | None, template: str, kind: DigestKind) -> Digest:
        """It is forgotten at a collection that finds it idle, with no template and no view."""
        text, hash = _text_and_hash(template[: MOST_CHARACTERS + 1])
        heading = Heading(DigestKey(database or "", hash), text, kind) if text else OTHERS
        if (digest := self._by_key.get(heading.key)) is None:
            if len(self._by_key) >= self._collect_at:
                self.collect()
            digest = self._by_key[heading.key] = Digest(heading)
        return digest

    def collect(self) -> None:
        """Bring the summary up to date with this process."""
        now, news = time(), []
        for key, digest in list(self._by_key.items()):
            if (figures := digest.take(now)) is not None:
                if figures.untimed:
                    self._totals[digest.counter] += figures.untimed
                news.append(figures)
            elif not (digest.templates or digest.views):
                del self._by_key[key]
        self._collect_at = len(self._by_key) + MOST_DIGESTS
        self.add(news)

    def add(self, news: Iterable[Figures]) -> None:
        for figures in news:
            self.summary.add(figures)
            for observer in self.observers:
                observer(figures)


@lru_cache(256)
def _text_and_hash(template: str) -> tuple[str, str]:
    text = on_one_line(template, MOST_CHARACTERS)
    return text, sha256(digest_text(text).encode(errors="backslashreplace")).hexdigest()

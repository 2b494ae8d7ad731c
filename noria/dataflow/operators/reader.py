"""The leaves of the graph, which answers are made from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Protocol

from noria.dataflow import demand
from noria.dataflow.deltas import Delta
from noria.dataflow.lookups import Lookup, Route
from noria.dataflow.memory import Memory
from noria.dataflow.operator import Operator, same_columns
from noria.dataflow.ordering import sort_key_for
from noria.dataflow.source import Source
from noria.dataflow.state import Entry, Stateful
from noria.values.types import Key, Row

MOST_ROWS = 10_000
MOST_ROWS_TO_NARROW = 1_000
"""Past this, a range or a page is cheaper to read from an index than from an entry."""
MOST_ENTRIES = 2_000
"""An answer that looks up more keys than this depends on the whole relation instead."""
_SHORT = 32


class Watcher(Protocol):
    def invalidate(self, commit: int) -> None:
        """The entry changes with this commit. 0 means that it is gone."""


class ReaderEntry(Entry):
    """It lives as long as an answer holds it.

    If it would be too large it has no rows, and only tells its watchers of changes.
    """

    __slots__ = ("bytes", "holders", "rows", "watchers")

    def __init__(self, rows: list[Row] | Counter[Row] | None, bytes: int = 0) -> None:
        self.rows = rows
        """A list while it is short, as a list is smaller and quicker to read."""
        self.bytes = bytes
        self.holders = 0
        self.watchers: Watcher | set[Watcher] | None = None

    def watch(self, watcher: Watcher) -> None:
        if self.watchers is None:
            self.watchers = watcher
        elif isinstance(self.watchers, set):
            self.watchers.add(watcher)
        elif self.watchers is not watcher:
            self.watchers = {self.watchers, watcher}

    def unwatch(self, watcher: Watcher | None) -> None:
        if self.watchers is watcher:
            self.watchers = None
        elif isinstance(self.watchers, set) and watcher is not None:
            self.watchers.discard(watcher)

    def let_go(self, watcher: Watcher | None) -> None:
        if self.watchers is not None:
            self.unwatch(watcher)
        self.holders -= 1
        if not self.holders and self.size:
            self.evict()

    def notify(self, commit: int) -> None:
        watchers, self.watchers = self.watchers, None
        if isinstance(watchers, set):
            for watcher in watchers:
                watcher.invalidate(commit)
        elif watchers is not None:
            watchers.invalidate(commit)

    def release(self) -> None:
        self.rows = None
        self.notify(0)


class Reader(Stateful[ReaderEntry]):
    """The parent's rows for the keys that have been read. It is always lossy."""

    def __init__(
        self,
        parent: Operator,
        key: tuple[int, ...],
        capacity: int,
        memory: Memory,
        emptied: Callable[[Reader], None],
    ) -> None:
        super().__init__(parent, parent.types, same_columns(len(parent.types)), key, memory)
        self.is_queued = False
        self.lossy, self.capacity, self._emptied = True, capacity, emptied
        self._fills = 0

    def hold(self, source: Source, key: Key) -> ReaderEntry:
        entry = self.entries.get(key)
        if entry is None:
            if not self.asked:
                demand.subscribe(self)
            self._fills += 1
            try:
                entry = (
                    self.fill(source, key) if self.capacity else self.keep(key, ReaderEntry(None))
                )
            finally:
                self._fills -= 1
                if not self.entries:
                    self._emptied(self)
        elif self.warned:
            self.recall_warnings(source, key)
        if entry not in source.held:
            source.held[entry] = None
            entry.holders += 1
        return entry

    def retire_if_empty(self) -> None:
        if self.asked and not self.entries and not self._fills:
            demand.unsubscribe(self)

    def discard(self, key: Key) -> None:
        super().discard(key)
        if not self.entries:
            self._emptied(self)

    def build(self, rows: Iterable[Row], source: Source) -> ReaderEntry:
        first = list(islice(rows, self.capacity + 1))
        size = sum(map(self.row_bytes, first))
        fits = len(first) <= self.capacity and self.memory.has_room_for(size)
        return ReaderEntry(first, size) if fits else ReaderEntry(None)

    def measure(self, entry: ReaderEntry) -> int:
        if entry.rows is None:
            return 0
        return entry.bytes + 90 + len(entry.rows) * (8 if isinstance(entry.rows, list) else 50)

    def apply(self, entry: ReaderEntry, delta: Delta, source: Source) -> Delta:
        entry.notify(source.commit)
        rows = entry.rows
        if rows is None:
            return []
        if isinstance(rows, list) and len(rows) + len(delta) > _SHORT:
            rows = entry.rows = Counter(rows)
        for row, weight in delta:
            entry.bytes += weight * self.row_bytes(row)
            if not isinstance(rows, list):
                rows[row] += weight
                if not rows[row]:
                    del rows[row]
            elif weight > 0:
                rows += [row] * weight
            else:
                for _ in range(-weight):
                    rows.remove(row)
        if len(rows) > 2 * self.capacity or not self.memory.has_room_for(entry.bytes):
            entry.rows = None
        return []


class Cached(Operator):
    """Where the part of a view that has parameters reads the part that deltas maintain.

    Each kind of lookup gets a reader of its own, when it is first made.
    """

    def __init__(
        self, parent: Operator, reader_for: Callable[[Cached, tuple[int, ...], int], Reader]
    ) -> None:
        super().__init__([parent], parent.types)
        self.origins = same_columns(len(self.types))
        self.readers: dict[tuple[tuple[int, ...], int], Reader] = {}
        self._reader_for = reader_for

    def fetch(self, lookup: Lookup) -> Route:
        direct = self.parents[0].route(lookup)
        is_indexed = direct.ordered and not direct.before_first
        narrows = lookup.ranged is not None or (is_indexed and lookup.limit is not None)
        shape = lookup.columns, MOST_ROWS_TO_NARROW if narrows else MOST_ROWS
        length = len(lookup.columns)
        sort_key = sort_key_for(self.types, lookup.order) if is_indexed and narrows else None
        readers = self.readers

        def fetch(source: Source, key: Key) -> Iterable[Row]:
            if len(source.held) < MOST_ENTRIES:
                reader = readers.get(shape) or self._reader_for(self, *shape)
                rows = reader.hold(source, key[:length]).rows
            else:
                rows = (readers.get(((), 0)) or self._reader_for(self, (), 0)).hold(source, ()).rows
            if rows is None:
                source.upqueries += 1
                source.bypassed = True
                return direct.fetch(source, key)
            found = rows if isinstance(rows, list) else rows.elements()
            return found if sort_key is None else sorted(found, key=sort_key)

        return direct._replace(fetch=fetch, ordered=direct.ordered if sort_key else 0)

"""The leaves of the graph, which answers are made from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Protocol

from noria.dataflow import demand
from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta
from noria.dataflow.memory import Memory
from noria.dataflow.node import Lookup, Node, same_columns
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

    rows: tuple[Row, ...] | Counter[Row] | None
    """A tuple until it is long and changes. An answer may be that very tuple."""
    bytes: int = 0
    holders: int = 0
    watchers: Watcher | set[Watcher] | None = None
    _sorted: tuple[object, list[Row]] | None = None

    def in_order(self, rows: Iterable[Row], sort_key: Callable[[Row], Key]) -> list[Row]:
        """Its rows. Answers for other bounds want the same order, so a long list is kept."""
        if self._sorted is not None and self._sorted[0] is sort_key:
            return self._sorted[1]
        ordered = sorted(rows, key=sort_key)
        if len(ordered) > _SHORT:
            self._sorted = sort_key, ordered
        return ordered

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
        watchers, self.watchers, self._sorted = self.watchers, None, None
        if isinstance(watchers, set):
            for watcher in watchers:
                watcher.invalidate(commit)
        elif watchers is not None:
            watchers.invalidate(commit)

    def release(self) -> None:
        self.rows = None
        self.notify(0)


class Owner(Protocol):
    """What a reader needs of the graph."""

    memory: Memory
    emptied: set[Reader]

    def reader_of_all(self, reader: Reader) -> Reader: ...


class Reader(Stateful[ReaderEntry]):
    """The parent's rows for the keys that have been read. It is always lossy."""

    def __init__(self, parent: Node, lookup: Lookup, capacity: int, owner: Owner) -> None:
        columns = same_columns(len(parent.types))
        super().__init__(parent, parent.types, columns, lookup.columns, owner.memory)
        self.is_queued = False
        self.lookup, self.lossy, self.capacity, self._owner = lookup, True, capacity, owner
        self._fills = 0

    def rows_at(
        self, context: GraphContext, key: Key, or_fetch: bool = True
    ) -> Iterable[Row] | None:
        """The answer that is being made will hear when these rows change.

        Rows that are too many to hold come from the parent, or with `or_fetch` off are None.
        """
        reader, own_key, held = self, key, context.held
        if len(held) >= MOST_ENTRIES:
            reader, own_key = self._owner.reader_of_all(self), ()
        entry = reader.entries.get(own_key)
        if entry is None:
            entry = reader._fill_hole(context, own_key)
        elif reader.warned:
            reader.recall_warnings(context, own_key)
        if entry not in held:
            held[entry] = None
            entry.holders += 1
        if (rows := entry.rows) is None:
            context.upqueries += 1
            context.bypassed = True
            return self.fetch_parent(context, key) if or_fetch else None
        if entry.stamp > context.stamp:
            context.stamp = entry.stamp
        return rows if isinstance(rows, tuple) else rows.elements()

    def _fill_hole(self, context: GraphContext, key: Key) -> ReaderEntry:
        if not self.asked:
            demand.subscribe(self)
        self._fills += 1
        try:
            if self.capacity:
                return self.fill(context, key)
            return self.keep(context, key, ReaderEntry(None))
        finally:
            self._fills -= 1
            if not self.entries:
                self._owner.emptied.add(self)

    def retire_if_empty(self) -> None:
        if self.asked and not self.entries and not self._fills:
            demand.unsubscribe(self)

    def discard(self, key: Key) -> None:
        super().discard(key)
        if not self.entries:
            self._owner.emptied.add(self)

    def build(self, rows: Iterable[Row], context: GraphContext) -> ReaderEntry:
        first = tuple(rows if type(rows) is list else islice(rows, self.capacity + 1))
        size = sum(map(self.row_bytes, first))
        if len(first) <= self.capacity and self.memory.has_room_for(size):
            return ReaderEntry(first, size)
        return ReaderEntry(None)

    def measure(self, entry: ReaderEntry) -> int:
        if (rows := entry.rows) is None:
            return 0
        return entry.bytes + 60 + len(rows) * (8 if type(rows) is tuple else 50)

    def apply(self, entry: ReaderEntry, delta: Delta, context: GraphContext) -> Delta:
        entry.notify(context.commit)
        rows = entry.rows
        if rows is None:
            return []
        if isinstance(rows, tuple) and len(rows) + len(delta) <= _SHORT:
            changed = [*rows]
            for row, weight in delta:
                entry.bytes += weight * self.row_bytes(row)
                changed += [row] * weight
                for _ in range(-weight):
                    changed.remove(row)
            entry.rows = rows = tuple(changed)
        else:
            entry.rows = rows = Counter(rows) if isinstance(rows, tuple) else rows
            for row, weight in delta:
                entry.bytes += weight * self.row_bytes(row)
                rows[row] += weight
                if not rows[row]:
                    del rows[row]
        if len(rows) > 2 * self.capacity or not self.memory.has_room_for(entry.bytes):
            entry.rows = None
        return []

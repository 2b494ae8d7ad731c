"""Partial state: nodes that keep an entry for some keys, and have holes for the rest."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, Generic, TypeVar

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, by_key, difference, without_added
from noria.dataflow.memory import Evictable, Memory, row_sizer
from noria.dataflow.node import Demand, FilledKeys, Lookup, Node
from noria.execution.compiler import CompiledPlan, Run
from noria.execution.keys import key_getter
from noria.values.aggregation.aggregates import Exhausted
from noria.values.evaluation import current
from noria.values.rows import Picker
from noria.values.types import Key, Row, SqlType

ENTRY_BYTES = 140
"""An entry's object, and its places in a dict and in the eviction queue."""
FEW_ROWS = 24
"""A read keeps no entry for a key with fewer rows: working it out again costs no more."""
_CHEAP_COST = 400


class Entry(Evictable, kw_only=True):
    """The state for one key. An empty result is an entry too."""

    node: Any = None
    key_size: int = 0
    stamp: int = 0
    """It has been as it is since this commit."""

    def evict(self) -> None:
        self.node.evict(self.key)

    def is_needed(self) -> bool:
        node: Stateful[Entry] = self.node
        return node.lossy and node.is_filled_below(self.key)

    def release(self) -> None:
        """Let go of the contents now, as the eviction queue may hold the entry a while yet."""


E = TypeVar("E", bound=Entry, covariant=True)


class Stateful(Node, Generic[E]):
    """A node whose rows for a key depend on its parent's rows for that key alone.

    At a hole, an exact node fetches the key and emits the true delta. A lossy one does that
    only if the key is filled below it, and otherwise drops the delta. So state is only a cache.
    """

    most_rows: int | None = None
    """For one key, if that is known."""

    def __init__(
        self,
        parent: Node,
        types: Sequence[SqlType],
        origins: Mapping[int, int],
        key: tuple[int, ...],
        memory: Memory,
    ) -> None:
        super().__init__([parent], types)
        self.origins = origins
        self.parent, self.key, self.memory = parent, key, memory
        self.entries: dict[Key, E] = {}
        self.warned: set[Key] = set()
        """The keys whose entries gave warnings as they were made."""
        self.lossy = False
        self.is_queued = True
        """Whether its entries wait in the eviction queue, or go with what holds them."""
        self.row_bytes = row_sizer(self.types)
        self._key_of_input = key_getter(parent.types, [self.origins[column] for column in key])
        self._key_bytes = row_sizer([self.types[column] for column in key])
        self.lookup = Lookup(tuple([origins[column] for column in key]))
        """What it asks its parent for at a hole."""
        self.asked: list[tuple[Node, tuple[int, ...] | None]] = []
        """The demands that it has made of the nodes above."""
        self.above: list[tuple[Stateful[Entry], Picker]] = []
        """The next stateful nodes above that have the same key, each with what gives theirs."""
        self.below: list[tuple[Stateful[Entry], Picker]] = []

    @cached_property
    def parent_plan(self) -> CompiledPlan:
        """The upquery for a hole. Its key is in the order of `key`."""
        return self.parent.upquery(self.lookup)

    @cached_property
    def fetch_parent(self) -> Run:
        return self.parent_plan.bind(())

    def evaluate(self, rows: list[Row], context: GraphContext) -> list[Row]:
        """The output for a key, from a few rows of the parent in any order."""
        raise NotImplementedError

    def build(self, rows: Iterable[Row], context: GraphContext) -> E:
        """An entry, from the parent's rows for its key."""
        raise NotImplementedError

    def output(self, entry: E) -> Iterable[Row]:  # type: ignore[misc]
        raise NotImplementedError

    def apply(self, entry: E, delta: Delta, context: GraphContext) -> Delta:  # type: ignore[misc]
        """Update an entry. `Exhausted` means that it kept too little; its output is then as was."""
        raise NotImplementedError

    def measure(self, entry: E) -> int:  # type: ignore[misc]
        """The bytes of an entry's contents, in constant time."""
        raise NotImplementedError

    def read(self, context: GraphContext, key: Key) -> Iterable[Row]:
        if (entry := self.entries.get(key)) is not None:
            entry.uses += 1
            if entry.stamp > context.stamp:
                context.stamp = entry.stamp
            if self.warned:
                self.recall_warnings(context, key)
            return self.output(entry)
        noticed = current().noticed
        context.upqueries += 1
        rows = self.fetch_parent(context, key)
        if self._is_cheap:
            # Most keys have few rows and are never written. Their first write fills them.
            if type(rows) is list and len(rows) < FEW_ROWS:
                return self.evaluate(rows, context)
            few = list(islice(rows := iter(rows), FEW_ROWS))
            if len(few) < FEW_ROWS:
                return self.evaluate(few, context)
            rows = chain(few, rows)
        entry = self.keep(context, key, self.build(rows, context))
        if current().noticed != noticed:
            self._note_warnings(context, key)
        return self.output(entry)

    @cached_property
    def _is_cheap(self) -> bool:
        estimate = self.parent_plan.plan.estimate
        return estimate.setup + estimate.cost < _CHEAP_COST

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        emitted: Delta = []
        for key, delta in by_key(deltas[0], self._key_of_input).items():
            entry = self.entries.get(key)
            if entry is None:
                if self.lossy and not self.is_filled_below(key):
                    continue
                entry = self._fill_as_before(context, key, delta)
            elif self.warned:
                self.recall_warnings(context, key)
            entry.uses += 1
            entry.stamp = context.stamp
            try:
                emitted += self.apply(entry, delta, context)
            except Exhausted:
                before = list(self.output(entry))
                self.evict(key)
                if not self.lossy:
                    emitted += difference(self.output(self.fill(context, key)), before)
            else:
                if (size := entry.key_size + self.measure(entry)) != entry.size:
                    self.memory.resize(entry, size)
        return emitted

    def fill(self, context: GraphContext, key: Key) -> E:
        noticed = current().noticed
        context.upqueries += 1
        entry = self.keep(context, key, self.build(self.fetch_parent(context, key), context))
        if current().noticed != noticed:
            self._note_warnings(context, key)
        return entry

    def _note_warnings(self, context: GraphContext, key: Key) -> None:
        if key in self.entries:
            self.warned.add(key)
            self.recall_warnings(context, key)

    def recall_warnings(self, context: GraphContext, key: Key) -> None:
        """Reading an entry counts as meeting the warnings that making it gave."""
        if key in self.warned:
            context.warned = True
            current().noticed += 1

    def keep(self, context: GraphContext, key: Key, entry: E) -> E:  # type: ignore[misc]
        """Store a new entry, unless another session filled its hole while this one paused."""
        if not self.asked:  # It was retired during a pause, so no delta would reach the entry.
            return entry
        if (kept := self.entries.setdefault(key, entry)) is entry:
            entry.node, entry.key, entry.stamp = self, key, context.stamp
            entry.key_size = size = ENTRY_BYTES + self._key_bytes(key)
            entry.size = size = size + self.measure(entry)
            self.memory.used += size
            if self.is_queued:
                self.memory.enqueue(entry)
        return kept

    def evict(self, key: Key) -> None:
        """Make a hole. A lossy node sends the notice down; lossy state kept only for it goes."""
        self.discard(key)
        if self.lossy:
            for node, pick in self.below:
                node.evict(pick(key))
        self._release_above(key)

    def discard(self, key: Key) -> None:
        if (entry := self.entries.pop(key, None)) is not None:
            self.memory.used -= entry.size
            entry.size, entry.node = 0, None  # whatever still holds it must not keep the graph
            if self.warned:
                self.warned.discard(key)
            entry.release()

    def clear(self) -> None:
        for key in list(self.entries):
            self.discard(key)
        self.entries.clear()  # a dict gives its memory back only so

    def consumers(self) -> Iterable[Demand]:
        return [(self, self.key)]

    def entries_here_and_below(self, columns: tuple[int, ...]) -> FilledKeys:
        """A lossy node uses a delta if one of these has its key. `columns` hold this node's."""
        below = (node.entries_here_and_below(pick(columns)) for node, pick in self.below)
        return [(columns, self.entries), *chain.from_iterable(below)]

    def is_filled_below(self, key: Key) -> bool:
        for node, pick in self.below:
            if (theirs := pick(key)) in node.entries or node.is_filled_below(theirs):
                return True
        return False

    def _release_above(self, key: Key) -> None:
        for node, pick in self.above:
            if node.lossy and not node.is_filled_below(theirs := pick(key)):
                node.discard(theirs)
                node._release_above(theirs)

    def _fill_as_before(self, context: GraphContext, key: Key, delta: Delta) -> E:
        """The parent already has the delta: take it out, so that it can be applied as usual."""
        entry = self.build(without_added(self.fetch_parent(context, key), delta), context)
        if taken := [(row, -weight) for row, weight in delta if weight < 0]:
            self.apply(entry, taken, context)
        return self.keep(context, key, entry)

"""The contract of a node of the graph: it is defined by its parents, and deltas come down to it.

A node never chooses how to read its parents. It asks the planner for an *upquery*, a compiled plan
that gives a parent's rows for a key.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple, Protocol, TypeAlias

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta
from noria.execution.compiler import CompiledPlan
from noria.execution.keys import key_getter
from noria.sql.plan import Plan
from noria.values.expressions import Column, Ordering
from noria.values.types import Key, Row, SqlType

Demand: TypeAlias = tuple[Any, tuple[int, ...] | None]
"""A stateful node below, and the columns here that hold its key, if any do."""

FilledKeys: TypeAlias = list[tuple[tuple[int, ...], dict[Key, Any]]]
"""The entries of some stateful nodes, each with the columns that hold its key."""

_serials = count()


class Lookup(NamedTuple):
    """A node's rows whose `columns` have a given key."""

    columns: tuple[int, ...] = ()
    matches_null: bool = True
    """Whether a key may have NULL in it, which then matches NULL."""
    order: tuple[Ordering, ...] = ()
    """Advice, with `limit`: so many rows will be read, if they come in this order."""
    limit: int | None = None


OpenReader: TypeAlias = Callable[["Node", Lookup, int], Any]
"""Gives the reader of a node, for a kind of lookup and a number of rows that an entry may have."""


class UpqueryPlanner(Protocol):
    def lookup(self, node: Node, lookup: Lookup) -> CompiledPlan:
        """Its argument is the key."""

    def subquery(self, plan: Plan, outer: tuple[Column, ...]) -> CompiledPlan:
        """Its argument is the values of the outer columns."""

    def answer(self, plan: Plan, open_reader: OpenReader) -> CompiledPlan:
        """It reads each of the plan's nodes through a reader."""


class Node:
    """Its columns are positions, in its own rows and in the expressions over its parents'."""

    planner: UpqueryPlanner

    def __init__(self, parents: Sequence[Node], types: Sequence[SqlType]) -> None:
        self.parents, self.types = tuple(parents), tuple(types)
        self.origins: Mapping[int, int] = {}
        """For the columns that pass through from the first parent, where they are in its rows."""
        self.serial = next(_serials)
        """Parents are made first, so this is a topological order."""
        self.demands: set[Demand] = set()
        """Empty unless something below is filled. Only then do deltas come here."""
        self.children: list[Node] = []
        """Those that deltas go to."""
        self.fanout: Any = None
        """Its `Fanout`, which propagation makes when it first needs one."""
        self._filled_keys: dict[int, FilledKeys | None] = {}
        self._key_filters: dict[int, list[tuple[Callable[[Row], Key], dict[Key, Any]]]] = {}
        self.plans: dict[Lookup | None, CompiledPlan] = {}
        """Its upqueries, and under None that of its subquery."""
        self.write_seconds = 0.0

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        """From one delta for each parent, give this node's. The parents already have theirs."""
        raise NotImplementedError

    def trace(self, parent: int, column: int) -> int | None:
        """A column of a parent: only its rows with a value there affect ours with that value."""
        return self.origins.get(column) if parent == 0 else None

    def describe(self) -> str:
        """For people. It must show none of the users' values."""
        return type(self).__name__.removesuffix("Node")

    def upquery(self, lookup: Lookup) -> CompiledPlan:
        """A plan that gives this node's rows for a key. Hold it only in a cached property."""
        if lookup not in self.plans:
            self.plans[lookup] = self.planner.lookup(self, lookup)
        return self.plans[lookup]

    def forget_plans(self) -> None:
        """They are made again when next needed, for the tables' new indexes or sizes."""
        self.plans = {}
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(self, name)

    def forget_demand(self) -> None:
        """What follows from the demands on it is worked out again when next needed."""
        self.fanout, self._filled_keys, self._key_filters = None, {}, {}

    def filled_keys(self, parent: int) -> FilledKeys | None:
        """A parent's row matters only if one of these has its key. None if every row matters."""
        if parent not in self._filled_keys:
            self._filled_keys[parent] = self._find_filled_keys(parent)
        return self._filled_keys[parent]

    def consumers(self) -> Iterable[Demand]:
        """The stateful nodes that first take in what it is given."""
        return self.demands

    def wanted(self, parent: int, delta: Delta) -> Delta:
        """Drop the rows that could only reach holes, before a lookup is spent on them."""
        if (key_filter := self._key_filters.get(parent)) is None:
            if (filled := self.filled_keys(parent)) is None:
                return delta
            types = self.parents[parent].types
            key_filter = [(key_getter(types, columns), entries) for columns, entries in filled]
            self._key_filters[parent] = key_filter
        kept = []
        for change in delta:
            for key_of, entries in key_filter:
                if key_of(change[0]) in entries:
                    kept.append(change)
                    break
        return kept

    def trace_key(self, parent: int, columns: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if columns is None:
            return None
        traced = [origin for c in columns if (origin := self.trace(parent, c)) is not None]
        return tuple(traced) if len(traced) == len(columns) else None

    def _find_filled_keys(self, parent: int) -> FilledKeys | None:
        filled: FilledKeys = []
        for consumer, columns in self.consumers():
            traced = self.trace_key(parent, columns)
            if traced is None or not consumer.lossy:
                return None
            filled += consumer.entries_here_and_below(traced)
        return filled


def same_columns(width: int) -> dict[int, int]:
    return {column: column for column in range(width)}

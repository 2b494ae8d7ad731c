"""Choosing the index that a table is read through."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from noria.execution.keys import KEY
from noria.execution.operators.joins import MergingLoop, NestedLoop
from noria.execution.operators.scans import IndexScan, TableFunction
from noria.execution.plan import Estimate, PhysicalPlan
from noria.planner.conditions import TRUE, columns_in
from noria.planner.physical.combining import raced, rivals
from noria.planner.physical.filters import OTHER_SHARE, filtered, selected
from noria.planner.physical.requests import Request, estimated, order_through
from noria.planner.physical.search import Planner, implement
from noria.planner.restrictions import KeyList, Restrictions
from noria.planner.statistics import VARIES
from noria.schema import Index
from noria.sql.plan import Scan
from noria.values.expressions import Column, Expr, Ordering, new_column

_SEEK_COST = 3.0
_ROW_FETCH_COST = 3.0
"""Of a row that an index does not cover."""
LIST_LENGTH = 5
"""How many keys an IN list is taken to have."""
_NEARLY_ALL, _MOST_ROWS_TO_SCAN = 0.9, 10_000
"""An index helps only the few rare keys of a column in which nearly all rows agree."""
_FEWEST_ROWS = 0.05
"""Conditions are seldom independent, so the product of their shares is too small."""


@dataclass(frozen=True)
class _AccessPath:
    index: Index
    keyed: tuple[Column, ...]
    """The index's leading columns that have a key, or for one of them a list of keys."""
    listed: Column | None
    ranged: Column | None
    backwards: bool
    estimate: Estimate
    """Of the index's rows, before the residual filter."""


@implement.register
def _scan(scan: Scan, request: Request, planner: Planner) -> PhysicalPlan:
    return _IndexChoice(scan, request, planner).best()


class _IndexChoice:
    def __init__(self, scan: Scan, request: Request, planner: Planner) -> None:
        self._scan, self._table, self._request, self._planner = scan, scan.table, request, planner
        self._local = {column.id for column in scan.columns}
        self._found = Restrictions(request.conjuncts + request.hints, self._local)
        self._restricted = self._found.columns
        self._ordering = [ordering.expression for ordering in request.order]
        self._by_slot = dict(zip(scan.slots, scan.columns, strict=True))
        # Evaluating a key takes time, which a small table would not repay.
        self._known = planner.known if planner.statistics.is_large(scan.table) else _unknown
        self._keys = {c: self._known(each.value) for c, each in self._found.equalities.items()}

    def best(self) -> PhysicalPlan:
        table, request = self._table, self._request
        indexes = [table.primary, *(index for index in table.indexes if not index.invisible)]
        paths = [path for index in filter(self._may_help, indexes) for path in self._paths(index)]
        rows = self._matching_rows(paths)
        estimates = [path.estimate._replace(rows=min(rows, path.estimate.rows)) for path in paths]
        chosen = rivals(estimates, request, self._planner)
        fewest, races = min(paths[at].estimate.rows for at in chosen), len(chosen) > 1
        plans = [
            self._read(paths[at], estimates[at].rows, paths[at].estimate.rows == fewest, races)
            for at in chosen
        ]
        return raced(plans, self._scan.columns, request)

    def _may_help(self, index: Index) -> bool:
        """Another index beats the primary key only if its first column narrows or orders rows."""
        first = self._by_slot.get(index.slots[0]) if index.slots else None
        return index is self._table.primary or first in self._restricted or first in self._ordering

    def _paths(self, index: Index) -> Iterator[_AccessPath]:
        table, found = self._table, self._found
        slots = index.slots if index.holds_whole_values else ()
        if slots and index is not table.primary and table.primary.holds_whole_values:
            slots = tuple(dict.fromkeys(slots + table.primary.slots))
        columns = [self._by_slot.get(slot) for slot in slots]
        keyed: list[Column] = []
        listed = None
        for column in columns:
            if column is None or column not in found.equalities:
                if column is None or listed is not None or column not in found.lists:
                    break
                yield self._path(index, columns, tuple(keyed), None)
                listed = column
            keyed.append(column)
        yield self._path(index, columns, tuple(keyed), listed)

    def _path(
        self,
        index: Index,
        columns: list[Column | None],
        keyed: tuple[Column, ...],
        listed: Column | None,
    ) -> _AccessPath:
        table, found, statistics = self._table, self._found, self._planner.statistics
        following = columns[len(keyed) :]
        ranged = following[0] if following and following[0] in found.ranges else None
        key = [self._keys.get(column, VARIES) for column in keyed]
        rows = statistics.rows_at(table, index, key)
        if ranged is not None:
            bounds = [end and self._known(end) for end in found.bounds(ranged)]
            rows = statistics.rows_within(table, index, key, bounds, rows)
        covers = index is table.primary or {*index.slots, *table.primary.slots} >= {*self._by_slot}
        cost = _SEEK_COST + rows * (1.0 if covers else _ROW_FETCH_COST)
        if VARIES in key:
            # However common most keys are, a scan would be far worse for one that is rare.
            cost = min(cost, statistics.rows_at(table, index, ()))
        unique = listed is None and self._is_unique(index, keyed, columns)
        if listed is None:
            ordered, backwards = self._order(following)
            estimate = Estimate(rows, cost, ordered=ordered, unique=unique)
            return _AccessPath(index, keyed, None, ranged, backwards, estimate)
        # The list's keys are read in order. Otherwise each gives a sorted run, to be merged.
        runs, startup = self._length(found.lists[listed]), 0.0
        ordered, backwards = self._order([listed, *following])
        if backwards or not ordered:
            ordered, backwards = self._order(following) if self._request.is_top_k else (0, False)
            startup = runs * min(cost, _SEEK_COST + 2 * _ROW_FETCH_COST) if ordered else 0.0
        estimate = Estimate(rows * runs, cost * runs, startup, ordered=ordered)
        return _AccessPath(index, keyed, listed, ranged, backwards, estimate)

    def _is_unique(
        self, index: Index, keyed: tuple[Column, ...], columns: list[Column | None]
    ) -> bool:
        if keyed and len(keyed) == len(columns) and self._table.primary.holds_whole_values:
            return True
        nulls = any(self._found.equalities[column].matches_null for column in keyed)
        return index.unique and len(keyed) >= len(index.slots) and not nulls

    def _order(self, following: list[Column | None]) -> tuple[int, bool]:
        """How much of the requested order these columns give, and whether read backwards."""
        equalities = self._found.equalities

        def source(column: Expr) -> Expr:
            # A hint is not evaluated, so it makes no column constant.
            equal = equalities.get(column) if isinstance(column, Column) else None
            is_fixed = equal is not None and equal.test in self._request.conjuncts
            return TRUE if is_fixed else column

        order, satisfied = order_through(self._request.order, source)
        following = [column for column in following if column is None or source(column) is column]
        backwards, count = bool(order) and order[0].descending, 0
        for ordering, column in zip(order, following, strict=False):
            if ordering != (column and Ordering(column, backwards)):
                break
            count += 1
        return satisfied[count], backwards and count > 0

    def _length(self, keys: KeyList) -> int:
        rows = self._known(keys.rows)
        return keys.length or (LIST_LENGTH if rows is VARIES else len(rows or ()))

    def _matching_rows(self, paths: list[_AccessPath]) -> float:
        """By the index that covers the most conditions, and a sample of rows for the others."""
        found, statistics = self._found, self._planner.statistics
        path = min(paths, key=lambda path: (-len(path.keyed), path.estimate.rows))
        slots = {column: slot for slot, column in self._by_slot.items()}
        shares = dict.fromkeys(found.ranges, OTHER_SHARE)
        for column, keys in found.lists.items():
            if column not in path.keyed:
                share = statistics.share_of(self._table, slots[column], VARIES)
                shares[column] = min(share * self._length(keys), 0.9)
        for column, key in self._keys.items():
            if column not in path.keyed:
                shares[column] = statistics.share_of(self._table, slots[column], key)
        share = prod(s for c, s in shares.items() if c not in path.keyed and c != path.ranged)
        if any(
            not columns_in(test) & columns_in(*self._restricted) for test in self._request.conjuncts
        ):
            share *= OTHER_SHARE
        rows = min(path.estimate.rows * share, *(other.estimate.rows for other in paths))
        return max(rows, _FEWEST_ROWS)

    def _read(self, path: _AccessPath, rows: float, may_ask: bool, races: bool) -> PhysicalPlan:
        scan, found, request = self._scan, self._found, self._request
        each_key = new_column(KEY)
        used = [found.lists[c] if c is path.listed else found.equalities[c] for c in path.keyed]
        key = [
            (each_key, False) if isinstance(u, KeyList) else (u.value, u.matches_null) for u in used
        ]
        bounds = (None, None) if path.ranged is None else found.bounds(path.ranged)
        wanted = self._missing_index(path) if may_ask else None
        ask = wanted and partial(self._planner.statistics.ask_for_index, self._table.id, wanted)
        estimate = path.estimate
        plan: PhysicalPlan = IndexScan(
            scan.columns, estimate, self._table, scan.label, path.index, scan.slots,
            tuple(key), bounds, path.backwards, ask or None,
        )  # fmt: skip
        if path.listed is not None:
            order = request.order[: estimate.ordered] if estimate.startup else ()
            plan = for_each_key(found.lists[path.listed], each_key, plan, order)
        rest = [test for test in request.conjuncts if all(test is not u.test for u in used)]
        is_invariant = columns_in(*(value for value, _ in key), *filter(None, bounds)) <= {
            each_key.id
        }
        if races:
            # A hash table is built in one turn, so only a path that reads everything may have one.
            is_hashed = is_invariant and not estimate.ordered
        else:
            # With part of its key from an outer row, it is hashed once for each value of that part.
            is_hashed = is_invariant or any(c not in path.keyed for c in found.equalities)
        if not (request.repeated and is_hashed):
            return estimated(selected(plan, rest), rows=rows)
        plan = filtered(plan, rest, is_invariant=True)
        if not is_invariant:
            return estimated(plan, rows=rows, cost=estimate.cost, setup=0.0)
        return estimated(plan, rows=rows, cost=rows if plan.estimate.setup else plan.estimate.cost)

    def _missing_index(self, path: _AccessPath) -> tuple[int, ...] | None:
        """The slots of an index that would have the whole key."""
        found = self._found
        keyed = {*found.equalities, *([] if found.equalities else found.lists)}
        if not self._planner.fills_state or keyed <= {*path.keyed} or path.estimate.rows <= 1:
            return None
        wanted = {slot: column for slot, column in self._by_slot.items() if column in keyed}
        if path.estimate.rows < _MOST_ROWS_TO_SCAN:
            share_of = partial(self._planner.statistics.share_of, self._table)
            lacking = [slot for slot, column in wanted.items() if column not in path.keyed]
            if all(share_of(slot, VARIES) > _NEARLY_ALL for slot in lacking):
                return None
        return tuple(wanted)


def for_each_key(
    keys: KeyList, column: Column, lookup: PhysicalPlan, order: tuple[Ordering, ...]
) -> PhysicalPlan:
    """Run a lookup with each key in `column`, merging the runs if there is an order."""
    length = keys.length or LIST_LENGTH
    outer = TableFunction((column,), Estimate(length, 0.0), "Keys of a list", keys.rows)
    if order:
        return MergingLoop(lookup.columns, lookup.estimate, outer, lookup, order)
    return NestedLoop(lookup.columns, lookup.estimate, outer, lookup)


def _unknown(expression: Expr) -> Any:
    return VARIES

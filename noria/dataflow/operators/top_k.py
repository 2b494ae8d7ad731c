"""ORDER BY and LIMIT."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, takewhile
from sys import maxsize
from typing import Any

from noria.dataflow.deltas import Delta, difference
from noria.dataflow.lookups import Lookup, key_getter
from noria.dataflow.memory import Memory
from noria.dataflow.operator import Operator
from noria.dataflow.operators.partitioned import Partitioned
from noria.dataflow.ordering import arranged
from noria.dataflow.source import Source
from noria.dataflow.state import Entry
from noria.values.aggregation.aggregates import Exhausted
from noria.values.compiler import compile_row
from noria.values.expressions import Column, Constant, Expr, Ordering
from noria.values.rows import Picker
from noria.values.types import Parameters, Row

_TYPICAL_LIMIT = 50
_CHUNK = 2048
_MOST_OPTIONAL_ROWS = 4096
_RANK_BYTES = 110


class _Best(Entry):
    """Exactly the partition's rows that rank up to `bound`; all of them if that is None."""

    __slots__ = ("bound", "bytes", "ranks", "rows", "shown")

    def __init__(self, rows: list[Row], ranks: list[Any], bound: Any, bytes: int) -> None:
        self.rows, self.ranks, self.bound = rows, ranks, bound
        self.shown: list[Row] = []
        self.bytes = bytes

    def release(self) -> None:
        del self.rows, self.ranks, self.shown


class TopK(Partitioned[_Best]):
    """The rows of each partition from `offset` to `offset + count`, in order.

    It keeps some rows more than it shows. It ignores changes past those, and fetches again when
    too few are left.
    """

    def __init__(
        self,
        parent: Operator,
        partition: tuple[int, ...],
        order: tuple[Ordering, ...],
        count: Expr,
        offset: Expr,
        optional: bool,
        memory: Memory,
    ) -> None:
        super().__init__(parent, parent.types, partition, order, memory)
        self._optional = optional
        self._window = compile_row([offset, count])
        fixed = isinstance(count, Constant) and isinstance(offset, Constant)
        self._fixed_span = self._span(()) if fixed else None
        self._reach = self._fixed_span[1] if self._fixed_span else _TYPICAL_LIMIT
        self._kept = self._reach + max(self._reach // 2, 4)
        plain = takewhile(lambda ordering: isinstance(ordering.expression, Column), order)
        asked = [(o.expression.id, o.descending) for o in plain if isinstance(o.expression, Column)]
        self.upquery = Lookup(partition, None, tuple(asked), self._reach), self.upquery[1]

    def describe(self) -> str:
        return "Sort" if self._reach == maxsize else "Top k"

    def estimate(self, rows: float) -> float:
        return min(rows, self._reach)

    def evaluate(self, rows: Iterable[Row], source: Source, ordered: int = 0) -> Iterable[Row]:
        start, end = self._fixed_span or self._span(source.parameters)
        if isinstance(rows, list) and len(rows) <= max(end, _CHUNK):
            return arranged(rows, self.sort_key(source.parameters), source)[start:end]
        if ordered == len(self.order) and (not ordered or end == maxsize) and not self.demands:
            return islice(rows, start, end)
        if self._optional:
            first = list(islice(rows := iter(rows), _MOST_OPTIONAL_ROWS))
            if len(first) == _MOST_OPTIONAL_ROWS:
                return chain(first, rows)
            rows = first
        return self._best(iter(rows), end, ordered, source)[start:end]

    def build(self, rows: Iterable[Row], source: Source) -> _Best:
        ordered = self.parent.route(self.upquery[0]).ordered
        best = self._best(iter(rows), self._kept, ordered, source)
        ranks = list(map(self.sort_key(()), best))
        bound = ranks[-1] if len(best) >= self._kept else None
        entry = _Best(best, ranks, bound, sum(map(self.row_bytes, best)))
        entry.shown = best[slice(*self._fixed_span or ())]
        return entry

    def output(self, entry: _Best) -> list[Row]:
        return entry.shown

    def measure(self, entry: _Best) -> int:
        return entry.bytes + _RANK_BYTES * len(entry.rows) + 200

    def apply(self, entry: _Best, delta: Delta, source: Source) -> Delta:
        rank_of, rows, ranks = self.sort_key(()), entry.rows, entry.ranks
        first_change = maxsize
        for row, weight in delta:
            rank = rank_of(row)
            if entry.bound is not None and rank > entry.bound:
                continue
            low, high = bisect_left(ranks, rank), bisect_right(ranks, rank)
            first_change = min(first_change, low)
            entry.bytes += weight * self.row_bytes(row)
            if weight > 0:
                place = bisect_left(rows, repr(row), low, high, key=repr) if low < high else low
                rows[place:place], ranks[place:place] = [row] * weight, [rank] * weight
            else:
                place = rows.index(row, low, high)
                del rows[place : place - weight], ranks[place : place - weight]
        if entry.bound is not None and len(rows) < self._reach:
            raise Exhausted
        if len(rows) > 2 * self._kept:
            entry.bound = ranks[self._kept - 1]
            end = bisect_right(ranks, entry.bound)
            entry.bytes -= sum(map(self.row_bytes, rows[end:]))
            del rows[end:], ranks[end:]
        if first_change >= self._reach:
            return []
        before, entry.shown = entry.shown, rows[slice(*self._fixed_span or ())]
        return difference(entry.shown, before)

    def _span(self, parameters: Parameters) -> tuple[int, int]:
        offset, count = self._window(parameters)(())
        return min(offset, maxsize), min(offset + count, maxsize)

    def _best(self, rows: Iterator[Row], count: int, ordered: int, source: Source) -> list[Row]:
        """The first `count` rows in order, and all that tie with the last of them."""
        rank_of = self.sort_key(source.parameters)
        best = list(islice(rows, count))
        if len(best) < count or not count:
            return arranged(best, rank_of, source)
        if ordered:
            sorted_part = self._sorted_parts[ordered]
            last = sorted_part(best[-1])
            rows = takewhile(lambda row: sorted_part(row) == last, rows)
        while True:
            best = arranged(best, rank_of, source)
            bound = rank_of(best[count - 1])
            del best[bisect_right(best, bound, count, key=rank_of) :]
            rivals = (row for row in rows if rank_of(row) <= bound)
            if not (chunk := list(islice(rivals, max(_CHUNK, len(best))))):
                return best
            best += chunk

    @cached_property
    def _sorted_parts(self) -> list[Picker]:
        columns = [column for column, _ in self.upquery[0].order]
        return [key_getter(self.types, columns[:length]) for length in range(len(columns) + 1)]

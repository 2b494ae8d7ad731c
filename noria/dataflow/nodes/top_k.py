"""ORDER BY with LIMIT."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from sys import maxsize
from typing import Any

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, difference
from noria.dataflow.memory import Memory
from noria.dataflow.node import Node, same_columns
from noria.dataflow.state import Entry, Stateful
from noria.execution.operators.sorts import span
from noria.execution.sorting import Ranking
from noria.values.aggregation.aggregates import Exhausted
from noria.values.expressions import Ordering
from noria.values.types import Row

_RANK_BYTES = 110


class _Best(Entry):
    """Exactly the partition's rows that rank up to `bound`; all of them if that is None."""

    rows: list[Row]
    ranks: list[Any]
    bound: Any
    bytes: int
    shown: list[Row]

    def release(self) -> None:
        del self.rows, self.ranks, self.shown


class TopKNode(Stateful[_Best]):
    """The rows of each partition from `offset` to `offset + count`, in order.

    It keeps some rows more than it shows. It ignores changes past those, and fetches again when
    too few are left.
    """

    def __init__(
        self,
        parent: Node,
        partition: tuple[int, ...],
        order: tuple[Ordering, ...],
        count: int,
        offset: int,
        memory: Memory,
    ) -> None:
        super().__init__(parent, parent.types, same_columns(len(parent.types)), partition, memory)
        self.order, self.count, self.offset = order, count, offset
        self.most_rows = count
        self._start, self._end = span(offset, count)
        self._kept = min(self._end + max(self._end // 2, 4), maxsize)
        self._ranking = Ranking(order)
        self.lookup = self.lookup._replace(order=order, limit=self._end)

    def describe(self) -> str:
        return "Sort" if self._end == maxsize else "Top k"

    def evaluate(self, rows: list[Row], context: GraphContext) -> list[Row]:
        return self._ranking.first(0, self._start, self._end, rows, context)

    def build(self, rows: Iterable[Row], context: GraphContext) -> _Best:
        presorted = self.parent_plan.plan.estimate.ordered
        best = self._ranking.first_with_ties(presorted, self._kept, iter(rows), context)
        ranks = list(map(self._ranking.sort_key, best))
        bound = ranks[-1] if len(best) >= self._kept else None
        size = sum(map(self.row_bytes, best))
        return _Best(best, ranks, bound, size, best[self._start : self._end])

    def output(self, entry: _Best) -> list[Row]:
        return entry.shown

    def measure(self, entry: _Best) -> int:
        return entry.bytes + _RANK_BYTES * len(entry.rows) + 200

    def apply(self, entry: _Best, delta: Delta, context: GraphContext) -> Delta:
        rank_of, rows, ranks = self._ranking.sort_key, entry.rows, entry.ranks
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
        if entry.bound is not None and len(rows) < self._end:
            raise Exhausted
        if len(rows) > 2 * self._kept:
            entry.bound = ranks[self._kept - 1]
            end = bisect_right(ranks, entry.bound)
            entry.bytes -= sum(map(self.row_bytes, rows[end:]))
            del rows[end:], ranks[end:]
        if first_change >= self._end:
            return []
        before, entry.shown = entry.shown, rows[self._start : self._end]
        return difference(entry.shown, before)

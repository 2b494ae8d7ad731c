"""Window functions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import add

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, difference, undo
from noria.dataflow.memory import Memory, row_bytes
from noria.dataflow.node import Node, same_columns
from noria.dataflow.state import Entry, Stateful
from noria.execution.operators.sorts import WindowFunction
from noria.values.compiler import compile_sort_key
from noria.values.expressions import Ordering, WindowCall
from noria.values.types import Row

_RANKS = "ROW_NUMBER", "RANK", "DENSE_RANK"


class _Partition(Entry):
    rows: list[Row]
    bytes: int

    def release(self) -> None:
        del self.rows


class WindowNode(Stateful[_Partition]):
    """Each row with the results of the calls. A change emits f(rows) - f(rows - delta).

    Ranks are worked out again only between the places that a changed row leaves and takes.
    """

    def __init__(
        self,
        parent: Node,
        partition: tuple[int, ...],
        order: tuple[Ordering, ...],
        ties: tuple[Ordering, ...],
        calls: tuple[WindowCall, ...],
        memory: Memory,
    ) -> None:
        types = parent.types + tuple(call.type for call in calls)
        super().__init__(parent, types, same_columns(len(parent.types)), partition, memory)
        self.order, self.ties, self.calls = order, ties, calls
        self._function = WindowFunction(order, ties, calls)
        self._only_ranks = all(call.function in _RANKS for call in calls)
        self._peers = compile_sort_key(order)(())

    def evaluate(self, rows: Iterable[Row], context: GraphContext) -> list[Row]:
        return self._function.extend((), rows, context)

    def build(self, rows: Iterable[Row], context: GraphContext) -> _Partition:
        extended = self.evaluate(rows, context)
        return _Partition(extended, sum(map(row_bytes, extended)))

    def output(self, entry: _Partition) -> list[Row]:
        return entry.rows

    def measure(self, entry: _Partition) -> int:
        return entry.bytes + 8 * len(entry.rows) + 60

    def apply(self, entry: _Partition, delta: Delta, context: GraphContext) -> Delta:
        rows, width = entry.rows, len(self.parent.types)
        start, stop = self._reach(rows, delta) if self._only_ranks else (0, len(rows))
        before = rows[start:stop]
        context.tick_for(4 * len(before))
        changed = undo((row[:width] for row in before), [(row, -weight) for row, weight in delta])
        after = self.evaluate(changed, context)
        if self._only_ranks:
            after = self._following(rows[start - 1] if start else None, start, after)
            # A dense rank that moved at the end of the stretch moves all the later ones.
            for place, call in enumerate(self.calls if stop < len(rows) else (), width):
                if call.function == "DENSE_RANK" and after[-1][place] != before[-1][place]:
                    rest = self.evaluate((row[:width] for row in rows[stop:]), context)
                    after += self._following(after[-1], stop, rest)
                    before, stop = rows[start:], len(rows)
                    break
        rows[start:stop] = after
        emitted = difference(after, before)
        entry.bytes += sum(weight * row_bytes(row) for row, weight in emitted)
        return emitted

    def _reach(self, rows: list[Row], delta: Delta) -> tuple[int, int]:
        """The stretch of whole peer groups whose ranks may change."""
        ranks = [self._peers(row) for row, _ in delta]
        start = bisect_left(rows, min(ranks), key=self._peers)
        if sum(weight for _, weight in delta):
            return start, len(rows)
        return start, bisect_right(rows, max(ranks), key=self._peers)

    def _following(self, previous: Row | None, count: int, rows: list[Row]) -> list[Row]:
        """Rows that were ranked by themselves, ranked after `count` others."""
        if previous is None:
            return rows
        width = len(self.parent.types)
        calls = enumerate(self.calls, width)
        added = [previous[at] if call.function == "DENSE_RANK" else count for at, call in calls]
        return [(*row[:width], *map(add, row[width:], added)) for row in rows]

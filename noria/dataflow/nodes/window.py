"""Window functions."""

from collections.abc import Iterable

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, difference, undo
from noria.dataflow.memory import Memory, row_bytes
from noria.dataflow.node import Node, same_columns
from noria.dataflow.state import Entry, Stateful
from noria.execution.context import TICK_ROWS
from noria.execution.operators.sorts import WindowFunction
from noria.values.expressions import Ordering, WindowCall
from noria.values.types import Row


class _Partition(Entry):
    __slots__ = ("bytes", "rows")

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.bytes = rows, sum(map(row_bytes, rows))

    def release(self) -> None:
        del self.rows


class WindowNode(Stateful[_Partition]):
    """Each row with the results of the calls. A change emits f(rows) - f(rows - delta)."""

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

    def evaluate(self, rows: Iterable[Row], context: GraphContext) -> list[Row]:
        return self._function.extend((), rows, context)

    def build(self, rows: Iterable[Row], context: GraphContext) -> _Partition:
        return _Partition(self.evaluate(rows, context))

    def output(self, entry: _Partition) -> list[Row]:
        return entry.rows

    def measure(self, entry: _Partition) -> int:
        return entry.bytes + 8 * len(entry.rows) + 60

    def apply(self, entry: _Partition, delta: Delta, context: GraphContext) -> Delta:
        before, width = entry.rows, len(self.parent.types)
        for _ in range(len(before) * 4 // TICK_ROWS):
            context.tick()
        rows = undo((row[:width] for row in before), [(row, -weight) for row, weight in delta])
        entry.rows = self.evaluate(rows, context)
        emitted = difference(entry.rows, before)
        entry.bytes += sum(weight * row_bytes(row) for row, weight in emitted)
        return emitted

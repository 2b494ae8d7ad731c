"""Window functions."""

from collections.abc import Iterable

from noria.dataflow.deltas import Delta, difference, undo
from noria.dataflow.memory import Memory, row_bytes
from noria.dataflow.operator import Operator
from noria.dataflow.operators.partitioned import Partitioned
from noria.dataflow.ordering import arranged
from noria.dataflow.source import TICK_ROWS, Source
from noria.dataflow.state import Entry
from noria.values.aggregation.windows import compile_window
from noria.values.expressions import Ordering, WindowCall
from noria.values.types import Row


class _Partition(Entry):
    __slots__ = ("bytes", "rows")

    def __init__(self, rows: list[Row]) -> None:
        self.rows, self.bytes = rows, sum(map(row_bytes, rows))

    def release(self) -> None:
        del self.rows


class Window(Partitioned[_Partition]):
    """Each row with the results of the calls. A change emits f(rows) - f(rows - delta)."""

    def __init__(
        self,
        parent: Operator,
        partition: tuple[int, ...],
        order: tuple[Ordering, ...],
        ties: tuple[Ordering, ...],
        calls: tuple[WindowCall, ...],
        memory: Memory,
    ) -> None:
        types = parent.types + tuple(call.type for call in calls)
        super().__init__(parent, types, partition, order + ties, memory)
        self._extend = compile_window(order, calls)

    def evaluate(self, rows: Iterable[Row], source: Source, ordered: int = 0) -> list[Row]:
        rows = arranged(rows, self.sort_key(source.parameters), source)
        return self._extend(source.parameters)(rows, source.tick) if rows else []

    def build(self, rows: Iterable[Row], source: Source) -> _Partition:
        return _Partition(self.evaluate(rows, source))

    def output(self, entry: _Partition) -> list[Row]:
        return entry.rows

    def measure(self, entry: _Partition) -> int:
        return entry.bytes + 8 * len(entry.rows) + 60

    def apply(self, entry: _Partition, delta: Delta, source: Source) -> Delta:
        before, width = entry.rows, len(self.parent.types)
        for _ in range(len(before) * 4 // TICK_ROWS):
            source.tick()
        rows = undo((row[:width] for row in before), [(row, -weight) for row, weight in delta])
        entry.rows = self.evaluate(rows, source)
        emitted = difference(entry.rows, before)
        entry.bytes += sum(weight * row_bytes(row) for row, weight in emitted)
        return emitted

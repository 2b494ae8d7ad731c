"""ORDER BY, LIMIT and window functions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from sys import maxsize

from noria.execution.context import ExecutionContext
from noria.execution.keys import key_getter, partitioned
from noria.execution.plan import Columns, PhysicalPlan, RowSource, Writer
from noria.execution.sorting import RUN, Ranking, by_position, sort_key_for, sorted_rows
from noria.values.aggregation.windows import compile_window
from noria.values.expressions import Expr, Ordering, WindowCall
from noria.values.types import Key, Row


@dataclass(frozen=True, eq=False)
class Sort(RowSource):
    input: PhysicalPlan
    order: tuple[Ordering, ...]
    optional: bool = False
    """Rows that are too many to hold may pass as they come."""

    def describe(self) -> tuple[str, str]:
        return "Sort", ""

    def rows(self, code: Writer) -> str:
        sort, gather = (
            (_sorted_if_few, code.stream) if self.optional else (sorted_rows, code.collect)
        )
        sort_key = code.constant(sort_key_for(self.columns, self.order))
        return f"{code.constant(sort)}({gather(self.input, self.columns)}, {sort_key}, context)"


def _sorted_if_few(
    rows: Iterable[Row], sort_key: Callable[[Row], Key], context: ExecutionContext
) -> Iterable[Row]:
    first = list(islice(rows := iter(rows), RUN))
    return chain(first, rows) if len(first) == RUN else sorted_rows(first, sort_key, context)


@dataclass(frozen=True, eq=False)
class Slice(RowSource):
    """Some of the first rows, in the order in which they come."""

    input: PhysicalPlan
    offset: Expr
    count: Expr

    def describe(self) -> tuple[str, str]:
        return "Limit", ""

    def rows(self, code: Writer) -> str:
        return (
            f"{code.constant(islice)}({code.stream(self.input, self.columns)}, *{self.span(code)})"
        )

    def span(self, code: Writer) -> str:
        return f"{code.constant(span)}({code.value(self.offset)}, {code.value(self.count)})"


def span(offset: int, count: int) -> tuple[int, int]:
    return min(offset, maxsize), min(offset + count, maxsize)


@dataclass(frozen=True, eq=False)
class TopN(Slice):
    """Some of the first rows of each partition, in order. It holds few more than it gives."""

    order: tuple[Ordering, ...]
    partition: Columns

    def describe(self) -> tuple[str, str]:
        return "Top k", "of each partition" if self.partition else ""

    def rows(self, code: Writer) -> str:
        presorted = 0 if self.partition else self.input.estimate.ordered
        first = code.constant(Ranking(by_position(self.order, self.columns)).first)
        take = f"partial({first}, {presorted}, *{self.span(code)})"
        return _by_partition(code, self.input, self.columns, self.partition, take)


@dataclass(frozen=True, eq=False)
class WindowAggregate(RowSource):
    """Each row, and then the results of the calls over its partition."""

    input: PhysicalPlan
    partition: Columns
    order: tuple[Ordering, ...]
    ties: tuple[Ordering, ...]
    calls: tuple[WindowCall, ...]

    def describe(self) -> tuple[str, str]:
        return "Window", ""

    def rows(self, code: Writer) -> str:
        own = self.columns[: -len(self.calls)]
        window = WindowFunction(*by_position((self.order, self.ties, self.calls), own))
        extend = f"partial({code.constant(window.extend)}, parameters)"
        return _by_partition(code, self.input, own, self.partition, extend)


class WindowFunction:
    """Its expressions name columns by position."""

    def __init__(
        self, order: tuple[Ordering, ...], ties: tuple[Ordering, ...], calls: tuple[WindowCall, ...]
    ) -> None:
        self._sort_key, self._bind = Ranking(order + ties).sort_key, compile_window(order, calls)

    def extend(self, parameters: Row, rows: Iterable[Row], context: ExecutionContext) -> list[Row]:
        rows = sorted_rows(list(rows), self._sort_key, context)
        return self._bind(parameters)(rows, context.tick) if rows else []


def _by_partition(
    code: Writer, input: PhysicalPlan, columns: Columns, partition: Columns, evaluate: str
) -> str:
    rows = code.stream(input, columns)
    if not partition:
        return f"{evaluate}({rows}, context)"
    key_of = key_getter([column.type for column in columns], list(map(columns.index, partition)))
    return f"{code.constant(_each_partition)}({rows}, {code.constant(key_of)}, {evaluate}, context)"


def _each_partition(
    rows: Iterable[Row],
    key_of: Callable[[Row], Key],
    evaluate: Callable[[list[Row], ExecutionContext], Iterable[Row]],
    context: ExecutionContext,
) -> Iterator[Row]:
    steps = 0
    for partition in partitioned(rows, key_of).values():
        yield from evaluate(partition, context)
        steps = context.tick_for(steps + len(partition))

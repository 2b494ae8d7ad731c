"""WITH RECURSIVE."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from operator import itemgetter
from sys import maxsize

from noria import errors
from noria.execution.context import ExecutionContext
from noria.execution.keys import key_getter
from noria.execution.plan import Columns, PhysicalPlan, RowSource, Writer
from noria.execution.sorting import sorted_rows
from noria.values.expressions import Column, Expr
from noria.values.rows import paced
from noria.values.types import Key, Row

MAX_ROUND_ROWS = 1_000_000
"""A recursion that doubles its rows would fill the memory long before it was too deep."""


@dataclass(frozen=True, eq=False)
class Recursion(RowSource):
    """The seed's rows, then the step's over the rows last added, until it adds none."""

    seed: tuple[PhysicalPlan, Columns]
    step: tuple[PhysicalPlan, Columns]
    frontier: Column
    """The step finds the rows last added in this column."""
    distinct: bool
    numbered: bool
    """Each round is sorted by the last column, which then becomes the row's number."""
    max_depth: int
    max_rows: Expr | None

    def inputs(self) -> Sequence[PhysicalPlan]:
        return self.seed[0], self.step[0]

    def describe(self) -> tuple[str, str]:
        return "Recursion", ""

    def rows(self, code: Writer) -> str:
        step = code.function([self.frontier], lambda: code.generator(*self.step).call)
        rows = f"{code.constant(self._rounds)}({code.stream(*self.seed)}, {step}, context)"
        if self.max_rows is None:
            return rows
        return f"{code.constant(islice)}({rows}, min({code.value(self.max_rows)}, {maxsize}))"

    def _rounds(
        self, rows: Iterable[Row], step: Callable[[Row], Iterable[Row]], context: ExecutionContext
    ) -> Iterator[Row]:
        types = [column.type for column in self.columns]
        key_of = key_getter(types, range(len(types) - self.numbered)) if self.distinct else None
        seen: set[Key] = set()
        numbers = count()
        for depth in count(1):
            added = list(islice(rows, MAX_ROUND_ROWS + 1))
            if len(added) > MAX_ROUND_ROWS:
                raise errors.RECURSION_TOO_WIDE(MAX_ROUND_ROWS)
            if self.numbered:
                in_order = paced(sorted_rows(added, itemgetter(-1), context), context.tick)
                added = [(*row[:-1], next(numbers)) for row in in_order]
            if key_of is not None:
                added = list(_unseen(paced(added, context.tick), key_of, seen))
            if not added:
                return
            yield from added
            if depth > self.max_depth:
                raise errors.RUNAWAY_RECURSION(depth)
            context.tick()
            rows = step((tuple(added),))


def _unseen(rows: Iterable[Row], key_of: Callable[[Row], Key], seen: set[Key]) -> Iterator[Row]:
    for row in rows:
        if (key := key_of(row)) not in seen:
            seen.add(key)
            yield row

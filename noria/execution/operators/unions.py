"""Operators that give the rows of several plans, or of one of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from noria.execution.context import TICK_ROWS, ExecutionContext
from noria.execution.plan import Columns, PhysicalPlan, RowSource, Writer
from noria.execution.sorting import merged, sort_key_for, without
from noria.values.codegen import as_tuple
from noria.values.expressions import Expr, Ordering
from noria.values.types import Row

_STRIDE = 32


@dataclass(frozen=True, eq=False)
class Append(RowSource):
    """All the branches' rows: one after another, or merged if each branch comes in `order`."""

    branches: tuple[tuple[PhysicalPlan, Columns], ...]
    order: tuple[Ordering, ...]

    def inputs(self) -> Sequence[PhysicalPlan]:
        return [branch for branch, _ in self.branches]

    def describe(self) -> tuple[str, str]:
        return "Union", "merging sorted runs" if self.order else ""

    def rows(self, code: Writer) -> str:
        if not self.order:
            return f"{code.constant(chain.from_iterable)}({self.streams(code)})"
        sort_key = code.constant(sort_key_for(self.columns, self.order))
        return f"{code.constant(merged)}({self.streams(code)}, {sort_key}, context)"

    def streams(self, code: Writer) -> str:
        return as_tuple([code.generator(*branch).call for branch in self.branches])


@dataclass(frozen=True, eq=False)
class OrExpansion(Append):
    """For `a = 1 OR b = 2`: a branch for each condition. A row comes from the first that has it."""

    conditions: tuple[Expr, ...]

    def describe(self) -> tuple[str, str]:
        return "Union for OR", super().describe()[1]

    def streams(self, code: Writer) -> str:
        def first_branch() -> str:
            tests = [f"{code.is_true(test)} and {n}" for n, test in enumerate(self.conditions, 1)]
            return " or ".join(tests)

        first = code.function(self.columns, first_branch)
        return f"{code.constant(_own_rows)}({super().streams(code)}, {first})"


def _own_rows(streams: Sequence[Iterable[Row]], first: Callable[[Row], int]) -> list[Iterable[Row]]:
    def own(number: int, rows: Iterable[Row]) -> Iterable[Row]:
        return (row for row in rows if first(row) == number) if number > 1 else rows

    return [own(number, rows) for number, rows in enumerate(streams, 1)]


@dataclass(frozen=True, eq=False)
class Choice(RowSource):
    """One of two plans for the same rows, by a condition that names none of their columns."""

    condition: Expr
    if_true: PhysicalPlan
    otherwise: PhysicalPlan

    def describe(self) -> tuple[str, str]:
        return "Choose by key", ""

    def rows(self, code: Writer) -> str:
        first, second = (code.generator(plan, self.columns).call for plan in self.inputs())
        return f"({first} if {code.is_true(self.condition)} else {second})"


@dataclass(frozen=True, eq=False)
class Race(RowSource):
    """Two plans for the same sorted rows, run by turns.

    One walks an index in order and passes over the rows that do not match. The other finds the
    matching rows and sorts them. Which is quicker depends on the key, by a factor of thousands
    either way, and a race costs at most twice the better one.
    """

    walking: PhysicalPlan
    sorting: PhysicalPlan
    head_start: int
    """How many rows `sorting` may look at first. If it is negative, `walking` starts."""

    def inputs(self) -> Sequence[PhysicalPlan]:
        return (self.sorting, self.walking) if self.head_start > 0 else (self.walking, self.sorting)

    def describe(self) -> tuple[str, str]:
        return "Race", "whichever gives the rows first"

    def rows(self, code: Writer) -> str:
        walking, sorting = (
            code.generator(plan, self.columns, yields_steps=True).call
            for plan in (self.walking, self.sorting)
        )
        head_start = code.constant(self.head_start)
        return f"{code.constant(raced)}({walking}, {sorting}, {head_start}, context)"


def raced(
    walking: Iterator[Row | None],
    sorting: Iterator[Row | None],
    head_start: int,
    context: ExecutionContext,
) -> Iterator[Row]:
    """Each stream gives None for a step of work. `sorting` has won once it gives a row."""
    given: list[Row] = []
    steps, turn = 0, max(head_start, 0)
    while True:
        done = 0
        for done, row in enumerate(islice(sorting, turn), 1):  # noqa: B007 - read after the loop
            if row is not None:
                yield from without(_paced_rows(chain((row,), sorting), context), Counter(given))
                return
        if done < turn:
            return
        done, turn = 0, _STRIDE if steps else max(-head_start, _STRIDE)
        for done, row in enumerate(islice(walking, turn), 1):  # noqa: B007
            if row is not None:
                given.append(row)
                yield row
        if done < turn:
            return
        steps, turn = context.tick_for(steps + 2 * turn) or 1, _STRIDE


def _paced_rows(stream: Iterable[Row | None], context: ExecutionContext) -> Iterator[Row]:
    for number, row in enumerate(stream, 1):
        if row is not None:
            yield row
        if not number % TICK_ROWS:
            context.tick()

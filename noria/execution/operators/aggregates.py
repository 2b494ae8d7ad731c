"""GROUP BY and DISTINCT."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from noria.execution.grouping import Grouping
from noria.execution.keys import key_getter
from noria.execution.plan import Columns, PhysicalPlan, RowSource, Writer
from noria.execution.sorting import by_position
from noria.values.expressions import AggregateCall, Ordering
from noria.values.types import Row

Fold: TypeAlias = Callable[[Iterable[Row], Any], list[Row]]


@dataclass(frozen=True, eq=False)
class HashAggregate(RowSource):
    """A row for each group: its values, and then the results of the calls."""

    input: PhysicalPlan
    read: Columns
    """The input's columns that it needs. The calls' arguments are among them."""
    calls: tuple[AggregateCall, ...]
    ties: tuple[Ordering, ...]
    presorted: Columns = ()
    """Grouping columns that the input is sorted by. Groups are then given as they end."""
    fold: Fold | None = None
    """If given, this makes the groups: a node of the graph, which keeps some as it does so."""

    def describe(self) -> tuple[str, str]:
        functions = [call.function for call in self.calls]
        name = " ".join(["Aggregate", *functions]) if functions else "Distinct"
        return name, "of sorted groups" if self.presorted else ""

    def rows(self, code: Writer) -> str:
        types = tuple([column.type for column in self.read])
        groups = self.columns[: len(self.columns) - len(self.calls)]
        positions = tuple(map(self.read.index, groups))
        grouping = Grouping(types, positions, *by_position((self.calls, self.ties), self.read))
        rows = code.stream(self.input, self.read)
        if self.presorted:
            run_of = code.constant(key_getter(types, list(map(self.read.index, self.presorted))))
            return f"{code.constant(grouping.run_by_run)}({rows}, {run_of}, context)"
        fold = grouping.one_group if self.estimate.unique else self.fold or grouping.all_groups
        return f"{code.constant(fold)}({rows}, context)"

"""What is asked of a part of a plan, and what a physical plan costs for it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from noria.execution.plan import Estimate, PhysicalPlan
from noria.planner.conditions import columns_in
from noria.values.expressions import Column, Expr, Ordering

P = TypeVar("P", bound=PhysicalPlan)

MOST_SORTED_ROWS = 50_000
"""Past this estimate, a top-k reads unsorted rows and holds only the best."""
SORT_COST = 0.5
"""For each row."""
_RISK_OF_READING_ALL = 0.002
"""Of two plans that should stop equally early, the one that is shorter in all is safer."""


class Request(NamedTuple):
    """The conditions may name *outer* columns, whose values come from an enclosing loop."""

    conjuncts: tuple[Expr, ...] = ()
    """Exactly the rows that satisfy all of these are wanted."""
    hints: tuple[Expr, ...] = ()
    """Rows that fail these are not needed. They may choose an index, and are never evaluated."""
    order: tuple[Ordering, ...] = ()
    """Advice: the estimate says how much of it the plan gives."""
    limit: int | None = None
    """About how many rows will be read, if they come in that order."""
    repeated: bool = False
    """The plan may run many times in one context."""

    @property
    def stops_early(self) -> bool:
        return self.limit is not None and self.limit < MOST_SORTED_ROWS

    @property
    def is_top_k(self) -> bool:
        return bool(self.order) and self.stops_early

    def varies(self, local: set[int]) -> bool:
        """Whether a condition names an outer column."""
        return not columns_in(*self.conjuncts, *self.hints) <= local

    def cost_of(self, estimate: Estimate) -> float:
        rows, cost, startup, setup, ordered, _ = estimate
        if self.limit is not None and (ordered or not self.order):
            share = min(1.0, (self.limit + 1) / max(rows, 1.0))
            return setup + startup + (cost - startup) * share + cost * _RISK_OF_READING_ALL
        return setup + cost + (rows * SORT_COST if ordered < len(self.order) else 0.0)

    def cheapest(self, plans: Iterable[P]) -> P:
        return min(plans, key=lambda plan: self.cost_of(plan.estimate))


class InputOrder(NamedTuple):
    """The part of an order that one input can give."""

    order: tuple[Ordering, ...]
    satisfied: list[int]
    """If the input is sorted by the first n of its items, so many of the whole order hold."""


def order_through(order: Iterable[Ordering], source: Callable[[Expr], Expr | None]) -> InputOrder:
    """`source` gives a column of the input, any other value if it is constant, or else None."""
    own: dict[Expr, Ordering] = {}
    satisfied, count = [0], 0
    for count, ordering in enumerate(order, 1):
        if (value := source(ordering.expression)) is None:
            break
        if isinstance(value, Column) and value not in own:
            own[value] = Ordering(value, ordering.descending)
            satisfied.append(count)
        elif own:
            satisfied[-1] = count
    else:
        satisfied[-1] = count
    return InputOrder(tuple(own.values()), satisfied)


def estimated(plan: P, **changes: Any) -> P:
    estimate = plan.estimate._replace(**changes)
    return plan if estimate == plan.estimate else replace(plan, estimate=estimate)

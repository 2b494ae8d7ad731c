"""The search: it passes a request down the logical plan, and each rule weighs its own choices."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial, singledispatch
from typing import Any, TypeAlias

from noria.errors import SqlError
from noria.execution.operators.rowwise import OneTimeFilter
from noria.execution.plan import PhysicalPlan
from noria.planner import trees
from noria.planner.conditions import columns_in, conjunction, parameters_in, split, volatile
from noria.planner.facts import is_invariant
from noria.planner.physical.filters import hashed, selected
from noria.planner.physical.requests import Request, estimated
from noria.planner.statistics import VARIES, Statistics
from noria.sql.plan import Plan
from noria.values.compiler import evaluate
from noria.values.evaluation import apart
from noria.values.expressions import Expr
from noria.values.keys import canonical
from noria.values.types import Parameters

_MOST_STEPS = 1000
"""After so many, rules stop trying alternatives, which nesting would make exponential."""
_WORTH_MATERIALIZING = 10.0
_CHEAP = 20.0
"""No alternative is sought to a plan that costs less."""
_FREE_STEPS, _ROWS_PER_STEP = 60, 10.0
"""After the free steps, a plan gets alternatives only if it reads so many rows for each step that
it took to make. Planning then costs about as much as a few dozen runs of the query."""

Rule: TypeAlias = Callable[[Any, Request, "Planner"], PhysicalPlan | None]
_alternatives: dict[type, list[Rule]] = {}


@singledispatch
def implement(plan: Plan, request: Request, planner: Planner) -> PhysicalPlan:
    """A rule. Its result has at least the plan's columns. It calls `planner.plan` for inputs."""
    raise NotImplementedError(type(plan).__name__)


def alternative(*kinds: type) -> Callable[[Rule], Rule]:
    """Registers a rule that competes by cost with the one that `implement` has for the node.

    The rule gives None where it does not apply. Its plan must apply all the request's conjuncts,
    and be right for any parameters: `Planner.known` may guide its estimate, and nothing else.
    It is asked only if the plan so far costs `_CHEAP` or more, and it loses a tie.
    """

    def register(rule: Rule) -> Rule:
        for kind in kinds:
            _alternatives.setdefault(kind, []).append(rule)
        return rule

    return register


@dataclass
class Planner:
    statistics: Statistics
    parameters: Parameters | None = None
    """If given, the plan is made to suit these values. It stays right for any others."""
    fills_state: bool = False
    """The plan is an upquery. It runs for many keys, so it asks for the indexes that it lacks."""
    open_reader: Callable[..., Any] | None = None
    """Set when the plan makes a view's answers: it gives the reader for a kind of lookup."""
    steps: int = 0
    _known_plans: dict[Hashable, tuple[object, PhysicalPlan]] = field(default_factory=dict)

    @property
    def has_time(self) -> bool:
        return self.steps < _MOST_STEPS

    def is_worth_improving(self, made: PhysicalPlan, since: int) -> bool:
        """`since` is what `steps` was when work on the plan began."""
        if self.steps < _FREE_STEPS:
            return True
        cost = made.estimate.setup + made.estimate.cost
        return self.has_time and cost > _ROWS_PER_STEP * (self.steps - since)

    @cached_property
    def for_upqueries(self) -> Planner:
        return Planner(self.statistics, fills_state=True)

    def plan(self, plan: Plan, request: Request) -> PhysicalPlan:
        """Each join order and each branch of an OR asks much the same, so answers are kept."""
        conjuncts, hints, *others = request
        question = id(plan), *others, *map(id, conjuncts), None, *map(id, hints)
        if (known := self._known_plans.get(question)) is None:
            # Holding what was asked keeps its ids from being used again.
            known = self._known_plans[question] = (plan, request), self._plan(plan, request)
        return known[1]

    def _plan(self, plan: Plan, request: Request) -> PhysicalPlan:
        self.steps += 1
        since = self.steps
        local = trees.ids(plan)
        last, conjuncts = split(request.conjuncts, volatile)
        first, conjuncts = split(conjuncts, lambda test: local.isdisjoint(columns_in(test)))
        if first or last:
            input = self.plan(plan, request._replace(conjuncts=tuple(conjuncts)))
            if first:
                input = OneTimeFilter(input.columns, input.estimate, input, conjunction(first))
            return selected(input, last)
        if (
            request.repeated
            and not (request.stops_early or request.varies(local))
            and is_invariant(plan)
        ):
            once = self.plan(plan, request._replace(repeated=False))
            return hashed(once, ()) if once.estimate.cost > _WORTH_MATERIALIZING else once
        made = implement(plan, request, self)
        for rule in _alternatives.get(type(plan), ()):
            if not self.is_worth_improving(made, since):
                break
            made = self.cheaper(made, partial(rule, plan, request, self), request)
        return estimated(made, ordered=len(request.order)) if made.estimate.unique else made

    def cheaper(
        self, made: PhysicalPlan, make_other: Callable[[], PhysicalPlan | None], request: Request
    ) -> PhysicalPlan:
        """Both give the same rows, so they are compared at the lower estimate of their number."""
        # Not its cost for the request: it stops early only if its rows are as many as estimated.
        if not self.has_time or made.estimate.setup + made.estimate.cost < _CHEAP:
            return made
        if (other := make_other()) is None:
            return made
        rows = min(made.estimate.rows, other.estimate.rows)
        return request.cheapest([estimated(made, rows=rows), estimated(other, rows=rows)])

    def known(self, expression: Expr) -> Any:
        """An expression's canonical key, if that can be told before the plan runs. Else VARIES."""
        if not columns_in(expression) and (self.parameters or not parameters_in(expression)):
            with suppress(SqlError), apart(is_strict=True):  # the plan will meet the error again
                value, key = evaluate(expression, self.parameters or ()), canonical(expression.type)
                return value if key is None or value is None else key(value)
        return VARIES

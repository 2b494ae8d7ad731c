"""Rules for the operators that work on groups of rows: aggregates, limits and windows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from noria.execution.grouping import EXISTS
from noria.execution.keys import has_key
from noria.execution.operators.aggregates import Fold, HashAggregate
from noria.execution.operators.joins import NestedLoop
from noria.execution.operators.sorts import Slice, TopN, WindowAggregate
from noria.execution.plan import Estimate, PhysicalPlan
from noria.planner import trees
from noria.planner.conditions import TRUE, columns_in, parameters_in, split
from noria.planner.facts import is_invariant, is_unique_on, selects_groups
from noria.planner.physical.combining import sort
from noria.planner.physical.filters import extended, filtered, with_values
from noria.planner.physical.requests import SORT_COST, Request, estimated, order_through
from noria.planner.physical.search import Planner, implement
from noria.planner.restrictions import Restrictions
from noria.planner.statistics import VARIES
from noria.sql.plan import NO_OFFSET, Aggregate, Limit, Plan, Window
from noria.values.aggregation.aggregates import inputs
from noria.values.expressions import Column, Constant, Expr, new_column, substitute, substitute_in
from noria.values.keys import same_domain

_ROWS_PER_GROUP = 3
_TYPICAL_LIMIT = 50


class Parted(NamedTuple):
    """A request, divided at an operator that needs all the rows of each group."""

    below: Request
    above: list[Expr]
    """The conditions that would split a group."""
    is_one_group: bool
    is_invariant: bool

    def finish(self, groups: PhysicalPlan) -> PhysicalPlan:
        return filtered(groups, self.above, self.is_invariant)


def part(plan: Plan, keys: Sequence[Column], request: Request) -> Parted:
    local, key_ids = trees.ids(plan), columns_in(*keys)
    whole, above = split(request.conjuncts, lambda test: selects_groups(test, keys, local))
    hints = [test for test in (*request.hints, *above) if columns_in(test) & local <= key_ids]
    below = Request(tuple(whole), tuple(hints))
    invariant = request.repeated and is_invariant(plan) and not below.varies(local)
    # An invariant result is hashed above the operator, so below it runs only once.
    below = below._replace(repeated=request.repeated and not (invariant and request.varies(local)))
    is_one_group = set(keys) <= Restrictions(whole, local).equalities.keys()
    return Parted(below, above, is_one_group, invariant)


@implement.register(Aggregate)
def aggregate(
    plan: Aggregate, request: Request, planner: Planner, fold: Fold | None = None
) -> PhysicalPlan:
    if plan.groups and not plan.calls and is_unique_on(plan.input, columns_in(*plan.groups)):
        return planner.plan(plan.input, request)  # DISTINCT of rows that already differ
    parted = part(plan, plan.groups, request)
    if via := _through_input(plan, plan.groups, _extremes(plan), parted, request, planner):
        return via
    if parted.is_one_group:
        return parted.finish(_one_group(plan, parted.below, planner))
    order, satisfied = order_through(request.order, lambda c: c if c in plan.groups else None)
    below = parted.below
    if order and request.limit is not None and request.stops_early:
        below = below._replace(order=order, limit=request.limit * _ROWS_PER_GROUP)
    input = planner.plan(plan.input, below)
    ordered = input.estimate.ordered
    estimate = groups_estimate(plan, input.estimate)
    if ordered:
        estimate = estimate._replace(startup=input.estimate.startup, ordered=satisfied[ordered])
    presorted = [
        column for column in plan.groups if any(column == o.expression for o in order[:ordered])
    ]
    folded = _folded(plan, input, estimate)
    return parted.finish(replace(folded, presorted=tuple(presorted), fold=fold))


def groups_estimate(plan: Aggregate, input: Estimate) -> Estimate:
    rows, cost = input.rows, input.cost + input.rows
    if not is_unique_on(plan.input, columns_in(*plan.groups)):
        rows = max(rows / _ROWS_PER_GROUP, min(rows, 3.0))
    return Estimate(rows, cost, cost, input.setup)


def _one_group(plan: Aggregate, request: Request, planner: Planner) -> PhysicalPlan:
    one_row_tells = plan.calls == (EXISTS,) and not plan.ties
    request = request._replace(limit=1 if one_row_tells else None)
    input = planner.plan(plan.input, request)
    rows, setup = input.estimate.rows, input.estimate.setup
    cost = request.cost_of(input.estimate) - setup + (0.0 if one_row_tells else rows)
    estimate = Estimate(min(rows, 1.0) if plan.groups else 1.0, cost, cost, setup, unique=True)
    if one_row_tells:
        input = Slice(plan.input.columns, estimate, input, NO_OFFSET, TRUE)
    return _folded(plan, input, estimate)


def _folded(plan: Aggregate, input: PhysicalPlan, estimate: Estimate) -> HashAggregate:
    local = trees.ids(plan.input)
    values = [value for call in plan.calls for value in inputs(call)]
    # The accumulators see only the input's row, so what needs more is computed first.
    outside = [value for value in values if parameters_in(value) or not columns_in(value) <= local]
    input, computed = with_values(input, outside)
    calls = substitute_in(plan.calls, computed.get)
    read = tuple(dict.fromkeys([*plan.input.columns, *plan.groups, *computed.values()]))
    return HashAggregate(plan.columns, estimate, input, read, calls, plan.ties)


def _extremes(plan: Aggregate) -> dict[Expr, Expr]:
    """For each MIN or MAX of a column, that column: a group's result is one of its values."""
    return {
        result: call.arguments[0]
        for result, call in zip(plan.results, plan.calls, strict=True)
        if call.function in ("MIN", "MAX")
        and isinstance(call.arguments[0], Column)
        and same_domain(call.arguments[0].type, call.type)
    }


@implement.register
def _limit(plan: Limit, request: Request, planner: Planner) -> PhysicalPlan:
    parted = part(plan, plan.partition, request)
    if via := _through_input(plan, plan.partition, _passed_on(plan), parted, request, planner):
        return via
    offset = plan.offset or NO_OFFSET
    if not parted.is_one_group:
        input = planner.plan(plan.input, parted.below)
        estimate = _blocking(input.estimate)
        top = TopN(plan.columns, estimate, input, offset, plan.count, plan.order, plan.partition)
        return parted.finish(top)
    span = planner.known(offset), planner.known(plan.count)
    reach = None if plan.keeps_all_rows else _TYPICAL_LIMIT if VARIES in span else sum(span)
    below = parted.below._replace(order=plan.order, limit=reach)
    input = planner.plan(plan.input, below)
    is_sorted = input.estimate.ordered == len(plan.order)
    if reach is None:
        first = input
        if not is_sorted:
            first = replace(sort(input, plan.columns, plan.order), optional=plan.optional)
    else:
        cost = below.cost_of(input.estimate) - input.estimate.setup
        unique = input.estimate.unique or (
            isinstance(plan.count, Constant) and plan.count.value <= 1
        )
        estimate = Estimate(
            min(input.estimate.rows, reach), cost, cost, input.estimate.setup, 0, unique
        )
        keys = columns_in(*plan.partition, *(ordering.expression for ordering in plan.order))
        has_no_ties = not plan.order or input.estimate.unique or is_unique_on(plan.input, keys)
        if is_sorted and has_no_ties:
            first = Slice(plan.columns, estimate, input, offset, plan.count)
        else:
            first = TopN(plan.columns, estimate, input, offset, plan.count, plan.order, ())
    shared = [a == b for a, b in zip(request.order, plan.order, strict=False)]
    ordered = 0 if plan.optional else [*shared, False].index(False)
    return parted.finish(estimated(first, ordered=ordered))


@implement.register
def _window(plan: Window, request: Request, planner: Planner) -> PhysicalPlan:
    parted = part(plan, plan.partition, request)
    if via := _through_input(plan, plan.partition, _passed_on(plan), parted, request, planner):
        return via
    input = planner.plan(plan.input, parted.below)
    local = trees.ids(plan.input)
    outside = [v for call in plan.calls for v in call.arguments if not columns_in(v) <= local]
    input, computed = with_values(input, outside)
    columns = (*plan.input.columns, *computed.values(), *plan.results)
    calls = substitute_in(plan.calls, computed.get)
    partition = () if parted.is_one_group else plan.partition
    estimate = _blocking(input.estimate)
    window = WindowAggregate(columns, estimate, input, partition, plan.order, plan.ties, calls)
    return parted.finish(window)


def _blocking(input: Estimate) -> Estimate:
    cost = input.cost + input.rows * SORT_COST
    return Estimate(input.rows, cost, cost, input.setup)


def _passed_on(plan: Limit | Window) -> dict[Expr, Expr]:
    return {column: column for column in plan.input.columns}


def _through_input(
    plan: Aggregate | Limit | Window,
    keys: tuple[Column, ...],
    sources: dict[Expr, Expr],
    parted: Parted,
    request: Request,
    planner: Planner,
) -> PhysicalPlan | None:
    """For a lookup by a value that comes from the input: only groups that have it are computed."""
    local = trees.ids(plan)
    if parted.is_one_group or Restrictions(parted.below.conjuncts, local).equalities:
        return None
    equalities = Restrictions(parted.above, local).equalities
    found = [each for column, each in equalities.items() if column in sources]
    # An aggregate's result is also NULL for a group that has no value at all.
    tests = [
        substitute(each.test, sources)
        for each in found
        if not (each.matches_null and isinstance(plan, Aggregate))
    ]
    if not tests:
        return None
    rows = trees.filtered(plan.input, (*parted.below.conjuncts, *tests))
    renamed: dict[Expr, Expr] = {key: new_column(key.type) for key in keys}
    groups = planner.plan(Aggregate(rows, keys), Request(repeated=request.repeated))
    groups = extended(groups, {c: key for key, c in renamed.items() if isinstance(c, Column)})
    each_key = tuple([has_key(key, renamed[key], matches_null=True) for key in keys])
    each = planner.plan(plan, Request(each_key + request.conjuncts, repeated=True))
    first, then = groups.estimate, each.estimate
    count, cost = first.rows * min(then.rows, 1.0), first.cost + first.rows * then.cost
    estimate = Estimate(count, cost, setup=first.setup + then.setup)
    return NestedLoop(each.columns, estimate, groups, each)

"""Move conditions up, grouping and partitioning by the columns that they give a value.

    SELECT COUNT(*) FROM v WHERE s = x GROUP BY u
    SELECT n FROM (SELECT s, COUNT(*) AS n FROM v GROUP BY s, u) WHERE s = x

With `x` from an enclosing query this makes a subquery a join. With `x` a parameter it makes the
key of a reader.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from noria.execution.grouping import EXISTS
from noria.planner import trees
from noria.planner.conditions import equal_sides, equality, operands, stays_in_place
from noria.planner.facts import free_columns, selects_groups
from noria.sql.plan import Aggregate, Filter, Join, Limit, Plan, Project, Window
from noria.values.aggregation.aggregates import accumulator
from noria.values.expressions import AggregateCall, Call, Column, Expr, new_column
from noria.values.keys import as_key
from noria.values.types import Value


class Wanted(NamedTuple):
    """Which conditions to lift, and past which joins."""

    condition: Callable[[Expr], bool]
    passes: Callable[[Join], bool] = lambda join: True


def lift(plan: Plan, wanted: Wanted) -> tuple[Plan, list[Expr]]:
    """A plan and conditions which, applied to it, give the rows of this one."""
    match plan:
        case Filter():
            input, lifted = lift(plan.input, wanted)
            tests = operands(plan.predicate)
            own = [test for test in tests if wanted.condition(test) and not stays_in_place(test)]
            return trees.filtered(input, [t for t in tests if t not in own]), lifted + own
        case Project():
            input, lifted = lift(plan.input, wanted)
            return (trees.reprojected(plan, input), lifted) if lifted else (plan, [])
        case Join() if wanted.passes(plan):
            left, lifted = lift(plan.left, wanted)
            if plan.outer:
                return replace(plan, left=left), lifted
            own = [test for test in plan.conditions if wanted.condition(test)]
            right, more = plan.right, list[Expr]()
            if free_columns(right).isdisjoint(trees.ids(left)):
                right, more = lift(right, wanted)
            tests = [test for test in plan.conditions if test not in own]
            return Join(left, right, tuple(tests)), lifted + more + own
        case Aggregate() if plan.groups:
            return lift_through_aggregate(plan, wanted)
        case Limit() | Window():
            input, keys, lifted = _lift_as_keys(plan.input, plan.partition, wanted)
            return replace(plan, input=input, partition=keys), lifted
    return plan, []


def lift_through_aggregate(plan: Aggregate, wanted: Wanted) -> tuple[Aggregate, list[Expr]]:
    """If it had no groups, the caller must supply the row that it gave for no input."""
    input, keys, lifted = _lift_as_keys(plan.input, plan.groups, wanted)
    return replace(plan, input=input, groups=keys), lifted


def empty_results(plan: Aggregate) -> tuple[tuple[Column, Value], ...]:
    values = zip(plan.results, map(over_no_rows, plan.calls), strict=True)
    return tuple([(column, value) for column, value in values if value is not None])


def over_no_rows(call: AggregateCall) -> Value:
    return 0 if call == EXISTS or not call.arguments else accumulator(call)().result()


def _lift_as_keys(
    input: Plan, keys: Sequence[Column], wanted: Wanted
) -> tuple[Plan, tuple[Column, ...], list[Expr]]:
    plan, tests = lift(input, wanted)
    local, wider = trees.ids(plan), list(keys)
    lifted, stuck = [], []
    for test in tests:
        if selects_groups(test, keys, local):
            lifted.append(test)
        elif (equal := equality(test, lambda column: column.id in local)) is not None:
            wider.append(equal[0])
            lifted.append(test)
        elif (sides := equal_sides(test, local)) and as_key(sides[0].type, sides[1]) is not None:
            wider.append(column := new_column(sides[0].type))
            plan = trees.extended(plan, (column, sides[0]))
            lifted.append(Call("=", (column, sides[1]), test.type))
        else:
            stuck.append(test)
    if not lifted:
        return input, tuple(keys), []
    return trees.filtered(plan, stuck), tuple(dict.fromkeys(wider)), lifted

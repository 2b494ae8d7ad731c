"""Aggregate below a join, when each group is one row of the other side.

    SELECT s.id, COUNT(v.id) FROM s LEFT JOIN v ON v.s = s.id GROUP BY s.id
    SELECT s.id, COALESCE(n, 0) FROM s LEFT JOIN (SELECT s, COUNT(*) AS n FROM v GROUP BY s) ...

The count is then shared with other queries, and a write to `v` is not joined row by row.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from noria.planner import trees
from noria.planner.conditions import columns_in
from noria.planner.facts import (
    equated,
    is_dependent,
    is_null,
    is_unique_on,
    leads_an_index,
    never_null,
)
from noria.planner.rewrites.lift import over_no_rows
from noria.sql.plan import Aggregate, Filter, Join, Limit, Plan, Project
from noria.values.aggregation.aggregates import inputs
from noria.values.expressions import (
    AggregateCall,
    Call,
    Column,
    Constant,
    Expr,
    Ordering,
    substitute,
)
from noria.values.types import BIGINT, BOOLEAN, Kind

_SKIP_NULLS = {"COUNT", "SUM", "AVG", "MIN", "MAX", "GROUP_CONCAT"}


def aggregate_early(plan: Plan) -> Plan:
    plan = trees.map_children(plan, aggregate_early)
    if not isinstance(plan, Aggregate):
        return plan
    while isinstance(plan.input, Project) and not trees.computed_by(plan.input):
        plan = replace(plan, input=plan.input.input)
    if isinstance(join := plan.input, Join) and plan.groups and not is_dependent(join):
        swapped = Join(join.right, join.left, join.conditions)
        for candidate in [join] if join.outer else [join, swapped]:
            if rewritten := _below_join(plan, candidate) or _on_both_sides(plan, candidate):
                return rewritten
    return _from_an_index_end(_counting_rows(plan))


def _below_join(plan: Aggregate, join: Join) -> Join | None:
    pairs, groups, right = equated(join), columns_in(*plan.groups), trees.ids(join.right)
    if (
        len(pairs) != len(join.conditions)
        or not pairs
        or join.padding
        or not groups <= trees.ids(join.left)
        or not all(columns_in(*inputs(call)) <= right for call in plan.calls)
        or not is_unique_on(join.left, groups)
        or (join.outer and not all(_ignores_padding(call, join) for call in plan.calls))
    ):
        return None
    keys = tuple(dict.fromkeys(column for _, column in pairs))
    grouped = aggregate_early(replace(plan, input=join.right, groups=keys, ties=()))
    # COUNT(*) counts the padded row; the others skip it.
    values = [over_no_rows(call) if call.arguments else 1 for call in plan.calls]
    padding = [pair for pair in zip(plan.results, values, strict=True) if pair[1] is not None]
    return replace(join, right=grouped, padding=tuple(padding) if join.outer else ())


def _on_both_sides(plan: Aggregate, join: Join) -> Plan | None:
    """As for COUNT(DISTINCT a.id), COUNT(DISTINCT b.id) over two joins, whose rows multiply."""
    left = trees.ids(join.left)
    if not (
        all(call.distinct or call.function in ("MIN", "MAX") for call in plan.calls)
        and columns_in(*plan.groups) <= left
        and {column for column, _ in equated(join)} <= set(plan.groups)
    ):
        return None
    on_left = [columns_in(*inputs(call)) <= left for call in plan.calls]

    def part(input: Plan, side: bool) -> Aggregate:
        kept = [is_left == side for is_left in on_left]
        results, calls = compress(plan.results, kept), compress(plan.calls, kept)
        return Aggregate(input, plan.groups, tuple(results), tuple(calls))

    if all(on_left) or not any(on_left):
        return None
    grouped = replace(join, left=part(join.left, True))
    joined = _below_join(part(grouped, False), grouped)
    return joined and replace(joined, left=aggregate_early(joined.left))


def _ignores_padding(call: AggregateCall, join: Join) -> bool:
    nulls = {column: Constant(None, column.type) for column in join.right.columns}
    return not call.arguments or (
        call.function in _SKIP_NULLS
        and any(is_null(substitute(argument, nulls)) for argument in call.arguments)  # type: ignore[arg-type]
    )


def _counting_rows(plan: Aggregate) -> Aggregate:
    """COUNT of a NOT NULL column is COUNT(*), which needs no column read."""
    calls = [
        replace(call, arguments=(), distinct=False)
        if call.function == "COUNT"
        and (not call.distinct or _tell_rows_apart(plan.input, call.arguments))
        and all(never_null(plan.input, argument) for argument in call.arguments)
        else call
        for call in plan.calls
    ]
    return replace(plan, calls=tuple(calls))


def _tell_rows_apart(plan: Plan, values: Sequence[Expr]) -> bool:
    return is_unique_on(plan, {value.id for value in values if isinstance(value, Column)})


def _from_an_index_end(plan: Aggregate) -> Aggregate:
    """A lone MIN or MAX of an indexed column needs only the first row in its order."""
    match plan.calls:
        case (AggregateCall("MIN" | "MAX" as function, (Column() as column,)),) if (
            not plan.groups
            and column.type.kind not in (Kind.ENUM, Kind.SET)
            and leads_an_index(plan.input, [column])
        ):
            known = Call("NOT", (Call("IS NULL", (column,), BOOLEAN),), BOOLEAN)
            order = (Ordering(column, function == "MAX"),)
            return replace(plan, input=Limit(Filter(plan.input, known), order, Constant(1, BIGINT)))
    return plan

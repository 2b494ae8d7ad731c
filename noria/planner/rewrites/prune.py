"""Drop the columns that nothing needs, and break ties in every order.

Rows that an ORDER BY does not tell apart are ordered by primary key, so that a cached result and
an uncached one agree, and pages neither repeat nor miss a row.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from noria.planner import trees
from noria.planner.conditions import columns_in
from noria.planner.facts import free_columns, has_spellings, identity, is_unique_on, leads_an_index
from noria.sql.plan import (
    Aggregate,
    Generate,
    Join,
    Limit,
    Materialized,
    Plan,
    Project,
    Recursive,
    Scan,
    UnionAll,
    Window,
)
from noria.values.aggregation.aggregates import depends_on_order
from noria.values.expressions import Column, Ordering


def prune(plan: Plan, needed: set[int]) -> Plan:
    match plan:
        case Scan() | Generate() if plan.slots is not None:
            kept = [column.id in needed for column in plan.columns]
            pairs = sorted(
                compress(zip(plan.slots, plan.columns, strict=True), kept), key=lambda p: p[0]
            )
            return replace(
                plan, slots=tuple(s for s, _ in pairs), columns=tuple(c for _, c in pairs)
            )
        case Project():
            plan = _keep(plan, [column.id in needed for column in plan.columns])
            return replace(plan, input=prune(plan.input, columns_in(*plan.expressions)))
        case UnionAll():
            kept = [column.id in needed for column in plan.columns]
            inputs = [_prune_branch(branch, kept) for branch in plan.inputs]
            return UnionAll(tuple(inputs), tuple(compress(plan.columns, kept)))
        case Recursive() | Materialized():
            return trees.map_children(
                plan, lambda part: _prune_branch(part, [True] * len(plan.columns))
            )
        case Join():
            needed = needed | columns_in(*plan.conditions)
            right = prune(plan.right, needed)
            return replace(plan, left=prune(plan.left, needed | free_columns(right)), right=right)
        case Aggregate():
            kept = [column.id in needed for column in plan.results]
            calls = [
                replace(call, order=call.order + ties(plan.input, call.order, ()))
                if depends_on_order(call)
                else call
                for call in compress(plan.calls, kept)
            ]
            plan = replace(plan, results=tuple(compress(plan.results, kept)), calls=tuple(calls))
            first = plan.ties or ties(plan.input, (), ()) if has_spellings(plan) else ()
            plan = replace(plan, ties=first)
            needed = set()
        case Limit():
            visible = [column for column in plan.columns if column.id in needed]
            plan = replace(plan, order=plan.order + ties(plan.input, plan.order, visible))
        case Window() if needed.isdisjoint(columns_in(*plan.results)):
            return prune(plan.input, needed)
        case Window():
            plan = replace(plan, ties=plan.ties + ties(plan.input, plan.order + plan.ties, ()))
    needed = needed | columns_in(*trees.expressions(plan))
    return trees.map_children(plan, lambda input: prune(input, needed))


def ties(
    plan: Plan, order: Sequence[Ordering], otherwise: Sequence[Column]
) -> tuple[Ordering, ...]:
    """More orderings, to tell apart the rows that these do not."""
    ordered = [ordering.expression for ordering in order]
    if is_unique_on(plan, {column.id for column in ordered if isinstance(column, Column)}):
        return ()
    columns = identity(plan)
    # An index that is read backwards gives its ties in descending order of primary key.
    descending = bool(order) and order[-1].descending and leads_an_index(plan, ordered)
    rest = [
        column for column in (otherwise if columns is None else columns) if column not in ordered
    ]
    return tuple([Ordering(column, descending) for column in rest])


def _keep(plan: Project, kept: list[bool]) -> Project:
    columns, values = compress(plan.columns, kept), compress(plan.expressions, kept)
    return Project(plan.input, tuple(columns), tuple(values))


def _prune_branch(branch: Plan, kept: list[bool]) -> Plan:
    assert isinstance(branch, Project)
    branch = _keep(branch, kept)
    return replace(branch, input=prune(branch.input, columns_in(*branch.expressions)))

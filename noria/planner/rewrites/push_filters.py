"""Move each condition as near to its tables as is sound, and order joins so that they connect.

    SELECT * FROM a, b, c WHERE a.x = c.x AND b.y = c.y AND b.z > 0
    SELECT * FROM a JOIN c ON a.x = c.x JOIN (SELECT * FROM b WHERE z > 0) b ON b.y = c.y

That order shapes the graph that deltas flow through. The physical planner orders the reads.
"""

from collections.abc import Sequence
from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import columns_in, is_cheap, operands, split, stays_in_place, volatile
from noria.planner.facts import equated, free_columns, padding_of, rejects, selects_groups
from noria.planner.restrictions import keyed_branches
from noria.sql.plan import ONE_ROW, Aggregate, Filter, Join, Limit, Plan, Project, Window
from noria.values.expressions import Call, Column, Constant, Expr, Parameter, substitute
from noria.values.types import Kind


def push_filters(plan: Plan, conditions: Sequence[Expr] = ()) -> Plan:
    match plan:
        case Filter():
            staying, moving = split(operands(plan.predicate), stays_in_place)
            return trees.filtered(push_filters(plan.input, [*moving, *conditions]), staying)
        case Project():
            computed = trees.computed_by(plan)
            below = {test: substitute(test, computed) for test in conditions}
            moving, staying = split(conditions, lambda test: is_cheap(below[test]))
            moving = [part for test in moving for part in operands(below[test])]
            return trees.filtered(replace(plan, input=push_filters(plan.input, moving)), staying)
        case Limit() if plan.keeps_all_rows:
            return replace(plan, input=push_filters(plan.input, conditions))
        case Aggregate(groups=keys) | Window(partition=keys) | Limit(partition=keys) if keys:
            local = trees.ids(plan)
            moving, staying = split(conditions, lambda test: selects_groups(test, keys, local))
            return trees.filtered(replace(plan, input=push_filters(plan.input, moving)), staying)
        case Join(outer=True) if not any(rejects(test, padding_of(plan)) for test in conditions):
            return _push_into_outer_join(plan, conditions)
        case Join():
            relations: list[Plan] = []
            tests = list(conditions)
            _flatten(replace(plan, outer=False), relations, tests)
            return _join_in_order(relations, tests)
    return trees.filtered(trees.map_children(plan, push_filters), conditions)


def _push_into_outer_join(join: Join, conditions: Sequence[Expr]) -> Plan:
    left, right = trees.ids(join.left), trees.ids(join.right)
    to_left, above = split(conditions, lambda test: right.isdisjoint(columns_in(test)))
    own = [test for condition in join.conditions for test in operands(condition)]
    to_right, on = split(own, lambda test: left.isdisjoint(columns_in(test)) and not volatile(test))
    # With `b.k = a.k AND a.k <> 0`, a change to a row of zeros in b need not look for its matches.
    for a, b in equated(replace(join, conditions=tuple(on))):
        of_key = [test for test in on if _compares_with_constant(test, a)]
        to_right += [substitute(test, {a: b}) for test in of_key if a.type.kind is Kind.INTEGER]
    sides = push_filters(join.left, to_left), push_filters(join.right, to_right)
    return trees.filtered(Join(*sides, tuple(on), True, join.padding), above)


def _compares_with_constant(test: Expr, column: Column) -> bool:
    match test:
        case Call("<>" | "<" | "<=" | ">" | ">=", (own, Constant() | Parameter())):
            return own == column
    return False


def _flatten(plan: Plan, relations: list[Plan], tests: list[Expr]) -> None:
    if isinstance(plan, Join) and not plan.outer:
        _flatten(plan.left, relations, tests)
        _flatten(plan.right, relations, tests)
        tests += [test for condition in plan.conditions for test in operands(condition)]
    elif plan != ONE_ROW:
        relations.append(plan)


def _join_in_order(relations: list[Plan], tests: list[Expr]) -> Plan:
    relations = relations or [ONE_ROW]
    columns = [trees.ids(relation) for relation in relations]
    local = set[int]().union(*columns)
    needs = [free_columns(relation) & local for relation in relations]
    tests, last = split(tests, lambda test: not volatile(test))
    pending = [(test, columns_in(test) & local) for test in tests]

    def take(available: set[int]) -> list[Expr]:
        taken = [test for test, named in pending if named <= available]
        pending[:] = [(test, named) for test, named in pending if not named <= available]
        return taken

    def bond(place: int) -> int:
        """2 for an equality with what is joined so far, 1 for another condition, 0 for none."""
        both = joined | columns[place]
        linking = [test for test, named in pending if named <= both]
        return max((1 + (getattr(test, "function", "") == "=") for test in linking), default=0)

    pushed = [push_filters(r, take(own)) for r, own in zip(relations, columns, strict=True)]
    plan, joined = pushed[0], set(columns[0])
    remaining = list(range(1, len(relations)))
    while remaining:
        place = max((place for place in remaining if needs[place] <= joined), key=bond)
        remaining.remove(place)
        joined |= columns[place]
        # A filter can look up each branch of `a.x = 1 OR b.y = 2`, which a join cannot.
        choices, on = split(take(joined), lambda test: keyed_branches(test, local))
        plan = trees.filtered(Join(plan, pushed[place], tuple(on)), choices)
    return trees.filtered(plan, last)

"""Move NOT into the comparisons beneath it, which can then give keys and bounds.

    SELECT * FROM t WHERE NOT (a > 5 AND a IS NOT NULL)
    SELECT * FROM t WHERE a <= 5 OR a IS NULL

Both are NULL for the same rows.
"""

from dataclasses import replace

from noria.planner import trees
from noria.sql.plan import Filter, Join, Plan
from noria.values.expressions import Call, Column, Expr
from noria.values.functions.logic import truth_type

_OPPOSITES = {"<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def push_negations(plan: Plan) -> Plan:
    plan = trees.map_children(plan, push_negations)
    if isinstance(plan, Filter) and (predicate := _pushed(plan.predicate)) is not plan.predicate:
        return replace(plan, predicate=predicate)
    if isinstance(plan, Join) and (conditions := _all_pushed(plan.conditions)):
        return replace(plan, conditions=conditions)
    return plan


def _pushed(test: Expr) -> Expr:
    match test:
        case Call("AND" | "OR", parts) if pushed := _all_pushed(parts):
            return replace(test, arguments=pushed)
        case Call("NOT", (inner,)):
            return _opposite(inner) or test
    return test


def _all_pushed(tests: tuple[Expr, ...]) -> tuple[Expr, ...] | None:
    """None if they stay as they are."""
    pushed = tuple(map(_pushed, tests))
    return None if all(a is b for a, b in zip(pushed, tests, strict=True)) else pushed


def _opposite(test: Expr) -> Expr | None:
    """None if it would be no easier to look up than NOT is."""
    match test:
        case Call("NOT", (inner,)):
            return _pushed(inner)
        case Call(name, sides) if name in _OPPOSITES and Column in map(type, sides):
            return replace(test, function=_OPPOSITES[name])
        case Call("AND" | "OR" as name, parts) if any(opposites := [*map(_opposite, parts)]):
            negated = [
                opposite or Call("NOT", (part,), truth_type((part,)))
                for part, opposite in zip(parts, opposites, strict=True)
            ]
            return Call("OR" if name == "AND" else "AND", tuple(negated), test.type)
    return None

"""Take the conditions that all the branches of an OR share out of it.

    SELECT * FROM a, b WHERE (a.k = b.k AND a.x = 1) OR (b.k = a.k AND b.y = 2)
    SELECT * FROM a, b WHERE a.k = b.k AND (a.x = 1 OR b.y = 2)

They can then be a join's key, or be pushed down to a table.
"""

from collections.abc import Hashable
from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import conjunction, operands, volatile
from noria.sql.plan import Filter, Join, Plan
from noria.values.expressions import Call, Expr


def factor_disjunctions(plan: Plan) -> Plan:
    plan = trees.map_children(plan, factor_disjunctions)
    if not isinstance(plan, Filter | Join):
        return plan
    tests = [test for condition in trees.expressions(plan) for test in operands(condition)]
    factored = [part for test in tests for part in _factored(test)]
    if len(factored) == len(tests) and all(a is b for a, b in zip(tests, factored, strict=True)):
        return plan
    if isinstance(plan, Filter):
        return replace(plan, predicate=conjunction(factored))
    return replace(plan, conditions=tuple(factored))


def _factored(test: Expr) -> list[Expr]:
    first, *others = operands(test, "OR")
    shared = {_either_way(part): part for part in operands(first)} if others else {}
    for branch in others:
        if not shared:
            break
        shared = {key: shared[key] for key in map(_either_way, operands(branch)) if key in shared}
    if not shared or volatile(test):
        return [test]
    rests = [[p for p in operands(b) if _either_way(p) not in shared] for b in (first, *others)]
    # A branch with nothing left is true whenever the shared conditions are.
    choice = [Call("OR", tuple(map(conjunction, rests)), test.type)] if all(rests) else []
    return [*shared.values(), *choice]


def _either_way(test: Expr) -> Hashable:
    """`a = b` is `b = a`."""
    is_equality = isinstance(test, Call) and test.function == "="
    return frozenset(test.arguments) if is_equality and isinstance(test, Call) else test

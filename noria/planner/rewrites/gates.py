"""Keep a subquery from running in a branch of CASE or COALESCE that is not taken.

    SELECT IF(s.open, (SELECT SUM(a * b) FROM v WHERE v.s = s.id), 0) FROM s
    SELECT IF(s.open, n, 0) FROM s
      LEFT JOIN LATERAL (SELECT SUM(a * b) AS n FROM v WHERE v.s = s.id HAVING s.open) ON TRUE

The condition is a *gate*, which other rewrites leave where it is. Only a subquery that may warn
or raise gets one, since any other is faster as a plain join.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import TRUE, columns_in, conjunction
from noria.planner.facts import is_dependent
from noria.sql.plan import Filter, Join, Plan, Recursive
from noria.values.branches import may_warn, only_if
from noria.values.expressions import Call, Expr, new_column, walk
from noria.values.numeric import MAX_DIGITS
from noria.values.types import BOOLEAN, Kind

_NEVER_RAISE = {
    *("=", "<=>", "<>", "<", "<=", ">", ">=", "BETWEEN", "IN", "IN LIST", "LIKE"),
    *("AND", "OR", "NOT", "IS NULL", "IS TRUE", "IS FALSE", "CASE", "COALESCE", "NULLIF", "GATE"),
    *(
        "FROM UTC",
        "COMPLETE DATE",
        "NEAREST DOUBLE",
        "CLOCK",
        "INTERVAL SIZE",
        "YEAR",
        "MONTH",
        "DAY",
        "CONCAT",
        "LOWER",
        "UPPER",
    ),
}


def gated(joined: Plan, input: Plan, conditions: Iterable[Expr]) -> Plan:
    """`joined` is `input` with a subquery joined to it, which rows reach on these conditions."""
    tests = list(conditions)
    if joined is input or not tests:
        return joined
    assert isinstance(joined, Join)
    left = gated(joined.left, input, tests)
    joined = joined if left is joined.left else replace(joined, left=left)
    return _with_gate(joined, tests) if _may_raise(joined.right) else joined


def _with_gate(join: Join, conditions: Sequence[Expr]) -> Join:
    if is_dependent(join) or columns_in(*conditions).isdisjoint(trees.ids(join.left)):
        gate = Call("GATE", (conjunction(conditions),), BOOLEAN)
        return Join(join.left, Filter(join.right, gate), outer=True)
    # Under a gate it would run again for each row. A NULL join key looks nothing up either.
    key = new_column(BOOLEAN)
    reached = Call("=", (only_if(conditions, TRUE), key), BOOLEAN)
    return Join(join.left, trees.extended(join.right, (key, TRUE)), (reached,), outer=True)


def _may_raise(plan: Plan) -> bool:
    return any(
        isinstance(node, Recursive)
        or not all(_is_safe(part) for root in trees.expressions(node) for part in walk(root))
        for node in trees.nodes(plan)
    )


def _is_safe(part: Expr) -> bool:
    match part:
        case _ if may_warn(part):
            return False
        case Call("+" | "-" | "*"):
            return part.type.kind is Kind.DECIMAL and part.type.length < MAX_DIGITS
        case Call("CAST" | "COERCE" | "DATE_ADD"):
            return part.type.kind is not Kind.JSON and part.type.name not in ("char", "binary")
    return not isinstance(part, Call) or part.function in _NEVER_RAISE

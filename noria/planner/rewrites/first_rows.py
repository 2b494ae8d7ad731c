"""Number only the rows that are kept, for the usual way of asking for each group's first few.

    SELECT * FROM (SELECT ..., ROW_NUMBER() OVER (PARTITION BY g ORDER BY x) AS n FROM t) w
    WHERE n <= 3

A new first row then changes three numbers, and not one for each row of its group.
"""

from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import operands
from noria.planner.facts import identity
from noria.sql.plan import Filter, Limit, Plan, Window
from noria.values.expressions import Call, Column, Constant, Expr
from noria.values.types import BIGINT

_MOST_ROWS = 1024


def number_first_rows(plan: Plan) -> Plan:
    plan = trees.map_children(plan, number_first_rows)
    if not isinstance(plan, Filter) or not isinstance(window := plan.input, Window):
        return plan
    # Without a key to break ties, the limit and the window might not agree on the first rows.
    if [call.function for call in window.calls] != ["ROW_NUMBER"] or not identity(window.input):
        return plan
    for test in operands(plan.predicate):
        if (count := _last_number(test, window.results[0])) is not None:
            first = Limit(window.input, window.order + window.ties, count, None, window.partition)
            return replace(plan, input=replace(window, input=first))
    return plan


def _last_number(test: Expr, number: Column) -> Constant | None:
    match test:
        case Call("=" | "<" | "<=", (column, Constant(int(most)))) if column == number:
            return Constant(most, BIGINT) if 0 < most <= _MOST_ROWS else None
    return None

"""Where a condition compares an indexed expression, let it compare the column that stores it."""

from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import conjunction, operands
from noria.sql.binder import bind_row_expression
from noria.sql.plan import Filter, Plan, Scan
from noria.values.expressions import Call, Column, Expr, substitute, walk
from noria.values.settings import Settings
from noria.values.types import Kind

_STORED_EXACTLY = (Kind.INTEGER, Kind.TEXT, Kind.BINARY, Kind.DATE, Kind.DATETIME)
_COMPARISONS = ("=", "<=>", "<", "<=", ">", ">=", "IN LIST", "LIKE")


def use_indexed_expressions(plan: Plan) -> Plan:
    match plan:
        case Filter(Scan() as scan, predicate) if stored := _stored_expressions(scan):
            tests = [_using(stored, test) for test in operands(predicate)]
            return Filter(scan, conjunction(tests))
    return trees.map_children(plan, use_indexed_expressions)


def _stored_expressions(scan: Scan) -> dict[Expr, Column]:
    table, stored = scan.table, {}
    by_slot = dict(zip(scan.slots, scan.columns, strict=True))
    for column in table.columns:
        if column.indexed and column.generated and column.type.kind in _STORED_EXACTLY:
            expression, _ = bind_row_expression(column.generated, table, Settings(table.database))
            read = [part for part in walk(expression) if isinstance(part, Column)]
            own = substitute(expression, {part: by_slot[part.id] for part in read})
            stored[own] = by_slot[column.slot]
    return stored


def _using(stored: dict[Expr, Column], test: Expr) -> Expr:
    if not isinstance(test, Call) or test.function not in _COMPARISONS:
        return test
    return replace(test, arguments=tuple([stored.get(each, each) for each in test.arguments]))

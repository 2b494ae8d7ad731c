"""Random window functions."""

from tests.generated.expressions import Term
from tests.generated.forms import WINDOW_AGGREGATES
from tests.generated.fragments import joined
from tests.generated.schemas import PLAIN, SORTABLE

_BOUNDS = [
    "UNBOUNDED PRECEDING",
    "2 PRECEDING",
    "1 PRECEDING",
    "CURRENT ROW",
    "1 FOLLOWING",
    "2 FOLLOWING",
    "UNBOUNDED FOLLOWING",
]


def ordering(random, terms):
    return joined(", ", [[term.sql, random.choice(["", "", " DESC"])] for term in terms])


def window(expressions, scope, identity):
    """Functions that depend on the order of ties are used only if `identity` can break them."""
    random = expressions.random
    order = [expressions.column(scope, PLAIN)]
    kind = random.choice(["rank", "whole", "range", *(["place", "rows", "pick"] * bool(identity))])
    frame = ""
    if kind == "rank":
        name = random.choice(["RANK", "DENSE_RANK", "PERCENT_RANK", "CUME_DIST"])
        call = Term(f"{name}()", "unsigned" if name in ("RANK", "DENSE_RANK") else "shown")
    elif kind == "place":
        column = expressions.column(scope, PLAIN)
        shifts = [["LAG(", column.sql, ")"], ["LEAD(", column.sql, ", 2)"]]
        numbers = [Term("ROW_NUMBER()", "unsigned"), Term("NTILE(3)", "unsigned")]
        call = random.choice(numbers + [Term(shift, column.family) for shift in shifts])
    elif kind == "pick":
        column = expressions.column(scope, PLAIN)
        name, rest = random.choice([("FIRST_VALUE", ""), ("LAST_VALUE", ""), ("NTH_VALUE", ", 2")])
        call, frame = (
            Term([name, "(", column.sql, rest, ")"], column.family),
            _frame(random, "ROWS"),
        )
    else:
        call = expressions.apply(WINDOW_AGGREGATES, scope.flat(), [*SORTABLE, "shown"], 0)
        expressions.merge_spellings([call])
        if kind == "rows":
            frame = _frame(random, "ROWS")
        elif kind == "range":
            order, frame = [expressions.column(scope, ["int"])], _frame(random, "RANGE")
        elif expressions.chance(0.5):
            order = []
    if kind in ("place", "rows", "pick"):
        order += identity
    partition = ["PARTITION BY ", expressions.column(scope).sql] if expressions.chance(0.7) else ""
    order_by = [" ORDER BY ", ordering(random, order)] if order else ""
    return Term([call.sql, " OVER (", partition, order_by, frame, ")"], call.family)


def _frame(random, unit):
    start = random.randrange(len(_BOUNDS) - 1)
    return f" {unit} BETWEEN {_BOUNDS[start]} AND {random.choice(_BOUNDS[max(start, 1) :])}"

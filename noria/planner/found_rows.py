"""SQL_CALC_FOUND_ROWS: how many rows a query would give with no LIMIT."""

from collections.abc import Callable, Iterable

from noria.sql.plan import Aggregate
from noria.sql.statements import Query
from noria.values.expressions import AggregateCall, new_column
from noria.values.types import BIGINT, Row


def counting(query: Query) -> Query:
    """A query for that number."""
    total = new_column(BIGINT)
    count = AggregateCall("COUNT", (), BIGINT)
    return Query(Aggregate(query.plan, (), (total,), (count,)), (total,))


def rows_found(shown: int, page: Row, count_all: Callable[[], Iterable[Row]]) -> int:
    """A page that is not full tells the number by itself. `page` is the LIMIT and the OFFSET."""
    count, offset = page
    if shown < count and (shown or not offset):
        return int(offset + shown)
    ((total,),) = count_all()
    return int(total)

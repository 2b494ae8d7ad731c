"""The tests' random queries and writes, on tables that are large enough for a bad plan to show."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from tests.generated.fragments import Literal, render, walk
from tests.generated.queries import QueryMaker
from tests.generated.schemas import TEXTS, Column, Table, random_tables
from tests.generated.writes import insert, random_write

ROWS, ROWS_PER_VALUE = 1000, 4
QUERIES, WRITES, ROUNDS = 25, 6, 16


def statements(seed: int, rows: int = ROWS) -> Iterator[str]:
    """In each round every query runs with new literals, after the same few writes."""
    random = Random(seed)
    tables = [_widened(table, rows) for table in random_tables(random)]
    yield f"CREATE DATABASE generated_{seed}"
    yield f"USE generated_{seed}"
    for table in tables:
        yield render(table.definition(), {})
        yield render(insert(random, table, rows), {})
        yield f"ANALYZE TABLE {table.name}"
    queries = [QueryMaker(random, tables, {}).statement().sql for _ in range(QUERIES)]
    writes = [render(random_write(random, tables), {}) for _ in range(WRITES)]
    for _ in range(ROUNDS):
        yield from (sql for sql in writes if "WHERE" in sql or not sql.startswith("DELETE"))
        for query in queries:
            places = [part for part in walk(query) if isinstance(part, Literal)]
            yield render(query, {place: _of_one_type(place).draw(random) for place in places})


def _of_one_type(place: Literal) -> Literal:
    """As an application's are. With other types the query would be planned as a new one."""
    alike = [value for value in place.values if type(value) is type(place.values[0])]
    return Literal(alike, place.most)


def _widened(table: Table, rows: int) -> Table:
    """With the tests' handful of values in a column, each join would be all but a product."""

    def widen(column: Column) -> Column:
        numbers = range(4 * rows if column.name == "id" else rows // ROWS_PER_VALUE)
        if column.family in ("int", "unsigned", "decimal", "double"):
            type = "INT" if column.type == "TINYINT" else column.type
            return replace(column, type=type, values=[*column.values, *numbers])
        if column.family in (*TEXTS, "digits"):
            return replace(column, values=[*column.values, *map(str, numbers)])
        return column

    return replace(table, columns=list(map(widen, table.columns)))

"""Spell out a view's outer `*`s, so that columns added or moved later leave the view as it is."""

from collections.abc import Callable

from noria.sql.commands.cursor import Cursor
from noria.sql.names import quote_name
from noria.sql.statements import ResultColumn, Select
from noria.values.settings import Settings

_MODIFIERS = ("ALL", "DISTINCT", "DISTINCTROW", "STRAIGHT_JOIN", "SQL_NO_CACHE")
_SET_OPERATORS = ("UNION", "EXCEPT", "INTERSECT")
_AFTER_FROM = (
    *("WHERE", "GROUP BY", "HAVING", "WINDOW", "ORDER BY", "LIMIT", "FOR UPDATE", "FOR SHARE"),
    *_SET_OPERATORS,
)


def without_stars(query: str, settings: Settings, bind: Callable[[str], Select]) -> str:
    """The query must be valid. A `*` means what `SELECT * FROM` the same tables binds to."""
    cursor = Cursor(query, settings)
    pieces, copied, common_tables = [], 0, ""
    while not cursor.at_end:
        if cursor.at("WITH"):
            common_tables = _common_tables(cursor)
        elif cursor.accept("SELECT"):
            for start, end, tables in _stars(cursor):
                star = query[start:end]
                columns = bind(f"{common_tables} SELECT {star} FROM {tables}").columns
                spelled = ", ".join(_reference(star[:-1], column) for column in columns)
                pieces += [query[copied:start], spelled]
                copied = end
            while not cursor.at_end and not cursor.accept(*_SET_OPERATORS):
                if not cursor.accept(",", ")"):
                    cursor.expression(*_SET_OPERATORS)
        else:
            cursor.advance()
    return "".join(pieces) + query[copied:]


def _common_tables(cursor: Cursor) -> str:
    first = cursor.position
    while cursor.position == first or cursor.accept(","):
        cursor.expression("AS")
        cursor.expect("AS")
        cursor.parenthesized_text()
    return cursor.text_since(first)


def _stars(cursor: Cursor) -> list[tuple[int, int, str]]:
    """Take a select list and its FROM clause. Gives where each `*` is, and that clause's text."""
    while cursor.accept(*_MODIFIERS):
        pass

    def item() -> tuple[int, int] | None:
        start = cursor.peek().start
        cursor.expression("FROM", *_AFTER_FROM)
        return (start, cursor.peek(-1).end) if cursor.peek(-1).keyword == "*" else None

    spans = cursor.separated(item)
    if not cursor.accept("FROM"):
        return []
    tables = ", ".join(cursor.separated(lambda: cursor.expression(*_AFTER_FROM)))
    return [(*span, tables) for span in spans if span]


def _reference(qualifier: str, column: ResultColumn) -> str:
    if not qualifier and column.table_alias:
        qualifier = quote_name(column.table_alias) + "."
    return qualifier + quote_name(column.name)

"""What MySQL 8.4 plainly gets wrong. Noria does not copy it, so the generators keep away from it.

An operand is a literal, or a column with its type.
"""

import re

from tests.generated.samples import ColumnType

_READS_A_TIME = re.compile(r"AS TIME|^(TIME|HOUR|SECOND|TIME_TO_SEC)\(")
_DERIVED_TABLE = re.compile(r"(\)|\b[vw]\d+) x\d+\b")
_TEMPORAL = {"date", "time"}
_NUMERIC = {"integer", "decimal", "double", "year", "bit"}
_TEXTS = {"text", "enum", "set", "json"}


def opening_handlers(table):
    """A query for a new table, after which MySQL has as many handlers on it as any write needs.

    When InnoDB opens another, it may read the AUTO_INCREMENT counter again from the table's root
    page, which remembers the id of a row that was refused. An id is then skipped by chance.
    """
    return "SELECT 1 FROM " + ", ".join(f"{table} x{number}" for number in range(6))


def without_derived_key(column, source):
    """What a subquery of IN selects, given the text of its FROM.

    If MySQL can look the column up by a key that it makes for a derived table or a view, it forgets
    the subquery's WHERE. NOT IN then drops rows although the subquery is empty.
    """
    return ["COALESCE(", column, ")"] if _DERIVED_TABLE.search(source) else column


def literal_type(literal):
    if literal.startswith(("DATE", "TIMESTAMP")):
        kind = "date"
    elif literal.startswith("TIME"):
        kind = "time"
    elif literal.endswith("'"):
        kind = "text" if literal.startswith("'") else "binary"
    else:
        kind = "double" if "e" in literal else "decimal" if "." in literal else "integer"
    return ColumnType("", "null" if literal == "NULL" else kind, [literal])


def meets_bug(form, types):
    """`types` are those of the form's operands. A literal's has no `sql`."""
    first, kinds = types[0], {type.kind for type in types}
    literals = {literal for type in types for literal in type.literals}
    if _READS_A_TIME.search(form):
        # It reads 2**64 - 1 as -1, the year of an ISO 8601 datetime as 00:20:24, and a small
        # negative number as -00:00:00.
        return not literals.isdisjoint(
            {"18446744073709551615", "'2024-01-31T10:20:30'", "-0.4", "-0.25"}
        )
    if first.kind == "time" and first.sql and form in ("(-({0}))", "CAST({0} AS JSON)"):
        return True  # It negates 00:00:00 to -0, and its JSON drops the days of 100:00:01.
    if "x'ff'" in literals and kinds & _TEXTS and not form.startswith("CONCAT"):
        # IF sends the byte as if it were UTF-8. A comparison has no one answer: it fails when it
        # tests a row, but not when it looks in an index.
        return True
    if form.startswith("NULLIF") and not first.sql:
        # It converts a literal to the column's type in place, so NULLIF('é', n) gives 0.
        return types[1].kind in {*_TEMPORAL, "year"} or "BIGINT" in types[1].sql
    if "BETWEEN" in form:
        # It compares one bound's packed form as a number: February 29 is then before January 31.
        bounds = {type.kind for type in types[1:] if not type.sql}
        return bool(first.sql and first.kind in _TEMPORAL and bounds and kinds & _NUMERIC)
    if form.startswith("IF"):
        # It has no one answer: IF(0, 2.5, 70) is 70, but 70.0 if it passes a temporary table.
        branches = {type.kind for type in types[1:]}
        return "decimal" in branches and branches <= _NUMERIC - {"double"}
    return False

"""LOAD DATA LOCAL INFILE."""

from dataclasses import dataclass
from typing import NamedTuple

from noria import errors
from noria.errors.writes import WRONG_FIELD_TERMINATORS
from noria.sql.commands.cursor import Cursor, TokenKind
from noria.sql.names import TableName
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class FileFormat:
    field_end: str = "\t"
    quote: str = ""
    escape: str = "\\"
    line_start: str = ""
    line_end: str = "\n"


class Destination(NamedTuple):
    """Where a field goes: a column, or a user variable."""

    name: str
    is_variable: bool


@dataclass(frozen=True, slots=True)
class LoadData(Command):
    path: str
    table: TableName
    replace: bool
    ignore: bool
    charset: str | None
    format: FileFormat
    skipped_lines: int
    destinations: tuple[Destination, ...]
    assignments: tuple[tuple[str, str], ...]
    """Each column's name, and the text of its expression."""


def parse_load_data(cursor: Cursor) -> Command | None:
    if cursor.at("LOAD XML"):
        raise errors.NOT_SUPPORTED("LOAD XML")
    if not cursor.accept("LOAD DATA"):
        return None
    cursor.accept("LOW_PRIORITY", "CONCURRENT")
    if not cursor.accept("LOCAL"):
        raise errors.NOT_SUPPORTED("LOAD DATA from the server's disk; use LOAD DATA LOCAL")
    cursor.expect("INFILE")
    path = cursor.string()
    on_duplicate = cursor.accept("REPLACE", "IGNORE")
    cursor.expect("INTO TABLE")
    table = cursor.table_name()
    charset = cursor.name_or_string() if cursor.accept("CHARACTER SET", "CHARSET") else None
    file_format = _file_format(cursor)
    skipped_lines = 0
    if cursor.accept("IGNORE"):
        skipped_lines = cursor.number()
        cursor.expect("LINES", "ROWS")
    destinations: tuple[Destination, ...] = ()
    if not cursor.accept("( )") and cursor.at("("):
        destinations = cursor.parenthesized(lambda: _destination(cursor))
    assignments = cursor.separated(lambda: _assignment(cursor)) if cursor.accept("SET") else ()
    cursor.expect_end()
    return LoadData(
        path,
        table,
        on_duplicate == "REPLACE",
        on_duplicate == "IGNORE",
        charset,
        file_format,
        skipped_lines,
        destinations,
        assignments,
    )


_FIELD_OPTIONS = {
    "TERMINATED BY": "field_end",
    "OPTIONALLY ENCLOSED BY": "quote",
    "ENCLOSED BY": "quote",
    "ESCAPED BY": "escape",
}
_LINE_OPTIONS = {"STARTING BY": "line_start", "TERMINATED BY": "line_end"}


def _file_format(cursor: Cursor) -> FileFormat:
    given = {}
    for keywords, options in ((("FIELDS", "COLUMNS"), _FIELD_OPTIONS), (("LINES",), _LINE_OPTIONS)):
        if cursor.accept(*keywords):
            option: str | None = cursor.expect(*options)
            while option:
                given[options[option]] = _separator(cursor)
                option = cursor.accept(*options)
    file_format = FileFormat(**given)
    if len(file_format.quote) > 1 or len(file_format.escape) > 1:
        raise WRONG_FIELD_TERMINATORS("ENCLOSED BY and ESCAPED BY take one character")
    if not file_format.field_end or not file_format.line_end:
        raise errors.NOT_SUPPORTED("LOAD DATA with an empty terminator")
    if file_format.field_end == file_format.line_end:
        raise WRONG_FIELD_TERMINATORS("fields and lines need different terminators")
    return file_format


def _separator(cursor: Cursor) -> str:
    token = cursor.peek()
    if token.kind is not TokenKind.BYTES or "x" not in token.value[:2].lower():
        return cursor.string()
    digits = cursor.advance().value[2:].rstrip("'")
    return bytes.fromhex(digits.zfill(len(digits) + len(digits) % 2)).decode(errors="replace")


def _destination(cursor: Cursor) -> Destination:
    if cursor.accept("@"):
        return Destination(cursor.name_or_string(), True)
    return Destination(cursor.table_name().name, False)


def _assignment(cursor: Cursor) -> tuple[str, str]:
    column = cursor.table_name().name
    cursor.expect("=", ":=")
    return column, cursor.expression()

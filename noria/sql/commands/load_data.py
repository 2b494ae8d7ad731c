"""LOAD DATA LOCAL INFILE."""

from dataclasses import dataclass
from typing import NamedTuple

from noria import errors
from noria.errors.writes import WRONG_FIELD_TERMINATORS
from noria.sql.names import TableName
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import not_built, parses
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


not_built("LOAD XML")


@parses("LOAD DATA")
def _load_data(parser: Parser) -> Command:
    parser.accept("LOW_PRIORITY", "CONCURRENT")
    if not parser.accept("LOCAL"):
        raise errors.NOT_SUPPORTED("LOAD DATA from the server's disk; use LOAD DATA LOCAL")
    parser.expect("INFILE")
    path = parser.string()
    on_duplicate = parser.accept("REPLACE", "IGNORE")
    parser.expect("INTO TABLE")
    table = parser.table_name()
    charset = parser.name_or_string() if parser.accept("CHARACTER SET", "CHARSET") else None
    file_format = _file_format(parser)
    skipped_lines = 0
    if parser.accept("IGNORE"):
        skipped_lines = parser.number()
        parser.expect("LINES", "ROWS")
    destinations: tuple[Destination, ...] = ()
    if not parser.accept("( )") and parser.at("("):
        destinations = parser.parenthesized(lambda: _destination(parser))
    assignments = parser.separated(lambda: _assignment(parser)) if parser.accept("SET") else ()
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


def _file_format(parser: Parser) -> FileFormat:
    given = {}
    for keywords, options in ((("FIELDS", "COLUMNS"), _FIELD_OPTIONS), (("LINES",), _LINE_OPTIONS)):
        if parser.accept(*keywords):
            option: str | None = parser.expect(*options)
            while option:
                given[options[option]] = parser.string_or_bits()
                option = parser.accept(*options)
    file_format = FileFormat(**given)
    if len(file_format.quote) > 1 or len(file_format.escape) > 1:
        raise WRONG_FIELD_TERMINATORS("ENCLOSED BY and ESCAPED BY take one character")
    if not file_format.field_end or not file_format.line_end:
        raise errors.NOT_SUPPORTED("LOAD DATA with an empty terminator")
    if file_format.field_end == file_format.line_end:
        raise WRONG_FIELD_TERMINATORS("fields and lines need different terminators")
    return file_format


def _destination(parser: Parser) -> Destination:
    if parser.at("@"):
        return Destination(parser.user_variable(), True)
    return Destination(parser.table_name().name, False)


def _assignment(parser: Parser) -> tuple[str, str]:
    column = parser.table_name().name
    parser.expect("=", ":=")
    start = parser.position
    parser.parse_stored_value()
    return column, parser.text_since(start)

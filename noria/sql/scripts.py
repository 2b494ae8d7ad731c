"""Cuts a request that has several statements, some of which may hold semicolons of their own."""

from noria.errors import SqlError
from noria.sql.commands.programs import KINDS
from noria.sql.literal_values import LiteralReader
from noria.sql.literals import split_statements
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_statement
from noria.values.settings import Settings

_KINDS = [kind.encode() for kind in KINDS]


def statements_in(sql: bytes, settings: Settings) -> list[bytes]:
    pieces, statements, start = split_statements(sql, settings), [], 0
    while start < len(pieces):
        count, words = 1, pieces[start].upper()
        if b"CREATE" in words and any(kind in words for kind in _KINDS):
            count = _pieces_of_definition(pieces, start, LiteralReader(settings))
        statements.append(b";".join(pieces[start : start + count]))
        start += count
    return statements


def _pieces_of_definition(pieces: list[bytes], start: int, reader: LiteralReader) -> int:
    """Only the parser can tell where a body ends. It is given ever more, until that is enough."""
    given = 1
    while (semicolons := _semicolons_in_first(pieces[start : start + given], reader)) is None:
        if start + given >= len(pieces):
            return given  # it fails when it is run, and nothing after it runs
        given *= 4
    return semicolons + 1


def _semicolons_in_first(pieces: list[bytes], reader: LiteralReader) -> int | None:
    try:
        parser = Parser(Source.of_bytes(b";".join(pieces), reader))
        parse_statement(parser)
    except (SqlError, RecursionError):
        return None
    return parser.semicolons_taken()

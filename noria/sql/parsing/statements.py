"""Chooses the function that parses a statement. A command registers its own, by its opening words:

@parses("DROP CACHE")
def _drop_cache(parser: Parser) -> Command:
    return DropCache(parser.identifier())
"""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.errors.queries import TOO_DEEP
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.parsing.syntax import Syntax
from noria.sql.parsing.writes import parse_delete, parse_insert, parse_update
from noria.sql.statements import Command

T = TypeVar("T")
CommandParser: TypeAlias = Callable[[Parser], Command]

_COMMANDS: dict[str, dict[str, CommandParser]] = {}
"""By first word, and then by opening, longest first: SET PASSWORD is tried before SET."""


def parses(*openings: str) -> Callable[[CommandParser], CommandParser]:
    """The function is called once the opening has been taken."""

    def register(parse: CommandParser) -> CommandParser:
        for opening in openings:
            first = opening.split()[0]
            known = _COMMANDS.get(first, {})
            assert opening not in known, f"{opening} has a parser already"
            both = {**known, opening: parse}
            _COMMANDS[first] = {each: both[each] for each in sorted(both, key=len, reverse=True)}
        return parse

    return register


def not_built(*openings: str, feature: str = "") -> None:
    """Statements of MySQL's that get error 1235, which names the feature or else the opening."""

    def refusal(name: str) -> CommandParser:
        def refuse(_: Parser) -> Command:
            raise NOT_SUPPORTED(name)

        return refuse

    for opening in openings:
        parses(opening)(refusal(feature or opening))


def opening_words() -> set[str]:
    openings = (opening for known in _COMMANDS.values() for opening in known)
    return {word for opening in openings for word in opening.split()}


def parse_statement(parser: Parser) -> Syntax | Command:
    """It stops where the statement does, so that one statement can hold others."""
    if openings := _COMMANDS.get(parser.keyword):
        return openings[parser.expect(*openings)](parser)
    return parse_query_or_write(parser)


def parse_query_or_write(parser: Parser) -> Syntax:
    if parser.keyword in ("INSERT", "REPLACE"):
        return parse_insert(parser)
    common_tables = parser.parse_common_tables()
    if parser.keyword == "UPDATE":
        return parse_update(parser, common_tables)
    if parser.keyword == "DELETE":
        return parse_delete(parser, common_tables)
    if not (parser.at_query or parser.at("(")):
        raise parser.error("expected a statement")
    return parser.parse_select_statement(common_tables)


def statement_text(parser: Parser) -> str:
    """Parses a query or a write inside a command, and gives it as it was written."""
    start = parser.position
    parse_query_or_write(parser)
    return parser.text_since(start)


def parse_whole(source: Source, parse: Callable[[Parser], T]) -> T:
    """What `parse` reads, which must be all of the text."""
    parser = Parser(source)
    try:
        parsed = parse(parser)
    except RecursionError:
        raise TOO_DEEP() from None
    parser.expect_end()
    return parsed


def parse_expression(source: Source) -> exp.Expr:
    return parse_whole(source, Parser.parse_expression)

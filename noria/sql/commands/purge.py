"""PURGE BINARY LOGS. The change log stands for MySQL's binary log, and a commit for its file."""

from dataclasses import dataclass

from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class PurgeTo(Command):
    commit: str


@dataclass(frozen=True, slots=True)
class PurgeBefore(Command):
    time: str
    """An expression."""


@parses("PURGE")
def _purge(parser: Parser) -> Command:
    parser.expect("BINARY LOGS")
    if parser.expect("TO", "BEFORE") == "TO":
        return PurgeTo(parser.string())
    return PurgeBefore(parser.expression_text())

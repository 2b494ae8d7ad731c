"""SIGNAL, RESIGNAL and GET DIAGNOSTICS."""

from collections.abc import Mapping
from dataclasses import dataclass

from noria.errors import programs as errors
from noria.sql.commands.program_syntax import ConditionKey, Target
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command

CONDITION_ITEMS = (
    "CLASS_ORIGIN",
    "SUBCLASS_ORIGIN",
    "MESSAGE_TEXT",
    "MYSQL_ERRNO",
    "CONSTRAINT_CATALOG",
    "CONSTRAINT_SCHEMA",
    "CONSTRAINT_NAME",
    "CATALOG_NAME",
    "SCHEMA_NAME",
    "TABLE_NAME",
    "COLUMN_NAME",
    "CURSOR_NAME",
)


@dataclass(frozen=True, slots=True)
class RaiseCondition(Command):
    """SIGNAL, or with `again` RESIGNAL, which alone may leave out the SQLSTATE."""

    again: bool
    sqlstate: str | None
    items: Mapping[str, str]
    """The text of each value."""


@dataclass(frozen=True, slots=True)
class GetDiagnostics(Command):
    stacked: bool
    number: str | None
    """An expression for the condition's number, or None for items of the whole statement."""
    items: tuple[tuple[Target, str], ...]


@parses("SIGNAL", "RESIGNAL")
def _signal(parser: Parser) -> Command:
    return signal(parser, {})


def signal(parser: Parser, conditions: Mapping[str, ConditionKey]) -> RaiseCondition:
    again, state = parser.peek(-1) == "RESIGNAL", None
    if not (again and (parser.at_end or parser.at("SET"))):
        key = condition(parser, conditions)
        if isinstance(key, int):
            raise errors.SIGNAL_NEEDS_SQLSTATE()
        state = key
    items: dict[str, str] = {}
    while parser.accept("," if items else "SET"):
        item = parser.expect(*CONDITION_ITEMS, what="an item such as MESSAGE_TEXT")
        if item in items:
            raise errors.DUPLICATE_SIGNAL_ITEM(item)
        parser.expect("=")
        items[item] = parser.expression_text()
    return RaiseCondition(again, state, items)


def condition(parser: Parser, conditions: Mapping[str, ConditionKey]) -> ConditionKey:
    """A SQLSTATE, or the name of a declared condition."""
    if parser.accept("SQLSTATE VALUE", "SQLSTATE"):
        state = parser.string()
        is_plain = state.isascii() and state.isalnum() and state == state.upper()
        if len(state) != 5 or not is_plain or state.startswith("00"):
            raise errors.BAD_SQLSTATE(state)
        return state
    if (name := parser.name()).lower() not in conditions:
        raise errors.NO_SUCH_CONDITION(name)
    return conditions[name.lower()]


@parses("GET DIAGNOSTICS", "GET CURRENT DIAGNOSTICS", "GET STACKED DIAGNOSTICS")
def _get_diagnostics(parser: Parser) -> Command:
    stacked, number = parser.peek(-2) == "STACKED", None
    if parser.accept("CONDITION"):
        start = parser.position
        parser.advance()
        number = parser.text_since(start)
    names = ("NUMBER", "ROW_COUNT") if number is None else (*CONDITION_ITEMS, "RETURNED_SQLSTATE")

    def item() -> tuple[Target, str]:
        target = parser.variable()
        parser.expect("=")
        return target, parser.expect(*names)

    return GetDiagnostics(stacked, number, parser.separated(item))

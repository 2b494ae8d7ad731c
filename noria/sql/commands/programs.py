"""The statements that define, show and call triggers and stored routines."""

from dataclasses import dataclass
from typing import Any

from noria.errors import NOT_SUPPORTED
from noria.errors import programs as errors
from noria.sql.commands import schema_elements
from noria.sql.commands.program_body import BodyParser
from noria.sql.commands.program_syntax import Target
from noria.sql.commands.schema_syntax import ColumnDefinition
from noria.sql.commands.variables import Source, value_source
from noria.sql.names import TableName
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command

KINDS = "PROCEDURE", "FUNCTION", "TRIGGER"
_DATA_ACCESS = "CONTAINS SQL", "NO SQL", "READS SQL DATA", "MODIFIES SQL DATA"


@dataclass(frozen=True, slots=True)
class CreateRoutine(Command):
    kind: str
    name: TableName
    if_not_exists: bool
    definer: tuple[str, str] | None
    parameters: tuple[tuple[str, ColumnDefinition], ...]
    """Each with its mode: IN, OUT or INOUT."""
    parameter_text: str
    returns: ColumnDefinition | None
    characteristics: dict[str, Any]
    """By the name of the routine's field."""
    body: str


@dataclass(frozen=True, slots=True)
class AlterRoutine(Command):
    kind: str
    name: TableName
    characteristics: dict[str, Any]


@dataclass(frozen=True, slots=True)
class DropRoutine(Command):
    kind: str
    name: TableName
    if_exists: bool


@dataclass(frozen=True, slots=True)
class CreateTrigger(Command):
    name: TableName
    if_not_exists: bool
    definer: tuple[str, str] | None
    timing: str
    event: str
    table: TableName
    order: tuple[str, str] | None
    """FOLLOWS or PRECEDES, and the other trigger."""
    body: str


@dataclass(frozen=True, slots=True)
class DropTrigger(Command):
    name: TableName
    if_exists: bool


@dataclass(frozen=True, slots=True)
class ShowCreateProgram(Command):
    kind: str
    name: TableName


@dataclass(frozen=True, slots=True)
class Argument:
    source: Source | int
    """A number is the position of one of the template's parameters."""
    target: Target | None
    """Set if it is a variable, and so can take the value of an OUT parameter."""


@dataclass(frozen=True, slots=True)
class CallProcedure(Command):
    name: TableName
    arguments: tuple[Argument, ...]


def create_program(parser: Parser, definer: tuple[str, str] | None) -> Command:
    """What follows CREATE and any DEFINER."""
    kind = parser.expect(*KINDS)
    if parser.source.scope is not None:
        raise errors.NESTED_DEFINITION(kind)
    if_not_exists = parser.accept("IF NOT EXISTS") is not None
    name = parser.table_name()
    if kind == "TRIGGER":
        return _create_trigger(parser, name, if_not_exists, definer)
    if parser.at("RETURNS"):
        raise NOT_SUPPORTED("loadable functions")
    opening = parser.position
    parser.expect("(")
    parameters = () if parser.at(")") else parser.separated(lambda: _parameter(parser, kind))
    parser.expect(")")
    text, names, returns = parser.text_since(opening)[1:-1], dict[str, None](), None
    for _, parameter in parameters:
        if parameter.name.lower() in names:
            raise errors.DUPLICATE_PARAMETER(parameter.name)
        names[parameter.name.lower()] = None
    if kind == "FUNCTION":
        parser.expect("RETURNS")
        returns = schema_elements.data_type(parser, name.name)
    characteristics, start = _characteristics(parser, True), parser.position
    (body := BodyParser(parser, kind, list(names))).parse()
    if returns is not None and not body.has_return:
        raise errors.NO_RETURN(name.name)
    return CreateRoutine(
        kind,
        name,
        if_not_exists,
        definer,
        parameters,
        text,
        returns,
        characteristics,
        _body_since(parser, start),
    )


def _body_since(parser: Parser, start: int) -> str:
    return parser.source.with_comments(parser.text_since(start))


def _parameter(parser: Parser, kind: str) -> tuple[str, ColumnDefinition]:
    mode = parser.accept("IN", "OUT", "INOUT") if kind == "PROCEDURE" else None
    return mode or "IN", schema_elements.data_type(parser, parser.name())


def _characteristics(parser: Parser, is_new: bool) -> dict[str, Any]:
    found: dict[str, Any] = {}
    while True:
        if parser.accept("COMMENT"):
            found["comment"] = parser.string()
        elif parser.accept("SQL SECURITY"):
            found["security"] = parser.expect("DEFINER", "INVOKER")
        elif access := parser.accept(*_DATA_ACCESS):
            found["data_access"] = access
        elif is_new and (phrase := parser.accept("DETERMINISTIC", "NOT DETERMINISTIC")):
            found["deterministic"] = phrase == "DETERMINISTIC"
        elif not parser.accept("LANGUAGE"):
            return found
        elif not parser.accept("SQL"):
            raise NOT_SUPPORTED("routines in a language other than SQL")


def _create_trigger(
    parser: Parser, name: TableName, if_not_exists: bool, definer: tuple[str, str] | None
) -> Command:
    timing, event = parser.expect("BEFORE", "AFTER"), parser.expect("INSERT", "UPDATE", "DELETE")
    parser.expect("ON")
    table = parser.table_name()
    parser.expect("FOR EACH ROW")
    word = parser.accept("FOLLOWS", "PRECEDES")
    order, start = (word, parser.name_or_string()) if word else None, parser.position
    BodyParser(parser, "TRIGGER", timing=timing).parse()
    body = _body_since(parser, start)
    return CreateTrigger(name, if_not_exists, definer, timing, event, table, order, body)


def _routine_kind(parser: Parser) -> str:
    if parser.source.scope is not None:
        raise errors.NESTED_DROP(parser.peek(-1))
    return parser.peek(-1)


@parses("ALTER PROCEDURE", "ALTER FUNCTION")
def _alter_routine(parser: Parser) -> Command:
    return AlterRoutine(_routine_kind(parser), parser.table_name(), _characteristics(parser, False))


@parses("DROP PROCEDURE", "DROP FUNCTION")
def _drop_routine(parser: Parser) -> Command:
    kind, if_exists = _routine_kind(parser), parser.accept("IF EXISTS") is not None
    return DropRoutine(kind, parser.table_name(), if_exists)


@parses("DROP TRIGGER")
def _drop_trigger(parser: Parser) -> Command:
    if_exists = parser.accept("IF EXISTS") is not None
    return DropTrigger(parser.table_name(), if_exists)


@parses(*(f"SHOW CREATE {kind}" for kind in KINDS))
def _show_create(parser: Parser) -> Command:
    return ShowCreateProgram(parser.peek(-1), parser.table_name())


@parses("CALL")
def _call(parser: Parser) -> Command:
    name = parser.table_name()
    if parser.accept("( )") or not parser.at("("):
        return CallProcedure(name, ())
    return CallProcedure(name, parser.parenthesized(lambda: _argument(parser)))


def _argument(parser: Parser) -> Argument:
    if not parser.source.constant and parser.at("?"):
        return Argument(parser.literal().index, None)
    start, scope = parser.position, parser.source.scope
    target = parser.user_variable() if parser.at("@") else parser.accept_local_variable()
    if not parser.at(",", ")") or (scope is not None and target in scope.read_only):
        target = None
    parser.position = start
    return Argument(value_source(parser), target)

"""Binds calls of functions."""

import json
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace

from sqlglot import exp

from noria.errors import NOT_SUPPORTED, SqlError
from noria.errors.programs import ARGUMENT_COUNT
from noria.errors.queries import NO_DEFAULT
from noria.errors.values import INCORRECT_VALUE, NO_SUCH_FUNCTION, WRONG_ARGUMENT_COUNT
from noria.schema import TableColumn
from noria.sql.binding.aggregates import bind_aggregate, bind_any_value, bind_grouping
from noria.sql.binding.casts import cast_type
from noria.sql.binding.context import BindingContext
from noria.sql.binding.nodes import column_name, literal_of, misplaced, without_parentheses
from noria.sql.binding.operands import NULL, constant
from noria.sql.binding.scope import Block, Clause
from noria.sql.binding.trees import is_repeatable
from noria.sql.literal_values import introduced_charset
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_expression
from noria.sql.parsing.syntax import TypeName
from noria.sql.statements import SessionValue, StoredCall, routine_privilege
from noria.values import types
from noria.values.aggregation.aggregates import is_aggregate
from noria.values.coercion.casts import cast, text_length
from noria.values.compiler import evaluate
from noria.values.evaluation import apart
from noria.values.expressions import Call, Constant, Expr, walk
from noria.values.functions import call, constant_arguments, is_function, is_volatile, needs
from noria.values.functions.json_table import ERROR, Fallback
from noria.values.functions.results import byte_length, sized
from noria.values.settings import Settings
from noria.values.temporal import datetimes
from noria.values.types import Kind, Value

_NAME = types.varchar(288, "utf8mb3_general_ci")
_SESSION_FUNCTIONS = {
    "DATABASE": ("DATABASE", _NAME),
    "SCHEMA": ("DATABASE", _NAME),
    "USER": ("USER", _NAME),
    "SESSION_USER": ("USER", _NAME),
    "SYSTEM_USER": ("USER", _NAME),
    "CURRENT_USER": ("CURRENT_USER", _NAME),
    "CONNECTION_ID": ("CONNECTION_ID", types.UNSIGNED_BIGINT),
    "LAST_INSERT_ID": ("LAST_INSERT_ID", types.UNSIGNED_BIGINT),
    "FOUND_ROWS": ("FOUND_ROWS", types.BIGINT),
    "ROW_COUNT": ("ROW_COUNT", types.BIGINT),
}
_NEEDED_TYPES = {"now": replace(types.datetime(6), nullable=False), "session": types.NULL}
_DATE_ARITHMETIC = {
    "DATE_ADD": "DATE_ADD",
    "ADDDATE": "DATE_ADD",
    "DATE_SUB": "DATE_SUB",
    "SUBDATE": "DATE_SUB",
}
_STORED_FUNCTIONS = "STORED FUNCTION", "DETERMINISTIC FUNCTION"


def make_call(
    name: str, arguments: Sequence[Expr], block: Block, options: tuple[Hashable, ...] = ()
) -> Expr:
    if name == "UNIX_TIMESTAMP" and arguments:
        # It reads the clock only when it has no argument, and so can be cached when it has one.
        arguments = (Constant(None, _NEEDED_TYPES["now"]), *arguments)
    elif need := needs(name):
        supplied = block.context.session_parameter(SessionValue(need), _NEEDED_TYPES[need])
        arguments = (supplied, *arguments)
    block.context.builtins.add(name)
    if name in _STORED_FUNCTIONS:
        block.context.stored_function_calls += 1
    else:
        block.context.volatile_calls += is_volatile(name)
    return call(name, tuple(arguments), block.settings, options)


def current_date(context: BindingContext, settings: Settings) -> Expr:
    now = context.session_parameter(SessionValue("now"), _NEEDED_TYPES["now"])
    return call("CURDATE", (now,), settings)


def json_fallback(fallback: tuple[str, ...], is_json: bool = True) -> Fallback:
    """JSON_TABLE's DEFAULT is a document, but JSON_VALUE's is a value of the returned type."""
    text = fallback[-1] if is_json else json.dumps(fallback[-1])
    return {"NULL": None, "ERROR": ERROR}.get(fallback[0], text)


def add_interval(name: str, date: exp.Expr, interval: exp.Expr, block: Block) -> Expr:
    return bind_function(name, [date, interval.this], (interval.args["unit"],), block)


def bind_function(
    name: str, nodes: Sequence[exp.Expr], options: tuple[Hashable, ...], block: Block
) -> Expr:
    constants = constant_arguments(name)
    arguments = []
    for position, node in enumerate(nodes):
        if position in constants and not block.pins_literals:
            block.pins_literals = True
            arguments.append(_folded(block.bind(node)))
            block.pins_literals = False
        else:
            arguments.append(block.bind(node))
    return make_call(name, arguments, block, options)


def _folded(argument: Expr) -> Expr:
    """An integer such as the -1 of ROUND(x, -1) as one constant, so that it can decide a type."""
    if argument.type.kind is not Kind.INTEGER or not is_repeatable(argument):
        return argument
    if all(isinstance(part, Call | Constant) for part in walk(argument)):
        with suppress(SqlError), apart(is_strict=True):  # it may be in a branch that is not taken
            return Constant(evaluate(argument), argument.type)
    return argument


def bind_call(node: exp.Expr, block: Block) -> Expr:
    if not isinstance(node.this, str):
        return _bind_stored_function(node, block)
    name, nodes, options = node.this, node.expressions, node.args["options"]
    if name in _SPECIAL:
        return _SPECIAL[name](name, nodes, options, block)
    if is_aggregate(name):
        return bind_aggregate(node, block)
    if not is_function(name) and "parts" in node.args:
        return _bind_stored_function(node, block)
    return bind_function(name, nodes, options, block)


def _bind_stored_function(node: exp.Expr, block: Block) -> Expr:
    *qualifier, name = node.args["parts"]
    context, definer = block.context, block.environment.definer
    database = ".".join(qualifier) or block.settings.database or ""
    routine = context.relations.routine("FUNCTION", database, name)
    if routine is None:
        raise NO_SUCH_FUNCTION(f"{database}.{name}" if database else name)
    need = routine_privilege("EXECUTE", "FUNCTION", database, name)
    context.needs.append(replace(need, definer=definer))
    context.names.add((database, need.table))
    arguments = [block.bind(argument) for argument in node.expressions]
    if len(arguments) != len(routine.parameters):
        raise ARGUMENT_COUNT("FUNCTION", routine.full_name, len(routine.parameters), len(arguments))
    # In a condition, a deterministic function of constants can be the key of a lookup.
    is_key = routine.deterministic and block.clause in (Clause.WHERE, Clause.ON)
    option = StoredCall(routine, tuple(argument.type for argument in arguments), definer)
    function = "DETERMINISTIC FUNCTION" if is_key else "STORED FUNCTION"
    return block.in_time_zone(make_call(function, arguments, block, (option,)))


def _only(name: str, nodes: list[exp.Expr]) -> exp.Expr:
    if len(nodes) != 1:
        raise WRONG_ARGUMENT_COUNT(name)
    return nodes[0]


def _column_argument(name: str, nodes: list[exp.Expr]) -> tuple[str, ...]:
    node = without_parentheses(_only(name, nodes))
    if type(node) is not exp.Column:
        raise misplaced(f"{name} takes a column")
    return column_name(node)


def bind_default(column: TableColumn, block: Block) -> Expr:
    if (default := column.default_in(block.settings.time_zone)) is None:
        if not (column.type.nullable or column.auto_increment):
            raise NO_DEFAULT(column.name)
        return NULL
    value = block.bind(parse_expression(Source.of_text(default)))
    return cast(value, column.type, block.settings.allowing_any_date())


def bind_temporal_literal(node: exp.Expr, block: Block) -> Expr:
    kind, text, settings = node.args["kind"], node.this, block.settings
    value: Value = datetimes.parse_time(text) if kind == "TIME" else None
    if kind != "TIME":
        value = datetimes.parse_datetime(text, mode=settings.temporal_mode)
    has_time = ":" in text or len(text.strip()) > 10
    if value is None or (kind != "TIME" and has_time != (kind == "TIMESTAMP")):
        if node.args.get("or_text"):
            return constant(text, settings)
        raise INCORRECT_VALUE(kind.replace("TIMESTAMP", "DATETIME"), text)
    scale = min(len(text.rpartition(":")[2].partition(".")[2]), 6)
    type = {"DATE": types.DATE, "TIME": types.time(scale)}.get(kind, types.datetime(scale))
    value = evaluate(cast(constant(text, settings), type, settings))
    return Constant(value, replace(type, nullable=False))


def bind_cast(node: exp.Expr, block: Block) -> Expr:
    value, type = block.bind(node.this), cast_type(node.args["to"], block.settings)
    if type.name in ("varchar", "varbinary"):  # it has no length of its own
        type = sized(type, (text_length if type.collation else byte_length)(value.type))
    return cast(value, type, block.settings)


def bind_collate(node: exp.Expr, block: Block) -> Expr:
    value, literal = block.bind(node.this), literal_of(node.this)
    if literal and literal.value_type is str and (named := introduced_charset(literal.spelling())):
        # The collation must be one of the character set that a literal such as _latin1'a' names.
        value = make_call("CONVERT USING", [value], block, (named,))
    return make_call("COLLATE", [value], block, (node.args["collation"],))


def bind_json_path(node: exp.Expr, block: Block) -> Expr:
    """`column -> path` and `column ->> path`."""
    path = constant(node.args["path"], block.settings)
    value = block.call("JSON_EXTRACT", block.bind(node.this), path)
    return block.call("JSON_UNQUOTE", value) if type(node) is exp.JSONExtractScalar else value


def _bind_syntax(
    name: str, nodes: list[exp.Expr], options: tuple[Hashable, ...], block: Block
) -> Expr:
    """What looks like a call, but is part of the grammar."""
    match name, options:
        case "JSON_VALUE", (TypeName() | None as target, tuple(on_empty), tuple(on_error)):
            type = None if target is None else cast_type(target, block.settings)
            is_json = type is not None and type.kind is Kind.JSON
            options = (type, json_fallback(on_empty, is_json), json_fallback(on_error, is_json))
            return bind_function(name, nodes, options, block)
        case "GROUPING", _:
            return bind_grouping(nodes, block)
        case "ANY_VALUE", _:
            return bind_any_value(_only(name, nodes), block)
        case "VALUES", _:
            column = _column_argument(name, nodes)
            if refused := block.refused_row.find(column):
                return block.read(refused[0])
            block.field(column)
            return NULL
        case "DEFAULT", _:
            if (definition := block.field(_column_argument(name, nodes)).definition) is None:
                raise NOT_SUPPORTED("DEFAULT() of a computed column")
            return bind_default(definition, block)
    raise AssertionError(name)


def _bind_session_function(
    name: str, nodes: list[exp.Expr], options: tuple[Hashable, ...], block: Block
) -> Expr:
    if nodes and name == "LAST_INSERT_ID":
        return bind_function("SET LAST_INSERT_ID", [_only(name, nodes)], options, block)
    if nodes:
        raise WRONG_ARGUMENT_COUNT(name)
    name, type = _SESSION_FUNCTIONS[name]
    return block.context.session_parameter(SessionValue("function", name), type)


def _bind_date_arithmetic(
    name: str, nodes: list[exp.Expr], _: tuple[Hashable, ...], block: Block
) -> Expr:
    if len(nodes) == 2 and type(nodes[1]) is exp.Interval:
        return add_interval(_DATE_ARITHMETIC[name], nodes[0], nodes[1], block)
    if len(nodes) != 2 or name.startswith("DATE_"):
        raise misplaced(f"{name} takes a date and an INTERVAL")
    return bind_function(_DATE_ARITHMETIC[name], nodes, ("DAY",), block)


_SYNTAX = ("JSON_VALUE", "GROUPING", "ANY_VALUE", "VALUES", "DEFAULT")
_SPECIAL = {
    **dict.fromkeys(_SYNTAX, _bind_syntax),
    **dict.fromkeys(_SESSION_FUNCTIONS, _bind_session_function),
    **dict.fromkeys(_DATE_ARITHMETIC, _bind_date_arithmetic),
}

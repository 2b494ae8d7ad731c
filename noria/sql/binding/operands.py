"""Binds the leaves of expressions that are not columns: literals and variables."""

from dataclasses import replace

from noria.errors.programs import LIMIT_NOT_INTEGER
from noria.sql.binding.context import BindingContext
from noria.sql.binding.scope import Block
from noria.sql.literal_values import INTRODUCERS, introduced_charset
from noria.sql.parsing.source import Literal
from noria.sql.parsing.syntax import LocalCount
from noria.sql.statements import SessionValue
from noria.values import types
from noria.values.coercion.casts import common_type, exact_type_of, type_of, type_signature
from noria.values.coercion.conversions import DATES
from noria.values.expressions import Constant, Expr, Parameter
from noria.values.settings import Settings
from noria.values.text.collations import find_charset
from noria.values.types import Kind, SqlType, Value

NULL = Constant(None, types.NULL)


def constant(value: Value, settings: Settings) -> Constant:
    return Constant(value, type_of(value, settings))


def _is_pinned(literal: Literal, block: Block) -> bool:
    source, index = literal.source, literal.index
    if block.pins_literals or source.constant:
        return True
    return index in source.spelled and b"?" not in source.spellings[index]


def _bind_as(literal: Literal, type: SqlType, block: Block) -> Expr:
    if _is_pinned(literal, block):
        return Constant(literal.pin(), type)
    return Parameter(literal.index, type)


def bind_literal(literal: Literal, block: Block) -> Expr:
    type = type_of(literal.source.values[literal.index], block.settings)
    if block.context.exact_literals:
        type = exact_type_of(literal.source.values[literal.index], type)
    spelling = literal.source.spellings[literal.index]
    # An introducer is part of every template's identity, so reading it pins nothing.
    if type.collation and spelling[0] in INTRODUCERS and (charset := introduced_charset(spelling)):
        type = replace(type, collation=find_charset(charset).default_collation)
    return _bind_as(literal, type, block)


def bind_in_list(needle: Expr, literal: Literal, block: Block) -> Expr:
    values = literal.source.values[literal.index]
    samples = {type_signature(value): value for value in values if value is not None}.values()
    candidates = [type_of(value, block.settings) for value in samples] or [types.NULL]
    shared = common_type(candidates) if candidates[1:] else candidates[0]
    is_mixed = len(set(map(type, samples))) > 1 or shared.kind is not candidates[0].kind
    is_decimal_years = needle.type.name == "year" and shared.kind is Kind.DECIMAL
    if is_mixed or is_decimal_years or (needle.type.kind in DATES and shared.kind is Kind.TIME):
        # Each of these is compared with the needle in its own way.
        return block.call("IN", needle, *[constant(item, block.settings) for item in literal.pin()])
    shared = replace(shared, nullable=None in values)
    return block.call("IN LIST", needle, _bind_as(literal, shared, block))


def bind_count(literal: Literal | LocalCount, context: BindingContext) -> Expr:
    """Of LIMIT or OFFSET."""
    if isinstance(literal, LocalCount):
        wanted = SessionValue("count_variable", slot=literal.slot)
        if context.variable_type(wanted).kind is not Kind.INTEGER:
            raise LIMIT_NOT_INTEGER()
        return context.session_parameter(wanted, types.UNSIGNED_BIGINT)
    source = literal.source
    if literal.value_type is not int and literal.spelling() != b"?":
        raise literal.error("expected a number of rows")
    if source.constant:
        return Constant(literal.pin(), types.UNSIGNED_BIGINT)
    source.counts.add(literal.index)
    return Parameter(literal.index, types.UNSIGNED_BIGINT)


def bind_system_variable(name: str, block: Block) -> Expr:
    if name.startswith("local."):
        name = "session." + name.removeprefix("local.")
    value = SessionValue("system_variable", name)
    return block.context.session_parameter(value, block.context.variable_type(value))

"""Functions that choose among their arguments."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NoReturn

from noria.errors.values import SUBQUERY_HAS_MANY_ROWS
from noria.values import types
from noria.values.codegen import Code, Emitter, every, some
from noria.values.coercion import casts
from noria.values.coercion.conversions import DATES, STRINGS, TEMPORALS, Converter, converter
from noria.values.coercion.domains import canonical, comparison_key
from noria.values.expressions import Call, Constant, Expr
from noria.values.functions.comparison import compared, domain_of, with_times_dated
from noria.values.functions.logic import condition
from noria.values.functions.registry import MANY, CallSite, implements, inlined, rewritten
from noria.values.types import Kind, Row, SqlType, Value

_MAX_CHAINED_BRANCHES = 8


def _unified(site: CallSite, branches: Sequence[Expr]) -> tuple[SqlType, list[Expr]]:
    type = casts.common_type([branch.type for branch in branches], site.settings)
    if type.kind is Kind.TEXT:
        casts.check_literals_fit(branches, site.settings, site.name.lower())
    converted = [
        branch if branch.type.kind is Kind.NULL else casts.coerce(branch, type, site.settings)
        for branch in branches
    ]
    return replace(type, nullable=any(each.type.nullable for each in converted)), converted


def _first_of(branches: list[tuple[str, str]], otherwise: str) -> Code:
    """The value of the first branch whose test holds."""
    if len(branches) <= _MAX_CHAINED_BRANCHES:
        text = "".join([f"{value} if {test} else " for test, value in branches])
        return Code(f"({text}{otherwise})", nullable=True)
    # Python nests a chain of conditionals, and limits its length. A chain of `or` is flat.
    boxed = [f"{test} and ({value},)" for test, value in branches]
    return Code(f"{some([*boxed, f'({otherwise},)'])}[0]", nullable=True)


@rewritten("IF", arity=3)
@rewritten("CASE", arity=(2, MANY))
def case(site: CallSite) -> Expr:
    arguments = list(site.arguments)
    if len(arguments) % 2 == 0:
        arguments.append(Constant(None, types.NULL))
    branches = [*arguments[1::2], arguments[-1]]
    type, results = _unified(site, branches)
    if type.kind is Kind.TEXT:
        temporal = any(each.type.temporal or each.type.kind in TEMPORALS for each in branches)
        type = replace(type, temporal=temporal)
    arguments[1::2], arguments[-1] = results[:-1], results[-1]
    return Call("CASE", tuple(arguments), type)


@inlined("CASE")
def emit_case(emitter: Emitter, call: Call) -> Code:
    branches = [
        (condition(emitter, test).is_true, emitter.code(result).value)
        for test, result in zip(call.arguments[:-1:2], call.arguments[1::2], strict=True)
    ]
    return _first_of(branches, emitter.code(call.arguments[-1]).value)


@rewritten("IFNULL", arity=2)
@rewritten("COALESCE", arity=(1, MANY))
def coalesce(site: CallSite) -> Expr:
    type, arguments = _unified(site, site.arguments)
    nullable = all(argument.type.nullable for argument in arguments)
    return Call("COALESCE", tuple(arguments), replace(type, nullable=nullable))


@inlined("COALESCE")
def emit_coalesce(emitter: Emitter, call: Call) -> Code:
    operands = [emitter.operand(argument) for argument in call.arguments[:-1]]
    branches = [(every(operand.guards), operand.text) for operand in operands]
    return _first_of(branches, emitter.code(call.arguments[-1]).value)


@rewritten("NULLIF", arity=2)
def null_if(site: CallSite) -> Expr:
    domain_of(site.arguments, "nullif")
    value = site.arguments[0]
    test = site.call("=", *site.arguments)
    if any(each.kind in TEMPORALS for each in site.types) and _is_converted(test):
        return site.call("CASE", test, Constant(None, types.NULL), value)
    dated, other = with_times_dated(site)
    if isinstance(dated, Call) and dated is not value:
        # The result stays a TIME, so it is the other that is counted from today's midnight.
        moment = casts.coerce(other, types.datetime(6), site.settings)
        other = Call("SINCE DAY", (dated.arguments[0], moment), types.time(6))
    call = Call("NULLIF", (value, other), replace(value.type, nullable=True))
    return casts.coerce(call, casts.common_type([call.type], site.settings), site.settings)


def _is_converted(test: Expr) -> bool:
    """Whether a date or a time is compared as a number or as text."""
    assert isinstance(test, Call)
    return not any(argument.type.kind in TEMPORALS for argument in test.arguments)


@inlined("NULLIF")
def emit_null_if(emitter: Emitter, call: Call) -> Code:
    domain = domain_of(call.arguments, "nullif")
    value, key = emitter.operand(call.arguments[0]), comparison_key(call.arguments[0], domain)
    left = f"{emitter.constant(key)}({value.text})" if key else value.text
    right = compared(emitter, call.arguments[1], domain)
    is_equal = every([*right.guards, f"{left} == {right.text}"])
    return Code(f"(None if {is_equal} else {value.text})", value.guards, nullable=True)


@rewritten("GREATEST", "LEAST", arity=(2, MANY))
def extreme(site: CallSite) -> Expr:
    settings = site.settings
    type = casts.common_type(site.types, settings)
    if type.kind is Kind.JSON:
        type = casts.string_type([type], settings)
    if type.kind in STRINGS and any(each.kind in DATES for each in site.types):
        moments = tuple([casts.in_session_zone(each, settings) for each in with_times_dated(site)])
        date_type = casts.common_type([each.type for each in moments if each.type.kind in DATES])
        if date_type.kind is Kind.DATETIME:
            date_type = replace(date_type, scale=max(map(casts.seconds_scale, site.types)))
        return Call("EXTREME DATE", moments, replace(type, temporal=True), (site.name, date_type))
    if type.kind in STRINGS:
        casts.check_literals_fit(site.arguments, settings, site.name.lower())
    arguments = tuple([casts.coerce(each, type, settings) for each in site.arguments])
    nullable = any(argument.type.nullable for argument in arguments)
    return Call(site.name, arguments, replace(type, nullable=nullable))


@implements("EXTREME DATE")
def choose_extreme_date(call: Call) -> Callable[..., Value]:
    """What is no date counts as the zero date. If that wins, all are compared as strings."""
    options: tuple[Value, ...] = call.options
    name, date_type = options
    sources = [argument.type for argument in call.arguments]
    readers = [converter(source, date_type) for source in sources]
    writers = [converter(source, call.type) for source in sources]
    write_date = converter(date_type, call.type)
    assert write_date is not None
    pick, key = max if name == "GREATEST" else min, canonical(call.type) or bytes

    def converted(converters: list[Converter | None], values: Row) -> list[Value]:
        return [to(value) if to else value for to, value in zip(converters, values, strict=True)]

    def choose(*values: Value) -> Value:
        dates = converted(readers, values)
        if name == "GREATEST" or None not in dates:
            return write_date(pick(filter(None, dates)))
        strings = converted(writers, values)
        return None if None in strings else pick(strings, key=key)

    return choose


@implements("GREATEST")
@implements("LEAST")
def choose_extreme(call: Call) -> Callable[..., Value]:
    choose, key = max if call.function == "GREATEST" else min, canonical(call.type)
    return choose if key is None else lambda *values: choose(values, key=key)


@rewritten("ONLY ROW", arity=2)
def only_row(site: CallSite) -> Expr:
    return Call("ONLY ROW", site.arguments, replace(site.arguments[1].type, nullable=True))


@inlined("ONLY ROW")
def emit_only_row(emitter: Emitter, call: Call) -> Code:
    count, value = [emitter.code(argument).value for argument in call.arguments]
    refuse = emitter.constant(_refuse_many_rows)
    return Code(f"({refuse}() if ({count} or 0) > 1 else {value})", nullable=True)


def _refuse_many_rows() -> NoReturn:
    raise SUBQUERY_HAS_MANY_ROWS()

"""The arithmetic operators. Integers and doubles are computed inline."""

import math
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import NoReturn

from noria.errors.values import DIVISION_BY_ZERO, VALUE_OUT_OF_RANGE
from noria.values import numeric, types
from noria.values.codegen import Code, Emitter, as_tuple, every, guards_of
from noria.values.coercion import casts
from noria.values.coercion.conversions import STRINGS
from noria.values.evaluation import warn
from noria.values.expressions import Call, Constant, Expr, Parameter
from noria.values.functions.registry import CallSite, Takes, convert, inlined, rewritten
from noria.values.numeric import EXACT, MAX_DOUBLE, MAX_SIGNED, MAX_UNSIGNED, MIN_SIGNED
from noria.values.rendering import sql_literal
from noria.values.types import Kind, SqlType, Value

_DIVISIONS = ("/", "DIV", "%")
_INLINE = {"+": "{0} + {1}", "-": "{0} - {1}", "*": "{0} * {1}", "/": "{0} / {1}"}
_INLINE_FOR_INTEGERS = _INLINE | {
    "DIV": "{0} // {1} if ({0} < 0) == ({1} < 0) else -(-{0} // {1})",
    "%": "{0} % abs({1}) if {0} >= 0 else -(-{0} % abs({1}))",
}
_DECIMAL_OPERATIONS: dict[str, Callable[[Decimal, Decimal], Value]] = {
    "+": EXACT.add,
    "-": EXACT.subtract,
    "*": EXACT.multiply,
    "%": EXACT.remainder,
    "DIV": numeric.whole_quotient,
}


@rewritten("+", "-", "*", *_DIVISIONS, arity=2)
def arithmetic(site: CallSite) -> Expr:
    settings = site.settings
    operands = [convert(each, Takes.NUMBER, settings) for each in site.arguments]
    unsigned = [operand.type.unsigned for operand in operands]
    if any(operand.type.kind is Kind.DOUBLE for operand in operands):
        wanted = Takes.DECIMAL if site.name == "DIV" else Takes.DOUBLE
        operands = [convert(each, wanted, settings) for each in site.arguments]
    left, right = [operand.type for operand in operands]
    is_division = site.name in _DIVISIONS
    type = _result_type(site, left, right)
    if site.name == "DIV" and any(unsigned):
        type = types.UNSIGNED_BIGINT
    nullable = is_division or left.nullable or right.nullable
    warns = "ERROR_FOR_DIVISION_BY_ZERO" in settings.sql_mode
    options = (warns, settings.div_precision_increment) if is_division else ()
    hides = type.kind is Kind.DECIMAL and (
        site.name == "/" or left.hidden_digits or right.hidden_digits
    )
    type = replace(type, nullable=nullable, hidden_digits=hides)
    return Call(site.name, tuple(operands), type, options)


def _result_type(site: CallSite, left: SqlType, right: SqlType) -> SqlType:
    operator = site.name
    if left.kind is Kind.DOUBLE:
        increment = site.settings.div_precision_increment if operator == "/" else 0
        return casts.double_type(site.types, max(each.scale for each in site.types) + increment)
    if operator == "DIV" or (left.kind is right.kind is Kind.INTEGER and operator != "/"):
        unsigned = left.unsigned or (right.unsigned and operator != "%")
        if operator == "-" and "NO_UNSIGNED_SUBTRACTION" in site.settings.sql_mode:
            unsigned = False
        return types.UNSIGNED_BIGINT if unsigned else types.BIGINT
    wholes = casts.whole_digits(left), casts.whole_digits(right)
    if operator == "*":
        return casts.sized_decimal(sum(wholes), left.scale + right.scale)
    if operator == "/":
        scale = left.scale + site.settings.div_precision_increment
        return casts.sized_decimal(wholes[0] + right.scale, scale)
    return casts.sized_decimal(max(wholes) + (operator != "%"), max(left.scale, right.scale))


@inlined("+", "-", "*", *_DIVISIONS)
def emit_arithmetic(emitter: Emitter, call: Call) -> Code:
    operator = call.function
    operands = [emitter.operand(argument) for argument in call.arguments]
    guards, (left, right) = guards_of(operands), [operand.text for operand in operands]
    if call.arguments[1].type.kind is Kind.DOUBLE and _reads_text(call.arguments[1]):
        # MySQL reads both sides, so that bad text warns even beside a NULL.
        guards = (f"all({as_tuple(every(operand.guards) for operand in operands)})",)
    if operator in _DIVISIONS:
        warns = call.options[0]
        guards += (f"({right} or {emitter.constant(_divided_by_zero)}())" if warns else right,)
    kinds = {argument.type.kind for argument in call.arguments}
    if kinds == {Kind.INTEGER} and operator != "/":
        text = _INLINE_FOR_INTEGERS[operator].format(left, right)
    elif call.type.kind is Kind.DOUBLE and operator != "%":
        text = _INLINE[operator].format(left, right)
        if call.type.fixed_point and operator in "+-":  # MySQL compares a DOUBLE(M, D) to D places
            text = f"round({text}, {call.type.scale:d}) + 0.0"
    else:
        text = f"{emitter.constant(_operation(call))}({left}, {right})"
    if operator == "%":
        return Code(f"({text})", guards)
    return Code(_range_checked(emitter, call, text, f"{left}, {right}"), guards)


def _reads_text(operand: Expr) -> bool:
    match operand:
        case Call("COERCE", (source,)):
            return source.type.kind in STRINGS
    return False


def _operation(call: Call) -> Callable[[Value, Value], Value]:
    if call.type.kind is Kind.DOUBLE:
        return math.fmod
    if call.function == "/":
        increment: Value = call.options[1]
        return lambda left, right: numeric.divide(left, right, increment)
    return _DECIMAL_OPERATIONS[call.function]


@rewritten("NEGATE", arity=1)
def negate(site: CallSite) -> Expr:
    operand = convert(site.arguments[0], Takes.NUMBER, site.settings)
    source = operand.type
    if (
        source.kind is Kind.INTEGER
        and source.unsigned
        and isinstance(operand, Constant | Parameter)
    ):
        operand = convert(operand, Takes.DECIMAL, site.settings)
    type = types.BIGINT if operand.type.kind is Kind.INTEGER else operand.type
    if type.kind is Kind.DOUBLE:
        type = casts.double_type(site.types, site.types[0].scale)
    return Call("NEGATE", (operand,), replace(type, unsigned=False, nullable=source.nullable))


@inlined("NEGATE")
def emit_negate(emitter: Emitter, call: Call) -> Code:
    if call.type.kind is Kind.DECIMAL:
        return emitter.apply(EXACT.minus, call.arguments)
    operand = emitter.operand(call.arguments[0])
    return Code(_range_checked(emitter, call, f"-{operand.text}", operand.text), operand.guards)


def _range_checked(emitter: Emitter, call: Call, text: str, operands: str) -> str:
    name = emitter.temporary()
    result = f"({name} := {text})"
    if call.type.kind is Kind.DECIMAL:
        test, label = f"{result}.adjusted() < {numeric.MAX_DIGITS}", "DECIMAL"
    elif call.type.kind is Kind.DOUBLE:
        test, label = f"{-MAX_DOUBLE} <= {result} <= {MAX_DOUBLE}", "DOUBLE"
    elif call.type.unsigned:
        test, label = f"0 <= {result} <= {MAX_UNSIGNED}", "BIGINT UNSIGNED"
    else:
        test, label = f"{MIN_SIGNED} <= {result} <= {MAX_SIGNED}", "BIGINT"
    operator = call.function

    def overflow(*values: Value) -> NoReturn:
        written = f" {operator} ".join(map(sql_literal, values))
        raise VALUE_OUT_OF_RANGE(label, f"-({written})" if operator == "NEGATE" else f"({written})")

    return f"({name} if {test} else {emitter.constant(overflow)}({operands}))"


def _divided_by_zero() -> None:
    warn(DIVISION_BY_ZERO())

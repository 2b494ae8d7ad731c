"""AND, OR, XOR, NOT and the IS tests, in three-valued logic."""

from collections.abc import Iterable
from dataclasses import replace

from noria.values import types
from noria.values.codegen import Code, Emitter, every, guards_of, some
from noria.values.coercion.conversions import NUMBERS, converter
from noria.values.expressions import Call, Expr
from noria.values.functions.registry import MANY, CallSite, inlined, rewritten
from noria.values.json.documents import json_key
from noria.values.types import Kind, SqlType

NEVER_NULL = replace(types.BOOLEAN, nullable=False)
_JSON_ZERO = json_key("0")


def truth_type(arguments: Iterable[Expr]) -> SqlType:
    return types.BOOLEAN if any(each.type.nullable for each in arguments) else NEVER_NULL


def condition(emitter: Emitter, expression: Expr) -> Code:
    """Any value as a number, which is TRUE unless it is zero."""
    if expression.type.kind in NUMBERS:
        return emitter.code(expression)
    if expression.type.kind is Kind.JSON:  # so even JSON's false is TRUE
        return emitter.operand(expression, lambda document: int(json_key(document) != _JSON_ZERO))
    return emitter.operand(expression, converter(expression.type, types.DOUBLE))


def _checked_condition(emitter: Emitter, expression: Expr) -> Code:
    code = condition(emitter, expression)
    return emitter.named(code) if code.nullable else code


@rewritten("AND", "OR", arity=(1, MANY))
def connective(site: CallSite) -> Expr:
    return Call(site.name, site.arguments, truth_type(site.arguments))


@inlined("AND", "OR")
def emit_connective(emitter: Emitter, call: Call) -> Code:
    return connect(emitter, call.function, [condition(emitter, each) for each in call.arguments])


def connect(emitter: Emitter, operator: str, codes: list[Code]) -> Code:
    """Evaluated from the left, until a term decides the result."""
    terms = [(emitter.temporary(), code.value) for code in codes]
    unknown = f"None in ({''.join([name + ', ' for name, _ in terms])})"
    if operator == "AND":
        decided = some([f"({name} := {value}) == 0" for name, value in terms])
        text = f"(0 if {decided} else None if {unknown} else 1)"
        return Code(text, nullable=True, truth=every([code.is_true for code in codes]))
    decided = some([f"({name} := {value})" for name, value in terms])
    text = f"(1 if {decided} else None if {unknown} else 0)"
    return Code(text, nullable=True, truth=some([code.is_true for code in codes]))


@rewritten("XOR", arity=(2, MANY))
def exclusive_or(site: CallSite) -> Expr:
    return Call("XOR", site.arguments, truth_type(site.arguments))


@inlined("XOR")
def emit_exclusive_or(emitter: Emitter, call: Call) -> Code:
    codes = [_checked_condition(emitter, each) for each in call.arguments]
    truths = ", ".join([f"not not {code.text}" for code in codes])
    return Code(f"(sum([{truths}]) & 1)", guards_of(codes))


@rewritten("NOT", arity=1)
def negation(site: CallSite) -> Expr:
    return Call("NOT", site.arguments, truth_type(site.arguments))


@inlined("NOT")
def emit_negation(emitter: Emitter, call: Call) -> Code:
    code = _checked_condition(emitter, call.arguments[0])
    return Code(f"(not {code.text})", code.guards, boolean=True)


@rewritten("IS NULL", "IS TRUE", "IS FALSE", arity=1)
def is_test(site: CallSite) -> Expr:
    return Call(site.name, site.arguments, NEVER_NULL)


@inlined("IS NULL")
def emit_is_null(emitter: Emitter, call: Call) -> Code:
    return Code(f"({emitter.code(call.arguments[0]).value} is None)", boolean=True)


@inlined("IS TRUE", "GATE")
def emit_is_true(emitter: Emitter, call: Call) -> Code:
    return Code(condition(emitter, call.arguments[0]).is_true, boolean=True)


@inlined("IS FALSE")
def emit_is_false(emitter: Emitter, call: Call) -> Code:
    return Code(emit_negation(emitter, call).is_true, boolean=True)

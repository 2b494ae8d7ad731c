"""The bit operators: on unsigned 64-bit integers, or bytewise on binary strings."""

import operator
from collections.abc import Callable
from dataclasses import replace

from noria.errors.values import UNEQUAL_BIT_OPERANDS
from noria.values import types
from noria.values.codegen import Code, Emitter, guards_of
from noria.values.expressions import Call, Expr
from noria.values.functions.registry import CallSite, Takes, convert, inlined, rewritten
from noria.values.numeric import MAX_UNSIGNED
from noria.values.text.collations import LITERAL
from noria.values.types import Kind, Value

_INLINE = {
    "&": "{0} & {1} & {mask}",
    "|": "({0} | {1}) & {mask}",
    "^": "({0} ^ {1}) & {mask}",
    "~": "~{0} & {mask}",
    "<<": "{0} << {1} & {mask} if 0 <= {1} < 64 else 0",
    ">>": "({0} & {mask}) >> {1} if 0 <= {1} < 64 else 0",
}
_OPERATIONS: dict[str, Callable[..., int]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.invert,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_SHIFTS = ("<<", ">>")


@rewritten("~", arity=1)
@rewritten("&", "|", "^", *_SHIFTS, arity=2)
def bitwise(site: CallSite) -> Expr:
    strings = site.types[:1] if site.name in _SHIFTS else site.types
    nullable = any(type.nullable for type in site.types)
    is_bytewise = all(type.kind is Kind.BINARY for type in strings) and not all(
        type.hexadecimal and type.coercibility == LITERAL for type in strings
    )
    kept = len(strings) if is_bytewise else 0
    numbers = [convert(each, Takes.INTEGER, site.settings) for each in site.arguments[kept:]]
    type = types.varbinary(strings[0].length) if is_bytewise else types.UNSIGNED_BIGINT
    return Call(site.name, (*site.arguments[:kept], *numbers), replace(type, nullable=nullable))


@inlined(*_INLINE)
def emit_bitwise(emitter: Emitter, call: Call) -> Code:
    if call.type.kind is Kind.BINARY:
        return emitter.apply(_bytewise(call.function), call.arguments)
    operands = [emitter.operand(argument) for argument in call.arguments]
    text = _INLINE[call.function].format(*[each.text for each in operands], mask=MAX_UNSIGNED)
    return Code(f"({text})", guards_of(operands))


def _bytewise(name: str) -> Callable[..., bytes]:
    def compute(first: bytes, *others: Value) -> bytes:
        bits = 8 * len(first)
        if name in _SHIFTS:
            numbers = [min(others[0] & MAX_UNSIGNED, bits)]
        elif any(len(other) != len(first) for other in others):
            raise UNEQUAL_BIT_OPERANDS()
        else:
            numbers = [int.from_bytes(other) for other in others]
        result = _OPERATIONS[name](int.from_bytes(first), *numbers)
        return (result & (1 << bits) - 1).to_bytes(len(first))

    return compute

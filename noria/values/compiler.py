"""Compiles expressions to Python functions, in which `Column.id` is a position in the row."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

from noria.values.codegen import Code, Emitter, as_tuple
from noria.values.expressions import Call, Column, Constant, Expr, Ordering, Parameter
from noria.values.functions import is_volatile
from noria.values.functions.logic import condition
from noria.values.functions.registry import EMITTERS
from noria.values.keys import canonical, sort_key
from noria.values.numeric import round_decimal
from noria.values.rows import picker
from noria.values.types import Key, Kind, Parameters, Row, Value

T = TypeVar("T")
Compiled: TypeAlias = Callable[[Parameters], Callable[[Row], T]]
"""Bind the parameters once, then call the result for each row."""


def compile_value(expression: Expr) -> Compiled[Value]:
    if isinstance(expression, Column):
        return _always(itemgetter(expression.id))
    return _compile(lambda emitter: emit_result(emitter, expression).value)


def compile_predicate(expression: Expr) -> Compiled[object]:
    """The result is truthy if the expression is TRUE, and not if it is FALSE or NULL."""
    return _compile(lambda emitter: condition(emitter, expression).is_true)


def compile_row(expressions: Sequence[Expr]) -> Compiled[Row]:
    positions = [each.id for each in expressions if isinstance(each, Column)]
    if len(positions) == len(expressions):
        return _always(picker(positions))
    return _compile(
        lambda emitter: as_tuple(emit_result(emitter, each).value for each in expressions)
    )


def compile_key(expressions: Sequence[Expr]) -> Compiled[Key]:
    """Canonical keys, with None for NULL."""
    if not any(canonical(each.type) for each in expressions):
        return compile_row(expressions)
    return _compile(lambda emitter: emit_key(emitter, expressions))


def emit_key(emitter: Emitter, expressions: Sequence[Expr]) -> str:
    def part(expression: Expr) -> str:
        key = canonical(expression.type)
        if key is None:
            return emit_result(emitter, expression).value
        if emitter.is_fixed(expression):
            return emitter.operand(expression, key).value
        return emitter.apply(key, [expression]).value

    return as_tuple(map(part, expressions))


def compile_sort_key(orderings: Sequence[Ordering]) -> Compiled[Key]:
    def part(emitter: Emitter, ordering: Ordering) -> str:
        type, value = ordering.expression.type, emit_result(emitter, ordering.expression).value
        key = sort_key(type, ordering.descending)
        if type.kind not in (Kind.INTEGER, Kind.DOUBLE):
            return f"{emitter.constant(key)}({value})"
        name, sign = emitter.temporary(), "-" if ordering.descending else ""
        return f"({emitter.constant(key(None))} if ({name} := {value}) is None else {sign}{name})"

    return _compile(lambda emitter: as_tuple(part(emitter, each) for each in orderings))


def evaluate(expression: Expr, parameters: Parameters = ()) -> Value:
    """The value of an expression that has no columns."""
    if isinstance(expression, Constant):
        return expression.value
    if isinstance(expression, Parameter):
        return parameters[expression.index]
    bind = _compile(lambda emitter: emit_result(emitter, expression).value, hoisting=False)
    return bind(parameters)(())


def _compile(emit: Callable[[Emitter], str], hoisting: bool = True) -> Compiled[Any]:
    unhoisted = cache(lambda: _compile(emit, hoisting=False))
    emitter = Emitter(EMITTERS, is_volatile, hoisting)
    emitter.result = f"lambda row: {emit(emitter)}"
    bind: Compiled[Any] = emitter.load(lambda values: unhoisted()(values))
    return bind


def _always(function: Callable[[Row], T]) -> Compiled[T]:
    return lambda parameters: function


def emit_result(emitter: Emitter, expression: Expr) -> Code:
    """A computed DECIMAL gets exactly its scale as it leaves the expression, if it hides none."""
    type = expression.type
    is_computed = isinstance(expression, Call) and expression.function != "CAST"
    if is_computed and type.kind is Kind.DECIMAL and not type.hidden_digits:
        scale = type.scale
        return emitter.operand(expression, lambda value: round_decimal(value, scale))
    return emitter.code(expression)

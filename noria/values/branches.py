"""When a part of an expression is reached: CASE and COALESCE evaluate only what they need."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from noria.values.coercion.conversions import NUMBERS, TEMPORALS
from noria.values.expressions import Call, Constant, Expr, walk
from noria.values.text.collations import LITERAL
from noria.values.types import BOOLEAN, Kind

_WRITTEN = (Kind.TEXT, Kind.BINARY, Kind.JSON)
_READERS = {"=", "<=>", "<>", "<", "<=", ">", ">=", "BETWEEN", "IN", "IN LIST", "CAST", "COERCE"}
_MOST_TERMS = 500
"""Each branch repeats the conditions before it, which would make a long CASE quadratic."""


Change: TypeAlias = Callable[[Expr, Iterator[Expr]], Expr]


def rewrite_leaves(expression: Expr, change: Change, settle: Change | None = None) -> Expr:
    """Replace each part that is no call, from the left.

    `change` also gets the conditions on which the part is reached, already rewritten. If they
    are very long, it gets only the first of them. `settle` may likewise replace each argument that
    decides whether later ones are reached, once it has been rewritten.
    """
    around: list[tuple[str, list[Expr]]] = []

    def conditions() -> Iterator[Expr]:
        return _first(test for call in around for test in _reaching(*call))

    def visit(part: Expr) -> Expr:
        if not isinstance(part, Call):
            return change(part, conditions())
        arguments: list[Expr] = []
        around.append((part.function, arguments))
        for at, argument in enumerate(map(visit, part.arguments)):
            arguments.append(
                settle(argument, conditions()) if settle and _decides(part, at) else argument
            )
        around.pop()
        return replace(part, arguments=tuple(arguments))

    return visit(expression)


def may_warn(part: Expr) -> bool:
    """Whether this call itself may divide by zero, or misread a string that some row gives it."""
    if not isinstance(part, Call):
        return False
    if part.function in ("/", "DIV", "%"):
        return True
    if part.function == "COMPLETE DATE":
        return bool(part.options[0])
    if part.function not in _READERS:
        return False
    sources = [argument.type for argument in part.arguments]
    wanted = [part.type] if len(sources) == 1 else sources
    has_string = any(each.kind in _WRITTEN and each.coercibility != LITERAL for each in sources)
    return has_string and any(each.kind in (*NUMBERS, *TEMPORALS) for each in wanted)


def only_if(conditions: Sequence[Expr], value: Expr) -> Expr:
    """The value where the conditions hold, and NULL elsewhere."""
    if not conditions:
        return value
    type = replace(value.type, nullable=True)
    holds = Call("AND", tuple(conditions), BOOLEAN)
    return Call("CASE", (holds, value, Constant(None, type)), type)


def _decides(call: Call, at: int) -> bool:
    is_test = call.function == "COALESCE" or (call.function == "CASE" and at % 2 == 0)
    return is_test and at < len(call.arguments) - 1


def _first(conditions: Iterable[Expr]) -> Iterator[Expr]:
    spare = _MOST_TERMS
    for test in conditions:
        spare -= sum(1 for _ in islice(walk(test), spare + 1))
        if spare < 0:
            return
        yield test


def _reaching(function: str, earlier: Sequence[Expr]) -> Iterator[Expr]:
    """The conditions on which the argument that follows these is evaluated."""
    if function == "COALESCE":
        yield from (Call("IS NULL", (value,), BOOLEAN) for value in earlier)
    elif function == "CASE":
        for at in range(0, len(earlier), 2):
            holds = Call("IS TRUE", (earlier[at],), BOOLEAN)
            yield holds if at == len(earlier) - 1 else Call("NOT", (holds,), BOOLEAN)

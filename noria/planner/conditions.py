"""Reading conditions: which of them give a key or a bound for a column."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from noria.values.expressions import Call, Column, Constant, Expr, Parameter, walk
from noria.values.functions import is_volatile
from noria.values.keys import as_key, comparison_sides
from noria.values.types import BOOLEAN

IsLocal: TypeAlias = Callable[[Column], bool]
"""Tells a relation's own columns from those of an enclosing query, which are fixed."""

TRUE = Constant(1, BOOLEAN)
_LARGEST_COPY = 200
_MIRRORED = {"=": "=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def operands(expression: Expr, operator: str = "AND") -> list[Expr]:
    if isinstance(expression, Call) and expression.function == operator:
        return [part for argument in expression.arguments for part in operands(argument, operator)]
    return [expression]


def conjunction(conditions: Sequence[Expr]) -> Expr:
    if len(conditions) < 2:
        return conditions[0] if conditions else TRUE
    return Call("AND", tuple(conditions), BOOLEAN)


def split(tests: Iterable[Expr], passes: Callable[[Expr], object]) -> tuple[list[Expr], list[Expr]]:
    passing: list[Expr] = []
    failing: list[Expr] = []
    for test in tests:
        (passing if passes(test) else failing).append(test)
    return passing, failing


class _Contents(NamedTuple):
    columns: set[Column]
    column_ids: set[int]
    parameters: set[Parameter]
    is_volatile: bool


def _contents(call: Call) -> _Contents:
    """Each rewrite and each rule asks about the same few conditions."""
    known: dict[str, _Contents] = vars(call)
    if "contents" not in known:
        parts = [*walk(call)]
        columns = {part for part in parts if type(part) is Column}
        known["contents"] = _Contents(
            columns,
            {column.id for column in columns},
            {part for part in parts if type(part) is Parameter},
            any(is_volatile(part.function) for part in parts if type(part) is Call),
        )
    return known["contents"]


def columns_in(*expressions: Expr) -> set[int]:
    ids = set()
    for expression in expressions:
        if type(expression) is Column:
            ids.add(expression.id)
        elif type(expression) is Call:
            ids |= _contents(expression).column_ids
    return ids


def parameters_in(*expressions: Expr) -> set[Parameter]:
    calls = [_contents(each).parameters for each in expressions if type(each) is Call]
    return {each for each in expressions if type(each) is Parameter}.union(*calls)


def volatile(expression: Expr) -> bool:
    return type(expression) is Call and _contents(expression).is_volatile


def stays_in_place(test: Expr) -> bool:
    """No rewrite may move it. See `rewrites.gates`."""
    return (isinstance(test, Call) and test.function == "GATE") or volatile(test)


def is_cheap(test: Expr) -> bool:
    """Whether it may be moved below a Project, which writes out the columns that it names."""
    return not volatile(test) and not any(islice(walk(test), _LARGEST_COPY, None))


def is_fixed(expression: Expr, is_local: IsLocal = bool) -> bool:
    """It has one value for all the relation's rows."""
    if type(expression) is Call:
        contents = _contents(expression)
        return not (contents.is_volatile or any(map(is_local, contents.columns)))
    return not (type(expression) is Column and is_local(expression))


def comparisons(condition: Expr, is_local: IsLocal = bool) -> Iterator[tuple[Column, str, Expr]]:
    """The condition as `column operator fixed value`, if it is that either way round."""
    match condition:
        case Call(function, (left, right)) if function in _MIRRORED:
            sides: Iterable[tuple[Expr, str, Expr]]
            sides = (left, function, right), (right, _MIRRORED[function], left)
            for column, operator, value in sides:
                if isinstance(column, Column) and is_local(column) and is_fixed(value, is_local):
                    yield column, operator, value


def equality(condition: Expr, is_local: IsLocal = bool) -> tuple[Column, Expr] | None:
    """For `column = fixed value`: the column, and the value as one of the column's own."""
    match condition:
        case Call("HAS KEY", (Column() as column, key)) if is_local(column):
            return column, key
    for column, operator, value in comparisons(condition, is_local):
        if operator == "=" and (own := as_key(column.type, value)) is not None:
            return column, own
    return None


def equal_sides(condition: Expr, local: set[int]) -> tuple[Expr, Expr] | None:
    """For `expression of local columns = fixed value`: those two, as they are compared."""
    match condition:
        case Call("=", (a, b)):
            for own, other in (a, b), (b, a):
                named = columns_in(own)
                if named and named <= local and is_fixed(other, lambda column: column.id in local):
                    return comparison_sides(own, other)
    return None

"""Typed expression trees. They are immutable and hashable, so equal trees can share a node."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, TypeVar, cast

from noria.values.types import SqlType, Value

FIRST_COLUMN_ID = 1 << 20
"""Smaller ids are positions in a row."""
T = TypeVar("T")

_column_ids = count(FIRST_COLUMN_ID)


class Expr:
    __slots__ = ()
    type: SqlType


@dataclass(frozen=True, slots=True)
class Column(Expr):
    """In a plan, `id` names a column of one relation. In compiled code it is a row position."""

    id: int
    type: SqlType = field(compare=False)

    # The generated methods make tuples, and planning calls these more than any others.
    def __hash__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return type(other) is Column and self.id == other.id


@dataclass(frozen=True, slots=True)
class Constant(Expr):
    value: Value
    type: SqlType


@dataclass(frozen=True, slots=True)
class Parameter(Expr):
    """A value that is fixed for one execution of a template."""

    index: int
    type: SqlType


@dataclass(frozen=True)
class Call(Expr):
    """A function or an operator. Build one with `noria.values.functions.call`, which types it.

    The planner takes these apart, and relies on their arguments being as the user wrote them,
    with no cast around either side:

        AND, OR (any number of arguments), NOT, IS NULL
        =, <=>, <>, <, <=, >, >=
        IN (the needle, then the candidates)
        IN LIST (the needle, then one Parameter or Constant whose value is a tuple of candidates
            and whose type is that of a candidate)
        LIKE (the text and the pattern; the escape character is the only option)

    It has no slots, so that what is worked out about it can be kept on it.
    """

    function: str
    arguments: tuple[Expr, ...]
    type: SqlType
    options: tuple[Hashable, ...] = ()
    """Whatever else decides the result: a unit, a time zone, a collation."""


@dataclass(frozen=True, slots=True)
class Ordering:
    """NULL sorts first when ascending, and last when descending."""

    expression: Expr
    descending: bool = False


@dataclass(frozen=True, slots=True)
class AggregateCall:
    """COUNT(*) is COUNT with no arguments."""

    function: str
    arguments: tuple[Expr, ...]
    type: SqlType
    distinct: bool = False
    order: tuple[Ordering, ...] = ()
    options: tuple[Hashable, ...] = ()


@dataclass(frozen=True, slots=True)
class WindowFrame:
    """A bound is None for UNBOUNDED, 0 for CURRENT ROW, and negative for PRECEDING."""

    by_rows: bool = False
    start: Value = None
    end: Value = 0
    start_unit: str | None = None
    """The unit of an INTERVAL bound."""
    end_unit: str | None = None


@dataclass(frozen=True, slots=True)
class WindowCall:
    function: str
    arguments: tuple[Expr, ...]
    type: SqlType
    frame: WindowFrame = WindowFrame()
    options: tuple[Hashable, ...] = ()


def new_column(type: SqlType) -> Column:
    return Column(next(_column_ids), type)


def walk(expression: Expr) -> Iterator[Expr]:
    pending = [expression]
    while pending:
        part = pending.pop()
        yield part
        if isinstance(part, Call):
            pending.extend(part.arguments)


def rewrite(expression: Expr, change: Callable[[Expr], Expr | None]) -> Expr:
    """Replace each outermost part for which `change` gives an expression."""
    changed = change(expression)
    if changed is not None:
        return changed
    if isinstance(expression, Call):
        arguments = tuple([rewrite(argument, change) for argument in expression.arguments])
        return Call(expression.function, arguments, expression.type, expression.options)
    return expression


def substitute_in(part: T, change: Callable[[Expr], Expr | None]) -> T:
    """As `rewrite`, for each expression in tuples, orderings and aggregate or window calls."""
    changed: Any
    match part:
        case Expr():
            changed = rewrite(part, change)
        case tuple():
            changed = tuple([substitute_in(item, change) for item in part])
        case Ordering():
            changed = Ordering(rewrite(part.expression, change), part.descending)
        case AggregateCall():
            arguments, order = substitute_in((part.arguments, part.order), change)
            changed = replace(part, arguments=arguments, order=order)
        case WindowCall():
            changed = replace(part, arguments=substitute_in(part.arguments, change))
    return cast("T", changed)


def substitute(expression: Expr, leaves: Mapping[Expr, Expr]) -> Expr:
    """Replace columns and parameters."""
    return rewrite(expression, lambda part: None if isinstance(part, Call) else leaves.get(part))

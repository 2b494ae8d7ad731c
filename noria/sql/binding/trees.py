"""Looks into bound expressions and rewrites them, subqueries included."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, get_args

from noria.schema import Table
from noria.sql.plan import Plan, Subquery
from noria.values.expressions import AggregateCall, Call, Column, Expr, Ordering, WindowCall, walk
from noria.values.functions import is_volatile

T = TypeVar("T")

_BRANCHES = frozenset({*get_args(Plan), Subquery, AggregateCall, WindowCall, Ordering})


def columns_in(*expressions: Expr) -> Iterator[Column]:
    return _parts_of_class(Column, expressions)


def tables_in(*expressions: Expr) -> Iterator[Table]:
    """Those that their subqueries read."""
    return _parts_of_class(Table, expressions)


def _parts_of_class(wanted: type[T], expressions: Iterable[Expr]) -> Iterator[T]:
    pending: list[Any] = list(expressions)
    while pending:
        part = pending.pop()
        kind = type(part)
        if kind is wanted:
            yield part
        elif kind is Call:
            pending += part.arguments
        elif kind is tuple:
            pending += part
        elif kind in _BRANCHES:
            pending += [getattr(part, name) for name in part.__match_args__]


def rewrite_deeply(part: Any, change: Callable[[Expr], Expr | None]) -> Any:
    """Replace each outermost expression for which `change` gives another."""
    if isinstance(part, Expr) and (changed := change(part)) is not None:
        return changed
    kind = type(part)
    if kind is Call:
        arguments = tuple([rewrite_deeply(argument, change) for argument in part.arguments])
        # A key that ROLLUP makes NULL can make NULL whatever is computed from it.
        widened = not part.type.nullable and any(
            new.type.nullable and not old.type.nullable
            for new, old in zip(arguments, part.arguments, strict=True)
        )
        type_ = replace(part.type, nullable=True) if widened else part.type
        return Call(part.function, arguments, type_, part.options)
    if kind is tuple:
        return tuple([rewrite_deeply(item, change) for item in part])
    if kind in _BRANCHES:
        return kind(*[rewrite_deeply(getattr(part, name), change) for name in part.__match_args__])
    return part


def has_subquery(expression: Expr) -> bool:
    return any(type(part) is Subquery for part in walk(expression))


def is_repeatable(expression: Expr) -> bool:
    """Whether it may be written twice in a plan, and mean the same."""
    return not any(
        type(part) is Subquery or (type(part) is Call and is_volatile(part.function))
        for part in walk(expression)
    )


def nullable(column: Column) -> Column:
    return (
        column if column.type.nullable else Column(column.id, replace(column.type, nullable=True))
    )


def conjuncts(condition: Expr) -> tuple[Expr, ...]:
    if isinstance(condition, Call) and condition.function == "AND":
        return condition.arguments
    return (condition,)

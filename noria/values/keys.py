"""Keys: how a column's values are compared, sorted, and looked up by other expressions."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from noria.values.coercion import domains
from noria.values.coercion.conversions import STRINGS, chain
from noria.values.coercion.domains import canonical, comparison_type
from noria.values.expressions import Call, Expr
from noria.values.key_encoding import key_encoder, reversed_bytes
from noria.values.numeric import EXACT
from noria.values.temporal.invalid_dates import Between, InvalidDate
from noria.values.text import patterns
from noria.values.text.collations import COLLATIONS
from noria.values.types import Kind, SqlType, Value

__all__ = [
    "as_bound",
    "as_key",
    "as_keys",
    "canonical",
    "comparison_sides",
    "key_encoder",
    "like_bounds",
    "same_domain",
    "sort_key",
]


def same_domain(left: SqlType, right: SqlType) -> bool:
    """Whether `left = right` is just equality of their canonical keys."""
    if "" in left.members:  # two of its keys have the same text
        return False
    return (left.kind, left.collation, left.members) == (right.kind, right.collation, right.members)


def as_key(column: SqlType, other: Expr) -> Expr | None:
    """What to look up for `column = other`: NULL if nothing can match, None if no index helps."""
    if same_domain(column, other.type):
        return other
    return _narrowed("AS KEY", column, other)


def as_bound(column: SqlType, other: Expr, upper: bool) -> Expr | None:
    """An inclusive bound, perhaps loose, for `column < other` if upper, else `column > other`."""
    if column.kind in (Kind.ENUM, Kind.SET):
        return None
    if same_domain(column, other.type):
        return other
    return _narrowed("AS UPPER BOUND" if upper else "AS LOWER BOUND", column, other)


def as_keys(column: SqlType, candidates: Expr) -> Callable[[tuple[Value, ...]], list[Any]] | None:
    """From the candidates of an IN LIST to the distinct canonical keys that can match."""
    convert = canonical(column)
    if not same_domain(column, candidates.type) and candidates.type.kind is not Kind.NULL:
        domain = comparison_type([column, candidates.type])
        if not domains.can_narrow(column, domain):
            return None
        narrow = chain(domains.widener(candidates, domain), domains.narrower(column, domain))
        convert = chain(narrow, convert)

    def keys(values: tuple[Value, ...]) -> list[Any]:
        distinct = dict.fromkeys(values)
        distinct.pop(None, None)
        if convert is not None:
            distinct = dict.fromkeys(map(convert, distinct))
            distinct.pop(None, None)
        return list(distinct)

    return keys


def like_bounds(column: SqlType, like: Call) -> Callable[[Value], tuple[Any, Any]] | None:
    """From a pattern to loose inclusive bounds on the keys that match it."""
    pattern_type = like.arguments[1].type
    if column.kind not in (Kind.TEXT, Kind.BINARY) or pattern_type.kind not in STRINGS:
        return None
    domain = comparison_type([column, pattern_type], "like")
    if not same_domain(column, domain):
        return None
    widen, escape = domains.widener(like.arguments[1], domain), patterns.escape_of(like)
    collation = COLLATIONS[column.collation] if column.collation else None

    def bounds(pattern: Value) -> tuple[Any, Any]:
        if pattern is None:
            return None, None
        text = patterns.pattern_text(widen(pattern) if widen else pattern)
        prefix = patterns.literal_prefix(text, escape)
        if collation is None:
            low = prefix.encode("latin-1")
        else:
            low = collation.prefix_key(patterns.before_contraction(prefix, collation))
        stem = low.rstrip(b"\xff")
        return low or None, stem[:-1] + bytes([stem[-1] + 1]) if stem else None

    return bounds


def comparison_sides(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """Expressions in one domain, whose keys are equal exactly when `left = right`."""
    if same_domain(left.type, right.type):
        return left, right
    domain = comparison_type([left.type, right.type])
    return _widened(left, domain), _widened(right, domain)


def sort_key(type: SqlType, descending: bool) -> Callable[[Value], Any]:
    """From a value or NULL to a hashable that sorts, in ascending order, as ORDER BY does."""
    key = canonical(type)
    order: Callable[[Any], Any] | None
    null: Any = math.inf if descending else -math.inf
    match type.kind:
        case Kind.TEXT | Kind.BINARY | Kind.JSON:
            order = reversed_bytes if descending else b"\0".__add__
            null = b"\xff" if descending else b""
        case Kind.DATE | Kind.DATETIME:
            return _date_sort_key(date.min if type.kind is Kind.DATE else datetime.min, descending)
        case Kind.TIME:
            order = timedelta.__neg__ if descending else None
            null = timedelta.max if descending else timedelta.min
        case Kind.NULL:  # also a row's position, a tuple, which an outer join can make NULL
            order, null = None, ()
        case Kind.DECIMAL:
            order = EXACT.minus if descending else None
            null = Decimal(null)
        case _:
            order = (lambda number: -number) if descending else None
    if order is None:
        if key is None:
            return lambda value: null if value is None else value
        return lambda value: null if value is None else key(value)
    if key is None:
        return lambda value: null if value is None else order(value)
    return lambda value: null if value is None else order(key(value))


def _date_sort_key(origin: Value, descending: bool) -> Callable[[Value], Any]:
    null, real = timedelta.max if descending else timedelta.min, type(origin)

    def otherwise(value: InvalidDate | None) -> timedelta | Between:
        if value is None:
            return null
        near, rank = timedelta(value.previous_ordinal(), microseconds=-1), value.packed() + 1
        return Between(-near, -rank) if descending else Between(near, rank)

    if descending:
        return lambda value: origin - value if value.__class__ is real else otherwise(value)
    return lambda value: value - origin if value.__class__ is real else otherwise(value)


def _widened(expression: Expr, domain: SqlType) -> Expr:
    return Call("AS COMPARED", (expression,), replace(domain, nullable=expression.type.nullable))


def _narrowed(function: str, column: SqlType, other: Expr) -> Expr | None:
    if other.type.kind is Kind.NULL:
        return _widened(other, domains.key_type(column))
    domain = comparison_type([column, other.type])
    if not domains.can_narrow(column, domain):
        return None
    return Call(function, (_widened(other, domain),), domains.key_type(column), (column,))

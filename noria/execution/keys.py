"""Expressions whose values are canonical keys, as indexes and hash tables take them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import time
from typing import Any

from noria.execution.plan import Writer
from noria.values.codegen import Code, Emitter, as_tuple
from noria.values.compiler import compile_key
from noria.values.expressions import Call, Column, Expr
from noria.values.functions.registry import Implementation, implements, inlined
from noria.values.keys import as_keys, canonical, like_bounds
from noria.values.rows import picker
from noria.values.temporal.invalid_dates import combine, date_of
from noria.values.types import BOOLEAN, NULL, Key, Kind, Row, SqlType, Value

KEY = SqlType(Kind.NULL, "key")
"""The type of a value that is a canonical key already."""


def key_getter(types: Sequence[SqlType], columns: Sequence[int]) -> Callable[[Row], Key]:
    if all(canonical(types[column]) is None for column in columns):
        return picker(columns)
    return compile_key([Column(column, types[column]) for column in columns])(())


def partitioned(rows: Iterable[Row], key_of: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    partitions: dict[Key, list[Row]] = {}
    for row in rows:
        partitions.setdefault(key_of(row), []).append(row)
    return partitions


def keyed(code: Writer, key: Sequence[tuple[Expr, bool]], lookup: Callable[[str], str]) -> str:
    """The code of a lookup. A part that is NULL finds no rows, unless its flag says that it may."""
    parts, guards = [], list[str]()
    for value, matches_null in key:
        if matches_null and canonical(value.type) is None:
            parts.append(code.value(value))
            continue
        part = code.key(value)
        parts.append(part.value if matches_null else part.text)
        guards += () if matches_null else part.guards
    rows = lookup(as_tuple(parts))
    return f"({rows} if {' and '.join(guards)} else ())" if guards else rows


def has_key(value: Expr, key: Expr, matches_null: bool) -> Expr:
    return Call("HAS KEY OR NULL" if matches_null else "HAS KEY", (value, key), BOOLEAN)


@inlined("HAS KEY", "HAS KEY OR NULL")
def _has_key(emitter: Emitter, call: Call) -> Code:
    value, key = (emitter.operand(each, canonical(each.type)) for each in call.arguments)
    if call.function == "HAS KEY":
        return Code(f"({value.text} == {key.text})", value.guards + key.guards, boolean=True)
    return Code(f"({value.value} == {key.value})", boolean=True)


def keys_of_list(column: SqlType, candidates: Expr) -> Expr | None:
    """For an IN LIST: the keys that can match, sorted and each in a row. None if no index helps."""
    if as_keys(column, candidates) is None:
        return None
    return Call("KEYS OF LIST", (candidates,), NULL, (column,))


@implements("KEYS OF LIST")
def _keys_of_list(call: Call) -> Implementation:
    (column,) = call.options
    assert isinstance(column, SqlType)
    keys = as_keys(column, call.arguments[0])
    assert keys is not None
    return lambda values: [*zip(sorted(keys(values)))]


def keys_of_values(values: Sequence[Expr]) -> Expr:
    """As `keys_of_list`, for values that are of the column's own type."""
    return Call("KEYS OF VALUES", tuple(values), NULL)


@implements("KEYS OF VALUES", accepts_null=True)
def _keys_of_values(call: Call) -> Implementation:
    keys = _keys(call)
    return lambda *values: [*zip(sorted({*keys(values)} - {None}))]


def loosest(bounds: Sequence[Expr], upper: bool) -> Expr:
    """The bound that lets through all that any of these does. NULL is no bound."""
    return bounds[0] if len(bounds) == 1 else Call("LOOSEST BOUND", tuple(bounds), KEY, (upper,))


@implements("LOOSEST BOUND")
def _loosest(call: Call) -> Implementation:
    keys, pick = _keys(call), max if call.options[0] else min
    return lambda *values: pick(keys(values))


def prefix_bound(column: SqlType, like: Call, upper: bool) -> Expr | None:
    """A bound on the keys that can match a LIKE pattern. None if no index helps."""
    if like_bounds(column, like) is None:
        return None
    return Call("PREFIX BOUND", (like.arguments[1],), KEY, (column, like, upper))


@implements("PREFIX BOUND")
def _prefix_bound(call: Call) -> Implementation:
    column, like, upper = call.options
    assert isinstance(column, SqlType) and isinstance(like, Call)
    bounds = like_bounds(column, like)
    assert bounds is not None
    return lambda pattern: bounds(pattern)[bool(upper)]


def period_bound(column: SqlType, period: Sequence[Expr], upper: bool) -> Expr:
    """The first or last moment of a period: a date, a year, or a year and its month."""
    return Call("PERIOD BOUND", tuple(period), KEY, (column.kind, upper))


@implements("PERIOD BOUND")
def _period_bound(call: Call) -> Implementation:
    kind, upper = call.options
    # A zero month or day sorts first in its year, and February 31 last in its month.
    end, clock = ((9999, 12, 31), time.max) if upper else ((0, 0, 0), time.min)

    def bound(first: Value, *month: int) -> Value:
        given = (first, *month) if type(first) is int else (first.year, first.month, first.day)
        if not all(0 <= part <= most for part, most in zip(given, (9999, 12), strict=False)):
            return None
        day = date_of(*given, *end[len(given) :])
        return day if kind is Kind.DATE else combine(day, clock)

    return bound


def _keys(call: Call) -> Callable[[Row], Sequence[Any]]:
    return key_getter([value.type for value in call.arguments], range(len(call.arguments)))

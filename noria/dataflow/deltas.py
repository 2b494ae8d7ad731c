"""Deltas: rows with weights. A positive weight adds copies of a row, a negative one takes them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from typing import TypeAlias

from noria.execution.sorting import without
from noria.values.types import Key, Row

Delta: TypeAlias = list[tuple[Row, int]]
"""Between operators a delta is consolidated: each row appears once, and no weight is 0."""


def consolidate(delta: Delta) -> Delta:
    if len(delta) < 2 or (len(delta) == 2 and delta[0][0] != delta[1][0]):
        return delta
    weights: dict[Row, int] = {}
    for row, weight in delta:
        weights[row] = weights.get(row, 0) + weight
    return [change for change in weights.items() if change[1]]


def difference(new: Iterable[Row], old: Iterable[Row]) -> Delta:
    new, old = list(new), list(old)
    in_new, in_old = set(new), set(old)
    if len(in_new) == len(new) and len(in_old) == len(old):
        new, old = filterfalse(in_old.__contains__, new), filterfalse(in_new.__contains__, old)
    return consolidate([(row, 1) for row in new] + [(row, -1) for row in old])


def by_key(delta: Delta, key_of: Callable[[Row], Key]) -> dict[Key, Delta]:
    if 0 < len(delta) <= 2:
        key = key_of(delta[0][0])
        if len(delta) == 1 or key_of(delta[1][0]) == key:
            return {key: delta}
    parts: dict[Key, Delta] = {}
    for change in delta:
        parts.setdefault(key_of(change[0]), []).append(change)
    return parts


def without_added(rows: Iterable[Row], delta: Delta) -> Iterator[Row]:
    """The rows that were there before the delta too, in their order."""
    return without(rows, {row: weight for row, weight in delta if weight > 0})


def undo(rows: Iterable[Row], delta: Delta) -> Iterator[Row]:
    """The rows as they were before the delta."""
    yield from without_added(rows, delta)
    for row, weight in delta:
        yield from [row] * -weight

"""Sorting and merging rows, with pauses, and with one result in whatever order they come."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from itertools import groupby, islice, takewhile
from operator import eq, itemgetter
from typing import Any, TypeVar

from noria.execution.context import ExecutionContext
from noria.values.compiler import compile_key, compile_sort_key
from noria.values.expressions import Column, Expr, Ordering, substitute_in
from noria.values.types import Key, Row

T = TypeVar("T")

RUN = 4096
"""So many rows are sorted with no pause."""
_CHUNK = 2048
_STREAMS_BETWEEN_TICKS = 32
_KEY, _ROW = itemgetter(0), itemgetter(1)


def by_position(part: T, columns: Sequence[Column]) -> T:
    """The same, with each of these columns named by its position among them."""
    positions: dict[Expr, Expr] = {c: Column(place, c.type) for place, c in enumerate(columns)}
    return substitute_in(part, lambda e: positions.get(e) if isinstance(e, Column) else None)


def sort_key_for(columns: Sequence[Column], order: tuple[Ordering, ...]) -> Callable[[Row], Key]:
    return compile_sort_key(by_position(order, columns))(())


class Ranking:
    """Finds the first rows of an order whose columns are positions."""

    def __init__(self, order: tuple[Ordering, ...]) -> None:
        self._order, self.sort_key = order, compile_sort_key(order)(())

    def first(
        self, presorted: int, start: int, end: int, rows: Iterable[Row], context: ExecutionContext
    ) -> list[Row]:
        """The rows come sorted by the first `presorted` items of the order."""
        if isinstance(rows, list | tuple) and len(rows) <= _CHUNK:
            return sorted_rows(rows, self.sort_key, context)[start:end]
        return self.first_with_ties(presorted, end, iter(rows), context)[start:end]

    def first_with_ties(
        self, presorted: int, count: int, rows: Iterator[Row], context: ExecutionContext
    ) -> list[Row]:
        rank_of = self.sort_key
        best = list(islice(rows, count))
        if len(best) < count or not count:
            return sorted_rows(best, rank_of, context)
        if presorted:
            sorted_part = self._leading_keys[presorted]
            last = sorted_part(best[-1])
            rows = takewhile(lambda row: sorted_part(row) == last, rows)
        while True:
            best = sorted_rows(best, rank_of, context)
            bound = rank_of(best[count - 1])
            del best[bisect_right(best, bound, count, key=rank_of) :]
            rivals = (row for row in rows if rank_of(row) <= bound)
            if not (chunk := list(islice(rivals, max(_CHUNK, len(best))))):
                return best
            best += chunk

    @cached_property
    def _leading_keys(self) -> list[Callable[[Row], Key]]:
        values = [ordering.expression for ordering in self._order]
        return [compile_key(values[:length])(()) for length in range(len(values) + 1)]


def without(rows: Iterable[Row], copies: dict[Row, int]) -> Iterator[Row]:
    """The rows in their order, less so many copies of some. It counts `copies` down."""
    for row in rows:
        if copies.get(row):
            copies[row] -= 1
        else:
            yield row


def merged(
    streams: Iterable[Iterable[Row]], sort_key: Callable[[Row], Key], context: ExecutionContext
) -> Iterator[Row]:
    """Each stream is sorted, and does no work until it is read."""

    def ticking(stream: Iterable[Row]) -> Iterator[Row]:
        context.tick()
        yield from stream

    paced = [
        stream if number % _STREAMS_BETWEEN_TICKS else ticking(stream)
        for number, stream in enumerate(streams, 1)
    ]
    return merge(*paced, key=sort_key)


def sorted_rows(
    rows: Sequence[Row], sort_key: Callable[[Row], Any], context: ExecutionContext
) -> list[Row]:
    """A sorted copy. Rows that tie are ordered by their text, and not by which came first."""
    if len(rows) < 2:
        return [*rows]
    if len(rows) <= RUN:
        by_rank = dict(zip(map(sort_key, rows), rows, strict=True))
        if len(by_rank) == len(rows):
            return [*map(by_rank.__getitem__, sorted(by_rank))]
    runs = []
    for start in range(0, len(rows), RUN):
        run = rows[start : start + RUN]
        runs.append(sorted(zip(map(sort_key, run), run, strict=True), key=_KEY))
        if start:
            context.tick()
    pairs = runs[0] if len(runs) == 1 else _merged_runs(runs, context)
    keys = list(map(_KEY, pairs))
    if not any(map(eq, keys, keys[1:])):
        return list(map(_ROW, pairs))
    ties = (list(map(_ROW, tied)) for _, tied in groupby(pairs, _KEY))
    return [row for tied in ties for row in (sorted(tied, key=repr) if len(tied) > 1 else tied)]


def _merged_runs(
    runs: list[list[tuple[Any, Row]]], context: ExecutionContext
) -> list[tuple[Any, Row]]:
    """One sort of a million rows would not pause for seconds: sort one range of keys at a time."""
    samples = sorted(key for run in runs for key, _ in run[:: RUN // 16])
    merged: list[tuple[Any, Row]] = []
    for bound in [*samples[16::16], None]:
        part: list[tuple[Any, Row]] = []
        for run in runs:
            end = len(run) if bound is None else bisect_left(run, bound, key=_KEY)
            part += run[:end]
            del run[:end]
        merged += sorted(part, key=_KEY)
        context.tick()
    return merged

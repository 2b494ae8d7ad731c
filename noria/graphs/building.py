"""Builds a compact graph from batches of rows, in little more memory than the graph takes.

Each id is first stored as a 64-bit code: an integer is its own, and a string is given the next.
Once all are known, the codes give way to 32-bit vertex numbers.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from heapq import merge
from math import nan
from operator import itemgetter
from typing import Any

import numpy as np

from noria.errors import graphs as errors
from noria.graphs.compact import CHUNK, Array, CompactGraph
from noria.values.types import Row, Value

_SORTED_RUN = 2048
_FIRST, _SECOND, _THIRD = map(itemgetter, range(3))


class StringCodes(dict[Any, int]):
    """Spellings that the collation makes equal share a code, and the first of them is the id."""

    def __init__(self, key: Callable[[Value], Any] | None) -> None:
        self.key = key
        self.by_key: dict[Any, int] = {}
        self.ids: list[Value] = []

    def __missing__(self, id: Value) -> int:
        key = id if self.key is None else self.key(id)
        code = self[id] = self.by_key.setdefault(key, len(self.ids))
        if code == len(self.ids):
            self.ids.append(id)
        return code

    def in_order(self, tick: Callable[[], None]) -> array[int]:
        """The codes, sorted by their keys. It sorts short runs and merges them, so it can pause."""
        keys, runs, order = list(self.by_key), [], array("q")
        for start in range(0, len(keys), _SORTED_RUN):
            codes = range(start, min(start + _SORTED_RUN, len(keys)))
            runs.append(array("q", sorted(codes, key=keys.__getitem__)))
            tick()
        for code in merge(*runs, key=keys.__getitem__):
            order.append(code)
            tick()
        return order


class GraphBuilder:
    def __init__(self, strings: StringCodes | None, unsigned: bool, feature_count: int) -> None:
        self._strings, self._typecode = strings, "Q" if unsigned else "q"
        self._sources, self._targets = array(self._typecode), array(self._typecode)
        self._vertices, self._last_ids = array(self._typecode), array(self._typecode)
        self._weights, self._features, self._last_numbers = array("d"), array("d"), array("d")
        self._last_vertices = array(self._typecode)
        self._feature_count = feature_count
        self._order = array("q")

    def add_edges(self, rows: Sequence[Row]) -> None:
        """Each row is a source, a target and perhaps a weight."""
        sources, targets = list(map(_FIRST, rows)), list(map(_SECOND, rows))
        weights = list(map(_THIRD, rows)) if len(rows[0]) > 2 else [1.0] * len(rows)
        try:
            self._add_codes(self._sources, sources)
            self._add_codes(self._targets, targets)
            self._weights.fromlist(weights)
        except TypeError:
            row = next(row for row in rows if None in row)
            part = ("the source", "the target", "the weight")[row.index(None)]
            shown = ["NULL" if end is None else repr(end) for end in row]
            raise errors.NULL_IN_GRAPH(part, f"the edge from {shown[0]} to {shown[1]}") from None
        if (least := min(weights)) < 0:
            raise errors.NEGATIVE_WEIGHT(*rows[weights.index(least)])

    def add_vertices(self, rows: Sequence[Row]) -> None:
        """Each row is an id, and then the features."""
        if None in (ids := list(map(_FIRST, rows))):
            raise errors.NULL_IN_GRAPH("the id", "a row of the vertices")
        self._add_codes(self._vertices, ids)
        self._features.fromlist([nan if x is None else x for row in rows for x in row[1:]])

    def add_last_result(self, rows: Sequence[Row], values_are_ids: bool) -> None:
        self._add_codes(self._last_ids, list(map(_FIRST, rows)))
        if values_are_ids:
            self._add_codes(self._last_vertices, list(map(_SECOND, rows)))
        else:
            self._last_numbers.fromlist(list(map(_SECOND, rows)))

    def sort_strings(self, tick: Callable[[], None]) -> None:
        """Call this after the last row."""
        if self._strings is not None:
            self._order = self._strings.in_order(tick)

    def build(self) -> tuple[CompactGraph, Array]:
        """The graph, and each vertex's value in the last result. It uses the builder up."""
        strings, order = self._strings, np.asarray(self._order)
        ranks = np.argsort(order)

        def sortable(codes: array[int]) -> Array:
            return np.asarray(codes) if strings is None else ranks[np.asarray(codes)]

        known = sortable(array(self._typecode))
        for codes in self._vertices, self._sources, self._targets:
            for start in range(0, len(codes), CHUNK):
                known = _union(known, sortable(codes[start : start + CHUNK]))

        def numbers(codes: array[int]) -> Array:
            """From the end, so that the codes shrink as the numbers grow. -1 is for no vertex."""
            found = np.empty(len(codes), np.int32)
            for start in reversed(range(0, len(codes), CHUNK)):
                found[start : start + CHUNK] = _places(known, sortable(codes[start:]))
                del codes[start:]
            return found

        ids = known if strings is None else np.array(strings.ids, object)[order[known]]
        graph = CompactGraph(
            ids,
            numbers(self._sources),
            numbers(self._targets),
            np.asarray(self._weights),
            self._feature_rows(ids, numbers(self._vertices)),
            None if strings is None else strings.key,
        )
        last_values = np.asarray(self._last_numbers)
        if self._last_vertices:
            named = numbers(self._last_vertices)
            last_values = np.where(named < 0, nan, named)
        last_result, owners = np.full(graph.size, nan), numbers(self._last_ids)
        last_result[owners[owners >= 0]] = last_values[owners >= 0]
        return graph, last_result

    def _add_codes(self, codes: array[int], ids: list[Value]) -> None:
        if self._strings is not None and None not in ids:
            ids = list(map(self._strings.__getitem__, ids))
        try:
            codes.fromlist(ids)
        except OverflowError:
            raise errors.MIXED_SIGNS() from None

    def _feature_rows(self, ids: Array, vertices: Array) -> Array:
        features = np.full((len(ids), self._feature_count), nan)
        if self._feature_count:
            for repeated in np.flatnonzero(np.bincount(vertices) > 1)[:1]:
                raise errors.REPEATED_VERTEX(ids.item(repeated))
            features[vertices] = np.reshape(self._features, (-1, self._feature_count))
        return features


def _union(known: Array, more: Array) -> Array:
    """`np.union1d` hashes, which takes several times the time and the memory of this sort."""
    both = np.concatenate([known, more])
    both.sort()
    distinct: Array = both[np.concatenate([[True], both[1:] != both[:-1]])]
    return distinct


def _places(known: Array, wanted: Array) -> Array | int:
    if not len(known):
        return -1
    places = np.searchsorted(known, wanted)
    places[known.take(places, mode="clip") != wanted] = -1
    return places

"""Builds a compact graph from batches of rows, in little more memory than the graph takes."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from math import nan
from operator import itemgetter

import numpy as np

from noria.errors import graphs as errors
from noria.graphs.compact import Array, CompactGraph, chunks
from noria.graphs.numbering import Numbering, StringCodes
from noria.values.types import Row, Value

LARGEST_NUMBER = 1e100
"""Sums and squares of weights and coordinates then never overflow."""
_SMALL, _LARGE = 1 << 16, 1 << 23
"""An array that outgrows the first size leaps to the second, whose pages the system gives only as
they fill, and takes back whole. Growing by steps would leave holes in the heap."""
_FIRST, _SECOND, _THIRD = map(itemgetter, range(3))


class GrowingArray:
    """Numbers that come in batches. Integers take 32 bits each until one needs more."""

    def __init__(self, widest: str) -> None:
        self._widest, self._size = widest, 0
        self._room = np.empty(0, "d" if widest == "d" else "i")

    def extend(self, items: list[Value]) -> None:
        """None raises TypeError, where NumPy would make a NaN of it."""
        try:
            batch = array(self._room.dtype.char, items)
        except OverflowError:
            batch = array(self._widest, items)
        start, end = self._size, self._size + len(batch)
        if end > len(self._room) or batch.typecode != self._room.dtype.char:
            filled = self._room[:start]
            self._room = np.empty(max(4 * end, _LARGE if end > _SMALL else _SMALL), batch.typecode)
            self._room[:start] = filled
        self._room[start:end], self._size = batch, end

    def take(self) -> Array:
        """The numbers. It lets go of them, so that they are freed as soon as they are done with."""
        taken, self._room, self._size = self._room[: self._size], np.empty(0), 0
        return taken


class GraphBuilder:
    def __init__(self, strings: StringCodes | None, unsigned: bool, feature_count: int) -> None:
        self._strings, self._feature_count = strings, feature_count
        self._code_type = code = "Q" if unsigned else "q"
        self._sources, self._targets, self._vertices = map(GrowingArray, code * 3)
        self._last_ids, self._last_vertices = map(GrowingArray, code * 2)
        self._weights, self._features, self._last_numbers = map(GrowingArray, "ddd")
        self._order = array("q")

    def add_edges(self, rows: Sequence[Row]) -> None:
        """Each row is a source, a target and perhaps a weight."""
        weights = list(map(_THIRD, rows)) if len(rows[0]) > 2 else [1.0] * len(rows)
        try:
            self._add_ids(self._sources, list(map(_FIRST, rows)))
            self._add_ids(self._targets, list(map(_SECOND, rows)))
            self._weights.extend(weights)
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
        self._add_ids(self._vertices, ids)
        self._features.extend([nan if x is None else x for row in rows for x in row[1:]])

    def add_last_result(self, rows: Sequence[Row], values_are_ids: bool) -> None:
        self._add_ids(self._last_ids, list(map(_FIRST, rows)))
        if values_are_ids:
            self._add_ids(self._last_vertices, list(map(_SECOND, rows)))
        else:
            self._last_numbers.extend(list(map(_SECOND, rows)))

    def sort_strings(self, tick: Callable[[], None]) -> None:
        """Call this after the last row."""
        if self._strings is not None:
            self._order = self._strings.in_order(tick)

    def build(self) -> tuple[CompactGraph, Array]:
        """The graph, and each vertex's value in the last result. It uses the builder up."""
        strings, order = self._strings, np.asarray(self._order)
        ranks = np.argsort(order)

        def sortable(column: GrowingArray) -> Array:
            codes = column.take()
            for chunk in () if strings is None else chunks(len(codes)):
                codes[chunk] = ranks[codes[chunk]]
            return codes

        columns = list(map(sortable, (self._vertices, self._sources, self._targets)))
        numbering = Numbering(columns, self._code_type)
        vertices, sources, targets = (numbering.apply(columns.pop(0)) for _ in range(3))
        ids = numbering.codes
        if strings is not None:
            ids = np.array(strings.ids, object)[order[ids]]
        weights = _in_range(self._weights.take())
        features, key = self._feature_rows(ids, vertices), None if strings is None else strings.key
        graph = CompactGraph(ids, sources, targets, weights, features, key)

        last_values = self._last_numbers.take()
        if len(named := numbering.apply(sortable(self._last_vertices))):
            last_values = np.where(named < 0, nan, named)
        last_result, owners = np.full(graph.size, nan), numbering.apply(sortable(self._last_ids))
        last_result[owners[owners >= 0]] = last_values[owners >= 0]
        return graph, last_result

    def _add_ids(self, codes: GrowingArray, ids: list[Value]) -> None:
        if self._strings is not None and None not in ids:
            ids = list(map(self._strings.__getitem__, ids))
        elif self._code_type == "Q" and None not in ids and min(ids) < 0:
            raise errors.MIXED_SIGNS()
        codes.extend(ids)

    def _feature_rows(self, ids: Array, vertices: Array) -> Array:
        features = np.full((len(ids), self._feature_count), nan)
        if self._feature_count:
            for repeated in np.flatnonzero(np.bincount(vertices) > 1)[:1]:
                raise errors.REPEATED_VERTEX(ids.item(repeated))
            features[vertices] = _in_range(self._features.take()).reshape(-1, self._feature_count)
        return features


def _in_range(numbers: Array) -> Array:
    largest = max(np.nanmax(numbers, initial=0), -np.nanmin(numbers, initial=0))
    if largest > LARGEST_NUMBER:
        raise errors.NUMBER_TOO_LARGE(largest, LARGEST_NUMBER)
    return numbers

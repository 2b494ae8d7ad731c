"""A graph in memory, at 16 bytes an edge. Vertices are numbered from 0, in the order of ids."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from noria.errors.graphs import NOT_A_VERTEX

Array: TypeAlias = NDArray[Any]

CHUNK = 1 << 18
"""Edges are worked on so many at a time, where NumPy would otherwise make a copy of them all."""


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, count, size))


class Ends:
    """One end of each edge, with an index that is built if it is asked for."""

    def __init__(self, vertices: Array, size: int) -> None:
        self.vertices, self._size = vertices, size

    @cached_property
    def degrees(self) -> Array:
        counts = np.zeros(self._size, np.int64)
        for chunk in chunks(len(self.vertices)):
            np.add.at(counts, self.vertices[chunk], 1)
        return counts

    def edges_of(self, vertices: Array) -> Array:
        """The numbers of the edges that have this end at one of the vertices."""
        edges, starts = self._index
        counts = self.degrees[vertices]
        offsets = np.repeat(starts[vertices] - (np.cumsum(counts) - counts), counts)
        found: Array = edges[offsets + np.arange(len(offsets))]
        return found

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        edges = np.argsort(self.vertices).astype(np.min_scalar_type(len(self.vertices)))
        return edges, np.cumsum(self.degrees) - self.degrees


class CompactGraph:
    """`ids` and `features` have an item for each vertex. The other three have one for each edge."""

    def __init__(
        self,
        ids: Array,
        sources: Array,
        targets: Array,
        weights: Array,
        features: Array,
        key: Callable[[Any], Any] | None = None,
    ) -> None:
        """`key` is the collation's, by which text ids are equal and ordered."""
        self.ids, self.features, self.size = ids, features, len(ids)
        self.sources, self.targets, self.weights = sources, targets, weights
        self.source_ends, self.target_ends = Ends(sources, self.size), Ends(targets, self.size)
        self._key = key or (lambda id: id)
        for array in ids, sources, targets, weights, features:
            array.flags.writeable = False

    @property
    def out_degrees(self) -> Array:
        return self.source_ends.degrees

    @property
    def in_degrees(self) -> Array:
        return self.target_ends.degrees

    @cached_property
    def out_weights(self) -> Array:
        """The total weight of the edges that leave each vertex."""
        return self.weighted_sums(np.ones(self.size), self.source_ends)

    def number_of(self, id: object) -> int:
        with suppress(TypeError, ValueError, AttributeError):  # it is not of the ids' type
            # Some drivers send every parameter as text.
            wanted = self._key(int(id) if isinstance(id, str) and self.ids.dtype != object else id)
            number = bisect_left(self.ids, wanted, key=self._key)
            if number < self.size and self._key(self.ids[number]) == wanted:
                return number
        raise NOT_A_VERTEX(id)

    def weighted_sums(self, values: Array, ends: Ends) -> Array:
        """For each vertex, the sum over its edges of the weight times the other end's value."""
        matrix = self._matrix if ends is self.target_ends else self._transposed
        return np.reshape(matrix @ values, values.shape)  # SciPy makes a scalar of a lone vertex

    @cached_property
    def _matrix(self) -> coo_array[Any, Any]:
        # It shares the three arrays. A compressed matrix would need a sorted copy of them.
        return coo_array((self.weights, (self.targets, self.sources)), (self.size, self.size))

    @cached_property
    def _transposed(self) -> coo_array[Any, Any]:
        return self._matrix.T

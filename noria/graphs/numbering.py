"""From ids to vertex numbers.

Each id is first stored as a code: an integer is its own, and a string is given the next.
Once all are known, the codes give way to vertex numbers.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from heapq import merge
from typing import Any

import numpy as np

from noria.graphs.compact import Array, chunks
from noria.values.types import Value

_SORTED_RUN = 2048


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


class Numbering:
    """Numbers the distinct codes of some columns, in ascending order."""

    def __init__(self, columns: Sequence[Array], code_type: str) -> None:
        parts = [codes[chunk] for codes in columns for chunk in chunks(len(codes))]
        self.codes: Array = np.empty(0, code_type)
        self._table: Array | None = None
        """Each code's number, where codes are small. It is ten times as fast as a search."""
        most = max((int(part.max()) for part in parts), default=0)
        if most <= sum(map(len, parts)) // 2 and all(part.min() >= 0 for part in parts):
            is_known = np.zeros(most + 1, np.bool_)
            for part in parts:
                is_known[part] = True
            self.codes = np.flatnonzero(is_known).astype(code_type)
            self._table = np.full(most + 1, -1, np.int32)
            self._table[self.codes] = np.arange(len(self.codes))
        else:
            for part in parts:
                # `np.union1d` hashes, which takes several times the time and memory of this sort.
                both = np.concatenate([self.codes, part.astype(code_type)])
                both.sort()
                self.codes = both[np.concatenate([[True], both[1:] != both[:-1]])]

    def apply(self, codes: Array) -> Array:
        """Their numbers, or -1 for those that have none. Codes of 32 bits are overwritten."""
        numbers = codes if codes.dtype == np.int32 else np.empty(len(codes), np.int32)
        for chunk in chunks(len(codes)):
            numbers[chunk] = self._find(codes[chunk].astype(self.codes.dtype))
        return numbers

    def _find(self, codes: Array) -> Array:
        if self._table is not None:
            is_inside = (codes >= 0) & (codes < len(self._table))
            return np.where(is_inside, self._table[codes * is_inside], -1)
        # In sorted order each search starts where the last one ended.
        order, places = np.argsort(codes), np.empty(len(codes), np.int32)
        places[order] = np.searchsorted(self.codes, codes[order])
        return np.where(self.codes.take(places, mode="clip") == codes, places, -1)

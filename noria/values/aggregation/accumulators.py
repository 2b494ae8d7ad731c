"""The running state of aggregates. Each result depends on the multiset of items alone."""

import heapq
import math
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import localcontext
from itertools import filterfalse
from typing import Any

from noria.errors.values import VALUE_OUT_OF_RANGE
from noria.values.numeric import EXACT, MAX_UNSIGNED, ZERO
from noria.values.types import Value

KEPT_EXTREMES = 16
DOUBLE_UNIT = 1 << 1074
"""Every double is a whole number of 2 ** -1074, so sums of them can be exact."""

_ENTRY_BYTES = 120


class Exhausted(Exception):
    """The values that were kept are all gone: the group must be fetched again."""


class Accumulator(ABC):
    __slots__ = ()

    def add_all(self, items: list[Any]) -> None:
        for item, weight in Counter(items).items():
            self.change(item, weight)

    @abstractmethod
    def change(self, item: Any, weight: int) -> None:
        """The caller makes a step's additions before its removals."""

    @abstractmethod
    def result(self) -> Value: ...

    def size(self) -> int:
        return _ENTRY_BYTES


def _present(items: list[Any]) -> list[Any]:
    return [item for item in items if item is not None]


def _adjust(counts: dict[Any, int], item: Any, weight: int) -> int:
    """Gives 1 if the item is new, -1 if it is gone, and otherwise 0."""
    before = counts.get(item, 0)
    if before + weight:
        counts[item] = before + weight
        return 0 if before else 1
    return -1 if counts.pop(item, 0) else 0


class Count(Accumulator):
    __slots__ = ("count",)

    def __init__(self) -> None:
        self.count = 0

    def add_all(self, items: list[Any]) -> None:
        self.count += len(items) - items.count(None)

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            self.count += weight

    def result(self) -> Value:
        return self.count


class IntegerSum(Accumulator):
    """`finish` makes the result from the total and the count."""

    __slots__ = ("count", "finish", "total")

    def __init__(self, finish: Callable[[Any, int], Value]) -> None:
        self.finish, self.count = finish, 0
        self.total: Any = 0

    def add_all(self, items: list[Any]) -> None:
        self.count += len(items) - items.count(None)
        self.total += sum(filter(None, items))

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            self.count += weight
            self.total += item * weight

    def result(self) -> Value:
        return self.finish(self.total, self.count) if self.count else None


class DecimalSum(IntegerSum):
    __slots__ = ()

    def add_all(self, items: list[Any]) -> None:
        present = _present(items)
        self.count += len(present)
        with localcontext(EXACT):
            self.total += sum(present, ZERO)

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            self.count += weight
            self.total = EXACT.fma(item, weight, self.total)


class DoubleSum(IntegerSum):
    """The total is in units of 1 / DOUBLE_UNIT."""

    __slots__ = ()

    def add_all(self, items: list[Any]) -> None:
        terms, total = _present(items), 0
        count = len(terms)
        try:
            # Each pass finds what the passes before it rounded away. Two or three are usual.
            while part := math.fsum(terms):
                total += _units(part)
                terms.append(-part)
        except OverflowError:
            total += sum(map(_units, terms))
        self.count += count
        self.total += total

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            self.count += weight
            self.total += _units(item) * weight


def _units(value: float) -> int:
    numerator, denominator = value.as_integer_ratio()
    return numerator << 1075 - denominator.bit_length()


def nearest_double(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        raise VALUE_OUT_OF_RANGE("DOUBLE", "an aggregate") from None


class Spread(Accumulator):
    """The variance or the standard deviation, from exact sums."""

    __slots__ = ("count", "is_root", "is_sample", "squares", "total")

    def __init__(self, is_sample: bool, is_root: bool) -> None:
        self.is_sample, self.is_root = is_sample, is_root
        self.count = self.total = self.squares = 0

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            units = _units(item)
            self.count += weight
            self.total += units * weight
            self.squares += units * units * weight

    def result(self) -> Value:
        divisor = self.count * (self.count - self.is_sample)
        if not divisor:
            return None
        spread = self.count * self.squares - self.total**2
        variance = nearest_double(spread, divisor * DOUBLE_UNIT**2)
        return math.sqrt(variance) if self.is_root else variance

    def size(self) -> int:
        return 6 * _ENTRY_BYTES


class Bits(Accumulator):
    """Counts the items that have each bit. `is_set` decides a bit from that and the count."""

    __slots__ = ("count", "is_set", "ones")

    def __init__(self, is_set: Callable[[int, int], bool]) -> None:
        self.is_set, self.count, self.ones = is_set, 0, [0] * 64

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            self.count += weight
            bits = item & MAX_UNSIGNED
            for at in range(bits.bit_length()):
                self.ones[at] += weight * (bits >> at & 1)

    def result(self) -> Value:
        return sum(1 << at for at, ones in enumerate(self.ones) if self.is_set(ones, self.count))

    def size(self) -> int:
        return 6 * _ENTRY_BYTES


class Distinct(Accumulator):
    """Passes each key on once. `key` gives None for an item that does not count."""

    __slots__ = ("counts", "inner", "key", "key_bytes")

    def __init__(self, inner: Accumulator, key: Callable[[Any], Any] | None) -> None:
        self.inner, self.key = inner, key
        self.counts: Counter[Any] = Counter()
        self.key_bytes = 0

    def add_all(self, items: list[Any]) -> None:
        keys = _present(items)
        if self.key is not None:
            keys = _present(list(map(self.key, keys)))
        fresh = list(filterfalse(self.counts.__contains__, set(keys)))
        self.counts.update(keys)
        self.key_bytes += sum(map(sys.getsizeof, fresh))
        self.inner.add_all(fresh)

    def change(self, item: Any, weight: int) -> None:
        key = item if item is None or self.key is None else self.key(item)
        if key is not None and (step := _adjust(self.counts, key, weight)):
            self.key_bytes += step * sys.getsizeof(key)
            self.inner.change(key, step)

    def result(self) -> Value:
        return self.inner.result()

    def size(self) -> int:
        return _ENTRY_BYTES * (3 + len(self.counts) // 2) + self.key_bytes


class Extreme(Accumulator):
    """Keeps exactly the entries up to `bound`, which is None while it keeps them all.

    An entry is the item, or if there is a `rank`, the item's rank and the item: the first
    element of that pair decides, and is unique to the second.
    """

    __slots__ = ("bound", "counts", "is_greatest", "rank")

    def __init__(self, is_greatest: bool, rank: Callable[[Any], tuple[Any, Value]] | None) -> None:
        self.is_greatest, self.rank = is_greatest, rank
        self.counts: dict[Any, int] = {}
        self.bound: Any = None

    def add_all(self, items: list[Any]) -> None:
        counts = Counter(items)
        counts.pop(None, None)
        entries = counts if self.rank is None else {self.rank(i): n for i, n in counts.items()}
        for entry in self._best(entries, KEPT_EXTREMES * 2 + 1):
            self._change(entry, entries[entry])

    def change(self, item: Any, weight: int) -> None:
        if item is not None:
            self._change(item if self.rank is None else self.rank(item), weight)

    def _change(self, entry: Any, weight: int) -> None:
        bound, counts = self.bound, self.counts
        if bound is not None and (entry < bound if self.is_greatest else entry > bound):
            return
        _adjust(counts, entry, weight)
        if len(counts) > KEPT_EXTREMES * 2:
            kept = list(self._best(counts, KEPT_EXTREMES))
            self.counts, self.bound = {each: counts[each] for each in kept}, kept[-1]

    def _best(self, entries: dict[Any, int], count: int) -> Iterable[Any]:
        if len(entries) < count:
            return entries
        return (heapq.nlargest if self.is_greatest else heapq.nsmallest)(count, entries)

    def result(self) -> Value:
        if not self.counts:
            if self.bound is not None:
                raise Exhausted
            return None
        best = max(self.counts) if self.is_greatest else min(self.counts)
        return best if self.rank is None else best[1]

    def size(self) -> int:
        sample = next(iter(self.counts), None)
        each = 0 if self.rank is None or sample is None else 2 * sys.getsizeof(sample[1])
        return 2 * _ENTRY_BYTES + (_ENTRY_BYTES + each) * len(self.counts)


class Collection(Accumulator):
    """Keeps every item. `finish` makes the result from the items' counts."""

    __slots__ = ("counts", "finish", "item_bytes")

    def __init__(self, finish: Callable[[dict[Any, int]], Value]) -> None:
        self.finish, self.item_bytes = finish, 0
        self.counts: dict[Any, int] = {}

    def change(self, item: Any, weight: int) -> None:
        if step := _adjust(self.counts, item, weight):
            parts = item if isinstance(item, tuple) else (item,)
            self.item_bytes += step * (_ENTRY_BYTES + sum(map(sys.getsizeof, parts)))

    def result(self) -> Value:
        return self.finish(self.counts) if self.counts else None

    def size(self) -> int:
        return 2 * _ENTRY_BYTES + self.item_bytes

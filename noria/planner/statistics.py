"""What is known about the tables' contents, from which the planner estimates rows."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import islice, takewhile
from statistics import median
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from noria.execution.keys import key_getter
from noria.schema import Index, Table
from noria.storage.access import Access
from noria.storage.store import Store
from noria.values.types import Key, Row, Value

T = TypeVar("T")

VARIES = object()
"""A part of a key that is not known until it is fetched."""

_FEWEST_ROWS = 100
"""Tables are planned for as if they had at least this many rows: small ones grow."""
_SAMPLE = 100
_FEW_KEYS = 64
_UNKNOWN_SHARE, _RANGE_SHARE = 0.1, 0.1
_TOO_FEW_KEYS = 2
"""A sample with no more has met only parts of large groups, and cannot tell their size."""
_MOST_COUNTED = 500
_COMMON_SHARE = 0.25
"""Of the rows, taken for a flag's or NULL's share where there are too many to count."""


class Statistics:
    def __init__(self, store: Store) -> None:
        self._store, self._newest = store, store.latest(lambda: None)
        self._sampled = WeakKeyDictionary[Table, dict[Hashable, tuple[int, Any]]]()
        self.wanted_indexes: dict[tuple[int, tuple[int, ...]], None] = {}
        """The tables and slots that upqueries had to scan for."""
        self.on_index_wanted: Callable[[], None] = lambda: None

    def magnitude(self, table: Table) -> int:
        """Plans are made again when this changes, which is each time a table grows fourfold."""
        return self._rows(table).bit_length() // 2

    def is_large(self, table: Table) -> bool:
        return self._rows(table) > _FEWEST_ROWS

    def ask_for_index(self, table_id: int, slots: tuple[int, ...]) -> None:
        if (table_id, slots) not in self.wanted_indexes:
            self.wanted_indexes[table_id, slots] = None
            self.on_index_wanted()

    def rows_at(self, table: Table, index: Index, key: Sequence[Value]) -> float:
        """Known parts are looked at, since a flag or NULL may have most of the rows or very few."""
        usual = self._rows_per_key(table, index, len(key))
        if not key or usual == 1.0 or self._rows(table) == _FEWEST_ROWS:
            return usual
        known = tuple(takewhile(lambda part: part is not VARIES, key))
        if not known:
            before_null = key.index(None) if None in key else 0
            wider = self._rows_per_key(table, index, before_null) if before_null else 0.0
            return max(usual, wider * _COMMON_SHARE)
        counted = self._count(Access(table, index, len(known), ()), known)
        if counted < _MOST_COUNTED:
            # A plan outlasts the count, and the rows that wait in a queue may soon be many.
            return usual if len(known) < len(key) else max(counted, min(usual, _SAMPLE))
        rows = max(counted, self._rows(table) * _COMMON_SHARE)
        if len(known) == len(key):
            return max(usual, rows)
        keys = max(map(len, self._ends(table, index, _slots(table, index, len(key)), known)))
        return usual if keys > _TOO_FEW_KEYS else max(usual, rows * _COMMON_SHARE)

    def rows_within(
        self, table: Table, index: Index, key: Sequence[Value], bounds: Sequence[Value], rows: float
    ) -> float:
        """Of the `rows` at a key, those whose next column is within the bounds."""
        if VARIES in key or VARIES in bounds or not self.is_large(table):
            return rows * _RANGE_SHARE
        counted = self._count(Access(table, index, len(key), ()), tuple(key), *bounds)
        return max(counted, 1.0 if counted < _MOST_COUNTED else rows * _COMMON_SHARE)

    def share_of(self, table: Table, slot: int, key: Value) -> float:
        """Of the rows, those with this key in a column, by a sample of the oldest and newest."""
        if not self.is_large(table):
            return _UNKNOWN_SHARE
        sample = partial(self._ends, table, table.primary, (slot,))
        oldest, newest = self._remembered(table, ("values", slot), sample)
        size, both = oldest.total() + newest.total(), oldest + newest
        if not oldest.keys() & newest.keys():  # the values drift, as times and parents' ids do
            return size / len(both) / self._rows(table)
        if key is not VARIES:
            return max(both[key,], 0.5) / size
        # The chance that two rows agree: a key is asked for as often as rows have it.
        return sum(count * (count - 1) for count in both.values()) / size**2 or 1 / size

    def _rows(self, table: Table) -> int:
        return max(self._store.row_count(table.id), _FEWEST_ROWS)

    def _rows_per_key(self, table: Table, index: Index, length: int) -> float:
        rows = self._rows(table)
        if not length:
            return rows
        if length >= len(index.slots) + (0 if index.unique else len(table.primary.slots)):
            return 1.0
        if rows == _FEWEST_ROWS:
            return max(10 / 2**length, 2.0)
        return self._remembered(
            table, (index.id, length), lambda: self._sample(table, index, length)
        )

    def _remembered(self, table: Table, question: Hashable, sample: Callable[[], T]) -> T:
        sampled = self._sampled.setdefault(table, {})
        known = sampled.get(question)
        if known is None or known[0] != self.magnitude(table):
            known = sampled[question] = self.magnitude(table), sample()
        found: T = known[1]
        return found

    def _sample(self, table: Table, index: Index, length: int) -> float:
        """Count keys at both ends of the index, since one end often has the hottest key or NULL."""
        slots = _slots(table, index, length)
        fewest, most = sorted(map(len, self._ends(table, index, slots)))
        if fewest > _TOO_FEW_KEYS:
            return _SAMPLE / most + 0.5
        access = Access(table, index, length, slots)
        distinct = self._store.distinct_keys(access, _key_getter(table, slots))
        first = list(islice(distinct, _FEW_KEYS))
        share = self._rows(table) / max(len(first), 1)
        if len(first) < _FEW_KEYS:
            # Of a few keys, such as statuses, the one that has the most rows is asked for most.
            is_skewed = any(self._count(access, key) == _MOST_COUNTED for key in first)
            return max(share, self._rows(table) * _COMMON_SHARE if is_skewed else 0.0)
        if most > _TOO_FEW_KEYS:
            return _SAMPLE / most + 0.5
        some = first[_FEW_KEYS // 3 :: _FEW_KEYS // 3]
        return min(median(self._count(access, key) for key in some), share) + 0.5

    def _ends(
        self, table: Table, index: Index, slots: tuple[int, ...], within: Key = ()
    ) -> list[Counter[Key]]:
        """The keys that these slots have in the index's first rows, and in its last."""
        key_of = _key_getter(table, slots)
        accesses = (Access(table, index, len(within), slots, back) for back in (False, True))
        ends = (self._newest.read(access, within) for access in accesses)
        return [Counter(map(key_of, islice(rows, _SAMPLE))) for rows in ends]

    def _count(self, access: Access, key: Key, *bounds: Value) -> int:
        return len(list(islice(self._newest.read(access, key, *bounds), _MOST_COUNTED)))


def _slots(table: Table, index: Index, length: int) -> tuple[int, ...]:
    return tuple(dict.fromkeys(index.slots + table.primary.slots))[:length]


def _key_getter(table: Table, slots: tuple[int, ...]) -> Callable[[Row], Key]:
    return key_getter([table.by_slot[slot].type for slot in slots], range(len(slots)))

"""Stretches of an index, as a locking read covers them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from noria.schema import Index, Table
from noria.storage.access import Access, index_key
from noria.values.keys import canonical
from noria.values.rows import picker
from noria.values.types import Key, Row

REMEMBERED = 4096


def ordering_slots(table: Table, index: Index) -> tuple[int, ...]:
    return index.slots + tuple(slot for slot in table.primary.slots if slot not in index.slots)


@lru_cache(REMEMBERED)
def key_of(
    table: Table, slots: tuple[int, ...], positions: tuple[int, ...] | None = None
) -> Callable[[Row], Key]:
    """The canonical key of these columns, in a stored row or else at `positions`."""
    values = picker(positions or slots)
    keys = [canonical(table.by_slot[slot].type) for slot in slots]
    if not any(keys):
        return values
    return lambda row: tuple(
        [
            value if key is None or value is None else key(value)
            for key, value in zip(keys, values(row), strict=True)
        ]
    )


class Order:
    """An index, of which the first columns are given."""

    def __init__(self, table: Table, index: Index, key_length: int, reverse: bool) -> None:
        slots = ordering_slots(table, index)
        self.key = key_of(table, slots)
        whole = index.holds_whole_values
        self.prefix = key_of(table, slots[:key_length]) if whole else index_key(table, index)
        self.primary_key = key_of(table, table.primary.slots)
        self.whole_rows = Access(table, index, key_length, tuple(range(table.width)), reverse)
        self.reverse = reverse

    def position(self, row: Row) -> list[tuple[bool, Any]]:
        return [(value is not None, value) for value in self.key(row)]

    def precedes(self, row: Row, other: Row) -> bool:
        """In the direction of reading."""
        if self.reverse:
            return self.position(row) > self.position(other)
        return self.position(row) < self.position(other)


_order = lru_cache(REMEMBERED)(Order)


@lru_cache(REMEMBERED)
def order_of(access: Access) -> Order:
    return _order(access.table, access.index, access.key_length, access.reverse)


@lru_cache(REMEMBERED)
def by_primary_key(table: Table) -> Access:
    return Access(table, table.primary, len(table.primary.slots), tuple(range(table.width)))


@dataclass(slots=True, eq=False)
class KeyRange:
    """The rows with this key whose next column is between the bounds."""

    order: Order
    key: Key
    low: Any = None
    high: Any = None
    last: Row | None = None
    """Where the range ends, if the read stopped early."""

    def holds(self, row: Row) -> bool:
        """Of a row that has the key."""
        if self.last is not None and self.order.precedes(self.last, row):
            return False
        if self.low is None and self.high is None:
            return True
        value = self.order.key(row)[len(self.key)]
        if value is None:
            return self.low is None
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)

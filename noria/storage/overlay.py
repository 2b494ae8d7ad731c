"""Rows laid over the stored ones: a transaction's writes, or the past of a snapshot."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import islice, repeat
from sys import maxsize
from typing import TypeAlias

from sortedcontainers import SortedDict

from noria.schema import Table
from noria.storage.access import Access, Entry
from noria.storage.codec import Change, encode
from noria.storage.entries import row_encoder
from noria.storage.layout import parts_of
from noria.values.types import Row

Changes: TypeAlias = dict[Table, list[Change]]
Heads: TypeAlias = Callable[[Row], Iterable[bytes]]

_BYTES_PER_WRITE = 300
_STEP_ROWS = 4096
_FEW_ROWS = 128
"""So few are quicker to look through than to keep in order."""


@lru_cache(4096)
def _primary_key_encoder(table: Table) -> Callable[[Row], bytes]:
    return row_encoder(parts_of(table, table.primary))


class Overlay:
    """One table's rows by encoded primary key. None hides the row beneath."""

    __slots__ = ("_orders", "primary_key", "rows", "table")

    def __init__(self, table: Table) -> None:
        self.table = table
        self.rows: dict[bytes, Row | None] = {}
        self._orders: dict[bytes, tuple[Heads, SortedDict[bytes, bytes]]] = {}
        """For each index that has been read: its entries' heads, and primary keys by entry key."""
        self.primary_key = _primary_key_encoder(table)

    def set(self, key: bytes, row: Row | None) -> None:
        if self._orders:
            before = self.rows.get(key)
            for heads, order in self._orders.values():
                for head in heads(before) if before else ():
                    del order[head + key]
                for head in heads(row) if row else ():
                    order[head + key] = key
        self.rows[key] = row

    def set_all(self, keys: Sequence[bytes], rows: Sequence[Row]) -> None:
        if self._orders:
            for key, row in zip(keys, rows, strict=True):
                self.set(key, row)
        else:
            self.rows.update(zip(keys, rows, strict=True))

    def forget(self, key: bytes) -> None:
        self.set(key, None)
        del self.rows[key]

    def few_between(self, access: Access, start: bytes, stop: bytes) -> list[bytes] | None:
        """The keys that it has in a range of the primary key. None unless that is quick to say."""
        if access.secondary is not None or len(self.rows) > _FEW_ROWS:
            return None
        low, high = start[len(access.prefix) :], stop[len(access.prefix) :]
        return [key for key in self.rows if low <= key < high]

    def entries(self, access: Access, start: bytes, stop: bytes, limit: int) -> list[Entry]:
        if access.prefix not in self._orders:
            self._begin_order(access, self.rows.items())
        order = self._orders[access.prefix][1]
        return [
            (entry, key, access.project_entry(entry[: -len(key)], row))
            for entry in islice(order.irange(start, stop, (True, False), access.reverse), limit)
            if (row := self.rows[key := order[entry]]) is not None
        ]

    def _begin_order(self, access: Access, rows: Iterable[tuple[bytes, Row | None]]) -> None:
        heads: Heads = access.secondary.heads if access.secondary else lambda row: (access.prefix,)
        keys = {head + key: key for key, row in rows if row is not None for head in heads(row)}
        self._orders[access.prefix] = heads, SortedDict(keys)


class _Written(Overlay):
    __slots__ = ("kept_size", "originals")
    originals: dict[bytes, Row | None]
    kept_size: int
    """Of a temporary table: roughly, the bytes that earlier transactions left in it."""


class Writes:
    """What a transaction has written, and how to take it back.

    The rows of temporary tables are stored nowhere else, so they stay here when it ends.
    """

    __slots__ = ("_journal", "has_temporary", "size", "tables")

    def __init__(self) -> None:
        self.tables: dict[int, _Written] = {}
        self.size = 0
        """Roughly, the bytes held."""
        self.has_temporary = False
        self._journal: list[tuple[int, bytes, bool, Row | None, int]] = []
        """For each put: table, key, whether the key was new here, and the row and size before."""

    def put(
        self, table: Table, old: Row | None, new: Row | None, most_bytes: int = maxsize
    ) -> bool:
        """`old` is the row as this transaction sees it now. False if the change does not fit."""
        row = new or old
        assert row is not None
        if (size := self.size + _BYTES_PER_WRITE + len(encode(row))) > most_bytes:
            return False
        written = self.tables.get(table.id) or self._begin(table)
        key = written.primary_key(row)
        if first := key not in written.rows:
            written.originals[key] = old
        self._journal.append((table.id, key, first, written.rows.get(key), self.size))
        self.size = size
        written.set(key, new)
        return True

    def put_new(self, table: Table, rows: Sequence[Row], most_bytes: int) -> bool:
        """Add rows with distinct keys, unless one of those has been written or they do not fit."""
        size = self.size + _BYTES_PER_WRITE * len(rows) + len(encode(rows))
        if size > most_bytes:
            return False
        written = self.tables.get(table.id) or self._begin(table)
        keys = list(map(written.primary_key, rows))
        if not written.rows.keys().isdisjoint(keys):
            return False
        written.originals.update(zip(keys, repeat(None)))
        self._journal += zip(repeat(table.id), keys, repeat(True), repeat(None), repeat(self.size))
        self.size = size
        written.set_all(keys, rows)
        return True

    def _begin(self, table: Table) -> _Written:
        written = self.tables[table.id] = _Written(table)
        written.originals, written.kept_size = {}, 0
        self.has_temporary |= table.temporary
        return written

    def mark(self) -> int:
        return len(self._journal)

    def undo_to(self, mark: int) -> None:
        while len(self._journal) > mark:
            table_id, key, first, before, self.size = self._journal.pop()
            if (written := self.tables.get(table_id)) is None:  # a temporary one, since dropped
                continue
            if not first:
                written.set(key, before)
                continue
            written.forget(key)
            del written.originals[key]
            if not written.rows:
                del self.tables[table_id]

    def changes(self, tick: Callable[[], None] = lambda: None) -> Changes:
        """The net effect: one change for each row that differs from the committed one."""
        changes: Changes = {}
        for written in self.tables.values():
            if written.table.temporary:
                continue
            # Keys enter and leave both dictionaries together, so they are in the same order.
            pairs = zip(written.originals.values(), written.rows.values(), strict=True)
            net: list[Change] = []
            for _ in range(len(written.rows) // _STEP_ROWS):
                tick()
                net += [pair for pair in islice(pairs, _STEP_ROWS) if pair[0] != pair[1]]
            if net := net + [pair for pair in pairs if pair[0] != pair[1]]:
                changes[written.table] = net
        return changes

    def row_count(self, table_id: int) -> int:
        written = self.tables.get(table_id)
        return sum(row is not None for row in written.rows.values()) if written else 0

    def keep_only_temporary(self) -> None:
        """The transaction has ended. What it did to temporary tables can no longer be undone."""
        tables = self.tables = {
            id: each for id, each in self.tables.items() if each.table.temporary
        }
        earliest = {
            (id, key): row for id, key, _, row, _ in reversed(self._journal) if id in tables
        }
        for (table_id, key), before in earliest.items():
            written = tables[table_id]
            if (row := written.rows[key]) is None:
                written.forget(key)
                del written.originals[key]
            written.kept_size += _size(row) - _size(before)
        self._journal.clear()
        self.size = sum(written.kept_size for written in tables.values())


def _size(row: Row | None) -> int:
    return 0 if row is None else _BYTES_PER_WRITE + len(encode(row))

"""A secondary's backend, with the commits that RocksDB has not caught up with laid over it.

Catching up costs about 0.4 ms however little is new, so it is put off. A table's commits are turned
into keys and values only when that table is next read.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable
from pathlib import Path

from noria.storage import keyspace
from noria.storage.backend import Batch
from noria.storage.rocks_reading import SecondaryBackend

_TABLE_PREFIX_BYTES = len(keyspace.table(0))


class _SortedWrites:
    """A batch that can be read. None stands for a deleted key."""

    __slots__ = ("keys", "values")

    def __init__(self) -> None:
        self.keys: list[bytes] = []
        self.values: dict[bytes, bytes | None] = {}

    def __setitem__(self, key: bytes, value: bytes | None) -> None:
        if key not in self.values:
            insort(self.keys, key)
        self.values[key] = value

    def __delitem__(self, key: bytes) -> None:
        self[key] = None

    def delete_range(self, start: bytes, stop: bytes) -> None:
        raise NotImplementedError("only a change of schema deletes a range")


class OverlaidBackend(SecondaryBackend):
    def __init__(self, path: Path, notes: Path) -> None:
        super().__init__(path, notes)
        self._writes = _SortedWrites()
        self.deferred: dict[bytes, Callable[[Batch], None]] = {}
        """By a table's prefix: what adds its newest commits to the overlay."""

    def discard_overlay(self) -> None:
        self._writes = _SortedWrites()
        self.deferred.clear()

    def get(self, key: bytes) -> bytes | None:
        if self.deferred and (write := self.deferred.pop(key[:_TABLE_PREFIX_BYTES], None)):
            write(self._writes)
        values = self._writes.values
        return values[key] if key in values else SecondaryBackend.get(self, key)

    def get_all(self, keys: Iterable[bytes]) -> list[bytes | None]:
        if self.deferred or self._writes.keys:
            return list(map(self.get, keys))
        return super().get_all(keys)

    def items(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> list[tuple[bytes, bytes]]:
        if not self._overlaps(start, stop):
            return SecondaryBackend.items(self, start, stop, limit, reverse, brief)
        found: list[tuple[bytes, bytes]] = []
        step = limit
        while len(found) < limit and start < stop:
            items, low, high = self._merged(start, stop, step, reverse, brief)
            found += items
            start, stop = (start, low) if reverse else (high, stop)
            step *= 2  # the keys so far were deleted ones, and more of those may follow
        return found[:limit]

    def values(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> tuple[list[bytes], bytes | None]:
        if not self._overlaps(start, stop):
            return SecondaryBackend.values(self, start, stop, limit, reverse, brief)
        items = self.items(start, stop, limit, reverse, brief)
        return [value for _, value in items], items[-1][0] if len(items) == limit else None

    def _overlaps(self, start: bytes, stop: bytes) -> bool:
        """A range never spans tables."""
        if self.deferred and (write := self.deferred.pop(start[:_TABLE_PREFIX_BYTES], None)):
            write(self._writes)
        keys = self._writes.keys
        place = bisect_left(keys, start)
        return place < len(keys) and keys[place] < stop

    def _merged(
        self, start: bytes, stop: bytes, limit: int, reverse: bool, brief: bool
    ) -> tuple[list[tuple[bytes, bytes]], bytes, bytes]:
        """The items up to where either layer reaches the limit, and the range that they span."""
        keys, values = self._writes.keys, self._writes.values
        first, end = bisect_left(keys, start), bisect_left(keys, stop)
        if end - first > limit:
            start, stop = (keys[end - limit], stop) if reverse else (start, keys[first + limit])
        stored = SecondaryBackend.items(self, start, stop, limit, reverse, brief)
        if len(stored) == limit:
            last = stored[-1][0]
            start, stop = (last, stop) if reverse else (start, last + b"\0")
        written = keys[bisect_left(keys, start) : bisect_left(keys, stop)]
        items = [item for item in stored if item[0] not in values]
        items += [(key, value) for key in written if (value := values[key]) is not None]
        items.sort(reverse=reverse)
        return items, start, stop

"""Reads rows in chunks: the newest ones, or those of a past commit under a transaction's writes.

The past is the live data under an *undo overlay* (undo.py), which holds the old version of each
row that has changed since. It is caught up from the change log just before each chunk is read, so
commits may land between any two chunks.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from time import perf_counter
from typing import Any

from noria.errors import storage as errors
from noria.storage.access import Access
from noria.storage.backend import Backend, ManyTombstones
from noria.storage.overlay import Overlay, Writes
from noria.storage.postings import RowCount
from noria.storage.tables import Tables
from noria.storage.tombstones import cross
from noria.storage.undo import Undos
from noria.values.types import Key, Row

_FIRST_CHUNK, _LARGEST_CHUNK = 24, 512
_CHUNK_SECONDS = 0.0005
RECENT_ROWS, RECENT_ROW_BYTES = 16_384, 128


class Latest:
    """The newest rows."""

    __slots__ = ("_backend", "_tables", "_tick")

    def __init__(self, backend: Backend, tables: Tables, tick: Callable[[], None]) -> None:
        self._backend, self._tables, self._tick = backend, tables, tick

    def read(self, access: Access, key: Key, low: Any = None, high: Any = None) -> Iterable[Row]:
        if access.is_point:
            return self._row(access, key)
        start, stop = access.span(key, low, high)
        if start >= stop:
            return []
        limit = access.usual_rows or _FIRST_CHUNK
        try:
            rows, last = self._chunk(access, start, stop, limit)
        except ManyTombstones:
            return chain.from_iterable(self._rest(access, start, stop, None, 0))
        if limit > _FIRST_CHUNK and not _FIRST_CHUNK <= len(rows) < limit:
            access.usual_rows = 0
        if last is None:
            return rows
        return chain(rows, chain.from_iterable(self._rest(access, start, stop, last, len(rows))))

    def _rest(
        self, access: Access, start: bytes, stop: bytes, last: bytes | None, count: int
    ) -> Iterator[list[Row]]:
        """`count` rows have been read, up to the key `last`."""
        limit, quick = 2 * _FIRST_CHUNK, False
        while True:
            self._tick()
            if last is not None:
                start, stop = (start, last) if access.reverse else (last + b"\0", stop)
            started = perf_counter()
            try:
                rows, last = self._chunk(access, start, stop, limit)
            except ManyTombstones:
                read = partial(self._chunk, access, limit=limit)
                for chunk in cross(self._backend, read, start, stop, access.reverse):
                    rows, last = chunk
                    yield rows
                    self._tick()
            else:
                # Large rows are slow ones, so this bounds a chunk's memory as well as its time.
                quick = perf_counter() - started < _CHUNK_SECONDS
                limit = min(2 * limit, _LARGEST_CHUNK) if quick else max(limit // 2, _FIRST_CHUNK)
                yield rows
            count += len(rows)
            if last is None:
                if quick and count <= _LARGEST_CHUNK // 2:
                    access.usual_rows = 2 * count
                return

    def _row(self, access: Access, key: Key, location: bytes = b"") -> Iterable[Row]:
        # Joins look up the same few rows of tables that seldom change.
        recent = self._tables.recent
        known = recent.get((access, key))
        if known is not None and known[0].changed_at == known[1]:
            return known[2]
        encoded = self._backend.get(location or access.locate(key))
        if encoded is None:
            if access.prefix in self._tables.dropped:
                raise errors.DEFINITION_CHANGED()
            return ()
        rows = (access.decode(encoded),)
        if len(encoded) <= RECENT_ROW_BYTES and (table := self._tables.get(access.table_id)):
            if len(recent) >= RECENT_ROWS:
                recent.clear()
            recent[access, key] = table, table.changed_at, rows
        return rows

    def _chunk(
        self, access: Access, start: bytes, stop: bytes, limit: int
    ) -> tuple[list[Row], bytes | None]:
        if access.prefix in self._tables.dropped:
            raise errors.DEFINITION_CHANGED()
        return access.fetch(self._backend, start, stop, limit)


class Snapshot(Latest):
    """The rows as of a commit, or the newest if that is None, under a transaction's writes."""

    __slots__ = ("_commit", "_first", "_undos", "_writes")

    def __init__(
        self,
        backend: Backend,
        tables: Tables,
        tick: Callable[[], None],
        commit: int | None,
        undos: Undos,
        writes: Writes | None,
    ) -> None:
        self._backend, self._tables, self._tick = backend, tables, tick
        self._commit, self._undos, self._writes = commit, undos, writes
        self._first = undos.first_ones(commit)

    def _overlays(self, access: Access) -> list[Overlay]:
        """Lowest first. This may tick, so the stored rows must be read after it."""
        overlays: list[Overlay] = []
        commit = self._commit
        if commit is not None and (stored := self._tables.get(access.table_id)):
            if stored.created > commit:
                raise errors.DEFINITION_CHANGED()
            if stored.changed_at > commit:
                overlays += self._undos.overlays(self._first, commit, stored, access, self._tick)
        if self._writes is not None and access.table_id in self._writes.tables:
            overlays.append(self._writes.tables[access.table_id])
        return overlays

    def _row(self, access: Access, key: Key, location: bytes = b"") -> Iterable[Row]:
        if overlays := self._overlays(access):
            if isinstance(access, RowCount):
                return [(self._count(access.table_id, overlays),)]
            location = access.locate(key)
            encoded_key = location[len(access.prefix) :]
            for overlay in reversed(overlays):
                if encoded_key in overlay.rows:
                    row = overlay.rows[encoded_key]
                    return () if row is None else (access.project(row),)
        return Latest._row(self, access, key, location)

    def _count(self, table_id: int, overlays: list[Overlay]) -> int:
        stored = self._tables[table_id]
        rows = {key: row for overlay in overlays for key, row in overlay.rows.items()}
        hidden = sum(self._backend.get(stored.writer.prefix + key) is not None for key in rows)
        return stored.rows - hidden + sum(row is not None for row in rows.values())

    def _chunk(
        self, access: Access, start: bytes, stop: bytes, limit: int
    ) -> tuple[list[Row], bytes | None]:
        overlays = {o: o.few_between(access, start, stop) for o in self._overlays(access)}
        if access.prefix in self._tables.dropped:
            raise errors.DEFINITION_CHANGED()
        if None in overlays.values():
            return self._merged(access, start, stop, limit, overlays)
        if not any(overlays.values()):
            return access.fetch(self._backend, start, stop, limit)
        rows = access.by_key(self._backend, start, stop, limit)
        last = next(reversed(rows)) if len(rows) == limit else None
        for overlay, keys in overlays.items():
            for key in keys or ():
                whole_key = access.prefix + key
                if (row := overlay.rows[key]) is None:
                    rows.pop(whole_key, None)
                elif last is None or (whole_key >= last if access.reverse else whole_key <= last):
                    rows[whole_key] = access.project(row)
        return [*map(rows.__getitem__, sorted(rows, reverse=access.reverse))], last

    def _merged(
        self, access: Access, start: bytes, stop: bytes, limit: int, overlays: Iterable[Overlay]
    ) -> tuple[list[Row], bytes | None]:
        """A chunk of any index, under overlays of any size."""
        entries = access.entries(self._backend, start, stop, limit)
        # The chunk ends at the nearest key where any layer reaches the limit.
        last = entries[-1][0] if len(entries) == limit else None
        for overlay in overlays:
            if last is not None:
                start, stop = (last, stop) if access.reverse else (start, last + b"\0")
            added = overlay.entries(access, start, stop, limit)
            entries = [entry for entry in entries if entry[1] not in overlay.rows]
            if added:
                entries = sorted(entries + added, reverse=access.reverse)
            if len(added) == limit:
                last = added[-1][0]
                del entries[entries.index(added[-1]) + 1 :]
        return [entry[2] for entry in entries], last

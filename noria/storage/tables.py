"""Which tables and indexes are stored: their layouts and counters, and how they come and go."""

from collections.abc import Iterable, Iterator

from msgspec.msgpack import decode
from msgspec.structs import replace

from noria.errors import SqlError
from noria.errors import storage as errors
from noria.schema import Index, Table
from noria.storage import building, keyspace
from noria.storage.backend import Backend, Batch, all_items, clear, groups
from noria.storage.codec import encode
from noria.storage.entries import IndexEntries, TableWriter, index_entries
from noria.storage.layout import Layout, Part, fields_of, parts_of
from noria.storage.log import Counters
from noria.values.types import Key, Row


class StoredTable:
    """What the store knows of one table id."""

    def __init__(self, table_id: int) -> None:
        self.id = table_id
        self.counters_key = keyspace.counters(table_id)
        self.rows = self.last_auto_id = self.last_row_id = self.changed_at = self.created = 0
        self.layout: Layout | None = None
        self.writer: TableWriter
        """Set together with the layout."""
        self.building: dict[int, tuple[Part, ...]] = {}
        """Indexes that commits keep from the start of their build until the catalog lists them."""
        self.watchers: dict[int, list[Row]] = {}
        """For each unique index being built, the rows committed since it began."""
        self.version: Table | None = None
        self.letters = ""
        """Those of `version`, the definition that the last commit came with."""

    @property
    def counters(self) -> Counters:
        return self.rows, self.last_auto_id, self.last_row_id, self.changed_at

    @counters.setter
    def counters(self, counters: Counters) -> None:
        self.rows, self.last_auto_id, self.last_row_id, self.changed_at = counters

    def adopt(self, layout: Layout) -> None:
        self.layout, self.created = layout, layout.created or 0
        self.writer = TableWriter(self.id, layout.primary, self.building | layout.indexes)

    def note_version(self, table: Table) -> None:
        self.version, self.letters = table, "".join(field.letter for field in fields_of(table))


class Tables(dict[int, StoredTable]):
    """By id. Asking for an unknown one makes it, since counters may be set before a layout."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.dropped: set[bytes] = set()
        """The prefixes of dropped rows and indexes, so that a late reader fails, not finds none."""
        self.recent: dict[tuple[object, Key], tuple[StoredTable, int, tuple[Row]]] = {}
        """Small rows lately read by primary key, each with its table's last change by then."""
        self.unlogged: dict[int, Layout | None] = {
            int.from_bytes(key[len(keyspace.UNLOGGED) :]): decode(value, type=Layout | None)
            for key, value in all_items(backend, keyspace.UNLOGGED)
        }
        """The layouts that the next commit's record must carry."""
        self._refused: set[int] = set()
        """The tables whose change a full disk refused. The next commit writes it instead."""
        for group in groups(backend, keyspace.TABLES, keyspace.ID_BYTES):
            stored = self[int.from_bytes(group)]
            if counters := backend.get(stored.counters_key):
                stored.counters = decode(counters)
            if layout := backend.get(keyspace.layout(stored.id)):
                stored.adopt(decode(layout, type=Layout))

    def __missing__(self, table_id: int) -> StoredTable:
        stored = self[table_id] = StoredTable(table_id)
        return stored

    def define(self, table: Table, commit: int | None) -> None:
        """Adopt a definition. `commit` is the present one, or None for a table being loaded."""
        stored = self[table.id]
        indexes = {index.id: parts_of(table, index) for index in table.stored_indexes}
        for index_id, parts in list(stored.building.items()):
            if index_id in indexes:
                del stored.building[index_id]
            elif any(_is_outdated(part, table) for part in parts):
                self.drop_index(table.id, index_id)
        before = stored.layout
        if before is not None:
            indexes |= {id: parts for id, parts in before.indexes.items() if id in stored.building}
            commit = commit if before.created is None else before.created
        layout = Layout(parts_of(table, table.primary), indexes, commit)
        # The commit that lists an index is already made, and cannot be taken back.
        for _ in self.change(stored, layout, refusable=False):
            pass

    def change(self, stored: StoredTable, layout: Layout, refusable: bool) -> Iterator[None]:
        """Make the entries agree with a layout: fill the indexes that it adds, drop the rest."""
        before = stored.layout.indexes if stored.layout else {}
        for index_id in layout.indexes.keys() - before.keys():
            prefix = keyspace.index(stored.id, index_id)
            entries = index_entries(prefix, layout.indexes[index_id], layout.primary)
            yield from self._fill(stored.id, entries, refusable)
        if layout != stored.layout:
            self.save(stored, layout)

    def build(self, table: Table, index: Index) -> Iterator[None]:
        stored = self[table.id]
        assert stored.layout is not None
        prefix = keyspace.index(table.id, index.id)
        stored.building[index.id] = parts = parts_of(table, index)
        stored.adopt(stored.layout)
        entries = stored.writer.indexes[index.id]
        written = stored.watchers.setdefault(index.id, []) if index.unique else []

        def steps() -> Iterator[None]:
            yield from self._fill(table.id, entries, refusable=True)
            if index.unique:
                yield from building.check_unique(self._backend, table, index, entries, written)

        try:
            self.dropped.discard(prefix)
            for _ in steps():
                yield
                if prefix in self.dropped:
                    raise errors.DEFINITION_CHANGED()
            indexes = stored.layout.indexes | {index.id: parts}
            self.save(stored, replace(stored.layout, indexes=indexes))
        except BaseException:
            self.drop_index(table.id, index.id)
            raise
        finally:
            stored.watchers.pop(index.id, None)

    def _fill(self, table_id: int, entries: IndexEntries, refusable: bool) -> Iterator[None]:
        if any(all_items(self._backend, entries.prefix)):  # a checkpoint may hold half a build
            self._backend.write(self._erasure(entries.prefix), refusable)
        yield from building.fill(self._backend, table_id, entries, refusable)

    def drop_index(self, table_id: int, index_id: int) -> None:
        stored = self.get(table_id)
        if stored is None or stored.layout is None:
            return
        stored.building.pop(index_id, None)
        indexes = dict(stored.layout.indexes)
        if indexes.pop(index_id, None):
            self.save(stored, replace(stored.layout, indexes=indexes))
        else:
            stored.adopt(stored.layout)
            self.dropped.add(keyspace.index(table_id, index_id))
            erasure = self._erasure(keyspace.index(table_id, index_id))
            self._write_or_put_off(erasure, table_id, stored.layout)

    def drop(self, table_id: int) -> None:
        self.recent.clear()
        if table_id not in self:
            return
        self._write(self._erasure(keyspace.table(table_id)), table_id, None)
        stored = self.pop(table_id)
        if stored.layout is not None:
            self.dropped.add(stored.writer.prefix)
            self.dropped.update(index.prefix for index in stored.writer.indexes.values())

    def sweep(self, live: Iterable[int]) -> None:
        for table_id in self.keys() - set(live):
            self.drop(table_id)
        for stored in self.values():
            if strays := self._stray_indexes(stored):
                self._write_or_put_off(self._erasure(*strays), stored.id, stored.layout)

    def _stray_indexes(self, stored: StoredTable) -> list[bytes]:
        prefix = keyspace.indexes(stored.id)
        found = groups(self._backend, prefix, keyspace.ID_BYTES)
        return [prefix + id for id in found if int.from_bytes(id) not in stored.writer.indexes]

    def save(self, stored: StoredTable, layout: Layout) -> None:
        before = stored.layout.indexes if stored.layout else {}
        gone = [keyspace.index(stored.id, id) for id in before.keys() - layout.indexes.keys()]
        batch = self._erasure(*gone)
        batch[keyspace.layout(stored.id)] = encode(layout)
        batch[stored.counters_key] = encode(stored.counters)
        self._write(batch, stored.id, layout)
        stored.adopt(layout)
        self.dropped.update(gone)
        self.dropped.difference_update(keyspace.index(stored.id, id) for id in layout.indexes)

    def _write(self, batch: Batch, table_id: int, layout: Layout | None) -> None:
        batch[keyspace.unlogged(table_id)] = encode(layout)
        self._write_or_put_off(batch, table_id, layout)
        self.unlogged[table_id] = layout

    def _write_or_put_off(self, batch: Batch, table_id: int, layout: Layout | None) -> None:
        """Memory may run ahead of a full disk: no read needs a stored layout or an erasure, and a
        restart before the next commit finds what a crash at this point would have left.
        """
        try:
            self._backend.write(batch, refusable=True)
        except SqlError as error:
            if error.code != errors.DISK_FULL.code:
                raise
            self._refused.add(table_id)
            self.unlogged[table_id] = layout

    @property
    def has_put_off_changes(self) -> bool:
        return not self._refused.isdisjoint(self.unlogged)

    def clear_unlogged(self, batch: Batch) -> None:
        """Add to a commit's batch, which may yet fail, what must be stored with its record."""
        self._refused.intersection_update(self.unlogged)
        for table_id, layout in self.unlogged.items():
            del batch[keyspace.unlogged(table_id)]
            if table_id not in self._refused:
                continue
            if layout is None:
                clear(self._backend, batch, keyspace.table(table_id))
            else:
                batch[keyspace.layout(table_id)] = encode(layout)
                for prefix in self._stray_indexes(self[table_id]):
                    clear(self._backend, batch, prefix)

    def _erasure(self, *prefixes: bytes) -> Batch:
        batch = self._backend.batch()
        for prefix in prefixes:
            clear(self._backend, batch, prefix)
        return batch


def _is_outdated(part: Part, table: Table) -> bool:
    """Its column has been dropped or retyped, so new rows may not fit its key encoding."""
    column = table.by_slot.get(part.slot)
    return part.slot < table.width and (column is None or column.type != part.type)

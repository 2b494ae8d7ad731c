"""Format 1 keyed text by other weights. This rebuilds those keys, and replays that format's log.

Nothing here knows the old weights. Rows are first *parked* under their primary key's exact values,
and then moved back under their new keys. Each batch moves whole rows, so a crash loses none.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import msgspec
from msgspec.msgpack import decode

from noria.errors import DUPLICATE_ENTRY, SqlError
from noria.schema import Index, Table
from noria.storage import building, codec, keyspace
from noria.storage.backend import Backend, Batch, all_items, clear, groups
from noria.storage.codec import encode
from noria.storage.entries import IndexEntries, index_entries, row_encoder
from noria.storage.layout import Layout, Part, parts_of
from noria.storage.log import MAX_BYTES, Log, Record
from noria.values.types import Kind, Row

log = logging.getLogger(__name__)

_ROWS_PER_BATCH = 256
_COARSER = ("_unicode_ci", "_unicode_520_ci", "_general_ci")
"""The collations under which some texts that format 1 kept apart are equal."""
_AS_BEFORE, _EXACT = "utf8mb4_0900_ai_ci", "utf8mb4_0900_bin"


def migrate(backend: Backend) -> None:
    waiting = list(_layouts(backend))
    tables = _definitions(backend)
    while waiting:
        table_id = waiting.pop()
        if index := _rekey(backend, table_id, tables.get(table_id)):
            waiting += _keep_apart(backend, tables, tables[table_id], index)
    _close_ambiguous_past(backend, tables)


# Keys


def _rekey(backend: Backend, table_id: int, table: Table | None) -> Index | None:
    """Stops at a unique key under which two rows are now equal, and gives it."""
    layout = _layout(backend, table_id)
    moves = _has_text(layout.primary)
    if moves:
        _park(backend, table_id, layout)
        if not _unpark(backend, table_id, layout, table is not None):
            return table.primary if table else None
    unique = {index.id: index for index in table.indexes if index.unique} if table else {}
    for index_id, parts in layout.indexes.items():
        entries = index_entries(keyspace.index(table_id, index_id), parts, layout.primary)
        # `replay` leaves an index empty.
        if moves or _has_text(parts) or not any(all_items(backend, entries.prefix)):
            _erase(backend, entries.prefix)
            _finish(building.fill(backend, table_id, entries, True))
            if table and index_id in unique and _may_collide(parts):
                try:
                    _finish(building.check_unique(backend, table, unique[index_id], entries, []))
                except SqlError as error:
                    if error.code != DUPLICATE_ENTRY.code:
                        raise
                    return unique[index_id]
    return None


def _park(backend: Backend, table_id: int, layout: Layout) -> None:
    key_values, parked = _key_reader(layout.primary), _parking_key(table_id, layout)
    for items in _chunks(backend, keyspace.rows(table_id)):
        batch = backend.batch()
        for key, row in items:
            del batch[key]
            batch[parked(key_values(row))] = row
        backend.write(batch, True)


def _unpark(backend: Backend, table_id: int, layout: Layout, is_in_catalog: bool) -> bool:
    """False if a row's key is taken. A table outside the catalog is about to be swept away."""
    key_values = _key_reader(layout.primary)
    key_of = row_encoder(layout.primary, keyspace.rows(table_id))
    for items in _chunks(backend, keyspace.parked(table_id)):
        keys = [key_of(key_values(row)) for _, row in items]
        if is_in_catalog and (len(set(keys)) < len(keys) or any(backend.get_all(keys))):
            return False
        batch = backend.batch()
        for key, (parked, row) in zip(keys, items, strict=True):
            del batch[parked]
            batch[key] = row
        backend.write(batch, True)
    return True


def _parking_key(table_id: int, layout: Layout) -> Callable[[Row], bytes]:
    prefix, slots = keyspace.parked(table_id), [part.slot for part in layout.primary]
    return lambda row: prefix + encode([row[slot] for slot in slots])


def _key_reader(parts: Sequence[Part]) -> Callable[[bytes], Row]:
    return codec.projection(IndexEntries(b"", (), tuple(parts)).fields).one


def _has_text(parts: Sequence[Part]) -> bool:
    return any(part.type.kind is Kind.TEXT for part in parts)


def _may_collide(parts: Sequence[Part]) -> bool:
    return any((part.type.collation or "").endswith((*_COARSER, _AS_BEFORE)) for part in parts)


# Rows that the corrected weights make equal


def _keep_apart(backend: Backend, tables: dict[int, Table], table: Table, index: Index) -> set[int]:
    """Give the key's columns a collation that tells its rows apart. Returns the tables changed.

    Format 1 used the weights of utf8mb4_0900_ai_ci for the other Unicode collations too, so
    under that one the columns go on comparing much as they did.
    """
    texts = [part for part in parts_of(table, index) if part.type.kind is Kind.TEXT]
    coarse = [part for part in texts if (part.type.collation or "").endswith(_COARSER)]
    collation = _AS_BEFORE if coarse else _EXACT
    columns = _linked(tables, {(table.id, part.slot) for part in coarse or texts})
    batch = backend.batch()
    for table_id, slot in sorted(columns):
        changed = tables[table_id]
        column = changed.by_slot[slot]
        log.warning(
            "Rows of %s.%s would be duplicates in the key '%s' under the corrected %s. "
            "All are kept, and the column %s.%s.%s now has the collation %s.",
            *(table.database, table.name, index.name, column.type.collation),
            *(changed.database, changed.name, column.name, collation),
        )
        retyped = replace(column, type=replace(column.type, collation=collation))
        others = tuple(retyped if each is column else each for each in changed.columns)
        tables[table_id] = changed = replace(changed, columns=others)
        batch[keyspace.METADATA + b"table/%d" % table_id] = msgspec.json.encode(changed)
        indexes = {each.id: parts_of(changed, each) for each in changed.indexes}
        created = _layout(backend, table_id).created
        _put_layout(
            backend, batch, table_id, Layout(parts_of(changed, changed.primary), indexes, created)
        )
    backend.write(batch, True)
    return {table_id for table_id, _ in columns}


def _linked(tables: dict[int, Table], columns: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """With the columns at the other ends of their foreign keys, which must collate alike."""
    by_name = {(table.database, table.name): table for table in tables.values()}
    links = [
        {(table.id, slot), (parent.id, parent.by_name[name.lower()].slot)}
        for table in tables.values()
        for key in table.foreign_keys
        if (parent := by_name.get((key.parent_database, key.parent_table)))
        for slot, name in zip(key.slots, key.parent_columns, strict=True)
        if name.lower() in parent.by_name
    ]
    while more := [link for link in links if len(link - columns) == 1 < len(link)]:
        columns = columns.union(*more)
    return columns


def _close_ambiguous_past(backend: Backend, tables: dict[int, Table]) -> None:
    """Time travel must not reach a commit at which a table had two rows that are now equal."""
    keys = {
        table.id: found
        for table in tables.values()
        if (
            found := [
                _PastKey(table, each)
                for each in (table.primary, *table.indexes)
                if each.unique and _may_collide(parts_of(table, each))
            ]
        )
    }
    changes = Log(backend, MAX_BYTES)
    for commit in range(changes.last, changes.floor, -1):
        if not keys:
            return
        record = next(changes.read(commit - 1))
        for table_id in keys.keys() & record.body.tables.keys():
            rows = record.changes_to(table_id)
            if not all(key.undo(backend, rows) for key in keys[table_id]):
                del keys[table_id]
                layout, batch = _layout(backend, table_id), backend.batch()
                created = max(commit, layout.created or 0)
                _put_layout(
                    backend, batch, table_id, Layout(layout.primary, layout.indexes, created)
                )
                backend.write(batch, True)


class _PastKey:
    """Which values a unique key holds, as commits are taken back."""

    def __init__(self, table: Table, index: Index) -> None:
        is_primary = index is table.primary
        prefix = keyspace.rows(table.id) if is_primary else keyspace.index(table.id, index.id)
        self._entries = IndexEntries(prefix, parts_of(table, index), ())
        self._is_held: dict[bytes, bool] = {}

    def undo(self, backend: Backend, changes: Sequence[codec.Change]) -> bool:
        """False if two rows had one value before these changes."""
        self._is_held.update(dict.fromkeys(self._heads([new for _, new in changes]), False))
        for head in self._heads([old for old, _ in changes]):
            is_held = self._is_held.get(head)
            if any(all_items(backend, head)) if is_held is None else is_held:
                return False
            self._is_held[head] = True
        return True

    def _heads(self, rows: list[Row | None]) -> list[bytes]:
        entries = self._entries
        whole = [entries.padded(row) for row in rows if row]
        return [entries.head(row) for row in whole if None not in entries.inputs(row)]


# The log


def prepare_replay(backend: Backend) -> None:
    """Park the rows that are keyed by text, and leave all indexes for `migrate` to fill."""
    for table_id in list(_layouts(backend)):
        _erase(backend, keyspace.indexes(table_id))
        if _has_text((layout := _layout(backend, table_id)).primary):
            _park(backend, table_id, layout)


def replay(backend: Backend, record: Record) -> None:
    """As `Store.replay` does, for a store that `prepare_replay` has been through."""
    body, batch = record.body, backend.batch()
    layouts = body.layouts or {}
    for table_id, layout in layouts.items():
        del batch[keyspace.unlogged(table_id)]
        if layout is None:
            clear(backend, batch, keyspace.table(table_id))
        else:
            batch[keyspace.layout(table_id)] = encode(layout)
    for table_id, changes in record.changes.items():
        layout = layouts.get(table_id) or _layout(backend, table_id)
        key_of = row_encoder(layout.primary, keyspace.rows(table_id))
        if _has_text(layout.primary):
            key_of = _parking_key(table_id, layout)
        for old, new in changes:
            if old is not None:
                del batch[key_of(old)]
            if new is not None:
                batch[key_of(new)] = encode(new)
    for table_id, counters in body.counters.items():
        batch[keyspace.counters(table_id)] = encode(counters)
    for name, value in record.metadata.items():
        if value is None:
            del batch[keyspace.METADATA + name.encode()]
        else:
            batch[keyspace.METADATA + name.encode()] = value
    batch[keyspace.LAST_ID] = encode(body.last_id)
    batch[keyspace.record(record.commit)] = record.data
    backend.write(batch, True)


# Reading and writing the store's own records


def _layouts(backend: Backend) -> Iterator[int]:
    ids = map(int.from_bytes, groups(backend, keyspace.TABLES, keyspace.ID_BYTES))
    return (table_id for table_id in ids if backend.get(keyspace.layout(table_id)))


def _layout(backend: Backend, table_id: int) -> Layout:
    return decode(backend.get(keyspace.layout(table_id)) or b"", type=Layout)


def _put_layout(backend: Backend, batch: Batch, table_id: int, layout: Layout) -> None:
    batch[keyspace.layout(table_id)] = encode(layout)
    if backend.get(keyspace.unlogged(table_id)):
        batch[keyspace.unlogged(table_id)] = encode(layout)


def _definitions(backend: Backend) -> dict[int, Table]:
    stored = all_items(backend, keyspace.METADATA + b"table/")
    return {
        table.id: table for table in (msgspec.json.decode(text, type=Table) for _, text in stored)
    }


def _chunks(backend: Backend, prefix: bytes) -> Iterator[list[tuple[bytes, bytes]]]:
    items = all_items(backend, prefix)
    while chunk := list(islice(items, _ROWS_PER_BATCH)):
        yield chunk


def _erase(backend: Backend, prefix: bytes) -> None:
    batch = backend.batch()
    clear(backend, batch, prefix)
    backend.write(batch, True)


def _finish(steps: Iterator[None]) -> None:
    for _ in steps:
        pass

"""Passes over a whole table in small steps, as to fill an index or to check that it is unique."""

from collections.abc import Iterable, Iterator
from time import perf_counter

from noria import errors
from noria.errors import SqlError
from noria.schema import Index, Table
from noria.storage import codec, keyspace
from noria.storage.backend import Backend, Effect, ManyTombstones, past
from noria.storage.entries import IndexEntries, TableWriter, primary_key_length
from noria.storage.tombstones import Chunk, cross
from noria.values.key_encoding import past_key
from noria.values.rendering import text_renderer
from noria.values.rows import picker
from noria.values.types import Row

STEP_SECONDS = 0.0005
_FIRST_STEP, _LARGEST_STEP = 64, 4096
_SHOWN_KEY_LENGTH = 192


def _steps(backend: Backend, prefix: bytes) -> Iterator[list[tuple[bytes, bytes]]]:
    """The items under a prefix, in lists sized to take a step. An empty list means "pause now"."""
    start, stop, limit = prefix, past(prefix), _FIRST_STEP

    def read(start: bytes, stop: bytes) -> Chunk[tuple[bytes, bytes]]:
        items = backend.items(start, stop, limit, brief=True)
        return items, items[-1][0] if len(items) == limit else None

    while True:
        started = perf_counter()
        try:
            items, last = read(start, stop)
        except ManyTombstones:
            for chunk in cross(backend, read, start, stop):
                items, last = chunk
                yield items
                yield []
        else:
            yield items
            fitting = int(len(items) * STEP_SECONDS / (perf_counter() - started))
            limit = max(1, min(fitting, 2 * limit, _LARGEST_STEP))
            yield []
        if last is None:
            return
        start = last + b"\0"


def fill(backend: Backend, table_id: int, index: IndexEntries, refusable: bool) -> Iterator[None]:
    """Each step reads the newest rows, so it agrees with commits that keep the index between."""
    prefix = keyspace.rows(table_id)
    skip, decode = len(prefix), codec.projection(index.fields).many
    for items in _steps(backend, prefix):
        if not items:
            yield
            continue
        batch = backend.batch()
        for (key, _), row in zip(items, decode([value for _, value in items]), strict=True):
            index.add(batch, row, key[skip:])
        backend.write(batch, refusable, Effect.ADDS_ROWS)


def erase_slots(backend: Backend, table_id: int, slots: set[int]) -> Iterator[None]:
    """Put NULL in these slots of every row. No index has them."""
    for items in _steps(backend, keyspace.rows(table_id)) if slots else ():
        batch, is_changed = backend.batch(), False
        for key, stored in items:
            if (erased := codec.with_nulls(stored, slots)) != stored:
                batch[key], is_changed = erased, True
        if is_changed:
            backend.write(batch, True, Effect.DELETES_ROWS)
        elif not items:
            yield


def check_unique(
    backend: Backend, table: Table, index: Index, entries: IndexEntries, written: list[Row]
) -> Iterator[None]:
    """Look for equal neighbours, and then at the rows that commits add to `written` meanwhile."""
    previous = checked = b""
    for items in _steps(backend, entries.prefix):
        if not items:
            checked = b""
            yield
        for key, value in items:
            head = key[: -primary_key_length(value)]
            if head == previous and head != checked:
                _check_head(backend, table, index, entries, head)
                checked = head
            previous = head
    while written:
        deadline = perf_counter() + STEP_SECONDS
        while written and perf_counter() < deadline:
            _check_head(backend, table, index, entries, entries.head(entries.padded(written.pop())))
        if written:
            yield


def _check_head(
    backend: Backend, table: Table, index: Index, entries: IndexEntries, head: bytes
) -> None:
    items = backend.items(head, past_key(head), 2)
    if len(items) == 2:
        stored = backend.get(keyspace.rows(table.id) + items[1][0][len(head) :])
        assert stored is not None
        row = codec.projection(entries.fields).one(stored)
        if all(row[slot] is not None for slot in index.slots):
            raise duplicate_entry(table, index, row)


def check_new_rows(backend: Backend, table: Table, writer: TableWriter, rows: list[Row]) -> None:
    """Raise if adding these rows would repeat a primary or unique key."""
    keys = [writer.prefix + writer.primary_key(row) for row in rows]
    _check_keys(table, table.primary, zip(keys, rows, map(backend.get, keys), strict=True))
    for index in table.indexes:
        if index.unique:
            head_of, values = writer.indexes[index.id].head, picker(index.slots)
            heads = [(head_of(row), row) for row in rows if None not in values(row)]
            found = ((head, row, backend.items(head, past_key(head), 1)) for head, row in heads)
            _check_keys(table, index, found)


def _check_keys(table: Table, index: Index, keys: Iterable[tuple[bytes, Row, object]]) -> None:
    seen: set[bytes] = set()
    for key, row, stored in keys:
        if stored or key in seen:
            raise duplicate_entry(table, index, row)
        seen.add(key)


def duplicate_entry(table: Table, index: Index, row: Row) -> SqlError:
    texts = [
        text_renderer(table.by_slot[part.slot].type)(row[part.slot])[: part.prefix]
        for part in index.parts
    ]
    entry = "-".join(_printable(text) if isinstance(text, bytes) else text for text in texts)
    return errors.DUPLICATE_ENTRY(entry[:_SHOWN_KEY_LENGTH], f"{table.name}.{index.name}")


def _printable(value: bytes) -> str:
    return "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02X}" for byte in value)

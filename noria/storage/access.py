"""Access paths: ways of reading a table, each prepared once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeAlias

from noria.schema import Index, Table
from noria.storage import codec, keyspace
from noria.storage.backend import Backend
from noria.storage.entries import IndexEntries, index_entries, joiner, part_key, primary_key_length
from noria.storage.layout import fields_of, parts_of
from noria.values.key_encoding import PAST_KEY, past_key
from noria.values.keys import key_encoder
from noria.values.rows import picker
from noria.values.types import Key, Kind, Row

Entry: TypeAlias = tuple[bytes, bytes, Row]
"""A row's key in an index, its encoded primary key, and its projection."""


class Rows(Protocol):
    def read(self, access: Access, key: Key, low: Any = None, high: Any = None) -> Iterable[Row]:
        """The rows at a key. `low` and `high` are inclusive bounds on the next index column."""


class Access:
    """The rows whose first `key_length` index columns equal a key, projected to `slots`.

    An index's columns are its parts, and then those of the primary key that are not among them.
    """

    def __init__(
        self,
        table: Table,
        index: Index,
        key_length: int,
        slots: Sequence[int],
        reverse: bool = False,
    ) -> None:
        self.table, self.index, self.key_length = table, index, key_length
        self.slots, self.reverse = tuple(slots), reverse
        self.table_id = table.id
        self.usual_rows = 0
        """If its reads have lately gone to the end of a middling range: a chunk that holds one."""
        self.project = picker(self.slots)
        self._rows = self.prefix = keyspace.rows(table.id)
        fields = fields_of(table)
        wanted = tuple(fields[slot] for slot in self.slots)
        stored = primary = parts_of(table, table.primary)
        self.secondary: IndexEntries | None = None
        self._covering = True
        if index.id != table.primary.id:
            self.prefix = keyspace.index(table.id, index.id)
            self.secondary = index_entries(self.prefix, parts_of(table, index), primary)
            stored = self.secondary.parts + primary
            covered = self.secondary.covered
            self._covering = all(slot in covered for slot in self.slots)
            if self._covering:
                wanted = tuple(codec.Field(1 + covered.index(at), kind) for at, kind, _ in wanted)
        self.decode, self._decode_all = codec.projection(wanted)
        self.is_point = self.secondary is None and key_length == len(primary)

        # An entry repeats the columns that the index shares with the primary key.
        columns = list(dict.fromkeys(stored))
        if key_length > len(columns):
            raise ValueError(f"index {index.name} has fewer than {key_length} columns")
        fixed = stored[: stored.index(columns[key_length])] if key_length < len(columns) else stored
        keyed = {part.slot for part in columns[:key_length] if part.type.kind is Kind.INTEGER}
        if keyed.issuperset(self.slots):
            # As for a count: the rows at one key are all the same.
            decode = self.decode
            self._decode_all = lambda values: [decode(values[0])] * len(values) if values else []
        self.locate = joiner(
            [key_encoder(part.type) for part in fixed], list(map(columns.index, fixed)), self.prefix
        )
        """From a key to the bytes that all its entries start with."""
        self._bound = key_encoder(columns[key_length].type) if key_length < len(columns) else None

    @classmethod
    def for_duplicates(cls, table: Table, index: Index) -> Access:
        """Whole rows, by their `index_key`."""
        return cls(table, index, len(index.parts), range(table.width))

    def span(self, key: Key, low: Any, high: Any) -> tuple[bytes, bytes]:
        head = self.locate(key)
        if (low is None and high is None) or (bound := self._bound) is None:
            return head, head + PAST_KEY
        start = head if low is None else head + bound(low)
        return start, past_key(head if high is None else head + bound(high))

    def fetch(
        self, backend: Backend, start: bytes, stop: bytes, limit: int, brief: bool = True
    ) -> tuple[list[Row], bytes | None]:
        """Up to `limit` rows, and the last one's key if there may be more."""
        if self._covering:
            values, last = backend.values(start, stop, limit, self.reverse, brief)
            return self._decode_all(values), last
        items = backend.items(start, stop, limit, self.reverse, brief)
        rows = self._look_up(backend, self._primary_keys(items))
        return rows, items[-1][0] if len(items) == limit else None

    def entries(self, backend: Backend, start: bytes, stop: bytes, limit: int) -> list[Entry]:
        items = backend.items(start, stop, limit, self.reverse, True)
        primary_keys = self._primary_keys(items)
        if self._covering:
            rows = self._decode_all([value for _, value in items])
        else:
            rows = self._look_up(backend, primary_keys)
        return list(zip([key for key, _ in items], primary_keys, rows, strict=True))

    def by_key(self, backend: Backend, start: bytes, stop: bytes, limit: int) -> dict[bytes, Row]:
        """Of the primary index: the rows in order, by their whole keys."""
        values = dict(backend.items(start, stop, limit, self.reverse, True))
        return dict(zip(values, self._decode_all([*values.values()]), strict=True))

    def project_entry(self, head: bytes, row: Row) -> Row:
        """What reading the entry with this head would give, were the row stored."""
        return self.project(row)

    def _primary_keys(self, items: list[tuple[bytes, bytes]]) -> list[bytes]:
        if self.secondary is None:
            skip = len(self.prefix)
            return [key[skip:] for key, _ in items]
        return [key[-primary_key_length(value) :] for key, value in items]

    def _look_up(self, backend: Backend, primary_keys: list[bytes]) -> list[Row]:
        return self._decode_all(backend.get_all(map(self._rows.__add__, primary_keys)))


def index_key(table: Table, index: Index) -> Callable[[Row], Key]:
    """The canonical keys of a row's values in an index's parts, cut to any unique prefix."""
    keys = [(part.slot, part_key(part)) for part in parts_of(table, index)]
    match keys:
        case [(slot, key)] if key is not None:
            return lambda row: (key(row[slot]),)
    if all(key is None for _, key in keys):
        return picker(index.slots)
    return lambda row: tuple([row[slot] if key is None else key(row[slot]) for slot, key in keys])


def primary_key(table: Table) -> Callable[[Row], Key]:
    return index_key(table, table.primary)

"""Table maps, and the row events that refer to them."""

import struct

from noria.cluster.following.binlog.events import (
    AFTER_FLAGS,
    INSERTS,
    TABLE_NUMBER,
    TYPE,
    UNREAD_ROWS,
    UPDATES,
)
from noria.cluster.following.binlog.values import METADATA_BYTES, struct_letter, value_reader
from noria.schema import Table
from noria.storage.codec import Change
from noria.values.types import Row

_NO_FOREIGN_KEY_CHECKS = 2
_FIRST_VERSION_2 = 30


class Mismatch(Exception):
    """The event does not fit the local table, which must be copied again."""


def mapped_name(table_map: bytes) -> tuple[str, str]:
    database, at = _name(table_map, AFTER_FLAGS)
    return database, _name(table_map, at)[0]


def checks_foreign_keys(event: bytes) -> bool:
    return not event[TABLE_NUMBER.stop] & _NO_FOREIGN_KEY_CHECKS


class RowReader:
    """Reads the rows that a table map describes. They lack the row id, if the table has one."""

    def __init__(self, table_map: bytes, table: Table) -> None:
        types = [column.type for column in table.columns if not column.row_id]
        count, at = _count(table_map, _name(table_map, _name(table_map, AFTER_FLAGS)[1])[1])
        if count != len(types):
            raise ValueError(f"the binlog has {count} columns, and its definition {len(types)}")
        wires = table_map[at : at + count]
        _, at = _count(table_map, at + count)
        self._readers = []
        for wire, type in zip(wires, types, strict=True):
            start, at = at, at + METADATA_BYTES.get(wire, 0)
            self._readers.append(value_reader(wire, table_map[start:at], type))
        self._bitmap_bytes = (count + 7) // 8
        self._all_columns = (1 << count) - 1
        letters = "".join(map(struct_letter, wires, types))
        self._plain = struct.Struct("<" + letters) if len(letters) == count else None
        """Reads a row of plain numbers with no NULL in one call."""
        self._header, self._header_kind = b"", 0

    def changes(self, event: bytes) -> list[Change]:
        kind = event[TYPE]
        if kind != self._header_kind or not event.startswith(self._header, AFTER_FLAGS):
            self._header, self._header_kind = self._checked_header(event), kind
        at, end = AFTER_FLAGS + len(self._header), len(event)
        changes: list[Change] = []
        try:
            while at < end:
                row, at = self._row(event, at)
                if kind in UPDATES:
                    new, at = self._row(event, at)
                    changes.append((row, new))
                else:
                    changes.append((None, row) if kind in INSERTS else (row, None))
        except (IndexError, OverflowError, struct.error):
            at = -1
        if at != end:
            raise Mismatch("its logged rows do not fit its definition")
        return changes

    def _checked_header(self, event: bytes) -> bytes:
        """What comes before the rows. It is nearly always the same as in the last event."""
        kind, at = event[TYPE], AFTER_FLAGS
        if kind in UNREAD_ROWS:
            raise Mismatch("a session logged its rows compressed, or as changes to parts of JSON")
        if kind >= _FIRST_VERSION_2:
            at += int.from_bytes(event[at : at + 2], "little")
        _, at = _count(event, at)
        for _ in range(2 if kind in UPDATES else 1):
            start, at = at, at + self._bitmap_bytes
            if ~int.from_bytes(event[start:at], "little") & self._all_columns:
                raise Mismatch("a session logged a row with binlog_row_image other than FULL")
        return event[AFTER_FLAGS:at]

    def _row(self, event: bytes, start: int) -> tuple[Row, int]:
        at, plain = start + self._bitmap_bytes, self._plain
        nulls = int.from_bytes(event[start:at], "little") & self._all_columns
        if plain is not None and not nulls:
            return plain.unpack_from(event, at), at + plain.size
        row = []
        for read in self._readers:
            value = None
            if not nulls & 1:
                value, at = read(event, at)
            row.append(value)
            nulls >>= 1
        return tuple(row), at


def _name(data: bytes, at: int) -> tuple[str, int]:
    end = at + 1 + data[at]
    return data[at + 1 : end].decode(), end + 1


def _count(data: bytes, at: int) -> tuple[int, int]:
    """No table has more columns, or more bytes of metadata, than two bytes can count."""
    if data[at] < 0xFB:
        return data[at], at + 1
    return int.from_bytes(data[at + 1 : at + 3], "little"), at + 3

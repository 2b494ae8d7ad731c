"""Makes a snapshot exact, when it may or may not see some transactions.

Their events hold whole rows. So whatever the snapshot shows under a key that they changed, the row
after them all is known. That fails for a table with no key, and for rows that a cascade changed.
"""

from collections.abc import Collection, Iterable, Iterator

from noria.cluster.following.binlog.copy import Copy
from noria.cluster.following.binlog.events import (
    ROWS,
    TABLE_MAP,
    TABLE_NUMBER,
    TYPE,
    read_statement,
)
from noria.cluster.following.binlog.rows import Mismatch, RowReader
from noria.cluster.following.binlog.statements import StatementEffect, effect_of_event, redefined
from noria.schema import Table
from noria.storage.access import primary_key
from noria.storage.codec import Change
from noria.values.types import Key, Row


class InDoubt:
    def __init__(self, events: Iterable[bytes], copy: Copy, new: Collection[Table]) -> None:
        self._tables = {table.name: table for table in (*copy.tables.values(), *new)}
        self._final: dict[str, dict[Key, Row | None]] = {}
        self.unsettled: set[str] = set()
        """The tables that the snapshot cannot give."""
        mapped: dict[bytes, tuple[Table | None, bytes]] = {}
        for event in events:
            if event[TYPE] == TABLE_MAP:
                mapped[event[TABLE_NUMBER]] = copy.mapped_table(event, self._tables.values()), event
            elif event[TYPE] in ROWS:
                table, table_map = mapped.get(event[TABLE_NUMBER], (None, b""))
                if table is not None:
                    self._read(table, table_map, event)
            elif (effect := effect_of_event(event, copy.database)) is StatementEffect.UNKNOWN_ROWS:
                self.unsettled.update(self._tables)
            elif effect is StatementEffect.SCHEMA:
                self.unsettled |= redefined(read_statement(event), copy.database, self._tables)

    def settle(self, table: Table, rows: Iterable[Row]) -> Iterator[Row]:
        final, key_of = self._final.get(table.name), primary_key(table)
        if final is None:
            yield from rows
        else:
            yield from (row for row in rows if key_of(row) not in final)
            yield from filter(None, final.values())

    def _read(self, table: Table, table_map: bytes, event: bytes) -> None:
        try:
            changes = RowReader(table_map, table).changes(event)
        except (Mismatch, ValueError):
            self._unsettle(table)
            return
        for child in self._tables.values():
            for key in child.foreign_keys:
                if key.parent_table == table.name and _may_cascade(
                    table, key.parent_columns, changes
                ):
                    self._unsettle(child)
        if table.columns[-1].row_id:
            self.unsettled.add(table.name)
            return
        final, key_of = self._final.setdefault(table.name, {}), primary_key(table)
        for old, new in changes:
            if old is not None:
                final[key_of(old)] = None
            if new is not None:
                final[key_of(new)] = new

    def _unsettle(self, table: Table) -> None:
        """It, and all that a cascade can reach from it."""
        reached, names = set[str](), {table.name}
        while names - reached:
            reached |= names
            names = {
                child.name
                for child in self._tables.values()
                if any(key.parent_table in reached for key in child.foreign_keys)
            }
        self.unsettled |= reached


def _may_cascade(parent: Table, names: Iterable[str], changes: list[Change]) -> bool:
    slots = [parent.by_name[name.lower()].slot for name in names if name.lower() in parent.by_name]
    return any(
        old is not None and (new is None or any(old[slot] != new[slot] for slot in slots))
        for old, new in changes
    )

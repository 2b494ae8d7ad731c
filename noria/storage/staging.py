"""Encodes a large commit ahead of time, with pauses, so that the commit itself is short."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Raw

from noria.errors import SqlError
from noria.errors.storage import DISK_FULL
from noria.schema import Table
from noria.storage.backend import Backend, Batch
from noria.storage.codec import Change, array_header, array_length, encode
from noria.storage.entries import TableWriter
from noria.storage.log import Record
from noria.storage.overlay import Changes
from noria.storage.rocks import RocksBackend
from noria.storage.tables import Tables

STEP_ROWS = 1024
"""Fewer are not staged. The log keeps a small record's changes as they come, so not encoded."""
FILE_ROWS = 50_000
"""So many changes to a table are written as a file. For fewer, its compaction would cost more."""


class StagedTable(NamedTuple):
    writer: TableWriter
    gained: int
    """How many rows the table gains."""
    logged: Raw
    """Its changes, as the log record has them."""


class StagedChanges(dict[Table, list[Change]]):
    """Changes, with a batch that already has their rows and index entries."""

    def __init__(self, changes: Changes, tables: Tables, batch: Batch, tick: Callable[[], None]):
        super().__init__(changes)
        self.batch, self._tables = batch, tables
        self.staged = {table.id: self._stage(table, rows, tick) for table, rows in changes.items()}

    def is_current(self) -> bool:
        """False if an index has been begun or dropped since, as an automatic one may be."""
        tables = self._tables
        is_same = all(tables[id].writer is each.writer for id, each in self.staged.items())
        return is_same and not tables.has_put_off_changes

    def _stage(self, table: Table, rows: list[Change], tick: Callable[[], None]) -> StagedTable:
        writer, gained = self._tables[table.id].writer, 0
        logged = bytearray(array_header(len(rows)))
        for start in range(0, len(rows), STEP_ROWS):
            tick()
            step = rows[start : start + STEP_ROWS]
            gained += writer.write(self.batch, step, table.width)
            logged += encode(step).removeprefix(array_header(len(step)))
        return StagedTable(writer, gained, Raw(logged))


def stage(changes: Changes, tables: Tables, backend: Backend, tick: Callable[[], None]) -> Changes:
    if isinstance(backend, RocksBackend) and max(map(len, changes.values())) >= FILE_ROWS:
        try:
            batch = backend.file_batch()
            staged = StagedChanges(changes, tables, batch, tick)
            batch.write_file(tick)
            return staged
        except SqlError as error:
            if error.code != DISK_FULL.code:  # a DELETE may yet find room in the reserve
                raise
    return StagedChanges(changes, tables, backend.batch(), tick)


def may_have_skipped_the_wal(record: Record) -> bool:
    return any(array_length(changes) >= FILE_ROWS for _, changes in record.body.tables.values())

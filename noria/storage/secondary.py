"""A read-only view of a store that another process is writing. It moves only when told to."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from time import sleep

from noria.errors import SqlError
from noria.errors import storage as errors
from noria.schema import Table
from noria.storage import keyspace
from noria.storage.access import primary_key
from noria.storage.backend import past
from noria.storage.codec import Change, decode_value
from noria.storage.layout import Layout, fields_of, parts_of
from noria.storage.log import MAX_BYTES, Log, Metadata, Record
from noria.storage.overlay import Changes
from noria.storage.rocks_reading import SecondaryBackend
from noria.storage.staging import may_have_skipped_the_wal
from noria.storage.store import Store
from noria.storage.undo import Undos
from noria.values.types import Key

_RECORDS_AT_ONCE = 64
_ATTEMPTS = 100
_RETRY_SECONDS = 0.01


class _SecondaryLog(Log):
    def trim(
        self, max_age: float | None = None, max_bytes: int | None = None, through: int = 0
    ) -> bool:
        return False

    def move_to(self, record: Record) -> None:
        self._pass(record)


class SecondaryStore(Store):
    def __init__(self, path: Path, notes: Path) -> None:
        """`notes` is a directory for RocksDB's own messages."""
        self._secondary = SecondaryBackend(path, notes)
        self._secondary.catch_up()  # for the same reason as in `advance`
        super().__init__(path, self._secondary)
        self.log: _SecondaryLog = _SecondaryLog(self._secondary, MAX_BYTES)
        self.undos = Undos(self.log)
        self._must_reopen = False
        """RocksDB keeps what it has read of the WAL, and would find it before an ingested file."""

    def advance(self, at_least: int) -> list[Record]:
        """Move to the newest commit, and give the records passed, but for a rewrite's copies.

        RocksDB reads the list of table files and then the WAL, so it misses whatever the writer
        moves from one to the other in between. Another attempt finds that in the table files.
        """
        records: list[Record] = []
        for attempt in range(_ATTEMPTS):
            try:
                if self._must_reopen:
                    self._secondary.open()
                    self._must_reopen = False
                self._secondary.catch_up()
            except SqlError:  # as when a file goes between being listed and being opened
                if attempt == _ATTEMPTS - 1:
                    raise
                sleep(_RETRY_SECONDS)
                continue
            known = len(records)
            is_whole = self._take_records(records)
            if is_whole and self.last_commit >= at_least and not self._must_reopen:
                # Missing index entries leave no gap in the log, but metadata always follows them.
                if not any(record.metadata for record in records[known:]):
                    return records
            elif attempt:
                sleep(_RETRY_SECONDS)
        raise errors.STORAGE_FAILED(self.path, f"commit {self.last_commit + 1} cannot be found")

    def _take_records(self, records: list[Record]) -> bool:
        """False if there is a gap."""
        more: bytes | None = keyspace.LOG
        while more is not None:
            start = keyspace.record(self.last_commit + 1)
            found, more = self._secondary.values(start, past(keyspace.LOG), _RECORDS_AT_ONCE)
            for record in map(Record, found):
                if record.commit != self.last_commit + 1:
                    return False
                self._take(record)
                if not record.loaded:
                    records.append(record)
        return True

    def _take(self, record: Record) -> None:
        for table_id, layout in (record.body.layouts or {}).items():
            if layout is None:
                self._tables.drop(table_id)
        for table_id, counters in record.body.counters.items():
            self._tables[table_id].counters = counters
        self._tables.unlogged.clear()
        self._must_reopen |= may_have_skipped_the_wal(record)
        self.log.move_to(record)
        self.last_commit = self.synced = record.commit

    def register(self, table: Table) -> None:
        """The writer fills an index before the catalog lists it, so there is nothing to build."""
        stored = self._tables[table.id]
        created = None if stored.layout is None else stored.layout.created
        indexes = {index.id: parts_of(table, index) for index in table.stored_indexes}
        primary = parts_of(table, table.primary)
        layout = Layout(primary, indexes, self.last_commit if created is None else created)
        self._tables.save(stored, layout)

    def sweep(self, live_tables: Iterable[Table]) -> None:
        """What is outside the catalog may be work in progress."""

    def _commit(self, changes: Changes, user: str, metadata: Metadata | None, loaded: bool) -> int:
        raise errors.STORAGE_FAILED(self.path, "only the writer process may commit")


def net_changes(records: Sequence[Record], table: Table) -> list[Change]:
    """What a run of commits did to a table, as if they were one, at the table's present width."""
    runs = [changes for record in records if (changes := record.changes_to(table.id))]
    if len(runs) == 1 and len(runs[0][0][0] or runs[0][0][1] or ()) == table.width:
        return runs[0]
    key_of = primary_key(table)
    net: dict[Key, Change] = {}
    for changes in runs:
        for old, new in changes:
            key = key_of(old or new or ())
            net[key] = net[key][0] if key in net else old, new
    fills = tuple(decode_value(fill, letter) for _, letter, fill in fields_of(table))
    return [
        (old and old + fills[len(old) :], new and new + fills[len(new) :])
        for old, new in net.values()
        if old or new
    ]

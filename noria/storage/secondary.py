"""A read-only view of a store that another process is writing. It moves only when told to.

It moves in two ways. `advance` has RocksDB catch up. `take` is given log records, and lays them
over RocksDB's older state, which is far cheaper for a few small commits.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from time import sleep

from msgspec import DecodeError, Raw
from msgspec.msgpack import Decoder

from noria.errors import SqlError
from noria.errors import storage as errors
from noria.schema import Table
from noria.storage import keyspace
from noria.storage.backend import Backend, Batch, past
from noria.storage.codec import Change, array_header, changes_decoder, decode_value, encode
from noria.storage.layout import Layout, fields_of, parts_of
from noria.storage.log import MAX_BYTES, Body, Counters, Log, Metadata, Record, defines
from noria.storage.overlaid import OverlaidBackend
from noria.storage.overlay import Changes
from noria.storage.staging import may_have_skipped_the_wal
from noria.storage.store import Store
from noria.storage.undo import Undos

_RECORDS_AT_ONCE = 64
_ATTEMPTS = 100
_RETRY_SECONDS = 0.01
_MOST_OVERLAID_BYTES = 1 << 17

_Logged = tuple[str, Raw]
"""One commit's changes to one table, as its record has them."""
_decode_bodies = Decoder(list[Body]).decode


class _SecondaryLog(Log):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, MAX_BYTES)
        self.overlaid: list[Body] = []
        """The last records, which RocksDB does not have yet."""
        self.overlaid_bytes = 0

    def lay_over(self, bodies: list[Body], size: int) -> None:
        self.overlaid += bodies
        self.overlaid_bytes += size
        self.last, self._microseconds = bodies[-1].commit, bodies[-1].microseconds
        self.position += size

    def few_changes_to(self, table_id: int, commit: int) -> Sequence[Change] | None:
        if (body := self._overlaid_body(commit)) is None:
            return super().few_changes_to(table_id, commit)
        logged = body.tables.get(table_id)
        return changes_decoder(logged[0])(logged[1]) if logged else ()

    def _data(self, commit: int) -> bytes:
        body = self._overlaid_body(commit)
        return super()._data(commit) if body is None else encode(body)

    def _overlaid_body(self, commit: int) -> Body | None:
        age = self.last - commit
        return self.overlaid[-1 - age] if 0 <= age < len(self.overlaid) else None

    def trim(
        self, max_age: float | None = None, max_bytes: int | None = None, through: int = 0
    ) -> bool:
        return False

    def move_to(self, record: Record) -> None:
        self._pass(record)


class SecondaryStore(Store):
    def __init__(self, path: Path, notes: Path) -> None:
        """`notes` is a directory for RocksDB's own messages."""
        self._secondary = OverlaidBackend(path, notes)
        self._secondary.catch_up()  # for the same reason as in `advance`
        super().__init__(path, self._secondary)
        self.stored_commit = self.last_commit
        """The last one that RocksDB has."""
        self._deferred: dict[int, list[_Logged]] = {}
        self.log: _SecondaryLog = _SecondaryLog(self._secondary)
        self.undos = Undos(self.log)
        self._must_reopen = False
        """RocksDB keeps what it has read of the WAL, and would find it before an ingested file."""

    def take(self, records: bytes, through: int) -> list[Body] | None:
        """Move to a commit, given the records up to it end to end. They may change only rows.

        None if they are not the next ones, or if it is time to `advance` instead.
        """
        if self.log.overlaid_bytes + len(records) > _MOST_OVERLAID_BYTES:
            return None
        try:
            bodies = _decode_bodies(array_header(through - self.last_commit) + records)
        except DecodeError:
            return None
        if bodies[-1].commit != through:
            return None
        deferred, counters = self._deferred, dict[int, Counters]()
        for body in bodies:
            counters |= body.counters
            for table_id, logged in body.tables.items():
                if table_id in deferred:
                    deferred[table_id].append(logged)
                else:
                    deferred[table_id] = [logged]
                    write = partial(self._write_deferred, table_id)
                    self._secondary.deferred[keyspace.table(table_id)] = write
        for table_id, moved in counters.items():
            self._tables[table_id].counters = moved
        self.log.lay_over(bodies, len(records))
        self.last_commit = self.synced = through
        return bodies

    def _write_deferred(self, table_id: int, batch: Batch) -> None:
        stored = self._tables[table_id]
        for letters, changes in self._deferred.pop(table_id):
            stored.writer.write(batch, changes_decoder(letters)(changes), len(letters))
        batch[stored.counters_key] = encode(stored.counters)

    def advance(self, at_least: int) -> list[Record]:
        """Move to the newest commit, and give the records passed, but for a rewrite's copies.

        RocksDB reads the list of table files and then the WAL, so it misses whatever the writer
        moves from one to the other in between. Another attempt finds that in the table files.
        """
        self._secondary.discard_overlay()
        self._deferred, self.log.overlaid, self.log.overlaid_bytes = {}, [], 0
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
                if not any(defines(record.metadata) for record in records[known:]):
                    return records
            elif attempt:
                sleep(_RETRY_SECONDS)
        raise errors.STORAGE_FAILED(self.path, f"commit {self.last_commit + 1} cannot be found")

    def _take_records(self, records: list[Record]) -> bool:
        """False if there is a gap."""
        if overlaid := self.last_commit - self.stored_commit:
            start, stop = map(keyspace.record, (self.stored_commit + 1, self.last_commit + 1))
            if len(self._secondary.values(start, stop, overlaid)[0]) < overlaid:
                return False
            self.stored_commit = self.last_commit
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
        self.last_commit = self.stored_commit = self.synced = record.commit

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


def changes_in(bodies: Sequence[Body], table: Table) -> list[Change]:
    """What a run of commits did to a table, in order, and at the table's present width."""
    found: list[Change] = []
    table_id, width = table.id, table.width
    for body in bodies:
        if (logged := body.tables.get(table_id)) is not None:
            letters, encoded = logged
            changes = changes_decoder(letters)(encoded)
            found += changes if len(letters) == width else _padded(changes, len(letters), table)
    return found


def _padded(changes: list[Change], width: int, table: Table) -> list[Change]:
    fills = tuple(decode_value(fill, letter) for _, letter, fill in fields_of(table)[width:])
    return [(old and old + fills, new and new + fills) for old, new in changes]

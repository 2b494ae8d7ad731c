"""The store: the one object through which tables are read and changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path
from threading import Lock
from time import monotonic
from weakref import WeakKeyDictionary

from msgspec.msgpack import decode

from noria.errors import SqlError
from noria.errors import storage as errors
from noria.schema import TEMPORARY_IDS, Index, Table
from noria.storage import building, keyspace, migration, staging
from noria.storage.access import Access, Rows
from noria.storage.backend import Backend, Batch, Effect, ManyTombstones, all_items, past
from noria.storage.changed_keys import ChangedKeys, NotingChanges
from noria.storage.codec import Change, encode
from noria.storage.log import (
    MAX_BYTES,
    MAX_BYTES_IN_MEMORY,
    Counters,
    Log,
    Metadata,
    Point,
    Record,
    TableChanges,
)
from noria.storage.memory import MemoryBackend
from noria.storage.overlay import Changes, Writes
from noria.storage.reading import Latest, Snapshot
from noria.storage.rocks import RocksBackend
from noria.storage.sizes import TableSize, estimate_size
from noria.storage.tables import StoredTable, Tables
from noria.storage.undo import Undos
from noria.storage.watermark import Watermark, require_synced_commits
from noria.values.key_encoding import past_key
from noria.values.types import Key, Row

__all__ = ["Change", "Changes", "Store"]

_LARGEST_ID = 2**64 - 1
_ROWS_PER_LOAD = 256
_ADDS_ROWS, _DELETES_ROWS, _NO_ROWS = Effect  # a global is quicker to load than an enum's member


class Store:
    """Only `sync` and `checkpoint` may be called from other threads."""

    def __init__(self, path: Path | None, borrowed: Backend | None = None) -> None:
        """`borrowed` reads the directory while another process owns it."""
        self.path = path
        self._backend: Backend = borrowed or (
            MemoryBackend() if path is None else RocksBackend(path, check=partial(_check, path))
        )
        try:
            if borrowed is None:
                migration.migrate(self._backend, path)
            self._tables = Tables(self._backend)
            self.log = Log(self._backend, MAX_BYTES_IN_MEMORY if path is None else MAX_BYTES)
            self._last_id: int = decode(self._backend.get(keyspace.LAST_ID) or encode(0))
            self._watermark = None if path is None or borrowed else Watermark(path, self.log.last)
        except BaseException:
            self._backend.close()
            raise
        self.last_commit = self.synced = self._syncable = self.log.last
        self._is_in_group = False
        self.published = self.synced
        """The newest commit that clients may see: a power cut cannot take it back."""
        self.on_publish: Callable[[int], None] = lambda commit: None
        self.is_replica = False
        """Its commits are safe on another server, so they are published before they are synced."""
        self.sync_seconds = 0.0
        """How long the last sync took. Infinite if it failed, and there may never be another."""
        self._syncing = Lock()
        self._unsaved: set[int] = set()
        """The tables whose counters have moved since the last commit."""
        self._temporary_ids = 0
        self._sizes: WeakKeyDictionary[Table, tuple[int, TableSize]] = WeakKeyDictionary()
        self.undos = Undos(self.log)
        self._changed_keys = ChangedKeys(self.log, self._tables)

    # Committing

    def stage(self, changes: Changes, tick: Callable[[], None]) -> Changes:
        """The same changes, made quicker to commit if they are many. Their rows must be locked."""
        if sum(map(len, changes.values())) <= staging.STEP_ROWS:
            return changes
        for table in changes:
            self._require_layout(table)
        return staging.stage(changes, self._tables, self._backend, tick)

    def commit(self, changes: Changes, user: str, metadata: Metadata | None = None) -> int:
        """Write one atomic batch. It is durable once `synced` reaches the number returned."""
        return self._commit(changes, user, metadata, False)

    def _commit(self, changes: Changes, user: str, metadata: Metadata | None, loaded: bool) -> int:
        commit, tables = self.last_commit + 1, self._tables
        if type(changes) is staging.StagedChanges and changes.is_current():
            batch, staged = changes.batch, changes.staged
        else:
            batch, staged = self._backend.batch(), None
        logged: TableChanges = {}
        counters: dict[int, Counters] = {}
        effect = _NO_ROWS
        for table, rows in changes.items():
            if not rows:
                continue
            stored = tables[table.id]
            if stored.version is not table:
                self._require_layout(table).note_version(table)
            # The stored layout decides the indexes: `table` may be older than the newest of them.
            if staged is None:
                count = stored.rows + stored.writer.write(batch, rows, table.width)
                logged[table.id] = stored.letters, tuple(rows)
            else:
                count = stored.rows + staged[table.id].gained
                logged[table.id] = stored.letters, staged[table.id].logged
            if effect is not _ADDS_ROWS:
                effect = _DELETES_ROWS if count + len(rows) == stored.rows else _ADDS_ROWS
            counters[table.id] = moved = count, stored.last_auto_id, stored.last_row_id, commit
            batch[stored.counters_key] = encode(moved)
            if stored.watchers:
                for written in stored.watchers.values():
                    written.extend(new for _, new in rows if new is not None)
        for table_id in self._unsaved:
            if table_id not in counters and table_id in tables:
                counters[table_id] = moved = tables[table_id].counters
                batch[tables[table_id].counters_key] = encode(moved)
        if metadata:
            _write_metadata(batch, metadata)
        layouts = tables.unlogged or None
        if layouts:
            tables.clear_unlogged(batch)
        self.log.append(
            batch, user, logged, metadata, counters, self._last_id, layouts, loaded, effect
        )

        for table_id in logged:
            stored = tables[table_id]
            stored.rows, stored.changed_at = counters[table_id][0], commit
        if layouts:
            layouts.clear()
        self._unsaved.clear()
        self._reach(commit)
        return commit

    def _reach(self, commit: int) -> None:
        self.last_commit = commit
        if not self._is_in_group:
            self._syncable = commit
        if self.path is None:
            self.synced = self.published = commit
        elif self.is_replica:
            self.published = commit
            self.on_publish(commit)

    def begin_group(self) -> None:
        """A sync on another thread will publish all the commits until `end_group`, or none."""
        self._is_in_group = True

    def end_group(self) -> None:
        self._is_in_group, self._syncable = False, self.last_commit

    def replay(self, record: Record, tick: Callable[[], None] = lambda: None) -> None:
        """Apply the next record of the store that this one is a copy of.

        The record carries all that is needed, so no catalog is. An index that it adds is filled
        first, with a `tick` after each step. A store that replays must not commit or sweep.
        If the disk is full, the same record can be given again.
        """
        if record.commit != self.last_commit + 1:
            raise errors.COMMIT_OUT_OF_ORDER(record.commit, self.last_commit)
        body, tables = record.body, self._tables
        for table_id, layout in (body.layouts or {}).items():
            if layout is None:
                tables.drop(table_id)
            else:
                for _ in tables.change(tables[table_id], layout, refusable=True):
                    tick()
        batch = self._backend.batch()
        effect = _NO_ROWS
        for table_id, rows in record.changes.items():
            gained = tables[table_id].writer.write(batch, rows, len(body.tables[table_id][0]))
            if effect is not _ADDS_ROWS:
                effect = _DELETES_ROWS if gained == -len(rows) else _ADDS_ROWS
        for table_id, counters in body.counters.items():
            batch[keyspace.counters(table_id)] = encode(counters)
        if body.last_id != self._last_id:
            batch[keyspace.LAST_ID] = encode(body.last_id)
        _write_metadata(batch, record.metadata)
        tables.clear_unlogged(batch)
        self.log.copy(batch, record, effect)

        for table_id, counters in body.counters.items():
            tables[table_id].counters = counters
        tables.unlogged.clear()
        self._last_id = body.last_id
        self._reach(record.commit)

    def sync(self) -> None:
        """Make every commit so far durable."""
        with self._syncing:
            commit = self._syncable
            self._backend.sync()
            if self._watermark is not None and commit > self.synced:
                self._watermark.raise_to(commit)
            if commit > self.published:
                self.published = commit
                self.on_publish(commit)
            self.synced = max(self.synced, commit)

    def timed_sync(self) -> None:
        """As `sync`, for those that clients wait for."""
        started, seconds = monotonic(), inf
        try:
            self.sync()
            seconds = monotonic() - started
        finally:
            self.sync_seconds = seconds

    def checkpoint(self, path: Path) -> Point:
        """Make a data directory that holds the present commit, and say which commit that is."""
        self._backend.checkpoint(path)
        # The writing thread may have moved on, so only the copy knows where it stands.
        with closing(RocksBackend(path, read_only=True)) as copy:
            log = Log(copy, MAX_BYTES)
            return log.point(log.last)

    def scrub(self) -> Iterator[None]:
        """Rid the files of all that has been deleted or trimmed. Wait a little at each step."""
        return self._backend.scrub()

    def close(self) -> None:
        try:
            with suppress(SqlError):  # as on a full disk. No committed row has these numbers.
                self._save_counters(refusable=True)
            self.sync()
        finally:
            self._unsaved.clear()
            with self._syncing:
                if self._watermark is not None:
                    self._watermark.close()
                    self._watermark = None
            self._backend.close()

    # Reading

    def latest(self, tick: Callable[[], None]) -> Rows:
        """The newest rows. The tables being read must not change during `tick`."""
        return Latest(self._backend, self._tables, tick)

    def snapshot(
        self, commit: int | None, tick: Callable[[], None], writes: Writes | None = None
    ) -> Rows:
        """The rows as of a commit (None: the newest at each chunk), with `writes` on top."""
        return Snapshot(self._backend, self._tables, tick, commit, self.undos, writes)

    def noting_changes(self, rows: Rows, since: int, note: Callable[[int], None]) -> Rows:
        """The same rows. `note` is told of each commit after `since` that changed any read."""
        return NotingChanges(rows, self._changed_keys, self._tables, since, note)

    def has_any(self, access: Access, keys: Sequence[Key]) -> bool:
        """Of the newest rows. Keys that come in order, as a dump's do, take one seek in all."""
        if not keys:
            return False
        start, stop = access.locate(min(keys)), past_key(access.locate(max(keys)))
        with suppress(ManyTombstones):
            if not self._backend.items(start, stop, 1, brief=True):
                return False
        read = self.latest(lambda: None).read
        return any(any(read(access, key)) for key in keys)

    def distinct_keys(self, access: Access, key_of: Callable[[Row], Key]) -> Iterator[Key]:
        """In order, at one seek each. `key_of` gives the key of a row that the access reads."""
        start, stop = access.prefix, past(access.prefix)
        while rows := access.fetch(self._backend, start, stop, 1, brief=False)[0]:
            yield (key := key_of(rows[0]))
            start = past_key(access.locate(key))

    def hold(self, commit: int) -> None:
        """Keep the data readable as of this commit until a matching `release`."""
        self.log.require(commit)
        holds = self.log.holds
        holds[commit] = holds.get(commit, 0) + 1

    def release(self, commit: int) -> None:
        holds = self.log.holds
        if holds[commit] > 1:
            holds[commit] -= 1
        else:
            del holds[commit]
            self.undos.forget(commit)

    def metadata(self) -> dict[str, bytes]:
        items = all_items(self._backend, keyspace.METADATA)
        return {key[len(keyspace.METADATA) :].decode(): value for key, value in items}

    def row_count(self, table_id: int) -> int:
        stored = self._tables.get(table_id)
        return stored.rows if stored else 0

    def size_of(self, table: Table) -> TableSize:
        """Schema tools ask often, so it is kept until the table changes. This never pauses."""
        stored = self._tables.get(table.id)
        if stored is None or not stored.rows:
            return TableSize()
        known = self._sizes.get(table)
        if known is None or known[0] != stored.changed_at:
            size = estimate_size(table, stored, self.latest(lambda: None))
            known = self._sizes[table] = stored.changed_at, size
        return known[1]

    def changed_at(self, table_id: int) -> int:
        """The last commit that changed the table's rows, or else the one that made it."""
        stored = self._tables.get(table_id)
        return max(stored.changed_at, stored.created) if stored else 0

    # Counters. Those of tables are saved by the next commit or `register`.

    def new_id(self) -> int:
        """For a table or an index."""
        batch = self._backend.batch()
        batch[keyspace.LAST_ID] = encode(self._last_id + 1)
        self._backend.write(batch, refusable=True)
        self._last_id += 1
        return self._last_id

    def new_temporary_id(self) -> int:
        """Of a temporary table the store has only the counters, which it never saves."""
        while True:  # a server that runs for long enough comes round to the first again
            self._temporary_ids += 1
            if (id := TEMPORARY_IDS[self._temporary_ids % len(TEMPORARY_IDS)]) not in self._tables:
                return id

    def next_id(self, table: Table) -> int:
        stored = self._tables.get(table.id)
        return stored.last_auto_id + 1 if stored else 1

    def reserve_ids(self, table: Table, count: int, largest: int = _LARGEST_ID) -> int:
        """The first of `count` AUTO_INCREMENT values. The counter stops at `largest`."""
        stored = self._tables[table.id]
        last = stored.last_auto_id
        stored.last_auto_id = last + count if last + count <= largest else max(last, largest)
        if last + count == largest - 2:  # InnoDB skips the last id but one
            stored.last_auto_id += 1
        if not table.temporary:
            self._unsaved.add(table.id)
        return last + 1

    def raise_next_id(self, table: Table, at_least: int) -> None:
        stored = self._tables[table.id]
        if at_least > stored.last_auto_id + 1:
            stored.last_auto_id = min(at_least - 1, _LARGEST_ID)
            if not table.temporary:
                self._unsaved.add(table.id)

    def next_row_id(self, table: Table) -> int:
        """A new key for a table that has no primary key."""
        stored = self._tables[table.id]
        stored.last_row_id += 1
        return stored.last_row_id

    def _save_counters(self, refusable: bool = False) -> None:
        if unsaved := [self._tables[id] for id in self._unsaved if id in self._tables]:
            batch = self._backend.batch()
            for stored in unsaved:
                batch[stored.counters_key] = encode(stored.counters)
            self._backend.write(batch, refusable)

    # Changing definitions

    def register(self, table: Table) -> None:
        """Adopt the catalog's definition. Indexes that it no longer lists are dropped."""
        self._tables.define(table, self.last_commit)
        self._save_counters()

    def build_index(self, table: Table, index: Index) -> Iterator[None]:
        """Fill a new index in steps. Commits keep it from the first step until it is dropped.

        Once a unique one is done, nothing may commit before the catalog lists it.
        """
        self._require_layout(table)
        return self._tables.build(table, index)

    def load(self, table: Table, rows: Iterable[Row]) -> None:
        """Add rows to a table that is not yet in the catalog. A duplicate key raises 1062.

        They go in as small commits, marked `loaded`, so that copies of the store get them too.
        """
        stored = self._tables[table.id]
        if stored.version is not table:
            self._tables.define(table, None)
        rows = iter(rows)
        while chunk := list(islice(rows, _ROWS_PER_LOAD)):
            building.check_new_rows(self._backend, table, stored.writer, chunk)
            for column in table.columns:
                if column.row_id or column.auto_increment:
                    largest = max(int(row[column.slot] or 0) for row in chunk)
                    if column.row_id:
                        stored.last_row_id = max(stored.last_row_id, largest)
                    else:
                        self.raise_next_id(table, largest + 1)
            self._commit({table: [(None, row) for row in chunk]}, "", None, True)

    def erase_slots(self, table: Table, slots: set[int]) -> Iterator[None]:
        """Forget, in steps, the values of dropped columns. No row changes for any reader."""
        yield from building.erase_slots(self._backend, table.id, slots)
        self._tables.recent.clear()

    def drop_rows(self, table: Table) -> None:
        if table.temporary:
            self._tables.pop(table.id, None)
        else:
            self._tables.drop(table.id)

    def drop_index(self, table: Table, index: Index) -> None:
        self._tables.drop_index(table.id, index.id)

    def sweep(self, live_tables: Iterable[Table]) -> None:
        """Delete the rows and entries that a crash left outside the catalog."""
        self._tables.sweep([self._require_layout(table).id for table in live_tables])

    def _require_layout(self, table: Table) -> StoredTable:
        if keyspace.rows(table.id) in self._tables.dropped:
            raise errors.DEFINITION_CHANGED()
        stored = self._tables[table.id]
        if stored.layout is None:
            self.register(table)
        return stored


def _check(path: Path, recovered: Backend) -> None:
    require_synced_commits(path, Log(recovered, MAX_BYTES).last)


def _write_metadata(batch: Batch, metadata: Metadata) -> None:
    for name, value in metadata.items():
        if value is None:
            del batch[keyspace.METADATA + name.encode()]
        else:
            batch[keyspace.METADATA + name.encode()] = value

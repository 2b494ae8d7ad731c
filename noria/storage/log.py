"""The change log: one record for each commit, written in that commit's own batch."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from sys import maxsize
from time import time_ns
from typing import Any, NamedTuple, TypeAlias

from msgspec import Raw, Struct
from msgspec.msgpack import Decoder

from noria.errors import storage as errors
from noria.storage import keyspace
from noria.storage.backend import FEW_KEYS, Backend, Batch, Effect, past
from noria.storage.codec import Change, LargeChanges, changes_decoder, encode
from noria.storage.directory import VERSION
from noria.storage.layout import Layout

Metadata: TypeAlias = dict[str, bytes | None]
Counters: TypeAlias = tuple[int, int, int, int]
"""A table's row count, last AUTO_INCREMENT value, last row id, and last commit that changed it."""
TableChanges: TypeAlias = dict[int, tuple[str, Any]]
"""By table id: the codec's letter for each slot, and the changes. Many may be encoded already."""
_Recent: TypeAlias = Mapping[int, tuple[str, Sequence[Change]] | None]
"""The tables that a recent commit changed, and their changes if its record is small."""

MAX_AGE = 24 * 3600.0
MAX_BYTES = 1 << 30
MAX_BYTES_IN_MEMORY = 16 << 20
MAX_BACKLOG = 4 << 30
"""How many bytes of records are kept, past the other limits, for a backup that has not had them."""
LARGE_CHANGES_BYTES = 32 << 10
CHECKPOINT_KEY = "follower/checkpoint"
"""The metadata in which each commit of a follower of MySQL says how far it has come."""

_MICROSECONDS = 1_000_000
_TRIM_STEP = 2048
_EXPORT_STEP = 2048
_RING_SLOTS = 2048
_RING_RECORD_BYTES = 2048


def defines(metadata: Metadata | None) -> bool:
    """Whether a commit with this metadata may change definitions or accounts."""
    return metadata is not None and len(metadata) > (CHECKPOINT_KEY in metadata)


class Point(NamedTuple):
    """A place in one database's history. Two histories share no point once they have parted."""

    commit: int
    microseconds: int
    position: int
    """The bytes of all the records through this commit's."""


class _Start(Struct, array_like=True):
    commit: int
    microseconds: int
    position: int
    """The bytes of all the records before this one, trimmed or not."""


class Body(_Start):
    user: str
    tables: dict[int, tuple[str, Raw]]
    metadata: Metadata | None
    counters: dict[int, Counters]
    last_id: int
    layouts: dict[int, Layout | None] | None
    """Tables made, altered or dropped (None) since the commit before."""
    loaded: bool
    format: int = 1


_decode_start = Decoder(_Start).decode
_decode_body = Decoder(Body).decode


class Record:
    """One commit. `Record(record.data)` is the same record, in any process."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.body = body = _decode_body(data)
        self.commit, self.user = body.commit, body.user
        self.time = body.microseconds / _MICROSECONDS
        """Seconds since the epoch. It never goes back."""
        self.metadata = body.metadata or {}
        self.loaded = body.loaded
        """Its rows are copies that a rewrite made, not changes that a user made."""

    @property
    def point(self) -> Point:
        return Point(self.commit, self.body.microseconds, self.body.position + len(self.data))

    @cached_property
    def changes(self) -> dict[int, list[Change]]:
        """By table id. Rows have the slots that their table had at the time."""
        return {table_id: self.changes_to(table_id) for table_id in self.body.tables}

    def changes_to(self, table_id: int) -> list[Change]:
        if table_id not in self.body.tables:
            return []
        letters, changes = self.body.tables[table_id]
        return changes_decoder(letters)(changes)

    def each_change_to(self, table_id: int) -> Iterable[Change]:
        """For readers that go by primary key."""
        if self.body.format == 1:
            # Keys were equal by other weights then, so an update may have moved its row.
            changes = self.changes_to(table_id)
            removed: list[Change] = [(old, None) for old, _ in changes if old]
            return removed + [(None, new) for _, new in changes if new]
        encoded = self.body.tables.get(table_id)
        if encoded is not None and len(encoded[1]) > LARGE_CHANGES_BYTES:
            return LargeChanges(*encoded)
        return self.changes_to(table_id)


class Log:
    """Holds the records after commit `floor`, so the data can be read as of `floor` or later."""

    def __init__(self, backend: Backend, max_bytes: int) -> None:
        self._backend = backend
        self.max_age, self.max_bytes = MAX_AGE, max_bytes
        self.shipped: int | None = None
        """The last commit that a backup holds. Later ones stay, up to `max_backlog` bytes."""
        self.max_backlog = MAX_BACKLOG
        self.holds: dict[int, int] = {}
        """How many holders each commit has."""
        self.on_append: Callable[[int, bytes | None], None] | None = None
        """Given each new commit, and its record unless that changes more than rows."""
        self._ring: list[tuple[int, _Recent]] = [(0, {})] * _RING_SLOTS
        self._last_start = _Start(0, 0, 0)
        stored = backend.get(keyspace.LOG_FLOOR)
        self._floor = _decode_start(stored) if stored else _Start(0, 0, 0)
        """The last trimmed commit, its time, and the position just after it."""
        self.last, self._microseconds = self._floor.commit, self._floor.microseconds
        self.position = self._floor.position
        """The bytes of all the records so far, trimmed or not."""
        if self._backend.get(keyspace.record(self.last + 1)):
            (data,), _ = backend.values(keyspace.LOG, past(keyspace.LOG), 1, reverse=True)
            self._advance(data)

    @property
    def floor(self) -> int:
        return self._floor.commit

    @property
    def size(self) -> int:
        """The bytes of the retained records, before compression."""
        return self.position - self._floor.position

    def append(
        self,
        batch: Batch,
        user: str,
        tables: TableChanges,
        metadata: Metadata | None,
        counters: dict[int, Counters],
        last_id: int,
        layouts: dict[int, Layout | None] | None,
        loaded: bool,
        effect: Effect,
    ) -> None:
        """Add the next record to a commit's batch, and write the batch."""
        commit, position, now = self.last + 1, self.position, time_ns() // 1000
        if now < self._microseconds:
            now = self._microseconds
        data = encode(
            (commit, now, position, user, tables, metadata, counters, last_id, layouts, loaded,
             VERSION)
        )  # fmt: skip
        batch[keyspace.record(commit)] = data
        self._backend.write(batch, True, effect)
        self.last, self._microseconds, self.position = commit, now, position + len(data)
        self._ring[commit % _RING_SLOTS] = (
            commit,
            tables if len(data) < _RING_RECORD_BYTES else dict.fromkeys(tables),
        )
        if self.on_append is not None:
            self.on_append(commit, None if layouts or loaded or defines(metadata) else data)

    def copy(self, batch: Batch, record: Record, effect: Effect) -> None:
        """Like `append`, for another log's record."""
        batch[keyspace.record(record.commit)] = record.data
        self._backend.write(batch, True, effect)
        self._pass(record)
        if self.on_append is not None:
            is_plain = not (defines(record.metadata) or record.body.layouts or record.loaded)
            self.on_append(record.commit, record.data if is_plain else None)

    def _pass(self, record: Record) -> None:
        self._advance(record.data)
        self._ring[record.commit % _RING_SLOTS] = record.commit, dict.fromkeys(record.body.tables)

    def _advance(self, data: bytes) -> None:
        start = _decode_start(data)
        self.last, self._microseconds = start.commit, start.microseconds
        self.position = start.position + len(data)

    def require(self, commit: int) -> None:
        """Raise unless every record after this commit is retained."""
        if commit < self._floor.commit:
            raise errors.COMMIT_NOT_RETAINED(f"commit {commit}", self.floor)

    def read(self, after: int, until: int | None = None) -> Iterator[Record]:
        """The records after one commit, through another or through the present last one.

        Pass `until=store.synced` for records that leave the process. They are fetched one at a
        time, and a reader that trimming overtakes gets an error, never a gap.
        """
        self.require(after)
        last = self.last if until is None else min(until, self.last)
        return (Record(self._data(commit)) for commit in range(after + 1, last + 1))

    def point(self, commit: int) -> Point:
        """Another thread may call this."""
        floor = self._floor
        if commit == floor.commit:
            return Point(commit, floor.microseconds, floor.position)
        return Record(self._data(commit)).point

    def export(self, after: Point, until: int, size: int) -> list[bytes]:
        """The next records' data: at least one, and no more than fit. For another thread too."""
        count = min(until - after.commit, _EXPORT_STEP)
        while count > 1 and self.point(after.commit + count).position - after.position > size:
            count //= 2
        start, stop = keyspace.record(after.commit + 1), keyspace.record(after.commit + count + 1)
        found, _ = self._backend.values(start, stop, count)
        if len(found) < count:
            raise errors.COMMIT_NOT_RETAINED(f"commit {after.commit}", self.floor)
        return found

    def few_changes_to(self, table_id: int, commit: int) -> Sequence[Change] | None:
        """None unless they are at hand, as those of a small and recent commit are."""
        held, tables = self._ring[commit % _RING_SLOTS]
        if held != commit:
            return None
        kept = tables.get(table_id, ("", ()))
        return kept and kept[1]

    def changes_to(self, table_id: int, commit: int) -> Iterable[Change]:
        if (changes := self.few_changes_to(table_id, commit)) is not None:
            return changes
        return Record(self._data(commit)).each_change_to(table_id)

    def commit_at(self, time: float) -> int:
        """The last commit made at or before a time, given in seconds since the epoch."""
        microseconds = round(time * _MICROSECONDS)
        if microseconds < self._floor.microseconds:
            raise errors.COMMIT_NOT_RETAINED("that time", self.floor)
        commits = range(self.floor + 1, self.last + 1)
        return self.floor + bisect_right(commits, microseconds, key=self.time_of)

    def trim(
        self, max_age: float | None = None, max_bytes: int | None = None, through: int = maxsize
    ) -> bool:
        """Delete some records that are too old or too many, and not held. True if more may go."""
        max_age = self.max_age if max_age is None else max_age
        max_bytes = self.max_bytes if max_bytes is None else max_bytes
        oldest = time_ns() // 1000 - max_age * _MICROSECONDS
        shipped = self.shipped

        def stays(commit: int) -> bool:
            start = self._start(commit)
            size = self.position - start.position
            if shipped is not None and commit > shipped and size <= self.max_backlog:
                return True
            return start.microseconds > oldest and size <= max_bytes

        last = min(self.last, through, self.floor + _TRIM_STEP, *self.holds)
        commits = range(self.floor + 1, last + 1)
        if not commits or stays(commits[0]):
            return False
        count = bisect_left(commits, True, key=stays)
        data = self._data(commits[count - 1])
        floor = _decode_start(data)
        floor.position += len(data)
        batch = self._backend.batch()
        if count < FEW_KEYS:
            for commit in commits[:count]:
                del batch[keyspace.record(commit)]
        else:
            batch.delete_range(keyspace.record(commits[0]), keyspace.record(floor.commit + 1))
        batch[keyspace.LOG_FLOOR] = encode(floor)
        self._backend.write(batch, True)
        self._floor = floor
        return count == _TRIM_STEP

    def time_of(self, commit: int) -> int:
        """In microseconds since the epoch."""
        if commit == self.last:
            return self._microseconds
        if commit == self.floor:
            return self._floor.microseconds
        return self._start(commit).microseconds

    def _start(self, commit: int) -> _Start:
        """Remembered, since each idle trim asks about the oldest record, which may be huge."""
        if self._last_start.commit != commit:
            self._last_start = _decode_start(self._data(commit))
        return self._last_start

    def _data(self, commit: int) -> bytes:
        data = self._backend.get(keyspace.record(commit))
        if data is None:
            raise errors.COMMIT_NOT_RETAINED(f"commit {commit - 1}", self.floor)
        return data

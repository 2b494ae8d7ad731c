"""Reads from RocksDB.

rocksdict has traps, and each is guarded here. Its snapshots do not isolate scans, and `items()`
stops silently at a damaged block: neither is used. Its lower bound sets the upper one, so reverse
scans compare keys. An iterator does not keep its upper bound alive, crashes if moved when not
valid, and keeps the directory locked: none outlives the call that holds its bound, but for the
idle ones, whose bound is a constant and which go before the directory is closed.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rocksdict import Rdict, RdictIter, ReadOptions, WriteBatch

from noria.errors import NOT_SUPPORTED
from noria.storage import keyspace
from noria.storage.backend import Effect, ManyTombstones
from noria.storage.rocks_files import fault, open_secondary

MOST_TOMBSTONES = 4096
"""How many a brief read steps over to reach one key: about a millisecond's worth."""

_SHORT_READ = 32
_BEFORE_THE_LOG = ReadOptions()
_BEFORE_THE_LOG.set_iterate_upper_bound(keyspace.LOG)  # its first record may be huge
_BEFORE_THE_LOG.set_max_skippable_internal_keys(64)


class RocksReader:
    _database: Rdict

    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle_cursors: list[RdictIter] = []

    def get(self, key: bytes) -> bytes | None:
        try:
            return self._database.get(key)
        except Exception as error:
            raise fault(self._path, error) from None

    def get_all(self, keys: Iterable[bytes]) -> list[bytes | None]:
        try:
            return list(map(self._database.get, keys))
        except Exception as error:
            raise fault(self._path, error) from None

    def items(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> list[tuple[bytes, bytes]]:
        if limit <= _SHORT_READ and not reverse:
            keys: list[bytes] = []
            if short := self._short(start, stop, limit, keys):
                return list(zip(keys, short[0], strict=True))
        found: list[tuple[bytes, bytes]] = []
        try:
            cursor = self._seek(start, stop, reverse, brief)
            while cursor.valid() and (key := cursor.key()) >= start:
                found.append((key, cursor.value()))
                if len(found) == limit:
                    break
                if reverse:
                    cursor.prev()
                else:
                    cursor.next()
            cursor.status()
        except Exception as error:
            cursor = None  # or the traceback would keep the lock
            return self._after_failure(error, start, stop, limit, reverse)
        return found

    def values(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> tuple[list[bytes], bytes | None]:
        if limit <= _SHORT_READ and not reverse and (short := self._short(start, stop, limit)):
            return short
        found: list[bytes] = []
        try:
            cursor = self._seek(start, stop, reverse, brief)
            left = limit
            while cursor.valid() and not (reverse and cursor.key() < start):
                found.append(cursor.value())
                left -= 1
                if not left:
                    return found, cursor.key()
                if reverse:
                    cursor.prev()
                else:
                    cursor.next()
            cursor.status()
        except Exception as error:
            cursor = None  # or the traceback would keep the lock
            items = self._after_failure(error, start, stop, limit, reverse)
            return [value for _, value in items], items[-1][0] if len(items) == limit else None
        return found, None

    def batch(self) -> WriteBatch:
        return WriteBatch(True)

    def _seek(self, start: bytes, stop: bytes, reverse: bool, brief: bool) -> RdictIter:
        """The caller must keep `stop` alive for as long as it uses the iterator."""
        options = ReadOptions()
        options.set_iterate_upper_bound(stop)
        if brief:
            options.set_max_skippable_internal_keys(MOST_TOMBSTONES)
        cursor = self._database.iter(options)
        if reverse:
            cursor.seek_to_last()
        else:
            cursor.seek(start)
        return cursor

    def _after_failure(
        self, error: Exception, start: bytes, stop: bytes, limit: int, reverse: bool
    ) -> list[tuple[bytes, bytes]]:
        """A reverse read has no bound, so the tombstones that stopped it may lie outside its range.

        A forward read can then still give the answer.
        """
        if "Too many internal keys skipped" not in str(error):
            raise fault(self._path, error) from None
        if reverse and len(found := self.items(start, stop, limit + 1, brief=True)) <= limit:
            return found[::-1]
        raise ManyTombstones from None

    def _short(
        self, start: bytes, stop: bytes, limit: int, keys: list[bytes] | None = None
    ) -> tuple[list[bytes], bytes | None] | None:
        """As `values`, by an iterator that is kept until the next write: making one costs more
        than a short read. `stop` does not bound it, so it gives up, with None, among tombstones.
        """
        if stop > keyspace.LOG:
            return None
        idle, values, last = self._idle_cursors, [], None
        try:
            cursor = idle.pop() if idle else self._database.iter(_BEFORE_THE_LOG)
            cursor.seek(start)
            while cursor.valid():
                if (key := cursor.key()) >= stop:
                    break
                values.append(cursor.value())
                if keys is not None:
                    keys.append(key)
                if len(values) == limit:
                    last = key
                    break
                cursor.next()
            else:
                cursor.status()
        except Exception:
            return None  # if it is a fault, the bounded read will meet it too
        idle.append(cursor)
        return values, last


class SecondaryBackend(RocksReader):
    """Reads another process's database, as it was at the last `catch_up`."""

    def __init__(self, path: Path, notes: Path) -> None:
        super().__init__(path)
        self._notes = notes
        self.open()

    def open(self) -> None:
        try:
            self._notes.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._idle_cursors = []
            self._database = open_secondary(self._path, self._notes)
        except Exception as error:
            raise fault(self._path, error) from None

    def catch_up(self) -> None:
        try:
            self._idle_cursors = []
            self._database.try_catch_up_with_primary()
        except Exception as error:
            raise fault(self._path, error) from None

    def write(
        self, batch: WriteBatch, refusable: bool = False, effect: Effect = Effect.NO_ROWS
    ) -> None:
        """What follows from a commit, such as erasing a dropped index, is for the owner to do."""

    def sync(self) -> None:
        pass

    def checkpoint(self, path: Path) -> None:
        raise NOT_SUPPORTED("a checkpoint of another process's database")

    def compact_soon(self, start: bytes, stop: bytes) -> None:
        """Only the owner of the files can."""

    def scrub(self) -> Iterator[None]:
        raise NOT_SUPPORTED("rewriting another process's database")

    def close(self) -> None:
        self._idle_cursors = []
        del self._database

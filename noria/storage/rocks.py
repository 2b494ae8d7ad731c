"""The RocksDB backend: it recovers a directory, writes to it, and keeps going on a full disk."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Lock
from time import monotonic, sleep

from rocksdict import BottommostLevelCompaction, Checkpoint, CompactOptions, Rdict, WriteBatch

from noria.errors import SqlError
from noria.errors import storage as errors
from noria.storage import directory, wal
from noria.storage.backend import Backend, Effect
from noria.storage.compactor import Compactor, Job
from noria.storage.reserve import STEP_BYTES, Reserve
from noria.storage.rocks_files import fault, open_database
from noria.storage.rocks_ingestion import FileBatch, remove_leftovers
from noria.storage.rocks_reading import RocksReader

log = logging.getLogger(__name__)

ROOM_CHECK_SECONDS = 1.0

_ADDS_ROWS, _NO_ROWS = Effect.ADDS_ROWS, Effect.NO_ROWS
_RECLAIM, _SCRUB = Job(None, None, False), Job(None, None, True)
_LOCK_ATTEMPTS, _LOCK_SECONDS = 100, 0.01


class RocksBackend(RocksReader):
    def __init__(
        self,
        path: Path,
        read_only: bool = False,
        check: Callable[[Backend], None] = lambda _: None,
    ) -> None:
        """`check` sees what recovery would keep, and can raise before anything is discarded."""
        super().__init__(path)
        self._syncing, self._flushing, self._compacting = Lock(), Lock(), Lock()
        self._write_fault: SqlError | None = errors.STORAGE_FAILED(path, "it is open for reading")
        """Set while RocksDB takes no writes, as after one that found the disk full."""
        self._may_resume = not read_only
        self._next_room_check = 0.0
        self._sync_fault: Exception | None = None
        self._closed = False
        self._reserve, self._compactor = Reserve(path), Compactor(self._compact)
        self._allowance = 0
        """How many bytes may be written before the room on the disk is looked at again."""
        self._room = 0
        """What that look found."""
        self._has_garbage = False
        """Something may have been deleted since a full disk last caused a compaction."""
        self._lock: directory.Lock | None = None
        try:
            directory.create(path)
            self._lock = directory.Lock(path)
            self._start(read_only, check)
        except Exception as error:
            self.close()
            raise fault(path, error) from None

    def _start(self, read_only: bool, check: Callable[[Backend], None]) -> None:
        if not directory.is_marked(self._path):
            self._database = open_database(self._path, create=True)
            self._write_fault = None
            directory.mark(self._path)
        else:
            wal.expose_holes(self._path)
            self._database = open_database(self._path, read_only=True)
            check(self)
        if read_only:
            return
        remove_leftovers(self._path)
        try:
            self._make_room(0, _NO_ROWS)
        except SqlError as error:
            if error.code != errors.DISK_FULL.code:
                raise
            log.warning("%s. Until then it can only be read.", error.message)
            directory.sync_wal(self._path)  # the store takes all that it finds to be synced

    # Writing

    def file_batch(self) -> FileBatch:
        """Writing it will need a flush, so most of that begins now, in the background."""
        self._make_room(0, _ADDS_ROWS)
        try:
            self._database.flush(wait=False)
            return FileBatch(self._path)
        except Exception as error:
            raise self._note_failure(error) from None

    def write(
        self, batch: WriteBatch | FileBatch, refusable: bool = False, effect: Effect = _NO_ROWS
    ) -> None:
        size = batch.size_in_bytes()
        self._allowance -= size
        try:
            is_short = (self._allowance < 0 or effect is _NO_ROWS) and self._make_room(size, effect)
            try:
                if isinstance(batch, FileBatch):
                    batch.ingest(self._database)
                else:
                    self._database.write(batch)
            except Exception as error:
                raise self._note_failure(error) from None
        except SqlError as error:
            if refusable or error.code != errors.DISK_FULL.code:
                raise
            self._may_resume = False
            self._write_fault = errors.DISK_FULL_UNTIL_RESTART(self._path)
            raise SqlError(*self._write_fault.args) from None
        # Afterwards, and a new list: another thread may be about to put an older one back.
        self._idle_cursors = []
        if effect is not _ADDS_ROWS:
            self._has_garbage = True
            if is_short:
                self._reclaim()

    def _note_failure(self, error: Exception) -> SqlError:
        failure = fault(self._path, error)
        if failure.code == errors.DISK_FULL.code:
            self._write_fault, self._allowance = self._write_fault or failure, -1
        return failure

    def _make_room(self, size: int, effect: Effect) -> bool:
        """Raise unless the disk can take this write. True if it takes part of the reserve."""
        self._allowance = -1
        if self._write_fault is not None:
            self._resume()
        wanted = self._reserve_wanted() + size
        if not self._compactor.is_working_on(_RECLAIM, _SCRUB):
            room = self._room = self._reserve.fit(wanted, size)
        else:  # it has borrowed the reserve, and will give back what it takes
            room = self._reserve.room() - size
            if effect is not _ADDS_ROWS:
                room = self._room = self._room - size
        if room >= wanted:
            self._allowance = STEP_BYTES
        elif effect is not _NO_ROWS and room < wanted * effect.value:
            self._reclaim()
            raise errors.ONLY_RESERVE_LEFT(self._path)
        return room < wanted

    def _reserve_wanted(self) -> int:
        return Reserve.wanted(self._buffered(), self._property("live-sst-files-size"))

    def _buffered(self) -> int:
        """The most that it takes to copy the WAL to a table file."""
        return self._property("cur-size-all-mem-tables")

    def _property(self, name: str) -> int:
        try:
            return self._database.property_int_value(f"rocksdb.{name}") or 0
        except Exception as error:
            raise fault(self._path, error) from None

    def _resume(self) -> None:
        """RocksDB refuses all writes after a failed one, until it is opened again."""
        is_due = monotonic() >= self._next_room_check and not self._compacting.locked()
        if self._may_resume and is_due:
            if self._find_room(self._buffered() + STEP_BYTES):
                self._reopen()
            else:
                self._write_fault = errors.DISK_FULL(self._path, "no room to copy the WAL")
            if self._write_fault is not None:
                self._next_room_check = monotonic() + ROOM_CHECK_SECONDS
        if self._write_fault is not None:
            raise SqlError(*self._write_fault.args)

    def _find_room(self, size: int) -> bool:
        if directory.has_room(self._path, size):
            return True
        self._reserve.resize(0)
        return directory.has_room(self._path, size)

    def _reopen(self) -> None:
        with self._compacting, self._flushing, self._syncing:
            self._idle_cursors = []
            applied = self._database.latest_sequence_number()
            with suppress(Exception):  # it repeats the failed write's error
                self._database.close()
            del self._database
            try:
                database, self._write_fault = self._open_for_writing(), None
            except Exception as error:  # as when the room has gone again. Reads must go on.
                self._write_fault, self._allowance = fault(self._path, error), -1
                database = open_database(self._path, read_only=True)
            if database.latest_sequence_number() != applied:
                self._may_resume, self._allowance = False, -1
                cause = "the files no longer agree with memory; restart"
                self._write_fault = errors.STORAGE_FAILED(self._path, cause)
                return
            self._database = database
            if self._write_fault is None:
                # Opening has copied the WAL to a synced table file, so no earlier sync is in doubt.
                self._sync_fault = None
                directory.flush_drive(self._path)

    def _open_for_writing(self) -> Rdict:
        for _ in range(_LOCK_ATTEMPTS):
            try:
                return open_database(self._path)
            except Exception as error:
                # A read in another thread keeps the old handle's lock until it ends.
                if "lock hold by current process" not in str(error):
                    raise
                sleep(_LOCK_SECONDS)
        raise errors.DIRECTORY_IN_USE(self._path)

    def sync(self) -> None:
        with self._syncing:
            # After a failure the kernel may have dropped the pages, so a retry proves nothing.
            if self._sync_fault is None and not self._closed:
                try:
                    self._sync_wal()
                except Exception as error:
                    self._sync_fault = error
            if self._sync_fault is not None:
                raise fault(self._path, self._sync_fault)

    def _sync_wal(self) -> None:
        if self._write_fault is None:
            try:
                self._database.flush_wal(True)
            except Exception as error:
                self._note_failure(error)
                raise
            directory.flush_drive(self._path)
        else:  # RocksDB would refuse, though the earlier commits are whole in its files
            directory.sync_wal(self._path)

    def checkpoint(self, path: Path) -> None:
        try:
            directory.create(path)
            folder = directory.tables_folder(path).resolve()
            # A checkpoint holds the GIL while it flushes, so leave it little: the first flush
            # takes the write buffers, and the second what was written during the first.
            for _ in range(2):
                with self._flushing:
                    self._database.flush()
            with self._flushing:
                Checkpoint(self._database).create_checkpoint(str(folder))
            directory.mark(path)
        except Exception as error:
            raise fault(path, error) from None

    # Compaction, beyond what RocksDB does by itself

    def compact_soon(self, start: bytes, stop: bytes) -> None:
        if self._write_fault is None:
            self._compactor.offer(Job(start, stop, True))

    def _reclaim(self) -> None:
        """On a full disk, get back the space of what has been deleted."""
        if self._has_garbage and self._write_fault is None:
            self._has_garbage = False
            self._compactor.submit(_RECLAIM)

    def scrub(self) -> Iterator[None]:
        self._make_room(0, _NO_ROWS)
        done = self._compactor.submit(_SCRUB)
        while not done.done() or self._compacting.locked():
            yield
        done.result()
        # The MANIFEST quotes the first and last key of each file, until opening starts a new one.
        self._reopen()
        self._make_room(0, _NO_ROWS)

    def _compact(self, job: Job) -> None:
        """On the compactor's thread."""
        options = CompactOptions()
        options.set_exclusive_manual_compaction(False)
        if job.thorough:
            options.set_bottommost_level_compaction(BottommostLevelCompaction.force_optimized())
        borrows = job in (_RECLAIM, _SCRUB)
        with self._compacting:
            try:
                if borrows:
                    self._reserve.resize(0)
                self._database.flush()
                self._idle_cursors = []  # they would keep the old files
                self._database.compact_range(job.start, job.stop, options)
                # compact_range does not say if it failed, but a flush then does.
                self._database.flush()
            except Exception as error:
                raise self._note_failure(error) from None
            finally:
                self._idle_cursors = []
                if borrows:
                    self._reserve.fit(self._reserve_wanted())

    def close(self) -> None:
        wanted = 0
        if is_interrupted := self._compactor.cancel() and hasattr(self, "_database"):
            wanted = self._reserve_wanted()
            self._database.cancel_all_background(False)
        self._compactor.join()
        with self._flushing, self._syncing:  # rocksdict refuses to close during either
            self._idle_cursors, self._closed, self._may_resume = [], True, False
            try:
                if hasattr(self, "_database"):
                    self._database.close()
            except Exception as error:
                # Closing flushes. If that cannot be done, the WAL still holds everything.
                is_full = (failure := fault(self._path, error)).code == errors.DISK_FULL.code
                if self._write_fault is None and not (is_interrupted or is_full):
                    self._sync_fault = error
                    raise failure from None
            finally:
                with suppress(AttributeError):
                    del self._database  # this frees RocksDB's lock even if the disk has failed
                if is_interrupted:  # only now have the compaction's unfinished files gone
                    self._reserve.fit(wanted)
                if self._lock is not None:
                    self._lock.release()

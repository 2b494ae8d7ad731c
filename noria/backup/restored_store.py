"""The store that a restore replays into. A backup's log may run from one format into the next."""

from pathlib import Path

from noria.storage import format_1, migration
from noria.storage.log import MAX_BYTES, Log, Record
from noria.storage.rocks import RocksBackend
from noria.storage.store import Store


class RestoredStore:
    """It is migrated at the commit where the original was, or else after the last record."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open: RocksBackend | Store = (
            RocksBackend(path) if migration.format_at(path) == 1 else Store(path)
        )
        self._is_parked = False

    @property
    def last_commit(self) -> int:
        if isinstance(self._open, Store):
            return self._open.last_commit
        return Log(self._open, MAX_BYTES).last

    def replay(self, record: Record) -> None:
        if isinstance(self._open, Store) or record.body.format > 1:
            self.migrated().replay(record)
            return
        if not self._is_parked:
            format_1.prepare_replay(self._open)
            self._is_parked = True
        format_1.replay(self._open, record)

    def migrated(self) -> Store:
        if not isinstance(self._open, Store):
            self._open.close()
            self._open = Store(self._path)
        return self._open

    def close(self) -> None:
        self._open.close()

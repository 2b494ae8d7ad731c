"""A very large batch as table files, which RocksDB takes in atomically and almost at once.

rocksdict holds the GIL while it writes an ordinary batch, for up to a microsecond a key. A table
file can be written with pauses instead. It is synced and listed in the MANIFEST, not in the WAL.
"""

import shutil
from collections.abc import Callable
from heapq import merge
from itertools import islice
from pathlib import Path
from tempfile import mkdtemp
from weakref import finalize

from rocksdict import IngestExternalFileOptions, Rdict

from noria.storage import directory
from noria.storage.rocks_files import create_table_file, fault

_PREFIX = "staged-"
_STEP_KEYS = 2048


class FileBatch:
    """If it is never written, its files go when it does."""

    def __init__(self, data: Path) -> None:
        self._data = data
        self._pending: dict[bytes, bytes | None] = {}
        self._folder = Path(mkdtemp(prefix=_PREFIX, dir=directory.tables_folder(data)))
        finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._files: list[str] = []
        self._size = 0

    def __setitem__(self, key: bytes, value: bytes) -> None:
        self._pending[key] = value

    def __delitem__(self, key: bytes) -> None:
        self._pending[key] = None

    def delete_range(self, start: bytes, stop: bytes) -> None:
        raise NotImplementedError("rocksdict cannot write a range deletion to a table file")

    def size_in_bytes(self) -> int:
        return self._size + sum(
            len(key) + len(value or b"") for key, value in self._pending.items()
        )

    def write_file(self, tick: Callable[[], None], compressed: bool = True) -> None:
        """Move the keys so far to a file."""
        pending, runs = self._pending, []
        keys = iter(pending)
        while run := sorted(islice(keys, _STEP_KEYS)):
            runs.append(run)
            tick()
        try:
            self._files.append(f"{self._folder}/{len(self._files)}.sst")
            file = create_table_file(self._files[-1], compressed)
            for number, key in enumerate(merge(*runs), 1):
                if (value := pending.pop(key)) is None:
                    del file[key]
                else:
                    file[key] = value
                if not number % _STEP_KEYS:
                    tick()
            file.finish()
        except MemoryError:
            raise
        except Exception as error:
            raise fault(self._data, error) from None
        self._pending = {}
        self._size += Path(self._files[-1]).stat().st_size

    def ingest(self, database: Rdict) -> None:
        # Others are waiting now, and the last keys are few but for the log's record.
        self.write_file(lambda: None, compressed=False)
        # The files are durable at once, so all earlier writes must be too.
        database.flush()
        options = IngestExternalFileOptions()
        options.set_move_files(True)
        database.ingest_external_file(self._files, options)


def remove_leftovers(data: Path) -> None:
    """Of a crash."""
    for folder in directory.tables_folder(data).glob(f"{_PREFIX}*"):
        shutil.rmtree(folder, ignore_errors=True)

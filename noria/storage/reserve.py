"""Disk space that is set aside in a file, so that data can be deleted when the disk is full.

RocksDB needs room to free room: it must copy its WAL to a table file, and compact table files
before the old ones can go.
"""

import os
from contextlib import suppress
from pathlib import Path
from threading import Lock

from noria.storage import directory

FILE = "RESERVE"
STEP_BYTES = 1 << 20
"""How much may be written between two looks at the disk."""
MOST_COMPACTED_BYTES = 256 << 20
_MOST_EXCESS_BYTES = 64 << 20
"""So that it does not shrink and grow again at each flush."""


class Reserve:
    def __init__(self, data: Path) -> None:
        self._directory, self._path = data, data / FILE
        self._resizing = Lock()

    @staticmethod
    def wanted(buffered_bytes: int, table_bytes: int) -> int:
        """Room for a flush of the write buffers, and for one compaction after it."""
        return buffered_bytes + min(table_bytes, MOST_COMPACTED_BYTES) + 2 * STEP_BYTES

    @property
    def size(self) -> int:
        try:
            return self._path.stat().st_size
        except FileNotFoundError:
            return 0

    def room(self) -> int:
        """The largest that it could be, and leave space for the next writes."""
        disk = os.statvfs(self._directory)
        return max(self.size + disk.f_bavail * disk.f_frsize - 2 * STEP_BYTES, 0)

    def fit(self, wanted: int, writing: int = 0) -> int:
        """Take what is wanted, or else what a write of some bytes leaves. Gives the room found."""
        room = self.room() - writing
        if self.resize(min(max(wanted, self.size), wanted + _MOST_EXCESS_BYTES, max(room, 0))):
            return room
        return self.size  # there is a quota, which does not show as a lack of space

    def resize(self, size: int) -> bool:
        """False if it could not grow. Any thread may call it."""
        with self._resizing:
            if size != (reached := self.size):
                with suppress(OSError), self._path.open("ab", buffering=0) as file:
                    try:
                        if size > reached:
                            directory.allocate(file, size)
                        reached = size
                    finally:
                        file.truncate(reached)
        return reached == size

"""The last synced commit, noted outside RocksDB, to which a damaged WAL looks like a torn one."""

import os
from contextlib import suppress
from pathlib import Path
from time import monotonic

from noria.errors import storage as errors
from noria.storage import directory

FILE = "SYNCED"
SYNC_SECONDS = 1.0
_BYTES = 8


def require_synced_commits(data: Path, last_commit: int) -> None:
    path = data / FILE
    synced = int.from_bytes(path.read_bytes()[:_BYTES]) if path.exists() else 0
    if synced > last_commit:
        raise errors.COMMITS_LOST(data, last_commit, synced, path)


class Watermark:
    """It is written after each sync, so it is never ahead. Syncing it too would double the cost of
    a commit, so that is done once a second, and after a power cut it may lag by that much.
    """

    def __init__(self, data: Path, last_commit: int) -> None:
        try:
            self._descriptor = os.open(data / FILE, os.O_WRONLY | os.O_CREAT, 0o600)
        except OSError as error:
            raise errors.CANNOT_OPEN(data, error.strerror) from None
        self._next_sync = 0.0
        self.raise_to(last_commit)

    def raise_to(self, commit: int) -> None:
        with suppress(OSError):  # the commit is durable all the same
            os.pwrite(self._descriptor, commit.to_bytes(_BYTES), 0)
            if (now := monotonic()) >= self._next_sync:
                self._next_sync = now + SYNC_SECONDS
                directory.sync_descriptor(self._descriptor)

    def close(self) -> None:
        os.close(self._descriptor)

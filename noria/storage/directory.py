"""A data directory: private to its user, and marked with the version of its format."""

import errno
import fcntl
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO
from weakref import finalize

from noria.errors import storage as errors

VERSION = 2
FORMAT = f"noria {VERSION}"
_READABLE = [f"noria {version}" for version in range(1, VERSION + 1)]
_FORMAT_FILE = "FORMAT"
_HISTORY_FILE = "HISTORY"
_PRIVATE = 0o700
_UNSUPPORTED = errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY
_ZEROS_AT_ONCE = 1 << 20
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


class Lock:
    """Keeps other stores out, even while RocksDB is open only for reading and holds no lock."""

    def __init__(self, directory: Path) -> None:
        self._descriptor = os.open(directory, os.O_RDONLY)
        self._close = finalize(self, os.close, self._descriptor)
        self._close.atexit = False
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise errors.DIRECTORY_IN_USE(directory) from None
        except OSError:  # NFS cannot lock a directory, and RocksDB's lock must do there
            self._close()

    def release(self) -> None:
        if self._close.alive:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)  # a forked child may share the descriptor
            self._close()


def tables_folder(directory: Path) -> Path:
    return directory / "tables"


def create(directory: Path) -> None:
    directory.mkdir(_PRIVATE, parents=True, exist_ok=True)
    # A directory that already holds other things keeps its mode: the data has a folder of its own.
    if not any(directory.iterdir()) and directory.stat().st_uid == os.getuid():
        directory.chmod(_PRIVATE)


def is_marked(directory: Path) -> bool:
    """Whether a database has been made here. One in an unknown format is refused."""
    try:
        found = (directory / _FORMAT_FILE).read_text("ascii", "replace").strip()
    except FileNotFoundError:
        return False
    if found not in _READABLE:
        raise errors.UNKNOWN_FORMAT(directory, found[:40], FORMAT)
    return True


def mark(directory: Path) -> None:
    """Declare the database whole. From now on, missing files are damage and not a fresh start."""
    tables_folder(directory).chmod(_PRIVATE)
    _write_line(directory / _FORMAT_FILE, FORMAT)


def history(directory: Path) -> str:
    """A random name for this directory's run of commits. Neither a checkpoint nor a copy has it."""
    path, inode = directory / _HISTORY_FILE, str(directory.stat().st_ino)
    line = path.read_text("ascii", "replace").strip() if path.exists() else ""
    name, _, owner = line.partition(" ")
    if not name or owner not in (inode, ""):  # format 1 has no inode
        name = secrets.token_hex(16)
    if owner != inode:
        with suppress(OSError):  # on a full disk, the name lasts only until the next start
            _write_line(path, f"{name} {inode}")
    return name


def wal_files(directory: Path) -> list[Path]:
    return sorted(tables_folder(directory).glob("*.log"), key=lambda path: (len(path.name), path))


def sync_wal(directory: Path) -> None:
    for path in wal_files(directory):
        with suppress(FileNotFoundError):  # its commits have moved to a table file
            sync(path)
    sync(tables_folder(directory))


def has_room(directory: Path, size: int) -> bool:
    """Found by trying, since quotas and limits on a file's size do not show as a lack of space."""
    try:
        with tempfile.TemporaryFile(dir=tables_folder(directory)) as probe:
            allocate(probe, size)
    except OSError:
        return False
    return True


def allocate(file: IO[bytes], size: int) -> None:
    """Make a file this long, with disk space behind all of it."""
    if hasattr(os, "posix_fallocate"):
        try:
            os.posix_fallocate(file.fileno(), 0, size)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    while (missing := size - file.seek(0, os.SEEK_END)) > 0:
        file.write(bytes(min(missing, _ZEROS_AT_ONCE)))


def _write_line(path: Path, line: str) -> None:
    draft = path.with_suffix(".new")
    draft.write_text(line + "\n", "ascii")
    sync(draft)
    draft.replace(path)
    sync(path.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def sync_descriptor(descriptor: int) -> None:
    """Every sync goes through here, since on macOS fsync leaves the data in the drive's cache."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            if error.errno not in _UNSUPPORTED:  # as some network file systems answer
                raise
    os.fsync(descriptor)


def flush_drive(directory: Path) -> None:
    """Finish what RocksDB has synced with plain fsync. F_FULLFSYNC empties the whole cache."""
    if hasattr(fcntl, "F_FULLFSYNC"):
        sync(tables_folder(directory))

"""Brings a store that an earlier release wrote up to the present format, in place.

To add a format, raise `directory.VERSION` and list a function in `_MIGRATIONS`. It must make no
commit and change no log record, since backups and followers know a history by its records. After
a crash it is run again from its start.
"""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from msgspec.msgpack import decode

from noria.storage import directory, format_1, keyspace
from noria.storage.backend import Backend
from noria.storage.codec import encode
from noria.storage.rocks import RocksBackend

log = logging.getLogger(__name__)

_MIGRATIONS: dict[int, Callable[[Backend], None]] = {1: format_1.migrate}
"""By the format that each starts from."""


def format_of(backend: Backend) -> int:
    """Format 1 did not store its number. A store that is still empty is in any format."""
    if stored := backend.get(keyspace.FORMAT):
        return decode(stored, type=int)
    return 1 if backend.items(b"", b"\xff", 1) else directory.VERSION


def format_at(path: Path) -> int:
    with closing(RocksBackend(path, read_only=True)) as backend:
        return format_of(backend)


def migrate(backend: Backend, path: Path | None) -> None:
    found = format_of(backend)
    if found < directory.VERSION and path is not None:
        log.warning("Migrating %s from format %d to format %d", path, found, directory.VERSION)
        directory.mark(path)  # first, so that no earlier release opens a half-migrated store
    for version in range(found, directory.VERSION):
        _MIGRATIONS[version](backend)
        _note_format(backend, version + 1)
    if backend.get(keyspace.FORMAT) is None:
        _note_format(backend, directory.VERSION)


def _note_format(backend: Backend, version: int) -> None:
    batch = backend.batch()
    batch[keyspace.FORMAT] = encode(version)
    backend.write(batch, refusable=True)

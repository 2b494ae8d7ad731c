"""Finds the holes in a WAL that RocksDB's recovery would step over.

The pages that were written since the last sync reach the disk in any order. Recovery stops at the
first damaged record, but takes zeros for padding, and does not notice that a file has lost whole
records at its end. It would then apply later commits without the ones before them.

A WAL is a run of 32 KiB blocks of records. A write batch is one record, or else is cut into
several, and starts with its first sequence number and its number of keys.
"""

from collections.abc import Iterator
from pathlib import Path
from struct import Struct

from noria.storage import directory

_BLOCK_BYTES = 32 << 10
_RECORD_HEADER = Struct("<IHB")
"""The checksum, length and type."""
_BATCH_HEADER = Struct("<QI")
_PADDING, _WHOLE, _FIRST, _LAST = 0, 1, 2, 4
_DAMAGED_RECORD = _RECORD_HEADER.pack(0, 0, _WHOLE)


def expose_holes(data: Path) -> None:
    """Put a damaged record at the start of each hole. No byte that means anything is changed."""
    expected, previous = None, None
    for path in directory.wal_files(data):
        if wal := path.read_bytes():
            _mark(path, 0)
        for sequence, count, end in _batches(wal):
            if previous is not None and sequence != expected:
                _mark(*previous)
            expected, previous = sequence + count, (path, end)


def _batches(wal: bytes) -> Iterator[tuple[int, int, int]]:
    """Each one's first sequence number, its number of keys, and where the next should start."""
    offset, head = 0, b""
    while offset + _RECORD_HEADER.size <= len(wal):
        _, length, kind = _RECORD_HEADER.unpack_from(wal, offset)
        start = offset + _RECORD_HEADER.size
        block_end = offset - offset % _BLOCK_BYTES + _BLOCK_BYTES
        offset = start + length
        if kind == _PADDING or offset + _RECORD_HEADER.size > block_end:
            offset = block_end
        if kind in (_WHOLE, _FIRST):
            head = b""
        if len(head) < _BATCH_HEADER.size:
            head += wal[start : start + min(length, _BATCH_HEADER.size)]
        if kind in (_WHOLE, _LAST) and len(head) >= _BATCH_HEADER.size:
            sequence, count = _BATCH_HEADER.unpack_from(head)
            yield sequence, count, offset


def _mark(path: Path, offset: int) -> None:
    """A record that is there, whole or in part, is left: recovery sees its damage by itself."""
    with path.open("r+b") as file:
        file.seek(offset)
        if not any(file.read(_RECORD_HEADER.size)[4:]):  # it has neither a length nor a type
            file.seek(offset)
            file.write(_DAMAGED_RECORD)

"""The ordered key-value interface that everything else in storage is written against."""

from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import Any, Protocol

FEW_KEYS = 256
"""Each range deletion slows later reads, so fewer keys than this are deleted one by one."""

_FEW_BYTES = 1 << 20
_ITEMS_AT_ONCE = 16
_NEXT_BYTE = [bytes([byte + 1]) for byte in range(255)]


class Effect(Enum):
    """What a write does, and so what share of the disk's reserve it must leave untouched."""

    ADDS_ROWS = 1.0
    DELETES_ROWS = 0.5
    """The log keeps the old rows, so this takes room before it gives any."""
    NO_ROWS = 0.0


class ManyTombstones(Exception):
    """A `brief` read gave up among deleted keys. tombstones.py crosses them."""


class Batch(Protocol):
    """Changes that are applied in order, all or none."""

    def __setitem__(self, key: bytes, value: bytes, /) -> None: ...

    def __delitem__(self, key: bytes, /) -> None: ...

    def delete_range(self, start: bytes, stop: bytes, /) -> None: ...


class Backend(Protocol):
    """A range includes `start` and not `stop`. No cursor outlives a call. Faults are SqlErrors.

    On disk, other threads may read, sync and make checkpoints while one thread writes.
    """

    def get(self, key: bytes) -> bytes | None: ...

    def get_all(self, keys: Iterable[bytes]) -> list[bytes | None]: ...

    def items(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> list[tuple[bytes, bytes]]: ...

    def values(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> tuple[list[bytes], bytes | None]:
        """The values, and the last one's key if the limit was reached."""

    def batch(self) -> Batch: ...

    def write(self, batch: Any, refusable: bool = False, effect: Effect = Effect.NO_ROWS) -> None:
        """Apply what `batch()` gave, once. It survives the process, but not yet a power cut.

        `refusable` says that a failure leaves nothing in memory half changed. If a full disk
        refuses only such writes, writing resumes when there is room.
        """

    def sync(self) -> None:
        """Make all earlier writes durable."""

    def checkpoint(self, path: Path) -> None: ...

    def compact_soon(self, start: bytes, stop: bytes) -> None:
        """A hint that a range holds many tombstones."""

    def scrub(self) -> Iterator[None]:
        """Rid the files of all that has been deleted or overwritten. Wait a little at each step."""

    def close(self) -> None: ...


def past(prefix: bytes) -> bytes:
    """The least key that is above all those with this prefix."""
    prefix = prefix.rstrip(b"\xff")
    return prefix[:-1] + _NEXT_BYTE[prefix[-1]]


def all_items(
    backend: Backend, prefix: bytes, brief: bool = False
) -> Iterator[tuple[bytes, bytes]]:
    start, stop = prefix, past(prefix)
    while items := backend.items(start, stop, _ITEMS_AT_ONCE, brief=brief):
        yield from items
        start = items[-1][0] + b"\0"


def groups(backend: Backend, prefix: bytes, length: int) -> Iterator[bytes]:
    """The distinct runs of `length` bytes that follow a prefix, at one seek each."""
    start, stop = prefix, past(prefix)
    while items := backend.items(start, stop, 1):
        group = items[0][0][: len(prefix) + length]
        yield group[len(prefix) :]
        start = past(group)


def clear(backend: Backend, batch: Batch, prefix: bytes) -> None:
    keys = _few_keys(backend, prefix)
    if keys is None:
        batch.delete_range(prefix, past(prefix))
    for key in keys or ():
        del batch[key]


def _few_keys(backend: Backend, prefix: bytes) -> list[bytes] | None:
    """None if they are many, or slow to read."""
    keys, size = [], 0
    try:
        for key, value in all_items(backend, prefix, brief=True):
            keys.append(key)
            size += len(value)
            if len(keys) == FEW_KEYS or size > _FEW_BYTES:
                return None
    except ManyTombstones:
        return None
    return keys

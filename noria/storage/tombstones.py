"""Crosses a long run of deleted keys in steps that are short enough to pause between.

RocksDB steps over tombstones one by one until a compaction removes them. It can be told to give up
after some, but does not say where it stopped. So the range is narrowed until a read of it succeeds.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias, TypeVar

from noria.storage.backend import Backend, ManyTombstones

_STEADY_READS = 8
"""After a range was too wide, so many reads succeed before a wider one is tried."""

T = TypeVar("T")
Chunk: TypeAlias = tuple[list[T], bytes | None]
"""What was read, and the key to go on after if there may be more."""


def cross(
    backend: Backend,
    read: Callable[[bytes, bytes], Chunk[T]],
    start: bytes,
    stop: bytes,
    reverse: bool = False,
) -> Iterator[Chunk[T] | None]:
    """Yields None wherever the caller should pause, and then the first chunk beyond the run."""
    origin = near = stop if reverse else start
    depth, stride, steady = 8 * len(near), 1, 0
    while True:
        yield None
        far = _moved(near, depth, reverse)
        is_end = far <= start if reverse else far >= stop
        low, high = (max(far, start), near) if reverse else (near, min(far + b"\0", stop))
        try:
            found, last = read(low, high)
        except ManyTombstones:
            stride, steady = max(2 * stride, 1), _STEADY_READS
        else:
            if found or last is not None or is_end:
                break
            near, steady = far, steady - 1
            stride = 0 if steady > 0 else min(2 * stride, -1)
        depth = max(depth + stride, 0)
    backend.compact_soon(*sorted((origin, last or (low if reverse else high))))
    yield found, last if last is not None or is_end else far


def _moved(key: bytes, depth: int, down: bool) -> bytes:
    """A key, read as a binary fraction, plus or minus 2 to the power of minus `depth`."""
    length = max(len(key), -(-depth // 8))
    step = 1 << (8 * length - depth)
    number = int.from_bytes(key.ljust(length, b"\0")) + (-step if down else step)
    return min(max(number, 0), 256**length - 1).to_bytes(length)

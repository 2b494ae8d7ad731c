"""Crosses a long run of deleted keys in steps that are short enough to pause between.

RocksDB steps over tombstones one by one until a compaction removes them. It can be told to give up
after some, but does not say where it stopped. So the range is narrowed until a read of it succeeds.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias, TypeVar

from noria.storage.backend import Backend, ManyTombstones

_STEADY_READS = 4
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
) -> Iterator[Chunk[T]]:
    """Chunks, many of them empty, up to the first that is full. Pause before asking for each."""
    origin = near = stop if reverse else start
    depth, narrowing, steady = 0, 1, 0
    while True:
        far = _moved(near, depth, reverse)
        is_end = far <= start if reverse else far >= stop
        low, high = (max(far, start), near) if reverse else (near, min(far, stop))
        try:
            found, last = read(low, high)
        except ManyTombstones:
            depth, narrowing, steady = depth + narrowing, 2 * narrowing, _STEADY_READS
            yield [], near
            continue
        if found or is_end:  # now, since the reader may want no more
            backend.compact_soon(*sorted((origin, last or (low if reverse else high))))
        if last is not None or is_end:
            yield found, last
            return
        near, narrowing, steady = far, 1, steady - 1
        if steady <= 0:
            depth = max(depth - 1, 0)
        yield found, near


def _moved(key: bytes, depth: int, down: bool) -> bytes:
    """A key, read as a binary fraction, plus or minus 2 to the power of minus `depth`."""
    length = max(len(key), -(-depth // 8))
    step = 1 << (8 * length - depth)
    number = int.from_bytes(key.ljust(length, b"\0")) + (-step if down else step)
    return min(max(number, 0), 256**length - 1).to_bytes(length)

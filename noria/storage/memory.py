"""A backend that keeps everything in the process."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from sortedcontainers import SortedList

from noria import errors
from noria.storage.backend import Effect


class MemoryBatch:
    def __init__(self) -> None:
        self.steps: list[tuple[bytes, bytes | slice | None]] = []

    def __setitem__(self, key: bytes, value: bytes) -> None:
        self.steps.append((key, value))

    def __delitem__(self, key: bytes) -> None:
        self.steps.append((key, None))

    def delete_range(self, start: bytes, stop: bytes) -> None:
        self.steps.append((start, slice(start, stop)))


class MemoryBackend:
    def __init__(self) -> None:
        self._values: dict[bytes, bytes] = {}
        self._keys: SortedList[bytes] = SortedList()

    def get(self, key: bytes) -> bytes | None:
        return self._values.get(key)

    def get_all(self, keys: Iterable[bytes]) -> list[bytes | None]:
        return list(map(self._values.get, keys))

    def items(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> list[tuple[bytes, bytes]]:
        keys = islice(self._keys.irange(start, stop, (True, False), reverse), limit)
        return [(key, self._values[key]) for key in keys]

    def values(
        self, start: bytes, stop: bytes, limit: int, reverse: bool = False, brief: bool = False
    ) -> tuple[list[bytes], bytes | None]:
        keys = list(islice(self._keys.irange(start, stop, (True, False), reverse), limit))
        return list(map(self._values.__getitem__, keys)), keys[-1] if len(keys) == limit else None

    def batch(self) -> MemoryBatch:
        return MemoryBatch()

    def write(
        self, batch: MemoryBatch, refusable: bool = False, effect: Effect = Effect.NO_ROWS
    ) -> None:
        keys, values = self._keys, self._values
        for key, step in batch.steps:
            if isinstance(step, bytes):
                if key not in values:
                    keys.add(key)
                values[key] = step
            elif step is not None:
                positions = slice(keys.bisect_left(step.start), keys.bisect_left(step.stop))
                for deleted in keys[positions]:
                    del values[deleted]
                del keys[positions]
            elif values.pop(key, None) is not None:
                keys.remove(key)

    def sync(self) -> None:
        """There is no disk to wait for."""

    def checkpoint(self, path: Path) -> None:
        raise errors.NOT_SUPPORTED("a checkpoint of a database in memory")

    def compact_soon(self, start: bytes, stop: bytes) -> None:
        """A deleted key leaves no tombstone here."""

    def scrub(self) -> Iterator[None]:
        return iter(())

    def close(self) -> None:
        self._keys.clear()
        self._values.clear()

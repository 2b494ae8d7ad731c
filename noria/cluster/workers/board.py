"""What the processes share in memory: a few numbers, each with one writer, and the feed."""

import mmap
import os
from collections.abc import Iterator

from noria.cluster.workers.feed import FEED_BYTES, Feed

PUBLISHED = 0
"""The last commit that is on disk. It is set before any client hears of the commit."""
LOCKED = 1
"""Whether a table is under LOCK TABLES ... WRITE. Reads then go to the writer, which knows more."""
DEFINED = 2
"""The last commit, or the one being written, that changes definitions or accounts."""
MOVED = 3
"""Like DEFINED, for commits that drop or rename accounts."""
WRITER = -1
"""In place of a reader's number."""

_SLOT_BYTES = 8
_DEPARTURES, _SESSIONS, _UNUSED_MEMORY = range(8, 11)
"""The slots that each process has."""
_LINE = 16
"""Slots apart, so that one process's writes leave the others' cache lines alone."""


class Board:
    def __init__(self, descriptor: int, readers: int) -> None:
        self.descriptor, self.readers = descriptor, readers
        size = FEED_BYTES + (readers + 1) * _LINE * _SLOT_BYTES
        if os.fstat(descriptor).st_size < size:
            # Not a sparse file: on a full disk, the first touch of a hole would end the process.
            os.write(descriptor, bytes(size))
        memory = memoryview(mmap.mmap(descriptor, size))
        self.feed, self.slots = Feed(memory[:FEED_BYTES]), memory[FEED_BYTES:].cast("q")

    def departures(self, reader: int) -> int:
        """How many of its connections have ended."""
        return self.slots[_slot(reader, _DEPARTURES)]

    def note_departure(self, reader: int) -> None:
        self.slots[_slot(reader, _DEPARTURES)] += 1

    def session_ids(self, reader: int) -> Iterator[int]:
        """Ids that no other reader gives, and that this one did not give before a restart."""
        slot = _slot(reader, _SESSIONS)
        while True:
            self.slots[slot] = count = self.slots[slot] + 1
            yield (count - 1) * self.readers + reader + 1

    def offer_memory(self, process: int, unused: int) -> int:
        """Say what a process leaves of its share, and learn what all of them leave together."""
        self.slots[_slot(process, _UNUSED_MEMORY)] = unused
        return sum(self.slots[_UNUSED_MEMORY::_LINE])


def _slot(process: int, offset: int) -> int:
    return (process + 1) * _LINE + offset

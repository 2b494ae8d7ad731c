"""The end of the change log, in memory that the writer shares with the readers.

The writer adds each record to a ring, whoever reads it, and never waits. A reader that finds its
records overwritten, or finds a gap, gets them from RocksDB instead.
"""

from zlib import crc32

RING_BYTES = 1 << 17
_MOST_BYTES = RING_BYTES // 2
"""In one read. RocksDB takes in a longer run for less than the overlay would cost."""
_MARKS = 4096
_MARK_BYTES = 8
_MASK = 0xFFFFFFFF

FEED_BYTES = RING_BYTES + _MARKS * _MARK_BYTES


class Feed:
    """A commit's *mark* has where its record ends, and the checksum of the stream up to there.

    So no lock is needed: bytes that are overwritten, or that another core has yet to see, fail
    the checksum.
    """

    def __init__(self, memory: memoryview) -> None:
        self._ring, self._marks = memory[:RING_BYTES], memory[RING_BYTES:].cast("Q")
        self._end = self._checksum = 0

    def add(self, commit: int, record: bytes | None) -> None:
        """None leaves a gap."""
        start = self._end % RING_BYTES
        if record is None or len(record) > _MOST_BYTES:
            self._end += RING_BYTES
        else:
            if (room := RING_BYTES - start) >= len(record):
                self._ring[start : start + len(record)] = record
            else:
                self._ring[start:], self._ring[: len(record) - room] = record[:room], record[room:]
            self._end += len(record)
            self._checksum = crc32(record, self._checksum)
        self._marks[commit % _MARKS] = (self._end & _MASK) << 32 | self._checksum

    def read(self, after: int, through: int) -> bytes | None:
        """The records of a run of commits, end to end. Marks are reused: check their numbers."""
        first, last = self._marks[after % _MARKS], self._marks[through % _MARKS]
        start, size = (first >> 32) % RING_BYTES, ((last >> 32) - (first >> 32)) & _MASK
        if not 0 < size <= _MOST_BYTES:
            return None
        data = self._ring[start : start + size].tobytes()
        if len(data) < size:
            data += self._ring[: size - len(data)]
        return data if crc32(data, first & _MASK) == last & _MASK else None

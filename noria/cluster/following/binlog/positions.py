"""Sets of GTIDs, as MariaDB and MySQL print them and log them."""

import struct
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Self
from uuid import UUID

from noria.cluster.following.binlog.events import BODY, MYSQL_GTID, TYPE


class Position(ABC):
    """The transactions that a server has applied. Its text is what the server would print."""

    @abstractmethod
    def __init__(self, text: str) -> None: ...

    @abstractmethod
    def copy(self) -> Self: ...

    @abstractmethod
    def add(self, event: bytes) -> bool:
        """Count the transaction that this GTID event opens. False if it was counted already."""

    @abstractmethod
    def covers(self, other: Self) -> bool: ...

    def has(self, event: bytes) -> bool:
        return not self.copy().add(event)


class MariadbPosition(Position):
    _EVENT = struct.Struct("<6xI10xQI")

    def __init__(self, text: str) -> None:
        triples = [map(int, gtid.split("-")) for gtid in text.split(",") if gtid]
        self._last = {domain: (server, number) for domain, server, number in triples}

    def __str__(self) -> str:
        return ",".join(f"{domain}-{server}-{n}" for domain, (server, n) in self._last.items())

    def copy(self) -> Self:
        copied = object.__new__(type(self))
        copied._last = self._last.copy()
        return copied

    def add(self, event: bytes) -> bool:
        server, number, domain = self._EVENT.unpack_from(event)
        is_new = domain not in self._last or self._last[domain][1] < number
        if is_new:
            self._last[domain] = server, number
        return is_new

    def covers(self, other: Self) -> bool:
        for domain, theirs in other._last.items():
            mine = self._last.get(domain, (0, 0))
            if mine != theirs and mine[1] <= theirs[1]:
                return False
        return True

    def without_last(self, preferred_domain: int) -> Self:
        """A guess at the position one transaction ago: another server may have written that."""
        earlier = self.copy()
        if self._last:
            domain = preferred_domain if preferred_domain in self._last else min(self._last)
            server, number = earlier._last.pop(domain)
            if number > 1:
                earlier._last[domain] = server, number - 1
        return earlier


_Source = tuple[bytes, str]
"""A server's UUID, and a tag or nothing."""


class MysqlPosition(Position):
    _EVENT = struct.Struct("<21x16sQ")
    _TAGGED_FORMAT = 1 | 1 << 56

    def __init__(self, text: str) -> None:
        """It also reads `gtid_owned`, where each number is followed by `#` and a thread."""
        self._bounds: dict[_Source, tuple[int, ...]] = {}
        """Ascending: the first number of each run, and then the one after its last."""
        for uuid, *parts in (entry.strip().split(":") for entry in text.split(",")):
            tag = ""
            for part in parts:
                if part[0].isdecimal():
                    first, _, last = part.partition("#")[0].partition("-")
                    source = bytes.fromhex(uuid.replace("-", "")), tag
                    self._include(source, int(first), int(last or first) + 1)
                else:
                    tag = part

    def __str__(self) -> str:
        entries: dict[bytes, list[str]] = {}
        for (uuid, tag), bounds in sorted(self._bounds.items()):
            parts = entries.setdefault(uuid, [_uuid_text(uuid)])
            parts += [tag] if tag else []
            parts += [f"{a}-{b - 1}" if b > a + 1 else str(a) for a, b in _runs(bounds)]
        return ",".join(map(":".join, entries.values()))

    def copy(self) -> Self:
        copied = object.__new__(type(self))
        copied._bounds = self._bounds.copy()
        return copied

    def add(self, event: bytes) -> bool:
        if event[TYPE] == MYSQL_GTID:
            uuid, number = self._EVENT.unpack_from(event)
            source = uuid, ""
        else:
            source, number = _tagged_gtid(event)
        if bisect_right(self._bounds.get(source, ()), number) % 2:
            return False
        self._include(source, number, number + 1)
        return True

    def covers(self, other: Self) -> bool:
        for source, theirs in other._bounds.items():
            mine = self._bounds.get(source, ())
            for start, stop in _runs(theirs):
                at = bisect_right(mine, start)
                if not at % 2 or mine[at] < stop:
                    return False
        return True

    def without_last(self, preferred_uuid: str, purged: Self) -> Self:
        """Less the last transaction from one server, if the binlog still has any such."""
        earlier, preferred = self.copy(), UUID(preferred_uuid).bytes
        for source in sorted(self._bounds, key=lambda each: (each[0] != preferred, each[1])):
            *others, start, stop = self._bounds[source]
            if not bisect_right(purged._bounds.get(source, ()), stop - 1) % 2:
                shortened = (start, stop - 1) if stop - 1 > start else ()
                earlier._bounds[source] = (*others, *shortened)
                break
        earlier._bounds = {source: each for source, each in earlier._bounds.items() if each}
        return earlier

    def encoded(self) -> bytes:
        """For a request for the binlog. Servers before 8.3 know only the form with no tags."""
        count, has_tags = len(self._bounds), any(tag for _, tag in self._bounds)
        pieces = [struct.pack("<Q", count << 8 | self._TAGGED_FORMAT if has_tags else count)]
        for (uuid, tag), bounds in sorted(self._bounds.items()):
            pieces += uuid, bytes([len(tag) << 1]) + tag.encode() if has_tags else b""
            pieces.append(struct.pack(f"<Q{len(bounds)}Q", len(bounds) // 2, *bounds))
        return b"".join(pieces)

    def _include(self, source: _Source, start: int, stop: int) -> None:
        bounds = self._bounds.get(source, ())
        before, after = bisect_right(bounds, start - 1), bisect_right(bounds, stop)
        # An odd index is inside a run, which the new one then joins.
        edges = (start, stop)[before % 2 : 2 - after % 2]
        self._bounds[source] = bounds[:before] + edges + bounds[after:]


@lru_cache
def _uuid_text(uuid: bytes) -> str:
    return str(UUID(bytes=uuid))


def _runs(bounds: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    return zip(bounds[::2], bounds[1::2], strict=True)


def _tagged_gtid(event: bytes) -> tuple[_Source, int]:
    """Three numbers of preamble, then fields, each after its own number: flags, the bytes of the
    UUID, the transaction's signed number, and the tag's length and characters."""
    at = BODY

    def numbers() -> Iterator[int]:
        nonlocal at
        while True:
            # The low bits that are set count the bytes that follow the first.
            start, size = at, (~event[at] & event[at] + 1).bit_length()
            at += size
            yield int.from_bytes(event[start:at], "little") >> min(size, 8)

    *uuid, _, number, _, length = islice(numbers(), 6, 26)
    return (bytes(uuid), event[at : at + length].decode()), number >> 1

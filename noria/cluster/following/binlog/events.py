"""Binlog events, gathered into whole transactions.

An event here is its packet: a zero byte, a header of 19 bytes, and a body.
"""

import struct
from typing import NamedTuple, TypeAlias

from noria.cluster.following.link import raise_if_error
from noria.errors.following import HISTORY_LOST

TYPE, BODY = 5, 20
QUERY, FORMAT, COMMIT, TABLE_MAP, XA_PREPARE = 2, 15, 16, 19, 38
MYSQL_GTID, MARIADB_GTID = 33, 162
INSERTS, UPDATES, DELETES = (23, 30), (24, 31), (25, 32)

_OF_ROWS = frozenset((TABLE_MAP, *INSERTS, *UPDATES, *DELETES))
_GTIDS = frozenset((MYSQL_GTID, MARIADB_GTID))
_NO_EFFECT = frozenset({3, 4, 5, 13, 14, 27, 28, 29, 35, 41, 160, 161, 163, 164})
"""Rotations, heartbeats, annotations, lists of GTIDs, and values for a statement that follows."""
_STANDALONE_FLAG = BODY + 12
_QUERY_HEADER = struct.Struct("<8xB2xH")
_CHECKSUM_BYTES = 4


Transaction: TypeAlias = tuple[bytes, list[bytes]]
"""A GTID event; and table maps, rows and statements, without their checksums."""


class LoggedStatement(NamedTuple):
    database: str
    text: str


def read_statement(event: bytes) -> LoggedStatement:
    name_length, variables_length = _QUERY_HEADER.unpack_from(event, BODY)
    name = BODY + _QUERY_HEADER.size + variables_length
    text = event[name + name_length + 1 :].decode(errors="replace")
    return LoggedStatement(event[name : name + name_length].decode(), text)


class Assembler:
    def __init__(self) -> None:
        self._end: int | None = None
        self._open: Transaction | None = None
        self._standalone = False

    def feed(self, packets: list[bytes]) -> list[Transaction]:
        """The transactions that these events complete."""
        whole = []
        for event in packets:
            if event[0]:
                raise_if_error(event)
                raise EOFError("the upstream ended its binlog")
            kind, current = event[TYPE], self._open
            if kind in _OF_ROWS and current is not None:
                current[1].append(event[: self._end])
            elif kind in _GTIDS:
                self._open = event, []
                self._standalone = kind == MYSQL_GTID or bool(event[_STANDALONE_FLAG] & 1)
            elif kind == FORMAT:
                self._end = -_CHECKSUM_BYTES if event[-_CHECKSUM_BYTES - 1] else None
            elif kind in _NO_EFFECT:
                pass
            elif current is None:
                raise HISTORY_LOST(f"an event of type {kind} has no GTID")
            elif kind == COMMIT or self._ends(current[1], kind, event[: self._end]):
                whole.append(current)
                self._open = None
        return whole

    def _ends(self, events: list[bytes], kind: int, event: bytes) -> bool:
        if kind == XA_PREPARE:
            # Nothing is committed yet. XA COMMIT, if it comes, makes the tables be copied again.
            events.clear()
            return True
        if kind != QUERY:
            raise HISTORY_LOST(f"it has an event of type {kind}, which Noria cannot read")
        text = read_statement(event).text
        if text == "BEGIN" or text.startswith("XA START"):
            self._standalone = False
            return False
        if text != "COMMIT":
            events.append(event)
        return self._standalone or text in ("COMMIT", "ROLLBACK")

"""Binlog events, gathered into whole transactions.

An event here is its packet: a zero byte, a header of 19 bytes, and a body.
"""

import struct
from typing import NamedTuple, TypeAlias
from zlib import crc32

from noria.cluster.following.link import raise_if_error
from noria.errors.following import HISTORY_LOST

TYPE, BODY = 5, 20
TABLE_NUMBER, AFTER_FLAGS = slice(BODY, BODY + 6), BODY + 8
"""In a table map, or an event of rows."""
QUERY, FORMAT, COMMIT, TABLE_MAP, XA_PREPARE = 2, 15, 16, 19, 38
MYSQL_GTID, MYSQL_TAGGED_GTID, MARIADB_GTID = 33, 42, 162
INSERTS, UPDATES, DELETES = (23, 30), (24, 31), (25, 32)
UNREAD_ROWS = (39, *range(166, 172))
"""MySQL's partial updates of JSON, and MariaDB's compressed rows. They do name their table."""
ROWS = frozenset((*INSERTS, *UPDATES, *DELETES, *UNREAD_ROWS))

_OF_ROWS = ROWS | {TABLE_MAP}
_GTIDS = frozenset((MYSQL_GTID, MYSQL_TAGGED_GTID, MARIADB_GTID))
_NO_EFFECT = frozenset({3, 4, 5, 13, 14, 27, 28, 29, 35, 36, 37, 41, 160, 161, 163, 164})
"""Rotations, heartbeats, annotations, lists of GTIDs, a group's notices, and values for a statement
that follows."""
_TIME = slice(1, 5)
_FLAGS, _IGNORABLE = 18, 0x80
_STANDALONE_FLAG = BODY + 12
_QUERY_HEADER = struct.Struct("<8xB2xH")
_CHECKSUM_BYTES = 4


Transaction: TypeAlias = tuple[bytes, list[bytes], bytes]
"""Its GTID event; the events that may change something, without their checksums; and the last such
event that was logged under this GTID, or else the GTID event again."""


class LoggedStatement(NamedTuple):
    database: str
    text: str


def read_statement(event: bytes) -> LoggedStatement:
    name_length, variables_length = _QUERY_HEADER.unpack_from(event, BODY)
    name = BODY + _QUERY_HEADER.size + variables_length
    text = event[name + name_length + 1 :].decode(errors="replace")
    return LoggedStatement(event[name : name + name_length].decode(), text)


def fingerprint(transaction: Transaction) -> int:
    """Tells it from another that has the same GTID, by parts that a replica logs unchanged."""
    last = transaction[2]
    if last[TYPE] == QUERY:
        content = read_statement(last).text.encode()
    else:
        content = last[AFTER_FLAGS:] if last[TYPE] in ROWS else b""
    return crc32(content, crc32(last[_TIME]))


class Assembler:
    """The rows of an XA transaction are logged as it is prepared. They wait here for its commit."""

    def __init__(self) -> None:
        self._end: int | None = None
        self._gtid: bytes | None = None
        self._events: list[bytes] = []
        self._standalone = False
        self._xid = ""
        self._prepared: dict[str, list[bytes]] = {}

    def feed(self, packets: list[bytes]) -> list[Transaction]:
        """The transactions that these events complete."""
        whole = []
        for event in packets:
            if event[0]:
                raise_if_error(event)
                raise EOFError("the upstream ended its binlog")
            kind, gtid, logged = event[TYPE], self._gtid, self._events
            if kind in _OF_ROWS and gtid is not None:
                logged.append(event[: self._end])
            elif kind in _GTIDS:
                if gtid is not None:
                    raise HISTORY_LOST("a transaction in it has no end")
                self._gtid, self._events = event, []
                self._standalone = kind != MARIADB_GTID or bool(event[_STANDALONE_FLAG] & 1)
            elif kind == FORMAT:
                self._end = -_CHECKSUM_BYTES if event[-_CHECKSUM_BYTES - 1] else None
            elif kind in _NO_EFFECT or event[_FLAGS] & _IGNORABLE:
                pass
            elif gtid is None:
                raise HISTORY_LOST(f"an event of type {kind} has no GTID")
            elif kind == COMMIT or self._ends(event[: self._end]):
                whole.append((gtid, self._events, logged[-1] if logged else gtid))
                self._gtid = None
        return whole

    def _ends(self, event: bytes) -> bool:
        if event[TYPE] == XA_PREPARE:
            is_one_phase = event[BODY]
            if not is_one_phase:
                self._prepared[self._xid], self._events = self._events, []
            return True
        text = read_statement(event).text if event[TYPE] == QUERY else ""
        # The server writes these statements itself, always in the same way.
        match text.split(" ", 2):
            case ["COMMIT"]:
                return True
            case ["BEGIN"] | ["XA", "START", _]:
                self._standalone = False
            case ["XA", "END", xid]:
                self._xid = xid
            case ["XA", "COMMIT" | "ROLLBACK" as outcome, xid]:
                self._events.append(event)
                # If it was prepared before this stream began, the statement stands for its rows.
                prepared = self._prepared.pop(xid, self._events)
                self._events = prepared if outcome == "COMMIT" else []
                return True
            case _:
                self._events.append(event)
        return self._standalone or text == "ROLLBACK"

"""The protocol's framing and its small packets. Nothing here does I/O."""

from collections.abc import Iterable
from struct import Struct

from mysql_mimic.types import ServerStatus, uint_len

from noria.engine.results import Done
from noria.errors import SqlError
from noria.errors.protocol import MALFORMED_PACKET

AFTER_COMMAND = 5
"""Where a request goes on, after its header and the byte that names its command."""
MAX_FRAME = 0xFFFFFF
"""A frame of this length is continued by the next one."""

HEADER = Struct("<I")
"""Three bytes of length, then the sequence number."""

# Plain integers: arithmetic on the enumeration costs a microsecond.
IN_TRANSACTION = int(ServerStatus.SERVER_STATUS_IN_TRANS)
AUTOCOMMIT = int(ServerStatus.SERVER_STATUS_AUTOCOMMIT)
MORE_RESULTS = int(ServerStatus.SERVER_MORE_RESULTS_EXISTS)
OUT_PARAMETERS = 0x1000
CURSOR_EXISTS = int(ServerStatus.SERVER_STATUS_CURSOR_EXISTS)
LAST_ROW_SENT = int(ServerStatus.SERVER_STATUS_LAST_ROW_SENT)
NO_BACKSLASH_ESCAPES = int(ServerStatus.SERVER_STATUS_NO_BACKSLASH_ESCAPES)

ONE_BYTE_LIMIT = 251
"""Length-encoded integers below this take one byte."""

_WIDTHS = {0xFC: 2, 0xFD: 3, 0xFE: 8}
_pack_short_ok = Struct("<IxBBHH").pack
_pack_eof = Struct("<IBHH").pack
_pack_two_shorts = Struct("<HH").pack


def frame(payload: bytes, sequence: int) -> tuple[bytes, int]:
    """The payload as it goes on the wire, and the next sequence number."""
    if len(payload) < MAX_FRAME:
        return HEADER.pack(len(payload) | sequence << 24) + payload, (sequence + 1) & 255
    pieces: list[bytes | memoryview] = []
    for start in range(0, len(payload) + 1, MAX_FRAME):
        piece = memoryview(payload)[start : start + MAX_FRAME]
        pieces += HEADER.pack(len(piece) | sequence << 24), piece
        sequence = (sequence + 1) & 255
    return b"".join(pieces), sequence


def frame_all(payloads: Iterable[bytes], sequence: int) -> tuple[bytes, int]:
    frames = []
    for payload in payloads:
        framed, sequence = frame(payload, sequence)
        frames.append(framed)
    return b"".join(frames), sequence


def with_length(data: bytes) -> bytes:
    return uint_len(len(data)) + data


def ok_packet(done: Done, status: int, warnings: int, sequence: int) -> bytes:
    affected, insert_id = done.affected, done.insert_id
    if affected < ONE_BYTE_LIMIT and 0 <= insert_id < ONE_BYTE_LIMIT and not done.info:
        return _pack_short_ok(7 | sequence << 24, affected, insert_id, status, warnings)
    payload = b"\0%b%b%b%b" % (
        uint_len(affected),
        uint_len(insert_id & 0xFFFF_FFFF_FFFF_FFFF),
        _pack_two_shorts(status, warnings),
        with_length(done.info.encode()) if done.info else b"",
    )
    return HEADER.pack(len(payload) | sequence << 24) + payload


def eof_packet(status: int, warnings: int, sequence: int) -> bytes:
    return _pack_eof(5 | sequence << 24, 0xFE, warnings, status)


def error_payload(error: SqlError, codec: str = "utf-8") -> bytes:
    # C clients keep 512 bytes of a message, and a message can quote a value of any size.
    message = error.message[:512].encode(codec, "replace")
    return b"\xff%b#%b%b" % (error.code.to_bytes(2, "little"), error.sqlstate.encode(), message)


class Fields:
    """Reads a packet's fields in order, and refuses to read past its end."""

    __slots__ = ("data", "position")

    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    @property
    def exhausted(self) -> bool:
        return self.position >= len(self.data)

    def take(self, count: int) -> bytes:
        start = self.position
        self.position = end = start + count
        if end > len(self.data):
            raise MALFORMED_PACKET()
        return self.data[start:end]

    def integer(self, width: int) -> int:
        return int.from_bytes(self.take(width), "little")

    def sized(self) -> bytes:
        """A string that follows its length-encoded length."""
        length = self.take(1)[0]
        if length >= ONE_BYTE_LIMIT:
            if length not in _WIDTHS:
                raise MALFORMED_PACKET()
            length = self.integer(_WIDTHS[length])
        return self.take(length)

    def terminated(self) -> bytes:
        """A string that ends at a zero byte."""
        end = self.data.find(0, self.position)
        if end < 0:
            raise MALFORMED_PACKET()
        start, self.position = self.position, end + 1
        return self.data[start:end]

    def rest(self) -> bytes:
        return self.take(len(self.data) - self.position)

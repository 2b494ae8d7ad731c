"""Just enough of MySQL's protocol to send requests and to see where their replies end."""

import struct
from collections.abc import Callable, Iterable

from noria.load.failure import LoadError
from noria.load.workload import Statement

_QUERY, _PREPARE, _EXECUTE = b"\x03", b"\x16", b"\x17"
_OK, _END, _ERROR = 0x00, 0xFE, 0xFF
_HEADER = 4
_SHORTEST_ROW_LIKE_AN_END = 9
_LONGEST_PACKET = 0xFFFFFF
_BIGINT = b"\x08\x00"
_NO_HEAD = b"\xff\xff\xff\xff"
"""No reply starts with this, because its first packet is number 1."""


class ErrorReply(Exception):
    """The server answered with an error, which ends the reply."""

    def __init__(self, payload: bytes) -> None:
        code = int.from_bytes(payload[1:3], "little")
        super().__init__(f"{code}: {payload[9:].decode(errors='replace')}")


def query_packets(statement: Statement, keys: Iterable[tuple[int, ...]]) -> Iterable[bytes]:
    template = _QUERY + statement.template.encode()
    return map(packet, map(template.__mod__, keys))


def prepare(
    statement: Statement, send: Callable[[bytes], object], read: Callable[[int], bytes]
) -> bytes:
    """Gives the start of every packet that executes it. `execute_tails` gives the rest."""

    def payload() -> bytes:
        content = read(int.from_bytes(read(_HEADER)[:3], "little"))
        if not content:
            raise ConnectionResetError("the server closed the connection")
        if content[0] == _ERROR:
            raise ErrorReply(content)
        return content

    send(packet(_PREPARE + statement.parameterised.encode()))
    identifier, columns, parameters = struct.unpack_from("<x4sHH", payload())
    for definitions in parameters, columns:
        for _ in range(definitions + 1 if definitions else 0):
            payload()
    start = _EXECUTE + identifier + b"\x00\x01\x00\x00\x00"
    if parameters:
        start += bytes((parameters + 7) // 8) + b"\x01" + _BIGINT * parameters
    return packet(start + bytes(8 * parameters))[: _HEADER + len(start)]


def execute_tails(statement: Statement, keys: Iterable[tuple[int, ...]]) -> Iterable[bytes]:
    pack = struct.Struct(f"<{len(statement.keys)}q").pack
    return (pack(*values) for values in keys)


class ReplyReader:
    """Follows one connection's replies from packet to packet, and decodes no row.

    A statement's column definitions are the same each time, so one comparison skips them.
    """

    __slots__ = ("heads", "in_rows", "unread")

    def __init__(self, statements: int) -> None:
        self.heads = [_NO_HEAD] * statements
        self.unread = b""
        self.in_rows = False

    def feed(self, data: bytes, statement: int) -> bool:
        """Whether these bytes complete the reply. Raises ErrorReply if it ends in an error."""
        if not data:
            raise ConnectionResetError("the server closed the connection")
        if self.unread:
            data, self.unread = self.unread + data, b""
        if self.in_rows:
            self.in_rows, position = False, 0
        elif data.startswith(head := self.heads[statement]):
            position = len(head)
        else:
            position = _past_end(data, 0, first=True)
            if position <= 0:
                self.unread = data
                return False
            if data[_HEADER] == _OK:
                return True
            self.heads[statement] = data[:position]
        position = _past_end(data, position)
        if position > 0:
            return True
        self.unread, self.in_rows = data[-position:], True
        return False


def _past_end(data: bytes, position: int, first: bool = False) -> int:
    """The position after the next end marker, or else minus that of the unfinished packet."""
    size = len(data)
    while position + _HEADER < size:
        length = data[position] | data[position + 1] << 8 | data[position + 2] << 16
        end = position + _HEADER + length
        if end > size:
            if length == _LONGEST_PACKET:
                raise LoadError("a workload's rows must be shorter than 16 MB")
            break
        kind = data[position + _HEADER]
        if kind >= _END:
            if kind == _ERROR:
                raise ErrorReply(data[position + _HEADER : end])
            if length < _SHORTEST_ROW_LIKE_AN_END:
                return end
        elif first and kind == _OK:
            return end
        position = end
    return -position


def packet(payload: bytes) -> bytes:
    return len(payload).to_bytes(_HEADER, "little") + payload

"""A connection's prepared statements, and what each remembers between executions."""

from collections.abc import Iterator
from struct import Struct

from mysql_mimic.types import Commands

from mysql_adapter.packets import HEADER, Fields
from mysql_adapter.parameters import Decoder, decoder
from mysql_adapter.result_sets import ResultLayout
from noria.engine.replies import NO_REPLIES
from noria.engine.session import Prepared
from noria.engine.session_statements import SessionCommand
from noria.errors import WRONG_ARGUMENTS, SqlError
from noria.errors.admin import TOO_MANY_PREPARED, UNKNOWN_STATEMENT
from noria.errors.protocol import MALFORMED_PACKET, PACKET_TOO_LARGE
from noria.errors.queries import TOO_MANY_PLACEHOLDERS
from noria.values.types import Row, Value

AFTER_ID = 9
"""Where a packet about a statement goes on, after its header, its command and the id."""

MAX_PARAMETERS = 0xFFFF
_NULLS_START = AFTER_ID + 5  # after the cursor flags and the iteration count
_EXECUTE = bytes([Commands.COM_STMT_EXECUTE])
_pack_counts = Struct("<HHxH").pack


class Preparation:
    """What a request to prepare has led to, which connections with the same reply caches share.

    Many drivers prepare a statement, execute it once and close it, for every query.
    """

    def __init__(
        self, request: bytes, prepared: Prepared, layout: ResultLayout, status: int, sequence: int
    ) -> None:
        self.request, self.prepared = request, prepared
        count = prepared.parameter_count
        if count > MAX_PARAMETERS:
            raise TOO_MANY_PLACEHOLDERS()
        self.nulls_end = _NULLS_START + (count + 7) // 8
        self.no_nulls = bytes((count + 7) // 8)
        self.before_id = HEADER.pack(12 | sequence << 24) + b"\0"
        """With `after_id`, the reply to the request."""
        self.after_id = _pack_counts(len(layout.columns), count, 0)
        self.after_id += layout.description(count, status, (sequence + 1) & 255)
        self.types, self.replies = b"", NO_REPLIES
        """The types that it was last executed with, and the replies for those."""
        self.command: SessionCommand | None = None
        """Set if it is one, for the settings that it was prepared under."""


class ClientStatement:
    # The defaults are the class's, since most statements live for one execution.
    types = b""
    """Clients send the parameters' types only when they change."""
    long_data_error: SqlError | None = None
    """Long data gets no reply, so its error waits for the execution."""
    cursor: tuple[ResultLayout, Iterator[Row], int] | None = None
    """The layout, the rows not yet fetched, and how many those are."""
    _decoder: Decoder | None = None
    _codec: str | None = None

    def __init__(self, id: bytes, preparation: Preparation) -> None:
        self.id, self.preparation, self.prepared = id, preparation, preparation.prepared
        self.execute_prefix = _EXECUTE + id
        """What follows the header in each packet that executes this statement."""
        self.long_data: dict[int, bytearray] = {}

    def arguments(self, packet: bytes, codec: str | None) -> list[Value] | tuple[Value, ...]:
        """Read COM_STMT_EXECUTE. `types` becomes another object only if the types changed."""
        count, nulls_end = self.prepared.parameter_count, self.preparation.nulls_end
        position = nulls_end + 1
        if len(packet) < (position if count else _NULLS_START):
            raise MALFORMED_PACKET()
        if not count:
            return ()
        if packet[position - 1]:
            types = packet[position : position + 2 * count]
            position += 2 * count
            if len(types) < 2 * count:
                raise MALFORMED_PACKET()
            if types != self.types:
                self.types, self._decoder = types, None
        if self._decoder is None or codec != self._codec:
            if not self.types:
                raise WRONG_ARGUMENTS("EXECUTE: the types of the parameters were never sent")
            self._decoder, self._codec = decoder(self.types, codec), codec
        nulls, no_nulls = packet[_NULLS_START:nulls_end], self.preparation.no_nulls
        integers = self._decoder.integers
        if integers and nulls == no_nulls and len(packet) == position + integers.size:
            return integers.unpack_from(packet, position)
        return self._decoder.read(Fields(packet, position), nulls, self.long_data)


class ClientStatements:
    def __init__(self, long_data_limit: int) -> None:
        self._by_id: dict[bytes, ClientStatement] = {}
        self._last_id = 0
        self._long_data_room = long_data_limit
        """Shared by the statements, so that the limit bounds the connection's memory."""

    def add(self, preparation: Preparation, limit: int) -> bytes:
        """Gives the reply to COM_STMT_PREPARE."""
        if len(self._by_id) >= limit:
            raise TOO_MANY_PREPARED(limit)
        while True:
            self._last_id = self._last_id % 0xFFFF_FFFE + 1
            if (id := self._last_id.to_bytes(4, "little")) not in self._by_id:
                self._by_id[id] = ClientStatement(id, preparation)
                return preparation.before_id + id + preparation.after_id

    def get(self, packet: bytes) -> ClientStatement | None:
        return self._by_id.get(packet[AFTER_ID - 4 : AFTER_ID])

    def find(self, packet: bytes, action: str) -> ClientStatement:
        statement = self._by_id.get(packet[AFTER_ID - 4 : AFTER_ID])
        if statement is None:
            raise UNKNOWN_STATEMENT(Fields(packet, AFTER_ID - 4).integer(4), action)
        return statement

    def append_long_data(self, statement: ClientStatement, packet: bytes) -> None:
        index = int.from_bytes(packet[AFTER_ID : AFTER_ID + 2], "little")
        data = packet[AFTER_ID + 2 :]
        if len(packet) < AFTER_ID + 2 or index >= statement.prepared.parameter_count:
            statement.long_data_error = WRONG_ARGUMENTS("SEND_LONG_DATA: no such parameter")
        elif len(data) > self._long_data_room:
            statement.long_data_error = PACKET_TOO_LARGE()
        else:
            self._long_data_room -= len(data)
            statement.long_data.setdefault(index, bytearray()).extend(data)

    def reset(self, statement: ClientStatement) -> None:
        self._long_data_room += sum(map(len, statement.long_data.values()))
        statement.long_data, statement.long_data_error, statement.cursor = {}, None, None

    def close(self, statement: ClientStatement) -> None:
        if statement.long_data:
            self.reset(statement)
        del self._by_id[statement.id]

    def close_all(self) -> None:
        for statement in list(self._by_id.values()):
            self.close(statement)

"""A connection's prepared statements, and what each remembers between executions."""

from collections.abc import Iterator
from struct import Struct

from mysql_mimic.types import Commands

from mysql_adapter.packets import Fields, frame
from mysql_adapter.parameters import Decoder, decoder
from mysql_adapter.result_sets import ResultLayout
from noria.engine.session import Prepared
from noria.errors import WRONG_ARGUMENTS, SqlError
from noria.errors.admin import TOO_MANY_PREPARED, UNKNOWN_STATEMENT
from noria.errors.protocol import MALFORMED_PACKET, PACKET_TOO_LARGE
from noria.errors.queries import TOO_MANY_PLACEHOLDERS
from noria.values.types import Row, Value

AFTER_ID = 9
"""Where a packet about a statement goes on, after its header, its command and the id."""

MAX_PARAMETERS = 0xFFFF
_NULLS_START = AFTER_ID + 5  # after the cursor flags and the iteration count
_pack_prepare_ok = Struct("<xIHHxH").pack


class ClientStatement:
    def __init__(self, id: int, prepared: Prepared) -> None:
        self.id, self.prepared = id, prepared
        self.execute_prefix = bytes([Commands.COM_STMT_EXECUTE]) + id.to_bytes(4, "little")
        """What follows the header in each packet that executes this statement."""
        self.types = b""
        """Clients send the parameters' types only when they change."""
        self.long_data: dict[int, bytearray] = {}
        self.long_data_error: SqlError | None = None
        """Long data gets no reply, so its error waits for the execution."""
        self.cursor: tuple[ResultLayout, Iterator[Row], int] | None = None
        """The layout, the rows not yet fetched, and how many those are."""
        count = prepared.parameter_count
        self._nulls_end = _NULLS_START + (count + 7) // 8
        self._no_nulls = bytes((count + 7) // 8)
        self._decoder: Decoder | None = None
        self._codec: str | None = None

    def description(self, layout: ResultLayout, status: int, sequence: int) -> bytes:
        """The reply to COM_STMT_PREPARE."""
        width, count = len(layout.columns), self.prepared.parameter_count
        frames, sequence = frame(_pack_prepare_ok(self.id, width, count, 0), sequence)
        return frames + layout.description(count, status, sequence)

    def arguments(self, packet: bytes, codec: str | None) -> list[Value] | tuple[Value, ...]:
        """Read COM_STMT_EXECUTE. `types` becomes another object only if the types changed."""
        count, position = self.prepared.parameter_count, self._nulls_end + 1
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
        nulls = packet[_NULLS_START : self._nulls_end]
        integers = self._decoder.integers
        if integers and nulls == self._no_nulls and len(packet) == position + integers.size:
            return integers.unpack_from(packet, position)
        return self._decoder.read(Fields(packet, position), nulls, self.long_data)


class ClientStatements:
    def __init__(self, long_data_limit: int) -> None:
        self._by_id: dict[bytes, ClientStatement] = {}
        self._last_id = 0
        self._long_data_room = long_data_limit
        """Shared by the statements, so that the limit bounds the connection's memory."""

    def add(self, prepared: Prepared, limit: int) -> ClientStatement:
        if prepared.parameter_count > MAX_PARAMETERS:
            raise TOO_MANY_PLACEHOLDERS()
        if len(self._by_id) >= limit:
            raise TOO_MANY_PREPARED(limit)
        while True:
            self._last_id = self._last_id % 0xFFFF_FFFE + 1
            statement = ClientStatement(self._last_id, prepared)
            if self._by_id.setdefault(statement.execute_prefix[1:], statement) is statement:
                return statement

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
        self.reset(statement)
        del self._by_id[statement.execute_prefix[1:]]

    def close_all(self) -> None:
        for statement in list(self._by_id.values()):
            self.close(statement)

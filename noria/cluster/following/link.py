"""A connection to an upstream, on which a greenlet waits without blocking the loop.

PyMySQL logs in, on a thread. Packets are then read here: a thread that had to win the GIL from a
busy loop for each of them would fall behind.
"""

import asyncio
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from struct import Struct
from typing import NamedTuple, TypeAlias

import pymysql
from mysql_mimic.types import Commands, read_uint_len

from mysql_adapter.packets import HEADER, MAX_FRAME, Fields, frame
from noria.cluster.following.addresses import Address, tls_context
from noria.engine.scheduling import Signal
from noria.errors import SqlError
from noria.errors.following import UPSTREAM_LOST

Wait: TypeAlias = Callable[[Signal, float | None], object]
RawRow: TypeAlias = list[bytes | None]
Files: TypeAlias = Callable[[bytes], Iterator[bytes]]

PATIENCE = 10.0
"""The seconds after which a silent upstream counts as lost."""

_CONNECT_SECONDS = 3
_RECEIVE_BYTES = 256 << 10
_CLIENT_ERRORS = range(2000, 3000)
_OK, _FILE, _NULL, _EOF, _ERROR = 0, 0xFB, 0xFB, 0xFE, 0xFF
_TWO_COUNTS = Struct("<HH")
_COLUMN = Struct("<xHIBHBxx")
_NOT_READY = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)


class UpstreamError(SqlError):
    """One that the upstream sent."""


class ColumnDefinition(NamedTuple):
    """A column of a result, as the protocol describes it."""

    database: str
    table_alias: str
    table: str
    name: str
    column: str
    collation: int
    length: int
    type: int
    flags: int
    scale: int

    @classmethod
    def parse(cls, packet: bytes) -> "ColumnDefinition":
        fields = Fields(packet)
        names = [fields.sized().decode(errors="replace") for _ in range(6)]
        return cls._make((*names[1:], *_COLUMN.unpack_from(packet, fields.position)))


@dataclass
class Response:
    """`status` and `warnings` are final once the rows have all been read."""

    status: int = 0
    warnings: int = 0
    affected: int = 0
    insert_id: int = 0
    info: bytes = b""
    fields: list[ColumnDefinition] = field(default_factory=list)
    rows: Iterator[RawRow] = field(default_factory=partial(iter, ()))


class _Login(pymysql.Connection):
    _sock: socket.socket | None

    def _create_ssl_ctx(self, given: object) -> ssl.SSLContext:
        """Where TLS is only preferred, PyMySQL's would take 25 ms to load certificates in vain."""
        return given if isinstance(given, ssl.SSLContext) else tls_context("preferred", None)

    def detach(self) -> socket.socket:
        taken, self._sock = self._sock, None
        assert taken is not None
        self._force_close()  # type: ignore[attr-defined]
        return taken


def _log_in(address: Address, flags: int) -> socket.socket:
    required = address.tls_mode not in ("disabled", "preferred")
    try:
        login = _Login(
            host=address.host,
            port=address.port,
            user=address.user,
            password=address.password or b"",
            client_flag=flags,
            autocommit=True,
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=_CONNECT_SECONDS,
            ssl=tls_context(address.tls_mode, address.authority) if required else None,
            ssl_disabled=address.tls_mode == "disabled",
        )
    except (pymysql.MySQLError, OSError) as error:
        code = error.args[0] if isinstance(error, pymysql.MySQLError) else None
        if isinstance(code, int) and code not in _CLIENT_ERRORS:
            raise SqlError(code, "28000" if code == 1045 else "HY000", error.args[1]) from None
        raise UPSTREAM_LOST(address, error.args[-1]) from None
    return login.detach()


def kill_query(address: Address, connection_id: int) -> None:
    """This blocks. Any account may end its own statements."""
    with closing(_log_in(address, 0)) as connection:
        connection.sendall(
            frame(bytes([Commands.COM_QUERY]) + b"KILL QUERY %d" % connection_id, 0)[0]
        )
        raise_if_error(connection.recv(_RECEIVE_BYTES)[HEADER.size :])
        connection.sendall(frame(bytes([Commands.COM_QUIT]), 0)[0])


class UpstreamLink:
    """Every failure is a SqlError: the upstream's own, or UPSTREAM_LOST, which closes the link."""

    def __init__(self, address: Address, wait: Wait, flags: int = 0) -> None:
        self.address, self._wait = address, wait
        self.patience: float | None = PATIENCE
        self._loop = asyncio.get_running_loop()
        self._unread = bytearray()
        self._packets: Iterator[bytes] = iter(())
        self._pieces: list[bytes] = []
        self._sequence = 0
        self._ready = done = Signal()
        login = self._loop.run_in_executor(None, _log_in, address, flags)
        login.add_done_callback(lambda _: done.set())
        wait(done, None)
        self._socket = login.result()
        self._socket.setblocking(False)
        self.closed = False

    def close(self) -> None:
        """Another greenlet may call this. One that is waiting here then gets UPSTREAM_LOST."""
        if not self.closed:
            self.closed = True
            self._stop_watching()
            with suppress(OSError):
                self._socket.send(frame(bytes([Commands.COM_QUIT]), 0)[0])
            self._socket.close()
            self._ready.set()

    def is_usable(self) -> bool:
        """Between commands: whether the upstream has neither hung up nor said that it will."""
        try:
            self._socket.recv(1)
        except OSError as error:
            return isinstance(error, _NOT_READY)
        return False

    def rows(self, sql: str) -> list[RawRow]:
        return list(self.query(sql.encode()).rows)

    def texts(self, sql: str) -> list[list[str]]:
        return _texts(self.query(sql.encode()))

    def pipeline(self, *statements: str) -> list[list[list[str]]]:
        """The `texts` of each, in one round trip. An error closes the link."""
        try:
            for sql in statements:
                self.command(Commands.COM_QUERY, sql.encode())
            return [_texts(self.response()) for _ in statements]
        except SqlError:
            self.close()
            raise

    def pairs(self, sql: str) -> dict[str, str]:
        return {row[0].lower(): row[1] for row in self.texts(sql)}

    def query(self, sql: bytes, files: Files | None = None) -> Response:
        self.command(Commands.COM_QUERY, sql)
        return self.response(files)

    def command(self, code: int, body: bytes = b"") -> None:
        self._sequence = 0
        self._send(bytes([code]) + body)

    def response(self, files: Files | None = None) -> Response:
        first = self.packet()
        if first[0] == _FILE:
            for chunk in files(first[1:]) if files else ():
                self._send(chunk)
            self._send(b"")
            first = self.packet()
        if first[0] == _OK:
            ok = BytesIO(first[1:])
            affected, insert_id = read_uint_len(ok), read_uint_len(ok)
            status, warnings = _TWO_COUNTS.unpack(ok.read(_TWO_COUNTS.size))
            rest = ok.read()
            return Response(status, warnings, affected, insert_id, rest and Fields(rest).sized())
        response = Response(fields=self.fields(read_uint_len(BytesIO(first))))
        response.rows = self._rows(response)
        return response

    def fields(self, count: int) -> list[ColumnDefinition]:
        fields = [ColumnDefinition.parse(self.packet()) for _ in range(count)]
        if count:
            self.packet()
        return fields

    def packet(self) -> bytes:
        while (packet := next(self._packets, None)) is None:
            self._packets = iter(self.packets())
        raise_if_error(packet)
        return packet

    def packets(self) -> list[bytes]:
        """Wait for bytes, and give the packets that they complete."""
        unread, read_header = self._unread, HEADER.unpack_from
        while len(unread) < HEADER.size or (
            len(unread) < HEADER.size + (read_header(unread)[0] & MAX_FRAME)
        ):
            unread += self._receive()
        data, pieces, packets = bytes(unread), self._pieces, []
        size, at, header = len(data), 0, 0
        while (start := at + HEADER.size) <= size:
            length = (following := read_header(data, at)[0]) & MAX_FRAME
            if start + length > size:
                break
            at, header = start + length, following
            if length == MAX_FRAME:
                pieces.append(data[start:at])
            elif pieces:
                packets.append(b"".join([*pieces, data[start:at]]))
                pieces.clear()
            else:
                packets.append(data[start:at])
        self._sequence = (header >> 24) + 1
        del unread[:at]
        return packets

    def _rows(self, response: Response) -> Iterator[RawRow]:
        while (data := self.packet())[0] != _EOF or len(data) > 8:
            values = Fields(data)
            row: RawRow = []
            for _ in response.fields:
                if data[values.position] == _NULL:
                    values.position += 1
                    row.append(None)
                else:
                    row.append(values.sized())
            yield row
        response.warnings, response.status = _TWO_COUNTS.unpack_from(data, 1)

    def _receive(self) -> bytearray:
        received = bytearray()
        while len(received) < _RECEIVE_BYTES:
            try:
                piece = self._socket.recv(_RECEIVE_BYTES)
            except _NOT_READY:
                if received:
                    break
                self._await(self._loop.add_reader)
                continue
            except OSError as error:
                raise self._lost(error.strerror) from None
            if not piece:
                if received:
                    break
                raise self._lost("it hung up")
            received += piece
        return received

    def _send(self, payload: bytes) -> None:
        frames, self._sequence = frame(payload, self._sequence & 255)
        unsent = memoryview(frames)
        while unsent:
            try:
                unsent = unsent[self._socket.send(unsent) :]
            except _NOT_READY:
                self._await(self._loop.add_writer)
            except OSError as error:
                raise self._lost(error.strerror) from None

    def _await(self, watch: Callable[[int, Callable[[], None]], None]) -> None:
        self._ready = ready = Signal()
        watch(self._socket.fileno(), ready.set)
        try:
            self._wait(ready, self.patience)
        finally:
            if not self.closed:
                self._stop_watching()
        if self.closed:
            raise self._lost("the connection was given up")
        if not ready.is_set:
            raise self._lost("it does not answer")

    def _stop_watching(self) -> None:
        self._loop.remove_reader(self._socket.fileno())
        self._loop.remove_writer(self._socket.fileno())

    def _lost(self, reason: str | None) -> SqlError:
        self.close()
        return UPSTREAM_LOST(self.address, reason)


def _texts(response: Response) -> list[list[str]]:
    return [[(value or b"").decode(errors="replace") for value in row] for row in response.rows]


def raise_if_error(packet: bytes) -> None:
    if packet[0] == _ERROR:
        code = int.from_bytes(packet[1:3], "little")
        raise UpstreamError(code, packet[4:9].decode("ascii"), packet[9:].decode(errors="replace"))

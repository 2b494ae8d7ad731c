"""One connection's ways to run statements: as text, prepared, or embedded.

A lane takes statements with their arguments, and gives the seconds that one took on average.
"""

import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from time import perf_counter

from bench.harness.contenders import DATABASE
from bench.harness.rounds import BenchmarkError
from noria.embedded.connection import Connection
from noria.load import wire
from noria.load.workload import Statement
from noria.values.rendering import sql_literal
from tests.servers import HOST, Server

Arguments = tuple[int | str, ...]
Calls = Sequence[tuple[str, Arguments]]
Lane = Callable[[Calls], float]

_QUERY, _EXECUTE, _BIGINT, _STRING = b"\x03", b"\x17", b"\x08\x00", b"\xfd\x00"
_STATEMENT_ID = slice(5, 9)


@contextmanager
def logged_in(server: Server) -> Iterator[socket.socket]:
    with socket.create_connection((HOST, server.port)) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection = server.connect(DATABASE, defer_connect=True)
        connection.connect(link)
        link.settimeout(None)
        with connection:
            yield link


def query_packet(sql: str) -> bytes:
    return wire.packet(_QUERY + sql.encode())


def text_lane(link: socket.socket) -> Lane:
    def encode(sql: str, arguments: Arguments) -> bytes:
        return query_packet(sql.replace("?", "{}").format(*map(sql_literal, arguments)))

    return lambda calls: _exchange(link, [encode(*call) for call in calls])


def prepared_lane(link: socket.socket) -> Lane:
    @cache
    def identify(sql: str) -> bytes:
        with link.makefile("rb") as file:
            return wire.prepare(Statement((sql,), ()), link.sendall, file.read)[_STATEMENT_ID]

    return lambda calls: _exchange(link, [_execute(identify(sql), each) for sql, each in calls])


def embedded_lane(connection: Connection) -> Lane:
    def run(calls: Calls) -> float:
        reads, start = calls[0][0].startswith("SELECT"), perf_counter()
        for sql, arguments in calls:
            cursor = connection.execute(sql, arguments)
            if reads:
                cursor.fetchall()
        return (perf_counter() - start) / len(calls)

    return run


def _exchange(link: socket.socket, packets: Sequence[bytes]) -> float:
    feed, start = wire.ReplyReader(1).feed, perf_counter()
    try:
        for packet in packets:
            link.sendall(packet)
            while not feed(link.recv(1 << 16), 0):
                pass
    except wire.ErrorReply as error:
        raise BenchmarkError(f"{packet[5:100]!r} failed: {error}") from None
    return (perf_counter() - start) / len(packets)


def _execute(identifier: bytes, arguments: Arguments) -> bytes:
    """The load generator binds only whole numbers. This also binds text of up to 250 bytes."""
    payload = _EXECUTE + identifier + b"\x00\x01\x00\x00\x00"
    if arguments:
        payload += bytes((len(arguments) + 7) // 8) + b"\x01"
        payload += b"".join(_BIGINT if isinstance(each, int) else _STRING for each in arguments)
        payload += b"".join(map(_value, arguments))
    return wire.packet(payload)


def _value(argument: int | str) -> bytes:
    if isinstance(argument, int):
        return struct.pack("<q", argument)
    return bytes([len(argument.encode())]) + argument.encode()

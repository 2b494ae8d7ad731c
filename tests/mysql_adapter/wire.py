"""A client that sends exactly the packets that a test asks for, and a server in this process."""

import socket
import struct
import threading
from concurrent.futures import Future
from contextlib import closing, contextmanager

import uvloop

from mysql_adapter.listeners import listen
from mysql_adapter.packets import Fields, frame
from mysql_adapter.server import Server
from noria.engine.database import Database
from tests import servers

INIT_DB, QUERY, FIELD_LIST = b"\x02", b"\x03", b"\x04"
STATISTICS, PING, CHANGE_USER = b"\x09", b"\x0e", b"\x11"
PREPARE, EXECUTE, LONG_DATA, CLOSE, RESET = b"\x16", b"\x17", b"\x18", b"\x19", b"\x1a"
SET_OPTION, FETCH, RESET_CONNECTION = b"\x1b", b"\x1c", b"\x1f"
LONGLONG, STRING, BLOB = b"\x08\0", b"\xfe\0", b"\xfc\0"

PROTOCOL_41, SECURE_CONNECTION = 0x200, 0x8000
LOGIN_START = struct.pack("<IIB23x", PROTOCOL_41 | SECURE_CONNECTION, 1 << 24, 255)


def error_code(payload):
    assert payload[0] == 0xFF, payload
    return int.from_bytes(payload[1:3], "little")


def is_ok(payload):
    return payload[0] == 0


def status_of(payload):
    """Of an EOF packet, or of an OK packet with small numbers."""
    return int.from_bytes(payload[3:5], "little")


def execute(statement, types=b"", values=b"", nulls=b"\0", cursor=False):
    start = EXECUTE + statement + struct.pack("<BI", cursor, 1)
    return start + nulls + (b"\1" if types else b"\0") + types + values


class Wire:
    def __init__(self, server):
        self.socket = socket.create_connection((servers.HOST, server.port), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._file = self.socket.makefile("rb")
        self.greeting = self.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._file.close()
        self.socket.close()

    def log_in(self, user=b"root", proof=b""):
        return self.ask(LOGIN_START + user + b"\0" + bytes([len(proof)]) + proof, sequence=1)

    def send(self, payload, sequence=0):
        self.socket.sendall(frame(payload, sequence)[0])

    def read(self):
        """The next frame's payload; None once the server has closed the connection."""
        try:
            header = self._file.read(4)
        except ConnectionResetError:
            return None
        return self._file.read(int.from_bytes(header[:3], "little")) if header else None

    def ask(self, payload, sequence=0):
        self.send(payload, sequence)
        return self.read()

    def read_to_eof(self):
        payloads = []
        while (payload := self.read())[0] != 0xFE or len(payload) != 5:
            assert payload[0] != 0xFF, payload
            payloads.append(payload)
        self.status = status_of(payload)
        return payloads

    def read_rows(self):
        self.read_to_eof()
        return self.read_to_eof()

    def rows(self, payload):
        self.send(payload)
        return self.read_rows()

    def value(self, sql):
        (row,) = self.rows(QUERY + sql)
        return None if row == b"\xfb" else Fields(row).sized()

    def prepare(self, sql):
        reply = self.ask(PREPARE + sql)
        assert is_ok(reply), reply
        for count in struct.unpack_from("<HH", reply, 5):
            if count:
                assert len(self.read_to_eof()) == count
        return reply[1:5]


@contextmanager
def threaded_server(database=None, **options):
    """For tests that set limits or reach into the database."""
    with closing(database or Database(None)) as database:
        database.set_root_password("")
        listener = listen(servers.HOST, 0)
        started = Future()

        async def serve():
            server = Server(database, [listener], **options)
            started.set_result(server)
            await server.run()

        thread = threading.Thread(target=lambda: uvloop.run(serve()), daemon=True)
        thread.start()
        server = started.result(timeout=servers.START_SECONDS)
        try:
            yield servers.Server(listener.getsockname()[1])
        finally:
            server.stop()
            thread.join()

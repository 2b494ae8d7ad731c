import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pymysql
import pytest

from noria.engine.database import Database
from noria.errors.storage import STORAGE_FAILED
from tests import servers
from tests.mysql_adapter.wire import QUERY, Wire, error_code, is_ok, threaded_server

SCHEMA = "CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY, writer INT, KEY (writer))"


class SlowDisk:
    """Makes each sync slow, and holds it for as long as the gate is closed."""

    def __init__(self, store):
        self.store, self._sync, store.sync = store, store.sync, self.sync
        self.gate = threading.Event()
        self.gate.set()
        self.entered = threading.Event()
        self.syncs = 0
        self.failure = None

    def sync(self):
        self.entered.set()
        self.gate.wait()
        time.sleep(0.01)
        if self.failure:
            raise self.failure
        self.syncs += 1
        self._sync()


@pytest.fixture
def slow(tmp_path):
    database = Database(tmp_path / "data")
    disk = SlowDisk(database.store)
    with threaded_server(database) as server:
        server.run(*SCHEMA, "INSERT INTO d.t VALUES (-1, 0)", "INSERT INTO d.t VALUES (-2, 0)")
        yield server, disk
        disk.gate.set()
        disk.failure = None


@pytest.mark.parametrize("opening", [[], [b"BEGIN", b"INSERT INTO d.t VALUES (1, 0)"]])
def test_no_acknowledgement_comes_before_its_sync_and_readers_go_on(slow, opening):
    server, disk = slow
    with Wire(server) as writer:
        assert is_ok(writer.log_in())
        for sql in opening:
            assert is_ok(writer.ask(QUERY + sql))
        disk.gate.clear()
        disk.entered.clear()
        writer.send(QUERY + (b"COMMIT" if opening else b"INSERT INTO d.t VALUES (1, 0)"))
        assert disk.entered.wait(60)
        for _ in range(5):
            assert server.run("SELECT writer FROM d.t WHERE id = -1") == ((0,),)
        writer.socket.setblocking(False)
        with pytest.raises(BlockingIOError):
            writer.socket.recv(1)
        writer.socket.settimeout(60)
        disk.gate.set()
        assert is_ok(writer.read())


def test_writers_share_their_syncs(slow):
    server, disk = slow
    writers = [Wire(server) for _ in range(64)]
    assert all(is_ok(writer.log_in()) for writer in writers)
    disk.gate.clear()
    before, first = disk.syncs, disk.store.last_commit
    for number, writer in enumerate(writers):
        writer.send(QUERY + b"INSERT INTO d.t VALUES (%d, 1)" % number)
    servers.wait_until(lambda: disk.store.last_commit == first + 64)
    assert server.run("SELECT COUNT(*) FROM d.t WHERE writer = 1") == ((0,),)
    disk.gate.set()
    for writer in writers:
        with writer:
            assert is_ok(writer.read())
    assert disk.syncs - before <= 4
    assert server.run("SELECT COUNT(*) FROM d.t WHERE writer = 1") == ((64,),)


def test_a_failed_sync_fails_the_write_and_reads_go_on(slow):
    server, disk = slow
    with Wire(server) as wire:
        assert is_ok(wire.log_in())
        disk.failure = STORAGE_FAILED("data", "the disk is gone")
        assert error_code(wire.ask(QUERY + b"INSERT INTO d.t VALUES (1, 0)")) == 1030
        assert wire.value(b"SELECT writer FROM d.t WHERE id = -1") == b"0"


@pytest.mark.parametrize("opening", [b"DO 0", b"BEGIN"])
def test_a_retry_learns_nothing_of_a_write_whose_sync_failed(slow, opening):
    server, disk = slow
    with Wire(server) as wire:
        assert is_ok(wire.log_in())
        disk.failure = STORAGE_FAILED("data", "the disk is gone")
        update = b"UPDATE d.t SET writer = 7 WHERE id = -1"
        insert = b"INSERT INTO d.t VALUES (1, 0)"
        for sql in update, update, insert:
            assert error_code(wire.ask(QUERY + sql)) == 1030
        assert is_ok(wire.ask(QUERY + opening))
        for sql in insert, b"SELECT writer FROM d.t WHERE id = -1 FOR UPDATE":
            assert error_code(wire.ask(QUERY + sql)) == 1030
        assert wire.value(b"SELECT writer FROM d.t WHERE id = -1") == b"0"


@pytest.mark.parametrize("lock", [None, threading.Lock()])
def test_an_acknowledged_write_is_seen_by_the_next_read_anywhere(lock):
    def write_and_check(writer):
        with server.connect("d") as first, server.connect("d") as second:
            for number in range(100):
                first.cursor().execute(f"INSERT INTO t VALUES ({writer * 100 + number}, {writer})")
                for cursor in (second.cursor(), first.cursor()):
                    cursor.execute(f"SELECT COUNT(*) FROM t WHERE writer = {writer}")
                    assert cursor.fetchone() == (number + 1,)

    with threaded_server(lock=lock) as server, ThreadPoolExecutor(6) as pool:
        server.run(*SCHEMA)
        list(pool.map(write_and_check, range(6)))


def test_a_killed_server_loses_no_acknowledged_row(tmp_path):
    acknowledged, ids = set(), count()

    def write_until_the_end(server):
        with pytest.raises(pymysql.MySQLError), server.connect("d") as connection:
            for id in ids:
                connection.cursor().execute(f"INSERT INTO t VALUES ({id}, 1)")
                acknowledged.add(id)

    with ThreadPoolExecutor(4) as pool, servers.noria(directory=tmp_path) as server:
        server.run(*SCHEMA)
        writers = [pool.submit(write_until_the_end, server) for _ in range(4)]
        servers.wait_until(lambda: len(acknowledged) > 500)
    for writer in writers:
        writer.result()
    with servers.noria(directory=tmp_path) as server:
        stored = {id for (id,) in server.run("SELECT id FROM d.t")}
        assert acknowledged <= stored
        assert server.run("SELECT COUNT(*) FROM d.t WHERE writer = 1") == ((len(stored),),)

"""Misses and one-row writes that are served with no fiber do all that a statement would."""

from math import inf

import pymysql
import pytest

from mysql_adapter.packets import IN_TRANSACTION
from mysql_adapter.scheduling import Fiber
from noria.engine import state
from noria.engine.database import Database
from noria.engine.reads import cached
from tests.mysql_adapter.wire import QUERY, Wire, error_code, is_ok, threaded_server
from tests.servers import wait_until

READ = "SELECT name FROM t WHERE id = %s"
INSERT = "INSERT INTO t (name) VALUES (%s)"


@pytest.fixture
def server(tmp_path):
    with threaded_server(Database(tmp_path / "data")) as server:
        server.run("CREATE DATABASE d", "USE d", "CREATE TABLE t (id SERIAL, name CHAR(3) UNIQUE)")
        yield server


@pytest.fixture
def cursor(server):
    with server.connect("d") as connection, connection.cursor() as cursor:
        for number in range(1, 21):
            cursor.execute(INSERT, [f"n{number}"])
            cursor.execute(READ, [number // 2])
        yield cursor


def value(cursor, sql, *arguments):
    cursor.execute(sql, arguments or None)
    return cursor.fetchone()[0]


@pytest.fixture
def fiber_entries(monkeypatch):
    entries, make = [], Fiber.__init__

    def counting(fiber, *arguments):
        make(fiber, *arguments)
        enter = fiber.enter
        fiber.enter = lambda: (entries.append(fiber), enter())

    monkeypatch.setattr(Fiber, "__init__", counting)
    return entries


def test_a_miss_and_a_write_do_not_enter_the_fiber(server, fiber_entries, monkeypatch):
    monkeypatch.setattr(cached, "_QUICK_MISS", inf)  # on a busy machine, any miss may be slow
    with server.connect("d") as connection, connection.cursor() as cursor:
        for number in range(1, 11):
            before = len(fiber_entries)
            cursor.execute(INSERT, [f"n{number}"])
            assert value(cursor, READ, number) == f"n{number}"
        assert len(fiber_entries) == before


def test_a_short_transaction_does_not_enter_the_fiber(server, fiber_entries):
    with server.connect("d", autocommit=False) as connection, connection.cursor() as cursor:
        for number in range(1, 11):
            before = len(fiber_entries)
            cursor.execute(INSERT, [f"n{number}"])
            assert connection.server_status & IN_TRANSACTION
            cursor.execute("SAVEPOINT a")
            assert cursor.execute("DELETE FROM t WHERE id = %s", [number]) == 1
            cursor.execute("ROLLBACK TO a")
            connection.commit()
            assert not connection.server_status & IN_TRANSACTION
        assert len(fiber_entries) == before
    assert server.run("SELECT COUNT(*), COUNT(name) FROM d.t") == ((10, 10),)


def test_one_slow_miss_does_not_keep_later_answers_out_of_the_loop(cursor, monkeypatch):
    query = "SELECT id FROM t WHERE id = 17 AND LENGTH(name) < 1%s"
    monkeypatch.setattr(cached, "_QUICK_MISS", 0)
    monkeypatch.setattr(cached.CachedRead, "_try_fill", lambda *_: None)
    for number in range(8):
        cursor.execute(query % number)
    monkeypatch.undo()
    monkeypatch.setattr(cached, "_QUICK_MISS", inf)
    monkeypatch.setattr(state, "TIME_SLICE", inf)
    cursor.execute(query % 8)  # its reader has the row already
    monkeypatch.delattr(cached.CachedRead, "_fill")
    assert cursor.execute(query % 9) == 1


def test_the_next_statement_can_ask_what_they_did(cursor):
    assert value(cursor, READ, 15) == "n15"
    assert value(cursor, "EXPLAIN LAST STATEMENT") == "view miss"
    cursor.execute(READ, [99])
    assert value(cursor, "SELECT FOUND_ROWS()") == 0
    assert (cursor.execute(INSERT, ["new"]), cursor.lastrowid) == (1, 21)
    assert value(cursor, "SELECT CONCAT(ROW_COUNT(), ' ', LAST_INSERT_ID())") == "1 21"


@pytest.mark.parametrize(("name", "code", "next_id"), [("n1", 1062, 22), ("long", 1406, 21)])
def test_a_write_that_fails_fails_once(cursor, name, code, next_id):
    with pytest.raises(pymysql.Error) as caught:
        cursor.execute(INSERT, [name])
    assert caught.value.args[0] == code
    cursor.execute("SHOW WARNINGS")
    assert [row[1] for row in cursor.fetchall()] == [code]
    cursor.execute(INSERT, ["new"])
    assert cursor.lastrowid == next_id


def test_a_write_that_meets_a_lock_waits_for_it(server, cursor):
    cursor.execute("BEGIN")
    cursor.execute(INSERT, ["new"])
    with Wire(server) as other:
        assert is_ok(other.log_in())
        other.send(QUERY + b"INSERT INTO d.t (name) VALUES ('new')")
        cursor.execute("COMMIT")
        assert error_code(other.read()) == 1062


def test_a_commit_waits_for_a_lock_on_the_server(server, cursor):
    with Wire(server) as other:
        assert is_ok(other.log_in())
        for sql in b"BEGIN", b"INSERT INTO d.t (name) VALUES ('new')":
            other.send(QUERY + sql)
            assert is_ok(other.read())
        cursor.execute("FLUSH TABLES WITH READ LOCK")
        other.send(QUERY + b"COMMIT")
        wait_until(lambda: server.counter("Table_locks_waited"))
        assert value(cursor, "SELECT COUNT(*) FROM t") == 20
        cursor.execute("UNLOCK TABLES")
        assert is_ok(other.read())
    assert value(cursor, "SELECT COUNT(*) FROM t") == 21


def test_a_miss_in_a_transaction_sees_its_snapshot_and_its_writes(server, cursor):
    cursor.execute("BEGIN")
    assert value(cursor, READ, 15) == "n15"
    server.run("UPDATE d.t SET name = 'new' WHERE id = 16")
    assert value(cursor, READ, 16) == "n16"
    cursor.execute("UPDATE t SET name = 'own' WHERE id = 17")
    assert value(cursor, READ, 17) == "own"


def test_a_miss_serves_a_snapshot_that_only_other_tables_have_outdated(server, cursor):
    server.run("CREATE TABLE d.other (id SERIAL)")
    cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
    server.run("INSERT INTO d.other VALUES ()")
    assert value(cursor, READ, 15) == "n15"
    assert value(cursor, "EXPLAIN LAST STATEMENT").startswith("view")


def test_a_revoke_reaches_a_connection_whose_account_was_renamed(server, cursor):
    server.run("CREATE USER ann", "GRANT SELECT ON d.* TO ann")
    login = {"host": "127.0.0.1", "port": server.port, "user": "ann", "autocommit": True}
    with pymysql.connect(**login) as busy, pymysql.connect(**login) as idle:
        server.run("RENAME USER ann TO bea")
        for number in range(11, 16):
            value((idle if number == 15 else busy).cursor(), READ.replace(" t ", " d.t "), number)
        server.run("REVOKE SELECT ON d.* FROM bea")
        with pytest.raises(pymysql.Error, match="denied"):
            value(idle.cursor(), READ.replace(" t ", " d.t "), 15)

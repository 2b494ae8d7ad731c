"""Statements that a connection repeats with no frame must do all that they did the first time."""

import pymysql
import pytest
from pymysql.constants.SERVER_STATUS import SERVER_STATUS_IN_TRANS

from noria.engine.router import Router
from tests.mysql_adapter.wire import EXECUTE, PREPARE, Wire, is_ok, threaded_server

TIMES = range(3)


def value(cursor, sql):
    cursor.execute(sql)
    return cursor.fetchone()[0]


def test_a_select_of_variables_follows_each_change(server, cursor):
    for _ in TIMES:
        for zone in "+01:00", "+02:00":
            cursor.execute(f"SET time_zone = '{zone}'")
            assert value(cursor, "SELECT @@time_zone") == zone
            assert value(cursor, "SELECT CAST(FROM_UNIXTIME(0) AS CHAR)")[11:16] == zone[1:]
        with server.connect() as other:
            assert value(other.cursor(), "SELECT CONNECTION_ID()") == other.thread_id()


def test_they_leave_the_counts_and_warnings_that_a_statement_does(cursor):
    cursor.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)")
    for rows in range(1, 5):
        cursor.execute("INSERT INTO t VALUES (NULL)")
        assert value(cursor, "SELECT LAST_INSERT_ID()") == rows
        assert value(cursor, "SELECT ROW_COUNT()") == -1
        cursor.execute("SELECT 1 / 0 FROM t")
        cursor.execute("COMMIT")
        cursor.execute("SELECT FOUND_ROWS(), ROW_COUNT(), @@warning_count")
        assert cursor.fetchall() == ((rows, 0, 0),)
        assert value(cursor, "SELECT FOUND_ROWS()") == 1
        cursor.execute("SELECT 1 / 0")
        assert cursor.warning_count == 1


def test_a_repeated_commit_still_commits_and_ends_the_snapshot(server, database, cursor):
    cursor.execute("CREATE TABLE t (n INT)")
    for round in TIMES:
        for end, writes in ("COMMIT", False), ("ROLLBACK", True), ("COMMIT", True):
            cursor.execute("BEGIN")
            assert cursor.connection.server_status & SERVER_STATUS_IN_TRANS
            assert value(cursor, "SELECT COUNT(*) FROM t") == round
            if writes:
                cursor.execute("INSERT INTO t VALUES (1)")
            cursor.execute(end)
            assert not cursor.connection.server_status & SERVER_STATUS_IN_TRANS
        assert server.run("SELECT COUNT(*) FROM t", database=database) == ((round + 1,),)


def test_a_repeated_set_still_fails_where_it_must(cursor):
    cursor.execute("CREATE TABLE t (n INT)")
    cursor.execute("SET autocommit = 0")
    for _ in TIMES:
        cursor.execute("SET TRANSACTION READ ONLY")
        cursor.execute("SELECT * FROM t")
        with pytest.raises(pymysql.Error, match="1568"):
            cursor.execute("SET TRANSACTION READ ONLY")
        cursor.execute("ROLLBACK")


def test_they_are_counted(server, cursor):
    before = server.counter("Com_begin")
    for _ in TIMES:
        cursor.execute("BEGIN")
    assert server.counter("Com_begin") - before == len(TIMES)


def test_a_repeated_use_is_refused_once_the_database_is_gone(server):
    server.run("CREATE DATABASE `a``b`")
    for _ in TIMES:
        with server.connect() as connection:
            connection.select_db("a`b")
            assert value(connection.cursor(), "SELECT DATABASE()") == "a`b"
    server.run("DROP DATABASE `a``b`")
    with server.connect() as connection, pytest.raises(pymysql.Error, match="1049"):
        connection.select_db("a`b")


def test_a_query_of_no_table_acts_once_and_waits_where_it_must(server, cursor):
    with server.connect() as other:
        for _ in TIMES:
            with pytest.raises(pymysql.Error, match="1690"):
                cursor.execute("SELECT GET_LOCK('once', 0) + 9223372036854775807")
            assert value(other.cursor(), "SELECT GET_LOCK('once', 0.01)") == 0
            assert value(cursor, "SELECT RELEASE_ALL_LOCKS()") == 1


class CountingRouter(Router):
    """It counts the calls that may wait, and takes no snapshot here."""

    def __init__(self):
        self.waits, self.executed = 0, []

    def catch_up(self):
        self.waits += 1
        return True

    def runs_at_once(self, found):
        return not getattr(found[0].command, "snapshot", False)

    def execute(self, statement):
        self.executed.append(statement.sql)
        return super().execute(statement)


@pytest.fixture
def routed(monkeypatch):
    router = CountingRouter()
    monkeypatch.setattr("noria.engine.cluster_role.ClusterRole.router", lambda *_: router)
    with threaded_server() as server:
        yield server, router


def test_a_repeated_use_does_not_wait_for_a_replica_to_catch_up(routed):
    server, router = routed
    server.run("CREATE DATABASE d", *["USE d"] * 4)
    assert router.executed.count(b"USE d") < 4
    assert router.waits == 1  # for the login


def test_a_prepared_command_is_not_repeated_here_if_it_must_run_on_another_server(routed):
    server, router = routed
    sql = b"START TRANSACTION WITH CONSISTENT SNAPSHOT"
    with Wire(server) as wire:
        assert is_ok(wire.log_in())
        id = wire.ask(PREPARE + sql)[1:5]
        for _ in TIMES:
            assert is_ok(wire.ask(EXECUTE + id + b"\0\1\0\0\0"))
    assert router.executed == [sql] * len(TIMES)

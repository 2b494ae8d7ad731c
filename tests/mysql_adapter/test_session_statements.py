"""Statements that a connection repeats with no frame must do all that they did the first time."""

import pymysql
import pytest
from pymysql.constants.SERVER_STATUS import SERVER_STATUS_IN_TRANS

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

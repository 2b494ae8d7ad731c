import random
import struct

import pymysql
import pytest
from pymysql.constants import CLIENT

from mysql_adapter.limits import Limits
from mysql_adapter.packets import AUTOCOMMIT, IN_TRANSACTION, MAX_FRAME, NO_BACKSLASH_ESCAPES, frame
from noria.engine.session import Session
from tests import servers
from tests.mysql_adapter.wire import (
    FIELD_LIST,
    INIT_DB,
    PING,
    QUERY,
    RESET_CONNECTION,
    SET_OPTION,
    STATISTICS,
    Wire,
    error_code,
    is_ok,
    status_of,
    threaded_server,
)

READ = b"SELECT name FROM t WHERE id = 1"


@pytest.fixture
def table(cursor):
    cursor.execute("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(20))")
    cursor.execute("INSERT INTO t VALUES (1, 'é€')")


def test_ok_packets_carry_counts_ids_and_info(server, database, cursor, table):
    assert cursor.executemany("INSERT INTO t (name) VALUES (%s)", [("a",)] * 300) == 300
    assert cursor.lastrowid == 2
    cursor.execute("INSERT INTO t VALUES (70000, 'a')")
    assert cursor.lastrowid == 70000
    assert cursor.execute("UPDATE t SET name = 'a' WHERE id <= 2") == 1
    assert b"Rows matched: 2  Changed: 1  Warnings: 0" in cursor._result.message
    with server.connect(database, client_flag=CLIENT.FOUND_ROWS) as connection:
        assert connection.cursor().execute("UPDATE t SET name = 'a' WHERE id <= 2") == 2


def test_cached_replies_carry_the_connections_own_status(wire, table):
    for sql, after_statement, after_read in 2 * [
        (b"SET autocommit = 1", AUTOCOMMIT, AUTOCOMMIT),
        (b"BEGIN", AUTOCOMMIT | IN_TRANSACTION, AUTOCOMMIT | IN_TRANSACTION),
        (b"COMMIT", AUTOCOMMIT, AUTOCOMMIT),
        (b"SET autocommit = 0", 0, IN_TRANSACTION),
        (b"ROLLBACK", 0, IN_TRANSACTION),
    ]:
        assert status_of(wire.ask(QUERY + sql)) == after_statement
        for _ in range(4):
            assert wire.value(READ) == "é€".encode()
            assert wire.status == status_of(wire.ask(PING)) == after_read


def test_drivers_are_told_when_backslashes_do_not_escape(wire):
    reply = wire.ask(QUERY + b"SET sql_mode = 'NO_BACKSLASH_ESCAPES'")
    assert status_of(reply) & NO_BACKSLASH_ESCAPES


def test_cached_replies_follow_the_character_set_of_results(wire, table):
    for charset, codec in 2 * [(b"utf8mb4", "utf-8"), (b"latin1", "cp1252"), (b"NULL", "utf-8")]:
        assert is_ok(wire.ask(QUERY + b"SET character_set_results = " + charset))
        assert [wire.value(READ) for _ in range(4)] == 4 * ["é€".encode(codec)]


@pytest.mark.parametrize("charset", [b"utf8mb3", b"latin1", b"ascii"])
def test_a_character_that_the_client_cannot_have_becomes_a_question_mark(wire, charset):
    assert is_ok(wire.ask(QUERY + b"SET character_set_results = " + charset))
    assert wire.value("SELECT 'a😀'".encode()) == b"a?"


def test_cached_replies_follow_the_current_database(server, wire, table, database):
    other = f"{database}_other"
    server.run(
        f"CREATE DATABASE {other}",
        f"CREATE TABLE {other}.t (id INT PRIMARY KEY, name TEXT)",
        f"INSERT INTO {other}.t VALUES (1, 'other')",
    )
    for name, expected in 2 * [(database, "é€"), (other, "other")]:
        assert is_ok(wire.ask(INIT_DB + name.encode()))
        assert [wire.value(READ) for _ in range(4)] == 4 * [expected.encode()]


def test_revoking_a_right_stops_cached_reads(server, database, cursor, table):
    cursor.execute("CREATE USER reader")
    cursor.execute(f"GRANT SELECT ON {database}.t TO reader")
    with server.connect(database, user="reader") as connection:
        for _ in range(4):
            assert connection.cursor().execute(READ) == 1
        cursor.execute(f"REVOKE SELECT ON {database}.t FROM reader")
        with pytest.raises(pymysql.OperationalError, match="1142"):
            connection.cursor().execute(READ)


def test_pipelined_packets_are_answered_in_order(wire, table):
    updates = [b"UPDATE t SET name = '%d' WHERE id = 1" % number for number in range(50)]
    requests = [sql for update in updates for sql in (update, READ, READ)]
    wire.socket.sendall(b"".join(frame(QUERY + sql, 0)[0] for sql in requests))
    for number in range(50):
        assert is_ok(wire.read())
        assert wire.read_rows()[0][1:] == wire.read_rows()[0][1:] == b"%d" % number


def test_a_cached_reply_does_not_overtake_a_waiting_statement(wire, table):
    for _ in range(4):
        wire.value(READ)
    wire.send(QUERY + b"SELECT SLEEP(0.1)")
    wire.send(QUERY + READ)
    assert [wire.read_rows()[0][1:] for _ in range(2)] == [b"0", "é€".encode()]


def test_a_packet_may_arrive_a_byte_at_a_time(server, wire):
    for byte in frame(QUERY + b"SELECT 7", 0)[0]:
        wire.socket.sendall(bytes([byte]))
        server.run("SELECT 1")
    assert wire.read_rows() == [b"\x017"]


@pytest.mark.parametrize("size", [MAX_FRAME - 14, MAX_FRAME - 4, MAX_FRAME + 100])
def test_packets_around_sixteen_megabytes_go_both_ways(server, size):
    text = "x" * size
    with server.connect(max_allowed_packet=64 << 20) as connection, connection.cursor() as cursor:
        cursor.execute(f"SELECT '{text}' abc")
        assert cursor.fetchone()[0] == text


def test_a_packet_past_the_limit_is_refused_by_its_header():
    with threaded_server(limits=Limits(packet_bytes=1000)) as server, Wire(server) as wire:
        assert is_ok(wire.log_in())
        wire.socket.sendall(struct.pack("<I", 1001))
        assert error_code(wire.read()) == 1153
        assert wire.read() is None


def test_several_statements_give_several_results_until_an_error(server, database, table):
    with server.connect(database, client_flag=CLIENT.MULTI_STATEMENTS) as connection:
        cursor = connection.cursor()
        cursor.execute("SELECT ';'; INSERT INTO t VALUES (2, 'b'); SELECT nothing; DELETE FROM t")
        assert cursor.fetchall() == ((";",),)
        assert cursor.nextset() and cursor.rowcount == 1
        with pytest.raises(pymysql.OperationalError, match="1054"):
            cursor.nextset()
        cursor.execute("SELECT COUNT(*) FROM t; ")
        assert cursor.fetchall() == ((2,),)
        assert not cursor.nextset()


def test_several_statements_need_the_option(wire):
    assert error_code(wire.ask(QUERY + b"SELECT 1; SELECT 2")) == 1064
    assert wire.ask(SET_OPTION + b"\0\0")[0] == 0xFE
    assert wire.rows(QUERY + b"SELECT 1; SELECT 2") + wire.read_rows() == [b"\x011", b"\x012"]


def test_fields_and_statistics_are_listed(wire, table):
    wire.send(FIELD_LIST + b"t\0")
    assert len(wire.read_to_eof()) == 2
    wire.send(FIELD_LIST + b"t\0n%")
    assert [b"name" in definition for definition in wire.read_to_eof()] == [True]
    assert error_code(wire.ask(FIELD_LIST + b"absent\0")) == 1146
    assert wire.ask(STATISTICS).startswith(b"Uptime: ")


def test_logs_can_be_flushed_by_the_older_command(wire):
    assert is_ok(wire.ask(b"\x07\x02"))
    assert error_code(wire.ask(b"\x07\x80")) == 1047  # it would reset the binary log


def test_a_reset_rolls_back_and_keeps_the_database(wire, table):
    for sql in (b"SET @a = 1", b"SET autocommit = 0", b"DELETE FROM t"):
        assert is_ok(wire.ask(QUERY + sql))
    assert status_of(wire.ask(RESET_CONNECTION)) == AUTOCOMMIT
    assert (wire.value(b"SELECT @a"), wire.value(b"SELECT COUNT(*) FROM t")) == (None, b"1")


@pytest.mark.parametrize("last_statement", [b"SELECT 1", b"SELECT SLEEP(1000)"])
def test_a_disconnection_rolls_back_and_frees_locks(wire, cursor, table, last_statement):
    with wire:
        assert is_ok(wire.ask(QUERY + b"BEGIN"))
        assert is_ok(wire.ask(QUERY + b"DELETE FROM t WHERE id = 1"))
        wire.send(QUERY + last_statement)
    assert cursor.execute("UPDATE t SET name = 'kept' WHERE id = 1") == 1


def test_kill_closes_the_other_connection(wire, cursor):
    cursor.execute(b"KILL " + wire.value(b"SELECT CONNECTION_ID()"))
    assert wire.read() is None


def test_a_local_file_is_loaded_and_a_failed_load_leaves_the_connection_usable(
    server, database, table, tmp_path
):
    path = tmp_path / "rows.tsv"
    path.write_text("".join(f"{number}\tname\n" for number in range(2, 20002)))
    with server.connect(database, local_infile=True) as connection, connection.cursor() as cursor:
        assert cursor.execute(f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE t") == 20000
        with pytest.raises(pymysql.MySQLError):
            cursor.execute(
                f"LOAD DATA LOCAL INFILE '{path}' INTO TABLE t (id, @n) SET name = 1 + ~0"
            )
        cursor.execute("SELECT COUNT(*) FROM t")
        assert cursor.fetchone() == (20001,)


def test_malformed_commands_get_errors_and_the_connection_goes_on(wire):
    assert error_code(wire.ask(b"")) == 1835
    assert error_code(wire.ask(b"\xee")) == 1047
    assert error_code(wire.ask(FIELD_LIST + b"unterminated")) == 1835
    assert wire.value(b"SELECT 1") == b"1"
    assert error_code(wire.ask(PING, sequence=5)) == 1156


def test_random_packets_never_break_the_server(server):
    generator = random.Random(1)
    for _ in range(100):
        with Wire(server) as wire:
            assert is_ok(wire.log_in())
            statement = wire.prepare(b"SELECT ?, ?")
            for _ in range(10):
                command = bytes([generator.choice([2, 3, 4, 0x16, 0x17, 0x17, 0x18, 0x1B, 0x1C])])
                tail = bytes(
                    generator.choices([0, 1, 5, 8, 11, 12, 246, 254], k=generator.randrange(24))
                )
                wire.send(command + statement + tail)
            wire.send(b"\x01")
            while (payload := wire.read()) is not None:
                assert payload[0] != 0xFF or error_code(payload) != 1105, payload


def test_an_unexpected_exception_is_logged_and_the_connection_goes_on(monkeypatch, caplog):
    with threaded_server() as server, Wire(server) as wire:
        assert is_ok(wire.log_in())
        with monkeypatch.context() as patch:
            patch.setattr(Session, "execute", lambda *arguments: 1 / 0)
            assert error_code(wire.ask(QUERY + b"DO 1")) == 1105
        assert "ZeroDivisionError" in caplog.text
        assert wire.value(b"SELECT 1") == b"1"


def test_a_client_that_does_not_read_is_cut_off_while_others_are_served():
    limits = Limits(stalled_client_seconds=0.2)
    with threaded_server(limits=limits) as server, Wire(server) as wire:
        server.run(
            "CREATE DATABASE d",
            "CREATE TABLE d.t (id INT PRIMARY KEY)",
            "INSERT INTO d.t VALUES " + ", ".join(f"({number})" for number in range(100)),
        )
        assert is_ok(wire.log_in())
        stalled = int(wire.value(b"SELECT CONNECTION_ID()"))
        wire.send(QUERY + b"SELECT REPEAT('x', 5000 + a.id) FROM d.t a, d.t b")
        servers.wait_until(lambda: all(row[0] != stalled for row in server.run("SHOW PROCESSLIST")))


def test_a_long_result_arrives_whole(server, database, cursor):
    cursor.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    cursor.executemany("INSERT INTO t VALUES (%s)", zip(range(3000)))
    for _ in range(3):
        cursor.execute("SELECT id, REPEAT('x', id) FROM t ORDER BY id")
        assert cursor.fetchall() == tuple((number, "x" * number) for number in range(3000))

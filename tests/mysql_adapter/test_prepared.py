import struct
from datetime import date, datetime, timedelta
from decimal import Decimal

import mysql.connector
import pytest

from mysql_adapter.packets import CURSOR_EXISTS, IN_TRANSACTION, LAST_ROW_SENT, frame
from tests.mysql_adapter.wire import (
    BLOB,
    CLOSE,
    EXECUTE,
    FETCH,
    INIT_DB,
    LONG_DATA,
    LONGLONG,
    PREPARE,
    QUERY,
    RESET,
    STRING,
    error_code,
    execute,
    is_ok,
    status_of,
)

VALUES = {
    "TINYINT": -128,
    "TINYINT UNSIGNED": 255,
    "SMALLINT": -300,
    "MEDIUMINT": -8388608,
    "INT UNSIGNED": 2**32 - 1,
    "BIGINT": -(2**63),
    "BIGINT UNSIGNED": 2**64 - 1,
    "DECIMAL(20, 8)": Decimal("0.00000001"),
    "FLOAT": 1.5,
    "DOUBLE": 1e-300,
    "VARCHAR(300)": "O'Brien \\ 😀" * 25,
    "TEXT": "",
    "BLOB": b"\xff\x00'",
    "DATE": date(2024, 2, 29),
    "DATETIME": datetime(2024, 2, 29),
    "DATETIME(6)": datetime(2024, 2, 29, 1, 2, 3, 4),
    "TIMESTAMP": datetime(2024, 2, 29, 1, 2, 3),
    "TIME": timedelta(days=2, seconds=61),
    "TIME(6)": timedelta(seconds=1, microseconds=5),
    "ENUM('a', 'b')": "b",
}


def integer(value):
    return struct.pack("<q", value)


@pytest.fixture
def names(cursor):
    cursor.execute("CREATE TABLE t (id BIGINT PRIMARY KEY, name TEXT)")
    cursor.execute("INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'three'), (-1, 'minus')")


def texts(rows):
    """Of binary rows with one short string."""
    return [row[3:] for row in rows]


def test_every_type_survives_both_protocols(server, database, cursor):
    columns = ", ".join(f"c{number} {type}" for number, type in enumerate(VALUES))
    cursor.execute(f"CREATE TABLE t (id INT PRIMARY KEY, {columns})")
    full = (1, *VALUES.values())
    sparse = (2, *(value if number % 3 else None for number, value in enumerate(full[1:])))
    options = {"database": database, "autocommit": True, "use_pure": True}
    with mysql.connector.connect(**server.address, **options) as connection:
        prepared = connection.cursor(prepared=True)
        for row in (full, sparse):
            prepared.execute(f"INSERT INTO t VALUES ({', '.join('?' * len(row))})", row)
        for row in 3 * [full, sparse]:
            prepared.execute("SELECT * FROM t WHERE id = ?", row[:1])
            assert prepared.fetchall() == [row]
    cursor.execute("SELECT * FROM t ORDER BY id")
    assert cursor.fetchall() == (full, sparse)


def test_a_year_is_two_bytes_in_a_binary_row(wire, cursor):
    cursor.execute("CREATE TABLE t (born YEAR)")
    cursor.execute("INSERT INTO t VALUES (2155)")
    assert wire.rows(execute(wire.prepare(b"SELECT born FROM t"))) == [struct.pack("<xxH", 2155)]


def test_negative_times_survive_the_binary_protocol(wire):
    time = struct.pack("<BBIBBBI", 12, 1, 1, 2, 3, 4, 500000)
    statement = wire.prepare(b"SELECT CAST(? AS TIME(6))")
    assert wire.rows(execute(statement, b"\x0b\0", time)) == [b"\0\0" + time]


def test_the_same_bytes_mean_what_the_last_types_say(wire, names):
    statement = wire.prepare(b"SELECT name FROM t WHERE id = ?")
    unsigned = b"\x08\x80"
    for types, expected in 3 * [(LONGLONG, [b"minus"]), (unsigned, [])]:
        assert texts(wire.rows(execute(statement, types, integer(-1)))) == expected
        for _ in range(3):
            assert texts(wire.rows(execute(statement, values=integer(-1)))) == expected


def test_statements_do_not_share_replies(wire, cursor, names):
    name = wire.prepare(b"SELECT name FROM t WHERE id = ?")
    upper = wire.prepare(b"SELECT UPPER(name) FROM t WHERE id = ?")
    for word in (b"uno", b"eins"):
        cursor.execute(b"UPDATE t SET name = '%b' WHERE id = 1" % word)
        for statement, expected in 4 * [(name, word), (upper, word.upper())]:
            assert texts(wire.rows(execute(statement, LONGLONG, integer(1)))) == [expected]
    wire.send(CLOSE + name)
    assert error_code(wire.ask(execute(name, LONGLONG, integer(1)))) == 1243


def test_a_statement_stays_in_the_database_that_it_was_prepared_in(server, wire, database, names):
    other = f"{database}_other"
    server.run(
        f"CREATE DATABASE {other}",
        f"CREATE TABLE {other}.t (id BIGINT PRIMARY KEY, name TEXT)",
        f"INSERT INTO {other}.t VALUES (1, 'other')",
    )
    first = wire.prepare(b"SELECT name FROM t WHERE id = ?")
    assert is_ok(wire.ask(INIT_DB + other.encode()))
    second = wire.prepare(b"SELECT name FROM t WHERE id = ?")
    for statement, expected in 4 * [(second, b"other"), (first, b"one")]:
        assert texts(wire.rows(execute(statement, LONGLONG, integer(1)))) == [expected]


def test_a_statement_keeps_the_sql_mode_that_it_was_prepared_in(wire, names):
    query = b"SELECT CONCAT(name || '!') FROM t WHERE id = ?"
    assert is_ok(wire.ask(QUERY + b"SET sql_mode = 'PIPES_AS_CONCAT'"))
    first = wire.prepare(query)
    assert is_ok(wire.ask(QUERY + b"SET sql_mode = ''"))
    second = wire.prepare(query)
    for statement, expected in 4 * [(second, b"0"), (first, b"one!")]:
        assert texts(wire.rows(execute(statement, LONGLONG, integer(1)))) == [expected]


def test_long_data_serves_one_execution(wire, names):
    statement = wire.prepare(b"SELECT name FROM t WHERE name = ?")
    for word in 3 * [b"one", b"two"]:
        wire.send(LONG_DATA + statement + b"\0\0" + word[:1])
        wire.send(LONG_DATA + statement + b"\0\0" + word[1:])
        assert texts(wire.rows(execute(statement, BLOB))) == [word]
    wire.send(LONG_DATA + statement + b"\0\0one")
    assert is_ok(wire.ask(RESET + statement))
    assert texts(wire.rows(execute(statement, STRING, b"\x03two"))) == [b"two"]
    wire.send(LONG_DATA + statement + b"\x05\0one")
    assert error_code(wire.ask(execute(statement, STRING, b"\x03two"))) == 1210


def test_a_cursor_gives_each_row_once(wire, names):
    statement = wire.prepare(b"SELECT name FROM t WHERE id > ? ORDER BY id")
    fetch_two = FETCH + statement + struct.pack("<I", 2)
    wire.send(execute(statement, LONGLONG, integer(0), cursor=True))
    wire.read_to_eof()
    assert wire.status & CURSOR_EXISTS
    wire.send(fetch_two)
    assert texts(wire.read_to_eof()) == [b"one", b"two"]
    assert wire.value(b"SELECT 1") == b"1"
    wire.send(fetch_two)
    assert texts(wire.read_to_eof()) == [b"three"]
    assert wire.status & LAST_ROW_SENT
    assert error_code(wire.ask(fetch_two)) == 1421


@pytest.mark.parametrize(
    ("types", "values", "code"),
    [
        (b"", integer(1), 1210),
        (LONGLONG, b"\1", 1835),
        (STRING, b"\xfe" + integer(2**62), 1835),
        (b"\x77\0", b"", 1835),
        (b"\x05\0", struct.pack("<d", float("nan")), 1210),
        (b"\xf6\0", b"\x03NaN", 1210),
    ],
)
def test_bad_arguments_are_refused(wire, types, values, code):
    assert error_code(wire.ask(execute(wire.prepare(b"SELECT ?"), types, values))) == code
    assert wire.value(b"SELECT 1") == b"1"


@pytest.mark.parametrize("fields", [b"\0", struct.pack("<BHBB", 4, 2019, 3, 0)])
def test_dates_with_zeros_survive_the_binary_protocol(wire, fields):
    wire.ask(b"\x03SET sql_mode = ''")
    statement = wire.prepare(b"SELECT CAST(? AS DATE)")
    assert wire.rows(execute(statement, b"\x0a\0", fields)) == [b"\0\0" + fields]


def test_a_statement_prepared_for_each_query_follows_rows_types_and_tables(wire, cursor, names):
    def once(*arguments):
        statement = wire.prepare(b"SELECT name FROM t WHERE id = ?")
        rows = texts(wire.rows(execute(statement, *arguments)))
        if arguments[0] == LONGLONG:  # the statement has the types that the reply was made for
            assert texts(wire.rows(execute(statement, b"", integer(2)))) == [b"two"]
        wire.send(CLOSE + statement)
        assert error_code(wire.ask(execute(statement, *arguments))) == 1243
        return rows

    for name in b"one", b"uno":
        cursor.execute("UPDATE t SET name = %s WHERE id = 1", [name])
        number, text = (LONGLONG, integer(1)), (STRING, b"\x011")
        for arguments in number, number, number, text, number:
            assert once(*arguments) == [name]
    unnamed = execute(wire.prepare(b"SELECT name FROM t WHERE id = ?"), b"", integer(2))
    assert error_code(wire.ask(unnamed)) == 1210
    cursor.execute("ALTER TABLE t DROP name")
    assert error_code(wire.ask(PREPARE + b"SELECT name FROM t WHERE id = ?")) == 1054


def test_a_close_may_arrive_together_with_the_next_request(wire):
    for count in 1, 1, 3:
        closes = [frame(CLOSE + wire.prepare(b"SELECT 1"), 0)[0] for _ in range(count)]
        wire.socket.sendall(b"".join(closes) + frame(QUERY + b"DO 1", 0)[0])
        assert is_ok(wire.read())


def test_a_prepared_command_is_repeated_under_the_present_settings(wire):
    commands = b"BEGIN", b"SET time_zone = '+02:00'", b"COMMIT"
    begin, set_zone, commit = (EXECUTE + wire.prepare(each) + b"\0\1\0\0\0" for each in commands)
    for digits in b"4", b"4", b"6":
        wire.ask(QUERY + b"SET time_zone = '+00:00', div_precision_increment = " + digits)
        assert status_of(wire.ask(begin)) & IN_TRANSACTION
        assert is_ok(wire.ask(set_zone))
        assert not status_of(wire.ask(commit)) & IN_TRANSACTION
        assert wire.value(b"SELECT CONCAT(@@time_zone, 1 / 1)") == b"+02:001." + b"0" * int(digits)

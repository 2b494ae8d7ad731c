import struct

import pymysql
import pytest
from pymysql.constants import CLIENT

from mysql_adapter.packets import MORE_RESULTS, OUT_PARAMETERS
from tests.mysql_adapter.wire import LONGLONG, execute, is_ok

TWO_RESULTS = """CREATE PROCEDURE two(n INT, OUT doubled INT) BEGIN
    SELECT n; SELECT 'b;'; SET doubled = 2 * n;
    IF n < 0 THEN SIGNAL SQLSTATE '45000'; END IF; END"""


def results(cursor):
    found = [cursor.fetchall()]
    while cursor.nextset():
        found.append(cursor.fetchall())
    return [list(rows) for rows in found]


def test_a_call_sends_each_result_set_and_then_its_end(cursor):
    cursor.execute(TWO_RESULTS)
    for _ in range(3):
        cursor.execute("CALL two(4, @d)")
        assert results(cursor) == [[(4,)], [("b;",)], []]
    cursor.execute("CALL two(-1, @d)")
    assert cursor.fetchall() == ((-1,),) and cursor.nextset()
    with pytest.raises(pymysql.Error, match="1644"):
        cursor.nextset()
    cursor.execute("SELECT @d")
    assert cursor.fetchall() == ((8,),)


def test_a_request_of_several_statements_may_define_programs(server, database):
    with server.connect(database, client_flag=CLIENT.MULTI_STATEMENTS) as connection:
        cursor = connection.cursor()
        cursor.execute(f"""CREATE TABLE t (a INT); {TWO_RESULTS};
            /*!50003 CREATE*/ /*!50003 TRIGGER x BEFORE INSERT ON t FOR EACH ROW BEGIN
            SET NEW.a = NEW.a + 1; SET @a = 1; END */; -- a function; no
            CREATE FUNCTION f() RETURNS INT RETURN 5;
            INSERT INTO t VALUES (f()); CALL two(1, @d); SELECT a, @d FROM t""")
        assert [rows for rows in results(cursor) if rows] == [[(1,)], [("b;",)], [(6, 2)]]
        with pytest.raises(pymysql.Error, match="1064"):
            cursor.execute("CREATE PROCEDURE p() BEGIN SELECT; DROP TABLE t; END; DROP TABLE t")
        assert cursor.execute("SELECT * FROM t") == 1


def test_a_prepared_call_sends_its_out_parameters_last(cursor, wire):
    cursor.execute(TWO_RESULTS)
    statement = wire.prepare(b"CALL two(?, ?)")
    wire.send(execute(statement, LONGLONG * 2, struct.pack("<q", 4), nulls=b"\2"))
    assert wire.read_rows() == [b"\0\0" + struct.pack("<i", 4)]
    assert wire.read_rows() == [b"\0\0\2b;"] and not wire.status & OUT_PARAMETERS
    assert wire.read_rows() == [b"\0\0" + struct.pack("<i", 8)]
    assert wire.status & OUT_PARAMETERS and wire.status & MORE_RESULTS
    assert is_ok(wire.read())

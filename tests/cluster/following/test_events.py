"""MySQL's own events, which MariaDB never sends, and the statements of both."""

import random
import struct
from uuid import UUID

import pytest

from noria.cluster.following.binlog.events import Assembler, LoggedStatement
from noria.cluster.following.binlog.positions import MariadbPosition, MysqlPosition
from noria.cluster.following.binlog.rows import RowReader
from noria.cluster.following.binlog.statements import (
    StatementEffect,
    effect_of,
    effect_of_event,
    redefined,
)
from noria.errors import SqlError

SERVER = "3e11fa47-71ca-11e1-9e33-c80aa9429562"


def event(kind, body=b"", flags=0):
    return struct.pack("<xIBIIIH", 0, kind, 1, 19 + len(body), 0, flags) + body


def gtid(number):
    return event(33, b"\1" + UUID(SERVER).bytes + struct.pack("<Q", number))


def query(text):
    return event(2, struct.pack("<IIBHH", 1, 0, 3, 0, 2) + b"\0\0app\0" + text.encode())


def test_mysql_transactions_end_at_a_commit_or_a_lone_statement():
    assembler, position = Assembler(), MysqlPosition(f"{SERVER}:1-4")
    first = assembler.feed([gtid(5), query("DROP TABLE t"), gtid(6), query("BEGIN"), event(19)])
    second = assembler.feed([event(30), event(27), event(16)])
    assert [len(events) for _, events, _ in first + second] == [1, 2]
    for opening, _, _ in first + second:
        position.add(opening)
    assert str(position) == f"{SERVER}:1-6"
    assert position.covers(MysqlPosition(f"{SERVER}:1-5"))
    assert not position.covers(MysqlPosition(f"{SERVER}:1-7"))


def test_an_unknown_event_may_have_changed_anything_unless_it_is_ignorable():
    assembler = Assembler()
    [(_, [unknown], _)] = assembler.feed([event(99, flags=0x80), gtid(7), event(99)])
    assert effect_of_event(unknown, "app") is StatementEffect.UNKNOWN_ROWS
    with pytest.raises(SqlError, match="type 99"):
        assembler.feed([event(99)])


def test_the_commit_of_a_transaction_that_was_prepared_earlier_may_have_changed_anything():
    [(_, [commit], _)] = Assembler().feed([gtid(7), query("XA COMMIT X'78',X'',1")])
    assert effect_of_event(commit, "other") is StatementEffect.UNKNOWN_ROWS


def test_a_mysql_position_is_the_set_of_its_gtids():
    chance = random.Random(1)
    for _ in range(200):
        position, numbers = MysqlPosition(""), set()
        for number in chance.choices(range(1, 12), k=8):
            assert position.add(gtid(number)) == (number not in numbers)
            numbers.add(number)
        assert str(position) == str(MysqlPosition(":".join([SERVER, *map(str, numbers)])))
        first = chance.randrange(1, 12)
        last = first + chance.randrange(3)
        run = MysqlPosition(f"{SERVER}:{first}-{last}")
        assert position.covers(run) == numbers.issuperset(range(first, last + 1))
    tagged = MysqlPosition(f"{SERVER}:1-3:a:2,\n{SERVER}:4#17:b:9#18")
    assert str(tagged) == f"{SERVER}:1-4:a:2:b:9"
    assert not tagged.covers(MysqlPosition(f"{SERVER}:a:1"))


def test_the_same_number_from_another_server_is_another_history():
    position = MariadbPosition("0-1-7,2-1-3")
    assert position.covers(MariadbPosition("0-2-6"))
    assert not any(position.covers(MariadbPosition(text)) for text in ("0-2-7", "0-1-8", "1-1-1"))


def test_mysql_rows_have_extra_data_and_binary_json(sql, memory_database):
    sql("CREATE TABLE t (id INT PRIMARY KEY, document JSON)")
    [table] = memory_database.catalog.tables()
    table_map = event(19, bytes(8) + b"\3app\0\1t\0" + bytes([2, 3, 245, 1, 4, 2]))
    # A small object of one entry: its key is at offset 11, and its value is an inline 16-bit 7.
    document = b"\0" + struct.pack("<HHHHBH", 1, 12, 11, 1, 5, 7) + b"a"
    row = b"\0" + struct.pack("<iI", -1, len(document)) + document
    rows = event(30, bytes(8) + b"\5\0\1\0\0" + b"\2\xff" + row)
    assert list(RowReader(table_map, table).changes(rows)) == [(None, (-1, '{"a": 7}'))]


@pytest.mark.parametrize(
    ("database", "text", "effect", "tables"),
    [
        ("app", "ALTER TABLE t ADD u INT REFERENCES u (id)", StatementEffect.SCHEMA, "t"),
        ("app", "/* note */ drop table `U`, other.t", StatementEffect.SCHEMA, "u"),
        ("app", "/*!40000 ALTER TABLE t DISABLE KEYS */", StatementEffect.SCHEMA, "t"),
        ("app", "CREATE OR REPLACE TABLE u (a INT)", StatementEffect.SCHEMA, "u"),
        ("app", "CREATE TABLE IF NOT EXISTS t (a INT)", StatementEffect.SCHEMA, ""),
        ("", "RENAME TABLE app.t TO other.x", StatementEffect.SCHEMA, "t"),
        ("app", "DROP DATABASE app", StatementEffect.SCHEMA, "tu"),
        ("other", "ALTER TABLE t ADD a INT", StatementEffect.NONE, ""),
        ("app", "CREATE DEFINER=`a`@`%` TRIGGER x BEFORE INSERT ON t", StatementEffect.NONE, ""),
        ("app", "SET STATEMENT a = 1 FOR TRUNCATE u", StatementEffect.SCHEMA, "u"),
        ("", "CREATE OR REPLACE DATABASE `app`", StatementEffect.SCHEMA, "tu"),
        ("app", "/*M!100100 ALTER TABLE t FORCE */", StatementEffect.UNKNOWN_ROWS, ""),
        ("app", "SAVEPOINT `t`", StatementEffect.NONE, ""),
        ("", "REVOKE ALL ON *.* FROM someone", StatementEffect.ACCOUNTS, ""),
        ("app", "DELETE FROM t", StatementEffect.UNKNOWN_ROWS, ""),
        ("other", "DELETE FROM t", StatementEffect.UNKNOWN_ROWS, ""),
        ("", "INSERT INTO mysql.heartbeat VALUES (1)", StatementEffect.ACCOUNTS, ""),
    ],
)
def test_what_a_logged_statement_touches(database, text, effect, tables):
    statement = LoggedStatement(database, text)
    assert effect_of(statement, "app") is effect
    if effect is StatementEffect.SCHEMA:
        assert redefined(statement, "app", ["t", "u"]) == set(tables)

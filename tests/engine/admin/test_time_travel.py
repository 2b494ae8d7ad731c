import random

import pytest

from noria.engine.admin.time_travel import LONGEST_HOLD
from noria.errors import SqlError
from tests.inline import Inline

QUERIES = [
    "SELECT * FROM t WHERE id = 2",
    "SELECT id FROM t WHERE a = 1 ORDER BY id DESC LIMIT 2",
    "SELECT a, COUNT(*), MAX(id) FROM t GROUP BY a ORDER BY a",
    "SELECT t.id, u.b FROM t LEFT JOIN u ON u.id = t.a ORDER BY t.id",
]


@pytest.fixture
def past(sql, memory_database):
    """A session that stays at the commit that filled `t`."""
    sql.script("""
        CREATE TABLE t (id INT PRIMARY KEY, a INT, KEY (a));
        CREATE TABLE u (id INT PRIMARY KEY, b INT);
        INSERT INTO t VALUES (1, 1), (2, 1), (3, NULL)""")
    reader = Inline(memory_database)
    reader("SET noria_as_of = @@noria_last_commit")
    return reader


def failure(client, text):
    with pytest.raises(SqlError) as raised:
        client(text)
    return raised.value


def test_a_change_that_its_group_of_commits_takes_back_can_be_read(sql, past, memory_database):
    query = "SELECT a FROM t WHERE id = 1"
    sql.cached(query)
    memory_database.begin_group()
    sql.script("UPDATE t SET a = 2 WHERE id = 1; UPDATE t SET a = 1 WHERE id = 1")
    memory_database.end_group()
    between = memory_database.store.last_commit - 1
    past(f"SET noria_as_of = {between}")
    assert past(query) == [(2,)]
    sql.script(f"BEGIN; SET noria_snapshot = {between}")
    assert sql(query) == [(2,)]


def test_each_commit_reads_as_it_did_whatever_the_views_hold(sql, past):
    generator, seen = random.Random(6), {}
    for _ in range(80):
        id, value = generator.randrange(6), generator.randrange(3)
        table = generator.choice("ttu")
        writes = (
            f"REPLACE INTO {table} VALUES ({id}, {value})",
            f"DELETE FROM {table} WHERE id={id}",
        )
        sql(writes[generator.random() < 0.3])
        now = seen[sql.status("last_commit")] = [sql(query) for query in QUERIES]
        commit = generator.choice(list(seen))
        past(f"SET noria_as_of = {commit}")
        assert [past(query) for query in QUERIES] == seen[commit]
        assert [sql(query) for query in QUERIES] == now


def test_the_time_of_a_commit_names_it(sql, past):
    sql("DELETE FROM t")
    past.script("SET noria_as_of = NULL; SET time_zone = '-03:00'")
    [(commit, time)] = past(
        "SELECT commit, time FROM information_schema.noria_changes ORDER BY commit DESC LIMIT 1"
    )
    past(f"SET noria_as_of = '{time}'")
    assert past("SELECT @@noria_as_of, COUNT(*) FROM t") == [(commit, 0)]
    past(f"SET noria_as_of = '{time}' - INTERVAL 1 MICROSECOND")
    assert past("SELECT COUNT(*) FROM t") == [(3,)]
    assert past("SELECT MAX(commit) FROM information_schema.noria_changes") == [(commit - 1,)]


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO t VALUES (9, 9)",
        "UPDATE t SET a = 2 WHERE id = 1",
        "DELETE FROM t",
        "SELECT * FROM t FOR UPDATE",
        "LOCK TABLES t READ",
        "TRUNCATE t",
        "CREATE TABLE copy SELECT * FROM t",
        "OPTIMIZE TABLE t",
        "CREATE USER ann",
        "GRANT SELECT ON *.* TO root",
    ],
)
def test_the_past_is_read_only(past, statement):
    assert failure(past, statement).code == 1290


def test_a_transaction_sees_one_commit(sql, past):
    past.script("BEGIN; SELECT * FROM t")
    sql("DELETE FROM t")
    assert failure(past, "SET noria_as_of = @@noria_last_commit").code == 1766
    assert failure(past, "SET noria_as_of = NULL").code == 1766
    assert past("SELECT COUNT(*) FROM t") == [(3,)]
    past.script("COMMIT; SET noria_as_of = NULL; BEGIN; SET noria_as_of = NULL")
    assert past("SELECT COUNT(*) FROM t") == [(0,)]


def test_old_rows_are_read_under_todays_names_columns_and_indexes(sql, past):
    sql.script("""
        DELETE FROM t WHERE id = 1; ALTER TABLE t ADD c INT NOT NULL DEFAULT 7, ADD KEY (c, a);
        UPDATE t SET c = 0; RENAME TABLE t TO v""")
    assert past("SELECT * FROM v WHERE c = 7 AND a = 1") == [(1, 1, 7), (2, 1, 7)]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("TRUNCATE t", "truncated"),
        ("ALTER TABLE t MODIFY a CHAR(9)", "rewritten"),
        ("DELETE FROM t WHERE id = 1; ALTER TABLE t ADD UNIQUE one (a)", "unique key 'one'"),
        ("DELETE FROM t WHERE id = 3; ALTER TABLE t MODIFY a INT NOT NULL", "later"),
    ],
)
def test_a_past_that_todays_definition_cannot_describe_is_refused(sql, past, change, reason):
    sql.script(change)
    sql.cached("SELECT DISTINCT a FROM t")
    error = failure(past, "SELECT DISTINCT a FROM t")
    assert error.code == 1412 and reason in error.message
    assert past("SELECT * FROM u") == []


def test_the_log_is_kept_for_a_reader_of_the_past_but_not_for_ever(sql, past, memory_database):
    log = memory_database.store.log
    log.max_bytes = 0
    sql("DELETE FROM t")
    sql.keep_up(60)
    assert past("SELECT COUNT(*) FROM t") == [(3,)]
    assert failure(sql, "SET noria_as_of = 1").code == 1236
    assert failure(sql, "SET noria_as_of = '2001-01-01'").code == 1236
    sql.keep_up(LONGEST_HOLD + 60)
    assert log.size == 0
    assert failure(past, "SELECT COUNT(*) FROM t").code == 1236
    past("SET noria_as_of = NULL")
    assert past("SELECT COUNT(*) FROM t") == [(0,)]

import gc
import stat

import pytest

from noria.engine.database import Database
from noria.engine.digests import registry, summary
from noria.errors import SqlError
from tests.inline import Inline

TABLE = "performance_schema.events_statements_summary_by_digest"


@pytest.fixture
def sql(sql):
    sql("CREATE TABLE t (a INT PRIMARY KEY, b TEXT)")
    sql("INSERT INTO t VALUES (1, 'x'), (2, 'y')")
    sql(f"TRUNCATE {TABLE}")
    return sql


def figures(sql, columns, text):
    return sql(f"SELECT {columns} FROM {TABLE} WHERE DIGEST_TEXT LIKE ?", text)


def code_of(sql, statement):
    with pytest.raises(SqlError) as raised:
        sql(statement)
    return raised.value.code


def test_spellings_and_values_share_a_digest(sql):
    for _ in range(3):
        sql("select b, count(*) from t where a=1 group by b")
    sql("SELECT `b`,COUNT(*) FROM t /* why */ WHERE a = ? GROUP BY b;", 9)
    text = "SELECT `b` , COUNT ( * ) FROM `t` WHERE `a` = ? GROUP BY `b`"
    assert figures(sql, "SCHEMA_NAME, COUNT_STAR, SUM_ROWS_SENT", text) == [("test", 4, 3)]


def test_writes_warnings_and_errors_are_counted(sql):
    sql("INSERT INTO t VALUES (3, 'z'), (4, 'z')")
    assert code_of(sql, "INSERT INTO t VALUES (3, 'z'), (4, 'z')") == 1062
    sql("SELECT a / 0 FROM t WHERE a = 1")
    assert figures(sql, "COUNT_STAR, SUM_ERRORS, SUM_ROWS_AFFECTED", "INSERT%") == [(2, 1, 2)]
    assert sql(f"SELECT SUM(SUM_WARNINGS), SUM(SUM_ERRORS) FROM {TABLE}") == [(1, 1)]


def test_streamed_rows_are_counted(sql):
    sql("INSERT INTO t VALUES " + ", ".join(f"({n}, '')" for n in range(3, 1501)))
    sql("SELECT a FROM t")
    assert figures(sql, "SUM_ROWS_SENT", "SELECT `a` FROM `t`") == [(1500,)]


def test_the_timers_agree_with_each_other(sql):
    for a in range(30):
        sql(f"UPDATE t SET b = 'z' WHERE a = {a}")
    columns = "MIN_TIMER_WAIT, QUANTILE_95, QUANTILE_999, MAX_TIMER_WAIT, SUM_TIMER_WAIT"
    [timers] = figures(sql, columns, "UPDATE%")
    assert timers[0] > 0 and list(timers) == sorted(timers)


def test_a_statement_that_cannot_be_bound_has_its_own_row(sql):
    assert code_of(sql, "SELECT * FROM nope WHERE a = 1") == 1146
    assert figures(sql, "SUM_ERRORS", "SELECT * FROM `nope` WHERE `a` = ?") == [(1,)]


@pytest.mark.parametrize(
    "statement", ["insert into u values (1)", "DELETE FROM u WHERE a in (1, 2)"]
)
def test_it_keeps_that_row_once_it_can_be_bound(sql, statement):
    assert code_of(sql, statement) == 1146
    sql.script(f"CREATE TABLE u (a INT); {statement}")
    assert figures(sql, "COUNT_STAR, SUM_ERRORS", f"{statement[:6]}%") == [(2, 1)]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT 'secret' AS 'secret', \"secret\", x'736563726574', 424242 FROM t -- secret",
        "SELECT /*+ secret */ a FROM t WHERE b IN ('secret', 'x') ORDER BY 1 LIMIT 424242",
        "CREATE USER u IDENTIFIED BY 'secret'",
        "CREATE PROCEDURE p() SELECT 'secret', 424242",
        "ALTER TABLE t ADD c INT DEFAULT 424242 COMMENT 'secret'",
        "SET @a = 'secret'",
        "PREPARE s FROM 'SELECT ''secret'''",
        "EXPLAIN SELECT * FROM t WHERE b = 'secret'",
        "SELECT 'secret FROM t",
        'SELECT "secret FROM t',
        "SELECT 'it's secret' FROM t",
        "secret",
        "INSERT INTO nope VALUES ('secret', 424242)",
    ],
)
def test_no_value_is_shown(sql, statement):
    try:
        sql(statement)
    except SqlError:
        assert sql(f"SELECT SUM(SUM_ERRORS) FROM {TABLE}") == [(1,)]
    rows = sql(f"SELECT DIGEST_TEXT, QUERY_SAMPLE_TEXT FROM {TABLE}")
    assert len(rows) > 1
    assert not any(value in str(rows) for value in ("secret", "424242", "736563"))


def test_old_digests_make_room_and_no_call_is_lost(sql, monkeypatch):
    monkeypatch.setattr(summary, "MOST_DIGESTS", 10)
    for number in range(50):
        sql(f"SET @v{number} = 1")
    assert sql(f"SELECT COUNT(*), SUM(COUNT_STAR), SUM(DIGEST IS NULL) FROM {TABLE}") == [
        (10, 51, 1)
    ]
    assert figures(sql, "COUNT_STAR", "SET @v49 %") == [(1,)]


def test_digests_with_no_template_are_forgotten(sql, monkeypatch):
    monkeypatch.setattr(registry, "MOST_DIGESTS", 10)
    digests = sql.database.digests
    digests.collect()
    for number in range(200):
        code_of(sql, f"SELECT * FROM nope{number}")
    gc.collect()
    assert len(digests._by_key) < 40
    assert len(figures(sql, "COUNT_STAR", "%nope%")) == 200


def test_the_table_needs_a_grant(sql):
    sql("CREATE USER u")
    user = Inline(sql.database)
    user.session = sql.database.connect(user, "u@%")
    assert code_of(user, f"SELECT * FROM {TABLE}") == 1142
    sql("GRANT SELECT ON performance_schema.* TO u")
    assert user(f"SELECT * FROM {TABLE}")
    assert code_of(user, f"TRUNCATE {TABLE}") == 1142


@pytest.mark.parametrize(
    "statement",
    [
        f"DELETE FROM {TABLE}",
        f"DROP TABLE {TABLE}",
        f"ALTER TABLE {TABLE} ADD c INT",
        f"CREATE TABLE {TABLE} (a INT)",
        f"RENAME TABLE {TABLE} TO u",
        f"INSERT INTO {TABLE} () VALUES ()",
    ],
)
def test_not_even_root_can_change_the_table(sql, statement):
    code_of(sql, statement)
    assert sql(f"SELECT COUNT_STAR FROM {TABLE}")


def test_the_slow_query_log_is_off_until_it_is_asked_for_and_is_private(tmp_path):
    sql = Inline(database := Database(tmp_path))
    path = tmp_path / "slow.log"
    sql.script("CREATE TABLE t (a INT); SET long_query_time = 0; SELECT a FROM t")
    assert sql("SELECT @@slow_query_log_file") == [(str(path),)] and not path.exists()
    sql.script("SET GLOBAL slow_query_log = ON; CREATE USER u IDENTIFIED BY 'secret'")
    sql.script("SELECT COUNT(*) FROM t WHERE a = 7; SET long_query_time = 10; SELECT 8 FROM t")
    database.close()
    time, user, figures, *rest = path.read_text().splitlines()[-6:]
    assert time.startswith("# Time: 20") and user.startswith("# User@Host: root[root] @ localhost")
    assert figures.endswith("Lock_time: 0.000000 Rows_sent: 1  Rows_examined: 0")
    assert (rest[0], rest[2].strip()) == ("use test;", "SELECT COUNT(*) FROM t WHERE a = 7;")
    assert "IDENTIFIED BY ?;" in path.read_text() and "secret" not in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

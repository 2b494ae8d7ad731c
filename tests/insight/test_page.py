"""The figures and the advice that the page is given."""

import asyncio
from pathlib import Path

import pytest

import noria
from noria.insight import activity as activities
from noria.insight import page
from noria.insight.activity import Activity
from noria.insight.advice import REMEDIES


class Operator:
    def __init__(self, sql):
        self.database, self.activity = sql.database, Activity(sql.database)

    def row(self, search, is_recent=True):
        asyncio.run(self.activity.refresh())
        [row] = page.statement_rows(self.database, self.activity, is_recent, search)
        return row

    def advice(self, search):
        row = self.row(search)
        details = page.statement_details(self.database, self.activity, (row.database, row.digest))
        return asyncio.run(details)["advice"]


@pytest.fixture
def operator(sql):
    sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, note TEXT)")
    sql("INSERT INTO t VALUES " + ",".join(f"({n}, {n}, {n}, 'x')" for n in range(600)))
    sql.database.collect_digests()
    return Operator(sql)


def test_current_figures_forget_what_totals_keep(sql, operator, monkeypatch):
    monkeypatch.setattr(activities, "_PERIOD_SECONDS", 0)
    for _ in range(100):
        sql("SELECT a FROM t WHERE id = 1")
    assert operator.row("select").hits == 98
    for _ in range(10):
        operator.activity.sample()
    for id in range(2, 12):
        sql(f"SELECT a FROM t WHERE id = {id}")
    recent, total = operator.row("select"), operator.row("select", is_recent=False)
    assert (recent.calls, recent.misses, total.calls) == (10, 10, 110)
    overview = page.overview(operator.activity)
    assert (overview["current"]["hit_rate"], overview["totals"]["hit_rate"]) == (0, 98 / 110)


def test_a_dropped_view_keeps_its_row_and_reason_until_it_is_back(sql, operator):
    sql.cached("SELECT b FROM t WHERE id = 1")
    sql(f"DROP CACHE {sql('SHOW CACHES')[0][0]}")
    assert operator.row("select").dropped == "DROP CACHE named it"
    assert operator.advice("select")[0]["cause"] == "Its view was dropped: DROP CACHE named it."
    sql.cached("SELECT b FROM t WHERE id = 1")
    assert operator.row("select").dropped == ""


def test_a_statement_shows_while_it_runs(sql, operator):
    rows = sql.session.execute(b"SELECT t.id FROM t, t u WHERE u.id < 2").rows
    sql.session.frame.started -= 30
    assert operator.row("select").running_seconds >= 30
    assert len(list(rows)) == 1200
    assert (operator.row("select").running_seconds, operator.row("select").calls) == (0, 1)


@pytest.mark.parametrize(
    ("statement", "index"),
    [
        ("UPDATE t SET note = 'y' WHERE b > 5 AND a = 1", "`a`, `b`"),
        ("DELETE FROM t WHERE a IN (1, 2)", "`a`"),
        ("SELECT id FROM t WHERE note = 'y' FOR SHARE", "`note`(100)"),
        ("SELECT id FROM t ORDER BY b DESC LIMIT 3", "`b`"),
        ("SELECT u.id FROM t JOIN t u ON u.a = t.b WHERE t.id < 9", "`a`"),
    ],
)
def test_the_advised_index_ends_the_scan(sql, operator, statement, index):
    sql(statement)
    search = statement.split()[0]
    first = operator.advice(search)[0]
    assert first["sql"] == f"ALTER TABLE `test`.`t` ADD INDEX ({index})"
    sql(first["sql"])
    sql(statement)
    assert "scans all" not in str(operator.advice(search))


@pytest.mark.parametrize(
    "query", ["SELECT id FROM t WHERE a + 1 = 2", "SELECT id FROM t WHERE note LIKE '%y%'"]
)
def test_no_index_is_advised_where_none_would_help(sql, operator, query):
    sql(query)
    first = operator.advice("select")[0]
    assert (first["cause"], first["sql"]) == ("It scans all 600 rows of t.", "")


@pytest.mark.parametrize(
    "query", ["SELECT id FROM t LIMIT 5", "SELECT COUNT(*) FROM t WHERE id = 1"]
)
def test_a_short_read_is_not_called_a_scan(sql, operator, query):
    sql(query)
    assert "scans all" not in str(operator.advice("select"))


def test_each_remedy_is_for_a_reason_that_the_engine_gives():
    root = Path(noria.__file__).parent
    paths = [*root.glob("engine/**/*.py"), *root.glob("cluster/**/*.py")]
    source = "".join(path.read_text() for path in paths)
    assert [reason for reason in REMEDIES if f'"{reason}"' not in source] == []

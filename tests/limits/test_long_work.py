"""Long statements let others run, and stop when they are killed or their time is up."""

import sys
from contextlib import closing
from pathlib import Path

import pytest

from noria.engine import state
from noria.engine.database import Database
from noria.errors import SqlError
from tests import servers
from tests.inline import Inline, Uploader
from tests.limits.shapes import listed
from tests.mysql_adapter.wire import QUERY, Wire, error_code, is_ok

ROWS = 8000
IN_MEMORY = f"JSON_TABLE('[{listed('{i}', ROWS)}]', '$[*]' COLUMNS (a INT PATH '$')) j"
BULK_VALUES = "INSERT INTO copy VALUES " + listed("({i}, {i}, 'a longer text')", ROWS)

# Each has the function that must pause: a scan below it would, in any case.
QUERIES = {
    "scan": ("SELECT COUNT(*) FROM big WHERE a % 7 = 9", "reading.py"),
    # With more keys a scan is cheaper, and a slow run would be planned again as one.
    "list of keys": (f"SELECT a FROM big WHERE id IN ({listed('-{i}', 1500)})", "_stretches"),
    "cross join": (
        "SELECT COUNT(*) FROM big x, big y WHERE x.id < 99 AND y.id < 99",
        "generated",
    ),
    "sort": ("SELECT id FROM big ORDER BY s, a", "_merged_runs"),
    "aggregate": ("SELECT a, COUNT(*) FROM big GROUP BY a", "_stretches"),
    "window": ("SELECT SUM(a) OVER (ROWS 2 PRECEDING) FROM big", "_stretches"),
    "partitions": ("SELECT RANK() OVER (PARTITION BY a) FROM big", "tick_for"),
    "table function": (f"SELECT SUM(a) FROM {IN_MEMORY}", "_stretches"),
    "recursion": (
        "WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < 99) TABLE r",
        "recursion.py",
    ),
    "subquery": (
        "SELECT (SELECT a FROM big y WHERE y.id > x.id LIMIT 1) FROM big x WHERE id < 999",
        "generated",
    ),
}
WRITES = {
    "reading values": (BULK_VALUES, "literal_values.py"),
    "insert": (BULK_VALUES, "batches.py"),
    "insert from a query": ("INSERT INTO copy TABLE big", "batches.py"),
    "load": ("LOAD DATA LOCAL INFILE 'rows' INTO TABLE copy", "load_data.py"),
    "update": ("UPDATE big SET a = 0", "updates.py"),
    "delete": ("DELETE FROM big", "updates.py"),
}


class Killed(Inline):
    """A session that is killed at its first pause within some function or file."""

    place = None

    def pause(self):
        frame = sys._getframe(2)
        while frame.f_code.co_name in ("tick", "watch"):  # one tick may wrap another
            frame = frame.f_back
        if self.place in (frame.f_code.co_name, Path(frame.f_code.co_filename).name):
            self.session.interrupt()

    def error_of(self, sql, place):
        self.place = place
        with pytest.raises(SqlError) as caught:
            self(sql)
        self.place = None
        return caught.value.code


@pytest.fixture(scope="module")
def loaded():
    with closing(Database(None)) as database:
        sql = Inline(database)
        sql("CREATE TABLE big (id INT PRIMARY KEY, a INT, s TEXT)")
        sql("CREATE TABLE copy LIKE big")
        sql("INSERT INTO big VALUES " + listed("({i}, {i}, '{i}')", ROWS))
        yield database


@pytest.fixture
def victim(loaded, monkeypatch):
    monkeypatch.setattr(state, "TIME_SLICE", -1)
    victim = Killed(loaded)
    lines = listed("{i}\t{i}\ttext\n", ROWS, "").encode()
    victim.session.client = Uploader(lambda name: iter([lines]))
    yield victim
    victim.session.close()


@pytest.mark.parametrize("name", QUERIES)
def test_each_kind_of_query_pauses_and_can_be_killed(victim, name):
    for _ in ("from storage", "as a miss"):
        assert victim.error_of(*QUERIES[name]) == 1317


@pytest.mark.parametrize("name", WRITES)
def test_each_kind_of_bulk_write_pauses_and_can_be_killed_with_no_trace(victim, name):
    assert victim.error_of(*WRITES[name]) == 1317
    assert victim("SELECT COUNT(*) FROM copy") == [(0,)]
    assert victim("SELECT SUM(a) FROM big") == [(ROWS * (ROWS + 1) // 2,)]


MANY_TABLES = listed("t t{i}", 25)
ENDLESS = {
    "cross join": f"SELECT COUNT(*) FROM {MANY_TABLES}",
    "filter": f"SELECT 1 FROM {MANY_TABLES} WHERE {listed('t{i}.a', 25, ' + ')} < 0",
    "sort": f"SELECT t1.a FROM {MANY_TABLES} ORDER BY t25.a + t1.b LIMIT 1",
    "window": f"SELECT SUM(t1.a) OVER (ORDER BY t25.a) FROM {MANY_TABLES}",
    "recursion": "WITH RECURSIVE r (n) AS (SELECT a FROM t UNION ALL TABLE r) SELECT SUM(n) FROM r",
    "subquery": f"SELECT (SELECT COUNT(*) FROM {MANY_TABLES} WHERE t1.a + t25.a > t.a) FROM t",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_server_serves_others_during_an_endless_query_and_ends_it(server, database, run, name):
    sql = ENDLESS[name].encode()
    with Wire(server) as victim:
        assert is_ok(victim.log_in())
        for setting in (f"USE {database}", "SET cte_max_recursion_depth = 4000000000"):
            assert is_ok(victim.ask(QUERY + setting.encode()))
        id = int(victim.value(b"SELECT CONNECTION_ID()"))
        for _ in ("from storage", "as a miss"):
            victim.send(QUERY + sql)
            servers.wait_until(
                lambda: any(row[0] == id and row[7] for row in run("SHOW PROCESSLIST"))
            )
            assert run("SELECT b FROM t WHERE id = 2") == ((2,),)
            run(f"KILL QUERY {id}")
            assert error_code(victim.read()) == 1317
        assert is_ok(victim.ask(QUERY + b"SET max_execution_time = 30"))
        assert error_code(victim.ask(QUERY + sql)) == 3024

"""What lands while a read is paused, or changes what a view was planned for."""

# ruff: noqa: F811 - fixtures are imported, and then named as arguments

import pytest

from noria.dataflow.nodes import reader
from tests.engine.history.conftest import subscribe  # noqa: F401
from tests.engine.interleaving import a, b, client, pause_at_every_tick  # noqa: F401


def load(sql, rows=1200):
    sql("CREATE TABLE t (id INT PRIMARY KEY, g INT, v INT, KEY (g))")
    sql("INSERT INTO t VALUES " + ", ".join(f"({n}, {n % 2}, 1)" for n in range(rows)))


@pytest.mark.parametrize(
    "change",
    ["CREATE OR REPLACE VIEW w AS SELECT MAX(v) AS s FROM t", "REVOKE SELECT ON test.* FROM ann"],
)
def test_a_reply_is_not_kept_if_its_template_went_while_the_read_paused(
    a, b, pause_at_every_tick, change
):
    load(b)
    b.script("""
        CREATE VIEW w AS SELECT SUM(v) AS s FROM t;
        CREATE USER ann; GRANT SELECT ON test.* TO ann""")
    a.session.account = "ann@%"
    a("USE test")
    a("SELECT s FROM w")
    replies = a.session.context.replies("text")
    a.start("SELECT s FROM w")
    assert not a.done
    b(change)
    assert a.finish() == [(1200,)]
    replies.keep(a.session, b"request", b"1200", a.result)
    assert not replies


@pytest.mark.parametrize("steps", range(4))
def test_a_group_is_not_kept_by_a_node_that_was_retired_while_its_fill_paused(
    a, b, pause_at_every_tick, monkeypatch, steps
):
    monkeypatch.setattr(reader, "MOST_ENTRIES", 0)
    load(a)
    query = "SELECT (SELECT SUM(v) FROM t WHERE t.g = x.g) FROM t x WHERE id < 2 ORDER BY id"
    a(query)
    a.start(query)
    for _ in range(steps):
        a.step()
    b("FLUSH CACHES")
    assert a.finish() == [(600,), (600,)]
    b("UPDATE t SET v = 2 WHERE id < 2")
    assert a(query) == [(601,), (601,)]


def test_views_follow_the_width_of_a_zero_filled_column(a):
    a.script("CREATE TABLE t (id INT PRIMARY KEY, z INT(3) ZEROFILL); INSERT INTO t VALUES (1, 1)")
    query = "SELECT LENGTH(z) FROM t"
    assert a(query) == a(query) == [(3,)]
    a("ALTER TABLE t MODIFY z INT(5) ZEROFILL")
    assert a(query) == a(query) == [(5,)]


def test_a_subscription_stops_relying_on_a_unique_key_that_is_dropped(sql, subscribe, monkeypatch):
    monkeypatch.setattr("noria.engine.history.watches.SECONDS_PER_COMMIT", 1e9)
    sql.script("""
        CREATE TABLE s (id INT PRIMARY KEY, u INT NOT NULL, UNIQUE k (u));
        CREATE TABLE v (id INT PRIMARY KEY, s INT, KEY (s));
        INSERT INTO s VALUES (1, 1); INSERT INTO v VALUES (1, 1), (2, 2)""")
    live = subscribe("SUBSCRIBE SELECT u, COUNT(v.id) FROM s JOIN v ON v.s = s.id GROUP BY u")
    live.drain()
    sql.script("ALTER TABLE s DROP INDEX k; INSERT INTO s VALUES (2, 1)")
    live.drain()
    assert +live.rows == {(1, 2): 1}

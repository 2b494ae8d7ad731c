from time import monotonic

import pytest

from noria.dataflow import propagation
from noria.dataflow.nodes import reader
from noria.engine.database import Database
from noria.engine.reads import cached, view_registry
from noria.errors import SqlError
from tests.engine.interleaving import a, b, client, pause_at_every_tick  # noqa: F401
from tests.inline import Inline

SCHEMA = """
    CREATE TABLE story (id INT PRIMARY KEY, author INT NOT NULL, title VARCHAR(40));
    CREATE TABLE vote (id INT AUTO_INCREMENT PRIMARY KEY, story INT, kind INT, KEY (story))"""
COUNTED = "(SELECT COUNT(*) FROM vote v WHERE v.story = s.id)"
STORY = f"SELECT title, {COUNTED} AS n FROM story s WHERE id = ?"
FRONT = f"SELECT id, {COUNTED} AS n FROM story s ORDER BY n DESC, id LIMIT 2"


def fill(sql, stories=5):
    sql.script(SCHEMA)
    sql("INSERT INTO story VALUES " + ",".join(f"({i}, {i % 50}, 't{i}')" for i in range(stories)))
    sql("INSERT INTO vote (story, kind) VALUES (1, 0), (1, 1), (2, 1)")
    return sql


def modes(sql):
    nodes = sql.database.graph.stateful()
    return {node.lossy for node in nodes if node.describe().startswith("Aggregate")}


def test_a_query_gets_a_view_when_it_is_seen_again(sql):
    fill(sql)
    served = []
    for _ in range(3):
        sql("SELECT title FROM story WHERE id = 1")
        served.append(sql("EXPLAIN LAST STATEMENT")[0][0])
    assert served == ["uncached", "view miss", "view hit"]
    assert [sql.status(n) for n in ("uncached_reads", "view_misses", "view_hits")] == [1, 1, 1]


def test_a_write_reaches_a_view_with_no_upquery(sql):
    fill(sql).cached(STORY, 1)
    upqueries = sql.status("upqueries")
    sql("INSERT INTO vote (story) VALUES (1)")
    assert sql(STORY, 1) == [("t1", 3)]
    assert (sql.session.frame.served, sql.status("upqueries")) == ("hit", upqueries)


def test_a_write_to_a_hole_stores_nothing(sql):
    fill(sql).cached(STORY, 1)
    before = sql.database.graph.memory.used
    sql("INSERT INTO vote (story) VALUES (3), (4)")
    sql("INSERT INTO story VALUES (9, 9, 'new')")
    assert sql.database.graph.memory.used == before
    assert {key for node in sql.database.graph.stateful() for key in node.entries} == {(1,)}


def test_a_count_turns_exact_when_a_view_with_another_key_shares_it(sql):
    fill(sql).cached(STORY, 1)
    assert modes(sql) == {True}
    assert sql.cached(FRONT) == [(1, 2), (2, 1)]
    assert modes(sql) == {False}
    sql("INSERT INTO vote (story) VALUES (4), (4), (4)")
    assert sql(FRONT) == [(4, 3), (1, 2)]


def test_dropping_a_view_takes_nothing_from_one_that_shares_its_nodes(sql):
    fill(sql).cached(STORY, 1)
    nodes = sql.status("nodes")
    sql.cached(FRONT)
    sql.database.views.drop(sql.session.frame.answer.view)
    assert (sql.status("nodes"), modes(sql)) == (nodes, {True})
    assert (sql(STORY, 1), sql.session.frame.served) == ([("t1", 2)], "hit")


def test_a_parameter_in_a_subquery_is_right_however_it_varies(sql):
    query = """SELECT id FROM story s
        WHERE NOT EXISTS (SELECT 1 FROM vote WHERE story = s.id AND kind = ?)"""
    fill(sql)
    for kind in range(10):
        sql("INSERT INTO vote (story, kind) VALUES (0, ?)", kind + 1)
        voted = {0: {1}, 1: {0, 1, 2}}.get(kind, {0})
        assert sql.cached(query, kind) == [(id,) for id in range(5) if id not in voted]
    assert sql.status("views") <= 5


def test_views_of_single_values_go_once_their_parameter_is_seen_to_vary(sql):
    fill(sql)
    for least in (1, 1, 2, 3, 4, 5):
        assert sql(f"SELECT COUNT(*) FROM story WHERE id >= {least}") == [(5 - least,)]
    assert sql.status("views") == 1


def test_pages_share_a_view(sql):
    fill(sql, 100)
    for offset in 17, 20, 25:
        rows = sql.cached("SELECT id FROM story ORDER BY id DESC LIMIT ? OFFSET ?", 2, offset)
        assert rows == [(99 - offset,), (98 - offset,)]
    assert (sql.status("views"), sql.status("view_misses")) == (1, 1)


def test_an_expression_that_raises_fails_the_reader_and_not_the_write(sql):
    fill(sql).cached("SELECT kind * 9223372036854775807 FROM vote WHERE story = 2")
    sql("INSERT INTO vote (story, kind) VALUES (2, 5)")
    with pytest.raises(SqlError, match="1690"):
        sql("SELECT kind * 9223372036854775807 FROM vote WHERE story = 2")
    sql("DELETE FROM vote WHERE kind = 5")
    assert len(sql("SELECT kind * 9223372036854775807 FROM vote WHERE story = 2")) == 1


def test_a_write_with_too_wide_a_reach_resets_the_view(sql, monkeypatch):
    monkeypatch.setattr(propagation, "WORK_BUDGET", 100)
    query = "SELECT COUNT(*) FROM story s JOIN vote v ON v.kind < s.id"
    before = fill(sql, 600).cached(query)[0][0]
    sql("INSERT INTO vote (kind) VALUES (-1)")
    assert (sql.status("resets"), sql(query)) == (1, [(before + 600,)])


def test_an_answer_over_more_keys_than_it_may_hold_stays_right(sql, monkeypatch):
    monkeypatch.setattr(reader, "MOST_ENTRIES", 2)
    query = "SELECT SUM(author) FROM story WHERE id IN (?, ?, ?, ?)"
    fill(sql).cached(query, 1, 2, 3, 4)
    sql("UPDATE story SET author = 100 WHERE id = 4")
    assert sql(query, 1, 2, 3, 4) == [(106,)]


def test_an_upquery_that_scans_gets_an_index_that_goes_with_its_view(sql):
    def automatic():
        return [i.slots for i in sql.database.catalog.find("test", "story").indexes if i.automatic]

    fill(sql, 1000).cached("SELECT id FROM story WHERE author = ?", 7)
    view = sql.session.frame.answer.view
    sql.keep_up()
    assert automatic() == [(1,)]
    assert len(sql("SELECT id FROM story WHERE author = ?", 8)) == 20
    sql.database.views.drop(view)
    maintenance = sql.database.maintenance(sql)
    for hours in 1, 2:
        maintenance.run(sql.database.started + hours * 3600)
    assert automatic() == []


def charge(sql, seconds):
    """As if writes had spent so long on the only view. The maintenance must notice by itself."""
    graph, maintenance = sql.database.graph, sql.database.maintenance(sql)
    maintenance.run(now := monotonic())
    next(node for node in graph.stateful() if not node.demands).write_seconds += seconds
    graph.propagation.seconds_allowed -= seconds
    assert maintenance.is_due(now)
    maintenance.run(now)


def test_a_view_that_is_written_and_never_read_is_dropped_and_stays_away(sql):
    fill(sql).cached(STORY, 1)
    charge(sql, 0.5)
    assert sql.status("views") == sql.status("nodes") == 0
    assert sql(STORY, 1)
    assert sql.session.frame.served == "its view cost more than it saved"


def test_hits_pay_for_later_writes(sql):
    fill(sql).cached(STORY, 1)
    view = sql.session.frame.answer.view
    view.misses, view.miss_seconds, view.hits = 1, 0.01, 60
    charge(sql, 0.5)
    assert view.alive
    charge(sql, 0.5)
    assert not view.alive


def test_the_number_of_views_is_capped(sql, monkeypatch):
    monkeypatch.setattr(view_registry, "MOST_VIEWS", 5)
    fill(sql)
    for number in range(20):
        sql.cached(f"SELECT id + {number} FROM story WHERE id = 1")
    assert sql.status("views") <= 5


def test_keys_that_are_read_often_survive_a_scan():
    sql = fill(Inline(Database(None, 400_000)), 3000)
    for id in [*range(20)] * 3 + [*range(20, 3000)]:
        sql(STORY, id)
    assert sql.status("evictions") > 2000
    assert sql.status("state_bytes") <= 400_000
    misses = sql.status("view_misses")
    for id in range(20):
        sql(STORY, id)
    assert sql.status("view_misses") == misses


def test_a_result_larger_than_the_budget_is_streamed():
    sql = fill(Inline(Database(None, 200_000)), 5000)
    for _ in range(3):
        assert len(sql("SELECT * FROM story")) == 5000
    assert sql.session.frame.served == "its result is too large to keep"
    assert sql.database.graph.memory.used == 0


def test_a_query_that_reads_the_clock_follows_it(sql):
    fill(sql)
    times = {sql("SELECT NOW(6) FROM story WHERE id = 1")[0] for _ in range(5)}
    assert len(times) == 5


@pytest.mark.parametrize(
    ("query", "maintenance"),
    [
        (FRONT, "deltas"),
        ("SELECT id FROM story s WHERE author < ALL (SELECT kind FROM vote)", "deltas"),
        ("SELECT id, RANK() OVER (ORDER BY title) FROM story WHERE author = 1", "deltas"),
        (
            """WITH RECURSIVE r AS (SELECT id FROM story WHERE id = 1
               UNION SELECT kind FROM vote JOIN r ON story = r.id) SELECT * FROM r""",
            "recomputed",
        ),
        ("SELECT RAND() FROM story", "uncached"),
    ],
)
def test_explain_says_how_a_query_is_kept_up_to_date(sql, query, maintenance):
    assert fill(sql)("EXPLAIN " + query)[0][1] == maintenance
    assert sql.status("views") == 0


@pytest.mark.usefixtures("pause_at_every_tick")
def test_a_write_waits_for_a_paused_upquery_and_then_reaches_it(a, b, monkeypatch):  # noqa: F811
    monkeypatch.setattr(cached, "_WRITERS_PATIENCE", float("inf"))
    fill(a, 200)
    a("SELECT SUM(author) FROM story")
    a.start("SELECT SUM(author) FROM story")
    assert not a.done
    assert b.blocks("DELETE FROM story WHERE id = 49")
    (total,) = a.finish()[0]
    b.finish()
    assert (a("SELECT SUM(author) FROM story"), a.session.frame.served) == ([(total - 49,)], "hit")


def test_an_answer_keeps_few_replies_however_its_request_is_spelled(sql):
    fill(sql).cached("SELECT title FROM story WHERE id = 1")
    replies = sql.session.context.replies("text")
    for number in range(100):
        request = b"SELECT title FROM story WHERE id = 1 /* request %d */" % number
        replies.keep(sql.session, request, b"payload", sql.session.execute(request))
    assert sql.session.admit(replies[request])
    assert len(replies) <= 16


def test_a_fraction_is_not_rounded_to_match_an_integer_key(sql):
    fill(sql)
    assert sql.cached("SELECT id FROM story WHERE id = 1.5 OR id IN (2.5, 3.0)") == [(3,)]
    assert sql.cached("SELECT id FROM story WHERE id > 1.5 AND id <= 2.5") == [(2,)]


def test_a_volatile_subquery_runs_once_for_each_row(sql):
    fill(sql, 100)
    assert len(set(sql("SELECT (SELECT id FROM story ORDER BY RAND() LIMIT 1) FROM story"))) > 10
    assert sql("SELECT (SELECT r = r FROM (SELECT UUID() AS r) d)") == [(1,)]


@pytest.mark.usefixtures("pause_at_every_tick")
def test_a_paused_read_starts_again_when_its_table_is_rewritten(a, b):  # noqa: F811
    fill(a, 200)
    a.start("SELECT COUNT(title) FROM story")
    assert not a.done
    b("ALTER TABLE story MODIFY author VARCHAR(9)")
    assert a.finish() == [(200,)]


@pytest.mark.usefixtures("pause_at_every_tick")
def test_a_long_upquery_gives_way_to_writers_once(a, b, monkeypatch):  # noqa: F811
    monkeypatch.setattr(cached, "_WRITERS_PATIENCE", 0.0)
    fill(a, 200)
    ((total,),) = a("SELECT SUM(author) FROM story")
    served = []
    for _ in range(2):
        a.start("SELECT SUM(author) FROM story")
        assert b.blocks("UPDATE story SET author = author + 1 WHERE id = 1")
        assert a.finish() == [(total + len(served),)]
        b.finish()
        served.append(a.session.frame.served)
    assert served == ["writers were waiting for its upquery", "miss"]


@pytest.mark.usefixtures("pause_at_every_tick")
@pytest.mark.parametrize(("condition", "misses"), [("id > 0", 1), ("NOW() > '2000-01-01'", 0)])
def test_a_short_lived_answer_stops_holding_up_writers(a, b, monkeypatch, condition, misses):  # noqa: F811
    monkeypatch.setattr(cached, "_WRITERS_PATIENCE", 0.0)
    fill(a, 300)  # more than storage reads in one step
    a(report := f"SELECT SUM(author) FROM story WHERE {condition}")
    served = []
    for _ in range(4):
        a("FLUSH CACHES")
        a.start(report)
        assert b.blocks("UPDATE story SET author = author + 1 WHERE id = 1")
        a.finish(), b.finish()
        served.append(a.session.frame.served)
    assert served.count("writers were waiting for its upquery") == 4 - misses


def test_a_search_term_that_has_changed_is_never_again_taken_as_a_constant(sql):
    fill(sql)
    query = "SELECT id FROM story WHERE title LIKE '%{}'"
    for word in 1, 1, 1, 2:
        assert sql(query.format(word)) == [(word,)]
    views = [*sql.database.graph.views.values()]
    sql("ALTER TABLE story ADD KEY (author)")
    for word in 3, 4, 0:
        assert sql(query.format(word)) == [(word,)]
        assert [*sql.database.graph.views.values()] == views


def test_a_column_in_which_nearly_all_rows_agree_gets_no_automatic_index(sql):
    fill(sql, stories=600)
    sql("UPDATE story SET author = 1 WHERE id > 2")
    for _ in range(2):
        assert sql("SELECT MAX(title) FROM story WHERE author = 1") == [("t99",)]
    assert not sql.database.statistics.wanted_indexes


def test_pages_of_one_long_entry_follow_its_changes(sql):
    fill(sql, stories=200)
    page = "SELECT id FROM story WHERE id < ? ORDER BY id DESC LIMIT 2"
    for bound in range(100, 110):
        assert sql(page, bound) == [(bound - 1,), (bound - 2,)]
    sql("DELETE FROM story WHERE id = 149")
    assert sql(page, 150) == [(148,), (147,)]


def test_keys_that_would_multiply_a_join_are_constants_until_they_change(sql):
    sql.script("""CREATE TABLE post (id INT PRIMARY KEY);
        CREATE TABLE meta (post INT, name INT, PRIMARY KEY (post, name))""")
    sql("INSERT INTO post VALUES (1), (2)")
    sql("INSERT INTO meta VALUES (1, 1), (1, 2), (2, 1), (2, 3)")
    query = """SELECT p.id FROM post p JOIN meta a ON a.post = p.id AND a.name = 1
        JOIN meta b ON b.post = p.id AND b.name = {}"""

    def reader_keys():
        return [len(node.key) for node in sql.database.graph.stateful() if not node.demands]

    assert sql.cached(query.format(2)) == [(1,)]
    assert reader_keys() == [0]
    assert sql(query.format(3)) == [(2,)]
    sql("INSERT INTO meta VALUES (1, 3)")
    assert sql(query.format(3)) == [(1,), (2,)]
    assert reader_keys() == [1]

from decimal import Decimal
from time import time

import pytest

from noria.engine.caches import pins
from noria.engine.reads.view_registry import UNREAD_SECONDS
from noria.errors import SqlError

COUNT = "SELECT COUNT(*) FROM votes WHERE story = ?"
TOTALS = "SELECT story, COUNT(*) FROM votes GROUP BY story"


def refusal(sql, text):
    with pytest.raises(SqlError) as raised:
        sql(text)
    return raised.value


def test_a_pin_covers_any_spelling_type_and_session(sql):
    sql(f"CREATE CACHE c FROM {COUNT}")
    assert [(c["name"], c["keys"], c["pin"]) for c in sql.caches()] == [("c", 0, "pinned")]
    assert sql("select count(*)\nfrom `votes` where story=1;") == [(2,)]
    assert sql.session.frame.served == "miss"
    sql("SET time_zone = '+02:00'")
    assert sql(COUNT, "2") == [(1,)]
    sql("SELECT title FROM stories WHERE id = ?", 1)
    sql.keep_up(2 * UNREAD_SECONDS)
    sql.keep_up(4 * UNREAD_SECONDS)
    assert [(c["name"], c["keys"]) for c in sql.caches()] == [("c", 1), ("c", 1)]


def test_the_same_words_in_another_database_are_another_query(sql):
    sql(f"CREATE CACHE c FROM {COUNT}")
    sql.script("CREATE DATABASE other; USE other; CREATE TABLE votes (story INT)")
    sql(COUNT, 1)
    assert [c["pin"] for c in sql.caches()] == ["pinned", "automatic"]


def test_a_view_that_exists_is_pinned_with_its_state(sql):
    sql.cached(COUNT, 1)
    sql(f"CREATE CACHE c FROM {COUNT}")
    (cache,) = sql.caches()
    assert (cache["name"], cache["hits"], cache["misses"]) == ("c", 2, 1)
    assert cache["hit_rate"] == Decimal("0.6667") and cache["bytes"] > 0


def test_a_query_with_no_parameters_is_filled_at_once_and_follows_writes(sql):
    sql(f"CREATE CACHE FROM {TOTALS}")
    assert sql.status("view_misses") == sql.status("upqueries") == 0
    sql("INSERT INTO votes (story) VALUES (2)")
    assert sql(TOTALS) == [(1, 2), (2, 2)]
    assert sql.session.frame.served == "hit"
    assert sql.caches()[0]["write_seconds"] > 0


def test_a_number_of_uses_ends_the_pin_and_drops_the_view(sql):
    sql(f"CREATE CACHE job USES 2 FROM {TOTALS}")
    sql(TOTALS)
    assert sql.caches()[0]["pin"] == "pinned, 1 use left"
    sql(TOTALS)
    sql.keep_up()
    assert sql.status("views") == sql.status("nodes") == 0
    assert "cache/job" not in sql.database.store.metadata()
    assert sql(TOTALS) == [(1, 2), (2, 1)]


def test_a_time_to_live_ends_the_pin_even_while_the_server_is_down(opened, monkeypatch):
    with opened() as sql:
        sql(f"CREATE CACHE job TTL 100 FROM {TOTALS}")
        sql(f"CREATE CACHE kept TTL 1000 FROM {COUNT}")
    monkeypatch.setattr(pins, "time", lambda: time() + 101)
    with opened() as sql:
        assert [cache["name"] for cache in sql.caches()] == ["kept"]


def test_a_pin_and_its_uses_survive_a_restart(opened):
    with opened() as sql:
        sql(f"CREATE CACHE job USES 5 FROM {TOTALS}")
        sql(TOTALS)
    with opened() as sql:
        sql.warm_up()
        assert [(c["keys"], c["pin"]) for c in sql.caches()] == [(1, "pinned, 4 uses left")]


def test_a_view_goes_with_the_last_of_its_pins(sql):
    sql.script(f"CREATE CACHE a FROM {TOTALS}; CREATE CACHE b FROM {TOTALS}; DROP CACHE A")
    assert [(c["name"], c["keys"]) for c in sql.caches()] == [("b", 1)]
    sql("DROP CACHE b")
    assert sql.caches() == [] and sql.status("nodes") == 0


def test_an_automatic_view_is_dropped_by_its_name(sql):
    sql.cached(COUNT, 1)
    sql(f"DROP CACHE {sql.caches()[0]['name']}")
    assert sql.status("views") == 0


def test_a_pin_outlives_its_table(sql):
    sql.script(f"CREATE CACHE c FROM {TOTALS}; DROP TABLE votes; CREATE TABLE votes (story INT)")
    assert sql(TOTALS) == []
    assert [(c["name"], c["misses"]) for c in sql.caches()] == [("c", 1)]


def test_one_pin_holds_a_bounded_number_of_views(sql):
    sql("CREATE CACHE c FROM SELECT ROUND(score, 1) FROM stories")
    for digits in range(30):
        sql(f"SELECT ROUND(score, {digits}) FROM stories")
    assert len(sql.database.views.pinned) == pins.MOST_VIEWS_PER_PIN


def test_a_page_can_be_pinned(sql):
    sql("CREATE CACHE c FROM SELECT id FROM stories WHERE id IN (?, ?) ORDER BY id LIMIT ?")
    assert sql("SELECT id FROM stories WHERE id IN (1, 2, 3) ORDER BY id LIMIT 1") == [(1,)]
    assert [(c["name"], c["keys"]) for c in sql.caches()] == [("c", 1)]


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("CREATE CACHE FROM SELECT RAND() FROM votes", 1235, "varies"),
        ("CREATE CACHE FROM SELECT 1", 1235, "no table"),
        ("CREATE CACHE FROM SELECT * FROM votes FOR UPDATE", 1235, "locks"),
        ("CREATE CACHE FROM DELETE FROM votes", 1235, "not a SELECT"),
        ("CREATE CACHE FROM SELECT * FROM nothing", 1146, "nothing"),
        (f"CREATE CACHE {'n' * 65} FROM {COUNT}", 1103, "64"),
        (f"CREATE CACHE Taken FROM {TOTALS}", 1050, "Taken"),
        ("DROP CACHE nothing", 1051, "nothing"),
    ],
)
def test_a_bad_statement_says_why(sql, text, code, words):
    sql(f"CREATE CACHE taken FROM {COUNT}")
    error = refusal(sql, text)
    assert error.code == code and words in error.message
    assert len(sql.caches()) == 1


def test_rights_decide_what_is_seen_pinned_and_dropped(sql):
    sql.script(f"CREATE CACHE hidden FROM {TOTALS}; CREATE CACHE seen FROM SELECT id FROM stories")
    sql.cached(COUNT, 1)
    sql.script("CREATE USER reader; GRANT SELECT ON test.stories TO reader")
    sql.become("reader@%")
    assert [cache["name"] for cache in sql.caches()] == ["seen"]
    assert refusal(sql, "DROP CACHE hidden").code == 1051
    assert "INDEX" in refusal(sql, "DROP CACHE seen").message
    assert "INDEX" in refusal(sql, "CREATE CACHE FROM SELECT title FROM stories").message
    assert "SELECT" in refusal(sql, f"CREATE CACHE FROM {COUNT}").message
    assert "PROCESS" in refusal(sql, "SHOW GRAPH").message


def test_no_value_or_comment_is_shown(sql):
    query = """SELECT /*+ secret */ 'secret', ROUND(score, 27) AS 'secret' /* secret */ FROM stories
        WHERE title IN ('secret', "secret") OR id = 4242 -- secret"""
    sql.cached(query)
    sql(f"CREATE CACHE FROM {query}")
    texts = [c["query"] for c in sql.caches()] + [row[7] for row in sql("SHOW GRAPH") if row[7]]
    assert set(texts) == {
        "SELECT ?, ROUND(score, ?) AS ? FROM stories WHERE title IN (?) OR id = ?"
    }


def test_the_graph_lists_modes_and_keys_with_parents_first(sql):
    sql(COUNT, 1)
    sql(COUNT, 2)
    rows = sql("SHOW GRAPH")
    assert all(int(parent) < row[0] for row in rows for parent in row[6].split(",") if parent)
    nodes = {row[1]: row[2:5] for row in rows}
    assert nodes["Reader"] == ("lossy", "story", 2)
    assert nodes["Aggregate COUNT"] == ("lossy", "story", 0), "a read keeps no small group"
    assert nodes["Scan votes"] == ("stateless", None, None)
    sql("FLUSH CACHES")
    assert {row[1]: row[2] for row in sql("SHOW GRAPH")}["Scan votes"] == "idle"

from dataclasses import astuple

import pytest

ROWS = "SELECT id, x, y FROM t ORDER BY id"


@pytest.fixture(autouse=True)
def tables(a):
    a.script("""
        CREATE TABLE t (id INT PRIMARY KEY, x INT, y INT);
        INSERT INTO t VALUES (1, 1, 0), (2, 2, 0), (3, 3, 0);
        CREATE TABLE u (t_id INT, v INT);
        INSERT INTO u VALUES (1, 5), (1, 5), (2, 6)
    """)


def test_rows_matched_and_rows_changed_are_told_apart(a):
    done = a("UPDATE t SET x = 2 WHERE id < 3")
    assert astuple(done) == (1, 0, "Rows matched: 2  Changed: 1  Warnings: 0")
    a.session.found_rows = True
    assert a("UPDATE t SET x = 2 WHERE id = 1").affected == 1


@pytest.mark.parametrize(
    ("condition", "count"),
    [("id = '2'", 1), ("2.0 = id", 1), ("id = 2.5", 0), ("id = NULL", 0), ("id = 2 AND x = 1", 0)],
)
def test_a_row_named_by_its_key_obeys_the_whole_condition(a, condition, count):
    assert a(f"DELETE FROM t WHERE {condition}").affected == count


def test_an_assignment_sees_those_before_it(a):
    a("UPDATE t SET x = x + 10, y = x WHERE id = 1")
    assert a(ROWS)[0] == (1, 11, 11)


def test_keys_are_checked_row_by_row_in_the_given_order(a):
    assert a.error("UPDATE t SET id = id + 1 ORDER BY id").code == 1062
    a("UPDATE t SET id = id + 1 ORDER BY id DESC")
    assert a(ROWS) == [(2, 1, 0), (3, 2, 0), (4, 3, 0)]


def test_update_ignore_leaves_rows_that_would_collide(a):
    done = a("UPDATE IGNORE t SET id = id + 1 ORDER BY id")
    assert done.info == "Rows matched: 3  Changed: 1  Warnings: 2"


def test_order_and_limit_choose_the_rows(a):
    a("DELETE FROM t ORDER BY x DESC LIMIT 2")
    a("DELETE FROM u WHERE t_id = 1 LIMIT 1")
    assert a(ROWS) == [(1, 1, 0)]
    assert a("SELECT COUNT(*) FROM u") == [(2,)]


def test_a_joined_row_is_updated_once(a):
    assert a("UPDATE t JOIN u ON u.t_id = t.id SET t.y = t.y + u.v, u.v = 0").affected == 5
    assert a(ROWS) == [(1, 1, 5), (2, 2, 6), (3, 3, 0)]


def test_a_table_may_be_updated_under_two_names(a):
    a("UPDATE t l JOIN t r ON r.id = l.id + 1 SET l.x = 0, r.y = 9")
    assert a(ROWS) == [(1, 0, 0), (2, 0, 9), (3, 3, 9)]


def test_a_delete_from_an_outer_join_skips_the_padding(a):
    assert a("DELETE t, u FROM t LEFT JOIN u ON u.t_id = t.id WHERE t.id <> 2").affected == 4
    assert a("SELECT * FROM u") == [(2, 6)]


def test_a_value_may_come_from_a_subquery(a):
    a("UPDATE t SET y = (SELECT SUM(v) FROM u WHERE t_id = t.id)")
    assert a(ROWS) == [(1, 1, 10), (2, 2, 6), (3, 3, None)]


def test_a_statement_that_starts_again_counts_and_warns_once(a, b):
    b.script("BEGIN; INSERT INTO t VALUES (13, 0, 0)")
    assert a.blocks("UPDATE IGNORE t SET id = id + 10, x = 1e10 WHERE id < 9 ORDER BY id")
    b("ROLLBACK")
    assert a.finish().info == "Rows matched: 3  Changed: 3  Warnings: 3"
    assert a.warnings == [1264] * 3


def test_an_assignment_to_a_row_that_a_cascade_has_moved_is_not_dropped(a):
    a("CREATE TABLE p (id INT PRIMARY KEY)")
    a(
        "CREATE TABLE c (id INT PRIMARY KEY, v INT, "
        "FOREIGN KEY (id) REFERENCES p (id) ON UPDATE CASCADE)"
    )
    a.script("INSERT INTO p VALUES (1); INSERT INTO c VALUES (1, 0)")
    assert a.error("UPDATE p JOIN c USING (id) SET p.id = 2, c.v = 9").code == 1032
    assert a("SELECT * FROM c") == [(1, 0)]

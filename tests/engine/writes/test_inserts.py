from dataclasses import astuple

import pytest

ROWS = "SELECT id, name, n FROM t ORDER BY id"


@pytest.fixture(autouse=True)
def table(a):
    a("""CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(3) NOT NULL UNIQUE,
        n TINYINT NOT NULL DEFAULT 1)""")


def test_several_rows_get_consecutive_ids_and_leave_no_gap(a):
    done = a("INSERT INTO t (name) VALUES ('a'), ('b'), ('c')")
    assert astuple(done) == (3, 1, "Records: 3  Duplicates: 0  Warnings: 0")
    assert astuple(a("INSERT INTO t (name) VALUES ('d')")) == (1, 4, "")
    assert a("SELECT LAST_INSERT_ID()") == [(4,)]


def test_a_given_id_moves_the_counter_but_not_last_insert_id(a):
    assert a("INSERT INTO t VALUES (10, 'a', 1)").insert_id == 10
    assert a("SELECT LAST_INSERT_ID()") == [(0,)]
    a("UPDATE t SET id = 20")
    assert a("INSERT INTO t VALUES (0, 'b', DEFAULT)").insert_id == 21


def test_zero_is_an_id_when_the_mode_says_so(a):
    a.script("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'; INSERT INTO t VALUES (0,'a',1), (NULL,'b',1)")
    assert a("SELECT id FROM t ORDER BY id") == [(0,), (1,)]


def test_a_counter_at_its_largest_value_gives_a_duplicate(a):
    a("INSERT INTO t VALUES (2147483647, 'a', 1)")
    assert a.error("INSERT INTO t (name) VALUES ('b')").code == 1062


def test_an_insert_that_waited_keeps_its_id(a, b):
    a.script("BEGIN; SELECT * FROM t FOR UPDATE")
    assert b.blocks("INSERT INTO t (name) VALUES ('a')")
    a("COMMIT")
    assert b.finish().insert_id == 1


def test_a_reserved_id_that_another_session_took_is_not_overwritten(a, b, pause_at_every_tick):
    a.start("INSERT INTO t (name) VALUES " + ",".join(f"('{n}')" for n in range(400)))
    while a.session.transaction._workspace.writes is None:
        a.step()
    b("INSERT INTO t VALUES (350, 'b', 1)")
    assert a.error().code == 1062
    assert a(ROWS) == [(350, "b", 1)]


def test_a_duplicate_is_named_and_follows_the_collation(a):
    a("INSERT INTO t (name) VALUES ('ann')")
    error = a.error("INSERT INTO t (name) VALUES ('ANN')")
    assert error.message == "Duplicate entry 'ANN' for key 't.name'"


@pytest.mark.parametrize(
    ("tail", "code"),
    [
        ("(name) VALUES (NULL)", 1048),
        ("(n) VALUES (1)", 1364),
        ("(name) VALUES ('long')", 1406),
        ("(name, n) VALUES ('a', 300)", 1264),
        ("(name, n) VALUES ('a', 'x')", 1366),
    ],
)
def test_a_bad_value_is_an_error_or_with_ignore_a_warning(a, tail, code):
    assert a.error(f"INSERT INTO t {tail}").code == code
    assert a(f"INSERT IGNORE INTO t {tail}").affected == 1
    assert a.warnings == [{1406: 1265}.get(code, code)]


def test_without_strict_mode_null_is_refused_only_in_a_lone_row(a):
    a("SET sql_mode = ''")
    assert a.error("INSERT INTO t VALUES (1, 'a', NULL)").code == 1048
    a("INSERT INTO t VALUES (1, 'a', NULL), (2, 'b', 300)")
    assert a(ROWS) == [(1, "a", 0), (2, "b", 127)]


def test_ignore_skips_duplicates(a):
    done = a("INSERT IGNORE INTO t (name) VALUES ('a'), ('a'), ('b')")
    assert astuple(done) == (2, 1, "Records: 3  Duplicates: 1  Warnings: 1")
    assert a(ROWS) == [(1, "a", 1), (2, "b", 1)]


def test_an_upsert_counts_one_two_or_nothing(a):
    upsert = "INSERT INTO t (name, n) VALUES ('a', {}) AS new ON DUPLICATE KEY UPDATE n = new.n"
    assert [a(upsert.format(n)).affected for n in (1, 2, 2)] == [1, 2, 0]
    a.session.found_rows = True
    assert a(upsert.format(2)).affected == 1


def test_an_upsert_sees_earlier_rows_of_its_statement(a):
    a(
        "INSERT INTO t (name, n) VALUES ('a',1), ('a',2), ('a',3) "
        "ON DUPLICATE KEY UPDATE n=n+VALUES(n)"
    )
    assert a(ROWS) == [(1, "a", 6)]


def test_an_upsert_can_name_the_existing_id(a):
    a("INSERT INTO t (name) VALUES ('a'), ('b')")
    done = a("INSERT INTO t (name) VALUES ('b') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)")
    assert (done.affected, done.insert_id) == (0, 2)


def test_replace_removes_every_row_in_its_way(a):
    a("INSERT INTO t (name) VALUES ('a'), ('b')")
    assert a("REPLACE INTO t VALUES (1, 'b', 5)").affected == 3
    assert a("REPLACE INTO t (name) VALUES ('b')").affected == 2
    assert a(ROWS) == [(3, "b", 1)]


def test_insert_select_does_not_read_its_own_rows(a):
    a("INSERT INTO t (name) VALUES ('a'), ('b')")
    assert (
        a("INSERT INTO t (name, n) SELECT CONCAT(name, 'x'), id FROM t ORDER BY id").affected == 2
    )
    assert a(ROWS)[2:] == [(3, "ax", 1), (4, "bx", 2)]


def test_insert_select_can_update_from_its_source(a):
    a.script("CREATE TABLE s (k CHAR(1), v INT); INSERT INTO s VALUES ('a', 2), ('a', 2), ('a', 3)")
    a("INSERT INTO t (name) SELECT k FROM s ON DUPLICATE KEY UPDATE n = n + s.v")
    assert a(ROWS) == [(1, "a", 6)]


def test_insert_select_reads_information_schema(a):
    a(
        "INSERT INTO t (name) SELECT table_name FROM information_schema.tables "
        "WHERE table_schema='test'"
    )
    assert a(ROWS) == [(1, "t", 1)]


def test_an_upsert_does_not_take_over_the_row_that_has_the_last_id(a):
    a("CREATE TABLE last (id TINYINT PRIMARY KEY AUTO_INCREMENT, v INT)")
    a("INSERT INTO last VALUES (127, 1)")
    assert a.error("INSERT INTO last (v) VALUES (2) ON DUPLICATE KEY UPDATE v = 2").code == 1062


def test_an_upsert_from_a_query_reports_only_an_id_that_it_generated(sql):
    sql("CREATE TABLE tags (id INT AUTO_INCREMENT PRIMARY KEY, n INT)")
    upsert = "INSERT INTO tags SELECT {}, 1 ON DUPLICATE KEY UPDATE n = 2"
    ids = [sql.session.execute(upsert.format(id).encode()).insert_id for id in (5, 5, "NULL")]
    assert ids == [0, 0, 6]

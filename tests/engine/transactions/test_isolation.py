"""The classic anomalies, as docs/transactions.md lists them."""

import pytest

ALL = "SELECT id, value FROM t ORDER BY id"


@pytest.fixture(params=["READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ"])
def repeatable(request, a, b, c):
    """Three open transactions over the rows (1, 10) and (2, 20), at each level in turn."""
    a.script("CREATE TABLE t (id INT PRIMARY KEY, value INT); INSERT INTO t VALUES (1,10), (2,20)")
    for each in (a, b, c):
        each.script(f"SET SESSION TRANSACTION ISOLATION LEVEL {request.param}; BEGIN")
    return request.param == "REPEATABLE READ"


def test_dirty_write_is_prevented(repeatable, a, b):
    a("UPDATE t SET value = 11 WHERE id = 1")
    assert b.blocks("UPDATE t SET value = 12 WHERE id = 1")
    a.script("UPDATE t SET value = 21 WHERE id = 2; COMMIT")
    b.finish()
    b.script("UPDATE t SET value = 22 WHERE id = 2; COMMIT")
    assert a(ALL) == [(1, 12), (2, 22)]


def test_aborted_and_intermediate_reads_are_prevented(repeatable, a, b):
    a("UPDATE t SET value = 101 WHERE id = 1")
    assert b(ALL) == [(1, 10), (2, 20)]
    a("ROLLBACK")
    assert b(ALL) == [(1, 10), (2, 20)]


def test_circular_information_flow_is_prevented(repeatable, a, b):
    a("UPDATE t SET value = 11 WHERE id = 1")
    b("UPDATE t SET value = 22 WHERE id = 2")
    assert a(ALL) == [(1, 11), (2, 20)]
    assert b(ALL) == [(1, 10), (2, 22)]


def test_an_observed_transaction_does_not_vanish(repeatable, a, b, c):
    a.script("UPDATE t SET value = value + 1; COMMIT")
    b("UPDATE t SET value = 12 WHERE id = 1")
    assert c(ALL) == [(1, 11), (2, 21)]


def test_read_skew_is_prevented_by_repeatable_read(repeatable, a, b):
    assert a("SELECT value FROM t WHERE id = 1") == [(10,)]
    b.script("UPDATE t SET value = value + IF(id = 1, 2, -2); COMMIT")
    assert a("SELECT value FROM t WHERE id = 2") == [(20 if repeatable else 18,)]


def test_phantoms_are_prevented_by_repeatable_read(repeatable, a, b):
    assert a("SELECT COUNT(*) FROM t WHERE value > 5") == [(2,)]
    b.script("INSERT INTO t VALUES (3, 30); COMMIT")
    assert a("SELECT COUNT(*) FROM t WHERE value > 5") == [(2 if repeatable else 3,)]


def test_a_write_sees_the_newest_rows_and_not_the_snapshot(repeatable, a, b):
    a("UPDATE t SET value = value + 10")
    assert b(ALL) == [(1, 10), (2, 20)]
    assert b.blocks("DELETE FROM t WHERE value = 20")
    a("COMMIT")
    assert b.finish().affected == 1
    assert b(ALL) == [(2, 20 if repeatable else 30)]


def test_an_increment_is_never_lost(repeatable, a, b):
    b(ALL)
    a("UPDATE t SET value = value + 1 WHERE id = 1")
    assert b.blocks("UPDATE t SET value = value + 1 WHERE id = 1")
    a("COMMIT")
    b.finish()
    assert b(ALL) == [(1, 12), (2, 20)]


def test_an_update_computed_from_a_plain_read_can_be_lost(repeatable, a, b):
    [(seen,)] = b("SELECT value FROM t WHERE id = 1")
    a.script("UPDATE t SET value = value + 5 WHERE id = 1; COMMIT")
    b.script(f"UPDATE t SET value = {seen + 1} WHERE id = 1; COMMIT")
    assert a(ALL) == [(1, 11), (2, 20)]


def test_write_skew_is_possible_with_plain_reads(repeatable, a, b):
    assert a("SELECT SUM(value) FROM t") == b("SELECT SUM(value) FROM t")
    a("UPDATE t SET value = 0 WHERE id = 1")
    b("UPDATE t SET value = 0 WHERE id = 2")
    a("COMMIT")
    b("COMMIT")
    assert a(ALL) == [(1, 0), (2, 0)]


def test_write_skew_is_prevented_by_locking_reads(repeatable, a, b):
    a("SELECT SUM(value) FROM t FOR UPDATE")
    assert b.blocks("SELECT SUM(value) FROM t FOR UPDATE")
    a.script("UPDATE t SET value = 0 WHERE id = 1; COMMIT")
    assert b.finish() == [(20,)]


@pytest.mark.parametrize("condition", ["id = 3", "id > 2", "value = 30"])
def test_a_locking_read_keeps_rows_absent_under_repeatable_read(repeatable, a, b, condition):
    assert a(f"SELECT * FROM t WHERE {condition} FOR UPDATE") == []
    assert b.blocks("INSERT INTO t VALUES (3, 30)") == repeatable
    a("COMMIT")
    assert b.finish().affected == 1


@pytest.fixture(params=["BEGIN", "SET autocommit = 0"])
def serializable(request, a, b, c):
    a.script("CREATE TABLE t (id INT PRIMARY KEY, value INT); INSERT INTO t VALUES (1,10), (2,20)")
    a("CREATE TABLE u (id INT PRIMARY KEY)")
    for each in (a, b):
        each.script(f"SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE; {request.param}")


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ("SELECT SUM(value) FROM t", "UPDATE t SET value = 0 WHERE id = {}"),
        ("SELECT COUNT(*) FROM t", "INSERT INTO t VALUES ({} + 2, 0)"),
        ("SELECT * FROM t WHERE id IN (3, 4)", "INSERT INTO t VALUES ({} + 2, 0)"),
        ("SELECT SQL_CALC_FOUND_ROWS * FROM t LIMIT 0", "DELETE FROM t WHERE id = {}"),
        ("SET @most = (SELECT MAX(id) FROM t)", "INSERT INTO t VALUES ({} + 2, 0)"),
        ("SELECT * FROM t LEFT JOIN u USING (id) FOR SHARE OF u", "DELETE FROM t WHERE id = {}"),
    ],
)
def test_write_skew_is_prevented_by_serializable(serializable, a, b, c, read, write):
    for each in (c, c, c, a, b):  # the first three leave the answer in the cache
        each(read)
    assert a.blocks(write.format(1))
    assert b.error(write.format(2)).code == 1213
    assert a.finish().affected == 1


def test_a_serializable_read_waits_for_a_writer_and_sees_its_commit(serializable, a, b):
    a("SELECT * FROM u")
    b("UPDATE t SET value = 11 WHERE id = 1")
    assert a.blocks(ALL)
    b("COMMIT")
    assert a.finish() == [(1, 11), (2, 20)]


def test_a_serializable_read_on_its_own_takes_no_locks(serializable, a, c):
    a("UPDATE t SET value = 11 WHERE id = 1")
    c("SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE")
    assert c(ALL) == [(1, 10), (2, 20)]

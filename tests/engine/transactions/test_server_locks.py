"""FLUSH TABLES WITH READ LOCK, and LOCK INSTANCE FOR BACKUP."""

import pytest

READ_LOCK = "FLUSH TABLES WITH READ LOCK"
CHANGES = [
    "INSERT INTO t VALUES (2)",
    "DELETE FROM t",
    "SELECT * FROM t FOR UPDATE",
    "LOCK TABLES t WRITE",
    "CREATE TABLE u (a INT)",
    "ALTER TABLE t ADD a INT",
    "CREATE USER app",
]


@pytest.fixture(autouse=True)
def table(a):
    a.script("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")


@pytest.mark.parametrize("change", CHANGES)
def test_the_read_lock_holds_up_others_and_refuses_its_holder(a, b, c, change):
    a(READ_LOCK)
    assert a.error(change).code == 1223
    assert b.blocks(change)
    a.script("BEGIN; SELECT * FROM t FOR SHARE; COMMIT")
    b.run_on()
    assert b.waiting
    assert c("SELECT * FROM t") == [(1,)]
    a("UNLOCK TABLES")
    b.finish()


def test_an_open_transaction_commits_only_when_every_holder_has_gone(a, b, c):
    b.script("BEGIN; INSERT INTO t VALUES (2)")
    a(READ_LOCK)
    c(READ_LOCK)
    assert b.blocks("COMMIT")
    a("UNLOCK TABLES")
    b.run_on()
    assert a("SELECT COUNT(*) FROM t") == [(1,)]
    c.session.close()
    b.finish()
    assert a("SELECT COUNT(*) FROM t") == [(2,)]


def test_temporary_tables_are_free_of_the_read_lock(a, b):
    a(READ_LOCK)
    for each in (a, b):
        each.script("CREATE TEMPORARY TABLE s SELECT * FROM t; INSERT INTO s VALUES (2)")
        assert each("SELECT COUNT(*) FROM s") == [(2,)]


def test_the_backup_lock_holds_up_only_schema_changes(a, b):
    a("LOCK INSTANCE FOR BACKUP")
    b("INSERT INTO t VALUES (2)")
    assert b.blocks("TRUNCATE t")
    a("UNLOCK INSTANCE")
    b.finish()


def test_named_tables_are_locked_for_reading(a, b):
    a("FLUSH TABLES t WITH READ LOCK")
    assert (a.error("DELETE FROM t").code, a.error(READ_LOCK).code) == (1099, 1192)
    assert b.blocks("DELETE FROM t")


def test_the_read_lock_waits_for_whoever_has_locked_a_table_for_writing(a, b):
    b("LOCK TABLES t WRITE")
    assert a.blocks(READ_LOCK)
    b.script("DELETE FROM t; UNLOCK TABLES")
    a.finish()

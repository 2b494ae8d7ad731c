"""No way to the past shows an account what it could not have read at the time."""

import pytest

from noria.errors import SqlError

LOG = "SELECT old_row, new_row FROM information_schema.noria_changes"
TABLE = "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9) COMMENT 'secret')"
GRANT = "GRANT SELECT, SHOW VIEW ON shop.* TO ann"
REVOKE = "REVOKE SELECT, SHOW VIEW ON shop.* FROM ann"
REMOVALS = [
    ["DELETE FROM t"],
    ["UPDATE t SET s = ''"],
    ["TRUNCATE t"],
    ["DROP TABLE t"],
    ["DROP TABLE t", "CREATE TABLE t (id INT PRIMARY KEY, s TEXT)"],
    ["DROP DATABASE shop", "CREATE DATABASE shop"],
    ["RENAME TABLE t TO u", "DROP TABLE u"],
    ["ALTER TABLE t DROP s"],
    ["ALTER TABLE t DROP s", "ALTER TABLE t ADD s TEXT"],
    ["ALTER TABLE t RENAME COLUMN s TO r", "ALTER TABLE t DROP r", "RENAME TABLE t TO u"],
    ["ALTER TABLE t DROP s, MODIFY id CHAR(3)"],
    ["OPTIMIZE TABLE t", "ALTER TABLE t DROP s"],
]


@pytest.fixture
def filled(root):
    root(TABLE, "INSERT INTO t VALUES (1, 'SECRET')", "UPDATE t SET id = 2")
    return root.value("SELECT @@noria_last_commit")


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize("removal", REMOVALS)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], ["CREATE USER ann", GRANT]),
        ([], ["CREATE USER ann", "GRANT SELECT ON *.* TO ann"]),
        (["CREATE USER ann"], [GRANT]),
        (["CREATE USER ann", GRANT], ["DROP USER ann", "CREATE USER ann", GRANT]),
        (["CREATE USER ann", GRANT, REVOKE], [GRANT]),
        (["CREATE USER ann, bob", GRANT], ["DROP USER ann", "RENAME USER bob TO ann", GRANT]),
    ],
)
def test_a_later_right_does_not_reach_what_was_dropped(root, log_in, removal, before, after):
    root(*before, *removal, *after)
    assert "secret" not in str(log_in("ann@%")(LOG)).lower()
    assert "SECRET" in str(root(LOG))


@pytest.mark.parametrize("removal", REMOVALS)
def test_a_right_held_then_and_now_does(root, log_in, removal):
    root("CREATE USER ann", GRANT, TABLE, "INSERT INTO t VALUES (1, 'SECRET')")
    root(*removal, "ALTER USER ann IDENTIFIED BY 'new'")
    assert "SECRET" in str(log_in("ann@%")(LOG))
    root("RENAME USER ann TO bob")
    assert "SECRET" in str(log_in("bob@%")(LOG))


def test_the_right_to_replicate_reaches_all_of_the_past(root, log_in, filled):
    root("DELETE FROM t", "CREATE USER ann", GRANT, "GRANT REPLICATION SLAVE ON *.* TO ann")
    assert "SECRET" in str(log_in("ann@%")(LOG))
    assert log_in("ann@%")(f"SET noria_as_of = {filled}", "SELECT s FROM shop.t") == [("SECRET",)]


@pytest.mark.usefixtures("filled")
def test_truncated_rows_and_replaced_views_count_as_dropped(root, log_in):
    root("CREATE VIEW v AS SELECT 'SECRET'", "CREATE OR REPLACE VIEW v AS SELECT 1", "TRUNCATE t")
    root("CREATE USER ann", GRANT)
    assert "SECRET" not in str(log_in("ann@%")(LOG))


@pytest.mark.parametrize("removal", REMOVALS)
def test_time_travel_and_subscriptions_do_not_reach_it_either(root, log_in, filled, removal):
    root(*removal, "CREATE USER ann", GRANT)
    for table in "shop.t", "shop.u":
        for statements in (
            [f"SET noria_as_of = {filled}", f"SELECT * FROM {table}"],
            [f"SUBSCRIBE AFTER COMMIT {filled - 2} SELECT * FROM {table}"],
        ):
            try:
                rows = log_in("ann@%")(*statements)
            except SqlError as error:
                assert error.code in (1142, 1146, 1412)
            else:
                assert rows and "SECRET" not in str(rows)


@pytest.mark.usefixtures("filled")
def test_a_table_that_is_moved_into_view_keeps_its_past_to_itself(root, log_in):
    root("CREATE DATABASE open", "CREATE USER ann", "GRANT SELECT ON open.* TO ann")
    filled = root.value("SELECT @@noria_last_commit")
    root("UPDATE t SET s = NULL", "RENAME TABLE t TO open.t")
    past = f"SET noria_as_of = {filled}", "SELECT s FROM open.t"
    with pytest.raises(SqlError, match=r"1142.*as of commit"):
        log_in("ann@%")(*past)
    assert root(*past) == [("SECRET",)]
    assert "SECRET" not in str(log_in("ann@%")(LOG))


def test_a_subscription_does_not_resume_across_a_time_under_another_name(root, filled):
    root("RENAME TABLE t TO hidden", "DELETE FROM hidden", "RENAME TABLE hidden TO t")
    with pytest.raises(SqlError, match="1412"):
        root(f"SUBSCRIBE AFTER COMMIT {filled} SELECT * FROM t")


@pytest.mark.usefixtures("filled")
def test_a_view_shows_the_past_only_since_it_was_made(root, log_in):
    root("CREATE DATABASE open", "CREATE USER ann", "GRANT SELECT ON open.* TO ann")
    before = root.value("SELECT @@noria_last_commit")
    root("UPDATE t SET s = 'a'", "CREATE VIEW open.v AS SELECT s FROM t")
    since = root.value("SELECT @@noria_last_commit")
    root("UPDATE t SET s = 'b'", "CREATE USER bob")
    assert log_in("ann@%")(f"SET noria_as_of = {since}", "SELECT s FROM open.v") == [("a",)]
    with pytest.raises(SqlError, match="1142"):
        log_in("ann@%")(f"SET noria_as_of = {before}", "SELECT s FROM open.v")


def test_a_subscription_does_not_resume_across_a_time_without_the_right(root, log_in):
    root(TABLE, "CREATE USER ann", GRANT)
    granted = root.value("SELECT @@noria_last_commit")
    root(REVOKE, "INSERT INTO t VALUES (1, 'SECRET')", "DELETE FROM t", GRANT)
    with pytest.raises(SqlError, match="1142"):
        log_in("ann@%")(f"SUBSCRIBE AFTER COMMIT {granted} SELECT * FROM shop.t")


@pytest.mark.usefixtures("filled")
def test_a_transaction_reads_its_snapshot_of_a_table_that_is_granted_later(root, log_in):
    root("CREATE USER ann")
    ann = log_in("ann@%")
    ann("START TRANSACTION WITH CONSISTENT SNAPSHOT")
    root(GRANT, "DELETE FROM t")
    assert ann("SELECT id FROM shop.t") == [(2,)]


def test_a_chosen_snapshot_needs_the_rights_of_its_time(root, log_in, filled):
    root("DELETE FROM t", "CREATE USER ann", GRANT)
    ann = log_in("ann@%")
    ann("BEGIN", f"SET noria_snapshot = {filled}")
    with pytest.raises(SqlError, match=r"right|denied"):
        ann("SELECT s FROM shop.t")
    assert "SECRET" in str(root("BEGIN", f"SET noria_snapshot = {filled}", "SELECT s FROM t"))


@pytest.mark.parametrize("read", ["SELECT shop.peek()", "CALL shop.list()"])
def test_a_routine_does_not_lend_its_definers_past(root, log_in, filled, read):
    root(
        "CREATE FUNCTION peek() RETURNS TEXT RETURN (SELECT s FROM t)",
        "CREATE PROCEDURE list() SELECT s FROM t",
    )
    root(read, read, read, "UPDATE t SET s = ''", "CREATE USER ann")
    root("GRANT EXECUTE ON shop.* TO ann")
    ann = log_in("ann@%")
    assert ann(read) == [("",)]
    ann(f"SET noria_as_of = {filled}")
    assert ann.code(read) == 1142

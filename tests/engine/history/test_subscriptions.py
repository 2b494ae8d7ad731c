import pytest

from noria.engine.database import Database
from noria.engine.history import replay, subscriptions, watches
from noria.errors import SqlError
from tests.inline import Inline

OF_ONE = "SUBSCRIBE SELECT id, b FROM t WHERE a = 1"


@pytest.fixture(autouse=True)
def table(sql, monkeypatch):
    monkeypatch.setattr(watches, "SECONDS_PER_COMMIT", 1e9)
    monkeypatch.setattr(subscriptions, "HEARTBEAT_SECONDS", 1e9)
    sql.script("""
        CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, c INT, KEY (a));
        INSERT INTO t VALUES (1, 1, 10, 0), (2, 2, 20, 0)""")


@pytest.fixture
def live(subscribe):
    subscriber = subscribe(OF_ONE)
    subscriber.drain()
    return subscriber


def failure(action, *arguments):
    with pytest.raises(SqlError) as raised:
        action(*arguments)
    return raised.value


def test_the_rows_come_first_and_then_each_commits_changes(sql, subscribe):
    subscriber, first = subscribe(OF_ONE), sql.status("last_commit")
    assert subscriber.drain() == [(first, [((1, 10), 1)])]
    sql.script("UPDATE t SET b = 11 WHERE id = 1; UPDATE t SET a = 1; DELETE FROM t WHERE id = 1")
    assert subscriber.drain() == [
        (first + 1, [((1, 10), -1), ((1, 11), 1)]),
        (first + 2, [((2, 20), 1)]),
        (first + 3, [((1, 11), -1)]),
    ]
    assert sql.status("uncached_reads") == 0


def test_equal_rows_are_counted_by_the_weight(subscribe):
    assert subscribe("SUBSCRIBE SELECT c FROM t").changes() == [[((0,), 2)]]


def test_an_empty_result_still_has_its_end(subscribe):
    assert subscribe("SUBSCRIBE SELECT id FROM t WHERE a = 9").changes() == [[]]


def test_other_keys_and_columns_do_not_wake_it(sql, live):
    sql.script("UPDATE t SET b = 21 WHERE a = 2; UPDATE t SET c = 1; INSERT INTO t VALUE (3,3,3,3)")
    assert live.asleep


def test_a_quiet_subscriber_is_told_how_far_it_has_come(sql, live):
    sql("DELETE FROM t WHERE a = 2")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subscriptions, "monotonic", lambda: 1e18)
        while len(live.batches) < 2:
            live.step()
    assert live.batches[1] == (sql.status("last_commit"), [])


def test_resuming_has_no_gap_and_no_repeat(sql, subscribe, live):
    seen = sql.status("last_commit")
    sql.script("UPDATE t SET a = 1; ALTER TABLE t ADD d INT; DELETE FROM t WHERE id = 1")
    statement = OF_ONE.replace("SELECT", f"AFTER {live.position} SELECT")
    assert subscribe(statement, rows=[(1, 10)]).drain() == [
        (seen, []),
        (seen + 1, [((2, 20), 1)]),
        (seen + 3, [((1, 10), -1)]),
    ]


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("SUBSCRIBE DELETE FROM t", 1235),
        ("SUBSCRIBE SELECT RAND() FROM t", 1235),
        ("SUBSCRIBE SELECT NOW() FROM t", 1235),
        ("SUBSCRIBE SELECT * FROM t FOR UPDATE", 1235),
        ("SUBSCRIBE SELECT id INTO @id FROM t", 1235),
        ("SUBSCRIBE SELECT * FROM information_schema.noria_changes", 1235),
        ("SUBSCRIBE SELECT * FROM missing", 1146),
        ("SUBSCRIBE AFTER COMMIT 99 SELECT * FROM t", 1236),
        ("SUBSCRIBE AFTER COMMIT 1 SELECT * FROM t", 1412),
        ("ALTER TABLE t DROP c; SUBSCRIBE AFTER COMMIT 3 SELECT * FROM t", 1412),
        ("ALTER TABLE t ADD d INT; SUBSCRIBE AFTER COMMIT 3 SELECT * FROM t", 1412),
        ("BEGIN; SUBSCRIBE SELECT * FROM t", 1192),
        ("SET noria_as_of = 3; SUBSCRIBE SELECT * FROM t", 1235),
    ],
)
def test_what_cannot_be_followed_is_refused(sql, statement, code):
    assert failure(sql.script, statement).code == code


def test_resuming_from_before_the_log_is_refused(sql):
    sql("DELETE FROM t")
    sql.database.store.log.trim(max_bytes=0)
    assert failure(sql, "SUBSCRIBE AFTER COMMIT 3 SELECT * FROM t").code == 1236


def test_it_opens_no_transaction_when_autocommit_is_off(sql, subscribe):
    sql("SET GLOBAL autocommit = 0")
    subscriber = subscribe(OF_ONE)
    subscriber.drain()
    sql.database.graph.flush()
    sql.script("UPDATE t SET b = 1; UPDATE t SET b = 2")
    assert len(subscriber.drain()) == 2
    assert not subscriber.session.transaction.active and not sql.database.store.log.holds


@pytest.mark.parametrize(
    "change",
    [
        "DROP TABLE t",
        "TRUNCATE t",
        "RENAME TABLE t TO u",
        "ALTER TABLE t DROP b",
        "ALTER TABLE t MODIFY a CHAR(3)",
        "ALTER TABLE t RENAME COLUMN a TO c, RENAME COLUMN c TO a",
        "DROP DATABASE test",
    ],
)
def test_a_schema_change_that_affects_it_ends_it(sql, live, change):
    sql(change)
    error = failure(live.drain)
    assert error.code == 1412 and "ended the subscription" in error.message
    assert sql.database.observers == []


def test_a_redefined_view_ends_it(sql, subscribe):
    sql("CREATE VIEW v AS SELECT id FROM t WHERE a = 1")
    subscriber = subscribe("SUBSCRIBE SELECT * FROM v")
    subscriber.drain()
    sql("CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE a = 2")
    assert failure(subscriber.drain).code == 1412


@pytest.mark.parametrize(
    "change",
    ["ALTER TABLE t ADD d INT", "ALTER TABLE t DROP c", "DROP INDEX a ON t", "CREATE USER ann"],
)
def test_other_changes_leave_it_running(sql, live, change):
    sql.script(f"{change}; DELETE FROM t")
    assert live.changes() == [[((1, 10), -1)]]


@pytest.mark.parametrize("change", ["REVOKE SELECT ON test.* FROM ann", "DROP USER ann"])
def test_nothing_leaves_once_the_right_is_gone(sql, subscribe, change):
    sql.script("CREATE USER ann; GRANT SELECT ON test.* TO ann")
    subscriber = subscribe(OF_ONE, account="ann@%")
    subscriber.drain()
    sql.script(f"{change}; UPDATE t SET b = 0")
    assert failure(subscriber.drain).code == 1142
    assert len(subscriber.batches) == 1


def test_kill_ends_it_and_leaves_nothing_behind(sql, live):
    sql(f"KILL QUERY {live.session.id}")
    assert failure(live.drain).code == 1317
    assert sql.database.observers == [] and live.session.running is None
    assert not any(view.subscribers for view in sql.database.graph.views.values())


def test_its_view_outlasts_an_unread_hour(sql, live):
    sql.keep_up(4000)
    sql.keep_up(8000)
    assert sql.status("views") == 1


def test_a_stalled_subscriber_holds_little_and_then_catches_up(sql, live, monkeypatch):
    monkeypatch.setattr(watches, "MOST_QUEUED_BYTES", 2000)
    for value in range(100):
        sql(f"UPDATE t SET b = {value} WHERE id = 1")
    [watch] = sql.database.observers[0].all
    assert len(watch._queue) < 10 and not sql.database.store.log.holds
    assert [changes[-1] for changes in live.changes()] == [((1, n), 1) for n in range(100)]


def test_a_subscriber_that_is_too_far_behind_is_cut_off(sql, live, monkeypatch):
    monkeypatch.setattr(watches, "MOST_QUEUED_BYTES", 2000)
    monkeypatch.setattr(replay, "MOST_LAG_BYTES", 2000)
    for value in range(100):
        sql(f"UPDATE t SET b = {value} WHERE id = 1")
    error = failure(live.drain)
    assert error.code == 1041 and "too far behind" in error.message


def test_only_synced_commits_leave(tmp_path, subscribe):
    database = Database(tmp_path)
    sql = Inline(database)
    sql("CREATE TABLE t (id INT)")
    subscriber = subscribe("SUBSCRIBE SELECT id FROM t", database)
    subscriber.drain()
    sql("INSERT INTO t VALUES (1)")
    assert database.store.synced < database.store.last_commit
    subscriber.step()
    assert database.store.synced == database.store.last_commit
    subscriber.close()
    database.close()

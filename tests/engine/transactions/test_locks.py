import pytest


@pytest.fixture(autouse=True)
def jobs(a):
    a.script("""
        CREATE TABLE jobs (id INT PRIMARY KEY, state VARCHAR(9), priority INT, name VARCHAR(9),
            KEY (state), UNIQUE (name));
        INSERT INTO jobs VALUES (1, 'new', 3, 'x'), (2, 'new', 1, 'y'), (3, 'new', 2, 'z')
    """)


def test_shared_locks_keep_out_writers_only(a, b, c):
    for each in (a, b):
        each.script("BEGIN; SELECT * FROM jobs WHERE id = 1 FOR SHARE")
    assert c.blocks("DELETE FROM jobs WHERE id = 1")
    a("COMMIT")
    c.run_on()
    assert c.waiting
    b("COMMIT")
    assert c.finish().affected == 1


def test_nowait_fails_at_once(a, b):
    a.script("BEGIN; UPDATE jobs SET priority = 9 WHERE id = 1")
    assert b.error("SELECT * FROM jobs WHERE id = 1 FOR UPDATE NOWAIT").code == 3572
    assert b("SELECT id FROM jobs WHERE id = 2 FOR UPDATE NOWAIT") == [(2,)]


@pytest.mark.parametrize("level", ["READ COMMITTED", "REPEATABLE READ"])
def test_workers_that_skip_locked_rows_each_take_one_job(a, b, c, client, level):
    take = (
        "SELECT id FROM jobs WHERE state = 'new' ORDER BY priority LIMIT 1 FOR UPDATE SKIP LOCKED"
    )
    for worker, job in ((a, 2), (b, 3), (c, 1)):
        worker.script(f"SET TRANSACTION ISOLATION LEVEL {level}; BEGIN")
        assert worker(take) == [(job,)]
    assert client()(take) == []
    client()("INSERT INTO jobs VALUES (4, 'new', 0, 'w')")
    b.script("UPDATE jobs SET state = 'done' WHERE id = 3; COMMIT")


def test_a_scan_that_stops_early_locks_only_as_far_as_it_went(a, b):
    a("BEGIN")
    assert a("SELECT id FROM jobs WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE") == [(1,)]
    b("INSERT INTO jobs VALUES (9, 'new', 0, 'w')")
    b("DELETE FROM jobs WHERE id = 3")
    assert b.blocks("INSERT INTO jobs VALUES (0, 'new', 0, 'v')")


def test_a_waiting_reader_does_not_hold_up_the_lock_holder(a, b):
    take = "SELECT id FROM jobs WHERE state = 'new' ORDER BY id LIMIT 1 FOR UPDATE"
    a.script(f"BEGIN; {take}")
    b("BEGIN")
    assert b.blocks(take)
    a.script("UPDATE jobs SET state = 'done' WHERE id = 1; INSERT INTO jobs VALUES (7,'new',0,'w')")
    a("COMMIT")
    assert b.finish() == [(2,)]


def test_a_locking_read_waits_for_an_uncommitted_row(a, b):
    a.script("BEGIN; INSERT INTO jobs VALUES (4, 'Odd', 0, 'w')")
    assert b.blocks("SELECT id FROM jobs WHERE state = 'odd' FOR UPDATE")
    a("COMMIT")
    assert b.finish() == [(4,)]


def test_two_checks_of_an_absent_row_lead_to_one_insert(a, b):
    for each in (a, b):
        each("BEGIN")
        assert each("SELECT id FROM jobs WHERE state = 'odd' FOR UPDATE") == []
    assert a.blocks("INSERT INTO jobs VALUES (4, 'odd', 0, 'v')")
    assert b.error("INSERT INTO jobs VALUES (5, 'odd', 0, 'w')").code == 1213
    assert a.finish().affected == 1


def test_an_update_cannot_move_a_row_into_a_locked_range(a, b):
    a.script("BEGIN; SELECT id FROM jobs WHERE state = 'odd' FOR SHARE")
    assert b.blocks("UPDATE jobs SET state = 'odd' WHERE id = 1")


@pytest.mark.parametrize("row", ["(4, '', 0, 'other')", "(5, '', 0, 'W')"])
@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
def test_an_insert_waits_for_an_uncommitted_duplicate(a, b, row, end):
    a.script("BEGIN; INSERT INTO jobs VALUES (4, '', 0, 'w')")
    assert b.blocks(f"INSERT INTO jobs VALUES {row}")
    a(end)
    if end == "COMMIT":
        assert b.error().code == 1062
    else:
        assert b.finish().affected == 1


def test_a_deadlock_rolls_back_the_transaction_that_closes_the_cycle(a, b, c):
    for id, each in enumerate((a, b, c), 1):
        each.script(f"BEGIN; UPDATE jobs SET priority = 0 WHERE id = {id}")
    assert a.blocks("UPDATE jobs SET priority = priority + 10 WHERE id = 2")
    assert b.blocks("UPDATE jobs SET priority = priority + 10 WHERE id = 3")
    error = c.error("UPDATE jobs SET priority = priority + 10 WHERE id = 1")
    assert (error.code, error.sqlstate) == (1213, "40001")
    assert not c.session.transaction.active
    b.finish()
    assert b("SELECT priority FROM jobs WHERE id = 3") == [(12,)]


def test_a_timeout_undoes_only_its_statement(a, b):
    a.script("BEGIN; UPDATE jobs SET priority = 0 WHERE id = 3")
    b.script("BEGIN; UPDATE jobs SET priority = 7 WHERE id = 1")
    assert b.blocks("UPDATE jobs SET priority = 8")
    b.time_out()
    assert b.error().code == 1205
    b("COMMIT")
    assert b("SELECT priority FROM jobs ORDER BY id") == [(7,), (1,), (2,)]


def test_read_committed_locks_only_the_rows_that_match(a, b):
    for each in (a, b):
        each.script("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN")
    a("UPDATE jobs SET state = 'a' WHERE priority = 1")
    assert b("UPDATE jobs SET state = 'b' WHERE priority = 2").affected == 1


def test_a_parent_cannot_go_while_its_child_is_uncommitted(a, b):
    a("CREATE TABLE runs (job INT, FOREIGN KEY (job) REFERENCES jobs (id))")
    a.script("BEGIN; INSERT INTO runs VALUES (1)")
    assert b.blocks("DELETE FROM jobs WHERE id = 1")
    a("COMMIT")
    assert b.error().code == 1451


def test_closing_a_session_releases_its_locks(a, b):
    a.script("SET autocommit = 0; LOCK TABLES jobs WRITE; DELETE FROM jobs")
    assert b.blocks("UPDATE jobs SET priority = 0")
    a.session.close()
    assert b.finish().affected == 3


def test_lock_tables_outlasts_commits_and_limits_its_holder(a, b):
    a.script("CREATE TABLE other (id INT); LOCK TABLES jobs READ; COMMIT")
    assert a.error("DELETE FROM jobs").code == 1099
    assert a.error("INSERT INTO other VALUES (1)").code == 1100
    assert b("SELECT COUNT(*) FROM jobs FOR SHARE") == [(3,)]
    assert b.blocks("DELETE FROM jobs WHERE id = 1")
    a("UNLOCK TABLES")
    assert b.finish().affected == 1


def test_a_schema_change_waits_for_writers_and_new_ones_wait_for_it(a, b, c):
    a.script("BEGIN; DELETE FROM jobs WHERE id = 1")
    assert b.blocks("ALTER TABLE jobs ADD COLUMN tries INT NOT NULL DEFAULT 5")
    assert c.blocks("INSERT INTO jobs (id) VALUES (4)")
    a.script("DELETE FROM jobs WHERE id = 2; COMMIT")
    b.finish()
    c.finish()
    assert a("SELECT id, tries FROM jobs ORDER BY id") == [(3, 5), (4, 5)]


@pytest.mark.parametrize("reads", [0, 3], ids=["uncached", "cached"])
def test_a_plain_read_waits_for_the_end_of_a_table_lock_for_writing(a, b, reads):
    a.script("CREATE TABLE pots (id INT PRIMARY KEY, n INT); CREATE TABLE notes (id INT)")
    a("INSERT INTO pots VALUES (1, 5), (2, 5)")
    for _ in range(reads):
        b("SELECT SUM(n) FROM pots")
    a.script("LOCK TABLES pots WRITE, notes READ; UPDATE pots SET n = 4 WHERE id = 1")
    assert a("SELECT SUM(n) FROM pots") == [(9,)]
    assert b("SELECT id FROM notes") == []
    assert b.blocks("SELECT SUM(n) FROM pots")
    a.script("UPDATE pots SET n = 6 WHERE id = 2; UNLOCK TABLES")
    assert b.finish() == [(10,)]


@pytest.mark.parametrize(
    ("source", "locks"),
    [("v", True), ("(SELECT * FROM d) AS v", False), ("(SELECT * FROM d FOR UPDATE) AS v", True)],
)
def test_a_locking_clause_reaches_into_a_view_but_not_a_derived_table(a, b, source, locks):
    a.script("CREATE TABLE d (id INT PRIMARY KEY); INSERT INTO d VALUES (1)")
    a.script("CREATE VIEW v AS SELECT * FROM d; BEGIN")
    assert a(f"SELECT * FROM {source} FOR UPDATE") == [(1,)]
    assert b.blocks("DELETE FROM d") == locks


def test_a_write_that_starts_again_after_a_wait_starts_its_variables_again(a, b):
    a.script("BEGIN; INSERT INTO jobs VALUES (12, 'new', 0, 'w')")
    b("SET @id = 10")
    rows = "(@id := @id + 1, 'new', 0, 'u'), (@id := @id + 1, 'new', 0, 'v')"
    assert b.blocks(f"INSERT INTO jobs VALUES {rows}")
    a("ROLLBACK")
    b.finish()
    assert b("SELECT id FROM jobs WHERE id > 10 ORDER BY id") == [(11,), (12,)]

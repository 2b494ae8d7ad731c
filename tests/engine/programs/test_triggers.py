import pytest

from noria.engine.database import Database
from tests.inline import Inline, Uploader

SCHEMA = """
    CREATE TABLE vote (id INT PRIMARY KEY, story INT);
    CREATE TABLE tally (story INT PRIMARY KEY, votes INT);
    INSERT INTO tally VALUES (1, 0), (2, 0);
    CREATE TRIGGER counted AFTER INSERT ON vote FOR EACH ROW
    UPDATE tally SET votes = votes + 1 WHERE story = NEW.story"""
VOTES = "SELECT votes FROM tally WHERE story = 1"


def test_what_a_trigger_writes_reaches_views_in_its_statements_commit(sql):
    sql.script(SCHEMA)
    assert sql.cached(VOTES) == [(0,)]
    before = sql.status("last_commit")
    sql("INSERT INTO vote VALUES (1, 1), (2, 1)")
    assert (sql(VOTES), sql.session.frame.served) == ([(2,)], "hit")
    assert sql.status("last_commit") == before + 1


def test_a_write_that_was_planned_earlier_follows_its_tables_triggers(sql):
    sql.script(SCHEMA)
    sql("INSERT INTO vote VALUES (?, 1)", 1)
    sql("DROP TRIGGER counted")
    sql("INSERT INTO vote VALUES (?, 1)", 2)
    assert sql(VOTES) == [(1,)]


def test_a_loaded_file_fires_triggers_and_is_undone_with_them(sql):
    sql.script(SCHEMA)
    sql.session.client = Uploader(lambda name: iter([b"1\t1\n2\t1\n"]))
    sql("LOAD DATA LOCAL INFILE 'votes' INTO TABLE vote")
    assert sql(VOTES) == [(2,)]


def test_a_body_is_bound_once(sql, monkeypatch):
    sql.script(SCHEMA)
    sql("INSERT INTO vote VALUES (1, 1)")
    monkeypatch.delattr("noria.sql.templates.bind_source")
    monkeypatch.delattr("noria.engine.programs.activation.parse_whole")
    sql("INSERT INTO vote VALUES (2, 1)")
    monkeypatch.undo()
    assert sql(VOTES) == [(2,)]


def test_programs_outlast_a_restart(tmp_path):
    sql = Inline(Database(tmp_path))
    sql.script(SCHEMA)
    sql("CREATE FUNCTION twice(n DECIMAL(4, 1)) RETURNS DECIMAL(4, 1) RETURN 2 * n")
    sql.database.close()
    sql = Inline(Database(tmp_path))
    sql("INSERT INTO vote VALUES (1, 1)")
    assert sql("SELECT twice(votes) FROM tally WHERE story = 1") == [(2,)]
    sql.script("DROP DATABASE test; CREATE DATABASE test")
    assert sql("SELECT * FROM information_schema.routines") == []
    sql.database.close()


def test_a_trigger_waits_for_a_lock_and_loses_no_update(a, b):
    a.script(SCHEMA)
    a.script("BEGIN; INSERT INTO vote VALUES (1, 1)")
    assert b.blocks("INSERT INTO vote VALUES (2, 2), (3, 1)")
    a("COMMIT")
    b.finish()
    assert a("SELECT votes FROM tally ORDER BY story") == [(2,), (1,)]


def test_a_statement_that_starts_again_fires_its_triggers_once(a, b):
    a.script(SCHEMA)
    a("CREATE TRIGGER summed BEFORE INSERT ON vote FOR EACH ROW SET @sum = @sum + NEW.id")
    a.script("BEGIN; INSERT INTO vote VALUES (5, 2)")
    b("SET @sum = 0")
    assert b.blocks("INSERT INTO vote VALUES (1, 1), (5, 1)")
    a("ROLLBACK")
    b.finish()
    assert (b("SELECT @sum"), b(VOTES)) == ([(6,)], [(2,)])


def test_a_trigger_reads_the_commit_that_its_statement_waited_for(a, b):
    a.script("""
        CREATE TABLE account (id INT PRIMARY KEY, n INT); INSERT INTO account VALUES (1, 0);
        CREATE TABLE entry (n INT); CREATE TRIGGER copied BEFORE UPDATE ON account FOR EACH ROW
        SET NEW.n = (SELECT COUNT(*) FROM entry);
        BEGIN; UPDATE account SET n = 0 WHERE id = 1; INSERT INTO entry VALUES (1)""")
    assert b.blocks("UPDATE account SET n = 0 WHERE id = 1")
    a("COMMIT")
    b.finish()
    assert b("SELECT n FROM account") == [(1,)]


@pytest.mark.parametrize("opening", ["DO 0", "BEGIN"])
def test_no_handler_in_a_trigger_catches_a_deadlock(a, b, opening):
    a.script(SCHEMA + "; DROP TRIGGER counted")
    a("""CREATE TRIGGER counted AFTER INSERT ON vote FOR EACH ROW BEGIN
        DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END;
        UPDATE tally SET votes = votes + 1 WHERE story = 1;
        DO GET_LOCK('gate', 9);
        UPDATE tally SET votes = votes + 1 WHERE story = 2; END""")
    gate = type(a)(a.session.shared)
    gate("DO GET_LOCK('gate', 0)")
    a.script("BEGIN; UPDATE tally SET votes = 7 WHERE story = 2")
    b(opening)
    assert b.blocks("INSERT INTO vote VALUES (1, 1)")
    assert a.blocks("UPDATE tally SET votes = votes + 7 WHERE story = 1")
    gate("DO RELEASE_LOCK('gate')")
    assert b.error().code == 1213
    a.finish()
    a("COMMIT")
    assert (b("SELECT * FROM vote"), b("SELECT votes FROM tally")) == ([], [(7,), (7,)])


def test_a_triggers_subquery_sees_what_was_committed_after_the_snapshot(a, b):
    a("CREATE TABLE line (id INT PRIMARY KEY, position INT)")
    a(
        "CREATE TRIGGER numbered BEFORE INSERT ON line FOR EACH ROW "
        "SET NEW.position = (SELECT COALESCE(MAX(position), 0) + 1 FROM line)"
    )
    a("BEGIN")
    a("SELECT * FROM line")
    b("INSERT INTO line (id) VALUES (1)")
    a("INSERT INTO line (id) VALUES (2), (3)")
    a("COMMIT")
    assert b("SELECT position FROM line") == [(1,), (2,), (3,)]


def test_lock_tables_also_locks_what_triggers_and_cascades_use(a, b):
    a.script(SCHEMA)
    a.script("""
        CREATE TABLE log (story INT); CREATE TABLE weight (n INT); CREATE TABLE other (n INT);
        CREATE TABLE reason (vote INT, FOREIGN KEY (vote) REFERENCES vote (id) ON DELETE CASCADE);
        CREATE FUNCTION weighed() RETURNS INT RETURN (SELECT COUNT(*) FROM weight);
        CREATE PROCEDURE note(story INT) INSERT INTO log VALUES (story + weighed());
        CREATE TRIGGER noted AFTER UPDATE ON tally FOR EACH ROW CALL note(NEW.story)""")
    for statement in [
        *(f"SELECT * FROM {table}" for table in ("tally", "log", "reason")),
        "INSERT INTO weight VALUES (1)",
    ]:
        a("LOCK TABLES vote WRITE")
        assert b("SELECT COUNT(*) FROM other, weight") == [(0,)]
        assert b.blocks(statement)
        a("UNLOCK TABLES")
        b.finish()
    a("LOCK TABLES vote READ")
    assert b("UPDATE tally SET votes = 5").affected == 2

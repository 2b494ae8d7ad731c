from types import SimpleNamespace

import pytest

from noria.errors import SqlError


def test_use_needs_a_database_that_exists(root):
    assert root.code("USE nowhere") == 1049
    assert root.value("SELECT DATABASE()") == "shop"
    assert "COLUMNS" in root("USE INFORMATION_SCHEMA", "SHOW TABLES LIKE 'COL%'")[2]


def test_do_runs_its_expressions(root):
    assert root("DO @a := 2, @b := @a + 1", "SELECT @b") == [(3,)]


def test_a_named_statement_runs_with_user_variables(root):
    root("CREATE TABLE t (name TEXT)", "PREPARE add_one FROM 'INSERT INTO t VALUES (?)'")
    root("SET @name = 'it''s ?', @sql = 'SELECT name, ''?'' FROM t'", "EXECUTE Add_One USING @name")
    assert root("PREPARE s FROM @sql", "EXECUTE s") == [("it's ?", "?")]
    assert root.code("EXECUTE add_one") == 1210
    root("DEALLOCATE PREPARE s")
    assert root.code("EXECUTE s") == root.code("DROP PREPARE s") == 1243


def test_prepare_refuses_what_cannot_run(root):
    assert root.code("PREPARE s FROM 'SELECT * FROM missing'") == 1146
    assert root.code("PREPARE s FROM 'SELECT * FROM missing WHERE id = ?'") == 1146
    assert root.code("PREPARE s FROM 'EXECUTE s'") == 1295
    assert root.code("PREPARE s FROM '/*!50000 EXECUTE s */'") == 1295


def test_flush_refuses_a_lock_that_it_would_not_take(root):
    assert root("FLUSH /*!40101 LOCAL */ TABLES", "FLUSH PRIVILEGES, STATUS") is None
    assert root.code("FLUSH TABLES t FOR EXPORT") == 1235


def test_kill_query_ends_the_statement_that_processlist_shows(root, log_in):
    other = log_in()
    root("DO GET_LOCK('x', 0)")
    resume = other.start("SELECT GET_LOCK('x', -1)")
    [row] = [row for row in root("SHOW FULL PROCESSLIST") if row[0] == other.session.id]
    assert (row[1], row[4], row[7]) == ("root", "Query", "SELECT GET_LOCK('x', -1)")
    root(f"KILL QUERY {row[0]}")
    with pytest.raises(SqlError, match="1317"):
        resume()
    assert other.value("SELECT 1") == 1


def test_kill_disconnects(root, log_in):
    other, closed = log_in(), []
    other.session.client = SimpleNamespace(disconnect=lambda: closed.append(True))
    root(f"KILL {other.session.id}")
    assert closed == [True]
    assert root.code("KILL 99999") == 1094


def test_a_named_lock_is_counted_and_passed_on(root, log_in):
    other = log_in()
    assert root("SELECT GET_LOCK('job', 0), GET_LOCK('JOB', 0)") == [(1, 1)]
    assert other("SELECT GET_LOCK('job', 0), RELEASE_LOCK('job'), RELEASE_LOCK('none')") == [
        (0, 0, None)
    ]
    resume = other.start("SELECT GET_LOCK('job', -1)")
    assert root("SELECT RELEASE_LOCK('job'), IS_USED_LOCK('job')") == [(1, root.session.id)]
    root.session.close()
    assert resume() == [(1,)]


def test_named_locks_that_wait_for_each_other_are_a_deadlock(root, log_in):
    other = log_in()
    root("DO GET_LOCK('a', 0)")
    other("DO GET_LOCK('b', 0)")
    resume = other.start("SELECT GET_LOCK('a', -1)")
    assert root.code("SELECT GET_LOCK('b', -1)") == 3058
    assert root.value("SELECT RELEASE_ALL_LOCKS()") == 1
    assert resume() == [(1,)]

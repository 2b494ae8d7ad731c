from contextlib import closing
from random import Random
from time import sleep

import pytest

from noria.engine.database import Database
from noria.engine.history import purging
from noria.errors import SqlError
from tests.inline import Inline

PURGE = "PURGE BINARY LOGS BEFORE NOW()"
COMMITS = "SELECT DISTINCT commit FROM information_schema.noria_changes"
# Random, so that compression leaves it as it is.
SECRET = Random(0).randbytes(24).hex()


class Sleeper(Inline):
    """A purge waits for the thread that compacts the files."""

    def wait(self, signal, timeout):
        sleep(timeout)


@pytest.fixture
def four_commits(sql):
    sql.script("CREATE TABLE t (id INT); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    assert sql(COMMITS) == [(1,), (2,), (3,), (4,)]


def files_with_secret(path):
    files = (file for file in path.rglob("*") if file.is_file())
    return [file.name for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize("flushed", [False, True])
@pytest.mark.parametrize(
    "removal",
    [
        "DROP TABLE t",
        "DROP DATABASE test",
        "TRUNCATE t",
        "DELETE FROM t",
        "UPDATE t SET s = ''",
        "ALTER TABLE t DROP s",
        "ALTER TABLE t DROP s; UPDATE t SET n = 8",
    ],
)
def test_what_was_removed_is_then_in_no_file(tmp_path, removal, flushed):
    with closing(Database(tmp_path)) as database:
        sql = Sleeper(database)
        sql.script(f"""
            CREATE TABLE kept (id INT); INSERT INTO kept VALUES (1);
            CREATE TABLE t (id INT PRIMARY KEY, s VARBINARY(99), n INT, KEY (s));
            INSERT INTO t VALUES (1, '{SECRET}', 7)""")
        if flushed:
            sql(PURGE)
        sql.script(removal)
        assert files_with_secret(tmp_path)
        sql(PURGE)
        assert sql("SHOW WARNINGS") == sql(COMMITS) == files_with_secret(tmp_path) == []
        if "DATABASE" not in removal:
            sql("INSERT INTO kept VALUES (2)")
            assert sql("SELECT id FROM kept") == [(1,), (2,)]
        if "DROP s" in removal:
            assert sql("SELECT id, n DIV 7 FROM t") == [(1, 1)]


@pytest.mark.usefixtures("four_commits")
def test_it_stops_before_a_commit_or_a_time(sql):
    sql("PURGE BINARY LOGS BEFORE NOW() - INTERVAL 1 DAY")
    sql("PURGE BINARY LOGS TO '2'")
    assert sql(COMMITS) == [(2,), (3,), (4,)]
    sql("SELECT time INTO @time FROM information_schema.noria_changes WHERE commit = 4")
    sql("PURGE BINARY LOGS BEFORE @time")
    assert sql(COMMITS) == [(4,)]


@pytest.mark.usefixtures("four_commits")
@pytest.mark.parametrize("holder", ["transaction", "backup"])
def test_what_is_still_needed_stays_with_a_warning(sql, memory_database, monkeypatch, holder):
    monkeypatch.setattr(purging, "PATIENCE_SECONDS", 0)
    reader = Inline(memory_database)
    if holder == "transaction":
        reader.script("BEGIN; SELECT * FROM t")
    else:
        memory_database.store.log.shipped = 4
    sql("DELETE FROM t")
    sql(PURGE)
    assert [code for _, code, _ in sql("SHOW WARNINGS")] == [1867]
    assert sql(COMMITS) == [(5,)]
    assert len(reader("SELECT * FROM t")) == (2 if holder == "transaction" else 0)


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        ("PURGE BINARY LOGS TO 'binlog.000001'", 1373),
        ("PURGE BINARY LOGS TO '99'", 1373),
        ("PURGE BINARY LOGS BEFORE 'soon'", 1292),
        ("PURGE BINARY LOGS BEFORE NULL", 1292),
        ("PURGE BINARY LOGS", 1064),
    ],
)
def test_a_bad_target_purges_nothing(sql, statement, code):
    with pytest.raises(SqlError, match=str(code)):
        sql(statement)
    assert sql(COMMITS) == [(1,)]


def test_it_needs_super(sql, memory_database):
    sql("CREATE USER ann")
    with pytest.raises(SqlError, match=r"1227.*SUPER"):
        memory_database.connect(sql, "ann@%").execute(PURGE.encode())

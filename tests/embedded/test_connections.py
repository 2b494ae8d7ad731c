import gc
import subprocess
import sys
import weakref
from contextlib import closing

import pytest

import noria


def votes(db):
    return db.execute("SELECT COUNT(*) FROM votes").fetchone()[0]


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.stderr == ""
    return done.stdout.split()


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO votes VALUES (3, 1)",
        "/* why */ DELETE FROM votes",
        "SELECT * FROM votes FOR UPDATE",
        "SAVEPOINT here",
    ],
)
def test_a_transaction_opens_at_the_first_write(db, other, sql):
    db.autocommit = False
    assert votes(db) == 2
    assert not db.in_transaction
    db.execute(sql)
    assert db.in_transaction
    assert votes(other) == 2
    db.rollback()
    assert (votes(db), db.in_transaction) == (2, False)


def test_with_commits_or_rolls_back(db, other):
    db.autocommit = False
    with db:
        db.executemany("INSERT INTO votes VALUES (?, 1)", [(3,)])
        assert votes(other) == 2
    with pytest.raises(ZeroDivisionError), db:
        db.execute("DELETE FROM votes")
        raise ZeroDivisionError
    assert votes(db) == votes(other) == 3


def test_transaction_blocks_nest(db, other):
    with db.transaction():
        db.execute("INSERT INTO votes VALUES (3, 1)")
        with pytest.raises(ZeroDivisionError), db.transaction():
            db.execute("DELETE FROM votes")
            raise ZeroDivisionError
        assert votes(other) == 2
    assert votes(other) == 3


def test_connections_to_a_directory_share_it_and_the_last_releases_it(tmp_path):
    first, second = noria.connect(tmp_path / "d"), noria.connect(f"{tmp_path}/x/../d")
    first.execute("CREATE TABLE votes (id INT)")
    first.execute("INSERT INTO votes VALUES (1)")
    first.commit()
    first.execute("INSERT INTO votes VALUES (2)")
    first.close()
    assert votes(second) == 1
    script = """
import noria, sys
try:
    print(*noria.connect(sys.argv[1]).execute("SELECT * FROM votes").fetchall())
except noria.OperationalError as error:
    print(error.code)
"""
    assert python(script, tmp_path / "d") == ["1015"]
    second.close()
    assert python(script, tmp_path / "d") == ["(1,)"]


def test_a_commit_is_synced_before_it_returns(tmp_path):
    with closing(noria.connect(tmp_path, autocommit=True)) as db:
        store = db._link.instance.database.store
        for sql in ("CREATE TABLE votes (id INT)", "INSERT INTO votes VALUES (1)"):
            before = store.last_commit
            db.execute(sql)
            assert store.synced == store.last_commit > before


def test_a_forked_child_cannot_use_its_parents_connection(tmp_path):
    script = """
import noria, os, sys, warnings
warnings.simplefilter("ignore", DeprecationWarning)
db = noria.connect(sys.argv[1], autocommit=True)
db.execute("CREATE TABLE t (id INT)")
rows = db.view("SELECT COUNT(*) FROM t")
rows()
if not os.fork():
    try:
        rows()
    except noria.InterfaceError:
        print("refused")
    db.close()
    sys.exit()
os.wait()
db.execute("INSERT INTO t VALUES (1)")
print(rows()[0][0])
"""
    assert python(script, tmp_path) == ["refused", "1"]


def test_a_connection_that_is_collected_rolls_back(db):
    forgotten = db.new_connection()
    forgotten.execute("BEGIN")
    forgotten.execute("DELETE FROM votes")
    del forgotten
    assert db.execute("DELETE FROM votes").rowcount == 2


def test_databases_in_memory_are_private(db):
    with closing(noria.connect(":memory:", database="app")) as fresh:
        assert fresh.execute("SELECT DATABASE()").fetchone() == ("app",)
        assert ("main",) not in fresh.execute("SHOW DATABASES")


def test_bad_options_are_refused(tmp_path):
    with pytest.raises(noria.ProgrammingError, match="not a size"):
        noria.connect(memory="lots")
    (tmp_path / "file").write_text("")
    with pytest.raises(noria.OperationalError):
        noria.connect(tmp_path / "file")


def test_files_are_loaded_only_if_that_was_allowed(db, tmp_path):
    (tmp_path / "rows").write_text("5\t1\n6\t1\n")
    load = "LOAD DATA LOCAL INFILE ? INTO TABLE votes"
    with pytest.raises(noria.DatabaseError):
        db.execute(load, (str(tmp_path / "rows"),))
    with closing(noria.connect(local_infile=True)) as allowed:
        allowed.execute("CREATE TABLE votes (user INT, story INT)")
        with pytest.raises(noria.OperationalError, match="absent"):
            allowed.execute(load, (str(tmp_path / "absent"),))
        assert allowed.execute(load, (str(tmp_path / "rows"),)).rowcount == 2


def test_importing_a_layer_does_not_import_the_engine():
    script = "import sys; from noria import errors; print('noria.engine' in sys.modules)"
    assert python(script) == ["False"]


@pytest.mark.parametrize("sql", ["SELECT vote(?)", "DO vote(?)", "SET @a = vote(?)"])
def test_a_stored_function_opens_a_transaction_only_when_it_writes(db, sql):
    db.execute("""CREATE FUNCTION vote(n INT) RETURNS INT BEGIN
        IF n THEN INSERT INTO votes VALUES (n, 3); END IF;
        RETURN (SELECT COUNT(*) FROM votes); END""")
    db.autocommit = False
    db.execute(sql, (0,))
    assert not db.in_transaction
    db.execute(sql, (1,))
    db.rollback()
    assert db.execute("SELECT * FROM votes WHERE story = 3").fetchall() == []


def test_a_closed_database_is_freed_though_the_collector_does_not_see_its_entries():
    with closing(noria.connect(":memory:", autocommit=True)) as db:
        database = weakref.ref(db._link.instance.database)
        db.execute("CREATE TABLE votes (story INT)")
        assert [votes(db) for _ in range(3)] == [0] * 3
    with closing(noria.connect(":memory:")) as db:
        db.execute("SELECT 1")  # a thread remembers its last statement
    for _ in range(3):
        gc.collect()
    assert database() is None

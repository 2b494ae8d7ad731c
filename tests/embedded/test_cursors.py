import pickle

import pytest

import noria

MANY = 3000


def ids(db):
    return [id for (id,) in db.execute("SELECT id FROM stories ORDER BY id")]


@pytest.fixture
def large(db):
    db.executemany("INSERT INTO votes VALUES (?, 2)", [(user,) for user in range(MANY)])
    return "SELECT user FROM votes WHERE story = 2 AND RAND() >= 0"


def test_the_module_has_the_names_of_pep_249():
    assert (noria.apilevel, noria.threadsafety, noria.paramstyle) == ("2.0", 2, "qmark")
    assert issubclass(noria.IntegrityError, noria.DatabaseError)
    assert issubclass(noria.DatabaseError, noria.Error)
    assert noria.TimestampFromTicks(86400).time() == noria.TimeFromTicks(86400)
    assert all(hasattr(noria, name) for name in dir(noria))
    assert not hasattr(noria, "Missing")


@pytest.mark.parametrize("run", range(1, 4))
def test_a_cursor_is_the_same_on_a_miss_and_on_a_hit(db, run):
    for _ in range(run):
        cursor = db.execute("SELECT id, title FROM stories WHERE id > ? ORDER BY id", [0])
    assert cursor.rowcount == 3
    assert [column[:2] for column in cursor.description] == [
        ("id", noria.NUMBER),
        ("title", noria.STRING),
    ]
    assert cursor.fetchone() == (1, "one")
    assert cursor.fetchmany() == [(2, "two")]
    assert cursor.fetchall() == [(3, "three")]
    assert (cursor.fetchone(), cursor.fetchmany(5), list(cursor)) == (None, [], [])


def test_a_write_has_a_count_and_an_id_but_no_rows(db):
    cursor = db.execute("INSERT INTO stories (title) VALUES (?)", ("four",))
    assert (cursor.rowcount, cursor.lastrowid, cursor.description) == (1, 4, None)
    with pytest.raises(noria.ProgrammingError):
        cursor.fetchall()


@pytest.mark.parametrize(
    ("sql", "kind", "code", "sqlstate"),
    [
        ("SELEC 1", noria.ProgrammingError, 1064, "42000"),
        ("SELECT * FROM absent", noria.ProgrammingError, 1146, "42S02"),
        ("SELECT 1; SELECT 2", noria.ProgrammingError, 1064, "42000"),
        ("INSERT INTO votes VALUES (1, 1)", noria.IntegrityError, 1062, "23000"),
        ("INSERT INTO stories (id) VALUES (9)", noria.IntegrityError, 1364, "HY000"),
        ("INSERT INTO votes VALUES (1e12, 1)", noria.DataError, 1264, "22003"),
        ("XA START 'x'", noria.NotSupportedError, 1235, "42000"),
    ],
)
def test_an_error_has_its_class_and_number(db, sql, kind, code, sqlstate):
    with pytest.raises(kind) as caught:
        db.execute(sql)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.args[0], error.code, error.sqlstate) == (code, code, sqlstate)


def test_what_is_closed_cannot_be_used(db, story_sql):
    story, cursor = db.view(story_sql), db.execute(story_sql, (1,))
    with db.cursor() as closed:
        closed.execute(story_sql, (1,))
    with pytest.raises(noria.InterfaceError):
        closed.execute(story_sql, (1,))
    db.close()
    db.close()
    for use in (db.cursor, db.commit, cursor.fetchone, lambda: story(1)):
        with pytest.raises(noria.InterfaceError):
            use()


def test_rows_can_have_names(db, story_sql):
    db.named_rows = True
    story = db.view(story_sql)
    for row in (story(1)[0], story(1)[0], db.execute(story_sql, (1,)).fetchone()):
        assert (row.title, row.count, row["count"], row[0]) == ("one", 2, 2, "one")
        assert row == ("one", 2)
        assert dict(pickle.loads(pickle.dumps(row))) == {"title": "one", "count": 2}
    assert db.view(story_sql, named_rows=False)(1)[0].__class__ is tuple


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO stories VALUES (?, ?)",
        "INSERT INTO stories (id, title) VALUES (?, UPPER(?))",
        "INSERT INTO stories SET id = ?, title = ?",
    ],
)
@pytest.mark.parametrize("in_transaction", [False, True])
def test_executemany_writes_all_rows_or_none(db, sql, in_transaction):
    if in_transaction:
        db.execute("BEGIN")
    assert db.executemany(sql, ((id, "a") for id in (4, 5))).rowcount == 2
    with pytest.raises(noria.IntegrityError):
        db.executemany(sql, [(6, "a"), (1, "a")])
    assert db.in_transaction == in_transaction
    assert ids(db) == [1, 2, 3, 4, 5]


def test_executemany_keeps_each_rows_parameters_apart(db):
    upsert = "INSERT INTO stories VALUES (?, 'x') ON DUPLICATE KEY UPDATE title = ?"
    db.executemany(upsert, [(1, "a"), (2, "b")])
    db.executemany("INSERT INTO stories VALUES (?, 'c'), (?, ?)", [(4, 5, "d"), (6, 7, "e")])
    titles = [title for (title,) in db.execute("SELECT title FROM stories ORDER BY id")]
    assert titles == ["a", "b", "three", "c", "d", "c", "e"]
    assert db.executemany("DELETE FROM stories WHERE id = ?", []).rowcount == 0
    rows = db.execute("SELECT id FROM stories")
    assert db.executemany("DELETE FROM stories WHERE id = ?", rows).rowcount == 7
    with pytest.raises(noria.ProgrammingError):
        db.executemany("SELECT ?", [(1,)])


def test_a_streamed_result_keeps_its_snapshot(db, other, large):
    cursor = db.execute(large)
    assert (cursor.fetchone(), cursor.rowcount) == ((0,), -1)
    other.execute("DELETE FROM votes")
    assert cursor.fetchall() == [(user,) for user in range(1, MANY)]
    assert cursor.rowcount == MANY


def test_a_streamed_result_outlives_the_next_statement(db, large):
    seen = []
    for (user,) in db.execute(large):
        seen.append(user)
        if user % 1000 == 0:
            db.execute("DELETE FROM votes WHERE user > ?", (user,))
    assert seen == list(range(MANY))


def test_a_stream_that_is_dropped_or_closed_lets_go(db, other, large):
    db.execute(large).fetchone()
    with db.execute(large) as cursor:
        cursor.fetchone()
    assert not db._link.instance.database.store.log.holds
    assert ids(db) == [1, 2, 3]


def test_a_streams_late_error_goes_to_its_own_cursor(db, large):
    overflow = f"user + {2**63 - 2500}"
    cursor = db.execute(large.replace("SELECT user", f"SELECT {overflow}"))
    assert ids(db) == [1, 2, 3]
    with pytest.raises(noria.DataError):
        cursor.fetchall()


def test_a_deeply_nested_query_runs(db):
    assert db.execute("SELECT " + "(1 + " * 100 + "0" + ")" * 100).fetchone() == (100,)


def test_a_cached_read_leaves_its_warnings(db):
    view = db.view("SELECT 1 / (id - 1) FROM stories WHERE id = ?")
    for _ in range(3):
        for id, codes in ((1, [1365]), (2, [])):
            view(id)
            assert [code for _, code, _ in db.execute("SHOW WARNINGS")] == codes


def test_callproc_gives_out_parameters_and_nextset_each_result(db):
    db.execute("""CREATE PROCEDURE p(n INT, INOUT s TEXT, OUT half DECIMAL(3, 1)) BEGIN
        SELECT title FROM stories WHERE id = n; SELECT s;
        IF n = 3 THEN SIGNAL SQLSTATE '45000'; END IF;
        SET s = CONCAT(s, '?'), half = n / 2; END""")
    cursor = db.cursor()
    assert cursor.callproc("p", (1, "it's", None)) == (1, "it's?", 0.5)
    assert (cursor.fetchall(), cursor.nextset()) == ([("one",)], True)
    assert (cursor.fetchall(), cursor.nextset()) == ([("it's",)], None)
    with pytest.raises(noria.DatabaseError, match="user-defined"):
        cursor.execute("CALL p(3, @s, @half)")


def test_a_hit_leaves_no_result_of_an_earlier_call(db):
    db.execute("CREATE PROCEDURE p() BEGIN SELECT 1; SELECT 2; END")
    cursor = db.cursor()
    for sql in ["SELECT * FROM votes"] * 3 + ["CALL p()", "SELECT * FROM votes"]:
        cursor.execute(sql)
    assert cursor.nextset() is None

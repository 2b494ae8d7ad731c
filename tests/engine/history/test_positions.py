"""A position resumes only in the history that gave it."""

import shutil
from contextlib import closing

import pytest

import noria
from noria.errors import SqlError

QUERY = "SELECT id FROM t"


def insert(connection, ids):
    for id in ids:
        connection.execute("INSERT INTO t VALUES (?)", [id])


def made(path):
    connection = noria.connect(path, autocommit=True)
    connection.execute("CREATE TABLE t (id INT PRIMARY KEY)")
    return connection


def position(connection):
    with connection.view(QUERY).subscribe() as subscription:
        return next(subscription).commit


def first_change(connection, **start):
    with connection.view(QUERY).subscribe(**start) as subscription:
        return next(batch.changes for batch in subscription if batch.changes)


def test_a_copy_takes_positions_from_before_it_was_made_and_no_later_ones(tmp_path):
    with closing(made(tmp_path / "original")) as original:
        shared = position(original)
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    both = [noria.connect(tmp_path / name, autocommit=True) for name in ("original", "copy")]
    for id, connection in enumerate(both):
        insert(connection, [id, 10])
    for id, connection in enumerate(both):
        assert first_change(connection, after=shared) == [((id,), 1)]
        with pytest.raises(noria.Error, match="not a position in this database's history"):
            first_change(connection, after=position(both[1 - id]))
    for connection in both:
        connection.close()


def test_a_database_that_was_made_again_takes_none(tmp_path):
    with closing(made(tmp_path / "first")) as first, closing(made(tmp_path / "second")) as second:
        insert(second, [1])
        with pytest.raises(noria.Error, match="history"):
            first_change(second, after=position(first))


def test_a_commits_number_is_not_taken_for_a_position(sql, subscribe):
    sql("CREATE TABLE t (id INT PRIMARY KEY)")
    commit = sql.status("last_commit")
    sql("INSERT INTO t VALUES (1)")
    with pytest.raises(SqlError, match=r"1236.*history"):
        sql(f"SUBSCRIBE AFTER {commit} {QUERY}")
    subscriber = subscribe(f"SUBSCRIBE AFTER COMMIT {commit} {QUERY}")
    assert subscriber.drain()[:2] == [(commit, []), (commit + 1, [((1,), 1)])]


def test_the_last_position_outlasts_a_purge(tmp_path):
    with closing(made(tmp_path)) as connection:
        early = position(connection)
        insert(connection, [1])
        last = position(connection)
        connection.execute("PURGE BINARY LOGS BEFORE NOW()")
    with closing(noria.connect(tmp_path, autocommit=True)) as connection:
        insert(connection, [2])
        assert first_change(connection, after=last) == [((2,), 1)]
        with pytest.raises(noria.Error, match="no longer reaches"):
            first_change(connection, after=early)

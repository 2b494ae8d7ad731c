from contextlib import closing

import pytest

from noria.engine.database import Database
from noria.errors import SqlError
from noria.storage.secondary import SecondaryStore, changes_in
from tests.inline import Inline


@pytest.fixture
def writer(tmp_path):
    with closing(Database(tmp_path / "data")) as database:
        yield database


@pytest.fixture
def sql(writer):
    run = Inline(writer)
    run("CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    run("INSERT INTO t VALUES (1, 10), (2, 20)")
    return run


@pytest.fixture
def secondary(sql, writer, tmp_path):
    with closing(SecondaryStore(writer.store.path, tmp_path / "notes")) as store:
        yield store


def test_it_stands_still_until_it_is_advanced(sql, writer, secondary):
    [table] = writer.catalog.tables()
    sql("DELETE FROM t WHERE id = 1")
    assert (secondary.last_commit, secondary.row_count(table.id)) == (
        writer.store.last_commit - 1,
        2,
    )
    [record] = secondary.advance(writer.store.last_commit)
    assert (record.commit, secondary.row_count(table.id)) == (writer.store.last_commit, 1)


def test_a_run_of_commits_comes_at_the_tables_new_width(sql, writer, secondary):
    sql("UPDATE t SET n = 11 WHERE id = 1")
    sql("INSERT INTO t VALUES (3, 30)")
    sql("DELETE FROM t WHERE id > 1")
    sql("ALTER TABLE t ADD extra INT DEFAULT 7")
    sql("UPDATE t SET n = 12")
    [table] = writer.catalog.tables()
    records = secondary.advance(writer.store.last_commit)
    changes = changes_in([record.body for record in records], table)
    assert changes[:2] == [((1, 10, 7), (1, 11, 7)), (None, (3, 30, 7))]
    assert changes[-1] == ((1, 11, 7), (1, 12, 7))


def test_it_refuses_to_commit(secondary):
    with pytest.raises(SqlError, match="only the writer"):
        secondary.commit({}, "root")

"""No client sees a commit that a power cut could take back, and no hit waits for the disk."""

import math
from random import Random
from unittest.mock import patch

import pytest

from noria.dataflow import state
from noria.engine.database import Database
from tests.engine.interleaving import Client

BY_ID = "SELECT n FROM t WHERE id = {}"


class Durable(Client):
    @property
    def must_wait(self):
        """Whether a server would hold its reply back until the next sync."""
        return self.session.last_commit > self.session.shared.store.synced


@pytest.fixture
def store(database):
    return database.store


@pytest.fixture
def database(tmp_path):
    database = Database(tmp_path)
    database.set_root_password("")
    yield database
    database.close()


@pytest.fixture
def writer(database):
    writer = Durable(database)
    writer.script("CREATE DATABASE d; USE d; CREATE TABLE t (id INT PRIMARY KEY, n INT)")
    writer.script("CREATE TABLE other (id INT PRIMARY KEY); INSERT INTO t VALUES (1, 10), (2, 20)")
    database.store.sync()
    return writer


@pytest.fixture
def reader(database, writer):
    reader = Durable(database)
    reader.script(f"USE d; {BY_ID.format(1)}; {BY_ID.format(1)}")
    return reader


def test_a_hit_gives_the_old_row_until_the_sync_and_the_new_one_after(writer, reader, store):
    writer("UPDATE t SET n = 11 WHERE id = 1")
    assert (reader(BY_ID.format(1)), reader.session.frame.served) == ([(10,)], "hit")
    assert not reader.must_wait
    store.sync()
    assert reader(BY_ID.format(1)) == [(11,)]


def test_a_cached_reply_is_admitted_only_while_it_is_the_published_one(writer, reader, store):
    replies = reader.session.context.replies("test")
    result = reader.session.execute(BY_ID.format(1).encode())
    replies.keep(reader.session, b"request", b"ten", result)
    writer("UPDATE t SET n = 11 WHERE id = 1")
    assert reader.session.admit(replies[b"request"])
    store.sync()
    assert not reader.session.admit(replies[b"request"])


def test_an_uncached_read_sees_the_published_rows_with_no_wait(writer, reader):
    writer("INSERT INTO t VALUES (3, 30)")
    assert (reader("SELECT SUM(n) FROM t"), reader.must_wait) == ([(30,)], False)


def test_a_miss_waits_for_a_quick_disk_only_if_its_own_rows_have_changed(writer, reader, store):
    store.sync_seconds = 0
    writer("INSERT INTO other VALUES (1)")
    writer("INSERT INTO t VALUES (3, 30)")
    assert (reader(BY_ID.format(2)), reader.must_wait) == ([(20,)], False)
    assert reader.session.frame.served == "miss"
    assert (reader(BY_ID.format(3)), reader.must_wait) == ([(30,)], True)


QUERIES = [
    "SELECT id, n FROM t WHERE id = {}",
    "SELECT COUNT(*), SUM(id) FROM t WHERE n = {}",
    "SELECT id FROM t WHERE n = {} ORDER BY id DESC LIMIT 2",
    "SELECT id FROM t WHERE id BETWEEN {0} AND {0} + 2 ORDER BY id",
    "SELECT o.id, COUNT(t.id) FROM other o LEFT JOIN t ON n = o.id WHERE o.id = {} GROUP BY o.id",
]


@pytest.mark.parametrize("seed", range(6))
def test_a_read_gives_the_rows_of_a_commit_that_it_may_show(writer, reader, store, seed):
    random = Random(seed)
    writer("CREATE INDEX n ON t (n)")
    with patch.object(state, "FEW_ROWS", seed % 3):
        for _ in range(300):
            id, n = random.randrange(9), random.randrange(4)
            if random.random() < 0.15:
                store.sync()
            store.sync_seconds = 0
            writes = f"REPLACE INTO t VALUES ({id}, {n})", f"DELETE FROM t WHERE id = {id}"
            writer(random.choice([*writes, f"REPLACE INTO other VALUES ({n})", "DO 0", "DO 0"]))
            if random.random() < 0.05:
                writer("FLUSH CACHES")
            query = random.choice(QUERIES).format(random.randrange(5))
            rows = reader(query)
            assert rows == list(reader.session.query(query).rows)
            reader.session.last_commit = 0


def test_a_snapshot_begins_at_the_commit_of_its_first_answer(writer, reader, store):
    writer("UPDATE t SET n = n + 1")
    reader("BEGIN")
    assert reader(BY_ID.format(1)) == [(10,)]
    store.sync()
    assert reader(BY_ID.format(2)) == [(20,)]


@pytest.mark.parametrize("begin", ["DO 0", "BEGIN"])
def test_a_duplicate_key_is_reported_after_the_sync(writer, reader, begin):
    writer("INSERT INTO t VALUES (3, 30)")
    reader(begin)
    assert not reader.must_wait
    assert (reader.error("INSERT INTO t VALUES (3, 0)").code, reader.must_wait) == (1062, True)


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("DELETE FROM t", "SELECT * FROM t FOR SHARE"),
        ("DELETE FROM t", "SELECT TABLE_ROWS FROM information_schema.TABLES"),
        ("DELETE FROM t", "SHOW TABLE STATUS"),
        ("CREATE TABLE u (id INT)", "SELECT * FROM u"),
    ],
)
def test_whatever_else_shows_a_commit_waits_for_it(writer, reader, write, read):
    writer(write)
    reader("BEGIN")
    reader(read)
    assert reader.must_wait


@pytest.mark.parametrize("seconds", [60, math.inf], ids=["slow", "failed"])
def test_a_miss_does_not_wait_for_a_bad_disk(writer, reader, store, seconds):
    writer("INSERT INTO t VALUES (3, 30)")
    store.sync_seconds = seconds
    assert (reader(BY_ID.format(3)), reader.must_wait) == ([], False)


def test_a_sync_in_the_middle_of_a_group_publishes_none_of_it(database, store, writer, reader):
    before = store.published
    database.begin_group()
    writer.script("UPDATE t SET n = 11 WHERE id = 1")
    store.sync()
    writer.script("UPDATE t SET n = 10 WHERE id = 1")
    database.end_group()
    assert store.published == before
    store.sync()
    assert store.published == before + 2

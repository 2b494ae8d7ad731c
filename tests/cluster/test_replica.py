"""A reader's copy beside the writer's, in one process, so that each step can be chosen."""

import random
from contextlib import closing
from functools import partial
from tempfile import TemporaryFile

import pytest

from noria.cluster.workers import feed
from noria.cluster.workers.board import PUBLISHED, Board
from noria.cluster.workers.replica import Replica
from noria.engine.database import Database
from noria.storage.secondary import SecondaryStore
from tests.inline import Inline


class Pair:
    def __init__(self, writer, board, notes):
        self.writer, self.unsynced = writer, Inline(writer)
        self.write("CREATE TABLE t (id INT PRIMARY KEY, n INT, s TEXT, KEY (n), FULLTEXT (s))")
        self.write("INSERT INTO t VALUES (1, 10, 'apple'), (2, 20, 'pear')")
        writer.store.log.on_append = board.feed.add
        writer.store.on_publish = partial(board.slots.__setitem__, PUBLISHED)
        self.write("UPDATE t SET s = 'plum' WHERE id = 2")
        self.store = SecondaryStore(writer.store.path, notes)
        reader = Database(writer.store.path, store=self.store, cache_folder=notes)
        self.read, self.replica = Inline(reader), Replica(reader, self.store, board)

    def write(self, text):
        result = self.unsynced(text)
        self.writer.store.sync()
        return result

    def advance(self):
        self.replica.advance(self.read.session)


@pytest.fixture
def pair(tmp_path):
    with closing(Database(tmp_path / "data")) as writer, TemporaryFile() as file:
        pair = Pair(writer, Board(file.fileno(), 1), tmp_path / "notes")
        with closing(pair.store):
            yield pair


def test_small_commits_are_read_through_the_overlay_in_every_way(pair):
    chance = random.Random(3)
    pick, word = partial(chance.randrange, 1, 90), partial(chance.choice, ["apple", "pear", "plum"])
    pair.write("REPLACE INTO t VALUES " + ",".join(f"({n}, {n % 7}, 'fig')" for n in range(3, 70)))
    pair.replica.catch_up_storage()
    stored = pair.store.stored_commit
    for _ in range(40):
        for _ in range(chance.randrange(1, 4)):
            low = pick()
            steps = [
                f"REPLACE INTO t VALUES ({low}, {pick() % 7}, '{word()}')",
                f"UPDATE t SET n = {pick() % 7} WHERE id BETWEEN {low} AND {low + 30}",
                f"DELETE FROM t WHERE id BETWEEN {low} AND {low + chance.choice([0, 0, 30])}",
                "INSERT IGNORE INTO t VALUES " + ",".join(f"({low + n}, 1, '')" for n in range(30)),
            ]
            pair.write(chance.choice(steps))
        pair.advance()
        for query in (
            "SELECT * FROM t ORDER BY id",
            "SELECT * FROM t ORDER BY id DESC",
            f"SELECT * FROM t WHERE id = {pick()}",
            f"SELECT id FROM t WHERE id < {pick()} ORDER BY id DESC LIMIT 1",
            f"SELECT id, s FROM t WHERE n = {pick() % 7} ORDER BY id",
            "SELECT n, COUNT(*) FROM t GROUP BY n ORDER BY n DESC",
            f"SELECT id, MATCH (s) AGAINST ('{word()}') FROM t ORDER BY id",
        ):
            uncached = query.replace(" FROM ", ", RAND() < 2 FROM ")
            assert pair.read(query) == pair.write(query)
            assert pair.read(uncached) == pair.write(uncached)
    assert pair.store.stored_commit == stored < pair.store.last_commit


def test_a_snapshot_outlasts_the_overlay(pair):
    pair.read("BEGIN")
    before = pair.read("SELECT * FROM t")
    for n in range(3):
        pair.write(f"INSERT INTO t VALUES ({n + 3}, 0, '')")
        pair.advance()
        if n == 1:
            pair.replica.catch_up_storage()
        assert pair.read("SELECT * FROM t WHERE n >= 0 ORDER BY id") == before


def test_a_reader_that_the_feed_has_lapped_catches_up_from_storage(pair):
    total = "SELECT SUM(n) FROM t"
    assert pair.read(total) == pair.read(total) == [(30,)]
    for n in range(2 * feed.RING_BYTES // 20_000):
        pair.write(f"INSERT INTO t VALUES ({n + 3}, 1, REPEAT(' ', 20000))")
    assert not pair.replica.advance_at_once()
    pair.advance()
    assert pair.read(total) == pair.write(total)
    assert pair.store.stored_commit == pair.writer.store.last_commit


def test_a_change_of_schema_that_is_not_on_disk_is_neither_shown_nor_waited_for(pair):
    published = pair.store.published
    pair.unsynced("UPDATE t SET n = 11 WHERE id = 1")
    pair.unsynced("CREATE USER ann")
    pair.replica.catch_up_storage()
    assert pair.store.published == published < pair.replica.defined_at
    assert not pair.replica.advance_at_once()
    pair.writer.store.sync()
    assert pair.replica.advance_at_once()
    assert pair.read("SELECT n FROM t WHERE id = 1") == [(11,)]


def test_the_feed_gives_only_whole_runs():
    memory = memoryview(bytearray(feed.FEED_BYTES))
    ring, records = feed.Feed(memory), [bytes([n]) * 9000 for n in range(40)]
    for commit, record in enumerate(records[1:], 1):
        ring.add(commit, record)
        assert ring.read(max(commit - 3, 0), commit) == b"".join(records[1 : commit + 1][-3:])
    assert ring.read(2, 3) is None  # overwritten
    ring.add(40, None)
    ring.add(41, b"x")
    assert (ring.read(38, 41), ring.read(40, 41)) == (None, b"x")

"""A disk that fills at each write of a schema change or of an automatic index in turn."""

from itertools import count
from time import monotonic

import pytest

from noria.engine import maintenance
from noria.engine.database import Database
from noria.errors import SqlError
from noria.storage import keyspace, rocks
from noria.storage.backend import all_items
from noria.storage.store import Store
from tests.inline import Inline

ROWS = 1000
SCAN = "SELECT id FROM t WHERE a = ?"


class Disk:
    """It takes `room` more writes, and then is full."""

    def __init__(self, monkeypatch):
        self.room, self.refusals = None, 0
        disk, real_open, checkpoint = self, rocks.open_database, rocks.Checkpoint

        class Handle:
            def __init__(self, *arguments, **options):
                self.real = real_open(*arguments, **options)

            def __getattr__(self, name):
                return getattr(self.real, name)

            def write(self, batch):
                if disk.room == 0:
                    disk.refusals += 1
                    raise Exception("IO error: No space left on device")
                disk.room = disk.room and disk.room - 1
                self.real.write(batch)

        monkeypatch.setattr(rocks, "open_database", Handle)
        monkeypatch.setattr(rocks, "Checkpoint", lambda handle: checkpoint(handle.real))
        monkeypatch.setattr(rocks, "ROOM_CHECK_SECONDS", 0)
        monkeypatch.setattr(rocks.directory, "has_room", lambda *_: self.room is None)


@pytest.fixture
def disk(monkeypatch):
    return Disk(monkeypatch)


def filled(path):
    sql = Inline(Database(path))
    sql("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, KEY by_b (b))")
    sql("CREATE TABLE old (id INT PRIMARY KEY)")
    sql("INSERT INTO t VALUES " + ", ".join(f"({n}, {n}, {n})" for n in range(ROWS)))
    sql("INSERT INTO old SELECT id FROM t")
    return sql


def stored(store):
    """The keys of the layouts, rows and index entries."""
    counters = {keyspace.counters(id) for id in range(100)}
    return {key for key, _ in all_items(store._backend, keyspace.TABLES)} - counters


def outcome(sql, statement):
    try:
        sql(statement)
    except SqlError as error:
        return error.code
    return 0


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    "statement",
    [
        "CREATE UNIQUE INDEX by_a ON t (a)",
        "DROP INDEX by_b ON t",
        "ALTER TABLE t MODIFY a VARCHAR(10)",
        "CREATE TABLE new (a INT, KEY (a))",
        "TRUNCATE old",
        "DROP TABLE old",
    ],
)
def test_a_schema_change_happens_or_fails_whole_and_writes_resume(
    tmp_path, disk, statement, restarts
):
    for room in count():
        path, copy = tmp_path / f"data{room}", tmp_path / f"copy{room}"
        sql = filled(path)
        sql.database.store.checkpoint(copy)
        before = sql.database.catalog.tables()
        disk.room, disk.refusals = room, 0
        code = outcome(sql, statement)
        assert code == (1021 if sql.database.catalog.tables() == before else 0)
        assert sql("SELECT COUNT(*) FROM t WHERE b >= 0") == [(ROWS,)]
        if restarts:
            sql.database.close()
        disk.room = None
        if restarts:
            sql = Inline(Database(path))
        sql("INSERT INTO t VALUES (-1, -1, -1)")

        store, replica = sql.database.store, Store(copy)
        for record in store.log.read(replica.last_commit):
            replica.replay(record)
        assert stored(store) == stored(replica)
        store.sweep(sql.database.catalog.tables())
        assert stored(store) == stored(replica)
        replica.close()
        sql.database.close()
        if not disk.refusals:
            break
    assert room > 1


def test_an_automatic_index_that_fills_the_disk_is_erased_and_waits(tmp_path, disk):
    sql = filled(tmp_path)
    keeper, before = sql.database.maintenance(sql), stored(sql.database.store)
    sql.cached(SCAN, 7)
    disk.room = 2
    keeper.run(monotonic())
    assert (outcome(sql, "DELETE FROM t"), sql(SCAN, 8)) == (1021, [(8,)])

    disk.room = None
    sql("UPDATE t SET a = -1 WHERE id = 1")
    assert sql.database.statistics.wanted_indexes
    keeper.run(monotonic())
    assert stored(sql.database.store) == before
    keeper.run(monotonic() + maintenance.REST_SECONDS)
    assert len(stored(sql.database.store)) == len(before) + ROWS
    sql.database.close()

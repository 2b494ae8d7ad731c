"""A small disk, as `statvfs` reports it."""

import os
from contextlib import closing, suppress
from random import Random
from types import SimpleNamespace

import pytest

from noria.errors import SqlError
from noria.storage import directory, rocks
from noria.storage.store import Store
from noria.values.types import Kind, SqlType
from tests.storage.model import INT, index, inserts, make_table, no_tick, scan

TABLE = make_table(1, (INT, SqlType(Kind.BINARY, "longblob")))


class Disk:
    def __init__(self, path, monkeypatch):
        self.path, self.size = path / "data", 16 << 20
        monkeypatch.setattr(
            os, "statvfs", lambda _: SimpleNamespace(f_bavail=self.free, f_frsize=1)
        )
        monkeypatch.setattr(directory, "has_room", lambda _, size: size <= self.free)
        monkeypatch.setattr(rocks, "ROOM_CHECK_SECONDS", 0)

    @property
    def free(self):
        used = 0
        for path in self.path.rglob("*"):
            with suppress(FileNotFoundError):
                used += path.stat().st_size
        return max(self.size - used, 0)


@pytest.fixture
def disk(tmp_path, monkeypatch):
    return Disk(tmp_path, monkeypatch)


def insert(store):
    row = (id := store.last_commit), Random(id).randbytes(50_000)
    store.commit(inserts(TABLE, [row]), "ann")
    return row


def fill(store):
    rows = []
    with pytest.raises(SqlError, match="Disk full"):
        while len(rows) < 1000:
            rows.append(insert(store))
    return rows


def test_rows_can_be_deleted_when_none_can_be_added(disk):
    with closing(Store(disk.path)) as store:
        rows = fill(store)
        assert disk.free > 0 and len(rows) > 50
        with pytest.raises(SqlError, match="Disk full"):
            list(store.build_index(TABLE, index(2, 1)))
        store.commit({TABLE: [(row, None) for row in rows[:5]]}, "ann")
        assert scan(store.latest(no_tick), TABLE) == rows[5:]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_dropped_tables_space_comes_back_though_others_have_taken_what_was_free(disk, restarts):
    store = Store(disk.path)
    rows = fill(store)
    if restarts:
        store.close()
    disk.size -= disk.free
    if restarts:
        store = Store(disk.path)
    with closing(store):
        assert scan(store.latest(no_tick), TABLE) == rows
        store.commit({}, "ann", {"table/1": None})
        store.drop_rows(TABLE)
        store.log.trim(max_bytes=0)
        store._backend._compactor.join()
        store.commit(inserts(make_table(2, (INT,)), [(1,)]), "ann")
        assert disk.free > disk.size / 2


def test_with_no_room_at_all_it_opens_for_reading_and_writes_once_there_is_some(disk):
    with closing(Store(disk.path)) as store:
        rows = [insert(store)]
    disk.size = 0
    with closing(Store(disk.path)) as store:
        assert scan(store.latest(no_tick), TABLE) == rows
        with pytest.raises(SqlError, match="Disk full"):
            insert(store)
        with pytest.raises(SqlError, match="already in use"):
            Store(disk.path)
        disk.size = 16 << 20
        rows.append(insert(store))
    with closing(Store(disk.path)) as store:
        assert scan(store.latest(no_tick), TABLE) == rows


def test_a_replica_takes_the_refused_record_again_once_there_is_room(disk, tmp_path):
    with closing(Store(None)) as source, closing(Store(disk.path)) as replica:
        rows = [insert(source) for _ in range(100)]
        list(source.build_index(TABLE, by := index(2, 0)))
        rows.append(insert(source))
        refused = []
        for record in source.log.read(0):
            if record.body.layouts and record.commit > 1:
                disk.size, replica._backend._allowance = 0, 0
            try:
                replica.replay(record)
            except SqlError as error:
                refused.append(error.code)
                disk.size = 1 << 30
                replica.replay(record)
        assert refused == [1021, 1021]
        assert scan(replica.latest(no_tick), TABLE, by) == rows

import shutil
from contextlib import closing

import pytest

from noria.storage import keyspace, log, rocks_files, staging
from noria.storage.backend import all_items
from noria.storage.secondary import SecondaryStore
from noria.storage.store import Store
from tests.storage.model import index, inserts, no_tick, pairs, scan

BY = index(2, 1)
TABLE = pairs(indexes=[BY])
BEFORE = [(n, n % 7) for n in range(60)]
AFTER = [(n, -n) for n in range(10, 80)]
CHANGES = {
    TABLE: [*zip(BEFORE, [None] * 10 + AFTER, strict=False), *((None, row) for row in AFTER[50:])]
}


@pytest.fixture(autouse=True, params=[1000, 50], ids=["batch", "file"])
def low_limits(request, monkeypatch):
    monkeypatch.setattr(log, "_RING_RECORD_BYTES", 17)
    monkeypatch.setattr(staging, "STEP_ROWS", 17)
    monkeypatch.setattr(staging, "FILE_ROWS", request.param)


@pytest.fixture
def filled(tmp_path):
    with closing(Store(tmp_path / "data")) as store:
        store.commit(inserts(TABLE, BEFORE), "ann")
        yield store


def rows_of(store):
    return scan(store.latest(no_tick), TABLE)


def stored_keys(store):
    return list(all_items(store._backend, keyspace.TABLES))


def test_a_staged_commit_stores_and_logs_what_a_plain_one_does(store):
    with closing(Store(None)) as plain:
        for each in store, plain:
            each.commit(inserts(TABLE, BEFORE), "ann")
        store.commit(store.stage(CHANGES, no_tick), "ann")
        plain.commit(CHANGES, "ann")
        assert stored_keys(store) == stored_keys(plain)
    assert next(store.log.read(1)).changes == {TABLE.id: CHANGES[TABLE]}
    assert scan(store.snapshot(1, no_tick), TABLE) == BEFORE


def test_nothing_shows_until_the_commit_and_others_commit_meanwhile(filled):
    def tick():
        assert rows_of(filled)[:60] == BEFORE
        filled.commit(inserts(TABLE, [(1000 + filled.last_commit, 0)]), "bob")

    commit = filled.commit(filled.stage(CHANGES, tick), "ann")
    assert commit > 5
    assert rows_of(filled) == AFTER + [(1000 + n, 0) for n in range(1, commit - 1)]
    assert filled.row_count(TABLE.id) == len(rows_of(filled))


def test_an_index_that_is_built_meanwhile_gets_the_changes(filled):
    staged, late = filled.stage(CHANGES, no_tick), index(3, 1)
    list(filled.build_index(TABLE, late))
    filled.commit(staged, "ann")
    assert scan(filled.latest(no_tick), TABLE, late) == AFTER[::-1]


@pytest.mark.parametrize("is_made", [False, True])
def test_a_crash_leaves_all_of_it_or_none_and_no_stray_files(filled, tmp_path, is_made):
    staged = filled.stage(CHANGES, no_tick)
    filled._backend._database.flush()  # so that no file changes while it is copied
    if is_made:
        filled.commit(staged, "ann")
        filled.commit({}, "ann")
    filled.sync()
    shutil.copytree(filled.path, tmp_path / "crashed")
    with closing(Store(tmp_path / "crashed")) as store:
        assert (store.last_commit, rows_of(store)) == ((3, AFTER) if is_made else (1, BEFORE))
        assert not list(store.path.glob("tables/staged-*"))
    assert all(map(rocks_files.is_sound, rocks_files.table_files(tmp_path / "crashed")))


def test_another_process_sees_the_new_rows_and_not_those_that_it_read_before(filled, tmp_path):
    with closing(SecondaryStore(filled.path, tmp_path / "notes")) as secondary:
        secondary.advance(filled.commit(filled.stage(CHANGES, no_tick), "ann"))
        assert rows_of(secondary) == AFTER
        prefix = keyspace.rows(TABLE.id)
        for key, value in all_items(filled._backend, prefix):
            assert secondary._backend.get(key) == value

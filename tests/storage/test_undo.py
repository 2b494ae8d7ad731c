from contextlib import suppress
from random import Random

import pytest

from noria.errors import SqlError
from noria.storage import log, undo
from noria.storage.access import Access
from noria.storage.store import Store
from tests.storage.model import MIXED, check_random_read, inserts, no_tick, pairs, random_changes

TABLE, ROWS = pairs(), 10_000
BY_ID, ALL = (Access(TABLE, TABLE.primary, length, [1]) for length in (1, 0))


@pytest.fixture
def store():
    store = Store(None)
    store.commit(inserts(TABLE, [(id, 0) for id in range(ROWS)]), "ann")
    return store


def update(store, ids, value=1):
    store.commit({TABLE: [((id, value - 1), (id, value)) for id in ids]}, "ann")


def hold(store):
    store.hold(store.last_commit)
    return store.last_commit


def value(store, commit, id, tick=no_tick):
    [(found,)] = store.snapshot(commit, tick).read(BY_ID, (id,))
    return found


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("staggered", [False, True])
@pytest.mark.parametrize("rows_per_commit", [100, ROWS // 2])
def test_many_snapshots_keep_one_copy_of_each_row(store, rows_per_commit, staggered, newest_first):
    alone = hold(store)
    commits = [alone]
    for start in range(0, ROWS, rows_per_commit):
        while len(commits) < (20 * (start + rows_per_commit) // ROWS if staggered else 20):
            store.commit({}, "ann")
            commits.append(hold(store))
        update(store, range(start, start + rows_per_commit))
    for commit in sorted(commits, reverse=newest_first):
        assert value(store, commit, ROWS - 1) == 0
    assert 0 < store.undos.size <= ROWS * 240
    for commit in commits:
        store.release(commit)
    assert store.undos.size == 0


def test_a_large_commit_is_taken_in_with_pauses_and_only_once(store):
    first, ticks = hold(store), []
    store.commit({}, "ann")
    second = hold(store)
    update(store, range(ROWS))
    assert value(store, first, 5, lambda: ticks.append("point")) == 0
    rows = store.snapshot(first, lambda: ticks.append("range")).read(ALL, (), 7, 7)
    assert list(rows) == [(0,)]
    assert value(store, second, 5, lambda: ticks.append("second")) == 0
    assert min(ticks.count("point"), ticks.count("range")) >= ROWS // undo.STEP_ROWS
    assert ticks.count("second") <= 1


def test_a_long_snapshot_among_short_ones_keeps_a_short_chain(store):
    old = hold(store)
    for round in range(1, 40):
        short = hold(store)
        update(store, range(2000), round)
        assert value(store, old, 5) == 0
        store.release(short)
    assert store.undos.size < 4 * 2000 * 240


def test_past_the_limit_the_oldest_snapshot_fails_and_the_others_go_on(store):
    store.undos.most_bytes = lambda: ROWS * 150
    old = hold(store)
    update(store, range(ROWS // 2))
    assert value(store, old, 0) == 0
    recent = hold(store)
    update(store, range(ROWS // 2, ROWS))
    assert value(store, recent, ROWS - 1) == 0
    with pytest.raises(SqlError, match="Snapshot too old"):
        value(store, old, 0)
    assert value(store, recent, 0) == 1
    assert store.undos.size <= ROWS * 150


@pytest.mark.parametrize("seed", range(6))
def test_snapshots_that_come_go_and_interrupt_each_other_agree_with_a_model(seed, monkeypatch):
    monkeypatch.setattr(undo, "UNSHARED_BYTES", 2000)
    monkeypatch.setattr(undo, "STEP_ROWS", 5)
    monkeypatch.setattr(log, "LARGE_CHANGES_BYTES", 1200)
    random, store, model, past, held = Random(seed), Store(None), {}, {}, []
    reading = []

    def act():
        chance = random.random()
        if chance < 0.35 or not past:
            changes = random_changes(random, model, random.choice([1, 3, 8, 30]))
            past[store.commit({MIXED: changes}, "ann")] = dict(model)
        elif chance < 0.5:
            held.append(store.last_commit if chance < 0.46 else random.choice(list(past)))
            store.hold(held[-1])
        elif chance < 0.63 and held and not reading:
            store.release(held.pop(random.randrange(len(held))))
        elif held and len(reading) < 3:
            reading.append(commit := random.choice(held))
            with suppress(InterruptedError):
                check_random_read(random, store.snapshot(commit, tick), past[commit])
            reading.pop()

    def tick():
        if (chance := random.random()) < 0.02:
            raise InterruptedError
        if chance < 0.1:
            act()

    store.register(MIXED)
    for _ in range(400):
        act()

from contextlib import closing
from random import Random

import pytest

from noria.storage import rocks_reading
from noria.storage.access import Access
from noria.storage.store import Store
from tests.storage.model import (
    MIXED,
    check_random_read,
    index,
    inserts,
    no_tick,
    pairs,
    random_changes,
    scan,
)

TABLE, ROWS = pairs(), 3000


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(rocks_reading, "MOST_TOMBSTONES", 30)
    with closing(Store(tmp_path)) as store:
        yield store


@pytest.fixture
def uncompacted(store, monkeypatch):
    monkeypatch.setattr(store._backend, "compact_soon", lambda *_: None)
    return store


def purge(store, kept):
    store.commit(inserts(TABLE, [(id, id) for id in range(ROWS)]), "ann")
    store.commit({TABLE: [((id, id), None) for id in range(ROWS) if id not in kept]}, "ann")


def read(store, reverse):
    """The ids, and how often the read offered to pause."""
    ticks, access = [], Access(TABLE, TABLE.primary, 0, [0], reverse)
    return [id for (id,) in store.latest(lambda: ticks.append(1)).read(access, ())], len(ticks)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("kept", [[], [0], [1500], [ROWS - 1], [*range(40), *range(2000, 2100)]])
def test_a_read_pauses_among_tombstones_and_misses_no_row(uncompacted, kept, reverse):
    purge(uncompacted, kept)
    ids, ticks = read(uncompacted, reverse)
    assert ids == sorted(kept, reverse=reverse)
    assert ROWS / 60 < ticks < ROWS / 2


@pytest.mark.parametrize("reverse", [False, True])
def test_the_tombstones_that_a_read_has_crossed_are_compacted_away(store, reverse):
    purge(store, [1500])
    for _ in range(2):
        read(store, reverse)
        store._backend._compactor.join()
        store._backend._compactor._rests_until = 0
    assert read(store, reverse) == ([1500], 0)


def test_an_index_is_built_across_tombstones(uncompacted):
    purge(uncompacted, [7, 2000])
    by = index(2, 1, unique=True)
    assert sum(1 for _ in uncompacted.build_index(TABLE, by)) > ROWS / 60
    assert scan(uncompacted.latest(no_tick), pairs(indexes=[by]), by) == [(7, 7), (2000, 2000)]


def test_random_reads_of_the_present_and_the_past_agree_with_a_model(uncompacted):
    random, model, store = Random(0), {}, uncompacted
    store.commit({MIXED: random_changes(random, model, 600)}, "ann")
    past, commit = dict(model), store.last_commit
    gone = random.sample(sorted(model), len(model) - 6)
    store.commit({MIXED: [(model.pop(key), None) for key in gone]}, "ann")
    for _ in range(150):
        check_random_read(random, store.latest(no_tick), model)
        check_random_read(random, store.snapshot(commit, no_tick), past)

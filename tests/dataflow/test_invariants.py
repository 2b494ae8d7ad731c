import pytest

from noria.dataflow.nodes import join
from noria.dataflow.state import Stateful
from tests.dataflow.random_graphs import explore

SEEDS = range(60)


@pytest.mark.parametrize("seed", SEEDS)
def test_invariants_hold_after_every_step(seed):
    explore(seed)


def test_invariants_hold_when_memory_is_short():
    worlds = [explore(seed, budget=12_000) for seed in range(100, 115)]
    assert sum(world.graph.memory.evictions for world in worlds) > 100


def test_a_dropped_view_leaves_nothing_behind():
    world = explore(seed=1)
    while world.views:
        world.drop_view()
    assert len(world.graph.nodes) == world.graph.memory.used == 0


def test_the_invariants_catch_a_join_that_counts_both_deltas_twice(monkeypatch, caplog):
    monkeypatch.setattr(join, "undo", lambda rows, delta: rows)
    with pytest.raises(AssertionError, match="right"):
        for seed in SEEDS:
            explore(seed)
    caplog.clear()  # the broken join also breaks the operators below it


def test_the_invariants_catch_a_lossy_node_that_ignores_what_is_filled_below(monkeypatch):
    monkeypatch.setattr(Stateful, "is_filled_below", lambda node, key: False)
    with pytest.raises(AssertionError, match="right"):
        for seed in SEEDS:
            explore(seed)

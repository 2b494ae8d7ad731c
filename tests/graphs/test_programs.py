import tracemalloc

import numpy as np
import pytest

import noria
from noria.graphs import CompactGraph, ConnectedComponents, Stages, VertexProgram, programs


class Once(VertexProgram):
    """Sends in the first superstep, and keeps what comes in the second."""

    def __init__(self, send, combiner="sum"):
        self.send, self.combiner = send, combiner

    def compute(self, step):
        if step.number == 0:
            self.send(step, step.graph.ids)
        else:
            step.values = np.where(step.received, step.messages, np.nan)
        step.vote_to_halt()


@pytest.mark.parametrize("memory", [1, "1M"])
@pytest.mark.parametrize(
    ("combiner", "options", "expected"),
    [
        ("sum", {}, {1: 4, 2: 1, 3: 2, 4: 3}),
        ("sum", {"direction": "in", "weigh": np.multiply}, {1: 2, 2: 6, 3: 12, 4: 4}),
        ("min", {"direction": "both"}, {1: 2, 2: 1, 3: 2, 4: 1}),
        ("max", {"direction": "both", "weigh": np.add}, {1: 8, 2: 5, 3: 7, 4: 6}),
        ("mode", {"direction": "both"}, {1: 4, 2: 3, 3: 4, 4: 1}),
        ("sum", {"where": [True, True, False, False, True]}, {2: 1, 3: 2}),
        ("mode", {"edges": [False, False, True, False]}, {4: 3}),
    ],
)
def test_messages_are_combined_alike_in_any_parts(ring, combiner, options, expected, memory):
    program = Once(lambda step, ids: step.send(ids, **options), combiner)
    assert ring.run(program, memory=memory) == expected


def test_a_message_can_go_to_any_vertex_and_has_the_value_that_it_was_sent_with(ring):
    def send(step, ids):
        values = np.array([0.5, 2.0])
        step.send_to([4, 4], values)
        values[:] = 0
        step.send(True)

    assert ring.run(Once(send)) == {1: 1, 2: 1, 3: 1, 4: 1, 5: 2.5}


def test_a_message_can_be_a_vector(ring):
    class Vectors(VertexProgram):
        def compute(self, step):
            if step.number:
                step.values = step.messages[:, 1] - step.messages[:, 0]
                step.halt()
            step.send(step.graph.ids[:, None] * [1, 10], weigh=np.add)

    assert ring.run(Vectors()) == {1: 36, 2: 9, 3: 18, 4: 27, 5: 0}


def test_a_halted_vertex_is_woken_only_by_a_message(ring):
    active = []

    class Relay(VertexProgram):
        def compute(self, step):
            active.append(step.graph.ids[step.active].tolist())
            step.send(1, where=step.active & (step.graph.ids < 3))
            step.vote_to_halt((step.graph.ids < 5) | (step.number == 3))

    ring.run(Relay())
    assert active == [[1, 2, 3, 4, 5], [2, 3, 5], [3, 5], [5]]


def test_the_master_sees_the_aggregates_and_steers_the_next_superstep(ring):
    class Doubling(VertexProgram):
        value_type = "integer"

        def compute(self, step):
            step.values = step.graph.ids * step.aggregated.get("factor", 1)
            step.aggregate("largest", step.values, "max")
            step.aggregate("by parity", step.values, by=step.graph.ids % 2)

        def master(self, step):
            step.aggregated["factor"] = 2 << step.number
            if step.aggregated["largest"] > 12:
                assert step.aggregated["by parity"].tolist() == [24, 36]
                step.halt()

    assert ring.run(Doubling()) == {1: 4, 2: 8, 3: 12, 4: 16, 5: 20}


def test_each_stage_starts_from_the_values_of_the_one_before(ring):
    class Sizes(VertexProgram):
        def compute(self, step):
            step.values = np.bincount(step.values)[step.values]
            step.halt()

    sizes = Stages(ConnectedComponents(), Sizes())
    assert ring.run(sizes) == {1: 4, 2: 4, 3: 4, 4: 4, 5: 1}
    assert ring.run(Stages(sizes, Sizes())) == ring.run(sizes)


def test_a_program_that_never_halts_is_stopped(ring):
    class Restless(VertexProgram):
        def compute(self, step):
            step.send(1)

    with pytest.raises(noria.OperationalError, match="Restless did not converge in 1000"):
        ring.run(Restless())


@pytest.mark.parametrize(
    ("send", "combiner", "message"),
    [
        (lambda step, ids: step.send([1, 2]), "sum", "values must have 5 items, not 2"),
        (lambda step, ids: step.send(ids, where=ids), "sum", "where must be an array of booleans"),
        (lambda step, ids: step.send(ids, direction="up"), "sum", "direction must be one of"),
        (lambda step, ids: step.send_to([-1], [1]), "sum", "numbered from 0 to 4"),
        (lambda step, ids: step.send(0.5), "mode", "only integers"),
        (None, "mean", "combiner must be one of sum, min, max, mode"),
    ],
)
def test_a_mistake_in_a_program_is_named(ring, send, combiner, message):
    with pytest.raises(ValueError, match=message):
        ring.run(Once(send, combiner))


@pytest.mark.parametrize("combiner", ["sum", "min"])
def test_a_superstep_keeps_its_messages_within_the_memory_limit(combiner):
    sources, targets = np.random.default_rng(0).integers(0, 100, (2, 200_000), np.int32)
    graph = CompactGraph(np.arange(100), sources, targets, np.ones(200_000), np.empty((100, 0)))
    tracemalloc.start()
    try:
        programs.run(Once(lambda step, ids: step.send(ids), combiner), graph, memory=100_000)
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()

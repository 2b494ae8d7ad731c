import pytest

from noria.graphs.building import GraphBuilder


@pytest.mark.parametrize("last", [7, -7, 2**40])
def test_many_batches_make_one_graph_even_if_a_late_id_is_wide(last):
    rows = [(n % 999, n // 3, float(n)) for n in range(300_000)] + [(last, 0, 0.5)]
    builder = GraphBuilder(None, False, 0)
    for start in range(0, len(rows), 10_000):
        builder.add_edges(rows[start : start + 10_000])
    graph, _ = builder.build()
    columns = graph.ids[graph.sources], graph.ids[graph.targets], graph.weights
    assert list(zip(*(column.tolist() for column in columns), strict=True)) == rows
    assert graph.ids.tolist() == sorted({*range(100_000), last})

from collections import Counter
from random import Random

import networkx as nx
import numpy as np
import pytest
from scipy.cluster.vq import kmeans2

import noria
from noria.graphs import ConnectedComponents, KMeans, LabelPropagation, PageRank, ShortestPaths

ID_TYPES = {
    "INT": lambda number: 7 * number - 100,
    "BIGINT UNSIGNED": lambda number: 2**64 - 1 - number,
    "VARCHAR(20)": lambda number: f"é{number * 37 % 1009:04}",
    "VARBINARY(4)": lambda number: number.to_bytes(2, "little"),
}


def stored(db, reference, id_type="INT"):
    db.execute(f"CREATE TABLE v (id {id_type} PRIMARY KEY)")
    db.execute(f"CREATE TABLE e (source {id_type}, target {id_type}, weight DOUBLE)")
    db.executemany("INSERT INTO v VALUES (?)", [(id,) for id in reference])
    db.executemany("INSERT INTO e VALUES (?, ?, ?)", reference.edges(data="weight", default=1))
    return db.graph(edges="e", vertices="v")


@pytest.fixture(params=list(enumerate([*ID_TYPES] * 2)), ids=str)
def random_graph(db, request):
    """With loops, parallel edges, weights of 0 and isolated vertices; and networkx's copy."""
    seed, id_type = request.param
    random, ids = Random(seed), list(map(ID_TYPES[id_type], range(120)))
    reference = nx.MultiDiGraph()
    reference.add_nodes_from(ids)
    pairs = [tuple(random.choices(ids[:110], k=2)) for _ in range(70 if seed < 4 else 400)]
    for pair in pairs + pairs[:20] + [(id, id) for id in ids[100:113]]:
        reference.add_edge(*pair, weight=random.choice([0, 1, 2, 0.25, 7.5]))
    return stored(db, reference, id_type), reference


def groups(labels):
    return {frozenset(id for id in labels if labels[id] == label) for label in labels.values()}


def test_pagerank_agrees_with_networkx(random_graph):
    graph, reference = random_graph
    expected = nx.pagerank(reference, alpha=0.9, tol=1e-13, max_iter=1000)
    assert graph.run(PageRank(damping=0.9)) == pytest.approx(expected, abs=1e-9)


def test_components_agree_with_networkx_and_are_named_by_their_least_id(random_graph):
    graph, reference = random_graph
    expected = {id: min(ids) for ids in nx.weakly_connected_components(reference) for id in ids}
    assert graph.run(ConnectedComponents()) == expected


@pytest.mark.parametrize("direction", ["out", "in", "both"])
def test_shortest_paths_agree_with_networkx(random_graph, direction):
    graph, reference = random_graph
    source = max(reference, key=reference.degree)
    followed = {"out": reference, "in": reference.reverse(), "both": nx.MultiGraph()}
    followed["both"].add_edges_from(reference.edges(data=True))
    expected = nx.single_source_dijkstra_path_length(followed[direction], source)
    assert graph.run(ShortestPaths(source, direction)) == expected


def test_label_propagation_ends_where_networkx_would_stop(random_graph):
    """There are many right answers: in each, no label outweighs a vertex's own around it."""
    graph, reference = random_graph
    labels = graph.run(LabelPropagation())
    votes = {id: Counter() for id in reference}
    for source, target, weight in reference.edges(data="weight"):
        if source != target:
            votes[source][labels[target]] += weight
            votes[target][labels[source]] += weight
    assert all(tally[labels[id]] == max(tally.values(), default=0) for id, tally in votes.items())
    for community in groups(labels):
        assert nx.is_weakly_connected(reference.subgraph(community))
        assert labels[min(community)] == min(community)
    assert graph.run(LabelPropagation(), memory="2K") == labels


@pytest.mark.parametrize("seed", range(4))
def test_label_propagation_finds_the_communities_that_networkx_does(db, seed):
    reference = nx.MultiGraph(nx.planted_partition_graph(4, 25, 0.7, 0.005, seed=seed))
    reference.add_edges_from([(3, 3), (40, 40), (1, 2), (60, 61)])
    reference.add_node(100)
    reference = nx.relabel_nodes(reference, "user {}".format)
    expected = nx.community.asyn_lpa_communities(reference, weight="weight", seed=seed)
    labels = stored(db, reference, "VARCHAR(20)").run(LabelPropagation())
    assert groups(labels) == set(map(frozenset, expected))


def test_a_community_of_the_last_result_splits_when_its_edges_go(db):
    graph = stored(db, nx.complete_graph(4))
    assert graph.run(LabelPropagation(), into="labels") == {0: 0, 1: 0, 2: 0, 3: 0}
    db.execute("DELETE FROM e WHERE source < 2 AND target >= 2")
    assert graph.run(LabelPropagation(), into="labels") == {0: 0, 1: 0, 2: 2, 3: 2}


def test_a_long_path_is_one_component_after_few_supersteps(db):
    program, ids = ConnectedComponents(), Random(0).sample(range(3000), 3000)
    program.max_supersteps = 40
    assert set(stored(db, nx.path_graph(ids)).run(program).values()) == {0}


def test_ids_that_the_collation_makes_equal_are_one_vertex(db):
    graph = stored(db, nx.DiGraph([("Ann", "Zoë"), ("bob", "bob")]), "VARCHAR(9)")
    db.execute("INSERT INTO e VALUES ('zoe', 'Bob', 2), ('BOB', 'ann', 4)")
    assert list(graph.run(ShortestPaths("ANN")).items()) == [("Ann", 0), ("bob", 3), ("Zoë", 1)]
    assert list(graph.to_networkx()) == ["Ann", "bob", "Zoë"]


@pytest.mark.parametrize("edges", [[], [(1, 1)]])
def test_the_smallest_graphs_have_results(db, edges):
    graph = stored(db, nx.DiGraph(edges))
    for number, program in enumerate([PageRank(), ConnectedComponents(), LabelPropagation()]):
        assert graph.run(program, into=f"result{number}") == dict(edges)


def points_table(db, points):
    db.execute("CREATE TABLE points (name VARCHAR(9) PRIMARY KEY, x DOUBLE, y DOUBLE, z DOUBLE)")
    rows = [(f"p{number:03}", *point) for number, point in enumerate(points)]
    db.executemany("INSERT INTO points VALUES (?, ?, ?, ?)", rows)
    return db.graph(vertices="points")


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_agrees_with_scipy(db, seed):
    points = np.random.default_rng(seed).normal(size=(300, 3))
    graph = points_table(db, points)
    _, expected = kmeans2(points, points[:5], iter=200, minit="matrix")
    clusters = graph.run(KMeans(5, ["x", "y", "z"], centers=points[:5]), into="clusters")
    assert list(clusters.values()) == expected.tolist()
    assert graph.run(KMeans(5, ["x", "y", "z"], max_supersteps=2), into="clusters") == clusters


def test_kmeans_finds_clusters_that_lie_apart_by_itself(db):
    points = np.random.default_rng(0).normal(size=(90, 3)) + np.repeat([0, 50, 99], 30)[:, None]
    clusters = points_table(db, points).run(KMeans(3, ["x", "y"]))
    assert {frozenset(int(id[1:]) // 30 for id in ids) for ids in groups(clusters)} == {
        frozenset([blob]) for blob in range(3)
    }


def test_kmeans_names_what_is_wrong_with_its_points(db):
    graph = points_table(db, [(1, 1, None), (1, 1, 1)])
    assert graph.run(KMeans(2, ["x"])) == {"p000": 0, "p001": 0}
    with pytest.raises(noria.DataError, match="z is NULL in vertex 'p000'"):
        graph.run(KMeans(2, ["x", "z"]))
    with pytest.raises(noria.ProgrammingError, match="3 clusters of 2 points"):
        graph.run(KMeans(3, ["x"]))
    with pytest.raises(noria.ProgrammingError, match="Unknown column 'w'"):
        graph.run(KMeans(1, ["w"]))
    with pytest.raises(noria.IntegrityError, match="'p000' has more than one row"):
        db.graph(vertices=["points", "points"]).run(KMeans(1, ["x"]))
    with pytest.raises(ValueError, match="centers must be 2 lists of 1 numbers"):
        KMeans(2, ["x"], centers=[[1], [2], [3]])

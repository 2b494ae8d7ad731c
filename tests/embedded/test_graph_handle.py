from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from random import Random

import networkx as nx
import pytest

import noria

LIKES = noria.Edges("likes", source="fan", target="idol", weight="stars")


@pytest.fixture
def graph(db):
    db.execute("CREATE TABLE users (uid INT PRIMARY KEY, name VARCHAR(9) NOT NULL UNIQUE, age INT)")
    db.execute(
        "CREATE TABLE follows (source INT, target INT, since INT,"
        " PRIMARY KEY (source, target), KEY (target))"
    )
    db.execute("CREATE TABLE likes (stars INT, idol INT, fan INT, KEY (fan), KEY (idol))")
    db.execute("INSERT INTO users VALUES (1, 'ann', 30), (2, 'bob', 20), (3, 'cy', 40)")
    db.execute("INSERT INTO follows VALUES (1, 2, 2001), (2, 3, 2002), (3, 1, 2003)")
    db.execute("INSERT INTO likes VALUES (5, 4, 1)")
    return db.graph(edges=["follows", LIKES], vertices="users")


def last_commit(db):
    return db.execute("SELECT @@noria_last_commit").fetchone()[0]


def test_edges_of_several_tables_have_all_their_columns(graph):
    assert [dict(edge) for edge in graph.out_edges(1, order_by="target")] == [
        {"source": 1, "target": 2, "since": 2001, "weight": 1},
        {"source": 1, "target": 4, "since": None, "weight": 5},
    ]
    assert graph.in_edges(4, columns=["source"]) == ((1,),)
    assert graph.edges(columns=["since"], where="since > ?", parameters=[2002]) == ((2003,),)


def test_vertices_are_filtered_sorted_and_limited(graph):
    assert (graph.vertex(2).name, graph.vertex(9)) == ("bob", None)
    found = graph.vertices(
        columns=["id"], where="age > 25 OR age < 0", order_by="age DESC", limit=1
    )
    assert found == ((3,),)


def test_a_query_is_a_source_and_the_edges_alone_give_the_vertices(db, graph):
    reversed_graph = db.graph("SELECT target AS a, source AS b FROM follows WHERE since < 2003;")
    assert reversed_graph.out_edges(2) == ((2, 1),)
    assert reversed_graph.vertices(order_by="id") == ((1,), (2,), (3,))
    assert reversed_graph.neighbors(3, hops=2) == ((2, 1), (1, 2))
    with pytest.raises(noria.ProgrammingError, match="None of the graph's edges are in a table"):
        reversed_graph.upsert_edge(1, 2)


@pytest.mark.parametrize("direction", ["out", "in", "both"])
def test_neighbors_agree_with_networkx_between_writes(graph, direction):
    random = Random(0)
    for _ in range(25):
        graph.upsert_edge(*random.choices(range(12), k=2), into=random.choice(["follows", "likes"]))
        graph.delete_edge(*random.choices(range(12), k=2))
        whole = graph.to_networkx()
        followed = {"out": whole, "in": whole.reverse(), "both": whole.to_undirected()}[direction]
        for hops in 1, 3:
            expected = nx.single_source_shortest_path_length(followed, 1, hops)
            found = graph.neighbors(1, hops, direction=direction, columns=["id", "hops"])
            assert dict(map(tuple, found)) | {1: 0} == expected


def test_neighbors_filter_the_edges_that_they_follow_and_the_vertices_that_they_give(graph):
    assert graph.neighbors(1, 2) == ((2, 1, "bob", 20), (4, 1, None, None), (3, 2, "cy", 40))
    found = graph.neighbors(
        1,
        2,
        direction="both",
        edge_where="since < ?",
        edge_parameters=[2003],
        where="age > ?",
        parameters=[25],
        limit=5,
    )
    assert found == ((3, 2, "cy", 40),)


def test_reads_go_by_the_indexes_and_are_then_hits(db, graph, status, monkeypatch):
    db.executemany("INSERT INTO follows VALUES (?, ?, 0)", [(n, n + 1) for n in range(10, 3000)])
    db.executemany("INSERT INTO likes VALUES (1, ?, ?)", [(n, n + 9) for n in range(10, 3000)])
    reads = [
        lambda: graph.out_edges(50, limit=1),
        lambda: graph.in_edges(50, where="weight > 0"),
        lambda: graph.neighbors(50, 2, direction="both"),
    ]
    backend, counts = db._link.store._backend, []
    for method in "values", "items":
        original = getattr(backend, method)

        def counting(*arguments, method=method, original=original):
            found = original(*arguments)
            counts.append(len(found[0] if method == "values" else found))
            return found

        monkeypatch.setattr(backend, method, counting)
    first = [read() for read in reads]
    assert 0 < sum(counts) < 1500
    before = status("Noria_view_hits")
    assert [read() for read in reads] == first
    assert status("Noria_view_hits") == before + len(reads)


def test_an_upsert_changes_only_the_given_columns_of_its_own_row(db, graph):
    graph.upsert_vertex(1, age=31)
    graph.upsert_vertex(4, name="di")
    with pytest.raises(noria.IntegrityError):
        graph.upsert_vertex(5, name="ann", age=0)
    assert (graph.vertex(1), graph.vertex(4)) == ((1, "ann", 31), (4, "di", None))
    graph.upsert_edge(1, 4, into="likes", weight=2)
    assert db.execute("SELECT * FROM likes").fetchall() == [(2, 4, 1)]
    with pytest.raises(noria.ProgrammingError, match="into=, one of 'follows', 'likes'"):
        graph.upsert_edge(1, 4)


def test_connections_that_upsert_the_same_edges_make_each_once(db, graph):
    def work(_):
        with closing(db.new_connection()) as own:
            likes = own.graph(LIKES)
            for idol in range(40):
                likes.upsert_edge(7, idol, weight=1)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(work, range(3)))
    assert len(graph.out_edges(7)) == 40


def test_deleting_a_vertex_deletes_its_edges_in_the_same_transaction(db, graph):
    db.autocommit = False
    assert graph.delete_vertex(1) == 4
    assert graph.edges(columns=["source", "target"]) == ((2, 3),)
    db.rollback()
    assert len(graph.edges()) == 4


def test_a_graph_at_a_commit_stays_as_it_was(db, graph):
    before = last_commit(db)
    graph.delete_vertex(2)
    with graph.at(before) as past:
        assert (past.vertex(2).name, graph.vertex(2)) == ("bob", None)
        assert [row.id for row in past.neighbors(1, 2)] == [2, 4, 3]
        assert past.to_networkx().nodes[2] == {"name": "bob", "age": 20}
        with pytest.raises(noria.OperationalError, match="1290"):
            past.delete_edge(1, 2)
    with pytest.raises(noria.Error, match="1231"):
        graph.at(before + 100)
    left_open = graph.at(before)
    db.close()
    with pytest.raises(noria.InterfaceError):
        left_open.vertex(2)


@pytest.mark.parametrize(
    ("id_type", "id", "same", "another"),
    [
        ("BIGINT", 2**62, 2**62, 2**62 + 1),
        ("VARCHAR(9)", "Zoë", "zoe", "Zo"),
        ("VARCHAR(9) COLLATE latin1_bin", "é", "é", "É"),
        ("VARBINARY(9)", b"\xff:", b"\xff:", b"\xff"),
    ],
)
def test_a_vertex_has_a_version_for_each_commit_to_its_row(db, id_type, id, same, another):
    db.execute(f"CREATE TABLE people (id {id_type} PRIMARY KEY, age INT)")
    graph, first = db.graph(vertices="people"), last_commit(db) + 1
    for each, age in (id, 1), (another, 7), (id, 2):
        graph.upsert_vertex(each, age=age)
    graph.delete_vertex(id)
    versions = [(v.commit - first, v.columns and v.columns["age"]) for v in graph.versions(same)]
    assert versions == [(0, 1), (2, 2), (3, None)]


def test_mistakes_are_named(db, graph):
    with pytest.raises(noria.ProgrammingError, match=r"no column 'source'.*noria.Edges\("):
        db.graph("likes")
    with pytest.raises(noria.ProgrammingError, match="doesn't exist"):
        db.graph("nothing; DROP TABLE users")
    with pytest.raises(noria.ProgrammingError, match="Unknown column"):
        graph.vertices(columns=["1 FROM users --"])
    with pytest.raises(TypeError, match="'limt'"):
        graph.vertices(limt=1)
    with pytest.raises(ValueError, match="direction must be"):
        graph.neighbors(1, direction="up")

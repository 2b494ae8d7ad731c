import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

import noria
from tests import servers

EDGES = "SELECT source, target, weight FROM follows"
ENDLESS = '{"damping": 1, "max_supersteps": null}'


def call(db, name, *arguments):
    db.execute(f"CALL noria.{name}({', '.join('?' * len(arguments))})", arguments)
    return dict(db.execute("SELECT id, value FROM result").fetchall())


@pytest.mark.parametrize(
    ("name", "query", "more", "expected"),
    [
        ("pagerank", EDGES, [], dict.fromkeys([1, 2, 3, 4], 0.25)),
        ("label_propagation", f"{EDGES} WHERE source % 2", [], {1: 1, 2: 1, 3: 3, 4: 3}),
        (
            "connected_components",
            "SELECT source, target FROM follows",
            ['{"vertices": "SELECT id FROM users"}'],
            {1: 1, 2: 1, 3: 1, 4: 1, 5: 5},
        ),
        ("shortest_paths", EDGES, [3], {3: 0, 4: 3, 1: 7, 2: 8}),
        ("shortest_paths", EDGES, ["3", '{"direction": "in"}'], {3: 0, 2: 2, 1: 3, 4: 7}),
        (
            "kmeans",
            "SELECT id, id * id / 2, 1 FROM users",
            [2, '{"centers": [[0, 1], [12, 1]]}'],
            {1: 0, 2: 0, 3: 0, 4: 1, 5: 1},
        ),
    ],
)
def test_each_algorithm_is_a_procedure(db, ring, name, query, more, expected):
    assert call(db, name, query, "result", *more) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("query", "options", "code", "cause"),
    [
        ("SELECT source FROM follows", "{}", 1210, "a source, a target .* not 1 column"),
        ("SELECT *, 1 FROM follows", "{}", 1210, "not 4 columns"),
        ("SELECT weight, target FROM follows", "{}", 1210, "'weight' must be an integer or a str"),
        ("SELECT 1, 2, 'heavy'", "{}", 1210, "'heavy' must be a number"),
        ("SELECT 1, 'two'", "{}", 1210, "different types, bigint and varchar"),
        ("SELECT 'one', 'two'", "{}", 1210, "'result' cannot hold the result"),
        ("DELETE FROM follows", "{}", 1210, "must be a SELECT"),
        (f"{EDGES} FOR UPDATE", "{}", 1210, "must be a SELECT"),
        ("SELECT source, target FROM nowhere", "{}", 1146, "nowhere"),
        ("SELECT 1, NULL", "{}", 1138, "the target is NULL in the edge from 1 to NULL"),
        ("SELECT NULLIF(source, 2), target FROM follows", "{}", 1138, "the source is NULL"),
        ("SELECT 1, 2, NULL", "{}", 1138, "the weight is NULL in the edge from 1 to 2"),
        ("SELECT source, target, 3 - weight FROM follows", "{}", 1264, "4 to 1 has a negative"),
        ("SELECT 1, 2, 1e308", "{}", 1264, "out of range: 1e.308"),
        ("SELECT -1, 18446744073709551615", "{}", 1264, "negative, and others BIGINT UNSIGNED"),
        (f"{EDGES} LIMIT 3", '{"max_supersteps": 2}', 3636, "PageRank did not converge in 2"),
        (EDGES, '{"damping": 2}', 1210, "damping must be from 0 to 1"),
        (EDGES, '{"damping": []}', 1210, "damping"),
        (EDGES, '{"compute": "os.system"}', 1210, "no option 'compute', only damping"),
        (EDGES, '{"vertices": "SELECT 1, 2"}', 1210, "2 columns, not 1"),
        (EDGES, "damping=1", 1210, "JSON is malformed"),
        (EDGES, None, 1210, r"it takes \('query', 'table'"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_the_old_result(db, ring, query, options, code, cause):
    old = call(db, "pagerank", EDGES, "result")
    with pytest.raises(noria.Error, match=f"{code} .*{cause}"):
        call(db, "pagerank", query, "result", options)
    assert dict(db.execute("SELECT * FROM result").fetchall()) == old
    assert len(ring.edges()) == 4


def test_a_source_that_is_no_vertex_is_named(db, ring):
    for source in 9, "x", None:
        with pytest.raises(noria.ProgrammingError, match=f"{source!r} is not a vertex"):
            call(db, "shortest_paths", EDGES, "result", source)


def test_a_stored_procedure_may_call_one_and_a_trigger_may_not(db, ring):
    paths = f"CALL noria.shortest_paths('{EDGES}', 'result', source)"
    db.execute(f"CREATE PROCEDURE refresh(source INT, id INT, value INT) {paths}")
    for source in 1, 3:
        db.execute("CALL refresh(?, 0, 0)", [source])
    assert dict(db.execute("SELECT * FROM result").fetchall()) == {3: 0, 4: 3, 1: 7, 2: 8}
    db.execute("CREATE TRIGGER t AFTER INSERT ON users FOR EACH ROW CALL refresh(1, 0, 0)")
    with pytest.raises(noria.Error, match="1422"):
        ring.upsert_vertex(6)


@pytest.fixture
def server(db, ring):
    return servers.Server(db.serve(0, password="").port)


def test_a_call_has_only_its_callers_rights(db, server):
    db.execute("CREATE USER ann")

    def refusal():
        with server.connect(user="ann") as ann, pytest.raises(pymysql.Error) as caught:
            ann.query("CALL noria.pagerank('SELECT source, target FROM main.follows', 'main.r')")
            ann.query("CALL noria.pagerank('SELECT 1, 2', 'main.r')")
        return caught.value.args[1].split()[0]

    for privilege, table in ("SELECT", "follows"), ("INSERT", "*"), ("CREATE", "*"):
        assert refusal() == privilege
        db.execute(f"GRANT {privilege} ON main.{table} TO ann")
    assert refusal() == "SELECT"
    assert len(db.execute("SELECT * FROM r").fetchall()) == 4


def test_a_call_shows_progress_lets_others_write_and_obeys_kill(db, server):
    old = call(db, "pagerank", EDGES, "result")
    db.execute("INSERT INTO follows VALUES (5, 1, 1)")  # undamped, its rank circles for ever
    state = "SELECT state FROM information_schema.processlist WHERE id = ?"
    with server.connect("main") as client, ThreadPoolExecutor(1) as thread:
        id = client.thread_id()
        running = thread.submit(
            client.query, f"CALL noria.pagerank('{EDGES}', 'result', '{ENDLESS}')"
        )
        servers.wait_until(lambda: db.execute(state, [id]).fetchone()[0].startswith("superstep"))
        db.execute("DELETE FROM follows WHERE source = 5")
        db.execute(f"KILL QUERY {id}")
        assert running.exception().args[0] == 1317
        assert dict(db.execute("SELECT * FROM result").fetchall()) == old
        assert client.query(f"CALL noria.pagerank('{EDGES}', 'result')") == 0


def test_only_an_algorithm_needs_numpy():
    script = """
import sys, noria, noria.cli.serve
db = noria.connect(autocommit=True)
db.state("s")["k"] = db.graph("SELECT 1, 2").neighbors(1)[0].id
assert not {"numpy", "scipy"} & set(sys.modules)
sys.modules["scipy"] = None
call = "CALL noria.pagerank('SELECT 1, 2', 'ranks')"
for attempt in "db.execute(call)", "import noria.graphs":
    try:
        exec(attempt)
    except (noria.OperationalError, ImportError) as error:
        print(error)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.count("pip install '.[graph]'") == 2

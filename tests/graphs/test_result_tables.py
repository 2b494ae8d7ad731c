from contextlib import closing

import pytest

import noria
from noria.engine.graphs import result_tables
from noria.graphs import ConnectedComponents, LabelPropagation, PageRank, ShortestPaths


@pytest.fixture(params=["a transaction", "a rewrite"])
def either_way(request, monkeypatch):
    if request.param == "a rewrite":
        monkeypatch.setattr(result_tables, "MOST_CHANGES", 0)


def table(db, name):
    return dict(db.execute(f"SELECT id, value FROM {name}").fetchall())


def last_commit(db):
    return db.execute("SELECT @@noria_last_commit").fetchone()[0]


def test_the_table_follows_the_graph_and_keeps_its_indexes(db, ring, either_way):
    ring.run(ShortestPaths(2), into="far")
    farthest = db.view("SELECT id FROM users JOIN far USING (id) ORDER BY value DESC LIMIT 1")
    db.execute("ALTER TABLE far ADD INDEX by_value (value)")
    assert farthest() == ((1,),)
    db.execute("UPDATE follows SET target = 5, weight = 20 WHERE source = 4")
    db.execute("UPDATE follows SET weight = 1 WHERE source = 3")
    assert ring.run(ShortestPaths(2), into="far") == table(db, "far") == {2: 0, 3: 2, 4: 3, 5: 23}
    assert farthest() == ((5,),)
    assert "by_value" in db.execute("SHOW CREATE TABLE far").fetchone()[1]


def test_views_get_the_whole_result_in_one_commit(db, ring, either_way, monkeypatch):
    monkeypatch.setattr(result_tables, "_ROWS_IN_A_STATEMENT", 1)
    old = ring.run(PageRank(), into="ranks")
    db.execute("INSERT INTO follows VALUES (5, 6, 1)")
    commits = []
    db._link.instance.database.observers.append(lambda commit, _: commits.append(commit))
    new = ring.run(PageRank(), into="ranks")
    assert len(commits) == 1
    assert old != new == table(db, "ranks")


def test_a_run_starts_from_the_last_result_and_writes_only_what_changed(db, ring):
    ranks = ring.run(PageRank(), into="ranks")
    before = last_commit(db)
    assert ring.run(PageRank(max_supersteps=2), into="ranks") == ranks
    assert last_commit(db) == before
    db.execute("UPDATE ranks SET value = -1 WHERE id = 2")
    assert ring.run(PageRank(), into="ranks") == pytest.approx(ranks)


@pytest.mark.parametrize("ids", [(0, 1, 2), (-5, 1, 900), (1, 2, 2**40)])
def test_the_last_result_may_have_ids_that_the_graph_has_lost(db, ids):
    db.execute("CREATE TABLE e (source BIGINT, target BIGINT)")
    db.executemany("INSERT INTO e VALUES (?, ?)", [ids[:2], ids[1:]] * 3)
    graph = db.graph("e")
    graph.run(LabelPropagation(), into="labels")
    db.execute("INSERT INTO labels VALUES (-9, -9), (77, 77), (?, 1)", [2**50])
    graph.delete_vertex(ids[0])
    assert graph.run(LabelPropagation(), into="labels") == dict.fromkeys(ids[1:], ids[1])
    graph.delete_vertex(ids[1])
    assert graph.run(LabelPropagation(), into="labels") == table(db, "labels") == {}


def test_text_ids_are_matched_by_their_collation(db, either_way):
    db.execute("CREATE TABLE e (source VARCHAR(5), target TEXT)")
    db.execute("INSERT INTO e VALUES ('b', 'C'), ('d', 'a')")
    graph = db.graph("e")
    assert graph.run(ConnectedComponents(), into="parts") == {
        "a": "a",
        "b": "b",
        "C": "b",
        "d": "a",
    }
    db.execute("REPLACE INTO parts VALUES ('c', 'b'), ('Z', 'Z'), ('0', '0')")
    assert graph.run(ConnectedComponents(), into="parts") == table(db, "parts")


def test_a_foreign_key_to_the_result_is_enforced(db, ring, either_way):
    ring.run(ShortestPaths(1), into="far")
    db.execute("CREATE TABLE notes (id BIGINT, FOREIGN KEY (id) REFERENCES far (id))")
    db.execute("INSERT INTO notes VALUES (1)")
    with pytest.raises(noria.IntegrityError):
        ring.run(ShortestPaths(5), into="far")
    assert (len(table(db, "far")), db.in_transaction) == (4, False)


def test_the_triggers_of_the_result_fire(db, ring, either_way):
    ring.run(ShortestPaths(1), into="far")
    db.execute("CREATE TRIGGER t AFTER DELETE ON far FOR EACH ROW SET @gone = @gone + OLD.id")
    db.execute("SET @gone = 0")
    ring.run(ShortestPaths(5), into="far")
    assert db.execute("SELECT @gone").fetchone() == (10,)


@pytest.mark.parametrize("columns", ["id INT PRIMARY KEY, value INT", "id INT, value DOUBLE"])
def test_a_table_of_another_shape_is_left_alone(db, ring, columns):
    db.execute(f"CREATE TABLE other ({columns})")
    for name in "other", "users":
        with pytest.raises(noria.ProgrammingError, match=f"'{name}' cannot hold the result"):
            ring.run(PageRank(), into=name)


def test_a_run_reads_its_transactions_writes_or_the_past(db, ring):
    before = last_commit(db)
    with db.transaction():
        ring.upsert_edge(5, 1, weight=1)
        assert set(ring.run(ConnectedComponents()).values()) == {1}
        assert db.in_transaction
    with ring.at(before) as past:
        assert set(past.run(ConnectedComponents()).values()) == {1, 5}


def test_a_result_is_committed_without_autocommit(db, ring):
    db.autocommit = False
    for source in 1, 2:
        distances = ring.run(ShortestPaths(source), into="far")
        with closing(db.new_connection()) as other:
            assert (table(other, "far"), db.in_transaction) == (distances, False)

from itertools import combinations, count
from random import Random
from xml.etree import ElementTree

import pytest

from noria.engine.caches.nodes import VIEW, GraphRow, list_nodes
from noria.insight.drawing import draw
from noria.insight.layout import arrange


def texts(svg):
    root = ElementTree.fromstring(svg)
    return ["".join(text.itertext()) for text in root.iterfind(".//{*}text")]


def test_each_node_shows_its_mode_key_and_size(sql):
    sql("CREATE TABLE votes (story INT)")
    sql("SELECT COUNT(*) FROM votes WHERE story = ?", 1)
    sql("INSERT INTO votes VALUES (1)")  # a small group gets its entry at its first write
    lines = texts(draw(list_nodes(sql.database.graph), 1))
    place = lines.index("Aggregate COUNT")
    assert lines[place + 1] == "lossy, by story"
    assert lines[place + 2].startswith("1 key, ") and lines[place + 2].endswith(" B")


def test_names_stay_text():
    scan = GraphRow(1, "Scan <script>&\x01", "exact", "</text>", 1, 1, "")
    view = GraphRow(2, "View", VIEW, None, 0, 0, "1", "SELECT `]]><a>`")
    lines = texts(draw([scan, view], 1))
    assert {"Scan <script>&\ufffd", "exact, by </text>", "SELECT `]]><a>`"} <= set(lines)


def test_an_endless_graph_is_cut_after_a_whole_view():
    def nodes():
        for id in count(1, 2):
            yield GraphRow(id, "Scan t", "idle", None, None, None, "")
            yield GraphRow(id + 1, "View", VIEW, None, 0, 0, str(id), "SELECT a FROM t")

    caption = texts(draw(nodes(), 5000, most=7))[-1]
    assert caption == "3 views: the most read of 5,000"


def test_an_empty_graph_is_drawn():
    assert texts(draw([], 0))[-1] == "0 views"


@pytest.mark.parametrize("seed", range(10))
def test_boxes_never_overlap_and_edges_go_right(seed):
    random = Random(seed)
    parents = [random.sample(range(n), min(n, random.randrange(3))) for n in range(40)]
    boxes = arrange([(random.randint(40, 200), random.randint(20, 80)) for _ in parents], parents)
    for a, b in combinations(boxes, 2):
        assert a.column != b.column or abs(a.y - b.y) > (a.height + b.height) / 2
    assert all(above.x + above.width < box.x for box in boxes for above in box.parents)

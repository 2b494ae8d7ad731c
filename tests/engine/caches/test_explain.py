import re

import pytest

from tests.limits.shapes import listed

QUERY = "SELECT title FROM post JOIN tag ON tag.post = post.id WHERE tag.name = 't7'"


@pytest.fixture
def blog(sql):
    sql("CREATE TABLE post (id INT PRIMARY KEY, title TEXT)")
    sql("CREATE TABLE tag (post INT, name VARCHAR(9), KEY by_name (name))")
    sql("INSERT INTO post VALUES " + listed("({i}, 'title')", 500))
    sql("INSERT INTO tag VALUES " + listed("({i}, 't{i}')", 500))
    sql("INSERT INTO tag VALUES (8, 't7'), (900, 't7')")
    return sql


def test_explain_gives_the_join_order_with_indexes_and_estimates(blog):
    rows = blog(f"EXPLAIN {QUERY}")
    assert rows[0][:2] == ("Query", "deltas")
    scans = [(name.strip(), detail) for name, _, detail in rows if "Scan" in name]
    assert [name for name, _ in scans] == ["Scan tag", "Scan post"]
    assert scans[0][1].startswith("index: by_name; key: name;")
    assert "index: PRIMARY; key: id; columns: id, title; estimated rows: 1;" in scans[1][1]
    assert blog("SHOW CACHES") == []


def test_explain_analyze_counts_each_operators_rows_and_loops(blog):
    ((text,),) = blog(f"EXPLAIN ANALYZE {QUERY}")
    counts = re.findall(r"(Scan \w+|Join) .*; rows: (\d+); loops: (\d+); ms: \d", text)
    assert counts == [("Join", "2", "1"), ("Scan tag", "3", "1"), ("Scan post", "2", "3")]


def test_explain_analyze_sees_the_transactions_own_writes(blog):
    blog("BEGIN")
    blog("DELETE FROM tag WHERE post > 7")
    assert "; rows: 1; loops: 1" in blog(f"EXPLAIN ANALYZE {QUERY}")[0][0].splitlines()[1]


def test_explain_shows_the_generated_code_and_no_value_in_it(blog):
    answer, upquery = (source for (source,) in blog(f"EXPLAIN FORMAT=CODE {QUERY}"))
    assert upquery.count("context.read(") == 2
    assert "t7" not in answer + upquery

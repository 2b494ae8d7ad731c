"""SQL_CALC_FOUND_ROWS gives the same count from storage and from a view, through writes."""

import pytest

PAGE = "SELECT SQL_CALC_FOUND_ROWS id FROM post WHERE topic = {} ORDER BY id LIMIT {}"


@pytest.fixture
def blog(sql):
    sql("CREATE TABLE post (id INT PRIMARY KEY, topic INT, KEY (topic))")
    sql("INSERT INTO post VALUES (1, 1), (2, 1), (3, 1), (4, 2), (5, 2)")
    return sql


def found(sql, query):
    sql(query)
    return sql("SELECT FOUND_ROWS()")[0][0]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        (PAGE.format(1, "2"), 3),
        (PAGE.format(1, "2, 2"), 3),
        (PAGE.format(1, "9, 2"), 3),
        (PAGE.format(1, "0"), 3),
        (PAGE.format(7, "2"), 0),
        (PAGE.format(1, "2 FOR UPDATE"), 3),
        ("SELECT SQL_CALC_FOUND_ROWS id FROM post", 5),
        ("SELECT SQL_CALC_FOUND_ROWS DISTINCT topic FROM post LIMIT 1", 2),
        ("SELECT SQL_CALC_FOUND_ROWS topic FROM post GROUP BY 1 HAVING COUNT(*) > 1 LIMIT 1", 2),
        ("SELECT SQL_CALC_FOUND_ROWS id FROM post UNION SELECT topic + 4 FROM post LIMIT 1", 6),
    ],
)
def test_the_count_ignores_the_limit(blog, query, count):
    assert [found(blog, query) for _ in ("uncached", "miss", "hit")] == [count] * 3


def test_a_write_past_the_page_changes_the_cached_count(blog):
    query = PAGE.format(1, 2)
    assert blog.cached(query) == [(1,), (2,)]
    for id in range(10, 60):
        blog(f"INSERT INTO post VALUES ({id}, 1)")
        assert found(blog, query) == id - 6
    blog(query)
    assert blog.session.frame.served == "hit"

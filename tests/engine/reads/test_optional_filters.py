"""Parts of a condition that the literals decide give each outcome a template of its own."""

import pytest

from noria.engine.database import Database
from noria.errors import SqlError
from tests.inline import Inline


@pytest.fixture
def sql():
    sql = Inline(Database(None))
    sql.script("""
        CREATE TABLE post (id INT PRIMARY KEY, author INT, title VARCHAR(9), KEY (author));
        INSERT INTO post VALUES (1, 7, 'a'), (2, 8, 'B'), (3, NULL, 'b'), (4, 0, NULL)""")
    return sql


def ids(rows):
    return sorted(id for (id,) in rows)


@pytest.mark.parametrize(
    "condition",
    [
        "({0} = 0 OR author = {0})",
        "({0} = 0 OR ({0} <> 0 AND author = {0}))",
        "IF({0} > 0, author = {0}, TRUE)",
        "CASE {0} WHEN 0 THEN 1 ELSE author = {0} END",
    ],
)
def test_a_value_that_means_any_is_told_from_a_key_of_as_many_digits(sql, condition):
    for author, expected in [(7, [1]), (8, [2]), (7, [1]), (0, [1, 2, 3, 4]), (8, [2])] * 2:
        assert ids(sql("SELECT id FROM post WHERE " + condition.format(author))) == expected


def test_null_leaves_a_filter_out(sql):
    query = "SELECT id FROM post WHERE (? IS NULL OR author = ?) AND title = COALESCE(?, title)"
    assert ids(sql.cached(query, None, None, "b")) == [2, 3]
    assert ids(sql.cached(query, 7, 7, None)) == [1]
    assert ids(sql.cached(query, None, None, None)) == [1, 2, 3]


def test_the_filter_that_is_left_is_a_key(sql):
    query = "SELECT id FROM post WHERE ? = 0 OR author = ?"
    sql.cached(query, 7, 7)
    sql.cached(query, 8, 8)
    sql("INSERT INTO post VALUES (5, 8, '')")
    upqueries = sql.status("upqueries")
    assert ids(sql(query, 8, 8)) == [2, 5]
    assert (sql.status("views"), sql.status("upqueries")) == (1, upqueries)


def test_a_variable_is_no_switch(sql):
    for value, expected in [(7, [1]), (0, [1, 2, 3, 4]), (8, [2])]:
        sql(f"SET @a = {value}")
        assert ids(sql("SELECT id FROM post WHERE @a = 0 OR author = @a")) == expected


def test_a_switch_that_raises_fails_only_its_own_values(sql):
    query = "SELECT id FROM post WHERE ? + 1 = 1 OR author = 7"
    assert ids(sql(query, 5)) == [1]
    with pytest.raises(SqlError, match="out of range"):
        sql(query, 2**63 - 1)
    assert ids(sql(query, 0)) == [1, 2, 3, 4]


def test_writes_and_outer_joins_follow_their_switches(sql):
    join = """SELECT b.id FROM post a LEFT JOIN post b ON b.id = a.id AND (? = 0 OR ? = 2)
              WHERE a.id = 1"""
    assert [sql(join, n, n) for n in (0, 1, 2)] == [[(1,)], [(None,)], [(1,)]]
    assert sql("DELETE FROM post WHERE 7 = 0 OR author = 7").affected == 1
    assert sql("DELETE FROM post WHERE 0 = 0 OR author = 0").affected == 3

"""A derived or common table with RAND() or UUID() in it has one result for the whole statement."""

import pytest

import noria


@pytest.fixture
def connection():
    with noria.connect(":memory:") as connection:
        connection.execute("CREATE DATABASE app")
        connection.execute("USE app")
        connection.execute("CREATE TABLE t (id INT PRIMARY KEY, parent INT)")
        connection.execute("INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)")
        connection.execute("CREATE VIEW tagged AS SELECT id, UUID() AS tag FROM t")
        yield connection


TAGGED = "(SELECT id, UUID() AS tag FROM t)"
DISTINCT_TAGS = "SELECT COUNT(DISTINCT tag) FROM t"


@pytest.mark.parametrize(
    ("sql", "count"),
    [
        (f"WITH r AS {TAGGED} SELECT COUNT(*) FROM r a JOIN r b USING (tag)", 3),
        (f"WITH r AS {TAGGED} SELECT COUNT(*) FROM r WHERE tag NOT IN (SELECT tag FROM r)", 0),
        (f"WITH r AS {TAGGED} SELECT COUNT(*) FROM (TABLE r UNION TABLE r) u", 3),
        (f"{DISTINCT_TAGS} JOIN {TAGGED} d ON d.id = parent", 2),
        (f"{DISTINCT_TAGS} LEFT JOIN (SELECT id, UUID() tag FROM t LIMIT 5) d ON d.id = parent", 2),
        (f"{DISTINCT_TAGS} JOIN tagged ON tagged.id = parent", 2),
        (f"{DISTINCT_TAGS}, LATERAL (SELECT CONCAT(parent, UUID()) AS tag) d", 3),
    ],
)
def test_every_read_of_it_sees_the_same_rows(connection, sql, count):
    assert connection.execute(sql).fetchall() == [(count,)]


def test_the_next_statement_works_it_out_afresh(connection):
    tags = {connection.execute("SELECT tag FROM tagged WHERE id = 1").fetchone() for _ in range(4)}
    assert len(tags) == 4

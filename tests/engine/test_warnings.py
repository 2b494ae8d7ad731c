"""A read gives the same warnings from a view as from storage, and a writer gets none of them."""

import random

import pytest

from tests.inline import Inline

QUERIES = [
    "SELECT id, total / parts FROM jobs WHERE team = {}",
    "SELECT id FROM jobs WHERE team = {} AND code = 7",
    "SELECT SUM(total / parts) FROM jobs WHERE team = {}",
    "SELECT team, SUM(code) FROM jobs GROUP BY team HAVING team <> {}",
    "SELECT GROUP_CONCAT(code) FROM jobs WHERE team = {}",
    "SELECT id FROM jobs WHERE team = {} ORDER BY code + 0, id LIMIT 2",
    "SELECT a.id FROM jobs a JOIN jobs b ON b.id = a.total AND b.code > 0 WHERE a.id = {}",
    "SELECT id FROM jobs WHERE id = '{}th'",
]


@pytest.fixture
def jobs(sql):
    sql(
        "CREATE TABLE jobs (id INT PRIMARY KEY, team INT, code VARCHAR(9),"
        " total INT, parts INT, KEY (team))"
    )
    sql("SET group_concat_max_len = 62")
    return sql


def codes(sql):
    return [code for _, code, _ in sql("SHOW WARNINGS")]


@pytest.mark.parametrize("query", QUERIES)
def test_a_cached_read_warns_as_an_uncached_one_does(jobs, query):
    chance, writer = random.Random(1), Inline(jobs.database)
    writer(
        "INSERT INTO jobs VALUES " + ", ".join(f"({n}, {n % 2}, '7', {n}, 1)" for n in range(60))
    )
    outcomes = set()
    for _ in range(60):
        code, parts = chance.choice([("7", 1), ("7", 1), ("8", 2), ("seven", 0)])
        id = chance.randrange(3)
        writer(f"UPDATE jobs SET code = '{code}', parts = {parts} WHERE id = {id}")
        assert not writer.session.warnings
        for text in (query.format(0), query.format(1)):
            jobs.session.begin_statement(b"")
            expected = list(jobs.session.query(text).rows), set(jobs.session.warnings)
            assert (jobs.cached(text), set(jobs("SHOW WARNINGS"))) == expected
            outcomes.add(bool(expected[1]))
    assert True in outcomes


def test_a_write_that_warns_in_a_view_leaves_its_other_keys_cached(jobs):
    jobs("INSERT INTO jobs VALUES (1, 1, '7', 1, 1), (2, 2, '7', 1, 1)")
    for team in (1, 2):
        jobs.cached(QUERIES[1].format(team))
    jobs("INSERT INTO jobs VALUES (3, 1, 'x', 1, 1)")
    assert (jobs(QUERIES[1].format(2)), jobs.session.frame.served, codes(jobs)) == (
        [(2,)],
        "hit",
        [],
    )
    assert (jobs(QUERIES[1].format(1)), codes(jobs)) == ([(1,)], [1292])


def test_a_constant_warns_only_where_a_row_reaches_it(jobs):
    assert (jobs("SELECT 1 / 0 FROM jobs"), codes(jobs)) == ([], [])
    jobs("INSERT INTO jobs VALUES (1, 1, '7', 1, 1), (2, 2, '7', 1, 1)")
    assert (jobs("SELECT IF(id, 1, 1 DIV 0) FROM jobs"), codes(jobs)) == ([(1,), (1,)], [])
    assert (jobs("SELECT 1 / 0 FROM jobs"), codes(jobs)) == ([(None,), (None,)], [1365, 1365])
    assert (jobs("SELECT id FROM jobs WHERE total > '1x'"), codes(jobs)) == ([], [1292])


def test_more_warnings_are_counted_than_are_listed(jobs):
    jobs("INSERT INTO jobs (id, code) VALUES " + ", ".join(f"({n}, 'x')" for n in range(1500)))
    jobs("SELECT code + 0 FROM jobs")
    assert (len(codes(jobs)), jobs("SHOW COUNT(*) WARNINGS")) == (1024, [(1500,)])

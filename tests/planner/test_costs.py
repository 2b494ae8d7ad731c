"""A query reads about the rows that it needs, counted at the storage interface."""

import gc
from dataclasses import replace

import pytest

from noria.engine.database import Database
from noria.execution.context import ExecutionContext
from noria.planner.executable import Executable
from noria.planner.statistics import Statistics
from noria.storage.reading import Latest
from tests.inline import Inline

POSTS = 2000


@pytest.fixture(scope="module")
def blog():
    sql = Inline(Database(None))
    sql.script("""
        CREATE TABLE author (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL, UNIQUE (name));
        CREATE TABLE post (id INT PRIMARY KEY, author INT NOT NULL, day INT, live INT, bare INT,
            KEY (author, day), KEY (day), KEY (live));
        CREATE TABLE mark (post INT, tag INT, PRIMARY KEY (post, tag), KEY (tag));
        CREATE TABLE task (id INT PRIMARY KEY, deleted INT, state VARCHAR(9), owner INT,
            KEY (deleted), KEY (state), KEY (owner))""")
    tasks = (
        f"({i}, {'NULL' if i % 10 else i}, '{'done' if i % 400 else 'failed'}', {i // 20})"
        for i in range(POSTS)
    )
    sql("INSERT INTO task VALUES " + ",".join(tasks))
    sql("INSERT INTO author VALUES " + ",".join(f"({i}, 'name{i}')" for i in range(200)))
    posts = (f"({i}, {i % 200}, {i // 4}, 1, {i})" for i in range(POSTS))
    sql("INSERT INTO post VALUES " + ",".join(posts))
    sql("INSERT INTO mark VALUES " + ",".join(f"({i}, {i % 400})" for i in range(POSTS)))
    return sql


class Counting:
    def __init__(self, rows):
        self.rows, self.count = rows, 0

    def read(self, *arguments):
        for row in self.rows.read(*arguments):
            self.count += 1
            yield row


def rows_read(sql, text):
    """By the plan that a session makes for the query's template and these values of it."""
    template, parameters = sql.session.find(text)
    return rows_read_by(sql, template.read.stored.executable, parameters)


def rows_read_by(sql, executable, parameters):
    run = executable.plan_for(parameters).bind(parameters)
    rows = Counting(sql.database.store.latest(lambda: None))
    assert list(run(ExecutionContext(rows, lambda: None))), "the query must find something"
    return rows.count


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM post WHERE id = '7'",
        "SELECT * FROM post WHERE live = 1 AND author = 7",
        "SELECT * FROM post WHERE id IN (5, 9, 1999)",
        "SELECT * FROM post WHERE day BETWEEN 10 AND 14",
        "SELECT * FROM post WHERE author = 3 OR day = 9",
        "SELECT * FROM author WHERE name LIKE 'NAME19%'",
        "SELECT * FROM author WHERE name LIKE BINARY 'name19%'",
        "SELECT * FROM author WHERE name = BINARY 'name19'",
        "SELECT * FROM post WHERE NOT (day > 2 AND day IS NOT NULL)",
        "SELECT * FROM post WHERE id NOT BETWEEN 3 AND 1995",
        "SELECT * FROM post WHERE id IN (SELECT SUBSTR(name, 5) FROM author WHERE id < 5)",
        "SELECT DISTINCT id, day FROM post ORDER BY day LIMIT 5",
        "SELECT MAX(day) FROM post",
        "SELECT * FROM post ORDER BY day DESC LIMIT 5",
        "SELECT * FROM post WHERE id < 1500 ORDER BY id DESC LIMIT 5",
        "SELECT * FROM post WHERE live = 1 LIMIT 1",
        "SELECT * FROM author a JOIN post p ON p.author = a.id ORDER BY p.id DESC LIMIT 5",
        "SELECT * FROM author a, mark, post p WHERE p.author = a.id AND post = p.id AND tag = 4",
        "SELECT * FROM author a LEFT JOIN post p ON p.author = a.id WHERE p.id = 9",
        "SELECT * FROM author a LEFT JOIN post p ON p.author = a.id WHERE p.id = 9 OR p.day = 7",
        "SELECT * FROM author a LEFT JOIN post p ON p.author = a.id WHERE (p.day, p.id) < (2, 9)",
        "SELECT * FROM post WHERE id IN (SELECT post FROM mark WHERE tag = 3)",
        "SELECT (SELECT COUNT(*) FROM post WHERE author = a.id) FROM author a WHERE name = 'name3'",
        "SELECT EXISTS (SELECT 1 FROM post WHERE live = 1)",
        "SELECT * FROM (SELECT author, COUNT(*) FROM post GROUP BY author) c WHERE author = 5",
        "SELECT * FROM (SELECT id FROM post UNION ALL SELECT id FROM author) u WHERE id = 5",
        """SELECT a.id, COUNT(p.id) FROM author a LEFT JOIN post p ON p.author = a.id
           GROUP BY a.id ORDER BY a.id LIMIT 2""",
        """SELECT * FROM author a, LATERAL (SELECT id FROM post WHERE author = a.id
           ORDER BY day DESC LIMIT 1) p WHERE a.id < 5""",
        """WITH RECURSIVE up AS (SELECT id, author FROM post WHERE id = 1234
           UNION SELECT p.id, p.author FROM up JOIN post p ON p.id = up.author) SELECT * FROM up""",
        """SELECT p.id FROM post p LEFT JOIN mark m ON m.post = p.id + 1000 WHERE m.post IS NULL
           ORDER BY p.day DESC LIMIT 3""",
        """SELECT p.id FROM post p JOIN (SELECT author, MAX(id) AS id FROM post GROUP BY author) m
           USING (id) WHERE p.id = 1990""",
        """SELECT id FROM post WHERE day < 90 OR (day = 90 AND id < 362)
           ORDER BY day DESC, id DESC LIMIT 5""",
        "SELECT id FROM post WHERE (day, id) > (300, 1201) ORDER BY day, id LIMIT 5",
        "SELECT id FROM post WHERE (7 IS NULL OR author = 7) AND ('' = '' OR bare = '')",
        "SELECT id FROM post WHERE author = COALESCE(7, author)",
        "SELECT id FROM post WHERE IF(7 > 0, author = 7, TRUE)",
        "SELECT id FROM post WHERE author = 3 OR id IN (SELECT post FROM mark WHERE tag = 4)",
        "SELECT id FROM post WHERE live = 1 OR author = 3 ORDER BY id DESC LIMIT 5",
        "SELECT p.id FROM post p JOIN author a ON a.id = p.author WHERE day = 3 OR name = 'name9'",
        "SELECT id FROM task WHERE deleted IS NULL AND owner = 7",
        "SELECT t.id FROM task t JOIN mark m ON m.post = t.id WHERE deleted IS NULL AND tag = 9",
        "SELECT id FROM task WHERE deleted IS NULL ORDER BY owner LIMIT 5",
        "SELECT id FROM task WHERE state = 'failed' AND owner % 2 = 0 ORDER BY owner LIMIT 5",
        "SELECT id FROM post WHERE live IN (0, 1) ORDER BY day DESC LIMIT 5",
        "SELECT id FROM post WHERE author IN (3, 4, 5, 6, 7) ORDER BY day DESC LIMIT 3",
        "SELECT id FROM post WHERE live = 1 AND author IN (3, 4) ORDER BY day DESC LIMIT 3",
        "SELECT id FROM post WHERE bare > 0 AND day < 90 ORDER BY day DESC LIMIT 3",
        "SELECT id FROM post WHERE live = 1 ORDER BY day DESC LIMIT 5",
        "SELECT id FROM post WHERE day <=> 7",
        "SELECT id FROM post WHERE id BETWEEN 5 AND 9 OR id BETWEEN 1900 AND 1905",
        "SELECT id FROM post WHERE day > (SELECT day FROM post WHERE id = 90) ORDER BY day LIMIT 5",
        "SELECT b.id FROM post a JOIN post b ON b.id BETWEEN a.id AND a.id + 9 WHERE a.id = 900",
        "SELECT b.id FROM post a JOIN post b ON b.id = a.day OR b.day = a.id WHERE a.id = 300",
        "SELECT day, COUNT(*) FROM post GROUP BY day ORDER BY day DESC LIMIT 3",
        "SELECT DISTINCT author FROM post ORDER BY author LIMIT 2",
        """SELECT p.id, COUNT(DISTINCT m.tag), COUNT(DISTINCT q.id) FROM post p
           LEFT JOIN mark m ON m.post = p.id LEFT JOIN post q ON q.day = p.id
           GROUP BY p.id ORDER BY p.id DESC LIMIT 3""",
        """SELECT a.id FROM post a LEFT JOIN post b ON b.author = a.author AND b.day > a.day
           WHERE b.id IS NULL AND a.author = 7""",
        "SELECT 1 FROM post WHERE author > 150 AND live = 1 LIMIT 1",
        "SELECT id FROM post UNION ALL SELECT id FROM author ORDER BY id DESC LIMIT 5",
    ],
)
def test_an_index_serves(blog, query):
    assert rows_read(blog, query) <= 40


@pytest.mark.parametrize(
    "query",
    [
        "SELECT COUNT(*) FROM post a JOIN post b ON a.bare = b.bare",
        "SELECT COUNT(*) FROM post a JOIN post b ON a.bare + 1 = b.bare - 1",
        "SELECT COUNT(*) FROM post a WHERE bare NOT IN (SELECT bare + 1 FROM post)",
        "SELECT SUM((SELECT COUNT(*) FROM post b WHERE b.bare = a.bare)) FROM post a",
        "SELECT SUM(IF(live, (SELECT MAX(-id) FROM post WHERE bare = a.bare), 0)) FROM post a",
        "SELECT SUM(IF(live, (SELECT SUM(day * 2) FROM post), 0)) FROM post",
    ],
)
def test_with_no_index_a_join_hashes(blog, query):
    assert rows_read(blog, query) <= 5 * POSTS


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM task WHERE owner = {} ORDER BY deleted LIMIT 5",
        "SELECT * FROM task WHERE owner = {} AND state = 'done' ORDER BY deleted DESC LIMIT 5",
        "SELECT * FROM task WHERE owner IN (3, {}) ORDER BY deleted DESC LIMIT 5",
        "SELECT * FROM post WHERE (day = {} OR id = 1{}) AND live = 1 ORDER BY id LIMIT 1",
        "SELECT * FROM task WHERE state = 'failed' AND id > {} ORDER BY id LIMIT 10",
    ],
)
def test_an_index_serves_a_miss(blog, query, monkeypatch):
    for number in 50, 51, 52:
        blog(query.format(number, number))
    blog("FLUSH CACHES")
    read, rows = Latest.read, []

    def noting(*arguments):
        return (rows.append(row) or row for row in read(*arguments))

    monkeypatch.setattr(Latest, "read", noting)
    assert blog(query.format(53, 53))
    assert blog.session.frame.served == "miss"
    assert 0 < len(rows) <= 100


def test_the_samples_of_a_table_last_no_longer_than_its_definition(blog):
    statistics = Statistics(blog.database.store)
    table = replace(blog.database.catalog.find("test", "task"))
    assert statistics.share_of(table, 1, None) > 0.8
    assert statistics._sampled
    del table
    gc.collect()
    assert not statistics._sampled


def test_a_view_numbers_only_the_rows_that_it_keeps(blog):
    """A view takes the 3 as a constant, and `bind` does the same."""
    query = """SELECT id FROM (SELECT id, live, ROW_NUMBER() OVER (ORDER BY id DESC) n FROM post) p
               WHERE n <= 3"""
    executable = Executable(blog.session.bind(query).statement.query, blog.database.statistics)
    assert rows_read_by(blog, executable, []) <= 40


def test_a_timeline_reads_only_the_newest_posts_of_each_author(blog):
    query = """SELECT p.id FROM author a JOIN post p ON p.author = a.id
               WHERE a.name LIKE 'name19%' ORDER BY p.day DESC, p.id DESC LIMIT 3"""
    assert rows_read(blog, query) <= 40
    assert blog(query) == [(1999,), (1998,), (1997,)]


@pytest.mark.parametrize(("last_day", "most"), [(2, 150), (40, 400), (499, 20)])
def test_a_range_is_sorted_or_walked_in_order_as_its_size_calls_for(blog, last_day, most):
    query = f"SELECT id FROM post WHERE day <= {last_day} ORDER BY id DESC LIMIT 3"
    assert rows_read(blog, query) <= most
    assert blog(query) == [(4 * last_day + 3 - back,) for back in range(3)]


def test_a_left_join_keeps_its_padded_rows_if_one_branch_of_an_or_accepts_them(blog):
    query = """SELECT a.id, p.id FROM author a LEFT JOIN post p ON p.author = a.id AND p.id < 3
               WHERE {} ORDER BY a.id"""
    assert blog(query.format("p.id = 1 OR a.id = 7")) == [(1, 1), (7, None)]
    assert blog(query.format("p.id = 1 OR (p.id IS NULL AND a.id = 7)")) == [(1, 1), (7, None)]
    assert blog(query.format("p.id = 1 OR (p.id > 0 AND a.id = 7)")) == [(1, 1)]


def test_distinct_counts_over_two_joins_do_not_multiply_their_rows(blog):
    query = """SELECT a.id, COUNT(DISTINCT p.id), MAX(p.day), COUNT(DISTINCT m.post) FROM author a
               LEFT JOIN post p ON p.author = a.id LEFT JOIN mark m ON m.tag = a.id
               WHERE a.id = 7 GROUP BY a.id"""
    assert rows_read(blog, query) <= 1 + 10 + 5
    assert blog(query) == [(7, 10, 451, 5)]


def test_a_top_k_joins_only_the_rows_that_it_keeps(blog):
    query = """SELECT p.id, (SELECT COUNT(*) FROM post q WHERE q.author = p.author) FROM post p
               WHERE p.day < 10 ORDER BY p.bare DESC LIMIT 2"""
    assert rows_read(blog, query) <= 44 + 3 * 10
    assert blog(query) == [(39, 10), (38, 10)]


def test_many_choices_on_top_of_one_another_are_planned_and_run(blog):
    columns = ["author", "day", "live", "bare"]
    choices = [
        f"({columns[n % 4]} = {n} OR EXISTS (SELECT 1 FROM mark WHERE post = p.id AND tag<{9 + n}))"
        for n in range(30)
    ]
    query = f"SELECT id FROM post p WHERE {' AND '.join(choices)} ORDER BY id LIMIT 2"
    assert blog.cached(query) == [(0,), (1,)]


def test_a_chain_of_joins_with_a_choice_in_each_is_planned_and_run(blog):
    columns = ["author", "day", "live", "bare"]
    joins = " ".join(
        f"JOIN post p{n} ON p{n}.id = p.{columns[n % 4]} AND (p.bare = 5 OR p{n}.day = {n + 900})"
        for n in range(30)
    )
    assert blog.cached(f"SELECT p.id FROM post p {joins}") == [(5,)]


def test_a_long_chain_of_joins_is_planned_and_run(blog):
    joins = " ".join(f"JOIN post p{i} ON p{i}.id = p{i - 1}.bare" for i in range(1, 60))
    assert rows_read(blog, f"SELECT p0.id FROM post p0 {joins} WHERE p30.id = 5") <= 60 * POSTS


@pytest.mark.parametrize(
    "join", ["b.id > a.id", "b.id = a.day + 1", "b.id = a.day OR b.day = a.id"]
)
def test_a_write_reads_no_whole_table_for_a_join_with_no_plain_key(blog, join, monkeypatch):
    query = f"SELECT b.id FROM post a JOIN post b ON {join} WHERE a.id = ? ORDER BY b.id LIMIT 2"
    blog("FLUSH CACHES")
    before = blog.cached(query, 40)
    writes = "INSERT INTO post VALUES (5000, 1, 1, 1, 1)", "DELETE FROM post WHERE id = 5000"
    assert rows_read_by_writes(blog, monkeypatch, *writes) <= 40
    assert blog(query, 40) == before


def rows_read_by_writes(blog, monkeypatch, *writes):
    propagation = blog.database.graph.propagation
    monkeypatch.setattr(propagation, "_newest", rows := Counting(propagation._newest))
    for write in writes:
        blog(write)
    return rows.count


def test_a_key_that_all_branches_of_an_or_share_joins_by_deltas(blog, monkeypatch):
    query = """SELECT SUM(p.day) FROM post p, mark m
               WHERE (m.post = p.id AND tag = 1) OR (p.id = m.post AND author = 2)"""
    assert rows_read(blog, query) <= 2 * POSTS
    blog("FLUSH CACHES")
    ((before,),) = blog.cached(query)
    assert rows_read_by_writes(blog, monkeypatch, "INSERT INTO mark VALUES (40, 1)") <= 40
    assert (blog(query), blog.session.frame.served) == ([(before + 10,)], "hit")
    blog("DELETE FROM mark WHERE post = 40 AND tag = 1")


def test_a_left_join_tests_the_left_row_before_it_probes(blog, monkeypatch):
    query = "SELECT COUNT(*) FROM post a LEFT JOIN post b ON b.live = a.live AND a.live <> 1"
    assert rows_read(blog, query) == POSTS
    blog("FLUSH CACHES")
    assert blog.cached(query) == [(POSTS,)]
    writes = "INSERT INTO post VALUES (5000, 1, 1, 1, 1)", "DELETE FROM post WHERE id = 5000"
    assert rows_read_by_writes(blog, monkeypatch, *writes) <= 5


def test_the_newest_rows_of_a_rare_tag_are_found_from_the_tag(blog):
    query = """SELECT p.id FROM post p LEFT JOIN mark m ON m.post = p.id
               WHERE m.tag IN (3) AND (p.live = 1 OR p.live = 2)
               GROUP BY p.id ORDER BY p.day DESC LIMIT 10"""
    assert rows_read(blog, query) <= 40


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ("YEAR(at) = 2021", 365),
        ("YEAR(at) = 2021 AND MONTH(at) = 2", 28),
        ("DATE(at) = '2021-03-04'", 1),
    ],
)
def test_a_part_of_a_date_reads_only_its_period(sql, test, rows):
    sql("CREATE TABLE entry (id INT PRIMARY KEY, at DATETIME, KEY (at))")
    days = (f"({n}, '2020-01-01 12:00' + INTERVAL {n} DAY)" for n in range(1000))
    sql("INSERT INTO entry VALUES " + ",".join(days))
    assert rows_read(sql, f"SELECT id FROM entry WHERE {test}") == rows

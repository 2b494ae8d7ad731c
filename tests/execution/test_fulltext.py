import random

import pytest

from noria.engine.database import Database
from noria.errors import SqlError
from noria.storage.access import Access
from noria.storage.reading import Latest
from tests.inline import Inline

WORDS = ["red", "Red", "reed", "green", "grey", "blue", "the"]
SEARCHES = ["red", "+re* -blue", '"red green" >grey', "+(blue grey) ~green"]
TABLE = "(id VARCHAR(9) PRIMARY KEY, a TEXT, b TEXT, FULLTEXT (a, b))"


def results(client, table="t"):
    match = "MATCH (a, b) AGAINST ('{}' IN BOOLEAN MODE)".format
    return [client(f"SELECT id, {match(s)} FROM {table} WHERE {match(s)}") for s in SEARCHES]


def write(client, generator):
    id = generator.choice("klmnKL")
    a, b = (" ".join(generator.choices(WORDS, k=generator.randrange(5))) for _ in "ab")
    writes = (
        f"REPLACE INTO t VALUES ('{id}', '{a}', '{b}')",
        f"INSERT IGNORE INTO t VALUES ('{id}', '{a}', NULL)",
        f"UPDATE t SET id = '{id}', b = '{b}' WHERE id = '{id}'",
        f"DELETE FROM t WHERE id = '{id}'",
    )
    client(generator.choice(writes))


def from_scratch(client, rows):
    """What an index gives that was built from these rows, and has seen no change."""
    client.script(f"DROP TABLE IF EXISTS fresh; CREATE TABLE fresh {TABLE}")
    for row in rows:
        values = ", ".join("NULL" if value is None else f"'{value}'" for value in row)
        client(f"INSERT INTO fresh VALUES ({values})")
    return results(client, "fresh")


def test_a_search_sees_its_transaction_and_any_past_commit(sql, memory_database):
    generator, other, seen = random.Random(3), Inline(memory_database), {}
    sql(f"CREATE TABLE t {TABLE}")
    for _ in range(25):
        sql("BEGIN")
        for _ in range(3):
            write(sql, generator)
            assert results(sql) == from_scratch(other, sql("SELECT * FROM t"))
        sql(generator.choice(["COMMIT", "COMMIT", "ROLLBACK"]))
        assert results(sql) == from_scratch(other, sql("SELECT * FROM t"))
        seen[sql("SELECT @@noria_last_commit")[0][0]] = results(sql)
    assert sum(map(all, seen.values())) > 3
    for commit, expected in seen.items():
        other(f"SET noria_as_of = {commit}")
        assert results(other) == expected


def test_an_index_outlives_a_restart_and_a_rewrite(tmp_path):
    generator, database = random.Random(4), Database(tmp_path)
    sql = Inline(database)
    sql(f"CREATE TABLE t {TABLE}")
    for _ in range(20):
        write(sql, generator)
    expected = results(sql)
    database.close()
    sql = Inline(database := Database(tmp_path))
    assert any(expected)
    assert results(sql) == expected
    sql("OPTIMIZE TABLE t")
    assert results(sql) == expected
    database.close()


def test_a_search_reads_only_the_rows_that_it_finds(sql, monkeypatch):
    sql(f"CREATE TABLE t {TABLE}")
    sql("INSERT INTO t VALUES " + ", ".join(f"('{n}', 'word{n}', 'all')" for n in range(500)))
    fetched, read = [], Latest.read

    def counted(self, access: Access, *key):
        rows = list(read(self, access, *key))
        fetched.extend(rows)
        return rows

    monkeypatch.setattr(Latest, "read", counted)
    query = "SELECT a FROM t WHERE MATCH (a, b) AGAINST ('word7') ORDER BY id LIMIT 5"
    assert sql(query) == [("word7",)]
    assert 0 < len(fetched) < 50


def test_groups_nest_only_so_deep(sql):
    sql(f"CREATE TABLE t {TABLE}")
    with pytest.raises(SqlError, match="Too many nested"):
        sql(f"SELECT id FROM t WHERE MATCH (a, b) AGAINST ('{'(' * 5000}' IN BOOLEAN MODE)")


def test_a_locking_search_meets_the_lock_of_a_row_that_may_come_to_match(sql, memory_database):
    sql.script(f"CREATE TABLE t {TABLE}; INSERT INTO t VALUES ('k', 'red', '')")
    other = Inline(memory_database)
    other.script("BEGIN; UPDATE t SET a = 'blue' WHERE id = 'k'")
    with pytest.raises(SqlError, match="NOWAIT"):
        sql("SELECT id FROM t WHERE MATCH (a, b) AGAINST ('blue') FOR UPDATE NOWAIT")

"""Counters, sizes and checksums."""

import pytest


def sizes(sql):
    return sql(
        "SELECT data_length, index_length FROM information_schema.tables WHERE table_name = 't'"
    )[0]


def test_a_tables_sizes_follow_its_rows(sql):
    sql("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(20), body TEXT)")
    assert sizes(sql) == (0, 0)
    sql("INSERT INTO t VALUES " + ", ".join(f"({n}, 'n{n}', '{'x' * 1000}')" for n in range(100)))
    assert sizes(sql) == (pytest.approx(100_000, rel=0.05), 0)
    sql("CREATE INDEX by_name ON t (name)")
    assert 1000 < sizes(sql)[1] < 10_000
    sql("DELETE FROM t WHERE id >= 10")
    assert sizes(sql)[0] == pytest.approx(10_000, rel=0.05)


def test_a_checksum_depends_on_the_rows_alone(sql):
    sql("CREATE TABLE t (name VARCHAR(9), at TIMESTAMP NULL)")
    sql("CREATE TABLE u (gone INT, name VARCHAR(9), at TIMESTAMP NULL)")
    sql("ALTER TABLE u DROP gone")
    sql("INSERT INTO t VALUES ('a', '2020-01-01'), (NULL, NULL)")
    sql("INSERT INTO u VALUES (NULL, NULL), ('a', '2020-01-01')")
    [(_, checksum)] = sql("CHECKSUM TABLE t")
    sql("SET time_zone = '+05:00'")
    assert sql("CHECKSUM TABLE u") == [("test.u", checksum)]
    sql("UPDATE u SET name = UPPER(name)")
    assert sql("CHECKSUM TABLE u") != [("test.u", checksum)]


def test_a_checksum_covers_a_column_that_the_client_cannot_spell(sql):
    sql("CREATE TABLE t SELECT 1 AS `語`")
    expected = sql("CHECKSUM TABLE t")
    sql("SET NAMES latin1")
    assert sql("CHECKSUM TABLE t") == expected


def test_a_long_statement_is_counted_once(sql):
    sql("SET long_query_time = 0.001")
    before = sql.database.status()["Slow_queries"]
    sql(
        "WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 500)"
        " SELECT SUM(a.n * b.n) FROM s a, s b"
    )
    assert sql.database.status()["Slow_queries"] == before + 1


def test_a_session_is_shown_its_own_user_variables(sql):
    sql("SET @n = 1.50")
    query = "SELECT variable_name, variable_value FROM performance_schema.user_variables_by_thread"
    assert sql(query) == [("n", b"1.50")]
    assert type(sql)(sql.database)(query) == []

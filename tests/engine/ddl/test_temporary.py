"""Whose temporary tables are. tests/cases has what statements do to them."""

from random import Random

import pytest

from noria.errors import SqlError


def test_other_sessions_do_not_see_it_and_keep_their_caches(shop):
    shop("CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)")
    other = shop.another()
    template, _ = other.session.find("SELECT a FROM t")
    shop("CREATE TEMPORARY TABLE t (a INT)", "INSERT INTO t VALUES (2)")
    for _ in range(3):
        assert (shop("SELECT a FROM t"), other("SELECT a FROM t")) == ([(2,)], [(1,)])
    shop("DROP TABLE t")
    assert other.session.find("SELECT a FROM t")[0] is template
    assert shop("SELECT a FROM t") == [(1,)]


def test_its_session_shares_the_templates_that_do_not_name_it(shop):
    shop("CREATE TABLE t (a INT)", "CREATE TEMPORARY TABLE scratch (a INT)")
    query = "SELECT a FROM t"
    assert shop.session.find(query)[0] is shop.another().session.find(query)[0]


def test_a_private_template_follows_a_stored_tables_change(shop):
    shop("CREATE TABLE t (a INT)", "CREATE TEMPORARY TABLE `é` SELECT 1 AS b")
    query = "SELECT * FROM `é` LEFT JOIN t ON TRUE"
    assert shop(query) == [(1, None)]
    shop.another()("ALTER TABLE t ADD c INT")
    assert shop(query) == [(1, None, None)]


def test_it_leaves_nothing_in_the_store(open_shop, tmp_path):
    shop = open_shop(tmp_path)
    shop("CREATE TABLE t (a INT)")
    store = shop.database.store
    before = store.last_commit
    shop("CREATE TEMPORARY TABLE s (id SERIAL, a INT)", "INSERT INTO s (a) VALUES (1), (2)")
    shop("ALTER TABLE s ADD b INT")
    assert store.last_commit == before
    shop("BEGIN", "INSERT INTO s (a) VALUES (3)", "INSERT INTO t SELECT a FROM s", "COMMIT")
    [record] = store.log.read(before)
    assert set(record.body.tables) == set(record.body.counters) == {shop.table().id}
    assert open_shop(tmp_path).code("SELECT * FROM s") == 1146


@pytest.mark.parametrize("end", ["reset", "close"])
def test_it_goes_with_its_session(shop, end):
    plans = shop.database.graph.memory.plans
    shop("CREATE TEMPORARY TABLE s (a INT)", "INSERT INTO s VALUES (1)")
    getattr(shop.session, end)()
    assert shop.session.transaction.writes is None
    assert shop.database.graph.memory.plans == plans
    assert (shop if end == "reset" else shop.another()).code("SELECT * FROM s") == 1146


def test_one_right_covers_it_and_opens_no_stored_table(shop):
    shop("CREATE TABLE t (a INT)", "CREATE SQL SECURITY INVOKER VIEW v AS SELECT a FROM t")
    shop("CREATE USER app", "GRANT SELECT ON shop.v TO app")
    app = shop.another("app@%")
    assert app.code("CREATE TEMPORARY TABLE t (a INT)") == 1044
    shop("GRANT CREATE TEMPORARY TABLES ON shop.* TO app")
    assert app.code("CREATE TEMPORARY TABLE s LIKE t") == 1142
    assert app.code("CREATE TEMPORARY TABLE s SELECT * FROM t") == 1142
    app("CREATE TEMPORARY TABLE t (a INT)", "INSERT INTO t VALUES (1)", "UPDATE t SET a = 2")
    assert app("SHOW CREATE TABLE t")[0][1].startswith("CREATE TEMPORARY TABLE `t`")
    assert app.code("SELECT * FROM t, v") == 1142
    app("ALTER TABLE t ADD b INT", "DROP TABLE t")
    assert app.code("DROP TABLE t") == 1142


def test_its_rows_count_towards_the_size_of_a_transaction(shop, monkeypatch):
    monkeypatch.setattr("noria.engine.transactions.workspace.MAX_BYTES", 3000)
    shop("CREATE TEMPORARY TABLE s (a TEXT)")
    insert = "INSERT INTO s VALUES (REPEAT('x', 1000))"
    for _ in range(3):
        shop(insert, insert)
        assert shop.code(insert) == 1197
        shop("TRUNCATE s")


def outcome(client, statement):
    try:
        return client(statement)
    except SqlError as error:
        return error.code


@pytest.mark.parametrize("seed", range(3))
def test_it_behaves_as_a_stored_table_does(shop, seed):
    shop("CREATE DATABASE other")
    stored, random = shop.another(), Random(seed)
    stored("USE other")
    definition = "TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a INT, b INT, UNIQUE (a), KEY (b))"
    shop(f"CREATE TEMPORARY {definition}", "CREATE TABLE r (a INT)")
    stored(f"CREATE {definition}", "CREATE TABLE r (a INT)")
    statements = [
        *["INSERT INTO t (a, b) VALUES ({}, {}), ({}, 0)", "REPLACE INTO t VALUES ({}, {}, {})"]
        * 3,
        *["UPDATE t SET a = a + 1 WHERE b = {}", "UPDATE t SET id = {} WHERE a = {}"],
        *["DELETE FROM t WHERE a < {} LIMIT 2", "INSERT INTO r SELECT a FROM t WHERE b = {}"],
        *["BEGIN", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "ROLLBACK TO s", "TRUNCATE t"],
        *["SET autocommit = 0", "SET autocommit = 1", "ALTER TABLE t COMMENT '{}'"],
    ]
    check = "SELECT id, a, b FROM t WHERE b >= 0 UNION ALL SELECT 0, a, 0 FROM r ORDER BY 1, 2"
    for _ in range(100):
        statement = random.choice(statements).format(*random.choices(range(1, 9), k=3))
        assert outcome(shop, statement) == outcome(stored, statement), statement
        assert shop(check) == stored(check), statement

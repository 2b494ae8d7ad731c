import json
from datetime import timedelta

import pytest

from noria.engine.database import Database
from noria.storage.log import Log
from tests.inline import Inline

LOG = "information_schema.noria_changes"


def changes(client, where="TRUE"):
    rows = client(f"SELECT table_name, operation, old_row, new_row FROM {LOG} WHERE {where}")
    return [(t, op, old and json.loads(old), new and json.loads(new)) for t, op, old, new in rows]


def operations(client, where="TRUE"):
    return [(table, operation) for table, operation, _, _ in changes(client, where)]


@pytest.fixture
def records_read(monkeypatch):
    read, data = [], Log._data
    monkeypatch.setattr(Log, "_data", lambda log, commit: read.append(commit) or data(log, commit))
    return read


def test_a_geometry_is_listed_as_geojson(root):
    root("CREATE TABLE t (place POINT)", "INSERT INTO t VALUES (POINT(1, 2))")
    [(_, _, _, row)] = changes(root, "operation = 'INSERT'")
    assert row == {"place": {"type": "Point", "coordinates": [1, 2]}}


def test_each_row_change_is_listed_with_its_commit_and_user(root):
    root("CREATE TABLE t (id INT PRIMARY KEY, name TEXT)")
    root("INSERT INTO t VALUES (1, 'a'), (2, NULL)", "UPDATE t SET name = 'é' WHERE id = 1")
    root("DELETE FROM t WHERE id = 2")
    last = root.value("SELECT @@noria_last_commit")
    assert changes(root, f"commit > {last - 3}") == [
        ("t", "INSERT", None, {"id": 1, "name": "a"}),
        ("t", "INSERT", None, {"id": 2, "name": None}),
        ("t", "UPDATE", {"id": 1, "name": "a"}, {"id": 1, "name": "é"}),
        ("t", "DELETE", {"id": 2, "name": None}, None),
    ]
    assert root(f"SELECT sequence, user, table_schema FROM {LOG} WHERE commit = {last - 2}") == [
        (1, "root@%", "shop"),
        (2, "root@%", "shop"),
    ]


def test_a_row_is_what_json_object_gives(root):
    root(
        "CREATE TABLE t (n DECIMAL(5,2), d DATE, s TIMESTAMP NULL, j JSON, b BLOB, e ENUM('x'))",
        "SET time_zone = '+02:00'",
        "INSERT INTO t VALUES (1.5, '2024-02-29', '2024-01-01 10:00:00', '[1]', x'00ff', 'x')",
    )
    assert root(f"SELECT new_row FROM {LOG} WHERE operation = 'INSERT'") == root(
        "SELECT JSON_OBJECT('n', n, 'd', d, 's', s, 'j', j, 'b', b, 'e', e) FROM t"
    )


def test_rows_keep_the_names_of_their_time_after_the_definition_left_the_log(tmp_path):
    database = Database(tmp_path)
    sql = Inline(database)
    sql("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    database.store.log.trim(max_bytes=0)
    sql.script("""
        INSERT INTO t VALUES (1, 1); ALTER TABLE t RENAME COLUMN a TO b; RENAME TABLE t TO u;
        DELETE FROM u; DROP TABLE u""")
    database.close()
    database = Database(tmp_path)
    assert changes(Inline(database), "operation IN ('INSERT', 'DELETE')") == [
        ("t", "INSERT", None, {"id": 1, "a": 1}),
        ("u", "DELETE", {"id": 1, "b": 1}, None),
    ]
    database.close()


def test_schema_changes_are_named_and_a_rewrite_lists_no_rows(root):
    root(
        "CREATE TABLE t (id INT PRIMARY KEY, a INT)",
        "INSERT INTO t VALUES (1, 1)",
        "ALTER TABLE t MODIFY a VARCHAR(9)",
        "CREATE VIEW v AS SELECT a FROM t",
        "TRUNCATE t",
        "RENAME TABLE t TO u",
        "DROP VIEW v",
        "DROP TABLE u",
    )
    assert operations(root) == [
        (None, "CREATE DATABASE"),
        ("t", "CREATE TABLE"),
        ("t", "INSERT"),
        ("t", "ALTER TABLE"),
        ("v", "CREATE VIEW"),
        ("t", "TRUNCATE TABLE"),
        ("u", "RENAME TABLE"),
        ("v", "DROP VIEW"),
        ("u", "DROP TABLE"),
    ]
    [(_, _, old, new)] = changes(root, "operation = 'ALTER TABLE'")
    assert "`a` int" in old["definition"] and "`a` varchar(9)" in new["definition"]


def test_an_automatic_index_is_not_listed(sql):
    sql("CREATE TABLE t (id INT PRIMARY KEY, a INT)")
    sql("INSERT INTO t VALUES " + ",".join(f"({n}, {n})" for n in range(900)))
    before = sql.status("last_commit")
    sql.cached("SELECT id FROM t WHERE a = 5")
    sql.keep_up()
    assert sql.status("last_commit") > before
    assert changes(sql, f"commit > {before}") == []


def test_account_changes_show_no_hash(root, log_in):
    root("CREATE USER ann IDENTIFIED BY 'one'", "ALTER USER ann IDENTIFIED BY 'two'")
    root("GRANT SELECT ON shop.* TO ann")
    ann = {"account": "ann@%", "locked": False, "grants": {}}
    assert changes(root, "table_schema IS NULL") == [
        (None, "CREATE USER", None, ann),
        (None, "ALTER USER", ann, ann | {"password_changed": True}),
        (None, "ALTER USER", ann, ann | {"grants": {"shop.*": ["SELECT"]}}),
    ]
    assert changes(log_in("ann@%"), "table_schema IS NULL") == []


def test_rows_need_select_under_the_old_name_and_the_new(root, log_in):
    root("CREATE USER ann")
    names = "open", "hidden", "written", "closing", "secret"
    root(*(f"CREATE TABLE {name} (id INT)" for name in names))
    root("GRANT SELECT ON shop.open TO ann", "GRANT SELECT ON shop.closing TO ann")
    root("GRANT INSERT ON shop.written TO ann")
    for name in names:
        root(f"INSERT INTO {name} VALUES (1)", f"ALTER TABLE {name} ADD n INT")
    root("RENAME TABLE closing TO closed, secret TO opened")
    root("GRANT SELECT ON shop.opened TO ann", "DROP TABLE closed")
    ann = log_in("ann@%")
    assert operations(ann, "operation = 'INSERT'") == [("open", "INSERT")]
    assert {table for table, _ in operations(ann)} == {"open", "written", "closing"}
    root("REVOKE SELECT ON shop.open FROM ann")
    assert operations(ann, "operation = 'INSERT'") == []


@pytest.mark.parametrize(
    ("clause", "expected"),
    [
        ("ORDER BY commit DESC LIMIT 2", [502, 501]),
        ("WHERE operation = 'INSERT' ORDER BY commit LIMIT 2", [3, 4]),
        ("WHERE operation IN ('INSERT', 'DELETE') ORDER BY commit DESC LIMIT 1", [502]),
        ("WHERE table_name = 't' OR user = 'ann@%' ORDER BY commit DESC LIMIT 1", [502]),
        ("WHERE commit = 77", [77]),
        ("WHERE commit IN (400, 9, 9999)", [9, 400]),
        ("WHERE commit BETWEEN 10.5 AND 12", [11, 12]),
        ("WHERE commit < 300 ORDER BY commit DESC LIMIT 1", [299]),
        ("WHERE commit > 500", [501, 502]),
        ("WHERE commit <= -1", []),
        ("WHERE commit IS NULL", []),
        ("WHERE time BETWEEN @time AND @time AND commit + 0 = 200", [200]),
        ("WHERE time = @time AND commit + 0 = 200", [200]),
        ("WHERE time > NOW() + INTERVAL 1 HOUR", []),
        ("WHERE time < '1970-01-02'", []),
        ("WHERE time >= '1000-01-01' AND time < '9999-12-31' ORDER BY commit DESC LIMIT 1", [502]),
        ("JOIN t ON commit = id WHERE id = 40", [40]),
    ],
)
@pytest.mark.parametrize("zone", ["+00:00", "-07:00"])
def test_a_condition_or_a_limit_bounds_what_is_read(root, records_read, clause, expected, zone):
    root("CREATE TABLE t (id INT PRIMARY KEY)", *(f"INSERT INTO t VALUE ({n})" for n in range(500)))
    root(f"SET time_zone = '{zone}'", f"SELECT time INTO @time FROM {LOG} WHERE commit = 200")
    records_read.clear()
    assert [row[0] for row in root(f"SELECT * FROM {LOG} {clause}")] == expected
    assert len(records_read) < 40
    assert root.session.shared.store.log.holds == {}


def test_it_can_be_joined_on_any_column_and_copied(root):
    root("CREATE TABLE t (name VARCHAR(9))", "INSERT INTO t VALUES ('insert'), ('none')")
    counts = f"SELECT name, COUNT(commit) FROM t LEFT JOIN {LOG} ON operation = name GROUP BY name"
    assert sorted(root(counts)) == [("insert", 2), ("none", 0)]
    root("DELETE FROM t")
    root(f"INSERT INTO t SELECT old_row->>'$.name' FROM {LOG} WHERE operation = 'DELETE'")
    assert root.column("SELECT name FROM t") == ["insert", "none"]


def test_times_are_in_the_sessions_zone(root):
    query = f"SELECT time FROM {LOG} WHERE commit = 1"
    utc = root.value(query)
    assert root("SET time_zone = '+05:30'", query) == [(utc + timedelta(hours=5.5),)]


def test_a_commits_rows_can_be_read_in_either_order(root):
    root("CREATE TABLE t (id INT)", "INSERT INTO t VALUES (1), (2), (3)")
    query = f"SELECT new_row->'$.id' FROM {LOG} ORDER BY commit DESC, sequence"
    assert root.column(f"{query} LIMIT 2") == ["1", "2"]
    assert root.column(f"{query} DESC LIMIT 2") == ["3", "2"]


def test_a_long_read_is_lazy_and_is_not_overtaken_by_trimming(root, records_read):
    root("CREATE TABLE t (id INT)", *["INSERT INTO t VALUES (1)"] * 3000)
    records_read.clear()
    rows = iter(root.session.execute(f"SELECT commit FROM {LOG}".encode()).rows)
    assert next(rows) == (1,) and len(records_read) < 1100
    log = root.session.shared.store.log
    log.trim(max_bytes=0)
    assert [*rows] == [(commit,) for commit in range(2, 3003)]
    assert log.holds == {}


def test_only_synced_commits_are_listed(tmp_path):
    database = Database(tmp_path)
    sql = Inline(database)
    assert changes(sql) == []
    database.store.sync()
    assert operations(sql) == [(None, "CREATE DATABASE")]
    database.close()

"""Each kind of change that MariaDB or MySQL can make, as one follower of each takes it."""

import threading
from itertools import count

import pytest

from tests import servers
from tests.cluster.following.followers import (
    assert_same,
    check_an_automatic_index,
    on_mariadb,
    read_locally,
    status,
    url,
)
from tests.servers import wait_until

_numbers = count()


class Pair:
    """`{t}` in a statement is a table's name that no other test uses."""

    def __init__(self, primary, follower):
        self.primary, self.follower, self.table = primary, follower, f"t{next(_numbers)}"
        self._log_start = len(follower.log.read_text())

    def _named(self, statements):
        return [statement.replace("{t}", self.table) for statement in statements]

    def run(self, *statements, database="changes"):
        return self.primary.run(*self._named(statements), database=database)

    def same(self, *queries):
        queries = self._named(queries or ["SELECT * FROM {t} ORDER BY 1"])
        assert_same(self.follower, self.primary, "changes", queries)

    def create(self):
        self.run(
            "CREATE TABLE {t} (id INT PRIMARY KEY, n INT, m INT, j JSON, b BLOB)",
            """INSERT INTO {t} VALUES (1, 1, 0, '{"a": "a long enough text", "b": 2}', 'b')""",
        )
        self.same()

    @property
    def log(self):
        return self.follower.log.read_text()[self._log_start :]

    @property
    def copies(self):
        """MariaDB logs a CREATE before a snapshot can read the table, so a first try may fail."""
        return self.log.count("Copying") - self.log.count("reading it gave error 1412")

    @property
    def excluded(self):
        lines = status(self.follower, "follower_upstream_tables").split("; ")
        return [line.split(":")[0] for line in lines if line.startswith(self.table + "_")]


@pytest.fixture(scope="module")
def follower(primary):
    primary.run("CREATE DATABASE changes", "CREATE DATABASE elsewhere")
    with servers.noria(url(primary, "changes")) as server:
        yield server
        assert "Traceback" not in server.log.read_text()
        assert "fresh snapshot" not in server.log.read_text()


@pytest.fixture
def pair(primary, follower):
    yield Pair(primary, follower)
    names = [name for (name,) in primary.run("SHOW TABLES FROM changes")]
    if names:
        drop = f"DROP TABLE {', '.join(names)}"
        primary.run("SET foreign_key_checks = 0", drop, database="changes")


_XA = "XA START 'x', 'y'", "UPDATE {t} SET n = 7", "XA END 'x', 'y'"
_TAGGED = "SET gtid_next = '3e11fa47-71ca-11e1-9e33-c80aa9429562:by_hand:300000'"
APPLIED = {
    "xa in one phase": (None, *_XA, "XA COMMIT 'x', 'y' ONE PHASE"),
    "xa in two phases": (None, *_XA, "XA PREPARE 'x', 'y'", "XA COMMIT 'x', 'y'"),
    "xa rolled back": (None, *_XA, "XA PREPARE 'x', 'y'", "XA ROLLBACK 'x', 'y'"),
    "savepoints": (
        None,
        *("BEGIN", "UPDATE {t} SET n = 2", "SAVEPOINT a", "DELETE FROM {t}"),
        *("ROLLBACK TO a", "COMMIT"),
    ),
    "tagged gtid": ("mysql", "SET gtid_next = 'AUTOMATIC:fix'", "UPDATE {t} SET n = 5"),
    "gtid of another server": ("mysql", _TAGGED, "UPDATE {t} SET n = 5"),
    "another domain": ("mariadb", "SET gtid_domain_id = 3", "UPDATE {t} SET n = 5"),
    "logged text": ("mysql", "SET binlog_rows_query_log_events = 1", "UPDATE {t} SET n = 5"),
    "maintenance": (None, "ANALYZE TABLE {t}", "FLUSH BINARY LOGS", "UPDATE {t} SET n = 5"),
}


@pytest.mark.parametrize("case", APPLIED)
def test_a_change_is_applied_from_its_rows(only, pair, case):
    only(APPLIED[case][0])
    pair.create()
    pair.run(*APPLIED[case][1:])
    pair.same()
    assert pair.copies == 1


def test_a_prepared_transaction_shows_only_once_it_commits(pair):
    pair.create()
    pair.run(*_XA, "XA PREPARE 'x', 'y'")
    pair.same()
    wait_until(lambda: pair.run("XA RECOVER"))
    pair.run("XA COMMIT 'x', 'y'")
    pair.same()


_UNLOGGED = "SET sql_log_bin = 0"
UNREADABLE = {
    "statement": (None, "SET binlog_format = STATEMENT", "UPDATE {t} SET n = n + 1"),
    "minimal image": (None, "SET binlog_row_image = MINIMAL", "UPDATE {t} SET n = n + 1"),
    "image with no blobs": (None, "SET binlog_row_image = NOBLOB", "UPDATE {t} SET n = n + 1"),
    "partial json": (
        "mysql",
        "SET binlog_row_value_options = PARTIAL_JSON",
        "UPDATE {t} SET j = JSON_SET(j, '$.b', 3)",
    ),
    "compressed transaction": (
        "mysql",
        "SET binlog_transaction_compression = 1",
        "UPDATE {t} SET b = REPEAT('b', 999)",
    ),
    "compressed rows": (
        "mariadb",
        "SET GLOBAL log_bin_compress = 1",
        "UPDATE {t} SET b = REPEAT('b', 999)",
        "SET GLOBAL log_bin_compress = 0",
    ),
    "statement through a trigger elsewhere": (
        None,
        *("USE elsewhere", "CREATE TABLE {t}_x (a INT)"),
        "CREATE TRIGGER {t} AFTER INSERT ON {t}_x FOR EACH ROW UPDATE changes.{t} SET n = 9",
        *("SET binlog_format = STATEMENT", "INSERT INTO {t}_x VALUES (1)"),
    ),
    "unlogged, then logged": (
        None,
        *(_UNLOGGED, "UPDATE {t} SET n = 5", "SET sql_log_bin = 1", "UPDATE {t} SET m = 1"),
    ),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_a_change_that_the_rows_do_not_show_leads_to_a_new_copy(only, pair, case):
    only(UNREADABLE[case][0])
    pair.create()
    pair.run(*UNREADABLE[case][1:])
    pair.same()


def test_changes_that_are_not_logged_are_found(pair):
    changes = {
        "updated": "UPDATE {t}_updated SET n = -2",
        "truncated": "TRUNCATE {t}_truncated",
        "altered": "ALTER TABLE {t}_altered ADD m INT",
        "dropped": "DROP TABLE {t}_dropped",
    }
    queries = [f"SELECT * FROM {{t}}_{name}" for name in changes]
    for name in changes:
        pair.run(f"CREATE TABLE {{t}}_{name} AS SELECT -1 AS n")
    pair.same(*queries)
    pair.run(_UNLOGGED, *changes.values())
    wait_until(lambda: pair.log.count("not in the binlog") == len(changes), 20)
    pair.same(*queries[:-1])
    wait_until(lambda: status(pair.follower, "follower_local_tables") == "3")


DOCUMENTS = (
    "JSON_OBJECT('due', 12345678901234567890.12, 'b', 1.50, 'c', 1.5, 'd', 1.5e0, 'e', -0.001)",
    "JSON_ARRAY(DATE '2024-02-29', '2024-02-29', TIMESTAMP '2024-02-29 10:00:00.25', "
    "TIME '-838:02:03.4', CAST(7 AS UNSIGNED), CAST(7 AS DECIMAL), -5000000000, 5000000000)",
    "JSON_OBJECT('a', JSON_ARRAY(JSON_OBJECT('x', JSON_ARRAY(1.0, NULL), 'y', 2.00), 3.000), "
    "'bb', JSON_OBJECT('z', CURDATE(), 'é😀', JSON_ARRAY(x'00ff', b'1', TRUE, 4.0000)))",
    "CAST(2.50 AS JSON)",
    "CAST(DATE '1000-01-01' AS JSON)",
    "JSON_ARRAY(REPEAT('é', 40000), 70000, -70000, 1.10, FALSE, JSON_OBJECT('k', 4294967295))",
    r"""'{"a": [1e300, -0.0, 1e-7, 18446744073709551615, "\\t\\u0001\\"\\\\"], "": {}}'""",
    "'null'",
    "NULL",
)


def test_json_keeps_its_sql_types_in_a_snapshot_and_in_the_binlog(only, pair):
    only("mysql")
    rows = ", ".join(f"({id}, 0, {document})" for id, document in enumerate(DOCUMENTS))
    pair.run(
        "CREATE TABLE {t} (id INT PRIMARY KEY, n INT, j JSON)", f"INSERT INTO {{t}} VALUES {rows}"
    )
    paths = "$", "$.b", "$.c", "$.d", "$.a[0].y", "$.bb.z", *(f"$[{n}]" for n in range(8))
    types = ", ".join(f"JSON_TYPE(j->'{path}')" for path in paths)
    query = f"SELECT id, j, {types} FROM {{t}} ORDER BY id"
    pair.run("ALTER TABLE {t} COMMENT 'so that a snapshot has the rows'")
    pair.same(query)
    copies = pair.copies
    # The logged old rows are compared with those from the snapshot.
    pair.run("UPDATE {t} SET id = id + 100")
    pair.same(query)
    assert pair.copies == copies


def test_zero_dates_are_copied_in_a_snapshot_and_in_the_binlog(pair):
    lax = "SET sql_mode = 'ALLOW_INVALID_DATES'"
    pair.run(
        lax,
        "CREATE TABLE {t} (d DATE PRIMARY KEY, a DATETIME(2), s TIMESTAMP NOT NULL DEFAULT 0)",
        "INSERT INTO {t} (d, a) VALUES (0, 0), ('2019-03-00', '2019-02-30 01:02:03.25')",
    )
    pair.same()
    pair.run(lax, "ALTER TABLE {t} ADD added DATE NOT NULL")
    pair.same()
    pair.run(lax, "UPDATE {t} SET a = '2019-00-00', d = '2019-02-31' WHERE d > 0")
    pair.same()
    assert not pair.excluded


def test_an_invalid_enum_value_is_copied(pair):
    invalid = "SET sql_mode = ''", "INSERT INTO {t} SELECT COUNT(*), 'x' FROM {t}"
    pair.run("CREATE TABLE {t} (id INT PRIMARY KEY, e ENUM('a', ''))", *invalid)
    for _ in range(2):
        pair.same("SELECT id, e, e + 0 FROM {t} ORDER BY id")
        pair.run(*invalid)


def test_generated_and_invisible_columns(pair):
    pair.run(
        "CREATE TABLE {t} (id INT PRIMARY KEY, a INT, hidden INT DEFAULT 4 INVISIBLE, "
        "twice INT AS (a * 2) STORED, KEY (twice))",
        "CREATE TABLE {t}_virtual (a INT, b INT AS (a + 1) VIRTUAL)",
        "CREATE TABLE {t}_unique (a INT, id INT NOT NULL, UNIQUE (id))",
    )
    queries = "SELECT *, hidden FROM {t} WHERE twice > 0", "SELECT * FROM {t}_unique"
    pair.same(*queries)
    pair.run("INSERT INTO {t} (id, a) VALUES (1, 1), (2, 2)", "UPDATE {t} SET a = 5, hidden = id")
    pair.run("INSERT INTO {t}_unique VALUES (1, 1)", "UPDATE {t}_unique SET id = 2")
    pair.same(*queries)
    assert pair.excluded == [f"{pair.table}_virtual"]
    assert "differs" not in pair.log


def test_a_generated_invisible_primary_key(only, pair):
    only("mysql")
    pair.run("SET sql_generate_invisible_primary_key = 1", "CREATE TABLE {t} (a INT)")
    pair.same()
    pair.run("INSERT INTO {t} VALUES (1), (1), (2)", "UPDATE {t} SET a = 3 LIMIT 1")
    pair.same("SELECT * FROM {t} ORDER BY a", "SELECT my_row_id, a FROM {t} ORDER BY 1")
    assert pair.copies == 1


@on_mariadb
def test_schema_changes(pair):
    pair.create()
    pair.run("ALTER TABLE {t} ADD u CHAR(36) DEFAULT '' FIRST", "UPDATE {t} SET u = UUID()")
    pair.run("CREATE TABLE {t}_2 AS SELECT * FROM {t}", "INSERT INTO {t} (id) VALUES (2)")
    both = "SELECT * FROM {t} ORDER BY id", "SELECT * FROM {t}_2 ORDER BY id"
    pair.same(*both)
    for statements in (
        ("RENAME TABLE {t} TO x, {t}_2 TO {t}, x TO {t}_2", "INSERT INTO {t} (id) VALUES (3)"),
        ("CREATE INDEX i ON {t} (n)", "ALTER TABLE {t}_2 MODIFY n DECIMAL(5, 2), DROP b"),
        ("ALTER TABLE {t} RENAME elsewhere.{t}", "CREATE TABLE {t} LIKE {t}_2"),
        ("DROP TABLE {t}", "RENAME TABLE elsewhere.{t} TO {t}", "OPTIMIZE TABLE {t}_2"),
        ("USE elsewhere", "SET sql_mode = ANSI_QUOTES", 'TRUNCATE "changes"."{t}"'),
    ):
        pair.run(*statements)
        pair.same(*both)
    pair.run(
        "CREATE TABLE {t}_parts LIKE {t}_2",
        "ALTER TABLE {t}_parts PARTITION BY HASH (id) PARTITIONS 1",
        "ALTER TABLE {t}_parts EXCHANGE PARTITION p0 WITH TABLE {t}_2",
    )
    pair.same(*both)
    check_an_automatic_index(pair.follower, pair.primary, "changes")


@on_mariadb
def test_geometries_words_and_partitions_are_copied(pair):
    pair.run(
        "CREATE TABLE {t} (name TEXT, spot POINT NOT NULL, "
        "PRIMARY KEY (name(4)), FULLTEXT (name), SPATIAL (spot))",
        "INSERT INTO {t} VALUES ('east gate', POINT(1.5, -2)), ('west gate', POINT(0, 0))",
        "UPDATE {t} SET name = 'west door' WHERE ST_X(spot) = 0",
        "CREATE TABLE {t}_parts (id INT) PARTITION BY RANGE (id) "
        "(PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN MAXVALUE)",
        "INSERT INTO {t}_parts VALUES (1), (9)",
        "ALTER TABLE {t}_parts DROP PARTITION low",
    )
    pair.same("SELECT * FROM {t} WHERE MATCH (name) AGAINST ('gate')", "SELECT * FROM {t}_parts")
    assert not pair.excluded


@on_mariadb
def test_tables_that_cannot_be_copied_are_served_from_upstream(pair):
    pair.run(
        "SET sql_mode = ''",
        "CREATE TABLE {t}_shapes (id INT PRIMARY KEY, p INT AS (id + 1) VIRTUAL)",
        "CREATE TABLE {t}_marks (id INT, "
        "FOREIGN KEY (id) REFERENCES {t}_shapes (id) ON DELETE CASCADE)",
        "CREATE TABLE {t}_myanmar (a VARCHAR(5) COLLATE utf8mb4_myanmar_ci)",
        "CREATE TABLE {t}_old (a INT) ENGINE = MyISAM",
        "CREATE TABLE {t} (id INT)",
    )
    pair.same("SELECT * FROM {t}")
    names = "marks", "myanmar", "old", "shapes"
    wait_until(lambda: pair.excluded == [f"{pair.table}_{name}" for name in names])
    pair.run("ALTER TABLE {t}_shapes DROP p")
    pair.same("SELECT * FROM {t}_marks")
    wait_until(lambda: pair.excluded == [f"{pair.table}_myanmar", f"{pair.table}_old"])


@on_mariadb
def test_a_table_of_several_pages_is_copied_whole(pair):
    digits = " UNION ".join(f"SELECT {n} AS n" for n in range(22))
    pair.run(
        "CREATE TABLE {t}_x (a VARCHAR(9) CHARSET latin1, d DATE, b VARBINARY(9), "
        "PRIMARY KEY (a, d, b))",
        f"INSERT INTO {{t}}_x WITH s AS ({digits}) SELECT CONCAT(ELT(x.n % 2 + 1, 'é', 'Z'), x.n), "
        "DATE '2020-01-01' + INTERVAL y.n DAY, CHAR(z.n * 11) FROM s x, s y, s z",
        "RENAME TABLE {t}_x TO {t}",
    )
    pair.same("SELECT COUNT(*), SUM(CRC32(CONCAT(HEX(b), d))) FROM {t}")


@on_mariadb
def test_a_row_may_span_packets(pair):
    pair.run("SET GLOBAL max_allowed_packet = 67108864")
    large = f"INSERT INTO {{t}} SELECT COUNT(*), REPEAT('ab', {9 << 20}) FROM {{t}}"
    pair.run("CREATE TABLE {t}_x (id INT PRIMARY KEY, b LONGBLOB)", large.replace("{t}", "{t}_x"))
    pair.run("RENAME TABLE {t}_x TO {t}")
    pair.same("SELECT id, MD5(b) FROM {t} ORDER BY id")
    copies = pair.copies
    pair.run(large)
    pair.same("SELECT id, MD5(b) FROM {t} ORDER BY id")
    assert pair.copies == copies


def test_a_snapshot_waits_for_no_query(pair):
    """A global read lock would wait for the query, and all writers would wait for the lock."""
    pair.run("CREATE TABLE {t}_slow AS SELECT 1 AS a", database="elsewhere")
    with pair.primary.connect() as holder:
        holder.query("DO GET_LOCK('slow', 0)")
        slow = "SELECT GET_LOCK('slow', 100) FROM elsewhere.{t}_slow"
        query = threading.Thread(target=pair.run, args=[slow])
        query.start()
        wait_until(lambda: "User lock" in str(pair.run("SHOW PROCESSLIST")))
        pair.create()
        assert query.is_alive()
    query.join()
    assert read_locally(pair.follower, "changes", f"SELECT n FROM {pair.table}") == [((1,),)]

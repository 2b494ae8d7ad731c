"""Followers under test, a load of writes for their upstreams, and the comparison of the two."""

import random
import threading
from contextlib import contextmanager

import pymysql
import pytest

from tests import servers
from tests.servers import wait_until

BINLOG = (
    "--log-bin=log",
    "--binlog-format=ROW",
    "--log-slave-updates",
    "--default-time-zone=+00:00",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-buffer-pool-size=32M",
)

on_mariadb = pytest.mark.parametrize("flavor", ["mariadb"], indirect=True)
"""For a slow test of what the two servers share, since MySQL may be emulated."""

VALUES = {
    "tinyint": ["-128", "127", "0"],
    "tinyint unsigned": ["255", "0"],
    "smallint": ["-32768", "32767"],
    "mediumint": ["-8388608", "8388607", "-1"],
    "mediumint unsigned": ["16777215"],
    "int": ["-2147483648", "7"],
    "int unsigned": ["4294967295"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "bigint unsigned": ["18446744073709551615", "1"],
    "decimal(5,0)": ["-99999", "0", "42"],
    "decimal(12,6)": ["-999999.999999", "0.000001", "-0.5", "0"],
    "decimal(65,30)": [f"{'9' * 35}.{'9' * 30}", f"-1234567890123.{'0' * 29}1"],
    "float": ["1.2345678", "-3.4e38", "1e-30"],
    "float(7,2)": ["12.34", "-0.07"],
    "double": ["0.1", "-1.7976931348623157e308", "2.2250738585072014e-308"],
    "bit(1)": ["0", "1"],
    "bit(13)": ["8191", "256"],
    "bit(64)": ["18446744073709551615"],
    "year": ["0", "1901", "2155"],
    "date": ["'1000-01-01'", "'9999-12-31'", "'2024-02-29'"],
    "datetime": ["'9999-12-31 23:59:59'", "'1000-01-01 00:00:00'"],
    "datetime(3)": ["'2024-02-29 12:34:56.789'"],
    "datetime(6)": ["'2024-02-29 12:34:56.999999'", "'2001-01-01 00:00:00.000001'"],
    "timestamp(1) NULL": ["'1970-01-01 00:00:01.9'", "'2038-01-19 03:14:07'"],
    "time": ["'-838:59:59'", "'838:59:59'", "'00:00:00'"],
    "time(2)": ["'-00:00:00.01'", "'-01:02:03.99'", "'10:00:00.5'"],
    "time(4)": ["'-00:00:01.0001'", "'100:00:00.9999'"],
    "time(6)": ["'-00:00:00.000001'", "'-12:59:59.999999'", "'01:00:00.25'"],
    "char(3)": ["''", "'a '", "'é😀'"],
    "char(100)": ["REPEAT('😀', 100)"],
    "varchar(10)": ["'trailing  '", "''", "'\\\\''\\0'"],
    "varchar(300) CHARACTER SET latin1": ["REPEAT('é', 300)", "'€'"],
    "binary(4)": ["x'6100'", "''", "x'ffffff20'"],
    "varbinary(300)": ["x'00ff00'", "REPEAT('x', 300)"],
    "tinytext": ["'tiny'"],
    "text": ["REPEAT('ab', 200)"],
    "mediumblob": ["x'00'", "''"],
    "longtext": ["'long'"],
    "enum('','a','é')": ["''", "'a'", "'é'"],
    "set('z','a','m')": ["''", "'m,z'", "'z,a,m'"],
    "json": ["""'{"a": [1, 2.5, null]}'""", "'null'"],
}
_COLUMNS = ", ".join(f"c{number} {type}" for number, type in enumerate(VALUES))
SCHEMA = (
    f"CREATE TABLE typed (id INT PRIMARY KEY, {_COLUMNS}, KEY (c5))",
    "CREATE TABLE tally (id INT PRIMARY KEY, n BIGINT NOT NULL)",
    "INSERT INTO tally VALUES (1, 0)",
    "CREATE TABLE keyless (a INT, b VARCHAR(5))",
    "CREATE TABLE parent (id INT PRIMARY KEY)",
    "CREATE TABLE child (id INT PRIMARY KEY, parent INT, "
    "FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE)",
    "CREATE TABLE grandchild (id INT PRIMARY KEY, child INT, "
    "FOREIGN KEY (child) REFERENCES child (id) ON DELETE SET NULL)",
)
QUERIES = (
    "SELECT * FROM typed ORDER BY id",
    "SELECT id, c12 + 0e0, c13 + 0e0 FROM typed ORDER BY id",
    "SELECT * FROM tally",
    "SELECT * FROM keyless ORDER BY a, b",
    "SELECT * FROM child ORDER BY id",
    "SELECT * FROM grandchild ORDER BY id",
    "SELECT p.id, COUNT(c.id) FROM parent p LEFT JOIN child c ON c.parent = p.id "
    "GROUP BY p.id ORDER BY p.id",
)


def url(server, database="", login="root"):
    return f"--follow=mysql://{login}@{servers.HOST}:{server.port}/{database}"


def typed_row(id, choose):
    return f"REPLACE INTO typed VALUES ({id}, {', '.join(map(choose, VALUES.values()))})"


def _random_write(chance):
    a, b = chance.randrange(12), chance.randrange(12)
    return chance.choice(
        [
            typed_row(a, lambda values: chance.choice([*values, "NULL"])),
            f"UPDATE IGNORE typed SET id = {a}, c5 = {b} WHERE id = {b}",
            f"DELETE FROM typed WHERE id = {a} AND {b} < 3",
            f"INSERT INTO keyless VALUES ({a % 3}, 'x'), ({a % 3}, NULL)",
            f"UPDATE keyless SET b = '{b}' WHERE a = {a} LIMIT 1",
            f"DELETE FROM keyless WHERE a = {a % 3} LIMIT 2",
            f"INSERT IGNORE INTO parent VALUES ({a})",
            f"INSERT IGNORE INTO child VALUES ({a}, {b})",
            f"INSERT IGNORE INTO grandchild VALUES ({a}, {b})",
            f"UPDATE IGNORE parent SET id = {a} WHERE id = {b}",
            f"DELETE FROM parent WHERE id = {a} AND {b} < 4",
        ]
    )


@contextmanager
def writing(server, database, seed):
    """Transactions run until the block ends. One applied twice, or never, shows in `tally`."""
    stop, chance, failures = threading.Event(), random.Random(seed), []

    def write():
        try:
            with server.connect(database, autocommit=False) as link, link.cursor() as cursor:
                while not stop.wait(0.002):
                    cursor.execute("UPDATE tally SET n = n + 1")
                    for _ in range(chance.randrange(1, 4)):
                        cursor.execute(_random_write(chance))
                    link.commit()
        except pymysql.MySQLError as error:
            failures.append(error)

    def let_some_through():
        before = server.run("SELECT n FROM tally", database=database)[0][0]
        count = "SELECT n FROM tally"
        wait_until(lambda: failures or server.run(count, database=database)[0][0] > before + 60)

    thread = threading.Thread(target=write)
    thread.start()
    try:
        yield let_some_through
    finally:
        stop.set()
        thread.join()
    assert not failures


def status(follower, name):
    return follower.run(f"SHOW STATUS LIKE 'Noria_{name}'")[0][1]


def read_locally(follower, database, *queries):
    """The rows of the queries, as of now, once the follower serves them all itself."""
    results = []

    def attempt():
        with follower.connect(database) as connection, connection.cursor() as cursor:
            cursor.execute("SHOW STATUS LIKE 'Noria_forwarded_statements'")
            before = cursor.fetchall()
            results[:] = [(cursor.execute(query), cursor.fetchall())[1] for query in queries]
            cursor.execute("SHOW STATUS LIKE 'Noria_forwarded_statements'")
            return cursor.fetchall() == before

    wait_until(attempt, 20)
    return results


def check_an_automatic_index(follower, upstream, database):
    """A view's upquery makes one be built, and the view is right before and after."""
    upstream.run(
        "CREATE TABLE wide (id INT PRIMARY KEY, a INT)",
        "INSERT INTO wide VALUES " + ", ".join(f"({n}, {n % 500})" for n in range(5000)),
        database=database,
    )
    queries = [f"SELECT id FROM wide WHERE a = {n} ORDER BY id" for n in (1, 1, 1, 2)]
    assert_same(follower, upstream, database, queries)
    plan = f"EXPLAIN {queries[0]}"
    wait_until(lambda: "automatic" in str(follower.run(plan, database=database)), 20)
    upstream.run("UPDATE wide SET a = 1 WHERE id < 9", database=database)
    assert_same(
        follower, upstream, database, [*queries, "SELECT id FROM wide WHERE a = 3 ORDER BY id"]
    )


def assert_same(follower, upstream, database, queries=QUERIES):
    expected = [upstream.run(query, database=database) for query in queries]
    assert read_locally(follower, database, *queries) == expected, follower.log.read_text()

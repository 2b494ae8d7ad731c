"""A generated write does what the general one does."""

from random import Random

import pytest

from noria.engine.database import Database
from noria.engine.writes import prepare
from noria.errors import SqlError
from tests.inline import Inline

SCHEMA = """CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
    CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY, code CHAR(2) {unique},
    gone INT DEFAULT 7, n INT NOT NULL CHECK (n < 6), price DECIMAL(3, 1) DEFAULT 1.5,
    twice INT AS (n * 2) STORED, parent INT, seen DATETIME(6) ON UPDATE NOW(6),
    FOREIGN KEY (parent) REFERENCES parent (id));
    INSERT INTO t (id, n) VALUES (1, 1), (2, 2), (3, 3); ALTER TABLE t DROP gone"""
CHILDREN = """CREATE TABLE child (t TINYINT, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);
    INSERT INTO child VALUES (1), (3)"""
VALUES = {
    "id": ["NULL", "DEFAULT", 0, 1, 2, 3, 3, 40, 100, -1, 200],
    "code": ["NULL", "NULL", "NULL", "'a'", "'A'", "'long'"],
    "n": [1, 2, 3, 3, 7, "'4'", "NULL", "'x'", "n + 1", "n / 0"],
    "price": [2, 2.25, "NULL", "DEFAULT", "price * 2", 1000],
    "parent": [1, 2, "NULL", 9],
}
FORMS = [
    "INSERT INTO t ({columns}) VALUES ({values})",
    "INSERT IGNORE INTO t ({columns}) VALUES ({values})",
    "INSERT INTO t ({columns}) VALUES ({values}) ON DUPLICATE KEY UPDATE {assignment}",
    "INSERT INTO t ({columns}) VALUES ({values}) ON DUPLICATE KEY UPDATE n = VALUES(n)",
    "REPLACE INTO t ({columns}) VALUES ({values})",
    "UPDATE t SET {assignment} WHERE id = {id}",
    "UPDATE IGNORE t SET {assignment}, price = n WHERE id = {id} AND n < 3 LIMIT {limit}",
    "DELETE FROM t WHERE id = {id}",
]
BETWEEN = [
    *["BEGIN", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "ROLLBACK TO s"],
    *["SET autocommit = 0", "SET foreign_key_checks = 0", "CREATE INDEX i ON t (n)"],
    "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
]
MODES = ["DEFAULT", "''", "'NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES'"]


def statements(random):
    for _ in range(120):
        chosen = {name: random.choice(VALUES[name]) for name in VALUES}
        columns = [name for name in VALUES if name == "n" or random.random() < 0.5]
        name = random.choice([*VALUES, "n", "price"])
        yield random.choice(FORMS).format(
            columns=", ".join(columns),
            values=", ".join(str(chosen[name]) for name in columns),
            assignment=f"{name} = {random.choice(VALUES[name])}",
            id=random.choice([1, 2, 3, 4, 5, "'2x'"]),
            limit=random.choice([0, 1, 1]),
        )
        if random.random() < 0.25:
            yield random.choice(BETWEEN)


def locks(database):
    return {
        id: (held.intent, held.rows.copy(), {key for keys in held.ranges.values() for key in keys})
        for id, [held] in database.locks.tables.items()
    }


def outcomes(seed, runs_before_compiling, monkeypatch):
    monkeypatch.setattr(prepare, "RUNS_BEFORE_COMPILING", runs_before_compiling)
    sql = Inline(Database(None))
    sql.script(SCHEMA.format(unique="UNIQUE" if seed & 1 else ""))
    sql.script(f"{CHILDREN if seed & 2 else ''}; SET sql_mode = {MODES[seed % 3]}")
    sql.session.found_rows = seed % 5 == 0
    for statement in statements(Random(seed)):
        try:
            yield statement, sql(statement)
        except SqlError as error:
            yield statement, error.code
        yield sql.database.store.next_id(sql.database.catalog.find("test", "t"))
        yield sql("SHOW WARNINGS"), sql.session.last_insert_id, locks(sql.database)
        yield sql("SELECT id, code, n, price, twice, parent, seen IS NULL FROM t")


@pytest.mark.parametrize("seed", range(4))
def test_it_gives_the_same_rows_ids_locks_errors_and_warnings(seed, monkeypatch):
    assert list(outcomes(seed, 1, monkeypatch)) == list(outcomes(seed, 10**6, monkeypatch))


@pytest.mark.parametrize("opening", ["SET autocommit = 1", "BEGIN"])
def test_it_serves_the_usual_writes(opening, monkeypatch):
    monkeypatch.setattr(prepare, "RUNS_BEFORE_COMPILING", 1)
    sql = Inline(Database(None))
    sql.script(f"{SCHEMA.format(unique='')}; {opening}")
    monkeypatch.delattr("noria.engine.writes.editor.Editor.__init__")
    assert sql("INSERT INTO t (id, n, seen) VALUES (DEFAULT, 1, NOW())").insert_id == 4
    assert (
        sql("INSERT INTO t (id, n) VALUES (4, 1) ON DUPLICATE KEY UPDATE n = n + 1").affected == 2
    )
    assert sql("INSERT IGNORE INTO t (id, n) VALUES (4, 1)").affected == 0
    assert sql("REPLACE INTO t (id, n) VALUES (3, 5)").affected == 2
    assert sql("UPDATE t SET n = n + 2 WHERE id = 2 LIMIT 1").affected == 1
    assert sql("DELETE FROM t WHERE id = 1").affected == 1
    assert sql("SELECT id, twice FROM t") == [(2, 8), (3, 10), (4, 4)]

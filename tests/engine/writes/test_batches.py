from contextlib import closing
from random import Random

import pytest

from noria.engine.database import Database
from noria.engine.writes import batches, inserts
from noria.errors import SqlError
from tests.inline import Inline

TABLES = [
    "id INT PRIMARY KEY, a INT, b VARCHAR(3) NOT NULL",
    "id INT AUTO_INCREMENT PRIMARY KEY, a INT NOT NULL, b VARCHAR(3), UNIQUE (a, b)",
    "id TINYINT AUTO_INCREMENT, a INT CHECK (a <> 13), b CHAR(3), c INT AS (a + 1), KEY (id)",
    "id INT, a DECIMAL(5, 1), b VARCHAR(3), c INT DEFAULT (id + 1), d INT DEFAULT 4",
    "id INT AUTO_INCREMENT PRIMARY KEY, a INT, b TEXT, FOREIGN KEY (a) REFERENCES t (id)",
]
MODES = ["DEFAULT", "''", "'NO_AUTO_VALUE_ON_ZERO'"]


def random_statement(random):
    if random.random() < 0.3:
        others = ["BEGIN", "COMMIT", "ROLLBACK", "DELETE FROM t WHERE id % 3 > 0", "TRUNCATE t"]
        return random.choice([*others, f"SET sql_mode = {random.choice(MODES)}"])
    verb = f"INSERT {random.choice(['', 'IGNORE'])} INTO t (id, a, b)"
    if random.random() < 0.2:
        return f"{verb} SELECT NULL, id, b FROM t ORDER BY id, b LIMIT 20"

    def mostly(usual, *odd):
        return str(random.choice(odd) if random.random() < 0.03 else usual)

    first, are_new = random.randrange(120), random.random() < 0.5
    rows = [
        mostly("NULL" if are_new else first + n, first, 0, -1, "NULL", "DEFAULT")
        + f", {mostly(first + n // 2, 13, 1.5, 'NULL', 'UTC_DATE()')}, "
        + mostly(f"'{chr(97 + n)}'", "'A'", "'long'", "NULL", "''''", "'é'", "CURDATE()")
        for n in range(random.randrange(2, 14))
    ]
    return f"{verb} VALUES ({'), ('.join(rows)})"


def history(columns, seed):
    random, seen = Random(seed), []
    with closing(Database(None)) as database:
        sql = Inline(database)
        sql(f"CREATE TABLE t ({columns})")
        for _ in range(150):
            statement = random_statement(random)
            try:
                result = sql(statement)
            except SqlError as error:
                result = error.message
            warnings, rows = sql("SHOW WARNINGS"), sql("SELECT * FROM t ORDER BY id, a, b")
            seen.append((statement, result, warnings, rows, sql("SELECT LAST_INSERT_ID()")))
    return seen


@pytest.mark.parametrize(("seed", "columns"), list(enumerate(TABLES)))
def test_batches_give_the_rows_ids_errors_and_warnings_of_single_rows(monkeypatch, seed, columns):
    monkeypatch.setattr(batches, "BATCH_ROWS", 4)
    in_batches = history(columns, seed)
    monkeypatch.setattr(inserts, "suits_batches", lambda plan: False)
    for ours, single in zip(in_batches, history(columns, seed), strict=True):
        assert ours == single

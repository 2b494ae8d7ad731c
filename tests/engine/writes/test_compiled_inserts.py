"""The generated INSERT does what the general one does."""

from random import Random

import pytest

from noria.engine.database import Database
from noria.engine.writes import inserts
from noria.errors import SqlError
from tests.inline import Inline

SCHEMA = """CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
    CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY, code CHAR(2) UNIQUE, n INT NOT NULL,
    price DECIMAL(3, 1) DEFAULT 1.5, parent INT, FOREIGN KEY (parent) REFERENCES parent (id))"""
VALUES = {
    "id": ["NULL", "NULL", "NULL", 0, 3, 40, 125, -1, 200],
    "code": ["NULL", "NULL", "NULL", "'a'", "'A'", "'long'"],
    "n": [1, 2, 3, "'4'", "NULL", "'x'"],
    "price": [2, 2.25, "NULL", 1000],
    "parent": [1, 2, "NULL", 9],
}
FORMS = ["INSERT", "INSERT", "INSERT IGNORE", "REPLACE"]


def outcomes(seed, runs_before_compiling, monkeypatch):
    monkeypatch.setattr(inserts, "RUNS_BEFORE_COMPILING", runs_before_compiling)
    random, sql = Random(seed), Inline(Database(None))
    sql.script(SCHEMA + ("; SET sql_mode = ''" if seed % 2 else ""))
    for _ in range(150):
        columns = [name for name in VALUES if name == "n" or random.random() < 0.6]
        values = ", ".join(str(random.choice(VALUES[name])) for name in columns)
        try:
            yield sql(f"{random.choice(FORMS)} INTO t ({', '.join(columns)}) VALUES ({values})")
        except SqlError as error:
            yield error.code
        yield sql("SHOW WARNINGS"), sql.session.last_insert_id
    yield sql("TABLE t")


@pytest.mark.parametrize("seed", range(4))
def test_it_gives_the_same_rows_ids_errors_and_warnings(seed, monkeypatch):
    assert list(outcomes(seed, 1, monkeypatch)) == list(outcomes(seed, 10**6, monkeypatch))

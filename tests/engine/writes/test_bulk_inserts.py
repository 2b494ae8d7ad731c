import pytest

from noria.engine.transactions.workspace import Workspace
from noria.errors import SqlError
from noria.sql import templates


@pytest.fixture
def bound(monkeypatch):
    """The text of each statement that has been parsed."""
    texts, bind = [], templates.bind_source

    def note_and_bind(source, *rest):
        texts.append(source.text)
        return bind(source, *rest)

    monkeypatch.setattr(templates, "bind_source", note_and_bind)
    return texts


@pytest.mark.parametrize("cell", ["NOW()", "now(6)", "CURRENT_TIMESTAMP", "utc_date()", "DEFAULT"])
def test_rows_with_a_call_are_not_parsed_and_share_a_template(sql, bound, cell):
    sql("CREATE TABLE t (n INT, at DATETIME DEFAULT NOW())")
    for count in 2, 50:
        sql("INSERT INTO t VALUES " + ", ".join(f"({n}, {cell})" for n in range(count)))
    assert bound == ["INSERT INTO t VALUES (?)"]
    assert sql("SELECT COUNT(*) FROM t WHERE at > NOW() - INTERVAL 2 DAY") == [(52,)]


def test_each_cell_may_be_a_literal_a_default_or_a_call(sql):
    sql("CREATE TABLE t (id SERIAL, a INT DEFAULT 7, b INT DEFAULT (a + 1), s VARBINARY(36))")
    sql("INSERT INTO t VALUES (DEFAULT, 1, DEFAULT, UUID()), (5, default, DEFAULT, UUID())")
    sql("INSERT INTO t VALUES (DEFAULT, ?, 0, _binary 'DEFAULT'), (NULL, 2, DEFAULT, DEFAULT)", 3)
    assert sql("SELECT a, b, LENGTH(s) FROM t") == [(1, 2, 36), (7, 8, 36), (3, 0, 7), (2, 3, None)]
    assert sql("SELECT COUNT(DISTINCT s) FROM t") == [(3,)]


def test_a_generated_column_takes_only_default(sql):
    sql("CREATE TABLE t (a INT, b INT AS (a * 2))")
    sql("INSERT INTO t VALUES (1, DEFAULT), (2, DEFAULT)")
    for cell in "4", "RAND()", "_binary 'DEFAULT'":
        with pytest.raises(SqlError, match="3105"):
            sql(f"INSERT INTO t VALUES (1, DEFAULT), (2, {cell})")
    assert sql("SELECT b FROM t") == [(2,), (4,)]


def test_a_column_whose_name_starts_like_a_call_is_a_column(sql):
    sql("CREATE TABLE t (current_dates INT DEFAULT 1, defaults INT DEFAULT 2)")
    sql("INSERT INTO t VALUES (defaults, 3), (4, current_dates)")
    assert sql("SELECT * FROM t") == [(2, 3), (4, 4)]


def test_rising_ids_are_not_looked_up_and_others_are(sql, monkeypatch):
    keys, find = [], Workspace.find

    def note_and_find(self, access, key, *rest):
        keys.append(key)
        return find(self, access, key, *rest)

    monkeypatch.setattr(Workspace, "find", note_and_find)
    sql("CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT)")
    sql("INSERT INTO t VALUES (1), (2), (9), (5)")
    assert keys == [(5,)]
    for rows in "(10), (9)", "(20), (20)":
        with pytest.raises(SqlError, match="1062"):
            sql(f"INSERT INTO t VALUES {rows}")


@pytest.mark.parametrize(
    "history",
    [
        "INSERT INTO t VALUES (7); ALTER TABLE t MODIFY id INT AUTO_INCREMENT",
        "ALTER TABLE t MODIFY id INT AUTO_INCREMENT; INSERT INTO t VALUES (1); UPDATE t SET id = 7",
        "INSERT INTO t VALUES (7); ALTER TABLE t MODIFY id INT AUTO_INCREMENT, AUTO_INCREMENT = 2",
    ],
)
def test_an_id_is_a_duplicate_however_it_came_to_be_there(sql, history):
    sql.script(f"CREATE TABLE t (id INT PRIMARY KEY); {history}")
    with pytest.raises(SqlError, match="1062"):
        sql("INSERT INTO t VALUES (7), (8)")

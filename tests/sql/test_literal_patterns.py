import random

import pytest

from noria.errors import SqlError
from noria.sql.literals import Splitter
from noria.values import types

STATEMENTS = [
    "SELECT /* a\\note */ a FROM t WHERE id = {} AND s = {}",
    "SELECT /* note {} */ a FROM t WHERE s = {}",
    "SELECT a AS `it's`, b AS `b's` FROM t t1 WHERE s = {} AND t1.id > {}",
    "SELECT a FROM t WHERE s IN ({}, {}) LIMIT {}",
    "SELECT {}, a FROM t WHERE id = -{} ORDER BY 2 -- {}",
    'SELECT a FROM t WHERE s = "{}" OR s = {}',
    "SELECT a FROM t WHERE s = x{} /*!80000 AND id = {} */",
    "INSERT INTO t (id, s) VALUES ({}, {})",
    "INSERT INTO t (id, a, s) VALUES (1, -2.5, {}) # {}",
    "UPDATE t SET s = {} WHERE id IN ({})",
]
USUAL = ["1", "2", "'a'", "'12'", "1.50", r"'a\'b'"]
ODD = ["07", "9" * 19, "NULL", "''", "'é'", "'\udcff'", "'a''b'", "'*/'", "'", "'?'", "-3"]
ODD += ["-0.00", "0.05", "1.5", "1.", r"'\\'", r"'\'", r"'\n\0\%'", "\\", "'\\"]


def outcome(templates, sql):
    try:
        bound, values = templates.lookup(sql, lambda _: types.NULL)
    except SqlError as error:
        return error.code
    return bound.text, repr(values)


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_remembered_pattern_gives_what_the_splitter_gives(make_templates, statement):
    rng, seasoned, expected = random.Random(1), make_templates(), {}
    for _ in range(200):
        literals = [rng.choice(USUAL if rng.random() < 0.8 else ODD) for _ in range(3)]
        sql = statement.format(*literals).encode(errors="surrogateescape")
        if sql not in expected:
            expected[sql] = outcome(make_templates(), sql)
        assert outcome(seasoned, sql) == expected[sql], sql


def test_strings_and_comments_do_not_keep_a_statement_with_the_splitter(lookup, monkeypatch):
    sql = r"SELECT /* Wiki\Page::load */ a FROM t WHERE id = {} AND s IN ('{}', 'b')"
    lookup(sql.format(1, "a"))
    lookup(sql.format(2, "b"))
    monkeypatch.delattr(Splitter, "split")
    assert lookup(sql.format(3, "café 12"))[1] == [3, ("café 12", "b")]
    assert lookup(sql.format(4, r"it\'s\n"))[1] == [4, ("it's\n", "b")]


def test_nor_do_the_bytes_of_a_blob_in_a_row(make_templates, monkeypatch):
    templates, sql = make_templates(), b"REPLACE INTO t (id, s) VALUES (1, '%b')"
    for content in b"\xfe", b"\xfd":
        outcome(templates, sql % content)
    monkeypatch.delattr(Splitter, "split")
    assert outcome(templates, sql % b"\xff\\0")[1] == repr([[(1, b"\xff\0")]])

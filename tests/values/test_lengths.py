"""Every way to make a long value gives NULL and a warning past the limit, and stops early."""

import tracemalloc

import pytest

from noria.values import lengths
from noria.values.aggregation import aggregates
from noria.values.functions import regexp

LIMIT = 200_000
MANY = 300
HALF = "REPEAT('x', 150000)"


@pytest.fixture(autouse=True)
def limit(monkeypatch, sql):
    for module in (lengths, aggregates, regexp):
        monkeypatch.setattr(module, "MAX_LENGTH", LIMIT)
    sql(f"SET @text = {HALF}, group_concat_max_len = 1 << 40")
    sql("CREATE TABLE docs (doc JSON)")
    sql("INSERT INTO docs VALUES (JSON_ARRAY(@text))")
    sql("CREATE TABLE numbers (n INT)")
    sql("INSERT INTO numbers VALUES " + ", ".join(f"({n})" for n in range(MANY)))


def many(text):
    return ", ".join([text] * MANY)


GROWERS = [
    "CAST('a' AS BINARY(100000000))",
    "REPEAT('é', 150000)",
    "SPACE(100000000)",
    "LPAD('a', 100000000, 'b')",
    "REPLACE(@text, 'x', LEFT(@text, 1000))",
    "REGEXP_REPLACE(@text, 'x', LEFT(@text, 1000))",
    "INSERT(@text, 1, 1, @text)",
    "HEX(@text)",
    "TO_BASE64(@text)",
    "QUOTE(REPLACE(@text, 'x', '\\0'))",
    "JSON_QUOTE(REPLACE(@text, 'x', '\\n'))",
    "WEIGHT_STRING(REPEAT('ﷺ', 50000))",
    "EXPORT_SET(0, @text, @text)",
    f"CONCAT({many('@text')})",
    f"JSON_ARRAY({many('doc')})",
    f"JSON_MERGE_PRESERVE({many('doc')})",
    f"JSON_EXTRACT(doc, {many(repr('$'))})",
    f"JSON_ARRAY_APPEND('[]', {many(repr('$') + ', doc')})",
    "JSON_PRETTY(CONCAT(REPEAT('[', 99), REPEAT('1,', 60000), '1', REPEAT(']', 99)))",
    "JSON_SEARCH(CONCAT('{\"', @text, '\": [', REPEAT('\"a\",', 300), '1]}'), 'all', 'a')",
    "(SELECT JSON_ARRAYAGG(@text) FROM numbers)",
    "(SELECT JSON_OBJECTAGG(n, @text) FROM numbers)",
]


def peak_of(sql, statement):
    tracemalloc.start()
    try:
        return sql(statement), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("value", GROWERS, ids=lambda value: value[:20])
def test_a_result_past_the_limit_is_null(sql, value):
    rows, peak = peak_of(sql, f"SELECT {value} IS NULL FROM docs")
    assert rows == [(1,)]
    assert {code for _, code, _ in sql("SHOW WARNINGS")} == {1301}
    assert peak < 75 * LIMIT


def test_a_concatenated_group_is_cut_at_the_limit(sql):
    rows, peak = peak_of(sql, "SELECT LENGTH(GROUP_CONCAT(@text)) FROM numbers")
    assert (rows, sql("SHOW WARNINGS")[0][1]) == ([(LIMIT,)], 1260)
    assert peak < 75 * LIMIT

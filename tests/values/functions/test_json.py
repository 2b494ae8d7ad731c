from datetime import datetime
from decimal import Decimal

import pytest

from noria.values import types
from noria.values.compiler import evaluate
from noria.values.expressions import Constant
from noria.values.functions.json_table import ERROR, ColumnSpec
from tests.values.functions.calling import build, result

DOCUMENT = '{"bb": [1, 2, {"a": "xy"}], "a": 1.0, "c d": null}'

CASES = [
    ("JSON_EXTRACT", DOCUMENT, "$", '{"a": 1.0, "bb": [1, 2, {"a": "xy"}], "c d": null}'),
    ("JSON_EXTRACT", DOCUMENT, '$."c d"', "null"),
    ("JSON_EXTRACT", DOCUMENT, "$.missing", None),
    ("JSON_EXTRACT", DOCUMENT, "$.bb[last - 1]", "2"),
    ("JSON_EXTRACT", DOCUMENT, "$.bb[0 to 1]", "[1, 2]"),
    ("JSON_EXTRACT", DOCUMENT, "$**.a", '[1.0, "xy"]'),
    ("JSON_EXTRACT", DOCUMENT, "$.a[0]", "$.missing", "[1.0]"),
    ("JSON_EXTRACT", DOCUMENT, "$.", 3143),
    ("JSON_EXTRACT", DOCUMENT, "$**", 3143),
    ("JSON_EXTRACT", "{", "$", 3141),
    ("JSON_EXTRACT", 1, "$", 3146),
    (
        "JSON_ARRAY",
        None,
        "1",
        Decimal("1.50"),
        Constant(1, types.BOOLEAN),
        '[null, "1", 1.50, true]',
    ),
    ("JSON_ARRAY", datetime(2020, 1, 2), '["2020-01-02 00:00:00.000000"]'),
    ("JSON_OBJECT", "bb", 1, "c", 2, "c", None, '{"c": null, "bb": 1}'),
    ("JSON_OBJECT", None, 1, 3158),
    ("JSON_OBJECT", "a", 1582),
    ("JSON_UNQUOTE", '"a\\tb"', "a\tb"),
    ("JSON_UNQUOTE", '"\\x"', 3141),
    ("JSON_KEYS", DOCUMENT, '["a", "bb", "c d"]'),
    ("JSON_LENGTH", DOCUMENT, "$.bb", "3"),
    ("JSON_DEPTH", DOCUMENT, "4"),
    ("JSON_TYPE", "1e2", "DOUBLE"),
    ("JSON_VALID", "NaN", "0"),
    ("JSON_PRETTY", '{"a":[1],"b":{}}', '{\n  "a": [\n    1\n  ],\n  "b": {}\n}'),
    ("JSON_CONTAINS", DOCUMENT, "[2.0, 1]", "$.bb", "1"),
    ("JSON_CONTAINS", "[1]", "true", "0"),
    ("JSON_CONTAINS", DOCUMENT, "1", "$.*", 3149),
    ("JSON_CONTAINS_PATH", DOCUMENT, "all", "$.a", "$.z", "0"),
    ("JSON_CONTAINS_PATH", DOCUMENT, "some", "$.a", 3154),
    ("JSON_OVERLAPS", "[1, [2]]", "[2]", "0"),
    ("MEMBER OF", "1", "[1]", "0"),
    ("MEMBER OF", 1, "[1.0]", "1"),
    ("MEMBER OF", None, "[null]", None),
    ("JSON_SEARCH", DOCUMENT, "one", "x%", '"$.bb[2].a"'),
    ("JSON_SEARCH", '{"a b": "x", "c": "x"}', "all", "_", '["$.c", "$.\\"a b\\""]'),
    ("JSON_SET", '{"a": 1}', "$.a", None, "$.b", "[]", "$.c.d", 1, '{"a": null, "b": "[]"}'),
    ("JSON_SET", '{"a": 1}', "$.a[1]", 2, '{"a": [1, 2]}'),
    ("JSON_INSERT", "[1]", "$[0]", 5, "$[9]", 6, "[1, 6]"),
    ("JSON_REPLACE", "[1]", "$[0]", 5, "$[9]", 6, "[5]"),
    ("JSON_REMOVE", "[1, 2, 3]", "$[0]", "$[0]", "[3]"),
    ("JSON_REMOVE", "[1]", "$", 3153),
    ("JSON_ARRAY_APPEND", '{"a": 1}', "$.a", 2, '{"a": [1, 2]}'),
    ("JSON_ARRAY_INSERT", "[1, 2]", "$[1]", "x", '[1, "x", 2]'),
    ("JSON_ARRAY_INSERT", "[1, 2]", "$.a", "x", 3165),
    ("JSON_MERGE_PRESERVE", '{"a": 1}', '{"a": [2]}', '{"a": [1, 2]}'),
    ("JSON_MERGE_PATCH", '{"a": 1, "b": 2}', '{"a": null, "c": 3}', '{"b": 2, "c": 3}'),
    ("JSON_MERGE_PATCH", None, "[1]", "[1]"),
    ("JSON_VALUE", DOCUMENT, "$.bb[2].a", "xy"),
    ("JSON_VALUE", DOCUMENT, "$.bb", '[1, 2, {"a": "xy"}]'),
    ("JSON_ARRAY", Constant("[" * 100 + "]" * 100, types.JSON), 3157),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_json_functions_give_mysql_results(case):
    *call, expected = case
    assert result(*call) == expected


def test_json_value_returns_the_type_asked_for():
    price = types.decimal(4, 2)
    assert result("JSON_VALUE", '{"p": "4.5"}', "$.p", options=(price,)) == "4.50"
    assert result("JSON_VALUE", "{}", "$.p", options=(price, "7")) == "7.00"
    assert result("JSON_VALUE", "{}", "$.p", options=(price, ERROR)) == 3966


def test_json_table_numbers_rows_and_takes_nested_paths_in_turn():
    def nested(path):
        return ColumnSpec("", None, path, "nested", columns=(ColumnSpec("v", types.BIGINT),))

    columns = (
        ColumnSpec("n", types.BIGINT, kind="ordinality"),
        nested("$.x[*]"),
        nested("$.y[*]"),
        ColumnSpec("a", types.BIGINT, "$.a", on_empty="-1", on_error="-2"),
        ColumnSpec("has_x", types.BIGINT, "$.x", "exists"),
    )
    document = '[{"a": "5", "x": [1, 2], "y": [3]}, {"a": []}, {}]'
    assert evaluate(build("JSON_TABLE", document, options=("$[*]", *columns))) == (
        (1, 1, None, 5, 1),
        (1, 2, None, 5, 1),
        (1, None, 3, 5, 1),
        (2, None, None, -2, 0),
        (3, None, None, -1, 0),
    )
    assert evaluate(build("JSON_TABLE", None, options=("$[*]", *columns))) == ()

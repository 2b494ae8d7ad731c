import pytest

from noria.errors import SqlError
from noria.values.json.documents import json_key, normalize


@pytest.mark.parametrize(
    ("text", "document"),
    [
        ('{"é":1,"b":2,"aa":3,"b":4}', '{"b": 4, "aa": 3, "é": 1}'),
        (
            "[1.50,1e2,1E15,1e-5,18446744073709551616]",
            "[1.5, 100.0, 1e15, 0.00001, 1.8446744073709552e19]",
        ),
        (' "\\u00e9\\/\\n" ', '"é/\\n"'),
    ],
)
def test_documents_are_printed_as_mysql_prints_them(text, document):
    assert normalize(text) == document


@pytest.mark.parametrize(
    "text", ["", "[1,]", "1 2", "NaN", "1e999", "9" * 5000, '"\\ud800"', "'a'"]
)
def test_invalid_text_is_refused(text):
    with pytest.raises(SqlError, match="3140"):
        normalize(text)


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(SqlError, match="3157"):
        normalize("[" * depth + "]" * depth)


def test_keys_sort_by_type_and_then_by_value():
    ascending = ["null", "-1e20", "-1.25", "-1.2", "0", "0.05", "1.2", "1.25", "10", '""', '"A"']
    ascending += ['"a"', '"ab"', "{}", "[]", "[1]", "[1, 0]", "[2]", "false", "true"]
    keys = [json_key(document) for document in ascending]
    assert keys == sorted(set(keys))


def test_equal_numbers_have_one_key():
    assert json_key("[100]") == json_key("[100.0]") == json_key("[100.00]")

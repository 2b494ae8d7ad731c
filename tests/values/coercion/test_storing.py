from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

from noria.errors import SqlError
from noria.values.coercion.casts import HexBytes
from noria.values.coercion.storing import Adjusted, storer
from noria.values.declarations import declared_type, describe
from noria.values.settings import Settings
from noria.values.temporal.invalid_dates import ZERO_DATE, ZERO_DATETIME

INT = declared_type("INT")
PRICE = declared_type("DECIMAL", (5, 2))
NAME = declared_type("VARCHAR", (3,))
SIZE = declared_type("ENUM", ("Small", "Large"))
TAGS = declared_type("SET", ("a", "b", "c"))


def store(type, value, settings=None, source=None):
    return storer(type, "c", settings or Settings(), source)(value, 1)


@pytest.mark.parametrize(
    ("type", "value", "expected"),
    [
        (INT, None, None),
        (INT, " 12 ", 12),
        (INT, "2.5", 3),
        (INT, 2.5, 2),
        (INT, HexBytes(b"A"), 65),
        (PRICE, 1, Decimal("1.00")),
        (PRICE, 1.005, Decimal("1.01")),
        (PRICE, Decimal("-0.001"), Decimal("0.00")),
        (declared_type("FLOAT"), 0.1, 0.10000000149011612),
        (declared_type("DOUBLE", (5, 1)), "1.26", 1.3),
        (declared_type("FLOAT", (5, 2)), "19.99", 19.99),
        (declared_type("YEAR"), 69, 2069),
        (declared_type("YEAR"), "0", 2000),
        (NAME, "ééé   ", "ééé"),
        (NAME, Decimal("1.5"), "1.5"),
        (NAME, "é".encode(), "é"),
        (declared_type("CHAR", (3,)), "a ", "a"),
        (declared_type("BINARY", (3,)), "a", b"a\0\0"),
        (declared_type("BIT", (8,)), HexBytes(b"A"), 65),
        (declared_type("DATE"), 20200102, date(2020, 1, 2)),
        (declared_type("DATETIME"), "2020-01-02 23:59:59.5", datetime(2020, 1, 3)),
        (declared_type("TIME"), "-1 02:00", timedelta(hours=-26)),
        (SIZE, "large ", "Large"),
        (SIZE, 1, "Small"),
        (TAGS, "C,a,c", "a,c"),
        (TAGS, 6, "b,c"),
        (declared_type("JSON"), '{"a":1}', '{"a": 1}'),
    ],
)
def test_a_value_is_converted_to_its_column(type, value, expected):
    assert repr(store(type, value)) == repr(expected)


@pytest.mark.parametrize(
    ("type", "value", "code", "fallback"),
    [
        (INT, 1 << 31, 1264, (1 << 31) - 1),
        (INT, "1e999999999999", 1264, (1 << 31) - 1),
        (declared_type("TINYINT", (), True), -1, 1264, 0),
        (declared_type("TINYINT", (), True), Decimal("-0.4"), 1264, 0),
        (INT, "12x", 1265, 12),
        (INT, "", 1366, 0),
        (PRICE, Decimal("999.995"), 1264, Decimal("999.99")),
        (NAME, "abcd", 1406, "abc"),
        (NAME, b"a\xff", 1366, "a"),
        (declared_type("TINYTEXT"), "é" * 128, 1406, "é" * 127),
        (declared_type("CHAR", (2,), False, "utf8mb3_general_ci"), "a😀", 1366, "a?"),
        (declared_type("BIT", (2,)), 4, 1406, 3),
        (declared_type("TIME"), "900:00:00", 1292, timedelta(hours=838, minutes=59, seconds=59)),
        (SIZE, "huge", 1265, ""),
        (TAGS, "a,x", 1265, "a"),
        (declared_type("DATE"), "2020-02-30", 1292, ZERO_DATE),
        (declared_type("TIMESTAMP"), "2040-01-01", 1292, ZERO_DATETIME),
    ],
)
def test_a_value_that_does_not_fit_comes_with_a_fallback(type, value, code, fallback):
    with pytest.raises(Adjusted) as caught:
        store(type, value)
    assert (caught.value.code, caught.value.value) == (code, fallback)


def test_bad_json_has_no_fallback():
    with pytest.raises(SqlError) as caught:
        store(declared_type("JSON"), "{")
    assert caught.value.code == 3140
    assert not isinstance(caught.value, Adjusted)


def test_a_timestamp_is_stored_in_utc():
    stored = store(declared_type("TIMESTAMP"), "2020-01-02 03:00:00", Settings(time_zone="+02:00"))
    assert stored == datetime(2020, 1, 2, 1)


def test_an_enum_is_stored_in_a_number_as_its_position():
    assert store(INT, "Large", source=SIZE) == 2


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        (("INTEGER", (11,), True), "int unsigned"),
        (("BOOL",), "tinyint(1)"),
        (("NUMERIC",), "decimal(10,0)"),
        (("FLOAT", (53,)), "double"),
        (("FLOAT", (7, 0)), "float(7,0)"),
        (("TEXT", (100,)), "text"),
        (("BLOB", (100,)), "tinyblob"),
        (("VARCHAR", (5,), False, "binary"), "varbinary(5)"),
        (("TIMESTAMP", (3,)), "timestamp(3)"),
        (("ENUM", ("a", "it's")), "enum('a','it''s')"),
    ],
)
def test_a_declaration_is_shown_as_mysql_shows_it(declaration, expected):
    assert describe(declared_type(*declaration)) == expected


@pytest.mark.parametrize(
    ("declaration", "code"),
    [
        (("DECIMAL", (66,)), 1426),
        (("DECIMAL", (40, 31)), 1425),
        (("DECIMAL", (2, 3)), 1427),
        (("VARCHAR", (16384,)), 1074),
        (("VARCHAR",), 1064),
        (("ENUM", ("a", "A")), 1291),
        (("VECTOR",), 1235),
    ],
)
def test_a_bad_declaration_is_refused(declaration, code):
    with pytest.raises(SqlError) as caught:
        declared_type(*declaration)
    assert caught.value.code == code

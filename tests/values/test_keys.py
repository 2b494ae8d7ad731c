from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import pairwise, product

import pytest

from noria.values import keys, types
from noria.values.coercion.casts import type_of
from noria.values.compiler import compile_key, compile_sort_key, compile_value, evaluate
from noria.values.declarations import declared_type
from noria.values.expressions import Column, Constant, Ordering
from noria.values.functions import call
from noria.values.key_encoding import past_key
from noria.values.positions import POSITION
from noria.values.settings import Settings
from noria.values.temporal.invalid_dates import combine, date_of
from noria.values.text.collations import COLLATIONS

SETTINGS = Settings()
DAYS = [
    *(date_of(0, 0, 0), date_of(0, 3, 5), date.min, date(2018, 12, 31), date_of(2019, 0, 0)),
    *(date_of(2019, 0, 5), date_of(2019, 1, 0), date(2019, 1, 1), date(2019, 2, 28)),
    *(date_of(2019, 2, 30), date_of(2019, 3, 0), date(2019, 3, 1)),
]
ASCENDING = [
    (types.BIGINT, [-(1 << 90), -(1 << 63), -1, 0, 1, 256, (1 << 64) - 1, 1 << 70, 1 << 90]),
    (types.decimal(6, 2), [Decimal(n) for n in ("-10", "-1.25", "-1.2", "0", "0.05", "1.2", "10")]),
    (types.DOUBLE, [-1e300, -0.5, 0.0, 1e-300, 1.0, 1.2, 2.0]),
    (types.varchar(), ["", " ", "_", "1", "1.2", "a", "a ", "Áb", "b", "ø", "z", "я", "中"]),
    (types.varchar(9, "utf8mb4_bin"), ["", "A", "a\t", "a", "a b", "é"]),
    (types.varchar(9, "utf8mb4_0900_as_cs"), ["a", "A", "á", "Á", "ab", "b"]),
    (types.varchar(9, "latin1_swedish_ci"), ["a", "Z", "å", "Ä", "ö"]),
    (types.varbinary(), [b"", b"\0", b"\0\0", b"\0\1", b"a", b"\xff", b"\xff\xff"]),
    (types.DATE, [date.min, date(2020, 1, 2), date.max]),
    (types.DATE, DAYS),
    (types.datetime(6), [combine(day, clock) for day in DAYS for clock in (time.min, time.max)]),
    (
        types.datetime(6),
        [datetime.min, datetime(2020, 1, 2), datetime(2020, 1, 2, 3), datetime.max],
    ),
    (types.time(6), [timedelta(hours=-800), timedelta(), timedelta(microseconds=1)]),
    (declared_type("ENUM", ("z", "a", "1")), ["z", "a", "1"]),
    (declared_type("SET", ("z", "a")), ["", "z", "a", "z,a"]),
    (types.JSON, ["null", "1", "1.2", '"a"', "[1]", "true"]),
]
PROBES = [
    None,
    0,
    1,
    2,
    -1,
    20200102,
    Decimal("1.2"),
    Decimal("1.201"),
    1.2,
    1.0,
    b"a",
    "2020-01-02",
]
PROBES += [date(2020, 1, 2), datetime(2020, 1, 2), datetime(2020, 1, 2, 3)]
TEXT_PROBES = ["1", "1.2", "A", "a ", "z,a", "Z"]


def literal(value):
    return Constant(value, type_of(value, SETTINGS))


def key_of(expression):
    return compile_key([expression])(())(())[0]


def holds(operator, left, right):
    """`left` stands for a column's value."""
    test = call(operator, [Column(0, left.type), right], SETTINGS)
    return compile_value(test)(())((left.value,)) == 1


def probes_for(type):
    if type.kind is types.Kind.TIME:
        return [None, 0, "00:00:00"]
    if type.kind in (types.Kind.DATE, types.Kind.DATETIME):
        return [probe for probe in PROBES if probe != b"a"]
    return PROBES + TEXT_PROBES


@pytest.mark.parametrize(("type", "values"), ASCENDING)
def test_encoded_keys_sort_as_values_whatever_columns_follow(type, values):
    encode = keys.key_encoder(type)
    encoded = [encode(key_of(Constant(value, type))) for value in [None, *values]]
    assert all(past_key(low) < high and high[0] != 0xFF for low, high in pairwise(encoded))


@pytest.mark.parametrize(("type", "values"), ASCENDING)
def test_sort_keys_put_null_first_and_reverse_when_descending(type, values):
    rows = [(value,) for value in [None, *values]]
    ascending, descending = [
        compile_sort_key([Ordering(Column(0, type), direction)])(()) for direction in (False, True)
    ]
    assert all(ascending(low) < ascending(high) for low, high in pairwise(rows))
    assert sorted(rows, key=descending) == rows[::-1]


@pytest.mark.parametrize(("type", "values"), ASCENDING)
def test_looking_up_a_key_agrees_with_comparing(type, values):
    for value, probe in product(values, probes_for(type)):
        stored, other = Constant(value, type), literal(probe)
        is_equal = holds("=", stored, other)
        left, right = keys.comparison_sides(stored, other)
        assert (key_of(left) == key_of(right)) == is_equal, (value, probe)
        if (wanted := keys.as_key(type, other)) is not None:
            assert (key_of(wanted) == key_of(stored)) == is_equal, (value, probe)
        if (convert := keys.as_keys(type, replace(other, value=(probe,)))) is not None:
            assert (key_of(stored) in convert((probe, None))) == is_equal, (value, probe)


@pytest.mark.parametrize(("type", "values"), ASCENDING)
def test_bounds_keep_every_value_that_compares_true(type, values):
    for value, probe, upper in product(values, probes_for(type), (False, True)):
        stored, other = Constant(value, type), literal(probe)
        bound = keys.as_bound(type, other, upper)
        if bound is not None and holds("<=" if upper else ">=", stored, other):
            low, high = (stored, bound) if upper else (bound, stored)
            assert key_of(low) <= key_of(high), (value, probe)


def test_a_number_cannot_look_up_text_but_text_can_look_up_a_number():
    assert keys.as_key(types.varchar(), literal(1)) is None
    assert evaluate(keys.as_key(types.BIGINT, literal("12"))) == 12
    assert evaluate(keys.as_key(types.BIGINT, literal(1.5))) is None


@pytest.mark.parametrize("collation", sorted(COLLATIONS.keys() - {"binary"}))
def test_like_bounds_keep_every_match(collation):
    type = types.varchar(9, collation)
    for text, pattern in product(
        ["e", "E", "e ", "e b", "e\t", "éb", "eb", "ez"], ["e%", "e %", "E_"]
    ):
        like = call("LIKE", [Constant(text, type), literal(pattern)], SETTINGS)
        low, high = keys.like_bounds(type, like)(pattern)
        assert not low <= COLLATIONS[collation].key("c") <= high
        if evaluate(like):
            assert low <= COLLATIONS[collation].key(text) <= high


@pytest.mark.parametrize(
    ("collation", "left", "right", "is_equal"),
    [
        ("utf8mb4_0900_ai_ci", "Straße", "STRASSE", True),
        ("utf8mb4_0900_ai_ci", "😀", "😁", False),
        ("utf8mb4_0900_as_ci", "é", "É", True),
        ("utf8mb4_0900_as_ci", "é", "e", False),
        ("utf8mb4_general_ci", "ß", "s ", True),
        ("utf8mb4_general_ci", "Ж😀", "ж😁", True),
        ("utf8mb4_general_ci", "й", "и", False),
        ("utf8mb4_unicode_ci", "ß", "ss ", True),
        ("utf8mb4_0900_bin", "a", "a ", False),
        ("latin1_swedish_ci", "ü", "Y", True),
    ],
)
def test_collation_decides_what_is_equal(collation, left, right, is_equal):
    key = COLLATIONS[collation].key
    assert (key(left) == key(right)) == is_equal


def test_the_ascii_shortcut_agrees_with_the_unicode_table():
    key = COLLATIONS[types.DEFAULT_COLLATION].key
    for character in map(chr, range(128)):
        assert key(character + "é") == key(character + "e")


def test_the_format_on_disk_does_not_change():
    text = COLLATIONS[types.DEFAULT_COLLATION].key("aZ中")
    assert keys.key_encoder(types.varchar())(text).hex() == "014a7c80f6c0809cad0000"
    assert keys.key_encoder(types.BIGINT)(258).hex() == "800000000000000102"
    assert keys.key_encoder(types.decimal(4, 2))(Decimal("1.50")).hex() == "038000313500"


def test_a_missing_position_sorts_before_any_other():
    key = keys.sort_key(POSITION, descending=False)
    assert sorted([(2,), None, (1, 5)], key=key) == [None, (1, 5), (2,)]

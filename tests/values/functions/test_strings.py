from decimal import Decimal

import pytest

from noria.values import types
from noria.values.evaluation import apart
from noria.values.expressions import Constant
from noria.values.functions import regexp
from tests.values.functions.calling import over_column, result

HUGE = 10**12


def exact(text):
    return Constant(text, types.varchar(collation="utf8mb4_bin"))


CASES = [
    ("LENGTH", "héllo", "6"),
    ("CHAR_LENGTH", "héllo", "5"),
    ("CHAR_LENGTH", "é".encode(), "2"),
    ("CONCAT", "a", 1, Decimal("2.50"), "a12.50"),
    ("CONCAT", "é", b"x", "éx".encode()),
    ("CONCAT", "a", None, None),
    ("CONCAT_WS", "-", "a", None, "b", "a-b"),
    ("UPPER", "straße", "STRAßE"),
    ("UPPER", b"abc", b"abc"),
    ("LOWER", "ΟΔΟΣ", "οδοσ"),
    ("RIGHT", "abc", 0, ""),
    ("SUBSTRING", "Sakila", -5, 3, "aki"),
    ("SUBSTRING", "Sakila", 0, ""),
    ("SUBSTRING", "Sakila", -9, ""),
    ("SUBSTRING_INDEX", "a.b.c", ".", -2, "b.c"),
    ("SUBSTRING_INDEX", "a.b.c", ".", 2**64 - 1, "a.b.c"),
    ("INSERT", "abcdef", 2, 3, "-", "a-ef"),
    ("REPLACE", "aAa", "a", "b", "bAb"),
    ("LPAD", "7", 4, "ab", "aba7"),
    ("RPAD", "hello", 2, "?", "he"),
    ("LPAD", "7", -1, "0", None),
    ("ELT", 3, "a", "b", None),
    ("MAKE_SET", 5, "a", "b", "c", "a,c"),
    ("EXPORT_SET", 5, "Y", "N", ",", 4, "Y,N,Y,N"),
    ("QUOTE", "it's", "'it\\'s'"),
    ("QUOTE", None, "NULL"),
    ("SOUNDEX", "Quadratically", "Q36324"),
    ("LOCATE", "B", "abcb", 3, "4"),
    ("LOCATE", "B", exact("abc"), "0"),
    ("INSTR", "café", "É", "4"),
    ("INSTR", b"abc", "B", "0"),
    ("STRCMP", "a", "Á", "0"),
    ("STRCMP", exact("a"), "A", "1"),
    ("FIELD", "B", "a", "b", "2"),
    ("FIELD", 2, "1", "2.0", "2"),
    ("FIELD", None, None, "0"),
    ("FIND_IN_SET", "B", "a,b", "2"),
    ("COLLATION", 1, "binary"),
    ("CHARSET", "a", "utf8mb4"),
    ("ORD", "é", "50089"),
    ("CHAR", 77, None, 256, b"M\x01\x00"),
    ("HEX", -1, "F" * 16),
    ("HEX", "é", "C3A9"),
    ("UNHEX", "F41", b"\x0fA"),
    ("UNHEX", "4 1", None),
    ("CONV", "6E", 18, 8, "172"),
    ("CONV", -17, 10, -18, "-H"),
    ("BIN", 12, "1100"),
    ("TO_BASE64", "abc", "YWJj"),
    ("FROM_BASE64", "YQ", None),
    ("FORMAT", Decimal("12332.155"), 2, "12,332.16"),
    ("FORMAT", Decimal("12332.2"), 2, "de_DE", "12.332,20"),
    ("FORMAT", Decimal("-1234567.5"), 1, "en_IN", "-12,34,567.5"),
    ("FORMAT", 1234, 0, "xx_XX", "1,234"),
    ("REGEXP_LIKE", "a b", "[[:<:]]b", 3685),
    ("MD5", "", "d41d8cd98f00b204e9800998ecf8427e"),
    ("SHA2", "a", 100, None),
    ("CRC32", "MySQL", "3259397556"),
    ("UNCOMPRESS", b"\x05\0\0\0junk", None),
    ("INET_ATON", "10.0.5.9", "167773449"),
    ("INET_NTOA", 167773449, "10.0.5.9"),
    ("INET6_NTOA", bytes(10) + b"\xff\xff\1\2\3\4", "::ffff:1.2.3.4"),
    ("IS_IPV6", "fe80::1", "1"),
    ("UUID_TO_BIN", "00010203-0405-0607-0809-0a0b0c0d0e0f", bytes(range(16))),
    ("BIN_TO_UUID", bytes(range(16)), 1, "04050607-0203-0001-0809-0a0b0c0d0e0f"),
    ("UUID_TO_BIN", "x", 1411),
    ("LEFT", "a", 1582),
    ("REGEXP_LIKE", "Abc", "^a", "1"),
    ("REGEXP_LIKE", "Abc", "^a", "c", "0"),
    ("REGEXP_LIKE", exact("Abc"), "^a", "0"),
    ("REGEXP_LIKE", b"\xff1", b"[[:digit:]]\\z", "1"),
    ("REGEXP_LIKE", "a", "a", "x", 3900),
    ("REGEXP_LIKE", "a", "(a", 3691),
    ("REGEXP_LIKE", "a", "[a", 3696),
    ("REGEXP_LIKE", "a", "", 3685),
    ("REGEXP_LIKE", "a", "((a{1000}){1000}){1000}", 3700),
    ("REGEXP_INSTR", "dog cat dog", "dog", 2, "9"),
    ("REGEXP_INSTR", "dog", "dog", 9, 3686),
    ("REGEXP_SUBSTR", "abc def ghi", "[a-z]+", 1, 3, "ghi"),
    ("REGEXP_REPLACE", "ab cd", r"(\w)(\w)", r"$2$1\$", "ba$ dc$"),
    ("REGEXP_REPLACE", "a a a", "a", "X", 1, 2, "a X a"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_string_functions_give_mysql_results(case):
    *call, expected = case
    assert result(*call) == expected


@pytest.mark.parametrize(
    "call",
    [("REPEAT", "ab", HUGE), ("SPACE", HUGE), ("LPAD", "a", HUGE, "b"), ("RPAD", "", HUGE, "b")],
)
def test_a_huge_result_is_null(call):
    assert result(*call) is None


@pytest.mark.parametrize(
    ("side", "expected"), [("BOTH", "a"), ("LEADING", "axy"), ("TRAILING", "xyxya")]
)
def test_trim_removes_whole_repeats(side, expected):
    assert result("TRIM", "xyxyaxy", "xy", options=(side,)) == expected


def test_convert_using_changes_the_bytes():
    assert result("CONVERT USING", "é", options=("binary",)) == b"\xc3\xa9"
    assert result("CHAR", 0xC3A9, options=("utf8mb4",)) == "é"


def test_a_runaway_match_is_stopped(monkeypatch):
    monkeypatch.setattr("noria.values.functions.regexp.TIME_LIMIT", 0.01)
    assert result("REGEXP_LIKE", "a" * 60 + "!", r"^(a|aa)+\1$") == 3699


@pytest.mark.parametrize("name", ["REGEXP_LIKE", "REGEXP_INSTR"])
def test_a_match_that_has_just_timed_out_is_not_tried_again(monkeypatch, name):
    text, pattern = "a" * 20 + "!", r"^(a|aa)+\1$"
    monkeypatch.setattr(regexp, "TIME_LIMIT", 1e-6)
    with apart():  # one statement
        assert result(name, text, pattern) == 3699
        monkeypatch.setattr(regexp, "TIME_LIMIT", 60)
        assert (result(name, text, pattern), result(name, "aa", pattern)) == (3699, "1")
    assert result(name, text, pattern) == "0"


def test_compressed_text_comes_back():
    assert result("UNCOMPRESS", result("COMPRESS", "abc" * 100)) == b"abc" * 100


def test_uuids_are_valid_and_differ():
    first, second = result("UUID"), result("UUID")
    assert first != second
    assert result("IS_UUID", first) == "1"


def test_a_null_in_a_column_gives_null():
    assert over_column("LEFT", types.varchar(), ["abc", None], 2) == ["ab", None]

from random import Random

import pytest

from noria.errors import SqlError
from noria.sql import literal_values
from noria.sql.literal_values import LiteralReader
from noria.values.settings import Settings

USUAL = [
    b"1",
    b"-20",
    b"1.50",
    b"NULL",
    b"''",
    b"'a (NULL), b'",
    "'é😀'".encode(),
    rb"'it\'s \"\\'",
]
ODD = [b"007", b"-0", b"-0.0", b".5", b"5.", b"1e3", b"9" * 20, b"null", b"true", b"0x41", b"?"]
ODD += [b"NOW()", b'"a"', b"\"'a'\"", b"'a''b'", b"'a' 'b'", b"'\"'", b"'\t'", b"'\xff'", b"1, 2"]
ODD += [b"'\\%c0041'" % byte for byte in b"0bnrtfuZ%_/q"] + [b"'\xed\xa0\x80'", b"_binary 'a'"]


def outcome(reader, literal):
    try:
        return repr(reader.by_first_byte[literal[0]](literal))
    except SqlError as error:
        return error.code


@pytest.mark.parametrize("mode", [(), ("NO_BACKSLASH_ESCAPES",)])
def test_long_lists_are_read_as_short_ones_are(mode, monkeypatch):
    random, reader = Random(1), LiteralReader(Settings(sql_mode=frozenset(mode)))
    for odd in [*USUAL, *ODD] * 3:
        usual = random.choices(USUAL[:-1] if mode else USUAL, k=3)
        sql = b"VALUES (%b, %b),\n(%b,%b)" % (*usual, odd)
        for literal in reader.splitter.split(sql)[1]:
            expected = outcome(reader, literal)
            with monkeypatch.context() as patch:
                patch.setattr(literal_values, "_SHORT_LIST", 0)
                assert outcome(reader, literal) == expected, sql


@pytest.mark.parametrize("odd", [b"1, 'a'", b"1, '),('", b"1, 2, 3", b"1, NOW()"])
def test_a_bulk_insert_is_read_in_stretches(odd, monkeypatch):
    monkeypatch.setattr(literal_values, "_BYTES_BETWEEN_TICKS", 1)
    reader = LiteralReader(Settings())
    literal = b"VALUES (1, 'a'), (2,'b'),\n(%b) ,(3, NULL),(4, 5)" % odd
    expected = outcome(reader, literal)
    reader.by_first_byte = reader.by_first_byte | {
        ord("V"): lambda literal: reader.read_long(literal, lambda: None)
    }
    assert outcome(reader, literal) == expected


def test_a_dump_needs_no_pattern():
    reader = LiteralReader(Settings())
    literal = b"VALUES " + b",".join([b"(%b)" % b",".join(USUAL)] * 9)
    assert len(reader._plain_rows(literal)) == 9

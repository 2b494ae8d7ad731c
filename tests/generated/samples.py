"""Every kind of column, each with literals that fit it, and literals that fit few."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnType:
    sql: str
    kind: str
    literals: list

    @property
    def is_long(self):
        """It has no plain default, and a key takes only a prefix of it."""
        return self.sql in ("TINYTEXT", "BLOB", "JSON")


def _types(kind, *rows):
    return [ColumnType(sql, kind, literals.split("|")) for sql, literals in rows]


_WORDS = "'a'|'A'|'é'|'ab'|'b '|''|'12'|'1.5'"
_MOMENTS = "'2024-01-31 10:20:30'|'2024-02-29 00:00:00'|'1999-12-31 23:59:59'"
_TIMES = "'10:20:30'|'00:00:00'|'-01:30:00'|'100:00:01'"

TYPES = [
    *_types(
        "integer",
        ("TINYINT", "0|1|2|-1|127|-128"),
        ("TINYINT UNSIGNED", "0|1|2|200|255"),
        ("SMALLINT", "0|1|3|-300|32767"),
        ("MEDIUMINT", "0|1|2|-5|8388607"),
        ("INT", "0|1|2|-7|20240131|2147483647"),
        ("INT UNSIGNED", "0|1|2|70|4294967295"),
        ("BIGINT", "0|1|-2|20240131102030|9223372036854775807|-9223372036854775808"),
        ("BIGINT UNSIGNED", "0|1|2|18446744073709551615"),
    ),
    *_types(
        "decimal",
        ("DECIMAL(5,2)", "0|1|1.5|2.5|-0.25|999.99"),
        ("DECIMAL(20,6)", "0|2|-1.5|0.000001|12345678.987654"),
        ("DECIMAL(4,0) UNSIGNED", "0|1|2|9999"),
    ),
    *_types(
        "double",
        ("DOUBLE", "0|1|2.5|-1.5|0.1|1e20|1.25e-7"),
        ("FLOAT", "0|1|2.5|-1.5|0.1|16777217"),
    ),
    *_types(
        "text",
        ("CHAR(4)", _WORDS),
        ("VARCHAR(6)", _WORDS),
        ("VARCHAR(30)", f"{_WORDS}|'2024-01-31'|'10:20:30'|'😀'"),
        ("VARCHAR(6) COLLATE utf8mb4_bin", _WORDS),
        ("VARCHAR(6) COLLATE utf8mb4_unicode_ci", _WORDS),
        ("VARCHAR(6) CHARACTER SET utf8mb3", _WORDS),
        ("VARCHAR(6) CHARACTER SET latin1", _WORDS),
        ("TINYTEXT", _WORDS),
    ),
    *_types(
        "binary",
        ("BINARY(3)", "'a'|'12'|''|x'00ff'"),
        ("VARBINARY(6)", "'a'|'A'|'12'|''|x'00ff'"),
        ("BLOB", "'a'|'12'|''|x'00ff'"),
    ),
    *_types(
        "date",
        ("DATE", "'2024-01-31'|'2024-02-29'|'1999-12-31'|20240301"),
        ("DATETIME", f"{_MOMENTS}|'2024-01-31'"),
        ("DATETIME(3)", f"{_MOMENTS}|'2024-01-31 10:20:30.5'"),
        ("TIMESTAMP", _MOMENTS),
    ),
    *_types("time", ("TIME", _TIMES), ("TIME(2)", f"{_TIMES}|'10:20:30.55'")),
    *_types("year", ("YEAR", "1999|2024|2155|'24'")),
    *_types("enum", ("ENUM('new','open','2')", "'new'|'OPEN'|'2'")),
    *_types("set", ("SET('a','b','c')", "''|'a'|'c,a'|'a,b,c'")),
    *_types("bit", ("BIT(4)", "0|1|b'101'|15")),
    *_types("json", ("JSON", """'{"a": 1}'|'[1, "b"]'|'2'|'1.5'|'"ab"'|'true'|'null'""")),
]
INT = next(type for type in TYPES if type.sql == "INT")

_LITERALS = """
    NULL|TRUE|0|1|-1|2|69|128|256|-129|1900|70000|102030|2147483648|20240230|20240131
    9223372036854775807|9223372036854775808|18446744073709551616
    0.0|0.5|1.5|2.5|-0.4|-2.5|1.005|999.995|0.0000005|12345678901234567890.5
    0e0|0.5e0|2.5e0|-1.5e0|1e-10|1e15|1e39|1.2345678901234e5
    ''|' '|'a'|'abc'|'abcdefgh'|'ab       '|'é'|'😀'|'new'|'a,b'|'a,x'|'[1]'|'{'
    '0'|'1'|'-1'|' 1'|'1 '|'007'|'1.5'|'2.5'|'.5'|'+2'|'1e2'|'12abc'|'1,200'|'300'
    '99999999999999999999'|x'41'|x'3132'|x'ff'|b'11'
    '2024-01-31'|'2024-02-30'|'24-1-2'|'20240131'|'2024-01-31T10:20:30'|'2040-01-01'
    '2024-01-31 23:59:59.9996'|'2024-01-31 25:00:00'|'2024-01-31 x'
    '10:20'|'10:20:30.555'|'2 10:20:30'|'900:00:00'|'10:70:00'
    DATE '2024-01-31'|TIMESTAMP '2024-01-31 10:20:30.5'|TIME '10:20:30'
"""
LITERALS = [each for line in _LITERALS.strip().splitlines() for each in line.strip().split("|")]

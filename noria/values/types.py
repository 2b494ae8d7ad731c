"""SQL types, and the Python values that stand for them."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Value: TypeAlias = Any
"""None, or the Python value that the type's `Kind` names. Always hashable."""

Row: TypeAlias = tuple[Value, ...]
Key: TypeAlias = tuple[Any, ...]
"""Canonical keys, one for each column: equal and ordered as SQL compares the values."""

Parameters: TypeAlias = Sequence[Value]

DEFAULT_COLLATION = "utf8mb4_0900_ai_ci"
GEOMETRY_TYPES = (
    *("geometry", "point", "linestring", "polygon"),
    *("multipoint", "multilinestring", "multipolygon", "geomcollection"),
)
"""Binary types, each at the position that is its number in WKB."""


class Kind(enum.Enum):
    NULL = "null"  # the type of a bare NULL
    INTEGER = "integer"  # int, never bool; YEAR too
    DECIMAL = "decimal"  # Decimal
    DOUBLE = "double"  # float, finite; FLOAT too
    TEXT = "text"  # str
    BINARY = "binary"  # bytes
    DATE = "date"  # date, or InvalidDate
    DATETIME = "datetime"  # naive datetime, or InvalidDatetime; a TIMESTAMP is stored in UTC
    TIME = "time"  # timedelta
    ENUM = "enum"  # str: the member, as declared
    SET = "set"  # str: the members in declared order, joined by commas
    BIT = "bit"  # int
    JSON = "json"  # str: the document as MySQL prints it, with the tags of `json_values`

    __hash__ = object.__hash__  # Enum's own is written in Python, and each hash of a type calls it


@dataclass(frozen=True, slots=True)
class SqlType:
    kind: Kind
    name: str
    """As information_schema's DATA_TYPE spells it: int, varchar, mediumtext, timestamp."""
    length: int = 0
    """Characters, bytes, bits or decimal digits. For an integer, its display width."""
    scale: int = 0
    """Digits after the point, of a DECIMAL or of seconds."""
    unsigned: bool = False
    collation: str | None = None
    members: tuple[str, ...] = ()
    nullable: bool = True
    """For metadata and planning. Compiled expressions check for NULL whatever this says."""
    coercibility: int = 2
    """Where strings meet, the collation with the lowest wins: 0 COLLATE, 2 column, 4 literal."""
    hexadecimal: bool = False
    """Of a hex or bit literal, which is a number wherever a number is wanted."""
    fixed_point: bool = False
    """Of FLOAT(M,D) and DOUBLE(M,D), which are rounded and printed to their scale."""
    zerofill: bool = False
    """Of a number that is printed with leading zeros, up to its display width."""
    temporal: bool = False
    """Of text that a function writes a date or a time as. As a number it has all the digits."""
    hidden_digits: bool = False
    """Of a DECIMAL whose values may have more digits than its scale shows, as a quotient's do."""
    srid: int | None = None
    """Of a geometry column that takes the values of one spatial reference system only."""

    @property
    def is_geometry(self) -> bool:
        return self.name in GEOMETRY_TYPES


NULL = SqlType(Kind.NULL, "null")
BOOLEAN = SqlType(Kind.INTEGER, "bigint", 1)
BIGINT = SqlType(Kind.INTEGER, "bigint", 21)
SHORT_BIGINT = SqlType(Kind.INTEGER, "bigint", 11)
"""Of a length or a part of a date. Its few digits keep FLOOR of a quotient of it an integer."""
UNSIGNED_BIGINT = SqlType(Kind.INTEGER, "bigint", 21, unsigned=True)
DOUBLE = SqlType(Kind.DOUBLE, "double", 23)
DATE = SqlType(Kind.DATE, "date", 10)
JSON = SqlType(Kind.JSON, "json")


def varchar(length: int = 255, collation: str = DEFAULT_COLLATION) -> SqlType:
    return SqlType(Kind.TEXT, "varchar", length, collation=collation)


def varbinary(length: int = 255) -> SqlType:
    return SqlType(Kind.BINARY, "varbinary", length)


def geometry(name: str = "geometry") -> SqlType:
    return SqlType(Kind.BINARY, name, (1 << 32) - 1)


def decimal(digits: int, scale: int) -> SqlType:
    return SqlType(Kind.DECIMAL, "decimal", digits, scale)


def datetime(scale: int = 0) -> SqlType:
    return SqlType(Kind.DATETIME, "datetime", scale=scale)


def time(scale: int = 0) -> SqlType:
    return SqlType(Kind.TIME, "time", scale=scale)

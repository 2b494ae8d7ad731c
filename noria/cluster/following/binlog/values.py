"""The binary forms of values in row events.

A value that Noria cannot hold raises ValueError. mysql-replication's reader is not used because it
changes values: a zero date becomes NULL, the year 0 becomes 1900, and JSON loses its SQL types.
"""

import struct
from collections.abc import Callable
from datetime import datetime, timedelta
from enum import IntEnum
from typing import TypeAlias

from pymysql.constants import FIELD_TYPE as Wire

from noria.cluster.following.binlog.binary_json import read_document
from noria.cluster.following.binlog.decimals import decimal_decoder
from noria.values.coercion.conversions import invalid_member
from noria.values.coercion.storing import set_text
from noria.values.temporal.invalid_dates import (
    ZERO_DATETIME,
    AnyDate,
    AnyDatetime,
    InvalidDatetime,
    date_of,
)
from noria.values.text.collations import charset_of
from noria.values.types import Kind, SqlType, Value

Reader: TypeAlias = Callable[[bytes, int], tuple[Value, int]]
"""From an event and an offset, to a value and the offset after it."""


class _Newer(IntEnum):
    """The types with fractions of seconds, which only the binlog names."""

    TIMESTAMP = 17
    DATETIME = 18
    TIME = 19


_EPOCH = datetime(1970, 1, 1)
_INTEGER_BYTES = {Wire.TINY: 1, Wire.SHORT: 2, Wire.INT24: 3, Wire.LONG: 4, Wire.LONGLONG: 8}
_STRUCT_LETTERS = {Wire.TINY: "b", Wire.SHORT: "h", Wire.LONG: "i", Wire.LONGLONG: "q"}
_STRUCT_LETTERS |= {Wire.FLOAT: "f", Wire.DOUBLE: "d"}
_ONE_BYTE = (Wire.FLOAT, Wire.DOUBLE, Wire.BLOB, Wire.JSON, Wire.GEOMETRY)
METADATA_BYTES = dict.fromkeys((*_ONE_BYTE, _Newer.TIMESTAMP, _Newer.DATETIME, _Newer.TIME), 1)
METADATA_BYTES |= dict.fromkeys((Wire.VARCHAR, Wire.STRING, Wire.NEWDECIMAL, Wire.BIT), 2)


def value_reader(wire: int, metadata: bytes, type: SqlType) -> Reader:
    """`wire` and `metadata` are from the table map. They must fit the column's type."""
    match type.kind, wire:
        case Kind.INTEGER, Wire.YEAR:
            return lambda data, at: (data[at] and 1900 + data[at], at + 1)
        case Kind.INTEGER, _ if wire in _INTEGER_BYTES:
            return _integer(_INTEGER_BYTES[wire], not type.unsigned)
        case Kind.DOUBLE, Wire.FLOAT | Wire.DOUBLE:
            layout = struct.Struct("<f" if wire == Wire.FLOAT else "<d")
            return lambda data, at: (layout.unpack_from(data, at)[0], at + layout.size)
        case Kind.DECIMAL, Wire.NEWDECIMAL:
            return _fixed(*decimal_decoder(metadata[0], metadata[1]))
        case Kind.BIT, Wire.BIT:
            return _fixed((type.length + 7) // 8, int.from_bytes)
        case Kind.DATE, Wire.DATE:
            return _fixed(3, _date)
        case Kind.DATETIME, _Newer.DATETIME:
            return _temporal(5, metadata[0], _datetime)
        case Kind.DATETIME, _Newer.TIMESTAMP:
            return _temporal(4, metadata[0], _timestamp)
        case Kind.TIME, _Newer.TIME:
            return _time(metadata[0])
        case Kind.ENUM, Wire.STRING:
            return _fixed(metadata[1], lambda raw: _member(type, int.from_bytes(raw, "little")))
        case Kind.SET, Wire.STRING:
            return _fixed(metadata[1], lambda raw: set_text(type, int.from_bytes(raw, "little")))
        case Kind.JSON, Wire.BLOB | Wire.JSON:
            return _sized(metadata[0], read_document)
        case Kind.TEXT | Kind.BINARY, Wire.BLOB | Wire.GEOMETRY:
            return _sized(metadata[0], string_decoder(type))
        case Kind.TEXT | Kind.BINARY, Wire.VARCHAR:
            return _sized(2 if metadata[1] else 1, string_decoder(type))
        case Kind.TEXT | Kind.BINARY, Wire.STRING:
            # Two bits of the first byte, inverted, are the top of the largest length.
            return _sized(1 if metadata[0] & 0x30 == 0x30 else 2, string_decoder(type))
    raise ValueError(f"the binlog has a {type.name} in format {wire}; rebuild the table")


def struct_letter(wire: int, type: SqlType) -> str:
    """Empty unless `struct` can read the value as it stands."""
    letter = _STRUCT_LETTERS.get(wire, "")
    return letter.upper() if type.unsigned and type.kind is Kind.INTEGER else letter


def string_decoder(type: SqlType) -> Callable[[bytes], Value]:
    """For bytes in the column's own character set."""
    if type.kind is Kind.BINARY:
        return (lambda raw: raw.ljust(type.length, b"\0")) if type.name == "binary" else bytes
    codec = charset_of(type.collation).codec
    if type.name == "char":
        return lambda raw: raw.decode(codec).rstrip(" ")
    return lambda raw: raw.decode(codec)


def _integer(size: int, signed: bool) -> Reader:
    from_bytes = int.from_bytes
    return lambda data, at: (from_bytes(data[at : at + size], "little", signed=signed), at + size)


def _fixed(size: int, convert: Callable[[bytes], Value]) -> Reader:
    return lambda data, at: (convert(data[at : at + size]), at + size)


def _sized(length_bytes: int, convert: Callable[[bytes], Value]) -> Reader:
    def read(data: bytes, at: int) -> tuple[Value, int]:
        start = at + length_bytes
        end = start + int.from_bytes(data[at:start], "little")
        return convert(data[start:end]), end

    return read


def _date(raw: bytes) -> AnyDate:
    packed = int.from_bytes(raw, "little")
    return date_of(packed >> 9, packed >> 5 & 15, packed & 31)


def _temporal(size: int, scale: int, make: Callable[[int, int], AnyDatetime]) -> Reader:
    fraction = (scale + 1) // 2
    unit = 100 ** (3 - fraction)
    return _fixed(
        size + fraction,
        lambda raw: make(int.from_bytes(raw[:size]), int.from_bytes(raw[size:]) * unit),
    )


def _datetime(packed: int, microseconds: int) -> AnyDatetime:
    year, month = divmod(packed >> 22 & 0x1FFFF, 13)
    clock = packed >> 12 & 31, packed >> 6 & 63, packed & 63
    try:
        return datetime(year, month, packed >> 17 & 31, *clock, microseconds)
    except ValueError:
        return InvalidDatetime(year, month, packed >> 17 & 31, *clock, microseconds)


def _timestamp(seconds: int, microseconds: int) -> AnyDatetime:
    if not (seconds or microseconds):
        return ZERO_DATETIME
    return _EPOCH + timedelta(0, seconds, microseconds)


def _time(scale: int) -> Reader:
    """With its fraction it is one number, offset so that negative times sort first."""
    fraction = (scale + 1) // 2

    def convert(raw: bytes) -> timedelta:
        number = int.from_bytes(raw) - (1 << 8 * len(raw) - 1)
        clock, part = divmod(abs(number), 1 << 8 * fraction)
        seconds = (clock >> 12) * 3600 + (clock >> 6 & 63) * 60 + (clock & 63)
        length = timedelta(0, seconds, part * 100 ** (3 - fraction))
        return -length if number < 0 else length

    return _fixed(3 + fraction, convert)


def _member(type: SqlType, number: int) -> str:
    if number > len(type.members):
        raise ValueError("an ENUM value that is not a member")
    return type.members[number - 1] if number else invalid_member(type)


def numbered_decoder(type: SqlType) -> Callable[[bytes], str]:
    """For an ENUM or a SET that was selected as a number."""
    name = _member if type.kind is Kind.ENUM else set_text
    return lambda raw: name(type, int(raw) % 2**64)


def unfit_value(error: ValueError) -> str:
    """Python's own messages may quote the value, which not every reader of the status may see."""
    if isinstance(error, UnicodeError):
        return "it holds text that is not valid in its character set"
    return "it holds a value that Noria cannot"

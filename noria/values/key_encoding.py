"""Canonical keys as bytes that sort as the keys do. This is a format on disk: never change it.

NULL is a zero byte, and no other key starts with one. No key starts with the byte 0xFF either.
An invalid date is the key of the last real value before it, then 0xFF, then its fields. Otherwise,
no encoding is a prefix of another.
"""

import struct
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from noria.values.temporal.datetimes import MICROSECOND
from noria.values.temporal.invalid_dates import AnyDate, AnyDatetime, InvalidDate
from noria.values.types import Kind, Row, SqlType

PAST_KEY = b"\xff"
_NULL = b"\0"
_NATURAL = b"\x80"
"""The first byte of an integer from 0 to 2**64 - 1."""
_INTEGER_ZERO = _NATURAL[0] << 64
_INTEGER_FLOOR, _INTEGER_CEILING = -(1 << 66), 1 << 66
_COMPLEMENT = bytes(range(255, -1, -1))
_MICROSECONDS_IN_A_DAY = 86_400_000_000
_DOUBLE = struct.Struct(">d")


def key_encoder(type: SqlType) -> Callable[[Any], bytes]:
    return _ENCODERS[type.kind]


def integers_encoder(head: bytes, positions: Sequence[int]) -> Callable[[Row], bytes]:
    """Encodes one or two integers of a row after `head`, mostly in one call of `struct`."""
    pack = struct.Struct(f">{len(head)}s{'cQ' * len(positions)}").pack
    first, last = positions[0], positions[-1]

    def one(row: Row) -> bytes:
        try:
            return pack(head, _NATURAL, row[first])
        except struct.error:  # it is NULL, negative or huge
            return head + encode_integer(row[first])

    def two(row: Row) -> bytes:
        try:
            return pack(head, _NATURAL, row[first], _NATURAL, row[last])
        except struct.error:
            return head + encode_integer(row[first]) + encode_integer(row[last])

    return one if len(positions) == 1 else two


def past_key(encoded: bytes) -> bytes:
    """Above all that start with these encoded columns, and below any with greater ones."""
    return encoded + PAST_KEY


def reversed_bytes(key: bytes) -> bytes:
    """Bytes that sort the other way round, and before b"\\xff"."""
    return _encode_bytes(key).translate(_COMPLEMENT)


def encode_integer(key: int | None) -> bytes:
    if key is None:
        return _NULL
    if _INTEGER_FLOOR < key < _INTEGER_CEILING:
        return (key + _INTEGER_ZERO).to_bytes(9)
    return _encode_beyond_any_column(key)


def _encode_beyond_any_column(key: int) -> bytes:
    return (b"\x01" if key < 0 else b"\xfe") + _encode_decimal(Decimal(key))


def _encode_decimal(key: Decimal | None) -> bytes:
    if key is None:
        return _NULL
    if not key:
        return b"\x02"
    number = Decimal(key)
    digits = bytes(number.as_tuple().digits).rstrip(b"\0").hex()[1::2].encode()
    magnitude = (number.adjusted() + 0x8000).to_bytes(2) + digits + b"\0"
    return b"\x03" + magnitude if key > 0 else b"\x01" + magnitude.translate(_COMPLEMENT)


def _encode_double(key: float | None) -> bytes:
    if key is None:
        return _NULL
    magnitude = _DOUBLE.pack(abs(key))
    return b"\x02" + magnitude if key >= 0 else b"\x01" + magnitude.translate(_COMPLEMENT)


def _encode_bytes(key: bytes | None) -> bytes:
    if key is None:
        return _NULL
    return b"\x01" + key.replace(b"\0", b"\0\xff") + b"\0\0"


def _encode_date(key: AnyDate | None) -> bytes:
    if isinstance(key, date):
        return (key.toordinal() + (1 << 24)).to_bytes(4)
    return _NULL if key is None else _after((key.previous_ordinal() + (1 << 24)).to_bytes(4), key)


def _encode_datetime(key: AnyDatetime | None) -> bytes:
    if isinstance(key, datetime):
        return ((key - datetime.min) // MICROSECOND + (1 << 60)).to_bytes(8)
    if key is None:
        return _NULL
    previous = key.previous_ordinal() * _MICROSECONDS_IN_A_DAY - 1
    return _after((previous + (1 << 60)).to_bytes(8), key)


def _after(previous: bytes, key: InvalidDate) -> bytes:
    return past_key(previous) + key.packed().to_bytes(8)


def _encode_time(key: timedelta | None) -> bytes:
    return _NULL if key is None else encode_integer(key // MICROSECOND)


_ENCODERS: dict[Kind, Callable[[Any], bytes]] = {
    **dict.fromkeys((Kind.NULL, Kind.INTEGER, Kind.BIT, Kind.ENUM, Kind.SET), encode_integer),
    **dict.fromkeys((Kind.TEXT, Kind.BINARY, Kind.JSON), _encode_bytes),
    Kind.DECIMAL: _encode_decimal,
    Kind.DOUBLE: _encode_double,
    Kind.DATE: _encode_date,
    Kind.DATETIME: _encode_datetime,
    Kind.TIME: _encode_time,
}

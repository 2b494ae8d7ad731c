"""MySQL's binary form of a JSON document, as row events hold it."""

from struct import Struct, unpack_from

from pymysql.constants import FIELD_TYPE as Wire

from noria.cluster.following.binlog.decimals import decimal_decoder
from noria.values.json.documents import Node, Typed, dump, integer_node, opaque_node

_SMALL_OBJECT, _LARGE_OBJECT, _SMALL_ARRAY, _LARGE_ARRAY = range(4)
_LITERAL, _DOUBLE, _STRING, _OPAQUE = 4, 11, 12, 15
_LITERALS = None, True, False
_INTEGERS = {code: Struct("<" + letter) for code, letter in enumerate("hHiIqQ", 5)}
_DATES = {Wire.DATE: "DATE", Wire.DATETIME: "DATETIME", Wire.TIMESTAMP: "TIMESTAMP"}


def read_document(raw: bytes) -> str:
    """No bytes stand for null: that is what a new column that is NOT NULL starts with."""
    return dump(_node(raw, raw[0], 1) if raw else None)


def _node(data: bytes, kind: int, at: int) -> Node:
    if kind == _STRING:
        return _sized(data, at).decode()
    if kind in _INTEGERS:
        return integer_node(_INTEGERS[kind].unpack_from(data, at)[0], kind % 2 == 0)
    if kind <= _LARGE_ARRAY:
        return _container(data, kind, at)
    if kind == _LITERAL:
        return _LITERALS[data[at]]
    if kind == _DOUBLE:
        return unpack_from("<d", data, at)[0]
    if kind == _OPAQUE:
        return _opaque(data[at], _sized(data, at + 1))
    raise ValueError(f"a JSON value of type {kind}")


def _container(data: bytes, kind: int, start: int) -> Node:
    """Its count and size, an entry for each key, and an entry for each value.

    An entry holds an offset from the container's start, or else a value that is as small as one.
    """
    offset, width = ("<I", 4) if kind in (_LARGE_OBJECT, _LARGE_ARRAY) else ("<H", 2)
    is_object = kind in (_SMALL_OBJECT, _LARGE_OBJECT)
    [count], at = unpack_from(offset, data, start), start + 2 * width
    keys, values = [], []
    for _ in range(count if is_object else 0):
        first, length = unpack_from(offset + "H", data, at)
        keys.append(data[start + first : start + first + length].decode())
        at += width + 2
    for _ in range(count):
        kind, at = data[at], at + 1
        inline = kind == _LITERAL or (kind in _INTEGERS and _INTEGERS[kind].size <= width)
        values.append(_node(data, kind, at if inline else start + unpack_from(offset, data, at)[0]))
        at += width
    return dict(zip(keys, values, strict=True)) if is_object else values


def _sized(data: bytes, at: int) -> bytes:
    """The length comes seven bits to a byte, the lowest first."""
    length = shift = 0
    while True:
        byte, at = data[at], at + 1
        length, shift = length | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return data[at : at + length]


def _opaque(field_type: int, data: bytes) -> Node:
    if field_type == Wire.NEWDECIMAL:
        return decimal_decoder(data[0], data[1])[1](data[2:])
    if field_type == Wire.VAR_STRING:
        raise ValueError("bytes that MySQL prints as text")
    if field_type != Wire.TIME and field_type not in _DATES:
        return opaque_node(field_type, data)
    number = int.from_bytes(data, "little", signed=True)
    packed, microseconds = divmod(abs(number), 1 << 24)
    rest = f"{packed >> 6 & 63:02}:{packed & 63:02}.{microseconds:06}"
    if field_type == Wire.TIME:
        return Typed("TIME", f"{'-' if number < 0 else ''}{packed >> 12:02}:{rest}")
    year, month = divmod(packed >> 22, 13)
    clock = "" if field_type == Wire.DATE else f" {packed >> 12 & 31:02}:{rest}"
    return Typed(_DATES[field_type], f"{year:04}-{month:02}-{packed >> 17 & 31:02}{clock}")

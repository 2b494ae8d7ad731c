"""Row encoders, generated for a result's types so that a row costs no dispatch on them."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from functools import lru_cache
from struct import Struct
from types import CodeType
from typing import Any, TypeAlias

from mysql_mimic.types import ColumnType, uint_len

from mysql_adapter.columns import column_charset, wire_type
from mysql_adapter.packets import HEADER, MAX_FRAME, ONE_BYTE_LIMIT, frame
from noria.values.rendering import mark_remover, text_renderer
from noria.values.temporal.invalid_dates import ZERO_DATE, ZERO_DATETIME, AnyDate, AnyDatetime
from noria.values.text.collations import Charset
from noria.values.types import Kind, Row, SqlType, Value

RowEncoder: TypeAlias = Callable[[Iterable[Row], int], tuple[bytes, int]]
"""From rows and the first one's sequence number, to their frames and the next number."""

INTEGER_FORMATS = {
    ColumnType.TINY: "b",
    ColumnType.SHORT: "h",
    ColumnType.YEAR: "h",
    ColumnType.INT24: "i",
    ColumnType.LONG: "i",
    ColumnType.LONGLONG: "q",
}
FLOAT_FORMATS = {ColumnType.FLOAT: "f", ColumnType.DOUBLE: "d"}

_STRING_KINDS = (Kind.TEXT, Kind.ENUM, Kind.SET, Kind.JSON)
_SHORT_KINDS = (Kind.DECIMAL, Kind.DATE, Kind.DATETIME, Kind.TIME)
_NULL_BITMAP_OFFSET = 2
_SHORT_LENGTHS = [bytes([length]) for length in range(ONE_BYTE_LIMIT)]
_pack_date = Struct("<BHBB").pack
_pack_datetime = Struct("<BHBBBBBI").pack
_pack_time = Struct("<BBIBBBI").pack

_ENCODER = """
def encode(rows, sequence):
    frames = []
    for {values} in rows:
        size = {size}
        {fields}
        if size < {max_frame}:
            frames += header(size | sequence << 24), {pieces}
            sequence = (sequence + 1) & 255
        else:
            body, sequence = frame(b"".join(({pieces},)), sequence)
            frames.append(body)
    return b"".join(frames), sequence
"""
"""All the pieces of all the rows are joined once, so that no value is copied twice."""


def row_encoder(types: Sequence[SqlType], results: Charset | None, binary: bool) -> RowEncoder:
    names: dict[str, Any] = {
        "header": HEADER.pack,
        "frame": frame,
        "short": _SHORT_LENGTHS,
        "long": uint_len,
    }
    lines, pieces, size = [], [], 0
    if binary:
        # The row's first byte, a zero, is written as part of its bitmap of NULLs.
        size = 1 + (len(types) + _NULL_BITMAP_OFFSET + 7) // 8
        lines.append("nulls = 0")
        pieces.append(f"nulls.to_bytes({size}, 'little')")
    for index, type in enumerate(types):
        value, length = f"value{index}", f"length{index}"
        mark_null = f"nulls |= 1 << {8 + _NULL_BITMAP_OFFSET + index}"
        if binary and (pack := _packer(type)) is not None:
            names[f"pack{index}"] = pack
            lines.append(f"if {value} is None: {value} = b''; {mark_null}")
            lines.append(f"else: size += len({value} := pack{index}({value}))")
            pieces.append(value)
            continue
        null = f"b''; size -= 1; {mark_null}" if binary else "b'\\xfb'"
        measured = f"(n := len({value} := {_text_source(type, index, results, names)}))"
        lines.append(f"if {value} is None: {value} = b''; {length} = {null}")
        if (type.kind in _SHORT_KINDS or type.kind is Kind.INTEGER) and not type.zerofill:
            lines.append(f"else: {length} = short[{measured}]; size += n")
        else:
            lines.append(f"elif {measured} < {ONE_BYTE_LIMIT}: {length} = short[n]; size += n")
            lines.append(f"else: {length} = long(n); size += len({length}) - 1 + n")
        pieces += length, value
        size += 1
    source = _ENCODER.format(
        values="".join(f"value{index}, " for index in range(len(types))),
        size=size,
        fields="\n        ".join(lines),
        pieces=", ".join(pieces),
        max_frame=MAX_FRAME,
    )
    exec(_compiled(source), names)
    encoder: RowEncoder = names["encode"]
    return encoder


@lru_cache(maxsize=1024)
def _compiled(source: str) -> CodeType:
    return compile(source, "<row encoder>", "exec")


def _text_source(type: SqlType, index: int, results: Charset | None, names: dict[str, Any]) -> str:
    """An expression for the bytes of a column's value, with what it needs added to `names`."""
    if type.kind is Kind.INTEGER and type.name != "year" and not type.zerofill:
        return f"b'%d' % value{index}"
    if type.kind in (Kind.BINARY, Kind.NULL):
        return f"value{index}"
    if type.kind in _STRING_KINDS:
        charset, text = column_charset(type, results), f"value{index}"
        if strip := mark_remover(type):
            names[f"strip{index}"], text = strip, f"strip{index}({text})"
        if charset.foreign is not None:
            names[f"replace{index}"] = charset.foreign.sub
            text = f"replace{index}('?', {text})"
        names[f"codec{index}"] = charset.codec
        return f"{text}.encode(codec{index}, 'replace')"
    names[f"render{index}"] = text_renderer(type)
    return f"render{index}(value{index})" + ("" if type.kind is Kind.BIT else ".encode()")


def _packer(type: SqlType) -> Callable[[Value], bytes] | None:
    """None for the types that the binary protocol sends as text."""
    code = wire_type(type)
    if code in INTEGER_FORMATS:
        letter = INTEGER_FORMATS[code]
        return Struct("<" + (letter.upper() if type.unsigned else letter)).pack
    if code in FLOAT_FORMATS:
        return Struct("<" + FLOAT_FORMATS[code]).pack
    return _TEMPORAL_PACKERS.get(type.kind)


def _date(value: AnyDate) -> bytes:
    if not value.day and value == ZERO_DATE:
        return b"\0"  # drivers know the zero date by its having no fields
    return _pack_date(4, value.year, value.month, value.day)


def _datetime(value: AnyDatetime) -> bytes:
    if not value.day and value == ZERO_DATETIME:
        return b"\0"
    length = 11 if value.microsecond else 7
    clock = value.hour, value.minute, value.second, value.microsecond
    return _pack_datetime(length, value.year, value.month, value.day, *clock)[: length + 1]


def _time(value: timedelta) -> bytes:
    size = abs(value)
    minutes, second = divmod(size.seconds, 60)
    length = 12 if size.microseconds else 8
    clock = *divmod(minutes, 60), second, size.microseconds
    return _pack_time(length, value.days < 0, size.days, *clock)[: length + 1]


_TEMPORAL_PACKERS: dict[Kind, Callable[[Value], bytes]] = {
    Kind.DATE: _date,
    Kind.DATETIME: _datetime,
    Kind.TIME: _time,
}

"""An upstream's result in the text protocol, as the engine's types and values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from functools import partial

from pymysql.constants import FIELD_TYPE as Wire
from pymysql.constants import FLAG

from mysql_adapter.columns import ANY_SCALE, BINARY_COLLATION_ID
from noria.cluster.following.link import ColumnDefinition, RawRow
from noria.engine.results import ResultSet
from noria.sql.statements import ResultColumn
from noria.values.temporal.datetimes import parse_datetime, parse_time
from noria.values.temporal.modes import ANY_DATE
from noria.values.types import DEFAULT_COLLATION, Kind, SqlType, Value

_BYTES_PER_CHARACTER = 4
_TYPES = {
    Wire.GEOMETRY: (Kind.BINARY, "geometry"),
    Wire.TINY: (Kind.INTEGER, "tinyint"),
    Wire.SHORT: (Kind.INTEGER, "smallint"),
    Wire.INT24: (Kind.INTEGER, "mediumint"),
    Wire.LONG: (Kind.INTEGER, "int"),
    Wire.LONGLONG: (Kind.INTEGER, "bigint"),
    Wire.YEAR: (Kind.INTEGER, "year"),
    Wire.FLOAT: (Kind.DOUBLE, "float"),
    Wire.DOUBLE: (Kind.DOUBLE, "double"),
    Wire.NEWDECIMAL: (Kind.DECIMAL, "decimal"),
    Wire.DATE: (Kind.DATE, "date"),
    Wire.DATETIME: (Kind.DATETIME, "datetime"),
    Wire.TIMESTAMP: (Kind.DATETIME, "timestamp"),
    Wire.TIME: (Kind.TIME, "time"),
    Wire.BIT: (Kind.BIT, "bit"),
    Wire.JSON: (Kind.JSON, "json"),
    Wire.NULL: (Kind.NULL, "null"),
}
_BLOBS = (Wire.TINY_BLOB, Wire.BLOB, Wire.MEDIUM_BLOB, Wire.LONG_BLOB)
_SIZES = {"tiny": 0xFF, "": 0xFFFF, "medium": 0xFFFFFF}


def _moment(real: type[date], raw: bytes) -> Value:
    try:
        return real.fromisoformat(raw.decode())
    except ValueError:
        if (invalid := parse_datetime(raw.decode(), mode=ANY_DATE)) is None:
            raise
        return invalid if real is datetime else invalid.date()


PARSERS: dict[Kind, Callable[[bytes], Value]] = {
    Kind.INTEGER: int,
    Kind.DOUBLE: float,
    Kind.DECIMAL: lambda raw: Decimal(raw.decode()),
    Kind.DATE: partial(_moment, date),
    Kind.DATETIME: partial(_moment, datetime),
    Kind.TIME: lambda raw: parse_time(raw.decode()),
    Kind.BIT: int.from_bytes,
    Kind.BINARY: bytes,
}
"""For the kinds that are not text."""


def result_column(field: ColumnDefinition) -> ResultColumn:
    return ResultColumn(
        field.name,
        replace(_type(field), nullable=not field.flags & FLAG.NOT_NULL),
        field.database,
        field.table_alias,
        field.table,
        field.column,
        bool(field.flags & FLAG.PRI_KEY),
        bool(field.flags & FLAG.UNIQUE_KEY),
        bool(field.flags & FLAG.MULTIPLE_KEY),
        bool(field.flags & FLAG.AUTO_INCREMENT),
    )


def result_set(
    fields: Sequence[ColumnDefinition], rows: list[RawRow], tick: Callable[[], None]
) -> ResultSet:
    columns, values = tuple(map(result_column, fields)), []
    for position, column in enumerate(columns):
        raws = [row[position] for row in rows]
        values.append(_parsed(raws, PARSERS.get(column.type.kind, _text)))
        tick()
    return ResultSet(columns, list(zip(*values, strict=True)))


def _parsed(raws: RawRow, parse: Callable[[bytes], Value]) -> list[Value]:
    return [None if raw is None else parse(raw) for raw in raws]


def _text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def _type(field: ColumnDefinition) -> SqlType:
    length, scale, unsigned = field.length, field.scale, bool(field.flags & FLAG.UNSIGNED)
    if field.type in _TYPES:
        kind, name = _TYPES[field.type]
        if kind is Kind.DECIMAL:
            length -= (scale > 0) + (not unsigned)
        elif scale >= ANY_SCALE:
            return SqlType(kind, name, length, 0 if kind in (Kind.DOUBLE, Kind.JSON) else 6)
        return SqlType(kind, name, length, scale, unsigned, fixed_point=kind is Kind.DOUBLE)
    if field.collation == BINARY_COLLATION_ID:
        kind, names, collation = Kind.BINARY, ("blob", "binary", "varbinary"), None
    else:
        kind, names, collation = Kind.TEXT, ("text", "char", "varchar"), DEFAULT_COLLATION
        length //= _BYTES_PER_CHARACTER
    if field.type in _BLOBS:
        name = next((size for size, most in _SIZES.items() if length <= most), "long") + names[0]
    else:
        name = names[1] if field.type == Wire.STRING else names[2]
    return SqlType(kind, name, length, collation=collation)

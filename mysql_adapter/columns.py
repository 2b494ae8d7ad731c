"""Column definitions: what a client is told about a result's columns.

Drivers choose the type of the value that an application gets from these.
"""

from struct import Struct

from mysql_mimic.types import ColumnDefinition as Flag
from mysql_mimic.types import ColumnType

from mysql_adapter.packets import with_length
from noria.sql.statements import ResultColumn
from noria.values.text.collations import CHARSETS, COLLATIONS, Charset, charset_of
from noria.values.types import DEFAULT_COLLATION, GEOMETRY_TYPES, Kind, SqlType

BINARY_COLLATION_ID = 63
LONGEST = 0xFFFF_FFFF
ANY_SCALE = 31
PART_OF_A_KEY = 0x4000  # mysql-mimic has this flag at the wrong bit

_BY_KIND = {
    Kind.NULL: ColumnType.NULL,
    Kind.INTEGER: ColumnType.LONGLONG,
    Kind.DECIMAL: ColumnType.NEWDECIMAL,
    Kind.DOUBLE: ColumnType.DOUBLE,
    Kind.TEXT: ColumnType.VAR_STRING,
    Kind.BINARY: ColumnType.VAR_STRING,
    Kind.DATE: ColumnType.DATE,
    Kind.DATETIME: ColumnType.DATETIME,
    Kind.TIME: ColumnType.TIME,
    Kind.ENUM: ColumnType.STRING,
    Kind.SET: ColumnType.STRING,
    Kind.BIT: ColumnType.BIT,
    Kind.JSON: ColumnType.JSON,
}
_BLOB_BYTES = {
    size + family: length
    for size, length in {"tiny": 0xFF, "": 0xFFFF, "medium": 0xFFFFFF, "long": LONGEST}.items()
    for family in ("text", "blob")
}
_BY_NAME = {
    "tinyint": ColumnType.TINY,
    "smallint": ColumnType.SHORT,
    "mediumint": ColumnType.INT24,
    "int": ColumnType.LONG,
    "year": ColumnType.YEAR,
    "float": ColumnType.FLOAT,
    "char": ColumnType.STRING,
    "binary": ColumnType.STRING,
    "timestamp": ColumnType.TIMESTAMP,
    **dict.fromkeys(_BLOB_BYTES, ColumnType.BLOB),
    **dict.fromkeys(GEOMETRY_TYPES, ColumnType.GEOMETRY),
}
_KIND_FLAGS = {
    Kind.NULL: Flag.BINARY_FLAG,
    Kind.BINARY: Flag.BINARY_FLAG,
    Kind.DATE: Flag.BINARY_FLAG,
    Kind.DATETIME: Flag.BINARY_FLAG,
    Kind.TIME: Flag.BINARY_FLAG,
    Kind.ENUM: Flag.ENUM_FLAG,
    Kind.SET: Flag.SET_FLAG,
    Kind.BIT: Flag.UNSIGNED_FLAG,
    Kind.JSON: Flag.BLOB_FLAG | Flag.BINARY_FLAG,
}
_TEMPORAL_WIDTHS = {Kind.DATE: 10, Kind.DATETIME: 19, Kind.TIME: 10}
_CHARACTER_KINDS = (Kind.TEXT, Kind.ENUM, Kind.SET)
_NUMERIC_KINDS = (Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE)
_pack_fixed_part = Struct("<BHIBHBxx").pack


def wire_type(type: SqlType) -> ColumnType:
    return _BY_NAME.get(type.name, _BY_KIND[type.kind])


def results_charset(name: str | None) -> Charset | None:
    """What `character_set_results` asks for. None leaves each column in its own character set."""
    return None if name in (None, "binary") else CHARSETS[name]


def column_charset(type: SqlType, results: Charset | None) -> Charset:
    return results or charset_of(type.collation)


def column_definition(column: ResultColumn, results: Charset | None) -> bytes:
    type = column.type
    collation_id, length = BINARY_COLLATION_ID, _length(type)
    if type.kind in _CHARACTER_KINDS:
        charset = column_charset(type, results)
        own_collation = type.collation or DEFAULT_COLLATION
        collation_id = COLLATIONS[results.default_collation if results else own_collation].id
        length *= charset.max_bytes
    codec = results.codec if results else "utf-8"
    names = "def", column.database, column.table_alias, column.table, column.name, column.column
    return b"".join([with_length(name.encode(codec, "replace")) for name in names]) + (
        _pack_fixed_part(
            12, collation_id, min(length, LONGEST), wire_type(type), _flags(column), _scale(column)
        )
    )


def _length(type: SqlType) -> int:
    """In characters for text, otherwise in bytes."""
    match type.kind:
        case Kind.DECIMAL:
            return type.length + (type.scale > 0) + (not type.unsigned)
        case Kind.DATE | Kind.DATETIME | Kind.TIME:
            return _TEMPORAL_WIDTHS[type.kind] + type.scale + (type.scale > 0)
        case Kind.ENUM:
            return max(map(len, type.members), default=0)
        case Kind.SET:
            return len(",".join(type.members))
        case Kind.JSON:
            return LONGEST
    return _BLOB_BYTES.get(type.name, type.length)


def _scale(column: ResultColumn) -> int:
    type = column.type
    is_computed_string = type.kind in (Kind.TEXT, Kind.BINARY) and not column.column
    if is_computed_string or (type.kind is Kind.DOUBLE and not type.fixed_point):
        return ANY_SCALE
    return type.scale


def _flags(column: ResultColumn) -> int:
    type = column.type
    conditions = (
        (Flag.NOT_NULL_FLAG, not type.nullable),
        (Flag.PRI_KEY_FLAG, column.primary),
        (Flag.UNIQUE_KEY_FLAG, column.unique and not column.primary),
        (Flag.MULTIPLE_KEY_FLAG, column.indexed and not (column.primary or column.unique)),
        (PART_OF_A_KEY, column.primary or column.unique or column.indexed),
        (Flag.AUTO_INCREMENT_FLAG, column.auto_increment),
        (Flag.BLOB_FLAG, type.name in _BLOB_BYTES or type.is_geometry),
        (Flag.UNSIGNED_FLAG, type.unsigned or type.name == "year"),
        (Flag.ZEROFILL_FLAG, type.zerofill or type.name == "year"),
        (Flag.BINARY_FLAG, type.kind in _NUMERIC_KINDS and not column.column),
        (Flag.BINARY_FLAG, type.collation is not None and type.collation.endswith("_bin")),
    )
    return sum({flag for flag, holds in conditions if holds}) | int(_KIND_FLAGS.get(type.kind, 0))

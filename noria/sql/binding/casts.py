"""The types that CAST and JSON_TABLE name."""

from dataclasses import replace

from noria.errors import NOT_SUPPORTED
from noria.errors.values import WIDTH_TOO_BIG
from noria.sql.binding.nodes import misplaced
from noria.sql.parsing.syntax import TypeName
from noria.values import types
from noria.values.declarations import declared_type
from noria.values.settings import Settings
from noria.values.text.collations import find_charset, find_collation
from noria.values.types import SqlType

_DECLARED = (
    "DATE",
    "DATETIME",
    "TIME",
    "YEAR",
    "DECIMAL",
    "DEC",
    "DOUBLE",
    "FLOAT",
    "REAL",
    "JSON",
)
_LONGEST_STRING = (1 << 32) - 1
_SPATIAL = ("POINT", "LINESTRING", "POLYGON", "MULTIPOINT", "MULTILINESTRING", "MULTIPOLYGON")


def _collation(name: TypeName, settings: Settings) -> str:
    if name.collation:
        return find_collation(name.collation).name
    return find_charset(name.charset).default_collation if name.charset else settings.collation


def column_type(name: TypeName, settings: Settings) -> SqlType:
    return declared_type(name.name, name.arguments, name.unsigned, _collation(name, settings), True)


def cast_type(name: TypeName, settings: Settings) -> SqlType:
    if name.name in _SPATIAL:
        raise NOT_SUPPORTED("spatial types")
    textual = name.name in ("CHAR", "NCHAR", "CHARACTER")
    if name.unsigned or name.collation or (name.charset and not textual):
        raise misplaced(f"CAST to {name.name} takes no such attribute")
    if name.name in ("SIGNED", "UNSIGNED") and not name.arguments:
        return replace(types.BIGINT, unsigned=name.name == "UNSIGNED")
    if (textual or name.name == "BINARY") and len(name.arguments) < 2:
        length = int(name.arguments[0]) if name.arguments else None
        if length is not None and length > _LONGEST_STRING:
            raise WIDTH_TOO_BIG("cast as char", _LONGEST_STRING)
        binary = not textual or name.charset == "binary"
        return string_type(length, None if binary else _collation(name, settings))
    if name.name not in _DECLARED:
        raise misplaced(f"there is no CAST to {name.name}")
    type = column_type(name, settings)
    return replace(type, length=0) if type.name == "year" else type  # only a column shows 0000


def string_type(length: int | None, collation: str | None) -> SqlType:
    """With a length it is CHAR(n) or BINARY(n), which cut values. With no collation, binary."""
    if collation is None:
        whole = types.varbinary(65535)
        return whole if length is None else replace(whole, name="binary", length=length)
    whole = types.varchar(16383, collation)
    return whole if length is None else replace(whole, name="char", length=length)

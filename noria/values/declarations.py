"""Column types as they are declared, and as MySQL shows them."""

from dataclasses import replace
from datetime import timedelta

from noria.errors import NOT_SUPPORTED, SYNTAX
from noria.errors import values as errors
from noria.values import numeric, types
from noria.values.rendering import sql_literal
from noria.values.temporal.invalid_dates import ZERO_DATE, ZERO_DATETIME
from noria.values.text.collations import COLLATIONS, charset_of
from noria.values.types import Kind, SqlType, Value

_SYNONYMS = {
    "tinyint": ("int1",),
    "smallint": ("int2",),
    "mediumint": ("int3", "middleint"),
    "int": ("integer", "int4"),
    "bigint": ("int8",),
    "decimal": ("dec", "numeric", "fixed"),
    "float": ("float4",),
    "double": ("real", "double precision", "float8"),
    "char": ("character", "nchar", "national char", "national character"),
    "varchar": (
        "char varying",
        "character varying",
        "varcharacter",
        "nvarchar",
        "nchar varchar",
        "nchar varying",
        "national varchar",
        "national char varying",
        "national character varying",
    ),
    "mediumtext": ("long", "long varchar"),
    "mediumblob": ("long varbinary",),
    "geomcollection": ("geometrycollection",),
}
_NAMES = {synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms}
_LARGE_OBJECT_BYTES = {"tiny": 255, "": 65535, "medium": (1 << 24) - 1, "long": (1 << 32) - 1}
_MOST_ARGUMENTS = {
    **dict.fromkeys(("date", "json", "bool", "boolean", "serial", *types.GEOMETRY_TYPES), 0),
    **{size + name: 0 for size in _LARGE_OBJECT_BYTES for name in ("text", "blob")},
    **dict.fromkeys((*numeric.INTEGER_BITS, "year", "bit", "datetime", "timestamp", "time"), 1),
    **dict.fromkeys(("char", "varchar", "binary", "varbinary", "text", "blob"), 1),
    **dict.fromkeys(("decimal", "float", "double"), 2),
}
_MAX_ROW_BYTES = 65535


def declared_type(
    name: str,
    arguments: tuple[int | str, ...] = (),
    unsigned: bool = False,
    collation: str | None = None,
    nullable: bool = True,
    column: str = "",
) -> SqlType:
    """The type with this spelling. `column` is for the messages of errors."""
    name = _NAMES.get(name.lower(), name.lower())
    collation = collation or types.DEFAULT_COLLATION
    if name in ("enum", "set"):
        return replace(_with_members(name, arguments, collation, column), nullable=nullable)
    if name not in _MOST_ARGUMENTS:
        raise NOT_SUPPORTED(f"the type {name.upper()}")
    sizes = [argument for argument in arguments if isinstance(argument, int)]
    if len(sizes) != len(arguments) or len(sizes) > _MOST_ARGUMENTS[name]:
        raise SYNTAX("the type has the wrong arguments", name.upper(), 1)
    return replace(_sized(name, sizes, unsigned, collation, column), nullable=nullable)


def zero_filled(type: SqlType, arguments: tuple[int | str, ...]) -> SqlType:
    """An unsigned type with ZEROFILL, which keeps the display width that it was declared with."""
    if type.kind in (Kind.DECIMAL, Kind.DOUBLE):
        return replace(type, zerofill=True)
    if type.name not in numeric.INTEGER_BITS:
        raise SYNTAX("only a number can have ZEROFILL", type.name.upper(), 1)
    return replace(type, length=int(arguments[0]) if arguments else type.length, zerofill=True)


def _sized(name: str, sizes: list[int], unsigned: bool, collation: str, column: str) -> SqlType:
    match name:
        case "bool" | "boolean":
            return _integer("tinyint", [1], False, column)
        case "serial":
            return _integer("bigint", [], True, column)
        case _ if name in numeric.INTEGER_BITS:
            return _integer(name, sizes, unsigned, column)
        case "decimal":
            digits, scale = [*sizes, 0, 0][:2]
            _check_precision(digits, scale, numeric.MAX_DIGITS, column)
            return replace(types.decimal(digits or 10, scale), unsigned=unsigned)
        case "float" | "double":
            return replace(_floating(name, sizes, column), unsigned=unsigned)
        case "year":
            if sizes not in ([], [4]):
                raise errors.INVALID_YEAR_WIDTH()
            return SqlType(Kind.INTEGER, "year", 4, unsigned=True)
        case "bit":
            bits = sizes[0] if sizes else 1
            if not 1 <= bits <= 64:
                raise errors.WIDTH_TOO_BIG(column, 64) if bits else errors.INVALID_SIZE(column)
            return SqlType(Kind.BIT, "bit", bits, unsigned=True)
        case "datetime" | "timestamp" | "time":
            scale = sizes[0] if sizes else 0
            if scale > 6:
                raise errors.PRECISION_TOO_BIG(scale, column, 6)
            return SqlType(Kind.TIME if name == "time" else Kind.DATETIME, name, scale=scale)
        case "date":
            return types.DATE
        case "json":
            return types.JSON
        case _ if name in types.GEOMETRY_TYPES:
            return types.geometry(name)
    return _string(name, sizes, collation, column)


def _integer(name: str, sizes: list[int], unsigned: bool, column: str) -> SqlType:
    """As in MySQL 8, the only display width that is kept is that of TINYINT(1)."""
    if sizes and sizes[0] > 255:
        raise errors.WIDTH_TOO_BIG(column, 255)
    type = SqlType(Kind.INTEGER, name, unsigned=unsigned)
    if name == "tinyint" and sizes == [1] and not unsigned:
        return replace(type, length=1)
    width = max(len(str(limit)) for limit in numeric.integer_range(type))
    return replace(type, length=width + (name == "mediumint" and not unsigned))


def _floating(name: str, sizes: list[int], column: str) -> SqlType:
    if len(sizes) == 2:
        digits, scale = sizes
        if digits > 255:
            raise errors.WIDTH_TOO_BIG(column, 255)
        _check_precision(digits, scale, 255, column)
        return SqlType(Kind.DOUBLE, name, digits, scale, fixed_point=True)
    if sizes and sizes[0] > 53:
        raise errors.WRONG_COLUMN_SPECIFIER(column)
    if name == "double" or (sizes and sizes[0] > 24):
        return SqlType(Kind.DOUBLE, "double", 22)
    return SqlType(Kind.DOUBLE, "float", 12)


def _check_precision(digits: int, scale: int, most_digits: int, column: str) -> None:
    if scale > numeric.MAX_SCALE:
        raise errors.SCALE_TOO_BIG(scale, column, numeric.MAX_SCALE)
    if digits > most_digits:
        raise errors.PRECISION_TOO_BIG(digits, column, most_digits)
    if scale > digits:
        raise errors.SCALE_ABOVE_PRECISION(column)


def _string(name: str, sizes: list[int], collation: str, column: str) -> SqlType:
    """The length of a TEXT or BLOB type is in bytes."""
    is_binary = collation == "binary" or name.endswith(("binary", "blob"))
    if is_binary:
        name = name.replace("char", "binary").replace("text", "blob")
    width = 1 if is_binary else charset_of(collation).max_bytes
    if name.endswith(("text", "blob")):
        size = name[:-4]
        if sizes and sizes[0]:
            if sizes[0] > _LARGE_OBJECT_BYTES["long"]:
                raise errors.WIDTH_TOO_BIG(column, _LARGE_OBJECT_BYTES["long"])
            enough = (
                each for each, most in _LARGE_OBJECT_BYTES.items() if most >= sizes[0] * width
            )
            size = next(enough, "long")
        name, length = size + name[-4:], _LARGE_OBJECT_BYTES[size]
    else:
        if name.startswith("var") and not sizes:
            raise SYNTAX("the type needs a length", name.upper(), 1)
        length = sizes[0] if sizes else 1
        most = _MAX_ROW_BYTES // width if name.startswith("var") else 255
        if length > most:
            raise errors.LENGTH_TOO_BIG(column, most)
    if is_binary:
        return SqlType(Kind.BINARY, name, length)
    return SqlType(Kind.TEXT, name, length, collation=collation)


def _with_members(
    name: str, arguments: tuple[int | str, ...], collation: str, column: str
) -> SqlType:
    if not arguments or not all(isinstance(argument, str) for argument in arguments):
        raise SYNTAX("the type needs a list of strings", name.upper(), 1)
    members = tuple(str(argument).rstrip(" ") for argument in arguments)
    seen: set[bytes] = set()
    for member in members:
        key = COLLATIONS[collation].key(member)
        if key in seen:
            raise errors.DUPLICATE_MEMBER(column, member, name.upper())
        if name == "set" and "," in member:
            raise errors.ILLEGAL_VALUE("set", member)
        seen.add(key)
    if name == "set" and len(members) > 64:
        raise errors.TOO_MANY_SET_MEMBERS(column)
    length = len(",".join(members)) if name == "set" else max(map(len, members))
    return SqlType(Kind(name), name, length, collation=collation, members=members)


def describe(type: SqlType) -> str:
    """As COLUMN_TYPE and SHOW CREATE TABLE write it."""
    arguments: tuple[object, ...] = ()
    if type.kind is Kind.NULL:
        return "binary(0)"
    if type.members:
        arguments = tuple(map(sql_literal, type.members))
    elif type.kind is Kind.DECIMAL or type.fixed_point:
        arguments = type.length, type.scale
    elif type.name in ("char", "varchar", "binary", "varbinary", "bit") or _shows_width(type):
        arguments = (type.length,)
    elif type.kind in (Kind.DATETIME, Kind.TIME) and type.scale:
        arguments = (type.scale,)
    text = f"{type.name}({','.join(map(str, arguments))})" if arguments else type.name
    if type.zerofill:
        return f"{text} unsigned zerofill"
    return f"{text} unsigned" if type.unsigned and type.name not in ("year", "bit") else text


def _shows_width(type: SqlType) -> bool:
    is_boolean = type.name == "tinyint" and type.length == 1
    return type.kind is Kind.INTEGER and (type.zerofill or is_boolean)


def implicit_default(type: SqlType) -> Value:
    """What a NOT NULL column gets for want of a value."""
    match type.kind:
        case Kind.DECIMAL:
            return numeric.round_decimal(0, type.scale)
        case Kind.BINARY:
            return bytes(type.length if type.name == "binary" else 0)
        case Kind.ENUM:
            return type.members[0]
    return _ZEROS[type.kind]


_ZEROS: dict[Kind, Value] = {
    Kind.NULL: None,
    Kind.INTEGER: 0,
    Kind.BIT: 0,
    Kind.DOUBLE: 0.0,
    Kind.TEXT: "",
    Kind.SET: "",
    Kind.DATE: ZERO_DATE,
    Kind.DATETIME: ZERO_DATETIME,
    Kind.TIME: timedelta(),
    Kind.JSON: "null",
}

"""JSON documents, and their parsed form, which is called a node.

A document is the text that MySQL prints. But MySQL also remembers SQL types that JSON cannot spell,
so a scalar whose text alone would read as another type has a tag: the type's name between tabs.

    JSON_ARRAY('2024-02-29', DATE '2024-02-29')     ["2024-02-29", <tab>DATE<tab>"2024-02-29"]

This is a format on disk. `rendering.json_text` takes the tags out.
"""

import json
import math
import re
from base64 import b64decode, encodebytes
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from json.encoder import encode_basestring as quote
from typing import Any, NamedTuple, NoReturn, TypeAlias

from noria.errors import functions as errors
from noria.values.lengths import gathered
from noria.values.rendering import JSON_TAG, format_double, json_text, without_marks
from noria.values.spatial.geojson import to_geojson
from noria.values.spatial.geometries import from_value
from noria.values.temporal.datetimes import (
    MICROSECOND,
    NO_TIME,
    format_datetime,
    format_time,
    parse_time,
)
from noria.values.types import BOOLEAN, Kind, SqlType, Value

Node: TypeAlias = Any
"""None, bool, int, float, Decimal, str, Typed, or a list or dict of nodes."""

MAX_DEPTH = 100

_LEAST_UNSIGNED = 1 << 32
"""From here on, MySQL's parser takes an integer to be unsigned."""
_TAGGED = re.compile(rf'{JSON_TAG}([A-Z ]+){JSON_TAG}("[^"]*"|[-.\d]+)')
_TYPE_NAMES = {dict: "OBJECT", list: "ARRAY", str: "STRING", bool: "BOOLEAN", type(None): "NULL"}
_TYPE_NAMES |= {float: "DOUBLE", Decimal: "DECIMAL"}
# MySQL's numbers for the types of columns, which the text of a binary value shows.
_FIELD_TYPES = {"varbinary": 15, "bit": 16, "tinyblob": 249, "mediumblob": 250, "longblob": 251}
_FIELD_TYPES |= {"blob": 252, "binary": 254}


class Typed(NamedTuple):
    """A scalar of a type that JSON lacks. `name` is its JSON_TYPE, and it prints as `plain`."""

    name: str
    plain: Any


def integer_node(value: int, unsigned: bool) -> Node:
    if unsigned == (value >= _LEAST_UNSIGNED):
        return value
    return Typed("UNSIGNED INTEGER" if unsigned else "INTEGER", value)


def opaque_node(field_type: int, data: bytes) -> Node:
    """Bytes that came from a column of the type to which MySQL's protocol gives this number."""
    name = "BIT" if field_type == _FIELD_TYPES["bit"] else "BLOB"
    encoded = encodebytes(data).decode().removesuffix("\n")
    return Typed(name, f"base64:type{field_type}:{encoded}")


def type_name(node: Node) -> str:
    if type(node) is int:
        return "UNSIGNED INTEGER" if node >= _LEAST_UNSIGNED else "INTEGER"
    return node.name if type(node) is Typed else _TYPE_NAMES[type(node)]


def _read_double(text: str) -> float:
    value = float(text)
    if not math.isfinite(value):
        raise ValueError("Number too big to be stored in double.")
    return value


def _read_integer(text: str) -> int | float:
    if len(text) <= 20 and -(1 << 63) <= (value := int(text)) < 1 << 64:
        return value
    return _read_double(text)


def _refuse_constant(text: str) -> NoReturn:
    raise ValueError("Invalid value.")


def _read_printed_number(text: str) -> float | Decimal:
    """Format 1 has no tags. There, digits that no double prints, such as 1.50, are a DECIMAL."""
    value = float(text)
    return value if repr(value) == text or _print_double(value) == text else Decimal(text)


def _print_double(value: float) -> str:
    text = format_double(value)
    return text if "." in text or "e" in text else text + ".0"


_text_decoder = json.JSONDecoder(
    parse_float=_read_double, parse_int=_read_integer, parse_constant=_refuse_constant
)
_document_decoder = json.JSONDecoder(parse_float=_read_printed_number)


def load(document: str) -> Node:
    """Parse a value of type JSON, which is known to be valid."""
    if JSON_TAG not in document:
        return _document_decoder.raw_decode(document)[0]
    # No document has NaN in it, so that can mark the places of the tagged scalars.
    pieces = _TAGGED.split(document)
    scalars = map(_read_tagged, pieces[1::3], pieces[2::3])
    decoder = json.JSONDecoder(
        parse_float=_read_printed_number, parse_constant=lambda _: next(scalars)
    )
    return decoder.raw_decode("NaN".join(pieces[::3]))[0]


def _read_tagged(name: str, text: str) -> Node:
    return Decimal(text) if name == "DECIMAL" else Typed(name, load(text))


def normalize(text: str, function: str | None = None, argument: int = 1, column: str = "") -> str:
    """Check a user's text and give its document: error 3141 in a function, or else 3140."""
    try:
        document = dump(_text_decoder.decode(text))
        document.encode()
    except RecursionError:
        raise errors.JSON_TOO_DEEP() from None
    except json.JSONDecodeError as error:
        reason = "Invalid value." if text.strip() else "The document is empty."
        if error.msg == "Extra data":
            reason = "The document root must not be followed by other values."
        position = error.pos
    except UnicodeEncodeError:
        reason, position = "The surrogate pair in string is invalid.", 0
    except ValueError as error:
        reason, position = str(error), 0
    else:
        return document
    if function is None:
        raise errors.INVALID_JSON(reason, position, column)
    raise errors.INVALID_JSON_ARGUMENT(argument, function, reason, position)


def key_order(key: str) -> tuple[int, str]:
    """Members are kept shortest first, by their length in bytes."""
    return len(key) if key.isascii() else len(key.encode()), key


def dump(node: Node, depth: int = 1) -> str:
    kind = type(node)
    if kind is str:
        return quote(node)
    if kind is int:
        return str(node)
    if kind is dict or kind is list:
        if depth > MAX_DEPTH:
            raise errors.JSON_TOO_DEEP()
        depth += 1
        if kind is list:
            return "[" + ", ".join([dump(item, depth) for item in node]) + "]"
        members = [f"{quote(key)}: {dump(node[key], depth)}" for key in sorted(node, key=key_order)]
        return "{" + ", ".join(members) + "}"
    if kind is float:
        return _print_double(node)
    if kind is Decimal:
        return f"{JSON_TAG}DECIMAL{JSON_TAG}{node:zf}"
    if kind is Typed:
        return f"{JSON_TAG}{node.name}{JSON_TAG}{dump(node.plain)}"
    return "null" if node is None else "true" if node else "false"


def array_of(function: str, elements: Iterable[str]) -> str | None:
    """The array of these documents, made without parsing them. None if it would be too long."""
    pieces = gathered(function, elements)
    return None if pieces is None else _checked("[" + ", ".join(pieces) + "]")


def object_of(
    function: str, members: Mapping[str, Value], document_of: Callable[[Value], str] = str
) -> str | None:
    """As `array_of`, for an object."""
    keys = sorted(members, key=key_order)
    pieces = gathered(function, (f"{quote(key)}: {document_of(members[key])}" for key in keys))
    return None if pieces is None else _checked("{" + ", ".join(pieces) + "}")


def _checked(document: str) -> str:
    may_be_too_deep = document.count("[") + document.count("{") > MAX_DEPTH
    return dump(load(document)) if may_be_too_deep else document


def to_node(value: Value, type: SqlType) -> Node:
    """An SQL value as an element of a document: text becomes a JSON string."""
    if value is None:
        return None
    match type.kind:
        case Kind.JSON:
            return load(value)
        case Kind.INTEGER if (type.name, type.length) == (BOOLEAN.name, BOOLEAN.length):
            return bool(value) if value in (0, 1) else value
        case Kind.INTEGER:
            return integer_node(value, type.unsigned)
        case Kind.DECIMAL:
            return Decimal(value)
        case Kind.DATE | Kind.DATETIME:
            return Typed(type.name.upper(), format_datetime(value, 6))
        case Kind.TIME:
            return Typed("TIME", format_time(value, 6))
        case Kind.BINARY if type.is_geometry:
            return to_geojson(from_value(value)[0])
        case Kind.BINARY:
            return opaque_node(_FIELD_TYPES[type.name], value)
        case Kind.BIT:
            return opaque_node(_FIELD_TYPES["bit"], value.to_bytes((type.length + 7) // 8))
    return without_marks(value, type)


def from_sql(value: Value, type: SqlType) -> str:
    """The document for an SQL value. Text becomes a JSON string; `normalize` parses it."""
    if type.kind is Kind.JSON and value is not None:
        return str(value)
    return dump(to_node(value, type))


def unquote(document: str) -> str:
    """The text of a JSON string. Any other document is returned as its text."""
    document = json_text(document)
    if not document.startswith('"'):
        return document
    return str(load(document)) if "\\" in document else document[1:-1]


def json_key(document: str) -> bytes:
    """Equal and ordered as MySQL compares JSON.

    Ascending: null, numbers, text, objects, arrays, booleans, dates, times, datetimes, bytes.
    """
    return node_key(load(document))


def node_key(node: Node) -> bytes:
    kind = type(node)
    if kind is str:
        return b"\x05" + _terminated(node.encode())
    if kind is Typed:
        return _typed_key(*node)
    if kind is dict:
        members = [node_key(key) + node_key(node[key]) for key in sorted(node, key=key_order)]
        return b"\x06" + len(node).to_bytes(4) + b"".join(members)
    if kind is list:
        return b"\x07" + b"".join([node_key(item) for item in node]) + b"\0"
    if kind is bool:
        return b"\x09" if node else b"\x08"
    return b"\x01" if node is None else _number_key(Decimal(str(node)))


def _typed_key(name: str, plain: Any) -> bytes:
    match name:
        case "DATE":
            return b"\x0a" + str.encode(plain)
        case "TIME":
            return b"\x0b" + node_key((parse_time(plain) or NO_TIME) // MICROSECOND)
        case "DATETIME" | "TIMESTAMP":
            return b"\x0c" + str.encode(plain)
        case "BLOB" | "BIT":
            field_type, _, encoded = plain.removeprefix("base64:type").partition(":")
            return bytes([0x0D, int(field_type)]) + _terminated(b64decode(encoded))
    return node_key(plain)


def _terminated(data: bytes) -> bytes:
    return data.replace(b"\0", b"\0\xff") + b"\0\0"


_COMPLEMENT = bytes(range(255, -1, -1))


def _number_key(number: Decimal) -> bytes:
    if not number:
        return b"\x03"
    digits = bytes(number.as_tuple().digits).rstrip(b"\0").hex()[1::2].encode()
    magnitude = (number.adjusted() + 0x8000).to_bytes(2) + digits + b"\0"
    return b"\x04" + magnitude if number > 0 else b"\x02" + magnitude.translate(_COMPLEMENT)

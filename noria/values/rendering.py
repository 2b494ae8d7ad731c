"""Values as MySQL writes them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

from noria.values.numeric import EXACT, round_decimal
from noria.values.temporal import datetimes
from noria.values.temporal.invalid_dates import InvalidDate, InvalidDatetime
from noria.values.types import Kind, SqlType, Value

JSON_TAG = "\t"
"""On both sides of a type's name in a JSON document. Printed JSON never has a bare tab."""

EMPTY_MARK = " "
"""Ends a value whose text alone would stand for another number, since '' is a member of its type.

That is an ENUM's invalid value, or a SET whose first member is ''. No member ends with a space.
"""

_ESCAPES = str.maketrans(
    {"\\": "\\\\", "'": "''", "\0": "\\0", "\n": "\\n", "\r": "\\r", "\x1a": "\\Z"}
)


def text_renderer(type: SqlType) -> Callable[[Value], str | bytes]:
    """The text protocol's form of a value that is not NULL."""
    scale = type.scale
    if type.zerofill:
        render = text_renderer(replace(type, zerofill=False))
        width = type.length + (type.kind is Kind.DECIMAL and scale > 0)
        return lambda value: render(value).zfill(width)
    match type.kind:
        case Kind.DECIMAL if scale <= 6:  # `str` is quicker, and then never shows an exponent
            has_scale = Decimal(1).scaleb(-scale).same_quantum
            return lambda value: str(
                value if value and has_scale(value) else round_decimal(value, scale)
            )
        case Kind.DECIMAL:
            return lambda value: format(round_decimal(value, scale), "f")
        case Kind.DOUBLE if type.fixed_point:
            return lambda value: f"{value:z.{scale}f}"
        case Kind.DOUBLE:
            return format_float if type.name == "float" else format_double
        case Kind.DATE | Kind.DATETIME:
            return lambda value: datetimes.format_datetime(value, scale)
        case Kind.TIME:
            return lambda value: datetimes.format_time(value, scale)
        case Kind.BINARY:
            return bytes
        case Kind.BIT:
            width = (type.length + 7) // 8
            return lambda value: value.to_bytes(width)
        case Kind.INTEGER if type.name == "year":
            return "{:04}".format if type.length else str
    return mark_remover(type) or str


def json_text(document: str) -> str:
    """A JSON document as clients see it, without the tags that `json_values` describes."""
    return "".join(document.split(JSON_TAG)[::2]) if JSON_TAG in document else document


def mark_remover(type: SqlType) -> Callable[[str], str] | None:
    """What makes plain text of a value, if values of this type may hold more than their text."""
    if type.kind is Kind.JSON:
        return json_text
    return (lambda value: value.removesuffix(EMPTY_MARK)) if "" in type.members else None


def without_marks(value: Value, type: SqlType) -> Value:
    """A value as a user variable or an embedding program gets it."""
    strip = mark_remover(type)
    return value if strip is None or value is None else strip(value)


def format_double(value: float) -> str:
    """The fewest digits that identify the value, with an exponent only if it is far from 1."""
    text = repr(value)
    if "e" not in text and -1e15 < value < 1e15:
        return text.removesuffix(".0")
    number = EXACT.normalize(Decimal(text))
    point, digits = number.adjusted() + 1, len(number.as_tuple().digits)
    if point < -14 or (point > 15 and digits <= point):
        return format(number, "e").replace("+", "")
    return format(number, "f")


def format_float(value: float) -> str:
    return format_double(float(f"{value:.6g}"))


def shortened_double(value: float, width: int) -> tuple[str, bool]:
    """Rounded to so many characters, as a text column stores it, and whether that is enough."""
    number = EXACT.normalize(Decimal(repr(value)))
    point, room = number.adjusted() + 1, width - (value < 0)
    if -2 <= point <= room and (point > 0 or room > 2 - point):
        text = f"{value:.{max(room - max(point, 1) - 1, 0)}f}"
        return text.rstrip("0").rstrip(".") if "." in text else text, True
    digits = room - len(f"e{point - 1}") - (len(number.as_tuple().digits) > 1)
    rounded = EXACT.normalize(Decimal(f"{value:.{max(digits, 1) - 1}e}"))
    return format(rounded, "e").replace("+", "")[:width], digits > 0


def shown_bytes(data: bytes) -> str:
    """The start of a string that is not text, for a message."""
    shown = "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02X}" for byte in data[:6])
    return shown + "..." * (len(data) > 6)


def sql_literal(value: Value) -> str:
    """Text that reads back as this value, where backslash escapes are on."""
    match value:
        case None:
            return "NULL"
        case str():
            return f"'{value.translate(_ESCAPES)}'"
        case bytes():
            return f"X'{value.hex().upper()}'"
        case float():
            text = format_double(value)
            return text if "e" in text else text + "e0"
        case Decimal():
            return format(value, "f")
        case datetime() | InvalidDatetime():
            return f"'{datetimes.format_datetime(value, 6 if value.microsecond else 0)}'"
        case date() | InvalidDate():
            return f"'{value.isoformat()}'"
        case timedelta():
            return f"'{datetimes.format_time(value, 6 if value.microseconds else 0)}'"
    return str(int(value))

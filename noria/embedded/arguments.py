"""From the values that an application binds to `?` to those that the engine takes."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from math import isfinite
from types import NoneType
from typing import Any

from noria.embedded.exceptions import BAD_PARAMETER, DataError, ProgrammingError
from noria.values.numeric import MAX_SIGNED, MAX_UNSIGNED, MIN_SIGNED
from noria.values.temporal.datetimes import zone
from noria.values.temporal.invalid_dates import InvalidDate
from noria.values.types import Row, Value

PLAIN = frozenset({int, bool, str, bytes, NoneType, date, datetime, timedelta})
"""Equal values of these types are the same to SQL. Not so 1, 1.0 and Decimal("1.00")."""


def adapt_all(arguments: Sequence[Any], time_zone: str) -> Row:
    if type(arguments) is not tuple and (
        isinstance(arguments, str | bytes | bytearray | Mapping)
        or not hasattr(arguments, "__getitem__")
        or not hasattr(arguments, "__len__")
    ):
        given = type(arguments).__name__
        message = f"Parameters must be a sequence with a value for each '?', not {given}"
        raise ProgrammingError(BAD_PARAMETER, message)
    return tuple(
        [
            value
            if (type(value) is int and MIN_SIGNED <= value <= MAX_SIGNED)
            or (type(value) is str and value.isascii())
            else adapt(value, time_zone)
            for value in arguments
        ]
    )


def adapt(value: Any, time_zone: str) -> Value:
    """The result is of an exact built-in type, immutable, and finite."""
    match value:
        case None:
            return None
        case int():
            number = int.__int__(value)
            return number if MIN_SIGNED <= number <= MAX_UNSIGNED else Decimal(number)
        case str():
            return _text(str.__str__(value))
        case float() if isfinite(value):
            return float(value)
        case Decimal() if value.is_finite():
            return Decimal(value if value else value.copy_abs())
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case datetime() if value == value:  # pandas' NaT is a datetime that equals nothing
            if value.utcoffset() is not None:
                value = _in_zone(value, time_zone)
            return datetime.combine(value.date(), value.time())
        case float() | Decimal() | datetime():
            raise DataError(1367, f"SQL has no value for {value!r}; bind None for NULL", "22007")
        case date():
            return date(value.year, value.month, value.day)
        case InvalidDate():
            return str(value)  # the statement checks it, as it would the same literal
        case timedelta():
            return timedelta(value.days, value.seconds, value.microseconds)
        case time() if value.tzinfo is None:
            return datetime.combine(date.min, value) - datetime.min
        case time():
            raise ProgrammingError(BAD_PARAMETER, "Cannot bind a time with a zone: TIME has none")
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        return adapt(_from_numpy(value), time_zone)
    raise ProgrammingError(BAD_PARAMETER, f"Cannot bind a value of type {type(value).__name__}")


def _text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise DataError(1300, f"Cannot bind a string: {error}") from None
    return text


def _in_zone(moment: datetime, time_zone: str) -> datetime:
    try:
        return moment.astimezone(zone(time_zone))
    except OverflowError:
        raise DataError(1441, f"{moment} is out of range in {time_zone}", "22008") from None


def _from_numpy(scalar: Any) -> Any:
    match scalar.dtype.kind:
        case "f":
            return float(scalar)
        case "M" | "m":
            # At a finer unit, `item` gives a bare count.
            return scalar.astype(f"{scalar.dtype.kind}8[us]").item()
        case "c":
            return complex(scalar)
    return scalar.item()

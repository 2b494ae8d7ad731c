"""Converting a value of one kind to another. Making it fit a size is for casts and columns."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import TypeAlias

from noria.errors import NOT_SUPPORTED
from noria.errors.values import TRUNCATED_VALUE
from noria.values import json_values, numeric, temporal, types
from noria.values.collations import charset_of
from noria.values.rendering import json_text, text_renderer
from noria.values.types import Kind, SqlType, Value

Converter: TypeAlias = Callable[[Value], Value]
"""It is never given None, and it gives None for a value that has no counterpart."""

NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE)
TEXTS = (Kind.TEXT, Kind.ENUM, Kind.SET)
STRINGS = (*TEXTS, Kind.BINARY)
DATES = (Kind.DATE, Kind.DATETIME)
TEMPORALS = (*DATES, Kind.TIME)

_MIDNIGHT = datetime.min.time()
_SEPARATORS = re.compile(r"(?<=\d)[-: ]")


def converter(source: SqlType, target: SqlType, strict: bool = False) -> Converter | None:
    """None if there is nothing to do. If strict, text that is not wholly a value is an error."""
    if source.kind is Kind.NULL:
        return None
    match target.kind:
        case Kind.INTEGER | Kind.BIT | Kind.DECIMAL | Kind.DOUBLE:
            return _to_number(source, target.kind, strict)
        case Kind.TEXT | Kind.ENUM | Kind.SET:
            return _to_text(source, target)
        case Kind.BINARY:
            return _to_bytes(source)
        case Kind.DATE | Kind.DATETIME | Kind.TIME:
            return _to_temporal(source, target.kind, strict)
        case Kind.JSON:
            return _to_json(source)
    return None


def chain(first: Converter | None, second: Converter | None) -> Converter | None:
    if first is None or second is None:
        return first or second
    return lambda value: None if (between := first(value)) is None else second(between)


def member_number(type: SqlType) -> Callable[[str], int]:
    """An ENUM's position, counted from 1, or a SET's bits."""
    if type.kind is Kind.ENUM:
        return ({"": 0} | {member: at for at, member in enumerate(type.members, 1)}).__getitem__
    bits = {member: 1 << at for at, member in enumerate(type.members)}
    return lambda value: sum([bits[member] for member in value.split(",")]) if value else 0


def plain_text(source: SqlType) -> Callable[[Value], str]:
    """A value as text in which to look for a number or a date."""
    if source.kind is Kind.BINARY:
        return lambda value: value.decode("latin-1")
    return json_values.unquote if source.kind is Kind.JSON else str


def midnight(day: Value) -> datetime:
    return datetime.combine(day, _MIDNIGHT)


def _clamp_integer(value: int) -> int:
    return max(numeric.MIN_SIGNED, min(numeric.MAX_UNSIGNED, value))


def _clamp_signed(value: int) -> int:
    return max(numeric.MIN_SIGNED, min(numeric.MAX_SIGNED, value))


_BETWEEN_NUMBERS: dict[tuple[Kind, Kind], Converter] = {
    (Kind.INTEGER, Kind.DECIMAL): Decimal,
    (Kind.INTEGER, Kind.DOUBLE): float,
    (Kind.DECIMAL, Kind.INTEGER): lambda value: _clamp_integer(numeric.round_to_integer(value)),
    (Kind.DECIMAL, Kind.DOUBLE): numeric.to_double,
    (Kind.DOUBLE, Kind.INTEGER): lambda value: _clamp_integer(round(value)),
    (Kind.DOUBLE, Kind.DECIMAL): lambda value: Decimal(repr(value).removesuffix(".0")),
}


def _to_number(source: SqlType, wanted: Kind, strict: bool) -> Converter | None:
    wanted = Kind.INTEGER if wanted is Kind.BIT else wanted
    read: Converter | None
    match source.kind:
        case Kind.INTEGER | Kind.DECIMAL | Kind.DOUBLE:
            read, found = None, source.kind
        case Kind.BIT:
            read, found = None, Kind.INTEGER
        case Kind.ENUM | Kind.SET:
            read, found = member_number(source), Kind.INTEGER
        case Kind.BINARY if source.hexadecimal:
            read, found = lambda value: int.from_bytes(value[-8:]), Kind.INTEGER
        case Kind.DATE | Kind.DATETIME | Kind.TIME:
            render = text_renderer(source)
            read, found = (
                lambda value: Decimal(_SEPARATORS.sub("", str(render(value)))),
                Kind.DECIMAL,
            )
        case _:
            read, found = _number_reader(source, wanted, strict), Kind.DECIMAL
    return chain(read, _BETWEEN_NUMBERS.get((found, wanted)))


def _number_reader(source: SqlType, wanted: Kind, strict: bool) -> Converter:
    as_text, is_json = plain_text(source), source.kind is Kind.JSON

    def read(value: Value) -> Decimal:
        if is_json and value in ("true", "false"):
            return Decimal(value == "true")
        text = as_text(value)
        whole = wanted is Kind.INTEGER and (not is_json or value.endswith('"'))
        number, clean = numeric.leading_number(text, whole)
        if strict and not clean:
            raise TRUNCATED_VALUE(wanted.name, text[:128])
        return numeric.ZERO if number is None else number

    return read


def _to_text(source: SqlType, target: SqlType) -> Converter | None:
    charset = charset_of(target.collation)
    foreign = charset.foreign

    def decode(value: bytes) -> str | None:
        try:
            return value.decode(charset.codec)
        except UnicodeDecodeError:
            return None

    if source.kind in (Kind.BINARY, Kind.BIT):
        return chain(_to_bytes(source), decode)
    if source.kind is Kind.JSON:
        return chain(json_text, _to_text(types.varchar(), target))
    if source.kind not in TEXTS:
        return text_renderer(source)
    if foreign is None or charset is charset_of(source.collation):
        return None
    return lambda text: foreign.sub("?", text)


def _to_bytes(source: SqlType) -> Converter | None:
    if source.kind is Kind.BINARY:
        return None
    render = text_renderer(source)
    if source.kind is Kind.BIT:
        return render
    codec = charset_of(source.collation).codec
    return lambda value: str(render(value)).encode(codec, "replace")


def _to_temporal(source: SqlType, wanted: Kind, strict: bool) -> Converter | None:
    if source.kind is wanted:
        return None
    if source.kind is Kind.TIME:
        raise NOT_SUPPORTED("a TIME where a date is wanted")
    if source.kind is Kind.DATE:
        return midnight if wanted is Kind.DATETIME else lambda day: timedelta()
    if source.kind is Kind.DATETIME:
        return datetime.date if wanted is Kind.DATE else temporal.time_of_day
    is_time = wanted is Kind.TIME
    from_number = temporal.number_to_time if is_time else temporal.number_to_datetime
    from_text = temporal.parse_time if is_time else temporal.parse_datetime
    as_text, is_number = plain_text(source), source.kind in (*NUMBERS, Kind.BIT)

    def read(value: Value) -> Value:
        found = from_number(value) if is_number else from_text(as_text(value), not strict)
        if found is None and strict:
            raise TRUNCATED_VALUE(wanted.value, as_text(value)[:128])
        return found

    if is_time:
        return chain(read, temporal.clamp_time)
    return chain(read, _to_temporal(types.datetime(), wanted, strict))


def _to_json(source: SqlType) -> Converter | None:
    match source.kind:
        case Kind.JSON:
            return None
        case Kind.TEXT:
            return lambda text: json_values.normalize(text, "cast_as_json")
    return lambda value: json_values.from_sql(value, source)


def cast_converter(source: SqlType, target: SqlType, strict: bool) -> Converter | None:
    """What CAST does: convert, then wrap, round, clamp, cut or pad to the target's size."""
    if source.kind is Kind.NULL:
        return None
    if source.kind in DATES and target.name == "year":
        return lambda day: _fit_year(day.year)
    return chain(converter(source, target, strict), _fitter(source, target, strict))


def _fitter(source: SqlType, target: SqlType, strict: bool) -> Converter | None:
    length, scale = target.length, target.scale
    match target.kind:
        case Kind.INTEGER if target.name == "year":
            return _fit_year
        case Kind.INTEGER if target.unsigned:
            return lambda value: value & numeric.MAX_UNSIGNED
        case Kind.INTEGER if source.kind in (Kind.DECIMAL, Kind.DOUBLE):
            return _clamp_signed
        case Kind.INTEGER if source.kind is not Kind.INTEGER or source.unsigned:
            return lambda value: value - (1 << 64) if value > numeric.MAX_SIGNED else value
        case Kind.DECIMAL if source.kind is Kind.DECIMAL and _is_narrower(source, target):
            # The precision of an expression is an estimate, and a UNION must not clamp by it.
            return lambda value: numeric.round_decimal(value, scale)
        case Kind.DECIMAL:
            most = numeric.largest_decimal(length or numeric.MAX_DIGITS, scale)
            least = most.copy_negate()
            return lambda value: max(least, min(most, numeric.round_decimal(value, scale)))
        case Kind.DOUBLE if target.name == "float":
            return numeric.fit_float
        case Kind.DATETIME | Kind.TIME:
            return lambda value: temporal.round_seconds(value, scale)
        case Kind.TEXT if target.name == "char":
            return lambda text: _cut(text, length, strict)
        case Kind.BINARY if target.name == "binary":
            return lambda data: _cut(data, length, strict).ljust(length, b"\0")
    return None


def _is_narrower(source: SqlType, target: SqlType) -> bool:
    fits = source.length - source.scale <= target.length - target.scale
    return source.scale <= target.scale and (fits or target.length == numeric.MAX_DIGITS)


def _cut(string: Value, length: int, strict: bool) -> Value:
    if strict and len(string) > length:
        raise TRUNCATED_VALUE(f"CHAR({length})", string[:128])
    return string[:length]


def _fit_year(value: int) -> int | None:
    if 0 < value < 100:
        return temporal.full_year(value)
    return value if value == 0 or 1901 <= value <= 2155 else None

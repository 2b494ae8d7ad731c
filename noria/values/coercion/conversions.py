"""Converting a value of one kind to another. Making it fit a size is for casts and columns."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import partial
from operator import methodcaller
from typing import TypeAlias

from noria.errors import NOT_SUPPORTED, SqlError
from noria.errors import values as errors
from noria.errors.queries import INVALID_CHARACTERS
from noria.values import numeric, types
from noria.values.evaluation import warn
from noria.values.json import documents
from noria.values.lengths import refuses
from noria.values.rendering import EMPTY_MARK, json_text, mark_remover, text_renderer
from noria.values.temporal import datetimes
from noria.values.temporal.invalid_dates import AnyDatetime
from noria.values.temporal.modes import DEFAULT_MODE, TemporalMode
from noria.values.text.collations import IMPLICIT, charset_of
from noria.values.types import Kind, SqlType, Value

Converter: TypeAlias = Callable[[Value], Value]
"""It is never given None, and it gives None for a value that has no counterpart."""
Report: TypeAlias = Callable[[SqlError], None]

NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE)
TEXTS = (Kind.TEXT, Kind.ENUM, Kind.SET)
STRINGS = (*TEXTS, Kind.BINARY)
DATES = (Kind.DATE, Kind.DATETIME)
TEMPORALS = (*DATES, Kind.TIME)

_SEPARATORS = re.compile(r"(?<=\d)[-: ]")
_WRITTEN_TEMPORAL = re.compile(
    r"\d{4}-\d\d-\d\d|(?:\d{4}-\d\d-\d\d |-?\d?)\d\d:\d\d:\d\d(?:\.\d+)?"
)


def converter(
    source: SqlType, target: SqlType, report: Report = warn, mode: TemporalMode = DEFAULT_MODE
) -> Converter | None:
    """None if there is nothing to do. `report` is told of text that is not wholly a value."""
    if source.kind is Kind.NULL:
        return None
    match target.kind:
        case Kind.INTEGER | Kind.BIT | Kind.DECIMAL | Kind.DOUBLE:
            return _to_number(source, target.kind, report)
        case Kind.TEXT | Kind.ENUM | Kind.SET:
            return _to_text(source, target)
        case Kind.BINARY:
            return _to_bytes(source)
        case Kind.DATE | Kind.DATETIME | Kind.TIME:
            return _to_temporal(source, target.kind, report, mode)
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
        return (
            {"": 0, EMPTY_MARK: 0} | {member: at for at, member in enumerate(type.members, 1)}
        ).__getitem__
    bits = {member: 1 << at for at, member in enumerate(type.members)}

    def number(value: str) -> int:
        if value.endswith(EMPTY_MARK):
            return bits[""] + number(value[:-1])
        return sum([bits[member] for member in value.split(",")]) if value else 0

    return number


def invalid_member(type: SqlType) -> str:
    """The value of an ENUM whose position is 0."""
    return EMPTY_MARK if "" in type.members else ""


def plain_text(source: SqlType) -> Callable[[Value], str]:
    """A value as text in which to look for a number or a date."""
    if source.kind is Kind.BINARY:
        return lambda value: value.decode("latin-1")
    return documents.unquote if source.kind is Kind.JSON else str


def _clamp_integer(value: int) -> int:
    return max(numeric.MIN_SIGNED, min(numeric.MAX_UNSIGNED, value))


def _clamp_signed(value: int) -> int:
    return max(numeric.MIN_SIGNED, min(numeric.MAX_SIGNED, value))


def _decimal_to_integer(value: Decimal, clamp: Callable[[int], int] = _clamp_signed) -> int:
    whole = numeric.round_to_integer(value)
    if (nearest := clamp(whole)) != whole:
        warn(errors.TRUNCATED_VALUE("DECIMAL", value))
    return nearest


_BETWEEN_NUMBERS: dict[tuple[Kind, Kind], Converter] = {
    (Kind.INTEGER, Kind.DECIMAL): Decimal,
    (Kind.INTEGER, Kind.DOUBLE): float,
    (Kind.DECIMAL, Kind.INTEGER): _decimal_to_integer,
    (Kind.DECIMAL, Kind.DOUBLE): numeric.to_double,
    (Kind.DOUBLE, Kind.INTEGER): lambda value: _clamp_signed(round(value)),
    (Kind.DOUBLE, Kind.DECIMAL): lambda value: Decimal(repr(value).removesuffix(".0")),
}


def _to_number(source: SqlType, wanted: Kind, report: Report) -> Converter | None:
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
            read, found = _digits_reader(source, wanted is Kind.INTEGER), Kind.DECIMAL
        case Kind.JSON:
            return _json_number_reader(wanted, report)
        case _:
            return _number_reader(source, wanted, report)
    return chain(read, _BETWEEN_NUMBERS.get((found, wanted)))


def _digits_reader(source: SqlType, is_whole: bool) -> Converter | None:
    """A date or a time as the number that has its digits."""
    render = text_renderer(source)
    to_second = partial(datetimes.round_seconds, scale=0) if is_whole and source.scale else None
    return chain(to_second, lambda value: Decimal(_SEPARATORS.sub("", str(render(value)))))


def warns_as_number(source: SqlType) -> bool:
    """A TEXT or BLOB column never does in MySQL. Programs that keep numbers in one rely on that."""
    return not (source.name.endswith(("text", "blob")) and source.coercibility == IMPLICIT)


def _number_reader(source: SqlType, wanted: Kind, report: Report) -> Converter:
    """The number that a string starts with, or zero."""
    parse, warns = _NUMBER_PARSERS[wanted], warns_as_number(source)

    def read(text: str) -> Value:
        number, is_clean = parse(text)
        if not is_clean and warns:
            report(errors.TRUNCATED_VALUE(wanted.name, text[:128]))
        return number

    if source.kind is Kind.BINARY:
        return lambda data: read(data.decode("latin-1"))
    if source.temporal and wanted is not Kind.INTEGER:
        return lambda text: read(
            _SEPARATORS.sub("", text) if _WRITTEN_TEMPORAL.fullmatch(text) else text
        )
    return read


_NUMBER_PARSERS: dict[Kind, Callable[[str], tuple[Value, bool]]] = {
    Kind.INTEGER: numeric.leading_integer,
    Kind.DECIMAL: numeric.leading_decimal,
    Kind.DOUBLE: numeric.leading_double,
}


def _json_number_reader(wanted: Kind, report: Report) -> Converter:
    kinds = {int: Kind.INTEGER, float: Kind.DOUBLE, Decimal: Kind.DECIMAL}

    def read(document: str) -> Value:
        node = documents.load(document)
        if type(node) is documents.Typed and type(node.plain) is int:
            node = node.plain
        node = int(node) if type(node) is bool else node
        if type(node) in kinds:
            convert = _BETWEEN_NUMBERS.get((kinds[type(node)], wanted))
            return convert(node) if convert else node
        number, is_clean = _NUMBER_PARSERS[wanted](node if type(node) is str else "none")
        if not is_clean:
            report(errors.JSON_NOT_CONVERTIBLE(wanted.name))
        return number

    return read


def _to_text(source: SqlType, target: SqlType) -> Converter | None:
    charset = charset_of(target.collation)
    foreign = charset.foreign

    def decode(value: bytes) -> str | None:
        value = charset.aligned(value)
        try:
            return value.decode(charset.codec)
        except UnicodeDecodeError as fault:
            warn(INVALID_CHARACTERS(charset.name, value[fault.start :][:3].hex().upper()))
            return None

    if source.kind in (Kind.BINARY, Kind.BIT):
        return chain(_to_bytes(source), decode)
    if strip := mark_remover(source):
        return chain(strip, _to_text(types.varchar(0, source.collation or "utf8mb4_bin"), target))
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


def _to_temporal(
    source: SqlType, wanted: Kind, report: Report, mode: TemporalMode
) -> Converter | None:
    if source.kind is wanted:
        return None
    if source.kind is Kind.BIT:  # its bytes are read as text
        return chain(_to_bytes(source), _to_temporal(types.varbinary(), wanted, report, mode))
    if source.kind is Kind.TIME:
        raise NOT_SUPPORTED("a TIME where a date is wanted")
    if source.kind is Kind.DATE:
        return datetimes.midnight if wanted is Kind.DATETIME else lambda day: timedelta()
    if source.kind is Kind.DATETIME:
        return methodcaller("date") if wanted is Kind.DATE else datetimes.time_of_day
    if wanted is Kind.TIME:
        return time_reader(source, report, mode.truncates)
    read = datetime_reader(source, report, mode)
    return chain(read, _to_temporal(types.datetime(), wanted, report, mode))


def datetime_reader(
    source: SqlType, report: Report = warn, mode: TemporalMode = DEFAULT_MODE
) -> Converter:
    as_text, is_number = plain_text(source), source.kind in (*NUMBERS, Kind.BIT)

    def read(value: Value) -> AnyDatetime | None:
        if is_number:
            found = datetimes.number_to_datetime(value, mode)
        elif found := datetimes.parse_datetime(text := as_text(value), mode=mode):
            return found
        elif found := datetimes.parse_datetime(text, lenient=True, mode=mode):
            report(errors.TRUNCATED_VALUE("datetime" if ":" in text else "date", text[:128]))
        if found is None and source.kind is Kind.JSON:
            report(errors.JSON_NOT_CONVERTIBLE("DATE/TIME/DATETIME/TIMESTAMP"))
        elif found is None:
            report(errors.NOT_A_TEMPORAL("datetime", as_text(value)[:128]))
        return found

    return read


def time_reader(source: SqlType, report: Report = warn, truncates: bool = False) -> Converter:
    as_text, is_number = plain_text(source), source.kind in (*NUMBERS, Kind.BIT)

    def read(value: Value) -> timedelta | None:
        if source.kind is Kind.JSON and not json_text(value).startswith('"'):
            report(errors.JSON_NOT_CONVERTIBLE("DATE/TIME/DATETIME/TIMESTAMP"))
            return None
        if is_number:
            found = datetimes.number_to_time(value, truncates)
        else:
            found = datetimes.parse_time(as_text(value), truncates=truncates)
        if found is not None and abs(found) <= datetimes.MAX_TIME:
            return found
        report(errors.TRUNCATED_VALUE("time", as_text(value)[:128]))
        if is_number and found and abs(found) == datetimes.PAST_ANY_TIME:
            return None
        if found is None and not is_number:
            found = datetimes.parse_time(as_text(value), lenient=True, truncates=truncates)
        return found and datetimes.clamp_time(found)

    return read


def _to_json(source: SqlType) -> Converter | None:
    match source.kind:
        case Kind.JSON:
            return None
        case Kind.TEXT:
            return lambda text: documents.normalize(text, "cast_as_json")
    return lambda value: documents.from_sql(value, source)


def cast_converter(
    source: SqlType, target: SqlType, mode: TemporalMode = DEFAULT_MODE
) -> Converter | None:
    """What CAST does: convert, then wrap, round, clamp, cut or pad to the target's size."""
    if source.kind is Kind.NULL:
        return None
    if source.kind in DATES and target.name == "year":
        return lambda day: _fit_year(day.year)
    if source.kind in (Kind.TEXT, Kind.BINARY) and target.name == "year" and not source.hexadecimal:
        return chain(plain_text(source), _read_year)
    if source.kind is Kind.DECIMAL and target.name == "bigint" and target.unsigned:
        return lambda value: _as_unsigned(False, _decimal_to_integer(value, _clamp_integer))
    if target.kind is Kind.INTEGER and not warns_as_number(source):
        source = replace(source, name="varchar")  # this cast alone warns of any text
    return chain(converter(source, target, mode=mode), _fitter(source, target, mode.truncates))


def _fitter(source: SqlType, target: SqlType, truncates: bool) -> Converter | None:
    length, scale = target.length, target.scale
    is_string = source.kind in (Kind.TEXT, Kind.BINARY) and not source.hexadecimal
    match target.kind:
        case Kind.INTEGER if target.name == "year":
            return _fit_year
        case Kind.INTEGER if target.unsigned:
            return partial(_as_unsigned, is_string)
        case Kind.INTEGER if source.kind is not Kind.INTEGER or source.unsigned:
            return partial(_as_signed, is_string)
        case Kind.DECIMAL if target.hidden_digits:
            return None
        case Kind.DECIMAL if source.kind is Kind.DECIMAL and _is_narrower(source, target):
            # The precision of an expression is an estimate, and a UNION must not clamp by it.
            return lambda value: numeric.round_decimal(value, scale)
        case Kind.DECIMAL:
            most = numeric.largest_decimal(length or numeric.MAX_DIGITS, scale)
            return lambda value: _clamp_decimal(numeric.round_decimal(value, scale), most)
        case Kind.DOUBLE if target.name == "float":
            return numeric.fit_float
        case Kind.DATETIME | Kind.TIME:
            return lambda value: datetimes.round_seconds(value, scale, truncates)
        case Kind.TEXT if target.name == "char":
            return lambda text: _cut(text, length)
        case Kind.BINARY if target.name == "binary":
            return lambda data: (
                None
                if refuses("cast_as_binary", length)
                else _cut(data, length).ljust(length, b"\0")
            )
    return None


def _is_narrower(source: SqlType, target: SqlType) -> bool:
    fits = source.length - source.scale <= target.length - target.scale
    return source.scale <= target.scale and (fits or target.length == numeric.MAX_DIGITS)


def _as_unsigned(warns: bool, value: int) -> int:
    if warns and value < 0:
        warn(errors.SIGN_CHANGED("unsigned", "negative", "positive"))
    return value & numeric.MAX_UNSIGNED


def _as_signed(warns: bool, value: int) -> int:
    if value <= numeric.MAX_SIGNED:
        return value
    if warns:
        warn(errors.SIGN_CHANGED("signed", "positive out-of-range", "negative"))
    return value - (1 << 64)


def _clamp_decimal(value: Decimal, most: Decimal) -> Decimal:
    if value.copy_abs() <= most:
        return value
    warn(errors.COLUMN_OUT_OF_RANGE("cast_as_decimal", 1))
    return most.copy_sign(value)


def _cut(string: Value, length: int) -> Value:
    if len(string) > length and isinstance(string, str):
        warn(errors.TRUNCATED_VALUE(f"CHAR({length})", string[:128]))
    elif len(string) > length:
        warn(errors.TRUNCATED_VALUE(f"BINARY({length})", string[:128].decode(errors="replace")))
    return string[:length]


def _read_year(text: str) -> int | None:
    """Unlike the number, the text '0' is the year 2000."""
    number, is_clean = numeric.leading_integer(text)
    if not text.lstrip().lstrip("+")[:1].isdigit() or number == numeric.MAX_UNSIGNED:
        warn(errors.INCORRECT_VALUE("YEAR", text[:128]))
        return None
    if not is_clean or text.endswith(" "):
        warn(errors.TRUNCATED_VALUE("YEAR", text[:128]))
    return _fit_year(number or 2000)


def _fit_year(value: int) -> int | None:
    if 0 < value < 100:
        return datetimes.full_year(value)
    if value == 0 or 1901 <= value <= 2155:
        return value
    warn(errors.TRUNCATED_VALUE("YEAR", value))
    return None

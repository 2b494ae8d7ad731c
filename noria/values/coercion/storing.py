"""Making any value fit a column, with strict mode's errors."""

import re
from collections.abc import Callable, Hashable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import NoReturn, TypeAlias

from noria.errors import SqlError
from noria.errors import values as errors
from noria.errors.functions import BINARY_JSON, INVALID_JSON
from noria.values import numeric, types
from noria.values.coercion.casts import type_of, type_signature
from noria.values.coercion.conversions import (
    NUMBERS,
    TEMPORALS,
    converter,
    invalid_member,
    plain_text,
)
from noria.values.declarations import implicit_default
from noria.values.json import documents
from noria.values.rendering import EMPTY_MARK, json_text, shortened_double, shown_bytes
from noria.values.settings import Settings
from noria.values.spatial.geometries import stored_geometry
from noria.values.temporal import datetimes
from noria.values.temporal.invalid_dates import (
    ZERO_DATETIME,
    AnyDatetime,
    InvalidDate,
    InvalidDatetime,
)
from noria.values.temporal.modes import ANY_DATE, TemporalMode
from noria.values.text.collations import COLLATIONS, charset_of
from noria.values.types import Kind, SqlType, Value

Storer: TypeAlias = Callable[[Value, int], Value]
"""From a value, and the number of its row for messages, to what is stored."""

_FIRST_TIMESTAMP = datetime(1970, 1, 1, 0, 0, 1)
_LAST_TIMESTAMP = datetime(2038, 1, 19, 3, 14, 7, 999999)
_WORDS = (Kind.TEXT, Kind.BINARY)


class Adjusted(SqlError):
    """An error in strict mode. Otherwise, and under IGNORE, a warning, and `value` is stored."""

    def __init__(self, error: SqlError, value: Value, warning: SqlError | None = None) -> None:
        super().__init__(error.code, error.sqlstate, error.message)
        self.value, self.warning = value, warning or error


def storer(
    type: SqlType, column_name: str, settings: Settings, source: SqlType | None = None
) -> Storer:
    """`source` is the type of the values, where their Python type does not tell all."""
    if type.is_geometry:
        return lambda value, row: stored_geometry(value, type, column_name)
    column = _Column(type, column_name, settings, source)
    store = column.store
    if source is not None and source.kind is Kind.JSON:
        return store
    # The values that need no change are most of them, and skip the general path.
    if type.kind is Kind.INTEGER and type.name != "year":
        least, most = numeric.integer_range(type)
        may_be_text = source is None or source.kind is Kind.TEXT

        def store_integer(value: Value, row: int) -> Value:
            if value.__class__ is int and least <= value <= most:
                return value
            # Files have numbers as text, and so do the statements of many PHP applications.
            if may_be_text and value.__class__ is str and 0 <= (number := _digits(value)) <= most:
                return number
            return store(value, row)

        return store_integer
    if type.kind is Kind.TEXT:
        length, ending = type.length, (" ",) if type.name == "char" else ()
        return lambda value, row: (
            value
            if value.__class__ is str
            and len(value) <= length
            and value.isascii()
            and not (ending and value.endswith(ending))
            else store(value, row)
        )
    if type.kind is Kind.DECIMAL:
        lowest, highest = column.decimal_range
        has_its_scale = highest.same_quantum
        return lambda value, row: (
            value
            if value.__class__ is Decimal
            and value  # a zero may have a sign
            and has_its_scale(value)
            and lowest <= value <= highest
            else store(value, row)
        )
    if type.kind is Kind.BINARY:
        shortest, longest = type.length if type.name == "binary" else 0, type.length
        return lambda value, row: (
            value
            if value.__class__ is bytes and shortest <= len(value) <= longest
            else store(value, row)
        )
    zone = settings.time_zone
    if type.name == "datetime" or (type.name == "timestamp" and datetimes.zone(zone) is UTC):
        is_timestamp, step = type.name == "timestamp", 10 ** (6 - type.scale)

        def store_moment(value: Value, row: int) -> Value:
            is_text = value.__class__ is str and len(value) == len("2000-01-01 00:00:00")
            moment: Value = datetimes.parse_datetime(value, False, zone) if is_text else value
            is_plain = moment.__class__ is datetime and not moment.microsecond % step
            if is_plain and (not is_timestamp or _FIRST_TIMESTAMP <= moment <= _LAST_TIMESTAMP):
                return moment
            return store(value, row)

        return store_moment
    return store


def set_text(type: SqlType, bits: int) -> str:
    """The value of a SET that has the members with these bits."""
    chosen = ",".join([member for at, member in enumerate(type.members) if bits >> at & 1])
    # MySQL writes no comma after a first member that is ''.
    starts_empty = chosen.startswith(",") or (not chosen and bits % (1 << len(type.members)))
    return chosen[1:] + EMPTY_MARK if starts_empty else chosen


class _Column:
    def __init__(
        self, type: SqlType, name: str, settings: Settings, source: SqlType | None
    ) -> None:
        self.type, self.name, self.settings = type, name, settings
        self.source = None if source is None or source.kind is Kind.NULL else source
        self.temporal_mode = settings.temporal_mode
        self.natural_types: dict[Hashable, SqlType] = {}
        self.last_source: SqlType | None = None
        self.fit: Callable[[Value, SqlType, int], Value] = {
            Kind.INTEGER: self.year if type.name == "year" else self.integer,
            Kind.DECIMAL: self.decimal,
            Kind.DOUBLE: self.double,
            Kind.TEXT: self.text,
            Kind.BINARY: self.binary,
            Kind.DATE: self.moment,
            Kind.DATETIME: self.moment,
            Kind.TIME: self.time,
            Kind.ENUM: self.enum,
            Kind.SET: self.set,
            Kind.BIT: self.bit,
            Kind.JSON: self.json,
        }[type.kind]

    def store(self, value: Value, row: int) -> Value:
        if value is None:
            return None
        source = self.source or self.natural_type(value)
        if source.hexadecimal and len(value) > 8 and self.type.kind in (*NUMBERS, Kind.BIT):
            return self.too_wide(row)
        return self.fit(value, source, row)

    def too_wide(self, row: int) -> NoReturn:
        """A hex literal of over 64 bits stands for the largest integer, whatever its digits."""
        is_unsigned = self.type.unsigned or self.type.kind is Kind.BIT
        largest = numeric.MAX_UNSIGNED if is_unsigned else numeric.MAX_SIGNED
        try:
            nearest = self.fit(largest, types.UNSIGNED_BIGINT, row)
        except Adjusted as adjusted:
            nearest = adjusted.value
        raise Adjusted(errors.COLUMN_OUT_OF_RANGE(self.name, row), nearest)

    def natural_type(self, value: Value) -> SqlType:
        signature = type_signature(value)
        if signature not in self.natural_types:
            self.natural_types[signature] = type_of(value, self.settings)
        return self.natural_types[signature]

    def number(self, value: Value, source: SqlType, row: int) -> tuple[Value, SqlError | None]:
        """The value as an int, a Decimal or a float, and what was wrong with it."""
        if source.kind in NUMBERS:
            return value, None
        is_text = source.kind in _WORDS and not source.hexadecimal
        if not is_text and (source.kind is not Kind.JSON or value in ("true", "false")):
            return self.convert(value, source, types.decimal(numeric.MAX_DIGITS, 0)), None
        text = plain_text(source)(value)
        number, clean = numeric.leading_number(text)
        if source.kind is Kind.JSON and (number is None or not clean):
            return number or 0, errors.JSON_NOT_CONVERTIBLE(self.type.kind.name)
        if number is not None:
            return number, None if clean else errors.DATA_TRUNCATED(self.name, row)
        if self.type.kind is Kind.DOUBLE:
            return 0, errors.DATA_TRUNCATED(self.name, row)
        return 0, errors.INCORRECT_COLUMN_VALUE(self.type.kind.value, text[:128], self.name, row)

    def convert(self, value: Value, source: SqlType, target: SqlType) -> Value:
        convert = converter(source, target)
        return convert(value) if convert else value

    def within(
        self, value: Value, least: Value, most: Value, error: SqlError | None, row: int
    ) -> Value:
        if not least <= value <= most:
            nearest = least if value < least else most
            raise Adjusted(errors.COLUMN_OUT_OF_RANGE(self.name, row), nearest)
        if error is not None:
            raise Adjusted(error, value)
        return value

    def integer(self, value: Value, source: SqlType, row: int) -> Value:
        number, error = self.number(value, source, row)
        if self.type.unsigned and source.kind is Kind.DECIMAL and number < 0:
            number = -1  # out of range, even if it would round to zero
        return self.within(_rounded(number), *numeric.integer_range(self.type), error, row)

    def year(self, value: Value, source: SqlType, row: int) -> Value:
        is_date = isinstance(value, (date, InvalidDate))
        number, error = (value.year, None) if is_date else self.number(value, source, row)
        year = _rounded(number)
        is_short_text = source.kind is Kind.TEXT and len(value) != 4 and error is None
        if 0 < year < 100 or (year == 0 and is_short_text):
            year = datetimes.full_year(year)
        if year and not 1901 <= year <= 2155:
            raise Adjusted(errors.COLUMN_OUT_OF_RANGE(self.name, row), 0)
        return self.within(year, 0, 2155, error, row)

    @cached_property
    def decimal_range(self) -> tuple[Decimal, Decimal]:
        most = numeric.largest_decimal(self.type.length, self.type.scale)
        zero = numeric.round_decimal(0, self.type.scale)
        return zero if self.type.unsigned else most.copy_negate(), most

    def decimal(self, value: Value, source: SqlType, row: int) -> Value:
        number, error = self.number(value, source, row)
        if error is not None and source.kind is not Kind.JSON:
            text = plain_text(source)(value)[:128]
            error = errors.INCORRECT_COLUMN_VALUE("decimal", text, self.name, row)
        exact = Decimal(repr(number)) if isinstance(number, float) else number
        rounded = numeric.round_decimal(exact, self.type.scale)
        return self.within(rounded, *self.decimal_range, error, row)

    def double(self, value: Value, source: SqlType, row: int) -> Value:
        number, error = self.number(value, source, row)
        number = number if isinstance(number, float) else float(Decimal(number))
        is_single = self.type.name == "float"
        most = numeric.MAX_FLOAT if is_single else numeric.MAX_DOUBLE
        if self.type.fixed_point:
            number, most = round(number, self.type.scale), min(most, float(self.decimal_range[1]))
        if is_single and abs(number) <= most:
            number = numeric.to_single(number)
            if self.type.fixed_point:
                # MySQL compares these only to their scale, so that FLOAT(5,2) can equal 1.10.
                number = min(most, max(-most, round(number, self.type.scale)))
        # Adding zero takes the sign from -0.0, which as a row's value would equal 0.0.
        return self.within(number + 0.0, 0.0 if self.type.unsigned else -most, most, error, row)

    def text(self, value: Value, source: SqlType, row: int) -> Value:
        type, charset, error = self.type, charset_of(self.type.collation), None
        if source.kind in (Kind.BINARY, Kind.BIT):
            data = charset.aligned(self.convert(value, source, types.varbinary()))
            try:
                text = data.decode(charset.codec)
            except UnicodeDecodeError as fault:
                error = self.incorrect_string(data[fault.start :], row)
                text = data[: fault.start].decode(charset.codec)
        else:
            text, error = self.as_text(value, source, row)
        if found := (charset.foreign or _SURROGATE).search(text):
            error = self.incorrect_string(
                text[found.start() :].encode(errors="surrogateescape"), row
            )
            text = found.re.sub("?", text)
        kept = text[: type.length]
        if type.name.endswith("text") and len(kept) * charset.max_bytes > type.length:
            kept = kept.encode(charset.codec)[: type.length].decode(charset.codec, "ignore")
        if text[len(kept) :].strip(" "):
            error = error or self.too_long(row)
        kept = kept.rstrip(" ") if type.name == "char" else kept
        if error is not None:
            raise Adjusted(error, kept)
        return kept

    def as_text(self, value: Value, source: SqlType, row: int) -> tuple[str, SqlError | None]:
        text: str = (
            format(value, "zf") if source.hidden_digits else self.convert(value, source, _ANY_TEXT)
        )
        if source.kind is Kind.DOUBLE and len(text) > self.type.length:
            text, fits = shortened_double(value, self.type.length)
            return text, None if fits else self.too_long(row)
        return text, None

    def incorrect_string(self, data: bytes, row: int) -> SqlError:
        return errors.INCORRECT_COLUMN_VALUE("string", shown_bytes(data), self.name, row)

    def too_long(self, row: int) -> SqlError:
        kind = errors.DATA_TOO_LONG if self.settings.strict else errors.DATA_TRUNCATED
        return kind(self.name, row)

    def binary(self, value: Value, source: SqlType, row: int) -> Value:
        if source is not self.last_source:  # finding a converter costs more than running it
            self.last_source, self.to_bytes = source, converter(source, self.type) or bytes
        length, error = self.type.length, None
        if source.kind in NUMBERS:
            text, error = self.as_text(value, source, row)
            data = text.encode()
        else:
            data = bytes(self.to_bytes(value))
        if error or len(data) > length:
            raise Adjusted(self.too_long(row), data[:length])
        return data.ljust(length, b"\0") if self.type.name == "binary" else data

    def bit(self, value: Value, source: SqlType, row: int) -> Value:
        if source.kind is Kind.DECIMAL and value < 0:
            raise Adjusted(errors.COLUMN_OUT_OF_RANGE(self.name, row), 0)
        if source.kind in (*_WORDS, *TEMPORALS):
            number = int.from_bytes(self.convert(value, source, types.varbinary()))
        else:
            number = _rounded(self.number(value, source, row)[0])
            number += (1 << 64) * (numeric.MIN_SIGNED <= number < 0)
        if number >> self.type.length:
            raise Adjusted(errors.DATA_TOO_LONG(self.name, row), (1 << self.type.length) - 1)
        return number

    def moment(self, value: Value, source: SqlType, row: int) -> Value:
        moment = self.read_moment(value, source, self.temporal_mode)
        if moment is None:
            raise self.bad_moment(value, source, row)
        stored = self.fit_moment(moment)
        if stored is None:
            error = self.incorrect_temporal(value, source, row)
            warning = errors.COLUMN_OUT_OF_RANGE(self.name, row)
            raise Adjusted(error, implicit_default(self.type), warning)
        return stored

    def read_moment(
        self, value: Value, source: SqlType, mode: TemporalMode, lenient: bool = False
    ) -> AnyDatetime | None:
        zone = self.settings.time_zone
        if isinstance(value, datetime):
            return value
        if isinstance(value, (date, InvalidDate)):
            moment = value if isinstance(value, InvalidDatetime) else datetimes.midnight(value)
            return moment if mode.allows(moment) else None
        if isinstance(value, timedelta):
            return datetime.combine(datetime.now(datetimes.zone(zone)), datetime.min.time()) + value
        if source.kind in (*NUMBERS, Kind.BIT):
            return datetimes.number_to_datetime(value, mode)
        return datetimes.parse_datetime(plain_text(source)(value), lenient, zone, mode)

    def fit_moment(self, moment: AnyDatetime) -> Value:
        """None if it is outside the range of a TIMESTAMP."""
        moment = datetimes.round_seconds(moment, self.type.scale, self.temporal_mode.truncates)
        if self.type.name == "timestamp" and moment != ZERO_DATETIME:
            if isinstance(moment, InvalidDatetime):
                return None
            zone = datetimes.zone(self.settings.time_zone)
            moment = moment if zone == UTC else datetimes.move_zone(moment, zone, UTC)
            if not _FIRST_TIMESTAMP <= moment <= _LAST_TIMESTAMP:
                return None
        return moment.date() if self.type.kind is Kind.DATE else moment

    def bad_moment(self, value: Value, source: SqlType, row: int) -> Adjusted:
        """Outside strict mode, the date that the text starts with is stored, or else zero."""
        start = self.read_moment(value, source, self.temporal_mode, lenient=True)
        stored = (start and self.fit_moment(start)) or implicit_default(self.type)
        is_date = self.read_moment(value, source, ANY_DATE) and source.kind not in NUMBERS
        warning = errors.COLUMN_OUT_OF_RANGE if is_date or value == 0 else errors.DATA_TRUNCATED
        error = self.incorrect_temporal(value, source, row)
        return Adjusted(error, stored, warning(self.name, row))

    def time(self, value: Value, source: SqlType, row: int) -> Value:
        truncates = self.temporal_mode.truncates
        if source.kind in (*NUMBERS, Kind.BIT):
            time = datetimes.number_to_time(value, truncates)
        elif isinstance(value, str | bytes):
            text = plain_text(source)(value).strip() or "0"
            is_time = source.kind is not Kind.JSON or json_text(str(value)).startswith('"')
            time = datetimes.parse_time(text, truncates=truncates) if is_time else None
        else:
            time = self.convert(value, source, self.type)
        if time is None:
            raise Adjusted(self.incorrect_temporal(value, source, row), timedelta())
        if abs(time) > datetimes.MAX_TIME:
            raise Adjusted(self.incorrect_temporal(value, source, row), datetimes.clamp_time(time))
        return datetimes.round_seconds(time, self.type.scale, truncates)

    def incorrect_temporal(self, value: Value, source: SqlType, row: int) -> SqlError:
        if source.kind is Kind.JSON:
            return errors.JSON_NOT_CONVERTIBLE("DATE/TIME/DATETIME/TIMESTAMP")
        text = plain_text(source)(value)[:128]
        return errors.INCORRECT_TEMPORAL(self.type.kind.value, text, self.name, row)

    @cached_property
    def position_of(self) -> Callable[[str], int | None]:
        key = COLLATIONS[self.type.collation or types.DEFAULT_COLLATION].key
        positions = {key(member): at for at, member in enumerate(self.type.members)}
        return lambda text: positions.get(key(text.rstrip(" ")))

    def member_text(self, value: Value, source: SqlType) -> str:
        text = self.convert(value, source, _ANY_TEXT)
        return str(value if text is None else text)

    def enum(self, value: Value, source: SqlType, row: int) -> Value:
        members = self.type.members
        if source.kind in (*NUMBERS, Kind.BIT):
            position = int(value) - 1
        else:
            text = self.member_text(value, source)
            found = self.position_of(text)
            position = _digits(text.rstrip(" ")) - 1 if found is None else found
        if not 0 <= position < len(members):
            raise Adjusted(errors.DATA_TRUNCATED(self.name, row), invalid_member(self.type))
        return members[position]

    def set(self, value: Value, source: SqlType, row: int) -> Value:
        members, is_clean = self.type.members, True
        if source.kind in (*NUMBERS, Kind.BIT):
            bits = int(value if isinstance(value, int) else min(value, numeric.MAX_SIGNED))
        else:
            text = self.member_text(value, source)
            positions = {self.position_of(part) for part in text.split(",") if text}
            bits = sum(1 << at for at in positions if at is not None)
            if not bits and _digits(text) >= 0:
                bits = _digits(text)
            else:
                is_clean = None not in positions
        chosen = set_text(self.type, bits)
        if not is_clean or bits >> len(members):
            raise Adjusted(errors.DATA_TRUNCATED(self.name, row), chosen)
        return chosen

    def json(self, value: Value, source: SqlType, row: int) -> Value:
        if source.kind is Kind.JSON:
            return value
        if source.kind is Kind.BINARY:
            raise BINARY_JSON()
        if not isinstance(value, str):
            raise INVALID_JSON("not a JSON text, may need CAST", 0, self.name)
        return documents.normalize(value, column=self.name)


_ANY_TEXT = types.varchar()
_SURROGATE = re.compile("[\ud800-\udfff]")


def _rounded(number: int | float | Decimal) -> int:
    return numeric.round_to_integer(number) if isinstance(number, Decimal) else round(number)


def _digits(text: str) -> int:
    """The number that the text spells, or -1."""
    text = text.lstrip(" ").removeprefix("+")
    return int(text) if len(text) <= 20 and text.isascii() and text.isdigit() else -1

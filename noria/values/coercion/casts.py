"""The types of literals, the type that several types share, and expressions that convert."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

from noria.errors import WRONG_ARGUMENTS
from noria.errors.values import ILLEGAL_VALUE, STRING_NOT_CONVERTIBLE
from noria.values import numeric, types
from noria.values.coercion.conversions import DATES, NUMBERS, STRINGS, TEMPORALS, TEXTS
from noria.values.expressions import Call, Column, Expr
from noria.values.numeric import INTEGER_BITS, MAX_DIGITS, MAX_SCALE
from noria.values.rendering import shown_bytes
from noria.values.settings import Settings
from noria.values.temporal.invalid_dates import InvalidDate, InvalidDatetime
from noria.values.temporal.modes import DEFAULT_MODE
from noria.values.text.collations import (
    LITERAL,
    NUMERIC,
    charset_of,
    illegal_mix,
    winning_collation,
)
from noria.values.types import Kind, SqlType, Value

_INTEGER_DIGITS = {"year": 4, "tinyint": 3, "smallint": 5, "mediumint": 8, "int": 10}
_FLOAT_WITH_FLOAT = ("float", "tinyint", "smallint", "mediumint", "bigint", "year")
_TEMPORAL_DIGITS = {Kind.DATE: 8, Kind.DATETIME: 14, Kind.TIME: 7}
_TEMPORAL_WIDTHS = {Kind.DATE: 10, Kind.DATETIME: 19, Kind.TIME: 10}
_LARGEST_EXPONENT = 308
_LONGEST_VARCHAR = 16383
_LONGEST_STRING = (1 << 32) - 1


class HexBytes(bytes):
    """A hex or bit literal: a binary string, but a number wherever a number is wanted."""

    __slots__ = ()


class BitBytes(HexBytes):
    """A bit literal. As a number it is signed, where a hex literal is not."""

    __slots__ = ()


def type_signature(value: Value) -> Hashable:
    """All that `type_of` looks at. It is coarse, so that a query has few templates."""
    kind: Hashable = value.__class__
    if kind is int:
        if numeric.MIN_SIGNED <= value <= numeric.MAX_SIGNED:
            return int
        return int, 0 < value <= numeric.MAX_UNSIGNED, abs(value) > numeric.MAX_DOUBLE
    if kind is Decimal:
        magnitude = value.adjusted()
        scale = min(numeric.scale_of(value), MAX_SCALE)
        return Decimal, scale, magnitude < 20, magnitude > _LARGEST_EXPONENT
    if kind is datetime or kind is InvalidDatetime:
        return datetime, not value.microsecond
    if kind is timedelta:
        return timedelta, not value.microseconds
    return kind


def type_of(value: Value, settings: Settings) -> SqlType:
    match value:
        case None:
            return types.NULL
        case int() if numeric.MIN_SIGNED <= value <= numeric.MAX_SIGNED:
            found = types.BIGINT
        case int() if 0 < value <= numeric.MAX_UNSIGNED:
            found = types.UNSIGNED_BIGINT
        case int() if abs(value) <= numeric.MAX_DOUBLE:
            found = types.decimal(MAX_DIGITS, 0)
        case Decimal() if value.adjusted() <= _LARGEST_EXPONENT:
            whole = 20 if value.adjusted() < 20 else MAX_DIGITS
            found = sized_decimal(whole, numeric.scale_of(value))
        case int() | Decimal():
            raise ILLEGAL_VALUE("double", f"{Decimal(value):.6e}")
        case float():
            found = types.DOUBLE
        case str():
            found = replace(types.varchar(collation=text_collation(settings)), coercibility=LITERAL)
        case bytes():
            is_hex = isinstance(value, HexBytes)
            found = replace(types.varbinary(), coercibility=LITERAL, hexadecimal=is_hex)
            found = replace(found, unsigned=is_hex and not isinstance(value, BitBytes))
        case datetime() | InvalidDatetime():
            found = types.datetime(6 if value.microsecond else 0)
        case date() | InvalidDate():
            found = types.DATE
        case timedelta():
            found = types.time(6 if value.microseconds else 0)
        case _:
            raise WRONG_ARGUMENTS(f"a parameter of type {type(value).__name__}")
    return replace(found, nullable=False)


def exact_type_of(value: Value, coarse: SqlType) -> SqlType:
    """A literal's type with its own length, as a column that is made from it shows it."""
    match value:
        case str() | bytes():
            return replace(coarse, length=len(value))
        case Decimal():
            return replace(
                coarse, length=min(max(value.adjusted() + 1, 1) + coarse.scale, MAX_DIGITS)
            )
    return coarse


def cast(expression: Expr, type: SqlType, settings: Settings) -> Expr:
    """CAST. A string is cut or padded only if the type's name is `char` or `binary`."""
    argument = json_scalar(expression) if type.kind is Kind.JSON else expression
    return _conversion("CAST", argument, type, settings)


def json_scalar(expression: Expr) -> Expr:
    """A truth is true or false in JSON, but 1 or 0 once it has been a column of some query."""
    if isinstance(expression, Column) and replace(expression.type, nullable=True) == types.BOOLEAN:
        return Call("COERCE", (expression,), types.BIGINT)
    return expression


def coerce(expression: Expr, type: SqlType, settings: Settings) -> Expr:
    """An implicit conversion: to the type's kind and collation, whatever its size."""
    source = expression.type
    if source.kind is type.kind and source.collation == type.collation:
        is_narrower_double = source.kind is Kind.DOUBLE and source.name != type.name
        if not (is_narrower_double or source.fixed_point or source.hexadecimal or source.zerofill):
            return expression
    return _conversion("COERCE", expression, type, settings)


def rounded(expression: Expr) -> Expr:
    """The value without its hidden digits, as MySQL shows it or puts it in a temporary table."""
    if not expression.type.hidden_digits:
        return expression
    return Call("CAST", (expression,), replace(expression.type, hidden_digits=False))


def _conversion(function: str, expression: Expr, type: SqlType, settings: Settings) -> Expr:
    if type.kind in DATES or type.name == "year":
        expression = on_today(expression, settings)
    if type.kind not in TEMPORALS:
        return Call(function, (expression,), _result(expression.type, type))
    argument, mode = in_session_zone(expression, settings), settings.temporal_mode
    # Sessions share a conversion, and an index on it, unless the mode can change its result.
    heeds_mode = mode.truncates or (mode != DEFAULT_MODE and argument.type.kind not in TEMPORALS)
    return Call(function, (argument,), _result(argument.type, type), (mode,) if heeds_mode else ())


def complete_date(moment: Expr, source: SqlType) -> Expr:
    """NULL for a zero month or day. That warns if it was read from a `source` that is no date."""
    warns = source.kind not in TEMPORALS
    return Call("COMPLETE DATE", (moment,), replace(moment.type, nullable=True), (warns,))


def on_today(moment: Expr, settings: Settings) -> Expr:
    """Where a date is wanted, a TIME counts from the last midnight. Other values stay."""
    if moment.type.kind is not Kind.TIME or settings.today is None:
        return moment
    type = replace(types.datetime(moment.type.scale), nullable=moment.type.nullable)
    return Call("ON DAY", (settings.today(), moment), type)


def in_session_zone(moment: Expr, settings: Settings) -> Expr:
    """For text that is about to be read as a datetime, which would take its offset to UTC."""
    if moment.type.kind is not Kind.TEXT or settings.time_zone == "+00:00":
        return moment
    return Call("WITHOUT OFFSET", (moment,), moment.type, (settings.time_zone,))


def _result(source: SqlType, target: SqlType) -> SqlType:
    may_fail = (
        (target.kind in TEMPORALS and source.kind not in TEMPORALS)
        or (target.kind in TEXTS and source.kind in (Kind.BINARY, Kind.BIT))
        or target.name == "year"
    )
    return replace(target, nullable=source.nullable or may_fail)


def text_collation(settings: Settings) -> str:
    """The collation of text that the connection makes."""
    return types.DEFAULT_COLLATION if settings.collation == "binary" else settings.collation


def sized_decimal(whole: int, scale: int) -> SqlType:
    scale = min(scale, MAX_SCALE)
    return types.decimal(min(whole + scale, MAX_DIGITS), scale)


def whole_digits(type: SqlType) -> int:
    """How many digits a value may have before the point."""
    match type.kind:
        case Kind.INTEGER if replace(type, nullable=True) == types.SHORT_BIGINT:
            return _INTEGER_DIGITS["int"]
        case Kind.INTEGER:
            return _INTEGER_DIGITS.get(type.name, 20 if type.unsigned else 19)
        case Kind.DECIMAL:
            return type.length - type.scale
        case Kind.BIT:
            return 20
    return _TEMPORAL_DIGITS.get(type.kind, MAX_DIGITS)


def numeric_type(source: SqlType) -> SqlType:
    """What arithmetic makes of a value of this type."""
    if source.kind in (Kind.INTEGER, Kind.DECIMAL):
        return replace(source, zerofill=False) if source.zerofill else source
    if source.kind is Kind.BIT or source.hexadecimal:
        return types.UNSIGNED_BIGINT if source.kind is Kind.BIT or source.unsigned else types.BIGINT
    if source.kind in TEMPORALS:
        return sized_decimal(whole_digits(source), source.scale) if source.scale else types.BIGINT
    return types.DOUBLE


def double_type(sources: Iterable[SqlType], scale: int) -> SqlType:
    """A DOUBLE is printed to a scale if all that it was computed from have one, as NULL does."""
    unscaled = (Kind.DOUBLE, Kind.JSON, *STRINGS)
    if scale > MAX_SCALE or any(each.kind in unscaled and not each.fixed_point for each in sources):
        return types.DOUBLE
    return replace(types.DOUBLE, length=23 + scale, scale=scale, fixed_point=True)


def decimal_type(source: SqlType) -> SqlType:
    number = numeric_type(source)
    if number.kind is Kind.DOUBLE:
        return types.decimal(MAX_DIGITS, MAX_SCALE)
    return sized_decimal(whole_digits(number), number.scale)


def seconds_scale(source: SqlType) -> int:
    """The digits of a second that a value of this type may have as a time."""
    if source.hexadecimal or source.kind in (
        Kind.INTEGER,
        Kind.DECIMAL,
        Kind.BIT,
        Kind.NULL,
        *TEMPORALS,
    ):
        return min(source.scale, 6)
    return 6


def text_length(source: SqlType) -> int:
    """The most characters that a value of this type is written with."""
    if source.kind in STRINGS or source.kind is Kind.NULL:
        return source.length
    if source.kind is Kind.JSON:
        return _LONGEST_STRING
    if source.kind is Kind.DOUBLE:
        return 23
    fraction = source.scale and source.scale + 1
    if source.kind in TEMPORALS:
        return _TEMPORAL_WIDTHS[source.kind] + fraction
    digits = max(whole_digits(source), source.length if source.zerofill else 1)
    return digits + fraction + (not source.unsigned)


def string_type(
    sources: Sequence[SqlType], settings: Settings, operation: str = "", compared: bool = False
) -> SqlType:
    """The text or binary type that values of these types have together."""
    claims = [_claim(source, settings) for source in sources if source.kind is not Kind.NULL]
    collation, coercibility = winning_collation(
        claims or [(text_collation(settings), LITERAL)], operation, compared
    )
    length = max(map(text_length, sources), default=0)
    is_long = length > _LONGEST_VARCHAR
    if collation == "binary":
        name = "longblob" if is_long else "varbinary"
        return SqlType(Kind.BINARY, name, length, coercibility=coercibility)
    name = "longtext" if is_long else "varchar"
    return SqlType(Kind.TEXT, name, length, collation=collation, coercibility=coercibility)


def check_literals_fit(
    arguments: Sequence[Expr], settings: Settings, operation: str, compared: bool = False
) -> None:
    """A literal that meets a column takes its character set, and may lose nothing by that.

    Bytes that are no text can still be `compared`, as they can in MySQL through an index.
    """
    sources = [argument.type for argument in arguments]
    shared = string_type(sources, settings, operation)
    if shared.kind is not Kind.TEXT or settings.literals is None:
        return
    charset = charset_of(shared.collation)

    def check_bytes(data: bytes) -> None:
        try:
            charset.aligned(data).decode(charset.codec)
        except UnicodeDecodeError:
            raise STRING_NOT_CONVERTIBLE(shown_bytes(data), "binary", charset.name) from None

    def check_text(text: str) -> None:
        if not text.isascii() and charset.foreign and charset.foreign.search(text):
            raise illegal_mix([_claim(source, settings) for source in sources], operation)

    for argument, source in zip(arguments, sources, strict=True):
        if source.kind is Kind.BINARY and not compared:
            settings.literals.check(argument, check_bytes)
        elif source.kind is Kind.TEXT and charset.foreign:
            settings.literals.check(argument, check_text)


def text_type(source: SqlType, settings: Settings) -> SqlType:
    """As `string_type`, but a binary string is read in the connection's character set."""
    found = string_type([source], settings)
    if found.kind is Kind.TEXT:
        return found
    return replace(types.varchar(found.length, text_collation(settings)), coercibility=LITERAL)


def _claim(source: SqlType, settings: Settings) -> tuple[str, int]:
    if source.kind in (Kind.BINARY, Kind.BIT):
        return "binary", source.coercibility
    if source.kind in TEXTS:
        return source.collation or types.DEFAULT_COLLATION, source.coercibility
    if source.kind is Kind.JSON:
        return "utf8mb4_bin", source.coercibility
    return text_collation(settings), NUMERIC


def common_type(sources: Iterable[SqlType], settings: Settings | None = None) -> SqlType:
    """The type of a UNION's column, or of a CASE, whose branches have these types."""
    listed = list(dict.fromkeys(sources))
    known = [source for source in listed if source.kind is not Kind.NULL]
    if not known:
        return types.NULL
    shared = _shared_type(known, settings or Settings())
    if replace(shared, nullable=True) == replace(types.BOOLEAN, nullable=True):
        shared = types.BIGINT  # so that JSON takes IF(a, TRUE, FALSE) as a number
    hides = shared.kind is Kind.DECIMAL and any(source.hidden_digits for source in known)
    return replace(shared, nullable=any(source.nullable for source in listed), hidden_digits=hides)


def _shared_type(sources: list[SqlType], settings: Settings) -> SqlType:
    kinds = {source.kind for source in sources}
    first, scale = sources[0], max(source.scale for source in sources)
    if kinds.isdisjoint(STRINGS) and len({replace(each, nullable=True) for each in sources}) == 1:
        return replace(first, zerofill=False)
    if kinds == {Kind.BIT}:
        return max(sources, key=lambda source: source.length)
    if kinds <= {*NUMBERS, Kind.BIT}:
        return _shared_number(sources, kinds)
    if kinds == {Kind.TIME}:
        return types.time(scale)
    if kinds <= set(TEMPORALS):
        return types.DATE if kinds == {Kind.DATE} else types.datetime(scale)
    if kinds == {Kind.JSON}:
        return types.JSON
    return string_type(sources, settings, "UNION")


def _shared_number(sources: list[SqlType], kinds: set[Kind]) -> SqlType:
    if Kind.DOUBLE in kinds:
        shared = double_type(sources, max(source.scale for source in sources))
        # An INT is missing here and a BIGINT is not, as in MySQL. So IFNULL(f, 0) stays a FLOAT.
        # But IFNULL(0, f) does not.
        names = [source.name for source in sources]
        is_float = set(names).issubset(_FLOAT_WITH_FLOAT) and names[0] != "bigint"
        return replace(shared, name="float") if is_float else shared
    numbers = [numeric_type(source) for source in sources]
    signs = {number.unsigned for number in numbers}
    is_too_wide = len(signs) > 1 and any(
        number.unsigned and number.name == "bigint" for number in numbers
    )
    if Kind.DECIMAL in kinds or is_too_wide:
        return sized_decimal(max(map(whole_digits, numbers)), max(each.scale for each in numbers))
    if len(signs) > 1 or any(number.name == "year" for number in numbers):
        return types.UNSIGNED_BIGINT if signs == {True} else types.BIGINT
    return max(numbers, key=lambda number: (INTEGER_BITS.get(number.name, 64), number.length))

"""The domain in which values of different types are compared, and the way into it and back."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache, partial
from operator import methodcaller
from typing import Any

from noria.errors import SqlError
from noria.errors.values import INCORRECT_VALUE, TRUNCATED_VALUE
from noria.values import numeric, types
from noria.values.coercion.casts import string_type
from noria.values.coercion.conversions import (
    DATES,
    NUMBERS,
    STRINGS,
    TEXTS,
    Converter,
    Report,
    chain,
    converter,
    invalid_member,
    member_number,
    plain_text,
    time_reader,
    warns_as_number,
)
from noria.values.evaluation import warn
from noria.values.expressions import Constant, Expr, Parameter
from noria.values.json import documents
from noria.values.rendering import mark_remover
from noria.values.settings import Settings
from noria.values.temporal.datetimes import PAST_ANY_TIME, midnight
from noria.values.temporal.invalid_dates import ZERO_DATETIME
from noria.values.temporal.modes import ANY_DATE, TemporalMode
from noria.values.text.collations import COLLATIONS, LITERAL, charset_of
from noria.values.types import Kind, SqlType, Value

EXACT_NUMBER = replace(types.decimal(numeric.MAX_DIGITS, numeric.MAX_SCALE), hidden_digits=True)

COMPARED_DATES = TemporalMode(zero_date=True, zero_parts=True)
"""A column may hold zeros from a session in another SQL mode, so any session can look for them."""

_DIGITS_OF_A_DOUBLE = 15
_LAST_PACKED_DATETIME = 99991231235959
_DEFAULT_SETTINGS = Settings()


def canonical(type: SqlType) -> Callable[[Value], Any] | None:
    """What gives a value's key, equal and ordered as the column sorts. None: the value does."""
    match type.kind:
        case Kind.TEXT:
            return COLLATIONS[type.collation or types.DEFAULT_COLLATION].key
        case Kind.ENUM | Kind.SET:
            return member_number(type)
        case Kind.JSON:
            return documents.json_key
    return None


def comparison_type(sources: Iterable[SqlType], operation: str = "=") -> SqlType:
    return _comparison_type(tuple(sources), operation)


@lru_cache(maxsize=1024)
def _comparison_type(sources: tuple[SqlType, ...], operation: str) -> SqlType:
    known = [source for source in sources if source.kind is not Kind.NULL]
    kinds = {source.kind for source in known}
    if kinds <= {Kind.INTEGER, Kind.BIT}:
        return types.BIGINT
    if kinds.issubset(STRINGS):
        return string_type(known, _DEFAULT_SETTINGS, operation, compared=True)
    if Kind.JSON in kinds:
        return types.JSON
    if not kinds.isdisjoint(DATES):
        return types.DATE if kinds == {Kind.DATE} else types.datetime(6)
    if Kind.TIME in kinds and kinds.isdisjoint(NUMBERS):
        return types.time(6)
    return types.DOUBLE if Kind.DOUBLE in kinds else EXACT_NUMBER


def widener(expression: Expr, domain: SqlType) -> Converter | None:
    """What takes a value into the domain. It never gives None.

    Python compares and hashes an int exactly with a Decimal or a float, so ints stay as they are.
    """
    source = expression.type
    if source.kind is Kind.NULL or (
        source.kind in (Kind.INTEGER, Kind.BIT) and domain.kind in NUMBERS
    ):
        return None
    is_fixed = isinstance(expression, Constant | Parameter)
    report = partial(warn, once=is_fixed)
    match domain.kind:
        case Kind.DECIMAL if source.kind in (Kind.TEXT, Kind.BINARY) and not source.hexadecimal:
            return _exact_reader(source, report)
        case Kind.TEXT if source.kind is Kind.BINARY:
            charset = charset_of(domain.collation)
            # Python can escape only the bytes above 127.
            errors = "surrogateescape" if charset.min_bytes == 1 else "replace"
            return lambda data: charset.aligned(data).decode(charset.codec, errors)
        case Kind.TEXT if source.kind in TEXTS:
            return mark_remover(source)
        case Kind.JSON if source.kind is not Kind.JSON:
            return lambda value: documents.from_sql(value, source)
        case Kind.DATETIME if source.kind not in DATES:
            return _datetime_reader(source, report, is_fixed)
        case Kind.TIME if source.kind is not Kind.TIME:
            return _time_reader(source, report)
    return converter(source, domain, report)


def comparison_key(expression: Expr, domain: SqlType) -> Converter | None:
    """What gives the Python value by which the expression's value is compared."""
    return chain(widener(expression, domain), canonical(domain))


def _exact_reader(source: SqlType, report: Report) -> Converter | None:
    """Text is read as if for a double, but keeps all its digits to be compared with a column's."""
    if source.temporal:
        return chain(converter(source, types.DOUBLE, report), converter(types.DOUBLE, EXACT_NUMBER))
    as_text, warns = plain_text(source), warns_as_number(source)

    def read(value: Value) -> Decimal:
        number, is_clean = numeric.leading_number(as_text(value))
        if not is_clean and warns:
            report(TRUNCATED_VALUE("DOUBLE", as_text(value)[:128]))
        return number or numeric.ZERO

    return read


def _datetime_reader(source: SqlType, report: Report, is_fixed: bool) -> Converter:
    """What is not a date compares as the zero date does, but such a literal is an error."""
    is_number, as_text = source.kind in NUMBERS, plain_text(source)
    is_literal = is_fixed and source.coercibility == LITERAL
    report = report if is_fixed or not is_number else _ignore
    read = converter(source, types.datetime(6), report, ANY_DATE if is_number else COMPARED_DATES)
    assert read is not None

    def read_or_extreme(value: Value) -> Value:
        if found := read(value):
            return found
        if is_number:
            return datetime.max if value > _LAST_PACKED_DATETIME else ZERO_DATETIME
        if is_literal:
            raise INCORRECT_VALUE("DATETIME", as_text(value)[:128])
        return ZERO_DATETIME

    return read_or_extreme


def _ignore(error: SqlError) -> None:
    pass


def _time_reader(source: SqlType, report: Report) -> Converter:
    """What is not a time equals none. MySQL compares it as text, in which '' is the least."""
    read = time_reader(source, report)
    return lambda value: (
        found if (found := read(value)) is not None else PAST_ANY_TIME if value else -PAST_ANY_TIME
    )


def key_type(column: SqlType) -> SqlType:
    """The type of a value to look up in a column: it may be NULL, and is never rounded."""
    return EXACT_NUMBER if column.kind is Kind.DECIMAL else replace(column, nullable=True)


def can_narrow(column: SqlType, domain: SqlType) -> bool:
    """Whether at most one of the column's keys equals a given value of the domain."""
    match column.kind:
        case Kind.INTEGER | Kind.BIT:
            return domain.kind in NUMBERS
        case Kind.DECIMAL if domain.kind is Kind.DOUBLE:
            return column.length <= _DIGITS_OF_A_DOUBLE and not column.hidden_digits
        case Kind.DATE:
            return domain.kind in DATES
        case Kind.ENUM:
            is_one_text = domain.collation == column.collation and "" not in column.members
            return domain.kind in NUMBERS or is_one_text
    return domain.kind is column.kind and domain.collation == column.collation


def narrower(column: SqlType, domain: SqlType) -> Converter | None:
    """From the domain to the column's value that equals it, or to None if there is none."""
    match column.kind:
        case Kind.INTEGER | Kind.BIT if domain.kind is not Kind.INTEGER:
            return lambda value: whole if (whole := int(value)) == value else None
        case Kind.DECIMAL:
            return bounder(column, domain, upper=True)
        case Kind.DOUBLE:
            return lambda value: near if (near := float(value)) == value else None
        case Kind.DATE if domain.kind is Kind.DATETIME:
            return lambda value: value.date() if value == midnight(value) else None
        case Kind.ENUM if domain.kind in NUMBERS:
            number = member_number(column)
            return {
                number(member): member for member in (invalid_member(column), *column.members)
            }.get
        case Kind.ENUM:
            key = COLLATIONS[column.collation or types.DEFAULT_COLLATION].key
            members = {key(member): member for member in ("", *column.members)}
            return lambda text: members.get(key(text))
    return None


def bounder(column: SqlType, domain: SqlType, upper: bool) -> Converter | None:
    """From the domain to an inclusive bound, perhaps loose, on the column's values."""
    match column.kind:
        case Kind.INTEGER | Kind.BIT if domain.kind is not Kind.INTEGER:
            return math.floor if upper else math.ceil
        case Kind.DECIMAL:
            return (lambda value: Decimal(repr(value))) if domain.kind is Kind.DOUBLE else Decimal
        case Kind.DOUBLE:
            return float
        case Kind.DATE if domain.kind is Kind.DATETIME:
            return methodcaller("date")
    return None

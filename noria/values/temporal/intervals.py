"""INTERVAL amounts, and adding them to dates and times."""

import re
from datetime import date, datetime, timedelta

from noria.values.temporal.datetimes import MAX_TIME, MICROSECOND, elapsed, midnight
from noria.values.temporal.invalid_dates import (
    AnyDate,
    InvalidDate,
    InvalidDatetime,
    combine,
    date_of,
    days_in_month,
)
from noria.values.types import Value

MONTHS = {"YEAR": 12, "QUARTER": 3, "MONTH": 1}
MICROSECONDS = {
    "WEEK": 7 * 86_400_000_000,
    "DAY": 86_400_000_000,
    "HOUR": 3_600_000_000,
    "MINUTE": 60_000_000,
    "SECOND": 1_000_000,
    "MICROSECOND": 1,
}
_CLOCK = ("DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND")

UNITS: dict[str, tuple[str, ...]] = {
    **{unit: (unit,) for unit in (*MONTHS, *MICROSECONDS)},
    "YEAR_MONTH": ("YEAR", "MONTH"),
    **{
        f"{_CLOCK[first]}_{_CLOCK[last]}": _CLOCK[first : last + 1]
        for first in range(5)
        for last in range(first + 1, 5)
    },
}
"""The fields that each unit spans."""

_DIGITS = re.compile(r"\d+", re.ASCII)


def counts_months(unit: str) -> bool:
    return UNITS[unit][0] in MONTHS


def is_whole_days(unit: str) -> bool:
    return counts_months(unit) or unit in ("WEEK", "DAY")


def interval_size(amount: Value, unit: str) -> int | None:
    """The amount in months if the unit counts months, and otherwise in microseconds.

    It is text for a unit of several fields, and otherwise an integer or a DECIMAL of seconds.
    """
    fields = UNITS[unit]
    sizes = MONTHS if fields[0] in MONTHS else MICROSECONDS
    if len(fields) > 1:
        return _compound_size(str(amount), fields, sizes)
    return int(amount * sizes[unit])


def _compound_size(text: str, fields: tuple[str, ...], sizes: dict[str, int]) -> int | None:
    """Missing fields are the leading ones: '1:30' DAY_SECOND is a minute and a half."""
    parts = _DIGITS.findall(text[:200])
    if len(parts) > len(fields):
        return None
    if parts and fields[-1] == "MICROSECOND":
        parts[-1] = parts[-1].ljust(6, "0")
    pairs = zip(reversed(parts), reversed(fields), strict=False)
    size = sum(int(part) * sizes[field] for part, field in pairs)
    return -size if text.lstrip().startswith("-") else size


def add_months(value: AnyDate, months: int) -> AnyDate | None:
    """A day past the end of the new month becomes its last."""
    year, month = divmod(value.year * 12 + value.month - 1 + months, 12)
    if not 0 <= year <= 9999:
        return None
    day = date_of(year, month + 1, min(value.day, days_in_month(year, month + 1)))
    return combine(day, value.time()) if isinstance(value, (datetime, InvalidDatetime)) else day


def add_interval(value: Value, size: int, unit: str) -> Value:
    """Add an `interval_size` to a date, a datetime or a time. None if that is out of range."""
    if counts_months(unit):
        return add_months(value, size)
    kind = type(value)
    if (kind is date or kind is InvalidDate) and not is_whole_days(unit):
        value = midnight(value)
    try:
        if kind is InvalidDate or kind is InvalidDatetime:
            origin: Value = date.min if type(value) is InvalidDate else datetime.min
            moment = midnight(value) if type(value) is InvalidDate else value
            return origin + (elapsed(datetime.min, moment) + MICROSECOND * size)
        result = value + MICROSECOND * size
    except OverflowError:
        return None
    return None if kind is timedelta and abs(result) > MAX_TIME else result

"""The dates that MySQL can hold and Python's `date` cannot.

These are the zero date `0000-00-00`, dates with a zero part such as `2019-03-00`, dates in the
year 0, and days past a month's end such as `2019-02-30`. Every other date is a plain `date` or
`datetime`. The classes here have the same attributes and sort among them, so most code handles both
without a test, and ordinary dates pay nothing.
"""

from datetime import date as CalendarDate
from datetime import datetime, time, timedelta
from functools import total_ordering
from operator import attrgetter
from typing import Any, ClassVar, TypeAlias

from msgspec import Struct

_DAYS_IN_400_YEARS = 146_097
_MONTH_LENGTHS = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class InvalidDate(Struct, frozen=True, array_like=True, gc=False):
    """A DATE. On disk it is an array of its fields, so their order is part of the format."""

    year: int
    month: int
    day: int

    _fields: ClassVar[Any] = attrgetter("year", "month", "day")

    def __lt__(self, other: "AnyDate") -> bool:
        return bool(self._fields(self) < self._fields(other))

    def __le__(self, other: "AnyDate") -> bool:
        return bool(self._fields(self) <= self._fields(other))

    def __gt__(self, other: "AnyDate") -> bool:
        return bool(self._fields(self) > self._fields(other))

    def __ge__(self, other: "AnyDate") -> bool:
        return bool(self._fields(self) >= self._fields(other))

    def __str__(self) -> str:
        return self.isoformat()

    def isoformat(self) -> str:
        return f"{self.year:04}-{self.month:02}-{self.day:02}"

    def toordinal(self) -> int:
        """Counted as MySQL does: February 30 is March 2, and March 0 is the last of February."""
        year, month = divmod(self.year * 12 + self.month - 1, 12)
        # The calendar repeats after 400 years, which brings the year 0 into Python's range.
        cycles, year = divmod(year - 1, 400)
        first = CalendarDate(year + 1, month + 1, 1).toordinal() + cycles * _DAYS_IN_400_YEARS
        lacks_leap_day = (self.year, self.month) <= (0, 2)  # to MySQL, the year 0 is no leap year
        return first + self.day - 1 + lacks_leap_day

    def weekday(self) -> int:
        return (self.toordinal() + 6) % 7

    def isoweekday(self) -> int:
        return self.weekday() + 1

    def previous_ordinal(self) -> int:
        """Of the last real day that sorts before this one, or 0 if there is none."""
        if not self.year:
            return 0
        before_month = CalendarDate(self.year, self.month or 1, 1).toordinal() - 1
        is_past_month = self.month and self.day
        return before_month + (days_in_month(self.year, self.month) if is_past_month else 0)

    def packed(self) -> int:
        """A number that sorts as the values of one class do."""
        return self.year << 9 | self.month << 5 | self.day


class InvalidDatetime(InvalidDate, frozen=True):
    """A DATETIME or a TIMESTAMP whose date is invalid."""

    hour: int = 0
    minute: int = 0
    second: int = 0
    microsecond: int = 0

    _fields: ClassVar[Any] = attrgetter(
        "year", "month", "day", "hour", "minute", "second", "microsecond"
    )

    def isoformat(self, sep: str = " ", timespec: str = "auto") -> str:
        return f"{super().isoformat()}{sep}{self.time().isoformat(timespec)}"

    def date(self) -> InvalidDate:
        return InvalidDate(self.year, self.month, self.day)

    def time(self) -> time:
        return time(self.hour, self.minute, self.second, self.microsecond)

    def packed(self) -> int:
        seconds = self.hour * 3600 + self.minute * 60 + self.second
        return (super().packed() << 17 | seconds) << 20 | self.microsecond


AnyDate: TypeAlias = CalendarDate | InvalidDate
AnyDatetime: TypeAlias = datetime | InvalidDatetime

ZERO_DATE = InvalidDate(0, 0, 0)
ZERO_DATETIME = InvalidDatetime(0, 0, 0)


def date_of(year: int, month: int, day: int) -> AnyDate:
    """Raises ValueError for a month above 12 or a day above 31, which no SQL mode allows."""
    try:
        return CalendarDate(year, month, day)
    except ValueError:
        if not (0 <= year <= 9999 and 0 <= month <= 12 and 0 <= day <= 31):
            raise
        return InvalidDate(year, month, day)


def combine(day: AnyDate, clock: time) -> AnyDatetime:
    if isinstance(day, CalendarDate):
        return datetime.combine(day, clock)
    fields = clock.hour, clock.minute, clock.second, clock.microsecond
    return InvalidDatetime(day.year, day.month, day.day, *fields)


def days_in_month(year: int, month: int) -> int:
    is_leap_month = month == 2 and year > 0 and year % 4 == 0 and (year % 100 or year % 400 == 0)
    return 29 if is_leap_month else _MONTH_LENGTHS[month - 1]


def has_zero_part(value: AnyDate) -> bool:
    return not (value.month and value.day)


@total_ordering
class Between:
    """An invalid date's sort key, among the `timedelta` keys of real ones: right beside `near`."""

    __slots__ = ("_pair",)

    def __init__(self, near: timedelta, rank: int) -> None:
        """The rank is not 0. Its sign says on which side of `near` the key sorts."""
        self._pair = near, rank

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Between) and self._pair == other._pair

    def __hash__(self) -> int:
        return hash(self._pair)

    def __lt__(self, other: "Between | timedelta") -> bool:
        return self._pair < (other._pair if isinstance(other, Between) else (other, 0))

"""Reading and writing dates and times, and time zones."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cache, lru_cache
from typing import TypeVar

from noria.errors.functions import UNKNOWN_TIME_ZONE
from noria.values.temporal.invalid_dates import (
    AnyDate,
    AnyDatetime,
    InvalidDatetime,
    combine,
    date_of,
)
from noria.values.temporal.modes import ANY_DATE, DEFAULT_MODE, TemporalMode

MAX_TIME = timedelta(hours=838, minutes=59, seconds=59)
PAST_ANY_TIME = timedelta(hours=1000)
MICROSECOND = timedelta(microseconds=1)
NO_TIME = timedelta()

Clocked = TypeVar("Clocked", AnyDatetime, timedelta)
Moment = TypeVar("Moment", datetime, AnyDatetime)

_MIDNIGHT = time()
_SMALLEST_PACKED_DATE = 101
_LARGEST_PACKED_TIME = 8385959
_PUNCTUATION = r"[!-/:-@\[-`{-~]++"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?: [01]\d:\d\d:\d\d(?:\.\d{1,6})?)?", re.ASCII)
_DELIMITED = re.compile(
    rf"(\d{{1,4}}){_PUNCTUATION}(\d\d?){_PUNCTUATION}(\d\d?)(?!\d)"
    rf"(?:(?:T|\s++|{_PUNCTUATION})(\d\d?)(?!\d)(?:{_PUNCTUATION}(\d\d?)(?!\d)"
    rf"(?:{_PUNCTUATION}(\d\d?)(?!\d)(?:\.(\d*))?([+-]\d\d:\d\d)?)?)?)?",
    re.ASCII,
)
_PACKED = re.compile(r"(\d{5,14})(?:T(\d{6}))?(?!\d)(?:\.(\d*))?", re.ASCII)
_TIME = re.compile(
    r"(-?)(?:(\d{1,20}) ++(?=\d))?(\d{1,20})(?::(\d\d?)(?::(\d\d?))?)?(?!\d)(?:\.(\d*))?", re.ASCII
)
_EXPONENT = re.compile(r"[eE][-+]?\d", re.ASCII)
_OFFSET = re.compile(r"([+-])(\d\d?):([0-5]\d)", re.ASCII)


def parse_datetime(
    text: str, lenient: bool = False, time_zone: str = "+00:00", mode: TemporalMode = DEFAULT_MODE
) -> AnyDatetime | None:
    """Any of MySQL's spellings of a date that the mode allows. If lenient, the rest is ignored.

    A value that ends with an offset is moved to `time_zone`.
    """
    if _ISO.fullmatch(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    try:
        value = _parse_relaxed(text.strip(), lenient, time_zone, mode.truncates)
    except (ValueError, OverflowError):
        return None
    return value if value is not None and mode.allows(value) else None


def _parse_relaxed(text: str, lenient: bool, time_zone: str, truncates: bool) -> AnyDatetime | None:
    offset = None
    if found := _DELIMITED.match(text):
        year, *fields, fraction, offset = found.groups()
    elif found := _PACKED.match(text):
        digits, fraction = found[1] + (found[2] or ""), found[3]
        width = 4 if len(digits) in (8, 14) else 2
        year = digits[:width]
        fields = [digits[at : at + 2] for at in range(width, width + 10, 2)]
    else:
        return None
    if found.end() < len(text) and not lenient:
        return None
    month, day, hour, minute, second = numbers = [int(field or 0) for field in fields]
    is_short = len(year) == 2 and (int(year) or any(numbers))  # 00-00-00 is the zero date
    whole_year = full_year(int(year)) if is_short else int(year)
    value = combine(date_of(whole_year, month, day), time(hour, minute, second))
    if fraction:
        value = _later(value, _microseconds(fraction, truncates))
    if offset is None:
        return value
    source = _offset_zone(offset)
    return None if source is None else move_zone(value, source, zone(time_zone))


def full_year(two_digits: int) -> int:
    return two_digits + (2000 if two_digits < 70 else 1900)


def _microseconds(fraction: str | None, truncates: bool) -> int:
    return (int(fraction[:7].ljust(7, "0")) + (0 if truncates else 5)) // 10 if fraction else 0


def _later(value: AnyDatetime, microseconds: int) -> AnyDatetime:
    """An invalid date has no next day, so its clock stops at the last second."""
    if isinstance(value, datetime):
        return value + MICROSECOND * microseconds
    clock = datetime.min + time_of_day(value) + MICROSECOND * microseconds
    return combine(value, clock.time() if clock.day == 1 else time(23, 59, 59))


def parse_time(text: str, lenient: bool = False, truncates: bool = False) -> timedelta | None:
    """`[D ]HH:MM[:SS]`, `HHMMSS`, or a datetime's time of day. It may exceed MAX_TIME."""
    text = text.strip()
    text = "0" + text if text.startswith(".") else text
    if has_date(text):
        mode = ANY_DATE._replace(invalid_days=False, truncates=truncates)
        moment = parse_datetime(text, lenient, mode=mode)
        if moment or not text[:12].isdigit():
            return time_of_day(moment) if moment else None
    found = _TIME.match(text)
    if found is None or (found.end() < len(text) and not lenient):
        return None
    if _EXPONENT.match(text, found.end()):
        return None
    sign, days, first, minutes, seconds, fraction = found.groups()
    if days is None and minutes is None:
        fields = int(first) // 10000, int(first) // 100 % 100, int(first) % 100
    else:
        fields = int(days or 0) * 24 + int(first), int(minutes or 0), int(seconds or 0)
    if fields[1] > 59 or fields[2] > 59 or fields[0] >= 1 << 32:
        return None
    microseconds = _microseconds(fraction, truncates)
    value = timedelta(0, fields[0] * 3600 + fields[1] * 60 + fields[2], microseconds)
    return -value if sign else value


def has_date(text: str) -> bool:
    """Whether text that could be a time or a datetime has the shape of a datetime."""
    if len(text) < 12:
        return False
    if found := _DELIMITED.match(text):
        return "T" in found[0] or " " in text[: found.end() + 1]
    return text[:12].isdigit()


def is_bare_date(text: str) -> bool:
    """Whether text that starts with a date has no time of day."""
    text = text.strip()
    if found := _DELIMITED.match(text):
        return found[4] is None
    found = _PACKED.match(text)
    return found is not None and len(found[1]) <= 8 and found[2] is None


def clamp_time(value: timedelta) -> timedelta:
    return max(-MAX_TIME, min(value, MAX_TIME))


def time_of_day(value: AnyDatetime) -> timedelta:
    return timedelta(0, value.hour * 3600 + value.minute * 60 + value.second, value.microsecond)


def midnight(day: AnyDate) -> AnyDatetime:
    return datetime.combine(day, _MIDNIGHT) if isinstance(day, date) else combine(day, _MIDNIGHT)


def elapsed(start: AnyDatetime, end: AnyDatetime) -> timedelta:
    if isinstance(start, datetime) and isinstance(end, datetime):
        return end - start
    return timedelta(end.toordinal() - start.toordinal()) + time_of_day(end) - time_of_day(start)


def _split_number(number: int | float | Decimal) -> tuple[int, str]:
    whole, _, fraction = format(Decimal(str(number)).copy_abs(), "f").partition(".")
    return int(whole), fraction


def number_to_datetime(
    number: int | float | Decimal, mode: TemporalMode = DEFAULT_MODE
) -> AnyDatetime | None:
    """YYMMDD, YYYYMMDD, YYMMDDhhmmss or YYYYMMDDhhmmss, with or without leading zeros."""
    if not (_SMALLEST_PACKED_DATE <= number < 10**14 or 0 <= number < 1):
        return None
    whole, fraction = _split_number(number)
    width = next(width for width in (6, 8, 12, 14) if whole < 10**width)
    return parse_datetime(f"{whole:0{width}}.{fraction if width > 8 else ''}", mode=mode)


def number_to_time(number: int | float | Decimal, truncates: bool = False) -> timedelta | None:
    """hhmmss, or the time of day of a number long enough to be a datetime.

    Any other large number gives PAST_ANY_TIME, with its sign.
    """
    size = max(number, -number)
    if size > _LARGEST_PACKED_TIME:
        mode = TemporalMode(truncates=truncates)
        if number >= 10**10 and (moment := number_to_datetime(number, mode)):
            return time_of_day(moment)
        if size >= _LARGEST_PACKED_TIME + 1:
            return PAST_ANY_TIME if number > 0 else -PAST_ANY_TIME
    whole, fraction = _split_number(number)
    return parse_time(f"{'-' if number < 0 else ''}{whole}.{fraction}", truncates=truncates)


def format_datetime(value: AnyDate, scale: int = 0) -> str:
    """With exactly `scale` digits of the fraction. A date is written without a time."""
    if type(value) is date or not isinstance(value, (datetime, InvalidDatetime)):
        return value.isoformat()
    if scale:
        return value.isoformat(" ", "microseconds")[: 20 + scale]
    return value.isoformat(" ", "seconds")


def time_fields(value: timedelta) -> tuple[int, int, int, int]:
    """The hours, minutes, seconds and microseconds of a time's magnitude."""
    value = abs(value)
    minutes, seconds = divmod(value.seconds, 60)
    return value.days * 24 + minutes // 60, minutes % 60, seconds, value.microseconds


def format_time(value: timedelta, scale: int = 0) -> str:
    hours, minutes, seconds, microseconds = time_fields(value)
    text = f"{'-' if value.days < 0 else ''}{hours:02}:{minutes:02}:{seconds:02}"
    return text + f".{microseconds:06}"[: scale + 1] if scale else text


def round_seconds(value: Clocked, scale: int, truncates: bool = False) -> Clocked:
    """Round half away from zero. The last second of year 9999 is rounded down."""
    if scale >= 6:
        return value
    if isinstance(value, timedelta):
        if value.days < 0:
            return -round_seconds(-value, scale, truncates)
        microseconds = value.microseconds
    else:
        microseconds = value.microsecond
    step: int = 10 ** (6 - scale)
    excess = microseconds % step
    if not excess:
        return value
    change = step - excess if excess * 2 >= step and not truncates else -excess
    if isinstance(value, timedelta):
        return value + MICROSECOND * change
    try:
        return _later(value, change)
    except OverflowError:
        return _later(value, -excess)


@lru_cache(maxsize=1024)
def zone(name: str) -> tzinfo:
    """An offset such as +02:00, a name such as Europe/Paris, or SYSTEM, which is UTC."""
    if name.upper() in ("SYSTEM", "UTC"):
        return UTC
    if (fixed := _offset_zone(name)) is not None:
        return fixed
    from zoneinfo import ZoneInfo  # slow to import, and most sessions never name a zone

    spelling = zone_names().get(name.lower())
    if spelling is None:
        raise UNKNOWN_TIME_ZONE(name[:64])
    return ZoneInfo(spelling)


@cache
def zone_names() -> dict[str, str]:
    from importlib.resources import files

    return {name.lower(): name for name in files("tzdata").joinpath("zones").read_text().split()}


def _offset_zone(name: str) -> tzinfo | None:
    found = _OFFSET.fullmatch(name)
    if found is None:
        return None
    minutes = (int(found[2]) * 60 + int(found[3])) * (-1 if found[1] == "-" else 1)
    return timezone(timedelta(minutes=minutes)) if -14 * 60 < minutes <= 14 * 60 else None


def convert_zone(value: Moment, from_name: str, to_name: str) -> Moment:
    """The same instant on another zone's clock, or the value itself if that is out of range."""
    return move_zone(value, zone(from_name), zone(to_name))


def move_zone(value: Moment, source: tzinfo, target: tzinfo) -> Moment:
    if not isinstance(value, datetime) or source is target is UTC:
        return value
    try:
        instant = _to_utc(value, source).replace(tzinfo=UTC)
        return instant.astimezone(target).replace(tzinfo=None, fold=0)
    except OverflowError:
        return value


def _to_utc(value: datetime, source: tzinfo) -> datetime:
    """A repeated time is its first occurrence, and a skipped one is the moment of the skip."""
    before = source.utcoffset(value) or NO_TIME
    after = source.utcoffset(value.replace(fold=1)) or NO_TIME
    if after <= before:
        return value - before
    early = (value - after).replace(microsecond=0)
    low, high = 0, (after - before).seconds
    while low < high:
        middle = (low + high) // 2
        instant = (early + timedelta(seconds=middle)).replace(tzinfo=UTC)
        if instant.astimezone(source).utcoffset() == after:
            high = middle
        else:
            low = middle + 1
    return early + timedelta(seconds=low)

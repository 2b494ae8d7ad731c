"""The `%` formats of DATE_FORMAT and STR_TO_DATE, and MySQL's eight ways to number weeks."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import lru_cache

from noria.errors import WRONG_ARGUMENTS
from noria.values.temporal.datetimes import full_year, time_fields
from noria.values.temporal.invalid_dates import AnyDate, AnyDatetime, date_of, has_zero_part
from noria.values.text.locales import DEFAULT_LOCALE, TimeNames, time_names


def _first_week(year: int, mode: int) -> int:
    """The ordinal of the day on which a year's week 1 starts."""
    before = year - 1
    new_year = before * 365 + before // 4 - before // 100 + before // 400 + 1
    weekday = (new_year - (mode & 1)) % 7
    needs_four_days = bool(mode & 1) != bool(mode & 4)
    starts_late = weekday >= 4 if needs_four_days else weekday > 0
    return new_year - weekday + 7 * starts_late


def year_and_week(value: AnyDate, mode: int) -> tuple[int, int]:
    """Bit 1 of the mode starts weeks on Monday, bit 2 has no week 0, and bit 4 moves week 1."""
    year, day = value.year, value.toordinal()
    if mode & 2:
        year += (day >= _first_week(year + 1, mode)) - (day < _first_week(year, mode))
    return year, (day - _first_week(year, mode)) // 7 + 1


def day_of_year(value: AnyDate) -> int:
    return value.toordinal() - date_of(value.year, 1, 1).toordinal() + 1


def _with_suffix(day: int) -> str:
    return f"{day}{'th' if 11 <= day <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"


_LONGEST_FORMAT = 4096
"""A format takes a hundred times its length once it is parsed, and parsed ones are kept."""
_SPECIFIER = re.compile("(%.)", re.DOTALL)
_SHORTHANDS = {"%T": "%H:%i:%s", "%r": "%h:%i:%s %p", "%S": "%s", "%I": "%h"}
_CLOCK_FIELDS: dict[str, Callable[[int, int, int, int], str]] = {
    "%H": lambda hour, minute, second, micro: f"{hour:02}",
    "%k": lambda hour, minute, second, micro: str(hour),
    "%h": lambda hour, minute, second, micro: f"{(hour + 11) % 12 + 1:02}",
    "%l": lambda hour, minute, second, micro: str((hour + 11) % 12 + 1),
    "%i": lambda hour, minute, second, micro: f"{minute:02}",
    "%s": lambda hour, minute, second, micro: f"{second:02}",
    "%f": lambda hour, minute, second, micro: f"{micro:06}",
    "%p": lambda hour, minute, second, micro: "AM" if hour % 24 < 12 else "PM",
}
_DATE_FIELDS: dict[str, Callable[[AnyDate], str]] = {
    "%Y": lambda day: f"{day.year:04}",
    "%y": lambda day: f"{day.year % 100:02}",
    "%m": lambda day: f"{day.month:02}",
    "%c": lambda day: str(day.month),
    "%d": lambda day: f"{day.day:02}",
    "%e": lambda day: str(day.day),
    "%D": lambda day: _with_suffix(day.day),
    "%j": lambda day: f"{day_of_year(day):03}",
    "%w": lambda day: str(day.isoweekday() % 7),
    "%U": lambda day: f"{year_and_week(day, 0)[1]:02}",
    "%u": lambda day: f"{year_and_week(day, 1)[1]:02}",
    "%V": lambda day: f"{year_and_week(day, 2)[1]:02}",
    "%v": lambda day: f"{year_and_week(day, 3)[1]:02}",
    "%X": lambda day: f"{year_and_week(day, 2)[0]:04}",
    "%x": lambda day: f"{year_and_week(day, 3)[0]:04}",
}
_NAMED_FIELDS: dict[str, Callable[[AnyDate, TimeNames], str]] = {
    "%M": lambda day, names: names.months[day.month - 1],
    "%b": lambda day, names: names.short_months[day.month - 1],
    "%W": lambda day, names: names.days[day.weekday()],
    "%a": lambda day, names: names.short_days[day.weekday()],
}
_OF_A_DATE = frozenset({*_DATE_FIELDS, *_NAMED_FIELDS})
_DATE_OF_A_TIME = {"%Y": "0000", "%y": "00", "%m": "00", "%d": "00", "%c": "0", "%e": "0"}
_OF_A_COMPLETE_DATE = frozenset({"%j", "%W", "%a", "%w", "%U", "%u", "%V", "%v", "%X", "%x"})


@lru_cache(maxsize=256)
def _pieces(format: str) -> tuple[str, ...]:
    """Literal text and specifiers by turns, starting and ending with text."""
    if len(format) > _LONGEST_FORMAT:
        raise WRONG_ARGUMENTS(f"a format of dates: it has over {_LONGEST_FORMAT} characters")
    return tuple(_SPECIFIER.split(_SPECIFIER.sub(lambda s: _SHORTHANDS.get(s[0], s[0]), format)))


def write(value: AnyDatetime | timedelta, format: str, locale: str = DEFAULT_LOCALE) -> str | None:
    """None if the format is empty, or asks for what the value lacks, such as a time's weekday."""
    pieces = list(_pieces(format))
    if isinstance(value, timedelta):
        sign, clock = "-" * (value.days < 0), time_fields(value)
    elif has_zero_part(value) and _needs_zero_part(value, pieces[1::2]):
        return None
    else:
        sign, clock = "", (value.hour, value.minute, value.second, value.microsecond)
    for at in range(1, len(pieces), 2):
        specifier = pieces[at]
        if specifier in _CLOCK_FIELDS:
            pieces[at] = _CLOCK_FIELDS[specifier](*clock)
        elif specifier not in _OF_A_DATE:
            pieces[at] = specifier[1]
        elif isinstance(value, timedelta):
            if specifier not in _DATE_OF_A_TIME:
                return None
            pieces[at] = _DATE_OF_A_TIME[specifier]
        elif specifier in _DATE_FIELDS:
            pieces[at] = _DATE_FIELDS[specifier](value)
        else:
            pieces[at] = _NAMED_FIELDS[specifier](value, time_names()[locale])
    return sign + "".join(pieces) if format else None


def _needs_zero_part(value: AnyDate, specifiers: list[str]) -> bool:
    names_month = "%M" in specifiers or "%b" in specifiers
    return (names_month and not value.month) or not _OF_A_COMPLETE_DATE.isdisjoint(specifiers)


_WRITTEN_WIDTHS = {"%Y": 4, "%X": 4, "%x": 4, "%D": 4, "%f": 6, "%j": 3}


def longest_text(format: str, locale: str) -> int:
    """The most characters that a datetime is written with."""
    pieces = _pieces(format)
    longest = [max(map(len, words)) for words in time_names()[locale]]
    widths = _WRITTEN_WIDTHS | dict(zip(_NAMED_FIELDS, longest, strict=True))
    return sum(map(len, pieces[::2])) + sum(widths.get(each, 2) for each in pieces[1::2])


def parts_of(format: str) -> tuple[bool, bool, bool]:
    """Whether a format has a date, a time of day, and a fraction of a second."""
    specifiers = set(_pieces(format)[1::2])
    has_date, has_time = bool(specifiers & _OF_A_DATE), bool(specifiers & set(_CLOCK_FIELDS))
    return has_date, has_time, "%f" in specifiers


_NAMES = {
    specifier: [word.lower() for word in words]
    for specifier, words in zip(_NAMED_FIELDS, time_names()[DEFAULT_LOCALE], strict=True)
} | {"%p": ["am", "pm"]}
"""STR_TO_DATE reads English under any locale."""
_WIDTHS = {"%Y": 4, "%X": 4, "%x": 4, "%j": 3, "%f": 6, "%w": 1}
_SKIPPED = {"%#": r"\d*", "%@": r"[^\W\d_]*", "%.": r"[^\w\s]*"}
_SAME_FIELD = {"%y": "%Y", "%c": "%m", "%M": "%m", "%b": "%m", "%e": "%d", "%D": "%d"}
_SAME_FIELD |= {"%k": "%H", "%l": "%h", "%W": "%w", "%a": "%w"}


@lru_cache(maxsize=256)
def _readers(format: str) -> list[tuple[str, re.Pattern[str]]]:
    readers = []
    for at, piece in enumerate(_pieces(format)):
        if at % 2 == 0:
            readers += [("", re.escape(letter)) for letter in piece if not letter.isspace()]
        elif piece in _NAMES:
            readers.append((piece, "((?i:[ap]m))" if piece == "%p" else "([A-Za-z]+)"))
        elif piece in _DATE_FIELDS or piece in _CLOCK_FIELDS:
            suffix = ".{0,2}" if piece == "%D" else ""
            readers.append((piece, rf"(\d{{1,{_WIDTHS.get(piece, 2)}}}){suffix}"))
        else:
            readers.append(("", _SKIPPED.get(piece, "%" if piece == "%%" else "(?!)")))
    return [(piece, re.compile(r"\s*+" + pattern, re.ASCII)) for piece, pattern in readers]


def read(text: str, format: str) -> tuple[AnyDate | None, timedelta, bool] | None:
    """The date, with zeros for missing parts; the time of day; and whether no text is left over."""
    fields: dict[str, int] = {}
    text, position = text.rstrip(), 0
    for specifier, reader in _readers(format):
        if position == len(text):
            break
        found = reader.match(text, position)
        if found is None:
            return None
        position = found.end()
        if specifier:
            if (value := _field(specifier, found[1])) is None:
                return None
            fields[_SAME_FIELD.get(specifier, specifier)] = value
    hour, minute, second = fields.get("%H", 0), fields.get("%i", 0), fields.get("%s", 0)
    if "%h" in fields:
        hour = fields["%h"] % 12 + 12 * (fields.get("%p") == 2) if 0 < fields["%h"] < 13 else 24
    elif "%p" in fields:
        return None
    if hour > 23 or minute > 59 or second > 59:
        return None
    time = timedelta(0, hour * 3600 + minute * 60 + second, fields.get("%f", 0))
    return _date_of(fields), time, position == len(text)


def _field(specifier: str, text: str) -> int | None:
    if specifier in _NAMES:  # a name may be cut short, for as long as no other starts so
        names = enumerate(_NAMES[specifier], 1)
        numbers = [number for number, name in names if name.startswith(text.lower())]
        return numbers[0] if len(numbers) == 1 else None
    if specifier in ("%Y", "%y") and len(text) <= 2:
        return full_year(int(text))
    return int(text.ljust(6, "0") if specifier == "%f" else text)


def _date_of(fields: dict[str, int]) -> AnyDate | None:
    try:
        for mode, (week, year) in enumerate(
            (("%U", "%Y"), ("%u", "%Y"), ("%V", "%X"), ("%v", "%x"))
        ):
            if week in fields and "%w" in fields:
                days = (fields[week] - 1) * 7 + (fields["%w"] - (mode & 1)) % 7
                return date.fromordinal(_first_week(fields[year], mode) + days)
        if fields.get("%j"):
            return date(fields["%Y"], 1, 1) + timedelta(fields["%j"] - 1)
        return date_of(fields.get("%Y", 0), fields.get("%m", 0), fields.get("%d", 0))
    except (KeyError, ValueError, OverflowError):
        return None

"""The parts of dates and times, and their text."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

from noria.errors import SYNTAX
from noria.errors.functions import WRONG_VALUE_FOR_FUNCTION
from noria.errors.values import NOT_A_TEMPORAL, TRUNCATED_VALUE
from noria.values import types
from noria.values.coercion import casts
from noria.values.coercion.conversions import datetime_reader, time_reader
from noria.values.coercion.domains import COMPARED_DATES
from noria.values.evaluation import warn
from noria.values.expressions import Call, Constant, Expr
from noria.values.functions.registry import (
    CallSite,
    Implementation,
    Takes,
    function,
    rewritten,
    specialized,
)
from noria.values.functions.results import made_text, seconds_scale
from noria.values.temporal import date_formats, datetimes
from noria.values.temporal.date_formats import year_and_week
from noria.values.temporal.intervals import UNITS
from noria.values.temporal.invalid_dates import (
    ZERO_DATE,
    AnyDate,
    AnyDatetime,
    InvalidDate,
    InvalidDatetime,
    combine,
    date_of,
    days_in_month,
)
from noria.values.text.locales import time_names
from noria.values.types import Kind, SqlType, Value

DATE, COMPLETE_DATE, TIME = (Takes.DATE,), (Takes.COMPLETE_DATE,), (Takes.TIME,)

_DAYS_OF_YEAR_ZERO = 365
_read_datetime = datetime_reader(types.varchar(), mode=COMPARED_DATES)
_read_time = time_reader(types.varchar())
_ANY_DAY = Constant(date(2000, 1, 1), types.DATE)


def unit_of(site: CallSite) -> str:
    unit = str(site.options[0]).removeprefix("SQL_TSI_")
    if unit not in UNITS:
        raise SYNTAX("expected a unit of time", unit, 1)
    return unit


def read_moment(value: Value) -> AnyDatetime | timedelta | None:
    """A value of any type as the datetime or the time that it looks like."""
    if isinstance(value, (datetime, timedelta, InvalidDatetime)):
        return value
    if isinstance(value, (date, InvalidDate)):
        return datetimes.midnight(value)
    text = (value.decode("latin-1") if isinstance(value, bytes) else str(value)).strip()
    read = _read_datetime if datetimes.has_date(text) else _read_time
    moment: AnyDatetime | timedelta | None = read(text)
    return moment


@rewritten("DATE", arity=1)
def date_part(site: CallSite) -> Expr:
    """The date of a datetime."""
    return casts.coerce(site.arguments[0], types.DATE, site.settings)


@rewritten("TIME", arity=1, constant_arguments=(0,))
def time_part(site: CallSite) -> Expr:
    """The time of day of a datetime."""
    (moment,) = site.arguments
    return casts.coerce(moment, types.time(seconds_scale(moment)), site.settings)


@function("YEAR", takes=DATE, returns=types.SHORT_BIGINT)
def year(day: AnyDate) -> int:
    """The year."""
    return day.year


@function("QUARTER", takes=DATE, returns=types.SHORT_BIGINT)
def quarter(day: AnyDate) -> int:
    """The quarter of the year, from 1."""
    return (day.month + 2) // 3


@function("MONTH", takes=DATE, returns=types.SHORT_BIGINT)
def month(day: AnyDate) -> int:
    """The month, from 1."""
    return day.month


def _locale(site: CallSite) -> tuple[str]:
    return (site.settings.lc_time_names,)


def _name_type(specifier: str) -> Callable[[CallSite], SqlType]:
    return lambda site: made_text(site, date_formats.longest_text(specifier, *_locale(site)))


@specialized("MONTHNAME", takes=DATE, returns=_name_type("%M"), options=_locale)
def month_name(call: Call) -> Implementation:
    """The month's name, in the language of `lc_time_names`."""
    names = time_names()[str(call.options[0])].months
    return lambda day: names[day.month - 1] if day.month else None


@function("DAY", "DAYOFMONTH", takes=DATE, returns=types.SHORT_BIGINT)
def day_of_month(day: AnyDate) -> int:
    """The day of the month."""
    return day.day


@specialized("DAYNAME", takes=COMPLETE_DATE, returns=_name_type("%W"), options=_locale)
def day_name(call: Call) -> Implementation:
    """The weekday's name, in the language of `lc_time_names`."""
    names = time_names()[str(call.options[0])].days
    return lambda day: names[day.weekday()]


@function("DAYOFWEEK", takes=COMPLETE_DATE, returns=types.SHORT_BIGINT)
def day_of_week(day: AnyDate) -> int:
    """The weekday, from 1 for Sunday."""
    return day.isoweekday() % 7 + 1


@function("WEEKDAY", takes=COMPLETE_DATE, returns=types.SHORT_BIGINT)
def weekday(day: AnyDate) -> int:
    """The weekday, from 0 for Monday."""
    return day.weekday()


@function("DAYOFYEAR", takes=COMPLETE_DATE, returns=types.SHORT_BIGINT)
def day_of_year(day: AnyDate) -> int:
    """The day of the year, from 1."""
    return date_formats.day_of_year(day)


@function(
    "WEEK IN MODE",
    takes=(Takes.COMPLETE_DATE, Takes.INTEGER),
    returns=types.SHORT_BIGINT,
    accepts_null=True,
)
def _week(day: AnyDate | None, mode: int | None) -> int | None:
    return None if day is None else year_and_week(day, mode or 0)[1]


@rewritten("WEEK", arity=(1, 2))
def week(site: CallSite) -> Expr:
    """The week of the year, in one of eight modes or else `default_week_format`. 3 is ISO 8601."""
    default = Constant(site.settings.default_week_format, types.BIGINT)
    return site.call("WEEK IN MODE", *(*site.arguments, default)[:2])


@function("WEEKOFYEAR", takes=COMPLETE_DATE, returns=types.SHORT_BIGINT)
def week_of_year(day: AnyDate) -> int:
    """The ISO 8601 week."""
    return day.isocalendar().week if isinstance(day, date) else year_and_week(day, 3)[1]


@function(
    "YEARWEEK",
    takes=(Takes.COMPLETE_DATE, Takes.INTEGER),
    returns=types.SHORT_BIGINT,
    accepts_null=True,
)
def year_week(day: AnyDate | None, mode: int | None = 0) -> int | None:
    """The week and the year that it belongs to, as YYYYWW."""
    if day is None:
        return None
    year, week = year_and_week(day, (mode or 0) | 2)
    return year * 100 + week


@function("HOUR", takes=TIME, returns=types.SHORT_BIGINT)
def hour(time: timedelta) -> int:
    """The hours."""
    return datetimes.time_fields(time)[0]


@function("MINUTE", takes=TIME, returns=types.SHORT_BIGINT)
def minute(time: timedelta) -> int:
    """The minutes."""
    return abs(time).seconds // 60 % 60


@function("SECOND", takes=TIME, returns=types.SHORT_BIGINT)
def second(time: timedelta) -> int:
    """The whole seconds."""
    return abs(time).seconds % 60


@function("MICROSECOND", takes=TIME, returns=types.SHORT_BIGINT)
def microsecond(time: timedelta) -> int:
    """The microseconds."""
    return abs(time).microseconds


@rewritten("EXTRACT", arity=1)
def extract(site: CallSite) -> Expr:
    """A field of a date or a time, or the digits of several, as in `DAY_MINUTE FROM x`."""
    unit = unit_of(site)
    if unit in ("YEAR", "QUARTER", "MONTH", "WEEK", "DAY"):
        return site.call(unit, *site.arguments)
    if unit == "YEAR_MONTH":
        return site.call("EXTRACT YEAR_MONTH", *site.arguments)
    return site.call("EXTRACT CLOCK", *site.arguments, options=UNITS[unit])


@function("EXTRACT YEAR_MONTH", takes=DATE, returns=types.BIGINT)
def _extract_year_month(day: AnyDate) -> int:
    return day.year * 100 + day.month


@specialized("EXTRACT CLOCK", takes=(Takes.MOMENT,), returns=types.BIGINT, arity=1)
def _extract_clock(call: Call) -> Implementation:
    names = UNITS["DAY_MICROSECOND"]
    wanted = [names.index(str(field)) for field in call.options]

    def digits(value: Value) -> int | None:
        moment = read_moment(value)
        if moment is None:
            return None
        if not isinstance(moment, timedelta):
            sign, fields = 1, (moment.day, *datetimes.time_fields(datetimes.time_of_day(moment)))
        else:
            sign, fields = -1 if moment.days < 0 else 1, (0, *datetimes.time_fields(moment))
        number = 0
        for at in wanted:
            number = number * (1_000_000 if at == 4 else 100) + fields[at]
        return sign * number

    return digits


@function("LAST_DAY", takes=DATE, returns=types.DATE)
def last_day(day: AnyDate) -> AnyDate | None:
    """The last day of the date's month."""
    if not day.month:
        warn(NOT_A_TEMPORAL("datetime", day))
        return None
    return date_of(day.year, day.month, days_in_month(day.year, day.month))


@function("TO_DAYS", takes=COMPLETE_DATE, returns=types.SHORT_BIGINT)
def to_days(day: AnyDate) -> int:
    """The number of days since year 0."""
    return day.toordinal() + _DAYS_OF_YEAR_ZERO


@function("FROM_DAYS", takes=(Takes.INTEGER,), returns=types.DATE)
def from_days(days: int) -> AnyDate | None:
    """The reverse of TO_DAYS."""
    ordinal = days - _DAYS_OF_YEAR_ZERO
    if ordinal < 1:
        return ZERO_DATE
    return date.fromordinal(ordinal) if ordinal <= date.max.toordinal() else None


@function("TO_SECONDS", takes=(Takes.COMPLETE_DATETIME,), returns=types.BIGINT)
def to_seconds(moment: AnyDatetime) -> int:
    """The number of seconds since year 0."""
    return to_days(moment) * 86400 + datetimes.time_of_day(moment).seconds


@function("MAKEDATE", takes=(Takes.INTEGER,), returns=types.DATE)
def make_date(year: int, day: int) -> AnyDate | None:
    """The date of a year's nth day."""
    if not 0 <= year <= 9999 or day < 1:
        return None
    new_year = date(datetimes.full_year(year) if year < 100 else year, 1, 1)
    return from_days(to_days(new_year) + day - 1)


@rewritten("DATE_FORMAT", arity=2, constant_arguments=(1,))
def date_format(site: CallSite) -> Expr:
    """A datetime as text, in a format such as `%Y-%m-%d %H:%i`."""
    moment, format = site.arguments
    text = format.value if isinstance(format, Constant) else None
    is_undated = isinstance(text, str) and not date_formats.parts_of(text)[0]
    if moment.type.kind is Kind.TIME and is_undated:
        # Any day gives the same text, so the query need not read the clock.
        moment = Call("ON DAY", (_ANY_DAY, moment), types.datetime(moment.type.scale))
    return site.call("DATETIME FORMAT", moment, format)


def _formatted_type(site: CallSite) -> SqlType:
    match site.written[1]:
        case Constant(str() as format):
            return made_text(site, date_formats.longest_text(format, site.settings.lc_time_names))
    return made_text(site, types.varchar().length)


@specialized(
    "DATETIME FORMAT", takes=(Takes.DATETIME, Takes.TEXT), returns=_formatted_type, options=_locale
)
def _format_datetime(call: Call) -> Implementation:
    locale = str(call.options[0])
    return lambda moment, format: date_formats.write(moment, format, locale)


@function("TIME_FORMAT", takes=(Takes.TIME, Takes.TEXT), returns=types.varchar())
def time_format(time: timedelta, format: str) -> str | None:
    """A time as text, in a format such as `%H:%i`."""
    return date_formats.write(time, format)


def _parsed_type(site: CallSite) -> SqlType:
    format = site.arguments[1]
    if not isinstance(format, Constant) or format.value is None:
        return types.datetime(6)
    has_date, has_time, has_fraction = date_formats.parts_of(format.value)
    if not has_time:
        return types.DATE
    return (types.datetime if has_date else types.time)(6 * has_fraction)


@specialized(
    "STR_TO_DATE",
    takes=(Takes.TEXT, Takes.TEXT),
    returns=_parsed_type,
    constant_arguments=(1,),
    options=lambda site: (site.settings.temporal_mode,),
)
def str_to_date(call: Call) -> Implementation:
    """The date, time or datetime that text has in a format of DATE_FORMAT's."""
    kind = call.type.kind
    mode: Value = call.options[0]

    def is_allowed(day: AnyDate | None) -> bool:
        # Here alone, NO_ZERO_DATE forbids a zero in any part.
        return bool(day and mode.allows(day) and (mode.zero_date or day.year * day.month * day.day))

    def parse(text: str, format: str) -> Value:
        day, time, is_whole = date_formats.read(text, format) or (None, None, True)
        if time is None or (kind is not Kind.TIME and not is_allowed(day)):
            warn(WRONG_VALUE_FOR_FUNCTION("datetime", text[:128], "str_to_date"))
            return None
        if not is_whole:
            warn(TRUNCATED_VALUE(kind.value, text[:128]))
        if kind is Kind.TIME or day is None:
            return time
        return day if kind is Kind.DATE else combine(day, (datetime.min + time).time())

    return parse


_STANDARD_FORMATS = {
    "USA": ("%m.%d.%Y", "%h:%i:%s %p", "%Y-%m-%d %H.%i.%s"),
    "JIS": ("%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"),
    "ISO": ("%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"),
    "EUR": ("%d.%m.%Y", "%H.%i.%s", "%Y-%m-%d %H.%i.%s"),
    "INTERNAL": ("%Y%m%d", "%H%i%s", "%Y%m%d%H%i%s"),
}


@specialized("GET_FORMAT", takes=(Takes.TEXT,), returns=types.varchar(17))
def get_format(call: Call) -> Callable[[str], str | None]:
    """The format of a DATE, TIME or DATETIME in the standard USA, JIS, ISO, EUR or INTERNAL."""
    at = {"DATE": 0, "TIME": 1}.get(str(call.options[0]), 2)
    formats = {name: each[at] for name, each in _STANDARD_FORMATS.items()}
    return lambda standard: formats.get(standard.upper())

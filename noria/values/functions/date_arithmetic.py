"""Adding to dates and times, and the distances between them."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from decimal import Decimal

from noria.errors import SYNTAX, WRONG_ARGUMENTS
from noria.errors.functions import DATETIME_OVERFLOW
from noria.errors.values import TRUNCATED_VALUE
from noria.values import types
from noria.values.coercion import casts
from noria.values.coercion.conversions import NUMBERS, datetime_reader
from noria.values.evaluation import warn
from noria.values.expressions import Call, Expr
from noria.values.functions.dates import read_moment, unit_of
from noria.values.functions.registry import (
    CallSite,
    Implementation,
    Takes,
    convert,
    function,
    implements,
    rewritten,
    specialized,
)
from noria.values.functions.results import finest_scale, seconds_scale
from noria.values.numeric import round_decimal
from noria.values.temporal import datetimes
from noria.values.temporal.datetimes import MAX_TIME, MICROSECOND, clamp_time
from noria.values.temporal.intervals import (
    MICROSECONDS,
    MONTHS,
    UNITS,
    add_interval,
    interval_size,
    is_whole_days,
)
from noria.values.temporal.invalid_dates import AnyDate, AnyDatetime, has_zero_part
from noria.values.temporal.modes import TemporalMode
from noria.values.types import Kind, SqlType, Value

_TEMPORAL = (Kind.DATE, Kind.DATETIME, Kind.TIME)


def _as_text(value: AnyDate | timedelta) -> str:
    if isinstance(value, timedelta):
        return datetimes.format_time(value, 6 if value.microseconds else 0)
    return str(value)


def _written_moment(site: CallSite) -> SqlType:
    """The type of a result that is text, since only its argument's text says what kind it is."""
    return replace(casts.text_type(types.datetime(6), site.settings), temporal=True)


def _clamped(time: timedelta) -> timedelta:
    if abs(time) > MAX_TIME:
        warn(TRUNCATED_VALUE("time", _as_text(time)))
    return clamp_time(time)


def _shifted(site: CallSite, sign: int) -> Expr:
    unit = unit_of(site) if site.options else "DAY"
    moment, amount = convert(site.arguments[0], Takes.MOMENT, site.settings), site.arguments[1]
    if is_whole_days(UNITS[unit][0]):
        moment = casts.on_today(moment, site.settings)
    scale = casts.seconds_scale(amount.type) if unit == "SECOND" else 6 * ("MICROSECOND" in unit)
    if len(UNITS[unit]) > 1:
        amount = convert(amount, Takes.TEXT, site.settings)
    elif unit != "SECOND" or amount.type.kind is not Kind.INTEGER:
        amount = convert(
            amount, Takes.DECIMAL if unit == "SECOND" else Takes.INTEGER, site.settings
        )
    kind, scale = moment.type.kind, max(scale, moment.type.scale)
    if kind not in _TEMPORAL:
        moment = moment if kind in NUMBERS else convert(moment, Takes.TEXT, site.settings)
        type = _written_moment(site)
    elif kind is Kind.DATE and is_whole_days(unit):
        type = types.DATE
    else:
        type = types.time(scale) if kind is Kind.TIME else types.datetime(scale)
    if kind in (Kind.DATE, Kind.DATETIME):
        moment = casts.complete_date(moment, moment.type)
    amount = site.call("INTERVAL SIZE", amount, options=(unit, sign))
    invalid_days = kind not in _TEMPORAL and site.settings.temporal_mode.invalid_days
    return Call("DATE_ADD", (moment, amount), type, (unit, invalid_days))


@specialized("INTERVAL SIZE", returns=types.BIGINT, arity=1)
def _interval_size(call: Call) -> Implementation:
    unit, sign = str(call.options[0]), int(str(call.options[1]))
    return lambda amount: (size := interval_size(amount, unit)) and size * sign


@implements("DATE_ADD")
def _add(call: Call) -> Implementation:
    unit = str(call.options[0])
    keeps_dates = is_whole_days(unit)
    mode = TemporalMode(invalid_days=bool(call.options[1]))
    read_datetime = datetime_reader(call.arguments[0].type, mode=mode)

    def add(moment: Value, size: int) -> Value:
        result = add_interval(moment, size, unit)
        if result is None:
            warn(DATETIME_OVERFLOW("time" if isinstance(moment, timedelta) else "datetime"))
        return result

    def add_to_written(written: Value, size: int) -> str | None:
        moment = read_datetime(written)
        if moment is None or (result := add(moment, size)) is None:
            return None
        is_date = datetimes.is_bare_date(written) if isinstance(written, str) else written < 10**8
        return str(result.date() if keeps_dates and is_date else result)

    return add_to_written if call.type.kind is Kind.TEXT else add


@rewritten("DATE_ADD", "ADDDATE", arity=2)
def date_add(site: CallSite) -> Expr:
    """A date or a time plus an INTERVAL. ADDDATE also takes a number of days."""
    return _shifted(site, 1)


@rewritten("DATE_SUB", "SUBDATE", arity=2)
def date_sub(site: CallSite) -> Expr:
    """A date or a time minus an INTERVAL. SUBDATE also takes a number of days."""
    return _shifted(site, -1)


@rewritten("TIMESTAMPADD", arity=2)
def timestamp_add(site: CallSite) -> Expr:
    """A datetime plus a number of units."""
    return site.call("DATE_ADD", *reversed(site.arguments), options=site.options)


def _single_unit(site: CallSite) -> tuple[str]:
    if len(UNITS[unit := unit_of(site)]) > 1:
        raise SYNTAX("expected a single unit of time", unit, 1)
    return (unit,)


@specialized(
    "TIMESTAMPDIFF",
    takes=(Takes.COMPLETE_DATETIME, Takes.COMPLETE_DATETIME),
    returns=types.BIGINT,
    options=_single_unit,
)
def timestamp_diff(call: Call) -> Implementation:
    """The whole units from the first datetime to the second."""
    unit = str(call.options[-1])

    def units(start: AnyDatetime, end: AnyDatetime) -> int:
        if end < start:
            return -units(end, start)
        if unit in MICROSECONDS:
            return datetimes.elapsed(start, end) // MICROSECOND // MICROSECONDS[unit]
        months = (end.year - start.year) * 12 + end.month - start.month
        return (months - ((end.day, end.time()) < (start.day, start.time()))) // MONTHS[unit]

    return units


@function("DATEDIFF", takes=(Takes.COMPLETE_DATE,), returns=types.SHORT_BIGINT)
def date_diff(end: AnyDate, start: AnyDate) -> int:
    """The days from the second date to the first."""
    return end.toordinal() - start.toordinal()


def _time_type(site: CallSite) -> SqlType:
    return types.time(finest_scale(site))


@function("TIMEDIFF", takes=(Takes.MOMENT,), returns=_time_type, constant_arguments=(0, 1))
def time_diff(end: Value, start: Value) -> timedelta | None:
    """The first time or datetime minus the second, which must be of the same kind."""
    if {type(end), type(start)} == {date, datetime}:
        return None
    end, start = read_moment(end), read_moment(start)
    is_time = isinstance(end, timedelta)
    if end is None or start is None or is_time != isinstance(start, timedelta):
        return None
    return _clamped(end - start if is_time else datetimes.elapsed(start, end))


def _sum_type(site: CallSite) -> SqlType:
    kind = site.types[0].kind
    if kind not in _TEMPORAL:
        return _written_moment(site)
    return (types.time if kind is Kind.TIME else types.datetime)(finest_scale(site))


def _time_adder(call: Call, sign: int) -> Implementation:
    is_text = call.type.kind is Kind.TEXT

    def add(moment: Value, time: Value) -> Value:
        moment, time = read_moment(moment), read_moment(time)
        if moment is None or not isinstance(time, timedelta):
            return None
        if isinstance(moment, timedelta):
            result = _clamped(moment + sign * time)
        elif has_zero_part(moment):
            return None
        elif not (result := add_interval(moment, sign * time // MICROSECOND, "MICROSECOND")):
            warn(DATETIME_OVERFLOW("datetime"))
        return _as_text(result) if is_text and result is not None else result

    return add


@specialized("ADDTIME", takes=(Takes.MOMENT,), returns=_sum_type, arity=2, constant_arguments=(1,))
def add_time(call: Call) -> Implementation:
    """A time or a datetime plus a time."""
    return _time_adder(call, 1)


@specialized("SUBTIME", takes=(Takes.MOMENT,), returns=_sum_type, arity=2, constant_arguments=(1,))
def subtract_time(call: Call) -> Implementation:
    """A time or a datetime minus a time."""
    return _time_adder(call, -1)


@rewritten("TIMESTAMP", arity=(1, 2), constant_arguments=(0, 1))
def timestamp(site: CallSite) -> Expr:
    """A value as a datetime, plus a time if one is given."""
    type = types.datetime(seconds_scale(site.arguments[0]))
    moment = casts.coerce(site.arguments[0], type, site.settings)
    return site.call("ADDTIME", moment, site.arguments[1]) if site.arguments[1:] else moment


@function("TIME_TO_SEC", takes=(Takes.TIME,), returns=types.SHORT_BIGINT)
def time_to_sec(time: timedelta) -> int:
    """A time as whole seconds."""
    return int(time.total_seconds())


def _counted_time(site: CallSite) -> SqlType:
    return types.time(casts.seconds_scale(site.written[-1].type))


@specialized("SEC_TO_TIME", takes=(Takes.DECIMAL,), returns=_counted_time)
def sec_to_time(call: Call) -> Implementation:
    """Seconds as a time."""
    return lambda seconds: _as_time(seconds, call.type.scale)


def _as_time(seconds: Decimal, scale: int) -> timedelta:
    if seconds.copy_abs() > MAX_TIME.total_seconds():
        warn(TRUNCATED_VALUE("time", format(seconds, "f")[:128]))
    return duration(seconds, scale, MAX_TIME)


def duration(seconds: Decimal, scale: int, longest: timedelta) -> timedelta:
    limit = Decimal(longest // timedelta(seconds=1))
    rounded = round_decimal(max(-limit, min(seconds, limit)), scale)
    return MICROSECOND * int(rounded * 1_000_000)


@specialized(
    "MAKETIME",
    takes=(Takes.INTEGER, Takes.INTEGER, Takes.DECIMAL),
    returns=_counted_time,
)
def make_time(call: Call) -> Implementation:
    """The time with these hours, minutes and seconds."""

    def make(hours: int, minutes: int, seconds: Decimal) -> timedelta | None:
        if not (0 <= minutes < 60 and 0 <= seconds < 60):
            return None
        time = _as_time(abs(hours) * 3600 + minutes * 60 + seconds, call.type.scale)
        return -time if hours < 0 else time

    return make


def _months_of(period: int, name: str) -> int:
    year, month = divmod(period, 100)
    if period <= 0 or not 1 <= month <= 12:
        raise WRONG_ARGUMENTS(name)
    return (datetimes.full_year(year) if year < 100 else year) * 12 + month - 1


@function("PERIOD_ADD", takes=(Takes.INTEGER,), returns=types.BIGINT)
def period_add(period: int, months: int) -> int:
    """A month, written YYYYMM or YYMM, plus a number of months."""
    year, month = divmod(_months_of(period, "period_add") + months, 12)
    if not 0 <= year < 1 << 32:
        raise WRONG_ARGUMENTS("period_add")
    return year * 100 + month + 1


@function("PERIOD_DIFF", takes=(Takes.INTEGER,), returns=types.BIGINT)
def period_diff(end: int, start: int) -> int:
    """The months from the second YYYYMM to the first."""
    return _months_of(end, "period_diff") - _months_of(start, "period_diff")

"""The current time, Unix time and time zones."""

from collections.abc import Hashable
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from noria.errors import WRONG_ARGUMENTS, SqlError
from noria.errors.values import PRECISION_TOO_BIG
from noria.values import types
from noria.values.coercion import casts
from noria.values.coercion.conversions import converter
from noria.values.coercion.domains import COMPARED_DATES
from noria.values.expressions import Call, Constant, Expr
from noria.values.functions.date_arithmetic import duration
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
from noria.values.temporal.datetimes import MICROSECOND, convert_zone, move_zone, zone
from noria.values.temporal.intervals import add_interval
from noria.values.temporal.invalid_dates import AnyDatetime
from noria.values.types import Kind, SqlType, Value

_EPOCH = datetime(1970, 1, 1)
_END_OF_UNIX_TIME = datetime(3001, 1, 19)
_SECONDS_OF_UNIX_TIME = int((_END_OF_UNIX_TIME - _EPOCH).total_seconds())


def _session_zone(site: CallSite) -> tuple[Hashable, ...]:
    return (site.settings.time_zone,)


def _clock(site: CallSite, time_zone: str, takes: Takes, now: Expr | None = None) -> Expr:
    """A reading of the statement's clock, cut off at the precision that was asked for."""
    now, *rest = site.arguments if now is None else (now, *site.arguments)
    precision = rest[0] if rest else Constant(0, types.BIGINT)
    if not isinstance(precision, Constant) or not isinstance(precision.value, int):
        raise WRONG_ARGUMENTS(site.name.lower())
    if not 0 <= precision.value <= 6:
        raise PRECISION_TOO_BIG(precision.value, site.name.lower(), 6)
    reading = Call("CLOCK", (now,), types.datetime(precision.value), (time_zone,))
    return convert(reading, takes, site.settings)


@implements("CLOCK")
def _read_clock(call: Call) -> Implementation:
    target, step = zone(str(call.options[0])), 10 ** (6 - call.type.scale)

    def read(now: Value) -> Value:
        now -= MICROSECOND * (now.microsecond % step)
        return now if target is UTC else move_zone(now, UTC, target)

    return read


@rewritten(
    "NOW",
    "CURRENT_TIMESTAMP",
    "LOCALTIME",
    "LOCALTIMESTAMP",
    arity=(1, 2),
    needs="now",
    constant_arguments=(0,),
)
def now(site: CallSite) -> Expr:
    """When the statement started, in the session's time zone, to a given precision."""
    return _clock(site, site.settings.time_zone, Takes.DATETIME)


@rewritten("CURDATE", "CURRENT_DATE", arity=1, needs="now")
def current_date(site: CallSite) -> Expr:
    """The date of NOW."""
    return _clock(site, site.settings.time_zone, Takes.DATE)


@rewritten("CURTIME", "CURRENT_TIME", arity=(1, 2), needs="now", constant_arguments=(0,))
def current_time(site: CallSite) -> Expr:
    """The time of day of NOW."""
    return _clock(site, site.settings.time_zone, Takes.TIME)


@rewritten("UTC_TIMESTAMP", arity=(1, 2), needs="now", constant_arguments=(0,))
def utc_timestamp(site: CallSite) -> Expr:
    """When the statement started, in UTC."""
    return _clock(site, "UTC", Takes.DATETIME)


@rewritten("UTC_DATE", arity=1, needs="now")
def utc_date(site: CallSite) -> Expr:
    """The date in UTC."""
    return _clock(site, "UTC", Takes.DATE)


@rewritten("UTC_TIME", arity=(1, 2), needs="now", constant_arguments=(0,))
def utc_time(site: CallSite) -> Expr:
    """The time of day in UTC."""
    return _clock(site, "UTC", Takes.TIME)


@rewritten("SYSDATE", arity=(0, 1), volatile=True, constant_arguments=(0,))
def sysdate(site: CallSite) -> Expr:
    """The time at which this call is evaluated."""
    return _clock(site, site.settings.time_zone, Takes.DATETIME, site.call("SYSTEM CLOCK"))


@function("SYSTEM CLOCK", returns=types.datetime(6), volatile=True)
def _system_clock() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


@rewritten("UNIX_TIMESTAMP", arity=(1, 2), needs="now", constant_arguments=(0,))
def unix_timestamp(site: CallSite) -> Expr:
    """The seconds from 1970 to now, or to a datetime in the session's time zone."""
    if len(site.arguments) == 1:
        return site.call("UNIX SECONDS", _clock(site, "UTC", Takes.DATETIME), options=("UTC",))
    moment = casts.on_today(site.arguments[1], site.settings)
    if isinstance(moment, Call) and moment.function == "FROM UTC":
        # The stored instant is exact, but its local time is ambiguous when clocks go back.
        return site.call("UNIX SECONDS", *moment.arguments, options=("UTC",))
    return site.call("UNIX SECONDS", moment, options=_session_zone(site))


def _seconds_type(site: CallSite) -> SqlType:
    scale = finest_scale(site)
    return types.decimal(11 + scale, scale) if scale else types.BIGINT


@specialized("UNIX SECONDS", takes=(Takes.MOMENT,), returns=_seconds_type)
def _unix_seconds(call: Call) -> Implementation:
    source, is_whole = zone(str(call.options[0])), call.type.kind is Kind.INTEGER

    read = converter(call.arguments[0].type, types.datetime(6), mode=COMPARED_DATES)

    def seconds(value: Value) -> Value:
        moment = read(value) if read else value
        instant = move_zone(moment, source, UTC) if isinstance(moment, datetime) else _EPOCH
        count = (instant - _EPOCH) // MICROSECOND if _EPOCH < instant < _END_OF_UNIX_TIME else 0
        return count // 1_000_000 if is_whole else Decimal(count).scaleb(-6)

    return seconds


@rewritten("FROM_UNIXTIME", arity=(1, 2))
def from_unixtime(site: CallSite) -> Expr:
    """Seconds since 1970 as a datetime in the session's time zone, or as text in a format."""
    moment = site.call("UNIX MOMENT", site.arguments[0])
    return site.call("DATE_FORMAT", moment, site.arguments[1]) if site.arguments[1:] else moment


@specialized(
    "UNIX MOMENT",
    takes=(Takes.DECIMAL,),
    returns=lambda site: types.datetime(casts.seconds_scale(site.written[0].type)),
    options=_session_zone,
)
def _unix_moment(call: Call) -> Implementation:
    target, scale = zone(str(call.options[0])), call.type.scale

    def moment(seconds: Decimal) -> datetime | None:
        if not 0 <= seconds < _SECONDS_OF_UNIX_TIME:
            return None
        return move_zone(_EPOCH + duration(seconds, scale, timedelta.max), UTC, target)

    return moment


@function(
    "CONVERT_TZ",
    takes=(Takes.COMPLETE_DATETIME, Takes.TEXT),
    returns=lambda site: types.datetime(seconds_scale(site.written[0])),
    constant_arguments=(0,),
)
def convert_tz(moment: AnyDatetime, source: str, target: str) -> AnyDatetime | None:
    """A datetime moved from one time zone to another, or NULL if either is unknown."""
    if not isinstance(moment, datetime):
        moment = add_interval(moment, 0, "SECOND") or moment  # February 30 becomes March 2
    try:
        instant = convert_zone(moment, source, "UTC")
        converted = convert_zone(instant, "UTC", target)
    except SqlError:
        return None
    return converted if _EPOCH < instant < _END_OF_UNIX_TIME else moment

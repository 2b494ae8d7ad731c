"""The calls that convert a value: casts, COLLATE, time zones, and keys to look up."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from noria.errors.values import COLLATION_MISMATCH, NOT_A_TEMPORAL
from noria.values.codegen import Code, Emitter
from noria.values.coercion import casts, domains
from noria.values.coercion.conversions import Converter, cast_converter, converter
from noria.values.evaluation import warn
from noria.values.expressions import Call, Expr
from noria.values.functions.registry import CallSite, implements, inlined, rewritten
from noria.values.temporal import datetimes
from noria.values.temporal.invalid_dates import AnyDate, AnyDatetime, has_zero_part
from noria.values.temporal.modes import DEFAULT_MODE
from noria.values.text.collations import EXPLICIT, LITERAL, charset_of, find_collation
from noria.values.types import Kind, Value


@inlined("CAST", "COERCE", "AS COMPARED", "AS KEY", "AS UPPER BOUND", "AS LOWER BOUND")
def emit_conversion(emitter: Emitter, call: Call) -> Code:
    convert = _converter(call)
    if convert is None:
        return emitter.code(call.arguments[0])
    kinds = call.arguments[0].type.kind, call.type.kind
    if kinds == (Kind.DATETIME, Kind.DATE) and call.function in ("CAST", "COERCE"):
        moment = emitter.operand(call.arguments[0])  # most date functions start so: save a call
        return Code(f"{moment.text}.date()", moment.guards)
    code = emitter.apply(convert, call.arguments)
    return emitter.limited(call, code) if call.function == "CAST" else code


def _converter(call: Call) -> Converter | None:
    argument = call.arguments[0]
    mode: Value = call.options[0] if call.options else DEFAULT_MODE
    match call.function:
        case "AS COMPARED":
            return domains.widener(argument, call.type)
        case "CAST":
            return cast_converter(argument.type, call.type, mode)
        case "COERCE":
            return converter(argument.type, call.type, mode=mode)
    column: Value = call.options[0]
    if call.function == "AS KEY":
        return domains.narrower(column, argument.type)
    return domains.bounder(column, argument.type, upper=call.function == "AS UPPER BOUND")


@inlined("COMPLETE DATE")
def emit_complete_date(emitter: Emitter, call: Call) -> Code:
    """NULL for a date with a zero month or day. A real date passes without a call."""
    (warns,) = call.options

    def checked(value: AnyDate) -> AnyDate | None:
        if not has_zero_part(value):
            return value
        if warns:
            warn(NOT_A_TEMPORAL("datetime", value))
        return None

    value = emitter.operand(call.arguments[0])
    real = emitter.constant(date if call.type.kind is Kind.DATE else datetime)
    name, check = value.text, emitter.constant(checked)
    text = f"({name} if {name}.__class__ is {real} else {check}({name}))"
    return Code(text, value.guards, nullable=True)


@implements("WITHOUT OFFSET")
def without_offset(call: Call) -> Converter:
    """A datetime that ends with an offset, respelled in the session's zone. Other text stays."""
    zone = str(call.options[0])

    def respell(text: str) -> str:
        if text.rstrip()[-6:-5] not in ("+", "-"):
            return text
        local = datetimes.parse_datetime(text, time_zone=zone)
        return text if local is None or local == datetimes.parse_datetime(text) else str(local)

    return respell


@implements("ON DAY")
def on_day(call: Call) -> Callable[[date, timedelta], datetime]:
    return lambda day, time: datetime(day.year, day.month, day.day) + time


@implements("SINCE DAY")
def since_day(call: Call) -> Callable[[date, AnyDatetime], timedelta]:
    return lambda day, moment: datetimes.elapsed(datetimes.midnight(day), moment)


@rewritten("COLLATE", arity=1)
def collate(site: CallSite) -> Expr:
    (argument,), collation = site.arguments, find_collation(str(site.options[0]))
    type = casts.string_type([argument.type], site.settings)
    charset = "binary" if type.kind is Kind.BINARY else charset_of(type.collation).name
    is_number = type.coercibility > LITERAL or argument.type.kind is Kind.NULL
    if collation.charset != charset and not is_number:
        raise COLLATION_MISMATCH(collation.name, charset)
    if type.kind is Kind.TEXT:
        type = replace(type, collation=collation.name)
    result = replace(type, coercibility=EXPLICIT, nullable=argument.type.nullable)
    return Call("COERCE", site.arguments, result)


@rewritten("FROM UTC", "TO UTC", arity=1)
def change_zone(site: CallSite) -> Expr:
    (argument,), zone = site.arguments, site.settings.time_zone
    if datetimes.zone(zone) == UTC:
        return argument
    return Call(site.name, site.arguments, argument.type, (zone,))


@implements("FROM UTC")
@implements("TO UTC")
def zone_changer(call: Call) -> Callable[[datetime], datetime]:
    local = datetimes.zone(str(call.options[0]))
    source, target = (UTC, local) if call.function == "FROM UTC" else (local, UTC)
    return lambda value: datetimes.move_zone(value, source, target)

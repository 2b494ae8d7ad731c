"""Whether a date is compared with a number, or a time with text, as a date or a time.

MySQL does so only for a column, and only if all the others are constants that it could hold.
Otherwise it compares the date's digits, or the time's text: `day < 99999999` and `at > '9x'`.
"""

from collections.abc import Callable, Sequence

from noria.errors.values import NOT_A_TEMPORAL
from noria.values import types
from noria.values.coercion.conversions import DATES, NUMBERS, STRINGS, plain_text
from noria.values.evaluation import warn
from noria.values.expressions import Call, Column, Expr, walk
from noria.values.functions.registry import CallSite, Takes, convert, implements
from noria.values.temporal import datetimes
from noria.values.temporal.modes import TemporalMode
from noria.values.types import Kind, SqlType, Value

_FITTING_DATES = TemporalMode(zero_date=True, invalid_days=True)


def is_fixed(expression: Expr) -> bool:
    return not any(isinstance(part, Column) for part in walk(expression))


def is_column(expression: Expr) -> bool:
    if isinstance(expression, Call) and expression.function == "FROM UTC":
        return is_column(expression.arguments[0])
    return isinstance(expression, Column)


def with_temporals_converted(arguments: Sequence[Expr], site: CallSite) -> Sequence[Expr]:
    kinds = {each.type.kind for each in arguments} - {Kind.NULL}
    if not kinds.isdisjoint(DATES) and not kinds.isdisjoint(NUMBERS):
        takes, foreign = Takes.NUMBER, [each for each in arguments if each.type.kind in NUMBERS]
    elif Kind.TIME in kinds and len(kinds) > 1 and kinds <= {Kind.TIME, *STRINGS}:
        takes, foreign = Takes.STRING, [each for each in arguments if each.type.kind in STRINGS]
    else:
        if Kind.TIME in kinds:
            _fit_column(arguments, [each for each in arguments if each.type.kind in NUMBERS], site)
        return arguments
    if _fit_column(arguments, foreign, site):
        return arguments
    # An IN list pairs its needle with each candidate, so a date still meets text as a date.
    if site.name == "IN" and takes is Takes.NUMBER and len(foreign) < len(arguments) - 1:
        return arguments
    return [
        convert(each, takes, site.settings) if each.type.kind in (*DATES, Kind.TIME) else each
        for each in arguments
    ]


def _fit_column(arguments: Sequence[Expr], foreign: Sequence[Expr], site: CallSite) -> bool:
    """Whether the values are constants that the column, which they are compared with, can hold."""
    sides = arguments if len(arguments) == 2 else arguments[:1]
    columns = [each for each in sides if is_column(each) and each not in foreign]
    if not (columns and foreign and all(map(is_fixed, foreign))):
        return False
    type, literals = columns[0].type, site.settings.literals
    if literals is None:
        return True
    for value in foreign:
        if literals.is_strict:
            literals.check(value, _refuser(value.type, type))
    tests = [Call("FITS TEMPORAL", (value,), types.BOOLEAN, (type,)) for value in foreign]
    return literals.holds(Call("AND", tuple(tests), types.BOOLEAN)) is not False


def _fits(source: SqlType, column: SqlType) -> Callable[[Value], bool]:
    def fits(value: Value) -> bool:
        if column.kind in DATES:
            return datetimes.number_to_datetime(value, _FITTING_DATES) is not None
        if source.kind in NUMBERS:
            time = datetimes.number_to_time(value)
        else:
            time = datetimes.parse_time(plain_text(source)(value).strip() or "0")
        return time is not None and abs(time) <= datetimes.MAX_TIME

    return fits


def _refuser(source: SqlType, column: SqlType) -> Callable[[Value], None]:
    fits = _fits(source, column)
    return lambda value: None if fits(value) else warn(NOT_A_TEMPORAL(column.name, value))


@implements("FITS TEMPORAL", accepts_null=True)
def fits_temporal(call: Call) -> Callable[[Value], bool]:
    """Of one value, or of all in an IN list."""
    column: Value = call.options[0]
    fits = _fits(call.arguments[0].type, column)
    return lambda given: all(
        value is None or fits(value) for value in (given if type(given) is tuple else (given,))
    )

"""Rounding, powers, trigonometry and random numbers."""

import math
import random
from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_DOWN, ROUND_HALF_UP, Decimal

from noria.errors.functions import BAD_LOGARITHM
from noria.errors.values import VALUE_OUT_OF_RANGE
from noria.values import types
from noria.values.codegen import Code, Emitter
from noria.values.coercion.conversions import TEMPORALS, converter
from noria.values.evaluation import warn
from noria.values.expressions import Call, Constant, Expr
from noria.values.functions.registry import (
    CallSite,
    Implementation,
    Takes,
    convert,
    function,
    inlined,
    rewritten,
    specialized,
)
from noria.values.numeric import EXACT, MAX_DIGITS, MAX_SCALE, MIN_SIGNED, integer_range
from noria.values.types import Kind, SqlType, Value

NUMBER, REAL = (Takes.NUMBER,), (Takes.DOUBLE,)


def _same_number(site: CallSite) -> SqlType:
    type = site.types[0]
    if type.kind is Kind.INTEGER:
        return types.UNSIGNED_BIGINT if type.unsigned else types.BIGINT
    return replace(type, nullable=True) if type.kind is Kind.DECIMAL else types.DOUBLE


def _finite(name: str, compute: Callable[..., float], *numbers: float) -> float:
    try:
        if math.isfinite(result := compute(*numbers)):
            return result
    except (OverflowError, ValueError, ZeroDivisionError):
        pass
    raise VALUE_OUT_OF_RANGE("DOUBLE", f"{name}({','.join(f'{each:g}' for each in numbers)})")


@function("ABS", takes=NUMBER, returns=_same_number)
def absolute(number: Value) -> Value:
    """The number without its sign."""
    if type(number) is int and number == MIN_SIGNED:
        raise VALUE_OUT_OF_RANGE("BIGINT", f"abs({number})")
    return number.copy_abs() if type(number) is Decimal else abs(number)


@function("SIGN", takes=NUMBER, returns=types.BIGINT)
def sign(number: Value) -> int:
    """-1, 0 or 1."""
    return 1 if number > 0 else -1 if number < 0 else 0


@rewritten("MOD", arity=2)
def mod(site: CallSite) -> Expr:
    """The remainder, with the sign of the dividend."""
    return site.call("%", *site.arguments)


def _whole_number(site: CallSite) -> SqlType:
    type = _same_number(site)
    if type.kind is not Kind.DECIMAL:
        return type
    digits = type.length - type.scale + 1
    return types.BIGINT if digits <= 18 else types.decimal(min(digits, MAX_DIGITS), 0)


def _to_whole(call: Call, direction: Callable[[Value], int]) -> Implementation:
    if call.type.kind is Kind.INTEGER:
        return direction
    result = Decimal if call.type.kind is Kind.DECIMAL else float
    return lambda number: result(direction(number))


@specialized("CEILING", "CEIL", takes=NUMBER, returns=_whole_number)
def ceiling(call: Call) -> Implementation:
    """The least whole number that is not less."""
    return _to_whole(call, math.ceil)


@specialized("FLOOR", takes=NUMBER, returns=_whole_number)
def floor(call: Call) -> Implementation:
    """The greatest whole number that is not greater."""
    return _to_whole(call, math.floor)


def _rounded_type(site: CallSite) -> SqlType:
    if site.written[0].type.kind in TEMPORALS:
        return types.DOUBLE
    type = _same_number(site)
    places = site.written[1] if len(site.written) > 1 else Constant(0, types.BIGINT)
    if type.kind is not Kind.DECIMAL or not isinstance(places, Constant):
        return replace(type, hidden_digits=False)
    read = converter(places.type, types.BIGINT) or int
    scale = type.scale if places.value is None else max(0, min(read(places.value), type.scale))
    return types.decimal(min(type.length - type.scale + 1 + scale, MAX_DIGITS), scale)


def round_exactly(number: int | Decimal, places: int, rounding: str = ROUND_HALF_UP) -> Decimal:
    unit = Decimal((0, (1,), -max(-MAX_DIGITS - 1, min(places, MAX_SCALE))))
    rounded = Decimal(number).quantize(unit, rounding, EXACT)
    return rounded or rounded.copy_abs()


def round_double(number: float, places: int, whole: Callable[[float], int] = round) -> float:
    """As MySQL does it, in binary: scale, round halves to even, and scale back."""
    if abs(places) > 308:
        return number if places > 0 else 0.0
    power = float(10 ** abs(places))
    if places < 0:
        return _finite("round", lambda number: whole(number / power) * power, number)
    return whole(number * power) / power if math.isfinite(number * power) else number


def _rounder(call: Call, rounding: str, whole: Callable[[float], int]) -> Implementation:
    if call.type.kind is Kind.DOUBLE:
        return lambda number, places=0: round_double(float(number), places, whole)
    if call.type.kind is Kind.DECIMAL:
        scale = call.type.scale
        return lambda number, places=0: round_exactly(number, min(places, scale), rounding)
    least, most = integer_range(call.type)

    def round_integer(number: int, places: int = 0) -> int:
        result = number if places >= 0 else int(round_exactly(number, places, rounding))
        if not least <= result <= most:
            raise VALUE_OUT_OF_RANGE("BIGINT", f"round({number},{places})")
        return result

    return round_integer


@specialized(
    "ROUND",
    takes=(Takes.NUMBER, Takes.INTEGER),
    returns=_rounded_type,
    arity=(1, 2),
    constant_arguments=(1,),
)
def round_number(call: Call) -> Implementation:
    """Rounded to a number of places: halves go away from zero, or to even for a DOUBLE."""
    return _rounder(call, ROUND_HALF_UP, round)


@specialized(
    "TRUNCATE", takes=(Takes.NUMBER, Takes.INTEGER), returns=_rounded_type, constant_arguments=(1,)
)
def truncate(call: Call) -> Implementation:
    """Cut off after a number of places."""
    return _rounder(call, ROUND_DOWN, math.trunc)


@function("POWER", "POW", takes=REAL, returns=types.DOUBLE)
def power(base: float, exponent: float) -> float:
    """The first number raised to the second."""
    return _finite("pow", math.pow, base, exponent)


@function("EXP", takes=REAL, returns=types.DOUBLE)
def exp(exponent: float) -> float:
    """e raised to the number."""
    return _finite("exp", math.exp, exponent)


@function("SQRT", takes=REAL, returns=types.DOUBLE)
def sqrt(number: float) -> float | None:
    """The square root, or NULL for a negative number."""
    return math.sqrt(number) if number >= 0 else None


def _has_logarithm(number: float) -> bool:
    if number <= 0:
        warn(BAD_LOGARITHM())
    return number > 0


@function("LN", takes=REAL, returns=types.DOUBLE)
def ln(number: float) -> float | None:
    """The natural logarithm, or NULL unless the number is positive."""
    return math.log(number) if _has_logarithm(number) else None


@function("LOG", takes=REAL, returns=types.DOUBLE)
def log(first: float, second: float | None = None) -> float | None:
    """The natural logarithm, or that of the second argument to the base of the first."""
    if second is None:
        return ln(first)
    is_defined = _has_logarithm(0 if first == 1 else min(first, second))
    return math.log(second) / math.log(first) if is_defined else None


@function("LOG2", takes=REAL, returns=types.DOUBLE)
def log2(number: float) -> float | None:
    """The logarithm to base 2."""
    return math.log2(number) if _has_logarithm(number) else None


@function("LOG10", takes=REAL, returns=types.DOUBLE)
def log10(number: float) -> float | None:
    """The logarithm to base 10."""
    return math.log10(number) if _has_logarithm(number) else None


@function("PI", returns=replace(types.DOUBLE, nullable=False))
def pi() -> float:
    """The number π."""
    return math.pi


@function("SIN", takes=REAL, returns=types.DOUBLE)
def sin(angle: float) -> float:
    """The sine of an angle in radians."""
    return math.sin(angle)


@function("COS", takes=REAL, returns=types.DOUBLE)
def cos(angle: float) -> float:
    """The cosine."""
    return math.cos(angle)


@function("TAN", takes=REAL, returns=types.DOUBLE)
def tan(angle: float) -> float:
    """The tangent."""
    return math.tan(angle)


@function("COT", takes=REAL, returns=types.DOUBLE)
def cot(angle: float) -> float:
    """The cotangent."""
    return _finite("cot", lambda angle: 1 / math.tan(angle), angle)


@function("ASIN", takes=REAL, returns=types.DOUBLE)
def asin(sine: float) -> float | None:
    """The arc sine, or NULL outside -1 to 1."""
    return math.asin(sine) if -1 <= sine <= 1 else None


@function("ACOS", takes=REAL, returns=types.DOUBLE)
def acos(cosine: float) -> float | None:
    """The arc cosine, or NULL outside -1 to 1."""
    return math.acos(cosine) if -1 <= cosine <= 1 else None


@function("ATAN", "ATAN2", takes=REAL, returns=types.DOUBLE)
def atan(y: float, x: float | None = None) -> float:
    """The arc tangent of a number, or the angle of the point (y, x)."""
    return math.atan(y) if x is None else math.atan2(y, x)


@function("DEGREES", takes=REAL, returns=types.DOUBLE)
def degrees(angle: float) -> float:
    """Radians as degrees."""
    return _finite("degrees", math.degrees, angle)


@function("RADIANS", takes=REAL, returns=types.DOUBLE)
def radians(angle: float) -> float:
    """Degrees as radians."""
    return math.radians(angle)


@rewritten("BIT_COUNT", arity=1)
def bit_count(site: CallSite) -> Expr:
    """How many bits are set, of a 64-bit number or of a binary string."""
    is_bytes = site.types[0].kind is Kind.BINARY
    takes = Takes.ANY if is_bytes else Takes.INTEGER
    return site.call("SET BITS", convert(site.arguments[0], takes, site.settings))


@function("SET BITS", returns=types.BIGINT)
def _count_set_bits(value: int | bytes) -> int:
    return (value % (1 << 64) if isinstance(value, int) else int.from_bytes(value)).bit_count()


@function("INTERVAL", takes=NUMBER, returns=types.BIGINT, accepts_null=True)
def interval(number: Value, first: Value, *rest: Value) -> int:
    """How many of the other arguments, which ascend, the first has reached. -1 for NULL."""
    if number is None:
        return -1
    bounds = (first, *rest)
    above = (at for at, bound in enumerate(bounds) if bound is not None and bound > number)
    return next(above, len(bounds))


class _SeededRandom:
    """MySQL's generator, so that a seed gives the sequence that it gives there."""

    _MODULUS = (1 << 30) - 1

    def __init__(self, seed: int) -> None:
        self._first = (seed * 0x10001 + 55555555) % (1 << 32) % self._MODULUS
        self._second = seed * 0x10000001 % (1 << 32) % self._MODULUS

    def next(self) -> float:
        self._first = (self._first * 3 + self._second) % self._MODULUS
        self._second = (self._first + self._second + 33) % self._MODULUS
        return self._first / self._MODULUS


@rewritten("RAND", arity=(0, 1), volatile=True)
def rand(site: CallSite) -> Expr:
    """A random number from 0 up to 1. With a seed, each statement gets the same sequence."""
    seeds = [convert(seed, Takes.INTEGER, site.settings) for seed in site.arguments]
    seeds = [site.call("COALESCE", seed, Constant(0, seed.type)) for seed in seeds]
    return Call("RAND", tuple(seeds), replace(types.DOUBLE, nullable=False))


@inlined("RAND")
def _emit_rand(emitter: Emitter, call: Call) -> Code:
    if not call.arguments:
        return emitter.apply(random.random, ())
    # A fixed seed is hoisted, so that one generator serves all the rows.
    generator = emitter.operand(call.arguments[0], _SeededRandom)
    return Code(f"{generator.text}.next()", generator.guards)

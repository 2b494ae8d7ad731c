"""Exact decimal arithmetic, the ranges of integers, and numbers in text.

Python's operators on Decimal round to the thread's context, so use the methods of `EXACT`.
"""

import math
import re
import struct
import sys
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from noria.errors.values import VALUE_OUT_OF_RANGE
from noria.values.types import SqlType

MAX_DIGITS = 65
MAX_SCALE = 30
MIN_SIGNED = -(1 << 63)
MAX_SIGNED = (1 << 63) - 1
MAX_UNSIGNED = (1 << 64) - 1
MAX_DOUBLE = sys.float_info.max
MAX_FLOAT = 3.4028234663852886e38
INTEGER_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)
"""Wide enough for any product of two DECIMALs, and for any double at any scale."""
ZERO = Decimal(0)

_WORD_DIGITS = 9
_MAX_INNER_SCALE = 72
_TRUNCATING = Context(prec=160, rounding=ROUND_DOWN)
_UNITS = [Decimal((0, (1,), -scale)) for scale in range(_MAX_INNER_SCALE + 1)]
_NUMBER = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.ASCII)
_INTEGER = re.compile(r"\s*([-+]?)0*(\d+)", re.ASCII)
_DIGITS_PAST_ANY_INTEGER = 21
_SATURATING = Context(prec=100, Emin=-330, Emax=308, rounding=ROUND_DOWN, traps=[])
_SINGLE = struct.Struct("f")


def integer_range(type: SqlType) -> tuple[int, int]:
    bits = INTEGER_BITS.get(type.name, 64)
    return (0, (1 << bits) - 1) if type.unsigned else (-(1 << bits - 1), (1 << bits - 1) - 1)


def largest_decimal(digits: int, scale: int) -> Decimal:
    return Decimal((0, (9,) * digits, -scale))


def round_decimal(value: Decimal | int, scale: int) -> Decimal:
    """Halves go away from zero, and zero has no sign."""
    rounded = EXACT.quantize(value, _UNITS[scale])
    return rounded or rounded.copy_abs()


def round_to_integer(value: Decimal) -> int:
    return int(value.to_integral_value(ROUND_HALF_UP))


def to_single(value: float) -> float:
    """The nearest value that a FLOAT holds."""
    single: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
    return single


def fit_float(value: float) -> float:
    if abs(value) > MAX_FLOAT:
        raise VALUE_OUT_OF_RANGE("FLOAT", value)
    return to_single(value)


def scale_of(value: Decimal | int) -> int:
    return 0 if isinstance(value, int) else max(0, -int(value.as_tuple().exponent))


def divide(dividend: Decimal | int, divisor: Decimal | int, increment: int) -> Decimal:
    """The quotient as MySQL holds it: cut off after a whole number of nine-digit words."""
    if not dividend:
        return ZERO
    left, right = scale_of(dividend), scale_of(divisor)
    scale = max(_whole_words(left) + _whole_words(right), _whole_words(left + right + increment))
    quotient = _TRUNCATING.divide(dividend, divisor)
    return quotient.quantize(_UNITS[min(scale, _MAX_INNER_SCALE)], ROUND_DOWN, EXACT)


def whole_quotient(dividend: Decimal | int, divisor: Decimal | int) -> int:
    return int(_TRUNCATING.divide(dividend, divisor))


def leading_number(text: str) -> tuple[Decimal | None, bool]:
    """The number that the text starts with, and whether nothing but spaces follows it."""
    match = _NUMBER.match(text)
    if match is None:
        return None, not text.strip()
    return _SATURATING.create_decimal(match[1]), not text[match.end() :].strip()


def leading_decimal(text: str) -> tuple[Decimal, bool]:
    """As `leading_number`, with zero for text that has none."""
    number, is_clean = leading_number(text)
    return (ZERO, False) if number is None else (number, is_clean)


def leading_integer(text: str) -> tuple[int, bool]:
    match = _INTEGER.match(text)
    if match is None:
        return 0, False
    number = int(match[1] + match[2][:_DIGITS_PAST_ANY_INTEGER])
    nearest = max(MIN_SIGNED, min(number, MAX_UNSIGNED))
    return nearest, nearest == number and not text[match.end() :].strip()


def leading_double(text: str) -> tuple[float, bool]:
    """Blank text is a clean zero, which it is for no other type."""
    match = _NUMBER.match(text)
    if match is None:
        return 0.0, not text.strip()
    number = float(match[1])
    if math.isinf(number):
        return math.copysign(MAX_DOUBLE, number), False
    return number, not text[match.end() :].strip()


def to_double(value: Decimal | int) -> float:
    return max(-MAX_DOUBLE, min(MAX_DOUBLE, float(Decimal(value))))


def _whole_words(digits: int) -> int:
    return -(-digits // _WORD_DIGITS) * _WORD_DIGITS

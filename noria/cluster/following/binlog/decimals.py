"""MySQL's binary form of a DECIMAL, which both rows and JSON documents use.

It is groups of nine digits, with a shorter one at each end. A negative number is inverted.
"""

from collections.abc import Callable
from decimal import Decimal

_BYTES_FOR_DIGITS = (0, 1, 1, 2, 2, 3, 3, 4, 4, 4)


def decimal_decoder(digits: int, scale: int) -> tuple[int, Callable[[bytes], Decimal]]:
    """The size of such a number in bytes, and the function that reads those."""
    whole = digits - scale
    groups = [n for n in (whole % 9, *[9] * (whole // 9 + scale // 9), scale % 9) if n]
    bits = 8 * sum(_BYTES_FOR_DIGITS[group] for group in groups)

    def convert(raw: bytes) -> Decimal:
        negative = raw[0] < 0x80
        packed = int.from_bytes(raw) ^ 1 << bits - 1
        packed, number, left = ~packed if negative else packed, 0, bits
        for group in groups:
            width = 8 * _BYTES_FOR_DIGITS[group]
            left -= width
            number = number * 10**group + (packed >> left & (1 << width) - 1)
        return Decimal(f"{-number if negative else number}E-{scale}")

    return bits // 8, convert

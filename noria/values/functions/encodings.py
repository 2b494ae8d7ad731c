"""Numbers and bytes as text, and text as bytes."""

import base64
import re
from collections.abc import Callable
from decimal import Decimal
from math import ceil

from noria.errors.functions import UNKNOWN_LOCALE, WRONG_VALUE_FOR_FUNCTION
from noria.values import types
from noria.values.coercion import casts
from noria.values.evaluation import warn
from noria.values.expressions import Call, Constant, Expr
from noria.values.functions.numbers import round_double, round_exactly
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Implementation,
    Takes,
    function,
    rewritten,
    specialized,
)
from noria.values.functions.results import byte_length, made_text, sized
from noria.values.lengths import refuses
from noria.values.numeric import MAX_SCALE, MAX_SIGNED, MAX_UNSIGNED, MIN_SIGNED
from noria.values.text.collations import charset_of, find_charset
from noria.values.text.locales import number_localizer
from noria.values.types import Kind, SqlType, Value

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_HEXADECIMAL = re.compile(rb"[0-9a-fA-F]*")
_SIGNED_WORD = re.compile(r"\s*([+-]?)0*(\w{0,65})", re.ASCII)


@function("ASCII", takes=(Takes.BINARY,), returns=types.BIGINT)
def ascii_code(text: bytes) -> int:
    """The first byte."""
    return text[0] if text else 0


@specialized("ORD", takes=(Takes.STRING,), returns=types.BIGINT)
def ordinal(call: Call) -> Implementation:
    """The bytes of the first character, as a number."""
    collation = call.arguments[0].type.collation
    if collation is None:
        return ascii_code
    codec = charset_of(collation).codec
    return lambda text: int.from_bytes(text[:1].encode(codec, "replace"))


@rewritten("CHAR", arity=(1, MANY))
def char(site: CallSite) -> Expr:
    """The bytes that the numbers stand for, as text if there is a USING clause."""
    result = site.call("CHAR BYTES", *site.arguments)
    return site.call("CONVERT USING", result, options=site.options) if site.options else result


@function("CHAR BYTES", takes=(Takes.INTEGER,), returns=types.varbinary(), accepts_null=True)
def _char_bytes(*codes: int | None) -> bytes:
    words = [(code % (1 << 32)).to_bytes(4) for code in codes if code is not None]
    return b"".join([word.lstrip(b"\0") or b"\0" for word in words])


@rewritten("CONVERT USING", arity=1)
def convert_using(site: CallSite) -> Expr:
    """The text in another character set."""
    charset = find_charset(str(site.options[0]))
    is_binary = charset.name == "binary"
    length = casts.text_length(site.types[0]) * (4 if is_binary else 1)
    type = types.varbinary() if is_binary else types.varchar(0, charset.default_collation)
    return casts.cast(site.arguments[0], sized(type, length), site.settings)


@rewritten("HEX", arity=1)
def hexadecimal(site: CallSite) -> Expr:
    """A number in base 16, or two hexadecimal digits for each byte of a string."""
    is_number = site.types[0].kind in (Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE, Kind.BIT)
    return site.call("HEX NUMBER" if is_number else "HEX BYTES", *site.arguments)


@function("HEX NUMBER", takes=(Takes.INTEGER,), returns=types.varchar(16))
def _hex_of_number(number: int) -> str:
    return f"{number & MAX_UNSIGNED:X}"


@function(
    "HEX BYTES",
    takes=(Takes.BINARY,),
    returns=lambda site: made_text(site, 2 * byte_length(site.written[0].type)),
)
def _hex_of_bytes(data: bytes) -> str | None:
    return None if refuses("hex", len(data) * 2) else data.hex().upper()


def _decoded_type(size: int, digits: int) -> Callable[[CallSite], SqlType]:
    """For an encoding in which so many digits stand for `size` bytes."""
    return lambda site: sized(
        types.varbinary(), ceil(byte_length(site.written[0].type) / digits) * size
    )


@function("UNHEX", takes=(Takes.BINARY,), returns=_decoded_type(1, 2))
def unhex(digits: bytes) -> bytes | None:
    """The bytes that hexadecimal digits stand for, or NULL if there are other characters."""
    if not _HEXADECIMAL.fullmatch(digits):
        warn(WRONG_VALUE_FOR_FUNCTION("string", digits[:128].decode(errors="replace"), "unhex"))
        return None
    return bytes.fromhex("0" * (len(digits) % 2) + digits.decode())


@rewritten("CONV", arity=3)
def conv(site: CallSite) -> Expr:
    """A 64-bit number, from one base to another. A negative base means that it is signed."""
    number, source, target = site.arguments
    if number.type.kind is Kind.BIT or number.type.hexadecimal:
        number, source = casts.coerce(number, types.UNSIGNED_BIGINT, site.settings), _base(10)
    return site.call("CONV TEXT", number, source, target)


def _base(base: int) -> Expr:
    return Constant(base, types.BIGINT)


@function("CONV TEXT", takes=(Takes.TEXT, Takes.INTEGER), returns=types.varchar(65))
def _change_base(text: str, source: int, target: int) -> str | None:
    found = _SIGNED_WORD.match(text)
    if not text or not found or not (2 <= abs(source) <= 36 and 2 <= abs(target) <= 36):
        return None
    word = found[2].upper()
    number = int(word.removesuffix(word.lstrip(_DIGITS[: abs(source)])) or "0", abs(source))
    signed = -number if found[1] == "-" else number
    if source < 0:
        number = max(MIN_SIGNED, min(signed, MAX_SIGNED)) & MAX_UNSIGNED
    else:
        number = min(number, MAX_UNSIGNED) if number > MAX_UNSIGNED else signed & MAX_UNSIGNED
    sign, digits = "", ""
    if target < 0 and number > MAX_SIGNED:
        sign, number = "-", (1 << 64) - number
    while number:
        number, digit = divmod(number, abs(target))
        digits = _DIGITS[digit] + digits
    return sign + (digits or "0")


@rewritten("BIN", arity=1)
def binary(site: CallSite) -> Expr:
    """A number in base 2."""
    return site.call("CONV", *site.arguments, _base(10), _base(2))


@rewritten("OCT", arity=1)
def octal(site: CallSite) -> Expr:
    """A number in base 8."""
    return site.call("CONV", *site.arguments, _base(10), _base(8))


def _base64_type(site: CallSite) -> SqlType:
    digits = (byte_length(site.written[0].type) + 2) // 3 * 4
    return made_text(site, digits + digits // 76)


@function("TO_BASE64", takes=(Takes.BINARY,), returns=_base64_type)
def to_base64(data: bytes) -> str | None:
    """Bytes in base 64, in lines of 76 characters."""
    if refuses("to_base64", len(data) * 77 // 57):
        return None
    return base64.encodebytes(data).decode().removesuffix("\n")


@function("FROM_BASE64", takes=(Takes.BINARY,), returns=_decoded_type(3, 4))
def from_base64(text: bytes) -> bytes | None:
    """The bytes that base 64 stands for, or NULL if it is not valid."""
    try:
        return base64.b64decode(text.translate(None, b" \t\r\n"), validate=True)
    except ValueError:
        return None


@function(
    "FORMAT",
    takes=(Takes.NUMBER, Takes.INTEGER, Takes.TEXT),
    returns=types.varchar(),
    accepts_null=True,
)
def format_number(number: Value, places: int | None, locale: str | None = None) -> str | None:
    """A number rounded, with separators between thousands as a locale such as de_DE has them."""
    if number is None or places is None:
        return None
    localized = number_localizer(locale or "en_US")
    if localized is None:
        warn(UNKNOWN_LOCALE(locale))
    places = max(0, min(places, MAX_SCALE))
    if isinstance(number, float):
        number = Decimal(repr(round_double(number, places)))
    return (localized or str)(f"{round_exactly(number, places):,f}")


def _with_unit(number: float, units: tuple[tuple[str, float], ...]) -> str:
    unit, size = next((pair for pair in reversed(units) if abs(number) >= pair[1]), units[0])
    if size == 1:
        return f"{int(number):{4 if unit == 'bytes' else 3}} {unit}"
    return f"{number / size:4.2{'e' if abs(number / size) >= 100000 else 'f'}} {unit}"


@function("FORMAT_BYTES", takes=(Takes.DOUBLE,), returns=types.varchar(16))
def format_bytes(count: float) -> str:
    """A number of bytes with a unit, such as 1.50 KiB."""
    names = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
    return _with_unit(count, tuple((name, 1024**power) for power, name in enumerate(names)))


@function("FORMAT_PICO_TIME", takes=(Takes.DOUBLE,), returns=types.varchar(16))
def format_pico_time(picoseconds: float) -> str:
    """Picoseconds with a unit, such as 3.50 ms."""
    short = (("ps", 1), ("ns", 1e3), ("us", 1e6), ("ms", 1e9), ("s", 1e12))
    return _with_unit(picoseconds, (*short, ("min", 6e13), ("h", 3.6e15), ("d", 8.64e16)))

"""Measuring, cutting and joining strings."""

from collections.abc import Callable
from typing import AnyStr

from noria.values import types
from noria.values.expressions import Call, Constant
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Implementation,
    Takes,
    function,
    same_string,
    specialized,
)
from noria.values.functions.results import (
    counted_string,
    cut_string,
    joined_string,
    known_count,
    long_string,
    made_text,
    sized,
    written_lengths,
)
from noria.values.lengths import LARGE_LENGTH, MAX_LENGTH, refuses
from noria.values.text.collations import COLLATIONS
from noria.values.types import Kind, SqlType, Value

STRING, INTEGER = Takes.STRING, Takes.INTEGER


def _like(model: AnyStr, text: str) -> AnyStr:
    return text if isinstance(model, str) else text.encode()


def _join(function: str, separator: AnyStr, parts: list[AnyStr]) -> AnyStr | None:
    size = sum(map(len, parts)) + len(separator) * (len(parts) - 1)
    if size > LARGE_LENGTH and refuses(function, size):
        return None
    return separator.join(parts)


@function("LENGTH", "OCTET_LENGTH", takes=(Takes.BINARY,), returns=types.SHORT_BIGINT)
def length(text: bytes) -> int:
    """The number of bytes."""
    return len(text)


@function("BIT_LENGTH", takes=(Takes.BINARY,), returns=types.BIGINT)
def bit_length(text: bytes) -> int:
    """The number of bits."""
    return len(text) * 8


@function("CHAR_LENGTH", "CHARACTER_LENGTH", takes=(STRING,), returns=types.SHORT_BIGINT)
def char_length(text: str | bytes) -> int:
    """The number of characters."""
    return len(text)


@function("CONCAT", takes=(STRING,), returns=joined_string)
def concat(first: AnyStr, *rest: Value) -> AnyStr | None:
    """The arguments joined together."""
    return _join("concat", first[:0], [first, *rest])


def _separated_string(site: CallSite) -> SqlType:
    separator, *parts = written_lengths(site)
    return sized(same_string(site), sum(parts) + separator * (len(parts) - 1))


@function("CONCAT_WS", takes=(STRING,), returns=_separated_string, accepts_null=True)
def concat_ws(separator: AnyStr | None, first: AnyStr | None, *rest: AnyStr | None) -> Value:
    """The arguments that are not NULL, joined by the first."""
    if separator is None:
        return None
    return _join("concat_ws", separator, [part for part in (first, *rest) if part is not None])


@specialized("UPPER", "UCASE", takes=(STRING,), returns=same_string)
def upper(call: Call) -> Implementation:
    """In upper case. A binary string is unchanged."""
    return COLLATIONS[call.type.collation].upper if call.type.collation else bytes


@specialized("LOWER", "LCASE", takes=(STRING,), returns=same_string)
def lower(call: Call) -> Implementation:
    """In lower case. A binary string is unchanged."""
    return COLLATIONS[call.type.collation].lower if call.type.collation else bytes


@function("LEFT", takes=(STRING, INTEGER), returns=cut_string(1))
def left(text: AnyStr, count: int) -> AnyStr:
    """The first characters."""
    return text[: max(count, 0)]


@function("RIGHT", takes=(STRING, INTEGER), returns=cut_string(1))
def right(text: AnyStr, count: int) -> AnyStr:
    """The last characters."""
    return text[-count:] if count > 0 else text[:0]


@function("SUBSTRING", "SUBSTR", "MID", takes=(STRING, INTEGER), returns=cut_string(2))
def substring(text: AnyStr, position: int, count: int = MANY) -> AnyStr:
    """The characters from a position, which counts from the end if it is negative."""
    start = position - 1 if position >= 0 else len(text) + position
    return text[start : start + count] if start >= 0 and count > 0 else text[:0]


@function("SUBSTRING_INDEX", takes=(STRING, STRING, INTEGER), returns=same_string)
def substring_index(text: AnyStr, delimiter: AnyStr, count: int) -> AnyStr:
    """What is before the nth delimiter, or after it if n is negative."""
    if not delimiter or not count:
        return text[:0]
    splits = min(abs(count), len(text) + 1)
    if count > 0:
        return delimiter.join(text.split(delimiter, splits)[:splits])
    return delimiter.join(text.rsplit(delimiter, splits)[-splits:])


@function("INSERT", takes=(STRING, INTEGER, INTEGER, STRING), returns=joined_string)
def insert(text: AnyStr, position: int, count: int, new: AnyStr) -> AnyStr | None:
    """The text with a run of its characters replaced."""
    if not 1 <= position <= len(text):
        return text
    after = text[position - 1 + count :] if count >= 0 else text[:0]
    return text[: position - 1] + new + after


def _replaced_string(site: CallSite) -> SqlType:
    match site.written[2]:
        case Constant(str() as new) if site.types[0].kind is Kind.TEXT:
            return sized(same_string(site), written_lengths(site)[0] * max(len(new), 1))
    return long_string(site)


@function("REPLACE", takes=(STRING,), returns=_replaced_string)
def replace(text: AnyStr, old: AnyStr, new: AnyStr) -> AnyStr | None:
    """The text with each exact occurrence of one string replaced by another."""
    if not old:
        return text
    if len(new) > len(old):
        size = len(text) + text.count(old) * (len(new) - len(old))
        if size > LARGE_LENGTH and refuses("replace", size):
            return None
    return text.replace(old, new)


def _repeated_string(site: CallSite) -> SqlType:
    count = known_count(site, 1)
    return (
        long_string(site)
        if count is None
        else sized(same_string(site), written_lengths(site)[0] * count)
    )


@function("REPEAT", takes=(STRING, INTEGER), returns=_repeated_string)
def repeat(text: AnyStr, count: int) -> AnyStr | None:
    """The text, a number of times."""
    if not text or count <= 0:
        return text[:0]
    size = len(text) * count
    return None if size > LARGE_LENGTH and refuses("repeat", size) else text * count


def _spaces(site: CallSite) -> SqlType:
    count = known_count(site, 0)
    return made_text(site, MAX_LENGTH if count is None else count)


@function("SPACE", takes=(INTEGER,), returns=_spaces)
def space(count: int) -> str | None:
    """A number of spaces."""
    return None if refuses("space", count) else " " * max(count, 0)


@function("REVERSE", takes=(STRING,), returns=same_string)
def reverse(text: AnyStr) -> AnyStr:
    """The characters in reverse order."""
    return text[::-1]


def _padding(text: AnyStr, width: int, pad: AnyStr) -> AnyStr:
    missing = max(width - len(text), 0)
    return (pad * (missing // len(pad) + 1))[:missing] if pad else pad


@function("LPAD", takes=(STRING, INTEGER, STRING), returns=counted_string)
def lpad(text: AnyStr, width: int, pad: AnyStr) -> AnyStr | None:
    """The text cut to a width, or padded to it on the left."""
    if width < 0 or (width > LARGE_LENGTH and refuses("lpad", width)):
        return None
    return _padding(text, width, pad) + text[:width] if pad or width <= len(text) else pad


@function("RPAD", takes=(STRING, INTEGER, STRING), returns=counted_string)
def rpad(text: AnyStr, width: int, pad: AnyStr) -> AnyStr | None:
    """The text cut to a width, or padded to it on the right."""
    if width < 0 or (width > LARGE_LENGTH and refuses("rpad", width)):
        return None
    return text[:width] + _padding(text, width, pad) if pad or width <= len(text) else pad


@function("LTRIM", takes=(STRING,), returns=same_string)
def ltrim(text: AnyStr) -> AnyStr:
    """Without leading spaces."""
    return text.lstrip(_like(text, " "))


@function("RTRIM", takes=(STRING,), returns=same_string)
def rtrim(text: AnyStr) -> AnyStr:
    """Without trailing spaces."""
    return text.rstrip(_like(text, " "))


@specialized("TRIM", takes=(STRING,), returns=same_string, arity=(1, 2))
def trim(call: Call) -> Implementation:
    """Without spaces, or repeats of another string, at either end or both."""
    side = call.options[0] if call.options else "BOTH"
    leading, trailing = side != "TRAILING", side != "LEADING"

    def trimmed(text: Value, remove: Value = " " if call.type.kind is Kind.TEXT else b" ") -> Value:
        if len(remove) <= 1:
            text = text.lstrip(remove) if leading else text
            return text.rstrip(remove) if trailing else text
        start, stop = 0, len(text)
        while leading and text.startswith(remove, start):
            start += len(remove)
        while trailing and text.endswith(remove, start, stop):
            stop -= len(remove)
        return text[start:stop]

    return trimmed


@function("ELT", takes=(INTEGER, STRING), returns=same_string, accepts_null=True)
def elt(number: int | None, first: Value, *rest: Value) -> Value:
    """The nth of the other arguments."""
    return (first, *rest)[number - 1] if number and 0 < number <= len(rest) + 1 else None


@specialized(
    "MAKE_SET", takes=(INTEGER, STRING), returns=joined_string, arity=(2, MANY), accepts_null=True
)
def make_set(call: Call) -> Implementation:
    """The strings whose bits are set in the first argument, joined by commas."""
    comma: Value = "," if call.type.kind is Kind.TEXT else b","

    def chosen(bits: int | None, *members: Value) -> Value:
        if bits is None:
            return None
        pairs = enumerate(members[:64])
        return _join(
            "make_set",
            comma,
            [member for at, member in pairs if bits >> at & 1 and member is not None],
        )

    return chosen


@function("EXPORT_SET", takes=(INTEGER, STRING, STRING, STRING, INTEGER), returns=long_string)
def export_set(
    bits: int, on: AnyStr, off: AnyStr, separator: AnyStr | None = None, count: int = 64
) -> AnyStr | None:
    """One of two strings for each bit, lowest first."""
    parts = [on if bits >> at & 1 else off for at in range(count if 0 <= count < 64 else 64)]
    return _join("export_set", _like(on, ",") if separator is None else separator, parts)


def _quoted_string(site: CallSite) -> SqlType:
    return sized(same_string(site), max(written_lengths(site)[0] * 2 + 2, len("NULL")))


@specialized("QUOTE", takes=(STRING,), returns=_quoted_string, accepts_null=True)
def quote(call: Call) -> Callable[[Value], Value]:
    """The text as an SQL literal."""
    model: Value = "" if call.type.kind is Kind.TEXT else b""
    pairs = (("\\", "\\\\"), ("'", "\\'"), ("\0", "\\0"), ("\x1a", "\\Z"))
    escapes = [(_like(model, plain), _like(model, escaped)) for plain, escaped in pairs]
    mark = _like(model, "'")

    def quoted(text: Value) -> Value:
        if text is None:
            return _like(model, "NULL")
        for plain, escaped in escapes:
            text = text.replace(plain, escaped)
        return mark + text + mark

    return quoted


_SOUNDS = dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "01230120022455012623010202", strict=True))


@function("SOUNDEX", takes=(Takes.TEXT,), returns=same_string)
def soundex(text: str) -> str:
    """A code that English words which sound alike share. It is not cut at four characters."""
    letters = [
        letter.upper() if letter.isascii() else letter for letter in text if letter.isalpha()
    ]
    if not letters:
        return ""
    code, last = letters[:1], _SOUNDS.get(letters[0])
    for letter in letters:
        if (sound := _SOUNDS.get(letter, "0")) not in ("0", last):
            code.append(last := sound)
    return "".join(code).ljust(4, "0")

"""The Python values of literals, as `literals.Splitter` cuts them out."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain, islice
from operator import methodcaller

from msgspec import DecodeError
from msgspec.json import Decoder

from noria.errors import SYNTAX
from noria.errors.queries import INVALID_CHARACTERS, VALUE_COUNT
from noria.errors.values import ILLEGAL_VALUE
from noria.sql.literals import splitter_for
from noria.values.coercion.casts import BitBytes, HexBytes
from noria.values.settings import Settings
from noria.values.text.collations import find_charset
from noria.values.types import Value

PLACEHOLDER = object()
"""The value of `?`, until an argument takes its place."""


class RowExpression(bytes):
    """The text of DEFAULT, or of a call such as NOW(), where it stands among rows of literals."""

    __slots__ = ()

    def __repr__(self) -> str:
        return self.decode()


def row_expressions(rows: list[tuple[Value, ...]]) -> frozenset[tuple[int, RowExpression]]:
    """The different ones, each with its position in a row."""
    if len(rows) == 1 or RowExpression not in set(map(type, chain.from_iterable(rows))):
        return frozenset()
    return frozenset(
        (position, value)
        for position, column in enumerate(zip(*rows, strict=True))
        for value in column
        if type(value) is RowExpression
    )


_MAX_DECIMAL_DIGITS = 81
_SHORT_NUMBER = 19
"""Fewer digits than this always fit a BIGINT."""
_ITEMS_BETWEEN_TICKS, _BYTES_BETWEEN_TICKS = 1024, 32 << 10
_SHORT_LIST = 200
_JSON_ESCAPES = [(b"\\%c" % byte, b"\\u%04x" % byte) for byte in b"\\'\""]
_JSON_BRACKETS = bytes.maketrans(b"()", b"[]")
_JSON_KINDS = bytes(
    48 if byte in b"0123456789" else byte if byte in b'[],.-" \t\r\n' else 63 for byte in range(256)
)
"""Makes a 0 of each digit, and a ? of what has no place between the strings of plain rows."""
_decode_json_rows = Decoder(
    list[tuple[Value, ...]], float_hook=lambda text: read_number(text.encode())
).decode
_UNESCAPED = {b"\\%c" % byte: b"%c" % byte for byte in range(256)} | {
    b"''": b"'",
    b'""': b'"',
    b"\\0": b"\0",
    b"\\b": b"\b",
    b"\\n": b"\n",
    b"\\r": b"\r",
    b"\\t": b"\t",
    b"\\Z": b"\x1a",
    b"\\%": b"\\%",
    b"\\_": b"\\_",
}
_BACKSLASH, _QUOTE = b"\\'"
INTRODUCERS = frozenset(b"_nN")
"""The first bytes of the literals that name their character set."""
_INTRODUCED = re.compile(rb"_(\w+)\s*(.*)", re.DOTALL)
_DIGITS = {16: re.compile(rb"[0-9a-fA-F]*"), 2: re.compile(rb"[01]*")}


def client_codec(settings: Settings) -> str:
    """A client that says `binary` still spells names in UTF-8."""
    name = settings.client_charset
    return "utf-8" if name == "binary" else find_charset(name).codec


def decode_text(text: bytes, codec: str, errors: str = "strict") -> str:
    try:
        return text.decode(codec, errors)
    except UnicodeDecodeError as error:
        raise INVALID_CHARACTERS(codec, text[error.start :][:8].hex().upper()) from None


def introduced_charset(literal: bytes) -> str | None:
    if found := _INTRODUCED.match(literal):
        return found[1].decode().lower()
    return "utf8mb3" if literal[:1] in b"nN" else None


class LiteralReader:
    """An IN list is read as a tuple, and VALUES as a list of tuples."""

    def __init__(self, settings: Settings) -> None:
        self.splitter = splitter_for(settings)
        self.sql_mode = settings.sql_mode
        self.codec = client_codec(settings)
        self._binary = settings.client_charset == "binary"
        self.plain_text: Callable[[bytes], str | bytes] = (
            bytes if self._binary else methodcaller("decode", self.codec)
        )
        """The value of a string's content, which raises if that is not text."""
        readers: dict[bytes, Callable[[bytes], Value]] = {
            b"123456789.-": read_number,
            b"0": _number_or_bits,
            b"'\"": self._string,
            b"xXbB": _bits,
            b"nN": self._after_n,
            b"cCdDlLrRsSuU": _row_expression,
            b"_": self._introduced,
            b"tT": lambda _: 1,
            b"fF": lambda _: 0,
            b"?": lambda _: PLACEHOLDER,
            b"iI": self._list,
            b"vV": self._rows,
        }
        self.by_first_byte = {byte: read for starts, read in readers.items() for byte in starts}

    def unquote(self, literal: bytes) -> bytes:
        quote, body = literal[0], literal[1:-1]
        if quote not in body and _BACKSLASH not in body and literal[-1] == quote:
            return body
        strings = self.splitter.strings.findall(literal)
        return b"".join([self.unescape(string[1:-1], string[:1]) for string in strings])

    def unescape(self, body: bytes, quote: bytes = b"'") -> bytes:
        if not self.splitter.escapes:
            return body.replace(quote * 2, quote)
        parts = self.splitter.escape_sequences[quote].split(body)
        escapes = parts[1::2]
        parts[1::2] = map(_UNESCAPED.get, escapes, escapes)
        return b"".join(parts)

    def _string(self, literal: bytes) -> str | bytes:
        return self.text_or_bytes(self.unquote(literal))

    def text_or_bytes(self, content: bytes) -> str | bytes:
        try:
            return self.plain_text(content)
        except UnicodeDecodeError:
            # Dumps and drivers send a BLOB's bytes in plain quotes.
            return content

    def _after_n(self, literal: bytes) -> Value:
        """N'text', NULL or NOW()."""
        if literal.endswith(b")"):
            return _row_expression(literal)
        return decode_text(self.unquote(literal[1:]), "utf-8") if literal[1] == 39 else None

    def _introduced(self, literal: bytes) -> str | bytes:
        ((name, rest),) = _INTRODUCED.findall(literal)
        content = self.unquote(rest) if rest[0] in b"'\"" else bytes(_bits(rest))
        charset = find_charset(name.decode())
        if charset.name == "binary":
            return content
        return decode_text(charset.aligned(content), charset.codec)

    def _list(self, literal: bytes) -> tuple[Value, ...]:
        return self._rows(literal)[0]

    def read_long(self, literal: bytes, tick: Callable[[], None]) -> Value:
        """As `by_first_byte` does, but it lets others run between the rows of a bulk insert."""
        if literal[0] not in b"vV":
            return self.by_first_byte[literal[0]](literal)
        if (plain := self._many_plain_rows(literal, tick)) is not None:
            return plain
        matches = self.splitter.items_and_ends.finditer(literal, literal.index(b"("))
        rows: list[tuple[Value, ...]] = []
        items: list[bytes] = []
        while stretch := [match[1] for match in islice(matches, _ITEMS_BETWEEN_TICKS)]:
            items += stretch
            if b")" in stretch:
                end = len(items) - stretch[::-1].index(b")")
                self._add_rows(rows, items[:end])
                del items[:end]
            tick()
        return rows

    def _rows(self, literal: bytes) -> list[tuple[Value, ...]]:
        if len(literal) > _SHORT_LIST and (plain := self._plain_rows(literal)) is not None:
            return plain
        rows: list[tuple[Value, ...]] = []
        self._add_rows(rows, self.splitter.items_and_ends.findall(literal, literal.index(b"(")))
        return rows

    def _many_plain_rows(
        self, literal: bytes, tick: Callable[[], None]
    ) -> list[tuple[Value, ...]] | None:
        """A stretch at a time. One that is cut inside a string is not valid JSON."""
        rows: list[tuple[Value, ...]] = []
        start = 0
        while start < len(literal):
            end = literal.find(b"),", start + _BYTES_BETWEEN_TICKS) + 1 or len(literal)
            stretch = self._plain_rows(literal[start:end])
            if stretch is None or (rows and len(stretch[0]) != len(rows[0])):
                return None
            rows += stretch
            start = end
            tick()
        return rows

    def _plain_rows(self, literal: bytes) -> list[tuple[Value, ...]] | None:
        """Rows of numbers, strings and NULL, as dumps have. None if there is anything else.

        They are respelled as JSON, which a library reads five times as fast as a pattern can.
        """
        text = literal[literal.index(b"(") :]
        if self.codec != "utf-8" or self._binary:
            return None
        if _BACKSLASH in text:
            if not self.splitter.escapes or b"\\u" in text or b"\\f" in text:
                return None  # JSON has other meanings for these
            for escape, in_json in _JSON_ESCAPES:
                text = text.replace(escape, in_json)
        parts = text.replace(b'"', b"\\u0022").split(b"'")
        between = b'"'.join(parts[::2]).replace(b"NULL", b"null").translate(_JSON_BRACKETS)
        kinds = between.replace(b"null", b"").translate(_JSON_KINDS)
        if b"?" in kinds or b"0" * _SHORT_NUMBER in kinds:
            return None
        parts[::2] = between.split(b'"')
        try:
            rows = _decode_json_rows(b"[%b]" % b'"'.join(parts))
        except (DecodeError, UnicodeDecodeError):
            return None
        return rows if len(set(map(len, rows))) == 1 else None

    def _add_rows(self, rows: list[tuple[Value, ...]], items: list[bytes]) -> None:
        """`items` has the literals of whole rows, with a closing bracket after each row's."""
        width = len(rows[0]) if rows else items.index(b")")
        ends = items[width :: width + 1]
        if ends.count(b")") != len(ends) or items.count(b")") != len(ends):
            wrong = (
                n for n, at in enumerate(_places(items, b")")) if at != n * (width + 1) + width
            )
            raise VALUE_COUNT(len(rows) + next(wrong) + 1)
        if len(ends) == 1:
            rows.append(tuple(self._values(items[:-1])))
        else:
            columns = [self._values(items[at :: width + 1]) for at in range(width)]
            rows += zip(*columns, strict=True)

    def _values(self, items: list[bytes]) -> Iterable[Value]:
        joined = b"".join(items)
        if joined.isdigit() and max(map(len, items)) < _SHORT_NUMBER:
            return map(int, items)
        if joined[0] == _QUOTE and _BACKSLASH not in joined and not self._binary:
            with suppress(UnicodeDecodeError):
                parts = joined.decode(self.codec).split("'")
                if len(parts) == 2 * len(items) + 1 and not any(parts[::2]):
                    return parts[1::2]  # each item is one string, with no quote inside it
        readers = self.by_first_byte
        return [readers[item[0]](item) for item in items]


def _places(items: list[bytes], wanted: bytes) -> Iterator[int]:
    return (at for at, item in enumerate(items) if item == wanted)


def _row_expression(text: bytes) -> RowExpression:
    return RowExpression(text.upper())


def read_number(literal: bytes) -> int | Decimal | float:
    if len(literal) < _SHORT_NUMBER and literal.isdigit():
        return int(literal)
    text = literal.decode()
    if "e" in text or "E" in text:
        if math.isinf(approximate := float(text)):
            raise ILLEGAL_VALUE("double", text[:192])
        return approximate
    exact = Decimal(text)
    if "." not in text and -(1 << 63) <= exact < 1 << 64:
        return int(exact)
    if len(text) > _MAX_DECIMAL_DIGITS:
        return read_number(literal + b"e0")
    return exact if exact else exact.copy_abs()


def _number_or_bits(literal: bytes) -> Value:
    return _bits(literal) if literal[1:2] in (b"x", b"b") else read_number(literal)


def _bits(literal: bytes) -> HexBytes:
    quoted = literal.endswith(b"'")
    base = 16 if literal[0 if quoted else 1] in b"xX" else 2
    digits = literal[2:-1] if quoted else literal[2:]
    if not _DIGITS[base].fullmatch(digits) or (quoted and base == 16 and len(digits) % 2):
        raise SYNTAX("this is not a hex or bit literal", literal[:80].decode("latin-1"), 1)
    size = (len(digits) * (4 if base == 16 else 1) + 7) // 8
    return (HexBytes if base == 16 else BitBytes)(int(digits or b"0", base).to_bytes(size))

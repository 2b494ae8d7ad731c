"""Rows as MessagePack arrays. Encoding needs no types; decoding is told those that became text."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

import msgspec
from msgspec.msgpack import Decoder, Encoder

from noria.values.temporal.invalid_dates import InvalidDate, InvalidDatetime
from noria.values.types import Kind, Row, SqlType, Value

Change: TypeAlias = tuple[Row | None, Row | None]
"""A row before and after. If both are there, they have the same primary key."""

PLAIN = "."
_LETTERS = {Kind.DECIMAL: "n", Kind.DATE: "d", Kind.DATETIME: "s", Kind.TIME: "t"}
_TYPES: dict[str, Any] = {
    PLAIN: Any,
    "n": Decimal | None,
    "d": date | InvalidDate | None,
    "s": datetime | InvalidDatetime | None,
    "t": timedelta | None,
}


def _plain_bytes(value: object) -> bytes:
    if not isinstance(value, bytes):
        raise NotImplementedError(f"a {type(value).__name__} cannot be stored")
    return bytes(value)


encode = Encoder(enc_hook=_plain_bytes).encode


def array_header(length: int) -> bytes:
    """What `encode` puts before the items of an array."""
    if length < 16:
        return bytes([0x90 + length])
    return b"\xdc" + length.to_bytes(2) if length < 1 << 16 else b"\xdd" + length.to_bytes(4)


def array_length(array: msgspec.Raw) -> int:
    first, *rest = memoryview(array)[:5]
    return first - 0x90 if first < 0xA0 else int.from_bytes(rest[:2] if first == 0xDC else rest)


def letter(type: SqlType) -> str:
    """What a decoder must know about a type."""
    return _LETTERS.get(type.kind, PLAIN)


def encode_value(value: Value, type: SqlType) -> bytes:
    """A column's `fill`, checked now so that no later read of the table can fail on it."""
    data = encode(value)
    decode_value(data, letter(type))
    return data


def decode_value(data: bytes | None, letter: str) -> Value:
    return None if data is None else msgspec.msgpack.decode(data, type=_TYPES[letter])


def with_nulls(array: bytes, positions: set[int]) -> bytes:
    values = msgspec.msgpack.decode(array, type=list[msgspec.Raw])
    return encode([None if at in positions else value for at, value in enumerate(values)])


class Field(NamedTuple):
    """A place in an encoded array, and what stands for it if the array ends before it."""

    position: int
    letter: str = PLAIN
    fill: bytes | None = None


class RowProjection(NamedTuple):
    one: Callable[[bytes], Row]
    many: Callable[[Sequence[Any]], list[Row]]


@lru_cache(maxsize=1024)
def projection(fields: tuple[Field, ...]) -> RowProjection:
    """Decodes some fields of arrays to tuples. The others are skipped, and never become values."""
    if not fields:
        return RowProjection(lambda _: (), lambda arrays: [()] * len(arrays))
    members: list[tuple[str, Any, Any]] = [
        (f"field{position}", msgspec.Raw, None) for position in range(max(fields)[0] + 1)
    ]
    for position, letter, fill in fields:
        members[position] = (f"field{position}", _TYPES[letter], decode_value(fill, letter))
    decode = Decoder(msgspec.defstruct("Stored", members, array_like=True, gc=False)).decode
    pick = attrgetter(*(f"field{field.position}" for field in fields))
    if len(fields) == 1:
        return RowProjection(
            lambda array: (pick(decode(array)),),
            lambda arrays: list(zip(map(pick, map(decode, arrays)))),
        )
    return RowProjection(
        lambda array: pick(decode(array)), lambda arrays: list(map(pick, map(decode, arrays)))
    )


@lru_cache(maxsize=256)
def changes_decoder(letters: str) -> Callable[[msgspec.Raw], list[Change]]:
    """Decodes a list of changes to rows that have a slot for each letter."""
    decoder: Decoder[list[Change]] = Decoder(list.__class_getitem__(_change_type(letters)))
    return decoder.decode


def _change_type(letters: str) -> Any:
    row: Any = tuple.__class_getitem__(tuple(_TYPES[letter] for letter in letters))
    return tuple[row | None, row | None]


class LargeChanges:
    """A list of changes that is decoded as it is read, so that its reader can pause."""

    def __init__(self, letters: str, encoded: msgspec.Raw) -> None:
        self._letters, self._encoded = letters, encoded

    def __iter__(self) -> Iterator[Change]:
        decoder: Decoder[Change] = Decoder(_change_type(self._letters))
        yield from map(
            decoder.decode, msgspec.msgpack.decode(self._encoded, type=list[msgspec.Raw])
        )

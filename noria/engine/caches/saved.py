"""The file of views and hot keys. It is only a hint: whatever it says is read from the tables."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from hashlib import blake2s
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from noria.engine.reads.view_registry import ViewOrigin
from noria.values.coercion.casts import BitBytes, HexBytes
from noria.values.types import Value

FILE_NAME = "hot-keys"
_FORMAT = b"noria 1"
_DIGEST_BYTES = 32

Encoded: TypeAlias = tuple[str, Any]

# A parameter's type is part of its template's identity, so it must come back exactly.
_CODECS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Value]]] = {
    type(None): (str, lambda _: None),
    bool: (bool, bool),
    int: (hex, lambda text: int(text, 16)),
    float: (float, float),
    Decimal: (str, Decimal),
    str: (
        lambda text: text.encode(errors="surrogatepass"),
        lambda data: data.decode(errors="surrogatepass"),
    ),
    bytes: (bytes, bytes),
    HexBytes: (bytes, HexBytes),
    BitBytes: (bytes, BitBytes),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    timedelta: (lambda span: span // timedelta.resolution, timedelta.resolution.__mul__),
    tuple: (lambda items: [*map(encode, items)], lambda items: tuple(map(decode, items))),
}
_DECODERS = {kind.__name__: decoder for kind, (_, decoder) in _CODECS.items()}


def encode(value: Value) -> Encoded:
    """KeyError for a type that is not kept."""
    return type(value).__name__, _CODECS[type(value)][0](value)


def decode(encoded: Encoded) -> Value:
    return _DECODERS[encoded[0]](encoded[1])


@dataclass(frozen=True)
class Saved:
    commit: int
    origins: list[ViewOrigin]
    keys: list[tuple[int, int, Encoded]]
    """The place of its origin, its uses and its parameters: the hottest first."""
    pin_uses: list[tuple[str, float, int]]
    """A pin's metadata key, when it was created, and its uses so far."""


def write(directory: Path, saved: Saved) -> None:
    """Readable by its owner alone, as keys are users' values. The digest stands in for a sync."""
    body = msgspec.msgpack.encode(saved)
    draft = directory / f"{FILE_NAME}.new"
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(_digest(body) + body)
    draft.replace(directory / FILE_NAME)


def read(directory: Path, last_commit: int) -> Saved | None:
    """None if it is absent, damaged, in another format, or from later than the tables are."""
    try:
        content = (directory / FILE_NAME).read_bytes()
        body = content[_DIGEST_BYTES:]
        if content[:_DIGEST_BYTES] != _digest(body):
            return None
        saved = msgspec.msgpack.decode(body, type=Saved)
    except (OSError, msgspec.DecodeError):
        return None
    return saved if saved.commit <= last_commit else None


def _digest(body: bytes) -> bytes:
    return blake2s(body, person=_FORMAT).digest()

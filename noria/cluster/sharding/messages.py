"""What peers say to each other, in MessagePack."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from msgspec import Struct
from msgspec.msgpack import Decoder

from noria.engine.caches import saved
from noria.values.evaluation import Condition
from noria.values.settings import Settings
from noria.values.types import Row, Value

LONGEST_MESSAGE = 1 << 20
CANNOT_ENCODE = KeyError, OverflowError, UnicodeError
"""What packing or encoding raises for a rare value, such as a zero date. Its key is not shared."""

_PLAIN = frozenset({type(None), int, float, str, bytes})


class _Message(Struct, tag=True, array_like=True):
    pass


class Hello(_Message):
    """Each side's first message."""

    release: str
    server: bytes
    """No other server has this name."""
    number: int
    processes: int
    """How many peers the server has, of which `number` is one."""


class Ask(_Message):
    serial: int
    sql: bytes
    arguments: list[Any] | None
    settings: Settings
    position: str
    may_be_newer: bool


class Answered(_Message):
    serial: int
    rows: list[list[Any]]
    rows_found: int
    warnings: list[Condition]


class Declined(_Message):
    serial: int
    is_behind: bool = False
    """The owner does not know the position: it lags, or has another history."""


class Heartbeat(_Message):
    """The owner is still computing."""


Message: TypeAlias = Hello | Ask | Answered | Declined | Heartbeat
decode = Decoder(Message).decode


def pack(values: Iterable[Value]) -> list[Any]:
    return [value if type(value) in _PLAIN else saved.encode(value) for value in values]


def unpack(values: list[Any]) -> Row:
    return tuple([value if type(value) in _PLAIN else saved.decode(value) for value in values])

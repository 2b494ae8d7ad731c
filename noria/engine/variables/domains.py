"""The values that a system variable can take.

A domain turns what SET was given into the form that is kept. It raises TypeError for a value of
the wrong type, and ValueError for one of the right type that is not in the domain.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from noria import errors
from noria.values.temporal import datetimes
from noria.values.text.collations import collation_by_id, find_charset, find_collation
from noria.values.types import Value

Domain: TypeAlias = Callable[[Value], Value]

LARGEST = (1 << 64) - 1

# In the order that MySQL lists them.
SQL_MODES = (
    "REAL_AS_FLOAT",
    "PIPES_AS_CONCAT",
    "ANSI_QUOTES",
    "IGNORE_SPACE",
    "ONLY_FULL_GROUP_BY",
    "NO_UNSIGNED_SUBTRACTION",
    "NO_DIR_IN_CREATE",
    "ANSI",
    "NO_AUTO_VALUE_ON_ZERO",
    "NO_BACKSLASH_ESCAPES",
    "STRICT_TRANS_TABLES",
    "STRICT_ALL_TABLES",
    "NO_ZERO_IN_DATE",
    "NO_ZERO_DATE",
    "ALLOW_INVALID_DATES",
    "ERROR_FOR_DIVISION_BY_ZERO",
    "TRADITIONAL",
    "HIGH_NOT_PRECEDENCE",
    "NO_ENGINE_SUBSTITUTION",
    "PAD_CHAR_TO_FULL_LENGTH",
    "TIME_TRUNCATE_FRACTIONAL",
)
_TRADITIONAL = frozenset(
    {
        "STRICT_TRANS_TABLES",
        "STRICT_ALL_TABLES",
        "NO_ZERO_IN_DATE",
        "NO_ZERO_DATE",
        "ERROR_FOR_DIVISION_BY_ZERO",
        "NO_ENGINE_SUBSTITUTION",
    }
)
BUILT_SQL_MODES = _TRADITIONAL | {
    "TRADITIONAL",
    "ONLY_FULL_GROUP_BY",
    "NO_AUTO_VALUE_ON_ZERO",
    "NO_DIR_IN_CREATE",
    "ANSI_QUOTES",
    "PIPES_AS_CONCAT",
    "NO_BACKSLASH_ESCAPES",
    "HIGH_NOT_PRECEDENCE",
    "NO_UNSIGNED_SUBTRACTION",
    "ALLOW_INVALID_DATES",
    "TIME_TRUNCATE_FRACTIONAL",
}

_SWITCH_WORDS = {"ON": 1, "TRUE": 1, "OFF": 0, "FALSE": 0}


class Clamped(Exception):
    """The number is out of range. SET takes the nearest one that is not, with a warning."""

    def __init__(self, value: int) -> None:
        self.value = value


def text(value: Value) -> str:
    if value is None:
        raise ValueError
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, str):
        raise TypeError
    return value


def switch(value: Value) -> int:
    number = value if isinstance(value, int) else _SWITCH_WORDS.get(text(value).upper())
    if number not in (0, 1):
        raise ValueError
    return int(number)


def number(low: int = 0, high: int = LARGEST) -> Domain:
    def within(value: Value) -> int:
        if not isinstance(value, int):
            raise TypeError
        if not low <= value <= high:
            raise Clamped(max(low, min(value, high)))
        return value

    return within


def seconds(value: Value) -> float:
    if value is None or isinstance(value, str | bytes):
        raise TypeError
    return max(float(value), 0.0)


def choice(*names: str) -> Domain:
    """One of the names, given by its spelling or its position."""
    known: dict[str | int, str] = {name.upper(): name for name in names}
    known.update(enumerate(names))

    def chosen(value: Value) -> str:
        name = known.get(value if isinstance(value, int) else text(value).upper())
        if name is None:
            raise ValueError
        return name

    return chosen


isolation = choice("READ-UNCOMMITTED", "READ-COMMITTED", "REPEATABLE-READ", "SERIALIZABLE")


def or_null(domain: Domain) -> Domain:
    return lambda value: None if value is None else domain(value)


def charset(value: Value) -> str:
    return find_charset(text(value)).name


def client_charset(value: Value) -> str:
    """One in which ASCII is itself."""
    found = find_charset(text(value))
    if found.min_bytes > 1:
        raise ValueError(value)
    return found.name


def collation(value: Value) -> str:
    found = collation_by_id(value) if isinstance(value, int) else find_collation(text(value))
    return found.name


def time_zone(value: Value) -> str:
    name = text(value)
    if name.upper() == "SYSTEM":
        return "SYSTEM"
    datetimes.zone(name)
    # MySQL gives an offset two digits of hours.
    return f"{name[0]}{name[1:]:0>5}" if name.startswith(("+", "-")) else name


def sql_mode(value: Value) -> str:
    modes = set() if value == 0 else set(text(value).upper().split(",")) - {""}
    for mode in sorted(modes - BUILT_SQL_MODES):
        if mode in SQL_MODES:
            raise errors.NOT_SUPPORTED(f"sql_mode {mode}")
        raise ValueError
    return sql_mode_text(modes | _TRADITIONAL if "TRADITIONAL" in modes else modes)


def sql_mode_text(modes: Iterable[str]) -> str:
    return ",".join(sorted(modes, key=SQL_MODES.index))


def commit_or_time(value: Value) -> int | str | None:
    return value if value is None or isinstance(value, int) else text(value)

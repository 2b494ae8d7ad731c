"""The values that a system variable can take.

A domain turns what SET was given into the form that is kept. It raises TypeError for a value of
the wrong type, and ValueError for one of the right type that is not in the domain.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from noria.errors.functions import UNKNOWN_LOCALE
from noria.values.temporal import datetimes
from noria.values.text.collations import collation_by_id, find_charset, find_collation
from noria.values.text.locales import time_names
from noria.values.types import Value

Domain: TypeAlias = Callable[[Value], Value]

LARGEST = (1 << 64) - 1

SQL_MODES = {
    "REAL_AS_FLOAT": "`REAL` means `FLOAT`, and not `DOUBLE`.",
    "PIPES_AS_CONCAT": "Two pipes join strings.",
    "ANSI_QUOTES": "Double quotes enclose names, also in `SHOW CREATE`.",
    "IGNORE_SPACE": "A space may follow a function's name. Noria allows that in every mode.",
    "ONLY_FULL_GROUP_BY": "A query may select only what its groups determine.",
    "NO_UNSIGNED_SUBTRACTION": "A difference of unsigned integers is signed.",
    "NO_DIR_IN_CREATE": "`DATA DIRECTORY` and `INDEX DIRECTORY` are ignored, and not refused.",
    "ANSI": "The first five modes. `SHOW CREATE TABLE` leaves out the table's options.",
    "NO_AUTO_VALUE_ON_ZERO": "0 is stored in an `AUTO_INCREMENT` column as it is.",
    "NO_BACKSLASH_ESCAPES": "A backslash in a string is an ordinary character.",
    "STRICT_TRANS_TABLES": "A write fails on a value that does not fit.",
    "STRICT_ALL_TABLES": "The same, since every table is transactional.",
    "NO_ZERO_IN_DATE": "Forbids a [zero](sql.md#zero-dates) month or day.",
    "NO_ZERO_DATE": "Forbids `0000-00-00`.",
    "ALLOW_INVALID_DATES": "Allows days up to 31 in any month.",
    "ERROR_FOR_DIVISION_BY_ZERO": "Division by zero warns, and so fails a strict write.",
    "TRADITIONAL": "The strict modes and those that forbid zero dates, zero divisors and engines.",
    "HIGH_NOT_PRECEDENCE": "`NOT` binds as tightly as `!`.",
    "NO_ENGINE_SUBSTITUTION": "An unknown `ENGINE` is an error.",
    "PAD_CHAR_TO_FULL_LENGTH": "A `CHAR` column is read with its trailing spaces.",
    "TIME_TRUNCATE_FRACTIONAL": "Digits of a second that do not fit are cut off, and not rounded.",
}
"""In the order that MySQL lists them, each with its effect."""
COMBINED_MODES = {
    "ANSI": (
        *("REAL_AS_FLOAT", "PIPES_AS_CONCAT", "ANSI_QUOTES", "IGNORE_SPACE", "ONLY_FULL_GROUP_BY"),
    ),
    "TRADITIONAL": (
        *("STRICT_TRANS_TABLES", "STRICT_ALL_TABLES", "NO_ZERO_IN_DATE", "NO_ZERO_DATE"),
        *("ERROR_FOR_DIVISION_BY_ZERO", "NO_ENGINE_SUBSTITUTION"),
    ),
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


def timestamp(value: Value) -> float:
    moment = round(seconds(value), 6)
    if moment and not 1 <= moment <= 2**31 - 1:
        raise ValueError
    return moment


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
    """By its name, or by the number of one of its collations."""
    if isinstance(value, int):
        return collation_by_id(value).charset
    return find_charset(text(value)).name


def client_charset(value: Value) -> str:
    """One in which ASCII is itself."""
    found = find_charset(charset(value))
    if found.min_bytes > 1:
        raise ValueError(value)
    return found.name


def collation(value: Value) -> str:
    found = collation_by_id(value) if isinstance(value, int) else find_collation(text(value))
    return found.name


def locale(value: Value) -> str:
    try:
        return str(choice(*time_names())(value))
    except ValueError:
        raise UNKNOWN_LOCALE(value) from None


def time_zone(value: Value) -> str:
    name = text(value)
    if name.upper() == "SYSTEM":
        return "SYSTEM"
    datetimes.zone(name)
    # MySQL gives an offset two digits of hours.
    return f"{name[0]}{name[1:]:0>5}" if name.startswith(("+", "-")) else name


def sql_mode(value: Value) -> str:
    modes = set() if value == 0 else set(text(value).upper().split(",")) - {""}
    # MariaDB and MySQL 5.7 write this mode beside each dumped trigger. GRANT never makes a user.
    modes.discard("NO_AUTO_CREATE_USER")
    if not modes.issubset(SQL_MODES):
        raise ValueError
    return sql_mode_text(modes.union(*[COMBINED_MODES.get(mode, ()) for mode in modes]))


def sql_mode_text(modes: Iterable[str]) -> str:
    return ",".join(filter(set(modes).__contains__, SQL_MODES))


def commit_or_time(value: Value) -> int | str | None:
    return value if value is None or isinstance(value, int) else text(value)

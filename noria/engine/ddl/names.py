"""Which names are allowed, and the names that MySQL makes up."""

import re
from collections.abc import Collection, Iterable
from itertools import count

from noria.errors import ErrorKind
from noria.errors.schema import IDENTIFIER_TOO_LONG, WRONG_INDEX_NAME

MAX_NAME_LENGTH = 64
CHECK_INFIX = "_chk_"
FOREIGN_KEY_INFIX = "_ibfk_"


def is_valid_name(name: str) -> bool:
    return 0 < len(name) <= MAX_NAME_LENGTH and not name.endswith(" ") and "\0" not in name


def checked_name(name: str, error: ErrorKind) -> str:
    if len(name) > MAX_NAME_LENGTH:
        raise IDENTIFIER_TOO_LONG(name[:100])
    if not is_valid_name(name):
        raise error(name)
    return name


def checked_constraint_name(name: str) -> str:
    """Unlike any other name, that of a check or a foreign key may end in a space."""
    checked_name(name.replace(" ", "_"), WRONG_INDEX_NAME)
    return name


def index_name(column: str, taken: Collection[str]) -> str:
    """`a`, then `a_2`, `a_3`. The taken names are in lower case."""
    numbered = (f"{column[: MAX_NAME_LENGTH - 3]}_{number}" for number in count(2))
    name = column
    while name.lower() in taken or name.upper() == "PRIMARY":
        name = next(numbered)
    return name


def constraint_name(table: str, infix: str, taken: Iterable[str]) -> str:
    """`t_chk_3`, with the number after the highest in use."""
    pattern = re.compile(re.escape(table + infix) + "([0-9]+)")
    highest = max((int(match[1]) for match in map(pattern.fullmatch, taken) if match), default=0)
    return f"{table}{infix}{highest + 1}"


def follow_table_name(name: str, infix: str, old_table: str, new_table: str) -> str:
    """A made-up constraint name changes with its table's."""
    return new_table + name[len(old_table) :] if name.startswith(old_table + infix) else name

"""Result types that several families of functions share."""

import re
from collections.abc import Callable
from dataclasses import replace

from noria.values import types
from noria.values.coercion import casts
from noria.values.expressions import Constant, Expr
from noria.values.functions.registry import CallSite, same_string
from noria.values.lengths import MAX_LENGTH
from noria.values.text.collations import LITERAL, charset_of
from noria.values.types import Kind, SqlType

_LONGEST_VARCHAR = 16383
_FRACTION = re.compile(r"(?:^[-\d]*|:\d+)\.(\d{1,6})\d*(?:$|[^.\d])")

LONG_TEXT = SqlType(Kind.TEXT, "longtext", (1 << 32) - 1, collation=types.DEFAULT_COLLATION)
LONG_BLOB = SqlType(Kind.BINARY, "longblob", (1 << 32) - 1)


def sized(type: SqlType, length: int) -> SqlType:
    """A string type that holds `length` characters."""
    is_binary = type.kind is Kind.BINARY
    if length <= _LONGEST_VARCHAR:
        return replace(type, name="varbinary" if is_binary else "varchar", length=length)
    return replace(type, name="longblob" if is_binary else "longtext", length=LONG_TEXT.length)


def long_string(site: CallSite) -> SqlType:
    return sized(same_string(site), MAX_LENGTH)


def joined_string(site: CallSite) -> SqlType:
    return sized(same_string(site), sum(written_lengths(site)))


def byte_length(type: SqlType) -> int:
    """The most bytes that a value of this type is written with."""
    return casts.text_length(type) * (charset_of(type.collation).max_bytes if type.collation else 1)


def known_count(site: CallSite, position: int) -> int | None:
    """An integer argument that is the same in every run of the statement."""
    match site.written[position : position + 1]:
        case (Constant(int(count)),):
            return max(count, 0)
    return None


def counted_string(site: CallSite) -> SqlType:
    """As long as the second argument says, as for LPAD."""
    count = known_count(site, 1)
    return sized(same_string(site), MAX_LENGTH if count is None else count)


def cut_string(position: int) -> Callable[[CallSite], SqlType]:
    """No longer than the first argument, nor than the count at this position."""

    def type_of(site: CallSite) -> SqlType:
        whole, count = same_string(site), known_count(site, position)
        return whole if count is None else sized(whole, min(count, written_lengths(site)[0]))

    return type_of


def made_text(site: CallSite, length: int) -> SqlType:
    """Text that is not made of the arguments' characters, and so has the connection's collation."""
    type = types.varchar(0, casts.text_collation(site.settings))
    return sized(replace(type, coercibility=LITERAL), length)


def written_lengths(site: CallSite) -> list[int]:
    return [casts.text_length(argument.type) for argument in site.written]


def seconds_scale(argument: Expr) -> int:
    """The digits after the point of an argument's seconds. Literal text has as many as it shows."""
    if isinstance(argument, Constant) and isinstance(argument.value, str):
        fraction = _FRACTION.search(argument.value)
        return len(fraction[1]) if fraction else 0
    return casts.seconds_scale(argument.type)


def finest_scale(site: CallSite) -> int:
    return max(map(seconds_scale, site.written))

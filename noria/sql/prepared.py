"""A prepared statement's text, split once, and how arguments take the places of its `?`s."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from noria.errors import WRONG_ARGUMENTS
from noria.errors.queries import TOO_MANY_PLACEHOLDERS
from noria.sql.literal_values import PLACEHOLDER, LiteralReader, client_codec
from noria.sql.literals import splitter_for
from noria.sql.parsing.source import count_placeholders
from noria.values.rendering import sql_literal
from noria.values.settings import Settings
from noria.values.types import Value

MAX_PLACEHOLDERS = 65535
_FIXED_BY_PREPARING = frozenset(
    {
        *("ANSI_QUOTES", "HIGH_NOT_PRECEDENCE", "NO_BACKSLASH_ESCAPES", "PIPES_AS_CONCAT"),
        *("REAL_AS_FLOAT", "NO_UNSIGNED_SUBTRACTION", "ONLY_FULL_GROUP_BY"),
    }
)
"""The SQL modes that say what a statement means. The others count as they are when it runs."""


@dataclass(frozen=True, slots=True)
class PreparedText:
    sql: bytes
    parameter_count: int
    texts: tuple[bytes, ...]
    spellings: Sequence[bytes]
    values: Sequence[Value]
    only_placeholders: bool

    def fill(self, arguments: Sequence[Value]) -> list[Value]:
        if len(arguments) != self.parameter_count:
            raise WRONG_ARGUMENTS("EXECUTE")
        if self.only_placeholders:
            return list(arguments)
        remaining = iter(arguments)
        return [_fill(value, remaining) for value in self.values]


def _fill(value: Value, arguments: Iterator[Value]) -> Value:
    if type(value) is list:
        return [_fill(row, arguments) for row in value]
    if type(value) is tuple:
        return tuple([next(arguments) if item is PLACEHOLDER else item for item in value])
    return next(arguments) if value is PLACEHOLDER else value


def prepare_text(sql: bytes, settings: Settings) -> PreparedText:
    reader = LiteralReader(settings)
    texts, spellings = reader.splitter.split(sql)
    values = [reader.by_first_byte[spelling[0]](spelling) for spelling in spellings]
    count = sum(map(count_placeholders, values))
    if count > MAX_PLACEHOLDERS:
        raise TOO_MANY_PLACEHOLDERS()
    bare = all(value is PLACEHOLDER for value in values)
    return PreparedText(sql, count, texts, spellings, values, bare)


def settings_to_execute(sql: bytes, prepared: Settings, now: Settings) -> Settings:
    """A prepared statement keeps the database and the meaning that it had when it was prepared."""
    if prepared.sql_mode == now.sql_mode and prepared.database in (now.database, None):
        return now
    modes = now.sql_mode
    if b"sql_mode" not in sql.lower():  # what reads or sets the variable must find the session's
        modes = modes - _FIXED_BY_PREPARING | prepared.sql_mode & _FIXED_BY_PREPARING
    changed = replace(now, database=prepared.database or now.database, sql_mode=modes)
    return now if changed == now else changed


def with_literals(sql: bytes, arguments: Sequence[Value], settings: Settings) -> bytes:
    """The statement with a literal for each `?`: a command takes no parameters."""
    return with_expressions(sql, [literal_for(value, settings) for value in arguments], settings)


def with_expressions(sql: bytes, expressions: Sequence[str], settings: Settings) -> bytes:
    *texts, last = splitter_for(settings).split_at(b"?", sql)
    if len(texts) != len(expressions):
        raise WRONG_ARGUMENTS("EXECUTE")
    codec = client_codec(settings)
    pieces = []
    for text, expression in zip(texts, expressions, strict=True):
        gap = b"" if text.endswith(b"@") else b" "  # an account's host touches its sign
        pieces += [text, gap, expression.encode(codec, "replace"), b" "]
    return b"".join([*pieces, last])


def literal_for(value: Value, settings: Settings) -> str:
    """What a session with these settings reads as the value."""
    if isinstance(value, str) and "NO_BACKSLASH_ESCAPES" in settings.sql_mode:
        return "'" + value.replace("'", "''") + "'"
    # A bare hex literal would be taken for a number where one is wanted.
    return f"_binary {sql_literal(value)}" if isinstance(value, bytes) else sql_literal(value)

"""The stored text of views, checks, defaults and generated columns.

It is always read in the default SQL mode. In a table's expressions the columns, and nothing else,
are in backticks, so that a rename can find them.
"""

from collections.abc import Callable, Container, Mapping

from noria.errors import NOT_SUPPORTED
from noria.sql.commands.cursor import Token, TokenKind, tokenize
from noria.sql.names import quote_name
from noria.values.rendering import sql_literal
from noria.values.settings import Settings

# An operand follows these. After any other word comes syntax, such as the DAY of INTERVAL n DAY.
_OPERATORS = frozenset(
    {"AND", "OR", "XOR", "NOT", "DIV", "MOD", "LIKE", "RLIKE", "REGEXP", "BETWEEN", "IN", "BINARY"}
    | {"CASE", "WHEN", "THEN", "ELSE", "INTERVAL", "FROM", "FOR", "ESCAPE"}
    | {"BOTH", "LEADING", "TRAILING"}
)
_RESERVED = _OPERATORS | {"NULL", "TRUE", "FALSE", "CURRENT_DATE", "CURRENT_TIME"}
_SYNTAX_MODES = ("ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "PIPES_AS_CONCAT")
_UNIT_FIRST = frozenset({"EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF", "GET_FORMAT"})


def in_default_mode(text: str, settings: Settings) -> str:
    """Text that means in the default SQL mode what this means under these settings."""
    if settings.sql_mode.isdisjoint(_SYNTAX_MODES):
        return text
    tokens = tokenize(text, settings)

    def spell(position: int) -> str | None:
        token = tokens[position]
        if token.keyword == "||" and "PIPES_AS_CONCAT" in settings.sql_mode:
            raise NOT_SUPPORTED("|| as concatenation in a definition; write CONCAT()")
        if token.kind is TokenKind.STRING:
            return sql_literal(token.value)
        return quote_name(token.value) if token.kind is TokenKind.QUOTED else None

    return _respell(text, tokens, spell)


def normalized(text: str, columns: Container[str], settings: Settings) -> str:
    """A table's expression, as it is stored. The names of the columns are in lower case."""
    text = in_default_mode(text, settings)
    tokens = tokenize(text, Settings())

    def spell(position: int) -> str | None:
        token, following = tokens[position], tokens[position + 1]
        if token.keyword == "." or following.keyword == ".":
            return ""
        if token.value.lower() in columns and _is_operand(tokens, position):
            return quote_name(token.value)
        return None

    return _respell(text, tokens, spell)


def _is_operand(tokens: list[Token], position: int) -> bool:
    token, following = tokens[position], tokens[position + 1]
    if token.kind is not TokenKind.WORD or token.keyword in _RESERVED:
        return False
    if following.keyword == "(" or following.kind is TokenKind.STRING:
        return False
    if position == 0:
        return True
    before = tokens[position - 1]
    if before.kind is not TokenKind.SYMBOL:
        return before.keyword in _OPERATORS
    is_unit = before.keyword == "(" and tokens[position - 2].keyword in _UNIT_FIRST
    return before.keyword != ")" and not is_unit


def columns_in(text: str) -> set[str]:
    """In lower case."""
    tokens = tokenize(text, Settings())
    return {token.value.lower() for token in tokens if token.kind is TokenKind.QUOTED}


def with_columns_renamed(text: str, new_names: Mapping[str, str]) -> str:
    """`new_names` is keyed by the old ones, in lower case."""
    tokens = tokenize(text, Settings())

    def spell(position: int) -> str | None:
        token = tokens[position]
        new_name = new_names.get(token.value.lower()) if token.kind is TokenKind.QUOTED else None
        return None if new_name is None else quote_name(new_name)

    return _respell(text, tokens, spell)


def _respell(text: str, tokens: list[Token], spell: Callable[[int], str | None]) -> str:
    pieces = []
    for position, token in enumerate(tokens[:-1]):
        if position and tokens[position - 1].end < token.start:
            pieces.append(" ")
        spelling = spell(position)
        pieces.append(text[token.start : token.end] if spelling is None else spelling)
    return "".join(pieces)

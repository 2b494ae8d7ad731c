"""What the tokens of a statement show, when it is for another server and need not parse here."""

from itertools import pairwise
from typing import NamedTuple

from noria.errors import SqlError
from noria.sql.literal_values import LiteralReader
from noria.sql.parsing.lexer import NAMES, tokenize
from noria.sql.parsing.source import Source
from noria.values.settings import Settings

_WORDS = b"TEMPORARY", b"GET_LOCK", b"SQL_CALC_FOUND_ROWS"


class Mentions(NamedTuple):
    creates_temporary_table: bool = False
    takes_named_lock: bool = False
    counts_all_rows: bool = False
    user_variables: tuple[str, ...] = ()


def mentions_in(sql: bytes, settings: Settings) -> Mentions:
    capitals = sql.upper()
    temporary, lock, count = (word in capitals for word in _WORDS)
    if not (temporary or lock or count or b"@" in sql):
        return Mentions()  # which saves most statements the lexer
    try:
        tokens, keywords = tokenize(Source.of_bytes(sql, LiteralReader(settings)))
    except SqlError:
        return Mentions(temporary, lock, count)
    # In an account's name, the sign touches the user's name before it.
    tagged = list(zip(tokens, keywords, strict=True))
    users = {token.end + 1 for token, kind in tagged if kind == "?" or token.token_type in NAMES}
    variables = [token for token, kind in tagged if kind == "@" and token.start not in users]
    return Mentions(
        any(a in ("CREATE", "REPLACE") and b == "TEMPORARY" for a, b in pairwise(keywords)),
        lock and any(token.text.upper() == "GET_LOCK" for token in tokens),
        "SQL_CALC_FOUND_ROWS" in keywords,
        tuple(sorted({token.text.lower() for token in variables})),
    )

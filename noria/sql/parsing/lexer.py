"""Cuts a statement into sqlglot's tokens. Its literals and comments are gone already."""

import re
from functools import cache
from itertools import accumulate, islice

from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from noria.errors.queries import TOO_DEEP, TOO_LONG
from noria.sql.parsing.keywords import RESERVED
from noria.sql.parsing.source import Source

MAX_TOKENS = 1_000_000
MAX_DEPTH = 256

END = ";"
"""The keyword after a statement's last token, whether or not a semicolon was written."""
LOOKAHEAD = 5
"""So many END tokens close the list, so that looking ahead needs no test of its length."""

# Reading an enum's member is slow, and these are needed for most tokens.
_WORD, _NAME, _OTHER = TokenType.VAR, TokenType.IDENTIFIER, TokenType.UNKNOWN
NAMES = frozenset({_WORD, _NAME})
"""A bare word that is not reserved, and a word that can only be a name."""

_OPERATORS = ("<=>", "->>", "->", "<<", ">>", "<=", ">=", "<>", "!=", ":=", "&&", "||")
_SYMBOLS = (*_OPERATORS, *"!%&()*+,-./:;<=>?[\\]^{|}~")
_TYPES = {
    text: Tokenizer.KEYWORDS.get(text) or Tokenizer.SINGLE_TOKENS.get(text, _OTHER)
    for text in (*RESERVED, *_SYMBOLS)
}
_NESTING = {"(": 1, ")": -1}


@cache
def _pattern(escapes: bool) -> re.Pattern[str]:
    """Matches the space before a token, and the token."""
    letter, name = r"\w$\x80-\U0010ffff", r"""(?:`[^`]*+`)++|(?:"[^"]*+")++"""
    string = r"(?:'(?:[^'\\]|\\.)*+')++" if escapes else r"(?:'[^']*+')++"
    variable = rf"@@?+(?:[{letter}.]*?(?<=[@.])(?:{name})|[{letter}.]++|{string})"
    operator = "|".join(map(re.escape, _OPERATORS))
    token = rf"[{letter}]++|[,().?]|{name}|{operator}|{variable}|/\*\+.*?(?:\*/|\Z)|\S"
    return re.compile(rf"(\s*+)({token})", re.ASCII | re.DOTALL)


def words_of(template: str) -> list[tuple[str, str]]:
    """The text of each token, with the space before it. Optimizer hints are left out."""
    return [pair for pair in _pattern(True).findall(template) if not pair[1].startswith("/*")]


def tokenize(source: Source) -> tuple[list[Token], list[str]]:
    """The tokens, and the keyword of each, which is what the parser matches.

    The keyword of a bare word is that word in upper case, and a symbol is its own. A literal has
    `?`, a variable `@` or `@@`, and a name that is quoted or has a dot beside it has none.
    """
    sql = source.text.rstrip("; \t\n\r\f\v")
    pattern = _pattern(source.reader.splitter.escapes)
    if len(sql) > MAX_TOKENS and any(islice(pattern.finditer(sql), MAX_TOKENS, None)):
        raise TOO_LONG(MAX_TOKENS, "words and symbols")
    tokens: list[Token] = []
    keywords: list[str] = []
    end, previous = 0, ""
    for space, text in pattern.findall(sql):
        start = end + len(space)
        end = start + len(text)
        keyword = text.upper()
        kind = _TYPES.get(keyword)
        if kind is None and text[0] in "`\"'@/":
            if text[0] == "/" and text.endswith("*/"):
                if tokens:
                    tokens[-1].comments.append(text)  # an optimizer hint
                continue
            kind, keyword, text = _quoted_or_variable(source, text, start)
        elif (previous == "." or sql[end : end + 1] == ".") and keyword not in _SYMBOLS:
            kind, keyword = _NAME, ""
        tokens.append(Token(kind or _WORD, text, 1, 1, start, end - 1))
        keywords.append(previous := keyword)
    if keywords.count("(") > MAX_DEPTH and _depth(keywords) > MAX_DEPTH:
        raise TOO_DEEP()
    tokens += [Token(TokenType.SENTINEL, "", 1, 1, len(sql), len(sql))] * LOOKAHEAD
    return tokens, keywords + [END] * LOOKAHEAD


def _depth(keywords: list[str]) -> int:
    return max(accumulate(_NESTING[keyword] for keyword in keywords if keyword in _NESTING))


def _quoted_or_variable(source: Source, text: str, start: int) -> tuple[TokenType, str, str]:
    """The token's type, its keyword, and its name."""
    if text == "@":
        return _OTHER, "", text
    is_string = text[0] == '"' and "ANSI_QUOTES" not in source.sql_mode
    if text[0] == "/" or len(text) == 1 or is_string:  # the splitter took each that is closed
        raise source.error("a quote or a comment is not closed", start)
    if text[0] != "@":
        return _NAME, "", _unquote(text)
    name = text.lstrip("@")
    if name[-1] == "'":
        name = source.reader.unquote(name.encode()).decode()
    elif name[-1] in '`"':
        scope, quote, rest = name.partition(name[-1])
        name = scope + _unquote(quote + rest)
    if text[1] == "@":
        return TokenType.SESSION_PARAMETER, "@@", name
    return TokenType.PARAMETER, "@", name


def _unquote(name: str) -> str:
    return name[1:-1].replace(name[0] * 2, name[0])

"""Tokens, and a cursor over them, for the statements that are parsed by hand."""

import enum
import re
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from noria import errors
from noria.errors import SqlError
from noria.sql.names import TableName
from noria.values.settings import Settings

T = TypeVar("T")

MAX_INTEGER_DIGITS = 20


class TokenKind(enum.Enum):
    WORD = "word"  # a keyword or a bare name
    QUOTED = "quoted"  # a name in backticks
    STRING = "string"
    NUMBER = "number"  # with no sign
    BYTES = "bytes"  # a hex or bit literal, as written
    SYMBOL = "symbol"  # one character, or one of := @@ <=> <= >= <> != -> ->> && || << >>
    END = "end"


class Token(NamedTuple):
    kind: TokenKind
    value: str
    """With its quotes and escapes undone."""
    keyword: str
    """What `accept` matches: a word in upper case, or a symbol. Empty for other tokens."""
    start: int
    end: int


_LETTER = r"[0-9A-Za-z_$\x80-\U0010ffff]"
_TOKEN = r"""
    (?P<skip>[ \t\r\n\f\v]+|\#[^\n]*|--(?=\s|\Z)[^\n]*|/\*.*?\*/)
  | (?P<quoted>`(?:[^`]++|``)*+`{quoted})
  | (?P<string>[Nn]?'(?:{single}|'')*+'|"(?:{double}|"")*+")
  | (?P<bytes>[Xx]'[0-9A-Fa-f]*'|[Bb]'[01]*'|(?:0x[0-9A-Fa-f]+|0b[01]+)(?!{letter}))
  | (?P<number>(?:[0-9]++(?:\.[0-9]*+)?|(?<!{letter})(?<!`)\.[0-9]++)(?:[Ee][-+]?[0-9]++)?
        (?!{letter}))
  | (?P<word>{letter}+)
  | (?P<unclosed>['"`]|/\*)
  | (?P<symbol><=>|->>|:=|@@|<=|>=|<>|!=|->|&&|\|\||<<|>>|.)
"""
_PATTERNS = {
    (backslashes, ansi_quotes): re.compile(
        _TOKEN.format(
            letter=_LETTER,
            quoted=r'|"(?:[^"]++|"")*+"' if ansi_quotes else "",
            single=r"[^'\\]++|\\." if backslashes else r"[^']++",
            double=r'[^"\\]++|\\.' if backslashes else r'[^"]++',
        ),
        re.VERBOSE | re.DOTALL,
    )
    for backslashes in (False, True)
    for ansi_quotes in (False, True)
}
_ESCAPE = {quote: re.compile(rf"\\(.)|{quote}{quote}", re.DOTALL) for quote in "'\""}
_ESCAPED = {
    "0": "\0",
    "b": "\b",
    "n": "\n",
    "r": "\r",
    "t": "\t",
    "Z": "\x1a",
    "%": "\\%",
    "_": "\\_",
}


def tokenize(text: str, settings: Settings) -> list[Token]:
    """The tokens of one statement, without comments or its closing semicolons, and then END."""
    backslashes = "NO_BACKSLASH_ESCAPES" not in settings.sql_mode
    tokens = []
    for match in _PATTERNS[backslashes, "ANSI_QUOTES" in settings.sql_mode].finditer(text):
        kind, value, keyword = match.lastgroup, match[0], ""
        if kind == "skip":
            continue
        if kind == "unclosed":
            raise _syntax_error("a quote or comment is not closed", text, match.start())
        if kind in ("word", "symbol"):
            keyword = value.upper()
        elif kind == "quoted" or (kind == "string" and not backslashes):
            value = _undouble(value.lstrip("Nn"))
        elif kind == "string":
            value = _unescape(value.lstrip("Nn"))
        tokens.append(Token(TokenKind(kind), value, keyword, *match.span()))
    while tokens and tokens[-1].keyword == ";":
        tokens.pop()
    tokens.append(Token(TokenKind.END, "", "", len(text), len(text)))
    return tokens


def _undouble(quoted: str) -> str:
    return quoted[1:-1].replace(quoted[0] * 2, quoted[0])


def _unescape(quoted: str) -> str:
    quote = quoted[0]
    return _ESCAPE[quote].sub(
        lambda match: _ESCAPED.get(match[1], match[1]) if match[1] else quote, quoted[1:-1]
    )


def _syntax_error(problem: str, text: str, start: int) -> SqlError:
    return errors.SYNTAX(problem, text[start : start + 80], text.count("\n", 0, start) + 1)


class Cursor:
    """Keywords are given in upper case, several to a string: `accept("IF NOT EXISTS")`.

    To go back, assign an earlier `position`.
    """

    def __init__(self, text: str, settings: Settings) -> None:
        self.text, self.settings = text, settings
        self.tokens = tokenize(text, settings)
        self.position = 0

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def advance(self) -> Token:
        """Take the next token, whatever it is."""
        if self.at_end:
            raise self.error("the statement ends too soon")
        self.position += 1
        return self.tokens[self.position - 1]

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.tokens) - 1

    def error(self, problem: str) -> SqlError:
        """A syntax error at the next token: `raise cursor.error("expected a name")`."""
        return _syntax_error(problem, self.text, self.peek().start)

    def at(self, *phrases: str) -> bool:
        """Whether any one of the phrases comes next."""
        return any(
            all(self.peek(ahead).keyword == word for ahead, word in enumerate(phrase.split()))
            for phrase in phrases
        )

    def accept(self, *phrases: str) -> str | None:
        """Take the first of the phrases that comes next, whole, and return it."""
        for phrase in phrases:
            if self.at(phrase):
                self.position += len(phrase.split())
                return phrase
        return None

    def expect(self, *phrases: str) -> str:
        phrase = self.accept(*phrases)
        if phrase is None:
            raise self.error("expected " + " or ".join(phrases))
        return phrase

    def expect_end(self) -> None:
        if not self.at_end:
            raise self.error("expected the end of the statement")

    def at_identifier(self) -> bool:
        return self.peek().kind in (TokenKind.WORD, TokenKind.QUOTED)

    def identifier(self) -> str:
        if not self.at_identifier():
            raise self.error("expected a name")
        return self.advance().value

    def name_or_string(self) -> str:
        """As character sets, users and engines may be written."""
        return self.advance().value if self.peek().kind is TokenKind.STRING else self.identifier()

    def table_name(self) -> TableName:
        name = self.identifier()
        return TableName(name, self.identifier()) if self.accept(".") else TableName(None, name)

    def string(self) -> str:
        """Adjacent strings are one. A character set may introduce it."""
        if self.peek().keyword.startswith("_") and self.peek(1).kind is TokenKind.STRING:
            self.position += 1
        if self.peek().kind is not TokenKind.STRING:
            raise self.error("expected a string")
        pieces = []
        while self.peek().kind is TokenKind.STRING:
            pieces.append(self.advance().value)
        return "".join(pieces)

    def number(self) -> int:
        """A whole number with no sign."""
        token = self.peek()
        whole = token.kind is TokenKind.NUMBER and token.value.isdigit()
        if not whole or len(token.value) > MAX_INTEGER_DIGITS:
            raise self.error("expected a whole number")
        return int(self.advance().value)

    def separated(self, item: Callable[[], T]) -> tuple[T, ...]:
        """One or more items, with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return tuple(items)

    def parenthesized(self, item: Callable[[], T]) -> tuple[T, ...]:
        self.expect("(")
        items = self.separated(item)
        self.expect(")")
        return items

    def expression(self, *stops: str) -> str:
        """The text up to a comma, `)` or one of the phrases, outside parentheses, or the end."""
        first, depth = self.position, 0
        while not self.at_end and (depth or not self.at(",", ")", *stops)):
            keyword = self.advance().keyword
            depth += (keyword == "(") - (keyword == ")")
        if depth or self.position == first:
            raise self.error("expected )" if depth else "expected an expression")
        return self.text_since(first)

    def parenthesized_text(self) -> str:
        """The text between a pair of parentheses."""
        self.expect("(")
        first = self.position
        self.separated(self.expression)
        text = self.text_since(first)
        self.expect(")")
        return text

    def rest(self) -> str:
        """Take all that is left, which must be something."""
        first = self.position
        self.advance()
        self.position = len(self.tokens) - 1
        return self.text_since(first)

    def text_since(self, position: int) -> str:
        """The text of the tokens taken since the cursor was at `position`."""
        return self.text[self.tokens[position].start : self.tokens[self.position - 1].end]

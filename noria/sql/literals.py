"""Splits a statement's bytes into its literals and the text between them, without parsing it.

A whole `IN (1, 2)`, and a whole `VALUES (1), (2)`, count as one literal. Among several rows
there may be DEFAULT and calls such as NOW(), which would otherwise send them all to the parser.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from itertools import islice, pairwise

from noria.errors import SYNTAX
from noria.errors.queries import TOO_LONG
from noria.values.settings import Settings
from noria.values.text.collations import CHARSETS
from noria.values.text.text_codecs import LONG_CHARACTERS

MAX_LITERALS = 250_000

_LETTER = r"[\w$\x80-\xff]"
_LINE_COMMENT = r"(?:\#|--(?=[\x00-\x20]|\Z))[^\n]*+"
_HINT = r"/\*\+.*?(?:\*/|\Z)"
# Versions up to 8.4.99 are run. What follows a later one is an ordinary comment.
_VERSION_MARK = r"/\*!(?:(?:[0-7]\d{4}|80[0-4]\d\d)(?!\d)|(?!\d{5}))"
_NUMBER = rf"(?:\d++(?!{_LETTER}|\.)|(?:\d++\.\d*+|\.\d++)(?:e[-+]?\d++)?|\d++e[-+]?\d++)"
_PLAIN_VALUE = r"(?-i:[0-9]++(?:\.[0-9]++)?+|'[^'\\]*+'|NULL)"
_PLAIN_ITEM, _PLAIN_ROW = rf"{_PLAIN_VALUE}(?=[,)])", rf"\({_PLAIN_VALUE}(?:,{_PLAIN_VALUE})*+\)"
"""Most of a dump. Trying these first saves trying each other kind of literal."""
_ROW_EXPRESSION = (
    r"(?:(?:now|sysdate|curdate|curtime|uuid|rand|unix_timestamp)\(\d?\)|default"
    r"|(?:(?:current|utc)_(?:timestamp|time|date)|localtimestamp|localtime)(?:\(\d?\))?)"
)
_KEY_PART = r"value\s*+\(\s*+\d++\s*+\)\s*+(?:\)|asc|desc)"
"""The prefix of a column that is named `value`, as in KEY (value(191))."""
_BITS = rf"(?:x'[^']*+'|b'[^']*+'|(?-i:0x)[0-9a-f]++(?!{_LETTER})|(?-i:0b)[01]++(?!{_LETTER}))"


def _compile(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode(), re.IGNORECASE | re.DOTALL)


def _one_of(others: str, long: str) -> str:
    """A character: one of several bytes, taken whole, or else one of these bytes."""
    return f"(?:{long}|{others})" if long else others


def _quoted(quote: str, long: str, escapes: bool) -> str:
    if escapes:
        plain = _one_of(rf"[^{quote}\\]", long)
        return rf"(?-i:{quote}{plain}*+(?:(?:\\.|{quote}{quote}){plain}*+)*+{quote})"
    return rf"(?:{quote}{_one_of(f'[^{quote}]', long)}*+{quote})++"


def _bracketed(item: str) -> str:
    return rf"\(\s*+{item}\s*+(?:,\s*+{item}\s*+)*+\)"


class Splitter:
    """The patterns for one way of quoting. All are possessive, so that matching is linear."""

    def __init__(self, escapes: bool, ansi_quotes: bool, long: str) -> None:
        """`long` matches the characters whose later bytes may look like ASCII, if there are any."""
        self.escapes, self.has_long_characters = escapes, bool(long)
        string, name = _quoted("'", long, escapes), _quoted("`", long, escapes=False)
        if ansi_quotes:
            name += "|" + _quoted('"', long, escapes=False)
        else:
            string += "|" + _quoted('"', long, escapes)
        letter, in_variable = _one_of(_LETTER, long), _one_of(r"[\w$.\x80-\xff]", long)
        word = rf"{letter}++(?:\.{letter}++)*+"
        strings = rf"(?:{string})(?:\s*+(?:{string}))*+"
        introducer = "_(?:" + "|".join(sorted({*CHARSETS, "utf8", "binary"})) + rf")(?!{_LETTER})"
        introduced = rf"n(?='){strings}|{introducer}\s*+(?:{strings}|{_BITS})"
        single = rf"{_NUMBER}|{strings}|\?|{_BITS}|{introduced}"
        item = rf"(?>{_PLAIN_ITEM}|{single}|-{_NUMBER}|null|true|false)"
        # Text that names its character set has a collation of its own, which a list cannot keep.
        candidate = rf"(?!n'|_(?!binary)){item}"
        row, candidates = _bracketed(item), _bracketed(candidate)
        rows = rf"(?!{_KEY_PART})values?\s*+{row}(?:,\n?+{_PLAIN_ROW}|\s*+,\s*+{row})*+(?!\s*+,)"
        cell = rf"(?>{_PLAIN_ITEM}|{_ROW_EXPRESSION}|{item})"
        rows += rf"|values?\s*+{_bracketed(cell)}(?:\s*+,\s*+{_bracketed(cell)})++(?!\s*+,)"
        literal = rf"{single}|in\s*+{candidates}|{rows}"
        comment = rf"/\*(?!\+)|{_LINE_COMMENT}"
        text = (
            r"[^\w$\x80-\xff'\"`#/.?@-]++"
            # No literal starts with one of these letters, which spares most words the lookahead.
            rf"|(?=[ac-hj-mo-uwyz]){word}"
            rf"|(?:{name})(?:\.{word})?|@(?:{in_variable}++|{string})?|{_HINT}"
            rf"|(?!{literal}|{comment})(?:{word}|['\"`].*+|.)"
        )
        self._pieces = _compile(rf"((?:{text})*+)(?:({literal})|\Z|(.).*+)")
        quoted = _one_of(rf"{string}|{name}|['\"`].*+", long)
        self._comments = _compile(
            rf"({quoted}|{_HINT})|({_VERSION_MARK})|(\*/(?!\*))"
            rf"|/\*.*?\*/|{_LINE_COMMENT}|(/\*.*+)"
            # A space in a comment's place would turn two minus signs before it into a comment.
            r"|(-)(?=-(?:/\*|\*/|\#|--(?:[\x00-\x20]|\Z)))"
        )
        self._marks = _compile(rf"{quoted}|{_VERSION_MARK}|/\*.*?(?:\*/|\Z)|{_LINE_COMMENT}|([;?])")
        self.items_and_ends = _compile(rf"[(,\s]*+(\)|{cell})")
        self.strings = _compile(string)
        kept = f"|{long}" if long else ""  # a character of several bytes stays as it is
        self.escape_sequences = {
            quote.encode(): _compile(rf"(\\.|{quote}{quote}{kept})") for quote in "'\""
        }

    def split(self, sql: bytes) -> tuple[tuple[bytes, ...], Sequence[bytes]]:
        """The texts, and the literals between them, of which there is one fewer."""
        pieces = self._pieces.findall(sql) if len(sql) <= MAX_LITERALS else self._few_pieces(sql)
        texts, literals, comments = zip(*pieces, strict=True)
        if any(comments):
            if (stripped := self.strip_comments(sql)) == sql:  # as after x'\', which is no string
                raise SYNTAX("a quote is out of place", "'", 1)
            return self.split(stripped)
        count = literals.index(b"")
        return texts[: count + 1], literals[:count]

    def _few_pieces(self, sql: bytes) -> list[tuple[bytes, ...]]:
        matches = islice(self._pieces.finditer(sql), MAX_LITERALS + 1)
        pieces = [match.groups(b"") for match in matches]
        if pieces[-1][1]:
            raise TOO_LONG(MAX_LITERALS, "literals outside lists")
        return pieces

    def split_at(self, mark: bytes, sql: bytes) -> list[bytes]:
        """At each `;`, or each `?`, outside quotes and comments. A versioned comment is code."""
        cuts = [match.start() for match in self._marks.finditer(sql) if match[1] == mark]
        return [sql[start + 1 : end] for start, end in pairwise([-1, *cuts, len(sql)])]

    def strip_comments(self, sql: bytes) -> bytes:
        """Versioned comments are unwrapped, and optimizer hints are kept."""
        unwrapping = False

        def replace(match: re.Match[bytes]) -> bytes:
            nonlocal unwrapping
            kept, opening, closing, unclosed, minus = match.groups()
            if minus:
                return b"- "
            if unclosed:
                raise SYNTAX(
                    "a comment is not closed", "/*", sql.count(b"\n", 0, match.start()) + 1
                )
            if kept or (closing and not unwrapping):
                return match[0]
            if opening or closing:
                unwrapping = not closing
            return b" " + b"\n" * match[0].count(b"\n")

        stripped = self._comments.sub(replace, sql)
        if unwrapping:
            raise SYNTAX("a comment is not closed", "/*!", 1)
        return stripped

    def with_comments(self, sql: bytes, ending: bytes) -> bytes:
        """The end of a statement as it was written, given that end without its comments."""
        unwrapped = self._comments.sub(lambda m: b" " if m[2] or m[3] else m[0], sql)
        blanked = self._comments.sub(
            lambda m: m[0] if m[1] or m[5] else b" " * len(m[0]), unwrapped
        )
        end, wanted = len(blanked.rstrip(b"; \t\n\r\f\v")), len(b"".join(ending.split()))
        # The shortest ending that has as many bytes outside spaces and comments.
        length = bisect_left(
            range(end + 1), wanted, key=lambda n: len(b"".join(blanked[end - n : end].split()))
        )
        return unwrapped[end - length : end]


_splitter = cache(Splitter)


def splitter_for(settings: Settings) -> Splitter:
    mode, long = settings.sql_mode, LONG_CHARACTERS.get(settings.client_charset, b"").decode()
    return _splitter("NO_BACKSLASH_ESCAPES" not in mode, "ANSI_QUOTES" in mode, long)


def split_statements(sql: bytes, settings: Settings | None = None) -> list[bytes]:
    """The statements between semicolons. Blanks at the end are none."""
    statements = splitter_for(settings or Settings()).split_at(b";", sql)
    while len(statements) > 1 and not statements[-1].strip():
        statements.pop()
    return statements

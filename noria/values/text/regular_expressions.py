"""MySQL's regular expressions, which are ICU's, in the dialect of the `regex` package."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from noria.errors import functions as errors

if TYPE_CHECKING:
    from regex import Pattern

MAX_SIZE = 100_000
"""Of a pattern with its counted repeats written out, which is what compiling it does."""

_TOKEN = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|\Z)|\\x\{(?P<code>[0-9a-fA-F]{1,6})\}|\\[pPN]\{[^}]{0,80}\}"
    r"|\\k<(?P<name>\w{1,80})>|\\.|\[\^?\]?|\{(?P<count>\d{1,9})(?:,\d*)?\}|.",
    re.DOTALL,
)
_LINE_ENDS = r"\n-\r\x85\u2028\u2029"
_SPELLINGS = {r"\z": r"\Z", r"\Z": "(?-m:$)", r"\e": r"\x1b", r"\H": r"[^\h]"}
_SPELLINGS |= {r"\v": f"[{_LINE_ENDS}]", r"\V": f"[^{_LINE_ENDS}]"}
_BOUNDARIES = (r"\b", r"\B")
_REPLACEMENT = re.compile(r"\\(.?)|\$(\d)(\d?)|\$\{(\w+)\}|(\$)|([^\\$]+)", re.DOTALL)


def _translate(pattern: str) -> str:
    if len(pattern) > MAX_SIZE:
        raise errors.REGEXP_TOO_BIG()
    if "[[:<:]]" in pattern or "[[:>:]]" in pattern:  # MySQL 5's word boundaries, which ICU lacks
        raise errors.REGEXP_ARGUMENT()
    parts, group_sizes, last_size, brackets = [], [0], 0, 0
    for token in _TOKEN.finditer(pattern):
        text = token[0]
        if token["quoted"] is not None:
            text = re.escape(token["quoted"])
        elif token["code"] or token["name"]:
            text = rf"\U{token['code']:0>8}" if token["code"] else f"(?P={token['name']})"
        elif text in _BOUNDARIES and not brackets:
            text = f"(?-w:{text})"  # the WORD flag is wanted only for its line ends
        parts.append(_SPELLINGS.get(text, text))
        if brackets or text.startswith("["):
            brackets += text.startswith("[") - (text == "]")
            last_size = 1
        elif text == "(":
            group_sizes.append(0)
            continue
        elif text == ")":
            if len(group_sizes) == 1:
                raise errors.REGEXP_PARENTHESES()
            last_size = group_sizes.pop()
        elif token["count"] or text == "+":
            group_sizes[-1] -= last_size
            last_size *= int(token["count"] or 1) + 1
        else:
            last_size = 1
        group_sizes[-1] += last_size
        if group_sizes[-1] > MAX_SIZE:
            raise errors.REGEXP_TOO_BIG()
    if brackets or len(group_sizes) > 1:
        raise errors.REGEXP_BRACKET() if brackets else errors.REGEXP_PARENTHESES()
    return "".join(parts).replace("[:punct:]", r"[\p{P}]")


@lru_cache(maxsize=128)
def compile_pattern(pattern: str, flags: str) -> "Pattern[str]":
    """Of the flags c and i, the last decides whether case matters."""
    import regex  # slow to import

    if not pattern:
        raise errors.REGEXP_ARGUMENT()
    if flags.strip("cimnu"):
        raise errors.REGEXP_FLAG()
    options = regex.VERSION1
    options |= 0 if "u" in flags else regex.WORD  # CR and CRLF end lines too
    options |= regex.IGNORECASE if flags.rfind("i") > flags.rfind("c") else 0
    options |= (regex.MULTILINE if "m" in flags else 0) | (regex.DOTALL if "n" in flags else 0)
    try:
        return regex.compile(_translate(pattern), options, cache_pattern=False)
    except RecursionError:
        raise errors.REGEXP_TOO_BIG() from None
    except (regex.error, ValueError, KeyError) as error:
        raise errors.REGEXP_SYNTAX(error) from None


@lru_cache(maxsize=128)
def parse_replacement(text: str, pattern: "Pattern[str]") -> tuple[str | int, ...]:
    """Literal text and the numbers of groups."""
    pieces: list[str | int] = []
    for escaped, digit, following, name, lone_dollar, plain in _REPLACEMENT.findall(text):
        if lone_dollar or (name and name not in pattern.groupindex):
            raise errors.REGEXP_GROUP_NAME()
        if name:
            pieces.append(pattern.groupindex[name])
        elif not digit:
            pieces.append(escaped + plain)
        elif int(digit + following) <= pattern.groups:
            pieces.append(int(digit + following))
        elif int(digit) <= pattern.groups:
            pieces += [int(digit), following]
        else:
            raise errors.REGEXP_INDEX()
    return tuple(pieces)

"""LIKE patterns. Matching never backtracks past a `%`, and compares one character at a time."""

import enum
import re
from collections.abc import Callable
from functools import cache, lru_cache

from noria.values.expressions import Call
from noria.values.text.collations import COLLATIONS
from noria.values.text.weights import ASCII_ORDER, LazyTable


class Wildcard(enum.Enum):
    ONE = "_"
    ANY = "%"


def escape_of(like: Call) -> str:
    return str(like.options[0]) if like.options and like.options[0] is not None else "\\"


def pattern_text(pattern: str | bytes) -> str:
    """A binary string is matched as text with one character for each byte."""
    return pattern if isinstance(pattern, str) else pattern.decode("latin-1")


def parse_pattern(pattern: str, escape: str) -> list[str | Wildcard]:
    parts: list[str | Wildcard] = []
    characters = iter(pattern)
    for character in characters:
        if character == escape and escape != "%":
            parts.append(next(characters, character))
        else:
            parts.append(Wildcard(character) if character in "%_" else character)
    return parts


def literal_prefix(pattern: str, escape: str) -> str:
    prefix = []
    for part in parse_pattern(pattern, escape):
        if isinstance(part, Wildcard):
            break
        prefix.append(part)
    return "".join(prefix)


def matcher(pattern: str | bytes, escape: str, collation: str | None) -> Callable[[str], object]:
    """What tests a string, which is bytes if there is no collation."""
    build = _remembered_matcher if len(pattern) <= 256 else _matcher
    return build(pattern_text(pattern), escape, collation)


def _matcher(pattern: str, escape: str, collation: str | None) -> Callable[[str], object]:
    fold = _folder(collation) if collation else str
    parts = parse_pattern(pattern, escape)
    test = _test([part if isinstance(part, Wildcard) else fold(part) for part in parts])
    prepare = fold if collation else pattern_text
    return lambda text: test(prepare(text))


_remembered_matcher = lru_cache(maxsize=256)(_matcher)


def _test(parts: list[str | Wildcard]) -> Callable[[str], object]:
    segments: list[list[str | Wildcard]] = [[]]
    for part in parts:
        if part is Wildcard.ANY:
            segments.append([])
        else:
            segments[-1].append(part)
    if Wildcard.ONE not in parts:
        # Compiling a regular expression costs more than most queries.
        match ["".join(map(str, segment)) for segment in segments]:
            case [whole]:
                return lambda text: text == whole
            case [start, ""]:
                return lambda text: text.startswith(start)
            case ["", end]:
                return lambda text: text.endswith(end)
            case ["", middle, ""]:
                return lambda text: middle in text
    first, *others = [
        "".join([re.escape(part) if isinstance(part, str) else "." for part in segment])
        for segment in segments
    ]
    rest = [f"(?>.*?{segment})" for segment in others[:-1]] + [f".*{last}" for last in others[-1:]]
    return re.compile(first + "".join(rest), re.DOTALL).fullmatch


@cache
def _folder(collation: str) -> Callable[[str], str]:
    """What replaces each character with the one that stands for all that equal it."""
    if collation.endswith("_bin"):
        return str
    key = COLLATIONS[collation].key
    fold_ascii = str.lower if collation.endswith("_ci") else str
    representatives = {key(each): fold_ascii(each) for each in ASCII_ORDER + ASCII_ORDER.upper()}

    def representative(code: int) -> str:
        character = chr(code)
        if character.isascii():
            return fold_ascii(character)
        return representatives.setdefault(key(character), character)

    table = LazyTable(representative)
    return lambda text: fold_ascii(text) if text.isascii() else text.translate(table)

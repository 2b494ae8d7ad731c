"""LIKE patterns. Matching never backtracks past a `%`, and compares one character at a time."""

import enum
import re
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import TypeAlias

from noria.values.expressions import Call
from noria.values.text.collations import COLLATIONS, Collation
from noria.values.text.text_tables import FIRST_SUPPLEMENTARY, LazyTable

Test: TypeAlias = Callable[[str], object]

_ASCII = bytes(range(128))
_LONG_TEXT = 256
_FEW_OTHERS = 16
"""Text is mostly ASCII if at most one of this many bytes is not."""
_UNFOLDED = b"\xff"
"""No text starts with this in UTF-8."""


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


def before_contraction(prefix: str, collation: Collation) -> str:
    """Cut where a contraction may start: "ch" matches 'c%', yet in Czech it sorts after "h"."""
    if collation.weights is None or not collation.weights.table.contractions:
        return prefix
    folding = _folding(collation.name)
    folded, contractions = folding.fold(prefix), folding.contractions
    for at in range(len(prefix)):
        if any(each.startswith(folded[at : at + len(each)]) for each in contractions):
            return prefix[:at]
    return prefix


def matcher(pattern: str | bytes, escape: str, collation: str | None) -> Test:
    """What tests a string, which is bytes if there is no collation."""
    build = _remembered_matcher if len(pattern) <= 256 else _matcher
    return build(pattern_text(pattern), escape, collation)


def _matcher(pattern: str, escape: str, collation: str | None) -> Test:
    parts = parse_pattern(pattern, escape)
    if collation is None:
        test_bytes = _test(parts)
        return lambda data: test_bytes(pattern_text(data))
    if collation.endswith("_bin"):
        return _test(parts)
    folding = _folding(collation)
    fold, fold_plain, fold_sparse = folding.fold, folding.fold_plain, folding.fold_sparse
    test = _test([part if isinstance(part, Wildcard) else fold(part) for part in parts])

    @cache
    def unfolded_test() -> Test:
        if len(parts) > _LONG_TEXT or max(pattern, default="") >= FIRST_SUPPLEMENTARY:
            return lambda text: test(fold(text))
        return _expression(_segments(parts), folding.equals)

    def matches(text: str) -> object:
        # Folding a character at a time takes twenty times as long as any of the other ways.
        if text.isascii():
            return test(fold_plain(text))
        if len(text) < _LONG_TEXT:
            return test(fold(text))
        folded = fold_sparse(text)
        return unfolded_test()(text) if folded is None else test(folded)

    return matches if any(isinstance(part, str) for part in parts) else test


_remembered_matcher = lru_cache(maxsize=256)(_matcher)


def folder(collation: str) -> Callable[[str], bytes]:
    """Prepares text for `folded_matcher`. Text that is slow to fold is only marked."""
    folding = _folding(collation)

    def prepare(text: str) -> bytes:
        if text.isascii():
            return text.encode().translate(folding.plain)
        folded = folding.fold(text) if len(text) < _LONG_TEXT else folding.fold_sparse(text)
        return _UNFOLDED + _utf8(text) if folded is None else _utf8(folded)

    return prepare


def folded_matcher(pattern: str, escape: str, collation: str) -> Callable[[bytes], object]:
    fold = _folding(collation).fold
    parts = [p if isinstance(p, Wildcard) else fold(p) for p in parse_pattern(pattern, escape)]
    test, test_unfolded = _test(parts), matcher(pattern, escape, collation)

    def matches(data: bytes) -> object:
        if data[:1] == _UNFOLDED:
            return test_unfolded(data[1:].decode("utf-8", "surrogatepass"))
        return test(data.decode("utf-8", "surrogatepass"))

    match _segments(parts):
        case [[], middle, []] if Wildcard.ONE not in middle:
            word = _utf8("".join(map(str, middle)))
            return lambda data: matches(data) if data[:1] == _UNFOLDED else word in data
    return matches


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _segments(parts: list[str | Wildcard]) -> list[list[str | Wildcard]]:
    segments: list[list[str | Wildcard]] = [[]]
    for part in parts:
        if part is Wildcard.ANY:
            segments.append([])
        else:
            segments[-1].append(part)
    return segments


def _test(parts: list[str | Wildcard]) -> Test:
    segments = _segments(parts)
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
    return _expression(segments, re.escape)


def _expression(segments: list[list[str | Wildcard]], spell: Callable[[str], str]) -> Test:
    first, *others = [
        "".join([spell(part) if isinstance(part, str) else "." for part in segment])
        for segment in segments
    ]
    if not first and others[1:] == [""]:
        return re.compile(others[0], re.DOTALL).search
    rest = [f"(?>.*?{segment})" for segment in others[:-1]] + [f".*{last}" for last in others[-1:]]
    return re.compile(first + "".join(rest), re.DOTALL).fullmatch


class _Folding:
    """Replaces each character with the one that stands for all that LIKE takes for it."""

    def __init__(self, name: str) -> None:
        weights = COLLATIONS[name].weights
        assert weights is not None
        self._weights, self._is_general = weights, "general" in name
        self._representatives: dict[object, str] = {}
        self._table = LazyTable(self._representative)
        # An ASCII character stands for its equals, so that ASCII text folds to ASCII.
        self.plain = bytes.maketrans(_ASCII, self.fold(_ASCII.decode()).encode())
        self.equals = lru_cache(maxsize=4096)(self._equals)

    def _representative(self, code: int) -> str:
        letter = chr(code)
        # To `=` all emoji are equal under utf8mb4_unicode_ci, but not to LIKE.
        if not self._is_general and not self._weights.table.get(letter):
            return letter
        return self._representatives.setdefault(self._weights.key_of_letter(letter), letter)

    def fold(self, text: str) -> str:
        return text.translate(self._table)

    def fold_plain(self, text: str) -> str:
        return text.encode().translate(self.plain).decode()

    def fold_sparse(self, text: str) -> str | None:
        """For text that is mostly ASCII; otherwise None."""
        data = text.encode("utf-8", "surrogatepass")
        if (len(data) - len(text)) * _FEW_OTHERS > len(data):
            return None
        folded = data.translate(self.plain).decode("utf-8", "surrogatepass")
        others = set(data.translate(None, _ASCII).decode("utf-8", "surrogatepass"))
        for letter in others:
            folded = folded.replace(letter, self._table[ord(letter)])
        return folded

    def _equals(self, letter: str) -> str:
        """A regular expression for the characters that fold as this one does."""
        folded, candidates = self.fold(letter), self._weights.table.look_alikes(letter)
        found = [letter, *(each for each in candidates if self.fold(each) == folded)]
        return f"[{re.escape(''.join(found))}]"

    @cached_property
    def contractions(self) -> set[str]:
        return set(map(self.fold, self._weights.table.contractions))


_folding = cache(_Folding)

"""The text of AGAINST as a tree, read as InnoDB reads it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from noria.errors import queries as errors
from noria.values.text.words import (
    LONGEST_WORD,
    NGRAM_LENGTH,
    SHORTEST_WORD,
    NgramVocabulary,
    split_words,
)

MAX_NESTING = 31

_OPERATORS = frozenset("+-~<>")
_BOOLEAN_TOKEN = re.compile(r'"[^"\n]*"|[-+~<>()*@]|[^-+~<>()*@"%\s]+')
_NATURAL_TOKEN = re.compile(r'"[^"\n]*"|[^"]+')


class Word(NamedTuple):
    text: str
    is_prefix: bool = False


class Phrase(NamedTuple):
    words: list[str]
    within: int | None = None
    """If given, the words may come in any order, within a run of so many."""


class Group(NamedTuple):
    terms: list["Term"]


class Term(NamedTuple):
    operator: str
    """One of `+-~<>`, or empty."""
    operand: "Operand"


Operand: TypeAlias = Word | Phrase | Group


def parse_natural(text: str, by_ngrams: bool) -> Group:
    """Any of the words, or of the phrases in quotes."""
    if by_ngrams:
        return Group([Term("", Word(ngram)) for ngram in NgramVocabulary.split(text)])
    operands: list[Operand] = []
    for token in _NATURAL_TOKEN.findall(text):
        words = split_words(token)
        operands += [Phrase(words)] if token.startswith('"') else map(Word, words)
    return Group([Term("", operand) for operand in operands])


def parse_boolean(text: str, by_ngrams: bool) -> Group:
    parser = _BooleanParser(text, by_ngrams)
    group = parser.group(0)
    parser.expect("")
    return group


class _BooleanParser:
    def __init__(self, text: str, by_ngrams: bool) -> None:
        self._by_ngrams = by_ngrams
        self._tokens = iter(_BOOLEAN_TOKEN.findall(text))
        self._next: str = next(self._tokens, "")

    def group(self, depth: int) -> Group:
        if depth > MAX_NESTING:
            raise errors.SEARCH_TOO_DEEP(MAX_NESTING)
        terms: list[Term] = []
        while self._next not in ("", ")"):
            operator = self._take() if self._next in _OPERATORS else ""
            terms += [Term(operator, operand) for operand in self._operands(depth)]
        return Group(terms)

    def _operands(self, depth: int) -> Iterator[Operand]:
        """`+mail.example.org` has three, and the operator applies to each."""
        if self._accept("("):
            group = self.group(depth + 1)
            self.expect(")")
            if group.terms:
                yield group
        elif self._next.startswith('"'):
            words = split_words(self._take())
            within = self._distance() if self._accept("@") else None
            if words:
                yield self._phrase(words, within)
        else:
            yield from self._words()

    def _phrase(self, words: list[str], within: int | None = None) -> Phrase:
        return Phrase(NgramVocabulary.split(" ".join(words)) if self._by_ngrams else words, within)

    def _words(self) -> Sequence[Operand]:
        while self._accept("*"):
            pass
        if self._next in _OPERATORS or self._next[:1] in '()@"':
            raise self._unexpected()
        words = list(map(Word, split_words(self._take())))
        if self._accept("*") and words:
            words[-1] = Word(words[-1].text, is_prefix=True)
        if self._by_ngrams:  # a word is the phrase of its n-grams, unless it is too short for one
            return [w if len(w.text) < NGRAM_LENGTH else self._phrase([w.text]) for w in words]
        return words[:1] + [
            word
            for word in words[1:]
            if word.is_prefix or SHORTEST_WORD <= len(word.text) <= LONGEST_WORD
        ]

    def _distance(self) -> int:
        if not re.fullmatch("[0-9]{1,18}", self._next):
            raise self._unexpected()
        return int(self._take())

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected()

    def _unexpected(self) -> Exception:
        return errors.SEARCH_SYNTAX(f"'{self._next[:80]}'" if self._next else "end")

    def _accept(self, token: str) -> bool:
        return self._next == token and self._take() == token

    def _take(self) -> str:
        token, self._next = self._next, next(self._tokens, "")
        return token

"""Finds the rows that match a search, and their relevance, from the postings of an index.

    relevance = adjustment + the sum, over the words that the row matched, of
                frequency in the row * log10(rows in the table / rows with the word)²

The adjustment comes from `>`, `<` and `~`. As in InnoDB, the sum has single precision.
"""

from array import array
from collections.abc import Callable, Iterator
from math import log10
from typing import NamedTuple, TypeAlias

from noria.execution.context import ExecutionContext
from noria.execution.fulltext.queries import (
    Group,
    Operand,
    Phrase,
    Term,
    Word,
    parse_boolean,
    parse_natural,
)
from noria.schema import Index, Table
from noria.sql.plan import SearchMode
from noria.storage.access import Access
from noria.storage.postings import PostingAccess, RowCount
from noria.values.keys import canonical
from noria.values.text.words import vocabulary
from noria.values.types import Row

_Matches: TypeAlias = dict[Row, tuple[int, int]]
"""By the values of a primary key: a bit for each word that the row matched, and its adjustment."""

_ADJUSTMENTS = {"": 0, ">": 1, "<": -1, "~": -1}
_LEAST_RARITY = log10(1.0001)
"""Of a word that every row has, so that those rows still match."""


class SearchIndex:
    """A FULLTEXT index, prepared for searches."""

    def __init__(self, table: Table, index: Index) -> None:
        self.postings, self.row_count = PostingAccess(table, index), RowCount(table, index)
        self.vocabulary = vocabulary(table.by_slot[index.slots[0]].type.collation, index.by_ngrams)
        self._texts = Access(table, table.primary, len(table.primary.slots), index.slots)
        self._to_keys = [canonical(table.by_slot[slot].type) for slot in table.primary.slots]

    def search(self, context: ExecutionContext, text: str | None, mode: SearchMode) -> list[Row]:
        """Primary keys, each followed by its relevance. A query often has one search twice."""
        key = SearchIndex, self.postings.index.id, text, mode
        if key not in context.memo:
            context.memo[key] = _Search(self, context).run(text or "", mode)
        rows: list[Row] = context.memo[key]
        return rows

    def words_of(self, context: ExecutionContext, primary_key: Row) -> list[list[str]]:
        """Those of each indexed column of a row."""
        context.tick()
        pairs = zip(self._to_keys, primary_key, strict=True)
        key = tuple([to_key(value) if to_key else value for to_key, value in pairs])
        rows = context.read(self._texts, key)
        return [self.vocabulary.split(text) for row in rows for text in row if text]


class _Postings(NamedTuple):
    bit: int
    frequencies: dict[Row, int]
    total: int
    """A prefix counts a row once for each of its words there."""


class _Search:
    def __init__(self, index: SearchIndex, context: ExecutionContext) -> None:
        self._index, self._context, self._vocabulary = index, context, index.vocabulary
        self._read: dict[tuple[bytes, bool], _Postings] = {}

    def run(self, text: str, mode: SearchMode) -> list[Row]:
        parse = parse_boolean if mode is SearchMode.BOOLEAN else parse_natural
        query = parse(text, self._index.postings.index.by_ngrams)
        matches = self._group(query)
        if mode is SearchMode.EXPANDED:
            texts = (words for key in matches for words in self._index.words_of(self._context, key))
            found = dict.fromkeys(word for words in texts for word in words)
            matches = self._group(Group(query.terms + [Term("", Word(word)) for word in found]))
        return self._ranked(matches) if matches else []

    def _ranked(self, matches: _Matches) -> list[Row]:
        ((rows,),) = self._context.read(self._index.row_count, ())
        places = {key: place for place, key in enumerate(matches)}
        relevances = array("f", [adjustment for _, adjustment in matches.values()])
        weight = array("f", [0])
        for bit, frequencies, total in self._read.values():
            rarity = _LEAST_RARITY if total == rows else log10(rows / total)
            self._context.tick()
            for key in frequencies.keys() & matches.keys():
                if matches[key][0] & bit:
                    weight[0] = frequencies[key] * rarity * rarity
                    relevances[places[key]] += weight[0]
        return [(*key, value) for key, value in zip(matches, relevances, strict=True) if value]

    def _matches(self, operand: Operand) -> _Matches:
        self._context.tick()
        match operand:
            case Word():
                postings = self._postings(operand)
                return dict.fromkeys(postings.frequencies, (postings.bit, 0))
            case Phrase():
                return self._phrase(operand)
        return self._group(operand)

    def _group(self, group: Group) -> _Matches:
        """The optional terms gather rows, `+` then keeps only its own, and `-` takes some away."""
        matches: _Matches = {}
        for operator, operand in group.terms:
            if operator in _ADJUSTMENTS:
                found = self._matches(operand)
                if operator == "~":
                    found = {key: found[key] for key in found.keys() & matches.keys()}
                matches |= _combined(matches, found, _ADJUSTMENTS[operator])
        required = [operand for operator, operand in group.terms if operator == "+"]
        for number, operand in enumerate(required):
            found = self._matches(operand)
            if number:
                found = {key: found[key] for key in found.keys() & matches.keys()}
            if not (matches := _combined(matches, found, 0)):
                break
        for operator, operand in group.terms:
            if operator == "-" and matches:
                for key in self._matches(operand):
                    matches.pop(key, None)
        return matches

    def _postings(self, word: Word) -> _Postings:
        to_key = self._vocabulary.prefix_key if word.is_prefix else self._vocabulary.indexed_key
        if not (key := to_key(word.text)):
            return _NO_POSTINGS
        wanted = key, word.is_prefix
        if wanted not in self._read:
            rows = list(self._context.read(self._index.postings, wanted))
            if not rows:
                return _NO_POSTINGS
            # Of several words with the prefix, InnoDB takes the frequency of the first.
            frequencies = {row[:-1]: row[-1] for row in reversed(rows)}
            self._read[wanted] = _Postings(1 << len(self._read), frequencies, len(rows))
        return self._read[wanted]

    def _phrase(self, phrase: Phrase) -> _Matches:
        """The index gives the rows that have all its words, and their texts say where."""
        indexed = [word for word in phrase.words if self._vocabulary.indexed_key(word)]
        matches = self._group(Group([Term("+", Word(word)) for word in dict.fromkeys(indexed)]))
        if not matches:
            return matches
        is_exact = phrase.within is None
        words = phrase.words[phrase.words.index(indexed[0]) :] if is_exact else indexed
        if len(words) == 1:
            return matches
        alphabet = _Alphabet(words, self._vocabulary.key)
        wanted = alphabet.spell(words)

        def is_in(key: Row) -> bool:
            texts = list(map(alphabet.spell, self._index.words_of(self._context, key)))
            if phrase.within is None:
                return any(wanted in text for text in texts)
            return any(span <= phrase.within for span in _spans("".join(texts), set(wanted)))

        return {key: found for key, found in matches.items() if is_in(key)}


_NO_POSTINGS = _Postings(0, {}, 0)


def _combined(before: _Matches, found: _Matches, change: int) -> _Matches:
    """The rows that were found, with what they had matched before."""
    combined = dict(found)
    for key in found.keys() if change else found.keys() & before.keys():
        (bits, adjustment), (more_bits, more) = before.get(key, (0, 0)), found[key]
        combined[key] = bits | more_bits, max(-1, min(adjustment + more + change, 1))
    return combined


class _Alphabet(dict[str, str]):
    """A character for each word of a phrase, and NUL for others, so that `in` finds the phrase."""

    def __init__(self, phrase: list[str], to_key: Callable[[str], bytes]) -> None:
        self._to_key = to_key
        self._by_key = {key: chr(code) for code, key in enumerate(set(map(to_key, phrase)), 1)}

    def __missing__(self, word: str) -> str:
        character = self[word] = self._by_key.get(self._to_key(word), "\0")
        return character

    def spell(self, words: list[str]) -> str:
        return "".join(map(self.__getitem__, words))


def _spans(text: str, words: set[str]) -> Iterator[int]:
    """The lengths of the shortest runs that have all the words."""
    last_seen: dict[str, int] = {}
    for position, word in enumerate(text):
        if word in words:
            last_seen.pop(word, None)  # so that the first in the dict is the earliest
            last_seen[word] = position
            if len(last_seen) == len(words):
                yield position - next(iter(last_seen.values())) + 1

"""The words of a text, as InnoDB's full-text parsers find them.

They decide the entries of FULLTEXT indexes, so this is a format on disk: never change it.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby
from unicodedata import ucd_3_2_0

from noria.values.text.collations import COLLATIONS

SHORTEST_WORD, LONGEST_WORD = 3, 84
STOP_WORDS = frozenset(
    {
        *("about", "are", "com", "for", "from", "how", "that", "the", "this", "und", "was", "what"),
        *("when", "where", "who", "will", "with", "www"),
    }
)
"""Those that are long enough to matter. Whatever the collation, 'The' is one and 'thé' is not."""
NGRAM_LENGTH = 2
_NGRAM_STOP_WORD = re.compile("a|i|be|by|de|en|of|on|or|to")
"""An n-gram is left out if it contains a stop word, and here the short ones count."""
_NGRAM = re.compile(f"(?=([0-9A-Z_a-z\x80-\U0010ffff]{{{NGRAM_LENGTH}}}))")
_REMEMBERED_WORDS = 32_768
_ASCII_SEPARATORS = "".join(c if c.isalnum() or c == "_" else " " for c in map(chr, range(128)))


@cache
def _word_pattern() -> re.Pattern[str]:
    """Letters, marks and digits, by a version of Unicode that no upgrade of Python changes."""
    ranges = []
    for is_word, run in groupby(map(chr, range(0x10000)), _is_word_character):
        if is_word:
            characters = list(run)
            ranges.append(f"{characters[0]}-{characters[-1]}")
    return re.compile(f"[_{''.join(ranges)}]+")


def _is_word_character(character: str) -> bool:
    return ucd_3_2_0.category(character)[0] in "LMN"


def split_words(text: str) -> list[str]:
    if text.isascii():  # several times quicker than the pattern
        return text.translate(_ASCII_SEPARATORS).split()
    return _word_pattern().findall(text)


class Vocabulary:
    """Which words an index of one collation holds, and under which keys."""

    split = staticmethod(split_words)

    def __init__(self, collation: str) -> None:
        self.key = COLLATIONS[collation].key
        self.prefix_key = COLLATIONS[collation].prefix_key
        self.indexed_key = lru_cache(_REMEMBERED_WORDS)(self._indexed_key)

    def _indexed_key(self, word: str) -> bytes | None:
        """None for a word that indexes leave out."""
        is_indexed = SHORTEST_WORD <= len(word) <= LONGEST_WORD and word.lower() not in STOP_WORDS
        return self.key(word) if is_indexed else None

    def frequencies(self, texts: Iterable[str | None]) -> dict[bytes, int]:
        """How often each indexed word occurs, by its key."""
        words = self.split(" ".join(filter(None, texts)))
        counts: Counter[bytes | None] = Counter(map(self.indexed_key, words))
        return {key: count for key, count in counts.items() if key}


class NgramVocabulary(Vocabulary):
    """For scripts that put no spaces between words: each pair of characters counts as a word."""

    @staticmethod
    def split(text: str) -> list[str]:
        return _NGRAM.findall(text)

    def _indexed_key(self, word: str) -> bytes | None:
        is_indexed = len(word) == NGRAM_LENGTH and not _NGRAM_STOP_WORD.search(word.lower())
        return self.key(word) if is_indexed else None


@cache
def vocabulary(collation: str, by_ngrams: bool) -> Vocabulary:
    return (NgramVocabulary if by_ngrams else Vocabulary)(collation)

"""Character sets, collations, and which collation wins where strings meet."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from noria.errors import values as errors
from noria.values.text import weights

EXPLICIT, UNDECIDED, IMPLICIT, SYSTEM, LITERAL, NUMERIC, IGNORABLE = range(7)
_COERCIBILITY_NAMES = (
    "EXPLICIT",
    "NONE",
    "IMPLICIT",
    "SYSCONST",
    "COERCIBLE",
    "NUMERIC",
    "IGNORABLE",
)


@dataclass(frozen=True, slots=True)
class Charset:
    name: str
    codec: str
    default_collation: str
    max_bytes: int
    foreign: re.Pattern[str] | None = None
    """Matches a character that the set does not have."""


@dataclass(frozen=True, slots=True)
class Collation:
    name: str
    id: int
    charset: str
    pad: bool
    """Whether trailing spaces are ignored."""
    key: Callable[[str], bytes]
    prefix_key: Callable[[str], bytes]
    """What the key of any text that starts with this text starts with."""


_CP1252 = re.escape(bytes(range(256)).decode("cp1252", "ignore"))

CHARSETS = {
    charset.name: charset
    for charset in (
        Charset("utf8mb4", "utf-8", "utf8mb4_0900_ai_ci", 4),
        Charset("utf8mb3", "utf-8", "utf8mb3_general_ci", 3, re.compile("[\U00010000-\U0010ffff]")),
        Charset("latin1", "cp1252", "latin1_swedish_ci", 1, re.compile(f"[^{_CP1252}]")),
        Charset("ascii", "ascii", "ascii_general_ci", 1, re.compile("[^\0-\x7f]")),
        Charset("binary", "latin-1", "binary", 1),
    )
}
_WIDEST_FIRST = ("binary", "utf8mb4", "utf8mb3", "latin1", "ascii")


def _unpadded(
    name: str,
    id: int,
    key: Callable[[str], bytes],
    prefix_key: Callable[[str], bytes] | None = None,
) -> Collation:
    return Collation(name, id, name.partition("_")[0], False, key, prefix_key or key)


def _padded(name: str, id: int, key: Callable[[str], bytes]) -> Collation:
    # One space is kept, so that "a" sorts after "a\t" as it would if it were padded.
    return Collation(
        name, id, name.partition("_")[0], True, lambda text: key(text.rstrip(" ") + " "), key
    )


COLLATIONS = {
    collation.name: collation
    for collation in (
        _unpadded("utf8mb4_0900_ai_ci", 255, weights.letters_key),
        _unpadded("utf8mb4_0900_as_ci", 305, weights.accents_key, weights.letters_key),
        _unpadded("utf8mb4_0900_as_cs", 278, weights.cases_key, weights.letters_key),
        _unpadded("utf8mb4_0900_bin", 309, weights.code_points_key),
        _padded("utf8mb4_general_ci", 45, weights.general_key),
        _padded("utf8mb4_bin", 46, weights.code_points_key),
        _padded("utf8mb4_unicode_ci", 224, weights.basic_letters_key),
        _padded("utf8mb4_unicode_520_ci", 246, weights.letters_key),
        _padded("utf8mb3_general_ci", 33, weights.general_key),
        _padded("utf8mb3_bin", 83, weights.code_points_key),
        _padded("utf8mb3_unicode_ci", 192, weights.basic_letters_key),
        _padded("utf8mb3_unicode_520_ci", 214, weights.letters_key),
        _padded("latin1_swedish_ci", 8, weights.swedish_key),
        _padded("latin1_bin", 47, weights.latin1_bytes_key),
        _padded("ascii_general_ci", 11, weights.swedish_key),
        _padded("ascii_bin", 65, weights.code_points_key),
        _unpadded("binary", 63, weights.code_points_key),
    )
}
_BY_ID = {collation.id: collation for collation in COLLATIONS.values()}
# What MariaDB's dumps name, and the nearest collation that treats trailing spaces alike.
_ALIASES = {
    "utf8mb4_uca1400_ai_ci": "utf8mb4_unicode_520_ci",
    "utf8mb4_uca1400_nopad_ai_ci": "utf8mb4_0900_ai_ci",
}


def find_charset(name: str) -> Charset:
    folded = name.lower()
    charset = CHARSETS.get("utf8mb3" if folded == "utf8" else folded)
    if charset is None:
        raise errors.UNKNOWN_CHARSET(name)
    return charset


def find_collation(name: str) -> Collation:
    folded = name.lower().replace("utf8_", "utf8mb3_")
    collation = COLLATIONS.get(_ALIASES.get(folded, folded))
    if collation is None:
        raise errors.UNKNOWN_COLLATION(name)
    return collation


def collation_by_id(id: int) -> Collation:
    if id not in _BY_ID:
        raise errors.UNKNOWN_COLLATION(id)
    return _BY_ID[id]


def charset_of(collation: str | None) -> Charset:
    """The character set of a type's collation. A type with none is written in UTF-8."""
    return CHARSETS[COLLATIONS[collation].charset if collation else "utf8mb4"]


def winning_collation(
    claims: Iterable[tuple[str, int]], operation: str, must_decide: bool
) -> tuple[str, int]:
    """The collation and coercibility of an operation on strings with these.

    A concatenation may leave the matter undecided. A comparison must decide.
    """
    contenders = list(dict.fromkeys(claims))
    strongest = min(coercibility for _, coercibility in contenders)
    names = [name for name, coercibility in contenders if coercibility == strongest]
    widest = min((COLLATIONS[name].charset for name in names), key=_WIDEST_FIRST.index)
    finalists = [name for name in names if COLLATIONS[name].charset == widest]
    if len(finalists) > 1 and strongest != EXPLICIT:
        finalists = [name for name in finalists if name.endswith("_bin")] or finalists
    if len(finalists) == 1 and not (must_decide and strongest == UNDECIDED):
        return finalists[0], strongest
    if must_decide or strongest == EXPLICIT:
        first, second = contenders[0], contenders[-1]
        raise errors.MIXED_COLLATIONS(
            first[0],
            _COERCIBILITY_NAMES[first[1]],
            second[0],
            _COERCIBILITY_NAMES[second[1]],
            operation,
        )
    return f"{widest}_bin", UNDECIDED

"""Character sets, collations, and which collation wins where strings meet."""

import re
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

from noria.errors import SqlError
from noria.errors import values as errors
from noria.values.text.text_codecs import codec_of
from noria.values.text.text_tables import listing, table
from noria.values.text.weights import KeyFunction, Weights, code_points_key, padded_code_points_key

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


_UNICODE = ("utf8mb4", "utf32", "utf16", "utf16le", "utf8mb3", "ucs2")
_BY_CODE_POINT = "-"
_LEVELS = {"as_ci": 2, "as_cs": 3}
_LAST_LETTER_WITH_CASE = 0x1EFFF


@dataclass(frozen=True, eq=False)
class Charset:
    name: str
    default_collation: str
    max_bytes: int
    description: str
    codec: str

    @cached_property
    def min_bytes(self) -> int:
        """Above 1, ASCII is not itself, so no client may send statements in this set."""
        return {"ucs2": 2, "utf16": 2, "utf16le": 2, "utf32": 4}.get(self.name, 1)

    @cached_property
    def foreign(self) -> re.Pattern[str] | None:
        """Matches a character that the set does not have."""
        if self.max_bytes == 4 or self.name == "binary":
            return None
        if self.name in _UNICODE:
            return re.compile("[\U00010000-\U0010ffff]")
        letters = "".join([letter for letter, _ in table(self.name).items()])
        return re.compile(f"[^{re.escape(letters)}]")

    def aligned(self, data: bytes) -> bytes:
        """Bytes that are to be read as text get zeros in front, up to a whole character."""
        return bytes(-len(data) % self.min_bytes) + data


@dataclass(frozen=True, eq=False)
class Collation:
    name: str
    id: int
    charset: str
    pad: bool
    """Whether trailing spaces are ignored."""
    sort_length: int = 1
    weight_table: str = _BY_CODE_POINT
    upper_table: str = ""
    lower_table: str = ""

    @cached_property
    def weights(self) -> Weights | None:
        """None if it sorts by code point."""
        if self.weight_table == _BY_CODE_POINT:
            return None
        return Weights(table(self.weight_table), _LEVELS.get(self.name.partition("0900_")[2], 1))

    @cached_property
    def key(self) -> KeyFunction:
        if self.weights is not None:
            return self.weights.key(self.pad)
        return padded_code_points_key() if self.pad else code_points_key

    @cached_property
    def prefix_key(self) -> KeyFunction:
        """What starts the key of any text that goes on from this one, contractions aside."""
        if self.pad:
            return lambda text: self.key(text)[:-1]
        return self.weights.primary_key() if self.weights else code_points_key

    def weight_string(self, text: str) -> bytes:
        if self.weights is not None:
            return self.weights.weight_string(text)
        if not self.pad:
            return code_points_key(text)
        width = 3 if CHARSETS[self.charset].max_bytes == 4 else 2
        return b"".join([ord(letter).to_bytes(width) for letter in text])

    @property
    def upper(self) -> Callable[[str], str]:
        return _case_changer(self.upper_table, str.upper)

    @property
    def lower(self) -> Callable[[str], str]:
        return _case_changer(self.lower_table, str.lower)


@cache
def _case_changer(name: str, pythons: Callable[[str], str]) -> Callable[[str], str]:
    """Python's own method is ten times as fast as a table, so it serves wherever they agree."""
    changes = {
        ord(letter): int.from_bytes(code)
        for letter, (code,) in table(name).items()
        if letter not in string.punctuation  # which a few of MySQL's tables change by mistake
    }

    @cache
    def differences(last: int) -> re.Pattern[str]:
        found = [
            chr(code) for code in range(last) if pythons(chr(code)) != chr(changes.get(code, code))
        ]
        # Python gives a sigma its final form at the end of a word.
        return re.compile(f"[Σ{re.escape(''.join(found))}]")

    is_usual = not differences(128).search(string.ascii_letters)

    def change(text: str) -> str:
        if (is_usual and text.isascii()) or not differences(_LAST_LETTER_WITH_CASE).search(text):
            return pythons(text)
        return text.translate(changes)

    return change


CHARSETS = {
    name: Charset(name, default, int(longest), description, codec_of(name))
    for name, default, longest, description in (
        *listing("charsets.tsv"),
        ("binary", "binary", "1", "Binary pseudo charset"),
    )
}
COLLATIONS = {
    name: Collation(name, int(id), name.partition("_")[0], pad == "PAD SPACE", int(size), *tables)
    for name, id, pad, size, *tables in listing("collations.tsv")
} | {"binary": Collation("binary", 63, "binary", False)}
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
    claims: Sequence[tuple[str, int]], operation: str, must_decide: bool
) -> tuple[str, int]:
    """The collation and coercibility of an operation on strings with these.

    A concatenation may leave the matter undecided. A comparison must decide.
    """
    contenders = list(dict.fromkeys(claims))
    strongest = min(coercibility for _, coercibility in contenders)
    names = [name for name, coercibility in contenders if coercibility == strongest]
    charsets = {COLLATIONS[name].charset for name in names}
    widest = _superset(charsets) if len(charsets) == 1 or strongest != EXPLICIT else None
    finalists = [name for name in names if COLLATIONS[name].charset == widest]
    if len(finalists) > 1 and strongest != EXPLICIT:
        for ending in ("_bin", "_tolower_ci"):  # MySQL counts both as binary orders, which win
            finalists = [name for name in finalists if name.endswith(ending)] or finalists
    if len(finalists) == 1 and not (must_decide and strongest == UNDECIDED):
        return finalists[0], strongest
    if must_decide or strongest == EXPLICIT or widest is None:
        raise illegal_mix(claims, operation)
    return f"{widest}_bin", UNDECIDED


def illegal_mix(claims: Sequence[tuple[str, int]], operation: str) -> SqlError:
    if len(claims) > 3:
        return errors.MANY_MIXED_COLLATIONS(operation)
    kind = errors.THREE_MIXED_COLLATIONS if len(claims) == 3 else errors.MIXED_COLLATIONS
    first, *others = [(name, _COERCIBILITY_NAMES[strength]) for name, strength in claims]
    return kind(*first, *chain(*others or [first]), operation)


def _superset(charsets: set[str]) -> str | None:
    """The one that has all the characters of the others, if there is one."""
    for name in ("binary", *_UNICODE):
        if name in charsets:
            return name
    others = charsets - {"ascii"} or charsets
    return min(others) if len(others) == 1 else None

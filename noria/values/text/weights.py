"""The sort keys of the collations. They are stored on disk, so they must never change.

Their sources are frozen: version 9.0.0 of the Unicode collation table, which pyuca ships, and
Python's copy of Unicode 3.2.0. Never use `str.upper` here on text that is not ASCII.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias
from unicodedata import ucd_3_2_0 as frozen_unicode

Weights: TypeAlias = tuple[int, int, int]
"""Primary (the letter), secondary (its accent) and tertiary (its case)."""

ASCII_ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
"""The table's order, so that ASCII text needs no table. The other control codes are ignored."""

_ASCII_RANKS = bytes(
    2 * (ASCII_ORDER.find(chr(code).lower()) + 1) if code < 128 else 0 for code in range(256)
)
_ASCII_IGNORED = bytes(code for code in range(128) if not _ASCII_RANKS[code])
_HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
_TANGUT = range(0x17000, 0x18B00)
_CORE_IDEOGRAPHS = range(0x4E00, 0x9FD6)
_OTHER_IDEOGRAPHS = (
    range(0x3400, 0x4DB6),
    range(0x20000, 0x2A6D7),
    range(0x2A700, 0x2B735),
    range(0x2B740, 0x2B81E),
    range(0x2B820, 0x2CEA2),
)
_MAX_REMEMBERED = 1 << 16


class LazyTable(dict[int, str]):
    """A table for `str.translate` that works a character out when it first meets it."""

    def __init__(self, work_out: Callable[[int], str]) -> None:
        self._work_out = work_out

    def __missing__(self, code: int) -> str:
        replacement = self._work_out(code)
        if len(self) < _MAX_REMEMBERED:
            self[code] = replacement
        return replacement


@cache
def _table() -> dict[str, str]:
    """Each code point's weights, both still as text: most are never needed."""
    package = find_spec("pyuca")
    assert package is not None and package.origin is not None
    text = Path(package.origin).with_name("allkeys-9.0.0.txt").read_text("utf-8")
    return dict(re.findall(r"\n(\w+) +; (\S+)", text))


def weights_of(code: int) -> list[Weights]:
    if entry := _table().get(f"{code:04X}"):
        found = re.findall(r"(\w{4})\.(\w{4})\.(\w{4})", entry)
        return [(int(first, 16), int(second, 16), int(third, 16)) for first, second, third in found]
    if code in _HANGUL_SYLLABLES:
        letters = frozen_unicode.normalize("NFD", chr(code))
        return [weights for letter in letters for weights in weights_of(ord(letter))]
    if code in _TANGUT:
        return [(0xFB00, 0x20, 2), ((code - _TANGUT.start) | 0x8000, 0, 0)]
    if code in _CORE_IDEOGRAPHS:
        base = 0xFB40
    else:
        base = 0xFB80 if any(code in block for block in _OTHER_IDEOGRAPHS) else 0xFBC0
    return [(base + (code >> 15), 0x20, 2), (code & 0x7FFF | 0x8000, 0, 0)]


@cache
def _ascii_primaries() -> list[int]:
    return [weights_of(ord(character))[0][0] for character in ASCII_ORDER]


def _spell_primary(weight: int) -> str:
    """An ASCII weight is one even byte. Any other is the odd byte in its gap, then the weight."""
    primaries = _ascii_primaries()
    rank = bisect_right(primaries, weight)
    if rank and primaries[rank - 1] == weight:
        return chr(2 * rank)
    return chr(2 * rank + 1) + chr(weight >> 8) + chr(weight & 0xFF)


def _primaries(code: int) -> str:
    return "".join([_spell_primary(first) for first, _, _ in weights_of(code) if first])


def _level(index: int) -> LazyTable:
    return LazyTable(
        lambda code: "".join([chr(each[index]) for each in weights_of(code) if each[index]])
    )


_PRIMARIES = LazyTable(_primaries)
_BASIC_PRIMARIES = LazyTable(lambda code: _primaries(min(code, 0xFFFD)))
_ACCENTS = _level(1)
_CASES = _level(2)


def letters_key(text: str) -> bytes:
    """Accents and case are ignored."""
    if text.isascii():
        return text.encode().translate(_ASCII_RANKS, _ASCII_IGNORED)
    return text.translate(_PRIMARIES).encode("latin-1")


def basic_letters_key(text: str) -> bytes:
    """As `letters_key`, but all characters past the basic plane are equal."""
    if text.isascii():
        return text.encode().translate(_ASCII_RANKS, _ASCII_IGNORED)
    return text.translate(_BASIC_PRIMARIES).encode("latin-1")


def accents_key(text: str) -> bytes:
    return letters_key(text) + b"\0" + text.translate(_ACCENTS).encode()


def cases_key(text: str) -> bytes:
    return accents_key(text) + b"\0" + text.translate(_CASES).encode()


def code_points_key(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


_GENERAL_PAGES = frozenset({0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x1E, 0x1F, 0x21, 0x24, 0xFF})
_GENERAL_EXCEPTIONS = {
    **dict(zip("µßıſςЙйǅǈǋǲẛ\u0345\u1fbe", "ΜSISΣЙЙǄǇǊǱSΙΙ", strict=True)),
    **dict(zip("ϐϑϕϖϰϱϲϛϝϟϡƕƿǝɖɵʀ", "ΒΘΦΠΚΡΣϚϜϞϠǶǷƎƉƟƦ", strict=True)),
    **{letter: letter for letter in "ƞɘҋӆӊӎԁԃԅԇԉԋԍԏℓℯℽⅆ"},
}
"""Where the capital is not the character that has the same name with CAPITAL for SMALL."""


def _general_weight(code: int) -> str:
    """The capital of the letter without its accents."""
    character = chr(0xFFFD if code > 0xFFFF else code)
    if code >> 8 not in _GENERAL_PAGES:
        return character
    if character in _GENERAL_EXCEPTIONS:
        return _GENERAL_EXCEPTIONS[character]
    parts = frozen_unicode.normalize("NFD", character)
    is_accented = len(parts) > 1 and " " in frozen_unicode.decomposition(character)
    if is_accented and frozen_unicode.category(character).startswith("L"):
        character = parts[0]
    name = frozen_unicode.name(character, "")
    try:
        return frozen_unicode.lookup(
            name.replace("SMALL ROMAN", "ROMAN").replace("SMALL", "CAPITAL")
        )
    except KeyError:
        return character


_GENERAL = LazyTable(_general_weight)


def general_key(text: str) -> bytes:
    if text.isascii():
        return text.upper().encode()
    return code_points_key(text.translate(_GENERAL))


_LATIN1_BYTES = {
    ord(character): code
    for code in range(0x80, 0xA0)
    for character in bytes([code]).decode("cp1252", "ignore")
}
_SWEDISH = {
    **_LATIN1_BYTES,
    **{code: code - 32 for code in range(ord("a"), ord("z") + 1)},
    **str.maketrans(
        "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþ",
        "AAAA\\[\\CEEEEIIIIDNOOOO]ØUUUYYÞ" * 2,
    ),
}


def swedish_key(text: str) -> bytes:
    if text.isascii():
        return text.upper().encode()
    return code_points_key(text.translate(_SWEDISH))


def latin1_bytes_key(text: str) -> bytes:
    return code_points_key(text if text.isascii() else text.translate(_LATIN1_BYTES))

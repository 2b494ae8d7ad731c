"""Sort keys: text as bytes that compare as its collation does. They are stored: never change them.

A key spells the primary weights, and then for each further level a zero byte and its weights.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import TypeAlias

from noria.values.text.text_tables import FIRST_SUPPLEMENTARY, CharacterTable, LazyTable, Levels

KeyFunction: TypeAlias = Callable[[str], bytes]

_ASCII = [chr(code) for code in range(128)]
_UNKNOWN = "\xfe"
"""Starts the key of a character that the character set lacks. It equals no other."""
_NOT_PLAIN = 0xFF


class Weights:
    """A table's weights, spelled so that ASCII text needs one byte a character.

    The primary weights are cut into ranges, of which each ASCII character's weight is one. A
    weight is spelled as its range's number, and then in bytes above 127 if the range has others.
    """

    def __init__(self, table: CharacterTable, levels: int) -> None:
        self.table = table
        of_ascii = {weight for letter in _ASCII for weight in self.levels_of(letter)[0]}
        self._of_ascii, (self._space,) = of_ascii, self.levels_of(" ")[0]
        successors = {
            (int.from_bytes(each) + 1).to_bytes(len(each)) for each in of_ascii - {b"\xff"}
        }
        self._starts = sorted(of_ascii | successors | {b"", b"\x40", b"\x80", b"\xc0"})
        self._levels = [self._lazy_level(level) for level in range(levels)]
        longest_first = sorted(table.contractions, key=len, reverse=True)
        self._contractions = longest_first and re.compile(f"({'|'.join(longest_first)})")

    def levels_of(self, text: str) -> Levels:
        """Of one character, or of a contraction. Empty if the character set lacks it."""
        table = self.table
        if len(text) > 1:
            return table.contractions[text]
        # The older collations make all characters past the basic plane equal.
        return table.get(text) or table.get(min(text, FIRST_SUPPLEMENTARY)) or []

    def _lazy_level(self, level: int) -> LazyTable:
        def spell(code: int | str) -> str:
            text = code if isinstance(code, str) else chr(code)
            if not (levels := self.levels_of(text)):
                return "" if level else _UNKNOWN + _high_bytes(ord(text), 21)
            if level == 0:
                return "".join(map(self._spell_primary, levels[0]))
            return "".join([chr(int.from_bytes(weight)) for weight in levels[level]])

        return LazyTable(spell)

    def _spell_primary(self, weight: bytes) -> str:
        # The number below a space's is left free for `_padder`.
        number = chr(bisect_right(self._starts, weight) + (weight >= self._space))
        if weight in self._of_ascii:
            return number
        # The top two bits are known from the range.
        return number + _high_bytes(int.from_bytes(weight), 8 * len(weight) - 2)

    def key_of_letter(self, letter: str) -> tuple[str, ...]:
        return tuple(level[ord(letter)] for level in self._levels)

    def weight_string(self, text: str) -> bytes:
        """The weights themselves, as MySQL shows them."""
        pieces = self._contractions.split(text) if self._contractions else [text]
        units = [unit for at, piece in enumerate(pieces) for unit in ([piece] if at % 2 else piece)]
        found = list(filter(None, map(self.levels_of, units)))
        return b"\0\0".join(
            b"".join([weight for levels in found for weight in levels[level]])
            for level in range(len(self._levels))
        )

    def _spell(self, text: str, level: LazyTable) -> str:
        if not self._contractions:
            return text.translate(level)
        pieces = self._contractions.split(text)
        pieces[::2] = [piece.translate(level) for piece in pieces[::2]]
        pieces[1::2] = [level[piece] for piece in pieces[1::2]]
        return "".join(pieces)

    def primary_key(self) -> KeyFunction:
        """Of the first level alone, with no padding."""
        primaries, spell = self._levels[0], self._spell
        ranks, ignored = self._ascii_ranks()
        if _NOT_PLAIN in ranks[:128]:

            def key_unless_plain(text: str) -> bytes:
                if text.isascii():
                    found = text.encode().translate(ranks, ignored)
                    if _NOT_PLAIN not in found:
                        return found
                return spell(text, primaries).encode("latin-1")

            return key_unless_plain
        has_contractions = bool(self._contractions)

        def key(text: str) -> bytes:
            if text.isascii():
                return text.encode().translate(ranks, ignored)
            spelled = spell(text, primaries) if has_contractions else text.translate(primaries)
            return spelled.encode("latin-1")

        return key

    def _ascii_ranks(self) -> tuple[bytes, bytes]:
        """What `bytes.translate` needs to make a key of ASCII text."""
        spelled = [self._levels[0][code] for code in range(128)]
        ranks = bytearray(ord(each) if len(each) == 1 else _NOT_PLAIN for each in spelled)
        ignored = bytes(code for code, each in enumerate(spelled) if not each)
        for code in ignored:
            ranks[code] = 0
        for contraction in filter(str.isascii, self.table.contractions):
            ranks[ord(contraction[0])] = _NOT_PLAIN
        return bytes(ranks.ljust(256)), ignored

    def key(self, pad: bool) -> KeyFunction:
        primary_key, others, spell = self.primary_key(), self._levels[1:], self._spell
        if pad:
            space = primary_key(" ")
            return _padder(primary_key, *self._ascii_ranks(), space, bytes([space[0] - 1]))
        if not others:
            return primary_key

        def key(text: str) -> bytes:
            found = primary_key(text)
            for level in others:
                found += b"\0" + spell(text, level).encode("utf-8", "surrogatepass")
            return found

        return key


def code_points_key(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def padded_code_points_key() -> KeyFunction:
    return _padder(code_points_key, bytes(range(256)), b"", b" ", b"\x1f\xff")


def _padder(
    unpadded: KeyFunction, ranks: bytes, ignored: bytes, space: bytes, below_space: bytes
) -> KeyFunction:
    """Keys that compare as if each text went on with spaces for ever.

    One space ends the key, so that "a" sorts after "a\\t". It must sort after "a \\t" too, so the
    spaces before anything that is less than a space are spelled as a little less than one.
    """
    low = bytes(range(space[0]))
    plain_ranks = bytes(_NOT_PLAIN if rank in low else rank for rank in ranks)
    blank = re.escape(space)
    before_low = re.compile(b"%s(?<!%s.)%s*+(?=[%s])" % (blank, blank, blank, re.escape(low)), re.S)

    def lowered(spaces: re.Match[bytes]) -> bytes:
        return below_space * len(spaces[0])

    def key(text: str) -> bytes:
        if text.isascii():
            found = text.encode().translate(plain_ranks, ignored)
            if _NOT_PLAIN not in found:
                return found.rstrip(space) + space
        found = unpadded(text).rstrip(space)
        if found.translate(None, low) != found:  # seldom, and much quicker to rule out than to do
            found = before_low.sub(lowered, found)
        return found + space

    return key


def _high_bytes(number: int, bits: int) -> str:
    """The lowest bits, seven to a byte. None of them can be taken for a space or for less."""
    count = -(-bits // 7)
    number = (number & ((1 << bits) - 1)) << (7 * count - bits)
    return "".join([chr(0x80 | number >> 7 * place & 0x7F) for place in reversed(range(count))])

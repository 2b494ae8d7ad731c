"""Reads the tables of weights, cases and encodings. text_data/README.md gives their format."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZipFile

Levels: TypeAlias = list[list[bytes]]
"""A character's weights: primary (the letter), then perhaps those of its accent and its case."""

FIRST_SUPPLEMENTARY = "\U00010000"

_FOLDER = Path(__file__).with_name("text_data")
_MAX_REMEMBERED = 1 << 16


class LazyTable(dict[Any, str]):
    """A table for `str.translate` that works a character out when it first meets it."""

    def __init__(self, work_out: Callable[[Any], str]) -> None:
        self._work_out = work_out

    def __missing__(self, code: Any) -> str:
        replacement = self._work_out(code)
        if len(self) < _MAX_REMEMBERED:
            self[code] = replacement
        return replacement


def listing(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (_FOLDER / name).read_text("utf-8").splitlines()]


class CharacterTable:
    """Weights by character. A line is parsed when it is looked up, since most never are."""

    def __init__(self, name: str) -> None:
        with ZipFile(_FOLDER / "tables.zip") as archive:
            base, *self._lines = archive.read(name).decode().split("\n")
        self._base = table(base) if base else None
        self.contractions: dict[str, Levels] = {}
        """Runs of characters that sort as one, like "ch" in Czech."""
        while self._lines and self._lines[-1][6] == "+":
            codes, _, *levels = self._lines.pop().split("\t")
            text = "".join([chr(int(code, 16)) for code in codes.split("+")])
            self.contractions[text] = _parse(levels)

    def get(self, letter: str) -> Levels | None:
        if after := bisect_right(self._lines, f"{ord(letter):06x}~"):
            first, more, *levels = self._lines[after - 1].split("\t")
            if (steps := ord(letter) - int(first, 16)) <= int(more or 0):
                return _counted_up(_parse(levels), steps)
        return self._base.get(letter) if self._base else None

    def items(self) -> Iterator[tuple[str, list[bytes]]]:
        """Each character that this table itself lists, with its first level."""
        for line in self._lines:
            first, more, *levels = line.split("\t")
            for steps in range(int(more or 0) + 1):
                yield chr(int(first, 16) + steps), _counted_up(_parse(levels), steps)[0]

    def look_alikes(self, letter: str) -> list[str]:
        """The characters whose last primary weight is this one's, and perhaps some others."""
        weight = _last_primary(self.get(letter) or [[]])
        return [
            chr(first + weight - lowest)
            for first, lowest, highest in self._runs
            if lowest <= weight <= highest
        ]

    @cached_property
    def _runs(self) -> list[tuple[int, int, int]]:
        runs = list(self._base._runs) if self._base else []
        for line in self._lines:
            first, more, primaries = line.split("\t")[:3]
            lowest = int(primaries.rpartition(" ")[2] or "0", 16)
            runs.append((int(first, 16), lowest, lowest + int(more or 0)))
        return runs


table = cache(CharacterTable)


def _parse(levels: list[str]) -> Levels:
    return [list(map(bytes.fromhex, level.split())) for level in levels]


def _last_primary(levels: Levels) -> int:
    return int.from_bytes(levels[0][-1]) if levels[0] else 0


def _counted_up(levels: Levels, steps: int) -> Levels:
    if steps:
        levels[0][-1] = (_last_primary(levels) + steps).to_bytes(len(levels[0][-1]))
    return levels

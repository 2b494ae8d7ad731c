"""Asks a MySQL 8.4 server how it orders, cases and encodes text, and writes text/text_data.

    python tools/extract_collations.py HOST PORT

It logs in as root with no password, and changes nothing there. The README beside the data gives
the format. Stored keys depend on the weights: a change to them needs a new storage format.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import count, product
from pathlib import Path
from string import ascii_letters
from typing import Any
from unicodedata import ucd_3_2_0
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pymysql

Levels = tuple[tuple[bytes, ...], ...]
"""A character's weights, level by level."""
Table = dict[str, Levels]

FOLDER = Path(__file__).parent.parent / "noria/values/text/text_data"
UNICODE = ("utf8mb4", "utf8mb3", "ucs2", "utf16", "utf16le", "utf32")
LEFT_OUT = (
    *("binary", "swe7_"),  # not built on ASCII
    *("cp1250_czech", "latin2_czech", "tis620_", "utf8mb4_ja_"),  # rules of their own
    *("gb18030_", "utf8mb4_zh_"),  # seldom used, and their tables would nearly double the data
)
PRIVATE_USE = 0xF700
"""Added to a byte that stands for no character, so that a column can still keep it."""


def span(first: int, last: int) -> list[str]:
    return [chr(code) for code in range(first, last + 1) if not 0xD800 <= code <= 0xDFFF]


EVERY_PLANE = span(0, 0x10FFFF)
CASED = span(0, 0x2FFF) + span(0xA000, 0xABFF) + span(0xFF00, 0x1EFFF)
MARKS = span(0x300, 0x30C) + span(0x31B, 0x331)
SCRIPTS = {
    "persian": span(0x621, 0x670),
    "sinhala": span(0xD80, 0xDFF),
}
"""Besides Latin, the letters among which a language's contractions are looked for."""


class Server:
    def __init__(self, host: str, port: int) -> None:
        self._cursor = pymysql.connect(host=host, port=port, user="root").cursor()

    def query(self, sql: str, *arguments: str | int) -> list[Any]:
        self._cursor.execute(sql, arguments)
        return list(self._cursor.fetchall())

    def each(self, expression: str, collation: str, strings: Iterable[bytes]) -> list[Any]:
        """The bytes of an expression, for each string put in the place of its `{}`."""
        text = f"CONVERT(UNHEX(digits) USING {collation.partition('_')[0]}) COLLATE {collation}"
        sql = f"""SELECT CAST({expression.format(text)} AS BINARY)
            FROM JSON_TABLE(%s, '$[*]' COLUMNS (digits CHAR(64) PATH '$')) AS strings"""
        digits = [string.hex() for string in strings]
        chunks = (json.dumps(digits[at : at + 50_000]) for at in range(0, len(digits), 50_000))
        return [found for chunk in chunks for (found,) in self.query(sql, chunk)]


def spellings(server: Server, charset: str, longest: int) -> dict[str, list[bytes]]:
    """Each character's bytes in a set that is not one of Unicode's, the usual ones first."""
    strings = [bytes([byte]) for byte in range(256)]
    pairs = [bytes(pair) for pair in product(range(0x81, 0xFF), range(0x40, 0xFF))]
    strings += pairs * (longest > 1) + [b"\x8f" + pair for pair in pairs] * (longest > 2)
    letters = server.each("CONVERT({} USING utf8mb4)", f"{charset}_bin", strings)
    round_trip = f"CONVERT(CONVERT({{}} USING utf8mb4) USING {charset})"
    usual = server.each(round_trip, f"{charset}_bin", strings)
    table: dict[str, list[bytes]] = {}
    rows = zip(strings, letters, usual, strict=True)
    for data, found, _ in sorted(rows, key=lambda row: (row[0] > b"\x7f", row[0] != row[2])):
        letter = (found or b"").decode()
        if len(letter) == 1 and (letter not in "?\ufffd" or data == b"?"):
            if longest == 1 and letter in table:
                letter = chr(PRIVATE_USE + data[0])
            table.setdefault(letter, []).append(data)
        elif longest == 1 and charset != "ascii":
            table[chr(PRIVATE_USE + data[0])] = [data]
    return table


def weigh(server: Server, collation: str, strings: dict[str, bytes], unit: int) -> Table:
    """`unit` is the bytes of one weight, or 0 if each character has one weight of its own size."""

    def levels(data: bytes) -> Levels:
        digits = data.hex(" ", -unit) if unit else data.hex()
        parts = digits.split("0000") if "_0900_" in collation else [digits]
        return tuple(tuple(map(bytes.fromhex, part.split())) for part in parts)

    found = server.each("WEIGHT_STRING({})", collation, strings.values())
    return dict(zip(strings, map(levels, found), strict=True))


def weigh_unicode(server: Server, collation: str, strings: Iterable[str]) -> Table:
    return weigh(server, collation, {string: string.encode() for string in strings}, 2)


def contractions(server: Server, collation: str, table: Table) -> Table:
    """The runs of characters that do not weigh what their parts do. MySQL lists none, so ask."""
    found: Table = {}

    def expected(text: str) -> Levels:
        size = max(size for size in range(1, len(text) + 1) if size == 1 or text[:size] in found)
        head = found.get(text[:size]) or table[text[0]]
        if size == len(text):
            return head
        return tuple(a + b for a, b in zip(head, expected(text[size:]), strict=True))

    latin = [*ascii_letters, "Ž", "ž"]
    script = next((SCRIPTS[word] for word in collation.split("_") if word in SCRIPTS), [])
    trials = {a + b for letters in (latin, script) for a, b in product(letters, letters)}
    trials |= {a + b for a, b in product(span(0x41, 0x24F) + span(0x1E00, 0x1EFF), MARKS)}
    trials |= {ucd_3_2_0.normalize("NFD", letter) for letter in span(0xC0, 0x30FF)}
    while trials:
        new = []
        for text, levels in weigh_unicode(
            server, collation, sorted(sorted(trials), key=len)
        ).items():
            if levels != expected(text):
                found[text] = levels
                new.append(text)
        pairs = list(product([text for text in new if text[0] < "\u3000"], latin + MARKS))
        trials = {text + letter for text, letter in pairs} | {
            letter + text for text, letter in pairs
        }
    return found


def differences(table: Table, base: Table) -> Table:
    return {text: levels for text, levels in table.items() if levels != base[text]}


def lines(table: Table) -> Iterator[str]:
    """One line for each run of characters whose last primary weight counts up with them."""
    runs: list[tuple[str, str, Levels]] = []
    previous = None
    for text, levels in sorted(table.items(), key=lambda item: (len(item[0]) > 1, item[0])):
        shape = None
        if len(text) == 1 and levels[0]:
            *others, last = levels[0]
            shape = others, len(last), int.from_bytes(last) - ord(text), levels[1:]
        if shape and shape == previous and ord(runs[-1][1]) + 1 == ord(text):
            runs[-1] = runs[-1][0], text, runs[-1][2]
        else:
            runs.append((text, text, levels))
        previous = shape
    for first, last, levels in runs:
        name = "+".join(f"{ord(letter):06x}" for letter in first)
        more = str(ord(last) - ord(first)) if first != last else ""
        yield "\t".join([name, more, *(" ".join(map(bytes.hex, level)) for level in levels)])


class Files(dict[str, str]):
    def add(self, name: str, table: Table, base: str = "") -> str:
        """Gives the name under which the table is kept, which is its first if it has several."""
        if base and not table:
            return base
        content = "\n".join([base, *lines(table)])
        name = next((other for other in self if self[other] == content), name)
        self[name] = content
        return name


def root_of(name: str) -> str:
    """The Unicode collation that this one is a tailoring of, or itself."""
    if name in ("general_ci", "unicode_520_ci"):
        return name
    if name in ("general_mysql500_ci", "tolower_ci"):
        return "general_ci"
    return "0900_as_cs" if "0900" in name else "unicode_ci"


def cases_like(name: str) -> str:
    """The first of the Unicode collations whose letters have the same cases as in this one."""
    if "0900" in name:
        return "utf8mb4_0900_ai_ci"
    return f"utf8mb4_{name if name in ('turkish_ci', 'unicode_520_ci') else 'general_ci'}"


class Extraction:
    def __init__(self, server: Server) -> None:
        self.server, self.files = server, Files()
        self._roots: dict[str, Table] = {}
        self._names: dict[str, str] = {}

    def unicode_weights(self, name: str) -> str:
        """The collations that ignore accents or case have the first levels of one that does not."""
        name = name.replace("_ai_ci", "_as_cs").replace("_as_ci", "_as_cs")
        if name in self._names:
            return self._names[name]
        root, is_narrow = root_of(name), name in ("general_mysql500_ci", "tolower_ci")
        collation = f"utf8mb3_{name}" if is_narrow else f"utf8mb4_{name}"
        if name == root:
            table = self._roots[name] = weigh_unicode(self.server, collation, EVERY_PLANE)
            # All characters past the basic plane may be equal: then only the first is listed.
            if table["\U00010000"] == table["\U0010ffff"]:
                table = {letter: table[letter] for letter in span(0, 0x10000)}
            self._names[name] = self.files.add(name, table)
            return name
        self.unicode_weights(root)
        # No language here moves the ideographs, whose weights are computed and start with FB.
        letters = [
            letter
            for letter, (primaries, *_) in self._roots[root].items()
            if letter < ("\U00030000" if "0900" in name else "\U00010000")
            and (is_narrow or not b"".join(primaries).startswith(b"\xfb"))
        ]
        table = weigh_unicode(self.server, collation, letters)
        changes = differences(table, self._roots[root])
        if not is_narrow:
            changes |= contractions(self.server, collation, self._roots[root] | table)
        self._names[name] = self.files.add(name, changes, root)
        return self._names[name]

    def cases(self, function: str, collation: str, letters: dict[str, bytes]) -> str:
        # The padding gives room to a letter that grows as its case changes.
        expression = f"CONVERT(LEFT({function}(CONCAT({{}}, '  ')), 1) USING utf8mb4)"
        found = self.server.each(expression, collation, letters.values())
        same = self.server.each("CONVERT({} USING utf8mb4)", collation, letters.values())
        changes: Table = {
            letter: ((ord(after.decode()).to_bytes(3),),)
            for letter, before, after in zip(letters, same, found, strict=True)
            if after not in (before, b"?")
        }
        return self.files.add(f"{collation}.{function.lower()}", changes)

    def tables_of(self, charset: str, longest: int, names: list[str]) -> Iterator[list[str]]:
        """For each collation, the names of its tables of weights, capitals and small letters."""
        if charset in UNICODE:
            usual = {letter: letter.encode() for letter in CASED}
        else:
            spelled = spellings(self.server, charset, longest)
            usual = {letter: found[0] for letter, found in spelled.items()}
            own: Table = {letter: (tuple(found),) for letter, found in spelled.items()}
            self.files[charset] = "\n".join(["", *lines(own)])
        for name in names:
            suffix = name.partition("_")[2]
            if charset in UNICODE and suffix.endswith("bin"):
                weights = "-"
            elif charset in UNICODE:
                weights = self.unicode_weights(suffix)
            else:
                table = weigh(self.server, name, usual, int(longest == 1))
                if charset == "big5":  # WEIGHT_STRING goes by strokes, but comparisons by bytes
                    table = {letter: table[letter] for letter in span(0, 127)}
                weights = self.files.add(name, differences(table, own), charset)
            asked = cases_like(suffix) if charset in UNICODE else name
            letters = {letter: data for letter, data in usual.items() if letter < "\U00020000"}
            for function in ("UPPER", "LOWER"):
                if f"{asked}.{function}" not in self._names:
                    self._names[f"{asked}.{function}"] = self.cases(function, asked, letters)
            yield [weights, self._names[f"{asked}.UPPER"], self._names[f"{asked}.LOWER"]]


def locales(server: Server) -> Iterator[list[str]]:
    """By their numbers: a locale's name, and its words for each specifier of DATE_FORMAT."""
    months = [f"2024-{month}-01" for month in range(1, 13)]
    days = [f"2024-01-{day}" for day in range(1, 8)]  # from a Monday
    for number in count():
        try:
            server.query("SET lc_time_names = %s", number)
        except pymysql.Error:
            return
        row = [server.query("SELECT @@lc_time_names")[0][0]]
        for specifier, dates in (("%M", months), ("%b", months), ("%W", days), ("%a", days)):
            words = [server.query("SELECT DATE_FORMAT(%s, %s)", date, specifier) for date in dates]
            row.append("|".join(word for ((word,),) in words))
        yield row


def write(name: str, rows: Iterable[list[Any]]) -> None:
    (FOLDER / name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")


def main(host: str, port: str) -> None:
    server = Server(host, int(port))
    extraction, charsets, collations = Extraction(server), [], []
    for charset, description, default, longest in sorted(server.query("SHOW CHARACTER SET")):
        shown = server.query("SHOW COLLATION WHERE Charset = %s", charset)
        rows = sorted(
            (row for row in shown if not row[0].startswith(LEFT_OUT)), key=lambda row: row[2]
        )
        if rows:
            charsets.append([charset, default, longest, description])
            tables = extraction.tables_of(charset, longest, [row[0] for row in rows])
            for (name, _, id, _, _, sort_length, pad), names in zip(rows, tables, strict=True):
                collations.append([name, id, pad, sort_length, *names])
                print(*collations[-1], flush=True)
    write("charsets.tsv", charsets)
    write("collations.tsv", collations)
    write("locales.tsv", locales(server))
    with ZipFile(FOLDER / "tables.zip", "w") as archive:
        for name, content in extraction.files.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, 9)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Python codecs for MySQL's character sets, where Python has none that gives the same bytes."""

import codecs
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from noria.values.text.text_tables import table

Decode: TypeAlias = Callable[[bytes, str, bool], tuple[str, int]]

_PREFIX = "mysql_"
_PYTHONS = {
    "utf8mb4": "utf-8",
    "utf8mb3": "utf-8",
    "ucs2": "utf-16-be",
    "utf16": "utf-16-be",
    "utf16le": "utf-16-le",
    "utf32": "utf-32-be",
    "ascii": "ascii",
    "binary": "latin-1",
    "euckr": "cp949",
    "gb2312": "gb2312",
    "gbk": "gbk",
}
_SHIFT_JIS = rb"[\x81-\x9f\xe0-\xfc][\x40-\x7e\x80-\xfc]"
_EUC_JP = rb"\x8f[\xa1-\xfe]{2}|[\x8e\xa1-\xfe][\xa1-\xfe]"
LONG_CHARACTERS = {
    "big5": rb"[\xa1-\xf9][\x40-\x7e\xa1-\xfe]",
    "cp932": _SHIFT_JIS,
    "eucjpms": _EUC_JP,
    "gbk": rb"[\x81-\xfe][\x40-\x7e\x80-\xfe]",
    "sjis": _SHIFT_JIS,
    "ujis": _EUC_JP,
}
"""Matches a character of several bytes. Its later bytes may look like a backslash or a backtick."""


def codec_of(charset: str) -> str:
    return _PYTHONS.get(charset, _PREFIX + charset)


def _find_codec(name: str) -> codecs.CodecInfo | None:
    if not name.startswith(_PREFIX):
        return None
    charset = name.removeprefix(_PREFIX)
    try:
        spellings = dict(table(charset).items())
    except KeyError:
        return None
    letters = {data: letter for letter, found in spellings.items() for data in found}
    encoding: Any
    if charset in LONG_CHARACTERS:
        encoding = {ord(letter): found[0] for letter, found in spellings.items()}
        decode = _long_decoder(name, letters, LONG_CHARACTERS[charset])
    else:
        by_byte = "".join([letters[bytes([byte])] for byte in range(256)])
        encoding = codecs.charmap_build(by_byte)

        def decode(data: bytes, errors: str, final: bool) -> tuple[str, int]:
            return codecs.charmap_decode(data, errors, by_byte)

    class IncrementalDecoder(codecs.BufferedIncrementalDecoder):
        def _buffer_decode(self, data: Any, errors: str, final: bool) -> tuple[str, int]:
            return decode(data, errors, final)

    return codecs.CodecInfo(
        lambda text, errors="strict": codecs.charmap_encode(text, errors, encoding),
        lambda data, errors="strict": decode(bytes(data), errors, True),
        incrementaldecoder=IncrementalDecoder,
        name=name,
    )


def _long_decoder(name: str, letters: dict[bytes, str], long_character: bytes) -> Decode:
    split = re.compile(long_character + b"|.", re.DOTALL).findall

    def decode(data: bytes, errors: str, final: bool) -> tuple[str, int]:
        if data.isascii():
            return data.decode(), len(data)
        found, start = [], 0
        for piece in split(data):
            if (letter := letters.get(piece)) is None:
                if not final and len(data) - start < 3:
                    break  # the rest of the character may follow
                end = start + len(piece)
                fault = UnicodeDecodeError(name, data, start, end, "no such character")
                replacement, handled = codecs.lookup_error(errors)(fault)
                letter = str(replacement) + data[handled:end].decode()
            found.append(letter)
            start += len(piece)
        return "".join(found), start

    return decode


codecs.register(_find_codec)

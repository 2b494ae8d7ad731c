"""A shortcut past the literal splitter, for statements that differ in numbers and strings.

Take out what stands between single quotes, and mask each digit that is left. Two statements that
are then the same are split at the same places. That takes a few calls of `bytes` methods to
establish, so a template is found in 1 to 3 us where the splitter takes 6 to 60.

What is taken out are a statement's *pieces*: its runs of digits, and then its strings.
"""

import re
from collections.abc import Callable, Container, Sequence
from functools import lru_cache, partial
from typing import Generic, NamedTuple, TypeVar

from noria.sql.literal_values import LiteralReader, read_number
from noria.values.rows import Picker, picker
from noria.values.types import Row, Value

T = TypeVar("T")

_DIGITS = b"0123456789"
_MASK = bytes.maketrans(_DIGITS, b"0" * 10)
_ONLY_DIGITS = bytes(byte if byte in _DIGITS else 32 for byte in range(256))
_QUOTE, _BACKSLASH = b"'\\"
_LONGEST_STATEMENT, _LONGEST_MASK = 64 << 10, 4096
_MOST_PER_MASK = 10
_CONTENT = rb"[^'\\]*+(?:\\(?s:.)[^'\\]*+)*+"
_STRINGS = re.compile(rb"'(%b)(?:'|\\?\Z)" % _CONTENT)
"""One that is not closed matches too, or each quote in it would start another search."""
_ITEM = rb"(?:-?\d{1,18}(?:\.\d{1,18})?|'%b'|null)" % _CONTENT
_ITEMS = re.compile(_ITEM, re.IGNORECASE)
_LIST = re.compile(rb"(in|values?)\s*\((\s*%b\s*(?:,\s*%b\s*)*+)\)" % (_ITEM, _ITEM), re.IGNORECASE)


class _Pattern(NamedTuple, Generic[T]):
    fixed: Picker
    """The pieces that are not parameters: those in names and in pinned literals."""
    expected: Row
    values: Callable[[Row], list[Value]]
    found: T


class LiteralPatterns(Generic[T]):
    def __init__(self, reader: LiteralReader, capacity: int) -> None:
        self._reader, self._capacity = reader, capacity
        self._patterns: dict[bytes, list[_Pattern[T]]] = {}
        self._count = 0
        self._reads_escapes = reader.splitter.escapes and not reader.splitter.has_long_characters

    def find(self, sql: bytes) -> tuple[T, list[Value]] | None:
        if len(sql) > _LONGEST_STATEMENT:
            return None
        strings: Sequence[bytes] = ()
        has_escapes = False
        if _QUOTE in sql:
            parts = sql.split(b"'")
            if has_escapes := _BACKSLASH in sql and _BACKSLASH in b"".join(parts[1::2]):
                parts = _STRINGS.split(sql)
                if not self._reads_escapes or _is_unclosed(sql, parts):
                    return None
            elif not len(parts) & 1:
                return None
            sql, strings = b"'".join(parts[::2]), parts[1::2]
        if known := self._patterns.get(sql.translate(_MASK)):
            pieces = (*sql.translate(_ONLY_DIGITS).split(), *strings)
            for fixed, expected, values, found in known:
                if fixed(pieces) == expected:
                    try:
                        return found, values(self._unescaped(pieces) if has_escapes else pieces)
                    except UnicodeDecodeError:  # such a string is binary, with another template
                        return None
        return None

    def _unescaped(self, pieces: Row) -> Row:
        return tuple([self._reader.unescape(p) if _BACKSLASH in p else p for p in pieces])

    def learn(
        self,
        sql: bytes,
        texts: Sequence[bytes],
        spellings: Sequence[bytes],
        values: Sequence[Value],
        pinned: Container[int],
        found: T,
    ) -> bool:
        """Remember a statement as it was split. False if statements like it cannot be."""
        if len(sql) > _LONGEST_STATEMENT:
            return True
        if not self._reads_escapes and _BACKSLASH in b"".join(spellings):
            return True
        parts = _STRINGS.split(sql)
        mask = b"'".join(parts[::2]).translate(_MASK)
        if len(mask) > _LONGEST_MASK:
            return True
        runs, strings = _pieces(sql)
        places = _Places(len(runs))
        sources: list[str | None] = []
        for index, spelling in enumerate(spellings):
            places.fix(texts[index])
            if index in pinned:
                places.fix(spelling)
            sources.append(f"pinned[{index}]" if index in pinned else places.source(spelling))
        places.fix(texts[-1])
        pieces, pick = (*runs, *strings), picker(places.fixed)
        # The texts have no comments, so the counts differ if a comment has digits or quotes.
        if None in sources or not places.are_all_of(len(runs), len(strings)):
            return False
        if _is_unclosed(sql, parts) or _BACKSLASH in b"".join(pick(pieces)):
            return False  # as in a name or a comment, where a quote opens no string
        constants = [value if index in pinned else None for index, value in enumerate(values)]
        read = partial(_compiled(", ".join(map(str, sources))), self._reader, constants)
        try:
            if read(self._unescaped(pieces)) != values:
                return False
        except UnicodeDecodeError:
            return False
        return self._add(mask, _Pattern(pick, pick(pieces), read, found))

    def _add(self, mask: bytes, pattern: _Pattern[T]) -> bool:
        if self._count >= self._capacity:
            self._patterns.clear()
            self._count = 0
        known = self._patterns.setdefault(mask, [])
        known[:] = [other for other in known if other.expected != pattern.expected]
        if len(known) >= _MOST_PER_MASK:
            return False
        known.append(pattern)
        self._count += 1
        return True


class _Places:
    """Goes through a statement from left to right, and says where each part's pieces are."""

    def __init__(self, runs: int) -> None:
        self.fixed: list[int] = []
        self._run, self._string = 0, runs
        self._is_paired = True

    def fix(self, text: bytes) -> None:
        runs, strings = map(len, _pieces(text))
        self.fixed += range(self._run, self._run + runs)
        self.fixed += range(self._string, self._string + strings)
        self._run += runs
        self._string += strings
        self._is_paired &= not _is_unclosed(text, _STRINGS.split(text))

    def source(self, spelling: bytes) -> str | None:
        """Python for a number, a string, an IN list or one row of VALUES. None for any other."""
        if _ITEMS.fullmatch(spelling):
            return self._item(spelling)
        if not (listed := _LIST.fullmatch(spelling)):
            return None
        items, first, is_in = _ITEMS.findall(listed[2]), self._run, listed[1].lower() == b"in"
        # The types in a row of VALUES have no part in choosing its template.
        method = "plain_text" if is_in else "text_or_bytes"
        row = f"({''.join(f'{self._item(item, method)}, ' for item in items)})"
        if all(map(bytes.isdigit, items)):
            row = f"tuple(map(int, pieces[{first}:{self._run}]))"
        return row if is_in else f"[{row}]"

    def are_all_of(self, runs: int, strings: int) -> bool:
        return self._is_paired and self._run == runs and self._string == runs + strings

    def _item(self, item: bytes, method: str = "plain_text") -> str:
        if item[0] == _QUOTE:
            self._string += 1
            return f"reader.{method}(pieces[{self._string - 1}])"
        if item.isalpha():
            return "None"
        sign, first = "-" * item.startswith(b"-"), self._run
        self._run += 1 + item.count(b".")
        if b"." not in item:
            return f"{sign}int(pieces[{first}])"
        return f"decimal(b'{sign}' + b'.'.join(pieces[{first}:{self._run}]))"


def _pieces(sql: bytes) -> tuple[list[bytes], list[bytes]]:
    parts = _STRINGS.split(sql)
    return b"'".join(parts[::2]).translate(_ONLY_DIGITS).split(), parts[1::2]


def _is_unclosed(sql: bytes, parts: list[bytes]) -> bool:
    """Whether the last string lacks its closing quote."""
    return sum(map(len, parts)) + len(parts) - 1 != len(sql) or sql.endswith(b"\\")


@lru_cache(maxsize=1024)
def _compiled(sources: str) -> Callable[..., list[Value]]:
    """The sources hold only positions, and none of the statement's text."""
    return eval(f"lambda reader, pinned, pieces: [{sources}]", {"decimal": read_number})  # type: ignore[no-any-return]

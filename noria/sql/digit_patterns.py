"""A shortcut past the literal splitter, for statements that differ only in whole numbers.

Two statements that are the same once each digit is masked are split at the same places. That
takes two `translate` calls to establish, so a template is found in 1 us where the splitter takes
6 to 8. A whole miss or one-row write is only some tens of microseconds, so this is worth keeping.
"""

from collections.abc import Callable, Container, Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from noria.values.rows import Picker, picker
from noria.values.types import Row, Value

T = TypeVar("T")
_Reader: TypeAlias = Callable[[Row], Value]

_DIGITS = b"0123456789"
_MASK = bytes.maketrans(_DIGITS, b"0" * 10)
_ONLY_DIGITS = bytes(byte if byte in _DIGITS else 32 for byte in range(256))
_LONGEST_STATEMENT = 1024
_LONGEST_NUMBER = 18
_MOST_PER_MASK = 10
_PUNCTUATION = _DIGITS + b"(), \t\r\n"


class _Pattern(NamedTuple, Generic[T]):
    fixed: Picker
    """The runs of digits that are not parameters: those in names, strings and pinned literals."""
    expected: Row
    values: Callable[[Row], list[Value]]
    found: T


class DigitPatterns(Generic[T]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._patterns: dict[bytes, list[_Pattern[T]]] = {}
        self._count = 0

    def find(self, sql: bytes) -> tuple[T, list[Value]] | None:
        if len(sql) <= _LONGEST_STATEMENT and (known := self._patterns.get(sql.translate(_MASK))):
            runs = tuple(sql.translate(_ONLY_DIGITS).split())
            for fixed, expected, values, found in known:
                if fixed(runs) == expected:
                    return found, values(runs)
        return None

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
        if len(sql) > _LONGEST_STATEMENT or b"/*" in sql or b"--" in sql or b"#" in sql:
            return False
        readers: list[_Reader] = []
        fixed: list[int] = []
        place = 0
        for index, (spelling, value) in enumerate(zip(spellings, values, strict=True)):
            before, own = len(_runs(texts[index])), _runs(spelling)
            fixed += range(place, place + before)
            place += before
            if index in pinned:
                fixed += range(place, place + len(own))
                readers.append(lambda runs, value=value: value)  # type: ignore[misc]
            elif (reader := _reader(spelling, own, value, place)) is not None:
                readers.append(reader)
            else:
                return False
            place += len(own)
        runs = _runs(sql)
        if len(runs) != place + len(_runs(texts[-1])):
            return False
        pick = picker([*fixed, *range(place, len(runs))])
        if self._count >= self._capacity:
            self._patterns.clear()
            self._count = 0
        pattern = _Pattern(pick, pick(runs), _all_of(readers), found)
        known = self._patterns.setdefault(sql.translate(_MASK), [])
        known[:] = [other for other in known if other.expected != pattern.expected]
        if len(known) >= _MOST_PER_MASK:
            return False
        known.append(pattern)
        self._count += 1
        return True


def _all_of(readers: Sequence[_Reader]) -> Callable[[Row], list[Value]]:
    match readers:
        case [only]:
            return lambda runs: [only(runs)]
        case [first, second]:
            return lambda runs: [first(runs), second(runs)]
    return lambda runs: [read(runs) for read in readers]


def _runs(text: bytes) -> tuple[bytes, ...]:
    return tuple(text.translate(_ONLY_DIGITS).split())


def _reader(spelling: bytes, runs: Sequence[bytes], value: Value, start: int) -> _Reader | None:
    """For a whole number, or an IN list or one row of VALUES that has nothing else."""
    end = start + len(runs)
    if max(map(len, runs), default=0) > _LONGEST_NUMBER:
        return None
    if spelling.isdigit():
        return lambda runs: int(runs[start])
    match spelling.translate(None, _PUNCTUATION).upper():
        case b"IN":
            return lambda runs: tuple(map(int, runs[start:end]))
        case b"VALUES" if len(value) == 1:
            return lambda runs: [tuple(map(int, runs[start:end]))]
    return None

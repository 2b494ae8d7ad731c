"""A statement's text and literals, and a record of the literals that its meaning depends on."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from noria.errors import SYNTAX, SqlError
from noria.sql.literal_values import PLACEHOLDER, LiteralReader, decode_text
from noria.values.settings import Settings
from noria.values.types import Value

_MARKS: dict[type, str] = {tuple: "IN (?)", list: "VALUES (?)"}
CASE_VALUE = "case value "
"""The variable of a CASE statement's subject, which has the type of each value that it holds."""


@dataclass(frozen=True, slots=True, eq=False)
class Scope:
    """The variables that a statement of a stored program can name."""

    slots: Mapping[str, int]
    """By name, in lower case. A trigger's NEW.x is `new.x`."""
    read_only: frozenset[int]


class Source:
    """`text` has a mark for each literal, from `spans[i][0]` up to `spans[i][1]`.

    The mark is `?`, or `IN (?)` or `VALUES (?)` for a whole list, so the lexer sees no values.
    """

    def __init__(
        self,
        texts: Sequence[bytes],
        spellings: Sequence[bytes],
        values: Sequence[Value],
        reader: LiteralReader,
        constant: bool = False,
    ) -> None:
        self.spellings, self.values, self.reader = spellings, values, reader
        self.codec = codec = reader.codec
        self.sql_mode = reader.sql_mode
        self.constant = constant
        """No literal is a parameter, as in a view."""
        self.sql = b""
        """A command as it was sent, with its comments."""
        self.scope: Scope | None = None
        """Set inside a stored program."""
        self.pinned: set[int] = set()
        """The literals whose values were used."""
        self.spelled: set[int] = set()
        """The literals whose text was used, even if it is only `?`."""
        self.counts: set[int] = set()
        """The parameters of LIMIT and OFFSET."""
        self.spans: list[tuple[int, int]] = []
        self.literals: dict[int, Literal] = {}
        """By the position of their `?`."""
        parts = [decode_text(texts[0], codec)]
        position = len(parts[0])
        for value, text in zip(values, texts[1:], strict=True):
            mark, following = _MARKS.get(type(value), "?"), decode_text(text, codec)
            self.literals[position + mark.index("?")] = Literal(self, len(self.spans))
            self.spans.append((position, position + len(mark)))
            position += len(mark) + len(following)
            parts += (mark, following)
        self.text = "".join(parts)

    @classmethod
    def of_bytes(cls, sql: bytes, reader: LiteralReader) -> "Source":
        """For a statement that has no template, so that all its literals are constants."""
        texts, spellings = reader.splitter.split(sql)
        values = [reader.by_first_byte[spelling[0]](spelling) for spelling in spellings]
        source = cls(texts, spellings, values, reader, constant=True)
        source.sql = sql
        return source

    @classmethod
    def of_text(
        cls, text: str, settings: Settings | None = None, scope: Scope | None = None
    ) -> "Source":
        """With no settings, it is read in the default SQL mode, as the catalog's texts are."""
        source = cls.of_bytes(text.encode(), text_reader((settings or Settings()).sql_mode))
        refuse_placeholders(source.spellings, source.values)
        source.scope = scope
        return source

    def literals_between(self, start: int, end: int) -> range:
        return range(bisect_left(self.spans, (start,)), bisect_left(self.spans, (end,)))

    def original(self, start: int, end: int, errors: str = "replace") -> str:
        """A stretch of the statement as the user wrote it."""
        self.spelled.update(self.literals_between(start, end))
        return self.spell(self.pieces(start, end), errors)

    def with_comments(self, ending: str) -> str:
        """A command's last part, which `original` has given without them."""
        written = self.reader.splitter.with_comments(self.sql, ending.encode(self.codec, "replace"))
        return decode_text(written, self.codec, "replace")

    def pieces(self, start: int, end: int) -> tuple[str | int, ...]:
        """The texts of a stretch, and between them the numbers of its literals."""
        pieces: list[str | int] = []
        for index in self.literals_between(start, end):
            pieces += self.text[start : self.spans[index][0]], index
            start = self.spans[index][1]
        return *pieces, self.text[start:end]

    def spell(self, pieces: Iterable[str | int], errors: str = "replace") -> str:
        """`errors` says what becomes of a string that is not text, as in `bytes.decode`."""
        spellings, codec = self.spellings, self.codec
        return "".join(
            piece if isinstance(piece, str) else decode_text(spellings[piece], codec, errors)
            for piece in pieces
        )

    def error(self, cause: str, position: int) -> SqlError:
        near = self.original(position, position + 80).rstrip("; \t\r\n")[:80]
        return SYNTAX(cause, near, self.original(0, position).count("\n") + 1)


@lru_cache(maxsize=64)
def text_reader(sql_mode: frozenset[str]) -> LiteralReader:
    """For text that has been decoded already."""
    return LiteralReader(Settings(sql_mode=sql_mode))


@dataclass(slots=True)
class Literal:
    source: Source
    index: int

    def pin(self) -> Value:
        """Its value. The template then serves that value alone."""
        self.source.pinned.add(self.index)
        return self.source.values[self.index]

    def spelling(self) -> bytes:
        self.source.spelled.add(self.index)
        return self.source.spellings[self.index]

    @property
    def value_type(self) -> type:
        """It is part of every template's identity, so asking pins nothing."""
        return type(self.source.values[self.index])

    def pin_text(self) -> str:
        value = self.pin()
        return value if isinstance(value, str) else decode_text(value, self.source.codec)

    def error(self, cause: str) -> SqlError:
        return self.source.error(cause, self.source.spans[self.index][0])


def count_placeholders(value: Value) -> int:
    if type(value) is list:
        return sum(row.count(PLACEHOLDER) for row in value)
    return value.count(PLACEHOLDER) if type(value) is tuple else int(value is PLACEHOLDER)


def refuse_placeholders(spellings: Sequence[bytes], values: Sequence[Value]) -> None:
    for spelling, value in zip(spellings, values, strict=True):
        if b"?" in spelling and count_placeholders(value):
            raise SYNTAX("only a prepared statement has parameters", "?", 1)

"""The part of a table's definition that decides its bytes. It is stored, and logged."""

from msgspec import Struct

from noria.schema import Index, IndexKind, Table
from noria.storage import codec
from noria.values.types import SqlType


class Part(Struct, frozen=True, array_like=True):
    """A column of a key."""

    slot: int
    type: SqlType
    prefix: int | None
    """How many characters or bytes of the value count, if not all."""
    fill: bytes | None
    by_words: bool | str = False
    """True in a FULLTEXT index, or else the name of its parser if that is not the usual one."""

    @property
    def field(self) -> codec.Field:
        return codec.Field(self.slot, codec.letter(self.type), self.fill)


class Layout(Struct, frozen=True, array_like=True):
    primary: tuple[Part, ...]
    indexes: dict[int, tuple[Part, ...]]
    """The secondary indexes whose entries are complete, by id."""
    created: int | None
    """The commit at which the table entered the catalog. None while it is being loaded."""


def parts_of(table: Table, index: Index) -> tuple[Part, ...]:
    whole = index.holds_whole_values
    by_words = "ngram" if index.by_ngrams else index.kind is IndexKind.FULLTEXT
    return tuple(
        Part(part.slot, column.type, None if whole else part.prefix, column.fill, by_words)
        for part in index.parts
        for column in [table.by_slot[part.slot]]
    )


def fields_of(table: Table) -> tuple[codec.Field, ...]:
    """How to decode each slot of a stored row."""
    return tuple(
        codec.Field(slot, codec.letter(column.type), column.fill) if column else codec.Field(slot)
        for slot in range(table.width)
        for column in [table.by_slot.get(slot)]
    )

"""Reading a FULLTEXT index. A *posting* says that a row has a word, and how often."""

from typing import Any

from noria.schema import Index, Table
from noria.storage import codec, keyspace
from noria.storage.access import Access
from noria.storage.backend import past
from noria.storage.entries import WordEntries
from noria.storage.layout import parts_of
from noria.values.types import Key, Row


class PostingAccess(Access):
    """Its key is a word's key, and whether longer words that start so are wanted too.

    Each row is a posting: the values of a primary key, and then the word's frequency in that row.
    """

    secondary: WordEntries

    def __init__(self, table: Table, index: Index) -> None:
        super().__init__(table, index, 0, table.primary.slots)
        letters = [*(part.field.letter for part in parts_of(table, table.primary)), codec.PLAIN]
        fields = tuple(codec.Field(at, letter) for at, letter in enumerate(letters, 1))
        self.decode, self._decode_all = codec.projection(fields)

    def span(self, key: Key, low: Any, high: Any) -> tuple[bytes, bytes]:
        word, is_prefix = key
        head = self.secondary.word_head(word)
        if is_prefix:
            head = head.removesuffix(b"\0\0")  # which ends the encoding of a string
        return head, past(head)

    def project_entry(self, head: bytes, row: Row) -> Row:
        return *self.project(row), self.secondary.frequencies(row)[head]


class RowCount(Access):
    """One row, with the number of rows that the index covers. Relevance depends on it."""

    def __init__(self, table: Table, index: Index) -> None:
        super().__init__(table, index, 0, ())
        self.is_point, self.locate = True, lambda key: keyspace.counters(table.id)
        self.decode = codec.projection((codec.Field(0),)).one

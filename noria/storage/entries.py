"""Turns rows into keys and index entries, by closures that are made once for each index."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from noria.storage import codec, keyspace
from noria.storage.backend import Batch
from noria.storage.codec import Change, encode
from noria.storage.layout import Part
from noria.values.key_encoding import encode_integer, integers_encoder
from noria.values.keys import canonical, key_encoder
from noria.values.rows import picker
from noria.values.text.words import vocabulary
from noria.values.types import Kind, Row, Value

_MANY_CHANGES = 64
"""So many are written one index at a time: RocksDB adds a key fastest right after the last one."""
_first_value = codec.projection((codec.Field(0),)).one


def part_key(part: Part) -> Callable[[Value], Any] | None:
    """From a value, which may be NULL, to its canonical key. None if it is its own key."""
    key, prefix = canonical(part.type), part.prefix
    if key is None:
        return (lambda value: value and value[:prefix]) if prefix else None
    if prefix:
        return lambda value: None if value is None else key(value[:prefix])
    return lambda value: None if value is None else key(value)


def _part_encoder(part: Part) -> Callable[[Value], bytes]:
    key, encode_key = part_key(part), key_encoder(part.type)
    return encode_key if key is None else lambda value: encode_key(key(value))


def joiner(
    encoders: Sequence[Callable[[Any], bytes]], positions: Sequence[int], head: bytes = b""
) -> Callable[[Row], bytes]:
    """Encodes some positions of a tuple after `head`. Short keys, the usual ones, need no loop."""
    if 0 < len(encoders) <= 2 and all(each is encode_integer for each in encoders):
        return integers_encoder(head, positions)
    match list(zip(encoders, positions, strict=True)):
        case []:
            return lambda _: head
        case [(first, at)]:
            return lambda row: head + first(row[at])
        case [(first, at), (second, then)]:
            return lambda row: head + first(row[at]) + second(row[then])
        case pairs:
            return lambda row: head + b"".join([encoder(row[at]) for encoder, at in pairs])


def row_encoder(parts: Sequence[Part], head: bytes = b"") -> Callable[[Row], bytes]:
    return joiner([_part_encoder(part) for part in parts], [part.slot for part in parts], head)


def primary_key_length(entry: bytes) -> int:
    """The first value of an index entry. A small one in a short array is simply its second byte."""
    return entry[1] if entry[0] < 0xA0 and entry[1] < 0x80 else int(_first_value(entry)[0])


class IndexEntries:
    """An entry's key is its head and then the row's encoded primary key.

    Its value is the length of that primary key, and then the exact values of the covered slots.
    """

    def __init__(self, prefix: bytes, parts: tuple[Part, ...], primary: tuple[Part, ...]) -> None:
        self.prefix, self.parts = prefix, parts
        used = parts + primary
        self.covered = tuple(dict.fromkeys(p.slot for p in used if not (p.prefix or p.by_words)))
        self.head = row_encoder(parts, prefix)
        self.values = picker(self.covered)
        self.inputs = picker(dict.fromkeys(part.slot for part in used))
        self.equal_is_same = all(part.type.kind is not Kind.DOUBLE for part in used)
        """Equal inputs give the same entry. Not so for 0.0 and -0.0."""
        by_slot = {part.slot: part.field for part in used}
        self.fields = tuple(
            by_slot.get(slot, codec.Field(slot)) for slot in range(max(by_slot) + 1)
        )
        """Enough of a stored row to make its entry."""
        self._fills = tuple(codec.decode_value(fill, letter) for _, letter, fill in self.fields)

    def padded(self, row: Row) -> Row:
        """An index can be built on a column that the table's writers do not have yet."""
        return row + self._fills[len(row) :]

    def heads(self, row: Row) -> Iterable[bytes]:
        """Those of all the row's entries."""
        return (self.head(row),)

    def add(self, batch: Batch, row: Row, key: bytes) -> None:
        batch[self.head(row) + key] = encode((len(key), *self.values(row)))


class WordEntries(IndexEntries):
    """Of a FULLTEXT index: each word of a row is a head, and its frequency ends the value."""

    def __init__(self, prefix: bytes, parts: tuple[Part, ...], primary: tuple[Part, ...]) -> None:
        super().__init__(prefix, parts, primary)
        self._texts = picker([part.slot for part in parts])
        self._vocabulary = vocabulary(parts[0].type.collation, parts[0].by_words == "ngram")
        self._encode_word = key_encoder(parts[0].type)

    def word_head(self, word: bytes) -> bytes:
        return self.prefix + self._encode_word(word)

    def frequencies(self, row: Row) -> dict[bytes, int]:
        """By head."""
        words = self._vocabulary.frequencies(self._texts(row))
        return dict(zip(map(self.word_head, words), words.values(), strict=True))

    def heads(self, row: Row) -> Iterable[bytes]:
        return self.frequencies(row)

    def add(self, batch: Batch, row: Row, key: bytes) -> None:
        self._put(batch, row, key, self.frequencies(row).items())

    def change(self, batch: Batch, old: Row | None, new: Row | None, key: bytes) -> None:
        """An edit of a long text writes only the entries that it changes."""
        if old and new and self.inputs(old) == self.inputs(new):
            return
        before, after = (self.frequencies(row) if row else {} for row in (old, new))
        for head in before.keys() - after.keys():
            del batch[head + key]
        if new is not None:
            # A primary key can change its spelling, as from 'ann' to 'Ann', and stay the same key.
            is_kept = old is not None and self.values(old) == self.values(new)
            self._put(batch, new, key, after.items() - before.items() if is_kept else after.items())

    def _put(self, batch: Batch, row: Row, key: bytes, words: Iterable[tuple[bytes, int]]) -> None:
        first = len(key), *self.values(row)
        for head, frequency in words:
            batch[head + key] = encode((*first, frequency))


def index_entries(
    prefix: bytes, parts: tuple[Part, ...], primary: tuple[Part, ...]
) -> IndexEntries:
    return (WordEntries if parts[0].by_words else IndexEntries)(prefix, parts, primary)


class TableWriter:
    """Writes a table's changes to a batch."""

    def __init__(
        self, table_id: int, primary: tuple[Part, ...], indexes: dict[int, tuple[Part, ...]]
    ) -> None:
        self.prefix = keyspace.rows(table_id)
        self.primary_key = row_encoder(primary)
        self.indexes = {
            index_id: index_entries(keyspace.index(table_id, index_id), parts, primary)
            for index_id, parts in indexes.items()
        }
        self._words = [index for index in self.indexes.values() if isinstance(index, WordEntries)]
        self._entries = tuple(index for index in self.indexes.values() if index not in self._words)
        self._width = max((len(index.fields) for index in self._entries), default=0)

    def write(self, batch: Batch, changes: Sequence[Change], width: int) -> int:
        """Returns how many rows the table gains. The rows have `width` slots."""
        if self._words:
            self._write_words(batch, changes)
        keys = [self.primary_key(new or old or ()) for old, new in changes]
        if width >= self._width and len(changes) < _MANY_CHANGES:
            return self._write(batch, changes, keys, self._entries, True)
        for index in self._entries:
            padded = changes
            if width < self._width:
                pad = index.padded
                padded = [(old and pad(old), new and pad(new)) for old, new in changes]
            self._write(batch, padded, keys, (index,), False)
        return self._write(batch, changes, keys, (), True)

    def _write_words(self, batch: Batch, changes: Sequence[Any]) -> None:
        for index in self._words:
            for old, new in changes:
                key = self.primary_key(old or new)
                index.change(batch, old and index.padded(old), new and index.padded(new), key)

    def _write(
        self,
        batch: Batch,
        changes: Sequence[Any],
        keys: Sequence[bytes],
        indexes: Sequence[IndexEntries],
        rows: bool,
    ) -> int:
        prefix, gained = self.prefix, 0
        for (old, new), key in zip(changes, keys):  # noqa: B905 - `strict` would slow each commit
            if new is None:
                gained -= 1
                if rows:
                    del batch[prefix + key]
                for index in indexes:
                    del batch[index.head(old) + key]
                continue
            if rows:
                batch[prefix + key] = encode(new)
            if old is None:
                gained += 1
            for index in indexes:
                if old is not None:
                    if index.equal_is_same and index.inputs(old) == index.inputs(new):
                        continue
                    del batch[index.head(old) + key]
                batch[index.head(new) + key] = encode((len(key), *index.values(new)))
        return gained

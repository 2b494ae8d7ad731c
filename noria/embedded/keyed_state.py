"""Keyed state: mappings and lists that are kept in ordinary tables, with a row for each element.

Keys and values are MessagePack. Every operation is SQL on the caller's connection, so it joins
that connection's transaction, and a read is served by a view.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, MutableSequence
from contextlib import closing, contextmanager
from functools import partial
from operator import index as as_index
from typing import Any, Generic, TypeVar

from msgspec import msgpack

from noria.embedded.runner import SqlRunner, atomic
from noria.sql.names import quote_name

C = TypeVar("C", "StateList", "StateMap")

_GAP = 1 << 24
"""Between the positions of a list's elements, so that one can be inserted with no others moved."""
_LOCK_POSITION = -(1 << 63)
"""No element has it. Whoever rearranges a list first locks this position."""
_KEY = "VARBINARY(1536) NOT NULL"  # two of them fill an index key
_encode = msgpack.Encoder().encode


def open_state(db: SqlRunner, name: str, type: Any) -> StateMap:
    return StateMap(_StateTable(db, f"state_{name}", type, {"key": _KEY}), ())


def open_list_state(db: SqlRunner, name: str, type: Any) -> StateCollections[StateList]:
    columns = {"key": _KEY, "position": "BIGINT NOT NULL"}
    return StateCollections(_StateTable(db, f"list_state_{name}", type, columns), StateList)


def open_map_state(db: SqlRunner, name: str, type: Any) -> StateCollections[StateMap]:
    columns = {"key": _KEY, "map_key": _KEY}
    return StateCollections(_StateTable(db, f"map_state_{name}", type, columns), StateMap)


class _StateTable:
    """A table of values, and the statements on its rows that start with some of its key."""

    def __init__(self, db: SqlRunner, name: str, type: Any, keys: dict[str, str]) -> None:
        self.db, self.keys = db, list(map(quote_name, keys))
        self.decode: Callable[[bytes], Any] = msgpack.Decoder(type).decode
        database = db.execute("SELECT DATABASE()").fetchone()[0]
        self.name = ".".join(quote_name(part) for part in (database, name) if part)
        columns = ", ".join(map("{} {}".format, self.keys, keys.values()))
        # On a connection of its own, since a change to the schema commits the open transaction.
        with closing(db.new_connection()) as other:
            other.execute(
                f"CREATE TABLE IF NOT EXISTS {self.name} "
                f"({columns}, value LONGBLOB NOT NULL, PRIMARY KEY ({', '.join(self.keys)}))"
            )
        self._upsert = (
            f"INSERT INTO {self.name} VALUES ({'?, ' * len(keys)}?) AS new ON DUPLICATE KEY UPDATE"
        )
        self.lookup = db.view(f"SELECT value {self._from(len(keys))}", named_rows=False)

    def encode(self, value: Any) -> bytes:
        encoded = _encode(value)
        self.decode(encoded)  # what could not be read back is refused now
        return encoded

    def select(self, columns: str, key: tuple[Any, ...], rest: str = "", *more: Any) -> list[Any]:
        sql = f"SELECT {columns} {self._from(len(key))} {rest}"
        return self.db.execute(sql, key + more).fetchall()

    def put(self, rows: list[tuple[Any, ...]]) -> None:
        sql = f"{self._upsert} value = new.value"
        if len(rows) == 1:
            self.db.execute(sql, rows[0])
        else:
            self.db.executemany(sql, rows)

    def delete(self, key: tuple[Any, ...]) -> int:
        return self.db.execute(f"DELETE {self._from(len(key))}", key).rowcount

    def lock(self, key: tuple[Any, ...]) -> None:
        """Lock a row, which need not exist. Call this in `atomic`.

        FOR UPDATE would let two transactions lock a missing row, and then deadlock as they write.
        So a missing row is inserted, with bytes that encode no value, and deleted again.
        """
        self.db.execute(f"{self._upsert} `key` = new.`key`", (*key, b""))
        self.db.execute(f"DELETE {self._from(len(key))} AND value = ''", key)

    def _from(self, length: int) -> str:
        conditions = " AND ".join(f"{column} = ?" for column in self.keys[:length])
        return f"FROM {self.name} WHERE {conditions}" if length else f"FROM {self.name}"


class StateMap(MutableMapping[Any, Any]):
    """A durable mapping. A value that is read is a copy: to change it, assign it again."""

    def __init__(self, table: _StateTable, prefix: tuple[bytes, ...]) -> None:
        self._table, self._prefix, self._decode = table, prefix, table.decode
        self._lookup = partial(table.lookup, *prefix) if prefix else table.lookup

    def __getitem__(self, key: Any) -> Any:
        if rows := self._lookup(_encode(key)):
            return self._decode(rows[0][0])
        raise KeyError(key)

    def get(self, key: Any, default: Any = None) -> Any:
        rows = self._lookup(_encode(key))
        return self._decode(rows[0][0]) if rows else default

    def get_for_update(self, key: Any, default: Any = None) -> Any:
        """The newest value, locked against other writers until the transaction ends."""
        with atomic(self._table.db):
            self._table.lock(row_key := (*self._prefix, _encode(key)))
            rows = self._table.select("value", row_key, "FOR UPDATE")
        return self._decode(rows[0][0]) if rows else default

    def __contains__(self, key: object) -> bool:
        return bool(self._lookup(_encode(key)))

    def __setitem__(self, key: Any, value: Any) -> None:
        self._table.put([(*self._prefix, _encode_key(key), self._table.encode(value))])

    def __delitem__(self, key: Any) -> None:
        if not self._table.delete((*self._prefix, _encode(key))):
            raise KeyError(key)

    def __iter__(self) -> Iterator[Any]:
        rows = self._table.select(self._table.keys[-1], self._prefix, "ORDER BY 1")
        return (_decode_key(key) for (key,) in rows)

    def __len__(self) -> int:
        return int(self._table.select("COUNT(*)", self._prefix)[0][0])

    def __repr__(self) -> str:
        return f"StateMap({self.copy()!r})"

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def copy(self) -> dict[Any, Any]:
        """All of it, as of one commit."""
        rows = self._table.select(f"{self._table.keys[-1]}, value", self._prefix, "ORDER BY 1")
        return {_decode_key(key): self._decode(value) for key, value in rows}

    def update(self, other: Any = (), /, **more: Any) -> None:
        encode, pairs = self._table.encode, dict(other, **more).items()
        self._table.put([(*self._prefix, _encode_key(key), encode(value)) for key, value in pairs])

    def clear(self) -> None:
        self._table.delete(self._prefix)

    def _replace(self, contents: Mapping[Any, Any]) -> None:
        contents = dict(contents.items())
        with atomic(self._table.db):
            self.clear()
            self.update(contents)


class StateList(MutableSequence[Any]):
    """A durable list. An element is found by counting from the end that its index names."""

    def __init__(self, table: _StateTable, prefix: tuple[bytes, ...]) -> None:
        self._table, self._prefix = table, prefix

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self._table.decode(self._find(index, "value"))
        start, stop = index.start or 0, index.stop
        if index.step is None and start < 0 and stop is None:
            return self._values("DESC LIMIT ?", -start)[::-1]
        if index.step is None and stop is not None and 0 <= start <= stop:
            return self._values("LIMIT ?, ?", start, stop - start)
        return self.copy()[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        with self._locked():
            if isinstance(index, slice):
                elements = self._values("FOR UPDATE")
                elements[index] = value
                self._replace(elements)
            else:
                self._put([self._find(index, "position", "FOR UPDATE")], [value])

    def __delitem__(self, index: Any) -> None:
        if not isinstance(index, slice):
            self.pop(index)
            return
        with self._locked():
            for (position,) in self._rows("position", "FOR UPDATE")[index]:
                self._table.delete((*self._prefix, position))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.copy())

    def __reversed__(self) -> Iterator[Any]:
        return iter(self.copy()[::-1])

    def __len__(self) -> int:
        return int(self._table.select("COUNT(*)", self._prefix)[0][0])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | StateList) and self.copy() == list(other)

    def __repr__(self) -> str:
        return f"StateList({self.copy()!r})"

    def copy(self) -> list[Any]:
        """All of it, as of one commit."""
        return self._values("")

    def index(self, value: Any, *bounds: Any) -> int:
        return self.copy().index(value, *bounds)

    def append(self, value: Any) -> None:
        table = self._table
        last = f"SELECT position FROM {table.name} WHERE `key` = ? ORDER BY position DESC LIMIT 1"
        table.db.execute(
            f"INSERT INTO {table.name} SELECT ?, COALESCE(({last}), 0) + {_GAP}, ?",
            (*self._prefix, *self._prefix, table.encode(value)),
        )

    def extend(self, values: Iterable[Any]) -> None:
        if values := list(values):
            with atomic(self._table.db):
                self.append(values[0])  # other appends now wait for this row
                last = self._find(-1, "position", "FOR UPDATE")
                self._put(range(last + _GAP, last + len(values) * _GAP, _GAP), values[1:])

    def insert(self, index: int, value: Any) -> None:
        with self._locked():
            index = max(index + len(self), 0) if index < 0 else index
            around = self._rows("position", "LIMIT ?, 2 FOR UPDATE", max(index - 1, 0))
            if len(around) < (2 if index else 1):
                self.append(value)
            elif index:
                self._put([self._between(around[0][0], around[1][0])], [value])
            else:
                self._put([around[0][0] - _GAP], [value])

    def pop(self, index: int = -1) -> Any:
        with atomic(self._table.db):
            key = (*self._prefix, self._find(index, "position", "FOR UPDATE"))
            value = self._table.decode(self._table.select("value", key, "FOR UPDATE")[0][0])
            self._table.delete(key)
        return value

    def reverse(self) -> None:
        with self._locked():
            self._replace(self._values("DESC FOR UPDATE"))

    def clear(self) -> None:
        self._table.delete(self._prefix)

    def _replace(self, contents: Iterable[Any]) -> None:
        contents = list(contents)
        with self._locked():
            self.clear()
            self.extend(contents)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with atomic(self._table.db):
            self._table.lock((*self._prefix, _LOCK_POSITION))
            yield

    def _between(self, before: int, after: int) -> int:
        """A free position. If the gap is used up, the later elements move to open it again."""
        if after - before == 1:
            self._table.db.execute(
                f"UPDATE {self._table.name} SET position = position + {_GAP}"
                " WHERE `key` = ? AND position > ? ORDER BY position DESC",
                (*self._prefix, before),
            )
            after += _GAP
        return (before + after) // 2

    def _put(self, positions: Iterable[int], values: list[Any]) -> None:
        pairs = zip(positions, map(self._table.encode, values), strict=True)
        self._table.put([self._prefix + pair for pair in pairs])

    def _find(self, index: int, column: str, lock: str = "") -> Any:
        order, skipped = ("DESC", -index - 1) if as_index(index) < 0 else ("", index)
        if rows := self._rows(column, f"{order} LIMIT ?, 1 {lock}", skipped):
            return rows[0][0]
        raise IndexError("list index out of range")

    def _values(self, rest: str, *more: int) -> list[Any]:
        return [self._table.decode(value) for (value,) in self._rows("value", rest, *more)]

    def _rows(self, column: str, rest: str, *more: int) -> list[Any]:
        return self._table.select(column, self._prefix, f"ORDER BY position {rest}", *more)


class StateCollections(MutableMapping[Any, C], Generic[C]):
    """A list or a map for each key. Any key gives one, but the key exists only while it has any."""

    def __init__(self, table: _StateTable, kind: type[C]) -> None:
        self._table = table
        self._kind: type[C] = kind

    def __getitem__(self, key: Any) -> C:
        return self._kind(self._table, (_encode_key(key),))

    def __setitem__(self, key: Any, contents: Any) -> None:
        collection = self[key]
        # `lists[key] += more` assigns the list to itself once it has grown.
        if not (
            isinstance(contents, self._kind)
            and (contents._table, contents._prefix) == (self._table, collection._prefix)
        ):
            collection._replace(contents)

    def __delitem__(self, key: Any) -> None:
        if not self._table.delete((_encode(key),)):
            raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return bool(self._table.select("1", (_encode(key),), "LIMIT 1"))

    def __iter__(self) -> Iterator[Any]:
        rows = self._table.select("DISTINCT `key`", (), "ORDER BY 1")
        return (_decode_key(key) for (key,) in rows)

    def __len__(self) -> int:
        return int(self._table.select("COUNT(DISTINCT `key`)", ())[0][0])

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def setdefault(self, key: Any, default: Any = ()) -> C:
        if key not in self and default:
            self[key] = default
        return self[key]

    def pop(self, key: Any, *default: Any) -> Any:
        """The contents come back as a plain list or dict, since the key's own are now empty."""
        with atomic(self._table.db):
            self._table.select("1", (_encode(key),), "FOR UPDATE")
            contents = self[key].copy()
            if self._table.delete((_encode(key),)):
                return contents
        if not default:
            raise KeyError(key)
        return default[0]

    def popitem(self) -> tuple[Any, Any]:
        for key in self:
            return key, self.pop(key)
        raise KeyError("The state is empty")

    def clear(self) -> None:
        self._table.delete(())


def _encode_key(key: Any) -> bytes:
    """Only types that come back as they went in, and whose equal values have the same bytes."""
    if isinstance(key, tuple):
        for part in key:
            _encode_key(part)
    elif isinstance(key, bool) or not isinstance(key, str | int | bytes):
        raise TypeError(f"A key must be a str, int, bytes or a tuple of them, not {key!r}")
    return _encode(key)


def _decode_key(encoded: bytes) -> Any:
    def frozen(key: Any) -> Any:
        return tuple(map(frozen, key)) if isinstance(key, list) else key

    return frozen(msgpack.decode(encoded))

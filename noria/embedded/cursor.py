"""PEP 249's cursor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Protocol, Self

from noria.embedded.arguments import PLAIN
from noria.embedded.columns import ColumnDescription, describe, row_class
from noria.embedded.exceptions import CLOSED, NO_RESULT, InterfaceError, ProgrammingError
from noria.embedded.link import Link, StreamedRows
from noria.embedded.statements import Statements
from noria.engine.results import STORED, Done, OutParameters, Result, ResultSet, chain, unchain
from noria.sql.names import quote_name
from noria.sql.statements import ResultColumn


class CursorOwner(Protocol):
    """What a cursor needs of its connection."""

    named_rows: bool
    _link: Link
    _statements: Statements

    def commit(self) -> None: ...

    def rollback(self) -> None: ...


class Cursor:
    """Runs statements, and holds the last one's result. One thread uses it at a time."""

    # These are the class's, and there is no __init__, so that making a cursor runs no Python.
    connection: CursorOwner
    arraysize = 1
    lastrowid: int | None = None
    """The first AUTO_INCREMENT value of the last write, if it made one."""
    _count = -1
    _rows: Iterator[Any] | None = None
    _columns: tuple[ResultColumn, ...] | None = None
    _stream: StreamedRows | None = None
    _following: object = None
    """The next of a CALL's results."""
    _closed = False
    _must_clear = False
    """It is closed, or holds a stream or further results. One test of this keeps a hit quick."""

    def execute(self, sql: str, parameters: Sequence[Any] | None = ()) -> Self:
        connection = self.connection
        if self._must_clear:
            self._clear()
        if type(parameters) is tuple or type(parameters) is list:
            # The hit is spelled out here, as in `views`: a call would add a fifth to its time.
            for value in parameters:
                if type(value) not in PLAIN:
                    break
            else:
                link = connection._link
                reply = link.replies.get((sql, *parameters)) if type(sql) is str else None
                if (
                    reply is not None
                    and reply.stamp <= link.store.published < reply.until
                    and not link.locks.for_writing
                ):
                    rows, answer = reply.payload, reply.answer
                    answer.uses += 1
                    answer.view.hits += 1
                    link.session.previous = reply
                    self._columns = columns = reply.columns
                    self._count = len(rows)
                    named = connection.named_rows
                    self._rows = map(row_class(columns), rows) if named else iter(rows)
                    return self
        self._clear()
        self._adopt(connection._statements.execute(sql, () if parameters is None else parameters))
        return self

    def executemany(self, sql: str, seq_of_parameters: Iterable[Sequence[Any]]) -> Self:
        """Run a write once for each sequence of parameters: all of them, or none."""
        self._clear()
        self._adopt(self.connection._statements.execute_many(sql, seq_of_parameters))
        return self

    def callproc(self, procname: str, parameters: Sequence[Any] = ()) -> tuple[Any, ...]:
        """Call a stored procedure. Gives the parameters, with the values of OUT and INOUT ones."""
        self._clear()
        name = ".".join(map(quote_name, procname.split(".", 1)))
        sql = f"CALL {name}({', '.join('?' * len(parameters))})"
        results, end = unchain(self.connection._statements.execute(sql, parameters))
        values = list(parameters)
        if results and isinstance(outputs := results[-1], OutParameters):
            for position, value in zip(outputs.positions, *results.pop().rows, strict=True):
                values[position] = value
        self._adopt(chain(results, end))
        return tuple(values)

    def nextset(self) -> bool | None:
        """Move on to a CALL's next result set. None if there is none."""
        following = self._following
        self._clear()
        if not isinstance(following, ResultSet):
            return None
        self._adopt(following)
        return True

    def fetchone(self) -> Any:
        """The next row, or None."""
        if self._rows is None or self.connection._link.closed:
            raise self._nothing_to_fetch()
        return next(self._rows, None)

    def fetchmany(self, size: int | None = None) -> list[Any]:
        return list(islice(iter(self), self.arraysize if size is None else size))

    def fetchall(self) -> list[Any]:
        if self._rows is None or self.connection._link.closed:
            raise self._nothing_to_fetch()
        return [*self._rows]

    @property
    def description(self) -> tuple[ColumnDescription, ...] | None:
        return None if self._columns is None else tuple(map(describe, self._columns))

    @property
    def rowcount(self) -> int:
        """The rows that were written or returned; -1 while a large result is being streamed."""
        stream = self._stream
        return stream.count if stream is not None and stream.ended else self._count

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as PEP 249 allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as PEP 249 allows."""

    def close(self) -> None:
        if not self._closed:
            self._clear()
            self._closed = self._must_clear = True

    def __iter__(self) -> Iterator[Any]:
        if self._rows is None or self.connection._link.closed:
            raise self._nothing_to_fetch()
        return self._rows

    def __next__(self) -> Any:
        return next(iter(self))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _clear(self) -> None:
        if self._closed:
            raise _closed()
        stream = self._stream
        self._rows = self._columns = self._stream = self._following = None
        self._count, self._must_clear = -1, False
        if stream is not None:
            stream.close()

    def _adopt(self, result: Result) -> None:
        if isinstance(result, Done):
            self._count, self.lastrowid = result.affected, result.insert_id or None
            return
        self._columns, rows = result.columns, result.rows
        if isinstance(rows, STORED):
            self._count = len(rows)
        elif isinstance(rows, StreamedRows):
            self._stream = rows
        self._following = result.following
        self._must_clear = self._stream is not None or self._following is not None
        named = self.connection.named_rows
        self._rows = map(row_class(result.columns), rows) if named else iter(rows)

    def _nothing_to_fetch(self) -> Exception:
        self.connection._link.check_open()
        if self._closed:
            return _closed()
        return ProgrammingError(NO_RESULT, "The cursor's last statement gave no result set")


def _closed() -> InterfaceError:
    return InterfaceError(CLOSED, "The cursor is closed", "24000")

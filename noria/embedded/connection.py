"""PEP 249's connection, with sqlite3's shortcuts, views as functions and the MySQL port."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from noria.embedded import exceptions, keyed_state
from noria.embedded.cursor import Cursor
from noria.embedded.graph_handle import GraphHandle
from noria.embedded.graph_sources import EdgeSources, VertexSources
from noria.embedded.instance import Instance
from noria.embedded.keyed_state import StateCollections, StateList, StateMap
from noria.embedded.link import Link
from noria.embedded.sizes import parse_size
from noria.embedded.statements import Statements
from noria.embedded.views import View, make_view
from noria.errors import SqlError
from noria.sql.names import quote_name

if TYPE_CHECKING:
    from noria.embedded.serving import Serving

IN_MEMORY = ":memory:"
DEFAULT_DATABASE = "main"


def connect(
    path: str | os.PathLike[str] = IN_MEMORY,
    *,
    autocommit: bool = False,
    memory: int | str = "1G",
    database: str | None = DEFAULT_DATABASE,
    named_rows: bool = False,
    found_rows: bool = False,
    local_infile: bool = False,
) -> Connection:
    """Open a data directory, or a private database in memory. What is absent is created.

    `memory` is the budget for cached state; a directory's first connection sets it.
    With `found_rows`, an UPDATE counts the rows that it matched, not those that it changed.
    With `local_infile`, LOAD DATA LOCAL may read any file that this process can.
    """
    try:
        budget = parse_size(str(memory))
    except ValueError as error:
        raise exceptions.ProgrammingError(exceptions.CLIENT_ERROR, f"memory: {error}") from None
    if not os.fspath(path):
        message = f"The path is empty; give a directory, or {IN_MEMORY!r}"
        raise exceptions.ProgrammingError(exceptions.CLIENT_ERROR, message)
    try:
        instance = Instance.acquire(None if path == IN_MEMORY else Path(path).resolve(), budget)
    except SqlError as error:
        raise exceptions.translated(error) from None
    connection = Connection(instance, autocommit, named_rows, found_rows, local_infile)
    return connection._in_database(database)


class Connection:
    """A session. Threads may share it, and then share its transaction."""

    Warning = exceptions.Warning
    Error = exceptions.Error
    InterfaceError = exceptions.InterfaceError
    DatabaseError = exceptions.DatabaseError
    DataError = exceptions.DataError
    OperationalError = exceptions.OperationalError
    IntegrityError = exceptions.IntegrityError
    InternalError = exceptions.InternalError
    ProgrammingError = exceptions.ProgrammingError
    NotSupportedError = exceptions.NotSupportedError

    def __init__(
        self,
        instance: Instance,
        autocommit: bool,
        named_rows: bool,
        found_rows: bool,
        local_infile: bool,
    ) -> None:
        link = Link(instance, autocommit, local_infile)
        link.session.found_rows = found_rows
        self.named_rows = named_rows
        """Whether cursors, and views that are made from now on, give `Row`s."""
        self._link, self._statements = link, Statements(link)
        self._savepoints = count(1)
        self._unused_savepoints: list[str] = []
        self._servers: list[Serving] = []

    def cursor(self) -> Cursor:
        self._link.check_open()
        cursor = Cursor()
        cursor.connection = self
        return cursor

    def execute(self, sql: str, parameters: Sequence[Any] | None = ()) -> Cursor:
        cursor = Cursor()
        cursor.connection = self
        return cursor.execute(sql, parameters)

    def executemany(self, sql: str, seq_of_parameters: Iterable[Sequence[Any]]) -> Cursor:
        return self.cursor().executemany(sql, seq_of_parameters)

    def view(self, sql: str, *, named_rows: bool | None = None) -> View:
        """A SELECT as a function of its `?`s. It gives a tuple of rows, at the speed of a cache."""
        named_rows = self.named_rows if named_rows is None else named_rows
        return make_view(self._link, self._statements, sql, named_rows)

    def state(self, name: str, type: Any = Any) -> StateMap:
        """A durable mapping. Values are decoded as `type`, which may be any that msgspec knows."""
        return keyed_state.open_state(self, name, type)

    def list_state(self, name: str, type: Any = Any) -> StateCollections[StateList]:
        """A durable list for each key."""
        return keyed_state.open_list_state(self, name, type)

    def map_state(self, name: str, type: Any = Any) -> StateCollections[StateMap]:
        """A durable mapping for each key."""
        return keyed_state.open_map_state(self, name, type)

    def graph(self, edges: EdgeSources = (), vertices: VertexSources = ()) -> GraphHandle:
        """The graph whose edges and vertices are the rows of these tables or queries."""
        return GraphHandle(self, edges, vertices)

    @property
    def autocommit(self) -> bool:
        """If false, the first write opens a transaction. Turning it on commits."""
        return self._link.autocommit

    @autocommit.setter
    def autocommit(self, on: bool) -> None:
        if on and not self._link.autocommit:
            self.commit()
        self._link.autocommit = bool(on)

    @property
    def in_transaction(self) -> bool:
        return self._link.session.transaction.active

    @property
    def closed(self) -> bool:
        return self._link.closed or self._link.killed

    def commit(self) -> None:
        self._end_transaction("COMMIT")

    def rollback(self) -> None:
        self._end_transaction("ROLLBACK")

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """A block whose reads share a snapshot and whose writes are atomic. Blocks may nest."""
        if not self.in_transaction:
            self.execute("BEGIN")
            with self:
                yield self
            return
        # Names are used again, so that the statements that have them are parsed only once.
        unused = self._unused_savepoints
        name = unused.pop() if unused else f"noria_block_{next(self._savepoints)}"
        self.execute(f"SAVEPOINT {name}")
        try:
            yield self
        except BaseException:
            if self.in_transaction:
                self.execute(f"ROLLBACK TO SAVEPOINT {name}")
            raise
        finally:
            # A deadlock, or a change to the schema, ends the whole transaction.
            if self.in_transaction:
                self.execute(f"RELEASE SAVEPOINT {name}")
            unused.append(name)

    def new_connection(self) -> Connection:
        """Another session, with the same options and database. It is how `:memory:` is shared."""
        link, session = self._link, self._link.session
        link.check_open()
        link.instance.retain()
        options = (
            self.autocommit,
            self.named_rows,
            session.found_rows,
            session.client.sends_files,
        )
        return Connection(link.instance, *options)._in_database(session.settings.database)

    def interrupt(self) -> None:
        """From another thread: make the statement in progress fail with error 1317."""
        self._link.check_open()
        with self._link.instance.lock:
            self._link.session.interrupt()

    def serve(
        self, port: int = 3306, host: str = "127.0.0.1", *, password: str | None = None
    ) -> Serving:
        """Open the MySQL port in a background thread, until it or this connection is closed."""
        # The event loop and TLS take longer to import than all the rest.
        from noria.embedded.serving import Serving

        self._link.check_open()
        serving = Serving(self._link, host, port, password)
        self._servers.append(serving)
        return serving

    def close(self) -> None:
        """Roll back what is not committed. A directory's last connection releases it."""
        while self._servers:
            self._servers.pop().close()
        self._link.close()

    def __enter__(self) -> Self:
        self._link.check_open()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """As in sqlite3, this ends the transaction and leaves the connection open."""
        if kind is None:
            self.commit()
        elif not self.closed:
            self.rollback()

    def _in_database(self, database: str | None) -> Self:
        link = self._link
        try:
            if database is not None:
                if database not in link.instance.database.catalog.databases:
                    self.execute(f"CREATE DATABASE IF NOT EXISTS {quote_name(database)}")
                link.call(link.session.use, database)
        except BaseException:
            self.close()
            raise
        return self

    def _end_transaction(self, sql: str) -> None:
        self._link.check_open()
        if self.in_transaction:
            self._statements.execute(sql, ())

"""What keyed state and graphs, which are layers over SQL, need of a connection."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from noria.embedded.cursor import Cursor
from noria.embedded.link import Link
from noria.embedded.views import View


class SqlRunner(Protocol):
    _link: Link

    @property
    def autocommit(self) -> bool: ...

    @property
    def in_transaction(self) -> bool: ...

    def execute(self, sql: str, parameters: Sequence[Any] | None = ()) -> Cursor: ...

    def executemany(self, sql: str, seq_of_parameters: Iterable[Sequence[Any]]) -> Cursor: ...

    def view(self, sql: str, *, named_rows: bool | None = None) -> View: ...

    def transaction(self) -> AbstractContextManager[object]: ...

    def new_connection(self) -> SqlRunner: ...

    def close(self) -> None: ...


@contextmanager
def atomic(db: SqlRunner) -> Iterator[None]:
    """Several statements that act as one would: without autocommit, they wait for `commit`."""
    if not (db.autocommit or db.in_transaction):
        db.execute("BEGIN")
    with db.transaction():
        yield

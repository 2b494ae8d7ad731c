"""Copies the tables that the copy lacks, as they are at the position that it has reached.

Nothing is locked upstream. A snapshot is opened, the stream is applied until it has passed all that
the snapshot can see, and the tables are then read and added before the stream goes on.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from math import inf
from time import monotonic

from noria.cluster.following.binlog.copy import Copy
from noria.cluster.following.binlog.definitions import define
from noria.cluster.following.binlog.editing import orphans
from noria.cluster.following.binlog.events import Transaction
from noria.cluster.following.binlog.exclusions import RETRY_SECONDS
from noria.cluster.following.binlog.flavors import Bounds, Flavor
from noria.cluster.following.binlog.in_doubt import InDoubt
from noria.cluster.following.binlog.positions import Position
from noria.cluster.following.binlog.source import Source
from noria.cluster.following.binlog.stream import Stream
from noria.cluster.following.binlog.values import unfit_value
from noria.cluster.following.link import UpstreamError
from noria.cluster.following.progress import Progress
from noria.engine.state import SessionState
from noria.errors import DUPLICATE_ENTRY, SqlError
from noria.schema import Table
from noria.values.types import Row

_DENIED = (1142, 1143)
_CATCH_UP_SECONDS = 10.0
"""A snapshot is given up if the stream is further behind: it keeps the upstream from purging."""
_ERROR_SECONDS = 5.0
_TRIES, _TRY_SECONDS = 20, 0.01
_ENGINE = "IF(table_type = 'BASE TABLE', engine, table_type)"


class InitialCopy:
    def __init__(
        self, source: Source, flavor: Flavor, stream: Stream, copy: Copy, session: SessionState
    ) -> None:
        self._source, self._flavor, self._stream = source, flavor, stream
        self._copy, self._exclusions = copy, copy.exclusions
        self._session, self._store = session, session.shared.store
        self._tables: dict[str, Table] = {}
        """Those being copied. Their rows are stored, but they are not yet in the catalog."""

    def take(self, advance: Callable[[Position], list[Transaction]]) -> None:
        """`advance` applies some of the stream, stopping at the position, and gives what it did."""
        exclusions = self._exclusions
        exclusions.due = inf
        bounds = self._begin()
        events = None if bounds is None else self._catch_up(bounds, advance)
        if events is None:
            exclusions.due = monotonic() + RETRY_SECONDS
            return
        started, listed = monotonic(), self._source.listing(_ENGINE, "IFNULL(table_rows, 0)")
        try:
            for name in exclusions.choose(listed, self._copy.tables):
                self._define(name, listed[name][0])
            in_doubt = InDoubt(events, self._copy, self._tables.values())
            for name in in_doubt.unsettled & self._tables.keys():
                self._drop(name)
                exclusions.postpone(name, "it changed as a snapshot began", RETRY_SECONDS)
            self._drop_orphans()
            if self._tables:
                self._load_all(in_doubt, sum(int(listed[name][1]) for name in self._tables))
            later = self._flavor.position_of(self._source.link)
        except BaseException:
            for name in list(self._tables):
                self._drop(name)
            raise
        exclusions.note_copies(self._tables, monotonic() - started)
        if self._tables:
            self._copy.add(self._tables.values(), self._stream.checkpoint, later)

    def _begin(self) -> Bounds | None:
        """The stream has a transaction before others can see it, and cannot go back."""
        for _ in range(_TRIES):
            bounds = self._source.begin(self._flavor.begin_copying)
            if bounds.least.covers(self._stream.checkpoint.position):
                return bounds
            self._session.sleep(_TRY_SECONDS)
        return None

    def _catch_up(
        self, bounds: Bounds, advance: Callable[[Position], list[Transaction]]
    ) -> list[bytes] | None:
        """Gives the events from the first that the snapshot may not see."""
        in_doubt: list[bytes] = []
        deadline = monotonic() + _CATCH_UP_SECONDS
        while not self._stream.checkpoint.position.covers(bounds.most):
            if monotonic() > deadline:
                return None
            for gtid, events, _ in advance(bounds.most):
                if in_doubt or not bounds.least.has(gtid):
                    in_doubt += events
        return in_doubt

    def _define(self, name: str, engine: str) -> None:
        with self._excluding(name, str):
            if engine != "InnoDB":
                raise ValueError(f"it is {engine}, and not a plain InnoDB table")
            text = self._source.definition(name)
            self._tables[name] = define(self._session, self._copy.database, text)

    def _load_all(self, in_doubt: InDoubt, expected: int) -> None:
        progress = Progress(f"Copying {len(self._tables)} tables", "rows", expected)
        for name, table in list(self._tables.items()):
            with self._excluding(name, unfit_value), closing(self._source.rows(table)) as rows:
                self._store.load(table, _numbered(table, in_doubt.settle(table, rows), progress))
        progress.finish()
        self._drop_orphans()

    @contextmanager
    def _excluding(self, name: str, explain: Callable[[ValueError], str]) -> Iterator[None]:
        """Leave the table out, if what goes wrong concerns no other."""
        exclusions = self._exclusions
        try:
            yield
            return
        except ValueError as error:
            exclusions.refuse(name, explain(error))
        except UpstreamError as error:
            if self._source.link.closed:
                raise
            if error.code in _DENIED:
                exclusions.refuse(name, error.message)
            else:
                exclusions.postpone(name, f"reading it gave error {error.code}", _ERROR_SECONDS)
        except SqlError as error:
            if error.code != DUPLICATE_ENTRY.code:
                raise
            exclusions.refuse(name, "Noria's collation takes two of its keys for the same")
        if name in self._tables:
            self._drop(name)

    def _drop_orphans(self) -> None:
        for name, reason in orphans([*self._copy.tables.values(), *self._tables.values()]).items():
            self._drop(name)
            self._exclusions.explain(name, reason)

    def _drop(self, name: str) -> None:
        self._store.drop_rows(self._tables.pop(name))


def _numbered(table: Table, rows: Iterator[Row], progress: Progress) -> Iterator[Row]:
    has_row_id = table.columns[-1].row_id
    for number, row in enumerate(rows, 1):
        progress.advance(1)
        yield (*row, number) if has_row_id else row

"""A query's result at each of a run of past commits, in time linear in their number."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from noria.dataflow.memory import row_bytes
from noria.engine.reads.select import Read
from noria.engine.state import SessionState
from noria.errors import history as errors
from noria.schema import Table
from noria.storage.codec import decode_value
from noria.storage.layout import fields_of
from noria.storage.overlay import Writes
from noria.values.types import Parameters, Row

MOST_LAG_BYTES = 64 << 20
MOST_RESULT_BYTES = 64 << 20
_CHUNK = 1000


def replay(
    session: SessionState, read: Read, parameters: Parameters, first: int, last: int
) -> Iterator[tuple[int, Sequence[Row]]]:
    """The result at `first`, and at each commit through `last` that changed one of its tables.

    Later commits are laid over one snapshot of the first, as a transaction's own writes are. It
    does not hold the log, so a subscriber that stops reading costs nothing more.
    """
    store, tick, tables = session.shared.store, session.tick, read.bound.tables
    session.shared.schema_history.require_readable(tables, first, tick)
    writes, lag = Writes(), _Lag(session, tables, first)
    rows = store.snapshot(first, tick, writes)
    fills = {
        table: tuple(decode_value(fill, letter) for _, letter, fill in fields_of(table))
        for table in tables
    }
    for commit in range(first, last + 1):
        changed = commit == first
        for table, fill in fills.items() if commit > first else ():
            for old, new in store.log.changes_to(table.id, commit):
                writes.put(table, old and old + fill[len(old) :], new and new + fill[len(new) :])
                changed = True
                tick()
        if changed:
            lag.check()
            yield commit, _gather(read.stored.executable.run(rows, parameters, tick))
        tick()


class _Lag:
    """Bounds a replay's memory, which has the rows that have changed since its snapshot."""

    def __init__(self, session: SessionState, tables: Sequence[Table], commit: int) -> None:
        self._store, self._tick = session.shared.store, session.tick
        self._table_ids = [table.id for table in tables]
        self._first = self._counted = commit
        self._bytes = 0

    def check(self) -> None:
        store = self._store
        for commit in range(self._counted + 1, max(map(store.changed_at, self._table_ids)) + 1):
            for table_id in self._table_ids:
                for old, new in store.log.changes_to(table_id, commit):
                    self._bytes += row_bytes(old or ()) + row_bytes(new or ())
                    if self._bytes > MOST_LAG_BYTES:
                        raise errors.SUBSCRIBER_TOO_SLOW(MOST_LAG_BYTES >> 20, self._first)
                    self._tick()
            self._counted = commit
            self._tick()


def _gather(rows: Iterable[Row]) -> list[Row]:
    gathered: list[Row] = []
    size, stream = 0, iter(rows)
    while chunk := list(islice(stream, _CHUNK)):
        gathered += chunk
        size += sum(map(row_bytes, chunk))
        if size > MOST_RESULT_BYTES:
            raise errors.SUBSCRIBED_RESULT_TOO_LARGE(MOST_RESULT_BYTES >> 20)
    return gathered

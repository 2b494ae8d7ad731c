"""Running a query so that what it reads stays true. There are two ways.

- Lock every row that is scanned, and the range that the scan covered. This is REPEATABLE READ.
- Scan a snapshot with no locks, then lock the rows that the result came from, and start again if
  one has changed. READ COMMITTED and SKIP LOCKED do this, when those rows can be told.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from noria.engine.transactions.locks import Blocked, HeldLocks, LockOwner
from noria.engine.transactions.ranges import KeyRange, by_primary_key, order_of
from noria.engine.transactions.workspace import MAX_BYTES, Workspace
from noria.errors import writes as errors
from noria.schema import IndexKind, Table
from noria.sql.statements import Locking
from noria.storage.access import Access, Rows
from noria.values.rows import picker
from noria.values.types import Key, Row

MAX_ROWS = MAX_BYTES // 128

Run: TypeAlias = Callable[[Rows], Iterable[Row]]


class RowOrigin(NamedTuple):
    """A table that results come from, and how to find its primary key in one."""

    table: Table
    key: Callable[[Row], Key]


class LockingScan:
    """The `Rows` of one run of a query.

    `plain` gives the rows of tables that `locking` does not name. Without it they are read as by a
    write: with shared locks under REPEATABLE READ, and otherwise as last committed.
    """

    def __init__(
        self,
        workspace: Workspace,
        tick: Callable[[], None],
        locking: Locking,
        plain: Callable[[], Rows] | None = None,
    ) -> None:
        self._workspace, self._tick, self._locking, self._plain = workspace, tick, locking, plain
        self._store = workspace.shared.store
        self._keeps_ranges = workspace.keeps_ranges and not locking.skip_locked
        self._snapshot: Rows | None = None
        self._searched: set[Table] = set()
        self._reached: dict[KeyRange, Row] = {}
        """The last row of each scan that has not come to its end."""

    def run(self, run: Run, origins: Sequence[RowOrigin] | None) -> list[Row]:
        if origins is not None and not self._keeps_ranges:
            return self._run_then_lock(run, origins)
        first = len(self._workspace.new_ranges)
        results = _gather(run(self))
        if not self._keeps_ranges:
            self._workspace.unlock_ranges(first)
        for keys, row in self._reached.items():
            keys.last = row
        return results

    def read(self, access: Access, key: Key, low: Any = None, high: Any = None) -> Iterable[Row]:
        named = access.table.id in self._locking.tables
        if not named and self._plain is not None:
            return self._plain().read(access, key, low, high)
        if not named and self._snapshot is not None:
            self._workspace.enter(access.table, False)
            return self._snapshot.read(access, key, low, high)
        if access.index.kind is IndexKind.FULLTEXT:
            return self._searchable(access.table).read(access, key)
        exclusive = named and self._locking.exclusive
        holding = self._workspace.enter(access.table, exclusive)
        keys = KeyRange(order_of(access), key, low, high)
        rows: Iterable[Row]
        if self._snapshot is None:
            rows = self._lock_each(holding, keys, exclusive)
        elif len(holding.peers) > 1:
            rows = self._look_at_each(self._snapshot, holding, keys, exclusive)
        else:
            return self._snapshot.read(access, key, low, high)
        return map(picker(access.slots), rows)

    def _searchable(self, table: Table) -> Rows:
        """A search depends on every row of its table, so it locks what a scan of them would."""
        if table not in self._searched:
            self._searched.add(table)
            deque(self.read(Access(table, table.primary, 0, ()), ()), maxlen=0)
        return self._snapshot or self._store.snapshot(None, self._tick, self._workspace.writes)

    def _lock_each(self, holding: HeldLocks, keys: KeyRange, exclusive: bool) -> Iterator[Row]:
        order, store, skips = keys.order, self._store, self._locking.skip_locked
        table = order.whole_rows.table
        self._workspace.lock_range(holding, keys)
        started = store.last_commit
        for row in self._up_to_locked_row(
            holding, keys, store.snapshot(None, self._tick, self._workspace.writes)
        ):
            primary_key = order.primary_key(row)
            if skips and holding.row_blockers(primary_key, exclusive):
                continue
            if store.last_commit != started and store.changed_at(table.id) > started:
                # The row was fetched with its chunk, perhaps before a pause.
                current = self._fetch(self._workspace.newest(table), table, primary_key)
                if current is None or order.key(current) != order.key(row):
                    continue
                row = current
            holding.lock_row(primary_key, exclusive)
            self._reached[keys] = row
            yield row
        self._reached.pop(keys, None)

    def _look_at_each(
        self, snapshot: Rows, holding: HeldLocks, keys: KeyRange, exclusive: bool
    ) -> Iterable[Row]:
        if keys.key and not self._locking.skip_locked:
            return self._up_to_locked_row(holding, keys, snapshot)
        rows = snapshot.read(keys.order.whole_rows, keys.key, keys.low, keys.high)
        if not self._locking.skip_locked:
            return rows
        primary_key = keys.order.primary_key
        return (row for row in rows if not holding.row_blockers(primary_key(row), exclusive))

    def _up_to_locked_row(self, holding: HeldLocks, keys: KeyRange, source: Rows) -> Iterable[Row]:
        """The range's rows, as far as the first that another transaction has not yet committed."""
        order = keys.order
        rows = source.read(order.whole_rows, keys.key, keys.low, keys.high)
        if len(holding.peers) == 1 or self._locking.skip_locked:
            return rows
        implicit_locks = holding.implicit_locks_of_others(order.prefix, keys.key)
        implicit_locks = [locked for locked in implicit_locks if keys.holds(locked[1])]
        if not implicit_locks:
            return rows
        owner, first = reduce(lambda a, b: b if order.precedes(b[1], a[1]) else a, implicit_locks)
        return self._stop_at(first, owner, keys, rows)

    def _stop_at(
        self, locked: Row, owner: LockOwner, keys: KeyRange, rows: Iterable[Row]
    ) -> Iterator[Row]:
        for row in rows:
            if not keys.order.precedes(row, locked):
                break
            yield row
        # The scan may have paused, and the owner finished meanwhile.
        holding = self._workspace.enter(keys.order.whole_rows.table, False)
        pending = holding.implicit_locks_of_others(keys.order.prefix, keys.key)
        if (owner, locked) not in pending:
            raise Blocked([])
        raise holding.blocked_by_change(owner, keys.order.primary_key(locked))

    def _run_then_lock(self, run: Run, origins: Sequence[RowOrigin]) -> list[Row]:
        store = self._store
        point = store.last_commit
        self._snapshot = store.snapshot(point, self._tick, self._workspace.writes)
        store.hold(point)
        try:
            results = _gather(run(self))
            taken = [
                (table, key)
                for table, key_in in origins
                for key in map(key_in, results)
                if None not in key
            ]
            # With SKIP LOCKED a row that is not returned must not stay locked. Otherwise the locks
            # come first, so that the next attempt finds those rows unchanged.
            if not self._locking.skip_locked:
                self._lock_all(taken)
            self._check_unchanged(self._snapshot, point, taken)
            if self._locking.skip_locked:
                self._lock_all(taken)
            return results
        finally:
            store.release(point)

    def _lock_all(self, taken: list[tuple[Table, Key]]) -> None:
        exclusive, enter = self._locking.exclusive, self._workspace.enter
        if self._locking.skip_locked and any(
            enter(table, exclusive).row_blockers(key, exclusive) for table, key in taken
        ):
            raise Blocked([])
        for table, key in taken:
            enter(table, exclusive).lock_row(key, exclusive)

    def _check_unchanged(self, snapshot: Rows, point: int, taken: list[tuple[Table, Key]]) -> None:
        if self._store.last_commit == point:
            return
        for table, key in taken:
            if self._store.changed_at(table.id) > point:
                current = self._fetch(self._workspace.newest(table), table, key)
                if current != self._fetch(snapshot, table, key):
                    raise Blocked([])

    @staticmethod
    def _fetch(rows: Rows, table: Table, key: Key) -> Row | None:
        return next(iter(rows.read(by_primary_key(table), key)), None)


def _gather(rows: Iterable[Row]) -> list[Row]:
    gathered = list(islice(rows, MAX_ROWS + 1))
    if len(gathered) > MAX_ROWS:
        raise errors.TRANSACTION_TOO_BIG(MAX_BYTES)
    return gathered

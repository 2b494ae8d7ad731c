"""Where a statement reads the newest rows and leaves its changes.

`Workspace` takes locks and gathers changes in an overlay. `Direct` does neither, for a statement
that is a transaction of its own, changes one row, never pauses, and has its tables to itself.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from noria.engine.scheduling import Replan
from noria.engine.transactions.hosts import HostDatabase
from noria.engine.transactions.locks import Blocked, HeldLocks, LockOwner, Mode
from noria.engine.transactions.ranges import KeyRange, key_of, order_of
from noria.errors import writes as errors
from noria.schema import Table
from noria.storage.access import Access, Rows
from noria.storage.overlay import Writes
from noria.storage.store import Changes, Store
from noria.values.types import Key, Parameters, Row

T = TypeVar("T")

MAX_BYTES = 1 << 30


def never_pause() -> None:
    pass


class Direct:
    __slots__ = ("_rows", "changes")

    def __init__(self, store: Store) -> None:
        self._rows = store.latest(never_pause)
        self.changes: Changes | None = None

    def find(self, access: Access, key: Key, exclusive: bool = False) -> Row | None:
        for row in self._rows.read(access, key):
            return row
        return None

    def keep_absent(self, access: Access, key: Key) -> None:
        pass

    def put(self, table: Table, old: Row | None, new: Row | None) -> None:
        assert self.changes is None
        self.changes = {table: [(old, new)]}


class Mark(NamedTuple):
    writes: int | None
    implicit_locks: dict[HeldLocks, int]


class Workspace:
    """One transaction's uncommitted rows and its locks.

    Nothing here pauses. Any of it may raise `Blocked`. An access must give whole rows.
    """

    def __init__(self, shared: HostDatabase, owner: LockOwner) -> None:
        self.shared, self.owner = shared, owner
        self.writes: Writes | None = None
        self.keeps_ranges = True
        """REPEATABLE READ: what a locking read covered stays locked, with the gaps in it."""
        self.new_ranges: list[tuple[HeldLocks, KeyRange]] = []
        """Those of the statement in progress."""
        self._entered: dict[Table, HeldLocks] = {}
        self._committed = self._with_writes = shared.store.latest(never_pause)

    def enter(self, table: Table, exclusive: bool) -> HeldLocks:
        holding = self._entered.get(table)
        if holding is None or (exclusive and holding.intent is not Mode.EXCLUSIVE):
            if self.shared.catalog.table(table.id) is not table and not table.temporary:
                raise Replan
            mode = Mode.EXCLUSIVE if exclusive else Mode.SHARED
            holding = self._entered[table] = self.shared.locks.enter(self.owner, table.id, mode)
        return holding

    def newest(self, table: Table) -> Rows:
        """The committed rows with the transaction's own on top. Reading them never pauses."""
        if self.writes is not None and table.id in self.writes.tables:
            return self._with_writes
        return self._committed

    def find(self, access: Access, key: Key, exclusive: bool = False) -> Row | None:
        """Lock and give the first row with this key."""
        table = access.table
        holding = self.enter(table, exclusive)
        for row in self.newest(table).read(access, key):
            holding.lock_row(key_of(table, table.primary.slots)(row), exclusive)
            return row
        if len(holding.peers) > 1:
            implicit_locks = holding.implicit_locks_of_others(order_of(access).prefix, key)
            if implicit_locks:
                raise Blocked([owner for owner, _ in implicit_locks])
        return None

    def keep_absent(self, access: Access, key: Key) -> None:
        """Keep others from adding a row that `find` did not find."""
        if self.keeps_ranges:
            self.lock_range(self.enter(access.table, False), KeyRange(order_of(access), key))

    def put(self, table: Table, old: Row | None, new: Row | None) -> None:
        """`old` is locked and is the newest version. If both are given, they have one key."""
        holding = self.enter(table, True)
        if new is not None and len(holding.peers) > 1:
            holding.check_entry(old, new)
        if not (self.writes or self._begin_writes()).put(table, old, new, MAX_BYTES):
            raise errors.TRANSACTION_TOO_BIG(MAX_BYTES)
        if new is not None:
            holding.implicit_locks.append(new)

    def may_find(self, access: Access, keys: Sequence[Key]) -> bool:
        """Whether any of these keys is in a committed row, or has been in an uncommitted one.

        The primary keys of the transaction's own rows are left for `put_new` to notice.
        """
        holding, key_of_row = self.enter(access.table, False), order_of(access).prefix
        for peer in holding.peers:
            is_left = peer is holding and access.is_point
            if not is_left and not peer.implicit_locks_by(key_of_row).keys().isdisjoint(keys):
                return True
        return self.shared.store.has_any(access, keys)

    def put_new(self, table: Table, rows: Sequence[Row]) -> bool:
        """Add rows, unless the transaction has written one of their keys, or has no room left."""
        holding = self.enter(table, True)
        for row in rows if len(holding.peers) > 1 else ():
            holding.check_entry(None, row)
        if is_done := (self.writes or self._begin_writes()).put_new(table, rows, MAX_BYTES):
            holding.implicit_locks += rows
        return is_done

    def _begin_writes(self) -> Writes:
        self.writes = Writes()
        self._with_writes = self.shared.store.snapshot(None, never_pause, self.writes)
        return self.writes

    def lock_range(self, holding: HeldLocks, keys: KeyRange) -> None:
        holding.lock_range(keys)
        self.new_ranges.append((holding, keys))

    def unlock_ranges(self, first: int) -> None:
        for holding, keys in self.new_ranges[first:]:
            holding.unlock_range(keys)
        del self.new_ranges[first:]

    def mark(self) -> Mark:
        holdings: Iterable[HeldLocks] = self.owner.holdings.values()
        return Mark(
            None if self.writes is None else self.writes.mark(),
            {holding: len(holding.implicit_locks) for holding in holdings},
        )

    def undo_to(self, mark: Mark) -> None:
        """Locks on rows that exist are kept."""
        if mark.writes is None:
            self.clear_writes()
        elif self.writes is not None:
            self.writes.undo_to(mark.writes)
        for holding in self.owner.holdings.values():
            holding.forget_implicit_locks(mark.implicit_locks.get(holding, 0))

    def clear_writes(self) -> None:
        """Undo all that the transaction has not committed."""
        if (writes := self.writes) is not None and writes.has_temporary:
            writes.undo_to(0)
            writes.keep_only_temporary()
            if writes.tables:
                return
        self.writes, self._with_writes = None, self._committed

    def end_transaction(self) -> None:
        self.clear_writes()
        self._entered.clear()
        self.shared.locks.release(self.owner)


RowWrite: TypeAlias = Callable[[Parameters, Any, Workspace | Direct], T | None]
"""Given a session, it changes at most one row, or else nothing and gives None. It never pauses."""

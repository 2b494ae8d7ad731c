"""Who holds what. Nothing here waits: a conflict raises `Blocked`, and the caller does.

Each transaction keeps its own locks on a table in a `HeldLocks`, and a request looks through the
other holdings of that table. So with one writer nothing is looked up, and releasing is one step.
"""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from noria.engine.scheduling import Signal
from noria.engine.transactions.ranges import KeyRange, Order
from noria.values.types import Key, Row


class Mode(enum.IntEnum):
    NONE = 0
    SHARED = 1
    EXCLUSIVE = 2

    def conflicts_with(self, other: Mode) -> bool:
        return self + other > 2


class LockRequest(NamedTuple):
    lock: Hashable
    """Requests that are equal in this are always kept waiting by the same owners."""
    holders: Callable[[], Sequence[LockOwner]]
    """Who those are at present."""


class Blocked(Exception):
    """The lock cannot be had until these owners let go."""

    def __init__(self, owners: Sequence[LockOwner], request: LockRequest | None = None) -> None:
        self.owners, self.request = owners, request


class LockOwner:
    """A session, as far as locks go."""

    __slots__ = ("awaited", "holdings", "waiters", "woken")

    def __init__(self) -> None:
        self.holdings: dict[int, HeldLocks] = {}
        self.waiters: list[Signal] = []
        self.awaited: Callable[[], Sequence[LockOwner]] = tuple
        """Gives those that it is waiting for."""
        self.woken = Signal()

    def wake_waiters(self, first: int = 0) -> None:
        waiters = self.waiters[first:]
        del self.waiters[first:]
        for waiter in waiters:
            waiter.set()

    def is_awaited_by(self, owners: Sequence[LockOwner]) -> bool:
        """Whether waiting for them would close a cycle."""
        pending, seen = list(owners), set()
        while pending:
            owner = pending.pop()
            if owner is self:
                return True
            if owner not in seen and not owner.woken.is_set:
                seen.add(owner)
                pending += owner.awaited()
        return False


class HeldLocks:
    """One owner's locks on one table."""

    __slots__ = (
        "_implicit_locks_by",
        "implicit_locks",
        "intent",
        "owner",
        "peers",
        "ranges",
        "rows",
        "whole",
    )

    def __init__(self, owner: LockOwner, peers: list[HeldLocks]) -> None:
        self.owner = owner
        self.peers = peers
        """All the table's holdings, this one too."""
        self.whole = Mode.NONE
        """The lock on the table itself, which outlasts the transaction."""
        self.clear()

    def clear(self) -> None:
        self.intent = Mode.NONE
        """The strongest lock that the owner may take on a row."""
        self.rows: dict[Key, bool] = {}
        """By primary key: whether the lock is exclusive."""
        self.ranges: dict[Order, dict[Key, list[KeyRange]]] = {}
        """No row may enter these."""
        self.implicit_locks: list[Row] = []
        """Uncommitted rows. Each locks the keys that it has, with nothing more recorded."""
        self._implicit_locks_by: dict[Callable[[Row], Key], tuple[int, dict[Key, list[Row]]]] = {}

    def row_blockers(self, key: Key, exclusive: bool) -> list[LockOwner]:
        return [
            peer.owner
            for peer in self.peers
            if key in peer.rows and peer is not self and (exclusive or peer.rows[key])
        ]

    def row_request(self, key: Key, exclusive: bool) -> LockRequest | None:
        """None for an upgrade of a shared lock, which must not queue behind its own waiters."""
        if key in self.rows:
            return None
        lock = id(self.peers), key, exclusive  # the list stands for the table
        return LockRequest(lock, partial(self.row_blockers, key, exclusive))

    def blocked_by_change(self, owner: LockOwner, key: Key) -> Blocked:
        """By another's uncommitted version of a row. An update has locked it; an insert has not."""
        is_locked = owner in self.row_blockers(key, False)
        return Blocked([owner], self.row_request(key, False) if is_locked else None)

    def lock_row(self, key: Key, exclusive: bool) -> None:
        if len(self.peers) > 1 and (owners := self.row_blockers(key, exclusive)):
            raise Blocked(owners, self.row_request(key, exclusive))
        if exclusive or key not in self.rows:
            self.rows[key] = exclusive

    def lock_range(self, keys: KeyRange) -> None:
        """Ranges never conflict with each other, as InnoDB's gap locks do not."""
        self.ranges.setdefault(keys.order, {}).setdefault(keys.key, []).append(keys)

    def unlock_range(self, keys: KeyRange) -> None:
        by_key = self.ranges[keys.order]
        by_key[keys.key].remove(keys)
        if not by_key[keys.key]:
            del by_key[keys.key]
        if not by_key:
            del self.ranges[keys.order]

    def check_entry(self, old: Row | None, new: Row) -> None:
        """Refuse a row that would appear in, or move within, a range that another has read."""
        owners = [
            peer.owner
            for peer in self.peers
            if peer is not self
            for order, by_key in peer.ranges.items()
            for keys in by_key.get(order.prefix(new), ())
            if keys.holds(new) and (old is None or order.key(old) != order.key(new))
        ]
        if owners:
            raise Blocked(owners)

    def implicit_locks_of_others(
        self, key_of: Callable[[Row], Key], key: Key
    ) -> list[tuple[LockOwner, Row]]:
        return [
            (peer.owner, row)
            for peer in self.peers
            if peer.implicit_locks and peer is not self
            for row in peer.implicit_locks_by(key_of).get(key, ())
        ]

    def forget_implicit_locks(self, first: int) -> None:
        del self.implicit_locks[first:]
        self._implicit_locks_by = {
            key_of: known for key_of, known in self._implicit_locks_by.items() if known[0] <= first
        }

    def implicit_locks_by(self, key_of: Callable[[Row], Key]) -> dict[Key, list[Row]]:
        count, by_key = self._implicit_locks_by.get(key_of) or (0, {})
        if count < len(self.implicit_locks):
            for row in self.implicit_locks[count:]:
                by_key.setdefault(key_of(row), []).append(row)
            self._implicit_locks_by[key_of] = len(self.implicit_locks), by_key
        return by_key


class Locks:
    """The holdings of a database, by table id."""

    def __init__(self) -> None:
        self.tables: dict[int, list[HeldLocks]] = {}
        self.for_writing: dict[int, LockOwner] = {}
        """The tables under LOCK TABLES ... WRITE, which even plain reads wait for."""
        self.queues: dict[Hashable, deque[Signal]] = {}
        """By `LockRequest.lock`: for each waiter, a signal that is set when it becomes first."""
        self.against_writes: set[LockOwner] = set()
        """Who has FLUSH TABLES WITH READ LOCK."""
        self.against_schema_changes: set[LockOwner] = set()
        """Who has LOCK INSTANCE FOR BACKUP."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when `for_writing` has changed."""

    def lock_for_writing(self, owner: LockOwner, table_ids: Iterable[int]) -> None:
        """These take the place of the owner's earlier ones."""
        for table_id in [id for id, holder in self.for_writing.items() if holder is owner]:
            del self.for_writing[table_id]
        self.for_writing.update(dict.fromkeys(table_ids, owner))
        self.on_change()

    def enter(self, owner: LockOwner, table_id: int, intent: Mode) -> HeldLocks:
        """Get the right to lock rows of a table.

        Newcomers give way to whoever has asked for the whole table, so that it does not starve.
        """
        holding = owner.holdings.get(table_id)
        if holding is not None and max(holding.intent, holding.whole) >= intent:
            holding.intent = max(holding.intent, intent)
            return holding
        present = holding.intent if holding else Mode.NONE
        owners = [
            peer.owner
            for peer in self.tables.get(table_id, ())
            if peer.whole
            and peer is not holding
            and peer.whole.conflicts_with(intent)
            and not peer.whole.conflicts_with(present)
        ]
        if owners:
            raise Blocked(owners)
        holding = holding or self._add(owner, table_id)
        holding.intent = intent
        return holding

    def claim_tables(self, owner: LockOwner, modes: dict[int, Mode]) -> None:
        """Keep newcomers out of all these tables, or of none. `check_drained` comes next."""

        def holders() -> list[LockOwner]:
            return [
                peer.owner
                for table_id, mode in modes.items()
                for peer in self.tables.get(table_id, ())
                if peer.owner is not owner and peer.whole.conflicts_with(mode)
            ]

        if owners := holders():
            # One that holds a lock must not queue behind those who may be waiting for it.
            request = None if owner.holdings else LockRequest(frozenset(modes.items()), holders)
            raise Blocked(owners, request)
        for table_id, mode in modes.items():
            holding = owner.holdings.get(table_id) or self._add(owner, table_id)
            holding.whole = max(holding.whole, mode)

    def check_drained(self, owner: LockOwner) -> None:
        """Refuse while transactions that were in the claimed tables are still open."""
        owners = [
            peer.owner
            for holding in owner.holdings.values()
            for peer in holding.peers
            if peer is not holding and holding.whole.conflicts_with(peer.intent)
        ]
        if owners:
            raise Blocked(owners)

    def keep_tables(self, owner: LockOwner, modes: dict[int, Mode]) -> None:
        """Give up the locks on whole tables, except these."""
        for table_id, holding in list(owner.holdings.items()):
            holding.whole = modes.get(table_id, Mode.NONE)
            if not holding.whole and not holding.intent:
                self._remove(owner, table_id)
        owner.wake_waiters()

    def release(self, owner: LockOwner) -> None:
        """Give up what a transaction holds."""
        for table_id, holding in list(owner.holdings.items()):
            if holding.whole:
                holding.clear()
            else:
                self._remove(owner, table_id)
        if owner.waiters:
            owner.wake_waiters()

    def _add(self, owner: LockOwner, table_id: int) -> HeldLocks:
        peers = self.tables.setdefault(table_id, [])
        holding = owner.holdings[table_id] = HeldLocks(owner, peers)
        peers.append(holding)
        return holding

    def _remove(self, owner: LockOwner, table_id: int) -> None:
        holding = owner.holdings.pop(table_id)
        holding.peers.remove(holding)
        if not holding.peers:
            del self.tables[table_id]

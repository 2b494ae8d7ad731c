"""The old versions of rows, which snapshots lay over the stored ones.

An `Undo` covers a run of commits. A snapshot starts with a small one of its own, and goes on
through a chain of them to the present. All but the first are shared, so that a large change is
decoded and kept once, however many snapshots are older than it:

    snapshot at 10:  10..14 ─┐
                             ├─ 14..90 ─┬─ 90..present
    snapshot at 12:  12..14 ─┘          │
    snapshot at 88:  88..90 ────────────┘

Each is made from the change log when it is first read, and can be dropped and made again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from sys import maxsize
from weakref import WeakValueDictionary

from noria.errors import storage as errors
from noria.schema import Table
from noria.storage.access import Access
from noria.storage.codec import Change, LargeChanges, decode_value, encode
from noria.storage.layout import fields_of
from noria.storage.log import Log
from noria.storage.overlay import Overlay
from noria.storage.tables import StoredTable
from noria.values.types import Row

UNSHARED_BYTES = 256 << 10
"""Below this, each snapshot keeps its own copies: one overlay is quicker to read than many."""
STEP_ROWS = 512

_BYTES_PER_ROW, _BYTES_PER_VALUE, _BYTES_PER_ENTRY = 160, 32, 160


class Undo(Overlay):
    """A table's rows as they were at commit `since`, if they changed from then through `through`.

    Its work is done in steps that any reader may go on with, since the one that began may pause.
    """

    __slots__ = (
        "__weakref__",
        "_fills",
        "_unordered",
        "merging",
        "newer",
        "pending",
        "since",
        "size",
        "spans_snapshot",
        "through",
    )

    def __init__(self, table: Table, since: int, spans_snapshot: bool) -> None:
        super().__init__(table)
        self.since = self.through = since
        self.spans_snapshot = spans_snapshot
        """Some snapshot needs only its later part, so it must end before it grows large."""
        self.newer: Undo | None = None
        """The one that starts at `through`, once this one has ended."""
        self.size = 0
        """Roughly, the bytes held."""
        self.pending: Iterator[Change] | None = None
        """The rest of the commit after `through`."""
        self.merging: tuple[Iterator[tuple[bytes, Row | None]], int, Undo] | None = None
        """The rest of `newer`'s rows, and what `through` and `newer` will then be."""
        self._unordered: dict[bytes, Iterator[bytes]] = {}
        self._fills = tuple(decode_value(fill, letter) for _, letter, fill in fields_of(table))

    def take(self, changes: Iterable[Change]) -> int:
        """Gives how many there were."""
        count, rows, primary_key = 0, self.rows, self.primary_key
        for old, new in changes:
            count += 1
            if (key := primary_key(old or new or ())) not in rows:
                self._keep(key, old and old + self._fills[len(old) :])
        return count

    def take_some_pending(self, most: int) -> int:
        # After an exception, such as a lack of memory, the commit is taken again from its start.
        pending, self.pending = self.pending, None
        assert pending is not None
        if (count := self.take(islice(pending, most))) < most:
            self.through += 1
        else:
            self.pending = pending
        return count

    def merge_some(self, most: int) -> None:
        merging, self.merging = self.merging, None
        assert merging is not None
        rows = list(islice(merging[0], most))
        for key, row in rows:
            if key not in self.rows:
                self._keep(key, row)
        if len(rows) < most:
            _, self.through, self.newer = merging
        else:
            self.merging = merging

    def order_some(self, access: Access, most: int) -> bool:
        """Prepare for `entries`, which would otherwise sort all the rows at once. True if ready."""
        if access.prefix not in self._orders:
            if len(self.rows) <= most:
                return True
            self._begin_order(access, ())
            self._unordered[access.prefix] = iter(list(self.rows))
        if access.prefix not in self._unordered:
            return True
        heads, order = self._orders.pop(access.prefix)  # so that an exception leaves no half
        keys = list(islice(self._unordered[access.prefix], most))
        before = len(order)
        for key in keys:
            for head in heads(row) if (row := self.rows[key]) else ():
                order[head + key] = key
        self._orders[access.prefix] = heads, order
        self.size += (len(order) - before) * _BYTES_PER_ENTRY
        if len(keys) < most:
            del self._unordered[access.prefix]
        return False

    def _keep(self, key: bytes, row: Row | None) -> None:
        self.set(key, row)
        self.size += _BYTES_PER_ROW
        if row is not None:
            entries = len(self._orders) * _BYTES_PER_ENTRY
            self.size += len(encode(row)) + len(row) * _BYTES_PER_VALUE + entries


class Undos:
    """Those of all a store's snapshots."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.most_bytes: Callable[[], int] = lambda: maxsize
        self._held: dict[int, dict[Table, Undo]] = {}
        self._shared: WeakValueDictionary[tuple[Table, int], Undo] = WeakValueDictionary()

    @property
    def size(self) -> int:
        """The bytes of the shared ones."""
        return sum(undo.size for undo in self._shared.values())

    def first_ones(self, commit: int | None) -> dict[Table, Undo]:
        """By table, for a snapshot to keep. All the snapshots of a held commit get the same."""
        if commit is None or commit not in self._log.holds:
            return {}
        return self._held.setdefault(commit, {})

    def forget(self, commit: int) -> None:
        self._held.pop(commit, None)

    def overlays(
        self,
        first_ones: dict[Table, Undo],
        commit: int,
        stored: StoredTable,
        access: Access,
        tick: Callable[[], None],
    ) -> list[Undo]:
        """What turns the stored rows into those of a commit, lowest first. This may tick."""
        table, log, budget = access.table, self._log, STEP_ROWS
        first = first_ones.get(table)
        if first is None:
            log.require(commit)
            first = first_ones[table] = Undo(table, commit, spans_snapshot=True)
        while True:
            chain = _chain(first)
            size = chain[-1].size
            is_ready = self._work(chain, stored, access, budget)
            has_grown = len(chain) > 1 and (not is_ready or chain[-1].size > size)
            if has_grown and self.size > self.most_bytes():
                self._shed(first_ones, chain)
            if is_ready:
                return chain[::-1]
            position, changed_at = log.position, stored.changed_at
            tick()
            # Commits land during a pause. If they keep on outpacing the steps, those grow.
            landed = log.position - position if stored.changed_at > changed_at else 0
            budget = max(min(2 * budget, landed // 2), STEP_ROWS)

    def _work(self, chain: list[Undo], stored: StoredTable, access: Access, budget: int) -> bool:
        """Do a step. True if the chain is ready to be read."""
        if chain[-1].through < stored.changed_at and not self._advance(chain, stored, budget):
            return False
        for undo in chain:
            if undo.merging is not None:
                undo.merge_some(budget)
                return False
            if not access.is_point and not undo.order_some(access, budget):
                return False
        return True

    def _advance(self, chain: list[Undo], stored: StoredTable, budget: int) -> bool:
        """Take in more of the log. True if that reached the present and left the chain as it is."""
        undo, log = chain[-1], self._log
        while undo.through < stored.changed_at:
            if budget <= 0:
                return False
            if undo.pending is not None:
                budget -= undo.take_some_pending(budget)
                continue
            newer = self._shared.get((undo.table, undo.through)) if self._shared else None
            if newer is None or newer is undo:
                changes = log.changes_to(stored.id, undo.through + 1)
                is_large = isinstance(changes, LargeChanges)
                undo.spans_snapshot |= undo.through in log.holds and undo.through > undo.since
                if not (undo.spans_snapshot and (is_large or undo.size > UNSHARED_BYTES)):
                    if is_large:
                        undo.pending = iter(changes)
                        return False  # reading its record was a step's worth
                    budget -= 1 + undo.take(changes)
                    undo.through += 1
                    continue
                newer = Undo(undo.table, undo.through, spans_snapshot=False)
                self._shared[undo.table, undo.through] = newer
                newer.pending = iter(changes)
            undo.newer = newer
            self._begin_merges(chain[1:])
            return False
        return True

    def _begin_merges(self, shared: list[Undo]) -> None:
        """Join neighbours that no snapshot lies between any more, so that chains stay short."""
        for older, newer in pairwise(shared):
            if older.merging or newer.merging or newer.newer is None or newer.size > 2 * older.size:
                continue
            if not any(older.since < held <= newer.since for held in self._log.holds):
                older.merging = iter(list(newer.rows.items())), newer.through, newer.newer

    def _shed(self, own: dict[Table, Undo], chain: list[Undo]) -> None:
        """Past the limit, drop the oldest snapshots' rows. One that passes it by itself fails."""
        first, most = chain[0], self.most_bytes()
        if sum(undo.size for undo in chain) > most:
            own.pop(first.table, None)
            raise errors.SNAPSHOT_TOO_OLD(first.table.name, first.since, most >> 20)
        for commit in sorted(self._held):
            first_ones = self._held[commit]
            for table in [table for table, undo in first_ones.items() if undo is not first]:
                del first_ones[table]
                if self.size <= most:
                    return


def _chain(undo: Undo) -> list[Undo]:
    chain = [undo]
    while (newer := chain[-1].newer) is not None:
        chain.append(newer)
    return chain

"""The part of a subscription that runs in each commit's step. It never pauses, and is bounded.

A watch is told of changes to the readers' entries that its answer was made from, so other commits
never reach it. Where the new answer can be made from small entries it is queued at once. Where it
cannot, the watch notes the commit and goes quiet, and the subscriber catches up from the log.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from time import monotonic
from typing import Any, NoReturn

from noria.dataflow.context import GraphContext
from noria.dataflow.nodes.reader import ReaderEntry
from noria.dataflow.views import NEVER, Answer, View
from noria.engine.scheduling import Signal
from noria.engine.state import Shared
from noria.storage.store import Changes
from noria.values.evaluation import apart
from noria.values.types import Row

MOST_QUEUED_BYTES = 4 << 20
SMALL_ENTRIES_BYTES = 64 << 10
SECONDS_PER_COMMIT = 0.001
"""What one commit may spend on making answers, for all subscribers together."""


class _NeedsTime(Exception):
    pass


class _NoStorage:
    def read(self, *_: Any, **__: Any) -> NoReturn:
        raise _NeedsTime


class Watches:
    """A database's observer of commits, for as long as it has a subscriber."""

    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        self.all: set[Watch] = set()
        self.by_table: dict[int, set[Watch]] = {}
        """Those that the next change to a table must reach."""

    @staticmethod
    def of(shared: Shared) -> Watches | None:
        return next((each for each in shared.observers if isinstance(each, Watches)), None)

    def __call__(self, commit: int, changes: Changes) -> None:
        if commit == self.shared.schema_history.last:
            for watch in self.all:
                watch.woken.set()
        reached = [watch for table in changes for watch in self.by_table.pop(table.id, ())]
        if reached:
            deadline = monotonic() + SECONDS_PER_COMMIT
            for watch in set(reached):
                watch.note(commit, deadline)
            self.shared.graph.settle()


class Watch:
    def __init__(self, shared: Shared, table_ids: Sequence[int], key: Row, first: int) -> None:
        self.woken = Signal()
        self.stopping = False
        """The server is."""
        self.behind: int | None = first
        """The first commit after those in the queue whose result is not known."""
        self._queue: deque[tuple[int, tuple[Row, ...], int]] = deque()
        self._queued_bytes = 0
        self._table_ids, self._key = table_ids, key
        self._view: View | None = None
        self._entries: tuple[ReaderEntry, ...] = ()
        self._watches = Watches.of(shared) or Watches(shared)
        if not self._watches.all:
            shared.observers.append(self._watches)
        self._watches.all.add(self)

    def close(self) -> None:
        self.restart(0)
        self._use(None)
        self._watches.all.remove(self)
        if not self._watches.all:
            self._watches.shared.observers.remove(self._watches)

    def restart(self, commit: int) -> None:
        self._unwatch()
        self._queue.clear()
        self._queued_bytes, self.behind = 0, commit

    def follow(self, answer: Answer | None) -> None:
        """Watch from the present commit on. With no answer, any change to its tables counts."""
        self._unwatch()
        self._use(None if answer is None else answer.view)
        self.behind = None
        if answer is None or answer.until != NEVER:
            self.invalidate(0)
        else:
            self._entries = answer.entries
            for entry in answer.entries:
                entry.watch(self)

    def take(self) -> tuple[int, tuple[Row, ...]] | None:
        """The oldest queued commit, and the result at it."""
        if not self._queue:
            return None
        commit, rows, size = self._queue.popleft()
        self._queued_bytes -= size
        return commit, rows

    def invalidate(self, commit: int) -> None:
        """An entry has been evicted, or is being changed by a commit that will be observed next."""
        for table_id in self._table_ids:
            self._watches.by_table.setdefault(table_id, set()).add(self)

    def note(self, commit: int, deadline: float) -> None:
        self.woken.set()
        size = sum(SMALL_ENTRIES_BYTES if e.rows is None else e.bytes for e in self._entries)
        has_room = self._queued_bytes < MOST_QUEUED_BYTES
        may_make = size < SMALL_ENTRIES_BYTES and monotonic() < deadline
        answer = self._answer(commit, may_make) if has_room else None
        if answer is None:
            self._unwatch()
            self.behind = commit
        else:
            size += answer.size
            self._queue.append((commit, answer.rows, size))
            self._queued_bytes += size
            self.follow(answer)

    def _answer(self, commit: int, may_make: bool) -> Answer | None:
        view = self._view
        if view is None or not view.alive:
            return None
        answer = view.answers.get(self._key)
        if answer is None or answer.until != NEVER:
            if not may_make:
                return None
            nothing = _NoStorage()
            try:
                with apart():
                    context = GraphContext(nothing, nothing.read)
                    context.stamp = commit
                    answer = view.fill(self._key, self._key, context, nothing.read)
            except Exception:  # The subscriber runs the query itself, and meets any error there.
                return None
        answer.uses += 1
        return answer

    def _unwatch(self) -> None:
        for entry in self._entries:
            entry.unwatch(self)
        self._entries = ()
        for table_id in self._table_ids:
            self._watches.by_table.get(table_id, set()).discard(self)

    def _use(self, view: View | None) -> None:
        if self._view is not None:
            self._view.subscribers -= 1
        if view is not None:
            view.subscribers += 1
        self._view = view


def stop_subscriptions(shared: Shared) -> None:
    """They never finish by themselves, so a server that is stopping must not wait for them."""
    watches = Watches.of(shared)
    for watch in watches.all if watches else ():
        watch.stopping = True
        watch.woken.set()

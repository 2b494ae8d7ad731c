"""One commit's pass through the graph."""

import logging
from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import product, repeat
from time import perf_counter

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta
from noria.dataflow.fanout import Fanout
from noria.dataflow.node import Node
from noria.dataflow.state import Stateful
from noria.errors import SqlError
from noria.execution.context import TICK_ROWS
from noria.execution.keys import key_getter
from noria.storage.store import Store
from noria.values.evaluation import Evaluation, enter, leave

WORK_BUDGET = 50_000
"""The rows that one pass may go through, besides those that each node is allowed per change."""
_SHARE_ONCE_SPENT = 1 / 25
"""Of that, what each node still gets when others have used it up."""
WORK_PER_CHANGE = 32
LARGEST_DELTA = 100_000
"""A larger change to a table is not pushed: that would hold up every reader for seconds."""

_NO_CHANGES: Iterator[Delta] = repeat([])

_log = logging.getLogger(__name__)


class _OverBudget(Exception):
    pass


class Propagation:
    """Runs each node once, parents first. It never yields, and never fails the write."""

    def __init__(self, store: Store) -> None:
        self.resets = 0
        self.seconds_allowed = 0.0
        """When passes have used this up, it is time to see which views are worth them."""
        self.on_allowance_used: Callable[[], None] = lambda: None
        self._changes = self._spent = self._spent_by_others = 0
        self._deltas: list[Delta] = []
        """Those of the node that is running."""
        self._store, self._newest = store, store.latest(self._spend)
        self._context = GraphContext(self._newest, self._spend)
        self._evaluation = Evaluation()
        """The warnings of views are not the writer's."""

    def run(self, emitted: dict[Node, Delta], first: int, last: int) -> bool:
        """`emitted` has the deltas of the scans, for the commits from `first` to `last`.

        False if they reached no node.
        """
        waiting: dict[int, Node] = {}
        emptied: set[Node] = set()
        self._changes = 0
        for scan, delta in emitted.items():
            self._changes += len(delta)
            if len(delta) > LARGEST_DELTA:
                self._reset(scan, emptied)
            for child in (scan.fanout or _fanout(scan)).children_for(delta):
                waiting[child.serial] = child
        if not waiting:
            return bool(emptied)
        context, is_newest = self._context, last == self._store.last_commit
        context.read = (self._newest if is_newest else self._store.snapshot(last, self._spend)).read
        context.commit, context.stamp = first, last
        token = enter(self._evaluation)
        try:
            self._run(emitted, waiting, emptied)
        finally:
            leave(token)
        return True

    def _run(self, emitted: dict[Node, Delta], queued: dict[int, Node], emptied: set[Node]) -> None:
        evaluation, context, serials = self._evaluation, self._context, sorted(queued)
        began = clock = perf_counter()
        self._spent = self._spent_by_others = 0
        while serials:
            node = queued[heappop(serials)]
            if node in emptied:
                continue
            if self._spent:
                self._spent_by_others += max(self._spent - self._earned(), 0)
                self._spent = 0
            self._deltas = deltas = [*map(emitted.get, node.parents, _NO_CHANGES)]
            try:
                if delta := node.push(deltas, context):
                    emitted[node] = delta
                    # With one child there is no key to share, and the child tests it anyway.
                    children: Iterable[Node] = node.children
                    if len(node.children) > 1:
                        children = (node.fanout or _fanout(node)).children_for(delta)
                    for child in children:
                        if child.serial not in queued:
                            queued[child.serial] = child
                            heappush(serials, child.serial)
            except Exception as error:
                # An expression's error belongs to the next reader, who will meet it again.
                if not isinstance(error, SqlError | _OverBudget):
                    _log.exception("%s failed, and was reset", node.describe())
                self._reset(node, emptied)
            if evaluation.noticed:
                self._evict_warned(node, deltas, emptied)
                evaluation.noticed = 0
                evaluation.warnings.clear()
            started, clock = clock, perf_counter()
            node.write_seconds += clock - started
        if context.memo:
            context.memo.clear()
        evaluation.timeouts.clear()
        self._deltas = []
        self.seconds_allowed -= clock - began
        if self.has_used_allowance:
            self.on_allowance_used()

    def _evict_warned(self, node: Node, deltas: list[Delta], emptied: set[Node]) -> None:
        """A change that warns can change a query's warnings and not its rows. Readers must look."""
        for (place, delta), (consumer, columns) in product(enumerate(deltas), node.consumers()):
            traced = node.trace_key(place, columns)
            if delta and (traced is None or not consumer.lossy):
                self._reset(node, emptied)
                return
            if delta and traced is not None:
                key_of = key_getter(node.parents[place].types, traced)
                for key in {key_of(row) for row, _ in delta}:
                    consumer.evict(key)

    @property
    def has_used_allowance(self) -> bool:
        return self.seconds_allowed < 0

    def _spend(self) -> None:
        self._spent += TICK_ROWS
        left = max(WORK_BUDGET - self._spent_by_others, WORK_BUDGET * _SHARE_ONCE_SPENT)
        if self._spent > left + self._earned():
            raise _OverBudget

    def _earned(self) -> int:
        """The rows that the running node is allowed for its deltas."""
        size = sum(map(len, self._deltas))
        # Not by `size` alone: each of a chain of joins would multiply the allowance.
        return WORK_PER_CHANGE * min(size, self._changes) + size

    def _reset(self, top: Node, emptied: set[Node]) -> None:
        self.resets += 1
        pending = [top]
        while pending:
            if (node := pending.pop()) not in emptied:
                emptied.add(node)
                pending += node.children
                if isinstance(node, Stateful):
                    node.clear()


def _fanout(node: Node) -> Fanout:
    node.fanout = fanout = Fanout(node)
    return fanout

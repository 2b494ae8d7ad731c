"""Inner and left joins."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, repeat
from typing import NamedTuple

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, by_key, consolidate, undo
from noria.dataflow.node import Lookup, Node, same_columns
from noria.execution.compiler import Run
from noria.execution.context import TICK_ROWS
from noria.execution.keys import key_getter
from noria.values.compiler import compile_predicate
from noria.values.expressions import Expr
from noria.values.rows import Picker, picker
from noria.values.types import Row

LEFT, RIGHT = 0, 1


class JoinKey(NamedTuple):
    """Two columns whose keys must be equal. A column is in at most one of a join's keys."""

    left: int
    right: int
    matches_null: bool = False


class _Side(NamedTuple):
    """How one side is looked up by the join key."""

    fetch: Run
    key_of_own: Picker
    key_of_other: Picker
    """Each gives that lookup's key from a row."""
    not_null: Picker


class JoinNode(Node):
    """Each left row beside each right row that matches it, or beside `padding` if none does.

    Stateless: d(A * B) = dA * B_old + A_new * dB, where B_old = B_new - dB. A left row loses its
    padding when its matches go from none to some, and gets it back when they go to none.
    """

    def __init__(
        self,
        left: Node,
        right: Node,
        keys: tuple[JoinKey, ...],
        precondition: Expr | None,
        residual: Expr | None,
        padding: Row | None,
    ) -> None:
        """`precondition` is what ON says of the left row alone, and `residual` is the rest."""
        super().__init__([left, right], left.types + right.types)
        self.keys, self.precondition, self.residual = keys, precondition, residual
        self.padding = padding
        self.split = split = len(left.types)
        self.origins = same_columns(split)
        self._columns_on = (
            self.origins | {split + key.right: key.left for key in keys},
            {split + c: c for c in range(len(right.types))} | {key.left: key.right for key in keys},
        )
        """For each side: the output columns that a matched row has from there, or equal ones."""

    def describe(self) -> str:
        return "Join" if self.padding is None else "Left join"

    def trace(self, parent: int, column: int) -> int | None:
        if self.padding is not None and column >= self.split:
            return None
        return self._columns_on[parent].get(column)

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        left_delta, right_delta = deltas
        right_delta = right_delta and self.wanted(RIGHT, right_delta)
        emitted: Delta = []
        if left_delta and (left_delta := self.wanted(LEFT, left_delta)):
            emitted = self._left_changed(left_delta, right_delta, context)
        if right_delta:
            emitted += self._right_changed(right_delta, context)
        return consolidate(emitted)

    def _left_changed(self, delta: Delta, right_delta: Delta, context: GraphContext) -> Delta:
        right, (may_match, matches), steps = self._right, self._tests, 0
        emitted: Delta = []
        undone = by_key(right_delta, right.key_of_own)
        for key, changes in by_key(delta, right.key_of_other).items():
            before: list[Row] | None = None
            for row, weight in changes:
                joined: list[Row] = []
                if None not in right.not_null(key) and (may_match is None or may_match(row)):
                    if before is None:
                        found = right.fetch(context, key)
                        before = [*(undo(found, undone[key]) if key in undone else found)]
                    steps = context.tick_for(steps + len(before))
                    joined = [row + match for match in before]
                    joined = [*filter(matches, joined)] if matches else joined
                if not joined and self.padding is not None:
                    joined = [row + self.padding]
                emitted += zip(joined, repeat(weight))
        return emitted

    def _right_changed(self, right_delta: Delta, context: GraphContext) -> Delta:
        left, (may_match, matches), emitted, steps = self._left, self._tests, [], 0
        for key, delta in by_key(right_delta, left.key_of_other).items():
            if None in left.not_null(key):
                continue
            for row in left.fetch(context, key):
                if (steps := steps + len(delta)) >= TICK_ROWS:
                    steps = context.tick_for(steps)
                if (may_match and not may_match(row)) or not self.wanted(LEFT, [(row, 1)]):
                    continue
                gained = 0
                for match, weight in delta:
                    joined = row + match
                    if matches is None or matches(joined):
                        emitted.append((joined, weight))
                        gained += weight
                if gained and self.padding is not None:
                    # Counting stops as soon as it shows that there were matches, and still are.
                    now = len(list(islice(self._matches(row, context), max(gained, 0) + 1)))
                    if now in (0, gained):
                        emitted.append((row + self.padding, -1 if now else 1))
        return emitted

    def _matches(self, row: Row, context: GraphContext) -> Iterator[Row]:
        right, (_, matches) = self._right, self._tests
        for number, match in enumerate(right.fetch(context, right.key_of_other(row)), 1):
            if matches is None or matches(row + match):
                yield row + match
            if not number % TICK_ROWS:
                context.tick()

    @cached_property
    def _tests(self) -> list[Callable[[Row], object] | None]:
        tests = self.precondition, self.residual
        return [compile_predicate(test)(()) if test else None for test in tests]

    @cached_property
    def _left(self) -> _Side:
        return self._side(LEFT)

    @cached_property
    def _right(self) -> _Side:
        return self._side(RIGHT)

    def _side(self, own: int) -> _Side:
        keys = sorted(self.keys, key=lambda key: key[own])
        columns = tuple([key[own] for key in keys])
        lookup = Lookup(columns, any(key.matches_null for key in keys))
        return _Side(
            self.parents[own].upquery(lookup).bind(()),
            key_getter(self.parents[own].types, columns),
            key_getter(self.parents[1 - own].types, [key[1 - own] for key in keys]),
            picker([place for place, key in enumerate(keys) if not key.matches_null]),
        )

"""Subqueries and LATERAL tables that cannot be turned into plain joins."""

from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, consolidate
from noria.dataflow.node import Lookup, Node, same_columns
from noria.execution.compiler import Run
from noria.execution.keys import key_getter
from noria.sql.plan import Plan
from noria.values.expressions import Column
from noria.values.rows import picker
from noria.values.types import Row

_TICK_EVERY = 16


class Correlation(NamedTuple):
    """One use of an input: a row of it matters only to left rows equal to it in these columns."""

    input: Node
    columns: tuple[int, ...]
    left_columns: tuple[int, ...]


class ApplyNode(Node):
    """Each left row beside the rows of a subquery that is run for that row.

    d(L * f) = dL * f_old + L_new * (f_new - f_old), over the left rows that a change can reach.
    """

    def __init__(
        self,
        left: Node,
        subquery: Plan,
        outer: tuple[tuple[Column, int], ...],
        correlations: tuple[Correlation, ...],
        padding: Row | None,
    ) -> None:
        """The subquery's leaves are nodes. `outer` places its other columns in the left row."""
        types = left.types + tuple([column.type for column in subquery.columns])
        super().__init__([left, *(each.input for each in correlations)], types)
        self.subquery, self.outer, self.correlations = subquery, outer, correlations
        self.padding = padding
        self.origins = same_columns(len(left.types))
        self._outer_values = picker([place for _, place in outer])

    def describe(self) -> str:
        return "Subquery"

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        before = copy(context)
        before.memo, before.undone = {}, dict(zip(self.parents[1:], deltas[1:], strict=True))
        emitted: Delta = []
        for row, weight in self.wanted(0, deltas[0]):
            emitted += [(joined, weight) for joined in self._extend(row, before)]
        reached = self.wanted(0, self._reached(before.undone, context))
        for number, (row, copies) in enumerate(reached, 1):
            emitted += [(joined, copies) for joined in self._extend(row, context)]
            emitted += [(joined, -copies) for joined in self._extend(row, before)]
            if not number % _TICK_EVERY:
                context.tick()
        return consolidate(emitted)

    def _reached(self, deltas: Mapping[Node, Delta], context: GraphContext) -> Delta:
        reached: dict[Row, int] = {}
        for correlation, fetch in zip(self.correlations, self._left_rows, strict=True):
            key_of = key_getter(correlation.input.types, correlation.columns)
            for key in {key_of(row) for row, _ in deltas[correlation.input]}:
                if None not in key:
                    reached |= Counter(fetch(context, key))
        return list(reached.items())

    def _extend(self, row: Row, context: GraphContext) -> list[Row]:
        rows = [row + match for match in self._run_subquery(context, self._outer_values(row))]
        return rows if rows or self.padding is None else [row + self.padding]

    @cached_property
    def _left_rows(self) -> list[Run]:
        lookups = [Lookup(each.left_columns, matches_null=False) for each in self.correlations]
        return [self.parents[0].upquery(lookup).bind(()) for lookup in lookups]

    @cached_property
    def _run_subquery(self) -> Run:
        compiled = self.planner.subquery(self.subquery, tuple([column for column, _ in self.outer]))
        self.plans[None] = compiled
        return compiled.bind(())

"""WHERE and HAVING."""

from collections.abc import Callable, Sequence
from functools import cached_property

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta
from noria.dataflow.node import Node, same_columns
from noria.values.compiler import compile_predicate
from noria.values.expressions import Expr
from noria.values.types import Row


class FilterNode(Node):
    """The parent's rows that satisfy a condition. Stateless: d(filter R) = filter(dR)."""

    def __init__(self, parent: Node, condition: Expr) -> None:
        super().__init__([parent], parent.types)
        self.origins, self.condition = same_columns(len(self.types)), condition

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        holds = self._holds
        return [change for change in deltas[0] if holds(change[0])]

    @cached_property
    def _holds(self) -> Callable[[Row], object]:
        return compile_predicate(self.condition)(())

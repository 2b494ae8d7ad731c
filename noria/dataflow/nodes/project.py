"""SELECT's list."""

from collections.abc import Callable, Sequence
from functools import cached_property

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, consolidate
from noria.dataflow.node import Node
from noria.values.compiler import compile_row
from noria.values.expressions import Column, Expr
from noria.values.types import Row


class ProjectNode(Node):
    """An expression of the parent's row for each column. Stateless: d(f R) = f(dR)."""

    def __init__(self, parent: Node, expressions: tuple[Expr, ...]) -> None:
        super().__init__([parent], [expression.type for expression in expressions])
        self.origins = {i: e.id for i, e in enumerate(expressions) if isinstance(e, Column)}
        self.expressions = expressions

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        project = self._project
        return consolidate([(project(row), weight) for row, weight in deltas[0]])

    @cached_property
    def _project(self) -> Callable[[Row], Row]:
        return compile_row(self.expressions)(())

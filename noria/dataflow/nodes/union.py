"""UNION ALL."""

from collections.abc import Sequence
from itertools import chain

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, consolidate
from noria.dataflow.node import Node, same_columns
from noria.values.types import SqlType


class UnionNode(Node):
    """All the parents' rows. Stateless: d(A + B) = dA + dB."""

    def __init__(self, parents: tuple[Node, ...], types: tuple[SqlType, ...]) -> None:
        super().__init__(parents, types)
        self.origins = same_columns(len(types))

    def trace(self, parent: int, column: int) -> int | None:
        return column

    def push(self, deltas: Sequence[Delta], context: GraphContext) -> Delta:
        return consolidate(list(chain.from_iterable(deltas)))

"""The logical plan that a node of the graph stands for. It is what upqueries are planned from.

This is the inverse of `lower`: positions become columns again, and the caller names those of the
result. A stateful node's plan is marked, so that the planner can read its state instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

from noria.dataflow.node import Node
from noria.dataflow.nodes.aggregate import AggregateNode
from noria.dataflow.nodes.apply import ApplyNode
from noria.dataflow.nodes.filter import FilterNode
from noria.dataflow.nodes.join import JoinNode
from noria.dataflow.nodes.project import ProjectNode
from noria.dataflow.nodes.scan import ScanNode
from noria.dataflow.nodes.top_k import TopKNode
from noria.dataflow.nodes.union import UnionNode
from noria.dataflow.nodes.values import ValuesNode
from noria.dataflow.nodes.window import WindowNode
from noria.dataflow.state import Stateful
from noria.execution.plan import Columns
from noria.planner import trees
from noria.planner.conditions import operands
from noria.sql.plan import (
    Aggregate,
    External,
    Filter,
    Join,
    Limit,
    Plan,
    Project,
    Scan,
    UnionAll,
    Window,
)
from noria.values.expressions import Call, Column, Constant, Expr, new_column, substitute_in
from noria.values.types import BIGINT, BOOLEAN, Row

T = TypeVar("T")
Define: TypeAlias = Callable[[Node, Columns], Plan]

_DEEPEST, _DEPTH_OF_STATE = 11, 4
"""In joins. State counts for more, since the planner weighs both reading and bypassing it."""


@dataclass(frozen=True)
class OfNode(Project):
    """It passes on the rows of its input, which is a node's definition."""

    node: Any

    @classmethod
    def over(cls, definition: Plan, node: Node) -> Plan:
        return cls(definition, definition.columns, definition.columns, node)


class FromState(OfNode):
    """The node is stateful."""


class FromReader(OfNode):
    """A view's answer reads the node through a reader."""


class FromInput(OfNode):
    """A subquery reads the node, and may have to see it as it was before a delta."""


def new_columns(node: Node) -> Columns:
    return tuple(map(new_column, node.types))


def definition(node: Node, columns: Columns, depth: int = 0) -> Plan:
    """Far above the node it ends in leaves, or a long chain would be planned anew at each link."""
    if depth > _DEEPEST:
        return External(node, columns)
    if isinstance(node, Stateful):
        inlined = partial(definition, depth=depth + _DEPTH_OF_STATE)
        return FromState.over(_define(node, columns, inlined), node)
    is_join = isinstance(node, JoinNode | ApplyNode)
    return _define(node, columns, partial(definition, depth=depth + is_join))


def expanded(plan: Plan, define: Define) -> Plan:
    """With a plan in place of each leaf that is a node."""
    if isinstance(plan, External):
        return define(plan.source, plan.columns)
    return trees.map_children(plan, lambda child: expanded(child, define))


def _define(node: Node, columns: Columns, define: Define) -> Plan:
    match node:
        case ScanNode():
            return Scan(node.table, columns, node.slots)
        case ValuesNode():
            return _as(trees.with_new_ids(node.plan, {}), columns)
        case UnionNode():
            branches = [define(each, new_columns(each)) for each in node.parents]
            return UnionAll(tuple(branches), columns)
    theirs = _parent_columns(node, columns)
    input, added = define(node.parents[0], theirs), columns[len(node.origins) :]
    match node:
        case FilterNode():
            return Filter(input, named(node.condition, theirs))
        case ProjectNode():
            return Project(input, columns, named(node.expressions, theirs))
        case JoinNode():
            right = define(node.parents[1], added)
            return _joined(input, right, _conditions(node, theirs, added), node.padding)
        case ApplyNode():
            outer = {own: theirs[place] for own, place in node.outer}
            subquery = expanded(trees.with_new_ids(node.subquery, outer), define)
            return _joined(input, _as(subquery, added), (), node.padding)
        case AggregateNode():
            calls, ties = named((node.calls, node.ties), theirs)
            return Aggregate(input, columns[: len(node.groups)], added, calls, ties)
        case TopKNode():
            order, count = named(node.order, theirs), Constant(node.count, BIGINT)
            offset = Constant(node.offset, BIGINT) if node.offset else None
            return Limit(input, order, count, offset, tuple([theirs[at] for at in node.key]))
        case WindowNode():
            order, ties, window_calls = named((node.order, node.ties, node.calls), theirs)
            partition = tuple([theirs[at] for at in node.key])
            return Window(input, partition, order, added, window_calls, ties)
    raise NotImplementedError(type(node).__name__)


def _conditions(node: JoinNode, left: Columns, right: Columns) -> list[Expr]:
    conditions: list[Expr] = [
        Call("<=>" if key.matches_null else "=", (left[key.left], right[key.right]), BOOLEAN)
        for key in node.keys
    ]
    for test in filter(None, (node.precondition, node.residual)):
        conditions += operands(named(test, left + right))
    return conditions


def named(part: T, columns: Sequence[Column]) -> T:
    """The same, with these columns in place of their positions."""
    return substitute_in(part, lambda e: columns[e.id] if isinstance(e, Column) else None)


def _parent_columns(node: Node, columns: Columns) -> Columns:
    """Those that pass through keep their names."""
    kept = {origin: columns[place] for place, origin in node.origins.items()}
    return tuple(
        [kept.get(at) or new_column(type) for at, type in enumerate(node.parents[0].types)]
    )


def _as(plan: Plan, columns: Columns) -> Plan:
    return Project(plan, columns, plan.columns)


def _joined(left: Plan, right: Plan, conditions: Sequence[Expr], padding: Row | None) -> Join:
    values = zip(right.columns, padding or (), strict=False)
    not_null = tuple([(column, value) for column, value in values if value is not None])
    return Join(left, right, tuple(conditions), padding is not None, not_null)

"""The logical plan that a node of the graph stands for. It is what upqueries are planned from.

This is the inverse of `lower`: positions become columns again, and the caller names those of the
result. A stateful node's plan is marked, so that the planner can read its state instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, singledispatch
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


@singledispatch
def _define(node: Node, columns: Columns, define: Define) -> Plan:
    raise NotImplementedError(type(node).__name__)


@_define.register
def _scan(node: ScanNode, columns: Columns, define: Define) -> Plan:
    return Scan(node.table, columns, node.slots)


@_define.register
def _values(node: ValuesNode, columns: Columns, define: Define) -> Plan:
    return _as(trees.with_new_ids(node.plan, {}), columns)


@_define.register
def _filter(node: FilterNode, columns: Columns, define: Define) -> Plan:
    return Filter(define(node.parents[0], columns), _named(node.condition, columns))


@_define.register
def _project(node: ProjectNode, columns: Columns, define: Define) -> Plan:
    theirs = _parent_columns(node, columns)
    return Project(define(node.parents[0], theirs), columns, _named(node.expressions, theirs))


@_define.register
def _union(node: UnionNode, columns: Columns, define: Define) -> Plan:
    return UnionAll(tuple([define(each, new_columns(each)) for each in node.parents]), columns)


@_define.register
def _join(node: JoinNode, columns: Columns, define: Define) -> Plan:
    left, right = columns[: node.split], columns[node.split :]
    conditions: list[Expr] = [
        Call("<=>" if key.matches_null else "=", (left[key.left], right[key.right]), BOOLEAN)
        for key in node.keys
    ]
    for test in filter(None, (node.precondition, node.residual)):
        conditions += operands(_named(test, columns))
    sides = define(node.parents[0], left), define(node.parents[1], right)
    return _joined(*sides, conditions, node.padding)


@_define.register
def _apply(node: ApplyNode, columns: Columns, define: Define) -> Plan:
    left, right = columns[: len(node.origins)], columns[len(node.origins) :]
    subquery = trees.with_new_ids(node.subquery, {own: left[place] for own, place in node.outer})
    inner = _as(expanded(subquery, define), right)
    return _joined(define(node.parents[0], left), inner, (), node.padding)


@_define.register
def _aggregate(node: AggregateNode, columns: Columns, define: Define) -> Plan:
    theirs, count = _parent_columns(node, columns), len(node.groups)
    calls, ties = _named((node.calls, node.ties), theirs)
    return Aggregate(define(node.parent, theirs), columns[:count], columns[count:], calls, ties)


@_define.register
def _top_k(node: TopKNode, columns: Columns, define: Define) -> Plan:
    count, offset = Constant(node.count, BIGINT), Constant(node.offset, BIGINT)
    limit = Limit(define(node.parent, columns), _named(node.order, columns), count)
    partition = tuple([columns[place] for place in node.key])
    return replace(limit, offset=offset if node.offset else None, partition=partition)


@_define.register
def _window(node: WindowNode, columns: Columns, define: Define) -> Plan:
    theirs, results = columns[: len(node.origins)], columns[len(node.origins) :]
    order, ties, calls = _named((node.order, node.ties, node.calls), theirs)
    partition = tuple([columns[place] for place in node.key])
    return Window(define(node.parent, theirs), partition, order, results, calls, ties)


def _named(part: T, columns: Sequence[Column]) -> T:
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

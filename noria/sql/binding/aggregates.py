"""Binds calls of aggregates, and decides which query block each belongs to."""

from collections.abc import Hashable
from dataclasses import replace

from sqlglot import exp

from noria.errors import UNKNOWN_COLUMN
from noria.errors.queries import MISPLACED_AGGREGATE, MISPLACED_WINDOW, TOO_LONG
from noria.sql.binding.context import MAX_AGGREGATES
from noria.sql.binding.nodes import allow_only, misplaced, orderings, ordinal
from noria.sql.binding.scope import SUMMARY_CLAUSES, Block, Clause
from noria.sql.binding.trees import columns_in
from noria.values.aggregates import aggregate_call
from noria.values.expressions import Column, Expr, Ordering, new_column
from noria.values.types import BIGINT

_TAKE_DISTINCT = ("COUNT", "SUM", "AVG", "MIN", "MAX", "GROUP_CONCAT")


def aggregate_arguments(name: str, nodes: list[exp.Expr]) -> tuple[list[exp.Expr], bool]:
    """The arguments, with none for COUNT(*), and whether they are DISTINCT."""
    if not nodes:
        raise misplaced(None, f"{name} needs an argument")
    if name == "COUNT" and len(nodes) == 1 and type(nodes[0]) is exp.Star:
        allow_only(nodes[0])
        return [], False
    if type(nodes[0]) is exp.Distinct and name in _TAKE_DISTINCT and nodes[0].expressions:
        allow_only(nodes[0], "expressions")
        return nodes[0].expressions + nodes[1:], True
    if name in _TAKE_DISTINCT[:-1] and nodes[1:]:
        raise misplaced(nodes[1], f"{name} takes one argument")
    return nodes, False


def bind_aggregate(
    name: str, nodes: list[exp.Expr], options: tuple[Hashable, ...], block: Block
) -> Expr:
    order_nodes = []
    if name == "GROUP_CONCAT" and type(nodes[-1]) is exp.Order:
        order_nodes, nodes = orderings(nodes[-1]), [*nodes[:-1], nodes[-1].this]
    nodes, distinct = aggregate_arguments(name, nodes)
    was_inside, block.in_aggregate = block.in_aggregate, True
    arguments = tuple(map(block.bind, nodes))
    order = tuple(
        Ordering(_order_value(node, arguments, block), descending)
        for node, descending in order_nodes
    )
    block.in_aggregate = was_inside
    used = used_columns(block, *arguments, *[ordering.expression for ordering in order])
    owner = _owner(used, block)
    if owner.clause not in SUMMARY_CLAUSES or not used.isdisjoint(owner.aggregates.values()):
        raise MISPLACED_AGGREGATE()
    for window in owner.windows:
        if window.result in used:
            raise MISPLACED_WINDOW(window.call.function.lower())
    call = aggregate_call(name, arguments, block.settings, distinct, order, options)
    column = owner.aggregates.setdefault(call, new_column(call.type))
    if len(owner.aggregates) > MAX_AGGREGATES:
        raise TOO_LONG(MAX_AGGREGATES, "aggregates in a query block")
    return column


def used_columns(block: Block, *expressions: Expr) -> set[Column]:
    """The columns that the expressions read, also through deferred ones."""
    used = set(columns_in(*expressions))
    for column in reversed(block.deferred):
        if column in used:
            used.update(columns_in(block.deferred[column]))
    return used


def _order_value(node: exp.Expr, arguments: tuple[Expr, ...], block: Block) -> Expr:
    position = ordinal(node)
    if position is None:
        return block.bind(node)
    if not 1 <= position <= len(arguments):
        raise UNKNOWN_COLUMN(position, Clause.ORDER)
    return arguments[position - 1]


def _owner(used: set[Column], block: Block) -> Block:
    """The innermost block whose columns are aggregated, if it can take an aggregate here."""
    candidate = block
    while candidate.environment.outer and used.isdisjoint(candidate.input.plan.columns):
        candidate = candidate.environment.outer
    owns = candidate is not block and not used.isdisjoint(candidate.input.plan.columns)
    return candidate if owns and candidate.clause in SUMMARY_CLAUSES else block


def bind_grouping(nodes: list[exp.Expr], block: Block) -> Expr:
    if block.clause not in SUMMARY_CLAUSES or block.in_aggregate or not nodes:
        raise MISPLACED_AGGREGATE()
    column = new_column(replace(BIGINT, nullable=False))
    block.groupings[column] = tuple(map(block.bind, nodes))
    return column


def bind_any_value(node: exp.Expr, block: Block) -> Expr:
    """It is no aggregate: it only spares its argument the check of ONLY_FULL_GROUP_BY."""
    if block.clause not in SUMMARY_CLAUSES or block.in_aggregate:
        return block.bind(node)
    column = block.defer(block.bind(node))
    block.unchecked.add(column)
    return column

"""Binds calls of aggregates, and decides which query block each belongs to."""

from dataclasses import replace

from sqlglot import exp

from noria.errors import UNKNOWN_COLUMN
from noria.errors.queries import MISPLACED_AGGREGATE, MISPLACED_WINDOW, TOO_LONG
from noria.sql.binding.context import MAX_AGGREGATES
from noria.sql.binding.nodes import orderings, ordinal
from noria.sql.binding.scope import SUMMARY_CLAUSES, Block, Clause
from noria.sql.binding.trees import columns_in
from noria.values.aggregation.aggregates import aggregate_call
from noria.values.expressions import Column, Expr, Ordering, new_column
from noria.values.types import BIGINT


def bind_aggregate(node: exp.Expr, block: Block) -> Expr:
    name, distinct, options = node.this, node.args.get("distinct", False), node.args["options"]
    was_inside, block.in_aggregate = block.in_aggregate, True
    arguments = tuple(map(block.bind, node.expressions))
    order = tuple(
        Ordering(_order_value(key, arguments, block), descending)
        for key, descending in orderings(node.args.get("order"))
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

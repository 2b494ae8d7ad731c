"""Binds any query, with the WITH before it and the ORDER BY and LIMIT after it."""

from dataclasses import replace

from sqlglot import exp

from noria.errors import queries as errors
from noria.sql.binding.common_tables import declare_common_tables
from noria.sql.binding.nodes import column_name, orderings
from noria.sql.binding.pipeline import PlanBuilder
from noria.sql.binding.scope import Block, BoundSelect, Environment
from noria.sql.binding.select import bind_limit, bind_order, bind_select
from noria.sql.binding.select_list import add_fields
from noria.sql.binding.set_operations import bind_set_operation, bind_values
from noria.sql.binding.tables import as_input


def bind_query(node: exp.Expr, environment: Environment, named: bool) -> BoundSelect:
    environment = declare_common_tables(node, environment)
    if type(node) is exp.Select:
        return bind_select(node, environment, named)
    if type(node) is exp.Values:
        selection = bind_values(node.expressions, environment)
    elif type(node) is exp.Subquery:
        selection = bind_query(node.this, environment, named)
    else:
        selection = bind_set_operation(node, environment, named)
    if node.args.get("order"):
        selection = _order(selection, node, environment)
    if node.args.get("limit"):
        count, offset = bind_limit(node, environment.context)
        selection = replace(selection, plan=selection.limited(), count=count, offset=offset)
    return selection


def _order(selection: BoundSelect, node: exp.Expr, environment: Environment) -> BoundSelect:
    """An ORDER BY that follows a whole query sees only its result."""
    for key, _ in orderings(node.args["order"]):
        if type(key) is exp.Column and len(name := column_name(key)) > 1:
            raise errors.TABLE_IN_GLOBAL_ORDER(name[-2])
    block = Block(environment, as_input(selection, ""))
    add_fields(block.input.fields, block)
    order = bind_order(node, block)
    if block.aggregates or block.groupings:
        raise errors.AGGREGATE_ORDERS_UNION()
    if block.windows:
        raise errors.MISPLACED_WINDOW(block.windows[0].call.function.lower())
    pipeline = PlanBuilder(block.input.plan, block.deferred)
    sorted_by = pipeline.orderings(order)
    return BoundSelect(pipeline.plan, selection.fields, sorted_by)

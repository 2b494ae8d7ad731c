"""Binds one SELECT block: first its clauses, then the plan that joins them up."""

from dataclasses import replace

from sqlglot import exp

from noria.errors import UNKNOWN_COLUMN
from noria.errors import queries as errors
from noria.sql.binding import user_variables
from noria.sql.binding.aggregates import used_columns
from noria.sql.binding.context import BindingContext
from noria.sql.binding.grouping import AggregateBuilder, describe_column
from noria.sql.binding.joins import bind_from
from noria.sql.binding.nodes import (
    column_name,
    orderings,
    ordinal,
    without_parentheses,
)
from noria.sql.binding.operands import bind_count
from noria.sql.binding.pipeline import PlanBuilder, reorder
from noria.sql.binding.scope import Block, BoundSelect, Clause, Environment, ScopeColumn, WindowUse
from noria.sql.binding.searches import with_searches_joined
from noria.sql.binding.select_list import bind_items
from noria.sql.binding.switches import without_switches
from noria.sql.binding.trees import columns_in, has_subquery, rewrite_deeply
from noria.sql.binding.windows import declare_windows
from noria.sql.binding.zero_dates import with_zero_as_null
from noria.sql.plan import Aggregate, Window
from noria.sql.statements import Query
from noria.values.aggregation.aggregates import aggregate_call
from noria.values.coercion.casts import rounded
from noria.values.expressions import Column, Constant, Expr, Ordering, Parameter, new_column


def bind_select(node: exp.Expr, environment: Environment, named: bool) -> BoundSelect:
    block, pipeline = open_block(node, environment)
    _record_options(node, block)
    group, distinct = node.args.get("group"), "DISTINCT" in node.args["options"]
    block.pins_literals = _repeats_literals(group) or (
        distinct and _repeats_literals(node.args.get("order"))
    )
    declare_windows(node.args.get("windows") or [], block)
    bind_items(node, block, named)
    keys = _bind_group(group, block) if group else []
    block.clause = Clause.HAVING
    having = block.bind(node.args["having"].this) if node.args.get("having") else None
    if having is not None and block.windows:
        _refuse_windows(used_columns(block, having), block)
    grouped = bool(group or block.aggregates)
    order = bind_order(node, block)
    if block.aggregates and not grouped:
        raise errors.AGGREGATE_ORDERS_ROWS()
    values = [item.expression for item in block.items]
    windows = block.windows
    if grouped or block.groupings:
        grouping = AggregateBuilder(block, pipeline, keys, bool(group and group.args.get("rollup")))
        values = [grouping.regroup(v, (n, "SELECT list")) for n, v in enumerate(values, 1)]
        having = grouping.regroup(having, (1, "HAVING clause"))
        # One row needs no order, and MySQL does not check what that would be by.
        order = order if group else []
        order = [grouping.regroup(key, (n, "ORDER BY clause")) for n, key in enumerate(order, 1)]
        windows = [_regroup_window(window, grouping) for window in windows]
        if not (order or distinct):
            order = list(grouping.order)
        grouping.finish()
    elif block.relevances and not (distinct or node.args.get("order")):
        order = [Ordering(next(iter(block.relevances.values())), descending=True)]
    elif not (distinct or node.args.get("order")) and len(block.input.relations) == 1:
        order = list(block.input.relations[0].order)
    count, offset = bind_limit(node, block.context)
    has_variables = user_variables.depends_on_row_order(values, block)
    conditions = [*filter(None, [having]), *(key.expression for key in order)]
    if has_variables and not windows and user_variables.is_needed_early(conditions, block):
        values, has_variables = user_variables.from_left_to_right(values, pipeline), False
    if having is not None:
        pipeline.filter(having)
    add_windows(windows, pipeline)
    uncut = None
    if has_variables and not distinct:
        uncut = Query(pipeline.plan, (), (), count, offset) if count else None
        order, offset = user_variables.sort_and_cut(order, count, offset, pipeline), None
    if has_variables:
        values = user_variables.from_left_to_right(values, pipeline)
    if distinct:
        outputs, sorted_by = _distinct(list(map(rounded, values)), order, pipeline, block)
    else:
        columns = pipeline.columns(values + [key.expression for key in order])
        outputs, sorted_by = columns[: len(values)], reorder(order, columns[len(values) :])
    selection = BoundSelect(pipeline.plan, _fields(block, outputs), sorted_by, count, offset)
    selection.uncut = uncut
    selection.summarizes = grouped or bool(windows)
    if not (grouped or distinct):
        selection.input = block.input
        is_plain = not (windows or having or any(map(has_subquery, values)))
        selection.merges = is_plain and not block.context.carried
        selection.block = None if windows or having else block
    return selection


def open_block(node: exp.Expr, environment: Environment) -> tuple[Block, PlanBuilder]:
    """Binds FROM and WHERE."""
    block = Block(environment)
    bind_from(node, block)
    pipeline = PlanBuilder(block.input.plan, block.deferred)
    block.computes_deferred = True
    if where := node.args.get("where"):
        block.clause = Clause.WHERE
        pipeline.plan = with_searches_joined(pipeline.plan, where.this, block)
        condition = with_zero_as_null(block.bind(where.this), block)
        block.conditions.append(without_switches(condition, block.context))
        pipeline.filter(block.conditions[-1])
    return block, pipeline


def _record_options(node: exp.Expr, block: Block) -> None:
    options = node.args["options"]
    if {"ALL", "DISTINCT"} <= options:
        raise errors.WRONG_USAGE("ALL", "DISTINCT")
    block.context.counts_all_rows |= "SQL_CALC_FOUND_ROWS" in options
    for lock in node.args.get("locks", ()):
        relations = block.input.relations
        for name in set(lock.tables) - {relation.label for relation in relations}:
            raise errors.UNKNOWN_LOCKED_TABLE(name)
        tables = [
            field.table.id
            for relation in relations
            if not lock.tables or relation.label in lock.tables
            if relation.table or relation.view  # a derived table has a locking clause of its own
            for field in relation.fields
            if field.table and not field.table.virtual
        ]
        block.context.locks.append((lock, tables))


def _repeats_literals(clause: exp.Expr | None) -> bool:
    """Whether expressions with literals must be matched with the select list's, by value."""
    items = [] if clause is None else clause.expressions
    items = [item.this if type(item) is exp.Ordered else item for item in items]
    return any(
        type(item) not in (exp.Column, exp.Placeholder) and item.find(exp.Placeholder)
        for item in items
    )


def _selected(position: int, block: Block) -> Expr:
    if not 1 <= position <= len(block.items):
        raise UNKNOWN_COLUMN(position, block.clause)
    return block.use(block.items[position - 1])


def _refuse_windows(used: set[Column], block: Block) -> None:
    for window in block.windows:
        if window.result in used:
            raise errors.MISPLACED_WINDOW(window.call.function.lower())


def _bind_group(group: exp.Expr, block: Block) -> list[Expr]:
    block.clause = Clause.GROUP
    keys = []
    for node in group.expressions:
        position = ordinal(node)
        key = block.bind(node) if position is None else _selected(position, block)
        used = used_columns(block, key)
        if not used.isdisjoint([*block.aggregates.values(), *block.groupings]):
            names = [item.name for item in block.items if item.expression == key]
            raise errors.CANNOT_GROUP(names[0]) if names else errors.MISPLACED_AGGREGATE()
        _refuse_windows(used, block)
        keys.append(key)
    for relation in block.input.relations:
        block.group_fields += [field for field in relation.fields if block.read(field) in keys]
    return keys


def bind_order(node: exp.Expr, block: Block) -> list[Ordering]:
    block.clause = Clause.ORDER
    order = []
    for key, descending in orderings(node.args.get("order")):
        bare = without_parentheses(key)
        if (position := ordinal(key)) is not None:
            expression = _selected(position, block)
        elif type(bare) is exp.Column and (item := block.item(column_name(bare))):
            expression = block.use(item)
        else:
            expression = block.bind(key)
        if not isinstance(expression, Constant | Parameter):
            order.append(Ordering(rounded(expression), descending))
    return order


def bind_limit(node: exp.Expr, context: BindingContext) -> tuple[Expr | None, Expr | None]:
    if not (limit := node.args.get("limit")):
        return None, None
    count, offset = limit.expression, limit.args["offset"]
    return bind_count(count, context), offset and bind_count(offset, context)


def _regroup_window(window: WindowUse, grouping: AggregateBuilder) -> WindowUse:
    parts = grouping.regroup((window.partition, window.order, window.call), (1, "SELECT list"))
    return WindowUse(*parts, window.result)


def add_windows(windows: list[WindowUse], pipeline: PlanBuilder) -> None:
    alike: dict[tuple[tuple[Expr, ...], tuple[Ordering, ...]], list[WindowUse]] = {}
    for window in windows:
        alike.setdefault((window.partition, window.order), []).append(window)
    for (partition, order), uses in alike.items():
        keys, sorted_by = tuple(pipeline.columns(partition)), pipeline.orderings(order)
        calls = []
        for use in uses:
            pipeline.provide(use.call.arguments)
            arguments = [
                pipeline.columns([value])[0] if has_subquery(value) else value
                for value in use.call.arguments
            ]
            calls.append(replace(use.call, arguments=tuple(arguments)))
        results = tuple(use.result for use in uses)
        pipeline.plan = Window(pipeline.plan, keys, sorted_by, results, tuple(calls))


def _distinct(
    values: list[Expr], order: list[Ordering], pipeline: PlanBuilder, block: Block
) -> tuple[list[Column], tuple[Ordering, ...]]:
    outputs = pipeline.columns(values)
    selected = dict(zip(values, outputs, strict=True))
    order = [rewrite_deeply(key, selected.get) for key in order]
    pipeline.provide([key.expression for key in order])
    dropped = set(pipeline.plan.columns) - set(outputs)
    carried: dict[Expr, Column] = {}
    for number, key in enumerate(order, 1):
        for column in dropped.intersection(columns_in(key.expression)):
            if "ONLY_FULL_GROUP_BY" in block.settings.sql_mode:
                raise errors.ORDER_NOT_SELECTED(number, describe_column(column, block))
            carried.setdefault(column, new_column(column.type))
    calls = tuple(aggregate_call("ANY_VALUE", (column,), block.settings) for column in carried)
    groups = tuple(dict.fromkeys(outputs))
    pipeline.plan = Aggregate(pipeline.plan, groups, tuple(carried.values()), calls)
    return outputs, pipeline.orderings([rewrite_deeply(key, carried.get) for key in order])


def _fields(block: Block, outputs: list[Column]) -> list[ScopeColumn]:
    fields = []
    for item, column in zip(block.items, outputs, strict=True):
        if origin := item.origin:
            place = origin.label, origin.database, origin.table, origin.definition
            fields.append(ScopeColumn(item.name, column, *place))
        else:
            fields.append(ScopeColumn(item.name, column))
    return fields

"""Binds INSERT and REPLACE."""

from dataclasses import replace
from functools import partial
from itertools import starmap

from sqlglot import exp

from noria.errors import DUPLICATE_COLUMN
from noria.errors import queries as errors
from noria.schema import SqlView, Table, TableColumn
from noria.sql.binding.changes import Outputs, bind_stored_value, written_view
from noria.sql.binding.operands import NULL, constant
from noria.sql.binding.pipeline import PlanBuilder
from noria.sql.binding.scope import (
    NO_INPUT,
    Block,
    BoundSelect,
    Clause,
    Environment,
    Input,
    Relation,
    ScopeColumn,
    row_input,
)
from noria.sql.binding.tables import bind_view, find_relation
from noria.sql.binding.targets import Target, bases_of, find_target, is_updatable, stored_column
from noria.sql.binding.trees import columns_in, rewrite_deeply
from noria.sql.literal_values import RowExpression, row_expressions
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Literal, Source
from noria.sql.parsing.statements import parse_whole
from noria.sql.parsing.syntax import InsertSyntax
from noria.sql.statements import (
    Assignment,
    ExpressionRows,
    Insert,
    LiteralRows,
    Query,
)
from noria.values.expressions import Column, Expr
from noria.values.types import Value


def bind_insert(syntax: InsertSyntax, environment: Environment) -> Insert:
    target, row = _find_target(syntax, environment)
    table, block = target.table, Block(environment, row)
    block.clause = Clause.VALUES
    fields = _listed_fields(syntax, block)
    columns = [field.definition for field in fields if field.definition]
    source = _bind_source(syntax, table, columns, block)
    assignments = _bind_on_duplicate(syntax, target, fields, source, block)
    # MySQL lets VALUES read the table under an alias.
    labels = block.context.subquery_tables.get(table.id, ())
    if table.name in labels and not isinstance(syntax.rows, exp.Expr):
        target.check_not_in_subquery("INSERT", block.context)
    rows: LiteralRows | ExpressionRows | Query
    if isinstance(source, BoundSelect):
        rows, assignments = _finish_query(source, table, assignments)
    else:
        rows = source
    slots = tuple(column.slot for column in columns)
    view = written_view(target, block, partial(_by_slot, target), syntax.replace)
    return Insert(table, slots, rows, tuple(assignments), syntax.replace, syntax.ignore, view)


def _find_target(syntax: InsertSyntax, environment: Environment) -> tuple[Target, Input]:
    """With one row of the table, under the names that the statement knows its columns by."""
    found = find_relation(syntax.table, environment)
    if isinstance(found, SqlView):
        target, row = _through_view(found, syntax, environment)
    elif found.virtual:
        raise errors.NOT_UPDATABLE(found.name, "INSERT")
    else:
        row = row_input(found)
        target = Target(found, row.relations[0])
    rights = {"INSERT": True, "DELETE": syntax.replace, "UPDATE": bool(syntax.on_duplicate)}
    for right, needed in rights.items():
        if needed:
            target.require(right, environment.context)
    return target, row


def _through_view(
    view: SqlView, syntax: InsertSyntax, environment: Environment
) -> tuple[Target, Input]:
    block = Block(environment, bind_view(view, view.name, environment))
    block.clause = Clause.VALUES
    (relation,) = block.input.relations
    bases = list(bases_of([relation]))
    if len(bases) > 1 and syntax.replace:
        raise errors.JOIN_VIEW_DELETE(view.database, view.name)
    listed = [] if len(bases) > 1 and not syntax.columns else _listed_fields(syntax, block)
    assigned = [block.field(name) for name, _ in syntax.on_duplicate] if listed else []
    target = find_target(relation, "INSERT", listed + assigned)
    fields, shown = [], set()
    for field in relation.fields:
        base, column = stored_column(relation, field) or (None, None)
        if column is None or (id(base), column.slot) in shown or not all(map(is_updatable, bases)):
            raise errors.NOT_INSERTABLE(view.name, "INSERT")
        shown.add((id(base), column.slot))
        if base is target.base:
            value, visible = Column(column.slot, column.type), replace(column, invisible=False)
            fields.append(replace(field, column=value, definition=visible, stored=True))
    return target, Input(NO_INPUT.plan, [replace(relation, fields=fields)], fields)


def _by_slot(target: Target, condition: Expr) -> Expr:
    """A view's condition over the new row. That has no match yet in the view's other tables."""
    leaves: dict[Expr, Expr] = dict.fromkeys(target.views[0].plan.columns, NULL)
    leaves |= {column: Column(slot, column.type) for slot, column in target.base.row.items()}
    placed: Expr = rewrite_deeply(
        condition, lambda part: leaves.get(part) if type(part) is Column else None
    )
    return placed


def _listed_fields(syntax: InsertSyntax, block: Block) -> list[ScopeColumn]:
    if syntax.columns is None:
        all_defaults = isinstance(syntax.rows, list) and not syntax.rows[0]
        return [] if all_defaults else [field for field in block.input.fields if field.visible]
    fields: dict[ScopeColumn, None] = {}
    for field in map(block.field, syntax.columns):
        if field in fields:
            raise errors.COLUMN_TWICE(field.name)
        fields[field] = None
    return list(fields)


def _bind_source(
    syntax: InsertSyntax, table: Table, columns: list[TableColumn], block: Block
) -> LiteralRows | ExpressionRows | BoundSelect:
    rows = syntax.rows
    if isinstance(rows, list):
        bound = []
        for number, row in enumerate(rows, 1):
            if len(row) != len(columns):
                raise errors.VALUE_COUNT(number)
            pairs = zip(row, columns, strict=True)
            bound.append(tuple([bind_stored_value(v, table, column, block) for v, column in pairs]))
        return ExpressionRows(tuple(bound))
    if isinstance(rows, Literal):
        return _bind_literal_rows(rows, table, columns, block)
    query = block.environment.bind_query(rows, block.environment, False)
    if len(query.fields) != len(columns):
        raise errors.VALUE_COUNT(1)
    for column in columns:
        if column.generated is not None:
            raise errors.GENERATED_COLUMN_SET(column.name, table.name)
    return query


def _bind_literal_rows(
    rows: Literal, table: Table, columns: list[TableColumn], block: Block
) -> LiteralRows | ExpressionRows:
    values = rows.source.values[rows.index]
    if len(values[0]) != len(columns):
        raise errors.VALUE_COUNT(1)
    bound: dict[tuple[int, bytes], Expr | None] = {}
    for position, text in sorted(row_expressions(values)):
        node = parse_whole(Source.of_text(text.decode(), block.settings), Parser.parse_stored_value)
        bound[position, text] = bind_stored_value(node, table, columns[position], block)
    # MariaDB's dumps list the values of generated columns, which are then computed anew.
    are_assignable = block.settings.loads_dump or all(
        column.generated is None for column in columns
    )
    if are_assignable and not rows.source.constant:
        return LiteralRows(rows.index, tuple((*cell, value) for cell, value in bound.items()))

    def bind_cell(position: int, value: Value) -> Expr | None:
        if type(value) is RowExpression:
            return bound[position, value]
        if columns[position].generated is not None:
            raise errors.GENERATED_COLUMN_SET(columns[position].name, table.name)
        return constant(value, block.settings)

    return ExpressionRows(tuple(tuple(starmap(bind_cell, enumerate(row))) for row in rows.pin()))


def _bind_on_duplicate(
    syntax: InsertSyntax,
    target: Target,
    listed: list[ScopeColumn],
    source: LiteralRows | ExpressionRows | BoundSelect,
    block: Block,
) -> list[Assignment]:
    if not syntax.on_duplicate:
        return []
    table, own = target.table, block.input
    targets = [block.field(name).definition for name, _ in syntax.on_duplicate]
    refused = [
        replace(field, column=Column(table.width + field.column.id, field.column.type))
        for field in own.fields
    ]
    block.refused_row = Input(own.plan, [replace(own.relations[0], fields=refused)], refused)
    relations, fields = list(own.relations), list(own.fields)
    if syntax.alias is not None:
        relations.append(_row_alias(syntax, listed, block))
        # A name that both rows have is the existing row's, unless it is qualified.
        fields += [field for field in relations[-1].fields if not own.find((field.name,))]
    if isinstance(source, BoundSelect):
        relations += source.input.relations
        fields += source.input.fields
    block.input = Input(own.plan, relations, fields)
    assignments = [
        Assignment(column.slot, bind_stored_value(node, table, column, block))
        for column, (_, node) in zip(targets, syntax.on_duplicate, strict=True)
        if column
    ]
    if any(c.id < table.width for a in assignments if a.value for c in columns_in(a.value)):
        target.require("SELECT", block.context)
    return assignments


def _row_alias(syntax: InsertSyntax, listed: list[ScopeColumn], block: Block) -> Relation:
    label = syntax.alias or ""
    if label == syntax.table[-1]:
        raise errors.DUPLICATE_ALIAS(label)
    names = syntax.alias_columns or [field.name for field in listed]
    if len(names) != len(listed):
        raise errors.COLUMN_LIST_COUNT()
    fields: dict[str, ScopeColumn] = {}
    for name, field in zip(names, listed, strict=True):
        if name.lower() in fields:
            raise DUPLICATE_COLUMN(name)
        (refused,) = block.refused_row.find((field.name,))
        fields[name.lower()] = replace(refused, name=name, label=label)
    return Relation(label, "", list(fields.values()))


def _finish_query(
    source: BoundSelect, table: Table, assignments: list[Assignment]
) -> tuple[Query, list[Assignment]]:
    outputs = Outputs(source.input, 2 * table.width)
    for column in source.columns:
        outputs.add(column)
    assignments = [
        Assignment(item.slot, item.value and outputs.by_position(item.value))
        for item in assignments
    ]
    pipeline = PlanBuilder(source.plan, {})
    columns = tuple(pipeline.columns(outputs.values))
    return Query(pipeline.plan, columns, source.order, source.count, source.offset), assignments

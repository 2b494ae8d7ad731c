"""Binds INSERT and REPLACE."""

from dataclasses import replace

from sqlglot import exp

from noria.errors import DUPLICATE_COLUMN, NOT_SUPPORTED
from noria.errors import queries as errors
from noria.schema import Table, TableColumn
from noria.sql.binding.changes import Outputs, bind_stored_value
from noria.sql.binding.operands import constant
from noria.sql.binding.pipeline import PlanBuilder
from noria.sql.binding.scope import (
    Block,
    BoundSelect,
    Clause,
    Environment,
    Input,
    Relation,
    ScopeColumn,
    row_input,
)
from noria.sql.binding.tables import find_relation
from noria.sql.binding.trees import columns_in
from noria.sql.parsing.source import Literal
from noria.sql.parsing.syntax import InsertSyntax
from noria.sql.statements import (
    Assignment,
    ExpressionRows,
    Insert,
    LiteralRows,
    Query,
    RequiredPrivilege,
)
from noria.values.expressions import Column, Expr


def bind_insert(syntax: InsertSyntax, environment: Environment) -> Insert:
    table = _find_table(syntax, environment)
    block = Block(environment, row_input(table))
    block.clause = Clause.VALUES
    fields = _listed_fields(syntax, block)
    columns = [field.definition for field in fields if field.definition]
    source = _bind_source(syntax, table, columns, block)
    assignments = _bind_on_duplicate(syntax, table, fields, source, block)
    # MySQL lets VALUES read the table under an alias.
    labels = block.context.subquery_tables.get(table.id, ())
    if table.name in labels and not isinstance(syntax.rows, exp.Expr):
        raise errors.TARGET_IN_SUBQUERY(table.name)
    rows: LiteralRows | ExpressionRows | Query
    if isinstance(source, BoundSelect):
        rows, assignments = _finish_query(source, table, assignments)
    else:
        rows = source
    slots = tuple(column.slot for column in columns)
    return Insert(table, slots, rows, tuple(assignments), syntax.replace, syntax.ignore)


def _find_table(syntax: InsertSyntax, environment: Environment) -> Table:
    table = find_relation(syntax.table, environment)
    if not isinstance(table, Table):
        raise NOT_SUPPORTED("INSERT through a view")
    if table.virtual:
        raise errors.NOT_UPDATABLE(table.name, "INSERT")
    rights = {"INSERT": True, "DELETE": syntax.replace, "UPDATE": bool(syntax.on_duplicate)}
    environment.context.needs += [
        RequiredPrivilege(right, table.database, table.name)
        for right, needed in rights.items()
        if needed
    ]
    return table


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
    result: LiteralRows | BoundSelect
    if isinstance(rows, Literal):
        values = rows.source.values[rows.index]
        result, width = LiteralRows(rows.index), len(values[0])
    else:
        result = block.environment.bind_query(rows, block.environment, False)
        width = len(result.fields)
    if width != len(columns):
        raise errors.VALUE_COUNT(1)
    for column in columns:
        if column.generated is not None:
            raise errors.GENERATED_COLUMN_SET(column.name, table.name)
    if isinstance(rows, Literal) and rows.source.constant:
        return ExpressionRows(_constants(rows, block))
    return result


def _constants(rows: Literal, block: Block) -> tuple[tuple[Expr, ...], ...]:
    return tuple(tuple(constant(value, block.settings) for value in row) for row in rows.pin())


def _bind_on_duplicate(
    syntax: InsertSyntax,
    table: Table,
    listed: list[ScopeColumn],
    source: LiteralRows | ExpressionRows | BoundSelect,
    block: Block,
) -> list[Assignment]:
    if not syntax.on_duplicate:
        return []
    own = block.input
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
        block.context.needs.append(RequiredPrivilege("SELECT", table.database, table.name))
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

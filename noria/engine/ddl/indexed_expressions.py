"""Indexes on expressions. Each expression is stored in a generated column that users never see."""

from dataclasses import replace

from noria.engine.ddl.column_definitions import is_long
from noria.engine.ddl.draft import Draft
from noria.engine.ddl.expressions import Dependencies
from noria.errors import schema as errors
from noria.schema import TableColumn
from noria.values.expressions import Column
from noria.values.numeric import MAX_DIGITS, MAX_SCALE
from noria.values.types import NULL, Kind, SqlType

_LONGEST_STRING = 16_383
"""The column takes whatever the expression gives, since lengths of results are only estimates."""


def add_indexed_expression(draft: Draft, formula: str) -> TableColumn:
    column = TableColumn("", draft.new_slot(), NULL, generated=formula, virtual=True, indexed=True)
    draft.indexed_expressions.append(column)
    return column


def type_indexed_expressions(draft: Draft) -> None:
    """Their types follow those of the draft's columns, which are final."""
    visible = replace(draft.original, columns=tuple(draft.columns), width=draft.width)
    refusal = errors.INDEXED_EXPRESSION_VARIES()
    draft.indexed_expressions = [
        replace(column, type=_stored_type(Dependencies(column.generated or "", visible, refusal)))
        for column in draft.indexed_expressions
    ]


def _stored_type(found: Dependencies) -> SqlType:
    type = replace(found.expression.type, nullable=True, zerofill=False)
    type = replace(type, hidden_digits=False, temporal=False)
    if isinstance(found.expression, Column):
        raise errors.INDEXED_EXPRESSION_IS_COLUMN()
    if not found.deterministic:
        raise errors.INDEXED_EXPRESSION_VARIES()
    if found.uses_counter:
        raise errors.INDEXED_AUTO_INCREMENT()
    if is_long(type) or type.kind is Kind.NULL:
        raise errors.INDEXED_EXPRESSION_TYPE(type.name)
    match type.kind:
        case Kind.INTEGER if type.name != "year":
            return replace(type, name="bigint")
        case Kind.DECIMAL:
            return replace(type, length=MAX_DIGITS, scale=min(type.scale, MAX_SCALE))
        case Kind.DOUBLE:
            return SqlType(Kind.DOUBLE, "double")
        case Kind.TEXT | Kind.BINARY:
            name = "varchar" if type.kind is Kind.TEXT else "varbinary"
            return replace(type, name=name, length=_LONGEST_STRING)
    return type

"""MySQL's rule that `WHERE day IS NULL` finds the zero dates of a column that is NOT NULL."""

from dataclasses import replace

from noria.sql.binding.scope import Block
from noria.values.declarations import implicit_default
from noria.values.expressions import Call, Column, Constant, Expr


def with_zero_as_null(condition: Expr, block: Block) -> Expr:
    """The rule holds under AND and OR, but not under NOT or any function, and not for TIMESTAMP."""
    match condition:
        case Call("AND" | "OR" as connective, operands):
            rewritten = tuple([with_zero_as_null(each, block) for each in operands])
            is_same = all(new is old for new, old in zip(rewritten, operands, strict=True))
            return condition if is_same else block.call(connective, *rewritten)
        case Call("IS NULL", (Column() as column,)) if _is_required_date(column, block):
            zero = Constant(implicit_default(column.type), replace(column.type, nullable=False))
            is_zero = block.call("=", column, zero)
            # An outer join can still make the column NULL.
            return block.call("OR", condition, is_zero) if column.type.nullable else is_zero
    return condition


def _is_required_date(column: Column, block: Block) -> bool:
    return column.type.name in ("date", "datetime") and any(
        field.column == column and field.definition and not field.definition.type.nullable
        for relation in block.input.relations
        for field in relation.fields
        if field.stored
    )

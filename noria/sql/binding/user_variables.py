"""User variables that a statement both reads and assigns, and so carries from row to row.

    SELECT @total := @total + cents FROM payments ORDER BY id

Any other variable is read once, as a parameter. A carried one is read from the session at each use.
Which are carried, and which types they take, is known only at the end of the statement, so such a
statement is bound again: see `carried_types`.
"""

from collections.abc import Sequence
from dataclasses import replace

from noria.sql.binding.context import BindingContext
from noria.sql.binding.pipeline import PlanBuilder
from noria.sql.binding.scope import Block
from noria.sql.binding.trees import columns_in, is_repeatable, rewrite_deeply
from noria.sql.plan import ALL_ROWS, Limit
from noria.sql.statements import SessionValue
from noria.values.coercion.casts import common_type, sized_decimal
from noria.values.expressions import Call, Expr, Ordering
from noria.values.functions import call
from noria.values.functions.session import VARIABLE_FUNCTIONS
from noria.values.numeric import MAX_DIGITS, MAX_SCALE
from noria.values.types import NULL, Kind, SqlType


def bind_read(name: str, block: Block) -> Expr:
    context, value = block.context, SessionValue("user_variable", name)
    before = context.session_parameter(value, context.variable_type(value))
    # If it has been assigned by now, what it held before the statement does not matter.
    held = context.variable_types.setdefault(name, [before.type])
    if name in context.carried:
        return _use("GET VARIABLE", (), (name, context.carried[name]), block)
    if name in context.assigned_variables:  # only its type matters, since it will be bound again
        return replace(before, type=held[-1])
    return before


def bind_assignment(name: str, value: Expr, block: Block) -> Expr:
    block.context.assigned_variables.add(name)
    block.context.variable_types.setdefault(name, []).append(value.type)
    return _use("SET VARIABLE", (value,), (name,), block)


def _use(
    function: str, values: tuple[Expr, ...], options: tuple[str | SqlType, ...], block: Block
) -> Expr:
    block.context.volatile_calls += 1
    session = block.context.session_parameter(SessionValue("session"), NULL)
    return call(function, (session, *values), block.settings, options)


def carried_types(context: BindingContext) -> dict[str, SqlType]:
    """For each carried variable, a type that holds all the values that the statement gives it."""
    read = {value.name for value in context.session_values if value.source == "user_variable"}
    carried = {}
    for name in read & context.assigned_variables:
        type, earlier = common_type(context.variable_types[name]), context.carried.get(name)
        earlier = earlier if earlier and earlier.kind is type.kind else None
        if type.kind is Kind.DECIMAL:
            grows = earlier is not None and type.scale > earlier.scale  # @a * 1.5
            type = sized_decimal(MAX_DIGITS, MAX_SCALE if grows else type.scale)
            type = replace(type, hidden_digits=True)
        elif earlier is not None:
            type = earlier  # a length would grow for ever, as in @a := CONCAT(@a, b)
        carried[name] = replace(type, nullable=True)
    return carried


def acts_on_variables(expression: Expr) -> bool:
    """Whether it, or a subquery in it, assigns a variable or reads a carried one."""
    found = []

    def note(part: Expr) -> None:
        if isinstance(part, Call) and part.function in VARIABLE_FUNCTIONS:
            found.append(part)

    rewrite_deeply(expression, note)
    return bool(found)


def depends_on_row_order(values: Sequence[Expr], block: Block) -> bool:
    """Whether a select list assigns a variable or reads a carried one."""
    return bool(block.context.assigned_variables or block.context.carried) and any(
        map(acts_on_variables, [*values, *block.deferred.values()])
    )


def is_needed_early(conditions: Sequence[Expr], block: Block) -> bool:
    """Whether HAVING or ORDER BY names a select item that has a variable in it."""
    named = [
        block.deferred[column] for column in columns_in(*conditions) if column in block.deferred
    ]
    return any(map(acts_on_variables, named))


def sort_and_cut(
    order: Sequence[Ordering], count: Expr | None, offset: Expr | None, pipeline: PlanBuilder
) -> list[Ordering]:
    """MySQL evaluates the select list only for the rows that it sends, and in their order."""
    keys = pipeline.orderings(order)
    if keys or count:
        pipeline.plan = Limit(pipeline.plan, keys, count or ALL_ROWS, offset)
    return list(keys)


def from_left_to_right(values: Sequence[Expr], pipeline: PlanBuilder) -> list[Expr]:
    """Compute each value that may act on a variable in a step of its own."""
    return [
        value
        if is_repeatable(value) and pipeline.deferred.keys().isdisjoint(columns_in(value))
        else pipeline.columns([value])[0]
        for value in values
    ]

"""Binds `@n := @n + 1`, the way rows were numbered before window functions, as ROW_NUMBER()."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from noria.errors.queries import VARIABLE_SET_AND_READ
from noria.sql.binding.aggregates import used_columns
from noria.sql.binding.nodes import literal_of, without_parentheses
from noria.sql.binding.scope import Block, Clause, WindowUse
from noria.sql.statements import SessionValue
from noria.values.aggregation.windows import window_call
from noria.values.coercion.casts import cast
from noria.values.expressions import Expr, Ordering, new_column
from noria.values.types import BIGINT


def bind_counter(assignment: exp.Expr, name: str, block: Block) -> Expr | None:
    """The variable's value at each row, if the assignment does nothing but count rows."""
    total, place = without_parentheses(assignment.expression), assignment.parent
    while type(place) in (exp.Paren, exp.Alias) and place is not None:
        place = place.parent
    if not (
        type(place) is exp.Select
        and block.computes_deferred
        and block.input.relations
        and block.clause in (Clause.SELECT, Clause.VALUES)
        and block.environment.outer is None
        and type(total) is exp.Add
        and type(total.this) is exp.Parameter
        and total.this.name == name
        and literal_of(total.expression)
    ):
        return None
    call = window_call("ROW_NUMBER", (), None, (), block.settings)
    number = new_column(call.type)
    block.windows.append(WindowUse((), (), call, number, counts=True))
    steps = block.call("*", cast(number, BIGINT, block.settings), block.bind(total.expression))
    return block.call("+", _start(name, block), steps)


def _start(name: str, block: Block) -> Expr:
    context, value = block.context, SessionValue("user_variable", name)
    if value in context.session_values:
        raise VARIABLE_SET_AND_READ()
    context.counters.add(name)
    if name not in context.assigned_variables:
        return context.session_parameter(value, context.variable_type(value))
    if (start := context.assigned_variables[name]) is None:
        raise VARIABLE_SET_AND_READ()
    return start


def count_in_order(
    windows: Sequence[WindowUse], order: Sequence[Ordering], block: Block, grouped: bool = False
) -> list[WindowUse]:
    """The windows, with counters following the block's order, or else that of a derived table."""
    counters = {window.result for window in windows if window.counts}
    if not counters:
        return list(windows)
    used = used_columns(block, *[key.expression for key in order])
    if not used.isdisjoint(counters):
        order = ()
    elif any(window.result in used for window in windows):
        raise VARIABLE_SET_AND_READ()
    inherited = (relation.order for relation in block.input.relations if not grouped)
    keys = tuple(order) or next(filter(None, inherited), ())
    return [replace(window, order=keys) if window.counts else window for window in windows]

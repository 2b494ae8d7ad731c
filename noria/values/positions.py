"""Expressions that carry a row's place in an order, for the planner. SQL cannot name them."""

from collections.abc import Sequence

from noria.values.expressions import Call, Expr, Ordering
from noria.values.functions.registry import Implementation, implements
from noria.values.keys import sort_key
from noria.values.types import NULL, Kind, SqlType

POSITION = SqlType(Kind.NULL, "position")
"""Its values are Python's own, and are only compared with each other."""


def position(order: Sequence[Ordering]) -> Expr:
    """One value that sorts as all these orderings do together."""
    values = tuple([ordering.expression for ordering in order])
    return Call("POSITION IN ORDER", values, POSITION, tuple([o.descending for o in order]))


def numbered(rows: Expr) -> Expr:
    """The rows that an expression gives, each with its number after its values."""
    return Call("NUMBERED ROWS", (rows,), NULL)


@implements("POSITION IN ORDER", accepts_null=True)
def _position(call: Call) -> Implementation:
    pairs = zip(call.arguments, call.options, strict=True)
    keys = [sort_key(value.type, bool(descending)) for value, descending in pairs]
    return lambda *values: tuple([key(value) for key, value in zip(keys, values, strict=True)])


@implements("NUMBERED ROWS")
def _numbered(call: Call) -> Implementation:
    return lambda rows: [(*row, number) for number, row in enumerate(rows)]

"""Residual filters: the conditions that no index settles are tested, or looked up by hashing."""

from collections.abc import Sequence

from noria.execution.operators.joins import HashLookup
from noria.execution.operators.rowwise import Projection, Selection
from noria.execution.plan import PhysicalPlan
from noria.planner.conditions import columns_in, conjunction, split
from noria.planner.restrictions import Equality, computed_equality
from noria.values.expressions import Call, Column, Expr, new_column

EQUALITY_SHARE, OTHER_SHARE = 0.1, 0.4
"""Of the rows, what a condition is taken to keep where nothing better is known."""
_FEW_ROWS = 16


def share_kept(condition: Expr) -> float:
    is_equality = isinstance(condition, Call) and condition.function.startswith(("=", "HAS KEY"))
    return EQUALITY_SHARE if is_equality else OTHER_SHARE


def selected(input: PhysicalPlan, conjuncts: Sequence[Expr]) -> PhysicalPlan:
    if not conjuncts:
        return input
    rows = input.estimate.rows * min(map(share_kept, conjuncts))
    return Selection(
        input.columns, input.estimate._replace(rows=rows), input, conjunction(conjuncts)
    )


def filtered(input: PhysicalPlan, conjuncts: Sequence[Expr], is_invariant: bool) -> PhysicalPlan:
    """`is_invariant` says that the plan runs many times, and the input is the same each time."""
    local = {column.id for column in input.columns}
    invariant, varying = split(conjuncts, lambda test: columns_in(test) <= local)
    if not (is_invariant and varying) or input.estimate.cost < _FEW_ROWS:
        return selected(input, conjuncts)
    found = [computed_equality(test, local) for test in varying]
    rest = [test for test, equality in zip(varying, found, strict=True) if equality is None]
    return selected(hashed(selected(input, invariant), [*filter(None, found)]), rest)


def hashed(input: PhysicalPlan, equalities: Sequence[Equality]) -> PhysicalPlan:
    own = [equality.own for equality in equalities]
    input, computed = with_values(input, [value for value in own if not isinstance(value, Column)])
    columns = tuple([value if isinstance(value, Column) else computed[value] for value in own])
    whole = input.estimate
    rows = min(whole.rows * EQUALITY_SHARE ** len(own), whole.rows**0.5) if own else whole.rows
    rows = max(rows, min(whole.rows, 1.0))
    estimate = whole._replace(rows=rows, cost=rows, startup=0.0, setup=whole.setup + whole.cost)
    return HashLookup(input.columns, estimate, input, columns, lookup_key(equalities))


def lookup_key(equalities: Sequence[Equality]) -> tuple[tuple[Expr, bool], ...]:
    return tuple([(each.value, each.matches_null) for each in equalities])


def with_values(input: PhysicalPlan, values: list[Expr]) -> tuple[PhysicalPlan, dict[Expr, Column]]:
    """The plan with a new column for each value, and those columns."""
    columns = {value: new_column(value.type) for value in values}
    return extended(input, {column: value for value, column in columns.items()}), columns


def extended(input: PhysicalPlan, values: dict[Column, Expr]) -> PhysicalPlan:
    if not values:
        return input
    added = tuple(values)
    return Projection(input.columns + added, input.estimate, input, added, tuple(values.values()))

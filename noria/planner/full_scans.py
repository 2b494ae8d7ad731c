"""The tables that a plan reads whole, and the index that would spare it that."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from noria.execution.operators.joins import HashLookup
from noria.execution.operators.rowwise import Selection
from noria.execution.operators.scans import IndexScan
from noria.execution.operators.sorts import Slice, TopN
from noria.execution.plan import PhysicalPlan
from noria.planner.conditions import comparisons, equality, operands
from noria.sql.names import quote_name
from noria.storage.store import Store
from noria.values.expressions import Call, Column, Expr
from noria.values.types import SqlType

_FEWEST_ROWS = 500
"""A smaller table is not worth a word."""


class FullScan(NamedTuple):
    database: str
    table: str
    rows: int
    index_parts: tuple[str, ...]
    """Of the index that would help, as SQL; or none."""
    has_like: bool


def full_scans(operators: Sequence[PhysicalPlan], store: Store) -> Iterator[FullScan]:
    parents = {input: operator for operator in operators for input in operator.inputs()}
    for scan in operators:
        if not isinstance(scan, IndexScan) or scan.key or any(scan.bounds):
            continue
        rows = store.row_count(scan.table.id)
        if rows < _FEWEST_ROWS or scan.estimate.unique:
            continue
        conditions: list[Expr] = []
        keys: list[Expr] = []
        above = parents.get(scan)
        while isinstance(above, Selection | HashLookup):
            if isinstance(above, Selection):
                conditions += operands(above.condition)
            else:
                keys += above.key_columns
            above = parents.get(above)
        if type(above) is Slice and not (conditions or keys):
            continue  # it stops after the first rows
        order = [each.expression for each in above.order] if isinstance(above, TopN) else []
        has_like = any(isinstance(test, Call) and test.function == "LIKE" for test in conditions)
        parts = _index_for(scan, keys, conditions, order)
        yield FullScan(scan.table.database, scan.table.name, rows, parts, has_like)


def _index_for(
    scan: IndexScan, keys: list[Expr], conditions: list[Expr], order: list[Expr]
) -> tuple[str, ...]:
    """The columns that are tested for equality, and then one for a range or for the order."""
    slots: dict[Expr, int] = dict(zip(scan.columns, scan.slots, strict=False))
    is_own = slots.__contains__
    equal, ranged = [*keys], list[Expr]()
    for test in conditions:
        if (found := equality(test, is_own)) is not None:
            equal.append(found[0])
        elif isinstance(test, Call) and test.function in ("IN", "IN LIST", "IS NULL"):
            equal.append(test.arguments[0])
        else:
            ranged += [c for c, operator, _ in comparisons(test, is_own) if operator != "="]
    columns = [each for each in (*equal, *(ranged or order)[:1]) if isinstance(each, Column)]
    wanted = tuple(dict.fromkeys(slots[column] for column in columns if column in slots))
    table = scan.table
    if any(index.slots[: len(wanted)] == wanted for index in (table.primary, *table.indexes)):
        return ()
    named = [table.by_slot[slot] for slot in wanted if not table.by_slot[slot].row_id]
    return tuple(quote_name(c.name) + _prefix(c.type) for c in named if c.name)


def _prefix(type: SqlType) -> str:
    """An index can hold only the start of a long text."""
    return "(100)" if type.name.endswith(("text", "blob")) else ""

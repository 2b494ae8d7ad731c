"""Locking the one row that a query names by a unique key, which needs no plan and no scan."""

from collections.abc import Iterator, Sequence

from noria.engine.transactions.workspace import Workspace
from noria.planner.conditions import operands
from noria.schema import Table
from noria.sql.binding.trees import has_subquery, is_repeatable
from noria.sql.plan import Filter, Plan, Project, Scan
from noria.sql.statements import Query
from noria.storage.access import Access
from noria.values.compiler import compile_key, compile_predicate, compile_row, evaluate
from noria.values.expressions import Call, Column, Expr, substitute, walk
from noria.values.keys import as_key
from noria.values.types import Parameters, Row


class KeyLookup:
    """It locks the row, or else the gap where that would be. It never pauses."""

    def __init__(
        self,
        access: Access,
        key: Sequence[Expr],
        conditions: list[Expr],
        outputs: list[Expr],
        count: Expr | None,
    ) -> None:
        self.access, self.key, self.conditions = access, key, conditions
        self.outputs, self.count = outputs, count
        positions = [output.id if isinstance(output, Column) else None for output in outputs]
        self.gives_stored_row = tuple(positions) == access.slots
        self._key, self._outputs = compile_key(key), compile_row(outputs)
        self._conditions = [compile_predicate(condition) for condition in conditions]

    def rows(self, work: Workspace, parameters: Parameters, exclusive: bool = True) -> list[Row]:
        if self.count is not None and not evaluate(self.count, parameters):
            return []
        if None in (key := self._key(parameters)(())):
            return []
        row = work.find(self.access, key, exclusive)
        if row is None:
            work.keep_absent(self.access, key)
            return []
        for condition in self._conditions:
            if not condition(parameters)(row):
                return []
        return [self._outputs(parameters)(row)]


def key_lookup(query: Query) -> KeyLookup | None:
    flat = _flatten(query.plan)
    if flat is None or query.offset is not None:
        return None
    table, columns, conditions = flat
    outputs = [columns[column] for column in query.outputs]
    if not all(map(is_repeatable, [*outputs, *conditions])):
        return None
    equalities = {
        slot: (condition, value)
        for condition in conditions
        for slot, value in _equality(table, condition)
    }
    for index in (table.primary, *(index for index in table.indexes if index.unique)):
        if index.holds_whole_values and all(slot in equalities for slot in index.slots):
            used, key = zip(*[equalities[slot] for slot in index.slots], strict=True)
            access = Access(table, index, len(key), tuple(range(table.width)))
            rest = [condition for condition in conditions if condition not in used]
            return KeyLookup(access, key, rest, outputs, query.count)
    return None


def _flatten(plan: Plan) -> tuple[Table, dict[Expr, Expr], list[Expr]] | None:
    """For a plan over one table: its columns and its conditions, in terms of a stored row."""
    match plan:
        case Scan(table, columns, slots) if not table.virtual:
            pairs = zip(columns, slots, strict=True)
            return table, {column: Column(slot, column.type) for column, slot in pairs}, []
        case Filter(input, predicate) if not has_subquery(predicate) and (flat := _flatten(input)):
            flat[2].extend(operands(substitute(predicate, flat[1])))
            return flat
        case Project(input, columns, expressions) if not any(map(has_subquery, expressions)):
            if flat := _flatten(input):
                values = [substitute(expression, flat[1]) for expression in expressions]
                return flat[0], dict(zip(columns, values, strict=True)), flat[2]
    return None


def _equality(table: Table, condition: Expr) -> Iterator[tuple[int, Expr]]:
    if isinstance(condition, Call) and condition.function == "=":
        for column, other in (condition.arguments, condition.arguments[::-1]):
            if isinstance(column, Column) and not any(isinstance(p, Column) for p in walk(other)):
                value = as_key(table.by_slot[column.id].type, other)
                if value is not None:
                    yield column.id, value

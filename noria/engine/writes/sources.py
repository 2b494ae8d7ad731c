"""Finding the rows that a statement writes from, under locks."""

from collections.abc import Iterable, Iterator, Sequence

from noria.engine.state import SessionState, Shared
from noria.engine.transactions.ranges import key_of
from noria.engine.transactions.scans import LockingScan, RowOrigin
from noria.engine.transactions.workspace import Workspace
from noria.planner.conditions import operands
from noria.planner.executable import Executable
from noria.schema import Table
from noria.sql.plan import Filter, Plan, Project, Scan, Subquery
from noria.sql.statements import Locking, Query, WriteTarget
from noria.storage.access import Access
from noria.values.compiler import compile_key, compile_predicate, compile_row, evaluate
from noria.values.expressions import Call, Column, Expr, substitute, walk
from noria.values.functions import is_volatile
from noria.values.keys import as_key
from noria.values.types import Parameters, Row


class QuerySource:
    """Any query. The rows of the targets are locked for writing."""

    def __init__(self, query: Query, targets: Sequence[WriteTarget], shared: Shared) -> None:
        self._executable = Executable(query, shared.statistics, may_have_view=False)
        self._locking = Locking(True, frozenset(target.table.id for target in targets))
        self._origins = []
        for target in targets:
            slots = target.table.primary.slots
            positions = tuple(target.offset + slot for slot in slots)
            self._origins.append(RowOrigin(target.table, key_of(target.table, slots, positions)))

    def rows(self, session: SessionState, work: Workspace, parameters: Parameters) -> Sequence[Row]:
        return LockingScan(work, session.tick, self._locking).run(
            lambda rows: self._executable.run(rows, parameters, session.tick), self._origins
        )


class KeySource:
    """A query that names one row by a unique key. It never pauses."""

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

    def rows(self, session: SessionState, work: Workspace, parameters: Parameters) -> Sequence[Row]:
        if self.count is not None and not evaluate(self.count, parameters):
            return ()
        if None in (key := self._key(parameters)(())):
            return ()
        row = work.find(self.access, key, True)
        if row is None:
            work.keep_absent(self.access, key)
            return ()
        for condition in self._conditions:
            if not condition(parameters)(row):
                return ()
        return (self._outputs(parameters)(row),)


def key_source(query: Query) -> KeySource | None:
    flat = _flatten(query.plan)
    if flat is None or query.offset is not None:
        return None
    table, columns, conditions = flat
    outputs = [columns[column] for column in query.outputs]
    if any(is_volatile(name) for name in functions_in([*outputs, *conditions])):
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
            return KeySource(access, key, rest, outputs, query.count)
    return None


def functions_in(expressions: Iterable[Expr | None]) -> set[str]:
    return {
        part.function
        for expression in expressions
        if expression is not None
        for part in walk(expression)
        if isinstance(part, Call)
    }


def _flatten(plan: Plan) -> tuple[Table, dict[Expr, Expr], list[Expr]] | None:
    """For a plan over one table: its columns and its conditions, in terms of a stored row."""
    match plan:
        case Scan(table, columns, slots) if not table.virtual:
            pairs = zip(columns, slots, strict=True)
            return table, {column: Column(slot, column.type) for column, slot in pairs}, []
        case Filter(input, predicate) if _is_plain(predicate) and (flat := _flatten(input)):
            flat[2].extend(operands(substitute(predicate, flat[1])))
            return flat
        case Project(input, columns, expressions) if all(map(_is_plain, expressions)):
            if flat := _flatten(input):
                values = [substitute(expression, flat[1]) for expression in expressions]
                return flat[0], dict(zip(columns, values, strict=True)), flat[2]
    return None


def _is_plain(expression: Expr) -> bool:
    return not any(isinstance(part, Subquery) for part in walk(expression))


def _equality(table: Table, condition: Expr) -> Iterator[tuple[int, Expr]]:
    if isinstance(condition, Call) and condition.function == "=":
        for column, other in (condition.arguments, condition.arguments[::-1]):
            if isinstance(column, Column) and not any(isinstance(p, Column) for p in walk(other)):
                value = as_key(table.by_slot[column.id].type, other)
                if value is not None:
                    yield column.id, value

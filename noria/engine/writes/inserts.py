"""INSERT and REPLACE."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from noria.engine.results import Done
from noria.engine.state import SessionState, Shared
from noria.engine.transactions.workspace import Work
from noria.engine.writes.assignments import Assignments
from noria.engine.writes.batches import FEWEST_ROWS, BatchInsertion, suits_batches
from noria.engine.writes.compiled_inserts import CompiledInsert, compile_insert
from noria.engine.writes.insertion import Build, Insertion, InsertPlan
from noria.engine.writes.rows import Field
from noria.engine.writes.sources import QuerySource
from noria.engine.writes.through_views import InsertedView, ViewInsertion
from noria.sql.literal_values import RowExpression
from noria.sql.statements import Assignment, ExpressionRows, Insert, LiteralRows, Query
from noria.values.settings import Settings
from noria.values.types import Parameters, Row, Value

RUNS_BEFORE_COMPILING = 8


class PreparedInsert:
    def __init__(self, statement: Insert, shared: Shared, settings: Settings) -> None:
        source, slots = statement.source, statement.slots
        expressions = source.expressions if isinstance(source, LiteralRows) else ()
        self._plan = plan = InsertPlan(
            statement.table,
            slots,
            shared,
            settings,
            ignore=statement.ignore,
            replace=statement.replace,
            on_duplicate=statement.on_duplicate,
            reads_row=isinstance(source, ExpressionRows) or bool(expressions),
        )
        rules = plan.rules
        view = None if statement.view is None else InsertedView(statement.view, shared)
        self._insertion: Callable[..., Insertion] = Insertion
        if view is not None:
            self._insertion = partial(ViewInsertion, view)
        self._many_rows: Callable[..., Insertion] = self._insertion
        self._rows_parameter = source.parameter if isinstance(source, LiteralRows) else None
        self._query = QuerySource(source, (), shared) if isinstance(source, Query) else None
        self._rows: list[Assignments] = []
        self._build: Build = _compute
        self._compile: Callable[[], CompiledInsert | None] | None = None
        self._compiled: CompiledInsert | None = None
        self._runs = 0
        assignments = [plan.on_duplicate] if plan.on_duplicate else []
        self._upsert_names_id = any("SET LAST_INSERT_ID" in each.functions for each in assignments)
        if isinstance(source, ExpressionRows):
            self._rows = [
                Assignments(map(Assignment, slots, row), rules, shared) for row in source.rows
            ]
        else:
            if isinstance(source, Query):
                fields = list(map(rules.field, slots, [output.type for output in source.outputs]))
            else:
                fields = list(map(rules.field, slots))
            self._build = lambda insertion, row, values: insertion.fill(row, fields, values)
            if view is None and suits_batches(plan):
                self._many_rows = partial(BatchInsertion, None if expressions else fields)
            if expressions:
                cells = {
                    (slots[at], text): Assignments([Assignment(slots[at], value)], rules, shared)
                    for at, text, value in expressions
                }
                self._build = partial(_fill_and_compute, fields, cells)
            elif isinstance(source, LiteralRows) and fields and view is None:
                self._compile = partial(compile_insert, plan, fields, shared.store)
        self._values_name_id = any("SET LAST_INSERT_ID" in row.functions for row in self._rows)
        self._never_pauses = plan.changes_one_row and not any(
            each.may_pause for each in (*assignments, *self._rows, view) if each
        )

    def run(self, session: SessionState, parameters: list[Value]) -> Done:
        plan = self._plan
        if self._query is not None:
            return self._insert_query(self._query, session, parameters)
        if self._rows_parameter is not None:
            items: Sequence[Any] = parameters[self._rows_parameter]
            if len(items) == 1 and (done := self._run_compiled(session, items[0])) is not None:
                return done
        else:
            items = self._rows
        kind = self._insertion if len(items) < FEWEST_ROWS else self._many_rows
        insertion = kind(plan, session, parameters, self._build, items)
        if len(items) > 1:
            session.transaction.write((plan.table,), insertion.run)
            return self._done(insertion, _summary(insertion))
        # MySQL refuses NULL in a lone row even when it is not strict.
        insertion.adjusts_nulls = plan.ignore
        if self._never_pauses:
            session.transaction.write_row(plan.keys.tables, insertion.run)
        else:
            session.transaction.write((plan.table,), insertion.run)
        return self._done(insertion, "")

    def _run_compiled(self, session: SessionState, values: Row) -> Done | None:
        if self._compile is not None:
            self._runs += 1
            if self._runs >= RUNS_BEFORE_COMPILING:
                self._compiled, self._compile = self._compile(), None
        if (compiled := self._compiled) is None:
            return None
        direct = session.transaction.direct(self._plan.keys.tables)
        if direct is None or session.shared.fills.paused:
            return None
        done = compiled(session, values, direct)
        if direct.changes is None:
            session.warnings.clear()  # the statement will give them again
        else:
            session.commit(direct.changes)
        return done

    def _insert_query(
        self, query: QuerySource, session: SessionState, parameters: Parameters
    ) -> Done:
        insertion = self._many_rows(self._plan, session, parameters, self._build, ())
        insertion.counted = False

        def step(work: Work) -> None:
            insertion.items = query.rows(session, work, parameters)
            insertion.run(work)

        session.transaction.write((self._plan.table,), step)
        return self._done(insertion, _summary(insertion))

    def _done(self, insertion: Insertion, info: str) -> Done:
        affected, insert_id = insertion.inserted, 0
        if affected or insertion.updated:
            # After a query's upsert, MySQL reports only an id that it has generated.
            forgets = self._plan.on_duplicate and not insertion.counted
            insert_id = insertion.first_id or (0 if forgets else insertion.last_id)
        names_id = self._values_name_id
        if self._plan.overwrites:
            affected += insertion.deleted + 2 * insertion.updated
            if insertion.session.found_rows:
                affected += insertion.unchanged
            if insertion.has_upserted:
                names_id |= self._upsert_names_id
        if names_id and not insertion.first_id:
            insert_id = insertion.session.last_insert_id
        # A negative id is sent as its bits.
        return Done(affected, insert_id % (1 << 64), info)


def _compute(insertion: Insertion, row: list[Value], assignments: Assignments) -> None:
    insertion.assign(row, assignments.bind(insertion, insertion.parameters))


def _fill_and_compute(
    fields: list[Field],
    cells: dict[tuple[int, bytes], Assignments],
    insertion: Insertion,
    row: list[Value],
    values: Row,
) -> None:
    for field, value in zip(fields, values, strict=True):
        if type(value) is RowExpression:
            _compute(insertion, row, cells[field[0], value])
        else:
            insertion.fill(row, (field,), (value,))


def _summary(insertion: Insertion) -> str:
    records, warnings = insertion.records, len(insertion.session.warnings)
    if insertion.plan.ignore:
        duplicates = records - insertion.inserted - insertion.updated
    else:
        duplicates = insertion.deleted + insertion.updated
        if insertion.session.found_rows and insertion.counted:
            duplicates += insertion.unchanged
    return f"Records: {records}  Duplicates: {duplicates}  Warnings: {warnings}"

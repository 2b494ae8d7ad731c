"""INSERT and REPLACE."""

from collections.abc import Callable
from functools import partial

from noria.engine.results import Done
from noria.engine.state import SessionState, Shared
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.assignments import Assignments
from noria.engine.writes.batches import FEWEST_ROWS, BatchInsertion, Cells, suits_batches
from noria.engine.writes.insertion import Build, Insertion, InsertPlan
from noria.engine.writes.rows import Field
from noria.engine.writes.sources import QuerySource
from noria.engine.writes.through_views import InsertedView, ViewInsertion
from noria.sql.binding.trees import is_repeatable
from noria.sql.literal_values import RowExpression
from noria.sql.statements import Assignment, ExpressionRows, Insert, LiteralRows, Query
from noria.values.settings import Settings
from noria.values.types import Parameters, Row, Value


class PreparedInsert:
    def __init__(self, statement: Insert, shared: Shared, settings: Settings) -> None:
        source, slots = statement.source, statement.slots
        expressions = source.expressions if isinstance(source, LiteralRows) else ()
        self.plan = plan = InsertPlan(
            statement.table,
            slots,
            shared,
            settings,
            ignore=statement.ignore,
            replace=statement.replace,
            on_duplicate=statement.on_duplicate,
            reads_row=isinstance(source, ExpressionRows) or bool(expressions),
        )
        rules, self.keys = plan.rules, plan.keys
        view = None if statement.view is None else InsertedView(statement.view, shared)
        self._insertion: Callable[..., Insertion] = Insertion
        if view is not None:
            self._insertion = partial(ViewInsertion, view)
        self._many_rows: Callable[..., Insertion] = self._insertion
        self.rows_parameter = source.parameter if isinstance(source, LiteralRows) else None
        self._query = QuerySource(source, (), shared) if isinstance(source, Query) else None
        self.rows: list[Assignments] = []
        self._build: Build = _compute
        assignments = [plan.on_duplicate] if plan.on_duplicate else []
        if isinstance(source, ExpressionRows):
            self.rows = [
                Assignments(map(Assignment, slots, row), rules, shared) for row in source.rows
            ]
        else:
            if isinstance(source, Query):
                fields = list(map(rules.field, slots, [output.type for output in source.outputs]))
            else:
                self.fields = fields = list(map(rules.field, slots))
            self._build = lambda insertion, row, values: insertion.fill(row, fields, values)
            cells = {
                (slots[at], text): Assignments([Assignment(slots[at], value)], rules, shared)
                for at, text, value in expressions
            }
            if cells:
                self._build = partial(_fill_and_compute, fields, cells)
            if view is None and suits_batches(plan):
                are_steady = all(value and is_repeatable(value) for _, _, value in expressions)
                self._many_rows = partial(BatchInsertion, fields if are_steady else None, cells)
        is_one_row = len(self.rows) == 1 or (isinstance(source, LiteralRows) and not expressions)
        has_subquery = any(each.has_subquery for each in (*assignments, *self.rows))
        renumbers = plan.id_value is not int or any(plan.counter in a.slots for a in assignments)
        self.changes_one_row = is_one_row and view is None and not (has_subquery or renumbers)
        """Or may do so: a template of literal rows serves any number of them."""

    def run(self, session: SessionState, parameters: list[Value]) -> Done:
        plan = self.plan
        if self._query is not None:
            return self._insert_query(self._query, session, parameters)
        items = self.rows if self.rows_parameter is None else parameters[self.rows_parameter]
        kind = self._insertion if len(items) < FEWEST_ROWS else self._many_rows
        insertion = kind(plan, session, parameters, self._build, items)
        if len(items) == 1:  # MySQL refuses NULL in a lone row even when it is not strict
            insertion.adjusts_nulls = plan.ignore
        session.transaction.write((plan.table,), insertion.run)
        return self._done(insertion, _summary(insertion) if len(items) > 1 else "")

    def _insert_query(
        self, query: QuerySource, session: SessionState, parameters: Parameters
    ) -> Done:
        insertion = self._many_rows(self.plan, session, parameters, self._build, ())
        insertion.counted = False

        def step(work: Workspace) -> None:
            insertion.items = query.rows(session, work, parameters)
            insertion.run(work)

        session.transaction.write((self.plan.table,), step)
        return self._done(insertion, _summary(insertion))

    def _done(self, insertion: Insertion, info: str) -> Done:
        affected, insert_id = insertion.inserted, 0
        if affected or insertion.updated:
            # After a query's upsert, MySQL reports only an id that it has generated.
            forgets = self.plan.on_duplicate and not insertion.counted
            insert_id = insertion.first_id or (0 if forgets else insertion.last_id)
        names_id = any(row.names_id for row in self.rows)
        if self.plan.overwrites:
            affected += insertion.deleted + 2 * insertion.updated
            if insertion.session.found_rows:
                affected += insertion.unchanged
            names_id |= insertion.upsert_named_id
        if names_id and not insertion.first_id:
            insert_id = insertion.session.last_insert_id
        # A negative id is sent as its bits.
        return Done(affected, insert_id % (1 << 64), info)


def _compute(insertion: Insertion, row: list[Value], assignments: Assignments) -> None:
    insertion.assign(row, assignments.bind(insertion, insertion.parameters))


def _fill_and_compute(
    fields: list[Field],
    cells: Cells,
    insertion: Insertion,
    row: list[Value],
    values: Row,
) -> None:
    for field, value in zip(fields, values, strict=True):
        if type(value) is RowExpression:
            _compute(insertion, row, cells[field[0], value])
        else:
            row[field[0]] = insertion.stored(field, value)


def _summary(insertion: Insertion) -> str:
    records, warnings = insertion.records, len(insertion.session.warnings)
    if insertion.plan.ignore:
        duplicates = records - insertion.inserted - insertion.updated
    else:
        duplicates = insertion.deleted + insertion.updated
        if insertion.session.found_rows and insertion.counted:
            duplicates += insertion.unchanged
    return f"Records: {records}  Duplicates: {duplicates}  Warnings: {warnings}"

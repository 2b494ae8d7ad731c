"""The values that a statement assigns to a row's columns."""

from collections.abc import Iterable

from noria.engine.state import Shared
from noria.engine.writes.editor import Editor
from noria.engine.writes.rows import BoundFormula, Compute, Formula, RowRules, bind_formulas
from noria.engine.writes.sources import QuerySource
from noria.sql.binding.trees import columns_in, has_subquery, rewrite_deeply
from noria.sql.plan import ONE_ROW, Project
from noria.sql.statements import Assignment, Query
from noria.values.expressions import (
    FIRST_COLUMN_ID,
    Call,
    Column,
    Expr,
    Parameter,
    new_column,
    walk,
)
from noria.values.types import Parameters, Row, Value


class Assignments:
    def __init__(self, assignments: Iterable[Assignment], rules: RowRules, shared: Shared) -> None:
        self.slots: list[int] = []
        self.formulas: list[Formula] = []
        self._queries: dict[int, ValueQuery] = {}
        self.names_id = False
        """One of them calls LAST_INSERT_ID with an argument, which the client is then told."""
        for place, assignment in enumerate(assignments):
            slot, value = assignment.slot, assignment.value
            self.names_id |= value is not None and any(map(_sets_insert_id, walk(value)))
            self.slots.append(slot)
            if value is not None and has_subquery(value):
                self._queries[place] = ValueQuery(value, shared)
                self.formulas.append(Formula(rules.field(slot, value.type)))
            else:
                self.formulas.append(rules.assignment(slot, value))
        self.has_subquery = bool(self._queries)

    def bind(self, editor: Editor, parameters: Parameters) -> list[BoundFormula]:
        """For one attempt at the statement."""
        bound = bind_formulas(self.formulas, parameters)
        for place, query in self._queries.items():
            bound[place] = bound[place][0], query.bind(editor, parameters)
        return bound


def _sets_insert_id(part: Expr) -> bool:
    return isinstance(part, Call) and part.function == "SET LAST_INSERT_ID"


class ValueQuery:
    """A value with a subquery in it. The row's values that it reads become its last parameters."""

    def __init__(self, value: Expr, shared: Shared) -> None:
        outputs = (new_column(value.type),)
        self._positions = sorted(
            {each.id for each in columns_in(value) if each.id < FIRST_COLUMN_ID}
        )
        self._first = 0

        def count_parameters(part: Expr) -> None:
            if isinstance(part, Parameter):
                self._first = max(self._first, part.index + 1)

        def as_parameter(part: Expr) -> Expr | None:
            if isinstance(part, Column) and part.id in self._positions:
                return Parameter(self._first + self._positions.index(part.id), part.type)
            return None

        rewrite_deeply(value, count_parameters)
        plan = Project(ONE_ROW, outputs, (rewrite_deeply(value, as_parameter),))
        self._source = QuerySource(Query(plan, outputs), (), shared)

    def bind(self, editor: Editor, parameters: Parameters) -> Compute:
        def compute(row: Row) -> Value:
            all_parameters = [*parameters[: self._first], *[row[at] for at in self._positions]]
            return self._source.rows(editor.session, editor.work, all_parameters)[0][0]

        return compute

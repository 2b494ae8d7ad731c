"""The conditions that a write through a view holds its rows to."""

from typing import Any

from noria.engine.state import Shared
from noria.engine.writes.assignments import ValueQuery
from noria.engine.writes.editor import Editor
from noria.engine.writes.insertion import Insertion
from noria.engine.writes.rows import Compute
from noria.errors import SqlError
from noria.errors import writes as errors
from noria.schema import TableColumn
from noria.sql.binding.trees import has_subquery
from noria.sql.statements import WrittenView
from noria.values.compiler import compile_predicate
from noria.values.expressions import Expr
from noria.values.types import Parameters, Row


class ViewCondition:
    def __init__(self, condition: Expr, shared: Shared) -> None:
        self._test = (
            ValueQuery(condition, shared)
            if has_subquery(condition)
            else compile_predicate(condition)
        )

    def bind(self, editor: Editor, parameters: Parameters) -> Compute:
        if isinstance(self._test, ValueQuery):
            return self._test.bind(editor, parameters)
        return self._test(parameters)


class InsertedView:
    def __init__(self, view: WrittenView, shared: Shared) -> None:
        self.name = view.name
        self.check = view.check and ViewCondition(view.check, shared)
        self.condition = view.condition and ViewCondition(view.condition, shared)


class ViewInsertion(Insertion):
    __slots__ = ("_view",)

    def __init__(self, view: InsertedView, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._view = view
        self.has_checks |= view.check is not None

    def check(self, row: Any) -> None:
        if self._view.check and not self._view.check.bind(self, self.parameters)(row):
            raise errors.VIEW_CHECK_FAILED(self._view.name)
        super().check(row)

    def check_replaceable(self, old: Row) -> None:
        if self._view.condition and not self._view.condition.bind(self, self.parameters)(old):
            raise errors.REPLACE_OUTSIDE_VIEW()

    def no_default(self, column: TableColumn) -> SqlError:
        return errors.NO_DEFAULT_BEHIND_VIEW(self._view.name)

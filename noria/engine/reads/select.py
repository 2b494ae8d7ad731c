"""SELECT: from a view where that is right, and otherwise from storage."""

from collections.abc import Container, Iterable
from functools import cached_property

from noria.engine.reads.cached import CachedRead
from noria.engine.reads.stored import StoredRead
from noria.engine.reads.view_registry import ViewOrigin, Views
from noria.engine.state import SessionState, Shared
from noria.sql.binding.trees import has_subquery
from noria.sql.plan import ONE_ROW, Project
from noria.sql.statements import Bound, Query, Select
from noria.values.compiler import Compiled, compile_row
from noria.values.types import Row, Value


class Read:
    """A SELECT template."""

    def __init__(
        self, select: Select, bound: Bound, origin: ViewOrigin, views: Views, shared: Shared
    ) -> None:
        self.select, self.bound, self.origin = select, bound, origin
        self.stored = StoredRead(select, bound, shared)
        self.cached = CachedRead(self.stored, origin, views, shared)
        self.obstacle = self._why_no_view()

    @cached_property
    def only_row(self) -> Compiled[Row] | None:
        """The result of a query that is only expressions, which needs no plan."""
        match self.select.query:
            case Query(Project(input, columns, values), outputs, count=None) if input == ONE_ROW:
                is_plain = not (any(map(has_subquery, values)) or self.bound.calls_functions)
                if columns == outputs and is_plain and self.select.locking is None:
                    return compile_row(values)
        return None

    def run(self, session: SessionState, parameters: list[Value], wanted: bool) -> Iterable[Row]:
        """`wanted` asks for a view at the first sighting, as preparing a statement does."""
        transaction = session.transaction
        if self.obstacle is not None:
            reason = self.obstacle
            if self.only_row is not None:
                session.frame.served, session.frame.rows_found = reason, 1
                return [self.only_row(parameters)(())]
            if self.bound.calls_functions:
                return transaction.enclose(lambda: [*self.stored.run(session, parameters, reason)])
        elif transaction.writes is not None and self.reads_any(transaction.writes.tables):
            reason = "the transaction has written to its tables"
        elif transaction.locks_reads():
            reason = "it locks rows"
        elif isinstance(answer := self.cached.read(session, parameters, wanted), str):
            return self.cached.instead(session, parameters, answer)
        else:
            frame = session.frame
            frame.answer = None if self.bound.session_values else answer
            frame.rows_found = answer.rows_found
            frame.warnings += answer.warnings
            return answer.rows
        return self.stored.run(session, parameters, reason)

    def reads_any(self, table_ids: Container[int]) -> bool:
        return any(table_id in table_ids for table_id in self.stored.table_ids)

    def _why_no_view(self) -> str | None:
        if self.select.locking is not None:
            return "it locks rows"
        if any(table.virtual for table in self.bound.tables):
            return "it reads information_schema"
        if any(table.temporary for table in self.bound.tables):
            return "it reads a temporary table"
        if self.bound.calls_functions:
            return "it calls a stored function"
        if not self.stored.table_ids:
            return "it reads no table"
        if self.bound.searches_text:
            return "it has MATCH, whose relevances change with every row of the table"
        if self.bound.volatile:
            return "it calls a function whose result varies, or that acts on the session"
        return None

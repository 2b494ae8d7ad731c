"""The part of a session that runs the statements and expressions inside stored programs."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress

from noria.engine.admin.assignments import query_for
from noria.engine.frames import Frame
from noria.engine.programs import calls
from noria.engine.results import STORED, Done, Result
from noria.engine.router import LOCAL, Found, RoutedStatement, Router
from noria.engine.scheduling import Replan
from noria.engine.state import SessionState
from noria.engine.template import Template
from noria.errors import SqlError
from noria.errors.programs import TABLE_IN_USE
from noria.schema import Table, Trigger
from noria.sql.statements import Bound, Command, StoredCall, written_tables
from noria.values.types import Row, SqlType, Value


class ProgramHost(SessionState):
    """`Session` adds the finding and running of templates, which a client's statements need too."""

    router: Router

    @abstractmethod
    def find(self, sql: str, arguments: Sequence[Value] | None = ()) -> Found: ...

    @abstractmethod
    def _lookup(self, sql: str, arguments: Sequence[Value] | None) -> Found: ...

    @abstractmethod
    def _run_found(self, found: Found) -> Result: ...

    def evaluate(self, expression: str) -> tuple[Value, SqlType]:
        template, parameters = self.find(query_for(self, expression))
        read = template.read
        assert read is not None
        [(value,)] = read.run(self, parameters, False)
        self.shared.graph.settle()
        return value, read.select.columns[0].type

    def run_nested(self, sql: str, command: Command | None) -> Result:
        frame = self.push_frame(sql.encode(), self.frame.locals)
        try:
            result = self._run_nested(frame, sql, command)
            if isinstance(result, Done):
                frame.row_count = result.affected
            elif not isinstance(result.rows, STORED):
                result.rows = list(result.rows)
                frame.rows_found = len(result.rows)
            return result
        except SqlError as error:
            frame.fail(error)
            raise
        finally:
            self.pop_frame(frame)
            self.previous = frame

    def _run_nested(self, frame: Frame, sql: str, command: Command | None) -> Result:
        self.tick()

        def find() -> Found:
            if command is None:
                template, parameters = self._lookup(sql, ())
            else:
                others = self.shared.digests.find(None, "", "other")
                template, parameters = Template(Bound(command, ""), others), []
                template.command = command
            frame.bound = None
            if template.write is not None and frame.is_substatement:
                self._refuse_tables_in_use(template.bound)
            frame.bound = template.bound
            return template, parameters

        while True:
            with suppress(Replan):
                if self.router is LOCAL:
                    return self._run_found(find())
                return self.router.execute(
                    RoutedStatement(sql.encode(), None, find, self._run_found)
                )

    def _refuse_tables_in_use(self, write: Bound) -> None:
        """The statement that has called a function or fired a trigger is in mid-scan."""
        in_use = self._tables_in_use()
        for table in written_tables(write.statement):
            if table.id in in_use:
                raise TABLE_IN_USE(table.name)

    def call_function(self, call: StoredCall, arguments: Sequence[Value]) -> Value:
        return calls.call_function(self, call, arguments)

    def fire(self, table: Table, trigger: Trigger, new: list[Value], old: Row) -> None:
        calls.fire(self, table, trigger, new, old)

    def is_reading(self, table_id: int) -> bool:
        return self.running is not None and table_id in self._tables_in_use()

    def _tables_in_use(self) -> set[int]:
        return {table.id for each in self.frames() if each.bound for table in each.bound.tables}

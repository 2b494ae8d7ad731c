"""From a bound INSERT, UPDATE or DELETE to what runs it."""

from noria.engine.results import Done
from noria.engine.state import SessionState, Shared
from noria.engine.transactions.workspace import RowWrite
from noria.engine.writes.inserts import PreparedInsert
from noria.engine.writes.one_row import compile_one_row
from noria.engine.writes.updates import PreparedChange
from noria.sql.statements import Bound, Delete, Insert, Update, written_tables
from noria.values.settings import Settings
from noria.values.types import Value

RUNS_BEFORE_COMPILING = 8
"""Compiling costs about as much as it saves in so many runs."""


class PreparedWrite:
    def __init__(self, bound: Bound, shared: Shared, settings: Settings) -> None:
        statement = bound.statement
        assert isinstance(statement, Insert | Update | Delete)
        if isinstance(statement, Insert):
            general: PreparedInsert | PreparedChange = PreparedInsert(statement, shared, settings)
        else:
            general = PreparedChange(statement, shared, settings)
        tables = written_tables(statement)
        self._general, self._tables = general, general.keys.tables
        self._runs_programs = bound.calls_functions or any(table.triggers for table in tables)
        # Such as SLEEP, which pauses, and `@x := 1`, which must not be done twice.
        acts_on_session = any(value.source == "session" for value in bound.session_values)
        self.can_be_compiled = general.changes_one_row and not (
            self._runs_programs or acts_on_session or any(table.temporary for table in tables)
        )
        self._compiled: RowWrite[Done] | None = None
        self._runs = 0

    def run(self, session: SessionState, parameters: list[Value]) -> Done:
        """It takes locks, undoes itself if it fails, and commits under autocommit."""
        if self._runs_programs:
            return session.transaction.enclose(lambda: self._general.run(session, parameters))
        if self.can_be_compiled:
            self._runs += 1
            if self._compiled is None and self._runs >= RUNS_BEFORE_COMPILING:
                self._compiled = compile_one_row(self._general, session.shared.store)
            if not session.warnings and (done := self.run_at_once(session, parameters)):
                return done
        return self._general.run(session, parameters)

    def run_at_once(self, session: SessionState, parameters: list[Value]) -> Done | None:
        """With no pause or wait. None, with nothing changed, if it has to be left to `run`."""
        if self._compiled is None:
            return None
        done = session.transaction.write_row(self._tables, self._compiled, parameters)
        if done is None:
            session.warnings.clear()
        return done

"""Runs the body of a stored program: its control flow, its cursors and its handlers."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from noria.engine.frames import Frame, NestedFrame
from noria.engine.programs.diagnostics import get_diagnostics, sqlstate_of
from noria.engine.results import ResultSet, unchain
from noria.engine.state import SessionState
from noria.errors import SqlError
from noria.errors import programs as errors
from noria.errors.reads import NO_DATA
from noria.errors.writes import DEADLOCK
from noria.sql.commands import program_syntax as syntax
from noria.sql.commands.diagnostics import GetDiagnostics
from noria.sql.commands.program_body import DYNAMIC_SQL
from noria.sql.commands.program_syntax import ConditionKey, Jump
from noria.sql.commands.show import ShowWarnings
from noria.sql.statements import ResultColumn
from noria.values.evaluation import Condition
from noria.values.types import Row, SqlType, Value

RETURN = Jump(-1)


class _Unhandled(Exception):
    """Carries an error past the statements around the one that failed, whose search is over."""


class Interpreter:
    """For one run. Each step gives None, or the jump that is under way."""

    def __init__(self, session: SessionState, frame: NestedFrame, results: list[ResultSet]) -> None:
        assert frame.locals is not None
        self._session, self._frame, self._locals = session, frame, frame.locals
        self._results = results
        self._handlers: list[tuple[int, Mapping[ConditionKey, syntax.Handler]]] = []
        """Those of each block that is open, with its label."""
        self._cursors: dict[syntax.Sql, tuple[Iterator[Row], tuple[ResultColumn, ...]]] = {}

    def run(self, body: syntax.Step) -> bool:
        """Whether it ended with RETURN, whose value is then in the last slot."""
        try:
            return self._step(body) is RETURN
        except _Unhandled as unhandled:
            raise unhandled.args[0] from None

    def _step(self, step: syntax.Step) -> Jump | None:
        try:
            jump = _STEPS[type(step)](self, step)
        except SqlError as error:
            return self._handle_error(error)
        if self._frame.warnings:
            return self._handle_warnings() or jump
        return jump

    def _evaluate(self, expression: syntax.Expression, is_stored: bool) -> tuple[Value, SqlType]:
        frame = self._frame
        self._locals.scope = expression.scope
        frame.is_strict = is_stored and self._session.settings.strict
        if not frame.is_substatement:
            frame.now = None  # in a procedure, time moves on
        return self._session.evaluate(expression.text)

    def _holds(self, condition: syntax.Expression) -> bool:
        return bool(self._evaluate(condition, False)[0])

    def _sql(self, step: syntax.Sql) -> None:
        session, frame, command = self._session, self._frame, step.command
        self._locals.scope = step.scope
        if isinstance(command, GetDiagnostics):  # it must leave them as they are
            get_diagnostics(command, session)
            return
        if frame.is_substatement and isinstance(command, DYNAMIC_SQL):
            raise errors.NOT_IN_FUNCTIONS("Dynamic SQL")
        if isinstance(result := session.run_nested(step.text, command), ResultSet):
            if frame.is_substatement:
                raise errors.RESULT_SET_IN_FUNCTION("function or trigger")
            results, end = unchain(result)
            self._results += results
            if isinstance(end, SqlError):
                raise end
        if session.previous.warnings and not isinstance(command, ShowWarnings):
            frame.warnings += session.previous.warnings
            frame.error = session.previous.error

    def _assign(self, step: syntax.Assign) -> None:
        is_local = isinstance(step.targets[0], int)
        value, type = (None, None) if step.value is None else self._evaluate(step.value, is_local)
        for target in step.targets:
            self._session.assign(target, value, type)
        self._clear_diagnostics()

    def _compound(self, block: syntax.Compound) -> Jump | None:
        for declaration in block.declarations:
            self._assign(declaration)
        if block.handlers:
            self._handlers.append((block.label, block.handlers))
        try:
            for step in block.steps:
                if (jump := self._step(step)) is not None:
                    return None if jump.label == block.label else jump
            return None
        finally:
            if block.handlers:
                self._handlers.pop()
            for cursor in block.cursors:
                self._cursors.pop(cursor, None)

    def _branch(self, step: syntax.Branch) -> Jump | None:
        if step.subject is not None:
            self._locals.adopt(step.subject[0], *self._evaluate(step.subject[1], False))
        for condition, body in step.choices:
            if self._holds(condition):
                return self._step(body)
        if step.otherwise is None:
            raise errors.CASE_NOT_FOUND()
        return self._step(step.otherwise)

    def _loop(self, loop: syntax.Loop) -> Jump | None:
        while loop.only_while is None or self._holds(loop.only_while):
            self._session.tick()
            jump = self._step(loop.body)
            if jump is None:
                if loop.until is not None and self._holds(loop.until):
                    break
            elif jump.label != loop.label:
                return jump
            elif not jump.repeats:
                break
        return None

    def _return(self, step: syntax.Return) -> Jump:
        self._session.assign(-1, *self._evaluate(step.value, True))
        self._clear_diagnostics()
        return RETURN

    def _open(self, step: syntax.OpenCursor) -> None:
        if step.cursor in self._cursors:
            raise errors.CURSOR_IS_OPEN()
        self._locals.scope = step.cursor.scope
        result = self._session.run_nested(step.cursor.text, None)
        assert isinstance(result, ResultSet)
        self._cursors[step.cursor] = iter(result.rows), result.columns

    def _fetch(self, step: syntax.FetchCursor) -> None:
        if step.cursor not in self._cursors:
            raise errors.CURSOR_NOT_OPEN()
        rows, columns = self._cursors[step.cursor]
        if len(columns) != len(step.slots):
            raise errors.FETCH_COUNT()
        if (row := next(rows, None)) is None:
            raise NO_DATA()
        for slot, value, column in zip(step.slots, row, columns, strict=True):
            self._session.assign(slot, value, column.type)

    def _close(self, step: syntax.CloseCursor) -> None:
        if self._cursors.pop(step.cursor, None) is None:
            raise errors.CURSOR_NOT_OPEN()

    def _handle_error(self, error: SqlError) -> Jump | None:
        # A deadlock ends the transaction, in which the statement around this one cannot go on.
        is_fatal = error.code == DEADLOCK.code and self._frame.is_substatement
        if not is_fatal and error.code not in self._session.INTERRUPTIONS:
            kind = "NOT FOUND" if error.sqlstate.startswith("02") else "SQLEXCEPTION"
            if found := self._find_handler(error.code, error.sqlstate, kind):
                self._frame.warnings.clear()
                self._set_diagnostics([("Error", error.code, error.message)], error)
                return self._run_handler(*found)
        raise _Unhandled(error)

    def _handle_warnings(self) -> Jump | None:
        frame = self._frame
        warnings, error = frame.warnings, frame.error
        frame.warnings, frame.error = [], None
        self._set_diagnostics(warnings, error)
        for level, code, _ in reversed(warnings) if self._handlers else ():
            sqlstate = sqlstate_of(code, error)
            keys: list[ConditionKey] = [code, sqlstate]
            keys += ["NOT FOUND"] if sqlstate.startswith("02") else []
            keys += ["SQLWARNING"] if level == "Warning" else []
            if found := self._find_handler(*keys):
                return self._run_handler(*found)
        return None

    def _find_handler(self, *keys: ConditionKey) -> tuple[int, syntax.Handler] | None:
        """In the innermost block that has one, the one for the first of the keys."""
        for depth in reversed(range(len(self._handlers))):
            for key in keys:
                if handler := self._handlers[depth][1].get(key):
                    return depth, handler
        return None

    def _run_handler(self, depth: int, handler: syntax.Handler) -> Jump | None:
        frame, handlers = self._frame, self._handlers
        handled = self._session.previous
        # What a handler itself raises goes to the blocks outside its own.
        outer, frame.handling, self._handlers = frame.handling, handled, handlers[:depth]
        try:
            jump = self._step(handler.body)
        finally:
            frame.handling, self._handlers = outer, handlers
        if self._session.previous is handled:
            self._set_diagnostics([], None)
        return jump or (Jump(handlers[depth][0]) if handler.exits else None)

    def _clear_diagnostics(self) -> None:
        """A handler may still ask about the condition that set it off."""
        previous = self._session.previous
        if previous.warnings and previous is not self._frame.handling:
            self._set_diagnostics([], None)

    def _set_diagnostics(self, warnings: list[Condition], error: SqlError | None) -> None:
        session = self._session
        outcome = Frame(None, session.shared.meter, session.previous.rows_found)
        outcome.warnings, outcome.error = warnings, error
        outcome.row_count, session.previous = session.previous.row_count, outcome


_STEPS: dict[type, Callable[[Interpreter, Any], Jump | None]] = {
    syntax.Sql: Interpreter._sql,
    syntax.Assign: Interpreter._assign,
    syntax.Compound: Interpreter._compound,
    syntax.Branch: Interpreter._branch,
    syntax.Loop: Interpreter._loop,
    syntax.Jump: lambda _, jump: jump,
    syntax.Return: Interpreter._return,
    syntax.OpenCursor: Interpreter._open,
    syntax.FetchCursor: Interpreter._fetch,
    syntax.CloseCursor: Interpreter._close,
}

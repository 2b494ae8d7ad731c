"""Statements that concern only their session, and that drivers repeat word for word.

They are BEGIN, COMMIT, ROLLBACK, USE, a SET of constants, and a SELECT of variables or of nothing.
A page may send as many of them as queries. The reply cache keeps each by its request, so that
repeating it takes no parsing, no frame and no fiber.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from noria.engine.admin.assignments import constant_set
from noria.engine.admin.session_values import session_value
from noria.engine.frames import Success
from noria.engine.state import SessionState, run_command
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.commands.sessions import Use
from noria.sql.commands.transactions import Begin, End
from noria.sql.commands.variables import SetOptions
from noria.values.settings import Settings
from noria.values.types import Row

_MOST_PAYLOADS = 64
_STEADY_SOURCES = "system_variable", "function"
"""The session values whose types never change, and that can be read between statements."""


class SessionCommand:
    def __init__(self, template: Template, run: Callable[[SessionState], object]) -> None:
        self._template, self._run = template, run

    def repeat(self, session: SessionState) -> bool:
        """False if it must run as a statement: it might wait, or has an error to record."""
        if not session.transaction.holds_nothing:
            return False
        try:
            self._run(session)
        except SqlError:
            return False
        session.previous = Success(self._template.bound, "", 0, session.previous.rows_found)
        self._template.digest.untimed += 1
        return True


class SessionQuery:
    """Its one row follows from the session values that it reads, so a reply is kept for each."""

    def __init__(self, template: Template, served: str) -> None:
        self._template, self._bound, self._served = template, template.bound, served
        self._payloads: dict[Row, Any] = {}

    def key(self, session: SessionState) -> Row:
        """A reply also tells whether a transaction is open."""
        values = [session_value(session, wanted) for wanted in self._bound.session_values]
        return (session.transaction.active, *values)

    def keep(self, key: Row, payload: object) -> None:
        if len(self._payloads) >= _MOST_PAYLOADS:
            self._payloads.clear()
        self._payloads[key] = payload

    def repeat(self, session: SessionState) -> Any:
        """The payload that is right for the session now, which counts as sent; or else None."""
        if (payload := self._payloads.get(self.key(session))) is not None:
            session.previous = Success(self._bound, self._served, -1, 1)
            self._template.digest.untimed += 1
            self._template.digest.rows_sent += 1
        return payload


SessionStatement: TypeAlias = SessionCommand | SessionQuery


def as_session_statement(template: Template, settings: Settings) -> SessionStatement | None:
    """For sessions with these settings. It raises the error of a SET that none could run."""
    command, bound = template.command, template.bound
    if isinstance(command, Begin | End | Use):
        return SessionCommand(template, partial(run_command.dispatch(type(command)), command))
    if isinstance(command, SetOptions) and (run := constant_set(command, settings)) is not None:
        return SessionCommand(template, run)
    if template.read is None or not template.is_tableless_query or bound.volatile:
        return None
    is_steady = all(value.source in _STEADY_SOURCES for value in bound.session_values)
    return SessionQuery(template, template.read.obstacle or "") if is_steady else None

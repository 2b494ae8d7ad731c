"""What performance_schema and SHOW say about variables and status counters."""

from collections.abc import Iterator

from noria.engine.admin.catalog_records import Record
from noria.engine.admin.variable_values import variable_value
from noria.engine.state import SessionState
from noria.engine.variables.table import VARIABLES, Scope, Variable
from noria.values.coercion.casts import type_of
from noria.values.rendering import text_renderer
from noria.values.user_variables import held_value


def shown_variable(session: SessionState, variable: Variable, is_global: bool) -> str:
    value = variable_value(session, variable, is_global)
    if variable.is_switch:
        return "ON" if value else "OFF"
    return "" if value is None else str(value)


def variables(session: SessionState, is_global: bool) -> Iterator[Record]:
    for name, variable in VARIABLES.items():
        if not (is_global and variable.scope is Scope.SESSION):
            value = shown_variable(session, variable, is_global)
            yield {"VARIABLE_NAME": name, "VARIABLE_VALUE": value}


def status(session: SessionState) -> Iterator[Record]:
    for name, value in sorted(session.shared.status().items()):
        yield {"VARIABLE_NAME": name, "VARIABLE_VALUE": str(value)}


def user_variables(session: SessionState) -> Iterator[Record]:
    """Any account may read the table, so it has only the session's own."""
    for name, held in session.variables.user.items():
        value = held_value(held)
        text = None if value is None else text_renderer(type_of(value, session.settings))(value)
        yield {
            "THREAD_ID": session.id,
            "VARIABLE_NAME": name,
            "VARIABLE_VALUE": text.encode() if isinstance(text, str) else text,
        }

"""The values that a session supplies to a statement: variables, the time, and who it is."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, lru_cache, partial
from operator import attrgetter

from noria.engine.admin.change_table import ChangeReader
from noria.engine.admin.information_schema import virtual_rows
from noria.engine.admin.variable_values import variable_value
from noria.engine.state import SessionState
from noria.engine.variables.locals import Locals
from noria.engine.variables.scopes import find_variable
from noria.engine.variables.table import Scope, Variable
from noria.errors import admin
from noria.schema import CHANGE_LOG
from noria.sql.commands.accounts import AccountName
from noria.sql.statements import SessionValue
from noria.values import types
from noria.values.types import SqlType, Value
from noria.values.user_variables import held_type, held_value

_TEXT = types.varchar(21845, "utf8mb3_general_ci")


_FUNCTIONS: dict[str, tuple[Callable[[SessionState], Value], SqlType]] = {
    "DATABASE": (attrgetter("settings.database"), types.varchar(64)),
    "USER": (
        lambda session: f"{AccountName.split(session.login_account).user}@{session.host}",
        types.varchar(288),
    ),
    "CURRENT_USER": (attrgetter("account"), types.varchar(288)),
    "CONNECTION_ID": (attrgetter("id"), types.UNSIGNED_BIGINT),
    "LAST_INSERT_ID": (attrgetter("last_insert_id"), types.UNSIGNED_BIGINT),
    "FOUND_ROWS": (attrgetter("previous.rows_found"), types.BIGINT),
    "ROW_COUNT": (attrgetter("previous.row_count"), types.BIGINT),
}


def session_value(session: SessionState, wanted: SessionValue) -> Value:
    match wanted.source:
        case "local_variable":
            return _locals(session).values[wanted.slot]
        case "count_variable":
            return max(_locals(session).values[wanted.slot] or 0, 0)
        case "now":
            session.frame.now = session.frame.now or _read_clock(session)
            return session.frame.now
        case "user_variable":
            return held_value(session.variables.user.get(wanted.name.lower()))
        case "system_variable":
            return variable_value(session, *_resolve(wanted.name))
        case "function":
            return _FUNCTIONS[wanted.name][0](session)
        case "table" if wanted.name == CHANGE_LOG:
            return ChangeReader(session)
        case "table":
            return cache(partial(virtual_rows, session, wanted.name))
    return session


def session_value_type(session: SessionState, wanted: SessionValue) -> SqlType:
    match wanted.source:
        case "local_variable" | "count_variable":
            return _locals(session).types[wanted.slot]
        case "now":
            return types.datetime(6)
        case "user_variable":
            return held_type(session.variables.user.get(wanted.name.lower()), session.settings)
        case "system_variable":
            return _variable_type(_resolve(wanted.name)[0])
        case "function":
            return _FUNCTIONS[wanted.name][1]
    return types.NULL


def _read_clock(session: SessionState) -> datetime:
    fixed = session.variables.get("timestamp")
    return (datetime.fromtimestamp(fixed, UTC) if fixed else datetime.now(UTC)).replace(tzinfo=None)


def _locals(session: SessionState) -> Locals:
    assert session.frame.locals is not None
    return session.frame.locals


@lru_cache(maxsize=256)
def _resolve(qualified_name: str) -> tuple[Variable, bool]:
    scope, _, name = qualified_name.lower().rpartition(".")
    if scope not in ("", "global", "session", "local"):
        raise admin.UNKNOWN_VARIABLE(qualified_name)
    variable = find_variable(name)
    if scope and variable.scope is (Scope.SESSION if scope == "global" else Scope.GLOBAL):
        raise admin.WRONG_VARIABLE_KIND(variable.name, variable.scope.name)
    return variable, scope == "global"


def _variable_type(variable: Variable) -> SqlType:
    if isinstance(variable.default, int) or variable.name == "noria_as_of":
        return types.BIGINT if variable.is_switch else types.UNSIGNED_BIGINT
    return types.DOUBLE if isinstance(variable.default, float) else _TEXT

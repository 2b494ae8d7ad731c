"""SET. Every value is computed and checked before any variable changes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from noria import errors
from noria.engine.admin.catalog_records import database_collation
from noria.engine.admin.session_values import session_value
from noria.engine.admin.time_travel import check_snapshot, commit_to_read, read_as_of
from noria.engine.results import Done, Result
from noria.engine.state import SessionState, run_command
from noria.engine.variables.domains import Clamped
from noria.engine.variables.scopes import find_variable
from noria.engine.variables.table import VARIABLES, Scope, Variable, VariableEffect
from noria.errors import admin
from noria.sql.commands.variables import (
    Computed,
    Set,
    SetLiteral,
    SetNames,
    SetSystemVariable,
    SetUserVariable,
    Source,
)
from noria.sql.statements import RequiredPrivilege
from noria.values.text.collations import CHARSETS, find_charset, find_collation
from noria.values.types import Value

_SETTINGS = (
    "div_precision_increment",
    "group_concat_max_len",
    "cte_max_recursion_depth",
    "sql_safe_updates",
    "default_week_format",
    "block_encryption_mode",
    "sql_select_limit",
)
# Character sets come from the client's handshake instead.
_INHERITED = (*_SETTINGS, "sql_mode", "time_zone")


_SCRATCH = " value"


class _Change(NamedTuple):
    name: str
    value: Value
    scope: str
    """GLOBAL, SESSION, NEXT or USER."""


@run_command.register
def _set(command: Set, session: SessionState) -> Result:
    changes: list[_Change] = []
    for setting in command.settings:
        if isinstance(setting, SetUserVariable):
            changes.append(_Change(setting.name, evaluate(session, setting.source), "USER"))
        elif isinstance(setting, SetNames):
            changes.extend(_names(session, setting))
        else:
            changes.append(_system_change(session, setting))
    for name, value, scope in changes:
        if scope == "USER":
            session.variables.user[name] = value
        elif scope == "GLOBAL":
            session.shared.variables.values[name] = value
        else:
            _assign(session, name, value, next_only=scope == "NEXT")
    return Done()


def adopt_globals(session: SessionState) -> None:
    """Give a new or reset session what SET GLOBAL has changed."""
    for name in _INHERITED:
        value = session.shared.variables.get(name)
        if value != VARIABLES[name].default:
            _assign(session, name, value)


def evaluate(session: SessionState, source: Source) -> Value:
    if isinstance(source, SetLiteral):
        return source.value
    if not isinstance(source, Computed):
        return session_value(session, source)
    # By way of a variable, since a result's rows would lose a quotient's hidden digits.
    session.query(f"SELECT ({source.text}) INTO @`{_SCRATCH}`")
    return session.variables.user.pop(_SCRATCH)


def _names(session: SessionState, names: SetNames) -> Iterator[_Change]:
    charset = find_charset(names.charset or session.shared.variables.get("character_set_client"))
    collation = find_collation(names.collation or charset.default_collation)
    if collation.charset != charset.name:
        raise admin.COLLATION_OF_ANOTHER_CHARSET(collation.name, charset.name)
    _checked(session, VARIABLES["character_set_client"], charset.name)
    of_database = database_collation(session, session.settings.database)
    yield _Change("character_set_client", charset.name, "SESSION")
    yield _Change("character_set_results", charset.name, "SESSION")
    yield _Change(
        "collation_connection", collation.name if names.literals_too else of_database, "SESSION"
    )


def _system_change(session: SessionState, setting: SetSystemVariable) -> _Change:
    variable, is_global = find_variable(setting.name), setting.scope == "GLOBAL"
    name = variable.name
    if variable.effect is VariableEffect.READ_ONLY:
        raise admin.WRONG_VARIABLE_KIND(name, "read only")
    if variable.scope is (Scope.SESSION if is_global else Scope.GLOBAL):
        raise (admin.SESSION_VARIABLE if is_global else admin.GLOBAL_VARIABLE)(name)
    if is_global:
        session.shared.accounts.check(session.account, RequiredPrivilege("SUPER", "", ""))
    if setting.source is None:
        value = variable.default if is_global else session.shared.variables.get(name)
    else:
        value = _checked(session, variable, evaluate(session, setting.source))
    if name == "noria_as_of":
        value = commit_to_read(session, value)
    elif name == "noria_snapshot" and value is not None:
        check_snapshot(session, value)
    return _Change(name, value, setting.scope)


def _checked(session: SessionState, variable: Variable, given: Value) -> Value:
    try:
        value = variable.domain(given)
    except Clamped as clamped:
        session.warn(admin.VALUE_CLAMPED(variable.name, given))
        value = clamped.value
    except TypeError:
        raise admin.WRONG_VARIABLE_TYPE(variable.name) from None
    except ValueError:
        shown = "NULL" if given is None else str(given)[:200]
        raise admin.WRONG_VARIABLE_VALUE(variable.name, shown) from None
    if variable.effect is VariableEffect.FIXED and value != variable.default:
        raise errors.NOT_SUPPORTED(f"{variable.name} other than {variable.default}")
    return value


def _assign(session: SessionState, name: str, value: Value, next_only: bool = False) -> None:
    transaction = session.transaction
    match name:
        case "autocommit":
            transaction.set_autocommit(bool(value))
        case "transaction_isolation":
            transaction.set_characteristics(value, None, next_only)
        case "transaction_read_only":
            transaction.set_characteristics(None, bool(value), next_only)
        case "noria_as_of":
            read_as_of(session, value)
        case "noria_snapshot":
            if value is not None:
                transaction.choose_snapshot(value)
        case "last_insert_id":
            session.last_insert_id = value
        case _:
            session.variables.values[name] = value
            if changed := _as_settings(name, value):
                session.change_settings(replace(session.settings, **changed))


def _as_settings(name: str, value: Value) -> dict[str, Value]:
    match name:
        case "character_set_client":
            return {"client_charset": value}
        case "character_set_connection":
            return {"collation": CHARSETS[value].default_collation}
        case "collation_connection":
            return {"collation": value}
        case "sql_mode":
            return {name: frozenset(value.split(",")) - {""}}
        case "time_zone":
            # One spelling of UTC lets sessions share their cached views.
            return {name: "+00:00" if value.upper() in ("SYSTEM", "UTC") else value}
    return {name: value} if name in _SETTINGS else {}

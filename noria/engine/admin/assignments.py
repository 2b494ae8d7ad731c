"""SET. Every value is computed and checked before any variable changes."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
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
from noria.errors.programs import AUTOCOMMIT_IN_FUNCTION
from noria.errors.values import COLLATION_MISMATCH, TRUNCATED_VALUE
from noria.sql.commands.variables import (
    Computed,
    Set,
    SetLiteral,
    SetNames,
    SetOptions,
    SetSystemVariable,
    SetUserVariable,
    Source,
)
from noria.sql.statements import RequiredPrivilege, Select
from noria.values.settings import Settings, changed_settings
from noria.values.text.collations import CHARSETS, COLLATIONS, find_charset, find_collation
from noria.values.types import Value
from noria.values.user_variables import held_value

_SETTINGS = (
    "div_precision_increment",
    "group_concat_max_len",
    "cte_max_recursion_depth",
    "sql_safe_updates",
    "default_week_format",
    "lc_time_names",
    "block_encryption_mode",
    "sql_select_limit",
)
# Character sets come from the client's handshake instead.
_INHERITED = frozenset({*_SETTINGS, "sql_mode", "time_zone"})
_CHECKED_AGAINST_HISTORY = "noria_as_of", "noria_snapshot"
_SCRATCH = " value"


class _Change(NamedTuple):
    name: str
    value: Value
    scope: str
    """GLOBAL, SESSION, NEXT or USER."""


@run_command.register
def _set(command: Set, session: SessionState) -> Result:
    changes = _constant_changes(command) if isinstance(command, SetOptions) else None
    _apply(session, changes or list(_evaluated_changes(command, session)))
    return Done()


def constant_set(command: SetOptions, before: Settings) -> Callable[[SessionState], None] | None:
    """What runs it in a session with these settings, if its values are constants.

    That gives no warning, and needs no frame.
    """
    if (changes := _constant_changes(command)) is None:
        return None
    if any(change.name in _EFFECTS for change in changes):
        return partial(_apply, changes=changes)
    values = {name: value for name, value, _ in changes}
    settings = [each for name, value, _ in changes for each in _as_settings(name, value)]
    after = changed_settings(before, *settings)
    changes_settings = after != before

    def run(session: SessionState) -> None:
        session.variables.update(values)
        if changes_settings:
            session.change_settings(after)

    return run


def adopt_globals(session: SessionState) -> None:
    """Give a new or reset session what SET GLOBAL has changed."""
    globals = session.shared.variables
    if names := globals.changed & _INHERITED:
        _apply(session, [_Change(name, globals.get(name), "SESSION") for name in names])


@lru_cache(maxsize=256)
def _constant_changes(command: SetOptions) -> tuple[_Change, ...] | None:
    """None if they depend on the session. Those that drivers send on connecting seldom do."""
    changes: list[_Change] = []
    for setting in command.settings:
        match setting:
            case SetNames(str(charset), collation, literals_too=True):
                changes += _names(charset, collation)
            case SetSystemVariable(name, SetLiteral(value), "SESSION" | "NEXT" as scope) if (
                name not in _CHECKED_AGAINST_HISTORY
            ):
                variable = _settable(setting)
                try:
                    changes += _changes(variable.name, _checked(variable, value), scope)
                except Clamped:
                    return None
            case _:
                return None
    return tuple(changes)


def _evaluated_changes(command: Set, session: SessionState) -> Iterator[_Change]:
    for setting in command.settings:
        if isinstance(setting, SetUserVariable):
            yield _Change(setting.name, _evaluate_to_hold(session, setting.source), "USER")
        elif isinstance(setting, SetNames):
            charset = setting.charset or session.shared.variables.get("character_set_client")
            yield from _names(charset, setting.collation)
            if not setting.literals_too:
                of_database = database_collation(session, session.settings.database)
                yield _Change("collation_connection", of_database, "SESSION")
        else:
            yield from _system_changes(session, setting)


def evaluate(session: SessionState, source: Source) -> Value:
    return held_value(_evaluate_to_hold(session, source))


def _evaluate_to_hold(session: SessionState, source: Source) -> Value:
    """The value in the form that a user variable keeps: with its hidden digits and collation."""
    if isinstance(source, SetLiteral):
        return source.value
    if not isinstance(source, Computed):
        if source.source == "user_variable":
            return session.variables.user.get(source.name.lower())
        return session_value(session, source)
    # By way of a variable, since a result's rows would lose a quotient's hidden digits.
    session.query(query_for(session, source.text))
    return session.variables.user.pop(_SCRATCH)


def query_for(session: SessionState, expression: str) -> str:
    """The query that evaluates an expression of SET, DO, CALL or a stored program.

    As in MySQL, only a SELECT and the functions that it calls read the transaction's snapshot. What
    any other statement reads may be written next, so it takes the newest rows, and locks them.
    """
    query = f"SELECT ({expression}) INTO @`{_SCRATCH}`"
    if not session.transaction.keeps_snapshot() or session.as_of is not None:
        return query
    bound = next(frame.bound for frame in session.frames() if not frame.is_substatement)
    return query if bound and isinstance(bound.statement, Select) else f"{query} FOR SHARE"


def _names(charset_name: str, collation_name: str | None) -> Iterator[_Change]:
    charset = find_charset(charset_name)
    collation = find_collation(collation_name or charset.default_collation)
    if collation.charset != charset.name:
        raise COLLATION_MISMATCH(collation.name, charset.name)
    _checked(VARIABLES["character_set_client"], charset.name)
    yield _Change("character_set_client", charset.name, "SESSION")
    yield _Change("character_set_results", charset.name, "SESSION")
    yield _Change("collation_connection", collation.name, "SESSION")


def _system_changes(session: SessionState, setting: SetSystemVariable) -> list[_Change]:
    variable, is_global = _settable(setting), setting.scope == "GLOBAL"
    name = variable.name
    if is_global:
        session.shared.accounts.check(session.account, RequiredPrivilege("SUPER", "", ""))
    if setting.source is None:
        value = variable.default if is_global else session.shared.variables.get(name)
    else:
        given = evaluate(session, setting.source)
        try:
            value = _checked(variable, given)
        except Clamped as clamped:
            session.warn(TRUNCATED_VALUE(name, given))
            value = _checked(variable, clamped.value)
    if name == "noria_as_of":
        value = commit_to_read(session, value)
    elif name == "noria_snapshot" and value is not None:
        check_snapshot(session, value)
    return _changes(name, value, setting.scope)


def _changes(name: str, value: Value, scope: str) -> list[_Change]:
    """The character set and the collation of the server, or of the database, change together."""
    kind, _, owner = name.rpartition("_")
    if owner not in ("server", "database"):
        return [_Change(name, value, scope)]
    collation = value and (value if kind == "collation" else CHARSETS[value].default_collation)
    return [
        _Change(f"character_set_{owner}", collation and COLLATIONS[collation].charset, scope),
        _Change(f"collation_{owner}", collation, scope),
    ]


def _settable(setting: SetSystemVariable) -> Variable:
    variable, is_global = find_variable(setting.name), setting.scope == "GLOBAL"
    if variable.effect is VariableEffect.READ_ONLY:
        raise admin.WRONG_VARIABLE_KIND(variable.name, "read only")
    if variable.scope is (Scope.SESSION if is_global else Scope.GLOBAL):
        raise (admin.SESSION_VARIABLE if is_global else admin.GLOBAL_VARIABLE)(variable.name)
    return variable


def _checked(variable: Variable, given: Value) -> Value:
    """Raises Clamped for a number that is out of range."""
    try:
        value = variable.domain(given)
    except TypeError:
        raise admin.WRONG_VARIABLE_TYPE(variable.name) from None
    except ValueError:
        shown = "NULL" if given is None else str(given)[:200]
        raise admin.WRONG_VARIABLE_VALUE(variable.name, shown) from None
    if variable.effect is VariableEffect.FIXED and value != variable.default:
        raise errors.NOT_SUPPORTED(f"{variable.name} other than {variable.default}")
    return value


def _apply(session: SessionState, changes: Iterable[_Change]) -> None:
    settings: list[tuple[str, Value]] = []
    try:
        for name, value, scope in changes:
            if scope == "USER":
                session.variables.user[name] = value
            elif scope == "GLOBAL":
                session.shared.variables.update({name: value})
            elif name in _EFFECTS:
                _EFFECTS[name](session, value, scope == "NEXT")
            else:
                session.variables.update({name: value})
                settings += _as_settings(name, value)
    finally:
        if settings:
            session.change_settings(changed_settings(session.settings, *settings))


def _set_autocommit(session: SessionState, value: Value, next_only: bool) -> None:
    if session.frame.is_substatement:
        raise AUTOCOMMIT_IN_FUNCTION()
    session.transaction.set_autocommit(bool(value))


def _set_isolation(session: SessionState, value: Value, next_only: bool) -> None:
    session.transaction.set_characteristics(value, None, next_only)


def _set_read_only(session: SessionState, value: Value, next_only: bool) -> None:
    session.transaction.set_characteristics(None, bool(value), next_only)


def _set_snapshot(session: SessionState, value: Value, next_only: bool) -> None:
    if value is not None:
        session.transaction.choose_snapshot(value)


_EFFECTS: dict[str, Callable[[SessionState, Value, bool], None]] = {
    "autocommit": _set_autocommit,
    "transaction_isolation": _set_isolation,
    "transaction_read_only": _set_read_only,
    "noria_as_of": lambda session, value, _: read_as_of(session, value),
    "noria_snapshot": _set_snapshot,
    "last_insert_id": lambda session, value, _: setattr(session, "last_insert_id", value),
}
"""The variables that are kept by the part of the engine that acts on them."""


@lru_cache(maxsize=256)
def _as_settings(name: str, value: Value) -> tuple[tuple[str, Value], ...]:
    match name:
        case "character_set_client":
            return (("client_charset", value),)
        case "character_set_connection":
            return (("collation", CHARSETS[value].default_collation),)
        case "collation_connection":
            return (("collation", value),)
        case "sql_mode":
            return ((name, frozenset(value.split(",")) - {""}),)
        case "time_zone":
            # One spelling of UTC lets sessions share their cached views.
            return ((name, "+00:00" if value.upper() in ("SYSTEM", "UTC") else value),)
    return ((name, value),) if name in _SETTINGS else ()

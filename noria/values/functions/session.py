"""Functions that act on the session, which is their first argument."""

from collections.abc import Hashable
from typing import Any, TypeAlias, cast

from noria.errors import WRONG_ARGUMENTS
from noria.values import types
from noria.values.coercion.casts import type_of, type_signature
from noria.values.coercion.conversions import Converter, converter
from noria.values.expressions import Call
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Implementation,
    Takes,
    Traits,
    function,
    implements,
    specialized,
)
from noria.values.settings import Settings
from noria.values.types import SqlType, Value
from noria.values.user_variables import as_held, held_value

Session: TypeAlias = Any
"""The engine's session, which this layer cannot import."""

VARIABLE_FUNCTIONS = ("GET VARIABLE", "SET VARIABLE")

_ACTS: Traits = {"needs": "session", "volatile": True, "accepts_null": True}
_NAMED = (Takes.ANY, Takes.TEXT)


@implements("VIRTUAL ROWS", accepts_null=True)
def _virtual_rows(call: Call) -> Implementation:
    return lambda reader, database, table: reader(database, table)


@function("SLEEP", takes=(Takes.ANY, Takes.DOUBLE), returns=types.BIGINT, **_ACTS)
def sleep(session: Session, seconds: float | None) -> int:
    """Wait for a number of seconds, and give 0."""
    if seconds is None or seconds < 0:
        raise WRONG_ARGUMENTS("sleep.")
    session.sleep(seconds)
    return 0


@function("GET_LOCK", takes=(*_NAMED, Takes.DOUBLE), returns=types.BIGINT, **_ACTS)
def get_lock(session: Session, name: str | None, timeout: float | None) -> Value:
    """Take a named lock: 1, or 0 if the seconds ran out first."""
    return session.named_locks.get(name, timeout)


@function("RELEASE_LOCK", takes=_NAMED, returns=types.BIGINT, **_ACTS)
def release_lock(session: Session, name: str | None) -> Value:
    """Release a named lock: 1, 0 if another session holds it, or NULL if none does."""
    return session.named_locks.release(name)


@function("RELEASE_ALL_LOCKS", returns=types.UNSIGNED_BIGINT, **_ACTS)
def release_all_locks(session: Session) -> Value:
    """Release the session's named locks, and give their number."""
    return session.named_locks.release_all()


@function("IS_FREE_LOCK", takes=_NAMED, returns=types.BIGINT, **_ACTS)
def is_free_lock(session: Session, name: str | None) -> int:
    """Whether no session holds a named lock."""
    return int(session.named_locks.holder(name) is None)


@function("IS_USED_LOCK", takes=_NAMED, returns=types.UNSIGNED_BIGINT, **_ACTS)
def is_used_lock(session: Session, name: str | None) -> Value:
    """The id of the connection that holds a named lock, or NULL."""
    return session.named_locks.holder(name)


@function(
    "SET LAST_INSERT_ID", takes=(Takes.ANY, Takes.INTEGER), returns=types.UNSIGNED_BIGINT, **_ACTS
)
def _set_last_insert_id(session: Session, number: int | None) -> int | None:
    session.last_insert_id = unsigned = (number or 0) % (1 << 64)
    return None if number is None else unsigned


@specialized("SET VARIABLE", returns=lambda site: site.types[1], arity=2, **_ACTS)
def _set_variable(call: Call) -> Implementation:
    def assign(session: Session, value: Value) -> Value:
        session.variables.user[call.options[0]] = as_held(value, call.type, session.settings)
        return value

    return assign


def _read_type(site: CallSite) -> SqlType:
    type = site.options[1]
    assert isinstance(type, SqlType)
    return type


@specialized("GET VARIABLE", returns=_read_type, arity=1, **_ACTS)
def _get_variable(call: Call) -> Implementation:
    converters: dict[Hashable, Converter | None] = {}

    def read(session: Session) -> Value:
        value = held_value(session.variables.user.get(call.options[0]))
        if (signature := type_signature(value)) not in converters:
            converters[signature] = converter(type_of(value, Settings()), call.type)
        convert = converters[signature]
        return convert(value) if convert else value

    return read


def _declared_result(site: CallSite) -> SqlType:
    stored_call: Any = site.options[0]
    return cast(SqlType, stored_call.routine.returns)


def _stored_function(call: Call) -> Implementation:
    return lambda session, *arguments: session.call_function(call.options[0], arguments)


for _name, _traits in (
    ("STORED FUNCTION", _ACTS),
    ("DETERMINISTIC FUNCTION", _ACTS | {"volatile": False}),
):
    specialized(_name, returns=_declared_result, arity=(1, MANY), **_traits)(_stored_function)

"""The SQL that gives an upstream connection the state of a local session."""

from collections.abc import Iterator, Mapping

from noria.cluster.upstream import ForwardedState, TransactionOptions
from noria.engine.variables.table import VARIABLES, VariableEffect
from noria.sql.literal_values import client_codec
from noria.sql.names import quote_name
from noria.sql.prepared import literal_for
from noria.values.rendering import sql_literal
from noria.values.settings import Settings
from noria.values.text.collations import charset_of
from noria.values.types import Value
from noria.values.user_variables import CollatedText, held_value

_MIRRORED = [
    name
    for name, variable in VARIABLES.items()
    if (variable.effect is VariableEffect.OBEYED or name == "unique_checks")
    and not name.startswith(("character_set", "transaction", "noria"))
    and name not in ("autocommit", "last_insert_id", "time_zone", "max_execution_time")
    and name not in ("collation_connection", "collation_database")
]


def adopting(
    state: ForwardedState, before: ForwardedState | None, defaults: Mapping[str, Value]
) -> Iterator[bytes]:
    """`before` is what the connection has already. A new one has the defaults."""
    settings = state.settings
    was = {} if before is None else _assignments(before)
    held = defaults if before is None else before.variables
    changes = {name: value for name, value in _assignments(state).items() if was.get(name) != value}
    for name in _MIRRORED:
        if name in state.variables and state.variables[name] != held[name]:
            changes[name] = sql_literal(state.variables[name])
    if changes:
        yield ("SET " + ", ".join(f"{name} = {text}" for name, text in changes.items())).encode()
    # What follows is in the character set and the SQL mode that are now in force.
    for statement in _adopting_the_rest(state, before):
        yield statement.encode(client_codec(settings), "surrogateescape")


def _assignments(state: ForwardedState) -> dict[str, str]:
    settings = state.settings
    charset = charset_of(settings.collation)
    assignments = {
        "character_set_client": f"'{settings.client_charset}'",
        "time_zone": sql_literal(settings.time_zone),
        "autocommit": str(int(state.autocommit)),
    }
    # MariaDB lacks MySQL's default collation, and has its own.
    if settings.collation == charset.default_collation:
        assignments["character_set_connection"] = f"'{charset.name}'"
    else:
        assignments["collation_connection"] = f"'{settings.collation}'"
    if state.as_of is not None:
        assignments["noria_as_of"] = sql_literal(state.as_of)
    return assignments


def _adopting_the_rest(state: ForwardedState, before: ForwardedState | None) -> Iterator[str]:
    settings = state.settings
    if before is not None and before.as_of is not None and state.as_of is None:
        yield "SET noria_as_of = NULL"
    if settings.database and (before is None or before.settings.database != settings.database):
        yield f"USE {quote_name(settings.database)}"
    characteristics = state.isolation, state.read_only
    if before is None or (before.isolation, before.read_only) != characteristics:
        yield f"SET SESSION TRANSACTION {_characteristics(*characteristics)}"
    held = {} if before is None else before.user_variables
    changed = [
        f"@{quote_name(name)} = {_held_literal(value, settings)}"
        for name, value in state.user_variables.items()
        if held.get(name) is not value
    ]
    if changed:
        yield "SET " + ", ".join(changed)


def _held_literal(held: Value, settings: Settings) -> str:
    literal = literal_for(held_value(held), settings)
    if not isinstance(held, CollatedText):
        return literal
    return f"CONVERT({literal} USING {charset_of(held.collation).name}) COLLATE {held.collation}"


def opening(transaction: TransactionOptions, state: ForwardedState) -> Iterator[bytes]:
    isolation = transaction.isolation or state.isolation
    read_only = state.read_only if transaction.read_only is None else transaction.read_only
    if (isolation, read_only) != (state.isolation, state.read_only):
        yield f"SET TRANSACTION {_characteristics(isolation, read_only)}".encode()
    if transaction.begun:
        yield b"START TRANSACTION"
    if transaction.snapshot is not None:
        yield b"SET noria_snapshot = %d" % transaction.snapshot
    yield from saving(transaction, state)


def saving(transaction: TransactionOptions, state: ForwardedState) -> Iterator[bytes]:
    for name in transaction.savepoints:
        yield f"SAVEPOINT {quote_name(name)}".encode(client_codec(state.settings), "replace")


def _characteristics(isolation: str, read_only: bool) -> str:
    return f"ISOLATION LEVEL {isolation.replace('-', ' ')}, READ {'ONLY' if read_only else 'WRITE'}"

"""The SQL that gives an upstream connection the state of a local session."""

from collections.abc import Iterator, Mapping

from noria.cluster.upstream import Opening, Profile
from noria.engine.variables.table import VARIABLES, VariableEffect
from noria.errors import SqlError
from noria.sql.literal_values import LiteralReader, client_codec
from noria.sql.names import quote_name
from noria.sql.parsing.lexer import NAMES, tokenize
from noria.sql.parsing.source import Source
from noria.sql.prepared import literal_for
from noria.values.rendering import sql_literal
from noria.values.settings import Settings
from noria.values.text.collations import charset_of
from noria.values.types import Value

_MIRRORED = [
    name
    for name, variable in VARIABLES.items()
    if (variable.effect is VariableEffect.OBEYED or name == "unique_checks")
    and not name.startswith(("character_set", "collation", "transaction", "noria"))
    and name not in ("autocommit", "last_insert_id", "time_zone", "max_execution_time")
]


def adopting(
    profile: Profile, before: Profile | None, defaults: Mapping[str, Value]
) -> Iterator[bytes]:
    """`before` is what the connection has already. A new one has the defaults."""
    settings = profile.settings
    was = {} if before is None else _assignments(before)
    held = defaults if before is None else before.variables
    changes = {
        name: value for name, value in _assignments(profile).items() if was.get(name) != value
    }
    for name in _MIRRORED:
        if name in profile.variables and profile.variables[name] != held[name]:
            changes[name] = sql_literal(profile.variables[name])
    if changes:
        yield ("SET " + ", ".join(f"{name} = {text}" for name, text in changes.items())).encode()
    # What follows is in the character set and the SQL mode that are now in force.
    for statement in _adopting_the_rest(profile, before):
        yield statement.encode(client_codec(settings), "surrogateescape")


def _assignments(profile: Profile) -> dict[str, str]:
    settings = profile.settings
    charset = charset_of(settings.collation)
    assignments = {
        "character_set_client": f"'{settings.client_charset}'",
        "time_zone": sql_literal(settings.time_zone),
        "autocommit": str(int(profile.autocommit)),
    }
    # MariaDB lacks MySQL's default collation, and has its own.
    if settings.collation == charset.default_collation:
        assignments["character_set_connection"] = f"'{charset.name}'"
    else:
        assignments["collation_connection"] = f"'{settings.collation}'"
    if profile.as_of is not None:
        assignments["noria_as_of"] = sql_literal(profile.as_of)
    return assignments


def _adopting_the_rest(profile: Profile, before: Profile | None) -> Iterator[str]:
    settings = profile.settings
    if before is not None and before.as_of is not None and profile.as_of is None:
        yield "SET noria_as_of = NULL"
    if settings.database and (before is None or before.settings.database != settings.database):
        yield f"USE {quote_name(settings.database)}"
    characteristics = profile.isolation, profile.read_only
    if before is None or (before.isolation, before.read_only) != characteristics:
        yield f"SET SESSION TRANSACTION {_characteristics(*characteristics)}"
    held = {} if before is None else before.user_variables
    changed = [
        f"@{quote_name(name)} = {literal_for(value, settings)}"
        for name, value in profile.user_variables.items()
        if held.get(name) is not value
    ]
    if changed:
        yield "SET " + ", ".join(changed)


def opening(transaction: Opening, profile: Profile) -> Iterator[bytes]:
    isolation = transaction.isolation or profile.isolation
    read_only = profile.read_only if transaction.read_only is None else transaction.read_only
    if (isolation, read_only) != (profile.isolation, profile.read_only):
        yield f"SET TRANSACTION {_characteristics(isolation, read_only)}".encode()
    if transaction.begun:
        yield b"START TRANSACTION"
    if transaction.snapshot is not None:
        yield b"SET noria_snapshot = %d" % transaction.snapshot
    yield from saving(transaction, profile)


def saving(transaction: Opening, profile: Profile) -> Iterator[bytes]:
    for name in transaction.savepoints:
        yield f"SAVEPOINT {quote_name(name)}".encode(client_codec(profile.settings), "replace")


def _characteristics(isolation: str, read_only: bool) -> str:
    return f"ISOLATION LEVEL {isolation.replace('-', ' ')}, READ {'ONLY' if read_only else 'WRITE'}"


def user_variables_in(sql: bytes, settings: Settings) -> list[str]:
    if b"@" not in sql:
        return []
    try:
        tokens, keywords = tokenize(Source.of_bytes(sql, LiteralReader(settings)))
    except SqlError:
        return []
    # In an account's name, the sign touches the user's name before it.
    tagged = list(zip(tokens, keywords, strict=True))
    users = {token.end + 1 for token, kind in tagged if kind == "?" or token.token_type in NAMES}
    variables = [token for token, kind in tagged if kind == "@" and token.start not in users]
    return sorted({token.text.lower() for token in variables})

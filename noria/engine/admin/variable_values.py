"""The value that a system variable has for a session."""

from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from time import time

from noria.engine.admin.catalog_records import database_collation
from noria.engine.state import SessionState
from noria.engine.variables.domains import sql_mode_text
from noria.engine.variables.table import Scope, Variable
from noria.values.text.collations import COLLATIONS
from noria.values.types import Value

_sql_mode_text = lru_cache(maxsize=64)(sql_mode_text)


def _collation_database(session: SessionState) -> str:
    chosen: str | None = session.variables.get("collation_database")
    return chosen or database_collation(session, session.settings.database)


# The variables whose value is kept by the part of the engine that acts on it.
_KEPT_ELSEWHERE: dict[str, Callable[[SessionState], Value]] = {
    "autocommit": lambda session: int(session.transaction.autocommit),
    "character_set_client": attrgetter("settings.client_charset"),
    "character_set_connection": lambda session: COLLATIONS[session.settings.collation].charset,
    "character_set_database": lambda session: COLLATIONS[_collation_database(session)].charset,
    "collation_connection": attrgetter("settings.collation"),
    "collation_database": _collation_database,
    "error_count": lambda session: sum(row[0] == "Error" for row in session.previous.warnings),
    "identity": attrgetter("last_insert_id"),
    "last_insert_id": attrgetter("last_insert_id"),
    "noria_as_of": attrgetter("as_of"),
    "pseudo_thread_id": attrgetter("id"),
    "sql_mode": lambda session: _sql_mode_text(session.settings.sql_mode),
    "timestamp": lambda session: session.variables.get("timestamp") or round(time(), 6),
    "transaction_isolation": attrgetter("transaction.isolation"),
    "transaction_read_only": lambda session: int(session.transaction.read_only),
    "warning_count": lambda session: len(session.previous.warnings),
}


def variable_value(session: SessionState, variable: Variable, is_global: bool) -> Value:
    if variable.name == "noria_last_commit":
        return session.transaction.newest_point()
    if is_global or variable.scope is Scope.GLOBAL:
        # The server has no current database, and gives what a new one would get.
        return session.shared.variables.get(variable.name.replace("_database", "_server"))
    read = _KEPT_ELSEWHERE.get(variable.name)
    return read(session) if read else session.variables.get(variable.name)

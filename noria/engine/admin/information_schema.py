"""information_schema, performance_schema and mysql: tables whose rows are made when read."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from noria.engine.admin import account_records as accounts
from noria.engine.admin import catalog_records as catalog
from noria.engine.admin import performance_records as performance
from noria.engine.admin import program_records as programs
from noria.engine.admin import server_records as server
from noria.engine.admin.catalog_records import Record, Relation
from noria.engine.admin.digest_records import digests
from noria.engine.admin.layouts import BY_NAME, TABLES
from noria.engine.catalog.accounts import DIGEST_TABLE
from noria.engine.state import SessionState
from noria.schema import Table
from noria.values.types import Row

__all__ = ["TABLES", "records_of", "virtual_rows"]

_OF_A_RELATION: dict[str, Callable[[SessionState, Relation], Iterable[Record]]] = {
    "COLUMNS": catalog.readable_columns,
    "TABLES": catalog.tables,
    "VIEWS": catalog.views,
}
_OF_A_TABLE: dict[str, Callable[[SessionState, Table], Iterable[Record]]] = {
    "CHECK_CONSTRAINTS": catalog.check_constraints,
    "KEY_COLUMN_USAGE": catalog.key_column_usage,
    "PARTITIONS": catalog.partitions,
    "REFERENTIAL_CONSTRAINTS": catalog.referential_constraints,
    "STATISTICS": catalog.statistics,
    "TABLE_CONSTRAINTS": catalog.table_constraints,
    "TRIGGERS": programs.triggers,
}
# The other tables list things that Noria does not have, such as events, and so are empty.
_OF_THE_SERVER: dict[str, Callable[[SessionState], Iterable[Record]]] = {
    "CHARACTER_SETS": server.character_sets,
    "COLLATIONS": server.collations,
    "COLLATION_CHARACTER_SET_APPLICABILITY": server.collations,
    "ENGINES": server.engines,
    "KEYWORDS": server.keywords,
    "PARAMETERS": programs.parameters,
    "PLUGINS": server.plugins,
    "PROCESSLIST": server.processes,
    "ROUTINES": programs.routines,
    "SCHEMATA": catalog.schemata,
    "SCHEMA_PRIVILEGES": server.schema_privileges,
    "TABLE_PRIVILEGES": server.table_privileges,
    "USER_PRIVILEGES": server.user_privileges,
    DIGEST_TABLE: digests,
    "global_status": performance.status,
    "global_variables": partial(performance.variables, is_global=True),
    "session_status": performance.status,
    "session_variables": partial(performance.variables, is_global=False),
    "user_variables_by_thread": performance.user_variables,
    "db": accounts.database_grants,
    "procs_priv": accounts.routine_grants,
    "tables_priv": accounts.table_grants,
    "time_zone_name": server.time_zones,
    "user": accounts.users,
}


def records_of(
    session: SessionState, name: str, database: str | None = None, table: str | None = None
) -> Iterator[Record]:
    """Given a database or a table, it may leave out the records of all others."""
    if name in _OF_THE_SERVER:
        yield from _OF_THE_SERVER[name](session)
    elif name in _OF_A_RELATION or name in _OF_A_TABLE:
        for relation in _relations(session, database, table):
            if name in _OF_A_RELATION:
                yield from _OF_A_RELATION[name](session, relation)
            elif isinstance(relation, Table):
                yield from _OF_A_TABLE[name](session, relation)


def _relations(session: SessionState, database: str | None, table: str | None) -> list[Relation]:
    """Names compare without their trailing spaces, as their columns' collation has it."""
    return [
        relation
        for each in catalog.visible_databases(session)
        if database is None or each == database.rstrip(" ")
        for relation in catalog.visible_relations(session, each)
        if table is None or relation.name == table.rstrip(" ")
    ]


def virtual_rows(
    session: SessionState, name: str, database: str | None, table: str | None
) -> tuple[Row, ...]:
    """Whole rows, of only what the session's account may see."""
    names = [column.name for column in BY_NAME[name].by_name.values()]
    records = enumerate(records_of(session, name, database, table))
    return tuple((*map(record.get, names), row_id) for row_id, record in records)

"""information_schema, performance_schema and mysql: tables whose rows are made when read."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeAlias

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

Source: TypeAlias = Callable[[SessionState], Iterable[Record]]


def _of_relations(describe: Callable[[SessionState, Relation], Iterable[Record]]) -> Source:
    def records(session: SessionState) -> Iterator[Record]:
        for database in catalog.visible_databases(session):
            for relation in catalog.visible_relations(session, database):
                yield from describe(session, relation)

    return records


def _of_tables(describe: Callable[[SessionState, Table], Iterable[Record]]) -> Source:
    return _of_relations(
        lambda session, each: describe(session, each) if isinstance(each, Table) else ()
    )


# The other tables list things that Noria does not have, such as events, and so are empty.
_SOURCES: dict[str, Source] = {
    "CHARACTER_SETS": server.character_sets,
    "CHECK_CONSTRAINTS": _of_tables(catalog.check_constraints),
    "COLLATIONS": server.collations,
    "COLLATION_CHARACTER_SET_APPLICABILITY": server.collations,
    "COLUMNS": _of_relations(catalog.readable_columns),
    "ENGINES": server.engines,
    "KEYWORDS": server.keywords,
    "KEY_COLUMN_USAGE": _of_tables(catalog.key_column_usage),
    "PARAMETERS": programs.parameters,
    "PARTITIONS": _of_tables(catalog.partitions),
    "PLUGINS": server.plugins,
    "PROCESSLIST": server.processes,
    "REFERENTIAL_CONSTRAINTS": _of_tables(catalog.referential_constraints),
    "ROUTINES": programs.routines,
    "SCHEMATA": catalog.schemata,
    "SCHEMA_PRIVILEGES": server.schema_privileges,
    "STATISTICS": _of_tables(catalog.statistics),
    "TABLES": _of_relations(catalog.tables),
    "TABLE_CONSTRAINTS": _of_tables(catalog.table_constraints),
    "TABLE_PRIVILEGES": server.table_privileges,
    "TRIGGERS": _of_tables(programs.triggers),
    "USER_PRIVILEGES": server.user_privileges,
    "VIEWS": _of_relations(catalog.views),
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


def records_of(session: SessionState, name: str) -> Iterable[Record]:
    return _SOURCES[name](session) if name in _SOURCES else ()


def virtual_rows(session: SessionState, name: str) -> tuple[Row, ...]:
    """Whole rows, of only what the session's account may see."""
    names = [column.name for column in BY_NAME[name].by_name.values()]
    records = enumerate(records_of(session, name))
    return tuple((*map(record.get, names), row_id) for row_id, record in records)

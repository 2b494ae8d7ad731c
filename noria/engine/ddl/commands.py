"""Importing this module registers how each schema statement runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from noria.engine.admin.digest_records import is_digest_table, truncate_digests
from noria.engine.ddl import alter, create, create_view, databases, drop, renaming
from noria.engine.ddl.change import SchemaChange, change_schema
from noria.engine.ddl.table_maintenance import maintain_tables
from noria.engine.ddl.temporary import change_temporary
from noria.engine.results import Result
from noria.engine.state import SessionState, run_command
from noria.sql.commands import schema_syntax as syntax
from noria.sql.statements import Command

_STAGES: dict[type[Command], Callable[[Any, SchemaChange], Result]] = {
    syntax.CreateDatabase: databases.create_database,
    syntax.AlterDatabase: databases.alter_database,
    syntax.DropDatabase: databases.drop_database,
    syntax.CreateTable: create.create_table,
    syntax.AlterTable: alter.alter_table,
    syntax.RenameTables: renaming.rename_tables,
    syntax.TruncateTable: drop.truncate_table,
    syntax.DropTables: drop.drop_tables,
    syntax.CreateView: create_view.create_view,
    syntax.DropViews: drop.drop_views,
}


def _run(command: Command, session: SessionState) -> Result:
    stage = partial(_STAGES[type(command)], command)
    match command:
        case syntax.CreateTable(temporary=True) | syntax.DropTables(temporary=True):
            return change_temporary(session, stage, commits=False)
        case syntax.DropTables(names) if any(map(session.temporary_table, names)):
            own = tuple(filter(session.temporary_table, names))
            if stored := tuple(name for name in names if name not in own):
                _run(replace(command, names=stored), session)
            return change_temporary(session, partial(drop.drop_tables, replace(command, names=own)))
        case syntax.AlterTable(name) | syntax.TruncateTable(name) if session.temporary_table(name):
            return change_temporary(session, stage)
        case syntax.TruncateTable(name) if is_digest_table(session, name):
            return truncate_digests(session)
    result = change_schema(session, stage)
    if isinstance(command, syntax.DropDatabase) and command.name == session.settings.database:
        session.change_settings(replace(session.settings, database=None))
    return result


for _kind in _STAGES:
    run_command.register(_kind, _run)
run_command.register(syntax.MaintainTables, maintain_tables)

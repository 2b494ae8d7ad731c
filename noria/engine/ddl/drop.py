"""DROP TABLE, DROP VIEW and TRUNCATE."""

from collections.abc import Collection, Sequence

from noria.engine.catalog.relations import Name
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.draft import with_new_ids
from noria.engine.results import Done
from noria.errors import schema as errors
from noria.errors.queries import DUPLICATE_ALIAS, UNKNOWN_TABLE
from noria.schema import SqlView, Table
from noria.sql.commands.schema_syntax import DropTables, DropViews, TruncateTable
from noria.sql.names import TableName


def drop_tables(command: DropTables, change: SchemaChange) -> Done:
    found = _find_all(change, command.names)
    tables = {name: table for name, table in found.items() if isinstance(table, Table)}
    _report_missing(change, [name for name in found if name not in tables], command.if_exists)
    remove_tables(change, tables.values())
    return Done()


def drop_views(command: DropViews, change: SchemaChange) -> Done:
    found = _find_all(change, command.names)
    for name, view in found.items():
        if isinstance(view, SqlView):
            change.remove(view)
        elif view is not None and command.if_exists:
            change.session.warn(errors.WRONG_OBJECT(*name, "VIEW"), "Note")
        elif view is not None:
            raise errors.WRONG_OBJECT(*name, "VIEW")
    _report_missing(change, [name for name in found if found[name] is None], command.if_exists)
    return Done()


def truncate_table(command: TruncateTable, change: SchemaChange) -> Done:
    table = change.table(change.locate(command.name, "DROP"))
    if change.checks_foreign_keys:
        for child, key in change.children(table):
            if child is not table:
                raise errors.TRUNCATING_A_PARENT(child.database, child.name, key.name)
    change.remove(table)
    change.begin_table(with_new_ids(change, table))
    return Done()


def remove_tables(change: SchemaChange, tables: Collection[Table]) -> None:
    dropped = set(tables)
    for table in tables:
        for child, key in change.children(table) if change.checks_foreign_keys else ():
            if child not in dropped:
                raise errors.DROPPING_A_PARENT(table.name, key.name, child.name)
        change.remove(table)


def _find_all(
    change: SchemaChange, names: Sequence[TableName]
) -> dict[Name, Table | SqlView | None]:
    found: dict[Name, Table | SqlView | None] = {}
    for written in names:
        name = change.locate(written, "DROP")
        if name in found:
            raise DUPLICATE_ALIAS(written.name)
        found[name] = change.find(name)
    return found


def _report_missing(change: SchemaChange, names: list[Name], if_exists: bool) -> None:
    if names and not if_exists:
        raise UNKNOWN_TABLE(",".join(map(".".join, names)))
    for name in names:
        change.session.warn(UNKNOWN_TABLE(".".join(name)), "Note")

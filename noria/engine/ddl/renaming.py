"""Give tables and views new names. Foreign keys follow the tables that they refer to."""

from dataclasses import replace

from noria.engine.catalog.relations import Name
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.foreign_keys import check_parent, parent_name
from noria.engine.ddl.names import (
    CHECK_INFIX,
    FOREIGN_KEY_INFIX,
    checked_constraint_name,
    follow_table_name,
)
from noria.engine.results import Done
from noria.errors import NO_SUCH_TABLE
from noria.errors import schema as errors
from noria.errors.programs import TRIGGER_IN_WRONG_SCHEMA
from noria.schema import ForeignKey, SqlView, Table
from noria.sql.commands.schema_syntax import RenameTables


def rename_tables(command: RenameTables, change: SchemaChange) -> Done:
    """Each pair sees the names as those before it left them."""
    holders: dict[Name, Table | SqlView | None] = {}
    for old_name, new_name in command.pairs:
        source = change.locate(old_name, "ALTER", "DROP")
        target = change.locate(new_name, "CREATE", "INSERT")
        relation = holders[source] if source in holders else change.find(source)
        if relation is None:
            raise NO_SUCH_TABLE(*source)
        if target not in holders:
            change.check_free(target)
        elif holders[target] is not None:
            raise errors.TABLE_EXISTS(target[1])
        if isinstance(relation, SqlView) and source[0] != target[0]:
            raise errors.VIEW_CHANGES_DATABASE(source[0], target[0])
        holders[source], holders[target] = None, relation
    views = {view: name for name, view in holders.items() if isinstance(view, SqlView)}
    for view in views:
        change.remove(view)
    for view, (_, name) in views.items():
        change.put(replace(view, name=name))
    tables = {table: name for name, table in holders.items() if isinstance(table, Table)}
    change.lock(tables)
    move_tables(change, tables)
    return Done()


def move_tables(change: SchemaChange, moves: dict[Table, Name]) -> None:
    new_names = {(table.database, table.name): name for table, name in moves.items()}

    def follow(key: ForeignKey) -> ForeignKey:
        database, name = new_names.get(parent_name(key), parent_name(key))
        return replace(key, parent_database=database, parent_table=name)

    moved = [_named(table, name) for table, name in moves.items()]
    children = {
        change.latest(child)
        for table in moves
        for child, _ in change.children(table)
        if (child.database, child.name) not in new_names
    }
    for table in (*moved, *children):
        change.put(replace(table, foreign_keys=tuple(map(follow, table.foreign_keys))))
    for table in moved:
        # Keys that were made with checks off may be waiting for a table of this name.
        if (table.database, table.name) not in new_names:
            for child, key in change.children(table):
                check_parent(child, key, table, None, same_collation=True)


def _named(table: Table, name: Name) -> Table:
    if table.triggers and name[0] != table.database:
        raise TRIGGER_IN_WRONG_SCHEMA()

    def follow(constraint: str, infix: str) -> str:
        followed = follow_table_name(constraint, infix, table.name, name[1])
        return checked_constraint_name(followed)

    return replace(
        table,
        database=name[0],
        name=name[1],
        foreign_keys=tuple(
            replace(key, name=follow(key.name, FOREIGN_KEY_INFIX)) for key in table.foreign_keys
        ),
        checks=tuple(replace(each, name=follow(each.name, CHECK_INFIX)) for each in table.checks),
    )

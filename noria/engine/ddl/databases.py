"""CREATE, ALTER and DROP DATABASE."""

from dataclasses import replace

from noria.engine.catalog.accounts import ACCOUNTS_DATABASE
from noria.engine.catalog.relations import DatabaseInfo
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.column_definitions import choose_collation
from noria.engine.ddl.drop import remove_tables
from noria.engine.ddl.names import checked_name
from noria.engine.results import Done
from noria.errors import NO_DATABASE
from noria.errors import schema as errors
from noria.schema import Routine, SqlView, Table, routine_name
from noria.sql.commands.schema_syntax import AlterDatabase, CreateDatabase, DropDatabase, Options


def create_database(command: CreateDatabase, change: SchemaChange) -> Done:
    name = checked_name(command.name, errors.WRONG_DATABASE_NAME)
    change.require("CREATE", name)
    is_built_in = name == ACCOUNTS_DATABASE and command.if_not_exists
    if not is_built_in and change.find_database(name) is None:
        database = DatabaseInfo(name, collation=change.session.variables.get("collation_server"))
        change.put(_with_options(database, command.options))
    elif command.if_not_exists:
        change.session.warn(errors.DATABASE_EXISTS(name), "Note")
    else:
        raise errors.DATABASE_EXISTS(name)
    return Done(1)


def alter_database(command: AlterDatabase, change: SchemaChange) -> Done:
    name = command.name or change.settings.database
    if name is None:
        raise NO_DATABASE()
    change.require("ALTER", name)
    change.put(_with_options(change.database(name), command.options))
    return Done(1)


def drop_database(command: DropDatabase, change: SchemaChange) -> Done:
    name, session = checked_name(command.name, errors.WRONG_DATABASE_NAME), change.session
    change.require("DROP", name)
    database = change.find_database(name)
    if database is None:
        if not command.if_exists:
            raise errors.NO_DATABASE_TO_DROP(name)
        session.warn(errors.NO_DATABASE_TO_DROP(name), "Note")
        return Done()
    names = change.observe(lambda: sorted(change.catalog.relations(name)))
    relations = [change.find((name, each)) for each in names]
    remove_tables(change, [table for table in relations if isinstance(table, Table)])
    for view in relations:
        if isinstance(view, SqlView):
            change.remove(view)
    for routine in change.observe(change.catalog.routines):
        if routine.database == name:
            remove_routine(change, routine)
    change.remove(database)
    return Done(len(relations))


def remove_routine(change: SchemaChange, routine: Routine) -> None:
    """Its grants go too, lest they open a later routine of the same name."""
    place = routine.database, routine_name(routine.kind, routine.name)
    for account in change.session.shared.accounts.by_name.values():
        if account.granted(*place):
            change.set_grant(account.name, *place, frozenset())
    change.remove(routine)


def _with_options(database: DatabaseInfo, options: Options) -> DatabaseInfo:
    collation = choose_collation(options.charset, options.collation, database.collation)
    return replace(database, collation=collation)

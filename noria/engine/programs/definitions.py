"""CREATE, ALTER and DROP of routines and triggers."""

from dataclasses import replace
from functools import partial
from time import time
from typing import Any

from noria.engine.ddl.change import SchemaChange, change_schema
from noria.engine.ddl.create_view import choose_definer
from noria.engine.ddl.databases import remove_routine
from noria.engine.ddl.names import checked_name
from noria.engine.programs.activation import program_of, variable_type
from noria.engine.results import Done, Result
from noria.engine.state import SessionState, run_command
from noria.errors import SqlError
from noria.errors import programs as errors
from noria.schema import Routine, RoutineParameter, Table, Trigger, routine_name
from noria.sql.commands import programs as syntax
from noria.sql.commands.accounts import ROUTINE_PRIVILEGES
from noria.sql.names import TableName
from noria.sql.statements import Command, routine_privilege
from noria.values.functions import is_function


def _create_routine(command: syntax.CreateRoutine, change: SchemaChange) -> Done:
    session, kind = change.session, command.kind
    database, name = change.locate(command.name)
    checked_name(name, errors.WRONG_ROUTINE_NAME)
    change.require("CREATE ROUTINE", database)
    collation = change.database(database).collation
    if change.observe(lambda: change.catalog.routine(kind, database, name)) is not None:
        return _excuse(change, errors.ROUTINE_EXISTS(kind, name), command.if_not_exists)
    routine = Routine(
        **_common_fields(change, database, name, command),
        database=database,
        kind=kind,
        parameters=tuple(
            RoutineParameter(mode, each.name, variable_type(each, collation, session))
            for mode, each in command.parameters
        ),
        parameter_text=command.parameter_text,
        returns=variable_type(command.returns, collation, session) if command.returns else None,
        altered=time(),
        **command.characteristics,
    )
    program_of(routine, session)  # which checks its variables
    if kind == "FUNCTION" and is_function(name.upper()):
        session.warn(errors.NAME_OF_NATIVE_FUNCTION(name), "Note")
    change.put(routine)
    # As in MySQL, whoever makes a routine may run it and drop it.
    account = session.shared.accounts.rights_of(session.account)
    place = database, routine_name(kind, name)
    if not account.privileges(*place) >= ROUTINE_PRIVILEGES:
        change.set_grant(account.name, *place, account.granted(*place) | ROUTINE_PRIVILEGES)
    return Done()


def _alter_routine(command: syntax.AlterRoutine, change: SchemaChange) -> Done:
    routine = _routine_to_change(change, command.kind, command.name)
    if isinstance(routine, SqlError):
        raise routine
    change.put(replace(routine, altered=time(), **command.characteristics))
    return Done()


def _drop_routine(command: syntax.DropRoutine, change: SchemaChange) -> Done:
    routine = _routine_to_change(change, command.kind, command.name)
    if isinstance(routine, SqlError):
        return _excuse(change, routine, command.if_exists)
    remove_routine(change, routine)
    return Done()


def _routine_to_change(change: SchemaChange, kind: str, written: TableName) -> Routine | SqlError:
    database, name = change.locate(written)
    need = routine_privilege("ALTER ROUTINE", kind, database, name)
    change.session.shared.accounts.check(change.session.account, need)
    found = change.observe(lambda: change.catalog.routine(kind, database, name))
    return found or errors.NO_SUCH_ROUTINE(kind, f"{database}.{name}")


def _create_trigger(command: syntax.CreateTrigger, change: SchemaChange) -> Done:
    database, name = change.locate(command.name)
    checked_name(name, errors.WRONG_ROUTINE_NAME)
    written = TableName(command.table.database or database, command.table.name)
    if written.database != database:
        raise errors.TRIGGER_IN_WRONG_SCHEMA()
    if change.session.temporary_table(written) is not None:
        raise errors.TRIGGER_ON_TEMPORARY(written.name)
    table = change.table(change.locate(written, "TRIGGER"))
    if change.observe(lambda: change.catalog.trigger(database, name)) is not None:
        return _excuse(change, errors.TRIGGER_EXISTS(), command.if_not_exists)
    fields = _common_fields(change, database, name, command)
    trigger = Trigger(**fields, timing=command.timing, event=command.event)
    missing_row = {"INSERT": "OLD", "DELETE": "NEW"}.get(trigger.event)
    if any(row == missing_row for row, _ in program_of(trigger, change.session, table).body.fields):
        raise errors.NO_SUCH_ROW(missing_row, trigger.event)
    triggers = list(table.triggers)
    triggers.insert(_place(table, command), trigger)
    change.put(replace(table, triggers=tuple(triggers)))
    return Done()


def _place(table: Table, command: syntax.CreateTrigger) -> int:
    if command.order is None:
        return len(table.triggers)
    word, name = command.order
    for other in table.triggers_on.get((command.timing, command.event), ()):
        if other.name.lower() == name.lower():
            return table.triggers.index(other) + (word == "FOLLOWS")
    raise errors.NO_TRIGGER_TO_FOLLOW(name)


def _drop_trigger(command: syntax.DropTrigger, change: SchemaChange) -> Done:
    database, name = change.locate(command.name)
    found = change.observe(lambda: change.catalog.trigger(database, name))
    if found is None:
        return _excuse(change, errors.NO_SUCH_TRIGGER(), command.if_exists)
    table = change.table(change.locate(TableName(database, found[0].name), "TRIGGER"))
    change.put(replace(table, triggers=tuple(t for t in table.triggers if t is not found[1])))
    return Done()


def _common_fields(
    change: SchemaChange,
    database: str,
    name: str,
    command: syntax.CreateRoutine | syntax.CreateTrigger,
) -> dict[str, Any]:
    return {
        "name": name,
        "body": command.body,
        "definer": choose_definer(change, command.definer, None),
        "sql_mode": change.settings.sql_mode,
        "collation": change.settings.collation,
        "database_collation": change.database(database).collation,
        "created": time(),
    }


def _excuse(change: SchemaChange, error: SqlError, is_excused: bool) -> Done:
    if not is_excused:
        raise error
    change.session.warn(error, "Note")
    return Done()


_STAGES: dict[type[Command], Any] = {
    syntax.CreateRoutine: _create_routine,
    syntax.AlterRoutine: _alter_routine,
    syntax.DropRoutine: _drop_routine,
    syntax.CreateTrigger: _create_trigger,
    syntax.DropTrigger: _drop_trigger,
}


def _run(command: Command, session: SessionState) -> Result:
    result: Result = change_schema(session, partial(_STAGES[type(command)], command))
    return result


for _kind in _STAGES:
    run_command.register(_kind, _run)

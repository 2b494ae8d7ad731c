"""SHOW CREATE of a routine or a trigger."""

from noria.engine.admin import program_records as records
from noria.engine.admin.show import headings
from noria.engine.catalog.create_statements import (
    create_routine_text,
    create_trigger_text,
)
from noria.engine.results import Result, ResultSet
from noria.engine.state import SessionState, run_command
from noria.errors import NO_DATABASE
from noria.errors import programs as errors
from noria.schema import StoredProgram
from noria.sql.commands.programs import ShowCreateProgram
from noria.sql.statements import RequiredPrivilege

_CONTEXT = "character_set_client collation_connection Database~Collation"
_HEADINGS = {
    "PROCEDURE": headings(f"Procedure sql_mode Create~Procedure:long {_CONTEXT}"),
    "FUNCTION": headings(f"Function sql_mode Create~Function:long {_CONTEXT}"),
    "TRIGGER": headings(f"Trigger sql_mode SQL~Original~Statement:long {_CONTEXT} Created:moment"),
}


@run_command.register
def _show_create(command: ShowCreateProgram, session: SessionState) -> Result:
    kind, name, catalog = command.kind, command.name.name, session.shared.catalog
    if (database := command.name.database or session.settings.database) is None:
        raise NO_DATABASE()
    if kind == "TRIGGER":
        if (found := catalog.trigger(database, name)) is None:
            raise errors.NO_SUCH_TRIGGER()
        need = RequiredPrivilege("TRIGGER", database, found[0].name)
        session.shared.accounts.check(session.account, need)
        row = (
            *_row(found[1], create_trigger_text(*found)),
            records.moment(session, found[1].created),
        )
        return ResultSet(_HEADINGS[kind], [row])
    routine = catalog.routine(kind, database, name)
    if routine is None or not records.sees(session, routine):
        raise errors.NO_SUCH_ROUTINE(kind, name)
    text = create_routine_text(routine) if records.sees_body(session, routine) else None
    return ResultSet(_HEADINGS[kind], [_row(routine, text)])


def _row(program: StoredProgram, text: str | None) -> tuple[str | None, ...]:
    record = records.context(program)
    context = ("CHARACTER_SET_CLIENT", "COLLATION_CONNECTION", "DATABASE_COLLATION")
    return program.name, record["SQL_MODE"], text, *map(record.get, context)

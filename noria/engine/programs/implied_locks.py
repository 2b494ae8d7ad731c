"""The tables that LOCK TABLES locks beside those that it names, because writing these uses them."""

from collections.abc import Iterator
from contextlib import suppress

from noria.engine.programs.activation import Activation, program_of
from noria.engine.state import SessionState
from noria.engine.transactions.locks import Mode
from noria.engine.variables.locals import Locals
from noria.engine.writes.foreign_keys import restricts
from noria.errors import SqlError
from noria.schema import Routine, Table, Trigger, routine_named
from noria.sql.commands.program_syntax import Expression
from noria.sql.commands.programs import CallProcedure
from noria.sql.statements import written_tables


def with_implied_locks(session: SessionState, named: dict[Table, Mode]) -> dict[Table, Mode]:
    """Follows foreign keys' actions, triggers, and the routines that triggers call."""
    modes: dict[Table, Mode] = {}
    pending = list(named.items())
    while pending:
        table, mode = pending.pop()
        if not table.is_stored or mode <= modes.get(table, Mode.NONE):
            continue
        modes[table] = mode
        if mode is Mode.EXCLUSIVE:
            for child, key in session.shared.catalog.referencing(table):
                if not (restricts(key.on_delete) and restricts(key.on_update)):
                    pending.append((child, mode))
            for trigger in table.triggers:
                pending += _tables_used(session, trigger, table, set())
    return modes


def _tables_used(
    session: SessionState, definition: Routine | Trigger, table: Table, seen: set[Routine]
) -> Iterator[tuple[Table, Mode]]:
    """`table` is that of the trigger. `seen` has the routines that need no visit."""
    program, find = program_of(definition, session, table), session.shared.catalog.routine
    database = definition.database if isinstance(definition, Routine) else table.database
    locals, bounds, called = Locals(program.declarations), [], []
    with Activation(session, definition, locals, database, definition.definer):
        for part in program.body.parts:
            locals.scope = part.scope
            with suppress(SqlError):  # it will fail when it runs, if it ever does
                if isinstance(part, Expression):
                    bounds.append(session.bind(f"SELECT {part.text}"))
                elif part.command is None:
                    bounds.append(session.bind(part.text))
                elif isinstance(call := part.command, CallProcedure):
                    called.append(find("PROCEDURE", call.name.database or database, call.name.name))
    for bound in bounds:
        written = written_tables(bound.statement)
        for used in bound.tables:
            yield used, Mode.EXCLUSIVE if used in written else Mode.SHARED
        for need in bound.needs:
            if function := routine_named(need.table):
                called.append(find(function[0], need.database, function[1]))
    for routine in called:
        if routine is not None and routine not in seen:
            seen.add(routine)
            yield from _tables_used(session, routine, table, seen)

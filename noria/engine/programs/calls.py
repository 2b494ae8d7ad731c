"""Calling a procedure or a function, and firing a trigger."""

from collections.abc import Sequence
from dataclasses import replace

from noria.engine.admin.assignments import evaluate
from noria.engine.programs.activation import Activation, program_of
from noria.engine.programs.built_in import BUILT_IN
from noria.engine.programs.interpreter import Interpreter
from noria.engine.results import Done, OutParameters, Result, ResultSet, chain
from noria.engine.state import SessionState, run_command
from noria.engine.variables.locals import Locals
from noria.errors import NO_DATABASE, SqlError
from noria.errors import programs as errors
from noria.schema import Routine, Table, Trigger
from noria.sql.commands import parse_command
from noria.sql.commands.program_syntax import Target
from noria.sql.commands.programs import CallProcedure
from noria.sql.commands.sessions import Execute
from noria.sql.commands.variables import Computed, Source
from noria.sql.literal_values import client_codec
from noria.sql.names import quote_name
from noria.sql.statements import RequiredPrivilege, ResultColumn, StoredCall, routine_privilege
from noria.values.types import Row, SqlType, Value


def fire(session: SessionState, table: Table, trigger: Trigger, new: list[Value], old: Row) -> None:
    """A BEFORE trigger may change `new`."""
    need = RequiredPrivilege("TRIGGER", table.database, table.name, trigger.definer)
    session.shared.accounts.check(session.account, need)
    program = program_of(trigger, session, table)
    locals, fields = Locals(program.declarations), program.body.fields
    for slot, column in enumerate(program.columns):
        locals.values[slot] = (new if fields[slot].row == "NEW" else old)[column.slot]
    with Activation(session, trigger, locals, table.database, trigger.definer) as frame:
        Interpreter(session, frame, []).run(program.body.step)
    for slot, column in enumerate(program.columns):
        if slot not in program.body.scope.read_only:
            new[column.slot] = locals.values[slot]


def call_function(session: SessionState, call: StoredCall, arguments: Sequence[Value]) -> Value:
    routine = call.routine
    program = program_of(routine, session)
    locals, before = Locals(program.declarations), session.previous
    for slot, value in enumerate(arguments):
        locals.assign(slot, value, call.argument_types[slot], session.settings)
    account = _account(session, routine, call.invoker or session.account)
    with Activation(session, routine, locals, routine.database, account) as frame:
        if not Interpreter(session, frame, []).run(program.body.step):
            raise errors.ENDED_WITHOUT_RETURN(routine.name)
        last = session.previous
    if last is not before:
        for level, code, message in last.warnings:
            session.warn(SqlError(code, "", message), level)
    return locals.values[-1]


@run_command.register
def _call(command: CallProcedure, session: SessionState) -> Result:
    database, name = command.name.database or session.settings.database, command.name.name
    if database is None:
        raise NO_DATABASE()
    routine = session.shared.catalog.routine("PROCEDURE", database, name)
    if routine is None and (built_in := BUILT_IN.get((database, name.lower()))):
        result = built_in(
            session, [_argument(session, each.source)[0] for each in command.arguments]
        )
        return chain([result], Done()) if isinstance(result, ResultSet) else result
    need = routine_privilege("EXECUTE", "PROCEDURE", database, name)
    session.shared.accounts.check(session.account, need)
    if routine is None:
        raise errors.NO_SUCH_ROUTINE("PROCEDURE", f"{database}.{name}")
    if len(command.arguments) != len(routine.parameters):
        counts = len(routine.parameters), len(command.arguments)
        raise errors.ARGUMENT_COUNT("PROCEDURE", routine.full_name, *counts)
    results: list[ResultSet] = []
    try:
        done = _run_procedure(session, routine, command, results)
    except SqlError as error:
        if not results:
            raise
        session.frame.fail(error)
        return chain(results, error)
    return chain(results, done)


def _run_procedure(
    session: SessionState, routine: Routine, command: CallProcedure, results: list[ResultSet]
) -> Done:
    program, targets = program_of(routine, session), _targets(session, routine, command)
    locals, before = Locals(program.declarations), session.previous
    for slot, argument in enumerate(command.arguments):
        if routine.parameters[slot].mode != "OUT":
            value, type = _argument(session, argument.source)
            locals.assign(slot, value, type, session.settings)
    account = _account(session, routine, session.account)
    with Activation(session, routine, locals, routine.database, account) as frame:
        Interpreter(session, frame, results).run(program.body.step)
        locals.scope = program.body.scope
        names = {slot: routine.parameters[slot].name for slot in targets}
        outputs = {slot: session.evaluate(quote_name(name)) for slot, name in names.items()}
    for slot, target in targets.items():
        if target is not None:
            session.assign(target, *outputs.pop(slot))
    if outputs:
        columns = tuple(ResultColumn(names[slot], type) for slot, (_, type) in outputs.items())
        row = tuple(value for value, _ in outputs.values())
        results.append(OutParameters(columns, [row], tuple(outputs)))
    if (last := session.previous) is before:
        return Done()
    session.frame.warnings += last.warnings
    session.frame.error = last.error
    return Done(max(last.row_count, 0))


def _argument(session: SessionState, source: Source | int) -> tuple[Value, SqlType | None]:
    if isinstance(source, int):
        return session.frame.parameters[source], None
    if isinstance(source, Computed):
        return session.evaluate(source.text)
    return evaluate(session, source), None


def _targets(
    session: SessionState, routine: Routine, command: CallProcedure
) -> dict[int, Target | None]:
    """Where each OUT parameter's value goes. None is to the client, which gave a `?` for it."""
    targets: dict[int, Target | None] = {}
    placeholders = None
    for slot, parameter in enumerate(routine.parameters):
        if parameter.mode == "IN":
            continue
        if (target := command.arguments[slot].target) is None:
            placeholders = placeholders or _placeholders(session)
            if slot not in placeholders:
                raise errors.NOT_A_VARIABLE(slot + 1, routine.full_name)
        targets[slot] = target
    return targets


def _placeholders(session: SessionState) -> list[int]:
    """The arguments that were a `?` before the client's values took their places."""
    frame = session.frame
    if frame.parent is not None or (frame.bound and isinstance(frame.bound.statement, Execute)):
        return []
    text = (frame.sql or b"").decode(client_codec(session.settings), "replace")
    call = parse_command(text, session.settings)
    assert isinstance(call, CallProcedure)
    return [slot for slot, each in enumerate(call.arguments) if each.source == Computed("?")]


def _account(session: SessionState, routine: Routine, invoker: str) -> str:
    """Whose rights the routine runs with."""
    if routine.security == "INVOKER" or routine.definer == invoker:
        return invoker
    need = routine_privilege("EXECUTE", routine.kind, routine.database, routine.name)
    session.shared.accounts.check(invoker, replace(need, definer=routine.definer))
    return routine.definer

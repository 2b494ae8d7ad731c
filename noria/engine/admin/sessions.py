"""USE, DO, KILL, FLUSH, and prepared statements that are named in SQL."""

from functools import partial
from itertools import islice
from sys import maxsize

from noria import errors
from noria.engine.admin.assignments import evaluate
from noria.engine.admin.session_values import session_value_type
from noria.engine.results import Done, Result, ResultSet
from noria.engine.state import SessionState, run_command
from noria.engine.variables.scopes import NamedStatement
from noria.errors import admin
from noria.sql.commands.sessions import Deallocate, Do, Execute, Flush, Kill, Prepare, Use
from noria.sql.commands.variables import Computed
from noria.sql.literal_values import client_codec
from noria.sql.literals import splitter_for
from noria.sql.names import quote_name
from noria.sql.prepared import settings_to_execute, with_expressions
from noria.sql.statements import Bound, RequiredPrivilege, Select
from noria.sql.templates import Templates, prepare_text
from noria.values.user_variables import held_value


@run_command.register
def _use(command: Use, session: SessionState) -> Result:
    session.use(command.database)
    return Done()


@run_command.register
def _do(command: Do, session: SessionState) -> Result:
    for expression in command.expressions:
        evaluate(session, Computed(expression))
    return Done()


@run_command.register
def _kill(command: Kill, session: SessionState) -> Result:
    id = evaluate(session, Computed(f"CAST({command.id} AS SIGNED)"))
    victim = session.shared.sessions.get(id)
    if victim is None:
        raise admin.UNKNOWN_THREAD(id)
    rights = session.shared.accounts.rights_of(session.account).privileges()
    if victim.login_account != session.account and "SUPER" not in rights:
        raise admin.NOT_THREAD_OWNER(id)
    if victim is not session:
        victim.interrupt()
    if not command.query_only:
        victim.client.disconnect()
    if victim is session:
        raise errors.INTERRUPTED()
    return Done()


@run_command.register
def _flush(command: Flush, session: SessionState) -> Result:
    """Tables and accounts are always up to date in the store, and no log is a file to reopen."""
    session.shared.accounts.check(session.account, RequiredPrivilege("RELOAD", "", ""))
    session.transaction.commit()
    if "STATUS" in command.subjects:
        session.shared.counts.clear()
    return Done()


@run_command.register
def _prepare(command: Prepare, session: SessionState) -> Result:
    statements = session.variables.statements
    statements.pop(command.name.lower(), None)
    limit = session.shared.variables.get("max_prepared_stmt_count")
    if len(statements) >= limit:
        raise admin.TOO_MANY_PREPARED(limit)
    source = evaluate(session, command.source)
    if not isinstance(source, str):
        raise errors.WRONG_ARGUMENTS("PREPARE: the statement must be text")
    codec = client_codec(session.settings)
    sql = source.encode(codec, "replace")
    parsed = _describe(session, sql).statement
    if isinstance(parsed, Prepare | Execute | Deallocate):
        raise admin.CANNOT_BE_PREPARED()
    no_limit = isinstance(parsed, Select) and parsed.query.count is None
    is_call = splitter_for(session.settings).strip_comments(sql).lstrip()[:4].upper() == b"CALL"
    statements[command.name.lower()] = NamedStatement(
        sql.decode(codec), session.settings, no_limit, is_call
    )
    return Done(info="Statement prepared")


@run_command.register
def _execute(command: Execute, session: SessionState) -> Result:
    statement = session.variables.statements.get(command.name.lower())
    if statement is None:
        raise admin.UNKNOWN_STATEMENT(command.name, "EXECUTE")
    arguments = [held_value(session.variables.user.get(name)) for name in command.variables]
    settings = settings_to_execute(statement.text.encode(), statement.settings, session.settings)
    with (
        session.borrowing(statement.settings, "database", "client_charset", "collation"),
        session.borrowing(settings, "sql_mode"),
    ):
        text = statement.text
        if statement.is_call:  # it may assign to the variables, and on another server
            codec = client_codec(session.settings)
            names = [f"@{quote_name(name)}" for name in command.variables]
            text = with_expressions(text.encode(codec), names, session.settings).decode(codec)
            arguments = []
        result = session.query(text, *arguments)
    limit = settings.sql_select_limit if statement.has_no_limit else maxsize
    if limit < maxsize and isinstance(result, ResultSet) and session.frame.parent is None:
        return ResultSet(result.columns, list(islice(result.rows, limit)))
    return result


@run_command.register
def _deallocate(command: Deallocate, session: SessionState) -> Result:
    if session.variables.statements.pop(command.name.lower(), None) is None:
        raise admin.UNKNOWN_STATEMENT(command.name, "DEALLOCATE PREPARE")
    return Done()


def _describe(session: SessionState, sql: bytes) -> Bound:
    """Find a statement's errors before it has arguments."""
    settings = session.settings
    text = prepare_text(sql, settings)
    templates = Templates(session.relations, settings, lambda bound: bound, lambda _: None)
    bound = templates.describe(text, partial(session_value_type, session))
    for need in bound.needs:
        session.shared.accounts.check(session.account, need)
    return bound

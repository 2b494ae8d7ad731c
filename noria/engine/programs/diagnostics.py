"""SIGNAL, RESIGNAL and GET DIAGNOSTICS."""

from noria.engine.results import Done, Result
from noria.engine.state import SessionState, run_command
from noria.errors import SqlError
from noria.errors import programs as errors
from noria.errors.admin import WRONG_VARIABLE_VALUE
from noria.errors.reads import NO_DATA
from noria.sql.commands.diagnostics import GetDiagnostics, RaiseCondition
from noria.values.evaluation import MOST_LISTED
from noria.values.types import Value

_LONGEST_MESSAGE, _LONGEST_ITEM, _LARGEST_CODE = 128, 64, 65535
_DEFAULTS = {"01": errors.SIGNAL_WARNING, "02": errors.SIGNAL_NOT_FOUND}


def sqlstate_of(code: int, error: SqlError | None) -> str:
    """A list of warnings keeps no SQLSTATE, but a statement keeps its last error or SIGNAL."""
    if error is not None and error.code == code:
        return error.sqlstate
    return NO_DATA.sqlstate if code == NO_DATA.code else "HY000"


@run_command.register
def _signal(command: RaiseCondition, session: SessionState) -> Result:
    sqlstate, items = command.sqlstate, dict[str, str]()
    if sqlstate is not None:
        default = _DEFAULTS.get(sqlstate[:2], errors.SIGNAL_EXCEPTION)
        level, code, message = "Error", default.code, default.text
    if command.again:
        if (handled := session.frame.handling) is None:
            raise errors.RESIGNAL_WITHOUT_HANDLER()
        level, handled_code, message = handled.warnings[-1]
        items.update(getattr(handled.error, "items", ()))
        if sqlstate is None:
            code, sqlstate = handled_code, sqlstate_of(handled_code, handled.error)
    assert sqlstate is not None
    items.update((item, _item(session, item, text)) for item, text in command.items.items())
    error = errors.ProgramError(
        int(items.pop("MYSQL_ERRNO", code)), sqlstate, items.pop("MESSAGE_TEXT", message)
    )
    error.items = items
    if not sqlstate.startswith("01") and (command.sqlstate or level == "Error"):
        raise error
    session.warn(error)
    session.frame.error = error
    return Done()


def _item(session: SessionState, item: str, expression: str) -> str:
    text: str | None = session.evaluate(f"CAST({expression} AS CHAR)")[0]
    is_code = item == "MYSQL_ERRNO"
    if text is None or (is_code and not _is_code(text)):
        raise WRONG_VARIABLE_VALUE(item, "NULL" if text is None else text[:200])
    longest = _LONGEST_MESSAGE if item == "MESSAGE_TEXT" else _LONGEST_ITEM
    if len(text) > longest and session.settings.strict:
        raise errors.SIGNAL_ITEM_TOO_LONG(item)
    return text[:longest]


def _is_code(text: str) -> bool:
    return text.isdecimal() and len(text) < 20 and 0 < int(text) <= _LARGEST_CODE


@run_command.register
def get_diagnostics(command: GetDiagnostics, session: SessionState) -> Result:
    frame = session.frame
    outcome = frame.handling if command.stacked else session.previous
    if outcome is None:
        raise errors.STACKED_WITHOUT_HANDLER()
    if frame.parent is None:  # they stay for the client's next statement too
        frame.warnings[:], frame.error = outcome.warnings, outcome.error
    conditions = outcome.warnings[:MOST_LISTED]
    known: dict[str, Value] = {"NUMBER": len(conditions), "ROW_COUNT": outcome.row_count}
    if command.number is not None:
        number = session.evaluate(f"CAST({command.number} AS SIGNED)")[0] or 0
        if not 1 <= number <= len(conditions):
            session.warn(errors.BAD_CONDITION_NUMBER(), "Error")
            return Done()
        _, code, message = conditions[number - 1]
        sqlstate = sqlstate_of(code, outcome.error)
        known = {"MYSQL_ERRNO": code, "MESSAGE_TEXT": message, "RETURNED_SQLSTATE": sqlstate}
        known.update(getattr(outcome.error, "items", ()))
    for target, item in command.items:
        session.assign(target, known.get(item, ""), None)
    return Done()

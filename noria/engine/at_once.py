"""Serving a miss or a one-row write with no pause and no wait, so with no need of a fiber.

Each function gives None, having changed nothing that a client can see, if the statement has to
be run in the ordinary way.
"""

from collections.abc import Callable
from time import monotonic

from noria.engine.admin.session_values import session_value
from noria.engine.replies import Reply, ReplyCache, ViewResult
from noria.engine.results import Done
from noria.engine.session import Session
from noria.engine.state import TIME_SLICE
from noria.engine.template import Template
from noria.errors import SqlError
from noria.values.types import Parameters, Value

_MOST_ROWS = 1024


class _Miss:
    """The outcome of the read that made a reply. To later reads, the reply itself is one."""

    __slots__ = ("bound", "rows_found", "warnings")
    served, row_count = "miss", -1
    error: SqlError | None = None

    def __init__(self, reply: Reply) -> None:
        self.bound, self.rows_found = reply.template.bound, reply.rows_found
        self.warnings = reply.warnings


def reply_at_once(
    session: Session,
    template: Template,
    parameters: Parameters,
    cache: ReplyCache,
    request: object,
    encode: Callable[[ViewResult], object],
) -> Reply | None:
    """Make the reply and cache it, and then admit it as any cached reply is."""
    read, shared, transaction = template.read, session.shared, session.transaction
    store = shared.store
    if read is None or not template.may_run_at_once:
        return None
    if shared.schema_history.last > store.published or session.last_commit > store.published:
        return None
    if not transaction.is_idle and not transaction.sees_newest(read.stored.table_ids):
        return None
    if session.variables.get("long_query_time") < TIME_SLICE:
        return None  # only a statement can be written to the slow query log
    started = monotonic()
    if (found := read.cached.at_once(parameters)) is None:
        return None
    answer, is_miss = found
    if len(answer.rows) > _MOST_ROWS or answer.stamp > store.published:
        shared.graph.settle()
        return None
    columns = read.select.columns_for(parameters)
    result = ViewResult(columns, answer.rows, answer, template, store.last_commit)
    reply = cache.keep(session, request, encode(result), result)
    if reply is None or not session.admit(reply):
        return None
    if is_miss:  # admitting it counted a hit
        answer.uses -= 1
        answer.view.hits -= 1
        template.digest.untimed -= 1
        template.digest.record("miss", monotonic() - started)
        shared.totals[template.counter] += 1
        session.previous = _Miss(reply)
    return reply


def write_at_once(
    session: Session, sql: bytes, template: Template, parameters: list[Value]
) -> Done | None:
    """It raises the statement's errors. Either way, `session.last_commit` must then be synced."""
    write, shared = template.write_at_once, session.shared
    if write is None or shared.schema_history.last > shared.store.published:
        return None
    earlier, frame = session.frame, session.begin_statement(sql)
    frame.bound, frame.digest, frame.is_strict = template.bound, template.digest, template.is_strict
    try:
        if wanted := template.bound.session_values:
            parameters = parameters + [session_value(session, each) for each in wanted]
        if (done := write(session, parameters)) is None:
            session.frame = earlier
        else:
            frame.row_count = done.affected
    except SqlError as error:
        frame.fail(error)
        raise
    finally:
        if session.frame is frame:
            session.end_statement(frame)
            shared.totals[template.counter] += 1
    return done

"""Serving a miss or a one-row write with no pause and no wait, so with no need of a fiber.

Each function gives None, having changed nothing that a client can see, if the statement has to
be run in the ordinary way.
"""

from collections.abc import Callable

from noria.dataflow.views import Answer
from noria.engine.admin.session_values import session_value
from noria.engine.frames import Success
from noria.engine.replies import Reply, ReplyCache
from noria.engine.results import Done
from noria.engine.session import Session
from noria.engine.state import TIME_SLICE
from noria.engine.template import Template
from noria.errors import SqlError
from noria.sql.statements import ResultColumn
from noria.values.types import Parameters, Value

_MOST_ROWS = 1024


def reply_at_once(
    session: Session,
    template: Template,
    parameters: Parameters,
    cache: ReplyCache,
    request: object,
    encode: Callable[[tuple[ResultColumn, ...], Answer], object],
) -> Reply | None:
    """Make the reply and cache it, and then admit it as any cached reply is."""
    read, shared, transaction = template.read, session.shared, session.transaction
    if read is None or not template.may_run_at_once:
        return None
    published = shared.store.published
    if shared.schema_history.last > published or session.last_commit > published:
        return None
    if not transaction.is_idle and not transaction.sees_newest(read.stored.table_ids):
        return None
    if session.variables.get("long_query_time") < TIME_SLICE:
        return None  # only a statement can be written to the slow query log
    answer, miss_seconds = read.cached.at_once(parameters)
    if answer is None or len(answer.rows) > _MOST_ROWS or answer.stamp > published:
        shared.graph.settle()
        return None
    columns = read.select.columns_for(parameters)
    reply = cache.add(request, encode(columns, answer), answer, template, columns)
    shared.graph.settle()
    if not session.admit(reply):
        return None
    if miss_seconds:  # admitting it counted a hit
        answer.uses -= 1
        answer.view.hits -= 1
        template.digest.untimed -= 1
        template.digest.record("miss", miss_seconds)
        shared.totals[template.counter] += 1
        session.previous = Success(template.bound, "miss", -1, reply.rows_found, reply.warnings)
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

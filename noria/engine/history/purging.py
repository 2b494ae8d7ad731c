"""PURGE BINARY LOGS: cut the change log short, and rid the files of all that has been deleted."""

from collections.abc import Iterator
from time import monotonic, time

from noria.engine.admin.assignments import evaluate
from noria.engine.admin.time_travel import seconds_since_epoch
from noria.engine.caches import saved
from noria.engine.catalog.schema_history import Past
from noria.engine.results import Done, Result
from noria.engine.state import SessionState, run_command
from noria.errors import SqlError
from noria.errors import history as errors
from noria.errors.storage import COMMIT_NOT_RETAINED, DISK_FULL
from noria.sql.commands.purge import PurgeBefore, PurgeTo
from noria.sql.commands.variables import Computed
from noria.sql.statements import RequiredPrivilege

PATIENCE_SECONDS = 5.0
"""How long it waits for a backup, a worker or a short transaction to let go of the log."""
_POLL_SECONDS = 0.02
_MICROSECOND = 1e-6


@run_command.register
def _purge_to(command: PurgeTo, session: SessionState) -> Result:
    _check_right(session)
    name = command.commit
    if not (name.isdecimal() and len(name) <= 20 and int(name) <= session.shared.store.last_commit):
        raise errors.NO_SUCH_TARGET(name[:64])
    return _purge(session, int(name) - 1)


@run_command.register
def _purge_before(command: PurgeBefore, session: SessionState) -> Result:
    _check_right(session)
    log, began = session.shared.store.log, time() - (monotonic() - session.frame.started)
    text = evaluate(session, Computed(f"CAST(({command.time}) AS CHAR)"))
    seconds = seconds_since_epoch(session, text) if text else None
    if seconds is None:
        raise errors.NOT_A_TIME(str(text)[:200])
    if seconds >= int(began) and seconds.is_integer():
        return _purge(session, log.last)  # NOW() has no fraction, but means "all so far"
    try:
        through = log.commit_at(seconds - _MICROSECOND)
    except SqlError as error:
        if error.code != COMMIT_NOT_RETAINED.code:
            raise
        through = log.floor
    return _purge(session, through)


def _check_right(session: SessionState) -> None:
    session.shared.accounts.check(session.account, RequiredPrivilege("SUPER", "", ""))


def _purge(session: SessionState, through: int) -> Done:
    store = session.shared.store
    _trim(session, through)
    try:
        for _ in _erase_dropped_columns(session):
            session.tick()
    except SqlError as error:
        if error.code != DISK_FULL.code:
            raise
        session.warn(errors.COLUMNS_NOT_ERASED())
    if store.path is not None:
        for file in list(store.path.rglob(saved.FILE_NAME)):  # it may quote what has been deleted
            file.unlink(missing_ok=True)
    for _ in store.scrub():
        session.sleep(_POLL_SECONDS)
    return Done()


def _trim(session: SessionState, through: int) -> None:
    store, deadline = session.shared.store, monotonic() + PATIENCE_SECONDS
    if store.published < through:  # reads may still start from the published commit
        session.wait_for_sync(through)
    while store.log.floor < through:
        if store.log.trim(max_bytes=0, through=through):
            session.tick()
        elif store.log.floor < through:
            if monotonic() >= deadline:
                session.warn(errors.LOG_IN_USE(store.log.floor + 1))
                return
            session.sleep(_POLL_SECONDS)


def _erase_dropped_columns(session: SessionState) -> Iterator[None]:
    """DROP COLUMN leaves the values in the rows. No snapshot needs those dropped before the log."""
    shared = session.shared
    past, floor = Past(shared.schema_history, session.tick), shared.store.log.floor
    shared.store.hold(floor)
    try:
        for table in shared.catalog.tables():
            if len(table.by_slot) < table.width and (was := past.table(table.id, floor)):
                yield from shared.store.erase_slots(table, set(range(was.width)) - set(was.by_slot))
    finally:
        shared.store.release(floor)

"""`SET noria_as_of`: a session reads the data as it was at an earlier commit."""

from datetime import datetime
from time import monotonic

from noria.engine.state import SessionState
from noria.errors import admin
from noria.values.temporal import datetimes

_NAME = "noria_as_of"
LONGEST_HOLD = 8 * 3600


def commit_to_read(session: SessionState, wanted: int | str | None) -> int | None:
    """The commit that a number or a time in the session's zone names, if it can be read."""
    if wanted is None and session.as_of is None:
        return None
    if session.transaction.active:
        raise admin.VARIABLE_IN_TRANSACTION(_NAME)
    if wanted is None:
        return None
    store = session.shared.store
    if isinstance(wanted, str):
        wanted = int(wanted) if _is_number(wanted) else store.log.commit_at(_time(session, wanted))
    if not 0 <= wanted <= store.last_commit:
        raise admin.NO_SUCH_COMMIT(wanted, store.last_commit)
    store.log.require(wanted)
    return wanted


def check_snapshot(session: SessionState, commit: int) -> None:
    """A transaction may choose its snapshot only in place of the one that it would take."""
    transaction = session.transaction
    may_choose = transaction.active and transaction.fixed_point() is None
    if not may_choose or commit > session.shared.store.last_commit:
        raise admin.WRONG_VARIABLE_VALUE("noria_snapshot", commit)
    session.shared.store.log.require(commit)
    session.depend_on(commit)


def read_as_of(session: SessionState, commit: int | None) -> None:
    """Hold the log from this commit on. Call it with None when the session ends."""
    store = session.shared.store
    if commit is not None:
        store.hold(commit)
    _release(session)
    session.as_of, session.as_of_held_since = commit, None if commit is None else monotonic()


def release_if_old(session: SessionState, now: float) -> None:
    """A forgotten session must not keep the log for ever. It reads on while the log reaches it."""
    since = session.as_of_held_since
    if since is not None and now - since > LONGEST_HOLD and session.running is None:
        _release(session)


def _release(session: SessionState) -> None:
    if session.as_of is not None and session.as_of_held_since is not None:
        session.shared.store.release(session.as_of)
        session.as_of_held_since = None


def _is_number(text: str) -> bool:
    # Some drivers send every parameter as text.
    return text.isdecimal() and len(text) <= 20


def _time(session: SessionState, text: str) -> float:
    seconds = seconds_since_epoch(session, text)
    if seconds is None:
        raise admin.WRONG_VARIABLE_VALUE(_NAME, text[:200])
    return seconds


def seconds_since_epoch(session: SessionState, text: str) -> float | None:
    """Reads the text as a time in the session's zone. None if it is no time."""
    time = datetimes.parse_datetime(text)
    if not isinstance(time, datetime):
        return None
    return time.replace(tzinfo=datetimes.zone(session.settings.time_zone)).timestamp()

"""Waiting for a lock. Sessions that want the same one form a queue.

Only the first of a queue is woken by a release. If all were, each would run its statement again
only to find the lock taken, and N waiters would cost N squared.
"""

from collections import deque
from collections.abc import Callable, Sequence
from time import monotonic

from noria.engine.scheduling import Signal
from noria.engine.transactions.hosts import Host
from noria.engine.transactions.locks import Blocked, LockOwner
from noria.errors import writes as errors


def wait_for_lock(session: Host, owner: LockOwner, blocked: Blocked, is_for_row: bool) -> None:
    """Return when it is worth asking for the lock again. Raise on a deadlock or a timeout."""
    totals, began = session.shared.totals, monotonic()
    totals["Innodb_row_lock_waits" if is_for_row else "Table_locks_waited"] += 1
    limit = "innodb_lock_wait_timeout" if is_for_row else "lock_wait_timeout"
    try:
        _wait_in_queue(session, owner, blocked, began + session.variables.get(limit))
    finally:
        session.note_lock_wait(seconds := monotonic() - began)
        if is_for_row:
            totals["Innodb_row_lock_time"] += round(seconds * 1000)


def _wait_in_queue(session: Host, owner: LockOwner, blocked: Blocked, deadline: float) -> None:
    def wait(signal: Signal, holders: Callable[[], Sequence[LockOwner]]) -> None:
        try:
            if owner.is_awaited_by(holders()):
                raise errors.DEADLOCK()
            owner.awaited, owner.woken = holders, signal
            if not session.wait(signal, max(deadline - monotonic(), 0.0)):
                raise errors.LOCK_WAIT_TIMEOUT()
        finally:
            owner.awaited = tuple

    if blocked.request is None:
        wait(_next_release(blocked.owners), lambda: blocked.owners)
        return
    (lock, holders), turn = blocked.request, Signal()
    queues = session.shared.locks.queues
    queue = queues.setdefault(lock, deque())
    queue.append(turn)
    try:
        if len(queue) > 1:
            wait(turn, holders)
        while owners := holders():
            wait(_next_release(owners), holders)
    finally:
        queue.remove(turn)
        if queue:
            queue[0].set()
        else:
            del queues[lock]


def _next_release(owners: Sequence[LockOwner]) -> Signal:
    signal = Signal()
    for owner in owners:
        owner.waiters.append(signal)
    return signal

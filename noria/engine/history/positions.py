"""A subscriber's position: a commit's number, and six digits that tell whose commit it is.

Two followers of one upstream, a restore and a copied directory each have a commit 41 of their own.
The digits are the microseconds of the commit's time, which such commits do not share.
"""

from contextlib import suppress

from noria.errors import SqlError
from noria.errors import history as errors
from noria.storage.log import Log

_DIGITS = 1_000_000


def position_of(log: Log, commit: int) -> int:
    with suppress(SqlError):
        return commit * _DIGITS + log.time_of(commit) % _DIGITS
    return commit * _DIGITS  # it has left the log, so nobody can resume from it


def commit_of(log: Log, position: int) -> int:
    """Raise unless this database passed through the position, and its log reaches back there."""
    commit = position // _DIGITS
    if 0 < commit <= log.last:
        log.require(commit)
        if position == position_of(log, commit):
            return commit
    raise errors.OTHER_HISTORY(position)

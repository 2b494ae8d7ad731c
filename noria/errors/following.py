"""Errors of following another server."""

from noria.errors import ErrorKind

UPSTREAM_LOST = ErrorKind(1158, "08S01", "No connection to the upstream at {}: {}")
UNFIT_UPSTREAM = ErrorKind(1218, "HY000", "Can't follow {}: {}")
HISTORY_LOST = ErrorKind(1236, "HY000", "The log cannot bring this copy up to date: {}")
OTHER_ACCOUNT = ErrorKind(
    1045, "28000", "The upstream takes this connection for '{}', and not for '{}'"
)
RIGHTS_UNKNOWN = ErrorKind(1045, "28000", "The upstream no longer accepts this login")
NEEDS_ENCRYPTION = ErrorKind(
    3159, "HY000", "To log in to a follower, use TLS or let the client fetch its RSA key"
)

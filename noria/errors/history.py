"""Errors of reading the past, and of subscriptions."""

from noria.errors import ErrorKind

SUBSCRIBER_TOO_SLOW = ErrorKind(
    1041,
    "HY000",
    "The subscriber is too far behind: over {} MiB of rows have changed since commit {}; "
    "subscribe again without AFTER",
)
SUBSCRIBED_RESULT_TOO_LARGE = ErrorKind(
    1041, "HY000", "The result is over {} MiB, which is too large to subscribe to"
)
SERVER_STOPPING = ErrorKind(1053, "08S01", "Server shutdown in progress")
SUBSCRIBE_IN_TRANSACTION = ErrorKind(
    1192, "HY000", "Can't subscribe in a transaction, or with locked tables"
)
CANNOT_SUBSCRIBE = ErrorKind(1235, "42000", "Can't subscribe to this statement: {}")
FUTURE_COMMIT = ErrorKind(1236, "HY000", "Can't subscribe after commit {}: the last commit is {}")
OTHER_HISTORY = ErrorKind(
    1236,
    "HY000",
    "Can't subscribe after {}: it is not a position in this database's history; "
    "subscribe again without AFTER",
)
SUBSCRIPTION_OUTDATED = ErrorKind(
    1412, "HY000", "A schema change has ended the subscription: {}; subscribe again without AFTER"
)
PAST_UNREADABLE = ErrorKind(
    1412, "HY000", "Table definition has changed: '{}.{}' can't be read as of commit {}, since {}"
)
PAST_DENIED = ErrorKind(
    1142, "42000", "SELECT command denied to user {} for table '{}' as of commit {}"
)
NO_SUCH_TARGET = ErrorKind(1373, "HY000", "Target log not found: '{}' is not a commit's number")
NOT_A_TIME = ErrorKind(1292, "22007", "Incorrect datetime value: '{}'")
LOG_IN_USE = ErrorKind(
    1867,
    "HY000",
    "Commit {} and later ones were not purged: a transaction, noria_as_of or a backup needs them",
)
COLUMNS_NOT_ERASED = ErrorKind(
    1021, "HY000", "The disk is too full to erase the values of dropped columns; purge again"
)

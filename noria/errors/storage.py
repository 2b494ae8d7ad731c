"""Errors of the data directory, the stored tables and the change log."""

from noria.errors import ErrorKind

DIRECTORY_IN_USE = ErrorKind(1015, "HY000", "The data directory '{}' is already in use")
CANNOT_OPEN = ErrorKind(1016, "HY000", "Can't use the data directory '{}': {}")
DISK_FULL = ErrorKind(1021, "HY000", "Disk full in '{}': free some space ({})")
ONLY_RESERVE_LEFT = ErrorKind(
    1021,
    "HY000",
    "Disk full in '{}': free some space, or drop or delete data and then PURGE BINARY LOGS",
)
DISK_FULL_UNTIL_RESTART = ErrorKind(
    1021, "HY000", "Disk full in '{}' during a schema change: free some space, then restart"
)
STORAGE_FAILED = ErrorKind(1030, "HY000", "Storage in '{}' failed: {}")
UNKNOWN_FORMAT = ErrorKind(
    1033, "HY000", "The data directory '{}' is in format {!r}; this version of Noria reads {!r}"
)
DAMAGED = ErrorKind(1034, "HY000", "The data directory '{}' is damaged: {}")
SNAPSHOT_TOO_OLD = ErrorKind(
    1041,
    "HY000",
    "Snapshot too old: the rows of '{}' that have changed since commit {} take over {} MiB; "
    "start a new transaction, or raise noria_statement_memory",
)
COMMIT_NOT_RETAINED = ErrorKind(
    1236, "HY000", "The change log no longer reaches back to {}; its oldest point is commit {}"
)
COMMIT_OUT_OF_ORDER = ErrorKind(1236, "HY000", "Can't replay commit {} after commit {}")
DEFINITION_CHANGED = ErrorKind(
    1412, "HY000", "Table definition has changed, please retry transaction"
)
COMMITS_LOST = ErrorKind(
    1034,
    "HY000",
    "The data directory '{}' is damaged: its WAL (tables/*.log) is spoiled, missing or cut short, "
    "and ends at commit {} of {}. Restore a backup, or delete '{}' to accept the loss",
)

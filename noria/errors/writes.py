"""Errors of transactions, locks, constraints and statements that write."""

from noria.errors import ErrorKind

ROW_MOVED = ErrorKind(
    1032, "HY000", "Can't find record in '{}': a foreign key's cascade has changed its key"
)
NULL_IN_COLUMN = ErrorKind(1048, "23000", "Column '{}' cannot be null")
WRONG_FIELD_TERMINATORS = ErrorKind(1083, "42000", "Field separator argument is wrong: {}")
TABLE_LOCKED_FOR_READING = ErrorKind(
    1099, "HY000", "Table '{}' was locked with a READ lock and can't be updated"
)
TABLE_NOT_LOCKED = ErrorKind(1100, "HY000", "Table '{}' was not locked with LOCK TABLES")
LINE_TOO_LONG = ErrorKind(
    1153,
    "08S01",
    "Line {} of the file is longer than {} bytes; check LINES TERMINATED BY and ENCLOSED BY",
)
TRANSACTION_TOO_BIG = ErrorKind(
    1197, "HY000", "The transaction holds more than {} bytes of changes; commit in smaller batches"
)
LOCK_WAIT_TIMEOUT = ErrorKind(
    1205, "HY000", "Lock wait timeout exceeded; try restarting transaction"
)
DEADLOCK = ErrorKind(
    1213, "40001", "Deadlock found when trying to get lock; try restarting transaction"
)
TOO_FEW_FIELDS = ErrorKind(
    1261, "01000", "Row {} doesn't contain data for all columns: it has none for '{}'"
)
UNSPLIT_ROW = ErrorKind(
    1261,
    "01000",
    "Line {} of the file does not split into {} fields at {!r}. "
    "Check FIELDS TERMINATED BY, or skip a title with IGNORE n LINES",
)
OTHER_LINE_ENDS = ErrorKind(
    1261, "01000", "The file's lines do not end with {!r}. Check LINES TERMINATED BY"
)
OTHER_COLUMN_ORDER = ErrorKind(
    1261,
    "01000",
    "Line {} of the file names the table's columns in another order. End the statement with ({})",
)
UNCLOSED_QUOTE = ErrorKind(
    1261, "01000", "Line {} of the file opens a quoted field that is never closed"
)
TOO_MANY_FIELDS = ErrorKind(
    1262,
    "01000",
    "Row {} was truncated; it contained more data than there were input columns: "
    "it goes on after '{}'",
)
FIELD_MISREAD = ErrorKind(
    1265, "01000", "Data truncated for column '{}' at row {}: '{}' would be stored as {}"
)
NOT_LOADABLE = ErrorKind(1288, "HY000", "The target table {} of the LOAD is not updatable")
WRITE_IN_THE_PAST = ErrorKind(
    1290, "HY000", "noria_as_of is set, so the session cannot write or lock; set it to NULL first"
)
INVALID_FILE_TEXT = ErrorKind(
    1300,
    "HY000",
    "Invalid {} character string in line {} of the file; "
    "save it as UTF-8, or name its encoding with CHARACTER SET",
)
NO_SUCH_SAVEPOINT = ErrorKind(1305, "42000", "SAVEPOINT {} does not exist")
ROW_IS_REFERENCED = ErrorKind(
    1451, "23000", "Cannot delete or update a parent row: a foreign key constraint fails ({})"
)
NO_PARENT_ROW = ErrorKind(
    1452, "23000", "Cannot add or update a child row: a foreign key constraint fails ({})"
)
IDS_EXHAUSTED = ErrorKind(
    1467,
    "HY000",
    "Failed to read auto-increment value from storage engine: column '{}' has no more values",
)
CHARACTERISTICS_IN_TRANSACTION = ErrorKind(
    1568, "25001", "Transaction characteristics can't be changed while a transaction is in progress"
)
TRANSACTION_TOO_OLD = ErrorKind(
    1613, "XA106", "The transaction was rolled back, because it was open for more than {} seconds"
)
KEY_UPDATED_UNDER_TWO_NAMES = ErrorKind(
    1706,
    "HY000",
    "Primary key/partition key update is not allowed since the table is updated both as "
    "'{}' and '{}'.",
)
READ_ONLY_TRANSACTION = ErrorKind(
    1792, "25006", "Cannot execute statement in a READ ONLY transaction."
)
CASCADE_TOO_DEEP = ErrorKind(
    3008, "HY000", "Foreign key cascade delete/update exceeds max depth of {}."
)
LOCK_NOT_FREE = ErrorKind(
    3572,
    "HY000",
    "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set.",
)
VIEW_CHECK_FAILED = ErrorKind(1369, "HY000", "CHECK OPTION failed '{}'")
NO_DEFAULT_BEHIND_VIEW = ErrorKind(
    1423, "HY000", "Field of view '{}' underlying table doesn't have a default value"
)
REPLACE_OUTSIDE_VIEW = ErrorKind(
    3059,
    "HY000",
    "REPLACE cannot be executed as it requires deleting rows that are not in the view",
)
CHECK_VIOLATED = ErrorKind(3819, "HY000", "Check constraint '{}' is violated.")
LOCAL_FILES_DISABLED = ErrorKind(
    3948,
    "42000",
    "Loading local data is disabled; this must be enabled on both the client and server sides",
)
UNSAFE_UPDATE = ErrorKind(
    1175,
    "HY000",
    "You are using safe update mode and you tried to update a table without a WHERE that uses a KEY"
    " column.",
)
CONFLICTING_READ_LOCK = ErrorKind(
    1223, "HY000", "Can't execute the query because you have a conflicting read lock"
)
ID_IS_RESERVED = ErrorKind(
    1869, "HY000", "Auto-increment value in UPDATE conflicts with internally generated values"
)
TABLES_ARE_LOCKED = ErrorKind(
    1192, "HY000", "Can't execute the given command because you have active locked tables"
)

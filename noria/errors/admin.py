"""Errors of variables, accounts and the statements that administer a server."""

from noria.errors import ErrorKind

DATABASE_DENIED = ErrorKind(1044, "42000", "Access denied for user {} to database '{}'")
UNKNOWN_THREAD = ErrorKind(1094, "HY000", "Unknown thread id: {}")
NOT_THREAD_OWNER = ErrorKind(1095, "HY000", "You are not owner of thread {}")
NO_SUCH_GRANT = ErrorKind(
    1141, "42000", "There is no such grant defined for user '{}' on host '{}'"
)
TABLE_DENIED = ErrorKind(1142, "42000", "{} command denied to user {} for table '{}'")
NOT_A_TABLE_PRIVILEGE = ErrorKind(1144, "42000", "{} cannot be granted on a table")
NO_SUCH_TABLE_GRANT = ErrorKind(
    1147, "42000", "There is no such grant defined for user '{}' on host '{}' on table '{}'"
)
UNKNOWN_VARIABLE = ErrorKind(1193, "HY000", "Unknown system variable '{}'")
NOT_A_DATABASE_PRIVILEGE = ErrorKind(
    1221, "HY000", "Incorrect usage of DB GRANT and GLOBAL PRIVILEGES"
)
PRIVILEGE_NEEDED = ErrorKind(
    1227,
    "42000",
    "Access denied; you need (at least one of) the {} privilege(s) for this operation",
)
SESSION_VARIABLE = ErrorKind(
    1228, "HY000", "Variable '{}' is a SESSION variable and can't be used with SET GLOBAL"
)
GLOBAL_VARIABLE = ErrorKind(
    1229, "HY000", "Variable '{}' is a GLOBAL variable and should be set with SET GLOBAL"
)
WRONG_VARIABLE_VALUE = ErrorKind(1231, "42000", "Variable '{}' can't be set to the value of '{}'")
NO_SUCH_COMMIT = ErrorKind(
    1231, "42000", "Variable 'noria_as_of' can't be set to the value of '{}': the last commit is {}"
)
WRONG_VARIABLE_TYPE = ErrorKind(1232, "42000", "Incorrect argument type to variable '{}'")
WRONG_VARIABLE_KIND = ErrorKind(1238, "HY000", "Variable '{}' is a {} variable")
UNKNOWN_STATEMENT = ErrorKind(1243, "HY000", "Unknown prepared statement handler ({}) given to {}")
CANNOT_BE_PREPARED = ErrorKind(
    1295, "HY000", "This command is not supported in the prepared statement protocol yet"
)
VIEW_NOT_EXPLAINED = ErrorKind(1345, "HY000", "EXPLAIN needs SELECT on the tables behind a view")
NOT_A_VIEW = ErrorKind(1347, "HY000", "'{}.{}' is not VIEW")
ACCOUNT_OPERATION_FAILED = ErrorKind(1396, "HY000", "Operation {} failed for {}")
GRANT_CREATES_NO_ACCOUNT = ErrorKind(
    1410, "42000", "You are not allowed to create a user with GRANT"
)
NO_SUCH_DEFINER = ErrorKind(1449, "HY000", "The user specified as a definer ({}) does not exist")
TOO_MANY_PREPARED = ErrorKind(
    1461,
    "42000",
    "Can't create more than max_prepared_stmt_count statements (current value: {})",
)
NAME_TOO_LONG = ErrorKind(
    1470, "HY000", "String '{}' is too long for {} (should be no longer than {})"
)
UNKNOWN_PLUGIN = ErrorKind(1524, "HY000", "Plugin '{}' is not loaded")
VARIABLE_IN_TRANSACTION = ErrorKind(
    1766, "HY000", "The system variable {} cannot be set when there is an ongoing transaction."
)
WRONG_LOCK_NAME = ErrorKind(3057, "42000", "Incorrect user-level lock name '{}'.")
NAMED_LOCK_DEADLOCK = ErrorKind(
    3058,
    "HY000",
    "Deadlock found when trying to get user-level lock; "
    "try rolling back transaction/releasing locks and restarting lock acquisition.",
)
WRONG_CURRENT_PASSWORD = ErrorKind(
    3891,
    "HY000",
    "Incorrect current password. Specify the correct password which has to be replaced.",
)
NO_BINARY_LOG = ErrorKind(1381, "HY000", "You are not using binary logging")

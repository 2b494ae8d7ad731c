"""Errors of triggers, stored procedures and stored functions."""

from collections.abc import Mapping

from noria.errors import ErrorKind, SqlError


class ProgramError(SqlError):
    """Raised by SIGNAL, or by a statement inside a stored program. IGNORE does not excuse it."""

    items: Mapping[str, str] = {}
    """What SIGNAL has set besides the code and the message, such as TABLE_NAME."""


TEMPORARY_TABLE_IN_USE = ErrorKind(1137, "HY000", "Can't reopen table: '{}'")
NO_ROUTINE_GRANT = ErrorKind(
    1403, "42000", "There is no such grant defined for user '{}' on host '{}' on routine '{}'"
)
NESTED_DEFINITION = ErrorKind(1303, "2F003", "Can't create a {} from within another stored routine")
ROUTINE_EXISTS = ErrorKind(1304, "42000", "{} {} already exists")
NO_SUCH_ROUTINE = ErrorKind(1305, "42000", "{} {} does not exist")
NO_SUCH_LABEL = ErrorKind(1308, "42000", "{} with no matching label: {}")
LABEL_REDEFINED = ErrorKind(1309, "42000", "Redefining label {}")
LABEL_MISMATCH = ErrorKind(1310, "42000", "End-label {} without match")
RETURN_OUTSIDE_FUNCTION = ErrorKind(1313, "42000", "RETURN is only allowed in a FUNCTION")
NOT_IN_PROGRAMS = ErrorKind(1314, "0A000", "{} is not allowed in stored procedures")
ARGUMENT_COUNT = ErrorKind(
    1318, "42000", "Incorrect number of arguments for {} {}; expected {}, got {}"
)
NO_SUCH_CONDITION = ErrorKind(1319, "42000", "Undefined CONDITION: {}")
NO_RETURN = ErrorKind(1320, "42000", "No RETURN found in FUNCTION {}")
ENDED_WITHOUT_RETURN = ErrorKind(1321, "2F005", "FUNCTION {} ended without RETURN")
CURSOR_WITH_INTO = ErrorKind(1323, "42000", "Cursor SELECT must not have INTO")
NO_SUCH_CURSOR = ErrorKind(1324, "42000", "Undefined CURSOR: {}")
CURSOR_IS_OPEN = ErrorKind(1325, "24000", "Cursor is already open")
CURSOR_NOT_OPEN = ErrorKind(1326, "24000", "Cursor is not open")
UNDECLARED_VARIABLE = ErrorKind(1327, "42000", "Undeclared variable: {}")
FETCH_COUNT = ErrorKind(1328, "HY000", "Incorrect number of FETCH variables")
DUPLICATE_PARAMETER = ErrorKind(1330, "42000", "Duplicate parameter: {}")
DUPLICATE_VARIABLE = ErrorKind(1331, "42000", "Duplicate variable: {}")
DUPLICATE_CONDITION = ErrorKind(1332, "42000", "Duplicate condition: {}")
DUPLICATE_CURSOR = ErrorKind(1333, "42000", "Duplicate cursor: {}")
NOT_IN_FUNCTIONS = ErrorKind(1336, "0A000", "{} is not allowed in stored function or trigger")
VARIABLE_AFTER_CURSOR = ErrorKind(
    1337, "42000", "Variable or condition declaration after cursor or handler declaration"
)
CURSOR_AFTER_HANDLER = ErrorKind(1338, "42000", "Cursor declaration after handler declaration")
CASE_NOT_FOUND = ErrorKind(1339, "20000", "Case not found for CASE statement")
NESTED_DROP = ErrorKind(
    1357, "HY000", "Can't drop or alter a {} from within another stored routine"
)
TRIGGER_EXISTS = ErrorKind(1359, "HY000", "Trigger already exists")
NO_SUCH_TRIGGER = ErrorKind(1360, "HY000", "Trigger does not exist")
TRIGGER_ON_TEMPORARY = ErrorKind(1361, "HY000", "Trigger's '{}' is view or temporary table")
ROW_IS_READ_ONLY = ErrorKind(1362, "HY000", "Updating of {} row is not allowed in {}trigger")
NO_SUCH_ROW = ErrorKind(1363, "HY000", "There is no {} row in on {} trigger")
ROUTINE_DENIED = ErrorKind(1370, "42000", "{} command denied to user {} for routine '{}.{}'")
BAD_SQLSTATE = ErrorKind(1407, "42000", "Bad SQLSTATE: '{}'")
DUPLICATE_HANDLER = ErrorKind(1413, "42000", "Duplicate handler declared in the same block")
NOT_A_VARIABLE = ErrorKind(
    1414,
    "42000",
    "OUT or INOUT argument {} for routine {} is not a variable "
    "or NEW pseudo-variable in BEFORE trigger",
)
RESULT_SET_IN_FUNCTION = ErrorKind(1415, "0A000", "Not allowed to return a result set from a {}")
COMMIT_IN_FUNCTION = ErrorKind(
    1422, "HY000", "Explicit or implicit commit is not allowed in stored function or trigger."
)
RECURSIVE_FUNCTION = ErrorKind(
    1424, "HY000", "Recursive stored functions and triggers are not allowed."
)
TRIGGER_IN_WRONG_SCHEMA = ErrorKind(1435, "HY000", "Trigger in wrong schema")
NESTED_TOO_DEEP = ErrorKind(1436, "HY000", "Stored programs are nested more than {} deep")
TABLE_IN_USE = ErrorKind(
    1442,
    "HY000",
    "Can't update table '{}' in stored function/trigger because it is already used by statement "
    "which invoked this stored function/trigger.",
)
AUTOCOMMIT_IN_FUNCTION = ErrorKind(
    1445, "HY000", "Not allowed to set autocommit from a stored function or trigger"
)
RECURSION_LIMIT = ErrorKind(
    1456,
    "HY000",
    "Recursive limit {} (as set by the max_sp_recursion_depth variable) "
    "was exceeded for routine {}",
)
WRONG_ROUTINE_NAME = ErrorKind(1458, "42000", "Incorrect routine name '{}'")
WRONG_CONDITION_VALUE = ErrorKind(1525, "HY000", "Incorrect CONDITION value: '{}'")
NAME_OF_NATIVE_FUNCTION = ErrorKind(
    1585, "HY000", "This function '{}' has the same name as a native function"
)
DUPLICATE_SIGNAL_ITEM = ErrorKind(1641, "42000", "Duplicate condition information item '{}'")
SIGNAL_WARNING = ErrorKind(1642, "01000", "Unhandled user-defined warning condition")
SIGNAL_NOT_FOUND = ErrorKind(1643, "02000", "Unhandled user-defined not found condition")
SIGNAL_EXCEPTION = ErrorKind(1644, "HY000", "Unhandled user-defined exception condition")
RESIGNAL_WITHOUT_HANDLER = ErrorKind(1645, "0K000", "RESIGNAL when handler not active")
SIGNAL_NEEDS_SQLSTATE = ErrorKind(
    1646, "HY000", "SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE"
)
SIGNAL_ITEM_TOO_LONG = ErrorKind(1648, "HY000", "Data too long for condition item '{}'")
LIMIT_NOT_INTEGER = ErrorKind(
    1691, "HY000", "A variable of a non-integer based type in LIMIT clause"
)
BAD_CONDITION_NUMBER = ErrorKind(1758, "35000", "Invalid condition number")
STACKED_WITHOUT_HANDLER = ErrorKind(
    3004, "0Z002", "GET STACKED DIAGNOSTICS when handler not active"
)
NO_TRIGGER_TO_FOLLOW = ErrorKind(
    3011,
    "HY000",
    "Referenced trigger '{}' for the given action time and event type does not exist.",
)

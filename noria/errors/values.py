"""The errors of types, conversions and operators."""

from noria.errors import ErrorKind

WRONG_COLUMN_SPECIFIER = ErrorKind(1063, "42000", "Incorrect column specifier for column '{}'")
LENGTH_TOO_BIG = ErrorKind(
    1074, "42000", "Column length too big for column '{}' (max = {}); use BLOB or TEXT instead"
)
TOO_MANY_SET_MEMBERS = ErrorKind(1097, "HY000", "Too many strings for column {} and SET")
UNKNOWN_CHARSET = ErrorKind(1115, "42000", "Unknown character set: '{}'")
SUBQUERY_HAS_MANY_ROWS = ErrorKind(1242, "21000", "Subquery returns more than 1 row")
COLLATION_MISMATCH = ErrorKind(1253, "42000", "COLLATION '{}' is not valid for CHARACTER SET '{}'")
COLUMN_OUT_OF_RANGE = ErrorKind(1264, "22003", "Out of range value for column '{}' at row {}")
DATA_TRUNCATED = ErrorKind(1265, "01000", "Data truncated for column '{}' at row {}")
MIXED_COLLATIONS = ErrorKind(
    1267, "HY000", "Illegal mix of collations ({},{}) and ({},{}) for operation '{}'"
)
THREE_MIXED_COLLATIONS = ErrorKind(
    1270, "HY000", "Illegal mix of collations ({},{}), ({},{}), ({},{}) for operation '{}'"
)
MANY_MIXED_COLLATIONS = ErrorKind(1271, "HY000", "Illegal mix of collations for operation '{}'")
UNKNOWN_COLLATION = ErrorKind(1273, "HY000", "Unknown collation: '{}'")
DUPLICATE_MEMBER = ErrorKind(1291, "HY000", "Column '{}' has duplicated value '{}' in {}")
TRUNCATED_VALUE = ErrorKind(1292, "22007", "Truncated incorrect {} value: '{}'")
INCORRECT_TEMPORAL = ErrorKind(1292, "22007", "Incorrect {} value: '{}' for column '{}' at row {}")
NO_SUCH_FUNCTION = ErrorKind(1305, "42000", "FUNCTION {} does not exist")
DIVISION_BY_ZERO = ErrorKind(1365, "22012", "Division by 0")
INCORRECT_COLUMN_VALUE = ErrorKind(
    1366, "HY000", "Incorrect {} value: '{}' for column '{}' at row {}"
)
ILLEGAL_VALUE = ErrorKind(1367, "22007", "Illegal {} '{}' value found during parsing")
DATA_TOO_LONG = ErrorKind(1406, "22001", "Data too long for column '{}' at row {}")
SCALE_TOO_BIG = ErrorKind(
    1425, "42000", "Too big scale {} specified for column '{}'. Maximum is {}."
)
PRECISION_TOO_BIG = ErrorKind(
    1426, "42000", "Too-big precision {} specified for '{}'. Maximum is {}."
)
SCALE_ABOVE_PRECISION = ErrorKind(
    1427, "42000", "For float(M,D), double(M,D) or decimal(M,D), M must be >= D (column '{}')."
)
WIDTH_TOO_BIG = ErrorKind(1439, "42000", "Display width out of range for column '{}' (max = {})")
INCORRECT_VALUE = ErrorKind(1525, "HY000", "Incorrect {} value: '{}'")
WRONG_ARGUMENT_COUNT = ErrorKind(
    1582, "42000", "Incorrect parameter count in the call to native function '{}'"
)
VALUE_OUT_OF_RANGE = ErrorKind(1690, "22003", "{} value is out of range in '{}'")
INVALID_YEAR_WIDTH = ErrorKind(1818, "HY000", "Supports only YEAR or YEAR(4) column.")
INVALID_SIZE = ErrorKind(3013, "HY000", "Invalid size for column '{}'.")
UNEQUAL_BIT_OPERANDS = ErrorKind(
    3513, "HY000", "Binary operands of bitwise operators must be of equal length"
)
GROUP_CONCAT_CUT = ErrorKind(1260, "HY000", "Row {} was cut by GROUP_CONCAT()")
SIGN_CHANGED = ErrorKind(1105, "HY000", "Cast to {} converted {} integer to its {} complement")
NOT_A_TEMPORAL = ErrorKind(1292, "22007", "Incorrect {} value: '{}'")
RESULT_TOO_LONG = ErrorKind(
    1301, "HY000", "Result of {}() was larger than max_allowed_packet ({}) - truncated"
)
STRING_NOT_CONVERTIBLE = ErrorKind(3854, "HY000", "Cannot convert string '{}' from {} to {}")
JSON_NOT_CONVERTIBLE = ErrorKind(3156, "22018", "Invalid JSON value for CAST to {}")

"""The errors of the function library, JSON and window functions."""

from noria.errors import ErrorKind

UNKNOWN_TIME_ZONE = ErrorKind(1298, "HY000", "Unknown or incorrect time zone: '{}'")
WRONG_VALUE_FOR_FUNCTION = ErrorKind(1411, "HY000", "Incorrect {} value: '{}' for function {}")
DATETIME_OVERFLOW = ErrorKind(1441, "22008", "Datetime function: {} field overflow")
WRONG_PARAMETERS = ErrorKind(
    1583, "42000", "Incorrect parameters in the call to native function '{}'"
)
UNCOMPRESSED_TOO_LONG = ErrorKind(
    1256,
    "HY000",
    "Uncompressed data size too large; the maximum size is {} "
    "(probably, length of uncompressed data was corrupted)",
)
CORRUPT_COMPRESSED = ErrorKind(1259, "HY000", "ZLIB: Input data corrupted")
BAD_LOGARITHM = ErrorKind(3020, "2201E", "Invalid argument for logarithm")
UNKNOWN_LOCALE = ErrorKind(1649, "HY000", "Unknown locale: '{}'")

INVALID_JSON = ErrorKind(
    3140, "22032", "Invalid JSON text: \"{}\" at position {} in value for column '{}'."
)
INVALID_JSON_ARGUMENT = ErrorKind(
    3141, "22032", 'Invalid JSON text in argument {} to function {}: "{}" at position {}.'
)
INVALID_JSON_PATH = ErrorKind(
    3143, "42000", "Invalid JSON path expression. The error is around character position {}."
)
BINARY_JSON = ErrorKind(
    3144, "22032", "Cannot create a JSON value from a string with CHARACTER SET 'binary'."
)
NOT_JSON_ARGUMENT = ErrorKind(
    3146,
    "22032",
    "Invalid data type for JSON data in argument {} to function {}; "
    "a JSON string or JSON type is required.",
)
JSON_PATH_WILDCARD = ErrorKind(
    3149,
    "42000",
    "In this situation, path expressions may not contain the * and ** tokens or an array range.",
)
JSON_PATH_IS_ROOT = ErrorKind(
    3153, "42000", "The path expression '$' is not allowed in this context."
)
ONE_OR_ALL = ErrorKind(
    3154, "42000", "The oneOrAll argument to {} may take these values: 'one' or 'all'."
)
JSON_TOO_DEEP = ErrorKind(3157, "22032", "The JSON document exceeds the maximum depth of 100.")
JSON_NULL_KEY = ErrorKind(3158, "22032", "JSON documents may not contain NULL member names.")
JSON_PATH_NOT_CELL = ErrorKind(
    3165, "42000", "A path expression is not a path to a cell in an array."
)
JSON_TABLE_MISSING = ErrorKind(3665, "22035", "Missing value for JSON_TABLE column '{}'")
JSON_TABLE_NOT_SCALAR = ErrorKind(
    3666, "2203F", "Can't store an array or an object in the scalar JSON_TABLE column '{}'"
)
JSON_VALUE_MISSING = ErrorKind(3966, "22035", "No value was found by '{}' on the specified path.")
JSON_VALUE_MULTIPLE = ErrorKind(
    3967, "22034", "More than one value was found by '{}' on the specified path."
)

FRAME_ILLEGAL = ErrorKind(
    3586, "HY000", "Window '{}': frame start or end is negative, NULL or of non-integral type"
)
RANGE_FRAME_ORDER = ErrorKind(
    3587,
    "HY000",
    "Window '{}' with RANGE N PRECEDING/FOLLOWING frame requires exactly one ORDER BY "
    "expression, of numeric or temporal type",
)
RANGE_FRAME_TEMPORAL = ErrorKind(
    3588,
    "HY000",
    "Window '{}' with RANGE frame has ORDER BY expression of datetime type. "
    "Only INTERVAL bound value allowed.",
)
RANGE_FRAME_NUMERIC = ErrorKind(
    3589,
    "HY000",
    "Window '{}' with RANGE frame has ORDER BY expression of numeric type, "
    "INTERVAL bound value not allowed.",
)

REGEXP_ARGUMENT = ErrorKind(3685, "HY000", "Illegal argument to a regular expression.")
REGEXP_INDEX = ErrorKind(3686, "HY000", "Index out of bounds in regular expression search.")
REGEXP_SYNTAX = ErrorKind(3688, "HY000", "Syntax error in regular expression: {}.")
REGEXP_PARENTHESES = ErrorKind(3691, "HY000", "Mismatched parenthesis in regular expression.")
REGEXP_BRACKET = ErrorKind(
    3696, "HY000", "The regular expression contains an unclosed bracket expression."
)
REGEXP_TIMEOUT = ErrorKind(3699, "HY000", "Timeout exceeded in regular expression match.")
REGEXP_TOO_BIG = ErrorKind(
    3700, "HY000", "The regular expression pattern exceeds limits on size or complexity."
)
REGEXP_FLAG = ErrorKind(3900, "HY000", "Invalid match mode flag in regular expression.")
REGEXP_GROUP_NAME = ErrorKind(3887, "HY000", "A capture group has an invalid name.")
OPTION_IGNORED = ErrorKind(1618, "HY000", "<{}> option ignored")
AES_SHORT_VECTOR = ErrorKind(
    1882,
    "HY000",
    "The initialization vector supplied to {} is too short. Must be at least {} bytes long",
)
AES_UNKNOWN_KDF = ErrorKind(
    3235, "HY000", "KDF method name is not valid. Please use hkdf or pbkdf2_hmac"
)
AES_BAD_ITERATIONS = ErrorKind(
    3236, "HY000", "For KDF method pbkdf2_hmac iterations must be from 1000 to 65535"
)

"""The errors of schema statements."""

from noria.errors import ErrorKind

DATABASE_EXISTS = ErrorKind(1007, "HY000", "Can't create database '{}'; database exists")
NO_DATABASE_TO_DROP = ErrorKind(1008, "HY000", "Can't drop database '{}'; database doesn't exist")
SYSTEM_DATABASE = ErrorKind(3552, "HY000", "Access to system schema '{}' is rejected.")
TABLE_EXISTS = ErrorKind(1050, "42S01", "Table '{}' already exists")
IDENTIFIER_TOO_LONG = ErrorKind(1059, "42000", "Identifier name '{}' is too long")
DUPLICATE_KEY_NAME = ErrorKind(1061, "42000", "Duplicate key name '{}'")
INVALID_DEFAULT = ErrorKind(1067, "42000", "Invalid default value for '{}'")
SECOND_PRIMARY_KEY = ErrorKind(1068, "42000", "Multiple primary key defined")
TOO_MANY_KEYS = ErrorKind(1069, "42000", "Too many keys specified; max {} keys allowed")
TOO_MANY_KEY_PARTS = ErrorKind(1070, "42000", "Too many key parts specified; max {} parts allowed")
KEY_TOO_LONG = ErrorKind(1071, "42000", "Specified key was too long; max key length is {} bytes")
UNKNOWN_KEY_COLUMN = ErrorKind(1072, "42000", "Key column '{}' doesn't exist in table")
WRONG_AUTO_INCREMENT = ErrorKind(
    1075,
    "42000",
    "Incorrect table definition; there can be only one auto column and it must be defined as a key",
)
WRONG_PREFIX = ErrorKind(
    1089,
    "HY000",
    "Incorrect prefix key; '{}' isn't a string, or the used length is longer than the column",
)
ALL_COLUMNS_DROPPED = ErrorKind(
    1090, "42000", "You can't delete all columns with ALTER TABLE; use DROP TABLE instead"
)
NOTHING_TO_DROP = ErrorKind(1091, "42000", "Can't DROP '{}'; check that column/key exists")
LONG_COLUMN_DEFAULT = ErrorKind(
    1101, "42000", "BLOB, TEXT, GEOMETRY or JSON column '{}' can't have a default value"
)
WRONG_DATABASE_NAME = ErrorKind(1102, "42000", "Incorrect database name '{}'")
WRONG_TABLE_NAME = ErrorKind(1103, "42000", "Incorrect table name '{}'")
TOO_MANY_COLUMNS = ErrorKind(1117, "42000", "Too many columns; max {} columns allowed")
TOO_MANY_CLAUSES = ErrorKind(
    1117, "42000", "Too many columns, keys and constraints; max {} allowed in one statement"
)
NULL_IN_ROWS = ErrorKind(1138, "22004", "Invalid use of NULL value in column '{}'")
WRONG_COLUMN_NAME = ErrorKind(1166, "42000", "Incorrect column name '{}'")
PREFIX_NEEDED = ErrorKind(
    1170, "42000", "BLOB/TEXT column '{}' used in key specification without a key length"
)
NULL_IN_PRIMARY_KEY = ErrorKind(
    1171,
    "42000",
    "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead",
)
WRONG_FOREIGN_KEY_COLUMN = ErrorKind(1215, "HY000", "Cannot add foreign key constraint: {}")
UNEQUAL_FOREIGN_KEY = ErrorKind(
    1239,
    "42000",
    "Incorrect foreign key definition for '{}': Key reference and table reference don't match",
)
COLUMN_CONVERTED = ErrorKind(1246, "HY000", "Converting column '{}' from {} to {}")
OTHER_ENGINE = ErrorKind(1266, "HY000", "Using storage engine InnoDB for table '{}'")
WRONG_INDEX_NAME = ErrorKind(1280, "42000", "Incorrect index name '{}'")
UNKNOWN_ENGINE = ErrorKind(1286, "42000", "Unknown storage engine '{}'")
INVALID_ON_UPDATE = ErrorKind(1294, "HY000", "Invalid ON UPDATE clause for '{}' column")
WRONG_OBJECT = ErrorKind(1347, "HY000", "'{}.{}' is not {}")
VIEW_CLAUSE = ErrorKind(1350, "HY000", "View's SELECT contains a '{}' clause")
VIEW_CANNOT_CHECK = ErrorKind(1368, "HY000", "CHECK OPTION on non-updatable view '{}.{}'")
VIEW_OF_TEMPORARY_TABLE = ErrorKind(1352, "HY000", "View's SELECT refers to a temporary table '{}'")
TEMPORARY_FULLTEXT = ErrorKind(1796, "HY000", "Cannot create FULLTEXT index on a temporary table")
TEMPORARY_FOREIGN_KEY = ErrorKind(
    1215, "HY000", "Cannot add foreign key constraint to a temporary table"
)
VIEW_VARIABLE = ErrorKind(1351, "HY000", "View's SELECT contains a variable or parameter")
VIEW_COLUMN_COUNT = ErrorKind(
    1353, "HY000", "The view's SELECT list and column names list have different column counts"
)
EMPTY_PREFIX = ErrorKind(1391, "HY000", "Key part '{}' length cannot be 0")
VIEW_CHANGES_DATABASE = ErrorKind(
    1450, "HY000", "Changing schema from '{}' to '{}' is not allowed."
)
INDEX_NEEDED = ErrorKind(
    1553, "HY000", "Cannot drop index '{}': needed in a foreign key constraint"
)
TRUNCATING_A_PARENT = ErrorKind(
    1701,
    "42000",
    "Cannot truncate a table referenced in a foreign key constraint (`{}`.`{}`, CONSTRAINT `{}`)",
)
NO_PARENT_INDEX = ErrorKind(
    1822,
    "HY000",
    "Failed to add the foreign key constraint. "
    "Missing index for constraint '{}' in the referenced table '{}'",
)
NO_PARENT_TABLE = ErrorKind(1824, "HY000", "Failed to open the referenced table '{}'")
DUPLICATE_FOREIGN_KEY = ErrorKind(1826, "HY000", "Duplicate foreign key constraint name '{}'")
CHILD_COLUMN_NEEDED = ErrorKind(
    1828, "HY000", "Cannot drop column '{}': needed in a foreign key constraint '{}'"
)
PARENT_COLUMN_NEEDED = ErrorKind(
    1829, "HY000", "Cannot drop column '{}': needed in a foreign key constraint '{}' of table '{}'"
)
SET_NULL_ON_NOT_NULL = ErrorKind(
    1830,
    "HY000",
    "Column '{}' cannot be NOT NULL: needed in a foreign key constraint '{}' SET NULL",
)
GENERATED_FUNCTION = ErrorKind(
    3763, "HY000", "Expression of generated column '{}' contains a disallowed function."
)
GENERATED_FORWARD = ErrorKind(
    3107, "HY000", "Generated column can refer only to generated columns defined prior to it."
)
GENERATED_DEPENDENCY = ErrorKind(3108, "HY000", "Column '{}' has a generated column dependency.")
GENERATED_AUTO_INCREMENT = ErrorKind(
    3109, "HY000", "Generated column '{}' cannot refer to auto-increment column."
)
INDEXED_AUTO_INCREMENT = ErrorKind(
    3754, "HY000", "A functional index cannot refer to an auto-increment column."
)
EXPRESSION_IN_PRIMARY_KEY = ErrorKind(3756, "HY000", "The primary key cannot be a functional index")
INDEXED_EXPRESSION_TYPE = ErrorKind(
    3757, "HY000", "Cannot create a functional index on an expression of type {}. Use CAST."
)
INDEXED_EXPRESSION_VARIES = ErrorKind(
    3758, "HY000", "Expression of functional index contains a disallowed function."
)
INDEXED_EXPRESSION_IS_COLUMN = ErrorKind(
    3762, "HY000", "Functional index on a column is not allowed. Use a regular index instead."
)
INDEX_DEPENDENCY = ErrorKind(
    3837, "HY000", "Column '{}' has a functional index dependency and cannot be dropped."
)
JSON_KEY = ErrorKind(
    3152,
    "42000",
    "JSON column '{}' supports indexing only via generated columns on a specified JSON path.",
)
INVISIBLE_PRIMARY_KEY = ErrorKind(3522, "HY000", "A primary key index cannot be invisible")
DROPPING_A_PARENT = ErrorKind(
    3730,
    "HY000",
    "Cannot drop table '{}' referenced by a foreign key constraint '{}' on table '{}'.",
)
NO_PARENT_COLUMN = ErrorKind(
    3734,
    "HY000",
    "Failed to add the foreign key constraint. "
    "Missing column '{}' for constraint '{}' in the referenced table '{}'",
)
DEFAULT_FORWARD = ErrorKind(
    3767,
    "HY000",
    "Default value expression of column '{}' cannot refer to a column defined after it "
    "if that column is a generated column or has an expression as default value.",
)
DEFAULT_AUTO_INCREMENT = ErrorKind(
    3768,
    "HY000",
    "Default value expression of column '{}' cannot refer to an auto-increment column.",
)
DEFAULT_STORED_FUNCTION = ErrorKind(
    3770, "HY000", "Default value expression of column '{}' contains a disallowed function."
)
DEFAULT_FUNCTION = ErrorKind(
    3769, "HY000", "Default value expression of column '{}' contains a disallowed function."
)
INCOMPATIBLE_FOREIGN_KEY = ErrorKind(
    3780,
    "HY000",
    "Referencing column '{}' and referenced column '{}' in foreign key constraint '{}' "
    "are incompatible.",
)
CHECK_OF_OTHER_COLUMN = ErrorKind(
    3813, "HY000", "Column check constraint '{}' references other column."
)
CHECK_FUNCTION = ErrorKind(
    3814, "HY000", "An expression of a check constraint '{}' contains disallowed function."
)
CHECK_AUTO_INCREMENT = ErrorKind(
    3818, "HY000", "Check constraint '{}' cannot refer to an auto-increment column."
)
CHECK_UNKNOWN_COLUMN = ErrorKind(
    3820, "HY000", "Check constraint '{}' refers to a non-existing column: {}"
)
UNKNOWN_CHECK = ErrorKind(3821, "HY000", "Check constraint '{}' is not found in the table.")
DUPLICATE_CHECK = ErrorKind(3822, "HY000", "Duplicate check constraint name '{}'.")
DEFAULT_DEPENDENCY = ErrorKind(
    3837, "HY000", "Column '{}' has a default value expression dependency and cannot be dropped."
)
AMBIGUOUS_CONSTRAINT = ErrorKind(
    3939,
    "HY000",
    "Table has multiple constraints with the name '{}'. Use constraint specific 'DROP' clause.",
)
UNKNOWN_CONSTRAINT = ErrorKind(3940, "HY000", "Constraint '{}' does not exist.")
CHECK_DEPENDENCY = ErrorKind(
    3959, "HY000", "Check constraint '{}' uses column '{}', hence column cannot be dropped."
)
NO_VISIBLE_COLUMN = ErrorKind(4028, "HY000", "A table must have at least one visible column.")
NULL_IN_SPATIAL_INDEX = ErrorKind(1252, "42000", "All parts of a SPATIAL index must be NOT NULL")
WRONG_FULLTEXT_COLUMN = ErrorKind(1283, "HY000", "Column '{}' cannot be part of FULLTEXT index")
WRONG_SPATIAL_COLUMN = ErrorKind(
    1687, "42000", "A SPATIAL index may only contain a geometrical type column"
)
FULLTEXT_VIRTUAL_COLUMN = ErrorKind(
    3106, "HY000", "A FULLTEXT index is not supported on a virtual generated column."
)
UNIQUE_SPATIAL_INDEX = ErrorKind(
    3728, "HY000", "Spatial indexes can't be primary or unique indexes."
)
FULLTEXT_EXPRESSION = ErrorKind(3759, "HY000", "Fulltext functional index is not supported.")

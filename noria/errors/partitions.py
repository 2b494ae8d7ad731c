"""The errors of partitioned tables."""

from noria.errors import ErrorKind

GEOMETRY_IN_PARTITIONS = ErrorKind(
    1178, "42000", "A partitioned table can't have a GEOMETRY column"
)
FULLTEXT_IN_PARTITIONS = ErrorKind(1214, "HY000", "A partitioned table can't have a FULLTEXT index")
VALUES_NEEDED = ErrorKind(1064, "42000", "{} PARTITIONING requires VALUES for each partition")
MAXVALUE_IN_LIST = ErrorKind(1064, "42000", "Cannot use MAXVALUE as value in VALUES IN")
VALUES_OF_OTHER_METHOD = ErrorKind(
    1480, "HY000", "Only {} PARTITIONING can use these VALUES in partition definition"
)
MAXVALUE_NOT_LAST = ErrorKind(
    1481, "HY000", "MAXVALUE can only be used in last partition definition"
)
UNSTABLE_PARTITION_FUNCTION = ErrorKind(
    1486,
    "HY000",
    "Constant, random or timezone-dependent expressions in partitioning function are not allowed",
)
VALUE_NOT_CONSTANT = ErrorKind(1487, "HY000", "Expression in RANGE/LIST VALUES must be constant")
UNKNOWN_PARTITION_COLUMN = ErrorKind(
    1488, "HY000", "Field in list of fields for partition function not found in table"
)
PARTITION_FUNCTION_TYPE = ErrorKind(1491, "HY000", "The PARTITION function returns the wrong type")
DEFINITIONS_NEEDED = ErrorKind(1492, "HY000", "For {} partitions each partition must be defined")
RANGES_NOT_INCREASING = ErrorKind(
    1493, "HY000", "VALUES LESS THAN value must be strictly increasing for each partition"
)
VALUE_LISTED_TWICE = ErrorKind(
    1495, "HY000", "Multiple definition of same constant in list partitioning"
)
TOO_MANY_PARTITIONS = ErrorKind(1499, "HY000", "Too many partitions were defined; max {} allowed")
WRONG_SUBPARTITIONING = ErrorKind(
    1500,
    "HY000",
    "It is only possible to mix RANGE/LIST partitioning with HASH/KEY partitioning "
    "for subpartitioning",
)
LONG_PARTITION_COLUMN = ErrorKind(
    1502, "HY000", "A BLOB field is not allowed in partition function"
)
KEY_LACKS_PARTITION_COLUMN = ErrorKind(
    1503,
    "HY000",
    "A {} must include all columns in the table's partitioning function "
    "(prefixed columns are not considered).",
)
NO_PARTITIONS = ErrorKind(1504, "HY000", "Number of partitions = 0 is not an allowed value")
NOT_PARTITIONED = ErrorKind(
    1505, "HY000", "Partition management on a not partitioned table is not possible"
)
FOREIGN_KEY_IN_PARTITIONS = ErrorKind(
    1506, "HY000", "Foreign keys are not yet supported in conjunction with partitioning"
)
WRONG_PARTITION_LIST = ErrorKind(1507, "HY000", "Error in list of partitions to {}")
ALL_PARTITIONS_DROPPED = ErrorKind(
    1508, "HY000", "Cannot remove all partitions, use DROP TABLE instead"
)
ONLY_FOR_HASHES = ErrorKind(
    1509, "HY000", "COALESCE PARTITION can only be used on HASH/KEY partitions"
)
PARTITION_COUNT_CHANGES = ErrorKind(
    1510, "HY000", "REORGANIZE PARTITION can't change the number of HASH/KEY partitions"
)
NOT_FOR_HASHES = ErrorKind(
    1512, "HY000", "DROP PARTITION can only be used on RANGE/LIST partitions"
)
WRONG_SUBPARTITION_COUNT = ErrorKind(
    1513, "HY000", "Trying to Add partition(s) with wrong number of subpartitions"
)
DUPLICATE_PARTITION = ErrorKind(1517, "HY000", "Duplicate partition name {}")
PARTITIONS_APART = ErrorKind(
    1519, "HY000", "When reorganizing a set of partitions they must be in consecutive order"
)
TOTAL_RANGE_CHANGES = ErrorKind(
    1520,
    "HY000",
    "Reorganize of range partitions cannot change total ranges "
    "except for last partition where it can extend the range",
)
NO_PARTITION_FOR_VALUE = ErrorKind(1526, "HY000", "Table has no partition for value {}")
TEMPORARY_PARTITIONS = ErrorKind(1562, "HY000", "Cannot create temporary table with partitions")
WRONG_PARTITION_FUNCTION = ErrorKind(1564, "HY000", "This partition function is not allowed")
NULL_AS_BOUND = ErrorKind(1566, "HY000", "Not allowed to use NULL value in VALUES LESS THAN")
WRONG_PARTITION_NAME = ErrorKind(1567, "HY000", "Incorrect partition name '{}'")
DUPLICATE_PARTITION_COLUMN = ErrorKind(1652, "HY000", "Duplicate partition field name '{}'")
WRONG_VALUE_COUNT = ErrorKind(
    1653, "HY000", "Inconsistency in usage of column lists for partitioning"
)
WRONG_VALUE_TYPE = ErrorKind(1654, "HY000", "Partition column values of incorrect type")
TOO_MANY_PARTITION_COLUMNS = ErrorKind(1655, "HY000", "Too many partition fields; max {} allowed")
ONE_VALUE_ONLY = ErrorKind(
    1657, "HY000", "Cannot have more than one value for this type of {} partitioning"
)
WRONG_PARTITION_COLUMN = ErrorKind(
    1659, "HY000", "Field '{}' is of a not allowed type for this type of partitioning"
)
VALUE_NOT_AN_INTEGER = ErrorKind(
    1697, "HY000", "VALUES value for partition '{}' must have type INT"
)
UNKNOWN_PARTITION = ErrorKind(1735, "HY000", "Unknown partition '{}' in table '{}'")
NO_PARTITIONS_TO_SELECT = ErrorKind(1747, "HY000", "PARTITION () clause on non partitioned table")
PARTITION_DEPENDENCY = ErrorKind(
    3855,
    "HY000",
    "Column '{}' has a partitioning function dependency and cannot be dropped or renamed.",
)

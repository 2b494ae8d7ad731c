"""The errors of reading a query and resolving its names."""

from noria.errors import ErrorKind

AMBIGUOUS_COLUMN = ErrorKind(1052, "23000", "Column '{}' in {} is ambiguous")
UNKNOWN_TABLE = ErrorKind(1051, "42S02", "Unknown table '{}'")
NOT_GROUPED = ErrorKind(
    1055,
    "42000",
    "Expression #{} of {} is not in GROUP BY clause and contains nonaggregated column '{}' which "
    "is not functionally dependent on columns in GROUP BY clause; this is incompatible with "
    "sql_mode=only_full_group_by",
)
CANNOT_GROUP = ErrorKind(1056, "42000", "Can't group on '{}'")
EMPTY_QUERY = ErrorKind(1065, "42000", "Query was empty")
DUPLICATE_ALIAS = ErrorKind(1066, "42000", "Not unique table/alias: '{}'")
TARGET_IN_SUBQUERY = ErrorKind(
    1093, "HY000", "You can't specify target table '{}' for update in FROM clause"
)
NO_TABLES = ErrorKind(1096, "HY000", "No tables used")
UNKNOWN_TARGET = ErrorKind(1109, "42S02", "Unknown table '{}' in MULTI DELETE")
COLUMN_TWICE = ErrorKind(1110, "42000", "Column '{}' specified twice")
MISPLACED_AGGREGATE = ErrorKind(1111, "HY000", "Invalid use of group function")
TOO_MANY_TABLES = ErrorKind(
    1116, "HY000", "Too many tables; MySQL can only use {} tables in a join"
)
TOO_MANY_COLUMNS = ErrorKind(1117, "HY000", "Too many columns")
VALUE_COUNT = ErrorKind(1136, "21S01", "Column count doesn't match value count at row {}")
NOT_AGGREGATED = ErrorKind(
    1140,
    "42000",
    "In aggregated query without GROUP BY, expression #{} of {} contains nonaggregated column "
    "'{}'; this is incompatible with sql_mode=only_full_group_by",
)
NO_SUCH_INDEX = ErrorKind(1176, "42000", "Key '{}' doesn't exist in table '{}'")
WRONG_USAGE = ErrorKind(1221, "HY000", "Incorrect usage of {} and {}")
UNEQUAL_BRANCHES = ErrorKind(
    1222, "21000", "The used SELECT statements have a different number of columns"
)
OPERAND_COLUMNS = ErrorKind(1241, "21000", "Operand should contain {} column(s)")
DERIVED_NEEDS_ALIAS = ErrorKind(1248, "42000", "Every derived table must have its own alias")
TABLE_IN_GLOBAL_ORDER = ErrorKind(
    1250, "42000", "Table '{}' from one of the SELECTs cannot be used in global ORDER clause"
)
NOT_UPDATABLE = ErrorKind(1288, "HY000", "The target table {} of the {} is not updatable")
NOT_INSERTABLE = ErrorKind(1471, "HY000", "The target table {} of the {} is not insertable-into")
COLUMN_NOT_UPDATABLE = ErrorKind(1348, "HY000", "Column '{}' is not updatable")
JOIN_VIEW_CHANGES_TWO = ErrorKind(
    1393, "HY000", "Can not modify more than one base table through a join view '{}.{}'"
)
JOIN_VIEW_NEEDS_LIST = ErrorKind(
    1394, "HY000", "Can not insert into join view '{}.{}' without fields list"
)
JOIN_VIEW_DELETE = ErrorKind(1395, "HY000", "Can not delete from join view '{}.{}'")
VIEW_PREVENTS_WRITE = ErrorKind(
    1443, "HY000", "The definition of table '{}' prevents operation {} on table '{}'."
)
INVALID_CHARACTERS = ErrorKind(1300, "HY000", "Invalid {} character string: '{}'")
COLUMN_LIST_COUNT = ErrorKind(
    1353,
    "HY000",
    "In definition of view, derived table or common table expression, SELECT list and column "
    "names list have different column counts",
)
INVALID_VIEW = ErrorKind(
    1356,
    "HY000",
    "View '{}.{}' references invalid table(s) or column(s) or function(s) or definer/invoker of "
    "view lack rights to use them",
)
NO_DEFAULT = ErrorKind(1364, "HY000", "Field '{}' doesn't have a default value")
TOO_MANY_PLACEHOLDERS = ErrorKind(
    1390, "HY000", "Prepared statement contains too many placeholders"
)
TOO_DEEP = ErrorKind(1436, "HY000", "Thread stack overrun: the statement is nested too deeply")
VIEW_RECURSION = ErrorKind(1462, "HY000", "`{}`.`{}` contains view recursion")
SELECTS_TOO_DEEP = ErrorKind(1473, "HY000", "Too high level of nesting for select")
AGGREGATE_ORDERS_UNION = ErrorKind(
    3028, "HY000", "ORDER BY contains aggregate function and applies to a UNION"
)
AGGREGATE_ORDERS_ROWS = ErrorKind(
    3029,
    "HY000",
    "ORDER BY contains aggregate function and applies to the result of a non-aggregated query",
)
ORDER_NOT_SELECTED = ErrorKind(
    3065,
    "HY000",
    "Expression #{} of ORDER BY clause is not in SELECT list, references column '{}' which is not "
    "in SELECT list; this is incompatible with DISTINCT",
)
GENERATED_COLUMN_SET = ErrorKind(
    3105, "HY000", "The value specified for generated column '{}' in table '{}' is not allowed."
)
TOO_COMPLEX = ErrorKind(
    3170, "HY000", "The statement is too complex: it expands to more than {} {}"
)
TOO_LONG = ErrorKind(3170, "HY000", "The statement is too complex: it has more than {} {}")
UNKNOWN_LOCKED_TABLE = ErrorKind(3568, "HY000", "Unresolved table name `{}` in locking clause.")
RECURSION_NEEDS_UNION = ErrorKind(
    3573, "HY000", "Recursive Common Table Expression '{}' should contain a UNION"
)
RECURSION_NEEDS_SEED = ErrorKind(
    3574,
    "HY000",
    "Recursive Common Table Expression '{}' should have one or more non-recursive query blocks "
    "followed by one or more recursive ones",
)
RECURSION_AGGREGATES = ErrorKind(
    3575,
    "HY000",
    "Recursive Common Table Expression '{}' can contain neither aggregation nor window functions "
    "in recursive query block",
)
RECURSION_OUTER_JOINED = ErrorKind(
    3576,
    "HY000",
    "In recursive query block of Recursive Common Table Expression '{}', the recursive table must "
    "not be in the right argument of a LEFT JOIN",
)
RECURSION_NOT_ONCE = ErrorKind(
    3577,
    "HY000",
    "In recursive query block of Recursive Common Table Expression '{}', the recursive table must "
    "be referenced only once, and not in any subquery",
)
UNKNOWN_WINDOW = ErrorKind(3579, "HY000", "Window name '{}' is not defined.")
WINDOW_CYCLE = ErrorKind(3580, "HY000", "There is a circularity in the window dependency graph.")
WINDOW_REPARTITIONED = ErrorKind(
    3581, "HY000", "A window which depends on another cannot define partitioning."
)
WINDOW_INHERITS_FRAME = ErrorKind(
    3582,
    "HY000",
    "Window '{}' has a frame definition, so cannot be referenced by another window.",
)
WINDOW_REORDERED = ErrorKind(
    3583, "HY000", "A window cannot inherit '{}' since both contain an ORDER BY clause."
)
FRAME_STARTS_LAST = ErrorKind(3584, "HY000", "Frame start cannot be UNBOUNDED FOLLOWING.")
FRAME_ENDS_FIRST = ErrorKind(3585, "HY000", "Frame end cannot be UNBOUNDED PRECEDING.")
WINDOW_TWICE = ErrorKind(3591, "HY000", "Window '{}' is defined twice.")
WINDOW_ORDINAL = ErrorKind(
    3592,
    "HY000",
    "A window's ORDER BY or PARTITION BY uses legacy position indication which is not supported, "
    "use expression.",
)
MISPLACED_WINDOW = ErrorKind(
    3593, "HY000", "You cannot use the window function '{}' in this context."
)
GROUPING_NOT_GROUPED = ErrorKind(
    3602, "HY000", "Argument #{} of GROUPING function is not in GROUP BY"
)
TABLE_FUNCTION_NEEDS_ALIAS = ErrorKind(3667, "42000", "Every table function must have an alias.")
SEARCH_SYNTAX = ErrorKind(1064, "42000", "Syntax error in the text of AGAINST: unexpected {}")
SEARCH_TOO_DEEP = ErrorKind(
    209, "HY000", "Too many nested sub-expressions in a full-text search; max {} allowed"
)
NO_FULLTEXT_INDEX = ErrorKind(1191, "HY000", "Can't find FULLTEXT index matching the column list")

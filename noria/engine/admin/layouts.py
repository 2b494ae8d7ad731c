"""The columns of the virtual tables, as MySQL 8.4 has them, and of the change log.

A column is its name, then after a colon a key of `_TYPES` unless it is plain text.
"""

from dataclasses import replace

from noria.engine.admin import mysql_layouts
from noria.engine.catalog.accounts import (
    ACCOUNTS_DATABASE,
    DIGEST_TABLE,
    INFORMATION_SCHEMA,
    PERFORMANCE_SCHEMA,
)
from noria.schema import CHANGE_LOG, Index, IndexPart, Table, TableColumn
from noria.values import types
from noria.values.types import DEFAULT_COLLATION, Kind, SqlType

_TYPES = {
    "": types.varchar(255),
    "name": types.varchar(64, "utf8mb4_bin"),  # of a database or a table, where case matters
    "long": SqlType(Kind.TEXT, "longtext", 2**32 - 1, collation=DEFAULT_COLLATION),
    "int": types.BIGINT,
    "count": types.UNSIGNED_BIGINT,
    "time": types.datetime(),
    "moment": types.datetime(6),
    "json": types.JSON,
    "bytes": SqlType(Kind.BINARY, "longblob", 2**32 - 1),
}
_TYPES_IN_UTF8MB3 = _TYPES | {
    "": types.varchar(255, "utf8mb3_tolower_ci"),
    "name": types.varchar(64, "utf8mb3_bin"),
    "long": replace(_TYPES["long"], collation="utf8mb3_general_ci"),
}
"""As in MySQL. Compared with text of any utf8mb4 collation, they yield to it and cause no error."""
_OF_TABLE = "TABLE_CATALOG TABLE_SCHEMA:name TABLE_NAME:name"
_CONSTRAINT = "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA:name CONSTRAINT_NAME"
_DATA_TYPE = """DATA_TYPE CHARACTER_MAXIMUM_LENGTH:int CHARACTER_OCTET_LENGTH:int
    NUMERIC_PRECISION:count NUMERIC_SCALE:count DATETIME_PRECISION:count CHARACTER_SET_NAME
    COLLATION_NAME"""
_SIZES = """AVG_ROW_LENGTH:count DATA_LENGTH:count MAX_DATA_LENGTH:count INDEX_LENGTH:count
    DATA_FREE:count"""
_TIMES = "CREATE_TIME:time UPDATE_TIME:time CHECK_TIME:time"
_CONTEXT = "CHARACTER_SET_CLIENT COLLATION_CONNECTION DATABASE_COLLATION"

LAYOUTS = {
    "CHARACTER_SETS": "CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION MAXLEN:count",
    "CHECK_CONSTRAINTS": f"{_CONSTRAINT} CHECK_CLAUSE:long",
    "COLLATIONS": """COLLATION_NAME CHARACTER_SET_NAME ID:count IS_DEFAULT IS_COMPILED
        SORTLEN:count PAD_ATTRIBUTE""",
    "COLLATION_CHARACTER_SET_APPLICABILITY": "COLLATION_NAME CHARACTER_SET_NAME",
    "COLUMNS": f"""{_OF_TABLE} COLUMN_NAME ORDINAL_POSITION:count COLUMN_DEFAULT:long IS_NULLABLE
        {_DATA_TYPE} COLUMN_TYPE:long COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT:long
        GENERATION_EXPRESSION:long SRS_ID:count""",
    "COLUMN_PRIVILEGES": f"GRANTEE {_OF_TABLE} COLUMN_NAME PRIVILEGE_TYPE IS_GRANTABLE",
    "COLUMN_STATISTICS": "SCHEMA_NAME:name TABLE_NAME:name COLUMN_NAME HISTOGRAM:json",
    "ENGINES": "ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS",
    "EVENTS": f"""EVENT_CATALOG EVENT_SCHEMA:name EVENT_NAME DEFINER TIME_ZONE EVENT_BODY
        EVENT_DEFINITION:long EVENT_TYPE EXECUTE_AT:time INTERVAL_VALUE INTERVAL_FIELD SQL_MODE
        STARTS:time ENDS:time STATUS ON_COMPLETION CREATED:time LAST_ALTERED:time
        LAST_EXECUTED:time EVENT_COMMENT ORIGINATOR:count {_CONTEXT}""",
    "FILES": f"""FILE_ID:int FILE_NAME FILE_TYPE TABLESPACE_NAME {_OF_TABLE} LOGFILE_GROUP_NAME
        LOGFILE_GROUP_NUMBER:int ENGINE FULLTEXT_KEYS DELETED_ROWS:int UPDATE_COUNT:int
        FREE_EXTENTS:int TOTAL_EXTENTS:int EXTENT_SIZE:int INITIAL_SIZE:int MAXIMUM_SIZE:int
        AUTOEXTEND_SIZE:int CREATION_TIME:time LAST_UPDATE_TIME:time LAST_ACCESS_TIME:time
        RECOVER_TIME:int TRANSACTION_COUNTER:int VERSION:int ROW_FORMAT TABLE_ROWS:count {_SIZES}
        {_TIMES} CHECKSUM:int STATUS EXTRA""",
    "KEYWORDS": "WORD RESERVED:int",
    "KEY_COLUMN_USAGE": f"""{_CONSTRAINT} {_OF_TABLE} COLUMN_NAME ORDINAL_POSITION:count
        POSITION_IN_UNIQUE_CONSTRAINT:count REFERENCED_TABLE_SCHEMA:name
        REFERENCED_TABLE_NAME:name REFERENCED_COLUMN_NAME""",
    CHANGE_LOG: """COMMIT:int SEQUENCE:int TIME:moment USER TABLE_SCHEMA:name TABLE_NAME:name
        OPERATION OLD_ROW:json NEW_ROW:json""",
    "PARAMETERS": f"""SPECIFIC_CATALOG SPECIFIC_SCHEMA:name SPECIFIC_NAME ORDINAL_POSITION:count
        PARAMETER_MODE PARAMETER_NAME {_DATA_TYPE} DTD_IDENTIFIER:long ROUTINE_TYPE""",
    "PARTITIONS": f"""{_OF_TABLE} PARTITION_NAME SUBPARTITION_NAME PARTITION_ORDINAL_POSITION:count
        SUBPARTITION_ORDINAL_POSITION:count PARTITION_METHOD SUBPARTITION_METHOD
        PARTITION_EXPRESSION SUBPARTITION_EXPRESSION PARTITION_DESCRIPTION:long TABLE_ROWS:count
        {_SIZES} {_TIMES} CHECKSUM:int PARTITION_COMMENT:long NODEGROUP TABLESPACE_NAME""",
    "PLUGINS": """PLUGIN_NAME PLUGIN_VERSION PLUGIN_STATUS PLUGIN_TYPE PLUGIN_TYPE_VERSION
        PLUGIN_LIBRARY PLUGIN_LIBRARY_VERSION PLUGIN_AUTHOR PLUGIN_DESCRIPTION PLUGIN_LICENSE
        LOAD_OPTION""",
    "PROCESSLIST": "ID:count USER HOST DB:name COMMAND TIME:int STATE INFO:long",
    "REFERENTIAL_CONSTRAINTS": f"""{_CONSTRAINT} UNIQUE_CONSTRAINT_CATALOG
        UNIQUE_CONSTRAINT_SCHEMA:name UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE DELETE_RULE
        TABLE_NAME:name REFERENCED_TABLE_NAME:name""",
    "ROUTINES": f"""SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA:name ROUTINE_NAME ROUTINE_TYPE
        {_DATA_TYPE} DTD_IDENTIFIER:long ROUTINE_BODY ROUTINE_DEFINITION:long EXTERNAL_NAME
        EXTERNAL_LANGUAGE PARAMETER_STYLE IS_DETERMINISTIC SQL_DATA_ACCESS SQL_PATH SECURITY_TYPE
        CREATED:time LAST_ALTERED:time SQL_MODE ROUTINE_COMMENT:long DEFINER {_CONTEXT}""",
    "SCHEMATA": """CATALOG_NAME SCHEMA_NAME:name DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME
        SQL_PATH DEFAULT_ENCRYPTION""",
    "SCHEMA_PRIVILEGES": "GRANTEE TABLE_CATALOG TABLE_SCHEMA:name PRIVILEGE_TYPE IS_GRANTABLE",
    "STATISTICS": f"""{_OF_TABLE} NON_UNIQUE:int INDEX_SCHEMA:name INDEX_NAME SEQ_IN_INDEX:count
        COLUMN_NAME COLLATION CARDINALITY:int SUB_PART:int PACKED NULLABLE INDEX_TYPE COMMENT
        INDEX_COMMENT:long IS_VISIBLE EXPRESSION:long""",
    "TABLES": f"""{_OF_TABLE} TABLE_TYPE ENGINE VERSION:int ROW_FORMAT TABLE_ROWS:count {_SIZES}
        AUTO_INCREMENT:count {_TIMES} TABLE_COLLATION CHECKSUM:int CREATE_OPTIONS
        TABLE_COMMENT:long""",
    "TABLE_CONSTRAINTS": f"""{_CONSTRAINT} TABLE_SCHEMA:name TABLE_NAME:name CONSTRAINT_TYPE
        ENFORCED""",
    "TABLE_PRIVILEGES": f"GRANTEE {_OF_TABLE} PRIVILEGE_TYPE IS_GRANTABLE",
    "TRIGGERS": f"""TRIGGER_CATALOG TRIGGER_SCHEMA:name TRIGGER_NAME EVENT_MANIPULATION
        EVENT_OBJECT_CATALOG EVENT_OBJECT_SCHEMA:name EVENT_OBJECT_TABLE:name ACTION_ORDER:count
        ACTION_CONDITION ACTION_STATEMENT:long ACTION_ORIENTATION ACTION_TIMING
        ACTION_REFERENCE_OLD_TABLE ACTION_REFERENCE_NEW_TABLE ACTION_REFERENCE_OLD_ROW
        ACTION_REFERENCE_NEW_ROW CREATED:time SQL_MODE DEFINER {_CONTEXT}""",
    "USER_PRIVILEGES": "GRANTEE TABLE_CATALOG PRIVILEGE_TYPE IS_GRANTABLE",
    "VIEWS": f"""{_OF_TABLE} VIEW_DEFINITION:long CHECK_OPTION IS_UPDATABLE DEFINER SECURITY_TYPE
        CHARACTER_SET_CLIENT COLLATION_CONNECTION""",
}
_NAMED_VALUE = "VARIABLE_NAME VARIABLE_VALUE:long"
UNCOUNTED = """SUM_ROWS_EXAMINED SUM_CREATED_TMP_DISK_TABLES SUM_CREATED_TMP_TABLES
    SUM_SELECT_FULL_JOIN SUM_SELECT_FULL_RANGE_JOIN SUM_SELECT_RANGE SUM_SELECT_RANGE_CHECK
    SUM_SELECT_SCAN SUM_SORT_MERGE_PASSES SUM_SORT_RANGE SUM_SORT_ROWS SUM_SORT_SCAN
    SUM_NO_INDEX_USED SUM_NO_GOOD_INDEX_USED SUM_CPU_TIME MAX_CONTROLLED_MEMORY MAX_TOTAL_MEMORY
    COUNT_SECONDARY""".split()  # noqa: SIM905
"""The columns of the digest table that are always 0."""
_DIGESTS = f"""SCHEMA_NAME:name DIGEST DIGEST_TEXT:long COUNT_STAR:count SUM_TIMER_WAIT:count
    MIN_TIMER_WAIT:count AVG_TIMER_WAIT:count MAX_TIMER_WAIT:count SUM_LOCK_TIME:count
    SUM_ERRORS:count SUM_WARNINGS:count SUM_ROWS_AFFECTED:count SUM_ROWS_SENT:count
    {":count ".join(UNCOUNTED)}:count FIRST_SEEN:moment LAST_SEEN:moment QUANTILE_95:count
    QUANTILE_99:count QUANTILE_999:count QUERY_SAMPLE_TEXT:long QUERY_SAMPLE_SEEN:moment
    QUERY_SAMPLE_TIMER_WAIT:count"""
_SCHEMAS = {
    INFORMATION_SCHEMA: LAYOUTS,
    PERFORMANCE_SCHEMA: {
        DIGEST_TABLE: _DIGESTS,
        "global_status": _NAMED_VALUE,
        "global_variables": _NAMED_VALUE,
        "session_status": _NAMED_VALUE,
        "session_variables": _NAMED_VALUE,
        "user_variables_by_thread": "THREAD_ID:count VARIABLE_NAME VARIABLE_VALUE:bytes",
    },
    ACCOUNTS_DATABASE: mysql_layouts.LAYOUTS,
}


def virtual_table(id: int, database: str, name: str, columns: list[tuple[str, SqlType]]) -> Table:
    """Like any table with no primary key, it ends in a row id."""
    width = len(columns)
    row_id = TableColumn("", width, SqlType(Kind.INTEGER, "bigint", nullable=False), row_id=True)
    named = [TableColumn(name, slot, type) for slot, (name, type) in enumerate(columns)]
    primary = Index(id, "PRIMARY", (IndexPart(width),), unique=True)
    return Table(id, database, name, (*named, row_id), width + 1, primary)


def columns_of(layout: str, kinds: dict[str, SqlType] = _TYPES) -> list[tuple[str, SqlType]]:
    parts = [column.partition(":") for column in layout.split()]
    return [(name, kinds[kind]) for name, _, kind in parts]


def _columns(database: str, name: str) -> list[tuple[str, SqlType]]:
    is_mb3 = database != PERFORMANCE_SCHEMA and name != CHANGE_LOG
    return columns_of(_SCHEMAS[database][name], _TYPES_IN_UTF8MB3 if is_mb3 else _TYPES)


_NAMES = [(database, name) for database, layouts in _SCHEMAS.items() for name in layouts]
BY_NAME = {
    name: virtual_table(-number, database, name, _columns(database, name))
    for number, (database, name) in enumerate(_NAMES, 1)
}
"""No two have the same name, even in different databases."""
TABLES = {(table.database, name.lower()): table for name, table in BY_NAME.items()}

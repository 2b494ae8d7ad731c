"""SHOW and DESCRIBE."""

from dataclasses import dataclass

from noria import errors
from noria.sql.commands.accounts import AccountName, account_name
from noria.sql.commands.cursor import Cursor
from noria.sql.names import TableName
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class ShowList(Command):
    subject: str
    full: bool = False
    database: str | None = None
    table: str | None = None
    like: str | None = None
    where: str | None = None


@dataclass(frozen=True, slots=True)
class ShowVariables(Command):
    status: bool
    is_global: bool
    like: str | None
    where: str | None

    reusable = True


@dataclass(frozen=True, slots=True)
class ShowWarnings(Command):
    errors_only: bool
    count_only: bool = False
    offset: int = 0
    count: int | None = None

    keeps_warnings = True


@dataclass(frozen=True, slots=True)
class ShowCreateTable(Command):
    table: TableName
    must_be_view: bool


@dataclass(frozen=True, slots=True)
class ShowCreateDatabase(Command):
    name: str
    if_not_exists: bool


@dataclass(frozen=True, slots=True)
class ShowCreateUser(Command):
    account: AccountName | None


@dataclass(frozen=True, slots=True)
class ShowGrants(Command):
    account: AccountName | None


_SYNONYMS = {
    "SCHEMAS": "DATABASES",
    "FIELDS": "COLUMNS",
    "INDEXES": "INDEX",
    "KEYS": "INDEX",
    "STORAGE ENGINES": "ENGINES",
    "CHARSET": "CHARACTER SET",
    "CHAR SET": "CHARACTER SET",
}
_OF_A_TABLE = ("COLUMNS", "INDEX")
_OF_A_DATABASE = ("TABLES", "TABLE STATUS", "TRIGGERS", "EVENTS")
_OF_THE_SERVER = (
    "DATABASES",
    "ENGINES",
    "COLLATION",
    "CHARACTER SET",
    "PLUGINS",
    "PROCESSLIST",
    "FUNCTION STATUS",
    "PROCEDURE STATUS",
)
_NOT_BUILT = (
    "BINARY",
    "BINLOG",
    "CREATE EVENT",
    "CREATE FUNCTION",
    "CREATE PROCEDURE",
    "CREATE TRIGGER",
    "ENGINE",
    "EXTENDED",
    "MASTER",
    "OPEN TABLES",
    "PRIVILEGES",
    "PROFILE",
    "PROFILES",
    "RELAYLOG",
    "REPLICA",
    "REPLICAS",
    "SLAVE",
)
# After DESCRIBE or EXPLAIN, these open a statement to explain, and not a table's name.
_EXPLAINED = (
    *("SELECT", "WITH", "(", "TABLE", "VALUES", "INSERT", "REPLACE", "UPDATE", "DELETE"),
    *("ANALYZE", "FORMAT =", "FOR CONNECTION", "LAST STATEMENT"),
)


def parse_show(cursor: Cursor) -> Command | None:
    start = cursor.position
    if cursor.accept("DESCRIBE", "DESC", "EXPLAIN") and not cursor.at(*_EXPLAINED):
        database, table = cursor.table_name()
        like = None if cursor.at_end else cursor.name_or_string()
        return ShowList("COLUMNS", False, database, table, like)
    cursor.position = start
    if cursor.at("SHOW CACHES", "SHOW GRAPH") or not cursor.accept("SHOW"):
        return None
    if feature := cursor.accept(*_NOT_BUILT):
        raise errors.NOT_SUPPORTED(f"SHOW {feature}")
    if cursor.accept("CREATE"):
        return _show_create(cursor)
    if cursor.accept("GRANTS"):
        return ShowGrants(account_name(cursor) if cursor.accept("FOR") else None)
    if cursor.at("WARNINGS", "ERRORS", "COUNT"):
        return _show_warnings(cursor)
    if cursor.at("GLOBAL", "SESSION", "LOCAL", "VARIABLES", "STATUS"):
        is_global = cursor.accept("GLOBAL", "SESSION", "LOCAL") == "GLOBAL"
        status = cursor.expect("VARIABLES", "STATUS") == "STATUS"
        return ShowVariables(status, is_global, *_filter(cursor))
    return _show_list(cursor)


def _show_create(cursor: Cursor) -> Command:
    kind = cursor.expect("TABLE", "VIEW", "DATABASE", "SCHEMA", "USER")
    if kind == "USER":
        return ShowCreateUser(account_name(cursor))
    if kind in ("TABLE", "VIEW"):
        return ShowCreateTable(cursor.table_name(), kind == "VIEW")
    if_not_exists = bool(cursor.accept("IF NOT EXISTS"))
    return ShowCreateDatabase(cursor.identifier(), if_not_exists)


def _show_warnings(cursor: Cursor) -> ShowWarnings:
    count_only = bool(cursor.accept("COUNT ( * )"))
    errors_only = cursor.expect("WARNINGS", "ERRORS") == "ERRORS"
    if count_only or not cursor.accept("LIMIT"):
        return ShowWarnings(errors_only, count_only)
    offset, count = 0, cursor.number()
    if cursor.accept(","):
        offset, count = count, cursor.number()
    elif cursor.accept("OFFSET"):
        offset = cursor.number()
    return ShowWarnings(errors_only, False, offset, count)


def _show_list(cursor: Cursor) -> ShowList:
    full = bool(cursor.accept("FULL"))
    subject = cursor.accept(*_SYNONYMS, *_OF_A_TABLE, *_OF_A_DATABASE, *_OF_THE_SERVER)
    if subject is None:
        raise cursor.error("expected something to show")
    subject = _SYNONYMS.get(subject, subject)
    database = table = None
    if subject in _OF_A_TABLE:
        cursor.expect("FROM", "IN")
        database, table = cursor.table_name()
    if subject not in _OF_THE_SERVER and cursor.accept("FROM", "IN"):
        database = cursor.identifier()
    return ShowList(subject, full, database, table, *_filter(cursor))


def _filter(cursor: Cursor) -> tuple[str | None, str | None]:
    if cursor.accept("LIKE"):
        return cursor.string(), None
    return None, cursor.expression() if cursor.accept("WHERE") else None

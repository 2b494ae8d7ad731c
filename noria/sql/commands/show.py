"""SHOW."""

from dataclasses import dataclass

from noria.sql.commands.accounts import AccountName, account_name
from noria.sql.names import TableName
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import not_built, parses
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class ShowList(Command):
    subject: str
    full: bool = False
    database: str | None = None
    table: str | None = None
    like: str | None = None
    where: str | None = None

    reusable = True


@dataclass(frozen=True, slots=True)
class ShowVariables(Command):
    status: bool
    is_global: bool
    like: str | None
    where: str | None

    reusable = True


@dataclass(frozen=True, slots=True)
class ShowWarnings(Command):
    reusable = True
    errors_only: bool
    count_only: bool = False
    offset: int = 0
    count: int | None = None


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


@dataclass(frozen=True, slots=True)
class ShowPrivileges(Command):
    pass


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
not_built("SHOW BINLOG", "SHOW ENGINE", "SHOW EXTENDED", "SHOW OPEN TABLES")
not_built("SHOW CREATE EVENT")
not_built("SHOW PROFILE", "SHOW PROFILES")
not_built("SHOW RELAYLOG")
parses("SHOW PRIVILEGES")(lambda _: ShowPrivileges())


@parses("SHOW")
def _show(parser: Parser) -> Command:
    if parser.accept("CREATE"):
        return _show_create(parser)
    if parser.accept("GRANTS"):
        return ShowGrants(account_name(parser) if parser.accept("FOR") else None)
    if parser.at("WARNINGS", "ERRORS", "COUNT"):
        return _show_warnings(parser)
    if parser.at("GLOBAL", "SESSION", "LOCAL", "VARIABLES", "STATUS"):
        is_global = parser.accept("GLOBAL", "SESSION", "LOCAL") == "GLOBAL"
        status = parser.expect("VARIABLES", "STATUS") == "STATUS"
        return ShowVariables(status, is_global, *_filter(parser))
    return _show_list(parser)


def _show_create(parser: Parser) -> Command:
    kind = parser.expect("TABLE", "VIEW", "DATABASE", "SCHEMA", "USER")
    if kind == "USER":
        return ShowCreateUser(account_name(parser))
    if kind in ("TABLE", "VIEW"):
        return ShowCreateTable(parser.table_name(), kind == "VIEW")
    if_not_exists = bool(parser.accept("IF NOT EXISTS"))
    return ShowCreateDatabase(parser.identifier(), if_not_exists)


def _show_warnings(parser: Parser) -> ShowWarnings:
    count_only = bool(parser.accept("COUNT ( * )"))
    errors_only = parser.expect("WARNINGS", "ERRORS") == "ERRORS"
    if count_only or not parser.accept("LIMIT"):
        return ShowWarnings(errors_only, count_only)
    offset, count = 0, parser.number()
    if parser.accept(","):
        offset, count = count, parser.number()
    elif parser.accept("OFFSET"):
        offset = parser.number()
    return ShowWarnings(errors_only, False, offset, count)


def _show_list(parser: Parser) -> ShowList:
    full = bool(parser.accept("FULL"))
    subject = parser.accept(*_SYNONYMS, *_OF_A_TABLE, *_OF_A_DATABASE, *_OF_THE_SERVER)
    if subject is None:
        raise parser.error("expected something to show")
    subject = _SYNONYMS.get(subject, subject)
    database = table = None
    if subject in _OF_A_TABLE:
        parser.expect("FROM", "IN")
        database, table = parser.table_name()
    if subject not in _OF_THE_SERVER and parser.accept("FROM", "IN"):
        database = parser.identifier()
    return ShowList(subject, full, database, table, *_filter(parser))


def _filter(parser: Parser) -> tuple[str | None, str | None]:
    if parser.accept("LIKE"):
        return parser.string(), None
    return None, parser.expression_text() if parser.accept("WHERE") else None

"""What a statement in the binlog means for the copy. None is run here.

A table whose definition changes is copied again, since only the upstream knows what its rows have
become: a new column may hold the time, and a new type may round.
"""

import enum
import re
from collections.abc import Collection

from noria.cluster.following.binlog.events import QUERY, TYPE, LoggedStatement, read_statement
from noria.errors import SqlError
from noria.sql.commands import parse_command
from noria.sql.commands import schema_syntax as syntax
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source, text_reader
from noria.values.settings import Settings


class StatementEffect(enum.Enum):
    NONE = enum.auto()
    ACCOUNTS = enum.auto()
    SCHEMA = enum.auto()
    UNKNOWN_ROWS = enum.auto()


_OPENING = r"(?:\s|/\*M?!\d*|/\*.*?\*/|(?:--|#)[^\n]*\n)*+(?:SET\s+STATEMENT\s.*?\sFOR\s+)?"
_DEFINE = r"(?:CREATE|ALTER|DROP|RENAME)\s+(?:OR\s+REPLACE\s+)?"
_EFFECTS = [
    (re.compile(rf"{_OPENING}(?:{words})\b", re.IGNORECASE | re.DOTALL), effect)
    for words, effect in (
        (r"SAVEPOINT|RELEASE|ANALYZE|OPTIMIZE", StatementEffect.NONE),
        (
            rf"{_DEFINE}(?:ALGORITHM|DEFINER|VIEW|TRIGGER|PROCEDURE|FUNCTION|EVENT)",
            StatementEffect.NONE,
        ),
        (
            rf"GRANT|REVOKE|FLUSH|SET\s+(?:PASSWORD|DEFAULT)|{_DEFINE}(?:USER|ROLE)",
            StatementEffect.ACCOUNTS,
        ),
        (r"CREATE|ALTER|DROP|RENAME|TRUNCATE|REPAIR", StatementEffect.SCHEMA),
    )
]
_ACCOUNTS_DATABASE = "mysql"
_GARBLED = "\N{REPLACEMENT CHARACTER}"
_WHOLE_DATABASE = re.compile(
    rf"{_OPENING}(?:DROP|CREATE\s+OR\s+REPLACE)\s+(?:DATABASE|SCHEMA)\b", re.IGNORECASE | re.DOTALL
)


def effect_of_event(event: bytes, database: str) -> StatementEffect:
    """For one that is neither rows nor a table map. A type that is not known may do anything."""
    if event[TYPE] != QUERY:
        return StatementEffect.UNKNOWN_ROWS
    return effect_of(read_statement(event), database)


def effect_of(statement: LoggedStatement, database: str) -> StatementEffect:
    """A change that is logged as a statement can reach any table, through a trigger or a view."""
    text = statement.text
    effect = next(
        (each for words, each in _EFFECTS if words.match(text)), StatementEffect.UNKNOWN_ROWS
    )
    if statement.database.lower() == database.lower() or _may_name(text, database):
        return effect
    if effect is StatementEffect.UNKNOWN_ROWS:
        # Its tables can have no triggers. Amazon RDS logs its heartbeat there as a statement.
        return (
            StatementEffect.ACCOUNTS
            if _target_database(statement) == _ACCOUNTS_DATABASE
            else effect
        )
    return StatementEffect.NONE if effect is StatementEffect.SCHEMA else effect


def redefined(statement: LoggedStatement, database: str, tables: Collection[str]) -> set[str]:
    """The tables that a schema statement may have changed. In doubt, all that it mentions."""
    if _WHOLE_DATABASE.match(statement.text):
        return set(tables) if _may_name(statement.text, database) else set()
    try:
        command = None if _GARBLED in statement.text else parse_command(statement.text, Settings())
    except SqlError:
        command = None
    match command:
        case syntax.CreateTable(if_not_exists=True, query=None):
            names = []
        case syntax.CreateTable(name) | syntax.TruncateTable(name) | syntax.AlterTable(name):
            names = [name]
        case syntax.DropTables():
            names = list(command.names)
        case _:
            return {table for table in tables if _may_name(statement.text, table)}
    # The server may ignore the case of names.
    folded = {((name.database or statement.database).lower(), name.name.lower()) for name in names}
    return {table for table in tables if (database.lower(), table.lower()) in folded}


def _target_database(statement: LoggedStatement) -> str | None:
    """That of the first table, if the statement is a plain change of rows."""
    try:
        parser = Parser(Source.of_bytes(statement.text.encode(), text_reader(frozenset())))
        parser.expect("INSERT INTO", "REPLACE INTO", "UPDATE", "DELETE FROM")
        return parser.table_name().database or statement.database
    except SqlError:
        return None


def _may_name(text: str, name: str) -> bool:
    # A name in another character set than UTF-8 cannot be recognized.
    if _GARBLED in text and not name.isascii():
        return True
    pattern = re.escape(name).replace("`", "``?").replace('"', '""?')
    return re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE) is not None

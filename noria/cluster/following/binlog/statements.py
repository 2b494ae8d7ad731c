"""What a statement in the binlog means for the copy. None is run here.

A table whose definition changes is copied again, since only the upstream knows what its rows have
become: a new column may hold the time, and a new type may round.
"""

import enum
import re
from collections.abc import Collection

from noria.cluster.following.binlog.events import LoggedStatement
from noria.errors import SqlError
from noria.sql.commands import parse_command
from noria.sql.commands import schema_syntax as syntax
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
        (r"SAVEPOINT|RELEASE|ANALYZE|OPTIMIZE|XA\s+(?:END|ROLLBACK)", StatementEffect.NONE),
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
_ENDS_A_TRANSACTION = re.compile(r"XA COMMIT|ROLLBACK")
_WHOLE_DATABASE = re.compile(
    rf"{_OPENING}(?:DROP|CREATE\s+OR\s+REPLACE)\s+(?:DATABASE|SCHEMA)\b", re.IGNORECASE | re.DOTALL
)


def effect_of(statement: LoggedStatement, database: str) -> StatementEffect:
    text = statement.text
    effect = next(
        (each for words, each in _EFFECTS if words.match(text)), StatementEffect.UNKNOWN_ROWS
    )
    if effect is StatementEffect.ACCOUNTS or _ENDS_A_TRANSACTION.match(text):
        return effect
    concerns_us = statement.database.lower() == database.lower() or _mentions(text, database)
    return effect if concerns_us else StatementEffect.NONE


def redefined(statement: LoggedStatement, database: str, tables: Collection[str]) -> set[str]:
    """The tables that a schema statement may have changed. In doubt, all that it mentions."""
    if _WHOLE_DATABASE.match(statement.text):
        return set(tables) if _mentions(statement.text, database) else set()
    try:
        command = parse_command(statement.text, Settings())
    except SqlError:
        command = None
    # A name in another character set than UTF-8 cannot be recognized.
    garbled = "\N{REPLACEMENT CHARACTER}" in statement.text
    doubtful = {table for table in tables if garbled and not table.isascii()}
    match command:
        case syntax.CreateTable(if_not_exists=True, query=None):
            names = []
        case syntax.CreateTable(name) | syntax.TruncateTable(name) | syntax.AlterTable(name):
            names = [name]
        case syntax.DropTables():
            names = list(command.names)
        case _:
            return doubtful | {table for table in tables if _mentions(statement.text, table)}
    # The server may ignore the case of names.
    folded = {((name.database or statement.database).lower(), name.name.lower()) for name in names}
    return doubtful | {table for table in tables if (database.lower(), table.lower()) in folded}


def _mentions(text: str, name: str) -> bool:
    pattern = re.escape(name).replace("`", "``?").replace('"', '""?')
    return re.search(rf"(?<!\w){pattern}(?!\w)", text, re.IGNORECASE) is not None

"""What a statement in the binlog means for the copy. None is run here.

A table whose definition changes is copied again, since only the upstream knows what its rows have
become: a new column may hold the time, and a new type may round.
"""

import enum
from collections.abc import Collection

from noria.cluster.following.binlog.events import QUERY, TYPE, LoggedStatement, read_statement
from noria.errors import SqlError
from noria.sql.commands import parse_command
from noria.sql.commands import schema_syntax as syntax
from noria.sql.parsing.lexer import tokenize
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source, text_reader
from noria.values.settings import Settings


class StatementEffect(enum.Enum):
    NONE = enum.auto()
    ACCOUNTS = enum.auto()
    SCHEMA = enum.auto()
    UNKNOWN_ROWS = enum.auto()


_DEFINES = {"CREATE", "CREATE OR REPLACE", "ALTER", "DROP", "RENAME"}
_HARMLESS = {"SAVEPOINT", "RELEASE", "ANALYZE", "OPTIMIZE"}
_NOT_TABLES = {"ALGORITHM", "DEFINER", "VIEW", "TRIGGER", "PROCEDURE", "FUNCTION", "EVENT"}
_ACCOUNTS_DATABASE = "mysql"
_GARBLED = "\N{REPLACEMENT CHARACTER}"


def effect_of_event(event: bytes, database: str) -> StatementEffect:
    """For one that is neither rows nor a table map. A type that is not known may do anything."""
    if event[TYPE] != QUERY:
        return StatementEffect.UNKNOWN_ROWS
    return effect_of(read_statement(event), database)


def effect_of(statement: LoggedStatement, database: str) -> StatementEffect:
    """A change that is logged as a statement can reach any table, through a trigger or a view."""
    text = statement.text
    effect = _effect_of_kind(*_verb_and_object(text))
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
    verb, object = _verb_and_object(statement.text)
    if verb in ("DROP", "CREATE OR REPLACE") and object in ("DATABASE", "SCHEMA"):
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


def _source(text: str) -> Source:
    return Source.of_bytes(text.encode(), text_reader(frozenset()))


def _verb_and_object(text: str) -> tuple[str, str]:
    """The first two keywords. They are empty if the lexer refuses the text."""
    try:
        _, words = tokenize(_source(text))
    except SqlError:
        return "", ""
    if words[:2] == ["SET", "STATEMENT"] and "FOR" in words:  # MariaDB's settings for one statement
        words = words[words.index("FOR") + 1 :]
    if words[:3] == ["CREATE", "OR", "REPLACE"]:
        return "CREATE OR REPLACE", words[3]
    return words[0], words[1]


def _effect_of_kind(verb: str, object: str) -> StatementEffect:
    if verb in _HARMLESS or (verb in _DEFINES and object in _NOT_TABLES):
        return StatementEffect.NONE
    if (
        verb in ("GRANT", "REVOKE", "FLUSH")
        or (verb == "SET" and object in ("PASSWORD", "DEFAULT"))
        or (verb in _DEFINES and object in ("USER", "ROLE"))
    ):
        return StatementEffect.ACCOUNTS
    is_schema = verb in _DEFINES or verb in ("TRUNCATE", "REPAIR")
    return StatementEffect.SCHEMA if is_schema else StatementEffect.UNKNOWN_ROWS


def _target_database(statement: LoggedStatement) -> str | None:
    """That of the first table, if the statement is a plain change of rows."""
    try:
        parser = Parser(_source(statement.text))
        parser.expect("INSERT INTO", "REPLACE INTO", "UPDATE", "DELETE FROM")
        return parser.table_name().database or statement.database
    except SqlError:
        return None


def _may_name(text: str, name: str) -> bool:
    # A name in another character set than UTF-8 cannot be recognized.
    if _GARBLED in text and not name.isascii():
        return True
    return _words(name) in _words(text)


def _words(text: str) -> str:
    """Each between spaces, with no punctuation, so that it does not matter how a name is quoted."""
    words = "".join(each if each.isalnum() or each == "_" else " " for each in text.lower()).split()
    return " ".join(["", *words, ""])

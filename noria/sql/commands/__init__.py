"""Statements other than queries and row changes. They are parsed by hand."""

from noria import errors
from noria.errors import SqlError
from noria.sql.commands.accounts import may_hold_password, parse_account_command
from noria.sql.commands.caches import parse_cache_command
from noria.sql.commands.cursor import Cursor
from noria.sql.commands.load_data import parse_load_data
from noria.sql.commands.replication import parse_replication_command
from noria.sql.commands.schema import parse_schema_command
from noria.sql.commands.sessions import Do, parse_session_command
from noria.sql.commands.show import parse_show
from noria.sql.commands.transactions import parse_transaction_command
from noria.sql.commands.variables import parse_set
from noria.sql.statements import Command
from noria.values.settings import Settings

# Each gives None, and leaves the cursor alone, for a statement that is not its own. Where two
# share a first word, the one with the longer opening comes first: SET PASSWORD before SET.
_PARSERS = (
    parse_transaction_command,
    parse_account_command,
    parse_set,
    parse_show,
    parse_cache_command,
    parse_session_command,
    parse_load_data,
    parse_replication_command,
    parse_schema_command,
)
_NOT_BUILT = (
    "BINLOG",
    "CACHE INDEX",
    "CALL",
    "CHANGE REPLICATION",
    "CLONE",
    "GET DIAGNOSTICS",
    "HANDLER",
    "HELP",
    "IMPORT TABLE",
    "INSTALL",
    "PURGE",
    "RESET",
    "RESIGNAL",
    "RESTART",
    "SHUTDOWN",
    "SIGNAL",
    "START REPLICA",
    "STOP REPLICA",
    "UNINSTALL",
    "XA",
)


def parse_command(text: str, settings: Settings) -> Command:
    try:
        return _parse(Cursor(text, settings))
    except SqlError as error:
        if error.code == errors.SYNTAX.code and may_hold_password(text):
            problem = error.message.partition(" near '")[0]
            message = f"{problem} (the text is not shown, as it may hold a password)"
            raise SqlError(error.code, error.sqlstate, message) from None
        raise


def _parse(cursor: Cursor) -> Command:
    if cursor.at_end:
        return Do(())  # MySQL's client sends a dump's comments as statements
    for parser in _PARSERS:
        command = parser(cursor)
        if command is not None:
            cursor.expect_end()
            return command
    if opening := cursor.accept(*_NOT_BUILT):
        raise errors.NOT_SUPPORTED(opening)
    raise cursor.error("expected a statement")

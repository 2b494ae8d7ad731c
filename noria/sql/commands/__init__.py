"""Statements other than queries and writes. Each module registers its own with `@parses`."""

from noria import errors
from noria.errors import SqlError
from noria.sql.commands import (  # noqa: F401
    accounts,
    caches,
    load_data,
    purge,
    replication,
    schema,
    schema_alter,
    sessions,
    show,
    transactions,
    variables,
)
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source, text_reader
from noria.sql.parsing.statements import not_built, parse_statement, parse_whole
from noria.sql.statements import Command
from noria.values.settings import Settings

not_built("BINLOG", "CACHE INDEX", "CHANGE REPLICATION", "CLONE")
not_built("HANDLER", "HELP", "IMPORT TABLE", "INSTALL", "RESET", "RESTART")
not_built("SHUTDOWN", "START REPLICA", "STOP REPLICA", "UNINSTALL")


def parse_command(text: str, settings: Settings) -> Command:
    return parse_command_source(Source.of_bytes(text.encode(), text_reader(settings.sql_mode)))


def parse_command_source(source: Source) -> Command:
    try:
        return parse_whole(source, _command)
    except SqlError as error:
        if error.code == errors.SYNTAX.code and accounts.may_hold_password(source.text):
            problem = error.message.partition(" near '")[0]
            message = f"{problem} (the text is not shown, as it may hold a password)"
            raise SqlError(error.code, error.sqlstate, message) from None
        raise


def _command(parser: Parser) -> Command:
    if parser.at_end:
        return sessions.Do(())  # MySQL's client sends a dump's comments as statements
    if not isinstance(command := parse_statement(parser), Command):
        raise parser.source.error("expected a command", 0)
    return command

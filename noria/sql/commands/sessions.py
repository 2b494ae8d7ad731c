"""USE, DO, KILL, FLUSH, and prepared statements that are named in SQL."""

from dataclasses import dataclass

from noria import errors
from noria.sql.commands.transactions import LockServer, LockTables
from noria.sql.commands.variables import SetLiteral
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command, SessionValue

_LOGS = [f"{kind} LOGS" for kind in ("BINARY", "ENGINE", "ERROR", "GENERAL", "RELAY", "SLOW")]


@dataclass(frozen=True, slots=True)
class Use(Command):
    reusable = True
    database: str


@dataclass(frozen=True, slots=True)
class Do(Command):
    expressions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Kill(Command):
    id: str
    """An expression."""
    query_only: bool


@dataclass(frozen=True, slots=True)
class Flush(Command):
    subjects: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Prepare(Command):
    name: str
    source: SetLiteral | SessionValue


@dataclass(frozen=True, slots=True)
class Execute(Command):
    name: str
    variables: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Deallocate(Command):
    name: str


@parses("USE")
def _use(parser: Parser) -> Command:
    return Use(parser.identifier())


@parses("DO")
def _do(parser: Parser) -> Command:
    return Do(parser.separated(parser.expression_text))


@parses("KILL")
def _kill(parser: Parser) -> Command:
    query_only = parser.accept("QUERY", "CONNECTION") == "QUERY"
    return Kill(parser.expression_text(), query_only)


@parses("PREPARE")
def _prepare(parser: Parser) -> Command:
    name = parser.identifier()
    parser.expect("FROM")
    if parser.at("@"):
        return Prepare(name, SessionValue("user_variable", parser.user_variable()))
    return Prepare(name, SetLiteral(parser.string()))


@parses("EXECUTE")
def _execute(parser: Parser) -> Command:
    name = parser.identifier()
    return Execute(name, parser.separated(parser.user_variable) if parser.accept("USING") else ())


@parses("DEALLOCATE PREPARE", "DROP PREPARE")
def _deallocate(parser: Parser) -> Command:
    return Deallocate(parser.identifier())


@parses("FLUSH")
def _flush(parser: Parser) -> Command:
    parser.accept("LOCAL", "NO_WRITE_TO_BINLOG")
    if not parser.accept("TABLES", "TABLE"):
        return Flush(parser.separated(lambda: _flush_subject(parser)))
    if parser.accept("WITH READ LOCK"):
        return LockServer(against_writes=True)
    names = () if parser.at_end else parser.separated(parser.table_name)
    if parser.accept("WITH READ LOCK"):
        return LockTables(tuple((name, False) for name in names))
    if parser.accept("FOR EXPORT"):
        raise errors.NOT_SUPPORTED("FLUSH TABLES FOR EXPORT")
    return Flush(("TABLES",))


def _flush_subject(parser: Parser) -> str:
    subject = parser.accept("PRIVILEGES", "STATUS", "LOGS", *_LOGS)
    if subject is None:
        raise errors.NOT_SUPPORTED(f"FLUSH {parser.identifier().upper()}")
    return subject

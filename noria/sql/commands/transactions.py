"""Transaction control and LOCK TABLES."""

from dataclasses import dataclass

from noria import errors
from noria.sql.names import TableName
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import not_built, parses
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class Begin(Command):
    reusable = True
    read_only: bool | None = None
    snapshot: bool = False


@dataclass(frozen=True, slots=True)
class End(Command):
    """COMMIT or ROLLBACK."""

    reusable = True
    commit: bool
    chain: bool = False


@dataclass(frozen=True, slots=True)
class Savepoint(Command):
    reusable = True
    name: str


@dataclass(frozen=True, slots=True)
class RollbackToSavepoint(Command):
    reusable = True
    name: str


@dataclass(frozen=True, slots=True)
class ReleaseSavepoint(Command):
    reusable = True
    name: str


@dataclass(frozen=True, slots=True)
class LockTables(Command):
    tables: tuple[tuple[TableName, bool], ...]
    """Each table, and whether it is locked for writing."""


@dataclass(frozen=True, slots=True)
class UnlockTables(Command):
    reusable = True


@dataclass(frozen=True, slots=True)
class LockServer(Command):
    """FLUSH TABLES WITH READ LOCK, or LOCK INSTANCE FOR BACKUP, which lets rows be written."""

    against_writes: bool


@dataclass(frozen=True, slots=True)
class UnlockInstance(Command):
    pass


parses("LOCK INSTANCE FOR BACKUP")(lambda _: LockServer(against_writes=False))
parses("UNLOCK INSTANCE")(lambda _: UnlockInstance())
not_built("XA", feature="XA transactions")
parses("BEGIN", "BEGIN WORK")(lambda _: Begin())
parses("UNLOCK TABLES", "UNLOCK TABLE")(lambda _: UnlockTables())


@parses("COMMIT", "ROLLBACK")
def _end(parser: Parser) -> Command:
    verb = parser.peek(-1)
    parser.accept("WORK")
    if verb == "ROLLBACK" and parser.accept("TO SAVEPOINT", "TO"):
        return RollbackToSavepoint(parser.identifier())
    chain = parser.accept("AND CHAIN", "AND NO CHAIN") == "AND CHAIN"
    if parser.accept("NO RELEASE", "RELEASE") == "RELEASE":
        raise errors.NOT_SUPPORTED(f"{verb} RELEASE")
    return End(verb == "COMMIT", chain)


@parses("SAVEPOINT")
def _savepoint(parser: Parser) -> Command:
    return Savepoint(parser.identifier())


@parses("RELEASE SAVEPOINT")
def _release_savepoint(parser: Parser) -> Command:
    return ReleaseSavepoint(parser.identifier())


@parses("LOCK TABLES", "LOCK TABLE")
def _lock_tables(parser: Parser) -> Command:
    return LockTables(parser.separated(lambda: _table_lock(parser)))


@parses("START TRANSACTION")
def _start_transaction(parser: Parser) -> Begin:
    if parser.at_end:
        return Begin()
    options = parser.separated(
        lambda: parser.expect("READ ONLY", "READ WRITE", "WITH CONSISTENT SNAPSHOT")
    )
    modes = {option == "READ ONLY" for option in options if option.startswith("READ")}
    if len(modes) > 1:
        raise parser.error("a transaction is either READ ONLY or READ WRITE")
    return Begin(modes.pop() if modes else None, "WITH CONSISTENT SNAPSHOT" in options)


def _table_lock(parser: Parser) -> tuple[TableName, bool]:
    modes = ("READ LOCAL", "READ", "LOW_PRIORITY WRITE", "WRITE")
    name = parser.table_name()
    if parser.accept("AS") or not parser.at(*modes):
        parser.identifier()
    return name, parser.expect(*modes).endswith("WRITE")

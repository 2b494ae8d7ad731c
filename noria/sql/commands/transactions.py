"""Transaction control and LOCK TABLES."""

from dataclasses import dataclass

from noria import errors
from noria.sql.commands.cursor import Cursor
from noria.sql.names import TableName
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
    name: str


@dataclass(frozen=True, slots=True)
class RollbackToSavepoint(Command):
    name: str


@dataclass(frozen=True, slots=True)
class ReleaseSavepoint(Command):
    name: str


@dataclass(frozen=True, slots=True)
class LockTables(Command):
    tables: tuple[tuple[TableName, bool], ...]
    """Each table, and whether it is locked for writing."""


@dataclass(frozen=True, slots=True)
class UnlockTables(Command):
    reusable = True


def parse_transaction_command(cursor: Cursor) -> Command | None:
    command: Command
    if cursor.accept("BEGIN WORK", "BEGIN"):
        command = Begin()
    elif cursor.accept("START TRANSACTION"):
        command = _start_transaction(cursor)
    elif cursor.accept("ROLLBACK WORK TO", "ROLLBACK TO"):
        cursor.accept("SAVEPOINT")
        command = RollbackToSavepoint(cursor.identifier())
    elif verb := cursor.accept("COMMIT", "ROLLBACK"):
        cursor.accept("WORK")
        command = End(verb == "COMMIT", cursor.accept("AND CHAIN", "AND NO CHAIN") == "AND CHAIN")
        if cursor.accept("NO RELEASE", "RELEASE") == "RELEASE":
            raise errors.NOT_SUPPORTED(f"{verb} RELEASE")
    elif cursor.accept("SAVEPOINT"):
        command = Savepoint(cursor.identifier())
    elif cursor.accept("RELEASE SAVEPOINT"):
        command = ReleaseSavepoint(cursor.identifier())
    elif cursor.accept("LOCK TABLES", "LOCK TABLE"):
        command = LockTables(cursor.separated(lambda: _table_lock(cursor)))
    elif cursor.accept("UNLOCK TABLES", "UNLOCK TABLE"):
        command = UnlockTables()
    elif cursor.at("XA"):
        raise errors.NOT_SUPPORTED("XA transactions")
    else:
        return None
    cursor.expect_end()
    return command


def _start_transaction(cursor: Cursor) -> Begin:
    if cursor.at_end:
        return Begin()
    options = cursor.separated(
        lambda: cursor.expect("READ ONLY", "READ WRITE", "WITH CONSISTENT SNAPSHOT")
    )
    modes = {option == "READ ONLY" for option in options if option.startswith("READ")}
    if len(modes) > 1:
        raise cursor.error("a transaction is either READ ONLY or READ WRITE")
    return Begin(modes.pop() if modes else None, "WITH CONSISTENT SNAPSHOT" in options)


def _table_lock(cursor: Cursor) -> tuple[TableName, bool]:
    modes = ("READ LOCAL", "READ", "LOW_PRIORITY WRITE", "WRITE")
    name = cursor.table_name()
    if cursor.accept("AS") or not cursor.at(*modes):
        cursor.identifier()
    return name, cursor.expect(*modes).endswith("WRITE")

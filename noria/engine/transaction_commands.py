"""Running transaction control and LOCK TABLES."""

from collections.abc import Callable
from typing import Any

from noria.engine.programs.implied_locks import with_implied_locks
from noria.engine.results import Done, Result
from noria.engine.state import SessionState, run_command
from noria.engine.template import WriteAtOnce
from noria.engine.transactions.locks import Mode
from noria.schema import SqlView, Table
from noria.sql.commands.transactions import (
    Begin,
    End,
    LockServer,
    LockTables,
    ReleaseSavepoint,
    RollbackToSavepoint,
    Savepoint,
    UnlockInstance,
    UnlockTables,
)
from noria.sql.names import quote_name
from noria.sql.statements import Command, RequiredPrivilege


def command_at_once(command: Command) -> WriteAtOnce | None:
    """For the commands that can pause or wait only by committing."""
    if not isinstance(command, Begin | End | Savepoint | ReleaseSavepoint | RollbackToSavepoint):
        return None
    run: Callable[..., Any] = run_command.dispatch(type(command))
    return lambda session, _: run(command, session) if session.transaction.can_end_at_once else None


@run_command.register
def _begin(command: Begin, session: SessionState) -> Result:
    session.transaction.begin(command.read_only)
    if command.snapshot:
        session.transaction.read_point()
    return Done()


@run_command.register
def _end(command: End, session: SessionState) -> Result:
    transaction = session.transaction
    end = transaction.commit if command.commit else transaction.rollback
    if command.chain:
        transaction.chain(end)
    else:
        end()
    return Done()


@run_command.register
def _savepoint(command: Savepoint, session: SessionState) -> Result:
    session.transaction.savepoint(command.name)
    return Done()


@run_command.register
def _rollback_to(command: RollbackToSavepoint, session: SessionState) -> Result:
    session.transaction.rollback_to(command.name)
    return Done()


@run_command.register
def _release(command: ReleaseSavepoint, session: SessionState) -> Result:
    session.transaction.release_savepoint(command.name)
    return Done()


@run_command.register
def _lock_tables(command: LockTables, session: SessionState) -> Result:
    modes: dict[Table, Mode] = {}
    for name, for_writing in command.tables:
        relation = session.find_relation(name, ("LOCK TABLES", "SELECT"))
        tables = [relation] if isinstance(relation, Table) else _tables_of(relation, session)
        mode = Mode.EXCLUSIVE if for_writing else Mode.SHARED
        for table in tables:
            modes[table] = max(mode, modes.get(table, mode))
    session.transaction.lock_tables(with_implied_locks(session, modes))
    return Done()


@run_command.register
def _unlock_tables(command: UnlockTables, session: SessionState) -> Result:
    if session.transaction.explicit_locks.tables:
        session.transaction.commit()
        session.transaction.explicit_locks.unlock_tables()
    session.transaction.explicit_locks.unlock_server(against_writes=True)
    return Done()


@run_command.register
def _lock_server(command: LockServer, session: SessionState) -> Result:
    session.shared.accounts.check(session.account, RequiredPrivilege("RELOAD", "", ""))
    session.transaction.lock_server(command.against_writes)
    # Once its client is answered, every other session's snapshot has the same last commit.
    session.depend_on(session.shared.store.last_commit)
    return Done()


@run_command.register
def _unlock_instance(command: UnlockInstance, session: SessionState) -> Result:
    session.transaction.explicit_locks.unlock_server(against_writes=False)
    return Done()


def _tables_of(view: SqlView, session: SessionState) -> tuple[Table, ...]:
    return session.bind(f"SELECT 1 FROM {quote_name(view.database)}.{quote_name(view.name)}").tables

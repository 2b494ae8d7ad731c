"""A session's locks on whole tables and on the server, which outlast its transactions.

LOCK TABLES, FLUSH TABLES WITH READ LOCK, LOCK INSTANCE and schema changes take them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from noria.engine.scheduling import Replan
from noria.engine.transactions.hosts import Host
from noria.engine.transactions.lock_waits import wait_for_lock
from noria.engine.transactions.locks import Blocked, LockOwner, Mode
from noria.errors import writes as errors
from noria.schema import Table


class ExplicitLocks:
    def __init__(self, session: Host, owner: LockOwner) -> None:
        self._session, self._shared, self._owner = session, session.shared, owner
        self.tables: dict[int, Mode] = {}
        """What LOCK TABLES has taken, by the tables' ids."""
        self._names: dict[tuple[str, str], Mode] = {}

    def lock_tables(self, modes: dict[Table, Mode]) -> None:
        self.unlock_tables()
        if Mode.EXCLUSIVE in modes.values():
            self.wait_for_server_locks()
        by_id = {table.id: mode for table, mode in modes.items()}
        try:
            self._claim(by_id)
            if any(self._shared.catalog.table(table_id) is None for table_id in by_id):
                raise Replan
        except BaseException:
            self._shared.locks.keep_tables(self._owner, {})
            raise
        self.tables = by_id
        self._names = {(table.database, table.name): mode for table, mode in modes.items()}
        self._keep_readers_out()

    def carry_table_locks(self, tables: Iterable[Table]) -> None:
        """A locked table that has just been truncated or rewritten stays locked, by its new id."""
        for table in tables:
            if mode := self._names.get((table.database, table.name)):
                self.tables[table.id] = mode
                self._shared.locks.claim_tables(self._owner, {table.id: mode})
                self._keep_readers_out()

    def unlock_tables(self) -> None:
        if self.tables:
            self.tables, self._names = {}, {}
            self._keep_readers_out()
            self._shared.locks.keep_tables(self._owner, {})

    def check_writable(self, table: Table) -> None:
        """Under LOCK TABLES, only the tables that are locked for writing may be changed."""
        mode = self._names.get((table.database, table.name))
        if mode is None:
            raise errors.TABLE_NOT_LOCKED(table.name)
        if mode is Mode.SHARED:
            raise errors.TABLE_LOCKED_FOR_READING(table.name)

    def wait_for_writers_of(self, table_ids: Sequence[int]) -> None:
        """A plain read must not see the half-done work of whoever has LOCK TABLES ... WRITE."""
        locked, own = self._shared.locks.for_writing, self._owner
        while holders := [locked[id] for id in table_ids if locked.get(id, own) is not own]:
            self._wait_for(Blocked(holders))
            if any(self._shared.catalog.table(id) is None for id in table_ids):
                raise Replan

    def lock_server(self, against_writes: bool) -> None:
        """A statement in progress is not waited for: it shows only at its commit, which waits."""
        if against_writes:
            # What is done under LOCK TABLES ... WRITE may take several commits to be whole.
            while writers := list(self._shared.locks.for_writing.values()):
                self._wait_for(Blocked(writers))
        self._server_locks(against_writes).add(self._owner)

    def unlock_server(self, against_writes: bool) -> None:
        if self._owner in (holders := self._server_locks(against_writes)):
            holders.remove(self._owner)
            self._owner.wake_waiters()

    def wait_for_server_locks(self, changes_schema: bool = False) -> bool:
        """Return when nobody's lock on the server forbids a change. True if that took a wait."""
        locks, waited = self._shared.locks, False
        if self._owner in locks.against_writes:
            raise errors.CONFLICTING_READ_LOCK()
        also = locks.against_schema_changes if changes_schema else set()
        while holders := (locks.against_writes | also) - {self._owner}:
            self._wait_for(Blocked(list(holders)))
            waited = True
        return waited

    @contextmanager
    def exclusive(self, table_ids: Iterable[int]) -> Iterator[None]:
        """For DDL: wait for the transactions that use these tables, and keep writers out."""
        before = {id: held.whole for id, held in self._owner.holdings.items() if held.whole}
        try:
            self._claim(dict.fromkeys(table_ids, Mode.EXCLUSIVE))
            yield
        finally:
            self._shared.locks.keep_tables(self._owner, self.tables | before)

    def close(self) -> None:
        self.unlock_tables()
        if self._shared.locks.against_writes or self._shared.locks.against_schema_changes:
            self.unlock_server(against_writes=True)
            self.unlock_server(against_writes=False)

    def _server_locks(self, against_writes: bool) -> set[LockOwner]:
        locks = self._shared.locks
        return locks.against_writes if against_writes else locks.against_schema_changes

    def _keep_readers_out(self) -> None:
        written = [id for id, mode in self.tables.items() if mode is Mode.EXCLUSIVE]
        self._shared.locks.lock_for_writing(self._owner, written)

    def _claim(self, modes: dict[int, Mode]) -> None:
        while True:
            try:
                self._shared.locks.claim_tables(self._owner, modes)
                return self._shared.locks.check_drained(self._owner)
            except Blocked as blocked:
                self._wait_for(blocked)

    def _wait_for(self, blocked: Blocked) -> None:
        wait_for_lock(self._session, self._owner, blocked, is_for_row=False)

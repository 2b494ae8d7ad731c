"""A session's transaction: its snapshot, its statements' atomicity, its waits and its end."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from math import inf
from time import monotonic
from typing import TypeVar

from noria.engine.scheduling import Replan
from noria.engine.transactions.explicit_locks import ExplicitLocks
from noria.engine.transactions.hosts import Host
from noria.engine.transactions.lock_waits import wait_for_lock
from noria.engine.transactions.locks import Blocked, LockOwner, Mode
from noria.engine.transactions.scans import LockingScan, RowOrigin, Run
from noria.engine.transactions.workspace import Direct, Mark, RowWrite, Workspace
from noria.errors import SqlError
from noria.errors import writes as errors
from noria.errors.programs import COMMIT_IN_FUNCTION
from noria.schema import Table
from noria.sql.statements import Locking
from noria.storage.access import Rows
from noria.storage.overlay import Writes
from noria.storage.staging import STEP_ROWS
from noria.values.types import Parameters, Row

T = TypeVar("T")

REPEATABLE_READ = "REPEATABLE-READ"
SERIALIZABLE = "SERIALIZABLE"
MAX_AGE = 8 * 3600


class Transaction:
    """One object serves each of a session's transactions in turn."""

    def __init__(self, session: Host) -> None:
        self._session, self._shared, self._store = session, session.shared, session.shared.store
        self.active = False
        self.autocommit = bool(session.variables.get("autocommit"))
        self.isolation: str = session.variables.get("transaction_isolation")
        self.read_only = bool(session.variables.get("transaction_read_only"))
        self.writes: Writes | None = None
        self.next: tuple[str | None, bool | None] | None = None
        """What SET TRANSACTION asked of the next transaction alone."""
        self._level = REPEATABLE_READ
        """The isolation level of the open transaction."""
        self._refuses_writes = False
        self._opened = 0.0
        self._expired = False
        self._snapshot: int | None = None
        self.chose_snapshot = False
        """Its snapshot may be older than its account's rights, which reads must then check."""
        self._savepoints: dict[str, Mark] = {}
        self._enclosing = 0
        """How many statements in progress run others."""
        self._outer_savepoints: list[dict[str, Mark]] = []
        """For each function or trigger in progress, those that it must not see."""
        self._owner = LockOwner()
        self.explicit_locks = ExplicitLocks(session, self._owner)
        self._workspace = Workspace(self._shared, self._owner)
        self._direct = Direct(self._store)

    def set_autocommit(self, on: bool) -> None:
        if on and not self.autocommit:
            self.commit()
        self.autocommit = on

    def set_characteristics(
        self, isolation: str | None, read_only: bool | None, next_only: bool
    ) -> None:
        if isolation is not None:
            isolation = isolation.upper().replace(" ", "-")
        if next_only and self.active:
            raise errors.CHARACTERISTICS_IN_TRANSACTION()
        next_isolation, next_read_only = self.next or (None, None)
        if next_only:
            self.next = (
                isolation or next_isolation,
                next_read_only if read_only is None else read_only,
            )
            return
        if isolation is not None:
            self.isolation, next_isolation = isolation, None
        if read_only is not None:
            self.read_only, next_read_only = read_only, None
        self.next = self.next and (next_isolation, next_read_only)

    def begin(self, read_only: bool | None = None) -> None:
        if self.active:
            self.commit()
        if self.explicit_locks.tables:
            self.explicit_locks.unlock_tables()
        self._open()
        self.active = True
        if read_only is not None:
            self._refuses_writes = read_only

    def chain(self, end: Callable[[], None]) -> None:
        """End this transaction, and begin one like it."""
        like = self._level, self._refuses_writes
        was_active = self.active
        end()
        if was_active:
            self.next = like
        self.begin()

    def commit(self) -> None:
        if self._outer_savepoints:
            raise COMMIT_IN_FUNCTION()
        try:
            if self._expired:
                raise errors.TRANSACTION_TOO_OLD(MAX_AGE)
            if self.writes is not None and (changes := self.writes.changes(self._session.tick)):
                self._session.commit(staged := self._store.stage(changes, self._session.tick))
                if staged is not changes:  # letting go of so many rows is a long step too
                    with suppress(SqlError):  # it is too late to be interrupted
                        self._session.tick()
            elif self._owner.holdings:
                # It may have found its work already done, by a commit that is not yet on disk.
                self._session.last_commit = self._store.last_commit
            if self.writes is not None and self.writes.has_temporary:
                self.writes.keep_only_temporary()
        finally:
            self.rollback()

    def rollback(self) -> None:
        if self._outer_savepoints:
            raise COMMIT_IN_FUNCTION()
        self.active = self._expired = False
        if self._snapshot is not None:
            self._store.release(self._snapshot)
            self._snapshot, self.chose_snapshot = None, False
        if self._savepoints:
            self._savepoints = {}
        if self._owner.holdings:
            self._workspace.end_transaction()
            self.writes = self._workspace.writes

    def drop_temporary(self, table: Table) -> None:
        self._store.drop_rows(table)
        if self.writes is not None:
            self.writes.tables.pop(table.id, None)
            if not self._owner.holdings:
                self._workspace.clear_writes()
                self.writes = self._workspace.writes

    def expire_if_old(self, now: float) -> bool:
        """Roll back a forgotten transaction. Its next statement, if one comes, fails."""
        if self.active and now - self._opened > MAX_AGE and self._session.running is None:
            held = self._snapshot is not None or bool(self._owner.holdings)
            if held and not self._expired:
                self.rollback()
                self.active = self._expired = True
                return True
        return False

    def locks_reads(self) -> bool:
        """Under SERIALIZABLE a plain read is FOR SHARE, unless it is a transaction of its own."""
        if self.active:
            level = self._level
        elif self.autocommit:
            return False
        else:
            level = (self.next and self.next[0]) or self.isolation
        return level == SERIALIZABLE and self._session.as_of is None

    def keeps_snapshot(self) -> bool:
        """Whether the next plain read is to see what all others of its transaction see."""
        if self.active:
            return self._level == REPEATABLE_READ
        isolation = (self.next and self.next[0]) or self.isolation
        return not self.autocommit and isolation == REPEATABLE_READ

    @property
    def is_idle(self) -> bool:
        """The next statement will be a transaction of its own."""
        return self.autocommit and not self.active

    @property
    def holds_nothing(self) -> bool:
        """It has no writes and no locks, so ending it neither waits nor fails."""
        return self.writes is None and not (self._owner.holdings or self._expired)

    @property
    def can_end_at_once(self) -> bool:
        """A commit would neither pause nor wait."""
        if self.writes is not None and self.writes.mark() > STEP_ROWS:
            return False
        return not (self._shared.fills.paused or self._shared.locks.against_writes)

    def sees_newest(self, table_ids: Iterable[int]) -> bool:
        """Whether a plain read of these tables would see their published rows, and no others."""
        if self.writes is not None and not self.writes.tables.keys().isdisjoint(table_ids):
            return False
        fixed = self.fixed_point()
        if fixed is not None and max(map(self._store.changed_at, table_ids)) > fixed:
            return False
        return not (self._expired or self.locks_reads())

    def may_see_skipped_commit(self, table_ids: Iterable[int]) -> bool:
        """Whether it has chosen to read at a commit of which the views may know nothing."""
        if self._session.as_of is None and not self.chose_snapshot:
            return False
        changed_at = max(map(self._store.changed_at, table_ids), default=0)
        return (self.fixed_point() or 0) < min(changed_at, self._shared.graph.last_skipped + 1)

    def fixed_point(self) -> int | None:
        """The commit that plain reads see, if they can no longer choose one."""
        as_of = self._session.as_of
        return self._snapshot if as_of is None else as_of

    def newest_point(self) -> int:
        """The newest commit that a read may see without adding to what its session waits for."""
        published, seen = self._store.published, self._session.last_commit
        return seen if seen > published and self._store.sync_seconds < inf else published

    def read_point(self, point: int | None = None) -> int:
        """The commit that a plain read sees: this one or the newest, unless one is fixed."""
        if (fixed := self.fixed_point()) is not None:
            return fixed
        if point is None:
            point = self.newest_point()
        if not self.active:
            if self.autocommit:
                self.next = None
                return point
            self._open()
            self.active = True
        elif self._expired:
            self.commit()
        if self._level == REPEATABLE_READ:
            self._store.hold(point)
            self._snapshot = point
        return point

    def choose_snapshot(self, commit: int) -> None:
        self.read_point(commit)
        self.chose_snapshot = self._snapshot is not None

    def savepoint(self, name: str) -> None:
        self._join()
        if self.active:
            self._savepoints.pop(name.lower(), None)
            self._savepoints[name.lower()] = self._workspace.mark()

    def rollback_to(self, name: str) -> None:
        mark = self.release_savepoint(name)
        self._savepoints[name.lower()] = mark
        self._workspace.undo_to(mark)
        self.writes = self._workspace.writes
        self._owner.wake_waiters()

    def release_savepoint(self, name: str) -> Mark:
        """Forget it and all later ones."""
        if name.lower() not in self._savepoints:
            raise errors.NO_SUCH_SAVEPOINT(name)
        while True:
            newest, mark = self._savepoints.popitem()
            if newest == name.lower():
                return mark

    def write_row(
        self, tables: Sequence[Table], write: RowWrite[T], parameters: Parameters
    ) -> T | None:
        """Change a row of the first table with no pause or wait, or else nothing, and give None.

        It needs no undoing. Where no other transaction could notice, it takes no locks either.
        """
        session, locks = self._session, self._shared.locks
        if self.next or self._expired or self.explicit_locks.tables or locks.against_writes:
            return None
        if session.as_of is not None or self.is_read_only:
            return None
        if alone := self.is_idle:
            if self._shared.fills.paused:
                return None
            if not (locks.tables and any(table.id in locks.tables for table in tables)):
                return self._write_without_locks(write, parameters)
        if not self.active:
            self._join()
        result = None
        try:
            self._workspace.enter(tables[0], True)
            result = write(parameters, session, self._workspace)
        except (Blocked, Replan, SqlError):
            pass
        finally:
            self._end_statement()
            if alone and result is None:
                self.rollback()
        if alone:
            self.commit()
        return result

    def _write_without_locks(self, write: RowWrite[T], parameters: Parameters) -> T | None:
        session, direct = self._session, self._direct
        direct.changes = None
        try:
            result = write(parameters, session, direct)
        except SqlError:
            return None
        if direct.changes is None:  # it may have found its work done, by a commit not yet on disk
            session.last_commit = self._store.last_commit
        else:
            session.commit(direct.changes)
        return result

    def write(self, tables: Sequence[Table], step: Callable[[Workspace], T]) -> T:
        """Run a statement that changes these tables: all of it, or none."""
        self._check_in_present()
        self._join()
        self._check_writable(tables)
        if self._shared.locks.against_writes and not all(table.temporary for table in tables):
            self.explicit_locks.wait_for_server_locks()
        return self._statement(tables, step, False)

    def enclose(self, run: Callable[[], T]) -> T:
        """Run a statement that may fire triggers or call functions: all that they do, or none."""
        self._join()
        workspace, alone, self.active = self._workspace, not self.active, True
        mark = workspace.mark()
        self._enclosing += 1
        try:
            result = run()
        except BaseException as error:
            workspace.undo_to(mark)
            self._owner.wake_waiters()
            if alone or (self._enclosing == 1 and _is_deadlock(error)):
                self.rollback()
            raise
        finally:
            self._enclosing -= 1
            self._end_statement()
        if alone:
            self.commit()
        return result

    def enter_substatement(self) -> None:
        """A function or a trigger sees what its statement has changed so far."""
        self.writes = self._workspace.writes
        if self._owner.holdings:
            # A write has seen the newest commits, so what it sets off must see them too.
            self._session.depend_on(self._store.last_commit)
        self._outer_savepoints.append(self._savepoints)
        self._savepoints = {}

    def leave_substatement(self) -> None:
        self._savepoints = self._outer_savepoints.pop()

    def locking_read(
        self, locking: Locking, run: Run, origins: Sequence[RowOrigin] | None = None
    ) -> list[Row]:
        """With `origins`, SKIP LOCKED and READ COMMITTED lock only the rows that are returned."""
        tick = self._session.tick
        plain: list[Rows] = []

        def plain_rows() -> Rows:
            if not plain:
                plain.append(self._store.snapshot(self.read_point(), tick, self.writes))
            return plain[0]

        def step(workspace: Workspace) -> list[Row]:
            plain.clear()
            unlocked = None if self.locks_reads() else plain_rows
            return LockingScan(workspace, tick, locking, unlocked).run(run, origins)

        return self.lock_and_read(locking, step)

    def lock_and_read(self, locking: Locking, step: Callable[[Workspace], list[Row]]) -> list[Row]:
        """Run a query that takes its own locks."""
        self._check_in_present()
        self._join()
        if locking.exclusive and self._refuses_writes:
            raise errors.READ_ONLY_TRANSACTION()
        if locking.exclusive and self._shared.locks.against_writes:
            self.explicit_locks.wait_for_server_locks()
        rows = self._statement((), step, locking.nowait)
        self._depend_on_locked_tables()
        return rows

    def attempt(
        self,
        step: Callable[[Workspace], T],
        tables: Sequence[Table] = (),
        nowait: bool = False,
    ) -> T:
        """Run part of a statement. If it meets a lock it is undone, waits, and starts again.

        It keeps the locks on rows meanwhile. It gives up those on ranges, which might cover the
        very row that it is waiting for.
        """
        session, workspace, owner = self._session, self._workspace, self._owner
        mark, ranges = workspace.mark(), len(workspace.new_ranges)
        warnings, variables = len(session.warnings), session.variables.user.copy()
        while True:
            waiters = len(owner.waiters)
            try:
                for table in tables:
                    workspace.enter(table, True)
                return step(workspace)
            except Blocked as blocked:
                conflict = blocked.with_traceback(None)  # which would keep the attempt's rows
                workspace.unlock_ranges(ranges)
                workspace.undo_to(mark)
            except BaseException:
                workspace.unlock_ranges(ranges)
                workspace.undo_to(mark)
                raise
            finally:
                # Those who came during this attempt may be waiting for what it has given up.
                # Waking the earlier ones too would hide a deadlock in endless retries.
                if len(owner.waiters) > waiters:
                    owner.wake_waiters(waiters)
            del session.warnings[warnings:]
            session.variables.user, self.writes = variables.copy(), workspace.writes
            if not conflict.owners:
                session.tick()
            elif nowait:
                raise errors.LOCK_NOT_FREE()
            else:
                children = list(map(self._shared.catalog.referencing, tables))
                wait_for_lock(session, owner, conflict, is_for_row=True)
                # A new foreign key leaves its parent's definition as it was.
                if children != list(map(self._shared.catalog.referencing, tables)):
                    raise Replan

    def lock_tables(self, modes: dict[Table, Mode]) -> None:
        self._check_in_present()
        self.commit()
        self.explicit_locks.lock_tables(modes)

    def lock_server(self, against_writes: bool) -> None:
        if against_writes:
            if self.explicit_locks.tables:
                raise errors.TABLES_ARE_LOCKED()
            self.commit()
        self.explicit_locks.lock_server(against_writes)

    def exclusive(self, table_ids: Iterable[int]) -> AbstractContextManager[None]:
        self._check_in_present()
        if self.is_read_only:
            raise errors.READ_ONLY_TRANSACTION()
        return self.explicit_locks.exclusive(table_ids)

    @property
    def strongest_lock(self) -> Mode:
        return max((held.intent for held in self._owner.holdings.values()), default=Mode.NONE)

    @property
    def is_read_only(self) -> bool:
        return self._refuses_writes if self.active else self.read_only

    def close(self) -> None:
        """The session is ending, or starting afresh."""
        self.rollback()
        self.explicit_locks.close()

    def _open(self) -> None:
        isolation, read_only = self.next or (None, None)
        self.next = None
        self._level = isolation or self.isolation
        self._workspace.keeps_ranges = self._level in (REPEATABLE_READ, SERIALIZABLE)
        self._refuses_writes = self.read_only if read_only is None else read_only
        self._opened = monotonic()

    def _join(self) -> None:
        """Make the statement part of the open transaction, or of a new one."""
        if not self.active:
            self._open()
            self.active = not self.autocommit
        elif self._expired:
            self.commit()

    def _statement(
        self,
        tables: Sequence[Table],
        step: Callable[[Workspace], T],
        nowait: bool,
    ) -> T:
        alone = not self.active
        try:
            result = self.attempt(step, tables, nowait)
        except BaseException as error:
            self._depend_on_locked_tables()
            if alone or (_is_deadlock(error) and not self._enclosing):
                self.rollback()
            raise
        finally:
            self._end_statement()
        if alone:
            self.commit()
        return result

    def _end_statement(self) -> None:
        self.writes = self._workspace.writes
        if not self._enclosing:
            self._workspace.new_ranges.clear()

    def _depend_on_locked_tables(self) -> None:
        """Writes and locking reads see the newest rows. A write that succeeds waits at COMMIT."""
        changed_at = max(map(self._store.changed_at, self._owner.holdings), default=0)
        # Not `depend_on`: they have seen those rows even if the disk has failed.
        self._session.last_commit = max(self._session.last_commit, changed_at)

    def _check_in_present(self) -> None:
        if self._session.as_of is not None:
            raise errors.WRITE_IN_THE_PAST()

    def _check_writable(self, tables: Sequence[Table]) -> None:
        for table in tables if self._refuses_writes or self.explicit_locks.tables else ():
            if table.temporary:
                continue
            if self._refuses_writes:
                raise errors.READ_ONLY_TRANSACTION()
            if not self._outer_savepoints:  # LOCK TABLES covers what triggers and functions write
                self.explicit_locks.check_writable(table)


def _is_deadlock(error: BaseException) -> bool:
    return isinstance(error, SqlError) and error.code == errors.DEADLOCK.code

"""What statements act on: the state that all sessions share, and the state of one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import singledispatch
from math import inf
from time import monotonic
from typing import Any

from noria import errors
from noria.dataflow.graph import Graph
from noria.engine import slow_log
from noria.engine.catalog.accounts import Accounts
from noria.engine.catalog.relations import Catalog
from noria.engine.catalog.schema_history import SchemaHistory
from noria.engine.clients import Client
from noria.engine.digests.registry import Digest, Digests
from noria.engine.frames import Frame, NestedFrame, Outcome
from noria.engine.results import Result
from noria.engine.scheduling import Scheduler, Signal
from noria.engine.statement_memory import MemoryMeter
from noria.engine.transactions.fills import Fills
from noria.engine.transactions.locks import Locks
from noria.engine.transactions.named_locks import NamedLocks
from noria.engine.transactions.transaction import Transaction
from noria.engine.variables.locals import Locals
from noria.engine.variables.scopes import GlobalVariables, Variables
from noria.errors import SqlError
from noria.errors.reads import OUT_OF_MEMORY
from noria.planner.statistics import Statistics
from noria.planner.upqueries import Upqueries
from noria.schema import SessionRelations, SqlView, Table, Trigger
from noria.sql.names import TableName
from noria.sql.statements import Bound, Command, RequiredPrivilege
from noria.storage.store import Changes, Store
from noria.values.evaluation import Condition, enter, leave
from noria.values.settings import DEFAULT_SETTINGS, Settings, changed_settings
from noria.values.types import Row, SqlType, Value
from noria.values.user_variables import as_held

TIME_SLICE = 0.002
SHORTEST_SLICE = 0.0005
_LONG_RUNNING_SECONDS = 1.0


class Shared(ABC):
    """The parts of a database."""

    def __init__(self, store: Store, memory: int) -> None:
        self.store = store
        self.catalog = Catalog(store)
        self.accounts = Accounts(store)
        self.schema_history = SchemaHistory(store, self.catalog, self.accounts)
        self.statistics = Statistics(store)
        self.graph = Graph(store, Upqueries(self.statistics), memory)
        self.locks = Locks()
        self.fills = Fills()
        self.renamed_at: dict[int, int] = {}
        """By table id: the commit that gave it its name, if that was since the server started."""
        self.variables = GlobalVariables()
        self.meter = MemoryMeter(self.variables, self.graph.memory)
        store.undos.most_bytes = lambda: self.meter.limit
        self.sessions: dict[int, SessionState] = {}
        self.named_locks: dict[str, tuple[int, int]] = {}
        self.counts: Counter[str] = Counter()
        """Status counters that are off the hot path, by the name that SHOW STATUS gives them."""
        self.totals: Counter[str] = Counter()
        """Like `counts`, but FLUSH STATUS leaves them. Open sessions have yet to add theirs."""
        self.digests = Digests(self.totals)
        if store.path is not None:
            log_file = store.path.resolve() / slow_log.FILE_NAME
            self.variables.update({"slow_query_log_file": str(log_file)})
        self.started = monotonic()
        self.observers: list[Callable[[int, Changes], None]] = []
        """Told of each commit, in its step, once the graph has it. They must not pause or raise."""

    def collect_digests(self) -> None:
        """Bring the summary of statements up to date, with a note of those still in progress."""
        now = monotonic()
        for session in self.sessions.values():
            if session.running is not None:
                *_, frame = session.frames()
                seconds = now - frame.started
                if frame.digest and frame.is_counted and seconds > _LONG_RUNNING_SECONDS:
                    frame.digest.note_running(seconds)
        self.digests.collect()

    @abstractmethod
    def commit(
        self, changes: Changes, user: str, metadata: dict[str, bytes | None] | None = None
    ) -> int:
        """Write and propagate in one step. A session does this through its own `commit`."""

    @abstractmethod
    def status(self) -> dict[str, Value]:
        """Everything that SHOW GLOBAL STATUS lists."""

    @abstractmethod
    def replica_status(self) -> dict[str, Value] | None:
        """A follower's row of SHOW REPLICA STATUS."""

    @abstractmethod
    def wait_for_workers(self, job: Callable[[Any], Any], session: Any) -> list[Any]:
        """What a job gives on each worker, where it is called with a session like this one."""


class SessionState(ABC):
    INTERRUPTIONS = (errors.INTERRUPTED.code, errors.TIMED_OUT.code, OUT_OF_MEMORY.code)
    """The errors that end a statement from outside, so that it must not try another way."""

    def __init__(
        self, shared: Shared, id: int, scheduler: Scheduler, account: str, host: str, client: Client
    ) -> None:
        self.shared, self.id, self.scheduler, self.client = shared, id, scheduler, client
        self.account = account
        """The account's name, as `user@host pattern`."""
        self.invokers: list[str] = []
        """For each stored program that it is inside, the account that it had before."""
        self.host = host
        self.found_rows = False
        """The client asked for rows matched, not rows changed."""
        self.last_commit = 0
        """The newest commit that it has made or seen. Its client is answered after the sync."""
        self._slice_ends = monotonic() + TIME_SLICE
        self._interrupted = False
        self._awaited: Signal | None = None
        self.settings = DEFAULT_SETTINGS
        self.relations = SessionRelations(shared.catalog, {}, self._check_sees)
        self.start_afresh()

    def start_afresh(self) -> None:
        self.variables = Variables(self.shared.variables)
        self.transaction = Transaction(self)
        self.named_locks = NamedLocks(self.shared.named_locks, self)
        self.frame = Frame(None, self.shared.meter)
        """That of the statement in progress, or else of the last one that ran."""
        self.previous: Outcome = self.frame
        """The last statement to finish, which SHOW WARNINGS and ROW_COUNT() tell of."""
        self.last_insert_id = 0
        self.as_of: int | None = None
        """The commit that `noria_as_of` names."""
        self.as_of_held_since: float | None = None

    @abstractmethod
    def change_settings(self, settings: Settings) -> None: ...

    @contextmanager
    def borrowing(self, other: Settings, *names: str) -> Iterator[None]:
        """Meanwhile, those of these settings that differ from the session's are the other's."""
        own = self.settings
        differing = [name for name in names if getattr(own, name) != getattr(other, name)]

        def take_from(source: Settings) -> None:
            if differing:
                changes = [(name, getattr(source, name)) for name in differing]
                self.change_settings(changed_settings(self.settings, *changes))

        take_from(other)
        try:
            yield
        finally:
            take_from(own)

    def temporary_table(self, name: TableName) -> Table | None:
        database = name.database or self.settings.database or ""
        return self.relations.temporary.get((database, name.name))

    def find_relation(self, name: TableName, privileges: tuple[str, ...]) -> Table | SqlView:
        if (database := name.database or self.settings.database) is None:
            raise errors.NO_DATABASE()
        if (temporary := self.temporary_table(name)) is not None:
            return temporary
        for privilege in privileges:
            need = RequiredPrivilege(privilege, database, name.name)
            self.shared.accounts.check(self.account, need)
        if (relation := self.shared.catalog.find(database, name.name)) is None:
            raise errors.NO_SUCH_TABLE(database, name.name)
        return relation

    def set_temporary_tables(self, tables: Collection[Table]) -> None:
        """Those that it had and that are not among these are dropped."""
        for table in set(self.relations.temporary.values()).difference(tables):
            self.transaction.drop_temporary(table)
        by_name = {(table.database, table.name): table for table in tables}
        self.relations = SessionRelations(self.shared.catalog, by_name, self._check_sees)
        self.change_settings(self.settings)

    def _check_sees(self, verb: str, database: str, table: str) -> None:
        self.shared.accounts.check_sees(self.account, verb, database, table)

    @abstractmethod
    def use(self, database: str) -> None: ...

    @abstractmethod
    def query(self, sql: str, *arguments: Value) -> Result:
        """Run a statement on behalf of the one in progress, with the same rights, uncached."""

    @abstractmethod
    def bind(self, sql: str) -> Bound:
        """Resolve a statement and check the session's rights to it, without running it."""

    @abstractmethod
    def evaluate(self, expression: str) -> tuple[Value, SqlType]:
        """A stored program's expression, with hidden digits. It is never sent to another server."""

    @abstractmethod
    def run_nested(self, sql: str, command: Command | None) -> Result:
        """Run a statement of a stored program in a frame of its own, and gather its rows."""

    @abstractmethod
    def fire(self, table: Table, trigger: Trigger, new: list[Value], old: Row) -> None: ...

    @property
    def login_account(self) -> str:
        """The client's own, also while a stored program runs as its definer."""
        return self.invokers[0] if self.invokers else self.account

    @property
    def running(self) -> bytes | None:
        """The text of the statement in progress."""
        return self.frame.sql

    @property
    def warnings(self) -> list[Condition]:
        return self.frame.warnings

    def begin_statement(self, sql: bytes) -> Frame:
        if self.frame.sql is not None:  # its rows were streamed, and never asked for
            self.end_statement(self.frame)
        frame = self.frame = Frame(sql, self.shared.meter, self.previous.rows_found)
        self._slice_ends = frame.started + TIME_SLICE
        enter(frame)
        return frame

    def end_statement(self, frame: Frame) -> None:
        if (digest := frame.digest) is not None:
            frame.digest = None
            if frame.is_counted:
                self._count(frame, digest)
        frame.finish()
        if frame is self.frame:
            self.previous, self._interrupted = frame, False

    def _count(self, frame: Frame, digest: Digest) -> None:
        seconds = monotonic() - frame.started
        digest.record(frame.served, seconds)
        if frame.row_count > 0:
            digest.figures.rows_affected += frame.row_count
        else:
            digest.rows_sent += frame.rows_sent
        if frame.warnings or frame.lock_seconds:
            digest.figures.lock_seconds += frame.lock_seconds
            digest.figures.warnings += sum(each[0] != "Error" for each in frame.warnings)
        if seconds > self.variables.get("long_query_time"):
            self._count_as_slow(frame, digest, seconds)

    def _count_as_slow(self, frame: Frame, digest: Digest, seconds: float) -> None:
        shared, heading = self.shared, digest.figures.heading
        shared.totals["Slow_queries"] += 1
        if shared.variables.get("slow_query_log") and heading.text:
            entry = slow_log.format_entry(frame, heading, seconds, self.account, self.host, self.id)
            slow_log.append_entry(shared.variables.get("slow_query_log_file"), entry)

    def note_lock_wait(self, seconds: float) -> None:
        *_, outermost = self.frames()
        outermost.lock_seconds += seconds

    def push_frame(self, sql: bytes | None, locals: Locals | None) -> NestedFrame:
        frame = self.frame = NestedFrame(self.frame, sql, locals, self.previous.rows_found)
        return frame

    def pop_frame(self, frame: NestedFrame) -> None:
        self.frame = frame.parent
        leave(frame.token)

    def frames(self) -> Iterator[Frame]:
        """From the innermost to the client's own statement."""
        frame: Frame | None = self.frame
        while frame is not None:
            yield frame
            frame = frame.parent

    def assign(self, target: str | int, value: Value, type: SqlType | None) -> None:
        """To a user variable by its name, or to a local one by its slot."""
        if isinstance(target, str):
            held = value if type is None else as_held(value, type, self.settings)
            self.variables.user[target] = held
        else:
            assert self.frame.locals is not None
            self.frame.locals.assign(target, value, type, self.settings)

    def begin_writing(self, ignore: bool = False) -> None:
        """For the rest of the statement, strict mode makes errors of its expressions' warnings."""
        self.frame.is_strict = not ignore and self.settings.strict

    def depend_on(self, commit: int) -> None:
        """The statement's outcome may show this commit, which a power cut must not take back."""
        store = self.shared.store
        if commit > store.published and commit > self.last_commit and store.sync_seconds < inf:
            self.last_commit = commit

    def wait_for_fills(self, tables: Iterable[Table]) -> None:
        """Return when no paused upquery is reading these tables."""
        if self.shared.fills.paused:
            self.shared.fills.before_commit(self, tables)

    def commit(self, changes: Changes, metadata: dict[str, bytes | None] | None = None) -> None:
        """Wait for the upqueries of the changed tables, then write and propagate in one step.

        Whoever must check something just before that step calls `wait_for_fills` before the check.
        The wait for the disk is left to `sync`, so that locks are released first.
        """
        shared = self.shared
        if shared.fills.paused:
            shared.fills.before_commit(self, changes)
        while (
            shared.locks.against_writes
            and changes
            and self.transaction.explicit_locks.wait_for_server_locks()
        ):
            self.wait_for_fills(changes)
        self.last_commit = shared.commit(changes, self.login_account, metadata)

    def sync(self) -> None:
        """Return once all that the session has made or seen is on disk. Then answer its client."""
        if self.last_commit > self.shared.store.synced:
            try:
                self.wait_for_sync(self.last_commit)
            except SqlError:
                self.last_commit = 0  # so that its plain reads go on, over the published rows
                raise

    def wait_for_sync(self, commit: int) -> None:
        self.client.wait_for_sync(self.shared.store, commit)

    def warn(self, error: SqlError, level: str = "Warning") -> None:
        self.frame.add(error, level)

    def tick(self) -> None:
        """Call this often in long work: it obeys KILL and time limits, and lets others run."""
        if (paused := monotonic()) > self._slice_ends:
            self.frame.check_memory()
            self.scheduler.pause()
            # A client that waits for each reply gets one a pause, so a quiet server pauses often.
            shortest = SHORTEST_SLICE if len(self.shared.sessions) > 1 else TIME_SLICE
            self._resume(min(max(monotonic() - paused, shortest), TIME_SLICE))

    def wait(self, signal: Signal, timeout: float | None = None) -> bool:
        """Let others run until the signal is set. False if the time ran out first."""
        if not signal.is_set and not self._interrupted:
            if self.frame.deadline is not None:
                left = max(self.frame.deadline - monotonic(), 0.0)
                timeout = left if timeout is None else min(timeout, left)
            self._awaited = woken = Signal()
            signal.listeners.append(woken.set)
            try:
                self.scheduler.wait(woken, timeout)
            finally:
                self._awaited = None
                if not signal.is_set:
                    signal.listeners.remove(woken.set)
        self._resume(TIME_SLICE)
        return signal.is_set

    def sleep(self, seconds: float) -> None:
        self.wait(Signal(), seconds)

    def interrupt(self) -> None:
        """Make the statement in progress, if there is one, fail at its next tick or wait."""
        if self.running is not None:
            self._interrupted = True
            if self._awaited is not None:
                self._awaited.set()

    def traffic(self) -> dict[str, int]:
        """The counters that a hit moves, which are the session's own because that is quicker."""
        return {
            "Bytes_received": self.client.bytes_received,
            "Bytes_sent": self.client.bytes_sent,
        }

    def _resume(self, seconds: float) -> None:
        now = monotonic()
        self._slice_ends = now + seconds
        self.frame.begin_turn()
        if self._interrupted:
            self._interrupted = False
            raise errors.INTERRUPTED()
        if self.frame.deadline is not None and now >= self.frame.deadline:
            raise errors.TIMED_OUT()


@singledispatch
def run_command(command: Command, session: SessionState) -> Result:
    """Each kind of command registers how it runs."""
    raise errors.NOT_SUPPORTED(type(command).__name__)

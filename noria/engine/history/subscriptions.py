"""SUBSCRIBE: a query's rows, and then each commit's changes to them."""

from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

from noria.dataflow.deltas import Delta
from noria.engine.catalog.past_rights import PastRights
from noria.engine.catalog.relations import metadata_key
from noria.engine.catalog.schema_history import Past
from noria.engine.history.positions import commit_of, position_of
from noria.engine.history.replay import replay
from noria.engine.history.watches import Watch
from noria.engine.reads.select import Read
from noria.engine.results import Result, ResultSet
from noria.engine.scheduling import Signal
from noria.engine.session import Session
from noria.engine.state import run_command
from noria.errors import SqlError, admin
from noria.errors import history as errors
from noria.errors.storage import DEFINITION_CHANGED
from noria.planner import trees
from noria.planner.optimize import finish
from noria.schema import SqlView
from noria.sql.commands.caches import Subscribe
from noria.sql.plan import Scan
from noria.sql.statements import ResultColumn
from noria.values.types import BIGINT, Row, Value

HEARTBEAT_SECONDS = 5.0

_COMMIT = ResultColumn("noria_commit", replace(BIGINT, nullable=False))
_WEIGHT = ResultColumn("noria_weight", replace(BIGINT, nullable=False))
_DENIED = {admin.TABLE_DENIED.code, admin.DATABASE_DENIED.code, admin.NO_SUCH_DEFINER.code}

_Results = Iterator[tuple[int, Sequence[Row]]]


class ChangeBatch(NamedTuple):
    """All that one commit changed: rows with their weights, removals first."""

    commit: int
    """The commit's position, from which a subscription can resume (see positions.py)."""
    changes: Delta


class ChangeStream:
    """It is checked when it is made, and starts when `batches` is first advanced.

    The session must be in a statement, and run no other, until `batches` is closed.
    """

    def __init__(
        self,
        session: Session,
        sql: str,
        arguments: Sequence[Value] = (),
        after: int | None = None,
        after_commit: int | None = None,
    ) -> None:
        """`after` is a position that a subscription gave, and `after_commit` a plain number."""
        self._session, self._sql, self._arguments = session, sql, arguments
        self._store, self._history = session.shared.store, session.shared.schema_history
        if session.invokers:
            raise errors.CANNOT_SUBSCRIBE("it is inside a stored procedure")
        if session.transaction.active or session.transaction.explicit_locks.tables:
            raise errors.SUBSCRIBE_IN_TRANSACTION()
        if session.as_of is not None:
            raise errors.CANNOT_SUBSCRIBE("noria_as_of is set; use SUBSCRIBE AFTER COMMIT instead")
        self._checked = self._store.last_commit
        self._read, self._parameters = self._resolve()
        self.columns = self._read.select.columns_for(self._parameters)
        self._after = after_commit if after is None else commit_of(self._store.log, after)
        if self._after is not None:
            if not 0 <= self._after <= self._store.last_commit:
                raise errors.FUTURE_COMMIT(self._after, self._store.last_commit)
            self._store.log.require(self._after)
            self._require_same_meaning(self._read, self._after, resuming=True)
            self._require_rights(self._read, self._after)
        self._catching_up: _Results | None = None
        self._reached = 0

    def batches(self) -> Generator[ChangeBatch, None, None]:
        """The first has the current rows, or none if it resumes. Empty ones tell of progress."""
        session = self._session
        self._reached = self._store.last_commit if self._after is None else self._after
        table_ids = [table.id for table in self._read.bound.tables]
        watch = Watch(session.shared, table_ids, tuple(self._parameters), self._reached)
        held: Counter[Row] | None = Counter() if self._after is None else None
        heartbeat = 0.0
        with closing(watch):
            while True:
                self._reached, rows = self._next_result(watch, heartbeat)
                changes: Delta = []
                if rows is not None:
                    before, held = held, Counter(rows)
                    changes = [] if before is None else _difference(held, before)
                if changes or monotonic() >= heartbeat:
                    if self._store.synced < self._reached:
                        session.wait_for_sync(self._reached)
                    self._check_again(watch)
                    yield ChangeBatch(position_of(self._store.log, self._reached), changes)
                    heartbeat = monotonic() + HEARTBEAT_SECONDS
                session.tick()

    def _next_result(self, watch: Watch, heartbeat: float) -> tuple[int, Sequence[Row] | None]:
        """The next commit that may have changed the result; or the last, with None, if none has."""
        waited = False
        while True:
            # First, so that a commit during any pause below ends the wait.
            watch.woken = Signal()
            self._check_again(watch)
            if self._catching_up is not None:
                try:
                    return next(self._catching_up)
                except StopIteration:
                    self._catching_up = None
                except SqlError as error:
                    # A table or an index went while it was being read. The check will say which.
                    if error.code != DEFINITION_CHANGED.code or not self._check_again(watch):
                        raise
            elif (queued := watch.take()) is not None:
                return queued
            elif watch.behind is not None:
                self._catching_up = self._catch_up(watch, watch.behind)
            elif waited:
                return self._store.last_commit, None
            else:
                waited = not self._session.wait(watch.woken, max(heartbeat - monotonic(), 0.0))

    def _catch_up(self, watch: Watch, first: int) -> _Results:
        """From a commit to the present, where the watch takes over."""
        session, read, parameters = self._session, self._read, self._parameters
        answer = read.cached.current(session, parameters)
        rows = None if answer is None else answer.rows
        last = max(first, *(self._store.changed_at(table.id) for table in read.bound.tables))
        watch.follow(answer)
        session.shared.graph.settle()
        if rows is None:
            yield from replay(session, read, parameters, first, last)
            return
        if first < last:
            yield from replay(session, read, parameters, first, last - 1)
        yield last, rows

    def _resolve(self) -> tuple[Read, list[Value]]:
        template, parameters = self._session.find(self._sql, self._arguments)
        read = template.read
        if read is None or read.select.into:
            raise errors.CANNOT_SUBSCRIBE("it is not a SELECT that returns rows")
        if read.obstacle is not None:
            raise errors.CANNOT_SUBSCRIBE(read.obstacle)
        if any(value.source == "now" for value in read.bound.session_values):
            raise errors.CANNOT_SUBSCRIBE("it reads the clock, so it changes without a commit")
        return read, parameters

    def _check_again(self, watch: Watch) -> bool:
        """Follow changes to rights and definitions. True if that made it start catching up anew."""
        if watch.stopping:
            raise errors.SERVER_STOPPING()
        restarted = False
        while self._history.last > self._checked:
            since, self._checked = self._checked, self._history.last
            try:
                read = self._resolve()[0]
            except SqlError as error:
                if error.code in _DENIED:
                    raise
                raise errors.SUBSCRIPTION_OUTDATED(error.message) from None
            if _shape(read.select.columns_for(self._parameters)) != _shape(self.columns):
                raise errors.SUBSCRIPTION_OUTDATED("the result's columns have changed")
            self._require_same_meaning(read, since, resuming=False)
            self._require_rights(read, since)
            if read is not self._read and self._catching_up is not None:
                self._catching_up, restarted = None, True
                watch.restart(self._reached)
            self._read = read
        return restarted

    def _require_rights(self, read: Read, since: int) -> None:
        """A right that was revoked and granted again does not cover the commits in between."""
        rights = PastRights(self._history, self._session.account, self._session.tick)
        rights.require(read.bound, since, self._store.last_commit)

    def _require_same_meaning(self, read: Read, since: int, resuming: bool) -> None:
        """Raise unless each name in the query stands for what it did at an earlier commit."""
        if self._history.last <= since:
            return
        past = Past(self._history, self._session.tick)
        for name in sorted(read.bound.names):
            view = self._history.catalog.find(*name)
            if isinstance(view, SqlView) and past.definition(metadata_key(view), since) is not view:
                raise errors.SUBSCRIPTION_OUTDATED(f"the view '{view.name}' has changed")
        for scan in trees.nodes(finish(read.stored.executable.query)):
            if not isinstance(scan, Scan):
                continue
            table, was = scan.table, past.table(scan.table.id, since)
            if was is None or past.names(table, since) != {(table.database, table.name)}:
                raise errors.SUBSCRIPTION_OUTDATED(f"the table '{table.name}' has been replaced")
            # The shape of the rows that a resuming client has is unknown: `*` may have had more.
            for slot in {*scan.slots, *(was.by_slot.keys() - table.by_slot if resuming else ())}:
                old, new = was.by_slot.get(slot), table.by_slot.get(slot)
                if not (old and new and (old.name, old.type) == (new.name, new.type)):
                    raise errors.SUBSCRIPTION_OUTDATED(f"a column of '{table.name}' has changed")


@run_command.register
def _subscribe(command: Subscribe, session: Session) -> Result:
    subscription = ChangeStream(session, command.query, (), command.after, command.after_commit)
    session.frame.is_counted = False
    nullable = [replace(c, type=replace(c.type, nullable=True)) for c in subscription.columns]
    return ResultSet((_COMMIT, _WEIGHT, *nullable), _rows(subscription))


def is_subscription(result: Result) -> bool:
    """Its rows never end, so they must not be gathered."""
    return isinstance(result, ResultSet) and result.columns[0] == _COMMIT


def _rows(subscription: ChangeStream) -> Iterator[Row]:
    nothing = (None,) * len(subscription.columns)
    with closing(subscription.batches()) as batches:
        for commit, changes in batches:
            for row, weight in changes:
                yield commit, weight, *row
            yield commit, 0, *nothing


def _difference(new: Counter[Row], old: Counter[Row]) -> Delta:
    return [*((row, -count) for row, count in (old - new).items()), *(new - old).items()]


def _shape(columns: Sequence[ResultColumn]) -> list[object]:
    return [(column.name, column.type) for column in columns]

"""SELECT: from a view where that is right, and otherwise from storage."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from time import monotonic
from typing import Any, Protocol

from noria.dataflow.context import GraphContext
from noria.dataflow.views import Answer, TooLarge, View
from noria.engine.catalog.past_rights import PastRights
from noria.engine.reads.locking import prepare_locking_read
from noria.engine.reads.view_registry import Variants, ViewOrigin, Views
from noria.engine.state import SessionState, Shared
from noria.errors import SqlError
from noria.errors.storage import DEFINITION_CHANGED
from noria.planner import trees
from noria.planner.executable import Executable
from noria.planner.found_rows import counting, rows_found
from noria.sql.statements import Bound, Locking, Select
from noria.storage.access import Rows
from noria.storage.store import Store
from noria.values.compiler import Compiled, compile_row
from noria.values.evaluation import apart
from noria.values.expressions import Call, Constant, Parameter, walk
from noria.values.types import BIGINT, Kind, Row, Value

_ZERO = Constant(0, BIGINT)
_STREAM_AFTER = 1000
_MOST_NOTED_KEYS = 256
_WRITERS_PATIENCE = 0.02
_QUICK_SYNC = 0.0005
_CHANGED = "its tables have changed since the snapshot"


class _GaveWay(Exception):
    pass


class ReadOutcome(Protocol):
    """Where a session notes how its last read was served."""

    served: str
    answer: Answer | None


class Read:
    """A SELECT template. Its plans are made when they are first needed."""

    def __init__(
        self, select: Select, bound: Bound, origin: ViewOrigin, views: Views, shared: Shared
    ) -> None:
        self.select, self.bound, self.origin = select, bound, origin
        self._views, self._fills, self._statistics = views, shared.fills, shared.statistics
        self._table_ids = [table.id for table in bound.tables if table.is_stored]
        self.named_at = max([shared.renamed_at.get(id, 0) for id in self._table_ids], default=0)
        """In an earlier snapshot, one of its tables' names meant another table."""
        self.obstacle = self._why_no_view()
        self._first_seen: list[Value] | None = None
        self._variants: Variants | None = None
        self._too_large: set[Row] = set()
        self._gave_way: set[Row] = set()
        self._held_writers: set[Row] = set()
        sources = [value.source for value in bound.session_values]
        self._clock = sources.index("now") - len(sources) if "now" in sources else None
        """Where the time is among the parameters, counted from their end."""

    @cached_property
    def executable(self) -> Executable:
        return Executable(self.select.query, self._statistics)

    @cached_property
    def _counting(self) -> Executable:
        return Executable(counting(self.select.uncut or self.select.query), self._statistics)

    @cached_property
    def _page(self) -> Compiled[Row] | None:
        query = self.select.uncut or self.select.query
        return compile_row([query.count, query.offset or _ZERO]) if query.count else None

    def run(
        self, session: SessionState, parameters: list[Value], outcome: ReadOutcome, wanted: bool
    ) -> Iterable[Row]:
        """`wanted` asks for a view at the first sighting, as preparing a statement does."""
        if self.select.locking is not None:
            return self._locking_read(session, parameters, outcome)
        if self.obstacle is not None:
            return self.uncached(session, parameters, outcome, self.obstacle)
        transaction, reason = session.transaction, None
        if transaction.writes is not None and self.reads_any(transaction.writes.tables):
            reason = "the transaction has written to its tables"
        elif transaction.locks_reads():
            reason = "it locks rows"
        if reason is None:
            if self._variants is None and not wanted and self._is_new():
                self._first_seen, reason = parameters, "this is its first sighting"
            elif (view := (self._variants or self.variants(parameters)).find(parameters)) is None:
                reason = "its view cost more than it saved"
            else:
                answer = self._answer(session, view, parameters, self._may_read(session), outcome)
                if not isinstance(answer, str):
                    outcome.answer = None if self.bound.session_values else answer
                    session.frame.rows_found = answer.rows_found
                    if answer.warnings:
                        session.warnings.extend(answer.warnings)
                    return answer.rows
                reason = answer
        return self.uncached(session, parameters, outcome, reason)

    def current(
        self, session: SessionState, parameters: list[Value], outcome: ReadOutcome
    ) -> Answer | None:
        """The view's answer at the newest commit, if it can give one. It opens no transaction."""
        if (view := self.variants(parameters).find(parameters)) is None:
            return None
        while (in_progress := self._fills.same_as(view, tuple(parameters))) is not None:
            session.wait(in_progress)
        answer = self._answer(session, view, parameters, session.shared.store.last_commit, outcome)
        return None if isinstance(answer, str) else answer

    def warm(self, session: SessionState, parameters: list[Value]) -> Answer | str:
        """Make an answer ahead of its first read, which this does not count as. Or say why not."""
        view = self.variants(parameters).find(parameters)
        if view is None or self._clock is not None:
            return "it reads the clock" if view else "its view cost more than it saved"
        stamp = max(map(session.shared.store.changed_at, self._table_ids))
        with apart():
            answer = self._fill(session, view, tuple(parameters), parameters, stamp, None, None)
        session.shared.graph.settle()
        return answer

    def reads_any(self, table_ids: Any) -> bool:
        return any(table_id in table_ids for table_id in self._table_ids)

    def variants(self, parameters: list[Value]) -> Variants:
        if self._variants is None:
            clock = None if self._clock is None else self._clock_parameter(len(parameters))
            executables = [self.executable]
            if self.select.counts_all_rows:
                executables.append(self._counting)
            queries = [(each.bound, each.query) for each in executables]
            self._variants = Variants(queries, self._page, self.origin, self._views, clock)
            if self._first_seen is not None:
                self._variants.notice(self._first_seen, parameters)
                self._first_seen = None
        return self._variants

    def uncached(
        self, session: SessionState, parameters: list[Value], outcome: ReadOutcome, reason: str
    ) -> Iterable[Row]:
        outcome.served = reason
        if self._table_ids and session.transaction.locks_reads():
            return self._serializable_read(session, parameters)
        rows, point = self.snapshot(session)
        if self.bound.volatile or not self._table_ids:
            stream = iter(self.executable.run(rows, parameters, session.tick))
        else:
            stream = self.executable.run_adaptively(rows, parameters, session.tick, _STREAM_AFTER)
        first = list(islice(stream, _STREAM_AFTER))
        if self.select.counts_all_rows:
            first += stream
            self._count_rows(session, len(first), rows, parameters)
        elif len(first) == _STREAM_AFTER:
            return _streamed(first, stream, session, point)
        return first

    def _serializable_read(self, session: SessionState, parameters: list[Value]) -> list[Row]:
        def run(rows: Rows) -> Iterator[Row]:
            yield from (page := list(self.executable.run(rows, parameters, session.tick)))
            if self.select.counts_all_rows:
                self._count_rows(session, len(page), rows, parameters)

        session.shared.counts["Noria_uncached_reads"] += 1
        return session.transaction.locking_read(Locking(False, frozenset(self._table_ids)), run)

    def _count_rows(
        self, session: SessionState, shown: int, rows: Rows, parameters: list[Value]
    ) -> None:
        def count_all() -> Iterable[Row]:
            return self._counting.run(rows, parameters, session.tick)

        variables = session.variables.user.copy()  # counting must not assign them again
        session.frame.rows_found = self._rows_found(parameters, count_all, shown)
        session.variables.user = variables

    def _rows_found(
        self, parameters: list[Value], count_all: Callable[[], Iterable[Row]], shown: int
    ) -> int:
        assert self._page is not None
        with apart():  # the query has given its warnings
            return rows_found(shown, self._page(parameters)(()), count_all)

    def snapshot(self, session: SessionState) -> tuple[Rows, int]:
        """The stored rows as the session's transaction sees them, and the commit they are at."""
        shared, transaction = session.shared, session.transaction
        point = shared.store.last_commit
        if self._table_ids:
            self._may_read(session)
            point = transaction.read_point()
            shared.counts["Noria_uncached_reads"] += 1
            if point < shared.schema_history.last:
                shared.schema_history.require_readable(self.bound.tables, point, session.tick)
                if session.as_of is not None or transaction.chose_snapshot:
                    rights = PastRights(shared.schema_history, session.account, session.tick)
                    rights.require(self.bound, point, point)
        return shared.store.snapshot(point, session.tick, transaction.writes), point

    def _may_read(self, session: SessionState) -> int | None:
        """Wait for table locks, and give the commit that the read must see, if that is fixed."""
        transaction = session.transaction
        if session.shared.locks.for_writing:
            transaction.wait_for_writers_of(self._table_ids)
        fixed = transaction.fixed_point()
        if fixed is not None and fixed < self.named_at and session.as_of is None:
            raise DEFINITION_CHANGED()
        return fixed

    def _answer(
        self,
        session: SessionState,
        view: View,
        parameters: list[Value],
        fixed: int | None,
        outcome: ReadOutcome,
    ) -> Answer | str:
        """The answer at the fixed commit or else a recent one, or why the view cannot give it."""
        moment = None
        if self._clock is not None:
            moment = parameters[self._clock] = self._coarsened(parameters[self._clock])
            key = tuple([None if value is moment else value for value in parameters])
        else:
            key = tuple(parameters)
        fills = self._fills
        while fills.paused and (in_progress := fills.same_as(view, key)) is not None:
            session.wait(in_progress)
        store = session.shared.store
        point = session.transaction.newest_point() if fixed is None else fixed
        answer = view.answers.get(key)
        if answer is None or answer.until <= point or answer.moment != moment:
            stamp = store.last_commit
            if stamp > point:
                stamp = max(map(store.changed_at, self._table_ids))
            if fixed is not None and stamp > fixed:
                return _CHANGED
            if self._too_large and key in self._too_large:
                return "its result is too large to keep"
            if (fills.paused and fills.hold_up_writers) or not view.alive:
                return "writers are waiting for another upquery"
            made = self._fill(session, view, key, parameters, stamp, moment, outcome)
            if isinstance(made, str):
                return made
            answer = made
        elif answer.stamp <= point or (fixed is None and _is_worth_a_sync(view, store)):
            answer.uses += 1
            view.hits += 1
            outcome.served = "hit"
        if fixed is not None:
            return answer if answer.stamp <= fixed else _CHANGED
        if answer.stamp > point:
            if not _is_worth_a_sync(view, store):
                return "a change to its tables is not yet on disk"
            session.depend_on(point := answer.stamp)
        session.transaction.read_point(point)
        return answer

    def _fill(
        self,
        session: SessionState,
        view: View,
        key: Row,
        parameters: list[Value],
        stamp: int,
        moment: object,
        outcome: ReadOutcome | None,
    ) -> Answer | str:
        shared, fills, holds_writers = session.shared, self._fills, False

        def tick() -> None:
            nonlocal holds_writers
            if outcome and fills.hold_up_writers and not holds_writers:
                holds_writers = monotonic() - started > _WRITERS_PATIENCE
                if holds_writers:
                    self._hold_writers_or_give_way(key)
            fills.pause(context, view, key)
            shared.graph.settle()
            session.tick()

        def run_for_warnings() -> None:
            deque(self.executable.run(shared.store.latest(tick), parameters, tick), maxlen=0)

        context = GraphContext(shared.store.latest(tick), tick)
        count = None
        if self.select.counts_all_rows:
            count_all = partial(view.count_all, parameters, context)
            count = partial(self._rows_found, parameters, count_all)
        started = monotonic()
        try:
            answer = view.fill(key, parameters, context, stamp, run_for_warnings, count)
        except _GaveWay:
            return "writers were waiting for its upquery"
        except TooLarge:
            _note(self._too_large, key)
            return "its result is too large to keep"
        except SqlError as error:
            if error.code in session.INTERRUPTIONS:
                raise
            # State covers whole keys, so it can meet an error that this query alone would not.
            return "an expression failed"
        finally:
            if fills.paused:
                fills.end(context)
            context.tick = context.read = None  # type: ignore[assignment]  # breaks the cycle
        answer.moment = moment
        if outcome is None:
            view.miss_seconds = view.miss_seconds or monotonic() - started
        elif context.upqueries:
            shared.counts["Noria_upqueries"] += context.upqueries
            view.misses += 1
            view.miss_seconds += monotonic() - started
            outcome.served = "miss"
        else:
            answer.uses += 1
            view.hits += 1
            outcome.served = "hit"
        return answer

    def _hold_writers_or_give_way(self, key: Row) -> None:
        """A long upquery keeps writers waiting only if its answer may serve many reads.

        That cannot be expected of a key that is new, of an answer that ends with the second, or
        of one that has kept them waiting before and did not last.
        """
        if key not in self._gave_way or key in self._held_writers or self._clock is not None:
            _note(self._gave_way, key)
            raise _GaveWay
        _note(self._held_writers, key)

    def _locking_read(
        self, session: SessionState, parameters: list[Value], outcome: ReadOutcome
    ) -> list[Row]:
        if "_lock_and_read" not in vars(self):
            assert self.select.locking is not None
            self._lock_and_read: Callable[[SessionState, list[Value]], list[Row]]
            self._lock_and_read = prepare_locking_read(
                self.select.query, self.select.locking, session.shared
            )
        outcome.served = "it locks rows"
        session.shared.counts["Noria_uncached_reads"] += 1
        rows = self._lock_and_read(session, parameters)
        if self.select.counts_all_rows:
            newest = session.shared.store.snapshot(None, session.tick, session.transaction.writes)
            self._count_rows(session, len(rows), newest, parameters)
        return rows

    def _is_new(self) -> bool:
        is_known = self._first_seen is not None or self._views.has_one_like(self.bound.text)
        return not is_known and not self._views.pin_policy.wants(self.origin)

    def _why_no_view(self) -> str | None:
        if self.select.locking is not None:
            return "it locks rows"
        if any(table.virtual for table in self.bound.tables):
            return "it reads information_schema"
        if any(table.temporary for table in self.bound.tables):
            return "it reads a temporary table"
        if not self._table_ids:
            return "it reads no table"
        if self.bound.searches_text:
            return "it has MATCH, whose relevances change with every row of the table"
        if self.bound.volatile:
            return "it calls a function whose result varies, or that acts on the session"
        return None

    def _clock_parameter(self, count: int) -> Parameter | None:
        assert self._clock is not None
        uses = self._clock_uses(count + self._clock)
        self._needs_fractions = any(
            call.type.scale or call.type.kind is Kind.DOUBLE for call, _ in uses
        )
        return uses[0][1] if uses else None

    def _clock_uses(self, index: int) -> list[tuple[Call, Parameter]]:
        nodes = trees.nodes(self.executable.query.plan)
        parts = (part for node in nodes for e in trees.expressions(node) for part in walk(e))
        return [
            (part, argument)
            for part in parts
            if isinstance(part, Call)
            for argument in part.arguments
            if isinstance(argument, Parameter) and argument.index == index
        ]

    def _coarsened(self, now: datetime) -> datetime:
        """If the query reads only whole seconds, an answer stays right for the rest of one."""
        return now if self._needs_fractions else now.replace(microsecond=0)


def _is_worth_a_sync(view: View, store: Store) -> bool:
    """Whether to wait for the disk, or to run the query again over the published rows."""
    return store.sync_seconds < max(_QUICK_SYNC, view.miss_seconds / max(view.misses, 1))


def _note(keys: set[Row], key: Row) -> None:
    if len(keys) >= _MOST_NOTED_KEYS:
        keys.clear()
    keys.add(key)


def _streamed(
    first: list[Row], rest: Iterator[Row], session: SessionState, point: int
) -> Iterator[Row]:
    """The client sets the pace now, so the change log must be kept from this commit on."""
    store = session.shared.store
    store.hold(point)
    try:
        yield from first
        del first
        yield from rest
    finally:
        store.release(point)

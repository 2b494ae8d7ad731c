"""Reading a SELECT from a view: finding its answer, or making it, as of the right commit."""

from collections import deque
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from math import inf
from time import monotonic

from noria.dataflow.context import GraphContext
from noria.dataflow.views import Answer, TooLarge, View
from noria.engine.reads.attempts import GaveUp
from noria.engine.reads.stored import StoredRead
from noria.engine.reads.view_registry import Variants, ViewOrigin, Views
from noria.engine.state import SessionState, Shared
from noria.errors import SqlError
from noria.planner import trees
from noria.storage.access import Rows
from noria.values.evaluation import apart, enter, leave
from noria.values.expressions import Call, Parameter, walk
from noria.values.types import Kind, Parameters, Row, Value

_MOST_NOTED_KEYS = 256
_WRITERS_PATIENCE = 0.02
_QUICK_SYNC, _QUICK_MISS = 0.0005, 0.001
_CHANGED = "its tables have changed since the snapshot"
_COSTLY = "its view cost more than it saved"
_NOT_ON_DISK = "a change to its rows is not yet on disk"
_TOO_LARGE = "its result is too large to keep"


class CachedRead:
    """Where a method gives text instead of an answer, that says why the view cannot serve."""

    def __init__(
        self, stored: StoredRead, origin: ViewOrigin, views: Views, shared: Shared
    ) -> None:
        self._stored, self._origin, self._views, self._shared = stored, origin, views, shared
        self._store, self._fills, self._attempt = shared.store, shared.fills, views.attempt
        self._counts = stored.select.counts_all_rows
        self._was_slow = False
        """The last answer was slow to make, so an attempt at the next would probably be wasted."""
        self._first_seen: list[Value] | None = None
        self._variants: Variants | None = None
        self._too_large: set[Row] = set()
        self._gave_way: set[Row] = set()
        self._held_writers: set[Row] = set()
        self._slower_than_a_sync: set[Row] = set()
        sources = [value.source for value in stored.bound.session_values]
        self._clock = sources.index("now") - len(sources) if "now" in sources else None
        """Where the time is among the parameters, counted from their end."""

    def read(self, session: SessionState, parameters: list[Value], wanted: bool) -> Answer | str:
        if self._variants is None and not wanted and self._is_new():
            self._first_seen = parameters
            return "this is its first sighting"
        if (view := (self._variants or self.variants(parameters)).find(parameters)) is None:
            return _COSTLY
        fixed = self._stored.fixed_point(session)
        if fixed is not None and session.transaction.may_see_skipped_commit(view.table_ids):
            return _CHANGED
        return self._answer(session, view, parameters, fixed)

    def instead(self, session: SessionState, parameters: list[Value], reason: str) -> Iterable[Row]:
        """Read from storage, for a reason that `read` gave."""
        started = monotonic()
        rows = self._stored.run(session, parameters, reason)
        if reason is _NOT_ON_DISK and monotonic() - started > self._store.sync_seconds / 4:
            _note(self._slower_than_a_sync, tuple(parameters))
        return rows

    def at_once(self, parameters: Parameters) -> tuple[Answer | None, float]:
        """The newest answer, if it can be had with no pause or wait; and the time of a miss."""
        if self._variants is None or (view := self._variants.find(parameters)) is None:
            return None, 0.0
        key, point, spent = tuple(parameters), self._store.published, view.miss_seconds
        answer = view.answers.get(key)
        if answer is None or answer.until <= point:
            answer = self._try_fill(view, key, parameters, point)
        return answer, view.miss_seconds - spent

    def view_lacking(self, parameters: Parameters) -> View | None:
        """The view that would serve a read, if it has no answer for it, not even an old one."""
        view = None if self._variants is None else self._variants.find(parameters)
        return None if view is None or tuple(parameters) in view.answers else view

    def current(self, session: SessionState, parameters: list[Value]) -> Answer | None:
        """The view's answer at the newest commit, if it can give one. It opens no transaction."""
        if (view := self.variants(parameters).find(parameters)) is None:
            return None
        while (in_progress := self._fills.same_as(view, tuple(parameters))) is not None:
            session.wait(in_progress)
        answer = self._answer(session, view, parameters, self._store.last_commit)
        return None if isinstance(answer, str) else answer

    def warm(self, session: SessionState, parameters: list[Value]) -> Answer | str:
        """Make an answer ahead of its first read, which this does not count as."""
        view = self.variants(parameters).find(parameters)
        if view is None or self._clock is not None:
            return "it reads the clock" if view else _COSTLY
        started = monotonic()
        with apart():
            answer = self._fill(session, view, tuple(parameters), parameters, 0, is_read=False)
        view.miss_seconds = view.miss_seconds or monotonic() - started
        self._shared.graph.settle()
        return answer

    def variants(self, parameters: list[Value]) -> Variants:
        if self._variants is None:
            stored = self._stored
            clock = None if self._clock is None else self._clock_parameter(len(parameters))
            executables = [stored.executable, *([stored.counting] if self._counts else [])]
            queries = [(each.bound, each.query) for each in executables]
            self._variants = Variants(queries, stored.page, self._origin, self._views, clock)
            if self._first_seen is not None:
                self._variants.notice(self._first_seen, parameters)
                self._first_seen = None
        return self._variants

    def _is_new(self) -> bool:
        is_known = self._first_seen is not None or self._views.has_one_like(self._origin.text)
        return not is_known and not self._views.pin_policy.wants(self._origin)

    def _answer(
        self, session: SessionState, view: View, parameters: list[Value], fixed: int | None
    ) -> Answer | str:
        """The answer at the fixed commit, or else at a recent one."""
        moment = None
        if self._clock is not None:
            moment = parameters[self._clock] = self._coarsened(parameters[self._clock])
            key = tuple([None if value is moment else value for value in parameters])
        else:
            key = tuple(parameters)
        fills = self._fills
        while fills.paused and (in_progress := fills.same_as(view, key)) is not None:
            session.wait(in_progress)
        point = session.transaction.newest_point() if fixed is None else fixed
        answer, misses = view.answers.get(key), view.misses
        if answer is None or answer.until <= point or answer.moment != moment:
            if fixed is not None and fixed < self._store.last_commit and self._changed_at() > fixed:
                return _CHANGED
            if self._too_large and key in self._too_large:
                return _TOO_LARGE
            if (fills.paused and fills.hold_up_writers) or not view.alive:
                return "writers are waiting for another upquery"
            answer = self._try_fill(view, key, parameters, point)
            made = answer or self._fill(session, view, key, parameters, point, is_read=True)
            if isinstance(made, str):
                return made
            answer, made.moment = made, moment
        elif answer.stamp > point:  # perhaps only for a commit to some other table
            answer.stamp = min(answer.stamp, self._changed_at())
        if answer.stamp > point:
            if fixed is not None:
                return _CHANGED
            if not self._is_worth_a_sync(view, key):
                return _NOT_ON_DISK
            session.depend_on(point := answer.stamp)
        if view.misses == misses:
            answer.uses += 1
            view.hits += 1
        session.frame.served = "hit" if view.misses == misses else "miss"
        if fixed is None:
            session.transaction.read_point(point)
        return answer

    def _try_fill(self, view: View, key: Row, parameters: Parameters, point: int) -> Answer | None:
        """None if it needs a pause, or is better left to a statement for any other reason."""
        if self._was_slow or self._fills.paused:
            return None
        context = self._attempt
        context.started = started = monotonic()
        self._begin(context, context.newest, point)
        token = enter(context.evaluation)
        try:
            count = self._counter(view, parameters, context) if self._counts else None
            answer = view.fill(key, parameters, context, _give_up, count)
        except (GaveUp, TooLarge, SqlError, RecursionError, MemoryError):
            return None
        finally:
            leave(token)
        if context.upqueries:
            self._count_miss(view, context, started)
        if answer.stamp > point:
            answer.stamp = min(answer.stamp, self._changed_at())
        return answer

    def _fill(
        self,
        session: SessionState,
        view: View,
        key: Row,
        parameters: list[Value],
        point: int,
        is_read: bool,
    ) -> Answer | str:
        fills, holds_writers, started = self._fills, False, monotonic()

        def tick() -> None:
            nonlocal holds_writers
            if is_read and fills.hold_up_writers and not holds_writers:
                holds_writers = monotonic() - started > _WRITERS_PATIENCE
                if holds_writers:
                    self._hold_writers_or_give_way(key)
            fills.pause(context, view, key)
            self._shared.graph.settle()
            session.tick()

        def run_for_warnings() -> None:
            deque(self._stored.executable.run(newest, parameters, tick), maxlen=0)

        newest = self._store.latest(tick)
        context = GraphContext(newest, tick)
        self._begin(context, newest, point)
        count = self._counter(view, parameters, context) if self._counts else None
        try:
            answer = view.fill(key, parameters, context, run_for_warnings, count)
        except GaveUp:
            return "writers were waiting for its upquery"
        except TooLarge:
            _note(self._too_large, key)
            return _TOO_LARGE
        except SqlError as error:
            if error.code in session.INTERRUPTIONS:
                raise
            # State covers whole keys, so it can meet an error that this query alone would not.
            return "an expression failed"
        finally:
            self._was_slow = monotonic() - started > _QUICK_MISS
            fills.end(context)
            context.tick = context.read = None  # type: ignore[assignment]  # breaks the cycle
        if is_read and context.upqueries:
            self._count_miss(view, context, started)
        answer.stamp = min(answer.stamp, self._changed_at())
        return answer

    def _begin(self, context: GraphContext, newest: Rows, point: int) -> None:
        """Give a fill its rows, and the stamp that it starts with.

        The graph is ahead of `point` while a commit is being synced. The answer is right at
        `point` all the same, unless that commit changed some of the very rows that it reads.
        """
        store = self._store
        if store.last_commit <= point:
            context.begin(newest, store.last_commit)
        elif (changed_at := self._changed_at()) <= point or point < store.published:
            context.begin(newest, changed_at)
        else:
            context.begin(store.noting_changes(newest, point, context.raise_stamp), point)

    def _changed_at(self) -> int:
        return max(map(self._store.changed_at, self._stored.table_ids))

    def _counter(
        self, view: View, parameters: Parameters, context: GraphContext
    ) -> Callable[[int], int]:
        count_all = partial(view.count_all, parameters, context)
        return partial(self._stored.rows_found, parameters, count_all)

    def _count_miss(self, view: View, context: GraphContext, started: float) -> None:
        self._views.upqueries += context.upqueries
        view.misses += 1
        view.miss_seconds += monotonic() - started

    def _is_worth_a_sync(self, view: View, key: Row) -> bool:
        """Whether to wait for the disk, or to run the query again over the published rows."""
        seconds = self._store.sync_seconds
        if seconds < max(_QUICK_SYNC, view.miss_seconds / max(view.misses, 1)):
            return True
        return key in self._slower_than_a_sync and seconds < inf

    def _hold_writers_or_give_way(self, key: Row) -> None:
        """A long upquery keeps writers waiting only if its answer may serve many reads.

        That cannot be expected of a key that is new, of an answer that ends with the second, or
        of one that has kept them waiting before and did not last.
        """
        if key not in self._gave_way or key in self._held_writers or self._clock is not None:
            _note(self._gave_way, key)
            raise GaveUp
        _note(self._held_writers, key)

    def _clock_parameter(self, count: int) -> Parameter | None:
        assert self._clock is not None
        nodes = trees.nodes(self._stored.executable.query.plan)
        parts = (part for node in nodes for e in trees.expressions(node) for part in walk(e))
        uses = [
            (part, argument)
            for part in parts
            if isinstance(part, Call)
            for argument in part.arguments
            if isinstance(argument, Parameter) and argument.index == count + self._clock
        ]
        self._needs_fractions = any(
            call.type.scale or call.type.kind is Kind.DOUBLE for call, _ in uses
        )
        return uses[0][1] if uses else None

    def _coarsened(self, now: datetime) -> datetime:
        """If the query reads only whole seconds, an answer stays right for the rest of one."""
        return now if self._needs_fractions else now.replace(microsecond=0)


def _give_up() -> None:
    raise GaveUp


def _note(keys: set[Row], key: Row) -> None:
    if len(keys) >= _MOST_NOTED_KEYS:
        keys.clear()
    keys.add(key)

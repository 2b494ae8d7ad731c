"""Views: a query's answers, one for each set of parameters that has been read."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from sys import maxsize
from typing import Protocol

from noria.dataflow.context import GraphContext
from noria.dataflow.memory import Evictable, Memory, row_bytes, row_sizer
from noria.dataflow.nodes.reader import ReaderEntry
from noria.execution.compiler import CompiledPlan, Run
from noria.execution.operators.aggregates import HashAggregate
from noria.execution.operators.rowwise import Projection
from noria.execution.operators.scans import TableFunction
from noria.execution.operators.sorts import WindowAggregate
from noria.sql.plan import Plan
from noria.values.evaluation import MOST_LISTED, Condition, current
from noria.values.types import Parameters, Row

NEVER = maxsize
"""The `until` of an answer that is up to date: it is after every commit."""

_ANSWER_BYTES = 260
_WARNING_BYTES = 200
_TUPLE_BYTES = 48
"""An empty tuple, and its place in another."""
_CHUNK = 1000
_MOST_COPIES = 16
"""A comment that names each request would otherwise add a reply for every read."""
_COMPUTING = Projection, HashAggregate, WindowAggregate, TableFunction


class TooLarge(Exception):
    """The answer would take too much of the budget: stream it."""


class Copy(Protocol):
    """An answer in another form, such as a cached reply. It goes out of date with the answer."""

    until: int

    @property
    def size(self) -> int: ...

    def is_kept(self) -> bool: ...

    def discard(self) -> None: ...


class Answer(Evictable):
    """A query's rows for some parameters, made from the readers' entries that it holds.

    A change to one of those puts it out of date, and the next read makes it again from them.
    """

    view: View
    rows: tuple[Row, ...] = ()
    rows_found: int = 0
    warnings: tuple[Condition, ...] = ()
    stamp: int = 0
    until: int = 0
    """The rows are right from the commit `stamp` on, and before the commit `until`."""
    moment: object = None
    """What the clock said, if the query reads it."""
    entries: tuple[ReaderEntry, ...] = ()
    copies: tuple[Copy, ...] = ()
    """The newest first."""
    own_bytes: int = 0
    """The part of its size that changes when it is made again."""

    def invalidate(self, commit: int) -> None:
        if commit < self.until:
            self.until = commit
            for copy in self.copies:
                if commit < copy.until:
                    copy.until = commit

    def add_copy(self, copy: Copy) -> None:
        """Those that are no longer kept, or are too many, make way for it."""
        copies, growth = (copy,), copy.size
        for old in self.copies:
            if old.is_kept():
                if len(copies) < _MOST_COPIES:
                    copies += (old,)  # type: ignore[assignment]
                    continue
                old.discard()
            growth -= old.size
        self.copies = copies
        if growth:
            self.grow(growth)

    def grow(self, growth: int) -> None:
        view = self.view
        self.size += growth
        view.bytes += growth
        view.memory.used += growth

    def evict(self) -> None:
        for copy in self.copies:
            copy.until = 0
            copy.discard()
        self.copies = ()
        self.grow(-self.size)
        del self.view.answers[self.key]
        entries, self.entries, self.rows, self.until = self.entries, (), (), 0
        for entry in entries:
            entry.let_go(self)


class View:
    def __init__(
        self,
        logical: tuple[Plan, ...],
        make_plan: Callable[[Plan, View], CompiledPlan],
        table_ids: frozenset[int],
        memory: Memory,
    ) -> None:
        """The first plan gives the rows. A second one counts them, for SQL_CALC_FOUND_ROWS."""
        self._logical, self._make_plan = logical, make_plan
        self.table_ids, self.memory = table_ids, memory
        self.answers: dict[Row, Answer] = {}
        self.plans: dict[int, CompiledPlan] = {}
        self._bind: Callable[[Parameters], Run] | None = None
        self._borrows_values = False
        self._row_bytes: Callable[[Row], int] = row_bytes
        self.alive = True
        self.text = ""
        """The query, with no literal in it."""
        self.hits = self.misses = self.bytes = 0
        self.subscribers = 0
        """It is kept for them, whatever it costs."""
        self.miss_seconds = 0.0
        self.retry_at = 0.0
        """If it was dropped for its cost: when it may be made again."""

    def answer_plan(self) -> CompiledPlan:
        """What makes an answer from the readers' entries."""
        if 0 not in self.plans:
            self.plans[0] = self._make_plan(self._logical[0], self)
        return self.plans[0]

    def _compile(self) -> Callable[[Parameters], Run]:
        compiled = self.answer_plan()
        self._borrows_values = _only_selects(compiled)
        self._row_bytes = row_sizer([column.type for column in compiled.outputs])
        self._bind = compiled.bind
        return compiled.bind

    def count_all(self, parameters: Parameters, context: GraphContext) -> Iterable[Row]:
        if 1 not in self.plans:
            self.plans[1] = self._make_plan(self._logical[1], self)
        return self.plans[1].bind(parameters)(context)

    def forget_plans(self) -> None:
        self.plans, self._bind = {}, None

    def fill(
        self,
        key: Row,
        parameters: Parameters,
        context: GraphContext,
        run_uncached: Callable[[], object],
        count: Callable[[int], int] | None = None,
    ) -> Answer:
        """Make the answer for a key. It is kept, and stamped, if all that it read still is.

        The answer takes the statement's new warnings. State covers whole keys and keeps no
        warnings, so where it has given some, `run_uncached` finds which are this query's.
        `count` gives FOUND_ROWS() from the number of rows, and may call `count_all`.
        """
        warnings = current().warnings
        earlier = len(warnings)
        try:
            rows, size = (self._bind or self._compile())(parameters)(context), 0
            # A tuple is a reader's own rows, which are counted there.
            if type(rows) is not tuple or context.bypassed or not self._borrows_values:
                rows, size = self._gather(rows, context)
            found = len(rows) if count is None else count(len(rows))
            if context.warned:
                del warnings[earlier:]
                run_uncached()
        except BaseException:
            del warnings[earlier:]
            for entry in context.held:
                entry.let_go(None)
            raise
        finally:
            if context.memo:
                context.memo.clear()
        entries = tuple(context.held)
        size += 8 * len(entries)
        if (answer := self.answers.get(key)) is None:
            answer = self.answers[key] = Answer(self, key=key)
            answer.grow(_ANSWER_BYTES + row_bytes(key))
            self.memory.enqueue(answer)
        else:
            if answer.until == NEVER:
                answer.invalidate(0)
            for entry in answer.entries:
                entry.let_go(answer)
        answer.rows, answer.rows_found, answer.entries = rows, found, entries
        answer.stamp, answer.until, answer.warnings = context.stamp, NEVER, ()
        if len(warnings) > earlier:
            answer.warnings = own = tuple(warnings[earlier:])
            del warnings[earlier:]
            size += 8 * len(own) + _WARNING_BYTES * min(len(own), MOST_LISTED)
        if size != answer.own_bytes:
            answer.grow(size - answer.own_bytes)
            answer.own_bytes = size
        for entry in entries:
            entry.watch(answer)
            if not entry.size:
                answer.until = 0
        if not self.alive:
            answer.evict()
            answer.rows = rows
        return answer

    def clear(self) -> None:
        for answer in list(self.answers.values()):
            answer.evict()
        self.answers.clear()

    def _gather(self, result: Iterable[Row], context: GraphContext) -> tuple[tuple[Row, ...], int]:
        """The rows, and the bytes of what no reader has counted."""
        stream = iter(result)
        chunk = rows = tuple(islice(stream, _CHUNK))
        if len(rows) < _CHUNK and self._borrows_values and not context.bypassed:
            return rows, len(rows) * (_TUPLE_BYTES + 8 * len(rows[0])) if rows else 0
        gathered, size = list[Row](), 0
        while chunk:
            gathered += chunk
            size += sum(map(self._row_bytes, chunk))
            if not self.memory.has_room_for(size):
                raise TooLarge
            if len(chunk) == _CHUNK:
                context.tick()
            chunk = tuple(islice(stream, _CHUNK))
        return tuple(gathered), size


def _only_selects(compiled: CompiledPlan) -> bool:
    """Its values are the readers' own, and are counted there."""
    return not any(isinstance(operator, _COMPUTING) for operator in compiled.plan.walk())

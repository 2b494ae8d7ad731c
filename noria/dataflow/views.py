"""Views: a query's answers, one for each set of parameters that has been read."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from sys import getsizeof, maxsize
from typing import Protocol

from noria.dataflow.context import GraphContext
from noria.dataflow.memory import Evictable, Memory, row_bytes, row_sizer
from noria.dataflow.nodes.reader import ReaderEntry
from noria.execution.compiler import CompiledPlan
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
_CHUNK = 1000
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

    __slots__ = (
        "copies",
        "copy_bytes",
        "entries",
        "moment",
        "rows",
        "rows_found",
        "stamp",
        "until",
        "view",
        "warnings",
    )

    def __init__(self, view: View, key: Row) -> None:
        self.view, self.key = view, key
        self.rows: tuple[Row, ...] = ()
        self.warnings: tuple[Condition, ...] = ()
        self.stamp = self.until = 0
        """The rows are right from the commit `stamp` on, and before the commit `until`."""
        self.moment: object = None
        """What the clock said, if the query reads it."""
        self.entries: tuple[ReaderEntry, ...] = ()
        self.copies: tuple[Copy, ...] = ()
        self.size = self.uses = self.copy_bytes = self.rows_found = 0

    def invalidate(self, commit: int) -> None:
        if commit < self.until:
            self.until = commit
            for copy in self.copies:
                copy.until = min(copy.until, commit)

    def set_copies(self, copies: tuple[Copy, ...]) -> None:
        growth = -self.copy_bytes
        for copy in copies:
            growth += copy.size
        self.copies = copies
        if growth:
            self.copy_bytes += growth
            self.view.resize(self, self.size + growth)

    def evict(self) -> None:
        for copy in self.copies:
            copy.until = 0
            copy.discard()
        self.copies = ()
        self.view.resize(self, 0)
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
        self.alive = True
        self.text = ""
        """The query, with no literal in it."""
        self.hits = self.misses = self.bytes = 0
        self.subscribers = 0
        """It is kept for them, whatever it costs."""
        self.miss_seconds = 0.0
        self.retry_at = 0.0
        """If it was dropped for its cost: when it may be made again."""

    @cached_property
    def answer_plan(self) -> CompiledPlan:
        """What makes an answer from the readers' entries."""
        self.plans[0] = compiled = self._make_plan(self._logical[0], self)
        self._borrows_values = _only_selects(compiled)
        self._row_bytes = row_sizer([column.type for column in compiled.outputs])
        return compiled

    def count_all(self, parameters: Parameters, context: GraphContext) -> Iterable[Row]:
        if 1 not in self.plans:
            self.plans[1] = self._make_plan(self._logical[1], self)
        return self.plans[1].bind(parameters)(context)

    def forget_plans(self) -> None:
        self.plans = {}
        vars(self).pop("answer_plan", None)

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
            rows, size = self._run(parameters, context)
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
        size += row_bytes(key) + 8 * len(entries)
        if (answer := self.answers.get(key)) is None:
            answer = self.answers[key] = Answer(self, key)
            answer.size = size
            self.bytes += size
            self.memory.used += size
            self.memory.enqueue(answer)
        else:
            answer.invalidate(0)
            for entry in answer.entries:
                entry.let_go(answer)
            self.resize(answer, size + answer.copy_bytes)
        answer.rows, answer.rows_found, answer.entries = rows, found, entries
        answer.stamp, answer.until, answer.warnings = context.stamp, NEVER, ()
        if len(warnings) > earlier:
            answer.warnings = own = tuple(warnings[earlier:])
            del warnings[earlier:]
            listed = _WARNING_BYTES * min(len(own), MOST_LISTED)
            self.resize(answer, answer.size + 8 * len(own) + listed)
        for entry in entries:
            entry.watch(answer)
            if not entry.size:
                answer.until = 0
        if not self.alive:
            answer.evict()
            answer.rows = rows
        return answer

    def resize(self, answer: Answer, size: int) -> None:
        growth, answer.size = size - answer.size, size
        self.bytes += growth
        self.memory.used += growth

    def clear(self) -> None:
        for answer in list(self.answers.values()):
            answer.evict()
        self.answers.clear()

    def _run(self, parameters: Parameters, context: GraphContext) -> tuple[tuple[Row, ...], int]:
        result = self.answer_plan.bind(parameters)(context)
        if type(result) is tuple and self._borrows_values and not context.bypassed:
            return result, _ANSWER_BYTES  # a reader's own rows
        stream = iter(result)
        chunk = rows = tuple(islice(stream, _CHUNK))
        if len(rows) < _CHUNK and self._borrows_values and not context.bypassed:
            return rows, _ANSWER_BYTES + len(rows) * (getsizeof(rows[0]) + 8 if rows else 0)
        gathered, size = list[Row](), _ANSWER_BYTES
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

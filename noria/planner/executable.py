"""Running a query with no stored state, over any version of the tables."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from time import perf_counter

from noria.execution.compiler import CompiledPlan
from noria.execution.context import ExecutionContext
from noria.planner import trees
from noria.planner.facts import is_constant
from noria.planner.optimize import finish, finish_with_any_rows, optimize
from noria.planner.physical import Planner, Request
from noria.planner.statistics import Statistics
from noria.sql.plan import Scan
from noria.sql.statements import Query
from noria.storage.access import Rows
from noria.values.evaluation import current
from noria.values.types import Parameters, Row

_CHECK_SIZES_EVERY = 64
_PATIENCE = 0.002
"""With four times the cost of planning: how long a run may take before it is planned again."""


class _BetterPlan(Exception):
    def __init__(self, plan: CompiledPlan) -> None:
        self.plan = plan


class Executable:
    """It has one plan for all parameters, and makes another for those that turn out to be slow."""

    def __init__(self, query: Query, statistics: Statistics, may_have_view: bool = True) -> None:
        """A query that can be cached must pick the same rows as its view does, if that shows."""
        self.bound, self.query = query, optimize(query)
        any_rows_do = not may_have_view or is_constant(self.query.plan, self.query.outputs)
        self._logical = (finish_with_any_rows if any_rows_do else finish)(self.query)
        self._tables = [node.table for node in trees.nodes(self._logical) if isinstance(node, Scan)]
        self._statistics, self._runs = statistics, 0
        self._prepare()

    def plan_for(self, parameters: Parameters | None) -> CompiledPlan:
        physical = Planner(self._statistics, parameters).plan(self._logical, Request())
        return CompiledPlan(physical, self._logical.columns)

    def run(self, rows: Rows, parameters: Parameters, tick: Callable[[], None]) -> Iterable[Row]:
        self._runs += 1
        if not self._runs % _CHECK_SIZES_EVERY and self._sizes() != self._planned_sizes:
            self._prepare()
        return self._generic.bind(parameters)(ExecutionContext(rows, tick))

    def run_adaptively(
        self, rows: Rows, parameters: Parameters, tick: Callable[[], None], first: int
    ) -> Iterator[Row]:
        """For a query that has no effects. If its `first` rows are slow, it may start again."""
        deadline: float | None = perf_counter() + self._patience

        def watch() -> None:
            nonlocal deadline
            if deadline is not None and perf_counter() > deadline:
                deadline = None
                if _outline(custom := self.plan_for(parameters)) != _outline(self._generic):
                    raise _BetterPlan(custom)
            tick()

        warnings = current().warnings
        earlier = len(warnings)
        try:
            stream = iter(self.run(rows, parameters, watch if parameters else tick))
            head = list(islice(stream, first))
        except _BetterPlan as better:
            del warnings[earlier:]
            return iter(better.plan.bind(parameters)(ExecutionContext(rows, tick)))
        deadline = None
        return chain(head, stream)

    def _prepare(self) -> None:
        started = perf_counter()
        self._generic, self._planned_sizes = self.plan_for(None), self._sizes()
        self._patience = _PATIENCE + 4 * (perf_counter() - started)

    def _sizes(self) -> list[int]:
        return list(map(self._statistics.magnitude, self._tables))


def _outline(compiled: CompiledPlan) -> list[tuple[str, str]]:
    return [operator.describe() for operator in compiled.plan.walk()]

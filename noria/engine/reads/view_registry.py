"""Which views exist: each template's, how many in all, and which cost more than they save."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from time import monotonic
from typing import Protocol

from noria.dataflow.graph import Graph
from noria.dataflow.node import Node
from noria.dataflow.views import View
from noria.engine.digests.registry import Digest, Digests
from noria.engine.reads.attempts import Attempt
from noria.planner.view_plans import changing_parameters, parameters_to_fix, plan_view, rows_to_keep
from noria.sql.statements import Bound, Query, RequiredPrivilege
from noria.storage.store import Store
from noria.values.compiler import Compiled
from noria.values.expressions import Parameter
from noria.values.rows import picker
from noria.values.settings import Settings
from noria.values.types import Parameters, Row

MOST_VIEWS = 2000
UNREAD_SECONDS = 3600.0
_LEAST_PLAN_BYTES = 1 << 20
_MOST_VARIANTS = 4
_NEGLIGIBLE_SECONDS, _MOST_CREDIT_SECONDS = 0.05, 1.0
_LATELY_SECONDS = 2.0
_COOLING, _LONGEST_COOLING_SECONDS = 100, 60.0
"""A view that is read but does not pay stays away for this many times the time that it lost."""


@dataclass(frozen=True, slots=True)
class ViewOrigin:
    """A query's template, with all that it takes to bind it again. It is stored, as JSON."""

    text: str
    needs: tuple[RequiredPrivilege, ...]
    settings: Settings
    account: str
    reads_session: bool

    @classmethod
    def of(cls, bound: Bound, settings: Settings, account: str) -> "ViewOrigin":
        return cls(bound.text, bound.needs, settings, account, bool(bound.session_values))


class PinPolicy(Protocol):
    """Whoever pins views."""

    def wants(self, origin: ViewOrigin) -> bool: ...

    def notice(self, view: View, origin: ViewOrigin) -> None: ...


@dataclass(slots=True)
class _Record:
    """A view's counters when it was last looked at."""

    read_at: float
    reads: int = 0
    hits: int = 0
    debt: float = 0.0
    """The seconds that writes have spent on it and that hits have not paid back, or a credit."""
    nodes: Sequence[Node] = ()
    digests: set[Digest] = field(default_factory=set)


class Views:
    pin_policy: PinPolicy

    def __init__(self, graph: Graph, store: Store, digests: Digests) -> None:
        self.graph, self.attempt, self._digests = graph, Attempt(store), digests
        self.upqueries = 0
        self.pinned: set[View] = set()
        """Kept whatever they cost."""
        self._records: OrderedDict[View, _Record] = OrderedDict()
        self._texts: Counter[str] = Counter()
        self._constants: dict[str, set[int]] = {}
        """By a query's text: the parameters that its newest view takes as constants."""
        self._past_hits = self._past_misses = 0
        self._reviewed_seconds: dict[Node, float] = {}

    @property
    def hits(self) -> int:
        return self._past_hits + sum(view.hits for view in self._records)

    @property
    def misses(self) -> int:
        return self._past_misses + sum(view.misses for view in self._records)

    def has_one_like(self, text: str) -> bool:
        """A query that is laid out anew, or whose template was lost, need not be seen twice."""
        return _unspaced(text) in self._texts

    def never_varied(self, text: str, parameters: list[Parameter]) -> list[Parameter]:
        """A template that is made again, as after a change to a table, need not find that out."""
        constants = self._constants.get(_unspaced(text))
        return [each for each in parameters if constants is None or each.index in constants]

    def add(self, view: View, origin: ViewOrigin, constants: Sequence[Parameter]) -> None:
        if view not in self._records:
            self._make_room()
            self._records[view] = _Record(monotonic())
            self._texts[_unspaced(view.text)] += 1
        self._constants[_unspaced(view.text)] = {each.index for each in constants}
        digest = self._digests.find(origin.settings.database, origin.text, "read")
        digest.views.add(view)
        self._records[view].digests.add(digest)

    def drop(self, view: View, reason: str = "") -> None:
        """The status page shows the reason."""
        if view.alive:
            self.graph.drop(view)
        record = self._records.pop(view)
        for digest in record.digests if reason else ():
            digest.note_dropped(view, reason)
        self._texts[text := _unspaced(view.text)] -= 1
        if not self._texts[text]:
            del self._texts[text], self._constants[text]
        self.pinned.discard(view)
        self._past_hits += view.hits
        self._past_misses += view.misses

    def retire(self, view: View) -> None:
        """Drop a view that another has replaced, or writes would go on paying for it."""
        if view.alive and view not in self.pinned and not view.subscribers:
            self.drop(view)

    def forget_dropped(self) -> None:
        """Of those that went with a table or a column."""
        for view in [view for view in self._records if not view.alive]:
            self.drop(view, "a table or a column that it read was dropped or changed")

    def write_seconds(self, view: View) -> float:
        """What writes have spent on it."""
        return sum(_share(node, node.write_seconds) for node in self._nodes_of(view))

    def review(self, now: float, tick: Callable[[], None]) -> None:
        """Drop the views that have long gone unread, and those that cost more than they save."""
        before, propagation = self._reviewed_seconds, self.graph.propagation
        nodes = [node for node in self.graph.nodes if isinstance(node, Node)]
        self._reviewed_seconds = {node: node.write_seconds for node in nodes}
        costs = {node: _share(node, node.write_seconds - before.get(node, 0)) for node in nodes}
        # Reviews take a small part of the time that writes do, however many views there are.
        propagation.seconds_allowed = _NEGLIGIBLE_SECONDS * (1 + len(nodes) / 1000)
        for view in list(self._records):
            if view.alive:
                self._review(view, now, sum(costs.get(node, 0) for node in self._nodes_of(view)))
            tick()

    def _nodes_of(self, view: View) -> Sequence[Node]:
        record = self._records[view]
        if not record.nodes and (view.plans or view.answers):  # its readers come with its plan
            record.nodes = self.graph.above(view)
        return record.nodes

    def _review(self, view: View, now: float, spent: float) -> None:
        record, reads = self._records[view], view.hits + view.misses
        miss = view.miss_seconds / max(view.misses, 1)
        saved = (view.hits - record.hits) * miss
        record.debt = max(record.debt + spent - saved, -_MOST_CREDIT_SECONDS)
        if reads != record.reads:
            record.read_at = now
        record.reads, record.hits = reads, view.hits
        if view in self.pinned or view.subscribers:
            return
        # Dropping it costs a miss for each answer that would have been read again.
        refilling = miss * (1 + len(view.answers) * view.hits / max(reads, 1))
        if now - record.read_at > UNREAD_SECONDS:
            self.drop(view, "it went unread for an hour")
        elif record.debt > max(refilling, _NEGLIGIBLE_SECONDS):
            if now - record.read_at < _LATELY_SECONDS:
                view.retry_at = now + min(_COOLING * record.debt, _LONGEST_COOLING_SECONDS)
            self.drop(view, "writes spent more time on it than its hits saved")

    def _make_room(self) -> None:
        """Drop the oldest views, but give those that were read lately a second chance."""
        memory = self.graph.memory
        for _ in range(2 * len(self._records)):
            crowded = memory.plans > max(memory.budget // 3, _LEAST_PLAN_BYTES)
            if not self._records or not (crowded or len(self._records) >= MOST_VIEWS):
                return
            view, record = next(iter(self._records.items()))
            if view in self.pinned or view.subscribers or view.hits + view.misses != record.reads:
                record.reads, record.read_at = view.hits + view.misses, monotonic()
                self._records.move_to_end(view)
            else:
                self.drop(view, "newer views needed the room")


def _share(node: Node, seconds: float) -> float:
    """Views share the cost of a shared node."""
    return seconds / max(len(node.demands), 1)


def _unspaced(text: str) -> str:
    return "".join(text.split()).lower()


class Variants:
    """One template's views, which differ in the parameters that they take as constants."""

    def __init__(
        self,
        queries: Sequence[tuple[Query, Query]],
        page: Compiled[Row] | None,
        origin: ViewOrigin,
        views: Views,
        varying: Parameter | None,
    ) -> None:
        """See `plan_view` for the queries. `page` gives the LIMIT and the OFFSET."""
        self._queries, self._page, self._origin, self._views = queries, page, origin, views
        self._known: dict[Row, View] = {}
        steady = [each for each in parameters_to_fix(queries[0][1]) if each != varying]
        self._fix(views.never_varied(origin.text, steady))

    def notice(self, earlier: Parameters, later: Parameters) -> None:
        """Stop taking as a constant any parameter that differs between two executions."""
        self._fix([each for each in self._fixed if earlier[each.index] == later[each.index]])

    def find(self, parameters: Parameters) -> View | None:
        key = self._key(parameters) if self._fixed or self._page else ()
        view = self._known.get(key)
        if view is not None and (view.alive or monotonic() < view.retry_at):
            return view if view.alive else None
        width = len(self._fixed)
        seen = {known[:width] for known in self._known} | {key[:width]}
        changing = [len(set(values)) > 1 for values in zip(*seen, strict=True)]
        varying = set(compress(self._fixed, changing))
        if varying and len(seen) <= _MOST_VARIANTS:
            varying &= changing_parameters(self._queries[0][1])
        if varying:
            for outgrown in set(self._known.values()):
                self._views.retire(outgrown)
            self._fix([each for each in self._fixed if each not in varying])
        view = self._known[self._key(parameters)] = self.plan(parameters, self._views.graph)
        view.text = view.text or self._origin.text
        self._views.add(view, self._origin, self._fixed)
        self._views.pin_policy.notice(view, self._origin)
        return view

    def plan(self, parameters: Parameters, graph: Graph) -> View:
        fixed = {each: parameters[each.index] for each in self._fixed}
        kept = self._key(parameters)[-1] if self._page else None
        try:
            return plan_view(self._queries, fixed, kept, graph)
        except BaseException:
            for node in list(graph.nodes):
                graph.prune(node)
            raise

    def _fix(self, parameters: list[Parameter]) -> None:
        self._fixed = parameters
        self._fixed_values = picker([each.index for each in parameters])
        self._known.clear()

    def _key(self, parameters: Parameters) -> Row:
        key = tuple(self._fixed_values(parameters))  # type: ignore[arg-type]
        return (*key, rows_to_keep(sum(self._page(parameters)(())))) if self._page else key

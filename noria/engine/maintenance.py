"""The work that no statement waits for: automatic indexes, unprofitable views, the change log."""

from collections.abc import Callable
from math import inf
from time import monotonic

from noria.dataflow.graph import Graph
from noria.engine.admin.time_travel import release_if_old
from noria.engine.caches.cache_maintenance import CacheMaintenance
from noria.engine.ddl.indexes import add_automatic_index, drop_automatic_index
from noria.engine.session import Session
from noria.errors import SqlError
from noria.execution.operators.scans import IndexScan

POLL_SECONDS = 0.05
REVIEW_SECONDS = 2.0
_SWEEP_SECONDS = 10.0
"""For what visits every digest or every plan, and for reviews while little is written."""
_FEW_COMMITS, _FEW_BYTES = 100, 256 << 10
_VIEW_REVIEW_SECONDS = 60.0
"""Or sooner, when writes have spent enough on views for one to have become a burden."""
UNUSED_INDEX_SECONDS = 600.0
MOST_AUTOMATIC_INDEXES = 8
REST_SECONDS = 600.0
"""After a build fails. Another at once would fill the room that has just been made for writes."""


def indexes_in_use(graph: Graph) -> set[int]:
    plans = [compiled.plan for vertex in graph.nodes for compiled in vertex.plans.values()]
    return {each.index.id for plan in plans for each in plan.walk() if isinstance(each, IndexScan)}


class Maintenance:
    """It runs in a session of its own, so that it can pause as statements do."""

    def __init__(
        self, session: Session, caches: CacheMaintenance, owns_indexes: bool = True
    ) -> None:
        """A server that does not own its automatic indexes neither builds nor drops them."""
        self._session, self._shared, self._cache_maintenance = session, session.shared, caches
        self._owns_indexes = owns_indexes
        self.used_elsewhere: Callable[[], set[int]] = set
        """Gives the indexes that other processes read."""
        self._note_review(monotonic())
        self._views_reviewed = -inf
        self._swept, self._rests_until = -inf, 0.0
        self._magnitudes = self._measure_tables()
        self._unused_since: dict[int, float] = {}

    def seconds_to_rest(self, now: float) -> float:
        """Unless an index is asked for, or a pin is made. Each waking costs as much as a miss."""
        if self._cache_maintenance.is_busy or self.is_due(now):
            return POLL_SECONDS
        left = self._reviewed + REVIEW_SECONDS - now
        return max(left, POLL_SECONDS) if left > 0 else REVIEW_SECONDS

    def is_due(self, now: float) -> bool:
        wanted, log = self._shared.statistics.wanted_indexes, self._shared.store.log
        builds = bool(wanted) and self._owns_indexes and now >= self._rests_until
        is_quiet = log.last < self._quiet_commit and log.position < self._quiet_position
        reviews = now - self._reviewed >= (_SWEEP_SECONDS if is_quiet else REVIEW_SECONDS)
        has_burden = self._shared.graph.propagation.has_used_allowance
        return builds or reviews or has_burden or self._cache_maintenance.is_due(now)

    def run(self, now: float) -> None:
        try:
            if self._owns_indexes and now >= self._rests_until:
                self._build_indexes()
            self._cache_maintenance.run(self._session, now)
            has_burden = self._shared.graph.propagation.has_used_allowance
            if has_burden or now - self._views_reviewed >= _VIEW_REVIEW_SECONDS:
                self._views_reviewed = now
                self._session.contexts.views.review(now, self._session.tick)
            if now - self._reviewed >= REVIEW_SECONDS:
                self._note_review(now)
                self._review(now)
            self._session.sync()
        except SqlError as error:
            # As when the disk is full. Statements report that, and reads must go on.
            self._session.warn(error)

    def _note_review(self, now: float) -> None:
        log, self._reviewed = self._shared.store.log, now
        self._quiet_commit = log.last + _FEW_COMMITS
        self._quiet_position = log.position + _FEW_BYTES

    def _build_indexes(self) -> None:
        wanted = self._shared.statistics.wanted_indexes
        while wanted:
            table_id, slots = next(iter(wanted))
            try:
                table = self._shared.catalog.table(table_id)
                if table and sum(i.automatic for i in table.indexes) < MOST_AUTOMATIC_INDEXES:
                    add_automatic_index(self._session, table_id, slots)
            except SqlError:
                self._rests_until = monotonic() + REST_SECONDS
                raise
            finally:
                del wanted[table_id, slots]

    def _review(self, now: float) -> None:
        session, shared = self._session, self._shared
        for other in list(shared.sessions.values()):
            release_if_old(other, now)
            if other.transaction.expire_if_old(now):
                other.client.disconnect()
        self._plan_again()
        if now - self._swept >= _SWEEP_SECONDS:
            self._swept = now
            shared.collect_digests()
            if self._owns_indexes:
                self._drop_unused_indexes(now)
        shared.store.hold(published := shared.store.published)  # reads may still start from it
        try:
            while shared.store.log.trim():
                session.tick()
        finally:
            shared.store.release(published)

    def _plan_again(self) -> None:
        graph, catalog, before = self._shared.graph, self._shared.catalog, self._magnitudes
        self._magnitudes = self._measure_tables()
        for table_id, magnitude in self._magnitudes.items():
            if before.get(table_id) != magnitude and (table := catalog.table(table_id)):
                # A paused upquery would go on with some old plans and some new ones.
                self._session.wait_for_fills([table])
                graph.redefine(table_id, catalog.table(table_id))

    def _measure_tables(self) -> dict[int, int]:
        shared = self._shared
        return {table.id: shared.statistics.magnitude(table) for table in shared.catalog.tables()}

    def _drop_unused_indexes(self, now: float) -> None:
        shared = self._shared
        automatic = {
            index.id: table.id
            for table in shared.catalog.tables()
            for index in table.indexes
            if index.automatic
        }
        used = indexes_in_use(shared.graph) | self.used_elsewhere() if automatic else set()
        unused = {id: table_id for id, table_id in automatic.items() if id not in used}
        self._unused_since = {id: self._unused_since.get(id, now) for id in unused}
        for index_id, table_id in unused.items():
            # A paused statement may be reading it.
            sessions = [each for each in shared.sessions.values() if isinstance(each, Session)]
            idle = not any(session.is_reading(table_id) for session in sessions)
            if idle and now - self._unused_since[index_id] >= UNUSED_INDEX_SECONDS:
                drop_automatic_index(self._session, table_id, index_id)

"""Running a SELECT over the stored rows, with no view."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice

from noria.engine.catalog.past_rights import PastRights
from noria.engine.reads.locking import prepare_locking_read
from noria.engine.state import SessionState, Shared
from noria.errors.storage import DEFINITION_CHANGED
from noria.planner.executable import Executable
from noria.planner.found_rows import counting, rows_found
from noria.sql.plan import NO_OFFSET
from noria.sql.statements import Bound, Locking, Select
from noria.storage.access import Rows
from noria.values.compiler import Compiled, compile_row
from noria.values.evaluation import apart
from noria.values.types import Parameters, Row

_STREAM_AFTER = 1000


class StoredRead:
    """Its plans are made when they are first needed."""

    def __init__(self, select: Select, bound: Bound, shared: Shared) -> None:
        self.select, self.bound, self._shared = select, bound, shared
        self.table_ids = [table.id for table in bound.tables if table.is_stored]
        self.named_at = max([shared.renamed_at.get(id, 0) for id in self.table_ids], default=0)
        """In an earlier snapshot, one of its tables' names meant another table."""

    @cached_property
    def executable(self) -> Executable:
        return Executable(self.select.query, self._shared.statistics)

    @cached_property
    def counting(self) -> Executable:
        return Executable(counting(self.select.uncut or self.select.query), self._shared.statistics)

    @cached_property
    def page(self) -> Compiled[Row] | None:
        """The LIMIT and the OFFSET."""
        query = self.select.uncut or self.select.query
        return compile_row([query.count, query.offset or NO_OFFSET]) if query.count else None

    def run(self, session: SessionState, parameters: Parameters, reason: str) -> Iterable[Row]:
        """`reason` says why no view serves it."""
        session.frame.served = reason
        if self.select.locking is not None:
            return self._locking(session, parameters)
        if self.table_ids and session.transaction.locks_reads():
            return self.run_for_share(session, parameters)
        rows, point = self.snapshot(session)
        if self.bound.volatile or not self.table_ids:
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

    def snapshot(self, session: SessionState) -> tuple[Rows, int]:
        """The stored rows as the session's transaction sees them, and the commit they are at."""
        shared, transaction = self._shared, session.transaction
        point = shared.store.last_commit
        if self.table_ids:
            self.fixed_point(session)
            point = transaction.read_point()
            shared.counts["Noria_uncached_reads"] += 1
            if point < shared.schema_history.last:
                shared.schema_history.require_readable(self.bound.tables, point, session.tick)
                if session.as_of is not None or transaction.chose_snapshot:
                    # A definer's past is not the caller's, who may have had no EXECUTE then.
                    for account in {session.account, session.login_account}:
                        rights = PastRights(shared.schema_history, account, session.tick)
                        rights.require(self.bound, point, point)
        return shared.store.snapshot(point, session.tick, transaction.writes), point

    def fixed_point(self, session: SessionState) -> int | None:
        """Wait for table locks, and give the commit that the read must see, if that is fixed."""
        transaction = session.transaction
        if self._shared.locks.for_writing:
            transaction.explicit_locks.wait_for_writers_of(self.table_ids)
        fixed = transaction.fixed_point()
        if fixed is not None and fixed < self.named_at and session.as_of is None:
            raise DEFINITION_CHANGED()
        return fixed

    def rows_found(
        self, parameters: Parameters, count_all: Callable[[], Iterable[Row]], shown: int
    ) -> int:
        assert self.page is not None
        with apart():  # the query has given its warnings
            return rows_found(shown, self.page(parameters)(()), count_all)

    def _count_rows(
        self, session: SessionState, shown: int, rows: Rows, parameters: Parameters
    ) -> None:
        count_all = partial(self._count_all, rows, parameters, session.tick)
        variables = session.variables.user.copy()  # counting must not assign them again
        session.frame.rows_found = self.rows_found(parameters, count_all, shown)
        session.variables.user = variables

    def _count_all(
        self, rows: Rows, parameters: Parameters, tick: Callable[[], None]
    ) -> Iterable[Row]:
        return self.counting.run(rows, parameters, tick)

    def run_for_share(self, session: SessionState, parameters: Parameters) -> list[Row]:
        def run(rows: Rows) -> Iterator[Row]:
            yield from (page := list(self.executable.run(rows, parameters, session.tick)))
            if self.select.counts_all_rows:
                self._count_rows(session, len(page), rows, parameters)

        self._shared.counts["Noria_uncached_reads"] += 1
        return session.transaction.locking_read(Locking(False, frozenset(self.table_ids)), run)

    def _locking(self, session: SessionState, parameters: Parameters) -> list[Row]:
        self._shared.counts["Noria_uncached_reads"] += 1
        rows = self._lock_and_read(session, parameters)
        if self.select.counts_all_rows:
            newest = self._shared.store.snapshot(None, session.tick, session.transaction.writes)
            self._count_rows(session, len(rows), newest, parameters)
        return rows

    @cached_property
    def _lock_and_read(self) -> Callable[[SessionState, Parameters], list[Row]]:
        assert self.select.locking is not None
        return prepare_locking_read(self.select.query, self.select.locking, self._shared)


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

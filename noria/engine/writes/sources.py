"""Finding the rows that a statement writes from, under locks."""

from collections.abc import Sequence

from noria.engine.state import SessionState, Shared
from noria.engine.transactions.ranges import key_of
from noria.engine.transactions.scans import LockingScan, RowOrigin
from noria.engine.transactions.workspace import Workspace
from noria.planner.executable import Executable
from noria.sql.statements import Locking, Query, WriteTarget
from noria.values.types import Parameters, Row


class QuerySource:
    """Any query. The rows of the targets are locked for writing."""

    def __init__(self, query: Query, targets: Sequence[WriteTarget], shared: Shared) -> None:
        self._executable = Executable(query, shared.statistics, may_have_view=False)
        self._locking = Locking(True, frozenset(target.table.id for target in targets))
        self._origins = []
        for target in targets:
            slots = target.table.primary.slots
            positions = tuple(target.offset + slot for slot in slots)
            self._origins.append(RowOrigin(target.table, key_of(target.table, slots, positions)))

    def rows(self, session: SessionState, work: Workspace, parameters: Parameters) -> Sequence[Row]:
        return LockingScan(work, session.tick, self._locking).run(
            lambda rows: self._executable.run(rows, parameters, session.tick), self._origins
        )

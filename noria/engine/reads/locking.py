"""SELECT ... FOR UPDATE and FOR SHARE."""

from collections.abc import Callable
from dataclasses import replace

from noria.engine.state import SessionState, Shared
from noria.engine.transactions.key_lookups import key_lookup
from noria.engine.transactions.ranges import key_of
from noria.engine.transactions.scans import RowOrigin
from noria.planner.executable import Executable
from noria.sql.plan import Filter, Join, Plan, Project, Scan
from noria.sql.statements import Locking, Query
from noria.values.expressions import Column
from noria.values.types import Parameters, Row


def prepare_locking_read(
    query: Query, locking: Locking, shared: Shared
) -> Callable[[SessionState, Parameters], list[Row]]:
    """Where it can, the query also gives the primary keys of the rows that it returns.

    A job queue's `ORDER BY priority LIMIT 1 ... SKIP LOCKED` then locks one row, whatever it scans.
    """
    lookup = None if locking.skip_locked or query.order else key_lookup(query)
    if lookup and not lookup.conditions and lookup.access.table_id in locking.tables:
        return lambda session, parameters: session.transaction.lock_and_read(
            locking, lambda work: lookup.rows(work, parameters, locking.exclusive)
        )
    width = len(query.outputs)
    origins: list[RowOrigin] | None = None
    if (traced := _keep_keys(query.plan, locking.tables)) is not None:
        plan, scans = traced
        origins, outputs = [], query.outputs
        for scan in scans:
            slots = scan.table.primary.slots
            positions = tuple(range(len(outputs), len(outputs) + len(slots)))
            origins.append(RowOrigin(scan.table, key_of(scan.table, slots, positions)))
            outputs += _key_columns(scan)
        query = replace(query, plan=plan, outputs=outputs)
    executable = Executable(query, shared.statistics, may_have_view=False)

    def read(session: SessionState, parameters: Parameters) -> list[Row]:
        results = session.transaction.locking_read(
            locking, lambda rows: executable.run(rows, parameters, session.tick), origins
        )
        return [row[:width] for row in results]

    return read


def _keep_keys(plan: Plan, tables: frozenset[int]) -> tuple[Plan, list[Scan]] | None:
    """The plan with the keys of these tables among its columns. None if it merges or drops rows."""
    match plan:
        case Scan():
            return plan, [plan] if plan.table.id in tables else []
        case Filter() if below := _keep_keys(plan.input, tables):
            return replace(plan, input=below[0]), below[1]
        case Project() if below := _keep_keys(plan.input, tables):
            keys = [key for scan in below[1] for key in _key_columns(scan)]
            added = tuple(key for key in keys if key not in plan.columns)
            return Project(below[0], plan.columns + added, plan.expressions + added), below[1]
        case Join():
            left, right = _keep_keys(plan.left, tables), _keep_keys(plan.right, tables)
            if left and right:
                return replace(plan, left=left[0], right=right[0]), left[1] + right[1]
    return None


def _key_columns(scan: Scan) -> tuple[Column, ...]:
    return tuple(scan.columns[scan.slots.index(slot)] for slot in scan.table.primary.slots)

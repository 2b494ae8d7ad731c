"""Finds the changes that the binlog lacks, such as those made with `sql_log_bin = 0`.

The upstream's statistics say which tables have changed at all. Each of those is compared whole
with the copy, as often as a steady rate of rows allows, and is copied again if it differs.
"""

from collections.abc import Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from time import monotonic

from noria.cluster.following.binlog.copy import Copy
from noria.cluster.following.binlog.flavors import Flavor
from noria.cluster.following.binlog.source import Source
from noria.cluster.following.link import UpstreamError
from noria.engine.state import SessionState
from noria.errors import SqlError
from noria.errors.storage import DEFINITION_CHANGED
from noria.schema import Table
from noria.storage.access import Access, primary_key
from noria.values.types import Key, Row

ROWS_PER_SECOND = 2000
_ROWS_PER_TABLE = 200
"""What beginning a comparison costs."""
_ROUND_SECONDS = 1.0
"""No less than this, since the statistics give times in whole seconds."""
_IDLE_SHARE = 50
"""A round lasts this many times as long as the upstream took to list its tables."""
_LONGEST_ROUND = 30.0
_CATCH_UP_SECONDS = 1.0


@dataclass
class _Compared:
    at: float
    created: str
    statistics: list[str] | None = None


class Audit:
    """Of one stream: another server, or the same after a restart, has other statistics."""

    def __init__(self, copy: Copy, flavor: Flavor, session: SessionState) -> None:
        self._copy, self._flavor = copy, flavor
        self._session, self._store = session, session.shared.store
        self._compared: dict[int, _Compared] = {}

    def run_round(self, source: Source) -> None:
        started, tables = monotonic(), self._copy.readable_tables()
        listed = source.listing("create_time", "update_time", "table_rows")
        # The copy can be an instant ahead of a new snapshot, so this commit is a round older.
        earlier = self._store.last_commit
        self._store.hold(earlier)
        try:
            pause = _IDLE_SHARE * (monotonic() - started)
            self._session.sleep(min(max(pause, _ROUND_SECONDS), _LONGEST_ROUND))
            for table in self._due(tables, listed):
                self._check(source, table, listed.get(table.name, [""]), earlier)
        finally:
            self._store.release(earlier)

    def _due(self, tables: Collection[Table], listed: dict[str, list[str]]) -> list[Table]:
        now, compared, changed = monotonic(), {}, []
        for table in tables:
            statistics = listed.get(table.name, [""])
            compared[table.id] = self._compared.get(table.id) or _Compared(now, statistics[0])
            if statistics != compared[table.id].statistics:
                changed.append(table)
        self._compared = compared
        rows_per_second = ROWS_PER_SECOND / max(len(changed), 1)
        return [
            table
            for table in changed
            if self._store.row_count(table.id) + _ROWS_PER_TABLE
            <= (now - compared[table.id].at) * rows_per_second
        ]

    def _check(self, source: Source, table: Table, statistics: list[str], earlier: int) -> None:
        compared = self._compared[table.id]
        compared.at = monotonic()
        # The time of creation misses a change that came before it was first read.
        names = [column.name for column in table.columns if not column.row_id]
        is_unaltered = (
            statistics[0] == compared.created and source.column_names(table.name) == names
        )
        bounds = source.begin(self._flavor.begin)
        try:
            if not self._copy.wait_for(bounds.most, self._session, _CATCH_UP_SECONDS):
                return
            if is_unaltered and self._agrees(source, table, earlier):
                compared.statistics = statistics
            elif self._session.shared.catalog.table(table.id) is not None:
                self._copy.withdraw(table.name, "it has a change that is not in the binlog")
        except UpstreamError:
            pass  # It is locked, or being altered. Its statistics will say if it has gone.
        except SqlError as error:
            if error.code != DEFINITION_CHANGED.code:
                raise
        finally:
            if not source.link.closed:
                source.end()

    def _agrees(self, source: Source, table: Table, earlier: int) -> bool:
        """The snapshot lies between two local commits. Rows that changed there are left out."""
        store, tick, commit = self._store, self._session.tick, self._store.last_commit
        width = table.width - table.columns[-1].row_id
        key_of = primary_key(table) if width == table.width else lambda row: row[:width]
        changed: set[Key] = set()
        for record in store.log.read(earlier, min(commit, store.changed_at(table.id))):
            changes = record.changes_to(table.id)
            changed.update(key_of(row) for change in changes for row in change if row is not None)
            tick()

        def digest(rows: Iterable[Row]) -> int:
            # Python gives -1 the hash of -2.
            return sum(hash((row, row.count(-1))) for row in rows if key_of(row) not in changed)

        ours = store.snapshot(commit, tick).read(Access(table, table.primary, 0, range(width)), ())
        expected = digest(ours)
        try:
            with closing(source.rows(table)) as theirs:
                return digest(theirs) == expected
        except ValueError:
            return False

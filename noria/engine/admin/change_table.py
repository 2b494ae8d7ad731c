"""The rows of information_schema.NORIA_CHANGES, made from the change log as they are read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from math import ceil, floor

from noria.engine.admin.schema_changes import Event, schema_events
from noria.engine.catalog.accounts import Account
from noria.engine.catalog.past_rights import PastRights
from noria.engine.catalog.schema_history import Past, record_of
from noria.engine.state import SessionState
from noria.errors import SqlError
from noria.execution.operators.log_scan import Bounds
from noria.schema import Table
from noria.storage.log import Record
from noria.values.json.documents import dump, from_sql, key_order
from noria.values.rows import picker
from noria.values.temporal import datetimes
from noria.values.types import Row

_OLD_ROW, _NEW_ROW = 7, 8
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = 1e-6


class ChangeReader:
    """One statement's view of the log: the synced commits, under the session's rights."""

    def __init__(self, session: SessionState) -> None:
        shared = session.shared
        self._store, self._tick = shared.store, session.tick
        self._rights = PastRights(shared.schema_history, session.account, session.tick)
        self._zone_name = session.settings.time_zone
        self._zone = datetimes.zone(self._zone_name)
        self._past = Past(shared.schema_history, session.tick)
        self._last = self._store.synced
        if session.as_of is not None:
            self._last = min(self._last, session.as_of)
        self._newest = lru_cache(maxsize=256)(self._past.newest)
        self._renderer = lru_cache(maxsize=256)(partial(_row_renderer, self._zone_name))

    def read(
        self, slots: tuple[int, ...], commits: Bounds, times: Bounds, descending: tuple[bool, bool]
    ) -> Iterator[Row]:
        span = self._span(commits, times)
        if not span:
            return
        pick, with_rows = picker(slots), _OLD_ROW in slots or _NEW_ROW in slots
        self._store.hold(span.start - 1)
        try:
            for commit in reversed(span) if descending[0] else span:
                record = record_of(self._store.log, commit)
                if not record.loaded:
                    yield from map(pick, self._rows(record, with_rows, descending[1]))
                self._tick()
        finally:
            self._store.release(span.start - 1)

    def _span(self, commits: Bounds, times: Bounds) -> range:
        (low, high), (earliest, latest) = commits, times
        first, last = self._store.log.floor + 1, self._last
        if low is not None:
            first = max(first, ceil(low))
        if high is not None:
            last = min(last, floor(high))
        if earliest is not None:
            first = max(first, self._commit_at(min(self._instants(earliest)) - _MICROSECOND) + 1)
        if latest is not None:
            last = min(last, self._commit_at(max(self._instants(latest)) + _MICROSECOND))
        return range(first, last + 1)

    def _instants(self, time: datetime) -> list[float]:
        """The instants that a local time may mean. There are two where the clocks go back."""
        return [time.replace(tzinfo=self._zone, fold=fold).timestamp() for fold in (0, 1)]

    def _commit_at(self, seconds: float) -> int:
        with suppress(SqlError):  # the time is before the log's start
            return self._store.log.commit_at(seconds)
        return self._store.log.floor

    def _rows(self, record: Record, with_rows: bool, backwards: bool) -> Iterator[Row]:
        moment = _EPOCH + timedelta(microseconds=record.body.microseconds)
        time = moment.astimezone(self._zone).replace(tzinfo=None)
        # SEQUENCE counts only what is shown, so its gaps tell nothing of other tables.
        changes: list[tuple[Table, Row | None, Row | None] | Event] = []
        viewers = self._rights.now_and_then(record.commit)
        for table_id in record.body.tables:
            table = self._past.table(table_id, record.commit)
            if table is not None and self._may_read(viewers, table):
                changes += [(table, old, new) for old, new in record.changes_to(table_id)]
        changes += schema_events(record, viewers)
        numbers = range(1, len(changes) + 1)
        for number in reversed(numbers) if backwards else numbers:
            change = changes[number - 1]
            event = change if isinstance(change, Event) else self._row_event(*change, with_rows)
            yield record.commit, number, time, record.user, *event, None
            self._tick()

    def _may_read(self, viewers: Sequence[Account], table: Table) -> bool:
        """Today's right must cover its last name too, or a rename would leave its history open."""
        newest = self._newest(table)
        if "SELECT" not in viewers[0].privileges(newest.database, newest.name):
            return False
        return all("SELECT" in each.privileges(table.database, table.name) for each in viewers)

    def _row_event(self, table: Table, old: Row | None, new: Row | None, with_rows: bool) -> Event:
        operation = "INSERT" if old is None else "DELETE" if new is None else "UPDATE"
        if not with_rows:
            return Event(table.database, table.name, operation, None, None)
        render = self._renderer(table)
        return Event(table.database, table.name, operation, render(old), render(new))


def _row_renderer(zone: str, table: Table) -> Callable[[Row | None], str | None]:
    columns = sorted(table.by_name.values(), key=lambda column: key_order(column.name))
    members = [(f"{dump(column.name)}: ", column.slot, column.type) for column in columns]
    timestamps = [column.slot for column in columns if column.type.name == "timestamp"]

    def render(row: Row | None) -> str | None:
        if row is None:
            return None
        values = list(row)
        for slot in timestamps:
            if values[slot] is not None:
                values[slot] = datetimes.convert_zone(values[slot], "+00:00", zone)
        pairs = [label + from_sql(values[slot], type) for label, slot, type in members]
        return "{" + ", ".join(pairs) + "}"

    return render

"""Which entries of each index the last few commits changed.

A read of the newest rows that meets none of those is also a read of the rows before them.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable
from typing import Any

from noria.storage.access import Access, Rows
from noria.storage.log import Log
from noria.storage.tables import StoredTable, Tables
from noria.values.types import Key, Row

_MOST_COMMITS, _MOST_ENTRIES = 256, 2048


class _Entries:
    """Those of one index that changed after the commit `since`, through the commit `through`."""

    __slots__ = ("commits", "keys", "since", "through")

    def __init__(self, since: int) -> None:
        self.since = self.through = since
        self.keys: list[bytes] = []
        self.commits: dict[bytes, int] = {}

    def is_spent(self, since: int) -> bool:
        """Whether starting afresh from this commit is better than keeping these."""
        return self.through <= since or (self.since < since and len(self.keys) > _MOST_ENTRIES)


class ChangedKeys:
    def __init__(self, log: Log, tables: Tables) -> None:
        self._log, self._tables = log, tables
        self._by_index: dict[bytes, _Entries] = {}

    def last_change(self, access: Access, start: bytes, stop: bytes, since: int) -> int:
        """The last commit after `since` that may have changed a range, or else an earlier one."""
        table = self._tables[access.table_id]
        entries = self._by_index.get(access.prefix)
        if entries is None or entries.is_spent(since):
            # Other indexes' go too, or those of dropped tables would stay for ever.
            self._by_index = {k: e for k, e in self._by_index.items() if not e.is_spent(since)}
            entries = self._by_index[access.prefix] = _Entries(since)
        is_behind = entries.through < table.changed_at
        if since < entries.since or (is_behind and not self._catch_up(entries, access, table)):
            return table.changed_at
        keys, last = entries.keys, 0
        place = bisect_left(keys, start)
        while place < len(keys) and keys[place] < stop:
            last, place = max(last, entries.commits[keys[place]]), place + 1
        return last

    def _catch_up(self, entries: _Entries, access: Access, table: StoredTable) -> bool:
        """False if that would take long."""
        if table.changed_at - entries.through > _MOST_COMMITS or table.created > entries.since:
            return False
        index, primary_key, width = access.secondary, table.writer.primary_key, access.table.width
        for commit in range(entries.through + 1, table.changed_at + 1):
            if (changes := self._log.few_changes_to(table.id, commit)) is None:
                return False
            for change in changes:
                for row in filter(None, change):
                    if len(row) != width:
                        return False
                    key = (index.head(row) if index else access.prefix) + primary_key(row)
                    if key not in entries.commits:
                        insort(entries.keys, key)
                    entries.commits[key] = commit
            entries.through = commit
        return True


class NotingChanges:
    """Rows that tell of the last commit after `since` to change what each read covers."""

    __slots__ = ("_changed", "_note", "_rows", "_since", "_tables")

    def __init__(
        self,
        rows: Rows,
        changed: ChangedKeys,
        tables: Tables,
        since: int,
        note: Callable[[int], None],
    ) -> None:
        self._rows, self._changed, self._tables = rows, changed, tables
        self._since, self._note = since, note

    def read(self, access: Access, key: Key, low: Any = None, high: Any = None) -> Iterable[Row]:
        table, since = self._tables.get(access.table_id), self._since
        if table is not None and max(table.changed_at, table.created) > since:
            commit = self._changed.last_change(access, *access.span(key, low, high), since)
            self._note(max(commit, table.created))
        return self._rows.read(access, key, low, high)

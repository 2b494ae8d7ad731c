"""Schema statements on temporary tables.

A temporary table never reaches the catalog or the store, and so neither the change log. Its
definition is in its session's relations, and its rows are writes of the session's transaction that
outlast COMMIT. The statements are staged as those of any table are.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from noria.engine.catalog.relations import Name
from noria.engine.ddl.change import SchemaChange
from noria.engine.state import SessionState
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.keys import TableKeys
from noria.errors.programs import TEMPORARY_TABLE_IN_USE
from noria.errors.writes import READ_ONLY_TRANSACTION
from noria.schema import ForeignKey, Table
from noria.storage.access import Rows
from noria.storage.building import duplicate_entry
from noria.storage.store import Store
from noria.values.types import Row

T = TypeVar("T")


class TemporaryStore:
    """What schema statements ask of the store, done on a session's temporary tables."""

    def __init__(self, session: SessionState) -> None:
        self._session, store = session, session.shared.store
        self._store, self.new_id = store, store.new_temporary_id
        self.next_id, self.raise_next_id = store.next_id, store.raise_next_id

    def latest(self, tick: Callable[[], None]) -> Rows:
        return self._store.snapshot(None, tick, self._session.transaction.writes)

    def row_count(self, table_id: int) -> int:
        writes = self._session.transaction.writes
        return 0 if writes is None else writes.row_count(table_id)

    def load(self, table: Table, rows: Iterable[Row]) -> None:
        keys, gathered = TableKeys(table, self._session.shared.catalog), list(rows)

        def insert(workspace: Workspace) -> None:
            for row in gathered:
                for unique in keys.unique:
                    if None not in (key := unique.key(row)) and workspace.find(unique.access, key):
                        raise duplicate_entry(keys.table, unique.definition, row)
                workspace.put(table, None, row)
                if keys.row_id is not None:
                    self._store.next_row_id(table)
                if keys.counter is not None:
                    self.raise_next_id(table, int(row[keys.counter.slot] or 0) + 1)
                self._session.tick()

        self._session.transaction.write((table,), insert)

    def drop_rows(self, table: Table) -> None:
        self._session.transaction.drop_temporary(table)


class TemporaryChange(SchemaChange):
    """No other session sees these tables, so none is locked. Only making one takes a right."""

    def __init__(self, session: SessionState) -> None:
        super().__init__(session)
        self.store = cast(Store, TemporaryStore(session))
        self._tables = session.relations.temporary

    def require(self, privilege: str, database: str = "", table: str = "") -> None:
        if privilege == "CREATE":
            super().require("CREATE TEMPORARY TABLES", database)

    def find(self, name: Name) -> Table | None:
        return self._tables.get(name)

    def children(self, table: Table) -> list[tuple[Table, ForeignKey]]:
        return []

    def lock(self, tables: Iterable[Table]) -> None:
        pass

    def commit(self) -> None:
        if self.session.frame.is_substatement:
            for bound in filter(None, (frame.bound for frame in self.session.frames())):
                if in_use := [table for table in bound.tables if table in self._removed]:
                    raise TEMPORARY_TABLE_IN_USE(in_use[0].name)
        staged = [table for table in self._staged.values() if isinstance(table, Table)]
        new_ids = {table.id for table in staged}
        old = self._tables.values()
        kept = [table for table in old if table not in self._removed and table.id not in new_ids]
        self.undo.pop_all()
        if staged or self._removed:
            self.session.set_temporary_tables([*kept, *staged])


def change_temporary(
    session: SessionState, stage: Callable[[SchemaChange], T], commits: bool = True
) -> T:
    """Only CREATE and DROP with the word TEMPORARY leave the transaction open."""
    transaction = session.transaction
    if commits:
        transaction.commit()
    if transaction.is_read_only:
        raise READ_ONLY_TRANSACTION()
    session.begin_writing()
    try:
        with TemporaryChange(session) as change:
            result = stage(change)
            change.commit()
            return result
    finally:
        if commits:
            transaction.commit()

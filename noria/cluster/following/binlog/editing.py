"""Applies logged rows to the local tables, with the cascades that InnoDB leaves out of the log."""

from collections.abc import Collection, Iterable
from functools import cached_property

from noria.cluster.following.binlog.rows import Mismatch
from noria.engine.state import SessionState
from noria.engine.writes.foreign_keys import ChildLink, restricts
from noria.schema import Table
from noria.storage.access import Access, index_key, primary_key
from noria.storage.codec import Change
from noria.storage.overlay import Changes, Writes
from noria.values.types import Key, Row


class TableEditor:
    """Each old row is compared with the stored one, so a copy that has drifted is noticed."""

    def __init__(self, table: Table, editors: "Editors") -> None:
        self.table, self._editors = table, editors
        self._session, self._store = editors.session, editors.session.shared.store
        self._has_row_id = table.columns[-1].row_id
        self._is_searched = self._has_row_id or bool(table.foreign_keys)
        """Its changed rows must be found by other columns than the key, so they go in `writes`."""
        self.changed: dict[Key, Change] = {}
        self._key = primary_key(table)
        self._by_key = Access.for_duplicates(table, table.primary)
        # Nothing but this editor changes the table, so it may be read across a pause.
        self._stored = self._store.latest(self._session.tick)

    def apply(self, old: Row | None, new: Row | None, cascades: bool) -> None:
        if self._has_row_id:
            old = old and self._with_row_id(old)
            new = new and (*new, old[-1] if old else self._store.next_row_id(self.table))
        elif old is not None and self._current(self._key(old)) != old:
            raise Mismatch("a logged row differs from the local one")
        self._change(old, new, cascades)

    def _change(self, old: Row | None, new: Row | None, cascades: bool) -> None:
        old_key, new_key = old and self._key(old), new and self._key(new)
        if old_key is not None:
            self._put(old_key, old, new if new_key == old_key else None)
        if new_key is not None and new_key != old_key:
            if self._current(new_key) is not None:
                raise Mismatch("a new row's key is already there")
            self._put(new_key, None, new)
        if old is not None and cascades:
            for link in self._children:
                self._cascade(link, old, new)

    def _put(self, key: Key, old: Row | None, new: Row | None) -> None:
        earlier = self.changed.get(key)
        self.changed[key] = earlier[0] if earlier else old, new
        if self._is_searched:
            self._editors.writes.put(self.table, old, new)

    def _cascade(self, link: ChildLink, old: Row, new: Row | None) -> None:
        key = link.foreign_key
        action = key.on_delete if new is None else key.on_update
        unchanged = new is not None and all(old[slot] == new[slot] for slot in link.parent_slots)
        if restricts(action) or unchanged or None in link.key(old):
            return
        editor = self._editors.of(link.child)
        for found in list(self._read(link.access, link.key(old))):
            # A cascade from an earlier one of these rows may have reached it.
            child = editor._current(editor._key(found))
            if child is None or link.child_key(child) != link.key(old):
                continue
            changed = list(child)
            for slot, parent_slot in zip(key.slots, link.parent_slots, strict=True):
                changed[slot] = new[parent_slot] if new and action == "CASCADE" else None
            deletes = new is None and action == "CASCADE"
            editor._change(child, None if deletes else tuple(changed), True)
            self._session.tick()

    @cached_property
    def _children(self) -> list[ChildLink]:
        referring = self._session.shared.catalog.referencing(self.table)
        return [ChildLink(self.table, child, key) for child, key in referring]

    def _current(self, key: Key) -> Row | None:
        if (change := self.changed.get(key)) is not None:
            return change[1]
        for row in self._stored.read(self._by_key, key):
            return row
        return None

    def _with_row_id(self, row: Row) -> Row:
        """Any stored row with these values. With no index, the whole table is searched."""
        table = self.table
        index = next((each for each in table.indexes if not each.automatic), None)
        if index is None:
            candidates = self._read(Access(table, table.primary, 0, range(table.width)), ())
        else:
            candidates = self._read(self._by_index, index_key(table, index)(row))
        for candidate in candidates:
            if candidate[:-1] == row:
                return candidate
        raise Mismatch("a logged row is not among the local ones")

    @cached_property
    def _by_index(self) -> Access:
        index = next(each for each in self.table.indexes if not each.automatic)
        return Access.for_duplicates(self.table, index)

    def _read(self, access: Access, key: Row) -> Iterable[Row]:
        rows = self._store.snapshot(None, self._session.tick, self._editors.writes)
        return rows.read(access, key)


class Editors:
    """The changes of the next commit. Call `forget` when a table comes or goes."""

    def __init__(self, session: SessionState) -> None:
        self.session = session
        self.writes = Writes()
        self._by_table: dict[int, TableEditor] = {}

    def of(self, table: Table) -> TableEditor:
        if table.id not in self._by_table:
            self._by_table[table.id] = TableEditor(table, self)
        return self._by_table[table.id]

    def changes(self) -> Changes:
        net = {
            editor.table: [change for change in editor.changed.values() if change[0] != change[1]]
            for editor in self._by_table.values()
            if editor.changed
        }
        return {table: changes for table, changes in net.items() if changes}

    def clear(self) -> None:
        self.writes = Writes()
        for editor in self._by_table.values():
            editor.changed.clear()

    def forget(self) -> None:
        self._by_table.clear()


def orphans(tables: Collection[Table]) -> dict[str, str]:
    """Those that a cascade can change from outside the collection, each with the reason."""
    found: dict[str, str] = {}
    while True:
        present = {(table.database, table.name) for table in tables if table.name not in found}
        more = {
            table.name: f"changes cascade to it from {key.parent_table}, which is not copied"
            for table in tables
            for key in table.foreign_keys
            if table.name not in found and (key.parent_database, key.parent_table) not in present
        }
        if not more:
            return found
        found |= more

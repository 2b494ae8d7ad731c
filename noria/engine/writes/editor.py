"""Changing a table's rows one at a time, so that its keys hold after each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from noria.engine.state import SessionState
from noria.engine.transactions.ranges import by_primary_key
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.foreign_keys import ChildLink, restricts
from noria.engine.writes.keys import TableKeys, UniqueKey
from noria.engine.writes.rows import Formula, RowMaker, RowRules
from noria.errors import DUPLICATE_ENTRY, SqlError
from noria.errors import writes as errors
from noria.errors.partitions import NO_PARTITION_FOR_VALUE
from noria.errors.programs import ProgramError
from noria.schema import Table, TableColumn
from noria.storage.building import duplicate_entry
from noria.values.settings import Settings
from noria.values.types import Row, Value

MAX_CASCADE_DEPTH = 15
ROWS_BETWEEN_TICKS = 64

IGNORABLE = frozenset(
    kind.code
    for kind in (
        DUPLICATE_ENTRY,
        errors.ROW_IS_REFERENCED,
        errors.NO_PARENT_ROW,
        errors.CHECK_VIOLATED,
        NO_PARTITION_FOR_VALUE,
        errors.VIEW_CHECK_FAILED,
    )
)

Path = tuple[int | None, ...]
"""The changes that cascaded to this one: the table's id for an update, None for a delete."""


class Editor(RowMaker):
    """One statement's changes to one table. Set `work` before each attempt."""

    __slots__ = ("_cascades", "keys", "work")
    work: Workspace
    numbers_rows = False

    def __init__(
        self, rules: RowRules, keys: TableKeys, session: SessionState, ignore: bool = False
    ) -> None:
        RowMaker.__init__(self, rules, session, ignore)
        self.keys = keys
        if keys.table.triggers:
            self.postponed = {}
        self._cascades: dict[Table, Editor] | None = None

    def default(self, column: TableColumn, row: Sequence[Value] = ()) -> Value:
        return 0 if column.auto_increment else super().default(column, row)

    def find_duplicate(
        self, row: Row, uniques: Iterable[UniqueKey], exclusive: bool
    ) -> tuple[UniqueKey, Row] | None:
        for unique in uniques:
            key = unique.key(row)
            if None not in key and (found := self.work.find(unique.access, key, exclusive)):
                return unique, found
        return None

    def insert(self, row: Row) -> None:
        """The caller has looked for duplicates."""
        keys = self.keys
        if keys.parents and self._checks_foreign_keys():
            for link in keys.parents:
                link.check(row, self.work.find)
        self.work.put(keys.table, None, row)

    def revise(self, old: Row, row: list[Value], timestamps: list[Formula]) -> bool:
        """Store a row that has had its assignments, unless they changed nothing."""
        if self.rules.generated:
            self.generate(row)
        if has_triggers := bool(self.keys.table.triggers):
            given = list(row)
            self.fire_before("UPDATE", row, old)
            timestamps = [each for each in timestamps if row[each.field[0]] == given[each.field[0]]]
        if is_changed := tuple(row) != old:
            if timestamps:
                self.assign(row, self.bind(timestamps))
            self.update(old, self.finish(row))
        if has_triggers:
            self.fire("AFTER", "UPDATE", row, old)
        return is_changed

    def remove(self, old: Row) -> None:
        """Delete a row for the statement itself. What a foreign key deletes fires no trigger."""
        if not self.keys.table.triggers:
            self.delete(old)
            return
        self.fire("BEFORE", "DELETE", [], old)
        self.delete(old)
        self.fire("AFTER", "DELETE", [], old)

    def fire(self, timing: str, event: str, new: list[Value], old: Row) -> None:
        table = self.keys.table
        for trigger in table.triggers_on.get((timing, event), ()):
            self.session.fire(table, trigger, new, old)

    def fire_before(self, event: str, new: list[Value], old: Row) -> None:
        """NOT NULL is enforced only after these, since they may supply the value."""
        self.fire("BEFORE", event, new, old)
        self.settle_nulls(new)

    def update(self, old: Row, new: Row, path: Path = ()) -> None:
        keys, work = self.keys, self.work
        table, counter = keys.table, keys.counter
        renumbered = counter is not None and new[counter.slot] != old[counter.slot]
        checks_links = (keys.parents or keys.children) and self._checks_foreign_keys()
        children: list[ChildLink] = []
        if checks_links:
            path += (table.id,)
            for link in keys.children:
                if not _differ(old, new, link.parent_slots):
                    continue
                # Like InnoDB, refuse an update that would come back to a table it has updated.
                if restricts(link.foreign_key.on_update) or link.child.id in path:
                    self._check_childless(link, old)
                else:
                    children.append(link)
        changed: Sequence[UniqueKey] = ()
        if keys.unique_values(old) != keys.unique_values(new):
            changed = [unique for unique in keys.unique if unique.key(old) != unique.key(new)]
        if changed and (duplicate := self.find_duplicate(new, changed, False)):
            raise duplicate_entry(keys.table, duplicate[0].definition, new)
        if checks_links:
            for parent in keys.parents:
                if _differ(old, new, parent.foreign_key.slots):
                    parent.check(new, work.find, old)
        if changed and changed[0].definition is table.primary:
            work.put(table, old, None)
            work.put(table, None, new)
        else:
            work.put(table, old, new)
        if renumbered and counter and new[counter.slot] is not None:
            self.session.shared.store.raise_next_id(table, int(new[counter.slot]) + 1)
        for link in children:
            follows = link.foreign_key.on_update == "CASCADE"
            for editor, child in self._children(link, old, path):
                editor._refer(link, child, new if follows else None, path)

    def delete(self, old: Row, path: Path = ()) -> None:
        keys = self.keys
        children = keys.children if keys.children and self._checks_foreign_keys() else ()
        for link in children:
            if restricts(link.foreign_key.on_delete):
                self._check_childless(link, old)
        self.work.put(keys.table, old, None)
        for link in children:
            if not restricts(link.foreign_key.on_delete):
                for editor, child in self._children(link, old, (*path, None)):
                    if link.foreign_key.on_delete == "CASCADE":
                        editor.delete(child, (*path, None))
                    else:
                        editor._refer(link, child, None, (*path, None))

    def current(self, row: Row) -> Row | None:
        """The newest version of a row, locked."""
        return self.work.find(by_primary_key(self.keys.table), self.keys.primary_key(row), True)

    def ignoring(self, change: Callable[..., Any], *arguments: Any) -> Any:
        """IGNORE: a row that breaks a constraint is left out, with a warning."""
        mark = self.work.mark() if self.keys.children else None
        try:
            return change(*arguments)
        except SqlError as error:
            if error.code not in IGNORABLE or isinstance(error, ProgramError):
                raise
            if mark:
                self.work.undo_to(mark)
            self.warn(error)
            return None

    def _checks_foreign_keys(self) -> bool:
        return bool(self.session.variables.get("foreign_key_checks"))

    def _check_childless(self, link: ChildLink, row: Row) -> None:
        key = link.key(row)
        if None not in key and self.work.find(link.access, key) is not None:
            raise link.refusal()

    def _children(self, link: ChildLink, row: Row, path: Path) -> Iterator[tuple["Editor", Row]]:
        """No more can appear, since adding one needs a shared lock on this row."""
        key, work, session = link.key(row), self.work, self.session
        if None in key or work.find(link.access, key, True) is None:
            return
        if len(path) >= MAX_CASCADE_DEPTH:
            raise errors.CASCADE_TOO_DEEP(MAX_CASCADE_DEPTH)
        editor = self._editor_of(link.child)
        rows = session.shared.store.snapshot(None, session.tick, work.writes)
        for found in list(rows.read(link.access, key)):
            session.tick()
            child = editor.current(found)
            if child is not None and link.child_key(child) == key:
                yield editor, child

    def _editor_of(self, table: Table) -> "Editor":
        """Made for each statement, since the template outlives changes to distant tables."""
        if self._cascades is None:
            self._cascades = {}
        editor = self._cascades.get(table)
        if editor is None:
            keys = TableKeys(table, self.session.shared.catalog)
            editor = Editor(rules_for_cascades(table), keys, self.session)
            editor._cascades, editor.postponed = self._cascades, None
            self._cascades[table] = editor
        editor.work = self.work
        return editor

    def _refer(self, link: ChildLink, child: Row, parent: Row | None, path: Path) -> None:
        """Make a child refer to its parent's new key, or to nothing."""
        row = list(child)
        values = [parent and parent[slot] for slot in link.parent_slots]
        try:
            self.fill(row, map(self.rules.field, link.foreign_key.slots), values)
        except SqlError:
            raise link.refusal() from None
        self.update(child, self.finish(row), path)


@lru_cache(256)
def rules_for_cascades(table: Table) -> RowRules:
    """Strict and in UTC, so that a key is copied exactly or not at all."""
    return RowRules(table, Settings())


def _differ(old: Row, new: Row, slots: Iterable[int]) -> bool:
    return any(old[slot] != new[slot] for slot in slots)

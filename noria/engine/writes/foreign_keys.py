"""Foreign keys, resolved to the lookups that enforce them.

ParentLink(table, foreign_key, catalog).check(row, first_in(store.latest(tick)))
"""

from collections.abc import Callable
from typing import TypeAlias

from noria.engine.catalog.create_statements import foreign_key_text
from noria.engine.transactions.ranges import key_of, ordering_slots
from noria.errors import INTERNAL
from noria.errors import writes as errors
from noria.schema import ForeignKey, Relations, Table
from noria.sql.names import quote_name
from noria.storage.access import Access, Rows
from noria.values.types import Key, Row

Find: TypeAlias = Callable[[Access, Key], Row | None]


def first_in(rows: Rows) -> Find:
    return lambda access, key: next(iter(rows.read(access, key)), None)


class ParentLink:
    """From a row to the one that it refers to."""

    def __init__(self, child: Table, foreign_key: ForeignKey, relations: Relations) -> None:
        self.child, self.foreign_key = child, foreign_key
        self.key = key_of(child, foreign_key.slots)
        parent = relations.find(foreign_key.parent_database, foreign_key.parent_table)
        self.access: Access | None = None
        """None if the parent is missing, as it may be after changes made with checks off."""
        self._own_key: Callable[[Row], Key] | None = None
        if isinstance(parent, Table) and (slots := _parent_slots(parent, foreign_key)):
            self.access = _access_by(parent, slots)
            if parent.id == child.id:
                self._own_key = key_of(parent, slots)

    def check(self, row: Row, find: Find, old: Row | None = None) -> None:
        """A row that refers to its own table cannot refer to the `old` key that it gives up."""
        key = self.key(row)
        if None in key or (self._own_key is not None and self._own_key(row) == key):
            return
        is_given_up = old is not None and self._own_key is not None and self._own_key(old) == key
        if is_given_up or self.access is None or find(self.access, key) is None:
            raise errors.NO_PARENT_ROW(describe(self.child, self.foreign_key))


class ChildLink:
    """From a row to those that refer to it."""

    def __init__(self, parent: Table, child: Table, foreign_key: ForeignKey) -> None:
        self.child, self.foreign_key = child, foreign_key
        self.parent_slots = _parent_slots(parent, foreign_key)
        self.key = key_of(parent, self.parent_slots)
        self.child_key = key_of(child, foreign_key.slots)
        access = _access_by(child, foreign_key.slots)
        if access is None:
            raise INTERNAL(f"The foreign key '{foreign_key.name}' has no index")
        self.access = access

    def refusal(self) -> Exception:
        return errors.ROW_IS_REFERENCED(describe(self.child, self.foreign_key))


def restricts(action: str) -> bool:
    return action not in ("CASCADE", "SET NULL")


def describe(child: Table, foreign_key: ForeignKey) -> str:
    """The constraint, as InnoDB's messages show it."""
    name = f"{quote_name(child.database)}.{quote_name(child.name)}"
    return f"{name}, {foreign_key_text(child, foreign_key)}"


def _parent_slots(parent: Table, foreign_key: ForeignKey) -> tuple[int, ...]:
    """Empty if a column is missing."""
    columns = [parent.by_name.get(name.lower()) for name in foreign_key.parent_columns]
    return tuple(column.slot for column in columns if column) if all(columns) else ()


def _access_by(table: Table, slots: tuple[int, ...]) -> Access | None:
    for index in (table.primary, *table.indexes):
        if index.holds_whole_values and ordering_slots(table, index)[: len(slots)] == slots:
            return Access(table, index, len(slots), tuple(range(table.width)))
    return None

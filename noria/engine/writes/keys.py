"""A table's unique keys and foreign keys, ready to be checked."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from noria.engine.catalog.relations import Catalog
from noria.engine.writes.foreign_keys import ChildLink, ParentLink, restricts
from noria.schema import Index, Table
from noria.storage.access import Access, index_key, primary_key
from noria.values.rows import picker
from noria.values.types import Key, Row


class UniqueKey(NamedTuple):
    definition: Index
    access: Access
    key: Callable[[Row], Key]


class TableKeys:
    def __init__(self, table: Table, catalog: Catalog) -> None:
        self.table = table
        self.primary_key = primary_key(table)
        self.row_id = next((column.slot for column in table.columns if column.row_id), None)
        self.counter = next((column for column in table.columns if column.auto_increment), None)
        indexes = [table.primary] if self.row_id is None else []
        indexes += [index for index in table.indexes if index.unique]
        self.unique = [
            UniqueKey(index, Access.for_duplicates(table, index), index_key(table, index))
            for index in indexes
        ]
        self.unique_values = picker(sorted({slot for index in indexes for slot in index.slots}))
        """While these stay the same, so do all its unique keys."""
        self.parents = [ParentLink(table, key, catalog) for key in table.foreign_keys]
        self.children = [ChildLink(table, child, key) for child, key in catalog.referencing(table)]
        self.constrained = {
            *table.primary.slots,
            *[slot for index in indexes for slot in index.slots],
            *[slot for key in table.foreign_keys for slot in key.slots],
            *[slot for link in self.children for slot in link.parent_slots],
            *[column.slot for column in table.columns if column.auto_increment],
        }
        """The slots in which a new value concerns other rows, or the counter."""
        self.tables = (
            table,
            *[link.access.table for link in self.parents if link.access is not None],
            *[link.child for link in self.children],
        )
        """The table, and then those that a change to it reads."""
        self.cascades_deletes = not all(
            restricts(link.foreign_key.on_delete) for link in self.children
        )

    def changed_with(self, assigned: Iterable[int]) -> set[int]:
        """The slots that an update of these may change."""
        columns = self.table.columns
        return {*assigned, *[c.slot for c in columns if c.generated is not None or c.on_update_now]}

    def updates_in_place(self, assigned: Iterable[int]) -> bool:
        """Whether setting these columns of a row leaves its key, and all other rows, alone."""
        slots = self.changed_with(assigned)
        return slots.isdisjoint(self.table.primary.slots) and all(
            restricts(link.foreign_key.on_update) or slots.isdisjoint(link.parent_slots)
            for link in self.children
        )

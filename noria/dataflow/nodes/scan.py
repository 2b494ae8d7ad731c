"""The roots of the graph."""

from collections.abc import Sequence
from dataclasses import replace

from noria.dataflow.deltas import Delta, consolidate
from noria.dataflow.node import Node
from noria.schema import Table
from noria.storage.store import Change
from noria.values.rows import picker
from noria.values.types import SqlType


class ScanNode(Node):
    """Some columns of a table."""

    def __init__(self, table: Table, slots: tuple[int, ...]) -> None:
        super().__init__([], [table.by_slot[slot].type for slot in slots])
        self.table, self.slots = table, slots
        self._project = picker(slots)

    def describe(self) -> str:
        return f"Scan {self.table.name}"

    def fits(self, table: Table) -> bool:
        """Whether its rows are the same under a new definition, as when a column is widened."""
        if not self._keys(self.table) <= self._keys(table):
            return False  # Plans rely on them, and a subscription stays with the view that it has.
        columns = [table.by_slot.get(slot) for slot in self.slots]
        return all(
            column is not None and _meaning(column.type) == _meaning(type)
            for column, type in zip(columns, self.types, strict=True)
        )

    def delta(self, changes: Sequence[Change]) -> Delta:
        project = self._project
        delta = []
        for old, new in changes:
            if old is not None:
                delta.append((project(old), -1))
            if new is not None:
                delta.append((project(new), 1))
        return consolidate(delta) if len(delta) > 1 else delta

    def _keys(self, table: Table) -> set[frozenset[int]]:
        """The unique keys that tell its rows apart."""
        required = {c.slot for c in table.columns if c.slot in self.slots and not c.type.nullable}
        return {frozenset(i.slots) for i in table.indexes if i.unique and required >= {*i.slots}}


def _meaning(type: SqlType) -> SqlType:
    name = "" if type.name.endswith(("int", "varchar", "text")) else type.name
    return replace(type, name=name, length=type.length if type.zerofill else 0, nullable=True)

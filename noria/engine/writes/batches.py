"""Adding many rows a batch at a time, as long as nothing about them is out of the ordinary.

A batch is coerced by columns, searched for duplicates at once and stored at once. Nothing is
decided here about errors, warnings or duplicates: a batch that shows a sign of one is left as it
came, and `Insertion` adds its rows one at a time.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from noria.engine.writes.assignments import Assignments
from noria.engine.writes.insertion import Insertion, InsertPlan
from noria.engine.writes.rows import Field
from noria.errors import SqlError
from noria.sql.literal_values import RowExpression
from noria.values.types import Row, Value

FEWEST_ROWS, BATCH_ROWS = 5, 256

Columns = list[Iterable[Value]]
"""By slot."""
Cells = dict[tuple[int, bytes], Assignments]
"""The expressions among rows of literals, by their slot and their text."""


def suits_batches(plan: InsertPlan) -> bool:
    """Triggers must see each row arrive, and REPLACE and upserts expect duplicates."""
    return not (plan.table.triggers or plan.table.temporary or plan.overwrites)


class BatchInsertion(Insertion):
    """Building a row must have no effects, since it may be done twice."""

    __slots__ = ("_cells", "_fields")

    def __init__(self, fields: Sequence[Field] | None, cells: Cells, *arguments: Any) -> None:
        """With `fields`, each item is their values, or `cells` that are the same for all rows."""
        super().__init__(*arguments)
        self._fields, self._cells = fields, cells

    def add_rows(self, items: Sequence[Any], number: int) -> None:
        warnings = self.session.warnings
        for start in range(0, len(items), BATCH_ROWS):
            batch, earlier = items[start : start + BATCH_ROWS], (len(warnings), self.warnings)
            self.number = number + start
            try:
                columns = self._columns(batch)
                is_added = len(warnings) == earlier[0] and self._add_batch(columns, len(batch))
            except SqlError as error:
                if error.code in self.session.INTERRUPTIONS:
                    raise
                is_added = False
            if not is_added:
                del warnings[earlier[0] :]
                self.warnings = earlier[1]
                super().add_rows(batch, self.number)
            self.session.tick()

    def _columns(self, items: Sequence[Any]) -> Columns:
        plan = self.plan
        if self._fields is None:
            return list(zip(*[self.finish(self.make_row(item)) for item in items], strict=True))
        columns: Columns = [repeat(value, len(items)) for value in plan.starting_row]
        for field, values in zip(self._fields, zip(*items, strict=True), strict=False):
            columns[field[0]] = self._column(field, values)
        if not (self._defaults or self._generated or self.has_checks):
            return columns
        rows = list(map(list, zip(*columns, strict=True)))
        if self._defaults:
            for row in rows:
                self.assign(row, self._defaults)
        return list(zip(*map(self.finish, rows), strict=True))

    def _column(self, field: Field, values: Sequence[Value]) -> list[Value]:
        slot, store, required = field
        known: dict[Value, Value] = {}
        """What is stored for NULL, and for each expression."""
        if None in values:
            known[None] = self.instead_of_null(slot) if required else None
        for (place, text), cell in self._cells.items():
            if place == slot and text in values:
                self.assign(row := self.plan.starting_row.copy(), cell.bind(self, self.parameters))
                known[text] = row[slot]
        if not known:
            return list(map(store, values, repeat(0)))
        return [
            known[value] if value is None or type(value) is RowExpression else store(value, 0)
            for value in values
        ]

    def _add_batch(self, columns: Columns, count: int) -> bool:
        plan, keys, store = self.plan, self.keys, self.session.shared.store
        ids: Sequence[int] = ()
        if plan.counter is not None:
            if not (ids := self._ids(list(columns[plan.counter]), count)):
                return False
            columns[plan.counter] = map(plan.id_value, ids)
        if keys.row_id is not None:
            columns[keys.row_id] = map(store.next_row_id, repeat(plan.table, count))
        if not self._store(list(zip(*columns, strict=True))):
            return False
        self.records += count
        self.inserted += count
        self._rows_to_come -= count
        if isinstance(ids, range):
            self.first_id, self._next_id = self.first_id or ids.start, ids.stop
        elif ids:
            store.raise_next_id(plan.table, max(ids) + 1)
        self.last_id = ids[-1] if ids else 0
        return True

    def _ids(self, given: list[Value], count: int) -> Sequence[int]:
        """Those that the rows name, or else a range of new ones. Empty for a mixture."""
        if all(given):
            is_plain = self.plan.id_value is int and not self._next_id
            return given if is_plain else ()
        if any(given) or (self.plan.zero_is_an_id and 0 in given):
            return ()
        if self._next_id >= self._reserved_end:
            self._reserve_ids()
        ids = range(self._next_id, self._next_id + count)
        return ids if ids.stop <= min(self._reserved_end, self.plan.largest_id + 1) else ()

    def _store(self, rows: list[Row]) -> bool:
        keys, work = self.keys, self.work
        for unique in keys.unique:
            wanted = [key for key in map(unique.key, rows) if None not in key]
            if len(set(wanted)) < len(wanted) or work.may_find(unique.access, wanted):
                return False
        for link in keys.parents if keys.parents and self._checks_foreign_keys() else ():
            # The first row with each key, since a later one might be its own parent.
            for row in {link.key(row): row for row in reversed(rows)}.values():
                link.check(row, work.find)
        return work.put_new(keys.table, rows)

"""Adding rows: numbering them, and what INSERT, REPLACE and an upsert do about duplicates."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from noria.engine.state import SessionState, Shared
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.assignments import Assignments
from noria.engine.writes.editor import ROWS_BETWEEN_TICKS, Editor
from noria.engine.writes.keys import TableKeys, UniqueKey
from noria.engine.writes.rows import RowRules
from noria.errors import SqlError
from noria.errors.writes import ID_IS_RESERVED, IDS_EXHAUSTED
from noria.schema import Table, TableColumn
from noria.sql.statements import Assignment
from noria.storage.building import duplicate_entry
from noria.values.settings import Settings
from noria.values.types import Kind, Parameters, Row, Value

MAX_RESERVED_IDS = 65535
_INTEGER_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32}

Build: TypeAlias = Callable[["Insertion", list[Value], Any], None]
"""Puts the values of one item of the statement's source into a row."""


class InsertPlan:
    def __init__(
        self,
        table: Table,
        slots: Sequence[int],
        shared: Shared,
        settings: Settings,
        *,
        ignore: bool,
        replace: bool,
        on_duplicate: Sequence[Assignment] = (),
        reads_row: bool = False,
        skips_duplicates: bool = False,
    ) -> None:
        self.table, self.ignore, self.replace = table, ignore, replace
        self.skips_duplicates = skips_duplicates
        self.rules = rules = RowRules(table, settings)
        self.keys = keys = TableKeys(table, shared.catalog)
        self.starting_row, self.defaults = rules.starting_row(slots, reads_row)
        missing = [formula for formula in self.defaults if formula.compiled is None]
        if missing and rules.strict and not (ignore or table.triggers):
            # The row will be refused, and MySQL reports a generated column's fault first.
            given = [formula for formula in self.defaults if formula not in missing]
            self.defaults = [*given, *rules.generated, *missing]
        assigned = [assignment.slot for assignment in on_duplicate]
        self.on_duplicate = Assignments(on_duplicate, rules, shared) if on_duplicate else None
        self.timestamps = rules.timestamps(assigned) if on_duplicate else []
        self.overwrites = replace or bool(on_duplicate)
        self.counter = counter = keys.counter.slot if keys.counter else None
        self.zero_is_an_id = "NO_AUTO_VALUE_ON_ZERO" in settings.sql_mode
        self.largest_id = 0
        self.id_value: Callable[[int], Value] = int
        if keys.counter is not None:
            type = keys.counter.type
            self.id_value = float if type.kind is Kind.DOUBLE else int
            self.largest_id = (1 << _INTEGER_BITS.get(type.name, 64) - (not type.unsigned)) - 1
        self.unique_given_a_new_id = [
            unique
            for unique in keys.unique
            if counter not in unique.definition.slots or counter in assigned
        ]


class Insertion(Editor):
    """One statement's rows. `run` may be called again, after what it did has been undone."""

    __slots__ = (
        "_build",
        "_defaults",
        "_first_reserved",
        "_next_id",
        "_reservations",
        "_reserved_end",
        "_reserved_start",
        "_rows_to_come",
        "counted",
        "deleted",
        "first_id",
        "first_number",
        "inserted",
        "items",
        "last_id",
        "parameters",
        "plan",
        "records",
        "unchanged",
        "updated",
        "upsert_named_id",
    )

    def __init__(
        self,
        plan: InsertPlan,
        session: SessionState,
        parameters: Parameters,
        build: Build,
        items: Sequence[Any],
    ) -> None:
        Editor.__init__(self, plan.rules, plan.keys, session, plan.ignore)
        self.plan, self.parameters, self._build, self.items = plan, parameters, build, items
        self.first_number = 1
        self.counted = True
        """MySQL knows how many rows there are before it starts, as it does not for a query."""
        self._first_reserved: tuple[int, int] | None = None

    def run(self, work: Workspace) -> None:
        self.work = work
        self.inserted = self.deleted = self.updated = self.unchanged = self.warnings = 0
        self.records = self.first_id = self.last_id = 0
        self.upsert_named_id = False
        self._next_id = self._reserved_end = self._reservations = self._rows_to_come = 0
        self._defaults = self.bind(self.plan.defaults) if self.plan.defaults else None
        try:
            self.add_rows(self.items, self.first_number)
        except SqlError:
            self.session.last_insert_id = self.first_id or self.session.last_insert_id
            raise
        if self.first_id:
            self.session.last_insert_id = self.first_id

    def add_rows(self, items: Sequence[Any], number: int) -> None:
        """`number` is that of the first."""
        for self.number, item in enumerate(items, number):
            if self.plan.ignore:
                self.ignoring(self._add, self.make_row(item), item)
            else:
                self._add(self.make_row(item), item)
            if not self.number % ROWS_BETWEEN_TICKS:
                self.session.tick()

    def make_row(self, item: Any) -> list[Value]:
        row = self.plan.starting_row.copy()
        self._build(self, row, item)
        if self._defaults:
            self.assign(row, self._defaults)
        return row

    def instead_of_null(self, slot: int) -> Value:
        if slot == self.plan.counter:
            return None if self.plan.zero_is_an_id else 0
        return super().instead_of_null(slot)

    def default(self, column: TableColumn, row: Sequence[Value] = ()) -> Value:
        if column.auto_increment:
            return self.instead_of_null(column.slot)
        return super().default(column, row)

    def _add(self, values: list[Value], item: Any) -> None:
        plan, keys, store = self.plan, self.keys, self.session.shared.store
        if has_triggers := bool(plan.table.triggers):
            self.fire_before("INSERT", values, ())
        uniques, id, is_new_id = keys.unique, 0, False
        if plan.counter is not None:
            id = values[plan.counter]
            is_new_id = not id and (id is None or not plan.zero_is_an_id)
            self.last_id = id = int(id or 0)
        if self._generated:
            self.generate(values)
        if self.has_checks:
            self.check(values)
        self.records += 1
        unused_id = self._next_id
        if is_new_id:
            assert plan.counter is not None
            if self._next_id >= self._reserved_end:
                self._reserve_ids()
            self.last_id = id = self._next_id
            if id > plan.largest_id:
                raise self._no_more_ids()
            values[plan.counter] = plan.id_value(id)
            unused_id = unused_id or id
        elif id and id >= store.next_id(plan.table):
            # As in a dump. Every stored row has raised the counter, so none has this id.
            uniques = plan.unique_given_a_new_id
        if keys.row_id is not None:
            values[keys.row_id] = store.next_row_id(plan.table)
        self._rows_to_come -= 1
        row = tuple(values)
        # Only a row that is stored uses up its id.
        self._next_id = unused_id
        duplicate = self.find_duplicate(row, uniques, plan.overwrites) if uniques else None
        if duplicate is None:
            if is_new_id and plan.overwrites:  # even if a foreign key then refuses the row
                self._next_id = id + 1
            self.insert(row)
        else:
            if id > 0 and not is_new_id and (plan.replace or not self.counted):
                store.raise_next_id(plan.table, id + 1)
            if plan.replace:
                self._replace(row, duplicate, is_new_id)
            elif plan.on_duplicate:
                self._check_may_overwrite(duplicate[0], row, is_new_id)
                return self._upsert(plan.on_duplicate, duplicate[1], row, item, is_new_id)
            elif plan.skips_duplicates:
                return self.warn(duplicate_entry(keys.table, duplicate[0].definition, row))
            else:
                raise duplicate_entry(keys.table, duplicate[0].definition, row)
        self.inserted += 1
        if is_new_id:
            self.first_id = self.first_id or id
            self._next_id = id + 1
        elif id > 0:
            store.raise_next_id(plan.table, id + 1)
            if 0 < self._next_id <= id:
                self._next_id = id + 1
        if has_triggers:
            self.fire("AFTER", "INSERT", values, ())
        return None

    def _reserve_ids(self) -> None:
        """As InnoDB does, so that a statement's ids are consecutive and the same gaps are left."""
        plan, store = self.plan, self.session.shared.store
        if self._next_id > plan.largest_id:
            raise self._no_more_ids()
        if self._rows_to_come <= 0:
            if self.counted and not self._reservations:
                self._rows_to_come = len(self.items)
            else:
                self._rows_to_come = min(1 << min(self._reservations, 16), MAX_RESERVED_IDS)
        self._reservations += 1
        if self._reservations == 1 and self._first_reserved:
            self._next_id, self._reserved_end = self._first_reserved
            self._reserved_start = self._next_id
            return
        first = store.reserve_ids(plan.table, self._rows_to_come, plan.largest_id)
        if first > plan.largest_id + 1 or first >> 64:
            raise self._no_more_ids()
        # InnoDB gives the largest id again, which is a duplicate unless its row has gone.
        first = min(first, plan.largest_id)
        self._next_id = self._reserved_start = first
        self._reserved_end = first + self._rows_to_come
        self._first_reserved = self._first_reserved or (first, self._reserved_end)

    def _reserved(self) -> range:
        return range(self._reserved_start, self._reserved_end)

    def _no_more_ids(self) -> SqlError:
        return IDS_EXHAUSTED(self.keys.counter and self.keys.counter.name)

    def _check_may_overwrite(self, unique: UniqueKey, row: Row, is_new_id: bool) -> None:
        """A row that happens to have the id that was generated is not the one that was meant."""
        if is_new_id and self.plan.counter in unique.definition.slots:
            raise duplicate_entry(self.keys.table, unique.definition, row)

    def check_replaceable(self, old: Row) -> None:
        """Any row is, unless the statement goes through a view."""

    def _replace(self, row: Row, duplicate: tuple[UniqueKey, Row] | None, is_new_id: bool) -> None:
        keys = self.keys
        while duplicate is not None:
            unique, old = duplicate
            self._check_may_overwrite(unique, row, is_new_id)
            self.check_replaceable(old)
            if unique is keys.unique[-1] and not keys.children and not keys.table.triggers:
                if keys.row_id is not None:
                    row = (*row[: keys.row_id], old[keys.row_id], *row[keys.row_id + 1 :])
                if any(old[slot] != row[slot] for slot in keys.table.by_slot):
                    self.update(old, row)
                    self.deleted += 1
                return
            self.remove(old)
            self.deleted += 1
            self._rows_to_come -= 1
            duplicate = self.find_duplicate(row, keys.unique, True)
        self.insert(row)

    def _upsert(
        self, assignments: Assignments, old: Row, refused: Row, item: Any, is_new_id: bool
    ) -> None:
        plan = self.plan
        inputs = [*old, *refused, *(() if self.counted else item)]
        adjusts_nulls, self.upsert_named_id = self.adjusts_nulls, assignments.names_id
        if not self.counted:  # MySQL refuses NULL here even when it is not strict
            self.adjusts_nulls = plan.ignore
        self.assign(inputs, assignments.bind(self, self.parameters))
        self.adjusts_nulls = adjusts_nulls
        del inputs[len(old) :]
        if plan.counter is not None:
            inputs[plan.counter] = id = inputs[plan.counter] or plan.id_value(0)
            self.last_id = int(id)
            if is_new_id and id == refused[plan.counter]:
                self._next_id = int(id) + 1
            elif is_new_id and plan.counter in assignments.slots and id in self._reserved():
                raise ID_IS_RESERVED()
        if self.revise(old, inputs, plan.timestamps):
            self.updated += 1
        else:
            self.unchanged += 1

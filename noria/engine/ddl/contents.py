"""Read, load and test a whole table's rows, letting other sessions run meanwhile."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.foreign_keys import parent_of
from noria.engine.writes.foreign_keys import ParentLink, first_in
from noria.engine.writes.rows import RowMaker, RowRules
from noria.schema import ForeignKey, Index, Table
from noria.storage.access import Access
from noria.values.types import Row, Value


def scan(
    change: SchemaChange, table: Table, slots: Iterable[int], index: Index | None = None
) -> Iterator[Row]:
    """Writers must be locked out."""
    tick = change.session.tick
    access = Access(table, index or table.primary, 0, tuple(slots))
    for row in change.store.latest(tick).read(access, ()):
        yield row
        tick()


def row_maker(change: SchemaChange, table: Table) -> RowMaker:
    return RowMaker(RowRules(table, change.settings), change.session)


def load(change: SchemaChange, maker: RowMaker, rows: Iterable[list[Value]], numbers: bool) -> int:
    """Finish the rows of a new table, and store them. Returns how many there were.

    With `numbers`, those with no AUTO_INCREMENT value are given one, as in an INSERT.
    """
    table = maker.rules.table
    row_id = next((column.slot for column in table.columns if column.row_id), None)
    counter = next((column.slot for column in table.columns if column.auto_increment), None)
    unset = (None,) if "NO_AUTO_VALUE_ON_ZERO" in change.settings.sql_mode else (None, 0)

    def finished() -> Iterator[Row]:
        next_id = change.store.next_id(table)
        for row in rows:
            if row_id is not None:
                row[row_id] = maker.number
            if numbers and counter is not None:
                if row[counter] in unset:
                    maker.fill(row, (maker.rules.field(counter),), (next_id,))
                next_id = max(next_id, row[counter] + 1)
            yield maker.finish(row)
            maker.number += 1
            change.session.tick()

    change.store.load(table, finished())
    return maker.number - 1


def build_index(change: SchemaChange, table: Table, index: Index) -> None:
    with closing(change.store.build_index(table, index)) as steps:  # type: ignore[type-var]
        for _ in steps:
            change.session.tick()
    change.undo.callback(change.store.drop_index, table, index)


def enforce_checks(change: SchemaChange, table: Table, names: set[str], partitions: bool) -> None:
    """Test the rows against the named checks, and see that each row has a partition."""
    if names or partitions:
        checks = tuple(check for check in table.checks if check.name in names)
        maker = row_maker(change, replace(table, checks=checks))
        for row in scan(change, table, range(table.width)):
            maker.check(row)


@dataclass(frozen=True)
class _Parent:
    """Stands for the catalog, which does not yet hold a table that refers to itself."""

    table: Table | None

    def find(self, database: str, name: str) -> Table | None:
        return self.table

    def has_database(self, name: str) -> bool:
        return False

    def routine(self, kind: str, database: str, name: str) -> None:
        return None


def enforce_foreign_keys(change: SchemaChange, table: Table, keys: list[ForeignKey]) -> None:
    find = first_in(change.store.latest(change.session.tick))
    for key in keys if change.store.row_count(table.id) else ():
        parent = parent_of(change, table, key)
        if parent is not None and parent is not table:
            change.lock([parent])
        link = ParentLink(table, key, _Parent(parent))
        for row in scan(change, table, range(table.width)):
            link.check(row, find)

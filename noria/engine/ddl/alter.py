"""ALTER TABLE: keep the stored rows where they mean the same, and rewrite them where not."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from noria.engine.ddl import contents
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.definition import Revision, revise
from noria.engine.ddl.draft import with_new_ids
from noria.engine.ddl.expressions import Dependencies
from noria.engine.ddl.keys import index_starting_with
from noria.engine.ddl.partitions import discarded_rows
from noria.engine.ddl.renaming import move_tables
from noria.engine.results import Done
from noria.engine.writes.rows import RowMaker
from noria.errors import schema as errors
from noria.errors.values import INCORRECT_TEMPORAL
from noria.schema import Table, TableColumn
from noria.sql.binder import bind_row_expression
from noria.sql.commands.schema_syntax import (
    AlterTable,
    DropPartitions,
    RenameTo,
    TruncatePartitions,
)
from noria.sql.stored_text import with_columns_renamed
from noria.storage.access import Access
from noria.storage.codec import encode_value
from noria.values.coercion.storing import storer
from noria.values.compiler import compile_predicate
from noria.values.declarations import implicit_default
from noria.values.settings import Settings
from noria.values.temporal.datetimes import convert_zone
from noria.values.types import Kind, SqlType, Value

_DATES = (Kind.DATE, Kind.DATETIME)
# Each type holds all the values of those before it, in the same bytes.
_WIDENINGS = (
    ("tinyint", "smallint", "mediumint", "int", "bigint"),
    ("tinytext", "text", "mediumtext", "longtext"),
    ("tinyblob", "blob", "mediumblob", "longblob"),
)


def alter_table(command: AlterTable, change: SchemaChange) -> Done:
    name = change.locate(command.name, command.privilege)
    new_name = name
    for clause in command.clauses:
        if isinstance(clause, RenameTo):
            change.require("DROP", *name)
            new_name = change.locate(clause.name, "CREATE", "INSERT")
        elif isinstance(clause, DropPartitions | TruncatePartitions):
            change.require("DROP", *name)
    old = change.table(name)
    if new_name != name:
        change.check_free(new_name)
    change.lock([old])
    revision = revise(change, old, command.clauses, command.options)
    next_id = command.options.auto_increment
    if (condition := discarded_rows(old, command.clauses)) is not None:
        new, copied = _without_rows(change, old, revision, condition), 0
    elif _keeps_rows(change, old, revision.table) and not _lowers_counter(change, old, next_id):
        new, copied = _change_in_place(change, old, revision), 0
    else:
        new = rewrite(change, old, revision.table, next_id)
        copied = change.store.row_count(new.id)
    contents.enforce_foreign_keys(change, new, revision.untried_foreign_keys)
    if new_name != name:
        move_tables(change, {new: new_name})
    if next_id is not None:
        change.store.raise_next_id(new, next_id)
    warnings = len(change.session.warnings)
    return Done(copied, info=f"Records: {copied}  Duplicates: 0  Warnings: {warnings}")


def _keeps_rows(change: SchemaChange, old: Table, new: Table) -> bool:
    if new.primary.id != old.primary.id or old.temporary:
        return False
    kept = [column for column in new.columns if column.slot in old.by_slot]
    added = [column for column in new.columns if column.slot not in old.by_slot]
    if not all(_is_same_in_every_row(column, new) for column in added):
        return False
    new_names = {old.by_slot[column.slot].name.lower(): column.name for column in kept}
    for column in kept:
        before = old.by_slot[column.slot]
        formula = before.generated and with_columns_renamed(before.generated, new_names)
        if column.generated not in (None, formula) or not _holds(column.type, before.type):
            return False
        if column.auto_increment and not before.auto_increment:
            return False
    required = [c.slot for c in kept if old.by_slot[c.slot].type.nullable and not c.type.nullable]
    return not required or all(None not in row for row in contents.scan(change, old, required))


def _is_same_in_every_row(added: TableColumn, table: Table) -> bool:
    if added.auto_increment or added.generated is not None:
        return False
    if added.default is None:
        return True
    found = Dependencies(added.default, table, errors.DEFAULT_STORED_FUNCTION(added.name))
    return not found.columns and not found.volatile


def _holds(new: SqlType, old: SqlType) -> bool:
    """Whether every value of the old type is stored and sorted the same under the new one."""
    resized = replace(new, name=old.name, length=old.length, members=old.members)
    if replace(resized, nullable=old.nullable) != old:
        return False
    for names in _WIDENINGS:
        if old.name in names and new.name in names:
            return names.index(new.name) >= names.index(old.name)
    if new.name != old.name:
        return False
    if new.members:
        # A new member '' would have the text of the invalid values that rows may hold.
        added = new.members[len(old.members) :]
        return new.members == old.members + added and "" not in added
    grows = new.name in ("varchar", "char", "varbinary") and new.length > old.length
    return grows or new.length == old.length


def _counter(table: Table) -> tuple[int, ...]:
    """The slot of the AUTO_INCREMENT column, if there is one."""
    return tuple(column.slot for column in table.columns if column.auto_increment)


def _lowers_counter(change: SchemaChange, table: Table, next_id: int | None) -> bool:
    """A table's counter only rises, so a lower one needs a new table."""
    slots, current = _counter(table), change.store.next_id(table)
    if next_id is None or next_id >= current or not slots:
        return False
    index = index_starting_with((table.primary, *table.indexes), slots)
    if index is None:
        return True
    descending = Access(table, index, 0, slots, reverse=True)
    (largest,) = next(iter(change.store.latest(change.session.tick).read(descending, ())), (0,))
    return max(next_id, largest + 1, 1) < current


def _change_in_place(change: SchemaChange, old: Table, revision: Revision) -> Table:
    new = revision.table
    maker = contents.row_maker(change, new)
    is_empty = change.store.row_count(old.id) == 0

    def with_fill(column: TableColumn) -> TableColumn:
        # A date or a geometry may have no value to start from, which matters only to old rows.
        may_lack_value = column.type.kind in _DATES or column.type.is_geometry
        if column.slot in old.by_slot or (is_empty and may_lack_value):
            return column
        value = _starting_value(column, maker)
        return replace(column, fill=None if value is None else encode_value(value, column.type))

    new = replace(new, columns=tuple(map(with_fill, new.columns)))
    contents.enforce_checks(change, new, revision.untried_checks, revision.has_untried_partitions)
    built = {index.id for index in old.stored_indexes}
    for index in new.stored_indexes:
        if index.id not in built:
            contents.build_index(change, new, index)
    change.put(new)
    return new


def _without_rows(change: SchemaChange, old: Table, revision: Revision, condition: str) -> Table:
    """As TRUNCATE does, this gives the table a new id, and logs no deleted rows."""
    expression, _ = bind_row_expression(condition, old, Settings(old.database, time_zone="+00:00"))
    is_discarded, slots = compile_predicate(expression)(()), range(old.width)
    if not any(map(is_discarded, contents.scan(change, old, slots))):
        return _change_in_place(change, old, revision)
    new = with_new_ids(change, revision.table)
    change.remove(old)
    change.begin_table(new)
    change.store.raise_next_id(new, change.store.next_id(old))
    change.store.load(new, filterfalse(is_discarded, contents.scan(change, old, slots)))
    return new


def _starting_value(added: TableColumn, maker: RowMaker, row: Sequence[Value] = ()) -> Value:
    if added.default is not None or added.type.nullable or added.type.kind is Kind.ENUM:
        return maker.default(added, row)
    if added.type.is_geometry:
        raise errors.NULL_IN_ROWS(added.name)
    value = implicit_default(added.type)
    if added.type.kind in _DATES and not maker.rules.settings.temporal_mode.zero_date:
        maker.tolerate(INCORRECT_TEMPORAL(added.type.kind.value, value, added.name, maker.number))
    return value


def rewrite(change: SchemaChange, old: Table, definition: Table, next_id: int | None) -> Table:
    """Copy the rows into a table with a new id, which takes the old one's place at the commit."""
    new = with_new_ids(change, definition)
    change.remove(old)
    change.begin_table(new)
    old_counter, new_counter = _counter(old), _counter(new)
    if next_id is None and new_counter == old_counter:
        next_id = change.store.next_id(old)
    change.store.raise_next_id(new, next_id or 1)
    maker = contents.row_maker(change, new)
    contents.load(change, maker, _converted_rows(change, old, maker), new_counter != old_counter)
    return new


def _converted_rows(change: SchemaChange, old: Table, maker: RowMaker) -> Iterator[list[Value]]:
    new = maker.rules.table
    stored = [column for column in new.columns if column.generated is None and not column.row_id]
    kept = [column for column in stored if column.slot in old.by_slot]
    added = [c for c in stored if c.slot not in old.by_slot and not c.auto_increment]
    added.sort(key=lambda column: not _is_same_in_every_row(column, new))
    slots = [column.slot for column in kept]
    required = [c for c in kept if not (c.type.nullable or c.auto_increment or maker.lenient)]
    changed = [c for c in kept if c.type != old.by_slot[c.slot].type]
    fields = [
        (c.slot, _converter(change, c, old.by_slot[c.slot].type), not c.type.nullable)
        for c in changed
    ]
    for values in contents.scan(change, old, slots):
        row: list[Value] = [None] * new.width
        for slot, value in zip(slots, values, strict=True):
            row[slot] = value
        for column in required:
            if row[column.slot] is None:
                raise errors.NULL_IN_ROWS(column.name)
        maker.fill(row, fields, [row[column.slot] for column in changed])
        for column in added:
            row[column.slot] = _starting_value(column, maker, row)
        yield row


def _converter(
    change: SchemaChange, column: TableColumn, source: SqlType
) -> Callable[[Value, int], Value]:
    settings = change.settings
    if source.name == column.type.name == "timestamp":
        # By way of local time, the two instants of a repeated hour would become one.
        return storer(column.type, column.name, replace(settings, time_zone="+00:00"), source)
    store = storer(column.type, column.name, settings, source)
    if source.name == "timestamp":
        return lambda value, row: store(convert_zone(value, "+00:00", settings.time_zone), row)
    return store

"""Define foreign keys, and keep both of their ends fitting as tables change."""

from dataclasses import replace

from noria.engine.catalog.relations import Name
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.draft import Draft
from noria.engine.ddl.keys import index_starting_with
from noria.engine.ddl.names import (
    FOREIGN_KEY_INFIX,
    checked_constraint_name,
    constraint_name,
)
from noria.errors import schema as errors
from noria.schema import ForeignKey, Table, TableColumn
from noria.sql.commands.schema_syntax import ForeignKeyDefinition
from noria.values.types import Kind, SqlType


def parent_name(key: ForeignKey) -> Name:
    return key.parent_database, key.parent_table


def parent_of(change: SchemaChange, table: Table, key: ForeignKey) -> Table | None:
    if parent_name(key) == (table.database, table.name):
        return table
    parent = change.find(parent_name(key))
    return parent if isinstance(parent, Table) else None


def drop_foreign_key(draft: Draft, name: str) -> None:
    kept = [key for key in draft.foreign_keys if key.name.lower() != name.lower()]
    if len(kept) == len(draft.foreign_keys):
        raise errors.NOTHING_TO_DROP(name)
    draft.foreign_keys = kept


def add_foreign_keys(draft: Draft, definitions: list[ForeignKeyDefinition]) -> list[ForeignKey]:
    """Returns the new ones. The draft's columns are final, and have been given their indexes."""
    table = draft.original
    columns = {column.slot: column for column in draft.columns}
    for position, key in enumerate(draft.foreign_keys):
        for slot in key.slots:
            if slot not in columns:
                raise errors.CHILD_COLUMN_NEEDED(table.by_slot[slot].name, key.name)
        if parent_name(key) == (table.database, table.name):
            draft.foreign_keys[position] = _following(key, table, table, columns)
    first = len(draft.foreign_keys)
    for definition in definitions:
        draft.foreign_keys.append(_define(draft, definition))
    return draft.foreign_keys[first:]


def _define(draft: Draft, definition: ForeignKeyDefinition) -> ForeignKey:
    table, parent = draft.original, definition.parent
    if table.temporary:
        raise errors.TEMPORARY_FOREIGN_KEY()
    taken = [key.name for key in (*table.foreign_keys, *draft.foreign_keys)]
    name = definition.name or constraint_name(table.name, FOREIGN_KEY_INFIX, taken)
    if len(definition.columns) != len(definition.parent_columns):
        raise errors.UNEQUAL_FOREIGN_KEY(definition.name or "foreign key without name")
    database = parent.database or table.database
    draft.change.require("REFERENCES", database, parent.name)
    return ForeignKey(
        checked_constraint_name(name),
        tuple(column.slot for column in map(draft.column, definition.columns) if column),
        database,
        parent.name,
        definition.parent_columns,
        definition.on_delete,
        definition.on_update,
    )


def _following(
    key: ForeignKey, child: Table, old_parent: Table, columns: dict[int, TableColumn]
) -> ForeignKey:
    """The key with the names that its parent's columns now have."""
    names = []
    for name in key.parent_columns:
        old = old_parent.by_name.get(name.lower())
        if old is not None and old.slot not in columns:
            raise errors.PARENT_COLUMN_NEEDED(name, key.name, child.name)
        names.append(name if old is None else columns[old.slot].name)
    return replace(key, parent_columns=tuple(names))


def link(change: SchemaChange, old: Table, new: Table, added: list[ForeignKey]) -> None:
    """Check the foreign keys from and to a changed table, and stage the children that follow."""
    for key in new.foreign_keys:
        _check_child(old, new, key)
        parent = parent_of(change, new, key)
        if parent is not None:
            former = old if parent is new and key not in added else None
            check_parent(new, key, parent, former, key in added or change.checks_foreign_keys)
        elif key in added and change.checks_foreign_keys:
            raise errors.NO_PARENT_TABLE(key.parent_table)
    for child, key in change.children(old):
        if child is old:
            continue
        followed = _following(key, child, old, new.by_slot)
        check_parent(child, followed, new, old, change.checks_foreign_keys)
        if followed != key:
            child = change.latest(child)
            keys = tuple(followed if each == key else each for each in child.foreign_keys)
            change.put(replace(child, foreign_keys=keys))


def _check_child(old: Table, new: Table, key: ForeignKey) -> None:
    if index_starting_with(new.declared_indexes, key.slots) is None:
        lost = index_starting_with(old.declared_indexes, key.slots)
        raise errors.INDEX_NEEDED(key.name if lost is None else lost.name)
    sets_null = "SET NULL" in (key.on_delete, key.on_update)
    for column in map(new.by_slot.__getitem__, key.slots):
        if sets_null and not column.type.nullable:
            raise errors.SET_NULL_ON_NOT_NULL(column.name, key.name)
        if column.generated is not None and (sets_null or key.on_update == "CASCADE"):
            raise errors.WRONG_FOREIGN_KEY_COLUMN(f"it would set generated column '{column.name}'")


def check_parent(
    child: Table, key: ForeignKey, parent: Table, former: Table | None, same_collation: bool
) -> None:
    """With foreign key checks off, the two ends may change their collations one after the other."""
    for slot, name in zip(key.slots, key.parent_columns, strict=True):
        column, referenced = child.by_slot[slot], parent.by_name.get(name.lower())
        if referenced is None:
            raise errors.NO_PARENT_COLUMN(name, key.name, parent.name)
        collations_fit = column.type.collation == referenced.type.collation or not same_collation
        if _storage(column.type) != _storage(referenced.type) or not collations_fit:
            raise errors.INCOMPATIBLE_FOREIGN_KEY(column.name, referenced.name, key.name)
    slots = tuple(parent.by_name[name.lower()].slot for name in key.parent_columns)
    if index_starting_with(parent.declared_indexes, slots) is None:
        lost = former and index_starting_with(former.declared_indexes, slots)
        if lost:
            raise errors.INDEX_NEEDED(lost.name)
        raise errors.NO_PARENT_INDEX(key.name, parent.name)


def _storage(type: SqlType) -> tuple[object, ...]:
    """What two columns must share to be linked. Strings may differ in length."""
    if type.kind in (Kind.TEXT, Kind.BINARY):
        return (type.kind,)
    digits = (type.length, type.scale) if type.kind is Kind.DECIMAL else ()
    return type.name, type.unsigned, *digits

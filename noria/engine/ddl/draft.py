"""A table's definition while CREATE TABLE or ALTER TABLE works on it."""

from dataclasses import replace

from noria.engine.ddl.change import SchemaChange
from noria.schema import PRIMARY, Check, ForeignKey, Index, IndexKind, IndexPart, Table, TableColumn
from noria.values.types import BIGINT


class Draft:
    """It holds what users see. `table` adds the row id and the automatic indexes.

    An index that keeps its id keeps its entries; any other has to be built.
    """

    def __init__(self, change: SchemaChange, original: Table) -> None:
        self.change, self.original = change, original
        self.collation, self.comment = original.collation, original.comment
        self.width = original.width
        self.columns = list(original.by_name.values())
        self.indexed_expressions = [column for column in original.columns if column.indexed]
        self.indexes = list(original.declared_indexes)
        """The primary key is among them, by its name."""
        self.foreign_keys: list[ForeignKey] = list(original.foreign_keys)
        self.checks: list[Check] = list(original.checks)
        self.declared_null: set[int] = set()
        """The slots of the columns for which this statement says NULL."""

    def new_slot(self) -> int:
        self.width += 1
        return self.width - 1

    def column(self, name: str) -> TableColumn | None:
        name = name.lower()
        return next((column for column in self.columns if column.name.lower() == name), None)

    def index(self, name: str) -> Index | None:
        return next((index for index in self.indexes if index.name.lower() == name.lower()), None)

    def drop_index(self, index: Index) -> None:
        self.indexes.remove(index)
        self.indexed_expressions = [
            c for c in self.indexed_expressions if c.slot not in index.slots
        ]

    def update_column(self, new: TableColumn) -> None:
        self.columns = [new if column.slot == new.slot else column for column in self.columns]

    def table(self) -> Table:
        original, columns = self.original, self.columns + self.indexed_expressions
        primary = self.index(PRIMARY)
        row_id = next((column for column in original.columns if column.row_id), None)
        if primary is None and row_id is not None:
            primary = original.primary
            columns.append(row_id)
        elif primary is None:
            slot = self.new_slot()
            primary = Index(self.change.store.new_id(), PRIMARY, (IndexPart(slot),), unique=True)
            columns.append(TableColumn("", slot, replace(BIGINT, nullable=False), row_id=True))
        elif not primary.holds_whole_values:
            primary = self._on_whole_values(primary)
        nullable = {column.slot: column.type.nullable for column in columns}

        def rank(index: Index) -> tuple[bool, ...]:
            """MySQL's order, which SHOW lists and in which duplicates are reported."""
            if not index.unique:
                return True, index.kind is IndexKind.FULLTEXT
            has_nulls = any(map(nullable.get, index.slots))
            return False, not index.is_primary, has_nulls, not index.holds_whole_values

        declared = sorted((index for index in self.indexes if index is not primary), key=rank)
        automatic = [
            index
            for index in original.indexes
            if index.automatic and all(slot in nullable for slot in index.slots)
        ]
        return replace(
            original,
            columns=tuple(columns),
            width=self.width,
            primary=primary,
            indexes=(*(index for index in declared if index.kind is IndexKind.BTREE), *automatic),
            search_indexes=tuple(index for index in declared if index.kind is not IndexKind.BTREE),
            foreign_keys=tuple(self.foreign_keys),
            checks=tuple(self.checks),
            collation=self.collation,
            comment=self.comment,
        )

    def _on_whole_values(self, key: Index) -> Index:
        """Rows with distinct prefixes have distinct values, and only those serve lookups."""
        parts = tuple(replace(part, prefix=None) for part in key.parts)
        if parts == self.original.primary.parts:
            return self.original.primary
        return Index(self.change.store.new_id(), PRIMARY, parts, unique=True)


def empty_table(change: SchemaChange, database: str, name: str) -> Table:
    """What CREATE TABLE starts from."""
    collation = change.database(database).collation
    no_key = Index(0, PRIMARY, ())
    return Table(change.store.new_id(), database, name, (), 0, no_key, collation=collation)


def with_new_ids(change: SchemaChange, table: Table) -> Table:
    """The same definition, for rows of its own. Automatic indexes come back if they are needed."""
    new_id = change.store.new_id
    return replace(
        table,
        id=new_id(),
        columns=tuple(replace(column, fill=None) for column in table.columns),
        primary=replace(table.primary, id=new_id()),
        indexes=tuple(replace(each, id=new_id()) for each in table.indexes if not each.automatic),
        search_indexes=tuple(replace(each, id=new_id()) for each in table.search_indexes),
    )

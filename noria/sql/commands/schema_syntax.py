"""Schema statements as they were written. Expressions are text, as the catalog stores them."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from noria.schema import IndexKind, Partition, Partitioning
from noria.sql.names import TableName
from noria.sql.statements import Command


@dataclass(frozen=True, slots=True)
class Place:
    """AFTER a column, or FIRST."""

    after: str | None


@dataclass(slots=True)
class ColumnDefinition:
    name: str
    type_name: str
    arguments: tuple[int | str, ...] = ()
    unsigned: bool = False
    zerofill: bool = False
    charset: str | None = None
    collation: str | None = None
    binary_collation: bool = False
    nullable: bool | None = None
    default: str | None = None
    on_update: str | None = None
    auto_increment: bool = False
    generated: str | None = None
    virtual: bool = False
    comment: str = ""
    invisible: bool = False
    srid: int | None = None
    place: Place | None = None


@dataclass(frozen=True, slots=True)
class KeyPart:
    column: str
    prefix: int | None = None
    descending: bool = False
    is_expression: bool = False
    """`column` is then its text."""


@dataclass(frozen=True, slots=True)
class KeyDefinition:
    name: str | None
    parts: tuple[KeyPart, ...]
    unique: bool = False
    primary: bool = False
    invisible: bool = False
    comment: str = ""
    kind: IndexKind = IndexKind.BTREE
    by_ngrams: bool = False


@dataclass(frozen=True, slots=True)
class ForeignKeyDefinition:
    name: str | None
    index_name: str | None
    columns: tuple[str, ...]
    parent: TableName
    parent_columns: tuple[str, ...]
    on_delete: str
    on_update: str


@dataclass(frozen=True, slots=True)
class CheckDefinition:
    name: str | None
    condition: str
    enforced: bool
    column: str | None = None
    """The column in whose definition it was written."""


@dataclass(slots=True)
class Options:
    charset: str | None = None
    collation: str | None = None
    comment: str | None = None
    auto_increment: int | None = None
    engine: str | None = None
    convert: bool = False
    """CONVERT TO: the text columns take the character set too."""


@dataclass(frozen=True, slots=True)
class DropColumn:
    name: str


@dataclass(frozen=True, slots=True)
class ChangeColumn:
    name: str
    definition: ColumnDefinition


@dataclass(frozen=True, slots=True)
class RenameColumn:
    name: str
    new_name: str


@dataclass(frozen=True, slots=True)
class SetDefault:
    name: str
    default: str | None


@dataclass(frozen=True, slots=True)
class SetColumnVisibility:
    name: str
    invisible: bool


@dataclass(frozen=True, slots=True)
class DropIndex:
    name: str


@dataclass(frozen=True, slots=True)
class RenameIndex:
    name: str
    new_name: str


@dataclass(frozen=True, slots=True)
class SetIndexVisibility:
    name: str
    invisible: bool


@dataclass(frozen=True, slots=True)
class DropForeignKey:
    name: str


@dataclass(frozen=True, slots=True)
class DropCheck:
    name: str


@dataclass(frozen=True, slots=True)
class DropConstraint:
    name: str


@dataclass(frozen=True, slots=True)
class SetEnforcement:
    name: str
    enforced: bool


@dataclass(frozen=True, slots=True)
class RenameTo:
    name: TableName


class PartitionDefinition(NamedTuple):
    partition: Partition
    """Its values are still expressions."""
    method: str | None
    """RANGE or LIST: the one that its VALUES are written for."""


@dataclass(frozen=True, slots=True)
class AddPartitions:
    definitions: tuple[PartitionDefinition, ...]
    count: int = 0
    """How many to make, if none is defined."""


@dataclass(frozen=True, slots=True)
class PartitionBy:
    scheme: Partitioning
    """With no partitions yet."""
    partitions: AddPartitions


@dataclass(frozen=True, slots=True)
class RemovePartitioning:
    pass


@dataclass(frozen=True, slots=True)
class DropPartitions:
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TruncatePartitions:
    names: tuple[str, ...]
    """Empty for ALL."""


@dataclass(frozen=True, slots=True)
class CoalescePartitions:
    count: int


@dataclass(frozen=True, slots=True)
class ReorganizePartitions:
    names: tuple[str, ...]
    into: AddPartitions


PartitionChange: TypeAlias = (
    AddPartitions | DropPartitions | TruncatePartitions | CoalescePartitions | ReorganizePartitions
)
"""One of these is the only clause of its statement."""
PartitionClause: TypeAlias = PartitionBy | RemovePartitioning | PartitionChange
Element: TypeAlias = ColumnDefinition | KeyDefinition | ForeignKeyDefinition | CheckDefinition
Clause: TypeAlias = (
    Element
    | DropColumn
    | ChangeColumn
    | RenameColumn
    | SetDefault
    | SetColumnVisibility
    | DropIndex
    | RenameIndex
    | SetIndexVisibility
    | DropForeignKey
    | DropCheck
    | DropConstraint
    | SetEnforcement
    | RenameTo
    | PartitionClause
)


@dataclass(frozen=True, slots=True)
class CreateDatabase(Command):
    name: str
    options: Options
    if_not_exists: bool


@dataclass(frozen=True, slots=True)
class AlterDatabase(Command):
    name: str | None
    options: Options


@dataclass(frozen=True, slots=True)
class DropDatabase(Command):
    name: str
    if_exists: bool


@dataclass(frozen=True, slots=True)
class CreateTable(Command):
    name: TableName
    if_not_exists: bool
    elements: tuple[Element, ...]
    options: Options
    like: TableName | None = None
    query: str | None = None
    temporary: bool = False
    partition_by: PartitionBy | None = None


@dataclass(frozen=True, slots=True)
class AlterTable(Command):
    name: TableName
    clauses: tuple[Clause, ...]
    options: Options
    privilege: str = "ALTER"
    """CREATE INDEX and DROP INDEX are ALTER TABLE, under the INDEX right."""


@dataclass(frozen=True, slots=True)
class DropTables(Command):
    names: tuple[TableName, ...]
    if_exists: bool
    temporary: bool


@dataclass(frozen=True, slots=True)
class TruncateTable(Command):
    name: TableName


@dataclass(frozen=True, slots=True)
class RenameTables(Command):
    pairs: tuple[tuple[TableName, TableName], ...]


@dataclass(frozen=True, slots=True)
class MaintainTables(Command):
    operation: str
    """`analyze`, `optimize`, `check` or `repair`."""
    names: tuple[TableName, ...]


@dataclass(frozen=True, slots=True)
class CreateView(Command):
    name: TableName
    column_names: tuple[str, ...]
    query: str
    may_exist: bool
    must_exist: bool
    definer: tuple[str, str] | None
    security: str | None
    algorithm: str | None = None
    check_option: str = "NONE"


@dataclass(frozen=True, slots=True)
class DropViews(Command):
    names: tuple[TableName, ...]
    if_exists: bool

"""What the catalog records about tables and views. Immutable, and stored as it stands."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

from noria.values.temporal import datetimes
from noria.values.types import DEFAULT_COLLATION, SqlType

PRIMARY = "PRIMARY"
"""The name of every primary key."""
MAXVALUE = "MAXVALUE"

TEMPORARY_IDS = range(1 << 31, 1 << 32)


@dataclass(frozen=True)
class TableColumn:
    name: str
    slot: int
    """Its position in stored rows. A slot is never moved or reused, so ALTER rewrites no rows."""
    type: SqlType
    default: str | None = None
    """SQL text: a literal, CURRENT_TIMESTAMP(n), or an expression in parentheses."""
    auto_increment: bool = False
    on_update_now: bool = False
    generated: str | None = None
    """SQL text. Both kinds of generated column are stored; `virtual` is only what SHOW says."""
    virtual: bool = False
    comment: str = ""
    invisible: bool = False
    """Left out of `*`, and of an INSERT that lists no columns."""
    row_id: bool = False
    """The nameless BIGINT that keys a table with no primary key. SQL cannot refer to it."""
    fill: bytes | None = None
    """The encoded value that rows written before the column was added have. None is NULL."""
    indexed: bool = False
    """A nameless generated column that holds an index's expression. SQL cannot refer to it."""

    @property
    def shown_name(self) -> str:
        return self.name or ("row id" if self.row_id else "indexed expression")

    def default_in(self, time_zone: str) -> str | None:
        """The default as a session writes it: a TIMESTAMP's literal is kept in UTC."""
        text = self.default
        if text is None or self.type.name != "timestamp" or not text.startswith("'"):
            return text
        if (moment := datetimes.parse_datetime(text[1:-1])) is None:
            return text
        local = datetimes.convert_zone(moment, "+00:00", time_zone)
        return f"'{datetimes.format_datetime(local, self.type.scale)}'"


@dataclass(frozen=True)
class IndexPart:
    slot: int
    prefix: int | None = None
    descending: bool = False
    """Only what SHOW says: entries ascend, and can be read in either direction."""


class IndexKind(enum.Enum):
    BTREE = "BTREE"
    """Entries are ordered by the parts and then by the primary key, with NULL first."""
    FULLTEXT = "FULLTEXT"
    """A row has an entry for each word in its parts."""
    SPATIAL = "SPATIAL"
    """Only a definition: it has no entries."""


@dataclass(frozen=True)
class Index:
    id: int
    name: str
    parts: tuple[IndexPart, ...]
    unique: bool = False
    automatic: bool = False
    """Built for an upquery. Users do not see it."""
    for_foreign_key: bool = False
    """Made for a foreign key; it gives way to a declared index that serves as well."""
    invisible: bool = False
    comment: str = ""
    kind: IndexKind = IndexKind.BTREE
    by_ngrams: bool = False
    """It is FULLTEXT, WITH PARSER ngram."""

    @property
    def is_primary(self) -> bool:
        return self.name == PRIMARY

    @cached_property
    def slots(self) -> tuple[int, ...]:
        return tuple(part.slot for part in self.parts)

    @property
    def holds_whole_values(self) -> bool:
        """Only a unique index cuts values to their prefix; it then serves no lookup."""
        return not (self.unique and any(part.prefix for part in self.parts))


@dataclass(frozen=True)
class ForeignKey:
    """The parent is named, not linked: with checks off, it need not exist."""

    name: str
    slots: tuple[int, ...]
    parent_database: str
    parent_table: str
    parent_columns: tuple[str, ...]
    on_delete: str = "NO ACTION"
    on_update: str = "NO ACTION"


@dataclass(frozen=True)
class Check:
    name: str
    condition: str
    enforced: bool = True


@dataclass(frozen=True)
class Partition:
    name: str
    values: tuple[tuple[str, ...], ...] = ()
    """SQL literals, a tuple for the columns: the upper bound of a RANGE, or the items of a LIST."""
    comment: str = ""
    subpartitions: tuple[str, ...] = ()
    """Their names, if it gives them any."""


@dataclass(frozen=True)
class Partitioning:
    """Which rows a table takes, and which each partition has. They are stored together."""

    method: str
    """RANGE, LIST, HASH or KEY."""
    expression: str | None
    columns: tuple[str, ...]
    """Of KEY, RANGE COLUMNS and LIST COLUMNS, which have no expression."""
    linear: bool
    partitions: tuple[Partition, ...]
    subpartitioning: "Partitioning | None" = None
    """A HASH or a KEY that divides each partition. Its partitions' names are suffixes."""

    def subpartitions_of(self, partition: Partition) -> tuple[str, ...]:
        suffixes = self.subpartitioning.partitions if self.subpartitioning else ()
        return partition.subpartitions or tuple(partition.name + each.name for each in suffixes)

    @property
    def is_hashed(self) -> bool:
        return self.method in ("HASH", "KEY")

    @cached_property
    def numbers(self) -> dict[str, int]:
        """The partitions' positions, by their names in lower case."""
        return {each.name.lower(): number for number, each in enumerate(self.partitions)}


@dataclass(frozen=True, eq=False)
class StoredProgram:
    """It runs with the SQL mode and the collations under which it was made."""

    name: str
    body: str
    definer: str
    sql_mode: frozenset[str]
    collation: str
    database_collation: str
    created: float


@dataclass(frozen=True, eq=False)
class Trigger(StoredProgram):
    timing: str
    """BEFORE or AFTER."""
    event: str
    """INSERT, UPDATE or DELETE."""

    kind: ClassVar[str] = "TRIGGER"


@dataclass(frozen=True)
class RoutineParameter:
    mode: str
    """IN, OUT or INOUT."""
    name: str
    type: SqlType


@dataclass(frozen=True, eq=False)
class Routine(StoredProgram):
    database: str
    kind: str
    """PROCEDURE or FUNCTION."""
    parameters: tuple[RoutineParameter, ...]
    parameter_text: str
    returns: SqlType | None
    altered: float
    security: str = "DEFINER"
    deterministic: bool = False
    data_access: str = "CONTAINS SQL"
    comment: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}"


def routine_name(kind: str, name: str) -> str:
    """What a routine goes by among the names of tables, none of which has a NUL in it."""
    return f"{kind}\0{name.lower()}"


def routine_named(name: str) -> tuple[str, str] | None:
    """The kind and the name that `routine_name` was given, or None for a table's name."""
    kind, separator, routine = name.partition("\0")
    return (kind, routine) if separator else None


@dataclass(frozen=True, eq=False)
class Table:
    """One version of a table's definition. Versions compare by identity."""

    id: int
    """Names the stored rows. TRUNCATE and a rewrite give a new id; RENAME does not."""
    database: str
    name: str
    columns: tuple[TableColumn, ...]
    """In the order that users see, then the nameless ones: indexed expressions, and any row id."""
    width: int
    """How many slots a row has, counting those of dropped columns."""
    primary: Index
    """It holds whole values. A primary key on a prefix is also the first of `indexes`."""
    indexes: tuple[Index, ...] = ()
    """The secondary BTREE indexes that are ready to be read."""
    foreign_keys: tuple[ForeignKey, ...] = ()
    checks: tuple[Check, ...] = ()
    collation: str = DEFAULT_COLLATION
    comment: str = ""
    search_indexes: tuple[Index, ...] = ()
    """The SPATIAL and FULLTEXT indexes, which serve no comparison and give no order."""
    partitioning: Partitioning | None = None
    triggers: tuple[Trigger, ...] = ()
    """In the order in which they fire."""

    @cached_property
    def triggers_on(self) -> dict[tuple[str, str], list[Trigger]]:
        """By timing and event."""
        found: dict[tuple[str, str], list[Trigger]] = {}
        for trigger in self.triggers:
            found.setdefault((trigger.timing, trigger.event), []).append(trigger)
        return found

    @cached_property
    def stored_indexes(self) -> tuple[Index, ...]:
        """The secondary indexes that have entries."""
        return *self.indexes, *(i for i in self.search_indexes if i.kind is IndexKind.FULLTEXT)

    @cached_property
    def declared_indexes(self) -> tuple[Index, ...]:
        """Those that users see, with any primary key first."""
        declared = [index for index in self.indexes + self.search_indexes if not index.automatic]
        has_key = bool(self.columns) and not self.columns[-1].row_id
        if has_key and not any(index.is_primary for index in declared):
            return self.primary, *declared
        return tuple(declared)

    @cached_property
    def implicit_key(self) -> Index | None:
        """With no primary key, InnoDB orders rows by the first unique key that has no NULLs."""
        if not (self.columns and self.columns[-1].row_id):
            return None
        usable = (
            index
            for index in self.indexes
            if index.unique
            and index.holds_whole_values
            and not any(self.by_slot[slot].type.nullable for slot in index.slots)
        )
        return next(usable, None)

    @property
    def virtual(self) -> bool:
        """Its rows are made when it is read, as in information_schema."""
        return self.id < 0

    @cached_property
    def temporary(self) -> bool:
        """It is one session's own, and is neither in the catalog nor in the store."""
        return self.id in TEMPORARY_IDS

    @property
    def is_stored(self) -> bool:
        return not (self.virtual or self.temporary)

    @cached_property
    def by_slot(self) -> dict[int, TableColumn]:
        return {column.slot: column for column in self.columns}

    @cached_property
    def by_name(self) -> dict[str, TableColumn]:
        """Keyed in lower case."""
        return {column.name.lower(): column for column in self.columns if column.name}


@dataclass(frozen=True, eq=False)
class SqlView:
    """What CREATE VIEW makes: a named query."""

    database: str
    name: str
    query: str
    column_names: tuple[str, ...]
    default_database: str | None
    """Where the query's unqualified names are looked up."""
    definer: str = "root@%"
    security: str = "DEFINER"
    lists_columns: bool = False
    """Its column names are not the query's own."""
    algorithm: str = "UNDEFINED"
    """It changes no plan. TEMPTABLE only keeps writes from going through the view."""
    check_option: str = "NONE"
    """LOCAL or CASCADED: a write through the view must leave its row in the view."""
    collation: str | None = None
    """That of its literals. Format 1 did not keep it, and then it is the reader's."""


CHANGE_LOG = "NORIA_CHANGES"
"""The table of information_schema that is too large to be made whole for each read."""


class Relations(Protocol):
    def find(self, database: str, name: str) -> Table | SqlView | None: ...

    def has_database(self, name: str) -> bool: ...

    def routine(self, kind: str, database: str, name: str) -> Routine | None: ...


@dataclass(frozen=True, slots=True, eq=False)
class SessionRelations:
    """What names mean to one session: a temporary table hides anything else of its name."""

    stored: Relations
    temporary: Mapping[tuple[str, str], Table]
    check_sees: Callable[[str, str, str], None]
    """Given a statement's verb, a database and a table, it refuses one that has no right to it."""

    def find(self, database: str, name: str) -> Table | SqlView | None:
        return self.temporary.get((database, name)) or self.stored.find(database, name)

    def has_database(self, name: str) -> bool:
        return self.stored.has_database(name)

    def routine(self, kind: str, database: str, name: str) -> Routine | None:
        return self.stored.routine(kind, database, name)

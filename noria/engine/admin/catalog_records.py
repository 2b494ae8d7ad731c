"""What information_schema and SHOW say about databases, tables and views.

A record is a row keyed by information_schema's column names. Those that it leaves out are NULL.
"""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from noria.engine.admin.layouts import TABLES
from noria.engine.catalog.accounts import ACCOUNTS_DATABASE, READ_ONLY_SCHEMAS
from noria.engine.catalog.partition_statements import method_text, values_text
from noria.engine.state import SessionState
from noria.errors import SqlError
from noria.schema import ForeignKey, Index, IndexKind, Partitioning, SqlView, Table, TableColumn
from noria.sql.binder import is_updatable_view
from noria.sql.names import quote_name
from noria.sql.parsing.source import Source
from noria.sql.statements import Select
from noria.values.declarations import describe
from noria.values.text.collations import CHARSETS, COLLATIONS
from noria.values.types import DEFAULT_COLLATION, Kind, SqlType, Value

Record: TypeAlias = dict[str, Value]
Relation: TypeAlias = Table | SqlView

_DIGITS = {"tinyint": 3, "smallint": 5, "mediumint": 7, "int": 10, "bigint": 19}
_BOUNDING_BOX_BYTES = 32
_LOG_TABLES = ("general_log", "slow_log")
"""They are empty, but mariadb-dump fails without them."""
_COLUMN_PRIVILEGES = ("SELECT", "INSERT", "UPDATE", "REFERENCES")


def database_collation(session: SessionState, database: str | None) -> str:
    found = session.shared.catalog.databases.get(database or "")
    return found.collation if found else DEFAULT_COLLATION


def visible_databases(session: SessionState) -> list[str]:
    account = session.shared.accounts.rights_of(session.account)
    sees_all = "SHOW DATABASES" in account.privileges()
    names = {*READ_ONLY_SCHEMAS, ACCOUNTS_DATABASE, *session.shared.catalog.databases}
    return sorted(name for name in names if sees_all or account.sees(name))


def visible_relations(
    session: SessionState, database: str, with_grant_tables: bool = False
) -> list[Relation]:
    if database.lower() in READ_ONLY_SCHEMAS:
        return [table for table in TABLES.values() if table.database == database.lower()]
    account = session.shared.accounts.rights_of(session.account)
    relations = session.shared.catalog.relations(database)
    if database == ACCOUNTS_DATABASE:
        names = (
            [name for db, name in TABLES if db == database] if with_grant_tables else _LOG_TABLES
        )
        relations = {name: TABLES[database, name] for name in names} | relations
    sees_all = account.sees_all_of(database)
    return [
        relations[name] for name in sorted(relations) if sees_all or account.sees(database, name)
    ]


def schemata(session: SessionState) -> Iterator[Record]:
    for name in visible_databases(session):
        collation = database_collation(session, name)
        yield {
            "CATALOG_NAME": "def",
            "SCHEMA_NAME": name,
            "DEFAULT_CHARACTER_SET_NAME": COLLATIONS[collation].charset,
            "DEFAULT_COLLATION_NAME": collation,
            "DEFAULT_ENCRYPTION": "NO",
        }


def next_id(session: SessionState, table: Table) -> int | None:
    counts = any(column.auto_increment for column in table.columns)
    return session.shared.store.next_id(table) if counts else None


def table_kind(relation: Relation) -> Record:
    """All that SHOW TABLES needs."""
    if isinstance(relation, SqlView):
        return {**_place(relation), "TABLE_TYPE": "VIEW", "TABLE_COMMENT": "VIEW"}
    kind = "SYSTEM VIEW" if relation.virtual else "BASE TABLE"
    return {**_place(relation), "TABLE_TYPE": kind, "TABLE_COMMENT": relation.comment}


def tables(session: SessionState, relation: Relation) -> Iterator[Record]:
    if isinstance(relation, SqlView) or relation.virtual:
        yield table_kind(relation)
        return
    store = session.shared.store
    count, size = store.row_count(relation.id), store.size_of(relation)
    yield {
        **table_kind(relation),
        "ENGINE": "InnoDB",
        "VERSION": 10,
        "ROW_FORMAT": "Dynamic",
        "TABLE_ROWS": count,
        "AVG_ROW_LENGTH": size.rows // max(count, 1),
        "DATA_LENGTH": size.rows,
        "INDEX_LENGTH": size.indexes,
        # As in InnoDB, a table has no greatest size. Nor is any space set aside for it.
        "MAX_DATA_LENGTH": 0,
        "DATA_FREE": 0,
        "AUTO_INCREMENT": next_id(session, relation),
        "TABLE_COLLATION": relation.collation,
        "CREATE_OPTIONS": "partitioned" if relation.partitioning else "",
    }


def partitions(session: SessionState, table: Table) -> Iterator[Record]:
    """A table with no partitions has one record. Those of partitions have no sizes."""
    if (partitioning := table.partitioning) is None:
        yield from tables(session, table)
        return
    inner = partitioning.subpartitioning
    for position, partition in enumerate(partitioning.partitions, 1):
        record = {
            **_place(table),
            "PARTITION_NAME": partition.name,
            "PARTITION_ORDINAL_POSITION": position,
            "PARTITION_METHOD": method_text(partitioning),
            "PARTITION_EXPRESSION": _partition_expression(partitioning),
            "PARTITION_DESCRIPTION": values_text(partitioning, partition) or None,
            "PARTITION_COMMENT": partition.comment,
            "NODEGROUP": "default",
        }
        if inner is None:
            yield record
            continue
        for number, name in enumerate(partitioning.subpartitions_of(partition), 1):
            yield record | {
                "SUBPARTITION_NAME": name,
                "SUBPARTITION_ORDINAL_POSITION": number,
                "SUBPARTITION_METHOD": method_text(inner),
                "SUBPARTITION_EXPRESSION": _partition_expression(inner),
            }


def _partition_expression(partitioning: Partitioning) -> str | None:
    return partitioning.expression or ",".join(map(quote_name, partitioning.columns)) or None


def views(session: SessionState, view: Relation) -> Iterator[Record]:
    if isinstance(view, SqlView):
        rights = _privileges(session, view)
        shown = view.definer == session.account or {"SHOW VIEW", "SELECT"} <= rights
        yield {
            **_place(view),
            "VIEW_DEFINITION": view.query if shown else "",
            "CHECK_OPTION": view.check_option,
            "IS_UPDATABLE": yes_or_no(
                is_updatable_view(view, session.shared.catalog, session.settings)
            ),
            "DEFINER": view.definer,
            "SECURITY_TYPE": view.security,
            "CHARACTER_SET_CLIENT": "utf8mb4",
            "COLLATION_CONNECTION": view.collation or DEFAULT_COLLATION,
        }


def columns(session: SessionState, relation: Relation) -> Iterator[Record]:
    """Raises for a view whose query no longer resolves."""
    rights = _privileges(session, relation)
    privileges = ",".join(name.lower() for name in _COLUMN_PRIVILEGES if name in rights)
    keys = _column_keys(relation) if isinstance(relation, Table) else {}
    for position, column in enumerate(_columns(session, relation), 1):
        default, computed = _default(column, session.settings.time_zone)
        yield {
            **_place(relation),
            **type_record(column.type),
            "COLUMN_NAME": column.name,
            "ORDINAL_POSITION": position,
            "COLUMN_DEFAULT": default,
            "COLUMN_KEY": keys.get(column.slot, ""),
            "EXTRA": " ".join(_extras(column, computed)),
            "PRIVILEGES": privileges,
            "COLUMN_COMMENT": column.comment,
            "GENERATION_EXPRESSION": column.generated or "",
        }


def readable_columns(session: SessionState, relation: Relation) -> list[Record]:
    """One broken view must not hide the columns of everything else."""
    try:
        return list(columns(session, relation))
    except SqlError as error:
        session.warn(error)
        return []


def statistics(session: SessionState, table: Table) -> Iterator[Record]:
    for index in _declared_indexes(table):
        for position, part in enumerate(index.parts, 1):
            column = table.by_slot[part.slot]
            distinct = _identifies_rows(table, index) and position == len(index.parts)
            yield {
                **_place(table),
                "NON_UNIQUE": int(not index.unique),
                "INDEX_SCHEMA": table.database,
                "INDEX_NAME": index.name,
                "SEQ_IN_INDEX": position,
                "COLUMN_NAME": column.name or None,
                "EXPRESSION": column.generated if column.indexed else None,
                "COLLATION": None
                if index.kind is IndexKind.FULLTEXT
                else "D"
                if part.descending
                else "A",
                "CARDINALITY": session.shared.store.row_count(table.id) if distinct else None,
                "SUB_PART": _BOUNDING_BOX_BYTES if column.type.is_geometry else part.prefix,
                "NULLABLE": "YES" if column.type.nullable else "",
                "INDEX_TYPE": index.kind.value,
                "COMMENT": "",
                "INDEX_COMMENT": index.comment,
                "IS_VISIBLE": yes_or_no(not index.invisible),
            }


def table_constraints(session: SessionState, table: Table) -> Iterator[Record]:
    constraints = [
        (index.name, "PRIMARY KEY" if index.is_primary else "UNIQUE", True)
        for index in _unique_indexes(table)
    ]
    constraints += [(key.name, "FOREIGN KEY", True) for key in table.foreign_keys]
    constraints += [(check.name, "CHECK", check.enforced) for check in table.checks]
    for name, kind, enforced in constraints:
        yield {**_constraint(table, name), "CONSTRAINT_TYPE": kind, "ENFORCED": yes_or_no(enforced)}


def key_column_usage(session: SessionState, table: Table) -> Iterator[Record]:
    keys: list[Index | ForeignKey] = [*_unique_indexes(table), *table.foreign_keys]
    for key in keys:
        for position, slot in enumerate(key.slots, 1):
            if table.by_slot[slot].indexed:
                continue
            record = _constraint(table, key.name)
            record.update(COLUMN_NAME=table.by_slot[slot].name, ORDINAL_POSITION=position)
            if isinstance(key, ForeignKey):
                record.update(
                    POSITION_IN_UNIQUE_CONSTRAINT=position,
                    REFERENCED_TABLE_SCHEMA=key.parent_database,
                    REFERENCED_TABLE_NAME=key.parent_table,
                    REFERENCED_COLUMN_NAME=key.parent_columns[position - 1],
                )
            yield record


def referential_constraints(session: SessionState, table: Table) -> Iterator[Record]:
    for key in table.foreign_keys:
        yield {
            **_constraint(table, key.name),
            "UNIQUE_CONSTRAINT_CATALOG": "def",
            "UNIQUE_CONSTRAINT_SCHEMA": key.parent_database,
            "UNIQUE_CONSTRAINT_NAME": _parent_index_name(session, key),
            "MATCH_OPTION": "NONE",
            "UPDATE_RULE": key.on_update,
            "DELETE_RULE": key.on_delete,
            "REFERENCED_TABLE_NAME": key.parent_table,
        }


def check_constraints(session: SessionState, table: Table) -> Iterator[Record]:
    for check in table.checks:
        yield {**_constraint(table, check.name), "CHECK_CLAUSE": f"({check.condition})"}


def yes_or_no(condition: bool) -> str:
    return "YES" if condition else "NO"


def _place(relation: Relation) -> Record:
    return {"TABLE_CATALOG": "def", "TABLE_SCHEMA": relation.database, "TABLE_NAME": relation.name}


def _constraint(table: Table, name: str) -> Record:
    return {
        **_place(table),
        "CONSTRAINT_CATALOG": "def",
        "CONSTRAINT_SCHEMA": table.database,
        "CONSTRAINT_NAME": name,
    }


def _privileges(session: SessionState, relation: Relation) -> frozenset[str]:
    account = session.shared.accounts.rights_of(session.account)
    return account.privileges(relation.database, relation.name)


def _columns(session: SessionState, relation: Relation) -> Iterable[TableColumn]:
    if isinstance(relation, Table):
        return relation.by_name.values()
    name = f"{quote_name(relation.database)}.{quote_name(relation.name)}"
    select = session.bind(f"SELECT * FROM {name}").statement
    assert isinstance(select, Select)
    return [TableColumn(each.name, slot, each.type) for slot, each in enumerate(select.columns)]


def _declared_indexes(table: Table) -> list[Index]:
    """The primary key, then unique indexes, then the others."""
    return sorted(
        table.declared_indexes, key=lambda i: (not _identifies_rows(table, i), not i.unique)
    )


def _unique_indexes(table: Table) -> list[Index]:
    return [index for index in _declared_indexes(table) if index.unique]


def _identifies_rows(table: Table, index: Index) -> bool:
    nullable = any(table.by_slot[slot].type.nullable for slot in index.slots)
    return index.unique and not nullable


def _column_keys(table: Table) -> dict[int, str]:
    indexes = _declared_indexes(table)
    keys = {index.slots[0]: "MUL" for index in indexes}
    keys |= {index.slots[0]: "UNI" for index in indexes if index.unique and len(index.slots) == 1}
    # MySQL shows the first unique index over NOT NULL columns as the primary key, if it has none.
    if indexes and _identifies_rows(table, indexes[0]):
        keys |= dict.fromkeys(indexes[0].slots, "PRI")
    return keys


def _parent_index_name(session: SessionState, key: ForeignKey) -> str | None:
    parent = session.shared.catalog.find(key.parent_database, key.parent_table)
    wanted = [name.lower() for name in key.parent_columns]
    if isinstance(parent, Table):
        for index in _declared_indexes(parent):
            if [parent.by_slot[slot].name.lower() for slot in index.slots[: len(wanted)]] == wanted:
                return index.name
    return None


def _default(column: TableColumn, time_zone: str) -> tuple[str | None, bool]:
    """The default as it is shown, and whether it is an expression."""
    if column.default is None or column.default == "NULL":
        return None, False
    if column.default.startswith("("):
        return column.default[1:-1], True
    if column.default.startswith("'"):
        return Source.of_text(column.default_in(time_zone) or "").values[0], False
    if column.default.startswith("X'"):
        digits = column.default[2:-1]
        return digits and "0x" + digits, False
    return column.default, column.default.startswith("CURRENT_TIMESTAMP")


def _extras(column: TableColumn, computed_default: bool) -> Iterator[str]:
    if column.auto_increment:
        yield "auto_increment"
    if computed_default:
        yield "DEFAULT_GENERATED"
    if column.on_update_now:
        yield "on update CURRENT_TIMESTAMP" + (
            f"({column.type.scale})" if column.type.scale else ""
        )
    if column.generated is not None:
        yield "VIRTUAL GENERATED" if column.virtual else "STORED GENERATED"
    if column.invisible:
        yield "INVISIBLE"


def type_record(type: SqlType) -> Record:
    record: Record = {
        "IS_NULLABLE": yes_or_no(type.nullable),
        "DATA_TYPE": type.name,
        "COLUMN_TYPE": describe(type),
    }
    match type.kind:
        case Kind.INTEGER if type.name in _DIGITS:
            digits = _DIGITS[type.name] + (type.unsigned and type.name == "bigint")
            record.update(NUMERIC_PRECISION=digits, NUMERIC_SCALE=0)
        case Kind.DECIMAL | Kind.DOUBLE if type.kind is Kind.DECIMAL or type.fixed_point:
            record.update(NUMERIC_PRECISION=type.length, NUMERIC_SCALE=type.scale)
        case Kind.DOUBLE:
            record.update(NUMERIC_PRECISION=12 if type.name == "float" else 22)
        case Kind.BIT:
            record.update(NUMERIC_PRECISION=type.length)
        case Kind.DATETIME | Kind.TIME:
            record.update(DATETIME_PRECISION=type.scale)
        case Kind.BINARY if type.is_geometry:
            record.update(SRS_ID=type.srid)
        case Kind.BINARY:
            record.update(CHARACTER_MAXIMUM_LENGTH=type.length, CHARACTER_OCTET_LENGTH=type.length)
        case Kind.TEXT | Kind.ENUM | Kind.SET:
            collation = COLLATIONS[type.collation or DEFAULT_COLLATION]
            length = _characters(type)
            # The limit of a TEXT type is in bytes already.
            width = 1 if type.name.endswith("text") else CHARSETS[collation.charset].max_bytes
            record.update(
                CHARACTER_MAXIMUM_LENGTH=length,
                CHARACTER_OCTET_LENGTH=length * width,
                CHARACTER_SET_NAME=collation.charset,
                COLLATION_NAME=collation.name,
            )
    return record


def _characters(type: SqlType) -> int:
    if type.kind is Kind.ENUM:
        return max(map(len, type.members))
    return len(",".join(type.members)) if type.kind is Kind.SET else type.length

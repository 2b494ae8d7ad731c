"""What a partitioning requires of its table, and of its partitions' values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from sqlglot import exp

from noria.engine.ddl.column_definitions import is_long
from noria.engine.ddl.expressions import Dependencies
from noria.engine.ddl.keys import MAX_KEY_PARTS
from noria.engine.ddl.names import checked_name
from noria.errors import SqlError
from noria.errors import partitions as errors
from noria.schema import MAXVALUE, Partition, Partitioning, Table, TableColumn
from noria.sql.commands.schema_partitions import MAX_PARTITIONS
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_expression
from noria.values.coercion.storing import storer
from noria.values.compiler import evaluate
from noria.values.keys import sort_key
from noria.values.rendering import sql_literal, text_renderer
from noria.values.settings import Settings
from noria.values.types import BIGINT, Kind, SqlType, Value

_FUNCTIONS = {
    *("ABS", "CEIL", "CEILING", "DATEDIFF", "DAY", "DAYOFMONTH", "DAYOFWEEK", "DAYOFYEAR"),
    *("EXTRACT", "FLOOR", "HOUR", "MICROSECOND", "MINUTE", "MOD", "MONTH", "QUARTER", "SECOND"),
    *("TIME_TO_SEC", "TO_DAYS", "TO_SECONDS", "UNIX_TIMESTAMP", "WEEKDAY", "YEAR", "YEARWEEK"),
}
_SYNTAX = (exp.Add, exp.Sub, exp.Mul, exp.IntDiv, exp.Mod, exp.Neg, exp.Paren, exp.Placeholder)
_COLUMN_KINDS = (Kind.INTEGER, Kind.TEXT, Kind.BINARY, Kind.DATE, Kind.DATETIME, Kind.TIME)
_ABOVE_ALL = (1,)
"""MAXVALUE's sort key. Those of values start with 0."""


def checked_partitioning(table: Table, partitioning: Partitioning) -> Partitioning:
    """The partitioning, once it is found valid, with each value rewritten as a literal."""
    if table.temporary:
        raise errors.TEMPORARY_PARTITIONS()
    if any(column.type.is_geometry for column in table.columns):
        raise errors.GEOMETRY_IN_PARTITIONS()
    if table.search_indexes:
        raise errors.FULLTEXT_IN_PARTITIONS()
    slots = {column.slot for column in _columns(table, partitioning)}
    if partitioning.subpartitioning is not None:
        slots |= {column.slot for column in _columns(table, partitioning.subpartitioning)}
    for index in table.declared_indexes:
        if index.unique and not slots <= {part.slot for part in index.parts if not part.prefix}:
            raise errors.KEY_LACKS_PARTITION_COLUMN(
                "PRIMARY KEY" if index.is_primary else "UNIQUE INDEX"
            )
    if len(partitioning.partitions) > MAX_PARTITIONS:
        raise errors.TOO_MANY_PARTITIONS(MAX_PARTITIONS)
    for number, partition in enumerate(partitioning.partitions):
        if partitioning.numbers[partition.name.lower()] != number:
            raise errors.DUPLICATE_PARTITION(partition.name)
    _check_subpartitions(partitioning)
    if partitioning.is_hashed:
        return partitioning
    read = [_read(table, partitioning, partition) for partition in partitioning.partitions]
    keys = [key for _, own in read for key in own]
    if partitioning.method == "LIST":
        if len(set(keys)) < len(keys):
            raise errors.VALUE_LISTED_TWICE()
    elif partitioning.expression and (_ABOVE_ALL,) in keys[:-1]:
        raise errors.MAXVALUE_NOT_LAST()
    elif any(key >= following for key, following in pairwise(keys)):
        raise errors.RANGES_NOT_INCREASING()
    return replace(partitioning, partitions=tuple(partition for partition, _ in read))


def _check_subpartitions(partitioning: Partitioning) -> None:
    inner, partitions = partitioning.subpartitioning, partitioning.partitions
    if partitioning.is_hashed if inner else any(each.subpartitions for each in partitions):
        raise errors.WRONG_SUBPARTITIONING()
    if inner is None:
        return
    if len(partitions) * len(inner.partitions) > MAX_PARTITIONS:
        raise errors.TOO_MANY_PARTITIONS(MAX_PARTITIONS)
    taken = set(partitioning.numbers)
    for names in map(partitioning.subpartitions_of, partitions):
        if len(names) != len(inner.partitions):
            raise errors.WRONG_SUBPARTITION_COUNT()
        for name in names:
            if checked_name(name, errors.WRONG_PARTITION_NAME).lower() in taken:
                raise errors.DUPLICATE_PARTITION(name)
            taken.add(name.lower())


def range_bound(table: Table, partitioning: Partitioning, partition: Partition) -> tuple[Any, ...]:
    """A partition's upper bound, as a sort key."""
    return _read(table, partitioning, partition)[1][0]


def _columns(table: Table, partitioning: Partitioning) -> list[TableColumn]:
    if partitioning.expression:
        return _expression_columns(table, partitioning.expression)
    names = [name.lower() for name in partitioning.columns]
    if len(names) > MAX_KEY_PARTS:
        raise errors.TOO_MANY_PARTITION_COLUMNS(MAX_KEY_PARTS)
    for name, count in Counter(names).items():
        if count > 1:
            raise errors.DUPLICATE_PARTITION_COLUMN(name)
    if not table.by_name.keys() >= set(names):
        raise errors.UNKNOWN_PARTITION_COLUMN()
    columns = [table.by_name[name] for name in names] or _key_columns(table)
    for column in columns:
        if is_long(column.type):
            raise errors.LONG_PARTITION_COLUMN()
        is_ordered = column.type.kind in _COLUMN_KINDS and column.type.name != "timestamp"
        if not (is_ordered or partitioning.is_hashed):
            raise errors.WRONG_PARTITION_COLUMN(column.name)
    return columns


def _key_columns(table: Table) -> list[TableColumn]:
    """KEY () stands for the primary key, or else a unique key that could be one."""
    for index in table.declared_indexes:
        columns = [table.by_slot[slot] for slot in index.slots]
        if index.unique and not any(column.type.nullable for column in columns):
            return columns
    raise errors.UNKNOWN_PARTITION_COLUMN()


def _expression_columns(table: Table, text: str) -> list[TableColumn]:
    found = Dependencies(text, table, errors.UNSTABLE_PARTITION_FUNCTION())
    if not found.columns or not found.deterministic:
        raise errors.UNSTABLE_PARTITION_FUNCTION()
    tree = parse_expression(Source.of_text(text))
    for node in tree.walk():
        if type(node) is exp.Column:
            is_timestamp = table.by_name[node.args["parts"][-1].lower()].type.name == "timestamp"
            if node.parent and is_timestamp != (node.parent.name == "UNIX_TIMESTAMP"):
                raise errors.UNSTABLE_PARTITION_FUNCTION()
        elif not (
            node.name in _FUNCTIONS if type(node) is exp.Anonymous else type(node) in _SYNTAX
        ):
            raise errors.WRONG_PARTITION_FUNCTION()
    if found.expression.type.kind not in (Kind.INTEGER, Kind.BIT):
        if type(tree) is exp.Column:
            raise errors.WRONG_PARTITION_COLUMN(found.columns[0].name)
        raise errors.PARTITION_FUNCTION_TYPE()
    return found.columns


def _read(
    table: Table, partitioning: Partitioning, partition: Partition
) -> tuple[Partition, list[tuple[Any, ...]]]:
    """The partition with its values as literals, and the sort key of each tuple of them."""
    types: Sequence[SqlType | None] = [
        table.by_name[name.lower()].type for name in partitioning.columns
    ] or [None]
    literals, keys = [], []
    for texts in partition.values:
        if len(texts) != len(types):
            raise (
                errors.ONE_VALUE_ONLY(partitioning.method)
                if partitioning.expression
                else errors.WRONG_VALUE_COUNT()
            )
        read = [_literal(table, partition, *pair) for pair in zip(texts, types, strict=True)]
        row, key = zip(*read, strict=True)
        if partitioning.method == "RANGE" and "NULL" in row:
            raise errors.NULL_AS_BOUND()
        if partitioning.method == "LIST" and MAXVALUE in row:
            raise errors.MAXVALUE_IN_LIST()
        literals.append(row)
        keys.append(key)
    return replace(partition, values=tuple(literals)), keys


def _literal(
    table: Table, partition: Partition, text: str, type: SqlType | None
) -> tuple[str, tuple[Any, ...]]:
    """With its sort key. The type is a column's, or None for an expression's integers."""
    if text == MAXVALUE:
        return text, _ABOVE_ALL
    found = Dependencies(text, table, errors.VALUE_NOT_CONSTANT())
    if found.columns or not found.deterministic:
        raise errors.VALUE_NOT_CONSTANT()
    value: Value = evaluate(found.expression)
    is_integer = found.expression.type.kind is Kind.INTEGER
    if value is not None and type is None and not is_integer:
        raise errors.VALUE_NOT_AN_INTEGER(partition.name)
    if value is not None and type is not None:
        if is_integer != (type.kind is Kind.INTEGER):
            raise errors.WRONG_VALUE_TYPE()
        try:
            value = storer(type, "", Settings(), found.expression.type)(value, 1)
        except SqlError:
            raise errors.WRONG_VALUE_TYPE() from None
    shown = value if value is None or type is None or is_integer else text_renderer(type)(value)
    return sql_literal(shown), (0, sort_key(type or BIGINT, False)(value))

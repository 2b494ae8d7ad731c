"""Apply a statement's partition clauses to a table's definition."""

from collections.abc import Sequence
from dataclasses import replace

from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.foreign_keys import parent_of
from noria.engine.ddl.names import checked_name
from noria.engine.ddl.partition_rules import checked_partitioning, range_bound
from noria.errors import partitions as errors
from noria.schema import Partition, Partitioning, Table
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_syntax import Clause
from noria.sql.partitions import in_partitions
from noria.sql.stored_text import columns_in


def change_partitions(
    change: SchemaChange, original: Table, table: Table, clauses: Sequence[Clause]
) -> Table:
    """The table's columns and keys are final. A statement has one partition clause at most."""
    clause = next((each for each in clauses if isinstance(each, syntax.PartitionClause)), None)
    partitioning = table.partitioning
    if isinstance(clause, syntax.PartitionBy):
        partitioning = _added(clause.scheme, clause.partitions)
    elif partitioning is None:
        if clause is not None:
            raise errors.NOT_PARTITIONED()
    elif clause is None:
        _check_columns_stay(partitioning, original, table)
    else:
        partitioning = _changed(table, partitioning, clause)
    if partitioning is not None:
        if table.foreign_keys or change.children(table):
            raise errors.FOREIGN_KEY_IN_PARTITIONS()
        partitioning = checked_partitioning(table, partitioning)
    parents = (parent_of(change, table, key) for key in table.foreign_keys)
    if any(parent and parent.partitioning for parent in parents):
        raise errors.FOREIGN_KEY_IN_PARTITIONS()
    return (
        table if partitioning is table.partitioning else replace(table, partitioning=partitioning)
    )


def discarded_rows(table: Table, clauses: Sequence[Clause]) -> str | None:
    """The condition of the rows that the clauses delete from a table, if they delete any."""
    for clause in clauses:
        if isinstance(clause, syntax.DropPartitions | syntax.TruncatePartitions):
            return in_partitions(table, clause.names) if clause.names else "TRUE"
    return None


def may_strand_rows(clauses: Sequence[Clause]) -> bool:
    """Whether the clauses may leave a row with no partition."""
    return any(isinstance(c, syntax.PartitionBy | syntax.ReorganizePartitions) for c in clauses)


def _check_columns_stay(partitioning: Partitioning, original: Table, table: Table) -> None:
    names = columns_in(partitioning.expression) if partitioning.expression else partitioning.columns
    for name in map(str.lower, names):
        if name not in table.by_name or table.by_name[name].slot != original.by_name[name].slot:
            raise errors.PARTITION_DEPENDENCY(name)
    if partitioning.subpartitioning is not None:
        _check_columns_stay(partitioning.subpartitioning, original, table)


def _changed(
    table: Table, old: Partitioning, clause: syntax.PartitionClause
) -> Partitioning | None:
    partitions = old.partitions
    match clause:
        case syntax.AddPartitions():
            return _added(old, clause)
        case syntax.RemovePartitioning():
            return None
        case syntax.ReorganizePartitions():
            return _reorganized(table, old, clause)
        case syntax.DropPartitions(names):
            if old.is_hashed:
                raise errors.NOT_FOR_HASHES()
            if len(names) >= len(partitions):
                raise errors.ALL_PARTITIONS_DROPPED()
            gone = _numbers(old, names, "DROP")
            partitions = tuple(each for number, each in enumerate(partitions) if number not in gone)
        case syntax.CoalescePartitions(count):
            if not old.is_hashed:
                raise errors.ONLY_FOR_HASHES()
            if count >= len(partitions):
                raise errors.ALL_PARTITIONS_DROPPED()
            partitions = partitions[:-count]
    return replace(old, partitions=partitions)


def _numbers(partitioning: Partitioning, names: Sequence[str], verb: str) -> set[int]:
    numbers = {partitioning.numbers.get(name.lower(), -1) for name in names}
    if -1 in numbers or len(numbers) < len(names):
        raise errors.WRONG_PARTITION_LIST(verb)
    return numbers


def _added(old: Partitioning, clause: syntax.AddPartitions) -> Partitioning:
    if not clause.definitions and not old.is_hashed:
        raise errors.DEFINITIONS_NEEDED(old.method)
    for partition, method in clause.definitions:
        checked_name(partition.name, errors.WRONG_PARTITION_NAME)
        if method != (None if old.is_hashed else old.method):
            raise (
                errors.VALUES_OF_OTHER_METHOD(method)
                if method
                else errors.VALUES_NEEDED(old.method)
            )
    first = len(old.partitions)
    added = [partition for partition, _ in clause.definitions] or [
        Partition(f"p{number}") for number in range(first, first + clause.count)
    ]
    return replace(old, partitions=(*old.partitions, *added))


def _reorganized(
    table: Table, old: Partitioning, clause: syntax.ReorganizePartitions
) -> Partitioning:
    numbers = _numbers(old, clause.names, "REORGANIZE")
    first, last = min(numbers), max(numbers)
    if last - first >= len(numbers):
        raise errors.PARTITIONS_APART()
    new = _added(replace(old, partitions=old.partitions[:first]), clause.into)
    if old.is_hashed and len(new.partitions) != last + 1:
        raise errors.PARTITION_COUNT_CHANGES()
    following = old.partitions[last + 1 :]
    if old.method == "RANGE":
        before, after = (
            range_bound(table, old, p) for p in (old.partitions[last], new.partitions[-1])
        )
        if after < before or (after > before and following):
            raise errors.TOTAL_RANGE_CHANGES()
    return replace(new, partitions=new.partitions + following)

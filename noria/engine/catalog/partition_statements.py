"""The text of a table's partitioning, as SHOW CREATE TABLE and information_schema give it."""

from noria.schema import MAXVALUE, Partition, Partitioning
from noria.sql.names import quote_name
from noria.sql.parsing.keywords import RESERVED
from noria.values.rendering import sql_literal


def partitioning_text(partitioning: Partitioning) -> str:
    partitions, version = partitioning.partitions, 50100
    operands = _operands(partitioning)
    head = f"{method_text(partitioning)} ({operands})"
    if partitioning.columns and not partitioning.is_hashed:
        version, head = 50500, f"{partitioning.method}  COLUMNS({operands})"
    names_subpartitions = any(each.subpartitions for each in partitions)
    if (inner := partitioning.subpartitioning) is not None:
        head += f"\nSUBPARTITION BY {method_text(inner)} ({_operands(inner)})"
        if len(inner.partitions) > 1 and not names_subpartitions:
            head += f"\nSUBPARTITIONS {len(inner.partitions)}"
    if any(each != Partition(f"p{number}") for number, each in enumerate(partitions)):
        listed = ",\n ".join(
            _partition(partitioning, each, names_subpartitions) for each in partitions
        )
        head += f"\n({listed})"
    elif len(partitions) > 1:
        head += f"\nPARTITIONS {len(partitions)}"
    return f"/*!{version} PARTITION BY {head} */"


def method_text(partitioning: Partitioning) -> str:
    if partitioning.linear:
        return f"LINEAR {partitioning.method}"
    has_columns = partitioning.columns and not partitioning.is_hashed
    return f"{partitioning.method} COLUMNS" if has_columns else partitioning.method


def values_text(partitioning: Partitioning, partition: Partition) -> str:
    rows = [",".join(row) for row in partition.values]
    if partitioning.method == "LIST" and len(partitioning.columns) > 1:
        return ",".join(f"({row})" for row in rows)
    return ",".join(sorted(rows, key="NULL".__ne__))


def _operands(partitioning: Partitioning) -> str:
    return partitioning.expression or ",".join(map(_name, partitioning.columns))


def _partition(partitioning: Partitioning, partition: Partition, names_subpartitions: bool) -> str:
    words, values = ["PARTITION", _name(partition.name)], values_text(partitioning, partition)
    if partitioning.method == "LIST":
        words.append(f"VALUES IN ({values})")
    elif partitioning.method == "RANGE":
        is_bare = values == MAXVALUE and partitioning.expression
        words.append(f"VALUES LESS THAN {values if is_bare else f'({values})'}")
    if partition.comment:
        words.append(f"COMMENT = {sql_literal(partition.comment)}")
    if not names_subpartitions:
        return " ".join([*words, "ENGINE = InnoDB"])
    names = partitioning.subpartitions_of(partition)
    listed = ",\n  ".join(f"SUBPARTITION {_name(name)} ENGINE = InnoDB" for name in names)
    return f"{' '.join(words)}\n ({listed})"


def _name(name: str) -> str:
    is_plain = name.isascii() and name.isidentifier() and name.upper() not in RESERVED
    return name if is_plain else quote_name(name)

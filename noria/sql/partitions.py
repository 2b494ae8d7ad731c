"""Which rows a partition has. A table's rows are stored together, so a partition is a condition.

The conditions are SQL text that is never NULL, to be bound in UTC.
"""

from collections.abc import Iterable, Sequence

from noria.errors import NOT_SUPPORTED
from noria.errors import partitions as errors
from noria.schema import MAXVALUE, Partitioning, Table
from noria.sql.names import quote_name

_HASH_OF_NULL = -(2**63)


def in_any_partition(partitioning: Partitioning) -> str:
    return _condition(partitioning, range(len(partitioning.partitions)))


def in_partitions(table: Table, names: Iterable[str]) -> str:
    if table.partitioning is None:
        raise errors.NO_PARTITIONS_TO_SELECT()
    numbers = set()
    for name in names:
        if (number := table.partitioning.numbers.get(name.lower())) is None:
            if _is_subpartition(table.partitioning, name):
                raise NOT_SUPPORTED("choosing among subpartitions")
            raise errors.UNKNOWN_PARTITION(name, table.name)
        numbers.add(number)
    return _condition(table.partitioning, sorted(numbers))


def _is_subpartition(partitioning: Partitioning, name: str) -> bool:
    lists = map(partitioning.subpartitions_of, partitioning.partitions)
    return any(each.lower() == name.lower() for names in lists for each in names)


def _condition(partitioning: Partitioning, numbers: Sequence[int]) -> str:
    partitions, expression = partitioning.partitions, partitioning.expression
    operands = [f"({expression})"] if expression else list(map(quote_name, partitioning.columns))
    is_all = len(numbers) == len(partitions)

    def up_to(number: int) -> str:
        return _below(operands, partitions[number].values[0]) if number >= 0 else "FALSE"

    match partitioning.method:
        case "RANGE" if is_all:
            return up_to(numbers[-1])
        case "RANGE":
            return " OR ".join(f"{up_to(number)} AND NOT {up_to(number - 1)}" for number in numbers)
        case "LIST":
            return _among(
                operands, [row for number in numbers for row in partitions[number].values]
            )
        case _ if is_all:
            return "TRUE"
        case "HASH":
            return _hashes_to(operands[0], partitioning, set(numbers))
    raise NOT_SUPPORTED("choosing among the partitions of PARTITION BY KEY")


def _below(operands: Sequence[str], bounds: Sequence[str]) -> str:
    if not bounds or bounds[0] == MAXVALUE:
        return "TRUE" if bounds else "FALSE"
    first, bound = operands[0], bounds[0]
    rest = f" OR {first} = {bound} AND {_below(operands[1:], bounds[1:])}" if bounds[1:] else ""
    return f"({first} IS NULL OR {first} < {bound}{rest})"


def _among(operands: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if len(operands) == 1:
        values = [value for (value,) in rows]
        test = f"({operands[0]} IN ({', '.join(values)})) IS TRUE"
        return f"{test} OR {operands[0]} IS NULL" if "NULL" in values else test
    return " OR ".join(" AND ".join(map("{} <=> {}".format, operands, row)) for row in rows)


def _hashes_to(operand: str, partitioning: Partitioning, numbers: set[int]) -> str:
    count, value = (
        len(partitioning.partitions),
        f"IFNULL(CAST({operand} AS SIGNED), {_HASH_OF_NULL})",
    )
    if not partitioning.linear:
        return f"ABS({value} % {count}) IN ({', '.join(map(str, numbers))})"
    mask = (1 << (count - 1).bit_length()) - 1
    hashes = [
        bits for bits in range(mask + 1) if (bits if bits < count else bits & mask >> 1) in numbers
    ]
    return f"({value} & {mask}) IN ({', '.join(map(str, hashes))})"

"""How many bytes a table's rows and its index entries take, before compression.

RocksDB's estimate for a range of keys is not in rocksdict, and would leave out recent writes. So
the rows at the table's two ends are encoded again, and stand for the rest.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from noria.schema import Table
from noria.storage.access import Access, Rows
from noria.storage.memory import MemoryBatch
from noria.storage.tables import StoredTable
from noria.values.types import Row

_ROWS_AT_EACH_END = 16


class TableSize(NamedTuple):
    rows: int = 0
    indexes: int = 0


def estimate_size(table: Table, stored: StoredTable, rows: Rows) -> TableSize:
    """It is exact for a table that is no larger than the sample."""
    row_bytes = index_bytes = sampled = 0
    for row in _sample(table, stored.rows, rows):
        sampled += 1
        stored.writer.write(batch := MemoryBatch(), [(None, row)], table.width)
        for key, value in batch.steps:
            size = len(key) + len(value) if isinstance(value, bytes) else 0
            if key.startswith(stored.writer.prefix):
                row_bytes += size
            else:
                index_bytes += size
    scale = stored.rows / max(sampled, 1)
    return TableSize(round(row_bytes * scale), round(index_bytes * scale))


def _sample(table: Table, count: int, rows: Rows) -> Iterator[Row]:
    for reverse in (False, True):
        if (wanted := min(count, _ROWS_AT_EACH_END)) > 0:
            access = Access(table, table.primary, 0, range(table.width), reverse)
            yield from islice(rows.read(access, ()), wanted)
        count -= wanted

"""Where each kind of record lies among the keys. Numbers are big-endian, so that they sort."""

FORMAT = b"f"
LAST_ID = b"i"
METADATA = b"m"
UNLOGGED = b"p"
LOG_FLOOR = b"q"
TABLES = b"t"
LOG = b"z"
"""Last, so that no reverse scan of a table runs into its trimmed records."""

ID_BYTES = 4


def table(table_id: int) -> bytes:
    return TABLES + table_id.to_bytes(ID_BYTES)


def counters(table_id: int) -> bytes:
    return table(table_id) + b"c"


def layout(table_id: int) -> bytes:
    return table(table_id) + b"d"


def indexes(table_id: int) -> bytes:
    return table(table_id) + b"i"


def index(table_id: int, index_id: int) -> bytes:
    return indexes(table_id) + index_id.to_bytes(ID_BYTES)


def parked(table_id: int) -> bytes:
    """Where a migration keeps rows while it changes their keys."""
    return table(table_id) + b"p"


def rows(table_id: int) -> bytes:
    return table(table_id) + b"r"


def record(commit: int) -> bytes:
    return LOG + commit.to_bytes(8)


def unlogged(table_id: int) -> bytes:
    return UNLOGGED + table_id.to_bytes(ID_BYTES)

"""Reads the upstream's tables in a snapshot, without keeping anything else from them.

A transaction keeps a metadata lock on each table that it has read. A schema change would wait for
that lock, and all of the table's writers behind the schema change. So rows are read a page at a
time, and the lock is given up after each by returning to a savepoint.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

from noria.cluster.following.binlog.flavors import Bounds
from noria.cluster.following.binlog.selected_json import read_selected, selecting_document
from noria.cluster.following.binlog.values import numbered_decoder, string_decoder
from noria.cluster.following.link import RawRow, UpstreamLink
from noria.cluster.following.results import PARSERS
from noria.errors import SqlError
from noria.schema import Table, TableColumn
from noria.sql.names import quote_name
from noria.values.rendering import sql_literal
from noria.values.text.collations import charset_of
from noria.values.types import Kind, Row, SqlType, Value

_PAGE_ROWS = 10_000
_ROWS_PER_STEP = 64
_PAGED_KINDS = (Kind.INTEGER, Kind.DECIMAL, Kind.DATE, Kind.DATETIME, Kind.TEXT, Kind.BINARY)
_SESSION = (
    "SET time_zone = '+00:00', sql_mode = '', autocommit = 1, completion_type = 'NO_CHAIN', "
    "net_write_timeout = 3600, lock_wait_timeout = 1, character_set_results = binary, "
    "sql_select_limit = 18446744073709551615, sql_quote_show_create = 1 "
    "/*M! , max_statement_time = 0 */ "
    "/*!80003 , max_execution_time = 0, information_schema_stats_expiry = 0 */ "
    "/*!80030 , show_gipk_in_create_table_and_information_schema = 1 */"
)


class Source:
    def __init__(self, link: UpstreamLink, tick: Callable[[], None]) -> None:
        self.link, self._tick = link, tick
        link.pipeline(
            _SESSION,
            "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            f"USE {quote_name(link.address.database)}",
        )

    def begin(self, begin: Callable[[UpstreamLink], Bounds]) -> Bounds:
        bounds = begin(self.link)
        self.link.rows("SAVEPOINT unlocked")
        return bounds

    def end(self) -> None:
        self.link.rows("ROLLBACK")

    def listing(self, *columns: str) -> dict[str, list[str]]:
        """These columns of information_schema, by the name of each table."""
        rows = self.link.texts(
            f"SELECT table_name, {', '.join(columns)} FROM information_schema.tables "
            "WHERE table_schema = DATABASE() AND table_type <> 'VIEW'"
        )
        return {name: values for name, *values in rows}

    def column_names(self, name: str) -> list[str]:
        """Empty if there is no such table."""
        rows = self.link.texts(
            "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE() "
            f"AND table_name = {sql_literal(name)} ORDER BY ordinal_position"
        )
        return [column for (column,) in rows]

    def definition(self, name: str) -> str:
        return self.link.texts(f"SHOW CREATE TABLE {quote_name(name)}")[0][1]

    def rows(self, table: Table) -> Generator[Row, None, None]:
        """They lack the row id, if the table has one. Read them all, or close the iterator."""
        columns = [column for column in table.columns if not column.row_id]
        decoders = [_decoder(column.type) for column in columns]
        key = _paging_key(table)
        select = f"SELECT {', '.join(map(_selected, columns))} FROM {quote_name(table.name)} t"
        order = f"ORDER BY {', '.join(map(_name, key))} LIMIT {_PAGE_ROWS}" if key else ""
        where = ""
        while True:
            count = 0
            with self._unlocking():
                received = self.link.query(f"{select} {where} {order}".encode()).rows
                try:
                    for count, raw in enumerate(received, 1):
                        pairs = zip(decoders, raw, strict=True)
                        yield tuple([None if v is None else decode(v) for decode, v in pairs])
                        if count % _ROWS_PER_STEP == 0:
                            self._tick()
                except (GeneratorExit, ValueError):
                    self._skip(received)
                    raise
            if not key or count < _PAGE_ROWS:
                return
            where = f"WHERE {_after(key, [raw[columns.index(column)] for column in key])}"

    def _skip(self, received: Iterator[RawRow]) -> None:
        with suppress(SqlError):
            for _ in received:
                self._tick()

    @contextmanager
    def _unlocking(self) -> Iterator[None]:
        try:
            yield
        except (GeneratorExit, ValueError, SqlError):
            self._unlock()
            raise
        self._unlock()

    def _unlock(self) -> None:
        if not self.link.closed:
            try:
                self.link.rows("ROLLBACK TO unlocked")
            except SqlError:
                self.link.close()  # the snapshot is gone, and nothing may be read in another
                raise


def _paging_key(table: Table) -> list[TableColumn]:
    """Empty unless the server can seek to a value of the primary key, and read on in order."""
    key = [table.by_slot[slot] for slot in table.primary.slots]
    is_plain = not any(part.prefix or part.descending for part in table.primary.parts)
    can_seek = all(column.type.kind in _PAGED_KINDS and not column.row_id for column in key)
    return key if is_plain and can_seek else []


def _after(key: Sequence[TableColumn], values: RawRow) -> str:
    """Spelled out, since a comparison of two rows would not use the index."""
    name, literal = _name(key[0]), _literal(key[0].type, values[0] or b"")
    ties = f" OR {name} = {literal} AND ({_after(key[1:], values[1:])})" if key[1:] else ""
    return f"{name} > {literal}{ties}"


def _literal(type: SqlType, raw: bytes) -> str:
    match type.kind:
        case Kind.TEXT:
            return f"_{charset_of(type.collation).name} x'{raw.hex()}'"
        case Kind.BINARY:
            return f"_binary x'{raw.hex()}'"
    return raw.decode() if type.kind in (Kind.INTEGER, Kind.DECIMAL) else f"'{raw.decode()}'"


def _name(column: TableColumn) -> str:
    return f"t.{quote_name(column.name)}"


def _selected(column: TableColumn) -> str:
    match column.type.kind:
        case Kind.DOUBLE:
            return f"CAST({_name(column)} AS DOUBLE)"  # its own text is rounded
        case Kind.ENUM | Kind.SET:
            return f"{_name(column)} + 0"
        case Kind.JSON:
            return selecting_document(_name(column))
    return _name(column)


def _decoder(type: SqlType) -> Callable[[bytes], Value]:
    match type.kind:
        case Kind.ENUM | Kind.SET:
            return numbered_decoder(type)
        case Kind.TEXT | Kind.BINARY:
            return string_decoder(type)
        case Kind.JSON:
            return read_selected
    return PARSERS[type.kind]

"""Copies tables as they are at one position of the binlog."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from noria.cluster.following.binlog.flavors import Position
from noria.cluster.following.binlog.values import numbered_decoder, string_decoder
from noria.cluster.following.link import RawRow, UpstreamLink
from noria.cluster.following.progress import Progress
from noria.cluster.following.results import PARSERS
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.definition import revise
from noria.engine.ddl.draft import empty_table
from noria.engine.state import SessionState
from noria.engine.writes.foreign_keys import restricts
from noria.errors import DUPLICATE_ENTRY, SqlError
from noria.schema import Table, TableColumn
from noria.sql.commands import parse_command
from noria.sql.commands import schema_syntax as syntax
from noria.sql.names import quote_name
from noria.values.json.documents import normalize
from noria.values.types import Kind, Row, SqlType, Value

_DENIED = (1142, 1143)
_ROWS_PER_STEP = 64
_SESSION = (
    "SET time_zone = '+00:00', sql_mode = '', net_write_timeout = 3600, "
    "sql_select_limit = 18446744073709551615, sql_quote_show_create = 1"
)


@dataclass
class InitialCopy:
    position: Position
    tables: dict[str, Table] = field(default_factory=dict)
    """Stored, but not in the catalog until the other tables have reached the position too."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why each of the other tables cannot be copied."""


def take_snapshot(
    link: UpstreamLink, flavor: type[Position], session: SessionState, known: Collection[str]
) -> InitialCopy | None:
    """Copy the tables that are not known yet, if there are any or `known` is empty."""
    link.rows(_SESSION)
    link.rows("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    link.rows(f"USE {quote_name(link.address.database)}")
    if known and not _listed(link, known):
        return None
    snapshot, store = InitialCopy(flavor.open_snapshot(link)), session.shared.store
    listed = _listed(link, known)
    try:
        _define_all(link, session, snapshot, listed)
        link.rows("SET character_set_results = binary")
        expected = sum(listed[name][1] for name in snapshot.tables)
        progress = Progress(f"Copying {len(snapshot.tables)} tables", "rows", expected)
        for name, table in snapshot.tables.items():
            if reason := _load(link, session, table, progress):
                snapshot.refused[name] = reason
        progress.finish()
    except BaseException:
        for table in snapshot.tables.values():
            store.drop_rows(table)
        raise
    for name in snapshot.refused.keys() & snapshot.tables.keys():
        store.drop_rows(snapshot.tables.pop(name))
    return snapshot


def orphans(tables: Collection[Table]) -> dict[str, str]:
    """Those that a cascade can change from outside the collection, each with that parent."""
    found: dict[str, str] = {}
    while True:
        present = {(table.database, table.name) for table in tables if table.name not in found}
        more = {
            table.name: key.parent_table
            for table in tables
            for key in table.foreign_keys
            if table.name not in found and (key.parent_database, key.parent_table) not in present
        }
        if not more:
            return found
        found |= more


def _listed(link: UpstreamLink, known: Collection[str]) -> dict[str, tuple[str, int]]:
    """The engine and the rough number of rows of each new table."""
    rows = link.texts(
        "SELECT table_name, IF(table_type = 'BASE TABLE', engine, table_type), table_rows "
        "FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type <> 'VIEW'"
    )
    return {name: (engine, int(count or 0)) for name, engine, count in rows if name not in known}


def _define_all(
    link: UpstreamLink,
    session: SessionState,
    snapshot: InitialCopy,
    listed: dict[str, tuple[str, int]],
) -> None:
    for name, (engine, _) in listed.items():
        try:
            if engine != "InnoDB":
                raise ValueError(f"it is {engine}, and not a plain InnoDB table")
            snapshot.tables[name] = _define(session, link.address.database, _text(link, name))
        except ValueError as error:
            snapshot.refused[name] = str(error)
    live = session.shared.catalog.tables()
    for name, parent in orphans([*live, *snapshot.tables.values()]).items():
        del snapshot.tables[name]
        snapshot.refused[name] = f"changes cascade to it from {parent}, which is not copied"


def _text(link: UpstreamLink, name: str) -> str:
    try:
        # This keeps its definition still, and fails if that has changed since the snapshot.
        link.rows(f"SELECT * FROM {quote_name(name)} LIMIT 1")
        return link.texts(f"SHOW CREATE TABLE {quote_name(name)}")[0][1]
    except SqlError as error:
        if error.code in _DENIED:
            raise ValueError(error.message) from None
        raise


def _define(session: SessionState, database: str, text: str) -> Table:
    """Constraints are the upstream's to enforce. Only foreign keys that change rows are kept."""
    try:
        command = parse_command(text, session.settings)
        assert isinstance(command, syntax.CreateTable)
        elements = list(filter(_is_needed, command.elements))
        with SchemaChange(session) as change:
            empty = empty_table(change, database, command.name.name)
            table = revise(change, empty, elements, command.options).table
    except SqlError as error:
        raise ValueError(error.message) from None
    for column in table.columns:
        if column.virtual:
            name = column.name or "for an index"
            raise ValueError(f"the binlog need not hold its virtual column {name}")
        # Definitions are printed in utf8mb3, which has this for the characters that it lacks.
        if any("?" in member for member in column.type.members):
            raise ValueError(f"a member of {column.name} may have lost a character")
    return table


def _is_needed(element: syntax.Element) -> bool:
    if isinstance(element, syntax.ForeignKeyDefinition):
        return not (restricts(element.on_delete) and restricts(element.on_update))
    return not isinstance(element, syntax.CheckDefinition)


def _load(
    link: UpstreamLink, session: SessionState, table: Table, progress: Progress
) -> str | None:
    """Gives the reason, if a row cannot be copied."""
    columns = [column for column in table.columns if not column.row_id]
    decoders = [_decoder(column.type) for column in columns]
    select = f"SELECT {', '.join(map(_selected, columns))} FROM {quote_name(table.name)}"
    received = link.query(select.encode()).rows
    has_row_id = len(columns) < table.width

    def paced() -> Iterator[tuple[int, RawRow]]:
        count = 0
        for count, raw in enumerate(received, 1):
            yield count, raw
            if count % _ROWS_PER_STEP == 0:
                progress.advance(_ROWS_PER_STEP)
                session.tick()
        progress.advance(count % _ROWS_PER_STEP)

    def rows() -> Iterator[Row]:
        for number, raw in numbered:
            pairs = zip(decoders, raw, strict=True)
            row = [None if value is None else decode(value) for decode, value in pairs]
            yield (*row, number) if has_row_id else tuple(row)

    numbered = paced()
    try:
        session.shared.store.load(table, rows())
    except ValueError as error:
        reason = unfit_value(error)
    except SqlError as error:
        if error.code != DUPLICATE_ENTRY.code:
            raise
        reason = "Noria's collation takes two of its keys for the same"
    else:
        return None
    for _ in numbered:
        pass
    return reason


def unfit_value(error: ValueError) -> str:
    """Python's own messages may quote the value, which not every reader of the status may see."""
    if isinstance(error, UnicodeError):
        return "it holds text that is not valid in its character set"
    return "it holds a value that Noria cannot, such as a zero date or an invalid ENUM"


def _selected(column: TableColumn) -> str:
    name = quote_name(column.name)
    if column.type.kind is Kind.DOUBLE:
        return f"CAST({name} AS DOUBLE)"  # its own text is rounded
    return f"{name} + 0" if column.type.kind in (Kind.ENUM, Kind.SET) else name


def _decoder(type: SqlType) -> Callable[[bytes], Value]:
    match type.kind:
        case Kind.ENUM | Kind.SET:
            return numbered_decoder(type)
        case Kind.TEXT | Kind.BINARY:
            return string_decoder(type)
        case Kind.JSON:
            return lambda raw: normalize(raw.decode())
    return PARSERS[type.kind]

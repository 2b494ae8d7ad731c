"""CHECKSUM TABLE."""

from dataclasses import dataclass
from zlib import crc32

from noria.engine.admin.show import headings
from noria.engine.results import Result, ResultSet
from noria.engine.state import SessionState, run_command
from noria.errors import NO_SUCH_TABLE, SqlError
from noria.errors.schema import WRONG_OBJECT
from noria.schema import SqlView, Table, TableColumn
from noria.sql.names import TableName, quote_name
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.statements import parses
from noria.sql.statements import Command
from noria.values.rendering import text_renderer

_COLUMNS = headings("Table Checksum:int")


@dataclass(frozen=True, slots=True)
class Checksum(Command):
    names: tuple[TableName, ...]
    quick: bool
    """It asks for a checksum that is kept up to date, which InnoDB does not have either."""


@parses("CHECKSUM TABLE", "CHECKSUM TABLES")
def _parse(parser: Parser) -> Command:
    return Checksum(
        parser.separated(parser.table_name), parser.accept("QUICK", "EXTENDED") == "QUICK"
    )


@run_command.register
def _run(command: Checksum, session: SessionState) -> Result:
    rows = []
    for name in command.names:
        table = _find(session, name)
        checksum = None if table is None or command.quick else _checksum(session, table)
        rows.append((f"{name.database or session.settings.database}.{name.name}", checksum))
    return ResultSet(_COLUMNS, rows)


def _find(session: SessionState, name: TableName) -> Table | None:
    try:
        relation = session.find_relation(name, ("SELECT",))
    except SqlError as error:
        if error.code != NO_SUCH_TABLE.code:
            raise
        session.warn(error, "Error")
        return None
    if isinstance(relation, SqlView):
        session.warn(WRONG_OBJECT(relation.database, relation.name, "BASE TABLE"), "Error")
        return None
    return relation


def _checksum(session: SessionState, table: Table) -> int:
    """The sum of the rows' CRCs. It depends on neither their order nor the session's time zone."""
    values = ", ".join(map(_value_of, table.by_name.values()))
    name = f"{quote_name(table.database)}.{quote_name(table.name)}"
    result = session.query(f"SELECT {values} FROM {name}")
    assert isinstance(result, ResultSet)
    renderers = [text_renderer(column.type) for column in result.columns]
    total = 0
    for row in result.rows:
        texts = [None if v is None else render(v) for render, v in zip(renderers, row, strict=True)]
        total += crc32(ascii(texts).encode())
    return total % (1 << 32)


def _value_of(column: TableColumn) -> str:
    name = quote_name(column.name)
    return f"UNIX_TIMESTAMP({name})" if column.type.name == "timestamp" else name

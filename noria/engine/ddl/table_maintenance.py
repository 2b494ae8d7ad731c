"""ANALYZE, OPTIMIZE, CHECK and REPAIR TABLE."""

from collections.abc import Callable
from functools import partial

from noria.engine.catalog.relations import Name
from noria.engine.ddl.alter import rewrite
from noria.engine.ddl.change import SchemaChange, change_schema
from noria.engine.ddl.contents import scan
from noria.engine.ddl.temporary import change_temporary
from noria.engine.results import ResultSet
from noria.engine.state import SessionState
from noria.errors import NO_SUCH_TABLE
from noria.errors.schema import WRONG_OBJECT
from noria.schema import SqlView, Table
from noria.sql.commands.schema_syntax import MaintainTables
from noria.sql.names import TableName, quote_name
from noria.sql.statements import ResultColumn
from noria.values.types import Row, varchar

_NO_REPAIR = "The storage engine for the table doesn't support repair"
_COLUMNS = tuple(ResultColumn(name, varchar()) for name in ("Table", "Op", "Msg_type", "Msg_text"))


def maintain_tables(command: MaintainTables, session: SessionState) -> ResultSet:
    rows: list[Row] = []
    for name in command.names:
        run = change_temporary if session.temporary_table(name) else change_schema
        rows += run(session, partial(_maintain, command.operation, name))
    return ResultSet(_COLUMNS, rows)


def _maintain(operation: str, written: TableName, change: SchemaChange) -> list[Row]:
    name = change.locate(written, "SELECT", *(() if operation == "check" else ("INSERT",)))
    if operation == "repair" and isinstance(change.find(name), Table):
        return [(".".join(name), operation, "note", _NO_REPAIR)]
    problems = _problems(operation, name, change)
    messages = [("Error", problem) for problem in problems]
    messages.append(("status", "Operation failed" if problems else "OK"))
    return [(".".join(name), operation, *message) for message in messages]


def _problems(operation: str, name: Name, change: SchemaChange) -> list[str]:
    table = change.find(name)
    if table is None:
        return [NO_SUCH_TABLE(*name).message]
    if isinstance(table, SqlView):
        if operation != "check":
            return [WRONG_OBJECT(*name, "BASE TABLE").message]
        change.session.bind("SELECT * FROM " + ".".join(map(quote_name, name)))
        return []
    return _OPERATIONS[operation](change, table)


def _analyze(change: SchemaChange, table: Table) -> list[str]:
    """The one statistic, a table's row count, is always exact."""
    return []


def _optimize(change: SchemaChange, table: Table) -> list[str]:
    """A rewrite gives back the space of dropped columns."""
    change.lock([table])
    rewrite(change, table, table, None)
    return []


def _check(change: SchemaChange, table: Table) -> list[str]:
    """Every index must lead to as many whole rows as the table is known to have."""
    change.lock([table])
    expected, problems = change.store.row_count(table.id), []
    for index in (table.primary, *table.indexes):
        count = sum(1 for _ in scan(change, table, range(table.width), index))
        if count != expected:
            problems.append(f"Index '{index.name}' has {count} entries for {expected} rows")
    return problems


_OPERATIONS: dict[str, Callable[[SchemaChange, Table], list[str]]] = {
    "analyze": _analyze,
    "optimize": _optimize,
    "check": _check,
}

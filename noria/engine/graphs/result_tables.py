"""The table (`id`, `value`) that takes a vertex program's result, in one commit.

A commit does not pause, so a large one would hold up every client. Only a few changes are
therefore written as a transaction. For more, a new table is filled beside the old one and takes
its place, as when ALTER TABLE rewrites one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from noria.engine.ddl import contents
from noria.engine.ddl.change import SchemaChange, change_schema
from noria.engine.ddl.definition import revise
from noria.engine.ddl.draft import empty_table, with_new_ids
from noria.engine.state import SessionState
from noria.errors import NOT_SUPPORTED
from noria.errors.graphs import WRONG_RESULT_TABLE
from noria.schema import Table
from noria.sql.commands import parse_command
from noria.sql.commands.schema_syntax import CreateTable
from noria.sql.names import TableName, quote_name
from noria.values.keys import canonical, same_domain
from noria.values.types import Kind, Row, SqlType, Value

MOST_CHANGES = 20_000
"""So many take about 40 ms to commit."""
_ROWS_IN_A_STATEMENT = 250


class ResultTable:
    """Making one commits the open transaction, and finds what would refuse the result."""

    def __init__(self, session: SessionState, name: TableName, id: SqlType, value: SqlType) -> None:
        self._session, self._types = session, (id, value)
        if session.temporary_table(name):
            raise NOT_SUPPORTED("a graph algorithm's result in a temporary table")
        self._name = TableName(*SchemaChange(session).locate(name))
        self._quoted = ".".join(map(quote_name, filter(None, self._name)))
        self._definition = f"id {_declared(id)} PRIMARY KEY, value {_declared(value)} NOT NULL"
        self.query = f"SELECT id, value FROM {self._quoted} WHERE value IS NOT NULL"
        self.exists = change_schema(session, self._find) is not None

    def replace_rows(self, rows: Callable[[], Iterator[Row]]) -> int:
        """`rows` gives the new ones in the order of their ids. Returns how many were written."""
        return change_schema(self._session, partial(self._replace_rows, rows))

    def _replace_rows(self, rows: Callable[[], Iterator[Row]], change: SchemaChange) -> int:
        old = self._find(change)
        if old is None:
            sql = f"CREATE TABLE {self._quoted} ({self._definition})"
            command = parse_command(sql, change.settings)
            assert isinstance(command, CreateTable)
            empty = empty_table(change, *change.locate(self._name))
            new = revise(change, empty, command.elements, command.options).table
            return self._load(change, new, rows())
        change.lock([old])
        stored = contents.scan(change, old, [column.slot for column in old.columns])
        differences = _differences(stored, rows(), canonical(self._types[0]))
        needs_transaction = old.triggers or old.foreign_keys or change.children(old)
        most = None if needs_transaction else MOST_CHANGES + 1
        changes = list(islice(self._paced(differences), most))
        if len(changes) != most:
            self._commit(changes)
            return len(changes)
        change.remove(old)
        return self._load(change, with_new_ids(change, old), rows())

    def _find(self, change: SchemaChange) -> Table | None:
        name = change.locate(self._name, "INSERT")
        if change.find(name) is None:
            change.require("CREATE", *name)
            change.check_free(name)
            return None
        table = change.table(change.locate(self._name, "SELECT", "UPDATE", "DELETE"))
        # No other table will do, so that a slip in the name cannot empty one that matters.
        if (
            [column.name.lower() for column in table.columns] != ["id", "value"]
            or table.primary.slots != (table.columns[0].slot,)
            or not all(map(same_domain, [column.type for column in table.columns], self._types))
        ):
            raise WRONG_RESULT_TABLE(table.name, self._definition)
        return table

    def _load(self, change: SchemaChange, table: Table, rows: Iterable[Row]) -> int:
        change.begin_table(table)
        maker = contents.row_maker(change, table)
        fields = [maker.rules.field(column.slot) for column in table.columns]

        def converted(values: Row) -> list[Value]:
            row: list[Value] = [None] * table.width
            maker.fill(row, fields, values)
            return row

        return contents.load(change, maker, map(converted, rows), numbers=False)

    def _commit(self, changes: Sequence[Row]) -> None:
        query, transaction = self._session.query, self._session.transaction
        autocommit, transaction.autocommit = transaction.autocommit, False
        try:
            for start in range(0, len(changes), _ROWS_IN_A_STATEMENT):
                part = changes[start : start + _ROWS_IN_A_STATEMENT]
                if gone := [id for id, value in part if value is None]:
                    marks = ", ".join("?" * len(gone))
                    query(f"DELETE FROM {self._quoted} WHERE id IN ({marks})", *gone)
                if written := [row for row in part if row[1] is not None]:
                    query(
                        f"INSERT INTO {self._quoted} VALUES {', '.join(['(?, ?)'] * len(written))}"
                        " AS new ON DUPLICATE KEY UPDATE id = new.id, value = new.value",
                        *(value for row in written for value in row),
                    )
                self._session.tick()
            transaction.commit()
        finally:
            transaction.rollback()
            transaction.autocommit = autocommit

    def _paced(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            yield row
            self._session.tick()


def _differences(
    old: Iterator[Row], new: Iterator[Row], key: Callable[[Value], Value] | None
) -> Iterator[Row]:
    """The rows to write, and with a value of None those to delete. Both inputs are sorted."""
    key = key or (lambda id: id)
    stored = next(old, None)
    for row in new:
        while stored is not None and stored[0] != row[0] and key(stored[0]) < key(row[0]):
            yield stored[0], None
            stored = next(old, None)
        if stored != row:
            yield row
        if stored is not None and (stored[0] == row[0] or key(stored[0]) == key(row[0])):
            stored = next(old, None)
    while stored is not None:
        yield stored[0], None
        stored = next(old, None)


def _declared(type: SqlType) -> str:
    """A string is as long as a key can be, since later results may have longer ids."""
    match type.kind:
        case Kind.TEXT:
            return f"VARCHAR(768) COLLATE {type.collation}"
        case Kind.BINARY:
            return "VARBINARY(3072)"
    return type.name.upper() + " UNSIGNED" * type.unsigned

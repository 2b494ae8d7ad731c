"""LOAD DATA LOCAL INFILE: the client's file is inserted in batches, as one statement."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain, islice

from noria.engine.admin.session_values import session_value
from noria.engine.results import Done, Result
from noria.engine.scheduling import Replan
from noria.engine.state import SessionState, run_command
from noria.engine.transaction_commands import find_relation
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.delimited import DelimitedReader, Fields
from noria.engine.writes.insertion import Insertion, InsertPlan
from noria.engine.writes.rows import Formula, bind_formulas
from noria.errors import NOT_SUPPORTED, UNKNOWN_COLUMN
from noria.errors import writes as errors
from noria.errors.storage import DEFINITION_CHANGED
from noria.schema import Table, TableColumn
from noria.sql.commands.load_data import LoadData
from noria.sql.names import quote_name
from noria.sql.statements import ExpressionRows, Insert, SessionValue
from noria.values.collations import find_charset
from noria.values.expressions import Expr
from noria.values.types import Kind, Value

BATCH_ROWS = 1024
_UNDECODED = re.compile("[\udc80-\udcff]")


@run_command.register
def _load_data(command: LoadData, session: SessionState) -> Result:
    privileges = ("INSERT", "DELETE") if command.replace else ("INSERT",)
    table = find_relation(session, command.table, privileges)
    if not isinstance(table, Table) or table.virtual:
        raise errors.NOT_LOADABLE(table.name)
    return session.transaction.write((table,), Load(command, table, session).run)


class Load:
    def __init__(self, command: LoadData, table: Table, session: SessionState) -> None:
        if session.read_local_file is None:
            raise errors.LOCAL_FILES_DISABLED()
        self._command, self._session, self._open = command, session, session.read_local_file
        charset = command.charset or "binary"
        self._charset = find_charset("utf8mb4" if charset.lower() == "binary" else charset)
        destinations = _destinations(command, table)
        self._width = len(destinations)
        self._columns = {
            i: each for i, each in enumerate(destinations) if not isinstance(each, str)
        }
        self._variables = {i: each for i, each in enumerate(destinations) if isinstance(each, str)}
        self._binary = [
            position
            for position, column in self._columns.items()
            if column.type.kind in (Kind.BINARY, Kind.BIT)
        ]
        self._saw_undecoded = False
        slots = [column.slot for column in self._columns.values()]
        assigned, values = self._bind_assignments(table)
        # As in MySQL, LOCAL implies IGNORE, since the client cannot be stopped mid-file.
        self._plan = InsertPlan(
            table,
            [*slots, *assigned],
            session.shared.catalog,
            session.settings,
            ignore=command.ignore or not command.replace,
            replace=command.replace,
        )
        rules = self._plan.rules
        for slot in slots:
            rules.check_assignable(slot)
        self._fields = list(map(rules.field, slots))
        self._formulas: list[Formula] = list(map(rules.assignment, assigned, values))

    def run(self, workspace: Workspace) -> Done:
        session, plan = self._session, self._plan
        # The file can be read only once, so any wait for a whole table has to come first.
        for table in plan.keys.tables:
            workspace.enter(table, False)
        rows = self._rows()
        records = inserted = deleted = warnings = first_id = 0
        while batch := list(islice(rows, BATCH_ROWS)):
            insertion = Insertion(plan, session, (), self._build, batch)
            insertion.first_number = records + 1
            try:
                session.transaction.attempt(insertion.run)
            except Replan:
                # Starting again would take the rest of the file for all of it.
                raise DEFINITION_CHANGED() from None
            records += len(batch)
            inserted += insertion.inserted
            deleted += insertion.deleted
            warnings += insertion.warnings
            first_id = first_id or insertion.first_id
        session.last_insert_id = first_id or session.last_insert_id
        return Done(
            inserted + deleted,
            first_id,
            f"Records: {records}  Deleted: {deleted}  Skipped: {records - inserted}  "
            f"Warnings: {warnings}",
        )

    def _bind_assignments(self, table: Table) -> tuple[tuple[int, ...], tuple[Expr | None, ...]]:
        """SET means here what it does in an INSERT."""
        self._session_values: tuple[SessionValue, ...] = ()
        if not self._command.assignments:
            return (), ()
        self._session.variables.user.update(dict.fromkeys(self._variables.values(), ""))
        assignments = ", ".join(
            f"{quote_name(name)} = {text}" for name, text in self._command.assignments
        )
        bound = self._session.bind(
            f"INSERT INTO {quote_name(table.database)}.{quote_name(table.name)} SET {assignments}"
        )
        statement, self._session_values = bound.statement, bound.session_values
        if not isinstance(statement, Insert) or not isinstance(statement.source, ExpressionRows):
            raise NOT_SUPPORTED("a subquery in the SET clause of LOAD DATA")
        return statement.slots, statement.source.rows[0]

    def _text(self) -> Iterator[str]:
        """Bytes that are not text are carried along, for the sake of binary columns."""
        chunks = self._open(self._command.path)
        pieces = codecs.iterdecode(chunks, self._charset.codec, "surrogateescape")
        for piece in chain([next(pieces, "").removeprefix("\ufeff")], pieces):
            if not piece.isascii() and _UNDECODED.search(piece):
                self._saw_undecoded = True
            self._session.tick()
            yield piece

    def _rows(self) -> Iterator[Fields]:
        command, width = self._command, self._width
        is_first, header_is_unsplit = not command.ignore, False
        rows = DelimitedReader(command.format).rows(self._text(), command.skipped_lines)
        for number, fields in enumerate(rows, 1):
            if self._saw_undecoded and any(
                field and position not in self._binary and _UNDECODED.search(field)
                for position, field in enumerate(fields)
            ):
                raise errors.INVALID_FILE_TEXT(self._charset.name, number)
            if number <= command.skipped_lines:
                header_is_unsplit = len(fields) == 1
                continue
            if len(fields) <= 1 < width and all(field and field.isspace() for field in fields):
                continue
            if is_first and len(fields) < width and (len(fields) == 1 or header_is_unsplit):
                raise errors.UNSPLIT_ROW(number, width, command.format.field_end)
            is_first = False
            yield fields or [""]

    def _build(self, insertion: Insertion, row: list[Value], fields: Fields) -> None:
        values: list[Value] = fields.copy()
        for position in self._binary:
            if position < len(values) and values[position] is not None:
                values[position] = values[position].encode(self._charset.codec, "surrogateescape")
        if len(values) == self._width and not self._variables:
            insertion.fill(row, self._fields, values)
        else:
            self._distribute(insertion, row, values)
        if self._formulas:
            parameters = [session_value(self._session, each) for each in self._session_values]
            insertion.assign(row, bind_formulas(self._formulas, parameters))

    def _distribute(self, insertion: Insertion, row: list[Value], values: list[Value]) -> None:
        for position, name in self._variables.items():
            self._session.variables.user[name] = (
                values[position] if position < len(values) else None
            )
        given = [values[position] for position in self._columns if position < len(values)]
        insertion.fill(row, self._fields, given)
        for column in islice(self._columns.values(), len(given), None):
            insertion.tolerate(errors.TOO_FEW_FIELDS(insertion.number))
            row[column.slot] = insertion.default(column, row)
        # A terminator after the last field is not a field.
        if values[self._width :] not in ([], [""]):
            insertion.tolerate(errors.TOO_MANY_FIELDS(insertion.number))


def _destinations(command: LoadData, table: Table) -> list[TableColumn | str]:
    """For each field, its column or the name of its user variable."""
    if not command.destinations:
        return [column for column in table.by_name.values() if not column.invisible]
    destinations: list[TableColumn | str] = []
    for name, is_variable in command.destinations:
        column = name.lower() if is_variable else table.by_name.get(name.lower())
        if column is None:
            raise UNKNOWN_COLUMN(name, "field list")
        if not is_variable and column in destinations:
            raise errors.COLUMN_LISTED_TWICE(name)
        destinations.append(column)
    return destinations

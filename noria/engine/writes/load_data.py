"""LOAD DATA LOCAL INFILE: the client's file is inserted in batches, as one statement."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

from noria.engine.admin.session_values import session_value
from noria.engine.results import Done, Result
from noria.engine.scheduling import Replan
from noria.engine.state import SessionState, run_command
from noria.engine.transactions.workspace import Workspace
from noria.engine.writes.assignments import Assignments
from noria.engine.writes.batches import BatchInsertion, suits_batches
from noria.engine.writes.delimited import DelimitedReader, Fields
from noria.engine.writes.insertion import Insertion, InsertPlan
from noria.engine.writes.misreadings import as_it_reads
from noria.errors import NOT_SUPPORTED, UNKNOWN_COLUMN, SqlError
from noria.errors import writes as errors
from noria.errors.queries import COLUMN_TWICE
from noria.errors.storage import DEFINITION_CHANGED
from noria.schema import Table, TableColumn
from noria.sql.commands.load_data import LoadData
from noria.sql.names import quote_name
from noria.sql.statements import Assignment, ExpressionRows, Insert, SessionValue
from noria.values.text.collations import find_charset
from noria.values.types import Kind, Value

BATCH_ROWS = 1024
_UNDECODED = re.compile("[\udc80-\udcff]")


@run_command.register
def _load_data(command: LoadData, session: SessionState) -> Result:
    privileges = ("INSERT", "DELETE") if command.replace else ("INSERT",)
    table = session.find_relation(command.table, privileges)
    if not isinstance(table, Table) or table.virtual:
        raise errors.NOT_LOADABLE(table.name)
    transaction = session.transaction
    return transaction.enclose(
        partial(transaction.write, (table,), Load(command, table, session).run)
    )


class Load:
    def __init__(self, command: LoadData, table: Table, session: SessionState) -> None:
        if not session.client.sends_files:
            raise errors.LOCAL_FILES_DISABLED()
        self._command, self._session, self._open = command, session, session.client.read_file
        charset = command.charset or session.variables.get("character_set_database") or "binary"
        self._charset = find_charset("utf8mb4" if charset.lower() == "binary" else charset)
        if self._charset.min_bytes > 1:
            raise NOT_SUPPORTED(f"loading a file that is in {self._charset.name}")
        destinations = _destinations(command, table)
        self._width = len(destinations)
        self._columns = {
            i: each for i, each in enumerate(destinations) if not isinstance(each, str)
        }
        self._variables = {i: each for i, each in enumerate(destinations) if isinstance(each, str)}
        self._names = [f"@{each}" if isinstance(each, str) else each.name for each in destinations]
        self._binary = [
            position
            for position, column in self._columns.items()
            if column.type.kind in (Kind.BINARY, Kind.BIT)
        ]
        if (command.charset or "").lower() == "binary":
            self._binary += self._variables
        self._saw_undecoded = False
        self._first_width = 0
        """The number of fields in the first row."""
        # In MySQL, LOCAL implies IGNORE. In strict mode that is kept only for duplicates.
        self._ignore = command.ignore or not (command.replace or session.settings.strict)
        self._is_strict = session.settings.strict and not self._ignore
        session.begin_writing(self._ignore)
        slots = [column.slot for column in self._columns.values()]
        assignments = self._bind_assignments(table)
        self._plan = InsertPlan(
            table,
            [*slots, *[assignment.slot for assignment in assignments]],
            session.shared,
            session.settings,
            ignore=self._ignore,
            replace=command.replace,
            reads_row=bool(assignments),
            skips_duplicates=True,
        )
        rules = self._plan.rules
        for slot in slots:
            rules.check_assignable(slot)
        self._fields = list(map(rules.field, slots))
        if self._is_strict:
            self._fields = list(map(as_it_reads, self._fields, self._columns.values()))
        self._assignments = Assignments(assignments, rules, session.shared)

    def run(self, workspace: Workspace) -> Done:
        session, plan = self._session, self._plan
        # The file can be read only once, so any wait for a whole table has to come first.
        for table in plan.keys.tables:
            workspace.enter(table, False)
        kind: Callable[..., Insertion] = Insertion
        if suits_batches(plan) and not (self._command.assignments or self._variables):
            kind = partial(BatchInsertion, None, {})
        rows = self._rows()
        records = inserted = deleted = first_id = 0
        while batch := list(islice(rows, BATCH_ROWS)):
            lines, items = zip(*batch, strict=True)
            insertion = kind(plan, session, (), self._build, items)
            insertion.first_number = records + 1
            try:
                session.transaction.attempt(partial(_run_batch, insertion, lines))
            except Replan:
                # Starting again would take the rest of the file for all of it.
                raise DEFINITION_CHANGED() from None
            records += len(batch)
            inserted += insertion.inserted
            deleted += insertion.deleted
            first_id = first_id or insertion.first_id
        session.last_insert_id = first_id or session.last_insert_id
        return Done(
            inserted + deleted,
            first_id,
            f"Records: {records}  Deleted: {deleted}  Skipped: {records - inserted}  "
            f"Warnings: {len(session.warnings)}",
        )

    def _bind_assignments(self, table: Table) -> list[Assignment]:
        """SET means here what it does in an INSERT."""
        self._session_values: tuple[SessionValue, ...] = ()
        if not self._command.assignments:
            return []
        for position, name in self._variables.items():  # which gives each its type
            self._session.variables.user[name] = b"" if position in self._binary else ""
        assignments = ", ".join(
            f"{quote_name(name)} = {text}" for name, text in self._command.assignments
        )
        name = f"{quote_name(table.database)}.{quote_name(table.name)}"
        bound = self._session.bind(f"INSERT {'IGNORE' * self._ignore} {name} SET {assignments}")
        statement, self._session_values = bound.statement, bound.session_values
        assert isinstance(statement, Insert) and isinstance(statement.source, ExpressionRows)
        if len(bound.tables) > 1:
            raise NOT_SUPPORTED("a subquery in the SET clause of LOAD DATA")
        return list(map(Assignment, statement.slots, statement.source.rows[0]))

    def _text(self) -> Iterator[str]:
        """Bytes that are not text are carried along, for the sake of binary columns."""
        chunks = self._open(self._command.path)
        pieces = codecs.iterdecode(chunks, self._charset.codec, "surrogateescape")
        mark = "" if 0 in self._binary and not self._command.skipped_lines else "\ufeff"
        for piece in chain([next(pieces, "").removeprefix(mark)], pieces):
            if not piece.isascii() and _UNDECODED.search(piece):
                self._saw_undecoded = True
            self._session.tick()
            yield piece

    def _rows(self) -> Iterator[tuple[int, Fields]]:
        """Each with its line."""
        command, width = self._command, self._width
        # Where a row is one string, an empty line is the empty string.
        keeps_empty = width == 1 and all(
            column.type.kind in (Kind.TEXT, Kind.BINARY) for column in self._columns.values()
        )
        header_is_unsplit = False
        reader = DelimitedReader(command.format, self._binary)
        rows = reader.rows(self._text(), command.skipped_lines)
        for number, (line, fields) in enumerate(rows, 1):
            if self._saw_undecoded and any(
                field and position not in self._binary and _UNDECODED.search(field)
                for position, field in enumerate(fields)
            ):
                raise errors.INVALID_FILE_TEXT(self._charset.name, line)
            if number <= command.skipped_lines:
                header_is_unsplit = len(fields) == 1
                self._check_order(line, fields)
                continue
            if len(fields) <= 1 and not keeps_empty and all(f and f.isspace() for f in fields):
                continue
            if not self._first_width:
                self._first_width = len(fields)
                is_unsplit = len(fields) == 1 or header_is_unsplit
                if width > max(len(fields), 1) and is_unsplit and not command.ignore:
                    raise errors.UNSPLIT_ROW(line, width, command.format.field_end)
            yield line, fields or [""]

    def _check_order(self, line: int, header: Fields) -> None:
        """Fields go by position, so a header in another order shows that they would be swapped."""
        if self._is_strict and not self._command.destinations:
            headings = [(field or "").strip().lower() for field in header]
            names = [name.lower() for name in self._names]
            if headings != names and sorted(headings) == sorted(names):
                raise errors.OTHER_COLUMN_ORDER(line, ", ".join(headings))

    def _build(self, insertion: Insertion, row: list[Value], fields: Fields) -> None:
        if len(fields) != self._width:
            self._check_width(insertion, fields)
        values: list[Value] = fields.copy()
        for position in self._binary:
            if position < len(values) and values[position] is not None:
                values[position] = values[position].encode(self._charset.codec, "surrogateescape")
        if len(values) == self._width and not self._variables:
            insertion.fill(row, self._fields, values)
        else:
            self._distribute(insertion, row, values)
        if self._command.assignments:
            parameters = [session_value(self._session, each) for each in self._session_values]
            insertion.assign(row, self._assignments.bind(insertion, parameters))

    def _distribute(self, insertion: Insertion, row: list[Value], values: list[Value]) -> None:
        for position, name in self._variables.items():
            self._session.variables.user[name] = (
                values[position] if position < len(values) else None
            )
        given = [values[position] for position in self._columns if position < len(values)]
        insertion.fill(row, self._fields, given)
        for column in islice(self._columns.values(), len(given), None):
            row[column.slot] = insertion.default(column, row)

    def _check_width(self, insertion: Insertion, fields: Fields) -> None:
        number, extra = insertion.number, fields[self._width :]
        for name in self._names[len(fields) :]:
            insertion.tolerate(errors.TOO_FEW_FIELDS(number, name))
        # Terminators after the last field do no harm, unless only some rows have them: there a
        # field may have been split in two, and have pushed an empty one past the end.
        if extra and (len(fields) != self._first_width or any(field != "" for field in extra)):
            insertion.tolerate(errors.TOO_MANY_FIELDS(number, self._names[-1]))


def _run_batch(insertion: Insertion, lines: Sequence[int], workspace: Workspace) -> None:
    try:
        insertion.run(workspace)
    except SqlError as error:
        line = lines[insertion.number - insertion.first_number]
        message = f"{error.message} (line {line} of the file)"
        raise SqlError(error.code, error.sqlstate, message) from None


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
            raise COLUMN_TWICE(name)
        destinations.append(column)
    return destinations

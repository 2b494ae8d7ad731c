"""Entering and leaving a stored program: its frame, its variables, its settings and its rights."""

from dataclasses import dataclass, replace
from operator import attrgetter
from weakref import WeakKeyDictionary

from noria.engine.admin.session_values import session_value
from noria.engine.ddl.column_definitions import define_column
from noria.engine.frames import NestedFrame
from noria.engine.state import SessionState
from noria.engine.variables.locals import Declarations, Locals
from noria.engine.variables.scopes import find_variable
from noria.errors import UNKNOWN_COLUMN, SqlError
from noria.errors import programs as errors
from noria.schema import Routine, StoredProgram, Table, TableColumn, Trigger
from noria.sql.commands.program_body import BodyParser
from noria.sql.commands.program_syntax import Body, RowField
from noria.sql.commands.schema_syntax import ColumnDefinition
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_whole
from noria.sql.statements import SessionValue
from noria.values import types
from noria.values.settings import Settings, changed_settings
from noria.values.types import SqlType

MAX_DEPTH = 256
_NOW = SessionValue("now")
_OWN_SETTINGS = "database", "sql_mode", "collation", "client_charset"
"""A program has its own, and its caller's come back when it ends."""
_own_settings = attrgetter(*_OWN_SETTINGS)


@dataclass(frozen=True, slots=True)
class Program:
    """What is worked out once for a definition."""

    body: Body
    declarations: Declarations
    columns: tuple[TableColumn, ...]
    """Those of a trigger's `body.fields`."""


_PROGRAMS: WeakKeyDictionary[StoredProgram, Program] = WeakKeyDictionary()


def variable_type(definition: ColumnDefinition, collation: str, session: SessionState) -> SqlType:
    return define_column(replace(definition, name="variable"), 0, collation, session).type


def program_of(
    definition: Routine | Trigger, session: SessionState, table: Table | None = None
) -> Program:
    if (known := _PROGRAMS.get(definition)) is not None:
        return known
    parameters = definition.parameters if isinstance(definition, Routine) else ()
    timing = definition.timing if isinstance(definition, Trigger) else ""
    body = parse_whole(
        Source.of_text(definition.body, Settings(sql_mode=definition.sql_mode)),
        lambda parser: BodyParser(
            parser, definition.kind, [each.name for each in parameters], timing
        ).parse(),
    )
    for name in sorted(body.system_variables):
        find_variable(name)
    columns = tuple(_column(table, field) for field in body.fields) if table else ()
    variables = [(each.name, each.type) for each in parameters]
    variables += [(column.name, replace(column.type, nullable=True)) for column in columns]
    for each in body.declared:
        type = variable_type(each, definition.database_collation, session) if each else types.NULL
        variables.append((each.name if each else "", type))
    if isinstance(definition, Routine) and definition.returns is not None:
        variables.append((definition.name, definition.returns))
    declarations = Declarations([name for name, _ in variables], [type for _, type in variables])
    program = _PROGRAMS[definition] = Program(body, declarations, columns)
    return program


def _column(table: Table, field: RowField) -> TableColumn:
    if field.column not in table.by_name:
        raise UNKNOWN_COLUMN(field.column, field.row)
    return table.by_name[field.column]


class Activation:
    """A context in which the session is inside a program. It gives the program's frame.

    A function or a trigger is a substatement: it is part of the statement that set it off, and
    shares that statement's transaction and clock.
    """

    def __init__(
        self,
        session: SessionState,
        definition: Routine | Trigger,
        locals: Locals,
        database: str,
        account: str,
    ) -> None:
        self._session, self._definition, self._locals = session, definition, locals
        self._database, self._account = database, account
        self._is_substatement = definition.kind != "PROCEDURE"

    def __enter__(self) -> NestedFrame:
        session, definition = self._session, self._definition
        self._check_depth()
        session.tick()
        if self._is_substatement:
            now = session_value(session, _NOW)
            self._before = session.previous, session.last_insert_id
            session.transaction.enter_substatement()
        self._settings = _own_settings(session.settings)
        session.invokers.append(session.account)
        # Its text need not be one that the client's character set can spell.
        own = self._database, definition.sql_mode, definition.collation, "utf8mb4"
        self._switch(self._account, own)
        frame = self._frame = session.push_frame(session.running, self._locals)
        frame.program, frame.handling = definition, None
        if self._is_substatement:
            frame.is_substatement, frame.now = True, now
        return frame

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        session = self._session
        session.pop_frame(self._frame)
        last = session.previous
        self._switch(session.invokers.pop(), self._settings)
        if self._is_substatement:
            session.transaction.leave_substatement()
            session.previous, session.last_insert_id = self._before
            if isinstance(error, SqlError) and not isinstance(error, errors.ProgramError):
                raise errors.ProgramError(error.code, error.sqlstate, error.message) from None
        else:
            session.frame.rows_found = last.rows_found

    def _check_depth(self) -> None:
        session, definition = self._session, self._definition
        if len(session.invokers) >= MAX_DEPTH:
            raise errors.NESTED_TOO_DEEP(MAX_DEPTH)
        if session.invokers and (runs := sum(f.program is definition for f in session.frames())):
            if self._is_substatement:
                raise errors.RECURSIVE_FUNCTION()
            if runs > (limit := session.variables.get("max_sp_recursion_depth")):
                raise errors.RECURSION_LIMIT(limit, definition.name)

    def _switch(self, account: str, values: tuple[object, ...]) -> None:
        session = self._session
        if account != session.account or values != _own_settings(session.settings):
            session.account = account
            changes = zip(_OWN_SETTINGS, values, strict=True)
            session.change_settings(changed_settings(session.settings, *changes))

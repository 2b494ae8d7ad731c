"""A local table for the upstream's CREATE TABLE."""

from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.definition import revise
from noria.engine.ddl.draft import empty_table
from noria.engine.state import SessionState
from noria.engine.writes.foreign_keys import restricts
from noria.errors import SqlError
from noria.schema import Table
from noria.sql.commands import parse_command
from noria.sql.commands import schema_syntax as syntax


def define(session: SessionState, database: str, text: str) -> Table:
    """Constraints are the upstream's to enforce. Only foreign keys that change rows are kept.

    Raises ValueError, with the reason, if Noria cannot hold the table.
    """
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

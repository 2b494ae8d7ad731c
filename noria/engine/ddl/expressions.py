"""Add and drop checks, and decide which expressions a table's definition may hold."""

from collections.abc import Sequence
from dataclasses import replace

from noria.engine.ddl.column_definitions import has_default_expression
from noria.engine.ddl.draft import Draft
from noria.engine.ddl.names import (
    CHECK_INFIX,
    checked_constraint_name,
    constraint_name,
)
from noria.errors import UNKNOWN_COLUMN, SqlError
from noria.errors import schema as errors
from noria.errors.values import NO_SUCH_FUNCTION
from noria.schema import Check, Table, TableColumn
from noria.sql.binder import bind_row_expression
from noria.sql.commands.schema_syntax import CheckDefinition, Clause, SetEnforcement
from noria.sql.stored_text import columns_in
from noria.values.expressions import Call, Column, walk
from noria.values.functions import is_volatile
from noria.values.settings import Settings


def find_check(draft: Draft, name: str) -> Check:
    for check in draft.checks:
        if check.name.lower() == name.lower():
            return check
    raise errors.UNKNOWN_CHECK(name)


def change_checks(draft: Draft, clauses: Sequence[Clause]) -> set[str]:
    """Returns the names of the checks that the existing rows have yet to pass."""
    names, untried = {column.name.lower() for column in draft.columns}, set()
    for clause in clauses:
        if isinstance(clause, CheckDefinition):
            taken = [check.name for check in draft.checks]
            name = clause.name or constraint_name(draft.original.name, CHECK_INFIX, taken)
            checked_constraint_name(name)
            condition = clause.condition
            if clause.column and (columns_in(condition) & names) - {clause.column.lower()}:
                raise errors.CHECK_OF_OTHER_COLUMN(name)
            draft.checks.append(Check(name, condition, clause.enforced))
            untried.add(name)
        elif isinstance(clause, SetEnforcement):
            check = find_check(draft, clause.name)
            draft.checks[draft.checks.index(check)] = replace(check, enforced=clause.enforced)
            untried.add(check.name)
    return untried & {check.name for check in draft.checks if check.enforced}


class Dependencies:
    """What an expression's value depends on. `refusal` is raised if it calls a stored function."""

    def __init__(self, text: str, table: Table, refusal: SqlError) -> None:
        try:
            expression, session_values = bind_row_expression(text, table, Settings(table.database))
        except SqlError as error:
            if error.code != NO_SUCH_FUNCTION.code:
                raise
            message = f"{refusal.message.rstrip('.')}: it calls one that is not built in"
            raise SqlError(refusal.code, refusal.sqlstate, message) from None
        self.expression = expression
        parts = list(walk(expression))
        self.columns = [table.by_slot[part.id] for part in parts if isinstance(part, Column)]
        self.sources = {value.source for value in session_values}
        self.volatile = any(isinstance(part, Call) and is_volatile(part.function) for part in parts)

    @property
    def deterministic(self) -> bool:
        return not self.sources and not self.volatile

    @property
    def uses_counter(self) -> bool:
        return any(column.auto_increment for column in self.columns)


def check_expressions(table: Table) -> None:
    for position, column in enumerate(table.columns):
        if column.generated is not None:
            found = Dependencies(column.generated, table, errors.GENERATED_FUNCTION(column.name))
            _check_generated(column, found, table, position)
        elif column.default and has_default_expression(column):
            found = Dependencies(column.default, table, errors.DEFAULT_STORED_FUNCTION(column.name))
            _check_default(column, found, table, position)
    for check in table.checks:
        try:
            found = Dependencies(check.condition, table, errors.CHECK_FUNCTION(check.name))
        except SqlError as error:
            if error.code == UNKNOWN_COLUMN.code:
                raise errors.CHECK_UNKNOWN_COLUMN(check.name, error.message) from None
            raise
        if not found.deterministic:
            raise errors.CHECK_FUNCTION(check.name)
        if found.uses_counter:
            raise errors.CHECK_AUTO_INCREMENT(check.name)


def _check_generated(column: TableColumn, found: Dependencies, table: Table, position: int) -> None:
    if not found.deterministic:
        raise errors.GENERATED_FUNCTION(column.name)
    if found.uses_counter:
        raise errors.GENERATED_AUTO_INCREMENT(column.name)
    if any(used.generated and used in table.columns[position:] for used in found.columns):
        raise errors.GENERATED_FORWARD()


def _check_default(column: TableColumn, found: Dependencies, table: Table, position: int) -> None:
    if found.sources - {"now", "function"}:
        raise errors.DEFAULT_FUNCTION(column.name)
    if found.uses_counter:
        raise errors.DEFAULT_AUTO_INCREMENT(column.name)
    for used in found.columns:
        if (used.generated or has_default_expression(used)) and used in table.columns[position:]:
            raise errors.DEFAULT_FORWARD(column.name)

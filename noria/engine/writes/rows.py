"""Making a row that its table accepts: coercion, NOT NULL, defaults, generated columns, CHECK.

    maker = RowMaker(RowRules(table, session.settings), session)
    row[column.slot] = maker.default(column)
    stored = maker.finish(row)

Keys are checked elsewhere, since they need other rows: see `keys` and `editor`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from noria.engine.admin.session_values import session_value
from noria.engine.state import SessionState
from noria.errors import ErrorKind, SqlError
from noria.errors import writes as errors
from noria.errors.partitions import NO_PARTITION_FOR_VALUE
from noria.errors.queries import GENERATED_COLUMN_SET, NO_DEFAULT
from noria.errors.values import DATA_TOO_LONG, DATA_TRUNCATED
from noria.schema import Table, TableColumn
from noria.sql.binder import bind_row_expression
from noria.sql.partitions import in_any_partition
from noria.sql.statements import SessionValue
from noria.values.coercion.conversions import DATES
from noria.values.coercion.storing import Adjusted, storer
from noria.values.compiler import compile_value
from noria.values.declarations import implicit_default
from noria.values.expressions import Constant, Expr, Parameter, rewrite
from noria.values.rendering import sql_literal
from noria.values.settings import DEFAULT_SQL_MODE, Settings
from noria.values.temporal.modes import TEMPORAL_MODES
from noria.values.types import Kind, Parameters, Row, SqlType, Value

Compute: TypeAlias = Callable[[Any], Value]
"""From a row, which may be a list that is still being built, to a value."""

Compiled: TypeAlias = Callable[[Parameters], Compute]

Field: TypeAlias = tuple[int, Callable[[Value, int], Value], bool]
"""Where a value goes, how it is coerced, and whether NULL is refused."""


_MODES_OF_WARNINGS = frozenset({"ERROR_FOR_DIVISION_BY_ZERO"})


class Formula(NamedTuple):
    """An expression, and the column that it is stored in. With no expression it is DEFAULT."""

    field: Field
    compiled: Compiled | None = None
    expression: Expr | None = None


class RowCheck(NamedTuple):
    """Its expression gives NULL for a row that passes, and otherwise the error's argument."""

    error: ErrorKind
    compiled: Compiled
    expression: Expr


BoundFormula: TypeAlias = tuple[Field, Compute | None]


def bind_formulas(formulas: Iterable[Formula], parameters: Parameters) -> list[BoundFormula]:
    return [(field, compiled and compiled(parameters)) for field, compiled, _ in formulas]


class RowRules:
    """A table's expressions, compiled for sessions with these settings."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings, self.strict = table, settings, settings.strict
        self.session_values: list[SessionValue] = []
        self._fields: dict[tuple[int, SqlType | None], Field] = {}
        self._defaults: dict[int, Formula] = {}
        self.generated = [
            self._formula(column, self._bind(column.generated, column.indexed))
            for column in table.columns
            if column.generated is not None
        ]
        self.checks = [
            self._check(errors.CHECK_VIOLATED, check.condition, sql_literal(check.name))
            for check in table.checks
            if check.enforced
        ]
        if (partitioning := table.partitioning) and not partitioning.is_hashed:
            shown = (
                f"IFNULL({partitioning.expression}, 'NULL')"
                if partitioning.expression
                else "'from column_list'"
            )
            condition = in_any_partition(partitioning)
            self.checks.append(self._check(NO_PARTITION_FOR_VALUE, condition, shown, in_utc=True))

    def field(self, slot: int, source: SqlType | None = None) -> Field:
        field = self._fields.get((slot, source))
        if field is None:
            column = self.table.by_slot[slot]
            store = storer(column.type, column.name, self.settings, source)
            field = self._fields[slot, source] = (slot, store, not column.type.nullable)
        return field

    def assignment(self, slot: int, value: Expr | None) -> Formula:
        """What a statement says to store. Bind it to the statement's parameters."""
        column = self.table.by_slot[slot]
        if value is None:
            return Formula(self.field(slot))
        self.check_assignable(slot)
        return self._formula(column, value)

    def check_assignable(self, slot: int) -> None:
        column = self.table.by_slot[slot]
        if column.generated is not None:
            raise GENERATED_COLUMN_SET(column.name, self.table.name)

    def default(self, column: TableColumn) -> Formula:
        """Of a column that declares one. Bind it with `RowMaker.bind`."""
        if column.slot not in self._defaults:
            text = column.default_in(self.settings.time_zone) or "NULL"
            formula = self._formula(column, self._bind(text))
            if column.type.kind in DATES and isinstance(formula.expression, Constant):
                store = storer(column.type, column.name, self.settings.allowing_any_date())
                formula = formula._replace(field=(column.slot, store, not column.type.nullable))
            self._defaults[column.slot] = formula
        return self._defaults[column.slot]

    def starting_row(
        self, given: Iterable[int], is_read: bool = False
    ) -> tuple[list[Value], list[Formula]]:
        """The constant defaults, and formulas for the other slots that are not given.

        If the row `is_read` by the statement's expressions, as in `VALUES (hits + 1)`, the given
        slots have their defaults too, and a NOT NULL column with none reads as 0 or ''.
        """
        row: list[Value] = [None] * self.table.width
        formulas = []
        given = set(given)
        for column in self.table.columns:
            slot = column.slot
            if slot in given and not is_read:
                continue
            if not column.type.nullable and not _fills_itself(column):
                row[slot] = implicit_default(column.type)
            elif column.auto_increment and "NO_AUTO_VALUE_ON_ZERO" not in self.settings.sql_mode:
                row[slot] = 0
            if column.default is not None:
                expression = (formula := self.default(column)).expression
                if isinstance(expression, Constant) and expression.value is not None:
                    row[slot] = formula.field[1](expression.value, 1)
                elif slot not in given:
                    formulas.append(formula)
            elif slot not in given and not column.type.nullable and not _fills_itself(column):
                formulas.append(self.assignment(slot, None))
        return row, formulas

    def timestamps(self, assigned: Iterable[int]) -> list[Formula]:
        """ON UPDATE CURRENT_TIMESTAMP, for the columns that a statement does not set itself."""
        assigned = set(assigned)
        return [
            self._formula(column, self._bind(f"CURRENT_TIMESTAMP({column.type.scale})"))
            for column in self.table.columns
            if column.on_update_now and column.slot not in assigned
        ]

    def _formula(self, column: TableColumn, expression: Expr) -> Formula:
        field = self.field(column.slot, expression.type)
        # Most cells of a long VALUES list are of these two kinds, and need no code made for them.
        match expression:
            case Parameter(index):
                return Formula(field, lambda parameters: lambda row: parameters[index], expression)
            case Constant(value):
                return Formula(field, lambda parameters: lambda row: value, expression)
        return Formula(field, compile_value(expression), expression)

    def _check(
        self, error: ErrorKind, condition: str, shown: str, in_utc: bool = False
    ) -> RowCheck:
        violation = self._bind(f"IF(NOT ({condition}), {shown}, NULL)", in_utc)
        return RowCheck(error, compile_value(violation), violation)

    def _bind(self, text: str, is_indexed: bool = False) -> Expr:
        """An indexed expression reads dates by the defaults, so that all writers give one key."""
        # The catalog's text is read the same way whatever the session's SQL mode is.
        modes, zone = self.settings.sql_mode, self.settings.time_zone
        of_dates = (DEFAULT_SQL_MODE if is_indexed else modes) & TEMPORAL_MODES
        settings = Settings(self.table.database, (modes & _MODES_OF_WARNINGS) | of_dates)
        if not is_indexed:
            settings = replace(settings, time_zone=zone)
        expression, wanted = bind_row_expression(text, self.table, settings)
        self.session_values += [value for value in wanted if value not in self.session_values]

        def renumber(part: Expr) -> Expr | None:
            if isinstance(part, Parameter):
                return Parameter(self.session_values.index(wanted[part.index]), part.type)
            return None

        return rewrite(expression, renumber)


def _fills_itself(column: TableColumn) -> bool:
    return column.auto_increment or column.row_id or column.generated is not None


class RowMaker:
    """The rules at work in one statement. `number` is the row that messages name."""

    __slots__ = (
        "_checks",
        "_generated",
        "_parameters",
        "adjusts_nulls",
        "has_checks",
        "lenient",
        "number",
        "postponed",
        "rules",
        "session",
        "warnings",
    )
    numbers_rows = True
    """NULL for the AUTO_INCREMENT column asks for the next id."""

    def __init__(self, rules: RowRules, session: SessionState, ignore: bool = False) -> None:
        self.rules, self.session = rules, session
        self.lenient = self.adjusts_nulls = ignore or not rules.strict
        """A value that does not fit is adjusted, with a warning."""
        self.postponed: dict[int, tuple[SqlError, bool]] | None = None
        """If triggers may yet fill in a row's NULLs: what `settle_nulls` is to do about each."""
        self.number = 1
        self.warnings = 0
        self._parameters: list[Value] = []
        self._generated = self.bind(rules.generated) if rules.generated else ()
        self._checks: Sequence[tuple[ErrorKind, Compute]] = ()
        self.has_checks = bool(rules.checks)
        if rules.checks:
            values = self._session_values()
            self._checks = [(check.error, check.compiled(values)) for check in rules.checks]

    def bind(self, formulas: Iterable[Formula]) -> list[BoundFormula]:
        """Bind formulas that come from the table's definition."""
        return bind_formulas(formulas, self._session_values())

    def fill(self, row: list[Value], fields: Iterable[Field], values: Iterable[Value]) -> None:
        for field, value in zip(fields, values):  # noqa: B905 - `strict` would slow each row
            row[field[0]] = self.stored(field, value)

    def stored(self, field: Field, value: Value) -> Value:
        slot, store, required = field
        if value is None:
            return self.instead_of_null(slot) if required else None
        try:
            return store(value, self.number)
        except Adjusted as adjusted:
            if self.lenient and adjusted.code == DATA_TOO_LONG.code:
                self.warn(DATA_TRUNCATED(self.rules.table.by_slot[slot].name, self.number))
            else:
                self.tolerate(adjusted.warning if self.lenient else adjusted)
            return adjusted.value

    def assign(
        self, row: list[Value], formulas: Iterable[BoundFormula], inputs: list[Value] | None = None
    ) -> None:
        """Each formula reads the row as those before left it, or else `inputs`."""
        for field, compute in formulas:
            if compute is None:
                row[field[0]] = self.default(self.rules.table.by_slot[field[0]], row)
            else:
                row[field[0]] = self.stored(field, compute(inputs or row))

    def default(self, column: TableColumn, row: Sequence[Value] = ()) -> Value:
        """The stored value of DEFAULT. An expression may read the row's other columns."""
        if column.default is not None:
            made = list(row) or [None] * self.rules.table.width
            self.assign(made, self.bind([self.rules.default(column)]))
            return made[column.slot]
        if column.type.nullable or _fills_itself(column):
            return None
        if column.type.kind is Kind.ENUM:
            return column.type.members[0]
        return self._implicit_default(column, self.no_default(column), self.lenient)

    def no_default(self, column: TableColumn) -> SqlError:
        return NO_DEFAULT(column.name)

    def generate(self, row: list[Value]) -> None:
        self.assign(row, self._generated)

    def check(self, row: Any) -> None:
        for error, violation in self._checks:
            if (shown := violation(row)) is not None:
                raise error(shown)

    def finish(self, row: list[Value]) -> Row:
        """Compute the generated columns, and enforce the CHECK constraints."""
        if self._generated:
            self.generate(row)
        stored = tuple(row)
        if self.has_checks:
            self.check(stored)
        return stored

    def tolerate(self, error: SqlError) -> None:
        if not self.lenient:
            raise error
        self.warn(error)

    def warn(self, error: SqlError) -> None:
        self.warnings += 1
        self.session.warn(error)

    def instead_of_null(self, slot: int) -> Value:
        column = self.rules.table.by_slot[slot]
        if column.auto_increment and self.numbers_rows:
            return None
        return self._implicit_default(
            column, errors.NULL_IN_COLUMN(column.name), self.adjusts_nulls
        )

    def settle_nulls(self, row: list[Value]) -> None:
        postponed, self.postponed = self.postponed or {}, None
        try:
            for column in self.rules.table.columns:
                slot = column.slot
                if row[slot] is None and slot in postponed:
                    row[slot] = self._implicit_default(column, *postponed[slot])
                elif row[slot] is None and not (column.type.nullable or column.row_id):
                    row[slot] = None if column.generated else self.instead_of_null(slot)
            if self._generated:
                self.generate(row)
        finally:
            self.postponed = {}

    def _implicit_default(self, column: TableColumn, error: SqlError, allowed: bool) -> Value:
        if self.postponed is not None:
            self.postponed[column.slot] = error, allowed
            return None
        if not allowed or column.type.is_geometry:
            raise error
        self.warn(error)
        return "" if column.type.kind is Kind.ENUM else implicit_default(column.type)

    def _session_values(self) -> list[Value]:
        for wanted in self.rules.session_values[len(self._parameters) :]:
            self._parameters.append(session_value(self.session, wanted))
        return self._parameters

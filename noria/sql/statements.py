"""Bound statements: what a template's text means, with its literals as parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, TypeAlias

from noria.errors import SqlError
from noria.schema import Routine, Table, routine_name
from noria.sql.plan import Plan
from noria.values.compiler import Compiled
from noria.values.evaluation import apart
from noria.values.expressions import Column, Expr, Ordering
from noria.values.rendering import sql_literal
from noria.values.types import Parameters, SqlType, Value

MAX_NAME = 256
"""Of a result's column."""


@dataclass(frozen=True, slots=True)
class ResultColumn:
    name: str
    type: SqlType
    database: str = ""
    table_alias: str = ""
    table: str = ""
    column: str = ""
    primary: bool = False
    unique: bool = False
    indexed: bool = False
    auto_increment: bool = False


@dataclass(frozen=True, slots=True)
class Query:
    """`outputs` and the expressions of `order` are columns of the plan."""

    plan: Plan
    outputs: tuple[Column, ...]
    order: tuple[Ordering, ...] = ()
    count: Expr | None = None
    offset: Expr | None = None


@dataclass(frozen=True, slots=True)
class Locking:
    exclusive: bool
    tables: frozenset[int]
    """The ids of the tables whose rows are locked."""
    nowait: bool = False
    skip_locked: bool = False


@dataclass(frozen=True, slots=True)
class Select:
    query: Query
    columns: tuple[ResultColumn, ...]
    locking: Locking | None = None
    into: tuple[str | int, ...] = ()
    """The names of the user variables of SELECT ... INTO, and the slots of the local ones."""
    counts_all_rows: bool = False
    """It has SQL_CALC_FOUND_ROWS, and a LIMIT."""
    max_execution_time: int | None = None
    varying_names: tuple[tuple[int, tuple[str | int, ...]], ...] = ()
    """The columns that are named by a text with parameters in it, each with its pieces."""
    uncut: Query | None = None
    """What SQL_CALC_FOUND_ROWS counts in place of `query`, if that has its LIMIT inside."""
    _lately_named: dict[tuple[str, ...], tuple[ResultColumn, ...]] = field(
        default_factory=dict, compare=False
    )

    def columns_for(self, parameters: Parameters) -> tuple[ResultColumn, ...]:
        if not self.varying_names:
            return self.columns
        names = tuple(
            "".join([p if isinstance(p, str) else sql_literal(parameters[p]) for p in pieces])
            for _, pieces in self.varying_names
        )
        if names not in self._lately_named:
            columns = list(self.columns)
            for (position, _), name in zip(self.varying_names, names, strict=True):
                columns[position] = replace(columns[position], name=name[:MAX_NAME])
            self._lately_named.clear()
            self._lately_named[names] = tuple(columns)
        return self._lately_named[names]


@dataclass(frozen=True, slots=True)
class Assignment:
    """`value` None is DEFAULT. It may hold a subquery, and is not yet coerced to its column."""

    slot: int
    value: Expr | None


@dataclass(frozen=True, slots=True)
class LiteralRows:
    """VALUES of literals, however many: one parameter holds the list of rows."""

    parameter: int
    expressions: tuple[tuple[int, bytes, Expr | None], ...] = ()
    """Each `RowExpression` in them: its position in a row, its text, and what it stores."""


@dataclass(frozen=True, slots=True)
class ExpressionRows:
    """None is DEFAULT. Column ids are the slots of the row being built."""

    rows: tuple[tuple[Expr | None, ...], ...]


@dataclass(frozen=True, slots=True)
class WrittenView:
    """The view that a write goes through. Column ids are as in the write's assignments."""

    name: str
    """With its database."""
    check: Expr | None = None
    """What WITH CHECK OPTION asks of each row that is written."""
    condition: Expr | None = None
    """For REPLACE, which may delete only the rows that the view shows."""


@dataclass(frozen=True, slots=True)
class Insert:
    table: Table
    slots: tuple[int, ...]
    source: LiteralRows | ExpressionRows | Query
    """A query's first outputs go to `slots`; any others are there for `on_duplicate`."""
    on_duplicate: tuple[Assignment, ...] = ()
    """Column ids are positions in: the existing row, the refused row, the query's outputs."""
    replace: bool = False
    ignore: bool = False
    view: WrittenView | None = None


@dataclass(frozen=True, slots=True)
class WriteTarget:
    """A table to change. Its whole stored row starts at `offset` in the query's outputs."""

    table: Table
    offset: int
    assignments: tuple[Assignment, ...] = ()
    """Column ids are positions in the query's outputs. Each sees those assigned before it."""
    view: WrittenView | None = None


@dataclass(frozen=True, slots=True)
class Update:
    query: Query
    targets: tuple[WriteTarget, ...]
    ignore: bool = False


@dataclass(frozen=True, slots=True)
class Delete:
    query: Query
    targets: tuple[WriteTarget, ...]
    ignore: bool = False


class Command:
    """Any other statement. It is syntax alone: its names are resolved when it runs."""

    __slots__ = ()

    reusable: ClassVar[bool] = False
    """Sent so often, in the same words, that its parse is worth keeping."""


Statement: TypeAlias = Select | Insert | Update | Delete | Command


def written_tables(statement: Statement) -> list[Table]:
    if isinstance(statement, Update | Delete):
        return [target.table for target in statement.targets]
    return [statement.table] if isinstance(statement, Insert) else []


@dataclass(frozen=True, slots=True)
class SessionValue:
    """A parameter that the session supplies, after the statement's own.

    `source` is `now` (a naive datetime in UTC), `user_variable`, `system_variable` (`name` may
    begin `global.` or `session.`), `function` (`name` is DATABASE, USER, CURRENT_USER,
    CONNECTION_ID, LAST_INSERT_ID, FOUND_ROWS or ROW_COUNT), `table` (the rows of a table of
    information_schema) or `session` (the session itself, for functions that act on it). In a
    stored program it can also be `local_variable`, or `count_variable` for one that is a LIMIT.
    """

    source: str
    name: str = ""
    slot: int = 0


@dataclass(frozen=True, slots=True)
class RequiredPrivilege:
    """A right that a statement needs. Behind a view, it is the view's definer who needs it."""

    privilege: str
    database: str
    table: str
    definer: str | None = None


def routine_privilege(privilege: str, kind: str, database: str, name: str) -> RequiredPrivilege:
    return RequiredPrivilege(privilege, database, routine_name(kind, name))


@dataclass(frozen=True, slots=True)
class StoredCall:
    """The option of a call of a stored function."""

    routine: Routine
    argument_types: tuple[SqlType, ...]
    invoker: str | None
    """The definer of the view that makes the call, if one does."""


@dataclass(frozen=True, slots=True)
class Switch:
    """A test of literals alone, whose outcome the binder has built into the plan."""

    test: Expr
    compiled: Compiled[object] = field(compare=False)

    def outcome(self, literals: Parameters) -> bool | None:
        try:
            with apart(is_strict=True):
                return bool(self.compiled(literals)(()))
        except SqlError:
            return None  # the plan keeps the test, and raises or warns if a row reaches it


@dataclass(frozen=True, slots=True)
class LiteralCheck:
    """A conversion of one literal, or of each in a list, that may refuse the statement."""

    index: int
    convert: Callable[[Value], object]
    is_strict: bool
    in_planning: bool = False

    def run(self, literals: Parameters) -> None:
        literal = literals[self.index]
        with apart(self.is_strict):
            for value in literal if type(literal) is tuple else (literal,):
                if value is not None:
                    self.convert(value)


@dataclass(frozen=True, slots=True)
class Bound:
    statement: Statement
    text: str
    """The statement with `?` for every literal: it shows none of the user's values."""
    tables: tuple[Table, ...] = ()
    names: frozenset[tuple[str, str]] = frozenset()
    """Every (database, name) that was resolved, those of views too."""
    needs: tuple[RequiredPrivilege, ...] = ()
    session_values: tuple[SessionValue, ...] = ()
    volatile: bool = False
    """Equal parameters and tables may give another result, as with RAND() or SLEEP()."""
    switches: tuple[Switch, ...] = ()
    checks: tuple[LiteralCheck, ...] = ()
    calls_functions: bool = False
    """It calls a stored function, which may read and write any table."""
    builtins: frozenset[str] = frozenset()
    """The names of the built-in scalar functions that it calls, those in its views too."""
    searches_text: bool = False
    """It has MATCH."""

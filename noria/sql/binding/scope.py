"""Query blocks, and how a name is looked up in them."""

import enum
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from noria.errors import UNKNOWN_COLUMN
from noria.errors.queries import AMBIGUOUS_COLUMN, SELECTS_TOO_DEEP
from noria.schema import SqlView, Table, TableColumn
from noria.sql.binding.context import BindingContext
from noria.sql.binding.trees import is_repeatable
from noria.sql.plan import ONE_ROW, Limit, Plan
from noria.sql.statements import Query, SessionValue
from noria.values.expressions import (
    AggregateCall,
    Column,
    Constant,
    Expr,
    Ordering,
    WindowCall,
    new_column,
)
from noria.values.functions import call
from noria.values.settings import Settings
from noria.values.types import BIGINT

MAX_NESTING = 64
_PADS = "PAD_CHAR_TO_FULL_LENGTH"


@dataclass(slots=True, eq=False)
class ScopeColumn:
    """A column as SQL sees it: of a table in FROM, or of a query's result."""

    name: str
    column: Column
    label: str = ""
    database: str = ""
    table: Table | None = None
    definition: TableColumn | None = None
    stored: bool = False
    """Read straight from `table`, and not through a query."""

    @property
    def full_name(self) -> str:
        return ".".join(filter(None, (self.database, self.label, self.name)))

    @property
    def visible(self) -> bool:
        return not (self.stored and self.definition and self.definition.invisible)


@dataclass(slots=True)
class BoundView:
    """What a write needs to know of a view in FROM."""

    definition: SqlView
    plan: Plan
    block: "Block | None"
    """Its SELECT, if that neither merges nor limits rows."""
    definer: str | None
    """Whose rights it reads and writes with. None is the session's."""
    is_updatable: bool | None = None
    """Worked out once, by the first write to ask."""


@dataclass(slots=True)
class Relation:
    """One table, view or derived table in FROM."""

    label: str
    database: str
    fields: list[ScopeColumn]
    table: Table | None = None
    row: dict[int, Column] = field(default_factory=dict)
    """A table's columns by slot, with the row id."""
    order: tuple[Ordering, ...] = ()
    view: BoundView | None = None

    def is_named(self, qualifier: Sequence[str]) -> bool:
        """Case matters, except in information_schema."""
        own = [self.database, self.label][-len(qualifier) :]
        if self.table is not None and self.table.virtual:
            return list(map(str.lower, own)) == list(map(str.lower, qualifier))
        return own == list(qualifier)


@dataclass(slots=True)
class Input:
    """Joined relations. `fields` is what bare names and `*` see: USING hides some."""

    plan: Plan
    relations: list[Relation]
    fields: list[ScopeColumn]

    def find(self, name: Sequence[str]) -> list[ScopeColumn]:
        fields = self.fields if len(name) == 1 else self.qualified(name[:-1])
        key = name[-1].lower()
        return [field for field in fields if field.name.lower() == key]

    def relation_of(self, field: ScopeColumn) -> Relation:
        return next(relation for relation in self.relations if field in relation.fields)

    def qualified(self, qualifier: Sequence[str]) -> list[ScopeColumn]:
        return [
            field
            for relation in self.relations
            if relation.is_named(qualifier)
            for field in relation.fields
        ]


NO_INPUT = Input(ONE_ROW, [], [])


@dataclass(slots=True)
class BoundSelect:
    """A bound query. Its plan has the fields' columns and the order's, and maybe others."""

    plan: Plan
    fields: list[ScopeColumn]
    order: tuple[Ordering, ...] = ()
    count: Expr | None = None
    offset: Expr | None = None
    input: Input = field(default_factory=lambda: NO_INPUT)
    """The block's FROM, if the plan still has its columns."""
    uncut: Query | None = None
    """If the plan has the LIMIT inside it: the rows before that, and the LIMIT as written."""
    summarizes: bool = False
    """It has aggregates or windows."""
    merges: bool = False
    """As a derived table, MySQL would merge it into the outer query and ignore its ORDER BY."""
    block: "Block | None" = None
    """Set if each row of the result is one row of the block's FROM."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple([field.column for field in self.fields])

    def limited(self) -> Plan:
        if self.count is None:
            return self.plan
        return Limit(self.plan, self.order, self.count, self.offset)


@dataclass(frozen=True, slots=True)
class Environment:
    """Where a query stands. The two functions let the binder's parts recur without a cycle."""

    context: BindingContext
    settings: Settings
    bind_query: "Callable[[exp.Expr, Environment, bool], BoundSelect]"
    """The flag says whether the result's names matter."""
    bind_expression: "Callable[[exp.Expr, Block], Expr]"
    outer: "Block | None" = None
    common_tables: "Mapping[str, Callable[[Environment], BoundSelect]]" = field(
        default_factory=dict
    )
    definer: str | None = None
    views: tuple[tuple[str, str], ...] = ()
    depth: int = 0
    derived: bool = False

    def nested(self, outer: "Block | None", derived: bool = False) -> "Environment":
        if self.depth >= MAX_NESTING:
            raise SELECTS_TOO_DEEP()
        return Environment(
            self.context,
            self.settings,
            self.bind_query,
            self.bind_expression,
            outer,
            self.common_tables,
            self.definer,
            self.views,
            self.depth + 1,
            self.derived or derived,
        )


class Clause(enum.Enum):
    """The values are what MySQL's messages call them."""

    FROM = "from clause"
    ON = "on clause"
    WHERE = "where clause"
    SELECT = "field list"
    VALUES = "field list "
    GROUP = "group statement"
    HAVING = "having clause"
    ORDER = "order clause"

    def __str__(self) -> str:
        return self.value.strip()


SUMMARY_CLAUSES = (Clause.SELECT, Clause.HAVING, Clause.ORDER)


@dataclass(slots=True)
class Item:
    """Of the select list."""

    name: str
    expression: Expr
    origin: ScopeColumn | None = None


@dataclass(slots=True)
class WindowUse:
    partition: tuple[Expr, ...]
    order: tuple[Ordering, ...]
    call: WindowCall
    result: Column


class Block:
    """One SELECT, while it is being bound.

    Aggregates and windows stand in expressions as their result columns, and are listed here.
    """

    def __init__(self, environment: Environment, input: Input = NO_INPUT) -> None:
        environment.context.count_block()
        self.environment, self.input = environment, input
        self.context, self.settings = environment.context, environment.settings
        self.clause = Clause.FROM
        self.conditions: list[Expr] = []
        """Those of ON and WHERE."""
        self.has_outer_join = False
        self.items: list[Item] = []
        self.group_fields: list[ScopeColumn] = []
        self.aggregates: dict[AggregateCall, Column] = {}
        self.groupings: dict[Column, tuple[Expr, ...]] = {}
        self.windows: list[WindowUse] = []
        self.named_windows: dict[str, exp.Expr] = {}
        self.deferred: dict[Column, Expr] = {}
        """Columns to be computed once, just before their first use."""
        self.computes_deferred = False
        self.unchecked: set[Column] = set()
        """The deferred columns of ANY_VALUE()."""
        self.relevances: dict[int, Column] = {}
        """Of the searches that WHERE joins, by the id of their MATCH node."""
        self.matches: dict[Hashable, Column] = {}
        """The deferred columns of the other searches, so that equal ones are one column."""
        self.refused_row = NO_INPUT
        """For VALUES() in ON DUPLICATE KEY UPDATE."""
        self.in_aggregate = False
        self.pins_literals = False
        self.reads_columns = False

    def bind(self, node: exp.Expr) -> Expr:
        return self.environment.bind_expression(node, self)

    def call(self, name: str, *arguments: Expr) -> Expr:
        checks, known = self.context.checks, len(self.context.checks)
        result = call(name, arguments, self.settings)
        if self.clause not in (Clause.WHERE, Clause.ON):  # MySQL plans only its conditions
            checks[known:] = [check for check in checks[known:] if not check.in_planning]
        return result

    def defer(self, expression: Expr) -> Column:
        column = new_column(expression.type)
        self.deferred[column] = expression
        return column

    def read(self, field: ScopeColumn) -> Expr:
        self.reads_columns = True
        if field.stored and field.column.type.name == "timestamp":
            return self.call("FROM UTC", field.column)
        type = field.column.type
        if field.stored and type.name == "char" and _PADS in self.settings.sql_mode:
            space = Constant(" ", type)
            return self.call("RPAD", field.column, Constant(type.length, BIGINT), space)
        return field.column

    def use(self, item: Item) -> Expr:
        if not is_repeatable(item.expression):
            item.expression = self.defer(item.expression)
        self.context.count_repeat(item.expression)
        return item.expression

    def field(self, name: Sequence[str]) -> ScopeColumn:
        """A column of this block's own tables."""
        found = self.input.find(name)
        if len(found) > 1:
            raise AMBIGUOUS_COLUMN(".".join(name), self.clause)
        if not found:
            raise UNKNOWN_COLUMN(".".join(name), self.clause)
        return found[0]

    def item(self, name: Sequence[str]) -> Item | None:
        key = name[-1].lower()
        found = [item for item in self.items if len(name) == 1 and item.name.lower() == key]
        if any(item.expression != found[0].expression for item in found[1:]):
            # Only columns are ambiguous to MySQL: it takes the first computed item of the name.
            found = [item for item in found if item.origin is None]
            if not found:
                raise AMBIGUOUS_COLUMN(name[-1], self.clause)
        return found[0] if found else None

    def local_variable(self, name: Sequence[str]) -> Expr | None:
        """In a stored program, a variable hides any column of its name."""
        context = self.context
        if context.scope is None or self.environment.views:
            return None
        if (slot := context.scope.slots.get(".".join(name).lower())) is None:
            return None
        wanted = SessionValue("local_variable", slot=slot)
        return self.in_time_zone(context.session_parameter(wanted, context.variable_type(wanted)))

    def in_time_zone(self, stored: Expr) -> Expr:
        return self.call("FROM UTC", stored) if stored.type.name == "timestamp" else stored

    def resolve(self, name: Sequence[str]) -> Expr:
        if (variable := self.local_variable(name)) is not None:
            return variable
        block: Block | None = self
        while block is not None:
            if (found := block._look_up(name, self)) is not None:
                return found
            block = block.environment.outer
        raise UNKNOWN_COLUMN(".".join(name), self.clause)

    def _look_up(self, name: Sequence[str], asker: "Block") -> Expr | None:
        fields, clause = self.input.find(name), self.clause
        if clause is Clause.HAVING and not (self.in_aggregate or asker.in_aggregate):
            found = self._look_up_in_having(name, fields)
            if found is not None or asker is self:
                return found
        if len(fields) == 1:
            return self.read(fields[0])
        sees_aliases = clause in (Clause.GROUP, Clause.HAVING, Clause.ORDER) or (
            clause is Clause.SELECT and asker is not self
        )
        if sees_aliases and (item := self.item(name)):
            return self.use(item)
        if fields:
            raise AMBIGUOUS_COLUMN(".".join(name), asker.clause)
        return None

    def _look_up_in_having(self, name: Sequence[str], fields: list[ScopeColumn]) -> Expr | None:
        """HAVING sees only what is grouped by or selected, and prefers the former."""
        found = [field for field in fields if field in self.group_fields]
        if not found and (item := self.item(name)):
            return self.use(item)
        found = found or [
            field for field in fields if any(item.origin is field for item in self.items)
        ]
        if len(found) > 1:
            raise AMBIGUOUS_COLUMN(".".join(name), self.clause)
        return self.read(found[0]) if found else None


def table_relation(table: Table, label: str, row: dict[int, Column]) -> Relation:
    database = table.database
    fields = [
        ScopeColumn(column.name, row[column.slot], label, database, table, column, stored=True)
        for column in table.by_name.values()
    ]
    return Relation(label, database, fields, table, row)


def row_input(table: Table) -> Input:
    """One row of a table, whose column ids are its slots."""
    row = {column.slot: Column(column.slot, column.type) for column in table.columns}
    relation = table_relation(table, table.name, row)
    return Input(ONE_ROW, [relation], relation.fields)

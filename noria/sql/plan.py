"""The resolved relational plan of a query.

Every column has an id of its own, and each node's `columns` are its output. An expression may
name a column of an enclosing query, or of the left side of a join that it is on the right of:
that is all there is to correlation and LATERAL. DISTINCT, RIGHT JOIN, INTERSECT, EXCEPT and ROLLUP
are spelled with the nodes here. Nodes have no slots, so that what is worked out about one can be
kept on it.
"""

import enum
from dataclasses import dataclass
from functools import cached_property
from sys import maxsize
from typing import Any, TypeAlias

from noria.schema import Index, Table
from noria.values.expressions import AggregateCall, Column, Constant, Expr, Ordering, WindowCall
from noria.values.types import BIGINT, SqlType, Value

ALL_ROWS = Constant(maxsize, BIGINT)
"""The count of a `Limit` that only sorts."""
NO_OFFSET = Constant(0, BIGINT)


@dataclass(frozen=True)
class Scan:
    table: Table
    columns: tuple[Column, ...]
    slots: tuple[int, ...]
    label: str = ""
    """The alias, for locking clauses and EXPLAIN."""


@dataclass(frozen=True)
class Values:
    columns: tuple[Column, ...]
    rows: tuple[tuple[Expr, ...], ...]


@dataclass(frozen=True)
class Filter:
    input: "Plan"
    predicate: Expr

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.input.columns


@dataclass(frozen=True)
class Project:
    """A column that is its own expression passes through."""

    input: "Plan"
    columns: tuple[Column, ...]
    expressions: tuple[Expr, ...]


@dataclass(frozen=True)
class Join:
    left: "Plan"
    right: "Plan"
    conditions: tuple[Expr, ...] = ()
    outer: bool = False
    """Keep the left rows that have no match."""
    padding: tuple[tuple[Column, Value], ...] = ()
    """The right columns that such rows get a value other than NULL in, as a count gets 0."""

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return self.left.columns + self.right.columns


@dataclass(frozen=True)
class Aggregate:
    """With no groups it gives exactly one row. With no calls it is DISTINCT."""

    input: "Plan"
    groups: tuple[Column, ...]
    results: tuple[Column, ...] = ()
    calls: tuple[AggregateCall, ...] = ()
    ties: tuple[Ordering, ...] = ()
    """Set by the planner: says which row is first, for a group that has both 'Ann' and 'ann'."""

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.groups + self.results


@dataclass(frozen=True)
class Window:
    input: "Plan"
    partition: tuple[Column, ...]
    order: tuple[Ordering, ...]
    results: tuple[Column, ...]
    calls: tuple[WindowCall, ...]
    ties: tuple[Ordering, ...] = ()
    """Set by the planner: orders peers, which stay peers."""

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return self.input.columns + self.results


@dataclass(frozen=True)
class Limit:
    """The first rows of each partition. `count` and `offset` are constants or parameters."""

    input: "Plan"
    order: tuple[Ordering, ...]
    count: Expr
    offset: Expr | None = None
    partition: tuple[Column, ...] = ()
    optional: bool = False
    """The query asks for no order, so rows that are too many to hold pass as they come."""

    @property
    def keeps_all_rows(self) -> bool:
        return isinstance(self.count, Constant) and self.count.value >= maxsize and not self.offset

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.input.columns


@dataclass(frozen=True)
class UnionAll:
    """The inputs' columns match `columns` by position, and are already cast to their types."""

    inputs: tuple["Plan", ...]
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Recursive:
    """The seed's rows, then the step's over the rows last added, until it adds none.

    Both match `columns` by position and type.
    """

    name: int
    seed: "Plan"
    step: "Plan"
    columns: tuple[Column, ...]
    distinct: bool
    max_depth: int
    max_rows: Expr | None = None
    numbered: bool = False
    """Each round is sorted by the last column, which then becomes the row's number."""


@dataclass(frozen=True)
class Frontier:
    """In the step of the `Recursive` with this name: the rows last added."""

    name: int
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Materialized:
    """An input that would differ if it ran again. Those of one name have the same rows."""

    name: int
    input: "Plan"

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.input.columns


@dataclass(frozen=True)
class Generate:
    """A table function such as JSON_TABLE: the expression's value is a tuple of rows."""

    expression: Expr
    columns: tuple[Column, ...]
    slots: tuple[int, ...] | None = None
    """If given, the value is instead a reader of the change log, and these are read from it."""


class SearchMode(enum.Enum):
    NATURAL = "natural language"
    EXPANDED = "query expansion"
    BOOLEAN = "boolean mode"


@dataclass(frozen=True)
class TextSearch:
    """The primary key of each row that a FULLTEXT index finds, and then its relevance."""

    table: Table
    index: Index
    text: Expr
    mode: SearchMode
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class External:
    """Set by the planner: rows that a node of the dataflow graph gives."""

    source: Any
    columns: tuple[Column, ...]


Plan: TypeAlias = (
    Scan
    | Values
    | Filter
    | Project
    | Join
    | Aggregate
    | Window
    | Limit
    | UnionAll
    | Recursive
    | Frontier
    | Materialized
    | Generate
    | TextSearch
    | External
)

ONE_ROW = Values((), ((),))


class SubqueryKind(enum.Enum):
    SCALAR = "scalar"
    """`expression` over the plan's only row: NULL if there is none, an error if several."""
    EXISTS = "exists"
    ANY = "any"
    """The OR of `expression` over the plan's rows. IN is ANY of `=`; ALL is NOT ANY of NOT."""


@dataclass(frozen=True, slots=True, eq=False)
class Subquery(Expr):
    """Stands only in a Filter's predicate, a Project's expressions and a Join's conditions.

    `expression` may name the plan's columns and outer ones.
    """

    kind: SubqueryKind
    plan: Plan
    expression: Expr | None
    type: SqlType

"""What the parser gives for queries and writes, beside sqlglot's nodes.

Those nodes cannot be subclassed, so what they have no place for is in extra arguments:

| SQL | Node |
|---|---|
| `t.a`, `t.*` | `Column(parts=("t", "a"))`, `Star(qualifier=("t",))` |
| a literal, or a list of them after IN | `Placeholder(this=Literal)` |
| `DATE '2024-01-31'` | `Literal(this=text, kind="DATE", or_text=...)` |
| `@a`, `@@global.a` | `Parameter(this="a")`, `SessionParameter(this="global.a")` |
| `DEFAULT`, as a value to store | `Var` |
| any call, aggregates too | `Anonymous(this=NAME, expressions, options, distinct, order)` |
| `CAST`, `CONVERT(a, type)`, `BINARY a` | `Cast(this, to=TypeName)` |
| `MATCH (a, b) AGAINST (text)` | `MatchAgainst(this=text, expressions, mode=SearchMode)` |
| `(a, b)`, `ROW(a, b)` | `Tuple` |
| a query block | `Select(..., options, locks, source)` |

A call's `options` are the keywords among its arguments: a unit, a side, a separator. Columns and
the items of a select list have `meta["span"]`: where they start and end in the source.
"""

from dataclasses import dataclass, field
from typing import Literal as OneOf
from typing import TypeAlias

from sqlglot import exp

from noria.sql.parsing.source import Literal

Name: TypeAlias = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LocalCount:
    """A stored program's variable, as the number after LIMIT or OFFSET."""

    slot: int


@dataclass(frozen=True, slots=True)
class TypeName:
    name: str
    arguments: tuple[int | str, ...] = ()
    unsigned: bool = False
    charset: str | None = None
    collation: str | None = None


@dataclass(frozen=True, slots=True)
class JsonColumn:
    """A fallback is ("NULL",), ("ERROR",) or ("DEFAULT", text)."""

    kind: OneOf["path", "exists", "ordinality", "nested"]
    name: str = ""
    type: TypeName | None = None
    path: str = "$"
    on_empty: tuple[str, ...] = ("NULL",)
    on_error: tuple[str, ...] = ("NULL",)
    nested: tuple["JsonColumn", ...] = ()


@dataclass(frozen=True, slots=True)
class LockClause:
    exclusive: bool
    tables: tuple[str, ...] = ()
    nowait: bool = False
    skip_locked: bool = False


@dataclass(slots=True)
class SelectSyntax:
    query: exp.Expr
    into: tuple[str | int, ...] = ()
    max_execution_time: int | None = None


@dataclass(slots=True)
class InsertSyntax:
    table: Name
    replace: bool
    ignore: bool
    columns: list[Name] | None = None
    rows: Literal | list[list[exp.Expr]] | exp.Expr = field(default_factory=list)
    alias: str | None = None
    alias_columns: list[str] | None = None
    on_duplicate: list[tuple[Name, exp.Expr]] = field(default_factory=list)


@dataclass(slots=True)
class UpdateSyntax:
    select: exp.Expr
    """Its items are the values for `columns`."""
    columns: list[Name]
    ignore: bool


@dataclass(slots=True)
class DeleteSyntax:
    select: exp.Expr
    targets: list[Name]
    """Empty in the single-table form."""
    ignore: bool


Syntax: TypeAlias = SelectSyntax | InsertSyntax | UpdateSyntax | DeleteSyntax

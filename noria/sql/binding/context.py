"""What is gathered while one statement is bound."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from noria.errors.queries import TOO_COMPLEX
from noria.schema import Relations, SqlView, Table
from noria.sql.parsing.parser import MAX_BLOCKS
from noria.sql.parsing.source import Scope
from noria.sql.parsing.syntax import LockClause
from noria.sql.statements import LiteralCheck, RequiredPrivilege, SessionValue, Switch
from noria.values.expressions import Expr, Parameter, walk
from noria.values.types import Parameters, SqlType

MAX_REPEATED_PARTS = 200_000
"""Some operands are written out for each use, which nesting would make exponential."""
MAX_AGGREGATES = 2048
MAX_EXPRESSION_DEPTH = 1024
MAX_DECLARED = 1024
"""The common tables of a WITH, or the windows of a WINDOW. Each may name those before it."""
MAX_EXPANSION = 100_000
"""The operands that may be bound, beyond one for each character. Four columns count as one."""


@dataclass(slots=True)
class BindingContext:
    relations: Relations
    literals: Parameters
    """The values of those that are parameters."""
    variable_type: Callable[[SessionValue], SqlType]
    verb: str = "SELECT"
    """What the statement does to the first table that it names."""
    tables: dict[int, Table] = field(default_factory=dict)
    names: set[tuple[str, str]] = field(default_factory=set)
    needs: list[RequiredPrivilege] = field(default_factory=list)
    session_values: dict[SessionValue, Parameter] = field(default_factory=dict)
    assigned_variables: set[str] = field(default_factory=set)
    variable_types: dict[str, list[SqlType]] = field(default_factory=dict)
    """Of the values that each user variable may hold while the statement runs."""
    carried: dict[str, SqlType] = field(default_factory=dict)
    """The user variables that an earlier binding found to be both read and assigned."""
    locks: list[tuple[LockClause, list[int]]] = field(default_factory=list)
    subquery_tables: dict[int, set[str]] = field(default_factory=dict)
    """With their labels, those that a subquery reads with no derived table between."""
    parsed_views: dict[tuple[str, str], exp.Expr] = field(default_factory=dict)
    varying_names: dict[int, tuple[str | int, ...]] = field(default_factory=dict)
    unqualified: dict[tuple[int, int], tuple[str, str]] = field(default_factory=dict)
    """The full names of the tables that were written without their database, by their spans."""
    stars: dict[tuple[int, int], list[tuple[str, ...]]] | None = None
    """If they are wanted, the columns that each `*` of the outermost blocks stands for."""
    switches: list[Switch] = field(default_factory=list)
    checks: list[LiteralCheck] = field(default_factory=list)
    exact_literals: bool = False
    """Literals are typed by their values. A template is for many, and has wide types instead."""
    scope: Scope | None = None
    stored_function_calls: int = 0
    builtins: set[str] = field(default_factory=set)
    volatile_calls: int = 0
    searches_text: bool = False
    counts_all_rows: bool = False
    blocks: int = 0
    repeated_parts: int = 0
    depth: int = 0
    spare_parts: int = MAX_EXPANSION

    def session_parameter(self, value: SessionValue, type: SqlType) -> Parameter:
        index = len(self.literals) + len(self.session_values)
        return self.session_values.setdefault(value, Parameter(index, type))

    def require(self, privilege: str, relation: Table | SqlView, definer: str | None) -> None:
        """A session may do anything to its temporary tables."""
        if not (isinstance(relation, Table) and relation.temporary):
            self.needs.append(
                RequiredPrivilege(privilege, relation.database, relation.name, definer)
            )

    def count_block(self) -> None:
        self.blocks += 1
        if self.blocks > MAX_BLOCKS:
            raise TOO_COMPLEX(MAX_BLOCKS, "query blocks")

    def count_parts(self, count: int) -> None:
        self.spare_parts -= count
        if self.spare_parts < 0:
            raise TOO_COMPLEX(MAX_EXPANSION, "operands")

    def count_repeat(self, expression: Expr) -> None:
        self.repeated_parts += sum(1 for _ in walk(expression)) - 1
        if self.repeated_parts > MAX_REPEATED_PARTS:
            raise TOO_COMPLEX(MAX_REPEATED_PARTS, "operands")

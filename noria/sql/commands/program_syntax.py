"""The body of a trigger or a stored routine, as a tree. Its variables are numbered slots.

Queries, writes and expressions stay as text. Each is bound when it first runs, since the tables
that it names need not exist before then.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from noria.sql.commands.schema_syntax import ColumnDefinition
from noria.sql.parsing.source import Scope
from noria.sql.statements import Command

Target: TypeAlias = str | int
"""The name of a user variable, or the slot of a local one."""

ConditionKey: TypeAlias = str | int
"""An error's code, a SQLSTATE, or one of SQLEXCEPTION, SQLWARNING and NOT FOUND."""


@dataclass(frozen=True, slots=True, eq=False)
class Expression:
    text: str
    scope: Scope


@dataclass(frozen=True, slots=True, eq=False)
class Sql:
    """Any statement that could also stand alone."""

    text: str
    scope: Scope | None
    command: Command | None = None


@dataclass(frozen=True, slots=True)
class Assign:
    """SET, and DECLARE of variables. With no value they become NULL."""

    targets: tuple[Target, ...]
    value: Expression | None


@dataclass(frozen=True, slots=True)
class Handler:
    exits: bool
    body: Step


@dataclass(frozen=True, slots=True)
class Compound:
    """BEGIN ... END, or a plain list of statements."""

    steps: tuple[Step, ...]
    label: int = 0
    declarations: tuple[Assign, ...] = ()
    cursors: tuple[Sql, ...] = ()
    handlers: Mapping[ConditionKey, Handler] | None = None


@dataclass(frozen=True, slots=True)
class Branch:
    """IF and CASE."""

    choices: tuple[tuple[Expression, Step], ...]
    otherwise: Step | None
    """None is an error, as in a CASE with no ELSE."""
    subject: tuple[int, Expression] | None = None
    """The value after CASE, and the slot in which the conditions find it."""


@dataclass(frozen=True, slots=True)
class Loop:
    label: int
    body: Step
    only_while: Expression | None
    until: Expression | None


@dataclass(frozen=True, slots=True)
class Jump:
    """LEAVE, or ITERATE."""

    label: int
    repeats: bool = False


@dataclass(frozen=True, slots=True)
class Return:
    value: Expression


@dataclass(frozen=True, slots=True)
class OpenCursor:
    cursor: Sql


@dataclass(frozen=True, slots=True)
class FetchCursor:
    cursor: Sql
    slots: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class CloseCursor:
    cursor: Sql


Step: TypeAlias = (
    Sql | Assign | Compound | Branch | Loop | Jump | Return | OpenCursor | FetchCursor | CloseCursor
)


class RowField(NamedTuple):
    """NEW.x or OLD.x. A trigger has a variable for each one that it names."""

    row: str
    column: str


@dataclass(frozen=True, slots=True)
class Body:
    step: Step
    scope: Scope
    """That of the parameters, or of a trigger's rows. They take the first slots."""
    fields: tuple[RowField, ...]
    declared: tuple[ColumnDefinition | None, ...]
    """The variables in the later slots. None takes the type of the value that it is given."""
    system_variables: frozenset[str]
    """Those that it reads or sets."""
    parts: tuple[Sql | Expression, ...]
    """All its statements and expressions, which is where it can name tables."""

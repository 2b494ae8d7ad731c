"""The contract of a physical operator: it is frozen data, and it writes its own code.

There are two kinds. A `RowSource` writes a Python expression whose value is its rows. A `Pipeline`
writes statements that run once for each row, around the statements of whoever consumes it, so that
filters and joins fuse into nested loops (Neumann, "Efficiently Compiling Efficient Query Plans").
An operator that stops its input early is a `RowSource` over `Writer.stream`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeAlias

from noria.values.codegen import Code
from noria.values.expressions import Column, Expr

Columns: TypeAlias = tuple[Column, ...]
Consumer: TypeAlias = Callable[[], None]
"""Writes the statements for one row. It is called once, with the row's columns in scope."""


class Estimate(NamedTuple):
    """What the planner expects of one run. Costs are in rows read from storage.

    An operator starts from its input's estimate, and adds its own work. One that stops early
    leaves `cost` whole: `Request.cost_of` charges only for the share of the rows that is read.
    """

    rows: float
    cost: float
    startup: float = 0.0
    """The part of `cost` that is paid before the first row, as for a sort."""
    setup: float = 0.0
    """Paid once however often the operator runs: the cost of a hash table."""
    ordered: int = 0
    """How many items of the requested order the rows are sure to come sorted by."""
    unique: bool = False
    """It is sure to give one row at most."""


@dataclass(frozen=True, eq=False)
class PhysicalPlan:
    columns: Columns
    estimate: Estimate
    ticks = False
    """A long run of it calls `tick` between its rows, so the outermost loop over it need not."""

    def inputs(self) -> Sequence[PhysicalPlan]:
        """In the order in which they are read. By default, those of its fields that are plans."""
        return [field for field in vars(self).values() if isinstance(field, PhysicalPlan)]

    def describe(self) -> tuple[str, str]:
        """A name and details, for EXPLAIN. They must show none of the users' values."""
        raise NotImplementedError

    def walk(self) -> Iterator[PhysicalPlan]:
        pending = [self]
        while pending:
            yield (plan := pending.pop())
            pending += plan.inputs()


class RowSource(PhysicalPlan):
    def rows(self, code: Writer) -> str:
        """An expression that gives an iterable of tuples, laid out as `columns`."""
        raise NotImplementedError


class Pipeline(PhysicalPlan):
    def produce(self, code: Writer, consume: Consumer) -> None:
        """Write a loop or a test, put `columns` in scope inside it, and call `consume` there."""
        raise NotImplementedError


class Function(NamedTuple):
    """A generated function. Its first parameter is the context."""

    name: str
    arguments: list[str]
    """The values of the enclosing loops that it needs, as expressions."""

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(['context', *self.arguments])})"


class Writer(Protocol):
    """What operators write their code with. `context` and `parameters` are always in scope."""

    def constant(self, value: Any) -> str:
        """A name for any Python object. Users' values reach generated code in no other way."""

    def value(self, expression: Expr) -> str: ...

    def is_true(self, condition: Expr) -> str: ...

    def key(self, expression: Expr) -> Code:
        """The canonical key of a value: `.text` is its code, valid where all `.guards` are true."""

    def row(self, columns: Sequence[Column]) -> str: ...

    def define(self, columns: Sequence[Column], values: Sequence[Expr]) -> None:
        """Compute columns and put them in scope."""

    def block(self, head: str) -> AbstractContextManager[None]: ...

    def produce(self, plan: PhysicalPlan, consume: Consumer) -> None:
        """Write the plan's loops here."""

    def collect(self, plan: PhysicalPlan, columns: Sequence[Column]) -> str:
        """Run the plan here, and give the name of a list of all its rows."""

    def stream(self, plan: PhysicalPlan, columns: Sequence[Column]) -> str:
        """An expression for the plan's rows, which are made as they are read."""

    def generator(
        self, plan: PhysicalPlan, columns: Sequence[Column], yields_steps: bool = False
    ) -> Function:
        """As `stream`, but with no work at all until the first row is read.

        With `yields_steps` it also yields None for each row that it looks at, so that its caller
        can share time between two plans, even while neither finds a row.
        """

    def function(self, columns: Sequence[Column], result: Callable[[], str]) -> str:
        """An expression for a function from a row of these columns to what `result` writes."""

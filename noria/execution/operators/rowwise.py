"""Operators that look at one row at a time: filters and projections."""

from dataclasses import dataclass

from noria.execution.plan import Columns, Consumer, PhysicalPlan, Pipeline, Writer
from noria.values.expressions import Expr


@dataclass(frozen=True, eq=False)
class Selection(Pipeline):
    """The rows that satisfy a condition."""

    input: PhysicalPlan
    condition: Expr

    def describe(self) -> tuple[str, str]:
        return "Filter", ""

    def produce(self, code: Writer, consume: Consumer) -> None:
        def test() -> None:
            with code.block(f"if {code.is_true(self.condition)}"):
                consume()

        code.produce(self.input, test)


class OneTimeFilter(Selection):
    """A condition that names none of the input's columns. If it fails, nothing is read."""

    def describe(self) -> tuple[str, str]:
        return "One-time filter", ""

    def produce(self, code: Writer, consume: Consumer) -> None:
        with code.block(f"if {code.is_true(self.condition)}"):
            code.produce(self.input, consume)


@dataclass(frozen=True, eq=False)
class Projection(Pipeline):
    """Each row, with more columns."""

    input: PhysicalPlan
    added: Columns
    values: tuple[Expr, ...]

    def describe(self) -> tuple[str, str]:
        return "Project", ""

    def produce(self, code: Writer, consume: Consumer) -> None:
        def extend() -> None:
            code.define(self.added, self.values)
            consume()

        code.produce(self.input, extend)

"""What MySQL does with a statement's literals before it reads any row.

    DELETE FROM t WHERE n = 'abc'

In strict mode that fails even if the table is empty. A template keeps such *checks*, and runs them
on the literals of each statement.
"""

from collections.abc import Callable
from dataclasses import dataclass

from noria.sql.binding.context import BindingContext
from noria.sql.binding.switches import outcome
from noria.sql.statements import LiteralCheck
from noria.values.expressions import Constant, Expr, Parameter
from noria.values.types import Value


@dataclass(slots=True)
class StatementLiterals:
    """The binder's side of `settings.Literals`."""

    context: BindingContext
    is_strict: bool = False

    def holds(self, test: Expr) -> bool | None:
        return outcome(test, self.context)

    def check(
        self, literal: Expr, convert: Callable[[Value], object], in_planning: bool = False
    ) -> None:
        if isinstance(literal, Constant) and not in_planning:
            LiteralCheck(0, convert, self.is_strict).run([literal.value])
        elif isinstance(literal, Parameter) and literal.index < len(self.context.literals):
            self.context.checks.append(
                LiteralCheck(literal.index, convert, self.is_strict, in_planning)
            )

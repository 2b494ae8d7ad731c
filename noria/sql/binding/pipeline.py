"""A plan that grows upwards, and computes expressions as the next node needs them."""

from collections.abc import Iterable, Sequence

from noria.sql.binding.trees import columns_in, is_repeatable
from noria.sql.plan import Filter, Plan, Project
from noria.values.expressions import Column, Expr, Ordering, new_column


class PlanBuilder:
    def __init__(self, plan: Plan, deferred: dict[Column, Expr]) -> None:
        self.plan, self.deferred = plan, deferred

    def extend(self, added: dict[Column, Expr]) -> None:
        if added:
            kept = self.plan.columns
            self.plan = Project(self.plan, (*kept, *added), (*kept, *added.values()))

    def provide(self, expressions: Iterable[Expr]) -> None:
        """Compute the deferred columns that the expressions use."""
        if not self.deferred:
            return
        for column in columns_in(*expressions):
            if column in self.deferred:
                expression = self.deferred.pop(column)
                self.provide((expression,))
                self.extend({column: expression})

    def columns(self, expressions: Sequence[Expr]) -> list[Column]:
        """Each expression as a column of the plan. One that already is, stays itself."""
        self.provide(expressions)
        present = {column.id for column in self.plan.columns}
        added: dict[Column, Expr] = {}
        shared: dict[Expr, Column] = {}
        columns = []
        for expression in expressions:
            if type(expression) is Column and expression.id in present:
                column = expression
            elif expression in shared:
                column = shared[expression]
            else:
                column = new_column(expression.type)
                added[column] = expression
                if is_repeatable(expression):
                    shared[expression] = column
            columns.append(column)
        self.extend(added)
        return columns

    def orderings(self, order: Sequence[Ordering]) -> tuple[Ordering, ...]:
        columns = self.columns([key.expression for key in order])
        return reorder(order, columns)

    def filter(self, predicate: Expr) -> None:
        self.provide((predicate,))
        self.plan = Filter(self.plan, predicate)


def reorder(order: Sequence[Ordering], expressions: Sequence[Expr]) -> tuple[Ordering, ...]:
    """The same directions, over other expressions."""
    pairs = zip(order, expressions, strict=True)
    return tuple([Ordering(expression, key.descending) for key, expression in pairs])

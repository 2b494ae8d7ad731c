"""Planning the reads that the graph makes: of a node's parents, and of a view's readers."""

from noria.dataflow.node import Lookup, Node, OpenReader
from noria.execution.compiler import CompiledPlan
from noria.execution.keys import KEY, has_key
from noria.execution.plan import Columns
from noria.planner.definitions import (
    FromInput,
    FromReader,
    definition,
    expanded,
    named,
    new_columns,
)
from noria.planner.physical import Planner, Request
from noria.planner.statistics import Statistics
from noria.sql.plan import Plan
from noria.values.expressions import new_column


class Upqueries:
    def __init__(self, statistics: Statistics) -> None:
        self.statistics = statistics

    def lookup(self, node: Node, lookup: Lookup) -> CompiledPlan:
        columns, key = new_columns(node), tuple([new_column(KEY) for _ in lookup.columns])
        pairs = zip(lookup.columns, key, strict=True)
        tests = tuple([has_key(columns[place], part, lookup.matches_null) for place, part in pairs])
        order = named(lookup.order, columns)
        request = Request(tests, (), order, lookup.limit, repeated=bool(key))
        return self._compiled(definition(node, columns), request, key)

    def subquery(self, plan: Plan, outer: Columns) -> CompiledPlan:
        plan = expanded(plan, lambda node, columns: FromInput.over(definition(node, columns), node))
        return self._compiled(plan, Request(repeated=True), outer)

    def answer(self, plan: Plan, open_reader: OpenReader) -> CompiledPlan:
        plan = expanded(
            plan, lambda node, columns: FromReader.over(definition(node, columns), node)
        )
        physical = Planner(self.statistics, open_reader=open_reader).plan(plan, Request())
        return CompiledPlan(physical, plan.columns)

    def _compiled(self, plan: Plan, request: Request, arguments: Columns) -> CompiledPlan:
        physical = Planner(self.statistics, fills_state=True).plan(plan, request)
        return CompiledPlan(physical, plan.columns, arguments)

"""From a plan to operators. Columns become positions, and a mere renaming becomes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from noria.dataflow.conditions import columns_in, conjunction, equality, operands, volatile
from noria.dataflow.lookups import Lookup
from noria.dataflow.memory import Memory
from noria.dataflow.operator import Operator
from noria.dataflow.operators.aggregate import Aggregate
from noria.dataflow.operators.apply import Apply, Input, Reach
from noria.dataflow.operators.filter import Filter
from noria.dataflow.operators.join import Join, JoinKey
from noria.dataflow.operators.log_scan import LogScan
from noria.dataflow.operators.materialized import Materialized
from noria.dataflow.operators.project import Project
from noria.dataflow.operators.recursive import Recursive
from noria.dataflow.operators.top_k import TopK
from noria.dataflow.operators.union import Union
from noria.dataflow.operators.values import Generate, Values
from noria.dataflow.operators.window import Window
from noria.planner import trees
from noria.planner.facts import free_columns, frontier_id, is_dependent
from noria.schema import Table
from noria.sql import plan as plans
from noria.sql.plan import Plan
from noria.values.expressions import Call, Column, Constant, Expr, Parameter, new_column, rewrite
from noria.values.keys import as_key, comparison_sides, same_domain
from noria.values.types import BIGINT, NULL

_MOST_COMPUTED_KEYS = 16
"""Of a join. Each puts a Project on its side."""


class Builder(Protocol):
    """Makes operators: shared ones in the graph, or private ones for an uncached query."""

    memory: Memory
    keeps_state: bool

    def node(self, kind: Callable[..., Any], *arguments: Any) -> Operator: ...
    def scan(self, table: Table, slots: tuple[int, ...]) -> Operator: ...


class Lowered(NamedTuple):
    node: Operator
    layout: dict[int, int]
    """Where each of the plan's columns is in the node's rows."""


@dataclass(frozen=True)
class Lowering:
    builder: Builder
    boundary: Callable[[Plan, set[int]], Lowered | None] | None = None
    """Takes over the parts of the plan that it wants."""
    outer: tuple[int, ...] = ()
    """The columns of enclosing rows, which are the last parameters."""
    reaches: list[tuple[Operator, dict[int, int]]] = field(default_factory=list)
    """The inputs of the subquery so far, each with its columns that must equal an outer one."""

    def exact(self, plan: Plan, wanted: Iterable[int] = ()) -> Operator:
        """An operator whose rows are the plan's columns, in order."""
        node, layout = self.lower(plan, set(wanted))
        values = tuple([self._place(column, layout) for column in plan.columns])
        if [getattr(value, "id", None) for value in values] == list(range(len(node.types))):
            return node
        return self.builder.node(Project, node, values)

    def lower(self, plan: Plan, wanted: set[int]) -> Lowered:
        """`wanted` has the columns that it will be looked up by, to choose the keys of state."""
        if self.outer and not free_columns(plan):
            node, layout = Lowering(self.builder, self.boundary).lower(plan, wanted)
            self.reaches.append((node, {}))
            return Lowered(self.builder.node(Input, node), layout)
        if self.boundary is not None and (taken := self.boundary(plan, wanted)) is not None:
            return taken
        make, types = self.builder.node, tuple([column.type for column in plan.columns])
        match plan:
            case plans.Filter():
                return self._filter(plan, wanted)
            case plans.Project():
                return self._project(plan, wanted)
            case plans.Join():
                return self._apply(plan, wanted) if is_dependent(plan) else self._join(plan, wanted)
            case plans.Aggregate():
                return self._aggregate(plan, wanted)
            case plans.Limit():
                return self._limit(plan)
            case plans.Window():
                return self._window(plan)
            case plans.Scan():
                node = self.builder.scan(plan.table, plan.slots)
            case plans.Values():
                rows = [tuple([self._place(value, {}) for value in row]) for row in plan.rows]
                node = make(Values, types, tuple(rows))
            case plans.Generate() if plan.slots is not None:
                node = make(LogScan, types, plan.slots, self._place(plan.expression, {}))
            case plans.Generate():
                node = make(Generate, types, self._place(plan.expression, {}))
            case plans.Frontier():
                node = make(Generate, types, self._place(Column(frontier_id(plan.name), NULL), {}))
            case plans.UnionAll():
                places = [i for i, column in enumerate(plan.columns) if column.id in wanted]
                branches = [self.exact(p, [p.columns[i].id for i in places]) for p in plan.inputs]
                node = make(Union, tuple(branches), types)
            case plans.Materialized():
                node = make(Materialized, self.exact(plan.input), plan.name)
            case plans.Recursive():
                step = replace(self, outer=(*self.outer, frontier_id(plan.name))).exact(plan.step)
                limit = None if plan.max_rows is None else self._place(plan.max_rows, {})
                node = make(
                    Recursive,
                    self.exact(plan.seed),
                    step,
                    types,
                    plan.distinct,
                    plan.max_depth,
                    limit,
                    plan.numbered,
                )
        return Lowered(node, _in_order(plan.columns))

    def _place(self, expression: Expr, layout: dict[int, int]) -> Expr:
        def position(part: Expr) -> Expr | None:
            if not isinstance(part, Column):
                return None
            if part.id in layout:
                return Column(layout[part.id], part.type)
            return Parameter(-1 - self.outer[::-1].index(part.id), part.type)

        return rewrite(expression, position)

    def _filter(self, plan: plans.Filter, wanted: set[int]) -> Lowered:
        tests, local = operands(plan.predicate), trees.ids(plan)
        keyed = [e for test in tests if (e := equality(test, lambda c: c.id in local)) is not None]
        listed = [t.arguments[0] for t in tests if isinstance(t, Call) and t.function == "IN LIST"]
        wanted = wanted | columns_in(
            *listed, *(c for c, key in keyed if not isinstance(key, Constant))
        )
        node, layout = self.lower(plan.input, wanted)
        if isinstance(node, Input) and self.outer and not free_columns(plan.input):
            for column, key in keyed:
                if isinstance(key, Column) and same_domain(column.type, key.type):
                    self.reaches[-1][1][layout[column.id]] = key.id
        placed = tuple([self._place(test, layout) for test in tests])
        if isinstance(node, LogScan):
            placed = tuple(map(node.as_filter, placed))
        return Lowered(self.builder.node(Filter, node, placed), layout)

    def _project(self, plan: plans.Project, wanted: set[int]) -> Lowered:
        pairs = list(zip(plan.columns, plan.expressions, strict=True))
        below = {e.id for column, e in pairs if isinstance(e, Column) and column.id in wanted}
        node, layout = self.lower(plan.input, below)
        values = tuple([self._place(value, layout) for value in plan.expressions])
        renamed = {
            c.id: v.id for c, v in zip(plan.columns, values, strict=True) if isinstance(v, Column)
        }
        if all(isinstance(value, Column) for value in values):
            return Lowered(node, renamed)
        return Lowered(self.builder.node(Project, node, values), _in_order(plan.columns))

    def _join(self, plan: plans.Join, wanted: set[int]) -> Lowered:
        left, right = plan.left, plan.right
        pairs, residual = [], []
        left_ids, right_ids, computed = trees.ids(left), trees.ids(right), 0
        for test in plan.conditions:
            sides = _key_sides(test, left_ids, right_ids)
            is_computed = not all(isinstance(side, Column) for side in sides or ())
            computed += is_computed
            if sides is None or (is_computed and computed > _MOST_COMPUTED_KEYS):
                residual.append(test)
                continue
            (left, a), (right, b) = _as_column(left, sides[0]), _as_column(right, sides[1])
            pairs.append((a.id, b.id, test))
        left_keys, right_keys = {pair[0] for pair in pairs}, {pair[1] for pair in pairs}
        on_left = wanted & trees.ids(left) | {a for a, b, _ in pairs if b in wanted}
        on_right = wanted & trees.ids(right)
        from_right = bool(on_right) and not on_left
        first = self.lower(left, left_keys if from_right else on_left)
        second = self.lower(right, on_right if from_right else right_keys | on_right)

        keys: list[JoinKey] = []
        for a_id, b_id, test in pairs:
            key = JoinKey(first.layout[a_id], second.layout[b_id], _is(test, "<=>"))
            if any(key.left == other.left or key.right == other.right for other in keys):
                residual.append(test)
            else:
                keys.append(key)
        layout = _beside(first, second)
        rest = self._place(conjunction(residual), layout) if residual else None
        arguments = first.node, second.node, tuple(sorted(keys)), rest, _padding(plan, second)
        return Lowered(self.builder.node(Join, *arguments), layout)

    def _apply(self, plan: plans.Join, wanted: set[int]) -> Lowered:
        right = trees.filtered(plan.right, plan.conditions)
        left = self.lower(plan.left, wanted)
        outer = tuple(sorted(free_columns(right) & left.layout.keys(), key=left.layout.__getitem__))
        inside = Lowering(self.builder, self.boundary, self.outer + outer)
        inner = inside.lower(right, set())
        self.reaches.extend(inside.reaches)
        reaches = []
        for input, equal in inside.reaches:
            columns = {left.layout[o]: own for own, o in equal.items() if o in outer}
            ordered = tuple(sorted(columns))
            reaches.append(Reach(input, tuple([columns[c] for c in ordered]), ordered))
        places = tuple([left.layout[column] for column in outer])
        arguments = left.node, inner.node, places, tuple(reaches), _padding(plan, inner)
        return Lowered(self.builder.node(Apply, *arguments), _beside(left, inner))

    def _aggregate(self, plan: plans.Aggregate, wanted: set[int]) -> Lowered:
        wanted = wanted & columns_in(*plan.groups)
        node, layout = self._with_outer(plan.input, plan.groups, wanted)
        groups = tuple(sorted({layout[column.id] for column in plan.groups}))
        key = tuple(sorted({groups.index(layout[column]) for column in wanted}))
        if not key and groups and self.builder.keeps_state and not node.route(Lookup(groups)).setup:
            # With no index to fetch one group by, all the groups are kept as one entry.
            key = tuple(range(len(groups)))
        calls = [
            replace(
                call,
                arguments=tuple([self._place(argument, layout) for argument in call.arguments]),
                order=trees.map_order(call.order, lambda e: self._place(e, layout)),
            )
            for call in plan.calls
        ]
        made = self.builder.node(Aggregate, node, groups, tuple(calls), key, self.builder.memory)
        positions = {column.id: groups.index(layout[column.id]) for column in plan.groups}
        return Lowered(made, positions | _in_order(plan.results, len(groups)))

    def _limit(self, plan: plans.Limit) -> Lowered:
        node, layout = self._with_outer(plan.input, plan.partition, columns_in(*plan.partition))
        partition = tuple(sorted({layout[column.id] for column in plan.partition}))
        order = trees.map_order(plan.order, lambda e: self._place(e, layout))
        window = plan.count, plan.offset or Constant(0, BIGINT)
        made = self.builder.node(
            TopK, node, partition, order, *window, plan.optional, self.builder.memory
        )
        return Lowered(made, layout)

    def _window(self, plan: plans.Window) -> Lowered:
        node, layout = self._with_outer(plan.input, plan.partition, columns_in(*plan.partition))
        partition = tuple(sorted({layout[column.id] for column in plan.partition}))
        order, ties = (
            trees.map_order(o, lambda e: self._place(e, layout)) for o in (plan.order, plan.ties)
        )
        calls = [
            replace(call, arguments=tuple([self._place(a, layout) for a in call.arguments]))
            for call in plan.calls
        ]
        made = self.builder.node(
            Window, node, partition, order, ties, tuple(calls), self.builder.memory
        )
        return Lowered(made, layout | _in_order(plan.results, len(node.types)))

    def _with_outer(self, input: Plan, keys: Sequence[Column], wanted: set[int]) -> Lowered:
        """The input, with any of the keys that belong to an enclosing row as columns of its own."""
        node, layout = self.lower(input, wanted)
        missing = [key for key in keys if key.id not in layout]
        if not missing:
            return Lowered(node, layout)
        own = [Column(position, type) for position, type in enumerate(node.types)]
        values = (*own, *(self._place(key, {}) for key in missing))
        return Lowered(
            self.builder.node(Project, node, values), layout | _in_order(missing, len(own))
        )


def _in_order(columns: Sequence[Column], start: int = 0) -> dict[int, int]:
    return {column.id: position for position, column in enumerate(columns, start)}


def _beside(left: Lowered, right: Lowered) -> dict[int, int]:
    width = len(left.node.types)
    return {column: width + position for column, position in right.layout.items()} | left.layout


def _padding(plan: plans.Join, right: Lowered) -> tuple[Any, ...] | None:
    if not plan.outer:
        return None
    values = {right.layout[c.id]: value for c, value in plan.padding if c.id in right.layout}
    return tuple([values.get(position) for position in range(len(right.node.types))])


def _is(test: Expr, function: str) -> bool:
    return isinstance(test, Call) and test.function == function


def _key_sides(test: Expr, left: set[int], right: set[int]) -> tuple[Expr, Expr] | None:
    """For an equality between the sides: both in one domain, keeping a bare column if it can."""
    if not isinstance(test, Call) or test.function not in ("=", "<=>") or volatile(test):
        return None
    for a, b in test.arguments, test.arguments[::-1]:
        if (
            (named := columns_in(a))
            and named <= left
            and (named := columns_in(b))
            and named <= right
        ):
            break
    else:
        return None
    if same_domain(a.type, b.type):
        return a, b
    # `as_key` gives NULL for a value that cannot match, which <=> would take for a match.
    if test.function == "=":
        if isinstance(b, Column) and (key := as_key(b.type, a)) is not None:
            return key, b
        if isinstance(a, Column) and (key := as_key(a.type, b)) is not None:
            return a, key
    a, b = comparison_sides(a, b)
    return (a, b) if test.function == "=" and same_domain(a.type, b.type) else None


def _as_column(plan: Plan, value: Expr) -> tuple[Plan, Column]:
    if isinstance(value, Column):
        return plan, value
    column = new_column(value.type)
    return trees.extended(plan, (column, value)), column

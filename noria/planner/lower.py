"""From a plan to nodes of the graph. Columns become positions, and a renaming becomes nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeGuard, TypeVar

from noria.dataflow.graph import Graph
from noria.dataflow.node import Lookup, Node
from noria.dataflow.nodes.aggregate import AggregateNode
from noria.dataflow.nodes.apply import ApplyNode, Correlation
from noria.dataflow.nodes.filter import FilterNode
from noria.dataflow.nodes.join import JoinKey, JoinNode
from noria.dataflow.nodes.project import ProjectNode
from noria.dataflow.nodes.top_k import TopKNode
from noria.dataflow.nodes.union import UnionNode
from noria.dataflow.nodes.values import ValuesNode
from noria.dataflow.nodes.window import WindowNode
from noria.planner import trees
from noria.planner.conditions import columns_in, conjunction, equality, operands, split, volatile
from noria.planner.facts import free_columns, is_dependent, kinds_in
from noria.sql.plan import (
    Aggregate,
    External,
    Filter,
    Join,
    Limit,
    Plan,
    Project,
    Scan,
    UnionAll,
    Window,
)
from noria.values.compiler import evaluate
from noria.values.expressions import Call, Column, Constant, Expr, new_column, substitute_in
from noria.values.keys import as_key, comparison_sides, same_domain

T = TypeVar("T")

_MOST_COMPUTED_KEYS = 16
"""Of a join. Each puts a Project on its side."""


class Lowered(NamedTuple):
    node: Node
    layout: dict[int, int]
    """Where each of the plan's columns is in the node's rows."""

    def place(self, part: T) -> T:
        def position(value: Expr) -> Expr | None:
            return Column(self.layout[value.id], value.type) if isinstance(value, Column) else None

        return substitute_in(part, position)

    def positions(self, columns: Iterable[Column]) -> tuple[int, ...]:
        return tuple(sorted({self.layout[column.id] for column in columns}))


def with_nodes(plan: Plan, is_lowered: Callable[[Plan], bool], graph: Graph) -> Plan:
    """The plan, in which the largest parts that pass the test are leaves that name a node."""

    def visit(part: Plan, keys: set[int]) -> Plan:
        if is_lowered(part):
            return _as_leaf(part, lower(part, keys, graph))
        their_keys = iter(_keys_of_inputs(part, keys))
        return trees.map_children(part, lambda child: visit(child, next(their_keys)))

    return visit(plan, set())


def _as_leaf(plan: Plan, lowered: Lowered) -> Plan:
    named = {lowered.layout[column.id]: column for column in reversed(plan.columns)}
    columns = [named.get(at) or new_column(type) for at, type in enumerate(lowered.node.types)]
    leaf = External(lowered.node, tuple(columns))
    values = tuple([named[lowered.layout[column.id]] for column in plan.columns])
    return leaf if leaf.columns == plan.columns else Project(leaf, plan.columns, values)


def _keys_of_inputs(plan: Plan, keys: set[int]) -> list[set[int]]:
    """From the columns that a plan will be looked up by, those of each of its inputs."""
    match plan:
        case Filter():
            tests, local = operands(plan.predicate), trees.ids(plan)
            equal = filter(None, [equality(test, lambda c: c.id in local) for test in tests])
            varying = [column for column, value in equal if not isinstance(value, Constant)]
            listed = [test.arguments[0] for test in tests if _is(test, "IN LIST")]
            return [keys | columns_in(*varying, *listed)]
        case Project():
            values = zip(plan.columns, plan.expressions, strict=True)
            return [{e.id for column, e in values if isinstance(e, Column) and column.id in keys}]
        case Aggregate():
            return [keys & columns_in(*plan.groups)]
        case Limit() | Window():
            return [columns_in(*plan.partition)]
        case UnionAll():
            places = [at for at, column in enumerate(plan.columns) if column.id in keys]
            return [{branch.columns[at].id for at in places} for branch in plan.inputs]
        case Join():
            left, right = trees.ids(plan.left), trees.ids(plan.right)
            sides = filter(None, [_key_sides(test, left, right) for test in plan.conditions])
            pairs = [(columns_in(a), columns_in(b)) for a, b in sides]
            on_left = (keys & left).union(*(a for a, b in pairs if b <= keys))
            if keys & right and not on_left:
                return [set[int]().union(*(a for a, _ in pairs)), keys & right]
            return [on_left, (keys & right).union(*(b for _, b in pairs))]
    return [set() for _ in trees.children(plan)]


def lower(plan: Plan, keys: set[int], graph: Graph) -> Lowered:
    """`keys` has the columns that it will be looked up by, to choose the keys of state."""
    if Scan not in kinds_in(plan):
        return Lowered(graph.node(ValuesNode, trees.canonical(plan)[0]), _in_order(plan.columns))
    if isinstance(plan, Scan):
        return Lowered(graph.scan(plan.table, plan.slots), _in_order(plan.columns))
    if isinstance(plan, Join):
        return _apply(plan, keys, graph) if is_dependent(plan) else _join(plan, keys, graph)
    children = zip(trees.children(plan), _keys_of_inputs(plan, keys), strict=True)
    inputs = [lower(child, their_keys, graph) for child, their_keys in children]
    input = inputs[0]
    match plan:
        case Filter():
            return Lowered(
                graph.node(FilterNode, input.node, input.place(plan.predicate)), input.layout
            )
        case Project():
            values = input.place(plan.expressions)
            pairs = zip(plan.columns, values, strict=True)
            renamed = {column.id: value.id for column, value in pairs if isinstance(value, Column)}
            if all(isinstance(value, Column) for value in values):
                return Lowered(input.node, renamed)
            return Lowered(graph.node(ProjectNode, input.node, values), _in_order(plan.columns))
        case Aggregate():
            return _aggregate(plan, input, keys, graph)
        case Limit():
            partition, order = input.positions(plan.partition), input.place(plan.order)
            span = evaluate(plan.count), evaluate(plan.offset) if plan.offset else 0
            node = graph.node(TopKNode, input.node, partition, order, *span, graph.memory)
            return Lowered(node, input.layout)
        case Window():
            parts = (
                input.positions(plan.partition),
                *input.place((plan.order, plan.ties, plan.calls)),
            )
            layout = input.layout | _in_order(plan.results, len(input.node.types))
            return Lowered(graph.node(WindowNode, input.node, *parts, graph.memory), layout)
    assert isinstance(plan, UnionAll)
    branches = [_exact(each, p.columns, graph) for each, p in zip(inputs, plan.inputs, strict=True)]
    types = tuple([column.type for column in plan.columns])
    return Lowered(graph.node(UnionNode, tuple(branches), types), _in_order(plan.columns))


def _exact(lowered: Lowered, columns: tuple[Column, ...], graph: Graph) -> Node:
    """A node whose rows are these columns, in order."""
    values = lowered.place(columns)
    if [value.id for value in values] == list(range(len(lowered.node.types))):
        return lowered.node
    return graph.node(ProjectNode, lowered.node, values)


def _join(plan: Join, keys: set[int], graph: Graph) -> Lowered:
    left, right = plan.left, plan.right
    equalities, others = [], []
    left_ids, right_ids, computed = trees.ids(left), trees.ids(right), 0
    for test in plan.conditions:
        sides = _key_sides(test, left_ids, right_ids)
        is_computed = not all(isinstance(side, Column) for side in sides or ())
        computed += is_computed
        if sides is None or (is_computed and computed > _MOST_COMPUTED_KEYS):
            others.append(test)
            continue
        (left, a), (right, b) = _as_column(left, sides[0]), _as_column(right, sides[1])
        equalities.append(Call("<=>" if _is(test, "<=>") else "=", (a, b), test.type))
    left_keys, right_keys = _keys_of_inputs(Join(left, right, tuple(equalities)), keys)
    first, second = lower(left, left_keys, graph), lower(right, right_keys, graph)
    join_keys: list[JoinKey] = []
    for test in equalities:
        a_id, b_id = (min(columns_in(side)) for side in test.arguments)
        key = JoinKey(first.layout[a_id], second.layout[b_id], test.function == "<=>")
        if any(key.left == other.left or key.right == other.right for other in join_keys):
            others.append(test)
        else:
            join_keys.append(key)
    width = len(first.node.types)
    both = Lowered(first.node, {c: width + at for c, at in second.layout.items()} | first.layout)
    on_left, on_both = split(others, lambda test: columns_in(test) <= left_ids)
    tests = [both.place(conjunction(part)) if part else None for part in (on_left, on_both)]
    padding = _padding(plan, second.layout, len(second.node.types))
    node = graph.node(JoinNode, first.node, second.node, tuple(sorted(join_keys)), *tests, padding)
    return both._replace(node=node)


def _apply(plan: Join, keys: set[int], graph: Graph) -> Lowered:
    left, right = lower(plan.left, keys, graph), trees.filtered(plan.right, plan.conditions)
    subquery = with_nodes(
        right, lambda part: Scan in kinds_in(part) and not free_columns(part), graph
    )
    correlations = tuple(_correlations(subquery, left.layout))
    canonical, renamed = trees.canonical(subquery)
    free = free_columns(subquery)
    outer = tuple([(new, left.layout[old.id]) for old, new in renamed.items() if old.id in free])
    layout = _in_order(subquery.columns)
    padding = _padding(plan, layout, len(subquery.columns))
    node = graph.node(ApplyNode, left.node, canonical, outer, correlations, padding)
    return Lowered(node, _in_order(subquery.columns, len(left.node.types)) | left.layout)


def _correlations(plan: Plan, outer: dict[int, int]) -> Iterable[Correlation]:
    """For each node that a subquery reads, the columns that it equates with those of the left."""
    leaf = plan.input if isinstance(plan, Filter) else plan
    names: dict[Expr, Expr] = {}
    if isinstance(leaf, Project) and isinstance(leaf.input, External):
        names, leaf = trees.computed_by(leaf), leaf.input
    if not isinstance(leaf, External):
        for child in trees.children(plan):
            yield from _correlations(child, outer)
        return
    equal: dict[int, int] = {}
    for test in operands(plan.predicate) if isinstance(plan, Filter) else ():
        match equality(test, lambda column: column.id not in outer):
            case (column, Column() as other) if same_domain(column.type, other.type):
                if (own := names.get(column, column)) in leaf.columns:
                    equal[outer[other.id]] = leaf.columns.index(own)
    yield Correlation(leaf.source, tuple([equal[at] for at in sorted(equal)]), tuple(sorted(equal)))


def _aggregate(plan: Aggregate, input: Lowered, keys: set[int], graph: Graph) -> Lowered:
    groups = input.positions(plan.groups)
    key = tuple(map(groups.index, input.positions(c for c in plan.groups if c.id in keys)))
    # With no index to fetch one group by, all the groups are kept as one entry.
    if not key and groups and not input.node.upquery(Lookup(groups)).plan.estimate.setup:
        key = tuple(range(len(groups)))
    calls, ties = input.place((plan.calls, plan.ties))
    node = graph.node(AggregateNode, input.node, groups, calls, ties, key, graph.memory)
    layout = {column.id: groups.index(input.layout[column.id]) for column in plan.groups}
    return Lowered(node, layout | _in_order(plan.results, len(groups)))


def _in_order(columns: Sequence[Column], start: int = 0) -> dict[int, int]:
    return {column.id: position for position, column in enumerate(columns, start)}


def _padding(plan: Join, layout: dict[int, int], width: int) -> tuple[Any, ...] | None:
    if not plan.outer:
        return None
    values = {layout[column.id]: value for column, value in plan.padding if column.id in layout}
    return tuple([values.get(position) for position in range(width)])


def _is(test: Expr, function: str) -> TypeGuard[Call]:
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

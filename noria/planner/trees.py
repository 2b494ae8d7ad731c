"""Walking and rebuilding plans."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from operator import is_
from typing import TypeVar

from noria.planner.conditions import conjunction
from noria.sql.binding.trees import rewrite_deeply
from noria.sql.plan import (
    Aggregate,
    Filter,
    Frontier,
    Generate,
    Join,
    Limit,
    Materialized,
    Plan,
    Project,
    Recursive,
    Subquery,
    TextSearch,
    UnionAll,
    Values,
    Window,
)
from noria.values.expressions import Column, Expr, Parameter, new_column, walk

T = TypeVar("T")


def remembered(fact: Callable[[Plan], T]) -> Callable[[Plan], T]:
    """Work a fact out once for each node, though all above it ask. Callers must not change it."""
    name = fact.__name__

    @wraps(fact)
    def recall(plan: Plan) -> T:
        known: dict[str, T] = vars(plan)
        if name not in known:
            known[name] = fact(plan)
        return known[name]

    return recall


def children(plan: Plan) -> tuple[Plan, ...]:
    match plan:
        case Filter() | Project() | Aggregate() | Window() | Limit() | Materialized():
            return (plan.input,)
        case Join():
            return plan.left, plan.right
        case UnionAll():
            return plan.inputs
        case Recursive():
            return plan.seed, plan.step
    return ()


def map_children(plan: Plan, change: Callable[[Plan], Plan]) -> Plan:
    old = children(plan)
    new = tuple(map(change, old))
    if all(map(is_, old, new)):
        return plan
    match plan:
        case Filter() | Project() | Aggregate() | Window() | Limit() | Materialized():
            return replace(plan, input=new[0])
        case Join():
            return replace(plan, left=new[0], right=new[1])
        case UnionAll():
            return replace(plan, inputs=new)
        case Recursive():
            return replace(plan, seed=new[0], step=new[1])
    return plan


def nodes(plan: Plan) -> Iterator[Plan]:
    pending = [plan]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def height(plan: Plan) -> int:
    levels, level = 0, [plan]
    while level:
        levels, level = levels + 1, [child for node in level for child in children(node)]
    return levels


def expressions(plan: Plan) -> Sequence[Expr]:
    """All that one node evaluates or names, the columns that it groups by included."""
    match plan:
        case Filter():
            return (plan.predicate,)
        case Project():
            return plan.expressions
        case Join():
            return plan.conditions
        case Values():
            return [value for row in plan.rows for value in row]
        case Aggregate():
            orders = [ordering.expression for call in plan.calls for ordering in call.order]
            orders += [ordering.expression for ordering in plan.ties]
            return [*plan.groups, *(a for call in plan.calls for a in call.arguments), *orders]
        case Window():
            orders = [ordering.expression for ordering in plan.order + plan.ties]
            return [*plan.partition, *(a for call in plan.calls for a in call.arguments), *orders]
        case Limit():
            orders = [ordering.expression for ordering in plan.order]
            return [*plan.partition, *orders, plan.count, *filter(None, [plan.offset])]
        case Generate():
            return (plan.expression,)
        case TextSearch():
            return (plan.text,)
        case Recursive() if plan.max_rows is not None:
            return (plan.max_rows,)
    return ()


def map_leaves(plan: Plan, leaves: Mapping[Expr, Expr]) -> Plan:
    """Replace columns and parameters throughout a plan, subqueries and definitions too."""

    def leaf(part: Expr) -> Expr | None:
        new = leaves.get(part) if isinstance(part, Column | Parameter) else None
        return Column(new.id, part.type) if isinstance(new, Column) else new

    mapped: Plan = rewrite_deeply(plan, leaf)
    return mapped


def nested_nodes(plan: Plan) -> Iterator[Plan]:
    """As `nodes`, with those of its subqueries."""
    for node in nodes(plan):
        yield node
        for subquery in subqueries(*expressions(node)):
            yield from nested_nodes(subquery.plan)


def subqueries(*roots: Expr) -> Iterator[Subquery]:
    for root in roots:
        for part in walk(root):
            if isinstance(part, Subquery):
                yield part
                yield from subqueries(*filter(None, [part.expression]))


def with_new_columns(subquery: Subquery) -> Subquery:
    """A copy that can stand beside the original."""
    whole = Filter(Values((), ()), subquery)
    defined = {c for node in nested_nodes(whole) for c in _defined_by(node)}
    copy = map_leaves(whole, {column: new_column(column.type) for column in defined})
    assert isinstance(copy, Filter) and isinstance(copy.predicate, Subquery)
    return copy.predicate


def with_new_ids(plan: Plan, given: Mapping[Column, Column]) -> Plan:
    """A copy that can stand beside the original. `given` renames the columns from outside it."""
    return map_leaves(plan, {c: given.get(c) or new_column(c.type) for c in _columns_named(plan)})


def canonical(plan: Plan) -> tuple[Plan, dict[Column, Column]]:
    """A copy that equals that of any plan of the same shape, and each column's name in it."""
    renamed = {old: Column(number, old.type) for number, old in enumerate(_columns_named(plan))}
    names: dict[int, int] = {}

    def renumbered(node: Plan) -> Plan:
        if isinstance(node, Recursive | Frontier):
            node = replace(node, name=names.setdefault(node.name, len(names)))
        return map_children(node, renumbered)

    return renumbered(map_leaves(plan, dict[Expr, Expr](renamed.items()))), renamed


def _columns_named(plan: Plan) -> Iterable[Column]:
    roots = (root for node in nodes(plan) for root in (*node.columns, *expressions(node)))
    return dict.fromkeys(part for root in roots for part in walk(root) if isinstance(part, Column))


def _defined_by(plan: Plan) -> Iterable[Column]:
    if isinstance(plan, Project):
        return [c for c, e in zip(plan.columns, plan.expressions, strict=True) if c != e]
    if isinstance(plan, Aggregate | Window):
        return plan.results
    return () if isinstance(plan, Filter | Join | Limit) else plan.columns


def ids(plan: Plan) -> set[int]:
    return {column.id for column in plan.columns}


def filtered(plan: Plan, conditions: Sequence[Expr]) -> Plan:
    return Filter(plan, conjunction(conditions)) if conditions else plan


def extended(plan: Plan, *computed: tuple[Column, Expr]) -> Project:
    """All the plan's columns, and more."""
    columns = plan.columns
    names, values = tuple(c for c, _ in computed), tuple(e for _, e in computed)
    return Project(plan, columns + names, columns + values)


def computed_by(project: Project) -> dict[Expr, Expr]:
    return {c: e for c, e in zip(project.columns, project.expressions, strict=True) if c != e}


def reprojected(project: Project, input: Plan) -> Project:
    """The same computed columns, after all those of another input."""
    pairs = zip(project.columns, project.expressions, strict=True)
    have = ids(input)
    return extended(input, *((c, e) for c, e in pairs if c != e or c.id not in have))

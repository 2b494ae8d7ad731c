"""Planning a view: which parameters are keys, and which part of the plan deltas maintain.

A parameter that a condition equates with a column becomes a reader's key. Any other is taken as a
constant until it is seen to vary. What still names a parameter then runs when an answer is made,
over readers of the largest parts of the plan that name none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from noria.dataflow.graph import Graph
from noria.dataflow.views import View
from noria.planner import trees
from noria.planner.conditions import columns_in, equality, operands, parameters_in
from noria.planner.facts import equated, free_columns, is_dependent, is_unique_on, kinds_in
from noria.planner.lower import with_nodes
from noria.planner.optimize import finish, key_order, optimize
from noria.planner.rewrites.fold_for_like import fold_for_like
from noria.planner.rewrites.lift import Wanted, empty_results, lift, lift_through_aggregate
from noria.sql.plan import (
    ONE_ROW,
    Aggregate,
    External,
    Filter,
    Join,
    Limit,
    Plan,
    Project,
    Recursive,
    Scan,
    UnionAll,
    Window,
)
from noria.sql.statements import Query
from noria.values.coercion.conversions import NUMBERS
from noria.values.expressions import Call, Column, Constant, Expr, Parameter, walk
from noria.values.types import BIGINT, Value

DEEPEST_PAGE = 1024
_SEARCHES = "LIKE", "BETWEEN", "<", "<=", ">", ">="


def parameters_to_fix(optimized: Query) -> list[Parameter]:
    """Those that are not good keys, and not the outermost LIMIT or OFFSET."""
    keys = _keys(optimized.plan, top=True) - _multiplying_keys(optimized.plan)
    return sorted(_parameters(optimized.plan) - keys, key=lambda parameter: parameter.index)


def changing_parameters(optimized: Query) -> set[Parameter]:
    """Keys, LIKE's patterns, and bounds such as dates. Once changed, they go on changing."""
    roots = (root for node in trees.nodes(optimized.plan) for root in trees.expressions(node))
    calls = (part for root in roots for part in walk(root) if isinstance(part, Call))
    named = parameters_in(*[call for call in calls if call.function in _SEARCHES])
    terms = {parameter for parameter in named if parameter.type.kind not in NUMBERS}
    return terms | _keys(optimized.plan, top=True)


def rows_to_keep(rows_needed: int) -> int | None:
    """Rounded up, so that pages share a view. None for a deep page, which an index serves."""
    return None if rows_needed > DEEPEST_PAGE else 1 << max(rows_needed - 1, 0).bit_length()


def plan_view(
    queries: Sequence[tuple[Query, Query]],
    fixed: Mapping[Parameter, Value],
    kept: int | None,
    graph: Graph,
) -> View:
    """Each query comes as it was bound and optimized. A second one counts the first one's rows."""
    constants: dict[Expr, Expr] = {p: Constant(value, p.type) for p, value in fixed.items()}
    plans = []
    for query, optimized in queries:
        if fixed:
            optimized = optimize(replace(query, plan=trees.map_leaves(query.plan, constants)))
        plans.append(_over_nodes(optimized, kept if query.count else None, graph))
    leaves = [node for plan in plans for node in trees.nodes(plan) if isinstance(node, External)]
    return graph.view(tuple(plans), [leaf.source for leaf in leaves])


def _over_nodes(optimized: Query, kept: int | None, graph: Graph) -> Plan:
    plan = optimized.plan
    order = optimized.order or (() if optimized.count else key_order(plan))
    if kept is not None and not is_unique_on(plan, set()):
        plan = Limit(plan, order, Constant(kept, BIGINT))
    plan = fold_for_like(_lift_keys(plan), _is_maintained)
    finished = finish(replace(optimized, plan=plan, order=order))
    # A reader's rows are in no order, so the result's sort comes after it.
    last_steps = [finished, *(n for n in trees.children(finished) if isinstance(n, Limit))]

    def is_cached(part: Plan) -> bool:
        return all(part is not step for step in last_steps) and _is_maintained(part)

    return trees.canonical(with_nodes(finished, is_cached, graph))[0]


def _is_maintained(plan: Plan) -> bool:
    """It reads a table, is the same for all parameters, and has a delta rule."""
    kinds = kinds_in(plan)
    return (
        Scan in kinds
        and Recursive not in kinds
        and not (_has_parameters(plan) or free_columns(plan))
    )


@trees.remembered
def _has_parameters(plan: Plan) -> bool:
    own = parameters_in(*trees.expressions(plan))
    return bool(own) or any(map(_has_parameters, trees.children(plan)))


def _parameters(plan: Plan) -> set[Parameter]:
    return parameters_in(*(e for node in trees.nodes(plan) for e in trees.expressions(node)))


def _is_key(test: Expr) -> bool:
    match test:
        case Call("IN LIST", (Column(), candidates)):
            return bool(parameters_in(candidates))
    return (equal := equality(test)) is not None and bool(parameters_in(equal[1]))


def _leads_back(join: Join) -> bool:
    """A changed row finds its partners by a key. Otherwise each write would read a whole table.

    Any other join is made with the answer, from a reader of each side.
    """
    if not is_dependent(join):
        return any(not _is_converted(right, join.right) for _, right in equated(join))
    outer = trees.ids(join.left)
    tests = (test for node in trees.nodes(join.right) for test in trees.expressions(node))
    equalities = (part for test in tests for part in operands(test) if _is_between_columns(part))
    return any(outer & columns_in(test) for test in equalities)


def _is_converted(column: Column, plan: Plan) -> bool:
    """As the text of `id IN (SELECT text ...)` is. No index finds the texts that give a number."""
    projects = (node for node in trees.nodes(plan) if isinstance(node, Project))
    values = (trees.computed_by(project).get(column) for project in projects)
    return any(isinstance(value, Call) and value.function == "AS KEY" for value in values)


def _is_between_columns(test: Expr) -> bool:
    match test:
        case Call("=", (Column(), Column())):
            return True
    return False


_KEYS = Wanted(_is_key, _leads_back)


def _keys(plan: Plan, top: bool) -> set[Parameter]:
    """`top` holds while no join is above: a key can then have a reader to itself."""
    match plan:
        case Filter():
            own = parameters_in(*filter(_is_key, operands(plan.predicate)))
            return own | _keys(plan.input, top)
        case Project() | Limit() | Window():
            return _keys(plan.input, top)
        case Aggregate() if plan.groups or top:
            return _keys(plan.input, top)
        case UnionAll() | Recursive() if top:
            return {key for branch in trees.children(plan) for key in _keys(branch, top)}
        case Join():
            alone = plan.outer or free_columns(plan.right)
            return _keys(plan.left, top and plan.left == ONE_ROW) | (
                set() if alone else _keys(plan.right, False)
            )
    return set()


def _multiplying_keys(plan: Plan) -> set[Parameter]:
    """Those of joined tables that have a row for each of the key's values, if there are several.

    With `m1.name = ? AND m2.name = ?` as keys, the join would hold every pair of a post's names.
    """
    sides = [
        keys
        for join in trees.nodes(plan)
        if isinstance(join, Join) and not join.outer and (keys := _keys(join.right, False))
        if not is_unique_on(lift(join.right, _KEYS)[0], {right.id for _, right in equated(join)})
    ]
    return set().union(*sides) if len(sides) > 1 else set()


def _lift_keys(plan: Plan) -> Plan:
    """Lift each key as far as it goes, wherever in the plan it is."""
    if not _has_parameters(plan):
        return plan
    core, lifted = lift(plan, _KEYS)
    return trees.filtered(_lift_keys_below(core), lifted)


def _lift_keys_below(plan: Plan) -> Plan:
    if isinstance(plan, Aggregate) and not plan.groups:
        grouped, lifted = lift_through_aggregate(plan, _KEYS)
        if lifted:
            keyed = trees.filtered(trees.map_children(grouped, _lift_keys), lifted)
            return Join(ONE_ROW, keyed, outer=True, padding=empty_results(plan))
    if isinstance(plan, UnionAll | Recursive):
        return trees.map_children(plan, lambda branch: trees.map_children(branch, _lift_keys))
    return trees.map_children(plan, _lift_keys)

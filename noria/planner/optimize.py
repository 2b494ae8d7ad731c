"""The rewrites that every query goes through, in order."""

from dataclasses import replace

from noria.errors.queries import TOO_DEEP
from noria.planner.conditions import columns_in
from noria.planner.facts import identity, is_unique_on, leads_an_index
from noria.planner.rewrites.aggregate_early import aggregate_early
from noria.planner.rewrites.decorrelate import decorrelate
from noria.planner.rewrites.factor_disjunctions import factor_disjunctions
from noria.planner.rewrites.first_rows import number_first_rows
from noria.planner.rewrites.indexed_expressions import use_indexed_expressions
from noria.planner.rewrites.narrow_virtual_tables import narrow_virtual_tables
from noria.planner.rewrites.prune import prune
from noria.planner.rewrites.push_filters import push_filters
from noria.planner.rewrites.push_negations import push_negations
from noria.planner.rewrites.row_order import order_rows
from noria.planner.rewrites.unnest import unnest
from noria.planner.trees import height, nodes
from noria.sql.plan import ALL_ROWS, Aggregate, Join, Limit, Plan, Project, Window
from noria.sql.statements import Query
from noria.values.expressions import Ordering

MAX_HEIGHT = 1024
"""Operators on top of one another. Planning and fetching recurse through them."""


def _decorrelate_and_push(plan: Plan) -> Plan:
    return plan if (plain := decorrelate(plan)) is plan else push_filters(plain)


EARLY = (
    push_negations,
    factor_disjunctions,
    push_filters,
    use_indexed_expressions,
    narrow_virtual_tables,
)
"""They run once subqueries are joins, and before the order of rows is written down."""
LATE = (Join, _decorrelate_and_push), (Window, number_first_rows), (Aggregate, aggregate_early)
"""Each runs only on a plan that has a node of its kind."""


def optimize(query: Query) -> Query:
    plan = unnest(query.plan)
    if height(plan) > MAX_HEIGHT:
        raise TOO_DEEP()
    for rewrite in EARLY:
        plan = rewrite(plan)
    query = order_rows(replace(query, plan=plan))
    plan, kinds = query.plan, set(map(type, nodes(query.plan)))
    for kind, late_rewrite in LATE:
        plan = late_rewrite(plan) if kind in kinds else plan
    return replace(query, plan=plan)


def finish_with_any_rows(query: Query) -> Plan:
    """As `finish`, but a LIMIT with no ORDER BY takes the first rows found, whatever their keys."""
    if query.order or query.count is None:
        return finish(query)
    return Limit(_outputs(query.plan, query), (), query.count, query.offset)


def key_order(plan: Plan) -> tuple[Ordering, ...]:
    """The order of a result that asks for none: by primary key, and groups by an indexed column."""
    key = identity(plan) or ()
    if not leads_an_index(plan, key[:1]):
        return ()
    return tuple(map(Ordering, key[:1] if is_unique_on(plan, columns_in(*key[:1])) else key))


def finish(query: Query) -> Plan:
    """The pruned plan whose rows are the result, in order."""
    plan = query.plan
    if query.count is not None or query.offset is not None:
        plan = Limit(plan, query.order, query.count or ALL_ROWS, query.offset)
    elif query.order and not is_unique_on(plan, set()):
        plan = Limit(plan, query.order, ALL_ROWS)
    elif not query.order and (order := key_order(plan)):
        plan = Limit(plan, order, ALL_ROWS, optional=True)
    return _outputs(plan, query)


def _outputs(plan: Plan, query: Query) -> Plan:
    return prune(Project(plan, query.outputs, query.outputs), columns_in(*query.outputs))

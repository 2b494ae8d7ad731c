"""Make a join whose right side names its left into a plain one, where equalities allow it.

SELECT n FROM s, LATERAL (SELECT COUNT(*) AS n FROM v WHERE v.s = s.id)
SELECT COALESCE(n, 0) FROM s LEFT JOIN (SELECT s, COUNT(*) AS n FROM v GROUP BY s) ON s = s.id
"""

from dataclasses import replace

from noria.planner import trees
from noria.planner.conditions import TRUE, columns_in
from noria.planner.facts import free_columns, is_dependent
from noria.planner.rewrites.lift import Wanted, empty_results, lift, lift_through_aggregate
from noria.sql.plan import Aggregate, Filter, Join, Plan, Project


def decorrelate(plan: Plan) -> Plan:
    plan = trees.map_children(plan, decorrelate)
    if not isinstance(plan, Join) or not is_dependent(plan):
        return plan
    return _as_plain_join(plan) or plan


def _as_plain_join(join: Join) -> Plan | None:
    outer_columns = trees.ids(join.left)

    correlated = Wanted(lambda test: not outer_columns.isdisjoint(columns_in(test)))
    core = join.right
    while isinstance(core, Project) or (isinstance(core, Filter) and not join.outer):
        core = core.input
    if not isinstance(core, Aggregate) or core.groups:
        right, lifted = lift(join.right, correlated)
        plain = replace(join, right=right, conditions=(*join.conditions, *lifted))
        return plain if outer_columns.isdisjoint(free_columns(right)) else None

    if join.outer and any(test != TRUE for test in join.conditions):
        return None
    grouped, lifted = lift_through_aggregate(core, correlated)
    if not outer_columns.isdisjoint(free_columns(grouped)):
        return None
    # An aggregate over no rows still gives a row, whose expressions are computed above the join.
    padded = Join(join.left, grouped, tuple(lifted), True, empty_results(core))
    return trees.filtered(_above(join.right, padded), join.conditions)


def _above(steps: Plan, base: Plan) -> Plan:
    if isinstance(steps, Project):
        return trees.reprojected(steps, _above(steps.input, base))
    if isinstance(steps, Filter):
        return Filter(_above(steps.input, base), steps.predicate)
    return base

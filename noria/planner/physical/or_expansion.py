"""Look up each branch of an OR by itself: `a = 1 OR b = 2` reads one index on a and one on b."""

from collections.abc import Callable, Sequence

from noria.execution.operators.unions import OrExpansion
from noria.execution.plan import PhysicalPlan
from noria.planner import trees
from noria.planner.conditions import columns_in, conjunction, operands
from noria.planner.definitions import FromReader
from noria.planner.physical.combining import appended
from noria.planner.physical.filters import selected
from noria.planner.physical.joins import flattened, joined
from noria.planner.physical.requests import Request
from noria.planner.physical.search import Planner, alternative
from noria.planner.restrictions import keyed_branches
from noria.sql.plan import Join, Plan, Scan
from noria.values.expressions import Expr


@alternative(Scan, FromReader)
def _of_one_relation(plan: Plan, request: Request, planner: Planner) -> PhysicalPlan | None:
    local = {column.id for column in plan.columns}
    return _expanded(request.conjuncts, local, request, lambda each: planner.plan(plan, each))


@alternative(Join)
def _of_a_join(join: Join, request: Request, planner: Planner) -> PhysicalPlan | None:
    """For an OR that names several relations: each branch may want another join order."""
    relations, request = flattened(join, request)
    owners = [trees.ids(relation.plan) for relation in relations]
    spanning = [
        test
        for test in request.conjuncts
        if len(operands(test, "OR")) > 1 and sum(bool(columns_in(test) & own) for own in owners) > 1
    ]
    local = set[int]().union(*owners)
    return _expanded(spanning, local, request, lambda each: joined(relations, each, planner))


def _expanded(
    choices: Sequence[Expr],
    local: set[int],
    request: Request,
    plan_for: Callable[[Request], PhysicalPlan],
) -> PhysicalPlan | None:
    """A plan for the first of the `choices` that is an OR with a key in each branch."""
    keyed = [(test, parts) for test in choices if (parts := keyed_branches(test, local))]
    if not keyed:
        return None
    # Expanding one OR inside the branches of another would multiply their numbers.
    common = [test for test in request.conjuncts if all(test is not each for each, _ in keyed)]
    parts = keyed[0][1]
    branches = [plan_for(request._replace(conjuncts=(*part, *common))) for part in parts]
    columns = tuple([column for column in branches[0].columns if column.id in local])
    union = appended([(branch, columns) for branch in branches], columns, request)
    conditions = tuple(map(conjunction, parts))
    expanded = OrExpansion(columns, union.estimate, union.branches, union.order, conditions)
    return selected(expanded, [test for test, _ in keyed[1:]])

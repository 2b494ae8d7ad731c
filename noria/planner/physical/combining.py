"""Ways of combining plans that scans, joins and unions share: sorts, merges and races."""

from collections.abc import Sequence
from dataclasses import replace

from noria.execution.operators.sorts import Sort
from noria.execution.operators.unions import Append, Race
from noria.execution.plan import Columns, Estimate, PhysicalPlan
from noria.planner.physical.requests import MOST_SORTED_ROWS, SORT_COST, Request
from noria.planner.physical.search import Planner
from noria.values.expressions import Expr, Ordering


def sort(input: PhysicalPlan, columns: Columns, order: tuple[Ordering, ...]) -> Sort:
    cost = input.estimate.cost + input.estimate.rows * SORT_COST
    estimate = input.estimate._replace(cost=cost, startup=cost, ordered=len(order))
    return Sort(columns, estimate, input, order)


def appended(
    branches: Sequence[tuple[PhysicalPlan, Columns]], columns: Columns, request: Request
) -> Append:
    """For a top-k, if some branches come in order then the others are sorted, and all merged."""
    estimates = [branch.estimate for branch, _ in branches]
    longest = max((each.rows for each in estimates if not each.ordered), default=0.0)
    ordered = min((each.ordered for each in estimates if each.ordered), default=0)
    order = request.order[:ordered] if request.is_top_k and longest <= MOST_SORTED_ROWS else ()

    def in_order(branch: PhysicalPlan, own: Columns) -> PhysicalPlan:
        if branch.estimate.ordered or not order:
            return branch
        theirs = dict[Expr, Expr](zip(columns, own, strict=True))
        return sort(
            branch, own, tuple([replace(o, expression=theirs[o.expression]) for o in order])
        )

    branches = tuple([(in_order(branch, own), own) for branch, own in branches])
    rows, cost, startup, setup = (
        sum(branch.estimate[at] for branch, _ in branches) for at in range(4)
    )
    return Append(columns, Estimate(rows, cost, startup, setup, len(order)), branches, order)


def rivals(estimates: Sequence[Estimate], request: Request, planner: Planner) -> list[int]:
    """The place of the cheapest plan, and then that of another if the two should race."""
    places = sorted(range(len(estimates)), key=lambda place: request.cost_of(estimates[place]))
    if not request.is_top_k or planner.open_reader:  # a race would fill the readers of both plans
        return places[:1]
    walking = next((at for at in places if _walks(estimates[at])), None)
    others = [at for at in places if not _walks(estimates[at])]
    if walking is None or not others or estimates[places[0]].unique:
        return places[:1]
    is_close = 2 * request.cost_of(estimates[others[0]]) < estimates[walking].cost
    return sorted([walking, others[0]], key=places.index) if is_close else places[:1]


def _walks(estimate: Estimate) -> bool:
    return bool(estimate.ordered) and not estimate.startup


def raced(plans: Sequence[PhysicalPlan], columns: Columns, request: Request) -> PhysicalPlan:
    """The plans are those that `rivals` chose."""
    likelier = plans[0]
    if len(plans) == 1:
        return likelier
    walking, sorting = plans if _walks(likelier.estimate) else plans[::-1]
    ordered, wanted = walking.estimate.ordered, (request.limit or 0) + 1
    if not sorting.estimate.ordered:
        sorting = sort(sorting, columns, request.order[:ordered])
    # If the matching rows are spread evenly, both ways cost the same at the square root.
    head_start = (
        -4 * wanted if walking is likelier else int((walking.estimate.cost * wanted) ** 0.5)
    )
    estimate = (walking if walking is likelier else sorting).estimate
    estimate = estimate._replace(ordered=min(ordered, sorting.estimate.ordered))
    return Race(columns, estimate, walking, sorting, head_start)

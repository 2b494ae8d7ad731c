"""Rules for the parts of a plan that the graph keeps state for."""

from collections.abc import Sequence
from functools import partial

from noria.dataflow.node import Lookup
from noria.dataflow.nodes.reader import MOST_ROWS, MOST_ROWS_TO_NARROW
from noria.dataflow.operators import BeforeDeltas, ReaderLookup, StateLookup, UpqueryCall
from noria.execution.keys import KEY, has_key
from noria.execution.plan import Estimate, PhysicalPlan
from noria.planner import trees
from noria.planner.definitions import FromInput, FromReader, FromState
from noria.planner.physical.access_paths import LIST_LENGTH, for_each_key
from noria.planner.physical.filters import filtered, lookup_key, selected
from noria.planner.physical.groups import aggregate
from noria.planner.physical.requests import Request, estimated
from noria.planner.physical.search import Planner, implement
from noria.planner.restrictions import Equality, Restrictions
from noria.sql.plan import Aggregate, External
from noria.values.expressions import Call, Column, Expr, new_column, walk


@implement.register
def _from_state(plan: FromState, request: Request, planner: Planner) -> PhysicalPlan:
    """State serves a lookup that has its whole key. Any other is computed from the parents."""
    found = Restrictions(request.conjuncts + request.hints, trees.ids(plan)).equalities
    columns = [plan.columns[place] for place in plan.node.key]
    if not set(columns) <= found.keys():
        if isinstance(plan.input, Aggregate):
            return aggregate(plan.input, request, planner, plan.node.all_groups)
        return planner.plan(plan.input, request)
    equalities = [found[column] for column in columns]
    rows, cost, _, setup, *_ = plan.node.parent_plan.plan.estimate
    most = plan.node.most_rows
    given = rows if most is None else min(rows, most) if columns else most
    estimate = Estimate(given, cost + rows, cost + rows, setup, unique=most == 1)
    lookup = StateLookup(plan.columns, estimate, plan.node, lookup_key(equalities))
    return filtered(
        lookup, _unsettled(request, equalities), request.repeated and not estimate.unique
    )


@implement.register
def _from_upquery(plan: External, request: Request, planner: Planner) -> PhysicalPlan:
    found = Restrictions(request.conjuncts + request.hints, trees.ids(plan)).equalities
    places = sorted(map(plan.columns.index, found))
    equalities = [found[plan.columns[place]] for place in places]
    upquery = plan.source.upquery(Lookup(tuple(places), any(e.matches_null for e in equalities)))
    estimate = upquery.plan.estimate._replace(ordered=0)
    call = UpqueryCall(plan.columns, estimate, upquery, lookup_key(equalities))
    return selected(call, _unsettled(request, equalities))


@implement.register
def _from_input(plan: FromInput, request: Request, planner: Planner) -> PhysicalPlan:
    """The rows that the delta took are put back whatever their values, so all are tested again."""
    input = planner.plan(plan.input, request._replace(order=(), limit=None))
    estimate = input.estimate._replace(ordered=0, unique=False)
    rows = selected(BeforeDeltas(plan.columns, estimate, input, plan.node), request.conjuncts)
    return estimated(rows, rows=estimate.rows)


@implement.register
def _from_reader(plan: FromReader, request: Request, planner: Planner) -> PhysicalPlan:
    """Every key is looked up, even with no index, so that the reader has an entry for each."""
    found = Restrictions(request.conjuncts + request.hints, trees.ids(plan))
    lists = [column for column in found.lists if column not in found.equalities]
    unlisted = [None] if found.equalities or not lists or request.stops_early else []
    lookups = [_reader(plan, found, column, request, planner) for column in [*lists, *unlisted]]
    rows = min(lookup.estimate.rows for lookup in lookups)
    return request.cheapest(estimated(lookup, rows=rows) for lookup in lookups)


def _reader(
    plan: FromReader, found: Restrictions, listed: Column | None, request: Request, planner: Planner
) -> PhysicalPlan:
    by_column, each_key = dict(found.equalities), new_column(KEY)
    if listed is not None:
        by_column[listed] = Equality(found.lists[listed].test, listed, each_key)
    places = sorted(map(plan.columns.index, by_column))
    equalities = [by_column[plan.columns[place]] for place in places]
    rest = _unsettled(request, equalities)
    local, tests = trees.ids(plan), (*rest, *request.hints)
    has_range = bool(Restrictions(tests, local).ranges)
    hints = tuple([t for t in tests if has_range and Restrictions([t], local).gives_bounds])
    order, limit = (request.order, request.limit) if request.stops_early else ((), None)
    # What runs at a hole is an upquery, which may race and may ask for an index.
    tests = tuple([has_key(each.own, each.value, each.matches_null) for each in equalities])
    below = Request(tests, hints, order, limit, repeated=request.repeated or bool(tests))
    direct = planner.for_upqueries.plan(plan.input, below)
    each = direct.estimate
    is_page = bool(order and each.ordered and not each.startup and not each.unique)
    narrows = is_page or (bool(hints) and not each.unique)
    nulls = any(equality.matches_null for equality in equalities)
    assert planner.open_reader is not None
    # No index narrows a search for a word, and reading storage would fold each text again.
    searches = any(_is_folded_like(part) for test in rest for part in walk(test))
    capacity = MOST_ROWS_TO_NARROW if narrows and (hints or not searches) else MOST_ROWS
    open_reader = partial(planner.open_reader, plan.node, Lookup(tuple(places), nulls), capacity)
    # A key that finds few rows is costed as if it had the index that its upquery will ask for.
    setup = each.setup if not places else 0.0
    estimate = Estimate(
        each.rows, each.cost, 0.0, setup, each.ordered if is_page else 0, each.unique
    )
    sorted_by = order[: estimate.ordered]
    fallback = direct if narrows else None
    lookup: PhysicalPlan = ReaderLookup(
        plan.columns, estimate, open_reader, lookup_key(equalities), fallback, sorted_by
    )
    if listed is not None:
        runs = found.lists[listed].length or LIST_LENGTH
        heads = runs * Request(order=order, limit=1).cost_of(estimate) if is_page else 0.0
        lookup = for_each_key(found.lists[listed], each_key, lookup, sorted_by)
        cost = max(each.cost * runs, heads)
        lookup = estimated(lookup, rows=each.rows * runs, cost=cost, startup=heads, unique=False)
    return selected(lookup, rest)


def _is_folded_like(part: Expr) -> bool:
    return isinstance(part, Call) and part.function == "LIKE FOLDED"


def _unsettled(request: Request, equalities: Sequence[Equality]) -> list[Expr]:
    return [test for test in request.conjuncts if all(test is not each.test for each in equalities)]

"""Rules for the logical nodes that leave the planner little to choose."""

from dataclasses import replace

from noria.execution.keys import KEY
from noria.execution.operators import log_scan
from noria.execution.operators.fulltext_scan import FulltextScan
from noria.execution.operators.joins import Materialize
from noria.execution.operators.recursion import Recursion
from noria.execution.operators.rowwise import OneTimeFilter
from noria.execution.operators.scans import ConstantRows, TableFunction
from noria.execution.plan import Estimate, PhysicalPlan
from noria.planner import trees
from noria.planner.conditions import TRUE, is_cheap, operands, split
from noria.planner.facts import free_columns, frontier_id, is_invariant
from noria.planner.physical.access_paths import for_each_key
from noria.planner.physical.combining import appended
from noria.planner.physical.filters import extended, filtered, selected
from noria.planner.physical.requests import Request, order_through
from noria.planner.physical.search import Planner, implement
from noria.planner.restrictions import Restrictions
from noria.sql.plan import (
    Filter,
    Frontier,
    Generate,
    Materialized,
    Plan,
    Project,
    Recursive,
    TextSearch,
    UnionAll,
    Values,
)
from noria.values.expressions import (
    Call,
    Column,
    Constant,
    Expr,
    Parameter,
    new_column,
    substitute,
    substitute_in,
)
from noria.values.types import BOOLEAN, NULL

_FEW_ROWS = Estimate(3.0, 3.0)
_SEARCH = Estimate(10.0, 100.0)
"""Few rows, so that a join starts from them; and costly enough to hash, if it is looked up in."""
_ROUNDS = 10
"""How many rounds a recursion is taken to need."""
_ROWS_IN_LOG, _ROWS_IN_RANGE = 1e6, 1e4


@implement.register
def _filter(plan: Filter, request: Request, planner: Planner) -> PhysicalPlan:
    conjuncts = (*operands(plan.predicate), *request.conjuncts)
    return planner.plan(plan.input, request._replace(conjuncts=conjuncts))


@implement.register
def _project(plan: Project, request: Request, planner: Planner) -> PhysicalPlan:
    computed = trees.computed_by(plan)
    if not computed:
        return planner.plan(plan.input, request)
    local = trees.ids(plan.input)

    def source(column: Expr) -> Expr | None:
        value = computed.get(column, column)
        if isinstance(value, Column):
            return value if value.id in local else TRUE
        return value if isinstance(value, Constant | Parameter) else None

    rewritten = {id(test): substitute(test, computed) for test in request.conjuncts}
    moving, staying = split(request.conjuncts, lambda test: is_cheap(rewritten[id(test)]))
    conjuncts = [part for test in moving for part in operands(rewritten[id(test)])]
    hints = filter(is_cheap, [substitute(test, computed) for test in request.hints])
    order, satisfied = order_through(request.order, source)
    limit = request.limit if satisfied[-1] or not request.order else None
    input = planner.plan(
        plan.input, Request(tuple(conjuncts), tuple(hints), order, limit, request.repeated)
    )
    projected = extended(
        input, {c: value for c, value in computed.items() if isinstance(c, Column)}
    )
    estimate = input.estimate._replace(ordered=satisfied[input.estimate.ordered])
    return selected(replace(projected, columns=plan.columns, estimate=estimate), staying)


@implement.register
def _union(plan: UnionAll, request: Request, planner: Planner) -> PhysicalPlan:
    order = request.order if request.is_top_k else ()
    limit = request.limit if order or not request.order else None
    branches = []
    for branch in plan.inputs:
        own = dict[Expr, Expr](zip(plan.columns, branch.columns, strict=True))
        conjuncts, hints, their_order = substitute_in(
            (request.conjuncts, request.hints, order), own.get
        )
        theirs = Request(conjuncts, hints, their_order, limit, request.repeated)
        branches.append((planner.plan(branch, theirs), branch.columns))
    return appended(branches, plan.columns, request)


@implement.register
def _values(plan: Values, request: Request, planner: Planner) -> PhysicalPlan:
    estimate = Estimate(len(plan.rows), len(plan.rows), unique=len(plan.rows) <= 1)
    return _filtered(ConstantRows(plan.columns, estimate, plan.rows), plan, request)


@implement.register
def _generate(plan: Generate, request: Request, planner: Planner) -> PhysicalPlan:
    if plan.slots is not None:
        return _log(plan, plan.slots, request)
    # One that is not lateral may be large, as information_schema is, and is then worth hashing.
    estimate = _FEW_ROWS if free_columns(plan) else Estimate(100.0, 100.0)
    rows = TableFunction(plan.columns, estimate, "Table function", plan.expression)
    return _filtered(rows, plan, request)


@implement.register
def _text_search(plan: TextSearch, request: Request, planner: Planner) -> PhysicalPlan:
    return _filtered(FulltextScan(plan.columns, _SEARCH, plan), plan, request)


@implement.register
def _frontier(plan: Frontier, request: Request, planner: Planner) -> PhysicalPlan:
    rows = Column(frontier_id(plan.name), NULL)
    return selected(TableFunction(plan.columns, _FEW_ROWS, "Last round", rows), request.conjuncts)


@implement.register
def _recursive(plan: Recursive, request: Request, planner: Planner) -> PhysicalPlan:
    seed = planner.plan(plan.seed, Request())
    step = planner.plan(plan.step, Request(repeated=True))
    first, each = seed.estimate, step.estimate
    rows, cost = first.rows + _ROUNDS * each.rows, first.cost + _ROUNDS * each.cost
    recursion = Recursion(
        plan.columns,
        Estimate(rows, cost, setup=first.setup + each.setup),
        (seed, plan.seed.columns),
        (step, plan.step.columns),
        Column(frontier_id(plan.name), NULL),
        plan.distinct,
        plan.numbered,
        plan.max_depth,
        plan.max_rows,
    )
    return _filtered(recursion, plan, request)


@implement.register
def _materialized(plan: Materialized, request: Request, planner: Planner) -> PhysicalPlan:
    input = planner.plan(plan.input, Request())
    if free_columns(plan):  # a LATERAL table is made afresh for each row
        return selected(input, request.conjuncts)
    rows, cost, _, setup, *_ = input.estimate
    # One row is joined first, so that `(SELECT @n := 0)` runs before whatever reads the variable.
    estimate = Estimate(rows, rows, setup=setup + cost, unique=input.estimate.unique)
    return _filtered(Materialize(plan.columns, estimate, input, plan.name), plan, request)


def _filtered(rows: PhysicalPlan, plan: Plan, request: Request) -> PhysicalPlan:
    return filtered(rows, request.conjuncts, request.repeated and is_invariant(plan))


def _log(plan: Generate, slots: tuple[int, ...], request: Request) -> PhysicalPlan:
    """Only commits and times are looked up. A hash table of the log would not fit in memory."""
    found = Restrictions(request.conjuncts + request.hints, trees.ids(plan))
    by_slot = dict(zip(slots, plan.columns, strict=True))
    commit, sequence, time = map(by_slot.get, (log_scan.COMMIT, log_scan.SEQUENCE, log_scan.TIME))

    def bounds(column: Column | None) -> tuple[Expr | None, Expr | None]:
        if column in found.equalities:
            return (found.equalities[column].value,) * 2
        return found.bounds(column) if column in found.ranges else (None, None)

    each_commit = new_column(KEY)
    listed = found.lists.get(commit) if commit and commit not in found.equalities else None
    commits, times = (each_commit, each_commit) if listed else bounds(commit), bounds(time)
    order = [(ordering.expression, ordering.descending) for ordering in request.order]
    ordered = 0
    if order and order[0][0] == commit and not listed:
        # A commit and a sequence number tell all rows apart, which settles the rest.
        ordered = len(order) if order[1:] and order[1][0] == sequence else 1
    descending = ordered > 0 and order[0][1], ordered > 1 and order[1][1]
    rows = _ROWS_IN_RANGE if any(commits + times) else _ROWS_IN_LOG
    rows = _FEW_ROWS.rows if listed or {commit, time} & found.equalities.keys() else rows
    estimate = Estimate(rows, rows, ordered=ordered)
    scan = log_scan.LogScan(
        plan.columns, estimate, plan.expression, slots, commits, times, descending
    )
    read = for_each_key(listed, each_commit, scan, ()) if listed else scan
    # A NULL key matches no row, whereas the log's reader would take it for no bound.
    for column in filter(None, {commit, time} & found.equalities.keys()):
        is_null = Call("IS NULL", (found.equalities[column].value,), BOOLEAN)
        read = OneTimeFilter(read.columns, estimate, read, Call("NOT", (is_null,), BOOLEAN))
    return selected(read, request.conjuncts)

"""Write down the order in which MySQL passes rows on, wherever a result depends on it.

    SELECT GROUP_CONCAT(id) FROM (SELECT * FROM t ORDER BY x LIMIT 9) d
    SELECT GROUP_CONCAT(id ORDER BY x) FROM (SELECT * FROM t ORDER BY x LIMIT 9) d

SQL promises no such order, but applications rely on it, and rows in a view have none of their
own. It comes from a sorted derived table, a window, a union's branches, VALUES, JSON_TABLE or a
recursion. It reaches LIMIT, windows, aggregates such as GROUP_CONCAT, and the result. Rows that
have none of these come in the order of their keys, which `prune` adds.
"""

from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from noria.planner import trees
from noria.planner.conditions import conjunction, operands, split, volatile
from noria.planner.facts import (
    fixed_columns,
    has_spellings,
    identity,
    is_constant,
    is_dependent,
    is_unique_on,
    matches_once,
)
from noria.planner.rewrites.prune import ties
from noria.schema import Index
from noria.sql.plan import (
    ALL_ROWS,
    Aggregate,
    Filter,
    Frontier,
    Generate,
    Join,
    Limit,
    Plan,
    Project,
    Recursive,
    Scan,
    UnionAll,
    Values,
    Window,
)
from noria.sql.statements import Query
from noria.values.aggregation.aggregates import depends_on_order
from noria.values.expressions import AggregateCall, Call, Constant, Expr, Ordering, new_column, walk
from noria.values.functions.session import VARIABLE_FUNCTIONS
from noria.values.positions import POSITION, numbered, position
from noria.values.types import BIGINT

Order = tuple[Ordering, ...]


class _Ordered(NamedTuple):
    plan: Plan
    order: Order = ()
    """Empty if the rows simply come in the order of their keys."""

    @property
    def whole_order(self) -> Order:
        return self.order or tuple(map(Ordering, identity(self.plan) or ()))


def order_rows(query: Query) -> Query:
    if is_constant(query.plan, query.outputs):
        return replace(query, plan=_visit(query.plan))
    count = query.count or ALL_ROWS
    plan, order = _sorted(Limit(query.plan, query.order, count, query.offset), is_shown=False)
    return replace(query, plan=plan, order=order)


def _visit(plan: Plan) -> Plan:
    """For a plan whose own order does not matter."""
    match plan:
        case Filter() | Project() if _uses_variables(plan):
            return _fed_in_order(plan).plan
        case Limit() if plan.keeps_all_rows:
            return _visit(plan.input)
        case Limit():
            input, order = _sorted(plan, is_shown=False)
            return replace(plan, input=input, order=order)
        case Aggregate() if any(map(depends_on_order, plan.calls)) or has_spellings(plan):
            return _with_ordered_calls(plan, _ordered(plan.input))
        case Window():
            return _window(plan).plan
        case Recursive() if plan.max_rows is not None:
            return _recursion(plan).plan
    return trees.map_children(plan, _visit)


def _ordered(plan: Plan, first: Expr | None = None) -> _Ordered:
    """The plan, with the columns that its order needs. Only the `first` rows will be read."""
    if is_unique_on(plan, set()):
        return _Ordered(_visit(plan))
    match plan:
        case Filter() | Project() if _uses_variables(plan):
            return _fed_in_order(plan)
        case Filter():
            input, order = _ordered(plan.input)
            return _Ordered(replace(plan, input=input), order)
        case Project():
            input, order = _ordered(plan.input, first)
            return _Ordered(trees.reprojected(plan, input), order)
        case Limit():
            input, order = _sorted(plan, is_shown=True)
            limit = replace(plan, input=input, order=order)
            return _Ordered(input if plan.keeps_all_rows else limit, order)
        case Join():
            return _join(plan)
        case Aggregate():
            return _groups(plan)
        case Window():
            return _window(plan)
        case UnionAll():
            return _union(plan, first)
        case Recursive():
            return _recursion(plan)
        case Frontier() if plan.columns[-1].type is POSITION:
            return _Ordered(plan, (Ordering(plan.columns[-1]),))
        case Scan(table, columns, slots) if key := table.implicit_key:
            by_slot = dict(zip(slots, columns, strict=True))
            return _Ordered(plan, tuple([Ordering(by_slot[slot]) for slot in key.slots]))
        case Values():
            rows = [(*row, Constant(number, BIGINT)) for number, row in enumerate(plan.rows)]
            return _by_last_column(Values((*plan.columns, new_column(BIGINT)), tuple(rows)))
        case Generate(slots=None):
            columns = (*plan.columns, new_column(BIGINT))
            return _by_last_column(Generate(numbered(plan.expression), columns))
    return _Ordered(_visit(plan))


def _uses_variables(plan: Plan) -> bool:
    return any(
        isinstance(part, Call) and part.function in VARIABLE_FUNCTIONS
        for expression in trees.expressions(plan)
        for part in walk(expression)
    )


def _fed_in_order(plan: Filter | Project) -> _Ordered:
    """A user variable passes from one row to the next, so the rows are sorted before its use."""
    input = plan.input
    if isinstance(plan, Filter):
        last, others = split(operands(plan.predicate), volatile)
        input = Filter(input, conjunction(others)) if others else input
        plan = Filter(input, conjunction(last))
    ordered = _ordered(input)
    input, order = ordered.plan, ordered.whole_order
    if order and not _follows_variables(input):
        input = Limit(input, order, ALL_ROWS)
    if isinstance(plan, Filter):
        return _Ordered(replace(plan, input=input), order)
    return _Ordered(trees.reprojected(plan, input), order)


def _follows_variables(plan: Plan) -> bool:
    """Whether rows come straight from another use. Each must pass both before the next starts."""
    if isinstance(plan, Join) and is_dependent(plan):
        return _follows_variables(plan.left)
    if isinstance(plan, Filter | Project):
        return _uses_variables(plan) or _follows_variables(plan.input)
    return False


def _sorted(limit: Limit, is_shown: bool) -> _Ordered:
    """A limit's input and order. MySQL's sort is stable, except under a LIMIT."""
    if limit.order and not (limit.keeps_all_rows or is_shown):
        return _Ordered(_visit(limit.input), limit.order)
    takes_first_rows = not (limit.order or limit.offset or limit.keeps_all_rows)
    input, order = _ordered(limit.input, limit.count if takes_first_rows else None)
    if limit.order and is_shown and not order:
        order = ties(input, limit.order, ())
    return _Ordered(input, limit.order + order or _index_order(input))


def _index_order(plan: Plan) -> Order:
    """With `WHERE a = 1` and an index on (a, b), MySQL reads a table in the order of b."""
    while isinstance(plan, Project):
        plan = plan.input
    if not (isinstance(plan, Filter) and isinstance(scan := plan.input, Scan)):
        return ()
    by_slot = dict(zip(scan.slots, scan.columns, strict=True))
    fixed, table = fixed_columns(scan, operands(plan.predicate)), scan.table

    def fixed_parts(index: Index) -> int:
        return len(list(takewhile(lambda slot: by_slot[slot].id in fixed, index.slots)))

    declared = [
        i for i in table.indexes if i.holds_whole_values and not (i.automatic or i.invisible)
    ]
    index = max([table.primary, *declared], key=fixed_parts)
    rest = [] if index is table.primary else [by_slot[slot] for slot in index.slots]
    order = tuple([Ordering(column) for column in rest if column.id not in fixed])
    return order and order + ties(plan, order, ())


def _join(join: Join) -> _Ordered:
    left = _ordered(join.left)
    must_follow_left = join.outer or is_dependent(join)
    if must_follow_left and matches_once(join):
        return _Ordered(replace(join, left=left.plan, right=_visit(join.right)), left.order)
    right = _ordered(join.right)
    joined = replace(join, left=left.plan, right=right.plan)
    if not (left.order or right.order):
        return _Ordered(joined)
    # MySQL reads a derived table first if it may, and looks the other tables up from its rows.
    outer, inner = (left, right) if must_follow_left or left.order else (right, left)
    return _Ordered(joined, outer.whole_order + inner.whole_order)


def _groups(plan: Aggregate) -> _Ordered:
    """A group stands where its first row did, unless MySQL has to sort the groups."""
    input = _ordered(plan.input)
    plan = _with_ordered_calls(plan, input)
    if any(call.function != "ANY_VALUE" for call in plan.calls if depends_on_order(call)):
        return _Ordered(plan, tuple(map(Ordering, plan.groups)))
    if not input.order:
        return _Ordered(plan)
    first = AggregateCall("MIN", (position(input.order),), POSITION)
    results = (*plan.results, new_column(POSITION))
    return _by_last_column(replace(plan, results=results, calls=(*plan.calls, first)))


def _with_ordered_calls(plan: Aggregate, input: _Ordered) -> Aggregate:
    order = input.order or (() if plan.groups else _index_order(input.plan))
    calls = [
        replace(call, order=call.order + order) if depends_on_order(call) else call
        for call in plan.calls
    ]
    return replace(plan, input=input.plan, calls=tuple(calls), ties=order)


def _window(plan: Window) -> _Ordered:
    input, order = _ordered(plan.input)
    own = (*map(Ordering, plan.partition), *plan.order)
    if own and not order:
        order = ties(input, plan.order, ())
    return _Ordered(replace(plan, input=input, ties=order), own + order)


def _union(plan: UnionAll, first: Expr | None) -> _Ordered:
    branches = [_branch(branch, number, first) for number, branch in enumerate(plan.inputs)]
    return _by_last_column(UnionAll(tuple(branches), (*plan.columns, new_column(POSITION))))


def _branch(branch: Plan, number: int, first: Expr | None = None) -> Project:
    """The branch's own columns, and then each row's position among those of all the branches."""
    assert isinstance(branch, Project)
    input = _ordered(branch.input, first)
    order = (Ordering(Constant(number, BIGINT)), *input.whole_order)
    plan = input.plan if first is None else Limit(input.plan, input.whole_order, first)
    return Project(
        plan, (*branch.columns, new_column(POSITION)), (*branch.expressions, position(order))
    )


def _recursion(plan: Recursive) -> _Ordered:
    seed, step = _branch(plan.seed, 0), _branch(_with_positions(plan.step, plan.name), 0)
    columns = (*plan.columns, new_column(POSITION))
    return _by_last_column(replace(plan, seed=seed, step=step, columns=columns, numbered=True))


def _with_positions(step: Plan, name: int) -> Plan:
    if isinstance(step, Frontier) and step.name == name:
        return Frontier(name, (*step.columns, new_column(POSITION)))
    return trees.map_children(step, lambda child: _with_positions(child, name))


def _by_last_column(plan: Plan) -> _Ordered:
    return _Ordered(plan, (Ordering(plan.columns[-1]),))

"""Planning a join: all its tables are taken together, and `join_order` puts them in order."""

from noria.execution.operators.unions import Choice
from noria.execution.plan import PhysicalPlan
from noria.planner.conditions import operands, stays_in_place
from noria.planner.facts import padding_of, rejects
from noria.planner.physical.join_order import JoinInput, JoinOrder
from noria.planner.physical.requests import Request
from noria.planner.physical.search import Planner, implement
from noria.planner.restrictions import Restrictions
from noria.sql.plan import ONE_ROW, Filter, Join, Plan, Project
from noria.values.expressions import Constant, Expr, substitute


@implement.register
def _join(join: Join, request: Request, planner: Planner) -> PhysicalPlan:
    return joined(*flattened(join, request), planner)


def flattened(join: Join, request: Request) -> tuple[list[JoinInput], Request]:
    """The relations of a tree of joins. The request gains the conditions of the inner ones."""
    relations: list[JoinInput] = []
    conjuncts = list(request.conjuncts)
    _flatten(join, relations, conjuncts)
    return _simplified(relations or [JoinInput(ONE_ROW)], request._replace(conjuncts=(*conjuncts,)))


def joined(relations: list[JoinInput], request: Request, planner: Planner) -> PhysicalPlan:
    planner.steps += len(relations)
    relations, request = _simplified(relations, request)
    return _by_padding(relations, request, planner) or JoinOrder(relations, request, planner).best()


def _flatten(plan: Plan, relations: list[JoinInput], conjuncts: list[Expr]) -> None:
    match plan:
        case Join():
            _flatten(plan.left, relations, conjuncts)
            own = [test for condition in plan.conditions for test in operands(condition)]
            if plan.outer:
                relations.append(JoinInput(plan.right, padding_of(plan), tuple(own)))
            else:
                _flatten(plan.right, relations, conjuncts)
                conjuncts += own
        case Filter() if not any(map(stays_in_place, operands(plan.predicate))):
            _flatten(plan.input, relations, conjuncts)
            conjuncts += operands(plan.predicate)
        case Project() if type(plan) is Project and plan.columns == plan.expressions:
            _flatten(plan.input, relations, conjuncts)
        case _ if plan != ONE_ROW:
            relations.append(JoinInput(plan))


def _simplified(relations: list[JoinInput], request: Request) -> tuple[list[JoinInput], Request]:
    """A left join becomes an inner one if a condition rejects its padded rows."""
    for place in reversed(range(len(relations))):
        padding = relations[place].padding
        if padding is not None and any(rejects(test, padding) for test in request.conjuncts):
            relations, request = _as_inner(relations, place, request)
    return relations, request


def _as_inner(
    relations: list[JoinInput], place: int, request: Request
) -> tuple[list[JoinInput], Request]:
    """For a left join none of whose padded rows can be in the result."""
    inner = [*relations[:place], JoinInput(relations[place].plan), *relations[place + 1 :]]
    return inner, request._replace(conjuncts=request.conjuncts + relations[place].on)


def _by_padding(relations: list[JoinInput], request: Request, planner: Planner) -> Choice | None:
    """For a key on a left join's right side: unless the padding has it, the join is inner."""
    if not any(relation.padding for relation in relations) or not planner.has_time:
        return None
    local = {column.id for relation in relations for column in relation.plan.columns}
    for column, equality in Restrictions(request.conjuncts, local).equalities.items():
        for place, relation in enumerate(relations):
            padding = relation.padding or {}
            if column in padding and not isinstance(equality.value, Constant):
                padded = JoinOrder(relations, request._replace(order=()), planner).best()
                inner, narrower = _as_inner(relations, place, request._replace(order=()))
                matched = joined(inner, narrower, planner)
                test = substitute(equality.test, {column: Constant(padding[column], column.type)})
                columns = tuple([each for other in relations for each in other.plan.columns])
                unique = padded.estimate.unique and matched.estimate.unique
                estimate = matched.estimate._replace(ordered=0, unique=unique)
                return Choice(columns, estimate, test, padded, matched)
    return None

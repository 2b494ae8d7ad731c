"""Let a view keep long text in the form that LIKE compares, where the pattern is a parameter.

Folding case and accents is most of the cost of `body LIKE ?`, and is the same for every pattern.
So it moves below the filter, into the part of the plan that deltas maintain:

    Filter body LIKE ?    →    Filter folded LIKE FOLDED ?
                                 Project FOLD FOR LIKE(body) AS folded
"""

from collections.abc import Callable

from noria.planner import trees
from noria.planner.conditions import parameters_in
from noria.planner.facts import leads_an_index
from noria.sql.plan import Filter, Plan, Project
from noria.values.expressions import Call, Column, Expr, new_column, rewrite
from noria.values.functions.comparison import like_domain
from noria.values.text.patterns import escape_of
from noria.values.types import Kind, varbinary

_SHORT_TEXT = 255


def fold_for_like(plan: Plan, is_maintained: Callable[[Plan], bool]) -> Plan:
    if not isinstance(plan, Filter) or not is_maintained(plan.input):
        return trees.map_children(plan, lambda child: fold_for_like(child, is_maintained))
    input, folded = plan.input, dict[Expr, Column]()

    def over_folded(test: Expr) -> Expr | None:
        match test:
            case Call("LIKE", (Column() as text, pattern)) if parameters_in(pattern):
                collation = like_domain(test).collation
                if text in input.columns and _gains(text, collation, input):
                    folding = Call("FOLD FOR LIKE", (text,), varbinary(text.type.length))
                    column = folded.setdefault(folding, new_column(folding.type))
                    options = escape_of(test), collation
                    return Call("LIKE FOLDED", (column, pattern), test.type, options)
        return None

    predicate = rewrite(plan.predicate, over_folded)
    if not folded:
        return plan
    extended = trees.extended(input, *[(column, value) for value, column in folded.items()])
    return Project(Filter(extended, predicate), plan.columns, plan.columns)


def _gains(text: Column, collation: str | None, input: Plan) -> bool:
    """Not a column that an index has, since a pattern's prefix may give a range of that."""
    type = text.type
    is_long = type.kind is Kind.TEXT and type.length > _SHORT_TEXT
    folds = collation is not None and collation == type.collation and not collation.endswith("_bin")
    return is_long and folds and not leads_an_index(input, [text])

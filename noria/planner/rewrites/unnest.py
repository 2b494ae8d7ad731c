"""Turn subqueries in expressions into joins, which may still depend on their left side.

    SELECT (SELECT COUNT(*) FROM v WHERE v.s = s.id) FROM s
    SELECT n FROM s, LATERAL (SELECT COUNT(*) AS n FROM v WHERE v.s = s.id)

Afterwards every Project passes all its input's columns on, so later rewrites need not add any.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from noria.errors.queries import TOO_COMPLEX
from noria.execution.grouping import EXISTS
from noria.planner import trees
from noria.planner.conditions import TRUE, columns_in, operands, volatile
from noria.planner.facts import is_unique_on, never_null
from noria.planner.rewrites.gates import gated
from noria.sql.plan import (
    ONE_ROW,
    Aggregate,
    Filter,
    Join,
    Limit,
    Materialized,
    Plan,
    Project,
    Recursive,
    Subquery,
    SubqueryKind,
    UnionAll,
)
from noria.values.aggregation.aggregates import aggregate_call
from noria.values.branches import only_if, rewrite_leaves
from noria.values.coercion.conversions import STRINGS
from noria.values.expressions import (
    AggregateCall,
    Call,
    Column,
    Constant,
    Expr,
    new_column,
    substitute,
    walk,
)
from noria.values.functions import call
from noria.values.keys import as_key
from noria.values.settings import Settings
from noria.values.types import BOOLEAN, Kind

MAX_COPIES = 256
"""NOT IN reads its subquery twice, so those nested in it double at each level."""

_LARGEST_PEELED = 500
"""Each Project that names a column twice doubles an expression that is written out."""
_SETTINGS = Settings()
_NULL_ONLY_FROM_NULL = {"=", "<>", "<", "<=", ">", ">="}


def unnest(plan: Plan) -> Plan:
    return _Unnester().visit(plan)


class _Unnester:
    def __init__(self) -> None:
        self._joined: set[Subquery] = set()
        self._copies = 0

    def visit(self, plan: Plan) -> Plan:
        match plan:
            case UnionAll() | Recursive() | Materialized():
                # Their inputs match by position, so these Projects keep exactly their columns.
                return trees.map_children(
                    plan, lambda c: Project(self.visit(c), c.columns, c.columns)
                )
            case Project():
                input, values = self._attach(self.visit(plan.input), plan.expressions)
                return trees.reprojected(replace(plan, expressions=values), input)
            case Filter():
                tests = tuple(map(self._as_test, operands(plan.predicate)))
                input, tests = self._attach(self.visit(plan.input), tests)
                return trees.filtered(input, tests)
            case Join():
                tests = tuple([test for whole in plan.conditions for test in operands(whole)])
                nested = [test for test in tests if any(trees.subqueries(test))]
                plain = tuple([test for test in tests if test not in nested])
                if nested and not plan.outer:
                    return self.visit(trees.filtered(replace(plan, conditions=plain), nested))
                plan = replace(plan, right=trees.filtered(plan.right, nested), conditions=plain)
        return trees.map_children(plan, self.visit)

    def _attach(self, input: Plan, roots: tuple[Expr, ...]) -> tuple[Plan, tuple[Expr, ...]]:
        if not any(trees.subqueries(*roots)):
            return input, roots
        values: dict[Expr, Expr] = {}

        def join(part: Expr, conditions: Iterable[Expr]) -> Expr:
            nonlocal input
            if not isinstance(part, Subquery):
                return part
            if part in values:
                return values[part]
            joined, value = self._join(input, self._unused(part))
            input = gated(joined, input, conditions)
            if input is joined:
                values[part] = value
            return value

        def settle(test: Expr, conditions: Iterable[Expr]) -> Expr:
            """A gate repeats the test, so one that may come out otherwise is computed once."""
            nonlocal input
            if not volatile(test):
                return test
            column = new_column(test.type)
            input = trees.extended(input, (column, only_if(list(conditions), test)))
            return column

        rewritten = tuple(
            [
                rewrite_leaves(root, join, settle) if any(trees.subqueries(root)) else root
                for root in roots
            ]
        )
        return input, rewritten

    def _unused(self, subquery: Subquery) -> Subquery:
        """One subquery can stand in two places, as an alias in HAVING does. Its columns cannot."""
        if subquery in self._joined:
            return self._copy(subquery)
        self._joined.add(subquery)
        return subquery

    def _copy(self, subquery: Subquery) -> Subquery:
        for node in trees.nested_nodes(subquery.plan):
            self._copies += sum(1 for _ in trees.subqueries(*trees.expressions(node)))
        if self._copies > MAX_COPIES:
            raise TOO_COMPLEX(MAX_COPIES, "copies of nested subqueries")
        return trees.with_new_columns(subquery)

    def _as_test(self, test: Expr, is_choice: bool = False) -> Expr:
        """Where NULL counts as FALSE, ANY is only EXISTS.

        Within an OR that is spelled as a key, so that the branch can start from the subquery.
        """
        match test:
            case Call("AND" | "OR" as operator, parts) if any(trees.subqueries(test)):
                is_choice |= operator == "OR"
                return replace(test, arguments=tuple([self._as_test(p, is_choice) for p in parts]))
            case Subquery(SubqueryKind.ANY):
                test = self._unused(test)
                assert test.expression is not None
                matching = _matching(test.plan, test.expression)
                return self._as_test(
                    Subquery(SubqueryKind.EXISTS, matching, None, BOOLEAN), is_choice
                )
            case Subquery(SubqueryKind.EXISTS) if is_choice:
                return Call("=", (test, TRUE), BOOLEAN)
        return test

    def _join(self, input: Plan, subquery: Subquery) -> tuple[Plan, Expr]:
        if input.columns and _is_volatile(subquery.plan):
            subquery = replace(subquery, plan=Filter(subquery.plan, _per_row(input.columns[0])))
        if subquery.expression is None or subquery.kind is SubqueryKind.EXISTS:
            return self._exists(input, subquery.plan)
        if subquery.kind is SubqueryKind.ANY:
            return self._any(input, subquery, subquery.expression)
        result = new_column(subquery.type)
        plan = self.visit(Project(subquery.plan, (result,), (subquery.expression,)))
        core, value = _peel(plan, result)
        if core == ONE_ROW:
            return input, value
        if isinstance(core, Aggregate) and not core.groups:
            return Join(input, core), value
        if is_unique_on(plan, set()):
            return Join(input, plan, outer=True), result
        count = aggregate_call("COUNT", (), _SETTINGS)
        some = aggregate_call("ANY_VALUE", (result,), _SETTINGS)
        joined, results = _aggregated(input, plan, count, some)
        return joined, replace(call("ONLY ROW", results, _SETTINGS), type=subquery.type)  # type: ignore[type-var]

    def _exists(self, input: Plan, plan: Plan) -> tuple[Plan, Expr]:
        while isinstance(plan, Project) or _keeps_a_row(plan):
            plan = trees.children(plan)[0]
        joined, (found,) = _aggregated(input, self.visit(plan), EXISTS)
        return joined, found

    def _any(self, input: Plan, subquery: Subquery, test: Expr) -> tuple[Plan, Expr]:
        """TRUE if the test is for some row; else NULL if it is NULL for some; else FALSE."""
        sides = _needle_and_candidate(test, subquery.plan)
        if sides and never_null(input, sides[0]) and never_null(subquery.plan, sides[1]):
            return self._exists(input, Filter(subquery.plan, test))
        copy = self._copy(subquery)
        assert copy.expression is not None
        joined, found = self._exists(input, Filter(subquery.plan, test))
        sides = _needle_and_candidate(copy.expression, copy.plan)
        if sides is None:
            joined, unknown = self._exists(joined, Filter(copy.plan, _is_null(copy.expression)))
        else:
            # NULL for no rows, else whether a candidate is NULL. It does not depend on the needle.
            nulls = aggregate_call("MAX", (_is_null(sides[1]),), _SETTINGS)
            joined, (has_null,) = _aggregated(joined, self.visit(copy.plan), nulls)
            has_rows = Call("NOT", (_is_null(has_null),), BOOLEAN)
            either = Call("OR", (has_null, _is_null(sides[0])), BOOLEAN)
            unknown = Call("AND", (has_rows, either), BOOLEAN)
        null, false = Constant(None, BOOLEAN), Constant(0, BOOLEAN)
        return joined, call("CASE", (found, TRUE, unknown, null, false), _SETTINGS)


def _matching(plan: Plan, test: Expr) -> Plan:
    """For `id IN (SELECT text ...)`, each text becomes an id, by which its row can be looked up."""
    match test:
        case Call("=", (Column() as needle, candidate)) if needle.type.kind is Kind.INTEGER:
            is_text = candidate.type.kind in STRINGS and _needle_and_candidate(test, plan)
            if is_text and (key := as_key(needle.type, candidate)) is not None:
                column = new_column(key.type)
                keys = Project(plan, (column,), (key,))
                return Filter(keys, replace(test, arguments=(needle, column)))
    return Filter(plan, test)


def _aggregated(input: Plan, plan: Plan, *calls: AggregateCall) -> tuple[Plan, tuple[Expr, ...]]:
    results = tuple([new_column(each.type) for each in calls])
    return Join(input, Aggregate(plan, (), results, calls)), results


def _peel(plan: Plan, value: Expr) -> tuple[Plan, Expr]:
    """The plan beneath its Projects, and the value in terms of that, unless it would be huge."""
    whole = plan, value
    while isinstance(plan, Project) or (_keeps_a_row(plan) and _is_one_row(plan.input)):  # type: ignore[union-attr]
        if isinstance(plan, Project):
            if any(map(volatile, plan.expressions)):
                return whole
            value = substitute(value, trees.computed_by(plan))
            if any(islice(walk(value), _LARGEST_PEELED, None)):
                return whole
        plan = trees.children(plan)[0]
    return plan, value


def _is_volatile(plan: Plan) -> bool:
    return any(volatile(e) for node in trees.nodes(plan) for e in trees.expressions(node))


def _per_row(outer: Expr) -> Expr:
    """Always true. No rewrite can move it, so its subquery runs again for each outer row."""
    varying = Call("NOT", (_is_null(call("RAND", (), _SETTINGS)),), BOOLEAN)
    return Call("OR", (_is_null(outer), varying), BOOLEAN)


def _is_one_row(plan: Plan) -> bool:
    while isinstance(plan, Project):
        plan = plan.input
    return isinstance(plan, Aggregate) and not plan.groups


def _keeps_a_row(plan: Plan) -> bool:
    match plan:
        case Limit(count=Constant(count), offset=None | Constant(0)):
            return bool(count)
    return False


def _needle_and_candidate(test: Expr, plan: Plan) -> tuple[Expr, Expr] | None:
    match test:
        case Call("NOT", (inner,)):
            return _needle_and_candidate(inner, plan)
        case Call(function, (needle, candidate)) if function in _NULL_ONLY_FROM_NULL:
            own = trees.ids(plan)
            apart = own.isdisjoint(columns_in(needle)) and columns_in(candidate) <= own
            plain = not any(trees.subqueries(test))
            return (needle, candidate) if apart and plain else None
    return None


def _is_null(expression: Expr) -> Expr:
    return Call("IS NULL", (expression,), BOOLEAN)

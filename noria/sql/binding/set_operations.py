"""Binds UNION, INTERSECT, EXCEPT and VALUES."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

from noria.errors import queries as errors
from noria.sql.binding.operands import NULL, constant
from noria.sql.binding.scope import Block, BoundSelect, Clause, Environment, ScopeColumn
from noria.sql.binding.trees import has_subquery
from noria.sql.plan import ONE_ROW, Aggregate, Filter, Plan, Project, UnionAll, Values, Window
from noria.values.aggregation.aggregates import aggregate_call
from noria.values.aggregation.windows import window_call
from noria.values.coercion.casts import cast, common_type
from noria.values.expressions import Column, Expr, new_column
from noria.values.functions import call
from noria.values.settings import Settings
from noria.values.types import BIGINT, SqlType


def unchain(node: exp.Expr) -> tuple[list[exp.Expr], list[exp.Expr]]:
    """The branches of a run of one set operator, and the operators between them."""
    operators = [node]
    while type(operators[-1].this) is type(node):
        operators.append(operators[-1].this)
    operators.reverse()
    return [operators[0].this, *[operator.expression for operator in operators]], operators


def bind_set_operation(node: exp.Expr, environment: Environment, named: bool) -> BoundSelect:
    nodes, operators = unchain(node)
    branches = bind_branches(nodes, environment, named)
    distinct = [bool(operator.args.get("distinct")) for operator in operators]
    if type(node) is exp.Union:
        return union(branches, distinct, environment.settings)
    result = branches[0]
    for branch, once in zip(branches[1:], distinct, strict=True):
        result = _match(result, branch, type(node) is exp.Intersect, once, environment.settings)
    return result


def bind_branches(
    nodes: Sequence[exp.Expr], environment: Environment, named: bool
) -> list[BoundSelect]:
    return [
        environment.bind_query(node, environment, named and not position)
        for position, node in enumerate(nodes)
    ]


def converted(value: Expr, type: SqlType, settings: Settings) -> Expr:
    same = replace(value.type, nullable=type.nullable) == type
    return value if same else cast(value, type, settings)


def exactly(plan: Plan, values: Sequence[Expr], types: Sequence[SqlType]) -> Plan:
    """A plan of just these values, each in a column of its own."""
    return Project(plan, tuple(map(new_column, types)), tuple(values))


def conform(branch: BoundSelect, types: Sequence[SqlType], settings: Settings) -> Plan:
    pairs = zip(branch.columns, types, strict=True)
    return exactly(branch.limited(), [converted(*pair, settings) for pair in pairs], types)


def _shared_types(rows: Sequence[Sequence[Expr]]) -> list[SqlType]:
    if any(len(row) != len(rows[0]) for row in rows):
        raise errors.UNEQUAL_BRANCHES()
    columns = [list(dict.fromkeys(v.type for v in values)) for values in zip(*rows, strict=True)]
    return [
        replace(
            common_type(types), nullable=any(type.nullable for type in types), hidden_digits=False
        )
        for types in columns
    ]


def named_like(first: BoundSelect, plan: Plan, columns: Sequence[Column]) -> BoundSelect:
    pairs = zip(first.fields, columns, strict=True)
    return BoundSelect(plan, [ScopeColumn(field.name, column) for field, column in pairs])


def stack(plans: Sequence[Plan]) -> Plan:
    columns = tuple(new_column(column.type) for column in plans[0].columns)
    return UnionAll(tuple(plans), columns) if plans[1:] else plans[0]


def union(branches: list[BoundSelect], distinct: list[bool], settings: Settings) -> BoundSelect:
    types = _shared_types([branch.columns for branch in branches])
    plans = [conform(branch, types, settings) for branch in branches]
    if any(distinct):
        # A DISTINCT overrides every ALL to its left.
        merged = len(plans) - distinct[::-1].index(True)
        stacked = stack(plans[:merged])
        plans[:merged] = [Aggregate(stacked, stacked.columns)]
    plan = stack(plans)
    return named_like(branches[0], plan, plan.columns)


def _match(
    left: BoundSelect, right: BoundSelect, shared: bool, distinct: bool, settings: Settings
) -> BoundSelect:
    """Counts each row on each side. For ALL, equal rows are first numbered apart."""
    types = _shared_types([left.columns, right.columns])
    one, zero = constant(1, settings), constant(0, settings)
    absent = cast(NULL, BIGINT, settings)
    sides = []
    for side, marks in ((left, (one, absent)), (right, (absent, one))):
        plan = conform(side, types, settings)
        if not distinct:
            number = window_call("ROW_NUMBER", (), None, (), settings)
            plan = Window(plan, plan.columns, (), (new_column(number.type),), (number,))
        marked_types = [*[column.type for column in plan.columns], BIGINT, BIGINT]
        sides.append(exactly(plan, (*plan.columns, *marks), marked_types))
    both = stack(sides)
    calls = tuple(aggregate_call("COUNT", (mark,), settings) for mark in both.columns[-2:])
    in_left, in_right = (new_column(count.type) for count in calls)
    counted = Aggregate(both, both.columns[:-2], (in_left, in_right), calls)
    tests = (
        call(">", (in_left, zero), settings),
        call(">" if shared else "=", (in_right, zero), settings),
    )
    plan = Filter(counted, call("AND", tests, settings))
    return named_like(left, plan, both.columns[: len(types)])


def bind_values(nodes: list[exp.Expr], environment: Environment) -> BoundSelect:
    block = Block(environment)
    block.clause = Clause.VALUES
    rows = [[block.bind(item) for item in node.expressions] for node in nodes]
    return constant_rows(rows, environment.settings)


def constant_rows(rows: list[list[Expr]], settings: Settings) -> BoundSelect:
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise errors.VALUE_COUNT(number)
    types = _shared_types(rows)
    typed = [
        tuple(converted(*pair, settings) for pair in zip(row, types, strict=True)) for row in rows
    ]
    plan: Plan
    if any(has_subquery(value) for row in typed for value in row):
        plan = stack([exactly(ONE_ROW, row, types) for row in typed])
    else:
        plan = Values(tuple(map(new_column, types)), tuple(typed))
    return BoundSelect(
        plan, [ScopeColumn(f"column_{n}", column) for n, column in enumerate(plan.columns)]
    )

"""Binds WITH. A common table is bound afresh at each use, so that each has its own columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.errors import queries as errors
from noria.sql.binding.context import MAX_DECLARED
from noria.sql.binding.scope import BoundSelect, Environment
from noria.sql.binding.select import bind_limit
from noria.sql.binding.set_operations import (
    bind_branches,
    converted,
    exactly,
    named_like,
    stack,
    unchain,
    union,
)
from noria.sql.binding.tables import read_alias, rename, settled, table_names
from noria.sql.binding.trees import nullable
from noria.sql.plan import Filter, Frontier, Join, Plan, Project, Recursive
from noria.values.expressions import new_column
from noria.values.functions import call
from noria.values.types import Kind, varbinary
from noria.values.working_tables import stored


def declare_common_tables(node: exp.Expr, environment: Environment) -> Environment:
    if not (clause := node.args.get("with_")):
        return environment
    if len(clause.expressions) > MAX_DECLARED:
        raise errors.TOO_LONG(MAX_DECLARED, "common tables")
    declared = set()
    for table in clause.expressions:
        name, columns = read_alias(table)
        assert name is not None
        if name in declared:
            raise errors.DUPLICATE_ALIAS(name)
        declared.add(name)
        recursive = clause.args.get("recursive") and _mentions(table.this, name)
        bind = partial(_bind_recursive, name) if recursive else _bind_plain
        use = partial(_use, partial(bind, table.this, columns, environment), next(table_names))
        environment = replace(environment, common_tables={**environment.common_tables, name: use})
    return environment


def _use(bind: Callable[[Environment], BoundSelect], name: int, used: Environment) -> BoundSelect:
    return settled(partial(bind, used), used.context, name)


def _mentions(node: exp.Expr, name: str) -> list[exp.Table]:
    return [table for table in node.find_all(exp.Table) if table.name == name and not table.db]


def _inside(declared: Environment, used: Environment) -> Environment:
    return replace(declared, depth=used.depth).nested(declared.outer, derived=True)


def _bind_plain(
    node: exp.Expr, columns: list[str], declared: Environment, used: Environment
) -> BoundSelect:
    return rename(declared.bind_query(node, _inside(declared, used), not columns), columns)


def _bind_recursive(
    name: str, node: exp.Expr, names: list[str], declared: Environment, used: Environment
) -> BoundSelect:
    while type(node) is exp.Subquery and not any(map(node.args.get, ("with_", "order", "limit"))):
        node = node.this
    if type(node) is not exp.Union:
        raise errors.RECURSION_NEEDS_UNION(name)
    if node.args.get("order"):
        raise NOT_SUPPORTED("ORDER BY over UNION in recursive Common Table Expression")
    environment = declare_common_tables(node, _inside(declared, used))
    settings = environment.settings
    nodes, operators = unchain(node)
    distinct = [bool(operator.args.get("distinct")) for operator in operators]
    recurs = [bool(_mentions(branch, name)) for branch in nodes]
    seeds = recurs.count(False)
    if recurs[0] or recurs != sorted(recurs) or seeds == len(nodes):
        raise errors.RECURSION_NEEDS_SEED(name)
    if any(distinct[seeds - 1 :]) and not distinct[-1]:
        raise NOT_SUPPORTED("recursive query blocks with UNION DISTINCT then UNION ALL")
    branches = bind_branches(nodes[:seeds], environment, not names)
    seed = rename(union(branches, distinct[: seeds - 1], settings), names)
    # The seed alone decides the types, and MySQL takes a bare NULL for a BINARY(0).
    types = [varbinary(0) if c.type.kind is Kind.NULL else nullable(c).type for c in seed.columns]
    number = next(table_names)

    def frontier(_: Environment) -> BoundSelect:
        plan = Frontier(number, tuple(map(new_column, types)))
        return named_like(seed, plan, plan.columns)

    stepping = replace(environment, common_tables={**environment.common_tables, name: frontier})
    steps = []
    for branch in nodes[seeds:]:
        step = stepping.bind_query(branch, stepping, False)
        if len(step.fields) != len(types):
            raise errors.UNEQUAL_BRANCHES()
        _check_step(step, branch, name, number)
        values = [
            stored(column, type, field.name, settings)
            if field.column.type.kind is Kind.NULL
            else converted(column, type, settings)
            for column, type, field in zip(step.columns, types, seed.fields, strict=True)
        ]
        steps.append(exactly(step.plan, values, types))
    limit, offset = bind_limit(node, environment.context)
    max_rows = call("+", (limit, offset), settings) if limit and offset else limit
    columns = tuple(map(new_column, types))
    depth = settings.cte_max_recursion_depth
    plan = Recursive(number, seed.plan, stack(steps), columns, distinct[-1], depth, max_rows)
    return replace(named_like(seed, plan, columns), count=offset and limit, offset=offset)


def _check_step(step: BoundSelect, node: exp.Expr, name: str, number: int) -> None:
    if step.summarizes:
        raise errors.RECURSION_AGGREGATES(name)
    while type(node) is exp.Subquery:
        node = node.this
    distinct = type(node) is exp.Select and "DISTINCT" in node.args["options"]
    if distinct or step.order or step.count:
        raise NOT_SUPPORTED("ORDER BY, LIMIT or DISTINCT in a recursive query block")
    padded = _is_padded(step.plan, number)
    mentions = _mentions(node, name)
    if len(mentions) > 1 or padded is None or mentions[0].parent_select is not node:
        raise errors.RECURSION_NOT_ONCE(name)
    if padded:
        raise errors.RECURSION_OUTER_JOINED(name)


def _is_padded(plan: Plan, number: int) -> bool | None:
    """Whether the frontier is on the right of an outer join. None if it is not among the tables."""
    match plan:
        case Frontier(name) if name == number:
            return False
        case Filter(input) | Project(input):
            return _is_padded(input, number)
        case Join(left, right, outer=outer):
            on_right = _is_padded(right, number)
            return _is_padded(left, number) if on_right is None else on_right or outer
    return None

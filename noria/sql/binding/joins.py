"""Binds FROM."""

from dataclasses import replace

from sqlglot import exp

from noria.errors import queries as errors
from noria.sql.binding.scope import NO_INPUT, Block, Clause, Input, ScopeColumn
from noria.sql.binding.switches import without_switches
from noria.sql.binding.tables import bind_derived, bind_table
from noria.sql.binding.trees import conjuncts, nullable
from noria.sql.plan import Join
from noria.values.expressions import Expr

MAX_TABLES = 61


def bind_from(select: exp.Expr, block: Block) -> None:
    if clause := select.args.get("from_"):
        block.input = _references(clause.this, NO_INPUT, block)


def _references(first: exp.Expr, before: Input, block: Block) -> Input:
    """`before` is what a LATERAL table may see, beyond those of this list."""
    joins = first.args.get("joins") or []
    if len(joins) >= MAX_TABLES:
        raise errors.TOO_MANY_TABLES(MAX_TABLES)
    # A comma binds more loosely than JOIN, but they are in one flat list.
    listed, current = NO_INPUT, _reference(first, before, block)
    for join in joins:
        if join.args.get("kind"):
            current = _join(current, join, _cross(before, listed), block)
        else:
            listed = _cross(listed, current)
            current = _reference(join.this, _cross(before, listed), block)
    return _cross(listed, current)


def _reference(node: exp.Expr, before: Input, block: Block) -> Input:
    """One table, without the joins that follow it."""
    block.input, block.clause = before, Clause.FROM
    if type(node) is exp.Table:
        return bind_table(node, block)
    if type(node) is exp.Paren:
        return _references(node.this, before, block)
    return bind_derived(node, node.this, block, lateral=type(node) is exp.Lateral)


def _cross(left: Input, right: Input) -> Input:
    if left is NO_INPUT or right is NO_INPUT:
        return right if left is NO_INPUT else left
    if len(left.relations) + len(right.relations) > MAX_TABLES:
        raise errors.TOO_MANY_TABLES(MAX_TABLES)
    taken = {(relation.database, relation.label) for relation in left.relations}
    for relation in right.relations:
        for database, label in taken:
            apart = database and relation.database and database != relation.database
            if label == relation.label and not apart:
                raise errors.DUPLICATE_ALIAS(label)
    relations = left.relations + right.relations
    return Input(Join(left.plan, right.plan), relations, left.fields + right.fields)


def _join(left: Input, node: exp.Expr, before: Input, block: Block) -> Input:
    side, natural = node.args.get("side"), bool(node.args.get("method"))
    on, using = node.args.get("on"), node.args.get("using")
    right = _references(node.this, before if side == "RIGHT" else _cross(before, left), block)
    block.input = joined = _cross(left, right)
    kept, other = (right, left) if side == "RIGHT" else (left, right)
    conditions: tuple[Expr, ...] = ()
    if on:
        block.clause = Clause.ON
        conditions = conjuncts(without_switches(block.bind(on), block.context))
    elif natural or using:
        pairs = _shared_columns(kept, other, None if natural else using, block)
        conditions = tuple(block.call("=", *map(block.read, pair)) for pair in pairs)
        merged = {field for pair in pairs for field in pair}
        joined.fields = [pair[0] for pair in pairs]
        joined.fields += [field for field in kept.fields + other.fields if field not in merged]
    block.conditions += conditions
    if side:
        block.has_outer_join = True
        for relation in other.relations:
            relation.row = {slot: nullable(column) for slot, column in relation.row.items()}
            for field in relation.fields:
                field.column = nullable(field.column)
    return replace(joined, plan=Join(kept.plan, other.plan, conditions, outer=bool(side)))


def _shared_columns(
    first: Input, second: Input, using: list[exp.Expr] | None, block: Block
) -> list[tuple[ScopeColumn, ScopeColumn]]:
    if using is None:
        others = {field.name.lower() for field in second.fields if field.visible}
        names = [f.name for f in first.fields if f.visible and f.name.lower() in others]
    else:
        names = [name.name for name in using]
    block.clause = Clause.FROM
    pairs = {}
    for name in names:
        block.input = first
        field = block.field((name,))
        block.input = second
        pairs[field] = block.field((name,))
    return [(field, pairs[field]) for field in first.fields if field in pairs]

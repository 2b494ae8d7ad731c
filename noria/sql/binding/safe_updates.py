"""sql_safe_updates: an UPDATE or a DELETE must have a LIMIT, or find its rows by a key."""

from collections.abc import Iterator

from sqlglot import exp

from noria.errors.writes import UNSAFE_UPDATE
from noria.sql.binding.nodes import literal_of
from noria.sql.binding.scope import Block, Relation
from noria.sql.binding.trees import columns_in
from noria.sql.plan import Filter, Join, Plan, Project, Subquery, SubqueryKind
from noria.values.expressions import Call, Column, Constant, Expr, Parameter
from noria.values.keys import as_key

_COMPARISONS = ("=", "<=>", "<>", "<", "<=", ">", ">=")
_TESTS_OF_THE_FIRST = ("IN", "IN LIST", "BETWEEN", "IS NULL")


def check_safe(node: exp.Expr, plan: Plan, targets: list[Relation], block: Block) -> None:
    """It judges the statement and the declared keys, so the verdict never depends on the data."""
    if node.args.get("limit"):
        return
    for like in node.find_all(exp.Like):
        if pattern := literal_of(like.expression):
            pattern.pin()  # its first character decides whether a key can be used
    for target in targets:
        assert target.table is not None
        indexes = [index for index in target.table.declared_indexes if not index.invisible]
        keys = {target.row[index.slots[0]].id for index in indexes}
        own = {column.id for column in target.row.values()}
        if not any(_restricts(test, keys, own, block) for test in _conditions(plan)):
            raise UNSAFE_UPDATE()


def _conditions(plan: Plan) -> Iterator[Expr]:
    if isinstance(plan, Join):
        yield from (*plan.conditions, *_conditions(plan.left), *_conditions(plan.right))
    elif isinstance(plan, Filter):
        yield from (plan.predicate, *_conditions(plan.input))
    elif isinstance(plan, Project):
        yield from _conditions(plan.input)


def _restricts(test: Expr | None, keys: set[int], own: set[int], block: Block) -> bool:
    """Whether the test holds only in some ranges of the keys, of a table with `own` columns."""

    def compares_key(key: Expr, *values: Expr) -> bool:
        if isinstance(key, Call) and key.function in ("FROM UTC", "NEAREST DOUBLE"):
            key = key.arguments[0]
        return (
            isinstance(key, Column)
            and key.id in keys
            and all(column.id not in own for column in columns_in(*values))
            and all(as_key(key.type, value) for value in values)
        )

    match test:
        case Call("AND" | "OR" as connective, operands):
            combine = any if connective == "AND" else all
            return combine(_restricts(each, keys, own, block) for each in operands)
        case Call("NOT", (Call(name) as negated,)) if name != "LIKE":
            return _restricts(negated, keys, own, block)
        case Call("LIKE", (key, pattern)):
            return compares_key(key, pattern) and _starts_with_text(pattern, block)
        case Call(name, (left, right)) if name in _COMPARISONS:
            return compares_key(left, right) or compares_key(right, left)
        case Call(name, arguments) if name in _TESTS_OF_THE_FIRST:
            return compares_key(*arguments)
        case Subquery(SubqueryKind.ANY, _, comparison):
            return _restricts(comparison, keys, own, block)
    return False


def _starts_with_text(pattern: Expr, block: Block) -> bool:
    """As far as is known: the value of a variable or a function is not."""
    literals = block.context.literals
    if isinstance(pattern, Parameter) and pattern.index < len(literals):
        pattern = Constant(literals[pattern.index], pattern.type)
    return isinstance(pattern, Constant) and not str(pattern.value).startswith(("%", "_"))

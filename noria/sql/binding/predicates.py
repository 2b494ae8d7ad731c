"""Binds comparisons, IN and subqueries, where an operand may be a row."""

from dataclasses import replace
from typing import TypeAlias

from sqlglot import exp

from noria.errors.queries import OPERAND_COLUMNS
from noria.sql.binding.nodes import literal_of, without_parentheses
from noria.sql.binding.operands import NULL, bind_in_list
from noria.sql.binding.scope import Block, BoundSelect
from noria.sql.binding.trees import has_subquery, nullable
from noria.sql.plan import Plan, Project, Subquery, SubqueryKind
from noria.values.expressions import Expr, new_column
from noria.values.types import BIGINT, BOOLEAN

Operand: TypeAlias = Expr | tuple["Operand", ...] | BoundSelect
"""A value, a row, or a subquery of several columns."""

COMPARISONS: dict[type, str] = {
    exp.EQ: "=",
    exp.NullSafeEQ: "<=>",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_OPPOSITES = {"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_NEVER_NULL = replace(BOOLEAN, nullable=False)


def _select(node: exp.Expr, block: Block) -> BoundSelect:
    environment = block.environment
    return environment.bind_query(node, environment.nested(block), False)


def _only_value(selection: BoundSelect) -> Expr:
    column = selection.fields[0].column
    type = nullable(column).type
    if type == BOOLEAN and selection.input.relations:
        type = BIGINT  # so JSON takes it as a number, as in MySQL
    return Subquery(SubqueryKind.SCALAR, selection.limited(), column, type)


def bind_scalar_subquery(node: exp.Expr, block: Block) -> Expr:
    selection = _select(node, block)
    if len(selection.fields) != 1:
        raise OPERAND_COLUMNS(1)
    return _only_value(selection)


def bind_exists(node: exp.Expr, block: Block) -> Expr:
    return Subquery(SubqueryKind.EXISTS, _select(node, block).limited(), None, _NEVER_NULL)


def _operand(node: exp.Expr, block: Block) -> Operand:
    node = without_parentheses(node)
    if type(node) is exp.Subquery:
        selection = _select(node, block)
        return selection if len(selection.fields) > 1 else _only_value(selection)
    if type(node) is exp.Tuple:
        return tuple([_operand(item, block) for item in node.expressions])
    return block.bind(node)


def _width(operand: Operand) -> int:
    if isinstance(operand, BoundSelect):
        return len(operand.fields)
    return len(operand) if isinstance(operand, tuple) else 1


def _compare(operator: str, left: Operand, right: Operand, block: Block) -> Expr:
    if isinstance(left, Expr) and isinstance(right, Expr):
        return block.call(operator, left, right)
    if _width(left) != _width(right):
        raise OPERAND_COLUMNS(_width(left))
    if isinstance(right, BoundSelect):
        return _compare_with_only_row(operator, left, right, block)
    if isinstance(left, BoundSelect):
        mirrored = operator if operator in ("<>", "<=>") else operator.translate({60: 62, 62: 60})
        return _compare_with_only_row(mirrored, right, left, block)
    assert isinstance(left, tuple) and isinstance(right, tuple)
    pairs = list(zip(left, right, strict=True))
    for pair in pairs:
        for value in pair:
            if isinstance(value, Expr):
                block.context.count_repeat(value)
    if operator in ("=", "<=>", "<>"):
        parts = [_compare(operator, *pair, block) for pair in pairs]
        return block.call("OR" if operator == "<>" else "AND", *parts)
    result = _compare(operator, *pairs[-1], block)
    for pair in reversed(pairs[:-1]):
        tied = block.call("AND", _compare("=", *pair, block), result)
        result = block.call("OR", _compare(operator[0], *pair, block), tied)
    return result


def _test_rows(
    operator: str, left: Operand, selection: BoundSelect, block: Block
) -> tuple[Plan, Expr]:
    """A plan of the subquery's rows, and the comparison of `left` with each."""
    plan, columns = selection.limited(), selection.columns
    test = _compare(operator, left, columns if columns[1:] else columns[0], block)
    if has_subquery(test):
        column = new_column(test.type)
        return Project(plan, (column,), (test,)), column
    return plan, test


def _compare_with_only_row(operator: str, left: Operand, right: BoundSelect, block: Block) -> Expr:
    result = Subquery(SubqueryKind.SCALAR, *_test_rows(operator, left, right, block), BOOLEAN)
    if operator != "<=>":
        return result
    return block.call("IFNULL", result, _compare(operator, left, (NULL,) * _width(right), block))


def _any(operator: str, left: Operand, node: exp.Expr, block: Block) -> Expr:
    plan, test = _test_rows(operator, left, _select(node, block), block)
    return Subquery(SubqueryKind.ANY, plan, test, replace(BOOLEAN, nullable=test.type.nullable))


def bind_comparison(node: exp.Expr, block: Block) -> Expr:
    operator, right = COMPARISONS[type(node)], node.args["expression"]
    left = _operand(node.args["this"], block)
    if type(right) not in (exp.Any, exp.All):
        return _compare(operator, left, _operand(right, block), block)
    if type(right) is exp.All:
        operator = _OPPOSITES[operator]
    if operator != "=" and _width(left) > 1:
        raise OPERAND_COLUMNS(1)
    found = _any(operator, left, right.this, block)
    return block.call("NOT", found) if type(right) is exp.All else found


def bind_in(node: exp.Expr, block: Block) -> Expr:
    needle = _operand(node.this, block)
    if query := node.args.get("query"):
        return _any("=", needle, query, block)
    literal = literal_of(node.expressions[0])
    if literal and literal.value_type is tuple:
        if not isinstance(needle, Expr):
            raise OPERAND_COLUMNS(_width(needle))
        return bind_in_list(needle, literal, block)
    if isinstance(needle, Expr):
        return block.call("IN", needle, *map(block.bind, node.expressions))
    tests = [_compare("=", needle, _operand(row, block), block) for row in node.expressions]
    return block.call("OR", *tests) if tests[1:] else tests[0]

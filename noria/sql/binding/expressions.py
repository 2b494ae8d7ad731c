"""Binds an expression, by a table of sqlglot's node types."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from noria.errors import NOT_SUPPORTED, WRONG_ARGUMENTS
from noria.errors.queries import OPERAND_COLUMNS, TOO_DEEP
from noria.sql.binding.calls import (
    add_interval,
    bind_call,
    bind_cast,
    bind_collate,
    bind_json_path,
    bind_temporal_literal,
)
from noria.sql.binding.context import MAX_EXPRESSION_DEPTH
from noria.sql.binding.nodes import column_name, misplaced, without_parentheses
from noria.sql.binding.operands import NULL, bind_literal, bind_system_variable
from noria.sql.binding.predicates import (
    COMPARISONS,
    bind_comparison,
    bind_exists,
    bind_in,
    bind_scalar_subquery,
)
from noria.sql.binding.scope import Block
from noria.sql.binding.searches import bind_match
from noria.sql.binding.trees import has_subquery, is_repeatable
from noria.sql.binding.user_variables import bind_assignment, bind_read
from noria.sql.binding.windows import bind_window
from noria.values.expressions import Constant, Expr
from noria.values.functions import call
from noria.values.functions.comparison import with_lenient_dates, without_json
from noria.values.types import BOOLEAN

_UNARY: dict[type, str] = {exp.Not: "NOT", exp.Neg: "NEGATE", exp.BitwiseNot: "~"}
_BINARY: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "DIV",
    exp.Mod: "%",
    exp.BitwiseAnd: "&",
    exp.BitwiseOr: "|",
    exp.BitwiseXor: "^",
    exp.BitwiseLeftShift: "<<",
    exp.BitwiseRightShift: ">>",
    exp.Xor: "XOR",
    exp.DPipe: "CONCAT",
    exp.RegexpLike: "REGEXP_LIKE",
    exp.JSONArrayContains: "MEMBER OF",
}


def bind_expression(node: exp.Expr, block: Block) -> Expr:
    context = block.context
    context.count_parts(1)
    if context.depth == MAX_EXPRESSION_DEPTH:
        raise TOO_DEEP()
    context.depth += 1
    try:
        return _BINDERS[type(node)](node, block)
    finally:
        context.depth -= 1


def _tuple(node: exp.Expr, block: Block) -> Expr:
    raise OPERAND_COLUMNS(1)


def _interval(node: exp.Expr, block: Block) -> Expr:
    raise misplaced("an INTERVAL must be added to a date, or subtracted from one")


def _unary(node: exp.Expr, block: Block) -> Expr:
    return block.call(_UNARY[type(node)], bind_expression(node.this, block))


def _binary(node: exp.Expr, block: Block) -> Expr:
    name, left, right = _BINARY[type(node)], node.args["this"], node.args["expression"]
    if name in ("+", "-") and type(right) is exp.Interval:
        return add_interval("DATE_ADD" if name == "+" else "DATE_SUB", left, right, block)
    if name == "+" and type(left) is exp.Interval:
        return add_interval("DATE_ADD", right, left, block)
    return block.call(name, bind_expression(left, block), bind_expression(right, block))


def _connective(node: exp.Expr, block: Block) -> Expr:
    kind, pending, operands = type(node), [node], []
    while pending:
        part = without_parentheses(pending.pop())
        if type(part) is kind:
            pending += (part.args["expression"], part.args["this"])
        else:
            operands.append(bind_expression(part, block))
    return block.call("AND" if kind is exp.And else "OR", *operands)


def _negated(test: Expr, node: exp.Expr, block: Block) -> Expr:
    return block.call("NOT", test) if node.args.get("negate") else test


def _is(node: exp.Expr, block: Block) -> Expr:
    name = "IS " + node.args["truth"]
    return _negated(block.call(name, bind_expression(node.this, block)), node, block)


def _like(node: exp.Expr, block: Block) -> Expr:
    if (escape := node.args["escape"]) is None:
        escape = "" if "NO_BACKSLASH_ESCAPES" in block.settings.sql_mode else "\\"
    elif len(escape) > 1:
        raise WRONG_ARGUMENTS("ESCAPE")
    arguments = bind_expression(node.this, block), bind_expression(node.expression, block)
    return _negated(call("LIKE", arguments, block.settings, (escape,)), node, block)


def _again(bound: Expr, node: exp.Expr, block: Block) -> Expr:
    """An operand for a second use. A subquery needs column ids of its own each time."""
    block.context.count_repeat(bound)
    return bind_expression(node, block) if has_subquery(bound) else bound


def _between(node: exp.Expr, block: Block) -> Expr:
    value, low, high = (bind_expression(node.args[part], block) for part in ("this", "low", "high"))
    again = _again(value, node.this, block)
    if again is value:
        return block.call("BETWEEN", value, low, high)
    return block.call("AND", block.call(">=", value, low), block.call("<=", again, high))


def _case(node: exp.Expr, block: Block) -> Expr:
    subject = bind_expression(node.this, block) if node.this else None
    is_variable = type(node.this) is exp.Parameter
    if subject and not (is_variable or has_subquery(subject) or is_repeatable(subject)):
        # CASE FLOOR(RAND() * 3) WHEN ... must draw once, however many WHENs there are.
        if not block.computes_deferred:
            raise NOT_SUPPORTED(f"CASE over a volatile value in the {block.clause}")
        subject = block.defer(subject)
    arguments: list[Expr] = []
    for branch in node.args["ifs"]:
        condition = bind_expression(branch.this, block)
        if subject is not None:
            subject = _again(subject, node.this, block) if arguments else subject
            condition = block.call("=", *_as_case_compares(subject, condition, block))
        arguments += (condition, bind_expression(branch.args["true"], block))
    otherwise = node.args.get("default")
    return block.call("CASE", *arguments, bind_expression(otherwise, block) if otherwise else NULL)


def _as_case_compares(subject: Expr, value: Expr, block: Block) -> Sequence[Expr]:
    sides = with_lenient_dates([subject, value])
    return sides if subject.type.kind is value.type.kind else without_json(sides, block.settings)


def _assignment(node: exp.Expr, block: Block) -> Expr:
    return bind_assignment(node.this.name, bind_expression(node.expression, block), block)


_BINDERS: dict[type, Callable[[exp.Expr, Block], Expr]] = {
    **dict.fromkeys(_UNARY, _unary),
    **dict.fromkeys(_BINARY, _binary),
    **dict.fromkeys(COMPARISONS, bind_comparison),
    exp.Column: lambda node, block: block.resolve(column_name(node)),
    exp.Placeholder: lambda node, block: bind_literal(node.this, block),
    exp.Literal: bind_temporal_literal,
    exp.Parameter: lambda node, block: bind_read(node.name, block),
    exp.SessionParameter: lambda node, block: bind_system_variable(node.name, block),
    exp.Null: lambda node, block: NULL,
    exp.Boolean: lambda node, block: Constant(int(node.this), replace(BOOLEAN, nullable=False)),
    exp.Paren: lambda node, block: bind_expression(without_parentheses(node), block),
    exp.And: _connective,
    exp.Or: _connective,
    exp.Is: _is,
    exp.In: bind_in,
    exp.Like: _like,
    exp.Between: _between,
    exp.Case: _case,
    exp.PropertyEQ: _assignment,
    exp.Anonymous: bind_call,
    exp.Cast: bind_cast,
    exp.Collate: bind_collate,
    exp.JSONExtract: bind_json_path,
    exp.JSONExtractScalar: bind_json_path,
    exp.Tuple: _tuple,
    exp.Interval: _interval,
    exp.Exists: lambda node, block: bind_exists(node.this, block),
    exp.MatchAgainst: bind_match,
    exp.Window: bind_window,
    exp.Subquery: bind_scalar_subquery,
}

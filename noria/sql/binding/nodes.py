"""Reads the nodes of a syntax tree. `parsing/syntax.py` lists their shapes."""

from sqlglot import exp

from noria.errors import SYNTAX, SqlError
from noria.sql.parsing.source import Literal


def misplaced(cause: str) -> SqlError:
    """What MySQL's grammar refuses, but only the binder finds. It no longer knows where."""
    return SYNTAX(cause, "", 1)


def literal_of(node: exp.Expr) -> Literal | None:
    return node.args["this"] if type(node) is exp.Placeholder else None


def column_name(node: exp.Expr) -> tuple[str, ...]:
    """Of a Column node: the database and table, if they are given, and the name."""
    parts: tuple[str, ...] = node.args["parts"]
    return parts


def without_parentheses(node: exp.Expr) -> exp.Expr:
    while type(node) is exp.Paren:
        node = node.this
    return node


def ordinal(node: exp.Expr) -> int | None:
    """The number, if an item of ORDER BY or GROUP BY is nothing else."""
    literal = literal_of(without_parentheses(node))
    if literal and literal.value_type is int and literal.spelling() != b"?":
        return int(literal.pin())
    return None


def orderings(order: exp.Expr | None) -> list[tuple[exp.Expr, bool]]:
    """The items of ORDER BY, and whether each descends."""
    return [(item.this, item.args["desc"]) for item in order.expressions] if order else []

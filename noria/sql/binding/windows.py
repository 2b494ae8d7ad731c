"""Binds window functions, their frames and named windows."""

from decimal import Decimal

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.errors import queries as errors
from noria.sql.binding.aggregates import used_columns
from noria.sql.binding.context import MAX_DECLARED
from noria.sql.binding.nodes import column_name, literal_of, misplaced, orderings, ordinal
from noria.sql.binding.scope import Block, Clause, WindowUse
from noria.values.aggregation.windows import window_call
from noria.values.coercion.casts import rounded
from noria.values.expressions import Expr, Ordering, WindowFrame, new_column
from noria.values.types import Value


def declare_windows(nodes: list[exp.Expr], block: Block) -> None:
    if len(nodes) > MAX_DECLARED:
        raise errors.TOO_LONG(MAX_DECLARED, "named windows")
    for node in nodes:
        name = node.name
        if block.named_windows.setdefault(name.lower(), node) is not node:
            raise errors.WINDOW_TWICE(name)
    for node in nodes:
        _specification(node, block)


def bind_window(node: exp.Expr, block: Block) -> Expr:
    function = node.this
    name, nodes = function.this, function.expressions
    if name == "GROUP_CONCAT":
        raise NOT_SUPPORTED("group_concat as window function")
    if block.clause not in (Clause.SELECT, Clause.ORDER):
        raise errors.MISPLACED_WINDOW(name.lower())
    if function.args.get("distinct") and name not in ("MIN", "MAX"):
        raise NOT_SUPPORTED("<window function>(DISTINCT ..)")
    parts = _specification(node, block)
    arguments = tuple(map(block.bind, nodes))
    partition = tuple(rounded(_key(key, block)) for key in parts.get("partition_by", ()))
    order = tuple(
        Ordering(rounded(_key(key, block)), desc) for key, desc in orderings(parts.get("order"))
    )
    used = used_columns(block, *arguments, *partition, *[key.expression for key in order])
    for other in block.windows:
        if other.result in used:
            raise errors.MISPLACED_WINDOW(other.call.function.lower())
    frame = _frame(parts["spec"]) if "spec" in parts else None
    call = window_call(name, arguments, frame, order, block.settings)
    column = new_column(call.type)
    block.windows.append(WindowUse(partition, order, call, column))
    return column


def _key(node: exp.Expr, block: Block) -> Expr:
    if ordinal(node) is not None:
        raise errors.WINDOW_ORDINAL()
    if type(node) is exp.Column:
        name = column_name(node)
        if not block.input.find(name) and (item := block.item(name)):
            return block.use(item)
    return block.bind(node)


def _own_parts(node: exp.Expr) -> dict[str, Value]:
    return {key: node.args[key] for key in ("partition_by", "order", "spec") if node.args.get(key)}


def _specification(node: exp.Expr, block: Block) -> dict[str, Value]:
    """A window's partition, order and frame, with those that it inherits."""
    parts, seen = _own_parts(node), set()
    while base := node.args.get("alias"):
        name = base.name
        if name.lower() in seen:
            raise errors.WINDOW_CYCLE()
        seen.add(name.lower())
        if name.lower() not in block.named_windows:
            raise errors.UNKNOWN_WINDOW(name)
        node = block.named_windows[name.lower()]
        inherited = _own_parts(node)
        if "partition_by" in parts:
            raise errors.WINDOW_REPARTITIONED()
        if "order" in parts and "order" in inherited:
            raise errors.WINDOW_REORDERED(name)
        if parts and "spec" in inherited:
            raise errors.WINDOW_INHERITS_FRAME(name)
        parts |= inherited
    return parts


def _frame(node: exp.Expr) -> WindowFrame:
    first, last = node.args["bounds"]
    if first == ("UNBOUNDED", "FOLLOWING"):
        raise errors.FRAME_STARTS_LAST()
    if last == ("UNBOUNDED", "PRECEDING"):
        raise errors.FRAME_ENDS_FIRST()
    (start, start_unit), (end, end_unit) = _bound(*first), _bound(*last)
    return WindowFrame(node.args["kind"] == "ROWS", start, end, start_unit, end_unit)


def _bound(node: exp.Expr | str, side: str | None) -> tuple[Value, str | None]:
    if isinstance(node, str):  # UNBOUNDED, or CURRENT ROW
        return (None if side else 0), None
    unit = node.args.get("unit")
    if (literal := literal_of(node.this if unit else node)) is None:
        raise misplaced("a frame's bound must be a literal")
    amount = literal.pin()
    if isinstance(amount, str) and unit:
        return ("-" + amount if side == "PRECEDING" else amount), unit
    if not isinstance(amount, int | Decimal | float) or amount < 0:
        raise literal.error("a frame's bound must be a number that is not negative")
    return (-amount if side == "PRECEDING" else amount), unit

"""Optional filters: parts of a condition that the literals alone decide.

    WHERE (5 IS NULL OR author = 5) AND ('' = '' OR state = '')
    WHERE author = 5

Such a part is a *switch*. The statement gets a template for each way that its switches fall, so
that what is left can be a key or use an index.
"""

from dataclasses import replace

from noria.sql.binding.context import BindingContext
from noria.sql.binding.trees import is_repeatable
from noria.sql.statements import Switch
from noria.values.branches import may_warn
from noria.values.coercion.conversions import NUMBERS
from noria.values.compiler import compile_predicate
from noria.values.expressions import Call, Column, Constant, Expr, Parameter, walk
from noria.values.functions.logic import NEVER_NULL, truth_type

_MOST_SWITCHES, _MOST_TERMS = 64, 32
_TRUE, _FALSE = Constant(1, NEVER_NULL), Constant(0, NEVER_NULL)
_COMPARISONS = {"=", "<", "<=", ">", ">=", "LIKE"}


def without_switches(test: Expr, context: BindingContext, is_choice: bool = False) -> Expr:
    """For a condition in which NULL counts as FALSE.

    Only within an OR, which `is_choice` says, is a switch worth a template.
    """
    if is_choice and (holds := outcome(test, context)) is not None:
        return _TRUE if holds else _FALSE
    match test:
        case Call("AND" | "OR" as operator, operands):
            decisive, idle = (_TRUE, _FALSE) if operator == "OR" else (_FALSE, _TRUE)
            parts = []
            for operand in operands:
                part = without_switches(operand, context, is_choice or operator == "OR")
                if part is decisive:
                    return decisive
                if part is not idle:
                    parts.append(part)
            if len(parts) < 2:
                return parts[0] if parts else idle
            if operator == "AND" and not is_choice and any(map(_has_warning, parts)):
                parts.sort(key=_is_plain_equality, reverse=True)
            return Call(operator, tuple(parts), truth_type(parts))
        case Call("CASE", (*branches, otherwise)) if test.type.kind in NUMBERS:
            for condition, result in zip(branches[::2], branches[1::2], strict=True):
                if (holds := outcome(condition, context)) is None:
                    return test
                if holds:
                    return without_switches(result, context, is_choice)
            return without_switches(otherwise, context, is_choice)
        case Call(function, (left, Call("COALESCE", (first, *_)) as right)):
            is_given = Call("NOT", (Call("IS NULL", (first,), NEVER_NULL),), NEVER_NULL)
            if function in _COMPARISONS and outcome(is_given, context):
                # It stays a call, so that the comparison keeps its type and collation.
                return Call(
                    function, (left, replace(right, arguments=(first,))), test.type, test.options
                )
    return test


def _has_warning(test: Expr) -> bool:
    return any(map(may_warn, walk(test)))


def _is_plain_equality(test: Expr) -> bool:
    """MySQL tests these first, so a write does not fail on a row that one of them rules out."""
    match test:
        case Call("=", operands):
            return not may_warn(test) and not any(isinstance(each, Call) for each in operands)
    return False


def outcome(test: Expr, context: BindingContext) -> bool | None:
    """Whether a switch holds. None if the test is no switch, or raises."""
    for number, part in enumerate(walk(test)):
        is_session_value = isinstance(part, Parameter) and part.index >= len(context.literals)
        if isinstance(part, Column) or is_session_value or number > _MOST_TERMS:
            return None
    if len(context.switches) >= _MOST_SWITCHES or not is_repeatable(test):
        return None
    switch = Switch(test, compile_predicate(test))
    context.switches.append(switch)
    return switch.outcome(context.literals)

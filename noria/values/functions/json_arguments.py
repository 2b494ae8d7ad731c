"""Declaring JSON functions, whose arguments are documents, elements or paths."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from noria.errors import functions as errors
from noria.errors.values import WRONG_ARGUMENT_COUNT
from noria.values import types
from noria.values.coercion import casts
from noria.values.expressions import Call, Expr
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Implementation,
    Takes,
    convert,
    implements,
    rewritten,
    specialized,
)
from noria.values.functions.results import LONG_TEXT
from noria.values.json.documents import from_sql, normalize
from noria.values.types import Kind, SqlType, Value

JSON_TEXT = replace(LONG_TEXT, collation="utf8mb4_bin", coercibility=4)

_Function = TypeVar("_Function", bound=Implementation)
Conversion = Callable[[CallSite, int], Expr]


def as_document(site: CallSite, at: int) -> Expr:
    """An argument that is JSON, or text to be parsed."""
    argument = site.arguments[at]
    if argument.type.kind in (Kind.JSON, Kind.NULL):
        return argument
    return site.call("JSON DOCUMENT", argument, options=(site.name.lower(), at + 1))


@specialized("JSON DOCUMENT", returns=types.JSON, arity=1)
def _parse_document(call: Call) -> Implementation:
    name, position = str(call.options[0]), int(str(call.options[1]))
    kind = call.arguments[0].type.kind

    def parse(text: Value) -> str:
        if kind is Kind.BINARY:
            raise errors.BINARY_JSON()
        if not isinstance(text, str):
            raise errors.NOT_JSON_ARGUMENT(position, name)
        return normalize(text, name, position)

    return parse


def as_element(site: CallSite, at: int) -> Expr:
    """An argument of any type that goes into a document: text is a string, and NULL is null."""
    return site.call("JSON ELEMENT", casts.json_scalar(site.arguments[at]))


def as_candidate(site: CallSite, at: int) -> Expr:
    """As `as_element`, but NULL stays NULL."""
    return site.call("JSON CANDIDATE", site.arguments[at])


def _written_type(site: CallSite) -> tuple[SqlType]:
    """The planner may respell a truth as something that is typed as a number."""
    return (site.types[0],)


@specialized("JSON CANDIDATE", returns=types.JSON, arity=1, options=_written_type)
@specialized("JSON ELEMENT", returns=types.JSON, arity=1, options=_written_type, accepts_null=True)
def _make_element(call: Call) -> Implementation:
    type: Value = call.options[0]
    return lambda value: from_sql(value, type)


def as_text(site: CallSite, at: int) -> Expr:
    return convert(site.arguments[at], Takes.TEXT, site.settings)


def json_function(
    *names: str,
    takes: Sequence[Conversion] = (),
    repeats: Sequence[Conversion] = (),
    returns: SqlType = types.JSON,
    accepts_null: bool = False,
) -> Callable[[_Function], _Function]:
    """Declare a function whose arguments are converted by `takes`, and then `repeats` in turn."""

    def typed(site: CallSite) -> Expr:
        count = len(site.arguments)
        if repeats and (count - len(takes)) % len(repeats):
            raise WRONG_ARGUMENT_COUNT(site.name)
        conversions = (*takes, *list(repeats) * count)[:count]
        return Call(names[0], tuple(each(site, at) for at, each in enumerate(conversions)), returns)

    def register(implementation: _Function) -> _Function:
        parameters = inspect.signature(implementation).parameters.values()
        least = sum(p.default is p.empty and p.kind is not p.VAR_POSITIONAL for p in parameters)
        rewritten(*names, arity=(least, MANY if repeats else len(takes)))(typed)
        implements(names[0], accepts_null)(lambda call: implementation)
        return implementation

    return register

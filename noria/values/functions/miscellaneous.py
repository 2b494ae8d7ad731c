"""Functions that belong to no family."""

from noria.values import types
from noria.values.expressions import Expr
from noria.values.functions.registry import CallSite, function, rewritten

VERSION = "8.4.0-Noria"


@function("VERSION", returns=types.varchar(len(VERSION)))
def version() -> str:
    """The version of MySQL that Noria stands for."""
    return VERSION


@rewritten("ISNULL", arity=1)
def is_null(site: CallSite) -> Expr:
    """Whether the argument is NULL."""
    return site.call("IS NULL", *site.arguments)


@rewritten("NAME_CONST", arity=2)
def name_const(site: CallSite) -> Expr:
    """The second argument."""
    return site.arguments[1]


@function("CURRENT_ROLE", returns=types.varchar())
def current_role() -> str:
    """NONE, since accounts have no roles."""
    return "NONE"

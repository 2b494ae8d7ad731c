"""SQL's functions and operators. `registry` says how to add one."""

from collections.abc import Hashable, Sequence
from importlib import import_module
from pkgutil import iter_modules

from noria.errors.values import NO_SUCH_FUNCTION
from noria.values.expressions import Expr
from noria.values.functions.registry import FUNCTIONS, Needs, Traits, build
from noria.values.settings import Settings

for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)  # each adds its functions to the registry


def call(
    name: str, arguments: Sequence[Expr], settings: Settings, options: Sequence[Hashable] = ()
) -> Expr:
    """The typed call of a function or an operator, by its name in upper case."""
    if name not in FUNCTIONS:
        raise NO_SUCH_FUNCTION(f"{settings.database}.{name}" if settings.database else name)
    return build(name, arguments, settings, options)


def constant_arguments(name: str) -> frozenset[int]:
    """The positions of the arguments whose values decide the result's type."""
    return frozenset(_traits(name).get("constant_arguments", ()))


def is_function(name: str) -> bool:
    return name in FUNCTIONS


def is_volatile(name: str) -> bool:
    return _traits(name).get("volatile", False)


def needs(name: str) -> Needs | None:
    """The session's value that the function takes as an extra first argument."""
    return _traits(name).get("needs")


def _traits(name: str) -> Traits:
    return FUNCTIONS[name].traits if name in FUNCTIONS else {}

"""Chooses a physical plan for a logical one: indexes, join order and algorithms, by cost.

Every module here is imported, and registers its rules: with `search.implement` the usual way to
run a kind of logical node, and with `search.alternative` another way that may be cheaper.
"""

from importlib import import_module
from pkgutil import iter_modules

from noria.planner.physical.requests import Request
from noria.planner.physical.search import Planner

__all__ = ["Planner", "Request"]

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

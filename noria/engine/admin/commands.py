"""Importing this imports every module of the package, each of which registers its commands."""

from importlib import import_module
from pkgutil import iter_modules

from noria.engine import admin

for _module in iter_modules(admin.__path__):
    import_module(f"{admin.__name__}.{_module.name}")

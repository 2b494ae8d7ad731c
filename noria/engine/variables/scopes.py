"""Where the values of variables are kept. `engine/admin` reads and sets them for SQL."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from noria.engine.variables.table import VARIABLES, Scope, Variable
from noria.errors import admin
from noria.values.settings import Settings
from noria.values.types import Value


def find_variable(name: str) -> Variable:
    variable = VARIABLES.get(name.lower())
    if variable is None:
        raise admin.UNKNOWN_VARIABLE(name)
    return variable


class GlobalVariables:
    """A session starts with these: `admin.assignments.adopt_globals` gives them their effect."""

    def __init__(self) -> None:
        self._values: dict[str, Value] = {}
        self.values: Mapping[str, Value] = self._values
        self.get: Callable[[str], Value] = self._values.__getitem__
        self.update({name: variable.default for name, variable in VARIABLES.items()})

    def update(self, values: Mapping[str, Value]) -> None:
        if values.items() <= self._values.items():
            return  # what was made from the present values stays good
        self._values.update(values)
        self.of_a_new_session = {name: self._values[name] for name in _OF_A_SESSION}
        self.changed = {name for name in _OF_A_SESSION if self.get(name) != VARIABLES[name].default}


class NamedStatement(NamedTuple):
    """What PREPARE makes."""

    text: str
    settings: Settings
    has_no_limit: bool
    """It is a query with no LIMIT, which `sql_select_limit` cuts."""
    is_call: bool


class Variables:
    """One session's. What its settings and its transaction hold is read from there instead."""

    def __init__(self, globals: GlobalVariables) -> None:
        self.inherited = globals.of_a_new_session
        self._values = self.inherited.copy()
        self.get: Callable[[str], Value] = self._values.__getitem__
        self._snapshot: Mapping[str, Value] | None = self.inherited
        self.user: dict[str, Value] = {}
        """Keyed in lower case."""
        self.statements: dict[str, NamedStatement] = {}
        """Keyed in lower case."""

    def update(self, values: Mapping[str, Value]) -> None:
        if self._snapshot is not None and not values.items() <= self._values.items():
            self._snapshot = None
        self._values.update(values)

    def snapshot(self) -> Mapping[str, Value]:
        """The same object for as long as no value changes, which makes that quick to test."""
        if self._snapshot is None:
            self._snapshot = self._values.copy()
        return self._snapshot

    def restore(self, snapshot: Mapping[str, Value]) -> None:
        self._values.update(snapshot)
        self._snapshot = snapshot


_OF_A_SESSION = [name for name, variable in VARIABLES.items() if variable.scope is not Scope.GLOBAL]

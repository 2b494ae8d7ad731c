"""The variables of a trigger or a routine while it runs."""

from noria.errors import SqlError
from noria.sql.parsing.source import Scope
from noria.values.coercion.storing import Adjusted, Storer, storer
from noria.values.evaluation import current
from noria.values.settings import Settings
from noria.values.types import SqlType, Value

_MOST_STORERS = 1024


class Declarations:
    """A program's variables by slot, which all its runs share."""

    def __init__(self, names: list[str], types: list[SqlType]) -> None:
        self.names, self.types = names, types
        self._storers: dict[object, tuple[Storer, SqlType | None]] = {}

    def storer(self, slot: int, source: SqlType | None, settings: Settings) -> Storer:
        key = slot, id(source), settings.time_zone, settings.sql_mode  # a type is slow to hash
        if (known := self._storers.get(key)) is None:
            if len(self._storers) >= _MOST_STORERS:
                self._storers.clear()
            made = storer(self.types[slot], self.names[slot], settings, source)
            known = self._storers[key] = made, source  # which keeps the id its own
        return known[0]


class Locals:
    """Each holds what a column of its type would, so a TIMESTAMP is in UTC."""

    def __init__(self, declarations: Declarations) -> None:
        self._declarations, self.types = declarations, declarations.types
        self.values: list[Value] = [None] * len(self.types)
        self.scope: Scope | None = None
        """That of the statement in progress."""

    def assign(self, slot: int, value: Value, source: SqlType | None, settings: Settings) -> None:
        try:
            if value is not None:
                value = self._declarations.storer(slot, source, settings)(value, 1)
        except Adjusted as adjusted:
            if settings.strict:
                raise SqlError(adjusted.code, adjusted.sqlstate, adjusted.message) from None
            current().add(adjusted.warning)
            value = adjusted.value
        self.values[slot] = value

    def adopt(self, slot: int, value: Value, type: SqlType) -> None:
        """For a variable that has no declared type."""
        if self.types is self._declarations.types:
            self.types = list(self.types)
        self.values[slot], self.types[slot] = value, type

"""The templates of a session that has temporary tables."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from noria.schema import SessionRelations
from noria.sql.binder import VariableType
from noria.sql.parsing.source import Scope
from noria.sql.prepared import PreparedText
from noria.sql.statements import Bound
from noria.sql.templates import Templates
from noria.values.settings import Settings
from noria.values.types import Value

T = TypeVar("T")


class PrivateTemplates(Templates[T]):
    """A statement without a temporary table's name in its text means what it does to everyone.

    It uses their templates, so that making a table does not cost the session all of its plans.
    """

    def __init__(
        self,
        public: Templates[T],
        relations: SessionRelations,
        settings: Settings,
        build: Callable[[Bound], T],
        discard: Callable[[T], None],
        capacity: int,
    ) -> None:
        super().__init__(relations, settings, build, discard, capacity)
        self._public = public
        # Quotes and character sets spell other names in several ways. The empty one is in any text.
        self._names = {
            name.encode() if name.isascii() and "`" not in name and '"' not in name else b""
            for _, name in relations.temporary
        }

    def lookup(
        self, sql: bytes, variable_type: VariableType, tick: Callable[[], None] | None = None
    ) -> tuple[T, list[Value]]:
        lookup = super().lookup if self._is_private(sql) else self._public.lookup
        return lookup(sql, variable_type, tick)

    def lookup_prepared(
        self, prepared: PreparedText, arguments: Sequence[Value], variable_type: VariableType
    ) -> tuple[T, list[Value]]:
        if self._is_private(prepared.sql):
            return super().lookup_prepared(prepared, arguments, variable_type)
        return self._public.lookup_prepared(prepared, arguments, variable_type)

    def lookup_in_program(self, text: str, scope: Scope, variable_type: VariableType) -> T:
        if self._is_private(text.encode()):
            return super().lookup_in_program(text, scope, variable_type)
        return self._public.lookup_in_program(text, scope, variable_type)

    def _is_private(self, sql: bytes) -> bool:
        return any(name in sql for name in self._names)

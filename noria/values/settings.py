"""The session variables that change what a statement means."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Protocol

from noria.values.expressions import Expr
from noria.values.temporal.modes import TemporalMode, temporal_mode
from noria.values.types import DEFAULT_COLLATION, Value

NO_SELECT_LIMIT = (1 << 64) - 1
DEFAULT_SQL_MODE = frozenset(
    {
        "ONLY_FULL_GROUP_BY",
        "STRICT_TRANS_TABLES",
        "NO_ZERO_IN_DATE",
        "NO_ZERO_DATE",
        "ERROR_FOR_DIVISION_BY_ZERO",
        "NO_ENGINE_SUBSTITUTION",
    }
)


class Literals(Protocol):
    """A template serves many values of its literals. These let a call depend on the values."""

    is_strict: bool
    """Whether the statement is a write for which a warning is an error."""

    def holds(self, test: Expr) -> bool | None:
        """The statement gets a template for each outcome. None if it is not known so early."""

    def check(
        self, literal: Expr, convert: Callable[[Value], object], in_planning: bool = False
    ) -> None:
        """The statement fails before it reads a row, if converting the literal's value does.

        MySQL does some conversions only `in_planning`, which a write with LIMIT 0 never gets to.
        """


@dataclass(frozen=True, slots=True)
class Settings:
    """Sessions share a template only if their settings are equal."""

    database: str | None = None
    sql_mode: frozenset[str] = DEFAULT_SQL_MODE
    time_zone: str = "+00:00"
    client_charset: str = "utf8mb4"
    collation: str = DEFAULT_COLLATION
    div_precision_increment: int = 4
    group_concat_max_len: int = 1024
    cte_max_recursion_depth: int = 1000
    sql_select_limit: int = NO_SELECT_LIMIT
    sql_safe_updates: int = 0
    default_week_format: int = 0
    lc_time_names: str = "en_US"
    block_encryption_mode: str = "aes-128-ecb"
    today: Callable[[], Expr] | None = field(default=None, compare=False)
    """Set while binding: gives CURDATE(), and marks the statement as reading the clock."""
    literals: Literals | None = field(default=None, compare=False)
    """Set while binding."""

    @property
    def strict(self) -> bool:
        return not self.sql_mode.isdisjoint(("STRICT_TRANS_TABLES", "STRICT_ALL_TABLES"))

    @property
    def loads_dump(self) -> bool:
        """The mode that every dump sets. Under it, some of what only MariaDB writes is accepted."""
        return "NO_AUTO_VALUE_ON_ZERO" in self.sql_mode and not self.strict

    @property
    def temporal_mode(self) -> TemporalMode:
        return temporal_mode(self.sql_mode)

    def allowing_any_date(self) -> "Settings":
        """For a column's default, which was checked when it was declared."""
        modes = self.sql_mode - {"NO_ZERO_DATE", "NO_ZERO_IN_DATE"} | {"ALLOW_INVALID_DATES"}
        return replace(self, sql_mode=modes)

    def without_modes(self, *modes: str) -> "Settings":
        return replace(self, sql_mode=self.sql_mode.difference(modes))


DEFAULT_SETTINGS = Settings()


@lru_cache(maxsize=1024)
def changed_settings(settings: Settings, *changes: tuple[str, Any]) -> Settings:
    """A session's, with these fields replaced. Every new connection takes the same few steps."""
    return replace(settings, **dict(changes))

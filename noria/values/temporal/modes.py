"""What the SQL mode says about dates and times that are read from text or stored."""

from functools import lru_cache
from typing import NamedTuple

from noria.values.temporal.invalid_dates import (
    ZERO_DATE,
    ZERO_DATETIME,
    AnyDate,
    InvalidDate,
    days_in_month,
    has_zero_part,
)

TEMPORAL_MODES = frozenset(
    {"NO_ZERO_DATE", "NO_ZERO_IN_DATE", "ALLOW_INVALID_DATES", "TIME_TRUNCATE_FRACTIONAL"}
)


class TemporalMode(NamedTuple):
    """The defaults are those of the default SQL mode."""

    zero_date: bool = False
    zero_parts: bool = False
    """A zero month or day."""
    invalid_days: bool = False
    """A day up to 31 in any month."""
    truncates: bool = False
    """Digits of a second that do not fit are cut off, and not rounded."""

    def allows(self, value: AnyDate) -> bool:
        if not isinstance(value, InvalidDate):
            return True
        if value in (ZERO_DATETIME, ZERO_DATE):
            return self.zero_date
        if has_zero_part(value) and not self.zero_parts:
            return False
        is_in_month = not value.month or value.day <= days_in_month(value.year, value.month)
        return is_in_month or self.invalid_days


DEFAULT_MODE = TemporalMode()
ANY_DATE = TemporalMode(zero_date=True, zero_parts=True, invalid_days=True)


@lru_cache(maxsize=256)
def temporal_mode(sql_mode: frozenset[str]) -> TemporalMode:
    return TemporalMode(
        zero_date="NO_ZERO_DATE" not in sql_mode,
        zero_parts="NO_ZERO_IN_DATE" not in sql_mode,
        invalid_days="ALLOW_INVALID_DATES" in sql_mode,
        truncates="TIME_TRUNCATE_FRACTIONAL" in sql_mode,
    )

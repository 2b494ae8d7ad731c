"""Text that MySQL stores without an error, though as another value than a person reads in it.

A strict load refuses it: `1.200` is not the integer 1, nor `01/02/24` a day in 2001.
"""

import re
from collections.abc import Callable
from datetime import time

from noria.engine.writes.rows import Field
from noria.errors.writes import FIELD_MISREAD
from noria.schema import TableColumn
from noria.values import numeric
from noria.values.temporal import datetimes
from noria.values.temporal.modes import ANY_DATE
from noria.values.types import Kind, Value

_SHORT_YEAR = re.compile(r"\s*\d{1,2}\D")


def as_it_reads(field: Field, column: TableColumn) -> Field:
    """The field, for text, refusing what it would misread."""
    slot, store, required = field
    is_misread = _MISREADINGS.get(column.type.kind)
    if is_misread is None:
        return field

    def store_or_refuse(text: Value, row: int) -> Value:
        value = store(text, row)
        if is_misread(text):
            raise FIELD_MISREAD(column.name, row, text[:64], value)
        return value

    return slot, store_or_refuse, required


def _is_no_integer(text: str) -> bool:
    if text.isdigit():
        return False
    number = numeric.leading_number(text)[0] or 0
    return number != int(number)


def _has_short_year(text: str) -> bool:
    return bool(_SHORT_YEAR.match(text))


def _is_no_date(text: str) -> bool:
    has_more = len(text) > len("2000-01-01")
    moment = datetimes.parse_datetime(text, mode=ANY_DATE) if has_more else None
    return _has_short_year(text) or (moment is not None and moment.time() != time())


_MISREADINGS: dict[Kind, Callable[[str], bool]] = {
    Kind.INTEGER: _is_no_integer,
    Kind.DATE: _is_no_date,
    Kind.DATETIME: _has_short_year,
}

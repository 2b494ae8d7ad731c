"""Which rows of a sorted partition are in each row's frame."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from decimal import MAX_PREC, Context, Decimal
from functools import cached_property
from typing import TypeVar

from noria.errors import functions as errors
from noria.values.expressions import Ordering, WindowFrame
from noria.values.rows import paced
from noria.values.temporal.datetimes import midnight
from noria.values.temporal.intervals import UNITS, add_interval, counts_months, interval_size
from noria.values.temporal.invalid_dates import InvalidDate, has_zero_part
from noria.values.types import Key, Kind, Row, Value

T = TypeVar("T")

_NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE, Kind.BIT)
_TEMPORAL = (Kind.DATE, Kind.DATETIME, Kind.TIME)
_WINDOW = "<unnamed window>"
_EXACT = Context(prec=MAX_PREC)


def check_frame(frame: WindowFrame, order: Sequence[Ordering]) -> None:
    for offset, unit in ((frame.start, frame.start_unit), (frame.end, frame.end_unit)):
        if offset is None or (offset == 0 and unit is None):
            continue
        if frame.by_rows:
            if unit is not None or not isinstance(offset, int):
                raise errors.FRAME_ILLEGAL(_WINDOW)
            continue
        kind = order[0].expression.type.kind if len(order) == 1 else None
        if kind not in _NUMBERS + _TEMPORAL:
            raise errors.RANGE_FRAME_ORDER(_WINDOW)
        if unit is None:
            if kind in _TEMPORAL:
                raise errors.RANGE_FRAME_TEMPORAL(_WINDOW)
            if not isinstance(offset, int | float | Decimal):
                raise errors.FRAME_ILLEGAL(_WINDOW)
        elif kind in _NUMBERS:
            raise errors.RANGE_FRAME_NUMERIC(_WINDOW)
        elif (
            unit not in UNITS
            or interval_size(offset, unit) is None
            or (kind is Kind.TIME and counts_months(unit))
        ):
            raise errors.FRAME_ILLEGAL(_WINDOW)


class SortedPartition:
    """Sorted rows. What several window functions need is worked out once, when first needed."""

    def __init__(
        self,
        rows: list[Row],
        peer_key: Callable[[Row], Key],
        order_value: Callable[[Row], Value],
        descending: bool,
        tick: Callable[[], None],
    ) -> None:
        self.rows, self._tick = rows, tick
        self._peer_key, self._order_value, self._descending = peer_key, order_value, descending

    def paced(self, items: Sequence[T]) -> Iterable[T]:
        return paced(items, self._tick)

    @cached_property
    def peers(self) -> list[tuple[int, int]]:
        """For each row, the start and the stop of the rows that sort equal to it."""
        keys = list(map(self._peer_key, self.paced(self.rows)))
        peers: list[tuple[int, int]] = []
        start = 0
        for stop in self.paced(range(1, len(keys) + 1)):
            if stop == len(keys) or keys[stop] != keys[start]:
                peers += [(start, stop)] * (stop - start)
                start = stop
        return peers

    def frames(self, frame: WindowFrame) -> Iterable[tuple[int, int]]:
        """For each row, the start and the stop of its frame. They are equal if it is empty."""
        starts = self._edges(frame.by_rows, frame.start, frame.start_unit, is_stop=False)
        stops = self._edges(frame.by_rows, frame.end, frame.end_unit, is_stop=True)
        return zip(self.paced(starts), map(max, starts, stops), strict=True)

    def _edges(self, by_rows: bool, offset: Value, unit: str | None, is_stop: bool) -> list[int]:
        count = len(self.rows)
        if offset is None:
            return [count if is_stop else 0] * count
        if by_rows:
            return [max(0, min(at + offset + is_stop, count)) for at in self.paced(range(count))]
        edges = [peers[is_stop] for peers in self.peers]
        size = interval_size(offset, unit) if unit else offset
        if not size:
            return edges
        # NULLs, which are at one end, have only each other in range.
        values = [
            value for value in map(self._order_value, self.paced(self.rows)) if value is not None
        ]
        if values and type(values[0]) in (date, InvalidDate):
            values = list(map(midnight, values))
        if self._descending:
            values.reverse()
            found = _search(values, -size, unit, not is_stop, self._tick)
            edges[: len(values)] = [len(values) - edge for edge in reversed(found)]
        else:
            nulls = count - len(values)
            edges[nulls:] = [
                nulls + edge for edge in _search(values, size, unit, is_stop, self._tick)
            ]
        return edges


def _moved(value: Value, size: int, unit: str) -> Value:
    """A date with a zero part is no distance from any other, and has only its peers in range."""
    stays = isinstance(value, InvalidDate) and has_zero_part(value)
    return value if stays else add_interval(value, size, unit)


def _search(
    values: list[Value], size: Value, unit: str | None, after_equals: bool, tick: Callable[[], None]
) -> list[int]:
    """Where each of the ascending values would go if it were moved by `size`."""
    if unit is not None:
        targets = [_moved(value, size, unit) for value in paced(values, tick)]
    elif isinstance(size, float) or (values and isinstance(values[0], float)):
        targets = [float(value) + float(size) for value in values]
    else:
        targets = [_EXACT.add(value, size) for value in paced(values, tick)]
    bisect = bisect_right if after_equals else bisect_left
    beyond = len(values) if size > 0 else 0
    return [beyond if target is None else bisect(values, target) for target in paced(targets, tick)]

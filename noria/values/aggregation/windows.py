"""Window functions: typing their calls, and computing them over one sorted partition."""

import operator
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeAlias

from noria import errors
from noria.errors.values import WRONG_ARGUMENT_COUNT
from noria.values import types
from noria.values.aggregation.aggregates import (
    accumulator,
    aggregate_call,
    depends_on_order,
    is_aggregate,
)
from noria.values.aggregation.window_frames import SortedPartition, check_frame
from noria.values.coercion.casts import cast, common_type, rounded
from noria.values.compiler import compile_key, compile_row, compile_value
from noria.values.expressions import (
    AggregateCall,
    Call,
    Column,
    Constant,
    Expr,
    Ordering,
    Parameter,
    WindowCall,
    WindowFrame,
    walk,
)
from noria.values.keys import canonical
from noria.values.settings import Settings
from noria.values.types import Kind, Parameters, Row, Value

Results: TypeAlias = Callable[[SortedPartition], Sequence[Value]]
"""One value for each row."""
Extend: TypeAlias = Callable[[list[Row], Callable[[], None]], list[Row]]
"""Takes a partition, and what to call now and then so that others can run."""

_NULL = Constant(None, types.NULL)
WINDOW_FUNCTIONS = {
    "ROW_NUMBER": ((0, 0), "The row's number in its partition."),
    "RANK": ((0, 0), "The row's rank, with gaps after ties."),
    "DENSE_RANK": ((0, 0), "The row's rank, without gaps."),
    "PERCENT_RANK": ((0, 0), "The share of the other rows that rank before this one."),
    "CUME_DIST": ((0, 0), "The share of the rows that rank before or with this one."),
    "NTILE": ((1, 1), "Which of n groups of nearly equal size the row is in."),
    "LAG": ((1, 3), "The value n rows earlier, or a default."),
    "LEAD": ((1, 3), "The value n rows later, or a default."),
    "FIRST_VALUE": ((1, 1), "The value in the frame's first row."),
    "LAST_VALUE": ((1, 1), "The value in the frame's last row."),
    "NTH_VALUE": ((2, 2), "The value in the frame's nth row."),
}
"""The least and most arguments of each, and what it gives."""


def is_window_function(name: str) -> bool:
    """Whether the function needs an OVER clause. Aggregates may have one too."""
    return name in WINDOW_FUNCTIONS


def window_call(
    name: str,
    arguments: Sequence[Expr],
    frame: WindowFrame | None,
    order: Sequence[Ordering],
    settings: Settings,
) -> WindowCall:
    frame = frame or WindowFrame()
    check_frame(frame, order)
    arguments = list(map(rounded, arguments))
    if not is_window_function(name):
        if name in ("GROUP_CONCAT", "ANY_VALUE") or not is_aggregate(name):
            raise errors.NOT_SUPPORTED(f"{name.lower()} as window function")
        whole = aggregate_call(name, tuple(arguments), settings)
        type = replace(whole.type, hidden_digits=False)
        return WindowCall(whole.function, whole.arguments, type, frame, whole.options)
    (least, most), _ = WINDOW_FUNCTIONS[name]
    if not least <= len(arguments) <= most:
        raise WRONG_ARGUMENT_COUNT(name)
    if name in ("LAG", "LEAD"):
        omitted = (Constant(1, types.BIGINT), _NULL)[len(arguments) - 1 :]
        value, distance, default = tuple(arguments) + omitted
        if default.type.kind is Kind.NULL:
            type = replace(value.type, nullable=True)
        else:
            type = common_type([value.type, default.type], settings)
            value, default = cast(value, type, settings), cast(default, type, settings)
        return WindowCall(name, (value, _checked_count(name, distance), default), type)
    if name.endswith("_VALUE"):
        counts = [_checked_count(name, count) for count in arguments[1:]]
        type = replace(arguments[0].type, nullable=True)
        return WindowCall(name, (arguments[0], *counts), type, frame)
    type = types.DOUBLE if name in ("PERCENT_RANK", "CUME_DIST") else types.UNSIGNED_BIGINT
    counts = [_checked_count(name, count) for count in arguments]
    return WindowCall(name, tuple(counts), replace(type, nullable=False))


def _checked_count(name: str, count: Expr) -> Expr:
    if not all(isinstance(part, Constant | Parameter | Call) for part in walk(count)):
        raise errors.WRONG_ARGUMENTS(name.lower())
    return count


def compile_window(
    order: Sequence[Ordering], calls: Sequence[WindowCall]
) -> Callable[[Parameters], Extend]:
    """Extend each row of a sorted partition by the results of the calls."""
    peer_key = compile_key(tuple(ordering.expression for ordering in order))
    first = order[0] if order else Ordering(_NULL)
    order_value = compile_value(first.expression)
    compiled = [_compile_call(call) for call in calls]

    def bind(parameters: Parameters) -> Extend:
        key, value = peer_key(parameters), order_value(parameters)
        functions = [bind_call(parameters) for bind_call in compiled]

        def extend(rows: list[Row], tick: Callable[[], None]) -> list[Row]:
            if not functions:
                return rows
            partition = SortedPartition(rows, key, value, first.descending, tick)
            columns = [results(partition) for results in functions]
            return list(map(operator.add, partition.paced(rows), zip(*columns, strict=True)))

        return extend

    return bind


def _compile_call(call: WindowCall) -> Callable[[Parameters], Results]:
    name = call.function
    if name in _RANKINGS:
        return lambda parameters: _RANKINGS[name]
    make = _WITH_ARGUMENTS.get(name)
    if make is None:
        return _compile_aggregate(call)
    arguments = [compile_value(argument) for argument in call.arguments]
    return lambda parameters: make(call, *[argument(parameters) for argument in arguments])


def _dense_ranks(partition: SortedPartition) -> list[int]:
    return list(accumulate(int(start == at) for at, (start, _) in enumerate(partition.peers)))


_RANKINGS: dict[str, Results] = {
    "ROW_NUMBER": lambda partition: range(1, len(partition.rows) + 1),
    "RANK": lambda partition: [start + 1 for start, _ in partition.peers],
    "DENSE_RANK": _dense_ranks,
    "PERCENT_RANK": lambda partition: [
        start / max(len(partition.rows) - 1, 1) for start, _ in partition.peers
    ],
    "CUME_DIST": lambda partition: [stop / len(partition.rows) for _, stop in partition.peers],
}

Argument: TypeAlias = Callable[[Row], Value]


def _count(call: WindowCall, argument: Argument, least: int) -> int:
    count = argument(())
    if not isinstance(count, int) or count < least:
        raise errors.WRONG_ARGUMENTS(call.function.lower())
    return count


def _tiles(call: WindowCall, count: Argument) -> Results:
    tiles = _count(call, count, 1)

    def results(partition: SortedPartition) -> list[int]:
        size, larger = divmod(len(partition.rows), tiles)
        numbers = range(1, min(tiles, len(partition.rows)) + 1)
        return [tile for tile in numbers for _ in range(size + (tile <= larger))]

    return results


def _neighbours(call: WindowCall, value: Argument, count: Argument, default: Argument) -> Results:
    distance = _count(call, count, 0) * (-1 if call.function == "LAG" else 1)

    def results(partition: SortedPartition) -> list[Value]:
        rows = partition.rows
        return [
            value(rows[at]) if 0 <= at < len(rows) else default(row)
            for at, row in enumerate(partition.paced(rows), distance)
        ]

    return results


def _frame_values(call: WindowCall, value: Argument, nth: Argument = lambda row: 1) -> Results:
    skipped = _count(call, nth, 1) - 1
    is_last = call.function == "LAST_VALUE"

    def results(partition: SortedPartition) -> list[Value]:
        rows = partition.rows
        return [
            value(rows[stop - 1 if is_last else start + skipped])
            if start + skipped < stop
            else None
            for start, stop in partition.frames(call.frame)
        ]

    return results


def _extremes(call: WindowCall, value: Argument) -> Results:
    """MIN and MAX keep the frame's rows that no later row beats, so the best is at the front."""
    type = call.arguments[0].type
    if type.kind in (Kind.ENUM, Kind.SET):
        type = replace(type, kind=Kind.TEXT)
    key_of = canonical(type)
    beats = operator.lt if call.function == "MIN" else operator.gt

    def results(partition: SortedPartition) -> list[Value]:
        values = list(map(value, partition.paced(partition.rows)))
        keys = [
            item if item is None or key_of is None else key_of(item)
            for item in partition.paced(values)
        ]
        candidates: deque[int] = deque()
        low = high = 0
        found = []
        for start, stop in partition.frames(call.frame):
            if start < low or stop < high:
                candidates.clear()
                high = start
            for at in range(high, stop):
                if keys[at] is not None:
                    while candidates and beats(keys[at], keys[candidates[-1]]):
                        candidates.pop()
                    candidates.append(at)
            while candidates and candidates[0] < start:
                candidates.popleft()
            low, high = start, stop
            found.append(values[candidates[0]] if candidates else None)
        return found

    return results


_WITH_ARGUMENTS: dict[str, Callable[..., Results]] = {
    "NTILE": _tiles,
    "LAG": _neighbours,
    "LEAD": _neighbours,
    "FIRST_VALUE": _frame_values,
    "LAST_VALUE": _frame_values,
    "NTH_VALUE": _frame_values,
    "MIN": _extremes,
    "MAX": _extremes,
}


def _compile_aggregate(call: WindowCall) -> Callable[[Parameters], Results]:
    """One accumulator slides along the partition: rows enter at one end and leave at the other."""
    aggregate = AggregateCall(call.function, call.arguments, call.type, options=call.options)
    is_ordered = depends_on_order(aggregate)
    if is_ordered:
        aggregate = replace(aggregate, order=(Ordering(Column(0, types.BIGINT)),))
    start_afresh = accumulator(aggregate)
    is_bare = len(call.arguments) == 1 and not is_ordered
    read = compile_value(call.arguments[0]) if is_bare else compile_row(call.arguments)

    def results(item_of: Argument, partition: SortedPartition) -> list[Value]:
        items = list(map(item_of, partition.paced(partition.rows)))
        if is_ordered:
            items = [(*item, position) for position, item in enumerate(items)]
        state = start_afresh()
        low = high = 0
        result = state.result()
        found = []
        for start, stop in partition.frames(call.frame):
            if start != low or stop != high:
                if not low <= start < high <= stop:
                    state, low, high = start_afresh(), start, start
                if high < stop:
                    state.add_all(items[high:stop])
                for item in items[low:start]:
                    state.change(item, -1)
                low, high, result = start, stop, state.result()
            found.append(result)
        return found

    def bind(parameters: Parameters) -> Results:
        item_of = read(parameters)
        return lambda partition: results(item_of, partition)

    return bind

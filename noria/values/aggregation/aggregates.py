"""The aggregate functions: their types, and the accumulator that computes each."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any

from noria.errors import NOT_SUPPORTED
from noria.errors.functions import JSON_NULL_KEY
from noria.errors.values import GROUP_CONCAT_CUT, WRONG_ARGUMENT_COUNT
from noria.values import numeric, types
from noria.values.aggregation import accumulators
from noria.values.aggregation.accumulators import (
    DOUBLE_UNIT,
    Accumulator,
    Exhausted,
    nearest_double,
)
from noria.values.coercion import casts
from noria.values.evaluation import warn
from noria.values.expressions import AggregateCall, Expr, Ordering
from noria.values.functions.registry import Takes, convert
from noria.values.json.documents import array_of, from_sql, object_of
from noria.values.key_encoding import reversed_bytes
from noria.values.keys import canonical, sort_key
from noria.values.lengths import MAX_LENGTH, checked
from noria.values.settings import Settings
from noria.values.text.collations import charset_of
from noria.values.types import Kind, Row, SqlType, Value

__all__ = [
    "Accumulator",
    "Exhausted",
    "accumulator",
    "aggregate_call",
    "depends_on_order",
    "inputs",
    "is_aggregate",
]

_SYNONYMS = {"STD": "STDDEV_POP", "STDDEV": "STDDEV_POP", "VARIANCE": "VAR_POP"}
_SPREADS = ("STDDEV_POP", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP")
_BIT_RULES: dict[str, Callable[[int, int], bool]] = {
    "BIT_AND": lambda ones, count: ones == count,
    "BIT_OR": lambda ones, count: ones > 0,
    "BIT_XOR": lambda ones, count: ones % 2 == 1,
}
_ORDERED = ("GROUP_CONCAT", "JSON_ARRAYAGG", "JSON_OBJECTAGG", "ANY_VALUE")
AGGREGATES = frozenset(
    ("COUNT", "SUM", "AVG", "MIN", "MAX", *_SYNONYMS, *_SPREADS, *_BIT_RULES, *_ORDERED)
)
_DIGITS_OF_A_COUNT = 22


def is_aggregate(name: str) -> bool:
    return name in AGGREGATES


def depends_on_order(call: AggregateCall) -> bool:
    return call.function in _ORDERED


def inputs(call: AggregateCall) -> tuple[Expr, ...]:
    """What an item is made of: the value of the only input, or the tuple of them."""
    return call.arguments + tuple([ordering.expression for ordering in call.order])


def aggregate_call(
    name: str,
    arguments: Sequence[Expr],
    settings: Settings,
    distinct: bool = False,
    order: Sequence[Ordering] = (),
    options: Sequence[Hashable] = (),
) -> AggregateCall:
    name = _SYNONYMS.get(name, name)
    _check_arity(name, len(arguments), distinct)
    if distinct and name not in ("MIN", "MAX"):
        arguments = list(map(casts.rounded, arguments))
    order = [replace(key, expression=casts.rounded(key.expression)) for key in order]
    sources = [argument.type for argument in arguments]
    match name:
        case "COUNT":
            type = replace(types.BIGINT, nullable=False)
        case "SUM" | "AVG":
            argument, type = _summed(name, arguments[0], settings)
            arguments, options = [argument], [settings.div_precision_increment]
        case "MIN" | "MAX":
            type, distinct = replace(sources[0], nullable=True), False
            if type.kind in (Kind.ENUM, Kind.SET):
                type = casts.string_type(sources, settings)
                arguments = [casts.coerce(arguments[0], type, settings)]
        case "ANY_VALUE":
            type = replace(sources[0], nullable=True)
        case "GROUP_CONCAT":
            if distinct and not order:  # MySQL finds the distinct values by sorting them
                order = [Ordering(argument) for argument in arguments]
            shared = casts.string_type(sources, settings, "group_concat")
            arguments = [casts.coerce(argument, shared, settings) for argument in arguments]
            length = settings.group_concat_max_len
            large = "blob" if shared.kind is Kind.BINARY else "text"
            type = replace(shared, name=large if length > 512 else shared.name, length=length)
            options = [options[0] if options and options[0] is not None else ",", length]
        case "JSON_ARRAYAGG":
            arguments, type = [casts.json_scalar(arguments[0])], types.JSON
        case "JSON_OBJECTAGG":
            arguments, type = (
                [convert(arguments[0], Takes.TEXT, settings), casts.json_scalar(arguments[1])],
                types.JSON,
            )
        case _ if name in _BIT_RULES:
            if sources[0].kind is Kind.BINARY and not sources[0].hexadecimal:
                raise NOT_SUPPORTED(f"{name} of binary strings")
            arguments = [convert(arguments[0], Takes.INTEGER, settings)]
            type = replace(types.UNSIGNED_BIGINT, nullable=False)
        case _:
            arguments, type = [convert(arguments[0], Takes.DOUBLE, settings)], types.DOUBLE
    return AggregateCall(name, tuple(arguments), type, distinct, tuple(order), tuple(options))


def _check_arity(name: str, count: int, distinct: bool) -> None:
    if name == "GROUP_CONCAT" or (name == "COUNT" and distinct):
        is_right = count >= 1
    else:
        is_right = count in {"COUNT": (0, 1), "JSON_OBJECTAGG": (2,)}.get(name, (1,))
    if not is_right:
        raise WRONG_ARGUMENT_COUNT(name)
    if distinct and name not in ("COUNT", "SUM", "AVG", "MIN", "MAX", "GROUP_CONCAT"):
        raise NOT_SUPPORTED(f"{name}(DISTINCT ...)")


def _summed(name: str, written: Expr, settings: Settings) -> tuple[Expr, SqlType]:
    argument = convert(written, Takes.NUMBER, settings)
    source = argument.type
    if source.kind is Kind.DOUBLE:
        increment = settings.div_precision_increment if name == "AVG" else 0
        return argument, casts.double_type([written.type], written.type.scale + increment)
    whole = casts.whole_digits(source)
    if name == "SUM":
        type = casts.sized_decimal(whole + _DIGITS_OF_A_COUNT, source.scale)
    else:
        type = casts.sized_decimal(whole, source.scale + settings.div_precision_increment)
    return argument, replace(type, hidden_digits=name == "AVG" or source.hidden_digits)


def accumulator(call: AggregateCall) -> Callable[[], Accumulator]:
    name = call.function
    if name == "ANY_VALUE":
        return _first_in_order(call)
    if name in _ORDERED:
        return partial(accumulators.Collection, _collector(call))
    if name in ("MIN", "MAX"):
        return partial(accumulators.Extreme, name == "MAX", _rank(call.type, name == "MAX"))
    if name in _BIT_RULES:
        return partial(accumulators.Bits, _BIT_RULES[name])
    if name in _SPREADS:
        return partial(accumulators.Spread, name.endswith("SAMP"), name.startswith("STD"))
    create = accumulators.Count if name == "COUNT" else _sum(call)
    if not call.distinct:
        return create
    key = _row_key(call.arguments) if len(call.arguments) > 1 else canonical(call.arguments[0].type)
    return lambda: accumulators.Distinct(create(), key)


def _sum(call: AggregateCall) -> Callable[[], Accumulator]:
    kind, scale, is_average = call.arguments[0].type.kind, call.type.scale, call.function == "AVG"
    increment: Value = call.options[0]

    hides = call.type.hidden_digits

    def exact(total: Value, count: int) -> Value:
        result = numeric.divide(total, count, increment) if is_average else total
        return result if hides else numeric.round_decimal(result, scale)

    if kind is Kind.DOUBLE and call.type.fixed_point and not is_average:
        # MySQL compares a DOUBLE(M, D) to D places.
        return partial(
            accumulators.DoubleSum,
            lambda total, count: round(nearest_double(total, DOUBLE_UNIT), scale) + 0.0,
        )
    if kind is Kind.DOUBLE:
        return partial(
            accumulators.DoubleSum,
            lambda total, count: nearest_double(total, DOUBLE_UNIT * (count if is_average else 1)),
        )
    if kind is Kind.INTEGER:
        return partial(
            accumulators.IntegerSum, exact if is_average else lambda total, count: Decimal(total)
        )
    return partial(accumulators.DecimalSum, exact)


def _row_key(arguments: Sequence[Expr]) -> Callable[[Row], Any]:
    """The canonical key of an item's arguments, or None if one of them is NULL."""
    keys = [canonical(argument.type) for argument in arguments]
    return lambda item: (
        None
        if None in item[: len(keys)]
        else tuple([key(value) if key else value for key, value in zip(keys, item, strict=False)])
    )


def _rank(type: SqlType, is_greatest: bool) -> Callable[[Value], tuple[Any, Value]] | None:
    """Of values that the collation makes equal, the least by code points wins."""
    key = canonical(type)
    if key is None:
        return None
    if is_greatest:
        return lambda text: ((key(text), reversed_bytes(text.encode(errors="surrogatepass"))), text)
    return lambda text: (key(text), text)


def _order_key(call: AggregateCall) -> Callable[[Row], Any]:
    """A total order on items as tuples: by the call's order, and then by the arguments."""
    count = len(call.arguments)
    keys = [
        (at, sort_key(ordering.expression.type, ordering.descending))
        for at, ordering in enumerate(call.order, count)
    ]
    return lambda item: (
        *[key(item[at]) for at, key in keys],
        *[(value is not None, value) for value in item[:count]],
    )


def _first_in_order(call: AggregateCall) -> Callable[[], Accumulator]:
    if not call.order:
        return partial(accumulators.Extreme, False, None)
    key = _order_key(call)
    return partial(accumulators.Extreme, False, lambda item: (key(item), item[0]))


def _collector(call: AggregateCall) -> Callable[[dict[Any, int]], Value]:
    key, is_single = _order_key(call), len(inputs(call)) == 1
    combine = _concatenator(call) if call.function == "GROUP_CONCAT" else _json_builder(call)

    def finish(counts: dict[Any, int]) -> Value:
        counted = [((item,) if is_single else item, count) for item, count in counts.items()]
        counted.sort(key=lambda pair: key(pair[0]))
        return combine([item for item, count in counted for _ in range(count)])

    return finish


def _concatenator(call: AggregateCall) -> Callable[[list[Row]], Value]:
    count, distinct_key = len(call.arguments), _row_key(call.arguments)
    codec, is_binary = charset_of(call.type.collation).codec, call.type.kind is Kind.BINARY
    separator: Value = str(call.options[0]).encode() if is_binary else call.options[0]
    limit = min(int(str(call.options[1])), MAX_LENGTH)

    def concatenate(items: list[Row]) -> Value:
        rows = [item[:count] for item in items if None not in item[:count]]
        if call.distinct:
            firsts: dict[Any, Row] = {}
            for row in rows:
                firsts.setdefault(distinct_key(row), row)
            rows = list(firsts.values())
        if not rows:
            return None
        pieces: list[Value] = []
        length = taken = 0
        while taken < len(rows) and length <= limit:
            for piece in (separator, *rows[taken]) if taken else rows[0]:
                if length <= limit:
                    pieces.append(piece)
                    length += len(piece)
            taken += 1
        joined = separator[:0].join(pieces)
        data = joined if is_binary else joined.encode(codec, "replace")
        if len(data) > limit:
            warn(GROUP_CONCAT_CUT(taken))
        return checked(
            "group_concat", data[:limit] if is_binary else data[:limit].decode(codec, "ignore")
        )

    return concatenate


def _json_builder(call: AggregateCall) -> Callable[[list[Row]], Value]:
    source = call.arguments[-1].type

    def array(items: list[Row]) -> str | None:
        return array_of("json_arrayagg", (from_sql(item[0], source) for item in items))

    def members(items: list[Row]) -> str | None:
        if any(item[0] is None for item in items):
            raise JSON_NULL_KEY()
        values = {item[0]: item[1] for item in items}
        return object_of("json_objectagg", values, lambda value: from_sql(value, source))

    return array if call.function == "JSON_ARRAYAGG" else members

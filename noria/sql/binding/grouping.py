"""Builds a block's Aggregate, and rewrites what is above it in terms of its columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from noria.errors import queries as errors
from noria.sql.binding.dependence import determined
from noria.sql.binding.operands import NULL, constant
from noria.sql.binding.pipeline import PlanBuilder, reorder
from noria.sql.binding.scope import Block
from noria.sql.binding.trees import has_subquery, nullable, rewrite_deeply
from noria.sql.plan import Aggregate, Join, Values
from noria.values.aggregation.aggregates import aggregate_call, inputs
from noria.values.coercion.casts import rounded
from noria.values.expressions import AggregateCall, Call, Column, Expr, Ordering, new_column
from noria.values.types import BIGINT

Part = TypeVar("Part")


def describe_column(column: Column, block: Block) -> str:
    fields = (field for relation in block.input.relations for field in relation.fields)
    names = [field.full_name for field in fields if field.column == column]
    names += [item.name for item in block.items if item.expression == column]
    return names[0] if names else "an aggregate"


class AggregateBuilder:
    """Make one, pass it everything that is computed above the Aggregate, then `finish` it."""

    def __init__(self, block: Block, pipeline: PlanBuilder, keys: list[Expr], rollup: bool) -> None:
        self._block, self._pipeline = block, pipeline
        self._results = dict(block.aggregates)
        pipeline.provide([value for call in self._results for value in inputs(call)])
        keys = list(dict.fromkeys(keys))
        self._keys = dict(zip(keys, pipeline.columns(list(map(rounded, keys))), strict=True))
        self._input = frozenset(pipeline.plan.columns)
        self._determined: set[Column] | None = None
        self._dependents: dict[Column, None] = {}
        self._level: Column | None = None
        self.order: tuple[Ordering, ...] = ()
        """The order that ROLLUP gives."""
        if rollup:
            self._roll_up()
        elif block.groupings:
            raise errors.MISPLACED_AGGREGATE()
        for column, expression in pipeline.deferred.items():
            place = None if column in block.unchecked else self._place_of(column)
            pipeline.deferred[column] = self.regroup(expression, place)
        for column, arguments in block.groupings.items():
            pipeline.deferred[column] = self._grouping_bits(arguments)

    def _place_of(self, column: Column) -> tuple[int, str]:
        expressions = [item.expression for item in self._block.items]
        return (expressions.index(column) + 1 if column in expressions else 1), "SELECT list"

    def _rolled_up(self, position: int) -> Expr:
        assert self._level is not None
        return self._block.call("<=", self._level, constant(position, self._block.settings))

    def _roll_up(self) -> None:
        """Each row is repeated for each level, which is how many of the keys it keeps."""
        block, pipeline = self._block, self._pipeline
        self._level = new_column(replace(BIGINT, nullable=False))
        levels = tuple((constant(level, block.settings),) for level in range(len(self._keys) + 1))
        pipeline.plan = Join(pipeline.plan, Values((self._level,), levels))
        masked = [
            # The key keeps its own type, so that an ENUM still sorts by position.
            _retyped(block.call("IF", self._rolled_up(position), NULL, key), key)
            for position, key in enumerate(self._keys.values())
        ]
        self._keys = dict(zip(self._keys, pipeline.columns(masked), strict=True))
        self.order = tuple(
            Ordering(expression)
            for position, key in enumerate(self._keys.values())
            for expression in (self._rolled_up(position), key)
        )

    def _grouping_bits(self, arguments: Sequence[Expr]) -> Expr:
        block, keys = self._block, list(self._keys)
        bits: Expr | None = None
        for number, argument in enumerate(arguments, 1):
            if argument not in self._keys:
                raise errors.GROUPING_NOT_GROUPED(number)
            bit = self._rolled_up(keys.index(argument))
            two = constant(2, block.settings)
            bits = bit if bits is None else block.call("+", block.call("*", bits, two), bit)
        assert bits is not None
        return bits

    def regroup(self, part: Part, place: tuple[int, str] | None) -> Part:
        """`place` is for the error if a column is not grouped. With None there is no error."""
        computed = any(isinstance(key, Call) for key in self._keys)

        def change(expression: Expr) -> Expr | None:
            if type(expression) is not Column:
                return self._keys.get(expression) if computed and type(expression) is Call else None
            if expression in self._keys:
                key = self._keys[expression]
                return expression if key == expression else key
            return self._ungrouped(expression, place) if expression in self._input else expression

        rewritten: Part = rewrite_deeply(part, change)
        return rewritten

    def _ungrouped(self, column: Column, place: tuple[int, str] | None) -> Column:
        block = self._block
        if self._determined is None:
            known = () if self._level else determined(self._pipeline.plan, self._keys.values())
            self._determined = set(known)
        if column not in self._determined:
            if place and "ONLY_FULL_GROUP_BY" in block.settings.sql_mode:
                kind = errors.NOT_GROUPED if self._keys else errors.NOT_AGGREGATED
                raise kind(*place, describe_column(column, block))
        elif self._keys:
            self._dependents[column] = None
            return column
        call = aggregate_call("ANY_VALUE", (column,), block.settings)
        return self._results.setdefault(call, new_column(nullable(column).type))

    def finish(self) -> None:
        pipeline = self._pipeline
        calls = tuple(map(self._without_subqueries, self._results))
        level = [self._level] if self._level else []
        groups = tuple(dict.fromkeys([*level, *self._keys.values(), *self._dependents]))
        pipeline.plan = Aggregate(pipeline.plan, groups, tuple(self._results.values()), calls)

    def _without_subqueries(self, call: AggregateCall) -> AggregateCall:
        if not any(map(has_subquery, inputs(call))):
            return call
        columns, count = self._pipeline.columns(inputs(call)), len(call.arguments)
        order = reorder(call.order, columns[count:])
        return replace(call, arguments=tuple(columns[:count]), order=order)


def _retyped(expression: Expr, key: Column) -> Expr:
    if isinstance(expression, Call) and key.type.members:
        return replace(expression, type=nullable(key).type)
    return expression

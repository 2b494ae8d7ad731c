"""Joins. Each is a nested loop, whose inner side looks rows up by the outer row's values.

An index scan there makes it an index join, and a `HashLookup` makes it a hash join.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from noria.execution.context import ExecutionContext
from noria.execution.keys import key_getter, keyed, partitioned
from noria.execution.plan import Columns, Consumer, PhysicalPlan, Pipeline, RowSource, Writer
from noria.execution.sorting import merged, sort_key_for
from noria.values.codegen import as_tuple
from noria.values.expressions import Expr, Ordering
from noria.values.rows import paced
from noria.values.types import Key, Row


@dataclass(frozen=True, eq=False)
class NestedLoop(Pipeline):
    outer: PhysicalPlan
    inner: PhysicalPlan

    def describe(self) -> tuple[str, str]:
        return "Left join" if isinstance(self.inner, Padded) else "Join", ""

    def produce(self, code: Writer, consume: Consumer) -> None:
        code.produce(self.outer, lambda: code.produce(self.inner, consume))


@dataclass(frozen=True, eq=False)
class MergingLoop(RowSource):
    """A nested loop whose inner runs each come in order, and are merged.

    As for a timeline: to find the newest posts of many authors, it reads only the first of each.
    """

    outer: PhysicalPlan
    inner: PhysicalPlan
    order: tuple[Ordering, ...]

    def describe(self) -> tuple[str, str]:
        return "Join", "merging sorted runs"

    def rows(self, code: Writer) -> str:
        run = code.function(
            self.outer.columns, lambda: code.generator(self.inner, self.columns).call
        )
        runs = f"map({run}, {code.stream(self.outer, self.outer.columns)})"
        sort_key = code.constant(sort_key_for(self.columns, self.order))
        return f"{code.constant(merged)}({runs}, {sort_key}, context)"


@dataclass(frozen=True, eq=False)
class Padded(RowSource):
    """The inner side of a left join: the input's rows, or else one row of padding."""

    input: PhysicalPlan
    padding: Row

    def describe(self) -> tuple[str, str]:
        return "Pad if empty", ""

    def rows(self, code: Writer) -> str:
        padding = code.constant((self.padding,))
        if self.input.estimate.unique:
            return f"({code.collect(self.input, self.columns)} or {padding})"
        return f"{code.constant(_or_else)}({code.stream(self.input, self.columns)}, {padding})"


def _or_else(rows: Iterable[Row], padding: Iterable[Row]) -> Iterable[Row]:
    if isinstance(rows, list | tuple):
        return rows or padding
    first = next(rows := iter(rows), None)
    return padding if first is None else chain((first,), rows)


@dataclass(frozen=True, eq=False)
class HashLookup(RowSource):
    """The input's rows that have a key, where no index finds them.

    The first run only filters, since it may be the only one. The second builds a hash table, which
    all later ones use. With no key, that is simply the input's rows, remembered.
    """

    input: PhysicalPlan
    key_columns: Columns
    key: tuple[tuple[Expr, bool], ...]
    """A value for each of those columns, with whether NULL matches NULL there."""

    def describe(self) -> tuple[str, str]:
        return "Hash" if self.key else "Materialize", ""

    def rows(self, code: Writer) -> str:
        types = [column.type for column in self.columns]
        key_of = key_getter(types, list(map(self.columns.index, self.key_columns)))
        read = code.generator(self.input, self.columns)
        head = f"{code.constant(_hashed)}(context, {read.name}, {as_tuple(read.arguments)}"
        return keyed(code, self.key, lambda key: f"{head}, {code.constant(key_of)}, {key})")


def _hashed(
    context: ExecutionContext,
    read: Callable[..., Iterable[Row]],
    arguments: Row,
    key_of: Callable[[Row], Key],
    key: Key,
) -> Iterable[Row]:
    table = context.memo.get((read, arguments), False)
    if table is False:
        context.memo[read, arguments] = None
        return (row for row in read(context, *arguments) if key_of(row) == key)
    if table is None:
        table = context.memo[read, arguments] = partitioned(read(context, *arguments), key_of)
    return paced(table.get(key, ()), context.tick)


@dataclass(frozen=True, eq=False)
class Materialize(RowSource):
    """A table that calls a function such as RAND(). It is computed once for all of this name."""

    input: PhysicalPlan
    name: int

    def describe(self) -> tuple[str, str]:
        return "Materialize", ""

    def rows(self, code: Writer) -> str:
        read = code.generator(self.input, self.columns)
        name = as_tuple([code.constant((Materialize, self.name)), *read.arguments])
        return f"{code.constant(_materialized)}(context, {name}, {read.call})"


def _materialized(context: ExecutionContext, name: Row, rows: Iterable[Row]) -> Iterable[Row]:
    if name not in context.memo:
        context.memo[name] = list(rows)
    return paced(context.memo[name], context.tick)

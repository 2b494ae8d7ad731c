"""The physical operators that read the graph's state."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import undo
from noria.dataflow.node import Node
from noria.dataflow.nodes.reader import Reader
from noria.dataflow.state import Entry, Stateful
from noria.execution.compiler import CompiledPlan
from noria.execution.keys import keyed
from noria.execution.plan import PhysicalPlan, RowSource, Writer
from noria.execution.sorting import sort_key_for
from noria.values.expressions import Expr, Ordering
from noria.values.types import Key, Row


@dataclass(frozen=True, eq=False)
class StateLookup(RowSource):
    """A stateful node's rows for a key. At a hole, the node runs its upquery."""

    node: Stateful[Entry]
    key: tuple[tuple[Expr, bool], ...]

    def describe(self) -> tuple[str, str]:
        return self.node.describe(), "from its state"

    def rows(self, code: Writer) -> str:
        return keyed(code, self.key, lambda key: f"{code.constant(self.node.read)}(context, {key})")


@dataclass(frozen=True, eq=False)
class UpqueryCall(RowSource):
    """A node's rows for a key, from that node's own compiled upquery."""

    upquery: CompiledPlan
    key: tuple[tuple[Expr, bool], ...]

    def describe(self) -> tuple[str, str]:
        return "Upquery", ""

    def rows(self, code: Writer) -> str:
        run = code.constant(self.upquery.bind(()))
        return keyed(code, self.key, lambda key: f"{run}(context, {key})")


@dataclass(frozen=True, eq=False)
class ReaderLookup(RowSource):
    """A reader's rows for a key. The answer that is being made then depends on that entry."""

    open_reader: Callable[[], Reader]
    """The planner weighs many lookups, and only those that it chooses get a reader."""
    key: tuple[tuple[Expr, bool], ...]
    fallback: PhysicalPlan | None
    """For a range or a page of an entry that is too large to hold: a plan that reads just that."""
    order: tuple[Ordering, ...]

    def describe(self) -> tuple[str, str]:
        return "Reader", ""

    def rows(self, code: Writer) -> str:
        reader = self.open_reader()
        if self.fallback is None:
            return keyed(
                code, self.key, lambda key: f"{code.constant(reader.rows_at)}(context, {key})"
            )
        sort_key = code.constant(sort_key_for(self.columns, self.order) if self.order else None)
        otherwise = code.generator(self.fallback, self.columns).call
        head = f"{code.constant(_from_entry_or_else)}({code.constant(reader)}, context"
        return keyed(code, self.key, lambda key: f"{head}, {key}, {sort_key}, {otherwise})")


def _from_entry_or_else(
    reader: Reader,
    context: GraphContext,
    key: Key,
    sort_key: Callable[[Row], Key] | None,
    otherwise: Iterable[Row],
) -> Iterable[Row]:
    rows = reader.rows_at(context, key, or_fetch=False)
    if rows is None or sort_key is None:
        return otherwise if rows is None else rows
    entry = reader.entries.get(key)  # absent if the reader was retired during a pause
    return sorted(rows, key=sort_key) if entry is None else entry.in_order(rows, sort_key)


@dataclass(frozen=True, eq=False)
class BeforeDeltas(RowSource):
    """A node's rows, or those that it had before a delta if the context says so."""

    input: PhysicalPlan
    node: Node

    def describe(self) -> tuple[str, str]:
        return "Before deltas", ""

    def rows(self, code: Writer) -> str:
        rows = code.stream(self.input, self.columns)
        return f"{code.constant(_undone)}({rows}, {code.constant(self.node)}, context)"


def _undone(rows: Iterable[Row], node: Node, context: GraphContext) -> Iterable[Row]:
    delta = context.undone and context.undone[node]
    return undo(rows, delta) if delta else rows

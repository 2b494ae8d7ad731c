"""The leaves of a plan: tables, constant rows and table functions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from noria.execution.keys import keyed
from noria.execution.plan import RowSource, Writer
from noria.schema import Index, Table
from noria.storage.access import Access
from noria.values.codegen import as_tuple
from noria.values.expressions import Expr
from noria.values.rows import paced
from noria.values.types import Row

_ROWS_BEFORE_ASKING = 500


@dataclass(frozen=True, eq=False)
class IndexScan(RowSource):
    """The rows at a key of an index, within inclusive bounds on the index's next column."""

    table: Table
    label: str
    index: Index
    slots: tuple[int, ...]
    key: tuple[tuple[Expr, bool], ...]
    """A value for each leading column, with whether NULL matches NULL there."""
    bounds: tuple[Expr | None, Expr | None] = None, None
    backwards: bool = False
    ask_for_index: Callable[[], None] | None = None
    """Called if it reads many rows, where a better index would have spared it that."""
    ticks = True

    def describe(self) -> tuple[str, str]:
        alias = f" {self.label}" if self.label not in ("", self.table.name) else ""
        read = [self.table.by_slot[slot].shown_name for slot in self.slots]
        slots = list(dict.fromkeys(self.index.slots + self.table.primary.slots))
        columns = [self.table.by_slot[slot].shown_name for slot in slots]
        parts = [f"index: {self.index.name}{' backwards' if self.backwards else ''}"]
        if self.key:
            parts.append(f"key: {', '.join(columns[: len(self.key)])}")
        if any(self.bounds):
            parts.append(f"range: {columns[len(self.key)]}")
        parts.append(f"columns: {', '.join(read) or 'none'}")
        return f"Scan {self.table.name}{alias}", "; ".join(parts)

    def rows(self, code: Writer) -> str:
        access = Access(self.table, self.index, len(self.key), self.slots, self.backwards)
        ends = [code.key(end).value if end else "None" for end in self.bounds if any(self.bounds)]
        rows = keyed(
            code,
            self.key,
            lambda key: f"context.read({', '.join([code.constant(access), key, *ends])})",
        )
        if self.ask_for_index is None:
            return rows
        return f"{code.constant(_asking)}({rows}, {code.constant(self.ask_for_index)})"


def _asking(rows: Iterable[Row], ask_for_index: Callable[[], None]) -> Iterator[Row]:
    for number, row in enumerate(rows):
        if number == _ROWS_BEFORE_ASKING:
            ask_for_index()
        yield row


@dataclass(frozen=True, eq=False)
class ConstantRows(RowSource):
    values: tuple[tuple[Expr, ...], ...]

    def describe(self) -> tuple[str, str]:
        return "Values", ""

    def rows(self, code: Writer) -> str:
        return as_tuple([as_tuple(map(code.value, row)) for row in self.values])


@dataclass(frozen=True, eq=False)
class TableFunction(RowSource):
    """The rows that are an expression's value: JSON_TABLE's, say, or the keys of an IN list."""

    name: str
    expression: Expr

    def describe(self) -> tuple[str, str]:
        return self.name, ""

    def rows(self, code: Writer) -> str:
        return f"{code.constant(paced)}({code.value(self.expression)} or (), context.tick)"

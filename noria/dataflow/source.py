"""What a fetch reads from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any

from noria.dataflow.deltas import Delta
from noria.storage.access import Rows
from noria.values.types import Parameters, Row

TICK_ROWS = 256
"""A loop that may run long without reading storage calls `tick` once in this many rows."""


class Source:
    """One step's storage view and parameters. Its tables do not change while it is in use."""

    __slots__ = (
        "around",
        "bypassed",
        "commit",
        "held",
        "memo",
        "parameters",
        "root",
        "rows",
        "stateful",
        "tick",
        "undone",
        "upqueries",
        "warned",
    )

    def __init__(
        self, rows: Rows, parameters: Parameters, tick: Callable[[], None], stateful: bool = False
    ) -> None:
        self.rows, self.parameters, self.tick = rows, parameters, tick
        self.stateful = stateful
        """`rows` is the newest commit, so operators may read their state and fill holes."""
        self.commit = 0
        """The one that is being propagated."""
        self.memo: dict[Hashable, Any] = {}
        """Hash tables, built for lookups that no index serves."""
        self.held: dict[Any, None] = {}
        """The readers' entries that were looked up."""
        self.upqueries = 0
        self.bypassed = False
        """Some rows were too many for a reader to hold, and came from its parent."""
        self.warned = False
        """Some rows came from state whose making gave warnings, which state does not keep."""
        self.around: Source | None = None
        """The source that this one is `inside`."""
        self.root: Source | None = None
        """Inside a subquery: the statement's own source."""
        self.undone: Mapping[Any, Delta] | None = None
        """Inside a subquery: for each of its inputs, a delta to read that input without."""

    def tick_for(self, rows: int) -> int:
        """Tick as often as so many rows call for, and give the number left over."""
        for _ in range(rows // TICK_ROWS):
            self.tick()
        return rows % TICK_ROWS

    def inside(self, outer: Row, undone: Mapping[Any, Delta] | None = None) -> Source:
        """The source of a subquery, whose last parameters are values of the enclosing row."""
        inner = Source(self.rows, [*self.parameters, *outer], self.tick)
        inner.around, inner.root = self, self.root or self
        inner.undone = undone or self.undone
        return inner

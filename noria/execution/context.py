"""What a compiled plan reads from while it runs."""

from collections.abc import Callable, Hashable
from typing import Any

from noria.storage.access import Rows

TICK_ROWS = 256
"""A loop that may run long without reading storage calls `tick` once in this many rows."""


class ExecutionContext:
    """One version of the tables, which does not change while the context is in use."""

    __slots__ = ("memo", "read", "tick")

    def __init__(self, rows: Rows, tick: Callable[[], None]) -> None:
        self.read = rows.read
        self.tick = tick
        """Lets other sessions run, and raises if the statement must stop."""
        self.memo: dict[Hashable, Any] = {}
        """Hash tables and other results that a plan would otherwise compute more than once."""

    def tick_for(self, rows: int) -> int:
        """Tick as often as so many rows call for, and give the number left over."""
        for _ in range(rows // TICK_ROWS):
            self.tick()
        return rows % TICK_ROWS

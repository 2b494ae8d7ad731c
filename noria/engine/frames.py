"""A frame: all that lives for one statement."""

from collections.abc import Sequence
from datetime import datetime
from time import monotonic
from typing import Protocol

from noria.dataflow.views import Answer
from noria.engine.statement_memory import Footprint, MemoryMeter
from noria.sql.statements import Bound
from noria.values.evaluation import Condition, Evaluation


class Outcome(Protocol):
    """What a statement leaves for the next one to ask about: its frame, or its cached reply."""

    served: str
    row_count: int
    rows_found: int

    @property
    def bound(self) -> Bound | None: ...

    @property
    def warnings(self) -> Sequence[Condition]: ...


class Frame(Evaluation):
    """Expressions reach it as their `Evaluation`. Once finished, it tells what the statement did.

    A statement that runs inside another, as those of a trigger do, has a frame of its own.
    """

    # The defaults are the class's, so that a statement pays only for the fields that it sets.
    bound: Bound | None = None
    deadline: float | None = None
    now: datetime | None = None
    """What the clock said when the statement first read it."""
    state = "executing"
    """How far it has come, for SHOW PROCESSLIST."""
    served = ""
    """How a read was served: "hit", "miss", or why no view could."""
    answer: Answer | None = None
    """The view's answer that a read gave, if it does not depend on the session."""
    row_count = -1
    """The next statement's ROW_COUNT()."""
    is_slow = False
    """It has been counted in Slow_queries."""
    footprint: Footprint | None = None
    """A short statement never has one made."""

    def __init__(self, sql: bytes | None, meter: MemoryMeter, rows_found: int = 0) -> None:
        self.sql = sql
        """None once the statement has finished."""
        self.warnings = []
        self.rows_found = rows_found
        """FOUND_ROWS(), which only a query changes."""
        self.started = monotonic()
        self._meter = meter

    def check_memory(self) -> None:
        self.end_turn()
        if self.footprint is not None:
            self.footprint.check()

    def begin_turn(self) -> None:
        """What the process has allocated since `end_turn` is not this statement's."""
        if self.footprint is not None:
            self.footprint.begin_turn()

    def end_turn(self) -> None:
        if self.sql is not None:
            self.footprint = self.footprint or Footprint(self._meter, self.started)
            self.footprint.end_turn()

    def finish(self) -> None:
        self.sql = self.deadline = None
        if self.footprint is not None:
            self._meter.footprints.discard(self.footprint)
            self.footprint = None

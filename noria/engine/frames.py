"""A frame: all that lives for one statement."""

from collections.abc import Sequence
from datetime import datetime
from time import monotonic
from typing import Protocol

from msgspec import Struct

from noria.dataflow.views import Answer
from noria.engine.digests.registry import Digest
from noria.engine.statement_memory import Footprint, MemoryMeter
from noria.engine.variables.locals import Locals
from noria.errors import SqlError
from noria.schema import StoredProgram
from noria.sql.statements import Bound
from noria.values.evaluation import Condition, Evaluation, enter
from noria.values.types import Value


class Outcome(Protocol):
    """What a statement leaves for the next one to ask about: its frame, or its cached reply."""

    @property
    def served(self) -> str: ...

    @property
    def row_count(self) -> int: ...

    @property
    def rows_found(self) -> int: ...

    @property
    def error(self) -> SqlError | None: ...

    @property
    def bound(self) -> Bound | None: ...

    @property
    def warnings(self) -> Sequence[Condition]: ...


class Success(Struct, gc=False):
    """The outcome of a statement that had no frame."""

    bound: Bound | None
    served: str
    row_count: int
    rows_found: int
    warnings: Sequence[Condition] = ()
    error = None


class Frame(Evaluation):
    """Expressions reach it as their `Evaluation`. Once finished, it is an `Outcome`."""

    # The defaults are the class's, so that a statement pays only for the fields that it sets.
    bound: Bound | None = None
    parameters: Sequence[Value] = ()
    """Those of a command's template."""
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
    rows_sent = 0
    lock_seconds = 0.0
    digest: Digest | None = None
    """Where it will be counted when it ends."""
    is_counted = True
    """False if another process counts it, or if it is a stream that lasts by design."""
    error: SqlError | None = None
    """What it failed with, or the warning that it raised by SIGNAL."""
    parent: "Frame | None" = None
    locals: Locals | None = None
    """Those of the stored program that it is part of."""
    program: StoredProgram | None = None
    """Set if it is the frame of a whole program."""
    handling: Outcome | None = None
    """Inside a handler: what the statement that set the handler off left behind."""
    is_substatement = False
    """It is inside a function or a trigger."""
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

    def fail(self, error: SqlError) -> None:
        self.error = error
        self.add(error, "Error")
        if self.digest is not None and self.is_counted:
            self.digest.figures.errors[error.code] += 1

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


class NestedFrame(Frame):
    """That of a stored program, or of a statement in one. The limits are the outermost frame's."""

    parent: Frame

    def __init__(
        self, parent: Frame, sql: bytes | None, locals: Locals | None, rows_found: int
    ) -> None:
        super().__init__(sql, parent._meter, rows_found)
        self.parent, self.locals, self.handling = parent, locals, parent.handling
        self.started, self.deadline = parent.started, parent.deadline
        self.is_substatement = parent.is_substatement
        self.outermost: Frame = parent.outermost if isinstance(parent, NestedFrame) else parent
        if self.is_substatement:
            self.now = parent.now
        self.token = enter(self)

    def check_memory(self) -> None:
        self.outermost.check_memory()

    def begin_turn(self) -> None:
        self.outermost.begin_turn()

    def end_turn(self) -> None:
        self.outermost.end_turn()

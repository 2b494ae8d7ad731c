"""The change log, as a relation."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from noria.execution.plan import RowSource, Writer
from noria.values.codegen import as_tuple
from noria.values.expressions import Expr

Bounds: TypeAlias = tuple[Any, Any]
"""Inclusive. None is no bound."""

COMMIT, SEQUENCE, TIME = range(3)
"""The first slots of the log's rows. SEQUENCE numbers the rows of one commit."""


@dataclass(frozen=True, eq=False)
class LogScan(RowSource):
    reader: Expr
    """Its value's `read` gives the rows lazily, by commit and then by sequence. It may also give
    some that are just outside `times`.
    """
    slots: tuple[int, ...]
    commits: tuple[Expr | None, Expr | None]
    times: tuple[Expr | None, Expr | None]
    descending: tuple[bool, bool]

    def describe(self) -> tuple[str, str]:
        return "Scan of the change log", ""

    def rows(self, code: Writer) -> str:
        commits, times = (
            as_tuple([code.value(end) if end else "None" for end in bounds])
            for bounds in (self.commits, self.times)
        )
        slots, descending = code.constant(self.slots), code.constant(self.descending)
        return f"{code.value(self.reader)}.read({slots}, {commits}, {times}, {descending})"

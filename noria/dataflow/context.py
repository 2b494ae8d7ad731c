"""What an upquery, a view's answer or a propagation reads from, and what it notes on the way."""

from collections.abc import Callable, Mapping
from typing import Any

from noria.dataflow.deltas import Delta
from noria.execution.context import ExecutionContext
from noria.storage.access import Rows


class GraphContext(ExecutionContext):
    """Its rows are those of the commit that the graph's state is at, so plans may read that too."""

    __slots__ = ("bypassed", "commit", "held", "stamp", "undone", "upqueries", "warned")

    def __init__(self, rows: Rows, tick: Callable[[], None]) -> None:
        self.read, self.tick, self.memo = rows.read, tick, {}
        self.held: dict[Any, None] = {}
        """The readers' entries that were looked up."""
        self.upqueries = 0
        self.bypassed = False
        """Some rows were too many for a reader to hold, and came from its parent."""
        self.warned = False
        """Some rows came from state whose making gave warnings, which state does not keep."""
        self.stamp = 0
        """All that has been read so far has been as it is since this commit."""
        self.commit = 0
        """The one that is being propagated."""
        self.undone: Mapping[Any, Delta] | None = None
        """For a subquery that is run as of before a commit: the delta of each of its inputs."""

    def begin(self, rows: Rows, stamp: int) -> None:
        """Start afresh, for another answer."""
        self.read, self.stamp, self.held, self.upqueries = rows.read, stamp, {}, 0
        self.bypassed = self.warned = False

    def raise_stamp(self, commit: int) -> None:
        if commit > self.stamp:
            self.stamp = commit

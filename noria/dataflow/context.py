"""What an upquery, a view's answer or a propagation reads from, and what it notes on the way."""

from collections.abc import Callable, Mapping
from typing import Any

from noria.dataflow.deltas import Delta
from noria.execution.context import ExecutionContext
from noria.storage.access import Rows


class GraphContext(ExecutionContext):
    """Its rows are those of the commit that the graph's state is at, so plans may read that too."""

    __slots__ = ("bypassed", "commit", "held", "undone", "upqueries", "warned")

    def __init__(self, rows: Rows, tick: Callable[[], None]) -> None:
        self.read, self.tick, self.memo = rows.read, tick, {}
        self.held: dict[Any, None] = {}
        """The readers' entries that were looked up."""
        self.upqueries = 0
        self.bypassed = False
        """Some rows were too many for a reader to hold, and came from its parent."""
        self.warned = False
        """Some rows came from state whose making gave warnings, which state does not keep."""
        self.commit = 0
        """The one that is being propagated."""
        self.undone: Mapping[Any, Delta] | None = None
        """For a subquery that is run as of before a commit: the delta of each of its inputs."""

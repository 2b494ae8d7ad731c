"""Making an answer with no pause. Most take so little time that they need none.

An attempt needs no statement around it, so the server can make one straight from its loop. One
that runs long gives up, and the answer is then made by a statement that can pause.
"""

from time import monotonic

from noria.dataflow.context import GraphContext
from noria.engine import state
from noria.storage.store import Store
from noria.values.evaluation import Evaluation

SHARE_OF_A_SLICE = 0.5


class GaveUp(Exception):
    pass


class _AttemptEvaluation(Evaluation):
    def check_memory(self) -> None:
        """Only a statement has a bound on its memory."""
        raise GaveUp


class Attempt(GraphContext):
    """Attempts never overlap, so one context serves them all."""

    __slots__ = ("evaluation", "newest", "started")

    def __init__(self, store: Store) -> None:
        self.newest = store.latest(self._give_up_if_late)
        super().__init__(self.newest, self._give_up_if_late)
        self.evaluation, self.started = _AttemptEvaluation(), 0.0

    def _give_up_if_late(self) -> None:
        if monotonic() - self.started > state.TIME_SLICE * SHARE_OF_A_SLICE:
            raise GaveUp

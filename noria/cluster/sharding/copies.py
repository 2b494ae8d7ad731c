"""Which of the other peers' keys this process keeps too."""

from collections import Counter

from noria.dataflow.graph import Graph
from noria.dataflow.views import View
from noria.values.types import Row

_WINDOW = 4096
_HOT = 64
"""A key that has so many of a window's reads is kept, however short memory is."""
_SPARE_SHARE = 0.5


class Copies:
    """A copy is an ordinary answer, which is computed here and kept up to date by deltas.

    While memory is plentiful, a key is copied once fetching it has cost as much as computing it
    would. Those copies are *spare*: they all go when anything has to be evicted.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph, self._memory = graph, graph.memory
        self._reads: Counter[tuple[View, Row]] = Counter()
        self._in_window = 0
        self._spare: set[tuple[View, Row]] = set()
        self._evictions = graph.memory.evictions

    def wants(self, view: View, key: Row, worth: float) -> bool:
        """Count a read of a key. Computing it costs `worth` fetches."""
        self._in_window += 1
        if self._in_window > _WINDOW:
            self._in_window = 1
            self._reads.clear()
        reads = self._reads[view, key] = self._reads[view, key] + 1
        if reads >= _HOT:
            return True
        is_wanted = reads > worth and self._memory.used < self._memory.limit * _SPARE_SHARE
        if is_wanted:
            self.note_spare(view, key)
        return is_wanted

    def note_spare(self, view: View, key: Row) -> None:
        self._spare.add((view, key))

    def make_room(self) -> None:
        if self._evictions != self._memory.evictions:
            self._evictions, spare, self._spare = self._memory.evictions, self._spare, set()
            for view, key in spare:
                if (answer := view.answers.get(key)) is not None:
                    answer.evict()
            self._graph.settle()

"""Weighted PageRank, by power iteration."""

from dataclasses import dataclass
from math import isclose

import numpy as np

from noria.graphs.compact import Array
from noria.graphs.programs import Superstep, VertexProgram


@dataclass
class PageRank(VertexProgram):
    """rank(v) = (1 - damping) / n + damping * (sum of rank(u) * weight(u, v) / out_weight(u)).

    A vertex with no weight on its out-edges shares its rank among all. The ranks add up to 1.
    """

    damping: float = 0.85
    tolerance: float = 1e-10
    """It stops when a superstep would change the ranks by less than this in all."""
    max_supersteps: int | None = 1000

    def __post_init__(self) -> None:
        if not 0 <= self.damping <= 1:
            raise ValueError("damping must be from 0 to 1")
        if not self.tolerance > 0:
            raise ValueError("tolerance must be above 0")

    def compute(self, step: Superstep) -> None:
        graph, damping = step.graph, self.damping
        if step.number == 0:
            ranks = _first_ranks(step.last_result)
        else:
            shared = 1 - damping + damping * step.aggregated["dangling"]
            ranks = damping * step.messages + shared / graph.size
            if np.abs(ranks - step.values).sum() < self.tolerance:
                # The ranks stay as they were, so a run on an unchanged graph writes no row.
                step.halt()
                return
        step.values = ranks
        dangling = graph.out_weights == 0
        step.aggregate("dangling", ranks[dangling])
        step.send(ranks / (graph.out_weights + dangling), weigh=np.multiply)


def _first_ranks(last_result: Array) -> Array:
    ranks = np.where(last_result > 0, last_result, 1 / len(last_result))
    return ranks if isclose(total := ranks.sum(), 1, rel_tol=1e-12) else ranks / total

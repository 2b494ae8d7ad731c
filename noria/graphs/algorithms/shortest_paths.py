"""Shortest paths from one vertex, by Bellman and Ford's relaxation."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from noria.graphs.programs import Direction, Superstep, VertexProgram, check_choice


@dataclass
class ShortestPaths(VertexProgram):
    """Gives each vertex that `source` reaches the least total weight of a path to it."""

    source: Any
    direction: Direction = "out"

    combiner = "min"
    max_supersteps = None  # no weight is negative, so it ends within one for each vertex

    def __post_init__(self) -> None:
        check_choice("direction", self.direction, get_args(Direction))

    def compute(self, step: Superstep) -> None:
        if step.number == 0:
            step.values = np.full(step.graph.size, np.inf)
            offered = step.values.copy()
            offered[step.graph.number_of(self.source)] = 0
        else:
            offered = step.messages
        closer = offered < step.values
        step.values[closer] = offered[closer]
        step.send(step.values, where=closer, direction=self.direction, weigh=np.add)
        step.vote_to_halt()

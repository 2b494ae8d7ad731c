"""Communities, by label propagation (Raghavan, Albert and Kumara)."""

from dataclasses import dataclass

import numpy as np

from noria.graphs.algorithms.connected_components import ConnectedComponents
from noria.graphs.compact import Array
from noria.graphs.programs import Stages, Superstep, VertexProgram


@dataclass
class LabelPropagation(Stages):
    """Gives each vertex the least id in its community.

    Each vertex takes the label that has the most weight among its neighbours, whichever way the
    edges point, until all have such a label.
    """

    seed: int = 0
    max_supersteps: int | None = 1000

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise ValueError("seed must not be negative")
        super().__init__(LabelVoting(self.seed, self.max_supersteps), ConnectedLabels())


@dataclass
class LabelVoting(VertexProgram):
    seed: int
    max_supersteps: int | None

    combiner = "mode"
    value_type = "vertex"

    def compute(self, step: Superstep) -> None:
        graph = step.graph
        if step.number == 0:
            own = np.arange(graph.size)
            step.values = np.where(np.isnan(step.last_result), own, step.last_result).astype(int)
        elif (step.messages == step.values).all():
            step.halt()
            return
        else:
            # If all changed at once, two neighbours could swap their labels for ever.
            changes = np.random.default_rng([self.seed, step.number]).random(graph.size) < 0.5
            step.values = np.where(changes, step.messages, step.values)
        voting = (graph.sources != graph.targets) & (graph.weights > 0)
        step.send(step.values, direction="both", edges=voting)


class ConnectedLabels(ConnectedComponents):
    """Splits a label whose vertices are not connected, as after the deletion of edges."""

    def edges(self, step: Superstep) -> Array:
        labels = step.values.astype(np.int32)
        alike: Array = labels[step.graph.sources] == labels[step.graph.targets]
        return alike & (step.graph.weights > 0)

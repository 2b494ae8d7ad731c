"""Connected components, by spreading the least vertex number."""

from dataclasses import dataclass

import numpy as np

from noria.graphs.compact import Array
from noria.graphs.programs import Superstep, VertexProgram


@dataclass
class ConnectedComponents(VertexProgram):
    """Gives each vertex the least id that it is connected to, whichever way the edges point.

    Labels form trees, which are hooked together and flattened as in Shiloach and Vishkin's
    algorithm. So a long path takes a few dozen supersteps, not one for each of its vertices.
    """

    combiner = "min"
    value_type = "vertex"
    max_supersteps = None

    def edges(self, step: Superstep) -> Array | None:
        """A mask of the edges that connect, or None for all. It is asked for once, at the start."""
        return None

    def compute(self, step: Superstep) -> None:
        if step.number == 0:
            step.aggregated["edges"] = self.edges(step)
            labels, changed = np.arange(step.graph.size), step.active
        else:
            labels = np.minimum(step.values, step.messages)
            while ((shortcuts := labels[labels]) != labels).any():
                labels = shortcuts
            changed = labels < step.values
            step.send_to(step.values[changed], labels[changed])
        step.values = labels
        step.send(labels, where=changed, direction="both", edges=step.aggregated["edges"])
        step.vote_to_halt()

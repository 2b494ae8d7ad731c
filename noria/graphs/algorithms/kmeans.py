"""k-means, by Lloyd's algorithm. Vertices choose their clusters, and the master moves centers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from noria.errors.graphs import NULL_IN_GRAPH, TOO_FEW_POINTS
from noria.graphs.compact import CHUNK, Array
from noria.graphs.programs import Superstep, VertexProgram


@dataclass
class KMeans(VertexProgram):
    """Gives each vertex the number of its cluster, from 0. Its `columns` are its coordinates."""

    k: int
    columns: Sequence[str]
    centers: Sequence[Sequence[float]] | None = None
    """Where to start. By default, the last result's means, or else points chosen by k-means++."""
    seed: int = 0
    max_supersteps: int | None = 1000

    value_type = "integer"
    reads_edges = False

    def __post_init__(self) -> None:
        if self.k < 1 or self.seed < 0:
            raise ValueError("k must be at least 1, and seed must not be negative")
        if isinstance(self.columns, str) or not self.columns:
            raise ValueError("columns must be a list with at least one column")
        if self.centers is not None and list(map(len, self.centers)) != (
            [len(self.columns)] * min(self.k, len(self.centers) + 1)
        ):
            raise ValueError(f"centers must be {self.k} lists of {len(self.columns)} numbers")

    def compute(self, step: Superstep) -> None:
        points = step.graph.features
        if step.number == 0:
            self._check(step)
            step.aggregated["centers"] = self._first_centers(points, step.last_result)
        clusters = _nearest(points, step.aggregated["centers"])
        step.aggregate("moved", step.number == 0 or clusters != step.values)
        step.aggregate("sums", points, by=clusters)
        step.aggregate("sizes", np.ones(len(points)), by=clusters)
        step.values = clusters

    def master(self, step: Superstep) -> None:
        totals = step.aggregated
        filled = np.flatnonzero(totals["sizes"])  # an empty cluster keeps its center
        totals["centers"][filled] = totals["sums"][filled] / totals["sizes"][filled, None]
        if not totals["moved"]:
            step.halt()

    def _check(self, step: Superstep) -> None:
        if step.graph.size < self.k:
            raise TOO_FEW_POINTS(self.k, step.graph.size)
        for vertex, column in np.argwhere(np.isnan(step.graph.features))[:1]:
            raise NULL_IN_GRAPH(self.columns[column], f"vertex {step.graph.ids.item(vertex)!r}")

    def _first_centers(self, points: Array, last: Array) -> Array:
        if self.centers is not None:
            return np.array(self.centers, np.float64)
        if np.array_equal(np.unique(last[~np.isnan(last)]), np.arange(self.k)):
            return np.array([points[last == cluster].mean(0) for cluster in range(self.k)])
        random, distances = np.random.default_rng(self.seed), np.full(len(points), np.inf)
        chosen = [random.choice(len(points))]
        while len(chosen) < self.k:
            to_newest = cdist(points, points[chosen[-1:]], "sqeuclidean")[:, 0]
            total = np.minimum(distances, to_newest, out=distances).sum()
            chosen.append(random.choice(len(points), p=distances / total if total else None))
        return points[chosen]


def _nearest(points: Array, centers: Array) -> Array:
    parts = np.array_split(points, len(points) * len(centers) // CHUNK + 1)
    return np.concatenate([cdist(part, centers, "sqeuclidean").argmin(1) for part in parts])

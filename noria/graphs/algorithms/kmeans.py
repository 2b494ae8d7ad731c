"""k-means, by Lloyd's algorithm. Vertices choose their clusters, and the master moves centers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from noria.errors.graphs import NULL_IN_GRAPH, TOO_FEW_POINTS
from noria.graphs.compact import CHUNK, Array, chunks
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
            raise ValueError("points need a list of one or more columns of coordinates")
        if self.centers is not None and (
            len(self.centers) != self.k or set(map(len, self.centers)) != {len(self.columns)}
        ):
            raise ValueError(f"centers must be {self.k} lists of {len(self.columns)} numbers")

    def compute(self, step: Superstep) -> None:
        points = step.graph.features
        if step.number == 0:
            self._check(step)
            step.aggregated["centers"] = self._first_centers(step)
        clusters = _nearest(step, step.aggregated["centers"])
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

    def _first_centers(self, step: Superstep) -> Array:
        points, last = step.graph.features, step.last_result
        if self.centers is not None:
            return np.array(self.centers, np.float64)
        if np.array_equal(np.unique(last[~np.isnan(last)]), np.arange(self.k)):
            known = ~np.isnan(last)
            clusters, sums = last[known].astype(int), np.zeros((self.k, len(self.columns)))
            np.add.at(sums, clusters, points[known])
            return sums / np.bincount(clusters)[:, None]
        random, distances = np.random.default_rng(self.seed), np.full(len(points), np.inf)
        chosen = [random.choice(len(points))]
        while len(chosen) < self.k:
            to_newest = cdist(points, points[chosen[-1:]], "sqeuclidean")[:, 0]
            total = np.minimum(distances, to_newest, out=distances).sum()
            chosen.append(random.choice(len(points), p=distances / total if total else None))
            step.tick()
        return points[chosen]


def _nearest(step: Superstep, centers: Array) -> Array:
    clusters = np.empty(step.graph.size, np.int64)
    for chunk in chunks(len(clusters), CHUNK // len(centers) + 1):
        clusters[chunk] = cdist(step.graph.features[chunk], centers, "sqeuclidean").argmin(1)
        step.tick()
    return clusters

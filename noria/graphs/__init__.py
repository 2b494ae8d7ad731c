"""Vertex programs over arrays, and five algorithms that are written as such programs.

Nothing here knows of tables: `noria.engine.graphs` reads the arrays and writes the result.
"""

from noria.errors.graphs import NEEDS_EXTRA

try:
    import numpy  # noqa: F401
    import scipy  # noqa: F401
except ImportError as error:
    raise ImportError(NEEDS_EXTRA.text) from error

from noria.graphs.algorithms.connected_components import ConnectedComponents
from noria.graphs.algorithms.kmeans import KMeans
from noria.graphs.algorithms.label_propagation import LabelPropagation
from noria.graphs.algorithms.pagerank import PageRank
from noria.graphs.algorithms.shortest_paths import ShortestPaths
from noria.graphs.compact import CompactGraph
from noria.graphs.programs import Stages, Superstep, VertexProgram

__all__ = [
    "CompactGraph",
    "ConnectedComponents",
    "KMeans",
    "LabelPropagation",
    "PageRank",
    "ShortestPaths",
    "Stages",
    "Superstep",
    "VertexProgram",
]

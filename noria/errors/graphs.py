"""Errors of graph algorithms. MySQL has none of its own, so each takes the nearest number."""

from noria.errors import ErrorKind

WRONG_SHAPE = ErrorKind(1210, "HY000", "Incorrect query of {}: {}")
WRONG_RESULT_TABLE = ErrorKind(
    1210, "HY000", "Table '{}' cannot hold the result, whose definition is ({})"
)
NOT_A_VERTEX = ErrorKind(1210, "HY000", "{!r} is not a vertex of the graph")
TOO_FEW_POINTS = ErrorKind(1210, "HY000", "Cannot make {} clusters of {} points")
REPEATED_VERTEX = ErrorKind(1062, "23000", "Vertex {!r} has more than one row")
NULL_IN_GRAPH = ErrorKind(1138, "22004", "Invalid use of NULL value: {} is NULL in {}")
NEGATIVE_WEIGHT = ErrorKind(1264, "22003", "The edge from {!r} to {!r} has a negative weight, {}")
NUMBER_TOO_LARGE = ErrorKind(1264, "22003", "A weight or a coordinate is out of range: {} > {}")
MIXED_SIGNS = ErrorKind(1264, "22003", "Some vertex ids are negative, and others BIGINT UNSIGNED")
NOT_CONVERGED = ErrorKind(
    3636, "HY000", "{} did not converge in {} supersteps. Try increasing max_supersteps."
)
NEEDS_EXTRA = ErrorKind(
    1289,
    "HY000",
    "Graph algorithms need NumPy and SciPy. In a clone of Noria, run: pip install '.[graph]'",
)

"""One run of a vertex program: read a snapshot into arrays, compute, and write the result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np

from noria.engine.admin.time_travel import read_as_of
from noria.engine.graphs.result_tables import ResultTable
from noria.engine.results import ResultSet
from noria.engine.state import SessionState
from noria.errors.graphs import WRONG_SHAPE
from noria.graphs import programs
from noria.graphs.building import GraphBuilder
from noria.graphs.numbering import StringCodes
from noria.sql.names import TableName
from noria.sql.statements import ResultColumn, Select
from noria.values.coercion.domains import canonical, comparison_type
from noria.values.types import BIGINT, DOUBLE, UNSIGNED_BIGINT, Kind, Row, SqlType

_BATCH = 1024
_IDS = Kind.INTEGER, Kind.TEXT, Kind.BINARY, Kind.NULL
_NUMBERS = Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE, Kind.NULL


class GraphJob:
    """Call `read`, `compute`, and then `write` or `rows`. Only `compute` may leave the engine.

    A query of edges gives a source, a target and perhaps a weight. A query of vertices gives an
    id, and then the program's columns.
    """

    def __init__(
        self,
        session: SessionState,
        program: programs.VertexProgram,
        edges: Sequence[str],
        vertices: Sequence[str],
        into: TableName | None,
    ) -> None:
        self._session, self._program, self._into = session, program, into
        self._edges, self._vertices = edges if program.reads_edges else (), vertices
        self.edge_count = self.vertex_count = self.supersteps = 0

    def read(self) -> None:
        session, program = self._session, self._program
        id_type = self._checked_id_type()
        value_type = {"float": DOUBLE, "integer": BIGINT, "vertex": id_type}[program.value_type]
        self._table = self._into and ResultTable(session, self._into, id_type, value_type)
        strings = None if id_type.kind is Kind.INTEGER else StringCodes(canonical(id_type))
        self._builder = builder = GraphBuilder(strings, id_type.unsigned, len(program.columns))
        with _one_snapshot(session):
            for batch in self._batches(self._vertices, "vertices"):
                builder.add_vertices(batch)
            for batch in self._batches(self._edges, "edges"):
                builder.add_edges(batch)
                self.edge_count += len(batch)
            if self._table is not None and self._table.exists:
                for batch in self._batches([self._table.query], "rows of the last result"):
                    builder.add_last_result(batch, program.value_type == "vertex")
        builder.sort_strings(session.tick)

    def compute(self, memory: int, tick: Callable[[], None] = lambda: None) -> None:
        def report(superstep: int) -> None:
            self.supersteps = superstep + 1
            tick()

        graph, last_result = self._builder.build()
        del self._builder
        self._ids, self.vertex_count = graph.ids, graph.size
        self._values = programs.run(self._program, graph, last_result, memory, report)

    def rows(self) -> Iterator[Row]:
        """Each id with its value, in order. A vertex whose value is not finite has no row."""
        for start in range(0, len(self._ids), _BATCH):
            ids, values = self._ids[start : start + _BATCH], self._values[start : start + _BATCH]
            kept = np.isfinite(values)
            shown = self._ids[values] if self._program.value_type == "vertex" else values
            yield from zip(ids[kept].tolist(), shown[kept].tolist(), strict=True)

    def write(self) -> int:
        """Returns how many rows it wrote or deleted."""
        assert self._table is not None
        self._session.frame.state = "writing the result"
        return self._table.replace_rows(self.rows)

    def _batches(self, queries: Sequence[str], subject: str) -> Iterator[list[Row]]:
        count = 0
        for query in queries:
            result = self._session.query(query)
            assert isinstance(result, ResultSet)
            rows = iter(result.rows)
            while batch := list(islice(rows, _BATCH)):
                yield batch
                count += len(batch)
                self._session.frame.state = f"read {count} {subject}"
                self._session.tick()

    def _checked_id_type(self) -> SqlType:
        """Check each query's columns, and find the type that holds all their ids."""
        ids: list[SqlType] = []
        for query in self._vertices:
            columns = columns_of(self._session, query, "vertices")
            if len(columns) != (wanted := 1 + len(self._program.columns)):
                raise WRONG_SHAPE("vertices", f"it gives {len(columns)} columns, not {wanted}")
            ids += _id_types(columns, 1, "vertices")
        for query in self._edges:
            columns = columns_of(self._session, query, "edges")
            if len(columns) not in (2, 3):
                raise WRONG_SHAPE(
                    "edges",
                    "it must give a source, a target and perhaps a weight, "
                    f"not {len(columns)} column{'s' * (len(columns) > 1)}",
                )
            ids += _id_types(columns, 2, "edges")
        if len({type.kind for type in ids}) > 1:
            names = " and ".join(sorted({type.name for type in ids}))
            raise WRONG_SHAPE("edges", f"its vertex ids are of different types, {names}")
        if ids and ids[0].kind is not Kind.INTEGER:
            return replace(ids[0], collation=comparison_type(ids).collation)
        is_unsigned = any(type.unsigned and type.name == "bigint" for type in ids)
        return UNSIGNED_BIGINT if is_unsigned else BIGINT


def columns_of(session: SessionState, query: str, subject: str) -> tuple[ResultColumn, ...]:
    select = session.bind(query).statement
    if not isinstance(select, Select) or select.into or select.locking is not None:
        raise WRONG_SHAPE(subject, "it must be a SELECT, with no INTO and no locking clause")
    return select.columns


def _id_types(columns: Sequence[ResultColumn], count: int, subject: str) -> list[SqlType]:
    """The first columns must be ids, and the others numbers."""
    for place, column in enumerate(columns):
        if column.type.kind not in (_IDS if place < count else _NUMBERS):
            wanted = "an integer or a string" if place < count else "a number"
            raise WRONG_SHAPE(subject, f"'{column.name}' must be {wanted}, not {column.type.name}")
    return [column.type for column in columns[:count] if column.type.kind is not Kind.NULL]


@contextmanager
def _one_snapshot(session: SessionState) -> Iterator[None]:
    """All the queries see one commit, whatever the isolation level, under any own writes."""
    if session.as_of is not None:
        yield
        return
    read_as_of(session, session.transaction.read_point())
    try:
        yield
    finally:
        read_as_of(session, None)

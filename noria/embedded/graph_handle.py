"""A graph over tables and queries. Each read is one SELECT, cached as any other is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

from noria.embedded.columns import Row
from noria.embedded.exceptions import translated
from noria.embedded.graph_sources import (
    Edges,
    EdgeSources,
    SourceUnion,
    VertexSources,
    VertexVersion,
    Vertices,
    table_name,
)
from noria.embedded.runner import SqlRunner, atomic
from noria.embedded.sizes import parse_size
from noria.engine.scheduling import Replan
from noria.errors import UNKNOWN_COLUMN, SqlError
from noria.errors.graphs import NULL_IN_GRAPH
from noria.sql.names import quote_name
from noria.values.keys import canonical

if TYPE_CHECKING:
    from networkx import MultiDiGraph

    from noria.graphs import VertexProgram

T = TypeVar("T")

_ENDS = {
    "out": [("source", "target")],
    "in": [("target", "source")],
    "both": [("source", "target"), ("target", "source")],
}


class ReadOptions(TypedDict, total=False):
    """What each read takes. `where` and `order_by` are SQL, with a `?` for each parameter."""

    columns: Sequence[str]
    where: str
    parameters: Sequence[Any]
    order_by: str
    limit: int


class GraphHandle:
    def __init__(self, db: SqlRunner, edges: EdgeSources, vertices: VertexSources) -> None:
        self._db, self._owns_connection = db, False
        self._edges = SourceUnion(db, edges, Edges)
        self._vertices = SourceUnion(db, vertices, Vertices)
        self._view = lru_cache(maxsize=256)(partial(db.view, named_rows=True))
        if self._vertices.sources:
            self._vertex_sql = self._vertices.select()
        else:
            ends = " UNION ALL ".join(self._edges.select([end]) for end in ("source", "target"))
            self._vertex_sql = f"SELECT DISTINCT source AS id FROM ({ends}) AS ends"
        self._edge_sql = lru_cache(maxsize=1)(self._edges.select)

    def vertex(self, id: Any, *, columns: Sequence[str] = ()) -> Row | None:
        found = self._select(self._vertex_sql, "id = ?", (id,), {"columns": columns})
        return found[0] if found else None

    def vertices(self, **selection: Unpack[ReadOptions]) -> Sequence[Row]:
        return self._select(self._vertex_sql, "", (), selection)

    def edges(self, **selection: Unpack[ReadOptions]) -> Sequence[Row]:
        return self._select(self._edge_sql(), "", (), selection)

    def out_edges(self, id: Any, **selection: Unpack[ReadOptions]) -> Sequence[Row]:
        return self._select(self._edge_sql(), "source = ?", (id,), selection)

    def in_edges(self, id: Any, **selection: Unpack[ReadOptions]) -> Sequence[Row]:
        return self._select(self._edge_sql(), "target = ?", (id,), selection)

    def neighbors(
        self,
        id: Any,
        hops: int = 1,
        *,
        direction: str = "out",
        edge_where: str = "",
        edge_parameters: Sequence[Any] = (),
        **selection: Unpack[ReadOptions],
    ) -> Sequence[Row]:
        """The other vertices within so many edges, nearest first, each with its `hops`."""
        if direction not in _ENDS:
            raise ValueError(f"direction must be one of {', '.join(_ENDS)}, not {direction!r}")
        if hops < 1:
            raise ValueError("hops must be at least 1")
        followed = f"({self._edge_sql()}) AS edges {_where(edge_where)}"
        steps = [f"SELECT {a} AS near, {b} AS far FROM {followed}" for a, b in _ENDS[direction]]
        others = [f", vertices.{quote_name(name)}" for name in self._vertices.names[1:]]
        sql = f"""WITH RECURSIVE steps AS ({" UNION ALL ".join(steps)}),
            reached (id, hops) AS (
                SELECT far, 1 FROM steps WHERE near = ?
                UNION SELECT far, hops + 1 FROM reached JOIN steps ON near = id WHERE hops < ?)
            SELECT nearest.id, nearest.hops{"".join(others)}
            FROM (SELECT id, MIN(hops) AS hops FROM reached GROUP BY id) AS nearest"""
        if others:
            sql += f" LEFT JOIN ({self._vertex_sql}) AS vertices USING (id)"
        selection.setdefault("order_by", "hops, id")
        arguments = (*tuple(edge_parameters) * len(steps), id, hops, id)
        return self._select(sql, "id <> ?", arguments, selection)

    def upsert_vertex(self, id: Any, /, *, into: str | None = None, **columns: Any) -> None:
        self._vertices.table(into).upsert({"id": id}, columns)

    def upsert_edge(
        self, source: Any, target: Any, /, *, into: str | None = None, **columns: Any
    ) -> None:
        self._edges.table(into).upsert({"source": source, "target": target}, columns)

    def delete_edge(self, source: Any, target: Any) -> int:
        """Delete every edge from the one to the other that is in a table, and count them."""
        with atomic(self._db):
            return sum(each.delete(source=source, target=target) for each in self._edges.tables())

    def delete_vertex(self, id: Any) -> int:
        """Delete the vertex, with those of its edges that are in tables, and count the rows."""
        vertices = self._vertices.tables() if self._vertices.sources else []
        edges = [e for e in self._edges.sources if e.table] if vertices else self._edges.tables()
        with atomic(self._db):
            count = sum(each.delete(source=id) + each.delete(target=id) for each in edges)
            return count + sum(each.delete(id=id) for each in vertices)

    def at(self, commit: int | datetime) -> GraphHandle:
        """The graph as of a commit or a time. It keeps the change log until it is closed."""
        db, link = self._db.new_connection(), self._db._link
        try:
            db._link.call(db._link.session.change_settings, link.session.settings)
            past = GraphHandle(db, self._edges.given, self._vertices.given)
            db.execute("SET noria_as_of = ?", (commit,))
        except BaseException:
            db.close()
            raise
        past._owns_connection = True
        link.dependents.add(db)
        return past

    def versions(self, id: Any) -> list[VertexVersion]:
        """What each commit in the change log made of the vertex's row, oldest first."""
        found = [each for source in self._vertices.tables() for each in source.versions(id)]
        return sorted(found, key=lambda version: version.commit)

    def to_networkx(self) -> MultiDiGraph[Any]:
        """One snapshot, with each other column as an attribute."""
        from networkx import MultiDiGraph

        graph: MultiDiGraph[Any] = MultiDiGraph()
        sources = self._vertices.sources + self._edges.sources
        key = canonical(sources[0].columns[sources[0].key[0]].type) or (lambda id: id)
        spellings: dict[Any, Any] = {}

        def node(id: Any) -> Any:
            """Ids that the collation makes equal are one node."""
            if id is None:
                raise translated(NULL_IN_GRAPH("an id", "the graph"))
            return spellings.setdefault(key(id), id)

        def rows(union: SourceUnion) -> Iterable[Any]:
            return self._db.execute(union.select()) if union.sources else ()

        vertex_names, edge_names = self._vertices.names[1:], self._edges.names[2:]
        with self._db.transaction():
            graph.add_nodes_from(
                (node(id), dict(zip(vertex_names, rest, strict=True)))
                for id, *rest in rows(self._vertices)
            )
            graph.add_edges_from(
                (node(source), node(target), dict(zip(edge_names, rest, strict=True)))
                for source, target, *rest in rows(self._edges)
            )
        return graph

    def run(
        self, program: VertexProgram, *, into: str | None = None, memory: int | str | None = None
    ) -> dict[Any, Any]:
        """Run a vertex program on one snapshot, and give each id's value.

        With `into`, that table takes the result too. `memory` bounds a superstep's messages.
        """
        # These need NumPy and SciPy, which the first one checks for.
        from noria.graphs.programs import MESSAGE_MEMORY, check_program  # noqa: I001
        from noria.engine.graphs.jobs import GraphJob

        check_program(program)
        limit = MESSAGE_MEMORY if memory is None else parse_size(str(memory))
        for name in program.columns:
            if name.lower() not in map(str.lower, self._vertices.names):
                raise translated(UNKNOWN_COLUMN(name, "the graph's vertices"))
        job = GraphJob(
            self._db._link.session,
            program,
            [source.select(["source", "target", "weight"]) for source in self._edges.sources],
            [source.select(["id", *program.columns]) for source in self._vertices.sources],
            None if into is None else table_name(self._db, into),
        )
        self._as_statement(program, job.read)
        try:
            job.compute(limit)
        except SqlError as error:
            raise translated(error) from None
        if into is not None:
            self._as_statement(program, job.write)
        return dict(job.rows())

    def close(self) -> None:
        """Only a graph that `at` gave has anything to release."""
        if self._owns_connection:
            self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _select(
        self, rows: str, key: str, arguments: tuple[Any, ...], selection: ReadOptions
    ) -> Sequence[Row]:
        for name in selection.keys() - ReadOptions.__optional_keys__:
            raise TypeError(f"Unexpected keyword argument {name!r}")
        if isinstance(columns := selection.get("columns") or (), str):
            raise TypeError("columns must be a list of names, not one string")
        sql = f"SELECT {', '.join(map(quote_name, columns)) or '*'} FROM ({rows}) AS graph"
        sql += _where(key, selection.get("where", ""))
        arguments += tuple(selection.get("parameters") or ())
        if order_by := selection.get("order_by"):
            sql += f" ORDER BY {order_by}\n"
        if (limit := selection.get("limit")) is not None:
            sql, arguments = f"{sql} LIMIT ?", (*arguments, limit)
        return self._view(sql)(*arguments)

    def _as_statement(self, program: VertexProgram, step: Callable[[], T]) -> T:
        """So that SHOW PROCESSLIST lists the step, and KILL and `interrupt` stop it."""
        session = self._db._link.session

        def run() -> T:
            frame = session.begin_statement(f"graph.run({type(program).__name__})".encode())
            try:
                while True:
                    with suppress(Replan):
                        return step()
            finally:
                session.end_statement(frame)

        return self._db._link.call(run)


def _where(*conditions: str) -> str:
    # The line break ends any comment that a condition ends with.
    given = " AND ".join(f"({condition}\n)" for condition in conditions if condition)
    return given and f" WHERE {given}"

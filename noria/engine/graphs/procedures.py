"""`CALL noria.pagerank(...)` and its siblings. Only the built-in programs can be named."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from functools import partial
from importlib import import_module
from threading import Event
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

from noria.engine.programs.built_in import built_in_procedure
from noria.engine.results import Done
from noria.engine.state import SessionState
from noria.errors import INTERRUPTED, WRONG_ARGUMENTS
from noria.errors.graphs import NEEDS_EXTRA
from noria.sql.names import TableName
from noria.values.types import Value

if TYPE_CHECKING:
    from noria.graphs import VertexProgram

T = TypeVar("T")

_FIRST_LOOK, _LONGEST_LOOK = 0.001, 0.02
_SWITCH_SECONDS = 0.0002
"""A read takes the GIL several times. At Python's usual 5 ms each, reads would queue up."""


class Algorithm(NamedTuple):
    program: str
    """Its class in `noria.graphs`."""
    required: tuple[str, ...] = ()
    """The class's fields that are arguments, after the query and the table."""


ALGORITHMS = {
    "pagerank": Algorithm("PageRank"),
    "label_propagation": Algorithm("LabelPropagation"),
    "connected_components": Algorithm("ConnectedComponents"),
    "shortest_paths": Algorithm("ShortestPaths", ("source",)),
    "kmeans": Algorithm("KMeans", ("k",)),
}


def call_algorithm(name: str, session: SessionState, arguments: Sequence[Value]) -> Done:
    """The arguments are a query, a table, the required ones, and perhaps options in JSON."""
    algorithm, count = ALGORITHMS[name], 2 + len(ALGORITHMS[name].required)
    if len(arguments) not in (count, count + 1) or not all(
        isinstance(text, str) for text in (*arguments[:2], *arguments[count:])
    ):
        wanted = ", ".join(["'query'", "'table'", *algorithm.required])
        raise WRONG_ARGUMENTS(f"noria.{name}: it takes ({wanted} [, 'options in JSON'])")
    try:
        graphs = _in_thread(session, lambda _: import_module("noria.graphs"))
    except ImportError:
        raise NEEDS_EXTRA() from None
    from noria.engine.graphs.jobs import GraphJob, columns_of
    from noria.graphs.programs import MESSAGE_MEMORY

    query, table = arguments[:2]
    frame = session.frame
    frame.locals = None  # as for PREPARE, a calling procedure's variables must not hide columns
    kind = getattr(graphs, algorithm.program)
    fixed = dict(zip(algorithm.required, arguments[2:], strict=False))
    if not kind.reads_edges:
        fixed["columns"] = [column.name for column in columns_of(session, query, "points")[1:]]
    try:
        program, vertices = _configured(kind, fixed, "".join(arguments[count:]) or "{}")
    except (ValueError, msgspec.MsgspecError) as error:
        raise WRONG_ARGUMENTS(f"noria.{name}: {error}") from None
    job = GraphJob(
        session,
        program,
        [query],
        vertices if kind.reads_edges else [query],
        TableName.from_text(table),
    )
    job.read()

    def compute(obey_kill: Callable[[], None]) -> None:
        def tick() -> None:
            frame.state = f"superstep {job.supersteps}"
            obey_kill()

        job.compute(MESSAGE_MEMORY, tick)

    frame.state = "numbering the vertices"
    _in_thread(session, compute)
    info = f"Vertices: {job.vertex_count}  Edges: {job.edge_count}  Supersteps: {job.supersteps}"
    return Done(job.write(), info=info)


def _configured(kind: Any, fixed: dict[str, Any], text: str) -> tuple[VertexProgram, list[str]]:
    """The program, and any query of vertices, that the options ask for."""
    from noria.graphs.programs import check_program

    options = msgspec.json.decode(text, type=dict[str, Any])
    known = [field.name for field in fields(kind) if field.name not in fixed]
    known += ["vertices"] * kind.reads_edges
    for option in options:
        if option not in known:
            raise ValueError(f"there is no option {option!r}, only {', '.join(known)}")
    vertices = [msgspec.convert(options.pop("vertices"), str)] if "vertices" in options else []
    # Not strictly, since some drivers send every parameter as text.
    program = msgspec.convert(options | fixed, kind, strict=False)
    check_program(program)
    return program, vertices


def _in_thread(session: SessionState, work: Callable[[Callable[[], None]], T]) -> T:
    """NumPy's calls cannot pause, but they release the GIL, so other sessions run beside them.

    The work is given a function to call often, which raises once the statement has ended.
    """
    ended = Event()

    def obey_kill() -> None:
        if ended.is_set():
            raise INTERRUPTED()

    thread, usual_switch = ThreadPoolExecutor(1, "noria-graph"), sys.getswitchinterval()
    is_first = usual_switch > 2 * _SWITCH_SECONDS  # of calls that overlap, only it restores
    try:
        sys.setswitchinterval(min(usual_switch, _SWITCH_SECONDS))
        future, seconds = thread.submit(partial(work, obey_kill)), _FIRST_LOOK
        while not future.done():
            session.sleep(seconds)
            seconds = min(2 * seconds, _LONGEST_LOOK)
        return future.result()
    finally:
        ended.set()
        thread.shutdown(wait=False)
        if is_first:
            sys.setswitchinterval(usual_switch)


for _name in ALGORITHMS:
    built_in_procedure("noria", _name)(partial(call_algorithm, _name))

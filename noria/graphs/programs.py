"""Vertex programs, run in bulk-synchronous supersteps as in Pregel.

Pregel calls `compute` once for each vertex. Here one call computes them all, on NumPy arrays.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from noria.errors.graphs import NOT_CONVERGED
from noria.graphs.compact import Array, CompactGraph
from noria.graphs.messages import (
    REDUCTIONS,
    Combiner,
    DirectMessages,
    EdgeMessages,
    Reduction,
    Sent,
    Weigh,
    deliver,
    neutral,
    reduce_at,
)

Direction: TypeAlias = Literal["out", "in", "both"]
ValueType: TypeAlias = Literal["float", "integer", "vertex"]

MESSAGE_MEMORY = 32 << 20


class VertexProgram:
    """Subclass it, write `compute`, and set those of the attributes that differ."""

    combiner: Combiner = "sum"
    value_type: ValueType = "float"
    """Of the result. A "vertex" is a vertex's number, for which the result has its id."""
    max_supersteps: int | None = 1000
    columns: Sequence[str] = ()
    """The numeric columns of the vertices that `graph.features` is to hold."""
    reads_edges = True

    def compute(self, step: Superstep) -> None:
        """Read `step.messages`, change `step.values`, and send."""
        raise NotImplementedError(f"{type(self).__name__} has no compute method")

    def master(self, step: Superstep) -> None:
        """Runs after each superstep. It may read and change `step.aggregated`, or halt."""


class Stages(VertexProgram):
    """Programs that run one after another, each from the values that the one before left."""

    def __init__(self, first: VertexProgram, *others: VertexProgram) -> None:
        self.stages: list[VertexProgram] = [
            stage for each in (first, *others) for stage in _stages_of(each)
        ]
        self.value_type = self.stages[-1].value_type
        self.reads_edges = any(stage.reads_edges for stage in self.stages)
        wanted = {tuple(stage.columns) for stage in self.stages if stage.columns}
        if len(wanted) > 1:
            raise ValueError("The stages that read columns must all name the same ones")
        self.columns = next(iter(wanted), ())


class Superstep:
    """What a program sees. Each array has an item for each vertex."""

    def __init__(
        self, graph: CompactGraph, values: Array, last_result: Array, report: Callable[[int], None]
    ) -> None:
        self.graph, self.values, self._report = graph, values, report
        self.last_result = last_result
        """The values in the table that the result will replace, and NaN where it has none."""
        self.number = 0
        self.messages: Array = np.zeros(graph.size)
        self.received: Array = np.zeros(graph.size, np.bool_)
        self.active: Array = np.ones(graph.size, np.bool_)
        """The vertices that have not voted to halt, or that a message has woken since."""
        self.aggregated: dict[str, Any] = {}
        self._aggregating: dict[str, Any] = {}
        self._sent: list[Sent] = []
        self._votes: Array = np.zeros(graph.size, np.bool_)
        self._halted = False

    def send(
        self,
        values: ArrayLike,
        *,
        where: ArrayLike | None = None,
        direction: Direction = "out",
        weigh: Weigh | None = None,
        edges: ArrayLike | None = None,
    ) -> None:
        """Each vertex of the mask `where`, or each active one, sends its value along its edges.

        With `weigh`, the message is `weigh(value, weight)`. `edges` masks the edges to use.
        """
        check_choice("direction", direction, get_args(Direction))
        graph = self.graph
        values = _one_each(values, graph.size, "values")
        senders = _mask(self.active if where is None else where, graph.size, "where")
        used = None if edges is None else _mask(edges, len(graph.weights), "edges")
        forwards = graph.source_ends, graph.target_ends
        for way, ends in ("out", forwards), ("in", forwards[::-1]):
            if direction in (way, "both"):
                self._sent.append(EdgeMessages(graph, *ends, values, senders, used, weigh))

    def send_to(self, vertices: ArrayLike, values: ArrayLike) -> None:
        """Send each value to the vertex whose number is beside it."""
        numbers = np.array(vertices, np.int64, ndmin=1)
        if ((numbers < 0) | (numbers >= self.graph.size)).any():
            raise ValueError(f"Vertices are numbered from 0 to {self.graph.size - 1}")
        messages = _one_each(values, len(numbers), "values")
        self._sent.append(DirectMessages(self.graph, numbers, messages))

    def aggregate(
        self, name: str, values: ArrayLike, combiner: Reduction = "sum", by: Array | None = None
    ) -> None:
        """Reduce the values to one, for the master and the next superstep.

        With `by`, which gives each value's group as a number, reduce them to one for each group.
        """
        check_choice("combiner", combiner, tuple(REDUCTIONS))
        if name in self._aggregating:
            raise ValueError(f"{name!r} has been aggregated in this superstep already")
        items = np.atleast_1d(values)
        totals = neutral(combiner, 1 if by is None else by.max(initial=-1) + 1, items)
        if by is None:
            reduce = REDUCTIONS[combiner].reduce
            self._aggregating[name] = reduce(items, 0, totals.dtype) if len(items) else totals[0]
        else:
            reduce_at(combiner, totals, by, items)
            self._aggregating[name] = totals

    def vote_to_halt(self, where: ArrayLike = True) -> None:
        """These vertices are inactive from the next superstep, until a message comes for them."""
        self._votes |= np.asarray(where, np.bool_)

    def halt(self) -> None:
        """End the program after this superstep, whatever the vertices have voted."""
        self._halted = True

    def tick(self) -> None:
        """In a procedure, KILL takes effect here. Call it in any long loop."""
        self._report(self.number)

    def _run(self, program: VertexProgram, memory: int) -> None:
        for self.number in count():
            sent, self._sent = self._sent, []
            self.messages, self.received = deliver(
                sent, program.combiner, self.values, memory, self.tick
            )
            self.active = (self.active & ~self._votes) | self.received
            self._votes[:] = False
            if not self.active.any():
                return
            if self.number == program.max_supersteps:
                raise NOT_CONVERGED(type(program).__name__, self.number)
            self.tick()
            program.compute(self)
            self.values = _one_each(self.values, self.graph.size, "step.values", copy=None)
            self.aggregated, self._aggregating = self.aggregated | self._aggregating, {}
            program.master(self)
            if self._halted:
                return


def run(
    program: VertexProgram,
    graph: CompactGraph,
    last_result: Array | None = None,
    memory: int = MESSAGE_MEMORY,
    report: Callable[[int], None] = lambda superstep: None,
) -> Array:
    """Each vertex's final value. `report` is called often, and may raise to stop the run."""
    if last_result is None:
        last_result = np.broadcast_to(np.nan, graph.size)
    stages = _stages_of(program)
    values: Array = np.zeros(graph.size, _dtype(stages[0]))
    for stage in stages:
        step = Superstep(graph, values, last_result, report)
        step._run(stage, memory)
        values = step.values
    if values.ndim != 1:
        raise ValueError("A program must end with one number for each vertex")
    if program.value_type == "vertex" and ((values < 0) | (values >= graph.size)).any():
        raise ValueError("The value_type is 'vertex', but a value is not a vertex's number")
    return values.astype(_dtype(program), casting="same_kind" if graph.size else "unsafe")


def check_program(program: object) -> None:
    if not isinstance(program, VertexProgram):
        raise TypeError(f"Expected an instance of a VertexProgram, not {program!r}")
    for stage in _stages_of(program):
        check_choice("combiner", stage.combiner, (*REDUCTIONS, "mode"))
        check_choice("value_type", stage.value_type, get_args(ValueType))
        if stage.max_supersteps is not None and stage.max_supersteps < 1:
            raise ValueError("max_supersteps must be at least 1")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def _stages_of(program: VertexProgram) -> list[VertexProgram]:
    return program.stages if isinstance(program, Stages) else [program]


def _dtype(program: VertexProgram) -> type:
    return np.float64 if program.value_type == "float" else np.int64


def _one_each(values: ArrayLike, size: int, name: str, copy: bool | None = True) -> Array:
    """By default a copy, since the program may change its array before the messages are made."""
    array = np.array(values, copy=copy)
    if array.ndim and len(array) != size:
        raise ValueError(f"{name} must have {size} items, not {len(array)}")
    return array if array.ndim else np.full(size, array)


def _mask(values: ArrayLike, size: int, name: str) -> Array | None:
    mask = _one_each(values, size, name)
    if mask.dtype.kind != "b":
        raise ValueError(f"{name} must be an array of booleans, not of {mask.dtype}")
    return None if mask.all() else mask

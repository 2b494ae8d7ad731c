"""Delivers a superstep's messages, combined into one for each vertex.

A send only notes what to send. The messages are made here, a part at a time, so that those in
memory stay under a limit however many edges there are.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import coo_array

from noria.graphs.compact import Array, CompactGraph, Ends, chunks

Reduction: TypeAlias = Literal["sum", "min", "max"]
Combiner: TypeAlias = Literal[Reduction, "mode"]
Weigh: TypeAlias = Callable[[Array, Array], Array]

REDUCTIONS: dict[str, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}
_MESSAGE_OVERHEAD = 64
"""Bytes: a message's two ends, its weight and its place in the arrays that combine it."""
_FEW_EDGES = 1 / 16
"""Under this share of all edges, the index finds the senders' faster than a pass over them all."""


class MessageBatch(NamedTuple):
    receivers: Array
    messages: Array
    weights: Array


@dataclass(frozen=True)
class EdgeMessages:
    """A value for each vertex, sent along its edges. A mask that is None selects everything."""

    graph: CompactGraph
    senders: Ends
    receivers: Ends
    values: Array
    vertex_mask: Array | None
    edge_mask: Array | None
    weigh: Weigh | None

    @property
    def is_matrix_product(self) -> bool:
        return self.weigh is np.multiply and self.vertex_mask is None and self.edge_mask is None

    def most_received(self) -> Array:
        return self.receivers.degrees

    def parts(self, size: int) -> Iterator[MessageBatch]:
        count = len(self.graph.weights)
        senders = None if self.vertex_mask is None else np.flatnonzero(self.vertex_mask)
        if senders is not None and self.senders.degrees[senders].sum() < count * _FEW_EDGES:
            edges = self.senders.edges_of(senders)
            return (self._along(edges[chunk]) for chunk in chunks(len(edges), size))
        return map(self._along, chunks(count, size))

    def to(self, first: int, stop: int) -> MessageBatch:
        return self._along(self.receivers.edges_of(np.arange(first, stop)))

    def sample(self) -> Array:
        return self._along(slice(0)).messages

    def _along(self, edges: Array | slice) -> MessageBatch:
        senders, receivers = self.senders.vertices[edges], self.receivers.vertices[edges]
        weights = self.graph.weights[edges]
        kept = None if self.vertex_mask is None else self.vertex_mask[senders]
        if self.edge_mask is not None:
            kept = self.edge_mask[edges] if kept is None else kept & self.edge_mask[edges]
        if kept is not None:
            senders, receivers, weights = senders[kept], receivers[kept], weights[kept]
        messages = self.values[senders]
        if self.weigh is not None:
            messages = self.weigh(messages, weights.reshape(-1, *[1] * (messages.ndim - 1)))
        return MessageBatch(receivers, messages, weights)


@dataclass(frozen=True)
class DirectMessages:
    """Messages to vertices that are named by number, whether or not an edge leads there."""

    graph: CompactGraph
    receivers: Array
    values: Array

    def most_received(self) -> Array:
        return np.bincount(self.receivers, minlength=self.graph.size)

    def parts(self, size: int) -> Iterator[MessageBatch]:
        yield self.to(0, self.graph.size)  # they are in memory already

    def to(self, first: int, stop: int) -> MessageBatch:
        kept = (first <= self.receivers) & (self.receivers < stop)
        return MessageBatch(
            self.receivers[kept], self.values[kept], np.ones(np.count_nonzero(kept))
        )

    def sample(self) -> Array:
        return self.values[:0]


Sent: TypeAlias = EdgeMessages | DirectMessages


def deliver(
    sent: Sequence[Sent], combiner: Combiner, values: Array, memory: int, tick: Callable[[], None]
) -> tuple[Array, Array]:
    """Each vertex's combined message, and whether it got any. `values` are the vertices' own."""
    sample = np.concatenate([each.sample() for each in sent] or [values[:0]])
    received = np.zeros(len(values), np.bool_)
    size = max(memory // (_MESSAGE_OVERHEAD + 2 * sample.itemsize * _width(sample)), 1)
    if combiner == "mode":
        messages = np.where(np.isfinite(values), values, -1).astype(np.int64)
        for part in _parts_by_receiver(sent, size):
            _choose_modes(part, messages, received)
            tick()
        return messages, received
    messages = neutral(combiner, len(values), sample)
    for each in sent:
        if combiner == "sum" and isinstance(each, EdgeMessages) and each.is_matrix_product:
            messages += each.graph.weighted_sums(each.values, each.receivers)
            received |= each.most_received() > 0
            continue
        for part in each.parts(size):
            reduce_at(combiner, messages, part.receivers, part.messages)
            received[part.receivers] = True
            tick()
    return messages, received


def neutral(reduction: Reduction, count: int, sample: Array) -> Array:
    """So many items like those of the sample, each the result of reducing nothing."""
    dtype = np.dtype(np.int64) if sample.dtype.kind == "b" else sample.dtype
    limits: Any = (-np.inf, np.inf)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype).min, np.iinfo(dtype).max
    start = {"sum": 0, "max": limits[0], "min": limits[1]}[reduction]
    return np.full((count, *sample.shape[1:]), start, dtype)


def reduce_at(reduction: Reduction, totals: Array, places: Array, values: Array) -> None:
    # A column at a time, and in one type, since only then does NumPy take its fast loop.
    for column in np.ndindex(values.shape[1:]):
        items = values[:, *column].astype(totals.dtype, copy=False)
        REDUCTIONS[reduction].at(totals[:, *column], places, items)


def _width(sample: Array) -> int:
    return int(np.prod(sample.shape[1:]))


def _parts_by_receiver(sent: Sequence[Sent], size: int) -> Iterator[MessageBatch]:
    """A mode cannot be updated, so all the messages to one vertex must be in one part."""
    if sent:
        totals = np.cumsum(np.sum([each.most_received() for each in sent], axis=0))
        starts = np.flatnonzero(np.diff(totals // size, prepend=-1))
        for first, stop in pairwise([*starts, len(totals)]):
            parts = [each.to(first, stop) for each in sent]
            yield MessageBatch(*map(np.concatenate, zip(*parts, strict=True)))


def _choose_modes(part: MessageBatch, modes: Array, received: Array) -> None:
    """Give each receiver the message with the most weight. Its present one wins a tie."""
    if not len(part.messages):
        return
    if part.messages.dtype.kind not in "iu" or part.messages.min() < 0:
        raise ValueError("The combiner 'mode' takes only integers that are not negative")
    tally = coo_array((part.weights, (part.receivers, part.messages))).tocsr()
    counts = np.diff(tally.indptr)
    receivers = np.flatnonzero(counts)
    starts, counts = tally.indptr[receivers], counts[receivers]

    def is_greatest(scores: Array) -> Array:
        found: Array = scores == np.repeat(np.maximum.reduceat(scores, starts), counts)
        return found

    # Other ties go by a hash. If the least won them all, one label would flood the graph.
    owners, candidates = np.repeat(receivers, counts), tally.indices
    scores = _hashed(owners, candidates) | np.uint64(1)
    scores[candidates == modes[owners]] = np.iinfo(np.uint64).max
    winners = is_greatest(scores * is_greatest(tally.data))
    modes[owners[winners]], received[receivers] = candidates[winners], True


def _hashed(first: Array, second: Array) -> Array:
    odd = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
    mixed = (first.astype(np.uint64) * odd + second.astype(np.uint64)) * odd
    hashes: Array = (mixed ^ (mixed >> np.uint64(32))) * odd
    return hashes

"""The dataflow graph as rows, for SHOW GRAPH and for drawing."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from noria.dataflow.graph import Graph
from noria.dataflow.node import Node
from noria.dataflow.nodes.scan import ScanNode
from noria.dataflow.operators import ReaderLookup
from noria.dataflow.state import Stateful
from noria.dataflow.views import View
from noria.engine.caches.pins import reads_of
from noria.engine.caches.shapes import shown
from noria.execution.operators.joins import Padded
from noria.execution.plan import PhysicalPlan

VIEW = "view"
_SAMPLE = 1000


class GraphRow(NamedTuple):
    id: int
    operator: str
    mode: str
    """`lossy`, `exact`, `stateless` or `idle`; or `view`, for the answers to a query."""
    key: str | None
    keys: int | None
    bytes: int | None
    parents: str
    """Their ids, with commas between."""
    query: str | None = None


def list_nodes(graph: Graph, views: Iterable[View] | None = None) -> Iterator[GraphRow]:
    """View by view, the most read first, and parents first. The caller may pause between items."""
    ids: dict[object, int] = {}
    found: list[GraphRow] = []

    def add(item: object, parents: Iterable[int]) -> tuple[int, str]:
        listed = ",".join(map(str, dict.fromkeys(parents)))
        ids[item] = len(ids) + 1
        return ids[item], listed

    def visit(node: Node) -> int:
        if node not in ids:
            found.append(_describe(node, *add(node, list(map(visit, node.parents)))))
        return ids[node]

    def visit_answer(plan: PhysicalPlan) -> list[int]:
        if isinstance(plan, ReaderLookup):
            return [visit(plan.open_reader())]
        parents = [id for input in plan.inputs() for id in visit_answer(input)]
        if not parents or isinstance(plan, Padded):
            return parents
        id, listed = add(plan, parents)
        found.append(GraphRow(id, plan.describe()[0], "stateless", None, None, None, listed))
        return [id]

    for view in sorted(
        graph.views.values() if views is None else views, key=reads_of, reverse=True
    ):
        if view.alive:
            id, parents = add(view, visit_answer(view.answer_plan().plan))
            text = shown(view.text)
            found.append(
                GraphRow(id, "View", VIEW, None, len(view.answers), view.bytes, parents, text)
            )
            yield from found
            found.clear()


def _describe(node: Node, id: int, parents: str) -> GraphRow:
    if not isinstance(node, Stateful):
        mode = "stateless" if node.demands else "idle"
        return GraphRow(id, node.describe(), mode, None, None, None, parents)
    mode = "idle" if not node.asked else "lossy" if node.lossy else "exact"
    key = ", ".join(_column_name(node, column) for column in node.key)
    return GraphRow(id, node.describe(), mode, key, len(node.entries), _bytes(node), parents)


def _bytes(node: Stateful[Any]) -> int:
    """From a sample. A node keeps no total, as every write would pay for that."""
    entries = node.entries
    # The newest, since the oldest are the hot keys, which are often far the largest.
    sizes = [entry.size for entry in islice(reversed(entries.values()), _SAMPLE)]
    return sum(sizes) * len(entries) // max(len(sizes), 1)


def _column_name(node: Node, column: int) -> str:
    while not isinstance(node, ScanNode):
        traced = ((parent, node.trace(place, column)) for place, parent in enumerate(node.parents))
        source = next(((parent, origin) for parent, origin in traced if origin is not None), None)
        if source is None:
            return "expression"
        node, column = source
    return node.table.by_slot[node.slots[column]].shown_name

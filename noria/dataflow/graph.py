"""The one graph that all views share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias, TypeVar

import networkx

from noria.dataflow.deltas import Delta
from noria.dataflow.memory import Memory
from noria.dataflow.node import Lookup, Node, UpqueryPlanner
from noria.dataflow.nodes.reader import Reader
from noria.dataflow.nodes.scan import ScanNode
from noria.dataflow.propagation import Propagation
from noria.dataflow.state import Stateful
from noria.dataflow.views import View
from noria.execution.compiler import CompiledPlan
from noria.schema import Table
from noria.sql.plan import Plan
from noria.storage.store import Changes, Store

N = TypeVar("N", bound=Node)
Vertex: TypeAlias = Node | View

NODE_BYTES = 5_000
"""A node or a view, with its compiled plans."""


class Graph:
    """Identical nodes and views are made once. A node goes with the last view that uses it."""

    def __init__(self, store: Store, planner: UpqueryPlanner, budget: int = 1 << 30) -> None:
        self.memory, self.planner = Memory(budget), planner
        self.last_skipped = 0
        """The last commit inside a run. Changes may cancel in one, and leave no answer stale."""
        self.propagation = Propagation(store)
        self.nodes: networkx.DiGraph[Vertex] = networkx.DiGraph()
        """An edge goes from each node to the nodes and views that use it. Writes do not walk it."""
        self.views: dict[tuple[Plan, ...], View] = {}
        """By the plans that make their answers."""
        self.emptied: set[Reader] = set()
        """The readers that may have lost their last entry since the graph last settled."""
        self._by_signature: dict[Hashable, Node] = {}
        self._scans: dict[int, list[ScanNode]] = {}

    def node(self, kind: Callable[..., N], *arguments: Any) -> N:
        return self._intern((kind, arguments), lambda: kind(*arguments))

    def scan(self, table: Table, slots: tuple[int, ...]) -> ScanNode:
        return self._intern((table.id, slots), lambda: ScanNode(table, slots))

    def view(self, plans: tuple[Plan, ...], inputs: Sequence[Node]) -> View:
        """The plans' leaves are the input nodes."""
        if (view := self.views.get(plans)) is None:
            above = [node for input in inputs for node in self.above(input)]
            table_ids = frozenset(node.table.id for node in above if isinstance(node, ScanNode))
            view = self.views[plans] = View(plans, self._answer_plan, table_ids, self.memory)
            self._add(view, plans, inputs)
        return view

    def above(self, vertex: Vertex) -> list[Node]:
        """All the nodes that it uses, and itself if it is one, parents first."""
        vertices = {vertex, *networkx.ancestors(self.nodes, vertex)}
        return sorted([v for v in vertices if isinstance(v, Node)], key=lambda node: node.serial)

    def drop(self, view: View) -> None:
        view.alive = False
        view.clear()
        del self.views[self.nodes.nodes[view]["signature"]]
        self._remove(view)
        self.settle()

    def prune(self, node: Vertex) -> None:
        """Remove a node that nothing uses, and then those that only it used."""
        if node not in self.nodes or isinstance(node, View) or self.nodes.out_degree(node):
            return
        del self._by_signature[self.nodes.nodes[node]["signature"]]
        if isinstance(node, ScanNode):
            self._scans[node.table.id].remove(node)
            if not self._scans[node.table.id]:
                del self._scans[node.table.id]
        self._remove(node)

    def reads(self, table_id: int) -> bool:
        """Whether a change to the table can reach any node."""
        return table_id in self._scans

    def propagate(self, changes: Changes, first: int, last: int) -> None:
        """Apply the net changes of a run of commits that storage already has."""
        if first < last:
            self.last_skipped = last - 1
        emitted: dict[Node, Delta] = {}
        for table, rows in changes.items():
            for scan in self._scans.get(table.id, ()):
                if scan.children and (delta := scan.delta(rows)):
                    emitted[scan] = delta
        if emitted and self.propagation.run(emitted, first, last):
            self.settle()

    def settle(self) -> None:
        """Between steps: meet the budget, and stop sending deltas to readers that are all holes."""
        if self.memory.used > self.memory.limit:
            self.memory.shrink()
        while self.emptied:
            self.emptied.pop().retire_if_empty()

    def flush(self) -> None:
        for view in self.views.values():
            view.clear()
        for node in self.stateful():
            node.clear()
        self.settle()
        self.memory.tidy()

    def stateful(self) -> Iterator[Stateful[Any]]:
        return (node for node in list(self.nodes) if isinstance(node, Stateful))

    def redefine(self, table_id: int, table: Table | None) -> None:
        """Follow a table's new definition. Only views of columns that went or changed are lost."""
        for scan in list(self._scans.get(table_id, ())):
            if scan not in self.nodes:
                continue
            below = [scan, *networkx.descendants(self.nodes, scan)]
            if table is not None and scan.fits(table):
                scan.table = table
                for node in below:
                    node.forget_plans()
            else:
                for view in [node for node in below if isinstance(node, View)]:
                    self.drop(view)

    def reader_of_all(self, reader: Reader) -> Reader:
        """It holds no rows, and hears of every change to the other reader's parent."""
        return self._reader(reader, reader.parent, Lookup(), 0)

    def _answer_plan(self, plan: Plan, view: View) -> CompiledPlan:
        return self.planner.answer(plan, partial(self._reader, view))

    def _reader(self, user: Vertex, parent: Node, lookup: Lookup, capacity: int) -> Reader:
        if user not in self.nodes:  # its view was dropped while a read of it paused
            reader = Reader(parent, lookup, capacity, self)
            reader.planner = self.planner
            return reader
        reader = self.node(Reader, parent, lookup, capacity, self)
        self.nodes.add_edge(reader, user)
        return reader

    def _intern(self, signature: Hashable, make: Callable[[], N]) -> N:
        known = self._by_signature.get(signature)
        if known is not None:
            return known  # type: ignore[return-value]
        node = self._by_signature[signature] = make()
        node.planner = self.planner
        self._add(node, signature, node.parents)
        if isinstance(node, ScanNode):
            self._scans.setdefault(node.table.id, []).append(node)
        return node

    def _add(self, vertex: Vertex, signature: Hashable, used: Sequence[Node]) -> None:
        self.nodes.add_node(vertex, signature=signature)
        self.nodes.add_edges_from((node, vertex) for node in used)
        self.memory.add_plan(NODE_BYTES)

    def _remove(self, vertex: Vertex) -> None:
        used = list(self.nodes.predecessors(vertex))
        self.nodes.remove_node(vertex)
        self.memory.add_plan(-NODE_BYTES)
        vertex.forget_plans()  # they refer back to it, and would wait for the cycle collector
        for node in used:
            self.prune(node)

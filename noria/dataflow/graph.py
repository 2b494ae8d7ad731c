"""The one graph that all views share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import networkx

from noria.dataflow.deltas import Delta
from noria.dataflow.memory import Memory
from noria.dataflow.operator import Operator
from noria.dataflow.operators.reader import Cached, Reader
from noria.dataflow.operators.scan import Scan
from noria.dataflow.propagation import Propagation
from noria.dataflow.state import Stateful
from noria.dataflow.statistics import Statistics
from noria.dataflow.views import View
from noria.schema import Table
from noria.storage.store import Changes, Store

N = TypeVar("N", bound=Operator)

NODE_BYTES = 5_000
"""An operator with its routes and compiled expressions."""


class Graph:
    """Identical nodes are made once. A node goes with the last view that uses it."""

    keeps_state = True

    def __init__(self, store: Store, budget: int = 1 << 30) -> None:
        self.memory = Memory(budget)
        self.statistics = Statistics(store)
        self.propagation = Propagation(store)
        self.nodes: networkx.DiGraph[Operator] = networkx.DiGraph()
        """An edge goes from each node to those that use it. Writes do not walk this."""
        self.views: dict[Operator, View] = {}
        self._by_signature: dict[Hashable, Operator] = {}
        self._scans: dict[int, list[Scan]] = {}
        self._emptied: set[Reader] = set()

    def node(self, kind: Callable[..., N], *arguments: Any) -> N:
        return self._intern((kind, arguments), lambda: kind(*arguments))

    def scan(self, table: Table, slots: tuple[int, ...]) -> Scan:
        return self._intern((table.id, slots), lambda: Scan(table, slots, self.statistics))

    def cached(self, parent: Operator) -> Cached:
        return self.node(Cached, parent, self._reader_for)

    def view(self, root: Operator) -> View:
        if root not in self.views:
            scans = [node for node in self.above(root) if isinstance(node, Scan)]
            self.views[root] = View(root, frozenset(s.table.id for s in scans), self.memory)
        return self.views[root]

    def above(self, node: Operator) -> list[Operator]:
        """The node and all that it uses, parents first."""
        return sorted({node, *networkx.ancestors(self.nodes, node)}, key=lambda n: n.serial)

    def drop(self, view: View) -> None:
        view.alive = False
        view.clear()
        del self.views[view.root]
        self.prune(view.root)
        self.settle()

    def prune(self, node: Operator) -> None:
        """Remove a node that nothing uses, and then those that only it used."""
        if node not in self.nodes or node in self.views or self.nodes.out_degree(node):
            return
        used = list(self.nodes.predecessors(node))
        del self._by_signature[self.nodes.nodes[node]["signature"]]
        self.nodes.remove_node(node)
        self.memory.add_plan(-NODE_BYTES)
        node.routes.clear()  # they refer back to the node, and would wait for the cycle collector
        if isinstance(node, Scan):
            self._scans[node.table.id].remove(node)
            if not self._scans[node.table.id]:
                del self._scans[node.table.id]
        for parent in used:
            self.prune(parent)

    def reads(self, table_id: int) -> bool:
        """Whether a change to the table can reach any node."""
        return table_id in self._scans

    def propagate(self, changes: Changes, first: int, last: int) -> None:
        """Apply the net changes of a run of commits that storage already has."""
        emitted: dict[Operator, Delta] = {}
        for table, rows in changes.items():
            for scan in self._scans.get(table.id, ()):
                if scan.children and (delta := scan.delta(rows)):
                    emitted[scan] = delta
        if emitted:
            self.propagation.run(emitted, first, last)
            self.settle()

    def settle(self) -> None:
        """Between steps: meet the budget, and stop sending deltas to readers that are all holes."""
        if self.memory.used > self.memory.limit:
            self.memory.shrink()
        while self._emptied:
            self._emptied.pop().retire_if_empty()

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
                    node.routes.clear()
            else:
                for view in [self.views[node] for node in below if node in self.views]:
                    self.drop(view)

    def _intern(self, signature: Hashable, make: Callable[[], N]) -> N:
        known = self._by_signature.get(signature)
        if known is not None:
            return known  # type: ignore[return-value]
        node = self._by_signature[signature] = make()
        self.nodes.add_node(node, signature=signature)
        self.nodes.add_edges_from((used, node) for used in node.uses)
        self.memory.add_plan(NODE_BYTES)
        if isinstance(node, Scan):
            self._scans.setdefault(node.table.id, []).append(node)
        return node

    def _reader_for(self, cached: Cached, key: tuple[int, ...], capacity: int) -> Reader:
        arguments = cached.parents[0], key, capacity, self.memory, self._emptied.add
        if cached in self.nodes:
            reader = self.node(Reader, *arguments)
            self.nodes.add_edge(reader, cached)
        else:  # its view was dropped while this read paused
            reader = Reader(*arguments)
        cached.readers[key, capacity] = reader
        return reader

"""Which children a delta goes to. Those that have no filled key for its rows are never run."""

from collections.abc import Iterable
from itertools import compress, repeat

from noria.dataflow.deltas import Delta
from noria.dataflow.node import Node
from noria.execution.keys import key_getter
from noria.values.types import Key

_MOST_KEYS = 8
"""Of a larger delta, each child is quicker to drop what it does not want by itself."""


class Fanout:
    """Children that are keyed by the same columns share the work of making a row's key.

    A child then costs a write one probe of a dict, and no Python code.
    """

    def __init__(self, node: Node) -> None:
        self._all = node.children
        self._always: list[Node] = []
        groups: dict[tuple[int, ...], tuple[list[dict[Key, object]], list[Node]]] = {}
        for child in node.children:
            for place in [at for at, parent in enumerate(child.parents) if parent is node]:
                if (filled := child.filled_keys(place)) is None:
                    self._always.append(child)
                for columns, entries in filled or ():
                    tables, children = groups.setdefault(columns, ([], []))
                    tables.append(entries)
                    children.append(child)
        self._groups = [(key_getter(node.types, key), *group) for key, group in groups.items()]

    def children_for(self, delta: Delta) -> Iterable[Node]:
        """A child may come more than once."""
        if len(delta) > _MOST_KEYS:
            return self._all
        found = self._always.copy()
        for key_of, tables, children in self._groups:
            for row, _ in delta:
                found += compress(children, map(dict.__contains__, tables, repeat(key_of(row))))
        return found

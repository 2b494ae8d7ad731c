"""Which nodes get deltas, and in which mode.

A reader with entries makes a demand of every node above it, up to the next stateful ones, which
then make their own. A node with no demand has no state and costs a write nothing. A stateful node
is lossy if each demand on it is from a lossy node with the same key.
"""

from noria.dataflow.node import Node
from noria.dataflow.state import Entry, Stateful
from noria.values.rows import picker


def subscribe(consumer: Stateful[Entry]) -> None:
    _subscribe(consumer)
    _forget_above(consumer)


def unsubscribe(consumer: Stateful[Entry]) -> None:
    _unsubscribe(consumer)
    _forget_above(consumer)


def _forget_above(consumer: Node) -> None:
    pending, seen = [consumer], {consumer}
    while pending:
        (node := pending.pop()).forget_demand()
        pending += (unseen := set(node.parents) - seen)
        seen |= unseen


def _subscribe(consumer: Stateful[Entry]) -> None:
    consumer.parent.children.append(consumer)
    _ask(consumer.parent, consumer, consumer.trace_key(0, consumer.key))


def _unsubscribe(consumer: Stateful[Entry]) -> None:
    consumer.clear()
    consumer.parent.children.remove(consumer)
    asked, consumer.asked, consumer.above = consumer.asked, [], []
    for node, columns in asked:
        node.demands.remove((consumer, columns))
        if isinstance(node, Stateful):
            node.below = [link for link in node.below if link[0] is not consumer]
        if not node.demands:
            _retire(node)
    for node, _ in asked:
        if isinstance(node, Stateful) and node.demands:
            _choose_mode(node)


def _ask(node: Node, consumer: Stateful[Entry], columns: tuple[int, ...] | None) -> None:
    if (consumer, columns) in node.demands:
        return
    was_idle = not node.demands
    node.demands.add((consumer, columns))
    consumer.asked.append((node, columns))
    if isinstance(node, Stateful):
        if columns is not None and _is_key(node, columns):
            consumer.above.append((node, picker([columns.index(c) for c in node.key])))
            node.below.append((consumer, picker([node.key.index(c) for c in columns])))
        _choose_mode(node)
        if was_idle:
            _subscribe(node)
        return
    if was_idle:
        for parent in dict.fromkeys(node.parents):
            parent.children.append(node)
    for place, parent in enumerate(node.parents):
        _ask(parent, consumer, node.trace_key(place, columns))


def _retire(node: Node) -> None:
    if isinstance(node, Stateful):
        _unsubscribe(node)
    else:
        for parent in dict.fromkeys(node.parents):
            parent.children.remove(node)


def _is_key(node: Stateful[Entry], columns: tuple[int, ...] | None) -> bool:
    return columns is not None and sorted(columns) == sorted(node.key)


def _choose_mode(node: Stateful[Entry]) -> None:
    lossy = all(consumer.lossy and _is_key(node, columns) for consumer, columns in node.demands)
    if lossy == node.lossy:
        return
    node.lossy = lossy
    for above, _ in node.asked:
        if isinstance(above, Stateful):
            _choose_mode(above)

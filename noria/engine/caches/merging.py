"""One listing of caches or of nodes, from those of a server's processes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from noria.engine.caches.listing import Listed
from noria.engine.caches.nodes import GraphRow


def merge_caches(caches: Iterable[Listed]) -> Iterator[Listed]:
    """The figures of a cache are added up. The first process to list it gives its pin's terms."""
    by_name: dict[tuple[str, str], list[Listed]] = {}
    for cache in caches:
        by_name.setdefault((cache.name, cache.query), []).append(cache)
    for parts in by_name.values():
        figures = zip(*(part[3:] for part in parts), strict=True)
        yield Listed._make((*parts[0][:3], *map(sum, figures)))


def merge_nodes(graphs: Iterable[Iterable[GraphRow]]) -> list[GraphRow]:
    """Nodes are one if they read the same and have the same parents."""
    merged: dict[tuple[object, int], GraphRow] = {}
    for graph in graphs:
        ids: dict[str, str] = {"": ""}
        twins: Counter[object] = Counter()
        for node in graph:
            parents = ",".join(ids[each] for each in node.parents.split(","))
            # Constants are not shown, so one process can have several nodes that look alike.
            twins[looks := (node.operator, node.key, node.query, parents)] += 1
            if (known := merged.get(identity := (looks, twins[looks]))) is None:
                merged[identity] = node._replace(id=len(merged) + 1, parents=parents)
            else:
                merged[identity] = known._replace(
                    mode=node.mode if known.mode == "idle" else known.mode,
                    keys=_sum(known.keys, node.keys),
                    bytes=_sum(known.bytes, node.bytes),
                )
            ids[str(node.id)] = str(merged[identity].id)
    return list(merged.values())


def _sum(one: int | None, other: int | None) -> int | None:
    return other if one is None else one + (other or 0)

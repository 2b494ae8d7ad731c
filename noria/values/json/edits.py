"""Changing, merging and comparing parsed JSON. Edits are made in place and give the new root."""

from collections.abc import Sequence

from noria.errors import functions as errors
from noria.values.json.documents import Node, node_key
from noria.values.json.paths import Leg, Path, locate


def _find_one(root: Node, legs: Sequence[Leg]) -> tuple[tuple[str | int, ...], Node] | None:
    found = locate(root, Path(tuple(legs), False))
    return found[0] if found else None


def _replace_at(root: Node, location: Sequence[str | int], value: Node) -> Node:
    if not location:
        return value
    parent = root
    for step in location[:-1]:
        parent = parent[step]
    parent[location[-1]] = value
    return root


def replace(root: Node, legs: Sequence[Leg], value: Node) -> Node:
    found = _find_one(root, legs)
    return _replace_at(root, found[0], value) if found else root


def insert(root: Node, legs: Sequence[Leg], value: Node) -> Node:
    found = None if _find_one(root, legs) else _find_one(root, legs[:-1])
    if found is None:
        return root
    (location, parent), leg = found, legs[-1]
    if isinstance(leg, int):
        items = _as_array(parent)
        return _replace_at(root, location, [value, *items] if leg < 0 else [*items, value])
    if type(parent) is dict:
        parent[leg] = value
    return root


def put(root: Node, legs: Sequence[Leg], value: Node) -> Node:
    return (replace if _find_one(root, legs) else insert)(root, legs, value)


def append_to_array(root: Node, legs: Sequence[Leg], value: Node) -> Node:
    found = _find_one(root, legs)
    return _replace_at(root, found[0], [*_as_array(found[1]), value]) if found else root


def insert_in_array(root: Node, legs: Sequence[Leg], value: Node) -> Node:
    if not legs or not isinstance(index := legs[-1], int):
        raise errors.JSON_PATH_NOT_CELL()
    found = _find_one(root, legs[:-1])
    if found and type(found[1]) is list:
        found[1].insert(index, value)
    return root


def remove(root: Node, legs: Sequence[Leg]) -> None:
    if not legs:
        raise errors.JSON_PATH_IS_ROOT()
    parent, child = _find_one(root, legs[:-1]), _find_one(root, legs)
    if parent and child and parent[0] != child[0]:
        del parent[1][child[0][-1]]


def _as_array(node: Node) -> list[Node]:
    return node if type(node) is list else [node]


def merge_preserving(left: Node, right: Node) -> Node:
    if type(left) is not dict or type(right) is not dict:
        return _as_array(left) + _as_array(right)
    for key, value in right.items():
        left[key] = merge_preserving(left[key], value) if key in left else value
    return left


def merge_patch(target: Node, patch: Node) -> Node:
    """RFC 7396."""
    if type(patch) is not dict:
        return patch
    merged = target if type(target) is dict else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def contains(target: Node, candidate: Node) -> bool:
    if type(target) is dict:
        return type(candidate) is dict and all(
            key in target and contains(target[key], value) for key, value in candidate.items()
        )
    if type(target) is not list:
        return node_key(target) == node_key(candidate)
    scalars = {node_key(item) for item in target if type(item) not in (dict, list)}
    nested = [item for item in target if type(item) in (dict, list)]

    def has(wanted: Node) -> bool:
        if type(wanted) not in (dict, list) and node_key(wanted) in scalars:
            return True
        return any(contains(item, wanted) for item in nested)

    return all(map(has, _as_array(candidate)))


def overlaps(left: Node, right: Node) -> bool:
    if type(left) is dict and type(right) is dict:
        return any(node_key(left[key]) == node_key(right[key]) for key in left.keys() & right)
    return not set(map(node_key, _as_array(left))).isdisjoint(map(node_key, _as_array(right)))

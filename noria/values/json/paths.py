"""JSON path expressions: parsing them, and finding the nodes that they name."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeAlias

from noria.errors import functions as errors
from noria.values.json.documents import MAX_DEPTH, Node, dump


@dataclass(frozen=True, slots=True)
class Cells:
    """`[m to n]`. As in a single index, -1 is `last`."""

    first: int
    last: int


@dataclass(frozen=True, slots=True)
class PathWildcard:
    """`.*`, `[*]` or `**`."""

    text: str


Leg: TypeAlias = str | int | Cells | PathWildcard
Location: TypeAlias = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Path:
    legs: tuple[Leg, ...]
    is_plural: bool
    """It has a wildcard or a range, and so may name several nodes."""


_NAME = r"(?:[^\W\d]|\$)[\w$]*"
_INDEX = r"\d{1,10}|last(?:\s*-\s*\d{1,10})?"
_LEG = re.compile(
    rf"""\s*(?:\.\s*(?:(?P<name>{_NAME})|(?P<quoted>"(?:[^"\\]|\\.)*+")|(?P<members>\*(?!\*[^*])))
    |\[\s*(?:(?P<cells>\*)|(?P<first>{_INDEX})(?:\s+to\s+(?P<last>{_INDEX}))?)\s*\]
    |\*\*(?!\*|$))""",
    re.VERBOSE,
)
_PLAIN_NAME = re.compile(_NAME)


@lru_cache(maxsize=1024)
def parse_path(text: str) -> Path:
    text = text.strip()
    if not text.startswith("$"):
        raise errors.INVALID_JSON_PATH(min(len(text), 1))
    legs: list[Leg] = []
    position = 1
    while position < len(text):
        found = _LEG.match(text, position)
        leg = _read_leg(found) if found else None
        if found is None or leg is None or len(legs) > 2 * MAX_DEPTH:
            raise errors.INVALID_JSON_PATH(position)
        legs.append(leg)
        position = found.end()
    return Path(tuple(legs), any(isinstance(leg, Cells | PathWildcard) for leg in legs))


def _read_leg(found: re.Match[str]) -> Leg | None:
    if found["name"]:
        return found["name"]
    if found["quoted"]:
        try:
            return bytes.decode(json.loads(found["quoted"]).encode())
        except ValueError:
            return None
    if found["last"]:
        first, last = _read_index(found["first"]), _read_index(found["last"])
        return None if first > last and (first < 0) == (last < 0) else Cells(first, last)
    if found["first"]:
        return _read_index(found["first"])
    return PathWildcard(".*" if found["members"] else "[*]" if found["cells"] else "**")


def _read_index(text: str) -> int:
    return -1 - int(text.partition("-")[2] or 0) if text.startswith("last") else int(text)


def single_path(text: str) -> tuple[Leg, ...]:
    """The legs of a path that must name at most one node."""
    path = parse_path(text)
    if path.is_plural:
        raise errors.JSON_PATH_WILDCARD()
    return path.legs


def find(root: Node, path: Path) -> list[Node]:
    """The nodes that a path names. A node that is not an array acts as an array of itself."""
    if path.is_plural:
        return [node for _, node in locate(root, path)]
    node = root
    for leg in path.legs:
        if type(leg) is str:
            if type(node) is not dict or leg not in node:
                return []
            node = node[leg]
        elif type(node) is list and type(leg) is int and -len(node) <= leg < len(node):
            node = node[leg]
        elif type(node) is list or leg not in (0, -1):
            return []
    return [node]


def locate(root: Node, path: Path) -> list[tuple[Location, Node]]:
    """As `find`, with the place of each node."""
    found: dict[Location, Node] = {(): root}
    for leg in path.legs:
        following: dict[Location, Node] = {}
        for location, node in found.items():
            if leg != PathWildcard("**"):
                following.update(_step(location, node, leg))
            elif location not in following:
                following.update(descend(location, node))
        found = following
    return list(found.items())


def _step(location: Location, node: Node, leg: Leg) -> Iterator[tuple[Location, Node]]:
    match leg:
        case str():
            if type(node) is dict and leg in node:
                yield (*location, leg), node[leg]
        case PathWildcard(text):
            if type(node) is (dict if text == ".*" else list):
                yield from _children(location, node)
        case _:
            ends = (leg, leg) if isinstance(leg, int) else (leg.first, leg.last)
            size = len(node) if type(node) is list else 1
            first, last = [end + size if end < 0 else end for end in ends]
            for index in range(max(first, 0), min(last + 1, size)):
                yield ((*location, index), node[index]) if type(node) is list else (location, node)


def _children(location: Location, node: Node) -> Iterator[tuple[Location, Node]]:
    if type(node) in (dict, list):
        for step, child in node.items() if type(node) is dict else enumerate(node):
            yield (*location, step), child


def descend(location: Location, node: Node) -> Iterator[tuple[Location, Node]]:
    """A node and all that it holds, in the order of the document."""
    yield location, node
    for child in _children(location, node):
        yield from descend(*child)


def print_location(location: Location) -> str:
    return "$" + "".join(
        f"[{step}]"
        if isinstance(step, int)
        else f".{step if _PLAIN_NAME.fullmatch(step) else dump(step)}"
        for step in location
    )

"""JSON documents as a SELECT gives them, with the SQL types that their text does not show.

The server is asked for the scalars whose type would change if their text were parsed again.
"""

import json
from base64 import b64decode
from collections.abc import Iterator
from decimal import Decimal

from noria.values.json.documents import (
    Node,
    Typed,
    dump,
    integer_node,
    load,
    normalize,
    opaque_node,
)

_TYPED_SCALARS = (
    "(SELECT JSON_ARRAYAGG(JSON_ARRAY(j.n, JSON_TYPE(j.v), CAST(j.v AS CHAR CHARSET utf8mb4))) "
    "FROM JSON_TABLE(JSON_ARRAY({column}), '{path}' COLUMNS (n FOR ORDINALITY, v JSON PATH '$')) j "
    "WHERE JSON_TYPE(j.v) NOT IN ('OBJECT', 'ARRAY', 'STRING', 'BOOLEAN', 'DOUBLE') "
    "AND JSON_TYPE(j.v) <> JSON_TYPE(CAST(CAST(j.v AS CHAR CHARSET utf8mb4) AS JSON)))"
)
_PATHS = {list: "$**[*]", dict: "$**.*"}
_NO_TYPES = b"[null, null]"


def selecting_document(column: str) -> str:
    """The expression that `read_selected` takes: a line of types, and then the text."""
    types = ", ".join(_TYPED_SCALARS.format(column=column, path=path) for path in _PATHS.values())
    return f"CONCAT(JSON_ARRAY({types}), '\n', {column})"


def read_selected(raw: bytes) -> str:
    types, _, text = raw.partition(b"\n")
    if types == _NO_TYPES:
        return normalize(text.decode())
    root = [load(normalize(text.decode()))]
    for kind, scalars in zip(_PATHS, json.loads(types), strict=True):
        places = [
            (container, key)
            for container in _containers(root)
            if type(container) is kind
            for key in (container if kind is dict else range(len(container)))
        ]
        for number, name, printed in scalars or ():
            container, key = places[number - 1]
            if dump(container[key]) != normalize(printed):
                raise ValueError("the server numbers a document's values in another order")
            container[key] = _typed(name, printed)
    return dump(root[0])


def _containers(node: Node) -> Iterator[Node]:
    """In the order in which a path's `**` finds them: each before those inside it."""
    if type(node) in _PATHS:
        yield node
        for child in node.values() if type(node) is dict else node:
            yield from _containers(child)


def _typed(name: str, printed: str) -> Node:
    match name:
        case "DECIMAL":
            return Decimal(printed)
        case "INTEGER" | "UNSIGNED INTEGER":
            return integer_node(int(printed), name != "INTEGER")
        case "DATE" | "DATETIME" | "TIMESTAMP" | "TIME":
            return Typed(name, json.loads(printed))
    field_type, _, encoded = json.loads(printed).removeprefix("base64:type").partition(":")
    return opaque_node(int(field_type), b64decode(encoded))

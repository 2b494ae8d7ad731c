"""The functions that change and merge JSON documents."""

from collections.abc import Callable
from functools import reduce

from noria.values.functions.json_arguments import as_document, as_element, as_text, json_function
from noria.values.json import edits
from noria.values.json.documents import Node, dump, load
from noria.values.json.paths import single_path
from noria.values.lengths import checked, gathered, refuses


def _edited(edit: Callable[..., Node], document: str, *pairs: str) -> str | None:
    if refuses("json_set", sum(map(len, pairs[1::2]))):
        return None
    root = load(document)
    for path, value in zip(pairs[::2], pairs[1::2], strict=True):
        root = edit(root, single_path(path), load(value))
    return dump(root)


@json_function("JSON_SET", takes=(as_document,), repeats=(as_text, as_element))
def json_set(document: str, path: str, value: str, *more: str) -> str | None:
    """The document with values put at paths, given by turns."""
    return _edited(edits.put, document, path, value, *more)


@json_function("JSON_INSERT", takes=(as_document,), repeats=(as_text, as_element))
def json_insert(document: str, path: str, value: str, *more: str) -> str | None:
    """As JSON_SET, but only where there is no value."""
    return _edited(edits.insert, document, path, value, *more)


@json_function("JSON_REPLACE", takes=(as_document,), repeats=(as_text, as_element))
def json_replace(document: str, path: str, value: str, *more: str) -> str | None:
    """As JSON_SET, but only where there is a value."""
    return _edited(edits.replace, document, path, value, *more)


@json_function("JSON_ARRAY_APPEND", takes=(as_document,), repeats=(as_text, as_element))
def json_array_append(document: str, path: str, value: str, *more: str) -> str | None:
    """The document with values added to the ends of arrays."""
    return _edited(edits.append_to_array, document, path, value, *more)


@json_function("JSON_ARRAY_INSERT", takes=(as_document,), repeats=(as_text, as_element))
def json_array_insert(document: str, path: str, value: str, *more: str) -> str | None:
    """The document with values inserted at positions in arrays."""
    return _edited(edits.insert_in_array, document, path, value, *more)


@json_function("JSON_REMOVE", takes=(as_document,), repeats=(as_text,))
def json_remove(document: str, path: str, *others: str) -> str:
    """The document without what the paths name."""
    root = load(document)
    for each in (path, *others):
        edits.remove(root, single_path(each))
    return dump(root)


@json_function("JSON_MERGE_PRESERVE", "JSON_MERGE", repeats=(as_document,))
def json_merge_preserve(first: str, second: str, *rest: str) -> str | None:
    """The documents merged, with the values of equal keys gathered in arrays."""
    documents = gathered("json_merge_preserve", (first, second, *rest))
    return dump(reduce(edits.merge_preserving, map(load, documents))) if documents else None


@json_function("JSON_MERGE_PATCH", repeats=(as_document,), accepts_null=True)
def json_merge_patch(first: str | None, second: str | None, *rest: str | None) -> str | None:
    """The documents merged as RFC 7396 says: later values win, and null removes a key."""
    merged = first
    for patch in (second, *rest):
        if patch is None or not patch.startswith("{"):
            merged = patch
        elif merged is not None:
            merged = dump(edits.merge_patch(load(merged), load(patch)))
            merged = checked("json_merge_patch", merged)
    return merged

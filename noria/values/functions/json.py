"""Making and searching JSON documents."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from noria.errors import WRONG_ARGUMENTS, SqlError
from noria.errors import functions as errors
from noria.values import types
from noria.values.evaluation import warn
from noria.values.expressions import Call, Constant, Expr
from noria.values.functions.json_arguments import (
    JSON_TEXT,
    as_candidate,
    as_document,
    as_element,
    as_text,
    json_function,
)
from noria.values.functions.json_table import (
    ERROR,
    ColumnSpec,
    converter,
    fallback_value,
    row_reader,
    value_reader,
)
from noria.values.functions.registry import (
    MANY,
    CallSite,
    Implementation,
    Takes,
    function,
    implements,
    rewritten,
)
from noria.values.json import edits
from noria.values.json.documents import (
    Node,
    array_of,
    dump,
    load,
    node_key,
    normalize,
    object_of,
    type_name,
    unquote,
)
from noria.values.json.paths import descend, find, locate, parse_path, print_location, single_path
from noria.values.lengths import gathered
from noria.values.rendering import json_text
from noria.values.settings import Settings
from noria.values.text.patterns import matcher
from noria.values.types import Kind, Value


@json_function("JSON_ARRAY", repeats=(as_element,))
def json_array(*elements: str) -> str | None:
    """An array of the arguments."""
    return array_of("json_array", elements)


@json_function("JSON_OBJECT", repeats=(as_text, as_element), accepts_null=True)
def json_object(*pairs: Value) -> str | None:
    """An object of keys and values, given by turns. The last of equal keys wins."""
    if None in pairs[::2]:
        raise errors.JSON_NULL_KEY()
    return object_of("json_object", dict(zip(pairs[::2], pairs[1::2], strict=True)))


@function("JSON_QUOTE", takes=(Takes.TEXT,), returns=JSON_TEXT)
def json_quote(text: str) -> str:
    """Text as a JSON string."""
    return dump(text)


@function("JSON_UNQUOTE", takes=(Takes.TEXT,), returns=JSON_TEXT)
def json_unquote(text: str) -> str:
    """The text of a JSON string. Other values are unchanged. `->>` is this of JSON_EXTRACT."""
    if len(text) < 2 or text[0] != '"' or text[-1] != '"':
        return text
    if "\\" in text or text.count('"') > 2:
        text = normalize(text, "json_unquote")
    return unquote(text)


@json_function("JSON_EXTRACT", takes=(as_document,), repeats=(as_text,))
def json_extract(document: str, path: str, *others: str) -> str | None:
    """What a path names, also written `->`; an array of it, for several paths or a wildcard."""
    root, parsed = load(document), parse_path(path)
    found = find(root, parsed)
    if not (others or parsed.is_plural):
        return dump(found[0]) if found else None
    nodes = chain(found, chain.from_iterable(find(root, parse_path(each)) for each in others))
    array = array_of("json_extract", map(dump, nodes))
    return None if array == "[]" else array


@json_function("JSON_KEYS", takes=(as_document, as_text))
def json_keys(document: str, path: str = "$") -> str | None:
    """An array of an object's keys."""
    found = _at(document, path)
    return dump(list(found[0])) if found and type(found[0]) is dict else None


def _at(document: str, path: str) -> list[Node]:
    single_path(path)
    return find(load(document), parse_path(path))


@json_function("JSON_LENGTH", takes=(as_document, as_text), returns=types.BIGINT)
def json_length(document: str, path: str = "$") -> int | None:
    """The number of members or elements. A scalar has length 1."""
    parsed = parse_path(path)
    found = find(load(document), parsed)
    if not found:
        return None
    node = found if parsed.is_plural else found[0]
    return len(node) if type(node) in (dict, list) else 1


@json_function("JSON_DEPTH", takes=(as_document,), returns=types.BIGINT)
def json_depth(document: str) -> int:
    """The number of levels."""
    return 1 + max(len(location) for location, _ in descend((), load(document)))


@json_function(
    "JSON_TYPE", takes=(as_document,), returns=replace(JSON_TEXT, name="varchar", length=17)
)
def json_type(document: str) -> str:
    """OBJECT, ARRAY, STRING, INTEGER, DOUBLE, DECIMAL, BOOLEAN, NULL, DATE, BLOB and so on."""
    return type_name(load(document))


@rewritten("JSON_VALID", arity=1)
def json_valid(site: CallSite) -> Expr:
    """Whether the text is JSON."""
    if site.types[0].kind not in (Kind.TEXT, Kind.BINARY, Kind.JSON, Kind.NULL):
        return Constant(0, types.BOOLEAN)
    is_document = site.types[0].kind is Kind.JSON
    return site.call("IS JSON TEXT", as_text(site, 0) if is_document else site.arguments[0])


@function("IS JSON TEXT", returns=types.BOOLEAN)
def _is_json_text(text: Value) -> int:
    try:
        return int(isinstance(text, str) and bool(normalize(text)))
    except SqlError as error:
        if error.code == errors.JSON_TOO_DEEP.code:
            raise
        return 0


@json_function("JSON_PRETTY", takes=(as_document,), returns=JSON_TEXT)
def json_pretty(document: str) -> str | None:
    """The document with each member or element on its own line."""
    pieces = gathered("json_pretty", _indented(load(document), "\n"))
    return None if pieces is None else json_text("".join(pieces))


def _indented(node: Node, margin: str) -> Iterator[str]:
    if type(node) not in (dict, list) or not node:
        yield dump(node)
        return
    is_array, inner = type(node) is list, margin + "  "
    before = ("[" if is_array else "{") + inner
    for item in node:
        yield before if is_array else f"{before}{dump(item)}: "
        yield from _indented(item if is_array else node[item], inner)
        before = "," + inner
    yield margin + ("]" if is_array else "}")


@json_function("JSON_STORAGE_SIZE", takes=(as_document,), returns=types.BIGINT)
def json_storage_size(document: str) -> int:
    """The bytes that the document takes as Noria stores it, which is as text."""
    return len(document.encode())


@json_function("JSON_CONTAINS", takes=(as_document, as_document, as_text), returns=types.BOOLEAN)
def json_contains(document: str, candidate: str, path: str = "$") -> int | None:
    """Whether the first document, or the part at a path, holds all that the second does."""
    found = _at(document, path)
    return int(edits.contains(found[0], load(candidate))) if found else None


def _wants_all(mode: str, name: str) -> bool:
    if mode.lower() not in ("one", "all"):
        raise errors.ONE_OR_ALL(name)
    return mode.lower() == "all"


@json_function(
    "JSON_CONTAINS_PATH", takes=(as_document,), repeats=(as_text,), returns=types.BOOLEAN
)
def json_contains_path(document: str, mode: str, path: str, *others: str) -> int:
    """Whether 'one' or 'all' of the paths name something."""
    root, combine = load(document), all if _wants_all(mode, "json_contains_path") else any
    return int(combine(find(root, parse_path(each)) for each in (path, *others)))


@json_function("JSON_OVERLAPS", takes=(as_document, as_document), returns=types.BOOLEAN)
def json_overlaps(left: str, right: str) -> int:
    """Whether two documents share an element or a member."""
    return int(edits.overlaps(load(left), load(right)))


@json_function("MEMBER OF", takes=(as_candidate, as_document), returns=types.BOOLEAN)
def member_of(element: str, document: str) -> int:
    """Whether a value is an element of an array."""
    root = load(document)
    return int(node_key(load(element)) in map(node_key, root if type(root) is list else [root]))


@rewritten("JSON_SEARCH", arity=(3, MANY))
def json_search(site: CallSite) -> Expr:
    """The paths of 'one' or 'all' of the strings that match a LIKE pattern."""
    texts = [as_text(site, at) for at in range(1, len(site.arguments))]
    return Call("JSON_SEARCH", (as_document(site, 0), *texts), types.JSON)


@implements("JSON_SEARCH", accepts_null=True)
def _search(call: Call) -> Implementation:
    def search(
        document: Value, mode: Value, pattern: Value, escape: Value = None, *paths: Value
    ) -> str | None:
        if None in (document, mode, pattern, *paths):
            return None
        if len(escape or "") > 1:
            raise WRONG_ARGUMENTS("ESCAPE")
        root, wants_all = load(document), _wants_all(mode, "json_search")
        matches = matcher(pattern, escape or "\\", JSON_TEXT.collation)
        found = {
            location: None
            for path in paths or ["$"]
            for start in locate(root, parse_path(path))
            for location, node in descend(*start)
            if type(node) is str and matches(node)
        }
        if not found:
            return None
        printed = map(dump, map(print_location, found))
        return array_of("json_search", printed) if wants_all and len(found) > 1 else next(printed)

    return search


@rewritten("JSON_VALUE", arity=2)
def json_value(site: CallSite) -> Expr:
    """The scalar at a path, as text or as the type after RETURNING."""
    given: tuple[Value, ...] = (*site.options, None, None, None)
    type = given[0] or replace(JSON_TEXT, name="varchar", length=512)
    type = replace(type, name="varbinary") if type.name == "binary" else type  # it is not padded
    column = ColumnSpec("json_value", type, on_empty=given[1], on_error=given[2])
    options = (column, site.settings)
    is_text = site.types[0].kind is Kind.TEXT
    document = site.arguments[0] if is_text else as_document(site, 0)
    return Call("JSON_VALUE", (document, as_text(site, 1)), type, options)


@implements("JSON_VALUE")
def _read_value(call: Call) -> Implementation:
    column, settings = call.options
    assert isinstance(column, ColumnSpec) and isinstance(settings, Settings)
    missing, several = errors.JSON_VALUE_MISSING, errors.JSON_VALUE_MULTIPLE
    read = value_reader(column, settings, missing("json_value"), several("json_value"), True)
    is_text = call.arguments[0].type.kind is Kind.TEXT
    on_error = fallback_value(column.on_error, converter(column, settings))

    def value_at(document: str, path: str) -> Value:
        try:
            root = load(normalize(document, "json_value") if is_text else document)
        except SqlError as error:
            if column.on_error == ERROR:
                raise
            warn(error)
            return on_error
        return read(find(root, parse_path(path)))

    return value_at


@rewritten("JSON_TABLE", arity=1)
def json_table(site: CallSite) -> Expr:
    """In FROM: a row for each node that a path names, with typed, nested and counting columns."""
    call = Call("JSON_TABLE", (as_document(site, 0),), types.NULL, (site.settings, *site.options))
    _read_table(call)  # A bad path or default is an error even if there are no rows.
    return call


@implements("JSON_TABLE", accepts_null=True)
def _read_table(call: Call) -> Implementation:
    settings, path, *options = call.options
    assert isinstance(settings, Settings)
    read = row_reader(
        str(path), [each for each in options if isinstance(each, ColumnSpec)], settings
    )
    return lambda document: () if document is None else tuple(read(load(document)))

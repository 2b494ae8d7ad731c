"""JSON_TABLE and JSON_VALUE: reading typed SQL values out of a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from noria.errors import SqlError
from noria.errors import functions as errors
from noria.values.coercion.storing import Adjusted, storer
from noria.values.json.documents import Node, Typed, dump, load, normalize, unquote
from noria.values.json.paths import find, parse_path
from noria.values.settings import Settings
from noria.values.types import Kind, Row, SqlType, Value

ERROR = "ERROR"
Fallback: TypeAlias = str | None
"""What ON EMPTY or ON ERROR says: None for NULL, ERROR, or the JSON text after DEFAULT."""


@dataclass(frozen=True, slots=True)
class ColumnSpec:
    """One item of COLUMNS. NESTED PATH has no type, and stands for all of its `columns`."""

    name: str
    type: SqlType | None
    path: str = "$"
    kind: Literal["path", "exists", "ordinality", "nested"] = "path"
    on_empty: Fallback = None
    on_error: Fallback = None
    columns: tuple["ColumnSpec", ...] = ()


def leaves(columns: Sequence[ColumnSpec]) -> list[ColumnSpec]:
    """The columns of the resulting table, in order."""
    return [
        leaf
        for column in columns
        for leaf in (leaves(column.columns) if column.kind == "nested" else [column])
    ]


def converter(
    column: ColumnSpec, settings: Settings, prints_nested: bool = False
) -> Callable[[Node], Value]:
    """Convert a node to the column's type, or raise. JSON's null becomes NULL."""
    assert column.type is not None
    kind = column.type.kind
    if kind is Kind.JSON:
        return lambda node: None if node is None else dump(node)
    store, is_string = storer(column.type, column.name, settings), kind in (Kind.TEXT, Kind.BINARY)

    def convert(node: Node) -> Value:
        if type(node) in (dict, list) and not (is_string and prints_nested):
            raise errors.JSON_TABLE_NOT_SCALAR(column.name)
        if is_string and node is not None:
            node = unquote(dump(node))
        elif type(node) is bool:
            node = int(node)
        try:
            return store(node.plain if type(node) is Typed else node, 1)
        except Adjusted as error:
            raise SqlError(error.code, error.sqlstate, error.message) from None

    return convert


def fallback_value(fallback: Fallback, convert: Callable[[Node], Value]) -> Value:
    if fallback is None or fallback == ERROR:
        return None
    return convert(load(normalize(fallback, "json_table")))


def value_reader(
    column: ColumnSpec,
    settings: Settings,
    missing: SqlError,
    several: SqlError,
    prints_nested: bool = False,
) -> Callable[[list[Node]], Value]:
    """The column's value, given the nodes that its path names."""
    convert = converter(column, settings, prints_nested)
    takes_several = column.type is not None and column.type.kind is Kind.JSON
    on_empty = fallback_value(column.on_empty, convert)
    on_error = fallback_value(column.on_error, convert)

    def read(nodes: list[Node]) -> Value:
        if not nodes:
            if column.on_empty == ERROR:
                raise SqlError(*missing.args)
            return on_empty
        try:
            if len(nodes) > 1 and not takes_several:
                raise SqlError(*several.args)
            return convert(nodes[0] if len(nodes) == 1 else nodes)
        except SqlError:
            if column.on_error == ERROR:
                raise
            return on_error

    return read


def _cell_reader(column: ColumnSpec, settings: Settings) -> Callable[[Node, int], Value]:
    if column.kind == "ordinality":
        return lambda node, number: number
    path = parse_path(column.path)
    if column.kind == "exists":
        convert = converter(column, settings)
        return lambda node, number: convert(int(bool(find(node, path))))
    missing, several = errors.JSON_TABLE_MISSING, errors.JSON_TABLE_NOT_SCALAR
    read = value_reader(column, settings, missing(column.name), several(column.name))
    return lambda node, number: read(find(node, path))


def row_reader(
    row_path: str, columns: Sequence[ColumnSpec], settings: Settings
) -> Callable[[Node], list[Row]]:
    """Sibling nested paths give their rows in turn, each with NULL in the others' columns."""
    path = parse_path(row_path)
    cells, nested, width = [], [], 0
    for column in columns:
        if column.kind == "nested":
            nested.append((width, row_reader(column.path, column.columns, settings)))
        else:
            cells.append((width, _cell_reader(column, settings)))
        width += len(leaves([column]))

    def read(root: Node) -> list[Row]:
        rows: list[Row] = []
        for number, node in enumerate(find(root, path), 1):
            row: list[Value] = [None] * width
            for at, read_cell in cells:
                row[at] = read_cell(node, number)
            rows += [
                (*row[:at], *inner, *row[at + len(inner) :])
                for at, read_nested in nested
                for inner in read_nested(node)
            ] or [tuple(row)]
        return rows

    return read

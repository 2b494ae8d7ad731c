"""Binds JSON_TABLE."""

from sqlglot import exp

from noria.errors import NOT_SUPPORTED
from noria.sql.binding.calls import bind_function, json_fallback
from noria.sql.binding.casts import column_type
from noria.sql.binding.scope import Block, BoundSelect, ScopeColumn
from noria.sql.binding.trees import has_subquery
from noria.sql.parsing.syntax import JsonColumn, TypeName
from noria.sql.plan import Generate
from noria.values.expressions import new_column
from noria.values.functions.json_table import ColumnSpec, leaves
from noria.values.settings import Settings

_COUNTER = TypeName("INT", unsigned=True)


def _specify(column: JsonColumn, settings: Settings) -> ColumnSpec:
    if column.kind == "nested":
        nested = tuple(_specify(inner, settings) for inner in column.nested)
        return ColumnSpec("", None, column.path, "nested", columns=nested)
    type = column_type(column.type or _COUNTER, settings)
    fallbacks = json_fallback(column.on_empty), json_fallback(column.on_error)
    return ColumnSpec(column.name, type, column.path, column.kind, *fallbacks)


def bind_json_table(node: exp.Expr, block: Block) -> BoundSelect:
    path, columns = node.args["options"]
    specs = [_specify(column, block.settings) for column in columns]
    rows = bind_function("JSON_TABLE", node.expressions, (path, *specs), block)
    fields = [ScopeColumn(leaf.name, new_column(leaf.type)) for leaf in leaves(specs) if leaf.type]
    if has_subquery(rows):
        raise NOT_SUPPORTED("a subquery as the document of JSON_TABLE")
    return BoundSelect(Generate(rows, tuple(field.column for field in fields)), fields)

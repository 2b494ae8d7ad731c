"""Binds one table reference: a table, a view, a common table, a derived table or JSON_TABLE."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from sqlglot import exp

from noria.errors import (
    DUPLICATE_COLUMN,
    NO_DATABASE,
    NO_SUCH_TABLE,
    UNKNOWN_COLUMN,
    UNKNOWN_DATABASE,
    SqlError,
)
from noria.errors import queries as errors
from noria.errors.partitions import NO_PARTITIONS_TO_SELECT
from noria.errors.values import NO_SUCH_FUNCTION
from noria.schema import CHANGE_LOG, SessionRelations, SqlView, Table
from noria.sql.binding.context import BindingContext
from noria.sql.binding.json_tables import bind_json_table
from noria.sql.binding.pipeline import PlanBuilder
from noria.sql.binding.scope import (
    Block,
    BoundSelect,
    BoundView,
    Environment,
    Input,
    Relation,
    ScopeColumn,
    table_relation,
)
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_expression, parse_whole
from noria.sql.partitions import in_partitions
from noria.sql.plan import ALL_ROWS, Filter, Generate, Materialized, Project, Scan
from noria.sql.statements import SessionValue
from noria.values.coercion.casts import rounded
from noria.values.expressions import Call, Column, Constant, new_column
from noria.values.settings import Settings
from noria.values.types import NULL

table_names = count(1)
"""For the plans of recursive and of materialized tables."""


def find_relation(name: Sequence[str], environment: Environment) -> Table | SqlView:
    database = name[0] if len(name) == 2 else environment.settings.database
    if database is None:
        raise NO_DATABASE()
    context = environment.context
    relations = context.relations
    if isinstance(relations, SessionRelations):
        if environment.views:
            relations = relations.stored  # a view means the same to every session
        elif (database, name[-1]) not in relations.temporary:
            # First of all, since any other error would tell which tables and columns exist.
            relations.check_sees("SELECT" if context.names else context.verb, database, name[-1])
    found = relations.find(database, name[-1])
    if found is None and not (environment.views or relations.has_database(database)):
        raise UNKNOWN_DATABASE(database)
    if found is None:
        raise NO_SUCH_TABLE(database, name[-1])
    context.names.add((found.database, found.name))
    if isinstance(found, Table):
        context.tables[found.id] = found
    return found


def read_alias(node: exp.Expr) -> tuple[str | None, list[str]]:
    alias = node.args.get("alias")
    if not alias:
        return None, []
    return alias.name, [column.name for column in alias.args.get("columns") or ()]


def rename(selection: BoundSelect, names: Sequence[str]) -> BoundSelect:
    if names and len(names) != len(selection.fields):
        raise errors.COLUMN_LIST_COUNT()
    for field, name in zip(selection.fields, names, strict=False):
        field.name = name
    return selection


def without_hidden_digits(selection: BoundSelect) -> BoundSelect:
    """A quotient is rounded where its rows go to the client, or to a temporary table in MySQL."""
    if not any(column.type.hidden_digits for column in selection.columns):
        return selection
    pipeline = PlanBuilder(selection.plan, {})
    columns = pipeline.columns(list(map(rounded, selection.columns)))
    pairs = zip(selection.fields, columns, strict=True)
    fields = [replace(field, column=column) for field, column in pairs]
    return replace(selection, plan=pipeline.plan, fields=fields)


def as_input(selection: BoundSelect, label: str, database: str = "") -> Input:
    fields = [
        ScopeColumn(field.name, field.column, label, database, field.table, field.definition)
        for field in selection.fields
    ]
    relation = Relation(label, database, fields, order=selection.order)
    if selection.order and not (selection.count or selection.merges):
        selection = replace(selection, count=ALL_ROWS)
    return Input(selection.limited(), [relation], fields)


def _as_table(selection: BoundSelect, label: str, database: str = "") -> Input:
    seen = set()
    for field in selection.fields:
        if field.name.lower() in seen:
            raise DUPLICATE_COLUMN(field.name)
        seen.add(field.name.lower())
    if not _is_merged(selection):
        selection = without_hidden_digits(selection)
    return as_input(selection, label, database)


def _is_merged(selection: BoundSelect) -> bool:
    return bool(selection.merges and selection.input.relations and not selection.count)


def settled(
    bind: Callable[[], BoundSelect], context: BindingContext, name: int | None = None
) -> BoundSelect:
    """Bind a table's query so that, with RAND() or UUID() in it too, each read sees one result.

    As in MySQL, a stored function does not keep a query from being merged into the outer one.
    """
    volatile_calls, function_calls = context.volatile_calls, context.stored_function_calls
    selection = bind()
    is_plain = context.stored_function_calls == function_calls or _is_merged(selection)
    if is_plain and context.volatile_calls == volatile_calls:
        return selection
    keys = [key.expression for key in selection.order if isinstance(key.expression, Column)]
    kept = tuple(dict.fromkeys([*selection.columns, *keys]))
    name = next(table_names) if name is None else name
    plan = Materialized(name, Project(selection.limited(), kept, kept))
    return BoundSelect(plan, selection.fields, selection.order)


def bind_derived(node: exp.Expr, query: exp.Expr, block: Block, lateral: bool) -> Input:
    label, names = read_alias(node)
    if label is None:
        raise errors.DERIVED_NEEDS_ALIAS()
    environment = block.environment
    nested = environment.nested(block if lateral else environment.outer, derived=True)
    bind = partial(environment.bind_query, query, nested, not names)
    return _as_table(rename(settled(bind, environment.context), names), label)


def bind_table(node: exp.Expr, block: Block) -> Input:
    environment = block.environment
    label, _ = read_alias(node)
    if type(node.this) is exp.Anonymous:
        if label is None:
            raise errors.TABLE_FUNCTION_NEEDS_ALIAS()
        return _as_table(bind_json_table(node.this, block), label)
    name = [part.name for part in (node.args.get("db"), node.this) if part]
    label = label or name[-1]
    if len(name) == 1 and (common := environment.common_tables.get(name[0])):
        return _as_table(common(environment), label)
    found = find_relation(name, environment)
    environment.context.require("SELECT", found, environment.definer)
    partitions = node.args.get("partition_names")
    if partitions and (isinstance(found, SqlView) or found.virtual):
        raise NO_PARTITIONS_TO_SELECT()
    if len(name) == 1 and not environment.views:
        environment.context.unqualified[node.meta["span"]] = found.database, found.name
    if isinstance(found, SqlView):
        return bind_view(found, label, environment)
    _check_hints(node, found, label)
    if environment.outer is not None and not environment.derived:
        environment.context.subquery_tables.setdefault(found.id, set()).add(label)
    environment.context.count_parts(len(found.columns) // 4)
    row = {column.slot: new_column(column.type) for column in found.columns}
    relation = table_relation(found, label, row)
    if found.virtual:
        return Input(_virtual(found, row, environment), [relation], relation.fields)
    scanned = Input(
        Scan(found, tuple(row.values()), tuple(row), label), [relation], relation.fields
    )
    if partitions:
        return _selected(scanned, in_partitions(found, partitions), environment)
    return scanned


def _virtual(table: Table, row: dict[int, Column], environment: Environment) -> Generate:
    reader = environment.context.session_parameter(SessionValue("table", table.name), NULL)
    if table.name == CHANGE_LOG:
        return Generate(reader, tuple(row.values()), tuple(row))
    # The options say which columns hold a database's name, and which a table's.
    slots = tuple(
        tuple(table.by_name[name].slot for name in names if name in table.by_name)
        for names in (("table_schema", "constraint_schema"), ("table_name",))
    )
    any_name = Constant(None, NULL)
    rows = Call("VIRTUAL ROWS", (reader, any_name, any_name), NULL, slots)
    return Generate(rows, tuple(row.values()))


def _selected(input: Input, condition: str, environment: Environment) -> Input:
    """The rows of some partitions."""
    environment.context.spare_parts += len(condition)
    block = Block(replace(environment, settings=Settings(time_zone="+00:00"), outer=None), input)
    test = block.bind(parse_expression(Source.of_text(condition)))
    return replace(input, plan=Filter(input.plan, test))


def _check_hints(node: exp.Expr, table: Table, label: str) -> None:
    """A hint changes no result, and the planner chooses for itself. But its index must exist."""
    for hint in node.args["hints"]:
        if all(index.name.lower() != hint.name.lower() for index in table.declared_indexes):
            raise errors.NO_SUCH_INDEX(hint.name, label)


def bind_view(view: SqlView, label: str, environment: Environment) -> Input:
    definer = view.definer if view.security == "DEFINER" else environment.definer
    selection = settled(partial(_bind_view_query, view, definer, environment), environment.context)
    input = _as_table(selection, label, view.database)
    block = selection.block if selection.count is None else None
    input.relations[0].view = BoundView(view, input.plan, block, definer)
    return input


def _bind_view_query(view: SqlView, definer: str | None, environment: Environment) -> BoundSelect:
    identity = view.database, view.name
    if identity in environment.views:
        raise errors.VIEW_RECURSION(*identity)
    collation = view.collation or environment.settings.collation
    inside = replace(
        environment.nested(None, derived=True),
        settings=replace(environment.settings, database=view.default_database, collation=collation),
        common_tables={},
        definer=definer,
        views=(*environment.views, identity),
    )
    context = environment.context
    if identity not in context.parsed_views:
        context.parsed_views[identity] = parse_whole(Source.of_text(view.query), Parser.parse_query)
        context.spare_parts += len(view.query)
    query = context.parsed_views[identity]
    try:
        return rename(environment.bind_query(query, inside, True), view.column_names)
    except SqlError as error:
        gone = NO_SUCH_TABLE, NO_SUCH_FUNCTION, UNKNOWN_COLUMN, errors.COLUMN_LIST_COUNT
        if error.code in [kind.code for kind in gone]:
            raise errors.INVALID_VIEW(*identity) from None
        raise

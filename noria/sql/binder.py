"""The binder's entry points: from a statement's text to what it means."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from noria.errors import NOT_SUPPORTED, SqlError
from noria.errors.queries import TOO_DEEP, UNEQUAL_BRANCHES
from noria.schema import Relations, SqlView, Table
from noria.sql.binding.calls import current_date
from noria.sql.binding.changes import bind_delete, bind_update
from noria.sql.binding.context import BindingContext
from noria.sql.binding.expressions import bind_expression
from noria.sql.binding.inserts import bind_insert
from noria.sql.binding.literal_checks import StatementLiterals
from noria.sql.binding.queries import bind_query
from noria.sql.binding.scope import Block, Clause, Environment, ScopeColumn, row_input
from noria.sql.binding.tables import bind_view, without_hidden_digits
from noria.sql.binding.targets import is_updatable
from noria.sql.binding.user_variables import carried_types
from noria.sql.names import quote_name
from noria.sql.parsing.parser import Parser
from noria.sql.parsing.source import Source
from noria.sql.parsing.statements import parse_expression, parse_query_or_write, parse_whole
from noria.sql.parsing.syntax import (
    DeleteSyntax,
    InsertSyntax,
    SelectSyntax,
    UpdateSyntax,
)
from noria.sql.statements import (
    Bound,
    Locking,
    Query,
    ResultColumn,
    Select,
    SessionValue,
    Statement,
)
from noria.sql.stored_text import in_default_mode
from noria.values.expressions import Expr
from noria.values.settings import Settings
from noria.values.types import SqlType, varchar

VariableType = Callable[[SessionValue], SqlType]

_MOST_BINDINGS = 5
"""A statement is bound again until the types of the variables that it carries stay the same."""


def _any_text(_: SessionValue) -> SqlType:
    return varchar()


class _NoRelations:
    def find(self, database: str, name: str) -> None:
        raise NOT_SUPPORTED("a subquery in a default, a check or a generated column")

    def has_database(self, name: str) -> bool:
        return False

    def routine(self, kind: str, database: str, name: str) -> None:
        """A table's own expressions cannot call one."""


def bind_source(
    source: Source, relations: Relations, settings: Settings, variable_type: VariableType
) -> Bound:
    literals = () if source.constant else source.values
    carried: dict[str, SqlType] = {}
    for _ in range(_MOST_BINDINGS):
        context = BindingContext(relations, literals, variable_type, carried=carried)
        context.exact_literals, context.scope = source.constant, source.scope
        context.spare_parts += len(source.text)
        try:
            statement = _bind_statement(source, _environment(context, settings))
        except RecursionError:
            raise TOO_DEEP() from None
        if not context.assigned_variables or (carried := carried_types(context)) == context.carried:
            break
    return Bound(
        statement,
        source.text.strip(),
        tuple(context.tables.values()),
        frozenset(context.names),
        tuple(dict.fromkeys(context.needs)),
        tuple(context.session_values),
        bool(context.volatile_calls or context.stored_function_calls),
        tuple(context.switches),
        tuple(context.checks),
        calls_functions=bool(context.stored_function_calls),
        builtins=frozenset(context.builtins),
        searches_text=context.searches_text,
    )


def bind_row_expression(
    text: str, table: Table, settings: Settings
) -> tuple[Expr, tuple[SessionValue, ...]]:
    """A default, a check or a generated column. Column ids are the table's slots."""
    context = BindingContext(_NoRelations(), (), _any_text)
    block = Block(_environment(context, settings), row_input(table))
    block.clause = Clause.VALUES
    try:
        expression = block.bind(parse_expression(Source.of_text(text, settings)))
    except RecursionError:
        raise TOO_DEEP() from None
    if context.blocks > 1:
        raise NOT_SUPPORTED("a subquery in a default, a check or a generated column")
    return expression, tuple(context.session_values)


def view_text(query: str, database: str, relations: Relations, settings: Settings) -> str:
    """A view's query as it is stored: each `*` is spelled out, lest new columns change the view.

    So is the database of each table outside the view's own, which is the default in a dump.
    """
    parser = Parser(Source.of_text(query, settings))
    context = BindingContext(relations, (), _any_text)
    context.spare_parts += len(query)
    stars = context.stars = {}
    bind_query(parser.parse_query(), _environment(context, settings), True)
    elsewhere: dict[tuple[int, int], list[tuple[str, ...]]] = {
        span: [name] for span, name in context.unqualified.items() if name[0] != database
    }
    edits = {
        span: ", ".join(".".join(map(quote_name, name)) for name in names)
        for span, names in [*stars.items(), *elsewhere.items()]
    }
    return in_default_mode(parser.source, parser.tokens_since(0), edits)


def is_updatable_view(view: SqlView, relations: Relations, settings: Settings) -> bool:
    environment = _environment(BindingContext(relations, (), _any_text), settings)
    try:
        return is_updatable(bind_view(view, view.name, environment).relations[0])
    except SqlError:  # its tables have gone or changed
        return False


def _environment(context: BindingContext, settings: Settings) -> Environment:
    today = partial(current_date, context, settings)
    while_binding = replace(settings, today=today, literals=StatementLiterals(context))
    return Environment(context, while_binding, bind_query, bind_expression)


def _bind_statement(source: Source, environment: Environment) -> Statement:
    syntax, settings = parse_whole(source, parse_query_or_write), environment.settings
    if settings.literals and not isinstance(syntax, SelectSyntax):
        settings.literals.is_strict = settings.strict and not syntax.ignore
    match syntax:
        case SelectSyntax():
            return _bind_select(syntax, environment)
        case InsertSyntax():
            environment.context.verb = "INSERT"
            return bind_insert(syntax, environment)
        case UpdateSyntax():
            environment.context.verb = "UPDATE"
            return bind_update(syntax, environment)
        case DeleteSyntax():
            environment.context.verb = "DELETE"
            return bind_delete(syntax, environment)


def _bind_select(syntax: SelectSyntax, environment: Environment) -> Select:
    result = bind_query(syntax.query, environment, not syntax.into)
    if syntax.into and len(syntax.into) != len(result.fields):
        raise UNEQUAL_BRANCHES()
    if not syntax.into:
        result = without_hidden_digits(result)
    context = environment.context
    return Select(
        Query(result.plan, result.columns, result.order, result.count, result.offset),
        tuple(map(_result_column, result.fields)),
        _locking(context, bool(syntax.into)),
        syntax.into,
        context.counts_all_rows and result.count is not None,
        syntax.max_execution_time,
        tuple(context.varying_names.items()),
        result.uncut,
    )


def _locking(context: BindingContext, has_into: bool) -> Locking | None:
    if not context.locks:
        return None
    clauses = [clause for clause, _ in context.locks]
    waits = {(clause.nowait, clause.skip_locked) for clause in clauses}
    if len(waits) > 1:
        raise NOT_SUPPORTED("locking clauses that wait in different ways")
    tables = frozenset(table for _, tables in context.locks for table in tables)
    if has_into and not tables:
        # `SELECT (subquery) INTO @x FOR SHARE` is how SET evaluates. It locks all that it reads.
        tables = frozenset(table.id for table in context.tables.values() if table.is_stored)
        if not tables:
            return None
    return Locking(any(clause.exclusive for clause in clauses), tables, *waits.pop())


def _result_column(field: ScopeColumn) -> ResultColumn:
    table, column = field.table, field.definition
    if table is None or column is None:
        return ResultColumn(field.name, field.column.type, table_alias=field.label)
    led = [
        index for index in table.indexes if index.slots[0] == column.slot and not index.automatic
    ]
    unique = any(index.unique and len(index.slots) == 1 for index in led)
    return ResultColumn(
        field.name,
        field.column.type,
        table.database,
        field.label,
        table.name,
        column.name,
        primary=column.slot in table.primary.slots,
        unique=unique,
        indexed=bool(led) and not unique,
        auto_increment=column.auto_increment,
    )

"""CREATE TABLE: from a list of columns, LIKE another table, or AS a query."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from noria.engine.catalog.relations import Name
from noria.engine.ddl import contents
from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.column_definitions import has_default_expression, is_long
from noria.engine.ddl.columns import bytes_per_character
from noria.engine.ddl.definition import revise
from noria.engine.ddl.draft import empty_table, with_new_ids
from noria.engine.ddl.foreign_keys import link
from noria.engine.ddl.names import CHECK_INFIX, checked_constraint_name
from noria.engine.results import Done, ResultSet
from noria.errors import DUPLICATE_COLUMN, NOT_SUPPORTED
from noria.errors import schema as errors
from noria.schema import IndexKind, Table
from noria.sql.commands.schema_syntax import ColumnDefinition, CreateTable, Element
from noria.sql.statements import ResultColumn, Select
from noria.values.types import Kind, SqlType, Value

# Past this many characters MySQL too makes a computed column TEXT or BLOB.
_LONGEST_COMPUTED_STRING = 512
_MAX_DECIMAL_DIGITS, _MAX_DECIMAL_SCALE = 65, 30


def create_table(command: CreateTable, change: SchemaChange) -> Done:
    name = change.locate(command.name, "CREATE")
    if command.if_not_exists and (change.find(name) or name in change.catalog.virtual):
        change.session.warn(errors.TABLE_EXISTS(name[1]), "Note")
        return Done()
    change.check_free(name)
    if command.like is not None:
        source = change.session.find_relation(command.like, ("SELECT",))
        if not isinstance(source, Table) or source.virtual:
            raise errors.WRONG_OBJECT(source.database, source.name, "BASE TABLE")
        change.begin_table(_like(change, source, name))
        return Done()
    elements, selected = command.elements, []
    if command.query is not None:
        change.require("INSERT", *name)
        selected = _selected_columns(change, command.query)
        elements = _merged(elements, selected)
    clauses = (*elements, command.partition_by) if command.partition_by else elements
    revision = revise(change, empty_table(change, *name), clauses, command.options)
    table = revision.table
    change.begin_table(table)
    change.store.raise_next_id(table, command.options.auto_increment or 1)
    if command.query is None:
        return Done()
    count = _fill(change, table, command.query, [column.name for column in selected])
    contents.enforce_foreign_keys(change, table, revision.untried_foreign_keys)
    warnings = len(change.session.warnings)
    return Done(count, info=f"Records: {count}  Duplicates: 0  Warnings: {warnings}")


def _like(change: SchemaChange, source: Table, name: Name) -> Table:
    """Foreign keys and triggers are not copied, and checks are named afresh."""
    checks = tuple(
        replace(check, name=checked_constraint_name(f"{name[1]}{CHECK_INFIX}{n}"))
        for n, check in enumerate(source.checks, 1)
    )
    copy = replace(
        source, database=name[0], name=name[1], foreign_keys=(), checks=checks, triggers=()
    )
    table = with_new_ids(change, copy)
    if table.temporary and any(each.kind is IndexKind.FULLTEXT for each in table.search_indexes):
        raise errors.TEMPORARY_FULLTEXT()
    link(change, table, table, [])
    return table


def _selected_columns(change: SchemaChange, query: str) -> list[ColumnDefinition]:
    select = change.session.bind(query).statement
    if not isinstance(select, Select) or select.into:
        raise NOT_SUPPORTED("CREATE TABLE from a statement that gives no rows")
    return [_definition_of(change, column) for column in select.columns]


def _definition_of(change: SchemaChange, result: ResultColumn) -> ColumnDefinition:
    """A column that is selected as it stands keeps its declared type, default and comment."""
    table = change.session.relations.find(result.database, result.table)
    source = table.by_name.get(result.column.lower()) if isinstance(table, Table) else None
    type = _storable(result.type) if source is None else source.type
    definition = ColumnDefinition(
        result.name,
        type.name,
        _arguments(type),
        type.unsigned,
        collation=type.collation,
        nullable=None if result.type.nullable else False,
        srid=type.srid,
    )
    if source is not None:
        definition.comment = source.comment
        definition.default = None if has_default_expression(source) else source.default
    return definition


def _storable(type: SqlType) -> SqlType:
    """The type of a column for an expression's values."""
    match type.kind:
        case Kind.NULL:
            return SqlType(Kind.BINARY, "varbinary")
        case Kind.DECIMAL:
            scale = min(type.scale, _MAX_DECIMAL_SCALE)
            digits = min(max(type.length, scale, 1), _MAX_DECIMAL_DIGITS)
            return replace(type, length=digits, scale=scale)
        case Kind.DOUBLE:
            return SqlType(Kind.DOUBLE, type.name)
        case Kind.TEXT | Kind.BINARY if not is_long(type):
            is_text, length = type.kind is Kind.TEXT, type.length
            if length <= _LONGEST_COMPUTED_STRING:
                return replace(type, name="varchar" if is_text else "varbinary", length=length)
            size = "" if length * bytes_per_character(type.collation) < 2**16 else "long"
            return replace(type, name=size + ("text" if is_text else "blob"))
    return type


def _arguments(type: SqlType) -> tuple[int | str, ...]:
    match type.kind:
        case _ if type.kind is Kind.DECIMAL or type.fixed_point:
            return type.length, type.scale
        case Kind.DATETIME | Kind.TIME:
            return (type.scale,)
        case Kind.TEXT | Kind.BINARY | Kind.BIT if not is_long(type):
            return (type.length,)
        case Kind.INTEGER if type.name == "tinyint" and type.length == 1:
            return (1,)
    return type.members


def _merged(elements: Sequence[Element], selected: list[ColumnDefinition]) -> tuple[Element, ...]:
    """Columns that are only listed come first, then the query's, as listed if they are."""
    listed: dict[str, ColumnDefinition] = {}
    for column in elements:
        if not isinstance(column, ColumnDefinition):
            continue
        if listed.setdefault(column.name.lower(), column) is not column:
            raise DUPLICATE_COLUMN(column.name)
    from_query = [listed.pop(column.name.lower(), column) for column in selected]
    constraints = [each for each in elements if not isinstance(each, ColumnDefinition)]
    return *listed.values(), *from_query, *constraints


def _fill(change: SchemaChange, table: Table, query: str, names: list[str]) -> int:
    maker = contents.row_maker(change, table)
    slots = [table.by_name[name.lower()].slot for name in names]
    for slot in slots:
        maker.rules.check_assignable(slot)
    start, formulas = maker.rules.starting_row(slots)
    defaults = maker.bind(formulas)

    def rows() -> Iterator[list[Value]]:
        result = change.session.query(query)
        assert isinstance(result, ResultSet)
        types = [column.type for column in result.columns]
        fields = list(map(maker.rules.field, slots, types))
        for values in result.rows:
            row = start.copy()
            maker.fill(row, fields, values)
            maker.assign(row, defaults)
            yield row

    try:
        return contents.load(change, maker, rows(), numbers=True)
    finally:
        if not table.temporary:
            change.session.transaction.commit()  # with autocommit off, the query opened one

"""Turn a column as it was written into a column of a table."""

from dataclasses import replace

from noria.engine.ddl.names import checked_name
from noria.engine.state import SessionState
from noria.errors import SqlError
from noria.errors import schema as errors
from noria.errors.queries import WRONG_USAGE
from noria.errors.values import COLLATION_MISMATCH, LENGTH_TOO_BIG, WRONG_COLUMN_SPECIFIER
from noria.schema import Index, Table, TableColumn
from noria.sql.binder import bind_row_expression
from noria.sql.commands.schema_elements import current_timestamp
from noria.sql.commands.schema_syntax import ColumnDefinition
from noria.values.coercion.storing import storer
from noria.values.compiler import evaluate
from noria.values.declarations import declared_type, zero_filled
from noria.values.rendering import sql_literal, text_renderer
from noria.values.spatial.reference_systems import find_system
from noria.values.text.collations import COLLATIONS, find_charset, find_collation
from noria.values.types import Kind, SqlType

_NO_COLUMNS = Table(0, "", "", (), 0, Index(0, "", ()))


def choose_collation(charset: str | None, collation: str | None, inherited: str) -> str:
    if collation is None:
        return inherited if charset is None else find_charset(charset).default_collation
    chosen = find_collation(collation)
    if charset is not None and find_charset(charset).name != chosen.charset:
        raise COLLATION_MISMATCH(collation, charset)
    return chosen.name


def is_long(type: SqlType) -> bool:
    """TEXT, BLOB, JSON and geometries take no literal default, and are not indexed whole."""
    return type.name.endswith(("text", "blob", "json")) or type.is_geometry


def has_default_expression(column: TableColumn) -> bool:
    return column.default is not None and column.default.startswith("(")


def define_column(
    definition: ColumnDefinition, slot: int, table_collation: str, session: SessionState
) -> TableColumn:
    """Its expressions are checked later, when the table's other columns are known."""
    name = checked_name(definition.name, errors.WRONG_COLUMN_NAME)
    collation = choose_collation(definition.charset, definition.collation, table_collation)
    if definition.binary_collation and collation != "binary":
        collation = find_collation(COLLATIONS[collation].charset + "_bin").name
    nullable = definition.nullable is not False and not definition.auto_increment
    type = _type(definition, collation, nullable, session)
    if definition.zerofill:
        type = zero_filled(type, definition.arguments)
    if definition.srid is not None:
        if not type.is_geometry:
            raise WRONG_USAGE("SRID", "non-geometry column")
        type = replace(type, srid=find_system(definition.srid).id)
    if definition.auto_increment and (type.kind is not Kind.INTEGER or type.name == "year"):
        raise WRONG_COLUMN_SPECIFIER(name)
    if definition.on_update is not None and not _takes_now(type, definition.on_update):
        raise errors.INVALID_ON_UPDATE(name)
    if definition.generated is not None and (definition.auto_increment or definition.on_update):
        attribute = "AUTO_INCREMENT" if definition.auto_increment else "ON UPDATE"
        raise WRONG_USAGE(attribute, "generated column")
    column = TableColumn(
        name,
        slot,
        type,
        auto_increment=definition.auto_increment,
        on_update_now=definition.on_update is not None,
        generated=definition.generated,
        virtual=definition.virtual,
        comment=definition.comment,
        invisible=definition.invisible,
    )
    return with_default(column, definition.default, session)


def _type(
    definition: ColumnDefinition, collation: str, nullable: bool, session: SessionState
) -> SqlType:
    """Outside strict mode, a VARCHAR or VARBINARY that is too long becomes a TEXT or a BLOB."""
    name, spelling = definition.name, definition.type_name.upper()
    details = definition.arguments, definition.unsigned, collation, nullable, name
    try:
        return declared_type(spelling, *details)
    except SqlError as error:
        large = {"VARCHAR": "TEXT", "VARBINARY": "BLOB"}.get(spelling)
        if (
            error.code != LENGTH_TOO_BIG.code
            or not large
            or definition.default
            or session.settings.strict
        ):
            raise
    session.warn(errors.COLUMN_CONVERTED(name, spelling, large), "Note")
    return declared_type(large, *details)


def with_default(column: TableColumn, text: str | None, session: SessionState) -> TableColumn:
    if text is not None and column.generated is not None:
        raise WRONG_USAGE("DEFAULT", "generated column")
    if text == "NULL" and not (column.type.nullable or column.auto_increment):
        raise errors.INVALID_DEFAULT(column.name)
    if text is None or text == "NULL":
        return replace(column, default=None)
    is_now = text.startswith("CURRENT_TIMESTAMP")
    if column.auto_increment or (is_now and not _takes_now(column.type, text)):
        raise errors.INVALID_DEFAULT(column.name)
    is_literal = not is_now and not text.startswith("(")
    return replace(column, default=_literal(column, text, session) if is_literal else text)


def _takes_now(type: SqlType, text: str) -> bool:
    return type.kind is Kind.DATETIME and text == current_timestamp(type.scale)


def _literal(column: TableColumn, text: str, session: SessionState) -> str | None:
    """The literal as the column would hold it, which is how SHOW CREATE TABLE gives it."""
    type, settings = column.type, session.settings
    if is_long(type):
        if settings.loads_dump:
            return f"({text})"  # MariaDB leaves out the brackets that MySQL asks for
        if settings.strict or text not in ("''", '""'):
            raise errors.LONG_COLUMN_DEFAULT(column.name)
        session.warn(errors.LONG_COLUMN_DEFAULT(column.name))
        return None
    if not settings.strict:
        settings = settings.without_modes("NO_ZERO_DATE", "NO_ZERO_IN_DATE")
    expression, _ = bind_row_expression(text, _NO_COLUMNS, settings)
    try:
        value = storer(type, column.name, settings, expression.type)(evaluate(expression), 1)
    except SqlError:
        raise errors.INVALID_DEFAULT(column.name) from None
    if type.kind is Kind.BIT:
        return f"b'{value:b}'"
    return sql_literal(text_renderer(type)(value))

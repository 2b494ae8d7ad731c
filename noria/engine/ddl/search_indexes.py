"""What FULLTEXT and SPATIAL indexes require of their definitions and their columns."""

from dataclasses import replace

from noria.engine.ddl.draft import Draft
from noria.errors import schema as errors
from noria.errors.queries import WRONG_USAGE
from noria.schema import Index, IndexKind, TableColumn
from noria.sql.commands.schema_syntax import KeyDefinition
from noria.values.types import Kind


def with_implied_kind(draft: Draft, key: KeyDefinition) -> KeyDefinition:
    """Any key of a geometry is a SPATIAL one. A FULLTEXT key takes whole values."""
    if key.kind is IndexKind.FULLTEXT:
        if draft.original.temporary:
            raise errors.TEMPORARY_FULLTEXT()
        if any(part.is_expression for part in key.parts):
            raise errors.FULLTEXT_EXPRESSION()
        return replace(key, parts=tuple(replace(part, prefix=None) for part in key.parts))
    columns = [draft.column(part.column) for part in key.parts if not part.is_expression]
    if any(column and column.type.is_geometry for column in columns):
        return replace(key, kind=IndexKind.SPATIAL)
    return key


def check_search_index(index: Index, columns: list[TableColumn]) -> None:
    if any(part.descending for part in index.parts):
        raise WRONG_USAGE("spatial/fulltext/hash index", "explicit index order")
    (_check_fulltext if index.kind is IndexKind.FULLTEXT else _check_spatial)(index, columns)


def _check_fulltext(index: Index, columns: list[TableColumn]) -> None:
    for column in columns:
        if column.type.kind is Kind.JSON:
            raise errors.JSON_KEY(column.name)
        if column.type.kind is not Kind.TEXT or column.type.collation != columns[0].type.collation:
            raise errors.WRONG_FULLTEXT_COLUMN(column.name)
        if column.generated is not None and column.virtual:
            raise errors.FULLTEXT_VIRTUAL_COLUMN()


def _check_spatial(index: Index, columns: list[TableColumn]) -> None:
    if index.unique:
        raise errors.UNIQUE_SPATIAL_INDEX()
    if len(columns) > 1:
        raise errors.TOO_MANY_KEY_PARTS(1)
    if not columns[0].type.is_geometry:
        raise errors.WRONG_SPATIAL_COLUMN()
    if index.parts[0].prefix:
        raise errors.WRONG_PREFIX(columns[0].name)
    if columns[0].type.nullable:
        raise errors.NULL_IN_SPATIAL_INDEX()

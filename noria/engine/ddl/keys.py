"""Add, drop and rename a draft's indexes, and check them against its columns."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from noria.engine.ddl.column_definitions import is_long
from noria.engine.ddl.columns import bytes_per_character
from noria.engine.ddl.draft import Draft
from noria.engine.ddl.indexed_expressions import add_indexed_expression, type_indexed_expressions
from noria.engine.ddl.names import checked_name, index_name
from noria.engine.ddl.search_indexes import check_search_index, with_implied_kind
from noria.errors import DUPLICATE_COLUMN
from noria.errors import schema as errors
from noria.errors.queries import NO_SUCH_INDEX
from noria.schema import PRIMARY, Index, IndexKind, IndexPart, TableColumn
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_syntax import Clause, KeyDefinition, KeyPart
from noria.values.types import Kind

MAX_KEYS = 64
MAX_KEY_PARTS = 16
MAX_KEY_BYTES = 3072


def index_starting_with(indexes: Iterable[Index], slots: tuple[int, ...]) -> Index | None:
    """A declared index that can serve a foreign key on these columns."""
    for index in indexes:
        whole = not any(part.prefix for part in index.parts[: len(slots)])
        leads = index.slots[: len(slots)] == slots
        is_ordered = index.kind is IndexKind.BTREE and index.holds_whole_values
        if leads and whole and is_ordered and not index.automatic:
            return index
    return None


def drop_index(draft: Draft, name: str) -> None:
    index = draft.index(name)
    if index is None:
        raise errors.NOTHING_TO_DROP(name)
    draft.drop_index(index)


def change_keys(draft: Draft, clauses: Sequence[Clause]) -> None:
    """The draft's columns are final."""
    columns = {column.slot: column for column in draft.columns + draft.indexed_expressions}
    _alter_existing(draft, clauses)
    draft.indexes = [each for index in draft.indexes if (each := _fitted(draft, index, columns))]
    for clause in clauses:
        if isinstance(clause, KeyDefinition):
            draft.indexes.append(_define(draft, with_implied_kind(draft, clause)))
        elif isinstance(clause, syntax.ForeignKeyDefinition):
            key = KeyDefinition(
                clause.name or clause.index_name, tuple(map(KeyPart, clause.columns))
            )
            draft.indexes.append(replace(_define(draft, key), for_foreign_key=True))
        if len(draft.indexes) > 2 * MAX_KEYS:
            raise errors.TOO_MANY_KEYS(MAX_KEYS)
    for index in reversed(draft.indexes.copy()):
        others = (other for other in draft.indexes if other is not index and _ascends(other, index))
        if index.for_foreign_key and index_starting_with(others, index.slots):
            draft.indexes.remove(index)
    type_indexed_expressions(draft)
    columns |= {column.slot: column for column in draft.indexed_expressions}
    _name_indexes(draft, columns)
    _check_keys(draft, columns)


def _ascends(index: Index, like: Index) -> bool:
    return not any(part.descending for part in index.parts[: len(like.parts)])


def _alter_existing(draft: Draft, clauses: Sequence[Clause]) -> None:
    changed: dict[int, Index] = {}
    for clause in clauses:
        if not isinstance(clause, syntax.RenameIndex | syntax.SetIndexVisibility):
            continue
        index = draft.index(clause.name)
        if index is None:
            raise NO_SUCH_INDEX(clause.name, draft.original.name)
        index = changed.get(index.id, index)
        if isinstance(clause, syntax.SetIndexVisibility):
            changed[index.id] = replace(index, invisible=clause.invisible)
        elif index.name == PRIMARY:
            raise errors.WRONG_INDEX_NAME(PRIMARY)
        else:
            name = _checked_index_name(clause.new_name)
            changed[index.id] = replace(index, name=name, for_foreign_key=False)
    draft.indexes = [changed.get(index.id, index) for index in draft.indexes]


def _fitted(draft: Draft, index: Index, columns: dict[int, TableColumn]) -> Index | None:
    """An index loses its dropped columns, and the prefixes that no longer cut anything."""
    parts = tuple(
        part if _cuts(columns[part.slot], part.prefix) else replace(part, prefix=None)
        for part in index.parts
        if part.slot in columns
    )
    if parts == index.parts:
        return index
    return replace(index, id=draft.change.store.new_id(), parts=parts) if parts else None


def _is_string(column: TableColumn) -> bool:
    return column.type.kind in (Kind.TEXT, Kind.BINARY)


def _cuts(column: TableColumn, prefix: int | None) -> bool:
    if prefix is None or not _is_string(column):
        return False
    return is_long(column.type) or prefix < column.type.length


def _checked_index_name(name: str) -> str:
    if name.upper() == PRIMARY:
        raise errors.WRONG_INDEX_NAME(name)
    return checked_name(name, errors.WRONG_INDEX_NAME)


def _define(draft: Draft, key: KeyDefinition) -> Index:
    if len(key.parts) > MAX_KEY_PARTS:
        raise errors.TOO_MANY_KEY_PARTS(MAX_KEY_PARTS)
    parts: dict[int, IndexPart] = {}
    for part in key.parts:
        if part.is_expression and key.primary:
            raise errors.EXPRESSION_IN_PRIMARY_KEY()
        find = partial(add_indexed_expression, draft) if part.is_expression else draft.column
        column = find(part.column)
        if column is None:
            raise errors.UNKNOWN_KEY_COLUMN(part.column)
        if column.slot in parts:
            raise DUPLICATE_COLUMN(part.column)
        if part.prefix == 0:
            raise errors.EMPTY_PREFIX(part.column)
        cuts = _cuts(column, part.prefix)
        is_whole = _is_string(column) and part.prefix == column.type.length
        if part.prefix and not (cuts or is_whole):
            raise errors.WRONG_PREFIX(part.column)
        prefix = part.prefix if cuts else None
        if key.kind is IndexKind.BTREE and not (key.unique or draft.change.settings.strict):
            prefix = _shortened(draft, column, prefix)
        parts[column.slot] = IndexPart(column.slot, prefix, part.descending)
    if key.primary and draft.index(PRIMARY):
        raise errors.SECOND_PRIMARY_KEY()
    return Index(
        draft.change.store.new_id(),
        PRIMARY if key.primary else "" if key.name is None else _checked_index_name(key.name),
        tuple(parts.values()),
        key.unique,
        invisible=key.invisible,
        comment=key.comment,
        kind=key.kind,
        by_ngrams=key.by_ngrams,
    )


def _shortened(draft: Draft, column: TableColumn, prefix: int | None) -> int | None:
    """Outside strict mode, a part that is too long for any key becomes a prefix."""
    if _part_bytes(column, IndexPart(column.slot, prefix)) <= MAX_KEY_BYTES:
        return prefix
    draft.change.session.warn(errors.KEY_TOO_LONG(MAX_KEY_BYTES))
    return MAX_KEY_BYTES // bytes_per_character(column.type.collation)


def _name_indexes(draft: Draft, columns: dict[int, TableColumn]) -> None:
    taken: set[str] = set()
    for index in draft.indexes:
        if index.name and index.name.lower() in taken:
            raise errors.DUPLICATE_KEY_NAME(index.name)
        taken.add(index.name.lower())
    for position, index in enumerate(draft.indexes):
        if not index.name:
            name = index_name(columns[index.slots[0]].name or "functional_index", taken)
            draft.indexes[position] = replace(index, name=name)
            taken.add(name.lower())


def _check_keys(draft: Draft, columns: dict[int, TableColumn]) -> None:
    if len(draft.indexes) > MAX_KEYS:
        raise errors.TOO_MANY_KEYS(MAX_KEYS)
    for index in draft.indexes:
        if index.kind is not IndexKind.BTREE:
            check_search_index(index, [columns[slot] for slot in index.slots])
        elif sum(_part_bytes(columns[part.slot], part) for part in index.parts) > MAX_KEY_BYTES:
            raise errors.KEY_TOO_LONG(MAX_KEY_BYTES)
    counters = [column.slot for column in draft.columns if column.auto_increment]
    leading = {index.slots[0] for index in draft.indexes}
    if len(counters) > 1 or not leading.issuperset(counters):
        raise errors.WRONG_AUTO_INCREMENT()
    primary = draft.index(PRIMARY)
    if primary is None:
        return
    if primary.invisible:
        raise errors.INVISIBLE_PRIMARY_KEY()
    for column in map(columns.__getitem__, primary.slots):
        if column.slot in draft.declared_null and column.type.nullable:
            raise errors.NULL_IN_PRIMARY_KEY()
        draft.update_column(replace(column, type=replace(column.type, nullable=False)))


def _part_bytes(column: TableColumn, part: IndexPart) -> int:
    """Only strings are counted: the other types add a few bytes each."""
    type = column.type
    if type.kind is Kind.JSON:
        raise errors.JSON_KEY(column.name)
    if is_long(type) and part.prefix is None:
        raise errors.PREFIX_NEEDED(column.name)
    if column.indexed or not _is_string(column):
        return 0
    return (part.prefix or type.length) * bytes_per_character(type.collation)

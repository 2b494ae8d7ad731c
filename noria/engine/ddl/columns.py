"""Add, drop, change and move a draft's columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from noria.engine.ddl.column_definitions import define_column, has_default_expression, with_default
from noria.engine.ddl.draft import Draft
from noria.engine.ddl.names import checked_name
from noria.errors import DUPLICATE_COLUMN, UNKNOWN_COLUMN
from noria.errors import schema as errors
from noria.schema import TableColumn
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_syntax import Clause, ColumnDefinition, Place
from noria.sql.stored_text import columns_in, with_columns_renamed
from noria.values.declarations import declared_type
from noria.values.text.collations import CHARSETS, COLLATIONS
from noria.values.types import Kind, SqlType

MAX_COLUMNS = 1017
_TEXT_SIZES = ("tinytext", "text", "mediumtext", "longtext")


def change_columns(draft: Draft, clauses: Sequence[Clause]) -> None:
    """Clauses name existing columns as they were before the statement, so two can swap names."""
    for clause in clauses:
        if isinstance(clause, syntax.DropColumn):
            column = draft.column(clause.name)
            if column is None:
                raise errors.NOTHING_TO_DROP(clause.name)
            draft.columns.remove(column)
    by_old_name = {column.name.lower(): column for column in draft.columns}
    dropped = draft.original.by_name.keys() - by_old_name.keys()
    new_names = _new_names(draft, clauses, by_old_name)
    redefined = {each.name.lower() for each in clauses if isinstance(each, syntax.ChangeColumn)}
    draft.columns = [
        column if name in redefined else _carried_over(column, dropped, new_names)
        for name, column in by_old_name.items()
    ]
    draft.indexed_expressions = [
        _carried_over(column, dropped, new_names) for column in draft.indexed_expressions
    ]
    _carry_over_checks(draft, dropped, new_names)
    _write_columns(draft, clauses, {name: c.slot for name, c in by_old_name.items()})
    _check_column_list(draft)


def _new_names(
    draft: Draft, clauses: Sequence[Clause], by_old_name: dict[str, TableColumn]
) -> dict[str, str]:
    new_names: dict[str, str] = {}
    for clause in clauses:
        if isinstance(clause, syntax.ChangeColumn | syntax.RenameColumn):
            old_name = clause.name.lower()
            if old_name not in by_old_name or old_name in new_names:
                raise UNKNOWN_COLUMN(clause.name, draft.original.name)
            if isinstance(clause, syntax.ChangeColumn):
                new_names[old_name] = clause.definition.name
            else:
                new_names[old_name] = checked_name(clause.new_name, errors.WRONG_COLUMN_NAME)
    return new_names


def _carried_over(column: TableColumn, dropped: set[str], new_names: dict[str, str]) -> TableColumn:
    if column.generated is not None:
        if lost := columns_in(column.generated) & dropped:
            error = errors.INDEX_DEPENDENCY if column.indexed else errors.GENERATED_DEPENDENCY
            raise error(min(lost))
        column = replace(column, generated=with_columns_renamed(column.generated, new_names))
    elif column.default and has_default_expression(column):
        if lost := columns_in(column.default) & dropped:
            raise errors.DEFAULT_DEPENDENCY(min(lost))
        column = replace(column, default=with_columns_renamed(column.default, new_names))
    return replace(column, name=new_names.get(column.name.lower(), column.name))


def _carry_over_checks(draft: Draft, dropped: set[str], new_names: dict[str, str]) -> None:
    """A check that names only one column is dropped with that column."""
    kept = []
    for check in draft.checks:
        used = columns_in(check.condition)
        if used.isdisjoint(dropped):
            kept.append(replace(check, condition=with_columns_renamed(check.condition, new_names)))
        elif len(used) > 1:
            raise errors.CHECK_DEPENDENCY(check.name, min(used & dropped))
    draft.checks = kept


def _write_columns(draft: Draft, clauses: Sequence[Clause], slots: dict[str, int]) -> None:
    session = draft.change.session

    def existing(name: str) -> TableColumn:
        slot = slots.get(name.lower())
        column = next((c for c in draft.columns if c.slot == slot), None) or draft.column(name)
        if column is None:
            raise UNKNOWN_COLUMN(name, draft.original.name)
        return column

    def define(definition: ColumnDefinition, slot: int) -> TableColumn:
        if definition.nullable:
            draft.declared_null.add(slot)
        return define_column(definition, slot, draft.collation, session)

    for clause in clauses:
        if isinstance(clause, syntax.ChangeColumn):
            old = existing(clause.name)
            draft.update_column(replace(define(clause.definition, old.slot), fill=old.fill))
    for clause in clauses:
        match clause:
            case ColumnDefinition():
                if len(draft.columns) >= MAX_COLUMNS:
                    raise errors.TOO_MANY_COLUMNS(MAX_COLUMNS)
                draft.columns.append(define(clause, draft.new_slot()))
                _move(draft, draft.columns[-1], clause.place)
            case syntax.ChangeColumn():
                _move(draft, existing(clause.name), clause.definition.place)
            case syntax.SetDefault():
                draft.update_column(with_default(existing(clause.name), clause.default, session))
            case syntax.SetColumnVisibility():
                draft.update_column(replace(existing(clause.name), invisible=clause.invisible))


def _move(draft: Draft, column: TableColumn, place: Place | None) -> None:
    if place is None:
        return
    draft.columns.remove(column)
    before = None if place.after is None else draft.column(place.after)
    if before is None and place.after is not None:
        raise UNKNOWN_COLUMN(place.after, draft.original.name)
    draft.columns.insert(0 if before is None else draft.columns.index(before) + 1, column)


def _check_column_list(draft: Draft) -> None:
    if draft.original.columns and not draft.columns:
        raise errors.ALL_COLUMNS_DROPPED()
    if all(column.invisible for column in draft.columns):
        raise errors.NO_VISIBLE_COLUMN()
    uses = Counter(column.name.lower() for column in draft.columns)
    for column in reversed(draft.columns):
        if uses[column.name.lower()] > 1:
            raise DUPLICATE_COLUMN(column.name)


def convert_columns(draft: Draft) -> None:
    """CONVERT TO CHARACTER SET: every column that has a collation takes the table's."""
    draft.columns = [
        replace(column, type=_converted(column, draft.collation))
        if column.type.kind in (Kind.TEXT, Kind.ENUM, Kind.SET)
        else column
        for column in draft.columns
    ]


def _converted(column: TableColumn, collation: str) -> SqlType:
    type = column.type
    name, arguments = type.name, type.members or (type.length,)
    if name in _TEXT_SIZES:
        # These types count bytes, so wider characters need the next size up.
        grows = bytes_per_character(collation) > bytes_per_character(type.collation)
        name, arguments = _TEXT_SIZES[min(_TEXT_SIZES.index(name) + grows, 3)], ()
    return declared_type(name, arguments, False, collation, type.nullable, column.name)


def bytes_per_character(collation: str | None) -> int:
    return 1 if collation is None else CHARSETS[COLLATIONS[collation].charset].max_bytes

"""Apply a statement's clauses to a table's definition. CREATE TABLE starts from an empty one."""

from collections.abc import Sequence
from dataclasses import dataclass

from noria.engine.ddl.change import SchemaChange
from noria.engine.ddl.column_definitions import choose_collation
from noria.engine.ddl.columns import change_columns, convert_columns
from noria.engine.ddl.draft import Draft
from noria.engine.ddl.expressions import change_checks, check_expressions, find_check
from noria.engine.ddl.foreign_keys import add_foreign_keys, drop_foreign_key, link
from noria.engine.ddl.keys import change_keys, drop_index
from noria.engine.ddl.partitions import change_partitions, may_strand_rows
from noria.errors import NOT_SUPPORTED
from noria.errors import schema as errors
from noria.schema import ForeignKey, Table
from noria.sql.commands import schema_syntax as syntax
from noria.sql.commands.schema_syntax import Clause, Options

MAX_CLAUSES = 4096
# A table of one of these works as well with transactions and durability as without.
_REPLACED_ENGINES = ("myisam", "memory", "heap", "aria", "archive", "csv")
_ENGINES_NOT_BUILT = ("blackhole", "merge", "mrg_myisam", "federated")


@dataclass(frozen=True)
class Revision:
    """A valid definition, and the constraints in it that no rows have been tested against."""

    table: Table
    untried_checks: set[str]
    untried_foreign_keys: list[ForeignKey]
    has_untried_partitions: bool


def revise(
    change: SchemaChange, original: Table, clauses: Sequence[Clause], options: Options
) -> Revision:
    if len(clauses) > MAX_CLAUSES:
        raise errors.TOO_MANY_CLAUSES(MAX_CLAUSES)
    draft = Draft(change, original)
    _apply_options(draft, options)
    for clause in clauses:
        _drop(draft, clause)
    change_columns(draft, clauses)
    if options.convert:
        convert_columns(draft)
    change_keys(draft, clauses)
    foreign_keys = add_foreign_keys(
        draft, [clause for clause in clauses if isinstance(clause, syntax.ForeignKeyDefinition)]
    )
    checks = change_checks(draft, clauses)
    table = change_partitions(change, original, draft.table(), clauses)
    check_expressions(table)
    link(change, original, table, foreign_keys)
    return Revision(
        table, checks, foreign_keys if change.checks_foreign_keys else [], may_strand_rows(clauses)
    )


def _apply_options(draft: Draft, options: Options) -> None:
    change = draft.change
    if options.convert and options.charset is None:
        draft.collation = change.database(draft.original.database).collation
    draft.collation = choose_collation(options.charset, options.collation, draft.collation)
    if options.comment is not None:
        draft.comment = options.comment
    engine = (options.engine or "innodb").lower()
    if engine in _ENGINES_NOT_BUILT:
        raise NOT_SUPPORTED(f"ENGINE={engine.upper()}")
    if engine != "innodb":
        if engine not in _REPLACED_ENGINES and "NO_ENGINE_SUBSTITUTION" in change.settings.sql_mode:
            raise errors.UNKNOWN_ENGINE(options.engine)
        change.session.warn(errors.OTHER_ENGINE(draft.original.name))


def _drop(draft: Draft, clause: Clause) -> None:
    match clause:
        case syntax.DropIndex(name):
            drop_index(draft, name)
        case syntax.DropForeignKey(name):
            drop_foreign_key(draft, name)
        case syntax.DropCheck(name):
            draft.checks.remove(find_check(draft, name))
        case syntax.DropConstraint(name):
            _drop(draft, _specific_drop(draft, name))


def _specific_drop(draft: Draft, name: str) -> Clause:
    drops: list[syntax.DropIndex | syntax.DropForeignKey | syntax.DropCheck] = [
        *(syntax.DropIndex(index.name) for index in draft.indexes if index.unique),
        *(syntax.DropForeignKey(key.name) for key in draft.foreign_keys),
        *(syntax.DropCheck(check.name) for check in draft.checks),
    ]
    drops = [drop for drop in drops if drop.name.lower() == name.lower()]
    if len(drops) != 1:
        raise (errors.AMBIGUOUS_CONSTRAINT if drops else errors.UNKNOWN_CONSTRAINT)(name)
    return drops[0]

"""Finds the table that a write changes, through any views that it names.

A view is updatable if each of its rows stands for one row of a table. Its plan then still has all
of that table's columns, so a write reads the view as a query does, and changes the table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from noria.errors import queries as errors
from noria.schema import Table, TableColumn
from noria.sql.binding.context import BindingContext
from noria.sql.binding.scope import Block, BoundView, Relation, ScopeColumn
from noria.sql.binding.trees import columns_in, is_repeatable, rewrite_deeply, tables_in
from noria.sql.plan import Filter, Limit, Project, Subquery
from noria.values.expressions import Column, Expr, walk


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    table: Table
    base: Relation
    """The table, as the innermost view or else the statement has it in FROM."""
    views: tuple[BoundView, ...] = ()
    """The outermost first."""

    @property
    def name(self) -> tuple[str, str]:
        """Of the view or the table that the statement names."""
        named = self.views[0].definition if self.views else self.table
        return named.database, named.name

    def check_not_in_subquery(self, verb: str, context: BindingContext) -> None:
        if self.table.id in context.subquery_tables:
            name = self.name[1]
            if self.views:
                raise errors.VIEW_PREVENTS_WRITE(name, verb, name)
            raise errors.TARGET_IN_SUBQUERY(name)

    def require(self, privilege: str, context: BindingContext) -> None:
        """The session needs it for what it names, and each view's definer for what that names."""
        definer = None
        for view in self.views:
            context.require(privilege, view.definition, definer)
            definer = view.definer
        context.require(privilege, self.table, definer)

    def conditions(self, context: BindingContext, checked_only: bool) -> list[Expr]:
        """What a row must meet to be in the view, or the part of it that CHECK OPTION enforces."""
        conditions, cascades = [], not checked_only
        for view in self.views:
            option = view.definition.check_option
            cascades |= option == "CASCADED"
            if view.block is not None and (cascades or option == "LOCAL"):
                conditions += view.block.conditions
        computed = self._computed_columns()
        return [_written_out(condition, computed, context) for condition in conditions]

    def over_table(self, value: Expr, context: BindingContext) -> Expr:
        """With the views' computed columns written out, so that they follow earlier assignments."""
        computed = {
            key: each for key, each in self._computed_columns().items() if is_repeatable(each)
        }
        return _written_out(value, computed, context)

    def _computed_columns(self) -> dict[Expr, Expr]:
        computed: dict[Expr, Expr] = {}
        for view in self.views:
            assert view.block is not None
            plan = view.plan
            while plan is not view.block.input.plan and isinstance(plan, Project | Filter | Limit):
                if isinstance(plan, Project):
                    pairs = zip(plan.columns, plan.expressions, strict=True)
                    computed |= {column: value for column, value in pairs if column != value}
                plan = plan.input
        return computed


def _written_out(expression: Expr, computed: dict[Expr, Expr], context: BindingContext) -> Expr:
    def expand(part: Expr) -> Expr | None:
        if type(part) is Column and part in computed:
            context.count_repeat(computed[part])
            return _written_out(computed[part], computed, context)
        return None

    return rewrite_deeply(expression, expand) if computed else expression


def is_updatable(relation: Relation) -> bool:
    if relation.view is None:
        return relation.table is not None and not relation.table.virtual
    if relation.view.is_updatable is None:
        relation.view.is_updatable = _allows_writes(relation.view)
    return relation.view.is_updatable


def _allows_writes(view: BoundView) -> bool:
    block = view.block
    return (
        block is not None
        and view.definition.algorithm != "TEMPTABLE"
        and not block.has_outer_join
        and any(map(is_updatable, block.input.relations))
        and not _has_dependent_subquery(block)
        and {table.id for table in tables_in(*block.conditions)}.isdisjoint(
            base.table.id for base in bases_of(block.input.relations) if base.table
        )
    )


def _has_dependent_subquery(block: Block) -> bool:
    parts = (part for item in block.items for part in walk(item.expression))
    subqueries = [part for part in parts if isinstance(part, Subquery)]
    return not set(columns_in(*subqueries)).isdisjoint(block.input.plan.columns)


def bases_of(relations: Sequence[Relation]) -> Iterator[Relation]:
    """The relations, with those of its own FROM in place of each updatable view."""
    for relation in relations:
        if relation.view and relation.view.block and is_updatable(relation):
            yield from bases_of(relation.view.block.input.relations)
        else:
            yield relation


def stored_column(relation: Relation, field: ScopeColumn) -> tuple[Relation, TableColumn] | None:
    """The base and its column that a field shows as it is. None if the field is computed."""
    while relation.view and relation.view.block and is_updatable(relation):
        block = relation.view.block
        if (origin := block.items[relation.fields.index(field)].origin) is None:
            return None
        field, relation = origin, block.input.relation_of(origin)
    return (relation, field.definition) if field.definition else None


def find_target(relation: Relation, verb: str, fields: Sequence[ScopeColumn] = ()) -> Target:
    """The one table that has the relation's `fields`. With none, it must be the only table."""
    refusal = errors.NOT_INSERTABLE if verb == "INSERT" else errors.NOT_UPDATABLE
    views: list[BoundView] = []
    label = relation.label
    while is_updatable(relation):
        if relation.view is None:
            assert relation.table is not None
            return Target(relation.table, relation, tuple(views))
        views.append(view := relation.view)
        assert view.block is not None
        name, own = (views[0].definition.database, views[0].definition.name), view.block.input
        origins = []
        for field in fields:
            if (origin := view.block.items[relation.fields.index(field)].origin) is None:
                raise errors.COLUMN_NOT_UPDATABLE(field.name)
            origins.append(origin)
        relation, *others = list(map(own.relation_of, origins)) or own.relations
        if any(other is not relation for other in others):
            if fields:
                raise errors.JOIN_VIEW_CHANGES_TWO(*name)
            if verb == "INSERT":
                raise errors.JOIN_VIEW_NEEDS_LIST(*name)
            raise errors.JOIN_VIEW_DELETE(*name)
        fields = origins
    raise refusal(label, verb)

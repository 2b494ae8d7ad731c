"""Binds UPDATE and DELETE: a query for the rows, and what to do to each."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from sqlglot import exp

from noria.errors import queries as errors
from noria.errors.writes import KEY_UPDATED_UNDER_TWO_NAMES
from noria.schema import Table, TableColumn
from noria.sql.binding.common_tables import declare_common_tables
from noria.sql.binding.operands import NULL
from noria.sql.binding.pipeline import PlanBuilder, reorder
from noria.sql.binding.safe_updates import check_safe
from noria.sql.binding.scope import Block, Clause, Environment, Input
from noria.sql.binding.select import bind_limit, bind_order, open_block
from noria.sql.binding.switches import outcome
from noria.sql.binding.targets import Target, bases_of, find_target
from noria.sql.binding.trees import (
    columns_in,
    has_subquery,
    is_repeatable,
    nullable,
    rewrite_deeply,
)
from noria.sql.binding.user_variables import acts_on_variables
from noria.sql.parsing.syntax import DeleteSyntax, UpdateSyntax
from noria.sql.plan import Subquery, Values
from noria.sql.statements import (
    Assignment,
    Delete,
    Query,
    RequiredPrivilege,
    Update,
    WriteTarget,
    WrittenView,
)
from noria.values.branches import only_if, rewrite_leaves
from noria.values.expressions import Column, Expr, Ordering, new_column, substitute


def bind_stored_value(
    node: exp.Expr, table: Table, column: TableColumn, block: Block
) -> Expr | None:
    """None is DEFAULT."""
    if type(node) is exp.Var:
        return None
    if column.generated is not None:
        raise errors.GENERATED_COLUMN_SET(column.name, table.name)
    return block.bind(node)


class Outputs:
    """A query's outputs, which grow as expressions over their positions need more."""

    def __init__(self, input: Input, first_position: int = 0) -> None:
        self.values: list[Expr] = []
        self._first = first_position
        self._positions: dict[Expr, int] = {}
        self._available = set(input.plan.columns)

    def add(self, value: Expr) -> None:
        self._positions.setdefault(value, self._first + len(self.values))
        self.values.append(value)

    def set_aside(self, values: Iterable[Expr]) -> None:
        """Expressions will read copies of these outputs, which no assignment changes."""
        for value in values:
            self._positions.pop(value, None)

    def by_position(self, expression: Expr) -> Expr:
        """Its subqueries stay in it, and are run for each row that is written."""
        positioned: Expr = rewrite_deeply(
            expression,
            lambda part: self._position(part) if self._is_available(part) else None,
        )
        return positioned

    def with_subqueries_added(self, expression: Expr, assigned: Container[int]) -> Expr:
        """By position, leaving the query to run each subquery, which it does faster.

        It cannot for one that depends on the positions in `assigned`, or on a variable
        that is carried from row to row: those will have changed.
        """

        def change(part: Expr, conditions: Iterable[Expr]) -> Expr:
            if isinstance(part, Subquery):
                tests = [self._in_own_terms(test, assigned) for test in conditions]
                is_stale = acts_on_variables(part) or any(
                    self._positions.get(column, -1) in assigned for column in columns_in(part)
                )
                if all(tests) and not is_stale:
                    return self._position(only_if(list(filter(None, tests)), part))
                return self.by_position(part)
            return self._position(part) if isinstance(part, Column) else part

        return rewrite_leaves(expression, change)

    def _is_available(self, part: Expr) -> bool:
        return isinstance(part, Column) and part in self._available

    def _position(self, value: Expr) -> Column:
        if value not in self._positions:
            self.add(value)
        return Column(self._positions[value], value.type)

    def _in_own_terms(self, test: Expr, assigned: Container[int]) -> Expr | None:
        """A condition over positions as the query would test it, if it can."""
        read = set(columns_in(test))
        if has_subquery(test) or any(column.id in assigned for column in read):
            return None
        own = substitute(test, {column: self.values[column.id - self._first] for column in read})
        return own if is_repeatable(own) else None


def written_view(
    target: Target, block: Block, place: Callable[[Expr], Expr], replaces: bool = False
) -> WrittenView | None:
    """`place` puts a condition in terms of the row that the write has."""

    def joined(conditions: list[Expr]) -> Expr | None:
        tests = [block.call("IS TRUE", place(condition)) for condition in conditions]
        return block.call("AND", *tests) if tests[1:] else next(iter(tests), None)

    if not target.views:
        return None
    check = joined(target.conditions(block.context, checked_only=True))
    condition = joined(target.conditions(block.context, checked_only=False)) if replaces else None
    return WrittenView(".".join(target.name), check, condition)


def _add_row(target: Target, outputs: Outputs) -> WriteTarget:
    offset, row = len(outputs.values), target.base.row
    if target.views:  # an outer join over the view does not reach its table's columns
        row = {slot: nullable(column) for slot, column in row.items()}
    for slot in range(target.table.width):
        outputs.add(row.get(slot, NULL))
    return WriteTarget(target.table, offset)


def _implicit_order(target: Target) -> list[Ordering]:
    key = target.table.implicit_key
    return [Ordering(target.base.row[slot]) for slot in key.slots] if key else []


def _query(
    node: exp.Expr,
    verb: str,
    targets: Sequence[Target],
    outputs: Outputs,
    block: Block,
    pipeline: PlanBuilder,
) -> Query:
    relations, context = block.input.relations, block.context
    order = bind_order(node, block)
    if not node.args.get("order") and len(relations) == 1:
        order = list(relations[0].order) or _implicit_order(targets[0])
    if block.aggregates or block.groupings:
        raise errors.MISPLACED_AGGREGATE()
    for window in block.windows:
        raise errors.MISPLACED_WINDOW(window.call.function.lower())
    if block.settings.sql_safe_updates:
        check_safe(node, pipeline.plan, [target.base for target in targets], block)
    for target in targets:
        target.require(verb, context)
        target.check_not_in_subquery(verb, context)
        if not block.reads_columns and len(relations) == 1 and not target.table.temporary:
            context.needs.remove(RequiredPrivilege("SELECT", *target.name))
    limit, offset = bind_limit(node, context)
    if limit and context.checks and outcome(block.call("NOT", limit), context):
        # Under LIMIT 0 MySQL makes no plan, so a bad key in the condition goes unnoticed.
        context.checks = [check for check in context.checks if not check.in_planning]
        unread = tuple([new_column(each.type) for each in outputs.values])
        return Query(Values(unread, ()), unread)
    count = len(outputs.values)
    columns = pipeline.columns(outputs.values + [key.expression for key in order])
    sorted_by = reorder(order, columns[count:])
    return Query(pipeline.plan, tuple(columns[:count]), sorted_by, limit, offset)


def bind_update(syntax: UpdateSyntax, environment: Environment) -> Update:
    node = syntax.select
    block, pipeline = open_block(node, declare_common_tables(node, environment))
    bases = list(bases_of(block.input.relations))
    for clause, words in (("order", "ORDER BY"), ("limit", "LIMIT")):
        if node.args.get(clause) and len(bases) > 1:
            raise errors.WRONG_USAGE("UPDATE", words)
    block.clause = Clause.VALUES
    fields = [block.field(name) for name in syntax.columns]
    changed = [
        (relation, find_target(relation, "UPDATE", own))
        for relation in block.input.relations
        if (own := [field for field in fields if field in relation.fields])
    ]
    outputs = Outputs(block.input)
    rows = [_add_row(target, outputs) for _, target in changed]
    written, assigned = [], set[int]()
    for (relation, target), row in zip(changed, rows, strict=True):
        view = written_view(target, block, outputs.by_position)
        if sum(other.table == target.table for other in bases) > 1:
            # As in MySQL, a table that is joined to itself is read as it was before.
            outputs.set_aside(target.base.row.values())
        assignments = []
        for field, value_node in zip(fields, node.expressions, strict=True):
            if field in relation.fields and field.definition:
                value = bind_stored_value(value_node, target.table, field.definition, block)
                slot = field.definition.slot
                value = value and target.over_table(value, block.context)
                value = value and outputs.with_subqueries_added(value, assigned)
                assignments.append(Assignment(slot, value))
                assigned.add(row.offset + slot)
        written.append(replace(row, assignments=tuple(assignments), view=view))
    _check_keys_stay(written, [relation.label for relation, _ in changed])
    query = _query(node, "UPDATE", [target for _, target in changed], outputs, block, pipeline)
    return Update(query, tuple(written), syntax.ignore)


def _check_keys_stay(targets: Sequence[WriteTarget], labels: Sequence[str]) -> None:
    """A row that moved under one of its table's names could not be found under the other."""
    for (first, label), (second, other_label) in combinations(zip(targets, labels, strict=True), 2):
        assigned = {each.slot for each in (*first.assignments, *second.assignments)}
        if first.table.id == second.table.id and not assigned.isdisjoint(first.table.primary.slots):
            raise KEY_UPDATED_UNDER_TWO_NAMES(label, other_label)


def bind_delete(syntax: DeleteSyntax, environment: Environment) -> Delete:
    node = syntax.select
    block, pipeline = open_block(node, declare_common_tables(node, environment))
    relations = [] if syntax.targets else block.input.relations[:1]
    for *database, label in syntax.targets:
        named = [
            relation
            for relation in block.input.relations
            if relation.label == label and database in ([], [relation.database])
        ]
        if not named:
            raise errors.UNKNOWN_TARGET(label)
        if named[1:] or any(relation is named[0] for relation in relations):
            raise errors.DUPLICATE_ALIAS(label)
        relations += named
    outputs = Outputs(block.input)
    targets = [find_target(relation, "DELETE") for relation in relations]
    rows = tuple(_add_row(target, outputs) for target in targets)
    return Delete(_query(node, "DELETE", targets, outputs, block, pipeline), rows, syntax.ignore)

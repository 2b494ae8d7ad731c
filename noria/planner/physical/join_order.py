"""The order of a join's tables.

Tables that give one row at most come first. Then each other table is tried as the driver, and the
rest follow greedily, the cheapest lookup first. For a top-k, the rows are put in order as early as
they can be, so that the later lookups are made only for the rows that are read.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from noria.execution.operators.joins import MergingLoop, NestedLoop, Padded
from noria.execution.operators.sorts import Slice
from noria.execution.plan import Columns, Estimate, PhysicalPlan
from noria.planner.conditions import TRUE, columns_in
from noria.planner.facts import free_columns, is_volatile, never_null
from noria.planner.physical.combining import raced, rivals, sort
from noria.planner.physical.filters import selected
from noria.planner.physical.requests import (
    MOST_SORTED_ROWS,
    InputOrder,
    Request,
    estimated,
    order_through,
)
from noria.planner.physical.search import Planner
from noria.planner.restrictions import Restrictions
from noria.sql.plan import NO_OFFSET, Plan
from noria.values.expressions import Call, Column, Expr, Ordering, substitute
from noria.values.keys import same_domain
from noria.values.types import BOOLEAN, Value

_MOST_DRIVERS = 5
_MOST_MERGED_RUNS = 5_000


@dataclass(frozen=True)
class JoinInput:
    plan: Plan
    padding: dict[Column, Value] | None = None
    """Set for the right side of a left join."""
    on: tuple[Expr, ...] = ()
    """That join's conditions."""


class _Prefix(NamedTuple):
    """Some of the tables, joined."""

    plan: PhysicalPlan | None = None
    tables: int = 0
    """A bit for each."""

    @property
    def is_one_row(self) -> bool:
        return self.plan is None or self.plan.estimate.unique


class JoinOrder:
    def __init__(self, relations: Sequence[JoinInput], request: Request, planner: Planner) -> None:
        if request.order and any(is_volatile(each.plan) for each in relations):
            # A sort or a race would change when it runs, which shows in user variables.
            request = request._replace(order=(), limit=None)
        self._relations, self._request, self._planner = relations, request, planner
        self._bit = {c.id: 1 << n for n, each in enumerate(relations) for c in each.plan.columns}
        self._needs = list(map(self._must_follow, range(len(relations))))
        self._conjuncts = [(test, self._tables_of(columns_in(test))) for test in request.conjuncts]
        self._equals = self._equivalence_classes()
        self._fixed = set(Restrictions(request.conjuncts, set(self._bit)).equalities)
        self._hints = self._implied_conditions()
        self._lookups: dict[tuple[object, ...], PhysicalPlan] = {}

    def best(self) -> PhysicalPlan:
        start = _Prefix()
        while self._planner.has_time:
            ready = self._ready(start)
            unique = next((at for at in ready if self._lookup(start, at).estimate.unique), None)
            if unique is None:
                break
            start = self._joined(start, unique, in_order=True)
        plans = list(self._candidates(start))
        # All give the same rows. Too high an estimate would make an ordered one seem to end early.
        rows = min(plan.estimate.rows for plan in plans)
        estimates = [plan.estimate._replace(rows=rows) for plan in plans]
        chosen = [
            estimated(plans[at], rows=rows)
            for at in rivals(estimates, self._request, self._planner)
        ]
        return raced(chosen, self._columns(-1), self._request)

    def _candidates(self, start: _Prefix) -> Iterator[PhysicalPlan]:
        drivers = self._ready(start)
        if not (drivers and self._planner.has_time):
            yield self._completed(start)
            return
        if len(drivers) > _MOST_DRIVERS:
            drivers.sort(
                key=lambda at: (not self._order(start, at).order, self._step_cost(start, at))
            )
            del drivers[_MOST_DRIVERS:]
        since = self._planner.steps
        for driver in drivers:
            yield (plan := self._completed(self._joined(start, driver, in_order=True)))
            if not self._planner.is_worth_improving(plan, since):
                return
            if self._request.is_top_k and self._order(start, driver).order:
                yield self._completed(self._joined(start, driver, in_order=False))

    def _completed(self, prefix: _Prefix) -> PhysicalPlan:
        while ready := self._ready(prefix):
            if len(ready) > 1 and self._planner.has_time:
                linked = [at for at in ready if self._is_linked(prefix, at)] or ready
                ready = sorted(linked, key=lambda at: self._step_cost(prefix, at))
            prefix = self._joined(self._sorted(prefix), ready[0], in_order=True)
        assert prefix.plan is not None
        return prefix.plan

    def _must_follow(self, place: int) -> int:
        relation = self._relations[place]
        if is_volatile(relation.plan):  # it is run for each row of the tables before it
            return (1 << place) - 1
        named = free_columns(relation.plan) | columns_in(*relation.on)
        return self._tables_of(named) & ~(1 << place)

    def _ready(self, prefix: _Prefix) -> list[int]:
        """The tables that may come next."""
        absent = ~prefix.tables
        return [
            at for at, needs in enumerate(self._needs) if absent >> at & 1 and not needs & absent
        ]

    def _is_linked(self, prefix: _Prefix, place: int) -> bool:
        conjuncts, hints = self._conditions(prefix, place)
        return bool(conjuncts or hints or self._needs[place])

    def _step_cost(self, prefix: _Prefix, place: int) -> float:
        """For each row so far. The rows that it gives count too, as later tables pay for them."""
        estimate = self._lookup(prefix, place).estimate
        runs = 1.0 if prefix.plan is None else max(prefix.plan.estimate.rows, 1.0)
        return estimate.cost + estimate.setup / runs + 10 * estimate.rows

    # One more table

    def _joined(self, prefix: _Prefix, place: int, in_order: bool) -> _Prefix:
        outer, request, tables = prefix.plan, self._request, prefix.tables | 1 << place
        plan: PhysicalPlan | None = None
        if in_order and prefix.is_one_row:
            order, satisfied = self._order(prefix, place)
            limit = request.limit if order or not request.order else None
            inner = self._lookup(prefix, place, order, limit)
            ordered = (
                len(request.order) if inner.estimate.unique else satisfied[inner.estimate.ordered]
            )
            plan = _nested(outer, inner, ordered)
        elif outer is not None and in_order:
            plan = self._merged(outer, prefix, place)
        if plan is None:
            ordered = 0 if outer is None or prefix.is_one_row else outer.estimate.ordered
            plan = _nested(outer, self._lookup(prefix, place), ordered)
        if self._relations[place].padding is not None:
            plan = selected(plan, self._newly_testable(prefix, place))
        return _Prefix(plan, tables)

    def _merged(self, outer: PhysicalPlan, prefix: _Prefix, place: int) -> PhysicalPlan | None:
        request, runs = self._request, outer.estimate.rows
        if outer.estimate.ordered or not request.is_top_k or runs > _MOST_MERGED_RUNS:
            return None
        order, satisfied = self._order(prefix, place)
        if not order or self._relations[place].padding is not None:
            return None
        inner = self._lookup(prefix, place, order, request.limit)
        each = inner.estimate
        if each.unique or each.startup or each.setup or not each.ordered:
            return None
        heads = outer.estimate.cost + runs * request._replace(limit=1).cost_of(each)
        whole = _nested(outer, inner, satisfied[each.ordered]).estimate
        estimate = whole._replace(startup=heads, cost=max(whole.cost, heads))
        columns = self._columns(prefix.tables | 1 << place)
        return MergingLoop(columns, estimate, outer, inner, order[: each.ordered])

    def _sorted(self, prefix: _Prefix) -> _Prefix:
        plan = prefix.plan
        if plan is None or plan.estimate.ordered or not self._request.is_top_k:
            return prefix
        order, satisfied = order_through(
            self._request.order, lambda c: self._source(c, prefix.tables)
        )
        if not order or not 1 < plan.estimate.rows <= MOST_SORTED_ROWS:
            return prefix
        in_order = sort(plan, self._columns(prefix.tables), order)
        return prefix._replace(plan=estimated(in_order, ordered=satisfied[-1]))

    def _lookup(
        self,
        prefix: _Prefix,
        place: int,
        order: tuple[Ordering, ...] = (),
        limit: int | None = None,
    ) -> PhysicalPlan:
        """The rows of one table that go with a row of the prefix."""
        conjuncts, hints = self._conditions(prefix, place)
        repeated = self._request.repeated or not prefix.is_one_row
        question = place, order, limit, repeated, *map(id, conjuncts), *map(id, hints)
        if question not in self._lookups:
            request = Request(conjuncts, hints, order, limit, repeated)
            self._lookups[question] = self._planned(self._relations[place], request)
        return self._lookups[question]

    def _planned(self, relation: JoinInput, request: Request) -> PhysicalPlan:
        if relation.padding is None:
            return self._planner.plan(relation.plan, request)
        columns = relation.plan.columns
        if self._wants_only_padding(relation):
            plan = self._planner.plan(relation.plan, request._replace(order=(), limit=1))
            cost = Request(limit=1).cost_of(plan.estimate._replace(setup=0.0))
            first = Estimate(1.0, cost, setup=plan.estimate.setup, unique=True)
            plan = Slice(columns, first, plan, NO_OFFSET, TRUE)
        else:
            plan = self._planner.plan(relation.plan, request)
        rows = max(plan.estimate.rows, 1.0)
        ordered = len(request.order) if plan.estimate.unique else plan.estimate.ordered
        padding = tuple([relation.padding[column] for column in columns])
        return Padded(columns, plan.estimate._replace(rows=rows, ordered=ordered), plan, padding)

    def _wants_only_padding(self, relation: JoinInput) -> bool:
        """An anti-join, as with `LEFT JOIN b ... WHERE b.id IS NULL`: one match settles it."""
        padding = relation.padding or {}
        for test in self._request.conjuncts:
            match test:
                case Call("IS NULL", (Column() as column,)) if padding.get(column, 0) is None:
                    if never_null(relation.plan, column):
                        return True
        return False

    # Conditions

    def _conditions(self, prefix: _Prefix, place: int) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
        relation = self._relations[place]
        if relation.padding is not None:
            return relation.on, ()
        absent = ~(prefix.tables | 1 << place)
        hints = [test for test, tables in self._hints[place] if not tables & absent]
        return tuple(self._newly_testable(prefix, place)), tuple(hints)

    def _newly_testable(self, prefix: _Prefix, place: int) -> list[Expr]:
        absent, is_first = ~(prefix.tables | 1 << place), prefix.plan is None
        return [
            test
            for test, tables in self._conjuncts
            if not tables & absent and (tables >> place & 1 or (is_first and not tables))
        ]

    def _equivalence_classes(self) -> dict[Column, list[Column]]:
        """For each column, all those that the conditions make equal to it."""
        classes: dict[Column, list[Column]] = {}
        for test, tables in self._conjuncts:
            match test:
                case Call("=", (Column() as a, Column() as b)) if tables.bit_count() == 2:
                    if same_domain(a.type, b.type):
                        members = list(dict.fromkeys(classes.get(a, [a]) + classes.get(b, [b])))
                        classes |= dict.fromkeys(members, members)
        return classes

    def _implied_conditions(self) -> list[list[tuple[Expr, int]]]:
        """For each table: the hints for it, each with the tables that it names.

        With `a.x = b.x AND b.x = c.x AND a.x = 1`, c can be looked up by a, or by 1.
        """
        hints: list[list[tuple[Expr, int]]] = [[] for _ in self._relations]

        def add(test: Expr, table: int, tables: int) -> None:
            hints[table.bit_length() - 1].append((test, tables))

        for test in self._request.hints:
            if (tables := self._tables_of(columns_in(test))).bit_count() == 1:
                add(test, tables, tables)
        for test in (*self._request.conjuncts, *self._request.hints) if self._equals else ():
            for column in Restrictions([test], set(self._bit)).columns:
                is_alone = columns_in(test) & self._bit.keys() == {column.id}
                for other in self._equals.get(column, ()) if is_alone else ():
                    if other != column:
                        bit = self._bit[other.id]
                        add(substitute(test, {column: other}), bit, bit)
        for column, members in self._equals.items():
            for other in members if len(members) > 2 else ():
                if (own := self._bit[column.id]) != self._bit[other.id]:
                    add(Call("=", (column, other), BOOLEAN), own, own | self._bit[other.id])
        return hints

    # Order

    def _order(self, prefix: _Prefix, place: int) -> InputOrder:
        constant = prefix.tables if prefix.is_one_row else 0

        def source(column: Expr) -> Expr | None:
            return TRUE if self._source(column, constant) else self._source(column, 1 << place)

        return order_through(self._request.order, source)

    def _source(self, column: Expr, tables: int) -> Expr | None:
        """The column, or an equal one, in these tables. A constant if the conditions fix it."""
        assert isinstance(column, Column)
        members = self._equals.get(column, [column])
        if not self._fixed.isdisjoint(members):
            return TRUE
        return next((each for each in members if self._bit[each.id] & tables), None)

    def _tables_of(self, columns: set[int]) -> int:
        return sum({self._bit.get(column, 0) for column in columns})

    def _columns(self, tables: int) -> Columns:
        plans = [each.plan for at, each in enumerate(self._relations) if tables >> at & 1]
        return tuple([column for plan in plans for column in plan.columns])


def _nested(outer: PhysicalPlan | None, inner: PhysicalPlan, ordered: int) -> PhysicalPlan:
    if outer is None:
        return estimated(inner, ordered=ordered)
    first, each = outer.estimate, inner.estimate
    runs = 1.0 if first.unique else first.rows
    estimate = Estimate(
        runs * each.rows,
        first.cost + runs * each.cost,
        first.cost + each.startup if first.unique and each.startup else first.startup,
        first.setup + each.setup,
        ordered,
        first.unique and each.unique,
    )
    return NestedLoop(outer.columns + inner.columns, estimate, outer, inner)

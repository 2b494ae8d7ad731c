"""GROUP BY, DISTINCT and EXISTS."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from noria.dataflow.deltas import Delta, by_key
from noria.dataflow.lookups import SELECTIVITY, Lookup, Order, Route, key_getter
from noria.dataflow.memory import Memory
from noria.dataflow.operator import Operator
from noria.dataflow.ordering import wants_first_rows
from noria.dataflow.source import TICK_ROWS, Source
from noria.dataflow.state import FEW_ROWS, Entry, Stateful
from noria.values.aggregation.aggregates import Accumulator, accumulator, inputs
from noria.values.compiler import compile_row, compile_value
from noria.values.evaluation import current
from noria.values.expressions import AggregateCall, Column
from noria.values.keys import canonical, same_domain
from noria.values.rows import Picker, paced, picker
from noria.values.types import BOOLEAN, Key, Parameters, Row

EXISTS = AggregateCall("EXISTS", (), BOOLEAN)
"""Whether the group has a row. With no state, one row is enough to tell."""

_CHUNK = 4096
_ROWS_PER_GROUP = 3
_GROUP_BYTES = 190
_SPELLINGS_BYTES = 260


class _Group:
    __slots__ = ("accumulators", "count", "row", "size", "spellings")

    def __init__(self, spellings: Row | Counter[Row], accumulators: list[Accumulator]) -> None:
        self.spellings, self.accumulators = spellings, accumulators
        """The group's values; where unequal ones can have one key, how many rows have each."""
        self.count = self.size = 0
        self.row: Row = ()


class _Groups(Entry):
    __slots__ = ("bytes", "groups")

    def __init__(self, groups: dict[Key, _Group]) -> None:
        self.groups, self.bytes = groups, 0

    def release(self) -> None:
        del self.groups


class Aggregate(Stateful[_Groups]):
    """One row for each group: its values, then the results of the calls.

    A change emits the group's new row and takes back its old one. The state's key is some of the
    grouping columns, so an entry may hold several groups.
    """

    def __init__(
        self,
        parent: Operator,
        groups: tuple[int, ...],
        calls: tuple[AggregateCall, ...],
        key: tuple[int, ...],
        memory: Memory,
    ) -> None:
        types = [parent.types[column] for column in groups] + [call.type for call in calls]
        super().__init__(parent, types, dict(enumerate(groups)), key, memory)
        self.groups, self.calls = groups, calls
        self._group_of, self._values_of = key_getter(parent.types, groups), picker(groups)
        self._key_of_values = key_getter(types, range(len(groups)))
        self._spelled = any(canonical(parent.types[column]) is not None for column in groups)
        self._keyed_by_group = len(key) == len(groups)
        self._only_counts = not self._spelled and [
            c.function for c in calls if not c.arguments
        ] == ["COUNT"] * len(calls)
        self._extremes = {
            place: argument.id
            for place, call in enumerate(calls if groups else (), len(groups))
            for argument in call.arguments
            if call.function in ("MIN", "MAX")
            and isinstance(argument, Column)
            and same_domain(argument.type, call.type)
        }
        """For each result that is a value of the group, the parent's column that it is from."""
        folded = [call for call in calls if call.arguments]
        self._makers = [accumulator(call) for call in folded]
        self._items = [
            compile_value(parts[0]) if len(parts) == 1 else compile_row(parts)
            for parts in map(inputs, folded)
        ]

    def describe(self) -> str:
        return (
            " ".join(["Aggregate", *(c.function for c in self.calls)]) if self.calls else "Distinct"
        )

    def served(self, lookup: Lookup) -> Lookup:
        served = super().served(lookup)
        if not wants_first_rows(served) or len(served.columns) == len(self.groups):
            served = served._replace(order=(), limit=None)
        if not served.columns and (extremes := self._extremes.keys() & lookup.columns):
            return Lookup((min(extremes),))
        # A range would leave out groups that the state is to have.
        return served._replace(ranged=None) if set(self.key) <= set(served.columns) else served

    def compute(self, lookup: Lookup) -> Route:
        if lookup.columns and lookup.columns[0] in self._extremes:
            return self._by_extreme(lookup)
        theirs, their_key = lookup.through(self.origins)
        if theirs.limit is not None:
            route = self.parent.route(theirs._replace(limit=theirs.limit * _ROWS_PER_GROUP))
            if route.ordered:
                return self._run_by_run(route, theirs.order[: route.ordered], their_key)
        route = self.parent.route(theirs._replace(order=(), limit=None))
        free = len(self.groups) - len(lookup.columns)
        one_row_tells = not free and self.calls == (EXISTS,)

        def fetch(source: Source, key: Key) -> Iterable[Row]:
            noticed = current().noticed
            rows = route.fetch(source, their_key(key))
            if not free:
                rows = iter(rows)
                if one_row_tells and not self.demands:
                    return self._of_one_group(list(islice(rows, 1)), source)
                few = list(islice(rows, _CHUNK))
                if len(few) < _CHUNK:
                    return self._of_one_group(few, source)
                rows = chain(few, rows)
            keeps = source.stateful and self.demands and self._keyed_by_group
            if free and not self.calls and not keeps:
                return self._distinct(rows, source)
            groups = self._gather(rows, not free, source)
            output = [group.row for group in groups.values()]
            if keeps and self.demands and lookup.ranged is None and current().noticed == noticed:
                self._keep_large(groups, source)
            return output

        return Route(
            fetch, _groups_in(route) if free else 1.0, route.cost + route.rows, route.setup
        )

    def _run_by_run(self, route: Route, order: Order, their_key: Picker) -> Route:
        """Over rows that are sorted by some grouping columns, so that a top-k can stop early."""
        run_of = key_getter(self.parent.types, [column for column, _ in order])

        def fetch(source: Source, key: Key) -> Iterator[Row]:
            for _, rows in groupby(route.fetch(source, their_key(key)), run_of):
                for group in self._gather(rows, False, source).values():
                    yield group.row

        return route._replace(fetch=fetch, rows=_groups_in(route), cost=route.cost + route.rows)

    def _by_extreme(self, lookup: Lookup) -> Route:
        """As to join each group's newest row: only a group that has a value can have it as MAX."""
        having = self.parent.route(Lookup((self._extremes[lookup.columns[0]],)))
        each = self.route(Lookup(tuple(range(len(self.groups)))))
        key_of = key_getter(self.types, lookup.columns)

        def fetch(source: Source, key: Key) -> Iterable[Row]:
            groups = dict.fromkeys(map(self._group_of, having.fetch(source, key)))
            rows = (row for group in groups for row in each.fetch(source, group))
            return (row for row in rows if key_of(row) == key)

        cost = having.cost + having.rows * each.cost
        return Route(fetch, min(having.rows, 1.0), cost, having.setup + each.setup)

    def evaluate(self, rows: list[Row], source: Source) -> list[Row]:
        if self._keyed_by_group:
            return self._of_one_group(rows, source)
        return [group.row for group in self._gather(rows, False, source).values()]

    def build(self, rows: Iterable[Row], source: Source) -> _Groups:
        return self._entry(self._gather(rows, self._keyed_by_group, source))

    def output(self, entry: _Groups) -> list[Row]:
        return [group.row for group in entry.groups.values()]

    def measure(self, entry: _Groups) -> int:
        return entry.bytes

    def apply(self, entry: _Groups, delta: Delta, source: Source) -> Delta:
        if len(delta) == 1 and self._only_counts:
            # One more or one fewer in a count is the commonest write of all.
            ((row, weight),) = delta
            group = entry.groups.get(self._group_of(row))
            if group is not None and self.calls and group.count + weight:
                group.count += weight
                before, group.row = (
                    group.row,
                    self._values_of(row) + (group.count,) * len(self.calls),
                )
                return [(before, -1), (group.row, 1)]
        touched = []
        for key, changes in by_key(delta, self._group_of).items():
            group = entry.groups.get(key) or self._new_group(changes[0][0])
            if len(changes) > 1:
                changes = sorted(changes, key=lambda change: change[1] < 0)
            for row, weight in changes:
                group.count += weight
                if isinstance(group.spellings, Counter):
                    group.spellings[values := self._values_of(row)] += weight
                    if not group.spellings[values]:
                        del group.spellings[values]
            for folding, bind in zip(group.accumulators, self._items, strict=True):
                item_of = bind(())
                for row, weight in changes:
                    folding.change(item_of(row), weight)
            touched.append((key, group, self._row(group) if group.count or not key else None))

        # Only now does the output change: `_row` may have raised Exhausted.
        emitted: Delta = []
        for key, group, new in touched:
            old = group.row if group.size else None
            if new != old:
                emitted += [(row, w) for row, w in ((old, -1), (new, 1)) if row is not None]
            entry.bytes -= group.size
            if new is None:
                entry.groups.pop(key, None)
            else:
                entry.groups[key], group.row = group, new
                entry.bytes += self._weigh(group)
        return emitted

    def _of_one_group(self, rows: list[Row], source: Source) -> list[Row]:
        if not rows and self.groups:
            return []
        first = rows[0] if rows else ()
        if self._only_counts:
            return [self._values_of(first) + (len(rows),) * len(self.calls)]
        group = self._new_group(first)
        self._add(group, rows, source.parameters)
        return [self._row(group)]

    def _distinct(self, rows: Iterable[Row], source: Source) -> list[Row]:
        """As `_gather`, where a group is only its values."""
        spellings = list(dict.fromkeys(map(self._values_of, rows)))
        if not self._spelled:
            return spellings
        least: dict[Key, Row] = {}
        for row in paced(spellings, source.tick):
            if least.setdefault(key := self._key_of_values(row), row) > row:
                least[key] = row
        return list(least.values())

    def _gather(self, rows: Iterable[Row], one_group: bool, source: Source) -> dict[Key, _Group]:
        groups: dict[Key, _Group] = {} if self.groups else {(): self._new_group(())}
        for key, members in self._batches(iter(rows), one_group):
            group = groups.get(key)
            if group is None:
                group = groups[key] = self._new_group(members[0])
            self._add(group, members, source.parameters)
        for group in paced(list(groups.values()), source.tick):
            group.row = self._row(group)
        return groups

    def _batches(self, rows: Iterator[Row], one_group: bool) -> Iterator[tuple[Key, list[Row]]]:
        group_of = self._group_of
        while chunk := list(islice(rows, _CHUNK)):
            if one_group:
                yield group_of(chunk[0]), chunk
            else:
                members: dict[Key, list[Row]] = {}
                for row in chunk:
                    members.setdefault(group_of(row), []).append(row)
                yield from members.items()

    def _add(self, group: _Group, rows: list[Row], parameters: Parameters) -> None:
        group.count += len(rows)
        if isinstance(group.spellings, Counter):
            group.spellings.update(map(self._values_of, rows))
        for folding, bind in zip(group.accumulators, self._items, strict=True):
            folding.add_all(list(map(bind(parameters), rows)))

    def _new_group(self, row: Row) -> _Group:
        spellings: Row | Counter[Row] = Counter() if self._spelled else self._values_of(row)
        return _Group(spellings, [make() for make in self._makers])

    def _row(self, group: _Group) -> Row:
        # The least spelling stands for the group, so that the row is the same however it was made.
        row = min(group.spellings) if isinstance(group.spellings, Counter) else group.spellings
        foldings = iter(group.accumulators)
        for call in self.calls:
            if call.arguments:
                row += (next(foldings).result(),)
            else:
                row += (min(group.count, 1) if call.function == "EXISTS" else group.count,)
        return row

    def _weigh(self, group: _Group) -> int:
        group.size = _GROUP_BYTES + self.row_bytes(group.row)
        for folding in group.accumulators:
            group.size += folding.size()
        if self._spelled:
            group.size += _SPELLINGS_BYTES * len(group.spellings)
        return group.size

    def _entry(self, groups: dict[Key, _Group]) -> _Groups:
        entry = _Groups(groups)
        entry.bytes = sum(map(self._weigh, groups.values()), 200)
        return entry

    def _keep_large(self, groups: dict[Key, _Group], source: Source) -> None:
        """A wide fetch has whole groups: keep them, so that their next change needs no fetch."""
        for number, (key, group) in enumerate(groups.items(), 1):
            if group.count >= FEW_ROWS and key not in self.entries:
                self.keep(key, self._entry({key: group}))
            if not number % TICK_ROWS:
                source.tick()


def _groups_in(route: Route) -> float:
    return max(route.rows * float(SELECTIVITY**0.5), min(route.rows, 3.0))

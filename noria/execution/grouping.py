"""Folding rows into groups, for a plan that runs once and for the state that deltas keep."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

from noria.execution.context import ExecutionContext
from noria.execution.keys import key_getter, partitioned
from noria.values.aggregation.aggregates import Accumulator, Exhausted, accumulator, inputs
from noria.values.compiler import compile_row, compile_sort_key, compile_value
from noria.values.expressions import AggregateCall, Ordering
from noria.values.keys import canonical
from noria.values.rows import paced, picker
from noria.values.types import BOOLEAN, Key, Row, SqlType

EXISTS = AggregateCall("EXISTS", (), BOOLEAN)
"""Whether the group has a row."""

_CHUNK, _FEW_ROWS = 4096, 1024


class Spellings:
    """The values of a group's rows, where unequal ones can have one key, as 'Ann' and 'ann' do.

    The group shows those of its first row, as in MySQL. Once that row is deleted the next is not
    known, which matters only while the rows disagree.
    """

    __slots__ = ("counts", "first")

    def __init__(self) -> None:
        self.counts: Counter[Row] = Counter()
        self.first: tuple[Key, Row] | None = None
        """The first row's rank and values."""

    def change(self, rank: Key, values: Row, weight: int) -> None:
        if weight > 0:
            self.consider(rank, values)
        elif self.first == (rank, values):
            self.first = None
        self.counts[values] += weight
        if not self.counts[values]:
            del self.counts[values]

    def consider(self, rank: Key, values: Row) -> None:
        """Call this before the row is counted."""
        if not self.counts or (self.first is not None and _precedes((rank, values), self.first)):
            self.first = rank, values

    def shown(self) -> Row:
        if len(self.counts) == 1:
            return next(iter(self.counts))
        if self.first is None:
            raise Exhausted
        return self.first[1]


def _precedes(one: tuple[Key, Row], other: tuple[Key, Row]) -> bool:
    return one[0] < other[0] or (one[0] == other[0] and one[1] != other[1] and one[1] < other[1])


class Group:
    __slots__ = ("accumulators", "count", "row", "size", "values")

    def __init__(self, values: Row | Spellings, accumulators: list[Accumulator]) -> None:
        self.values, self.accumulators = values, accumulators
        self.count = self.size = 0
        self.row: Row = ()


class Grouping:
    """Columns are positions in the input's rows. `ties` says which row of a group is its first."""

    def __init__(
        self,
        types: Sequence[SqlType],
        groups: tuple[int, ...],
        calls: tuple[AggregateCall, ...],
        ties: tuple[Ordering, ...],
    ) -> None:
        self.groups, self.calls = groups, calls
        self.key_of, self.values_of = key_getter(types, groups), picker(groups)
        self._types = types
        self.has_spellings = any(canonical(types[column]) is not None for column in groups)
        self._rank_of = compile_sort_key(ties)(()) if ties else picker(())
        self._all_calls_count = all(c.function == "COUNT" and not c.arguments for c in calls)
        self.only_counts = self._all_calls_count and not self.has_spellings
        folded = [call for call in calls if call.arguments]
        self._makers = [accumulator(call) for call in folded]
        self._items = [
            (compile_value(parts[0]) if len(parts) == 1 else compile_row(parts))(())
            for parts in map(inputs, folded)
        ]

    def one_group(self, rows: Iterable[Row], context: ExecutionContext) -> list[Row]:
        """For rows that are known to agree in the grouping columns."""
        if not isinstance(rows, list) or len(rows) > _CHUNK:
            few = list(islice(rows := iter(rows), _CHUNK))
            if len(few) == _CHUNK:
                return [
                    group.row for group in self.gather(chain(few, rows), True, context).values()
                ]
            rows = few
        return [self._folded(rows)] if rows or not self.groups else []

    def all_groups(self, rows: Iterable[Row], context: ExecutionContext) -> list[Row]:
        if not self.calls:
            return self._distinct(rows, context)
        if self.only_counts and self.groups:
            counts, width = Counter(map(self.values_of, rows)), len(self.calls)
            return [row + (counts[row],) * width for row in paced(list(counts), context.tick)]
        few = list(islice(rows := iter(rows), _FEW_ROWS))
        if len(few) < _FEW_ROWS and self.groups:
            return list(map(self._folded, partitioned(few, self.key_of).values()))
        return [group.row for group in self.gather(chain(few, rows), False, context).values()]

    def _folded(self, rows: list[Row]) -> Row:
        """The row of a group that is all here. Nothing need be kept for later changes."""
        values = self.values_of(rows[0]) if rows else ()
        if self.has_spellings and len({*map(self.values_of, rows)}) > 1:
            values = min(zip(map(self._rank_of, rows), map(self.values_of, rows), strict=True))[1]
        if self._all_calls_count:
            return values + (len(rows),) * len(self.calls)
        group = Group(values, [make() for make in self._makers])
        self._add(group, rows)
        return self.row_of(group)

    def run_by_run(
        self, rows: Iterable[Row], run_of: Callable[[Row], Key], context: ExecutionContext
    ) -> Iterator[Row]:
        for _, run in groupby(rows, run_of):
            yield from self.all_groups(run, context)

    def gather(
        self, rows: Iterable[Row], is_one: bool, context: ExecutionContext
    ) -> dict[Key, Group]:
        groups: dict[Key, Group] = {} if self.groups else {(): self.new_group(())}
        rows, key_of = iter(rows), self.key_of
        while chunk := list(islice(rows, _CHUNK)):
            partitions = {key_of(chunk[0]): chunk} if is_one else partitioned(chunk, key_of)
            for key, members in partitions.items():
                group = groups.get(key)
                if group is None:
                    group = groups[key] = self.new_group(members[0])
                self._add(group, members)
            if len(chunk) == _CHUNK:  # the rows may be a sort's, which come with no pause
                context.tick()
        for group in paced(list(groups.values()), context.tick):
            group.row = self.row_of(group)
        return groups

    def new_group(self, row: Row) -> Group:
        values = Spellings() if self.has_spellings else self.values_of(row)
        return Group(values, [make() for make in self._makers])

    def change(self, group: Group, changes: Sequence[tuple[Row, int]]) -> None:
        """Add and take rows. The group's `row` stays as it was."""
        if len(changes) > 1:
            changes = sorted(changes, key=lambda change: change[1] < 0)
        for row, weight in changes:
            group.count += weight
            if isinstance(group.values, Spellings):
                group.values.change(self._rank_of(row), self.values_of(row), weight)
        for folding, item_of in zip(group.accumulators, self._items, strict=True):
            for row, weight in changes:
                folding.change(item_of(row), weight)

    def row_of(self, group: Group) -> Row:
        """Raises `Exhausted` if the group kept too little to tell."""
        row = group.values.shown() if isinstance(group.values, Spellings) else group.values
        foldings = iter(group.accumulators)
        for call in self.calls:
            if call.arguments:
                row += (next(foldings).result(),)
            else:
                row += (min(group.count, 1) if call.function == "EXISTS" else group.count,)
        return row

    def _distinct(self, rows: Iterable[Row], context: ExecutionContext) -> list[Row]:
        """As `gather`, where a group is only its values."""
        if not self.has_spellings:
            return list(dict.fromkeys(map(self.values_of, rows)))
        few = list(islice(rows := iter(rows), _CHUNK))
        if len(few) < _CHUNK:
            spellings = dict(zip(map(self.values_of, few), few, strict=True))
            if len(set(map(self.key_of, spellings.values()))) == len(spellings):
                return list(spellings)  # no two have one key, so no row need be ranked
        ranks: dict[Row, Key] = {}
        for row in chain(few, rows):
            if ranks.setdefault(values := self.values_of(row), rank := self._rank_of(row)) > rank:
                ranks[values] = rank
        key_of = key_getter(
            [self._types[column] for column in self.groups], range(len(self.groups))
        )
        firsts: dict[Key, Row] = {}
        for values in paced(list(ranks), context.tick):
            known = firsts.setdefault(key := key_of(values), values)
            if known is not values and _precedes((ranks[values], values), (ranks[known], known)):
                firsts[key] = values
        return list(firsts.values())

    def _add(self, group: Group, rows: list[Row]) -> None:
        group.count += len(rows)
        if isinstance(spellings := group.values, Spellings):
            values = list(map(self.values_of, rows))
            spellings.consider(*min(zip(map(self._rank_of, rows), values, strict=True)))
            spellings.counts.update(values)
        for folding, item_of in zip(group.accumulators, self._items, strict=True):
            folding.add_all(list(map(item_of, rows)))

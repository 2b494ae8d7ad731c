"""GROUP BY, DISTINCT and EXISTS."""

from collections.abc import Iterable
from itertools import chain, islice

from noria.dataflow import state
from noria.dataflow.context import GraphContext
from noria.dataflow.deltas import Delta, by_key
from noria.dataflow.memory import Memory
from noria.dataflow.node import Node
from noria.dataflow.state import Entry, Stateful
from noria.execution.grouping import Group, Grouping, Spellings
from noria.values.evaluation import current
from noria.values.expressions import AggregateCall, Ordering
from noria.values.rows import paced
from noria.values.types import Key, Row

_GROUP_BYTES = 190
_SPELLING_BYTES = 260


class _Groups(Entry):
    groups: dict[Key, Group]
    bytes: int

    def release(self) -> None:
        del self.groups


class AggregateNode(Stateful[_Groups]):
    """One row for each group: its values, then the results of the calls.

    A change emits the group's new row and takes back its old one. The state's key is some of the
    grouping columns, so an entry may hold several groups.
    """

    def __init__(
        self,
        parent: Node,
        groups: tuple[int, ...],
        calls: tuple[AggregateCall, ...],
        ties: tuple[Ordering, ...],
        key: tuple[int, ...],
        memory: Memory,
    ) -> None:
        types = [parent.types[column] for column in groups] + [call.type for call in calls]
        super().__init__(parent, types, dict(enumerate(groups)), key, memory)
        self.groups, self.calls, self.ties = groups, calls, ties
        self._grouping = Grouping(parent.types, groups, calls, ties)
        self._keyed_by_group = len(key) == len(groups)
        self.most_rows = 1 if self._keyed_by_group else None

    def describe(self) -> str:
        functions = [call.function for call in self.calls]
        return " ".join(["Aggregate", *functions]) if functions else "Distinct"

    def all_groups(self, rows: Iterable[Row], context: GraphContext) -> list[Row]:
        """For a read of many keys. It keeps the large groups, so that a change needs no upquery."""
        if not self._keyed_by_group:
            return self._grouping.all_groups(rows, context)
        noticed = current().noticed
        few = list(islice(rows := iter(rows), state.FEW_ROWS))
        if len(few) < state.FEW_ROWS:
            return self._grouping.all_groups(few, context)
        groups = self._grouping.gather(chain(few, rows), False, context)
        output = [group.row for group in groups.values()]
        if current().noticed == noticed:
            for key, group in paced(list(groups.items()), context.tick):
                if group.count >= state.FEW_ROWS and key not in self.entries:
                    self.keep(context, key, self._entry({key: group}))
        return output

    def evaluate(self, rows: list[Row], context: GraphContext) -> list[Row]:
        if self._keyed_by_group:
            return self._grouping.one_group(rows, context)
        return self._grouping.all_groups(rows, context)

    def build(self, rows: Iterable[Row], context: GraphContext) -> _Groups:
        return self._entry(self._grouping.gather(rows, self._keyed_by_group, context))

    def output(self, entry: _Groups) -> list[Row]:
        return [group.row for group in entry.groups.values()]

    def measure(self, entry: _Groups) -> int:
        return entry.bytes

    def apply(self, entry: _Groups, delta: Delta, context: GraphContext) -> Delta:
        grouping = self._grouping
        if len(delta) == 1 and grouping.only_counts:
            # One more or one fewer in a count is the commonest write of all.
            ((row, weight),) = delta
            group = entry.groups.get(grouping.key_of(row))
            if group is not None and self.calls and group.count + weight:
                group.count += weight
                before = group.row
                group.row = grouping.values_of(row) + (group.count,) * len(self.calls)
                return [(before, -1), (group.row, 1)]
        touched = []
        for key, changes in by_key(delta, grouping.key_of).items():
            group = entry.groups.get(key) or grouping.new_group(changes[0][0])
            grouping.change(group, changes)
            touched.append((key, group, grouping.row_of(group) if group.count or not key else None))

        # Only now does the output change: `row_of` may have raised Exhausted.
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

    def _weigh(self, group: Group) -> int:
        group.size = _GROUP_BYTES + self.row_bytes(group.row)
        for folding in group.accumulators:
            group.size += folding.size()
        if isinstance(group.values, Spellings):
            group.size += _SPELLING_BYTES * (1 + len(group.values.counts))
        return group.size

    def _entry(self, groups: dict[Key, Group]) -> _Groups:
        return _Groups(groups, sum(map(self._weigh, groups.values()), 200))

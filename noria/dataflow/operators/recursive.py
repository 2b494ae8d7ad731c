"""WITH RECURSIVE."""

from collections.abc import Iterable, Iterator
from itertools import count, islice
from operator import itemgetter

from noria import errors
from noria.dataflow.lookups import Lookup, Route, key_getter
from noria.dataflow.operator import Operator
from noria.dataflow.ordering import arranged
from noria.dataflow.source import Source
from noria.values.compiler import compile_value
from noria.values.expressions import Expr
from noria.values.rows import paced
from noria.values.types import Key, Row, SqlType

MAX_ROUND_ROWS = 1_000_000
"""A recursion that doubles its rows would fill the memory long before it was too deep."""
_ROUNDS = 10
"""How many rounds a recursion is taken to need."""


class Recursive(Operator):
    """The seed's rows, then the step's over the rows last added, which are its last parameter.

    It has no delta rule. In a view it stands below the readers, and runs again over their
    entries when one that it read has changed.
    """

    def __init__(
        self,
        seed: Operator,
        step: Operator,
        types: tuple[SqlType, ...],
        distinct: bool,
        max_depth: int,
        max_rows: Expr | None,
        numbered: bool,
    ) -> None:
        super().__init__([seed, step], types)
        self.distinct, self.max_depth, self.numbered = distinct, max_depth, numbered
        self._max_rows = None if max_rows is None else compile_value(max_rows)

    def fetch(self, lookup: Lookup) -> Route:
        seed, step = (parent.route(Lookup()) for parent in self.parents)
        key_of = key_getter(self.types, range(len(self.types) - self.numbered))

        def unseen(rows: Iterable[Row], seen: set[Key]) -> Iterator[Row]:
            for row in rows:
                if (key := key_of(row)) not in seen:
                    seen.add(key)
                    yield row

        def rounds(source: Source) -> Iterator[Row]:
            seen: set[Key] = set()
            rows = seed.fetch(source, ())
            numbers = count()
            for depth in count(1):
                added = list(islice(rows, MAX_ROUND_ROWS + 1))
                if len(added) > MAX_ROUND_ROWS:
                    raise errors.RECURSION_TOO_WIDE(MAX_ROUND_ROWS)
                if self.numbered:
                    added = arranged(added, itemgetter(-1), source)
                    added = [(*row[:-1], next(numbers)) for row in paced(added, source.tick)]
                if self.distinct:
                    added = list(unseen(paced(added, source.tick), seen))
                if not added:
                    return
                yield from added
                if depth > self.max_depth:
                    raise errors.RUNAWAY_RECURSION(depth)
                source.tick()
                rows = step.fetch(source.inside((added,)), ())

        def fetch(source: Source, key: Key) -> Iterable[Row]:
            if self._max_rows is None:
                return rounds(source)
            return islice(rounds(source), min(self._max_rows(source.parameters)(()), 1 << 62))

        cost = seed.cost + _ROUNDS * step.cost
        return Route(fetch, seed.rows + _ROUNDS * step.rows, cost, seed.setup + step.setup)

"""What a filter's conditions say about single columns, in the form that lookups take."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from noria.dataflow.conditions import (
    comparisons,
    conjunction,
    equality,
    is_fixed,
    operands,
    parameters_in,
)
from noria.errors import SqlError
from noria.values.compiler import Compiled, compile_key, compile_predicate, compile_value
from noria.values.evaluation import apart
from noria.values.expressions import Call, Column, Constant, Expr, Parameter
from noria.values.keys import as_bound, as_key, as_keys, like_bounds
from noria.values.text.collations import LITERAL, charset_of
from noria.values.types import Key, Kind, Parameters, Value

Bounds: TypeAlias = Callable[[Parameters], tuple[Any, Any]]
_Ends: TypeAlias = tuple[Expr, ...]
"""The loosest of these bounds a column."""

_MOST_CHOICES = 6
"""Of an OR that gives a range, and of those around it."""
_MOST_BRANCHES = 256


class Equal(NamedTuple):
    test: Expr
    value: Expr
    matches_null: bool = False


class Listed(NamedTuple):
    test: Expr
    keys: Callable[[Parameters], list[Any]]


class Restrictions:
    def __init__(self, tests: Sequence[Expr], nesting: int = 0) -> None:
        self._tests, self._nesting = tests, nesting
        self.keys: dict[int, Equal] = {}
        self.lists: dict[int, Listed] = {}
        self._ends: dict[tuple[int, bool], _Ends] = {}
        """By column, and whether it is the upper end."""
        self._prefixes: dict[int, Bounds] = {}
        for test in tests:
            self._read(test)

    @cached_property
    def precondition(self) -> Compiled[object] | None:
        """The conditions that name no column: if they fail, nothing need be read."""
        fixed = [test for test in self._tests if is_fixed(test)]
        return compile_predicate(conjunction(fixed)) if fixed else None

    @cached_property
    def constants(self) -> dict[int, Value]:
        """The keys that no parameter affects."""
        found = {}
        for column, equal in self.keys.items():
            if not parameters_in(equal.value):
                with suppress(SqlError), apart(is_strict=True):  # the fetch will meet it again
                    (found[column],) = compile_key([equal.value])(())(())
        return found

    @property
    def has_any(self) -> bool:
        """Whether there is anything to look up."""
        return bool(self.keys or self.lists or self.ranges)

    @property
    def ranges(self) -> list[int]:
        return list(dict.fromkeys([*(column for column, _ in self._ends), *self._prefixes]))

    def bounds(self, column: int) -> Bounds:
        if column in self._prefixes:
            return self._prefixes[column]
        low, high = (self._ends.get((column, upper), ()) for upper in (False, True))
        lows, highs = compile_key(low), compile_key(high)
        return lambda parameters: (
            _loosest(min, lows(parameters)(())),
            _loosest(max, highs(parameters)(())),
        )

    def _read(self, test: Expr) -> None:
        if (equal := equality(test)) is not None:
            self.keys.setdefault(equal[0].id, Equal(test, equal[1]))
        match test:
            case Call("=" | "LIKE", (Column() as column, other)) if text := _as_text(other, column):
                # The same bytes are the same text. This is how Django spells `startswith`.
                if test.function == "LIKE":
                    self._read(replace(test, arguments=(column, text)))
                else:
                    self._read(Call("BETWEEN", (column, text, text), test.type))
            case Call("IS NULL", (Column() as column,)):
                self.keys.setdefault(column.id, Equal(test, Constant(None, column.type), True))
            case Call("<=>", (Column() as column, value)) if is_fixed(value):
                # Other values become a key by `as_key`, for which NULL means that none matches.
                if as_key(column.type, value) is value or value.type.kind is Kind.NULL:
                    self.keys.setdefault(column.id, Equal(test, value, True))
            case Call("IN LIST", (Column() as column, candidates)):
                if (keys := as_keys(column.type, candidates)) is not None:
                    values = compile_value(candidates)
                    self.lists[column.id] = Listed(test, lambda p: sorted(keys(values(p)(()))))
            case Call("IN", (Column() as column, *options)) if all(map(is_fixed, options)):
                known = [key for o in options if (key := as_key(column.type, o)) is not None]
                if len(known) == len(options):
                    row = compile_key(known)
                    self.lists[column.id] = Listed(test, lambda p: sorted({*row(p)(())} - {None}))
            case Call("LIKE", (Column() as column, pattern)) if is_fixed(pattern):
                if (prefix := like_bounds(column.type, test)) is not None:
                    given = compile_value(pattern)
                    self._prefixes[column.id] = lambda parameters: (
                        (None, None) if (p := given(parameters)(())) is None else prefix(p)
                    )
            case Call("BETWEEN", (Column() as column, low, high)):
                if low.type.kind == high.type.kind and is_fixed(low) and is_fixed(high):
                    self._bound(column, low, upper=False)
                    self._bound(column, high, upper=True)
            case Call("OR", branches) if len(branches) + self._nesting <= _MOST_CHOICES:
                self._read_choice(branches)
        for column, operator, value in comparisons(test):
            if operator[0] in "<>" and operator != "<=>":
                self._bound(column, value, upper=operator[0] == "<")

    def _read_choice(self, branches: Sequence[Expr]) -> None:
        """As for a page after a row, `a < 5 OR (a = 5 AND b < 9)`: each branch bounds `a`."""
        ends = [Restrictions(operands(b), self._nesting + 1)._all_ends() for b in branches]
        shared = [end for end in ends[0] if all(end in others for others in ends)]
        for column, upper in shared:
            # Branches that are closed at both ends may lie far apart, and are looked up one by one.
            if (column, not upper) not in shared:
                values = (value for each in ends for value in each[column, upper])
                self._ends.setdefault((column, upper), tuple(dict.fromkeys(values)))

    def _all_ends(self) -> dict[tuple[int, bool], _Ends]:
        """With each key as a range of one value."""
        keys = [(column, key.value) for column, key in self.keys.items() if not key.matches_null]
        return self._ends | {(c, upper): (value,) for c, value in keys for upper in (False, True)}

    def _bound(self, column: Column, value: Expr, upper: bool) -> None:
        if (bound := as_bound(column.type, value, upper)) is not None:
            self._ends.setdefault((column.id, upper), (bound,))


def keyed_branches(test: Expr) -> list[list[Expr]]:
    """The conditions of each branch of an OR, if every branch has something to look up."""
    branches = operands(test, "OR")
    if not 1 < len(branches) <= _MOST_BRANCHES:
        return []
    parts = list(map(operands, branches))
    return parts if all(Restrictions(part).has_any for part in parts) else []


def _as_text(value: Expr, column: Column) -> Expr | None:
    """For BINARY of a literal in the column's character set: that literal."""
    match value:
        case Call("CAST", (Constant() | Parameter() as text,), type) if type.name == "varbinary":
            texts = text.type, column.type
            if all(each.kind is Kind.TEXT for each in texts) and text.type.coercibility == LITERAL:
                return text if len({charset_of(each.collation) for each in texts}) == 1 else None
    return None


def _loosest(pick: Callable[[Key], Any], keys: Key) -> Any:
    return None if not keys or None in keys else pick(keys)

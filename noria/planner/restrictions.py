"""What conditions say about single columns, in the form that an index takes: keys and bounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from noria.execution.keys import keys_of_list, keys_of_values, loosest, period_bound, prefix_bound
from noria.planner.conditions import (
    columns_in,
    comparisons,
    equal_sides,
    equality,
    is_fixed,
    operands,
    volatile,
)
from noria.values.expressions import Call, Column, Constant, Expr, Parameter
from noria.values.keys import as_bound, as_key, same_domain
from noria.values.text.collations import LITERAL, charset_of
from noria.values.types import DATE, Kind

_Ends: TypeAlias = dict[tuple[Column, bool], tuple[Expr, ...]]
"""By a column and whether it is the upper end: values, the loosest of which bounds the column."""

_MOST_CHOICES = 6
"""Of an OR that gives a range, and of those around it."""
_MOST_BRANCHES = 256


class Equality(NamedTuple):
    test: Expr
    own: Expr
    value: Expr
    """It has `own`'s type, or is a key."""
    matches_null: bool = False


class KeyList(NamedTuple):
    test: Expr
    rows: Expr
    """Its value is the keys, sorted, each in a row of its own."""
    length: int | None = None


class Restrictions:
    """A key or a list settles its condition. Bounds are loose, so theirs must still be tested."""

    def __init__(self, tests: Sequence[Expr], local: set[int], nesting: int = 0) -> None:
        """Columns other than the `local` ones have one value for all the rows."""
        self._local, self._nesting = local, nesting
        self.equalities: dict[Column, Equality] = {}
        self.lists: dict[Column, KeyList] = {}
        self._ends: _Ends = {}
        self._date_parts: dict[tuple[Column, str], Expr] = {}
        for test in tests:
            self._read(test)
        for (column, name), value in self._date_parts.items():
            self._bound_period(column, name, value)
        self.ranges = list(dict.fromkeys([column for column, _ in self._ends]))

    @property
    def columns(self) -> set[Column]:
        return {*self.equalities, *self.lists, *self.ranges}

    @property
    def gives_bounds(self) -> bool:
        """Perhaps only with other conditions, as a month does with its year."""
        return bool(self._ends or self._date_parts)

    def bounds(self, column: Column) -> tuple[Expr | None, Expr | None]:
        low, high = self._ends.get((column, False)), self._ends.get((column, True))
        return loosest(low, False) if low else None, loosest(high, True) if high else None

    def _is_local(self, column: Column) -> bool:
        return column.id in self._local

    def _is_fixed(self, *values: Expr) -> bool:
        return all(is_fixed(value, self._is_local) for value in values)

    def _read(self, test: Expr) -> None:
        if not isinstance(test, Call):
            return
        if (equal := equality(test, self._is_local)) is not None:
            self.equalities.setdefault(equal[0], Equality(test, *equal))
            return
        if test.function == "OR":
            if len(test.arguments) + self._nesting <= _MOST_CHOICES:
                self._read_choice(test.arguments)
            return
        if test.function == "=" and isinstance(test.arguments[0], Call):
            self._read_date_part(test.arguments[0], test.arguments[1])
        for column, operator, value in comparisons(test, self._is_local):
            if operator == "<=>":
                # Other values become a key by `as_key`, for which NULL means that none matches.
                if as_key(column.type, value) is value or value.type.kind is Kind.NULL:
                    self.equalities.setdefault(column, Equality(test, column, value, True))
            elif operator != "=":
                self._bound(column, value, upper=operator[0] == "<")
        first, *others = test.arguments or (test,)
        if isinstance(first, Column) and self._is_local(first) and self._is_fixed(*others):
            self._read_test_of(first, test)

    def _read_test_of(self, column: Column, test: Call) -> None:
        match test.function, test.arguments[1:]:
            case "=" | "LIKE", (other,) if text := _as_text(other, column):
                # The same bytes are the same text. This is how Django spells `startswith`.
                if test.function == "LIKE":
                    self._read(replace(test, arguments=(column, text)))
                else:
                    self._read(Call("BETWEEN", (column, text, text), test.type))
            case "IS NULL", ():
                null = Constant(None, column.type)
                self.equalities.setdefault(column, Equality(test, column, null, True))
            case "HAS KEY OR NULL", (key,):
                self.equalities.setdefault(column, Equality(test, column, key, True))
            case "IN LIST", (candidates,):
                if (rows := keys_of_list(column.type, candidates)) is not None:
                    self.lists.setdefault(column, KeyList(test, rows))
            case "IN", options:
                keys = [*filter(None, [as_key(column.type, each) for each in options])]
                if len(keys) == len(options):
                    self.lists.setdefault(column, KeyList(test, keys_of_values(keys), len(keys)))
            case "LIKE", _:
                for upper in False, True:
                    if (bound := prefix_bound(column.type, test, upper)) is not None:
                        self._ends[column, upper] = (bound,)
            case "BETWEEN", (low, high) if low.type.kind == high.type.kind:
                self._bound(column, low, upper=False)
                self._bound(column, high, upper=True)

    def _read_date_part(self, part: Call, value: Expr) -> None:
        """`DATE(at) = ?`, `YEAR(at) = ?` or `MONTH(at) = ?`."""
        is_part = part.function in ("YEAR", "MONTH") and value.type.kind is Kind.INTEGER
        column = _whose_date(part.arguments[0] if is_part else part)
        if column is not None and self._is_local(column) and self._is_fixed(value):
            self._date_parts[column, part.function if is_part else "DATE"] = value

    def _bound_period(self, column: Column, name: str, value: Expr) -> None:
        if name == "YEAR":
            period = [value, self._date_parts.get((column, "MONTH"))]
        else:
            period = [as_key(DATE, value) if name == "DATE" else None]
        for upper in (False, True) if period[0] else ():
            bound = period_bound(column.type, [*filter(None, period)], upper)
            self._ends.setdefault((column, upper), (bound,))

    def _read_choice(self, branches: Sequence[Expr]) -> None:
        """As for a page after a row, `a < 5 OR (a = 5 AND b < 9)`: each branch bounds `a`."""
        parts = [Restrictions(operands(b), self._local, self._nesting + 1) for b in branches]
        ends = [part._all_ends() for part in parts]
        shared = [end for end in ends[0] if all(end in others for others in ends)]
        for column, upper in shared:
            # Branches that are closed at both ends may lie far apart, and are looked up one by one.
            if (column, not upper) not in shared:
                values = (value for each in ends for value in each[column, upper])
                self._ends.setdefault((column, upper), tuple(dict.fromkeys(values)))

    def _all_ends(self) -> _Ends:
        """With each key as a range of one value."""
        keys = [(c, each.value) for c, each in self.equalities.items() if not each.matches_null]
        return self._ends | {(c, upper): (value,) for c, value in keys for upper in (False, True)}

    def _bound(self, column: Column, value: Expr, upper: bool) -> None:
        if (bound := as_bound(column.type, value, upper)) is not None:
            self._ends.setdefault((column, upper), (bound,))


def keyed_branches(test: Expr, local: set[int]) -> list[list[Expr]]:
    """The conditions of each branch of an OR, if every branch has something to look up."""
    branches = operands(test, "OR")
    if not 1 < len(branches) <= _MOST_BRANCHES:
        return []
    parts = list(map(operands, branches))
    return parts if all(Restrictions(part, local).columns for part in parts) else []


def computed_equality(test: Expr, local: set[int]) -> Equality | None:
    """As an `Equality` of a column, but its own side may be any expression of local columns."""
    if found := Restrictions([test], local).equalities:
        return next(iter(found.values()))
    match test:
        case Call("HAS KEY" | "HAS KEY OR NULL" as function, (own, key)):
            is_own = columns_in(own) <= local and not volatile(own)
            return Equality(test, own, key, function != "HAS KEY") if is_own else None
    if not volatile(test) and (sides := equal_sides(test, local)):
        return Equality(test, *sides) if same_domain(sides[0].type, sides[1].type) else None
    return None


def _whose_date(day: Expr) -> Column | None:
    """For a DATE column, or the date of a DATETIME column: that column."""
    if day.type.kind is not Kind.DATE:
        return None
    match day:
        case Call("COERCE", (Column() as column,)) if column.type.kind is Kind.DATETIME:
            return column
    return day if isinstance(day, Column) else None


def _as_text(value: Expr, column: Column) -> Expr | None:
    """For BINARY of a literal in the column's character set: that literal."""
    match value:
        case Call("CAST", (Constant() | Parameter() as text,), type) if type.name == "varbinary":
            texts = text.type, column.type
            if all(each.kind is Kind.TEXT for each in texts) and text.type.coercibility == LITERAL:
                return text if len({charset_of(each.collation) for each in texts}) == 1 else None
    return None

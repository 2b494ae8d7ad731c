"""A result's columns: PEP 249's description and type objects, and rows with names."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from functools import lru_cache
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

from noria.sql.statements import ResultColumn
from noria.values.rendering import mark_remover, without_marks
from noria.values.types import Kind


class TypeObject:
    """Equal to the type code of each column of its family."""

    def __init__(self, *kinds: Kind) -> None:
        self._codes = frozenset(kind.name for kind in kinds)

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other in self._codes)

    def __hash__(self) -> int:
        return hash(self._codes)


STRING = TypeObject(Kind.TEXT, Kind.ENUM, Kind.SET, Kind.JSON)
BINARY = TypeObject(Kind.BINARY)
NUMBER = TypeObject(Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE, Kind.BIT)
DATETIME = TypeObject(Kind.DATE, Kind.DATETIME, Kind.TIME)
ROWID = TypeObject()

Date, Time, Timestamp, Binary = date, time, datetime, bytes
DateFromTicks, TimestampFromTicks = date.fromtimestamp, datetime.fromtimestamp


def TimeFromTicks(ticks: float) -> time:
    return datetime.fromtimestamp(ticks).time()


class ColumnDescription(NamedTuple):
    name: str
    type_code: str
    display_size: None
    internal_size: int | None
    precision: int | None
    scale: int | None
    null_ok: bool


def describe(column: ResultColumn) -> ColumnDescription:
    type = column.type
    precision, scale = (type.length, type.scale) if type.kind is Kind.DECIMAL else (None, None)
    size = type.length or None
    return ColumnDescription(
        column.name, type.kind.name, None, size, precision, scale, type.nullable
    )


def row_printer(
    columns: Sequence[ResultColumn],
) -> Callable[[tuple[Any, ...]], tuple[Any, ...]] | None:
    """What makes plain text of a row's JSON, ENUM and SET values. None if they all are."""
    types = [column.type for column in columns]
    if not any(map(mark_remover, types)):
        return None
    return lambda row: tuple(map(without_marks, row, types))


class Row(tuple[Any, ...]):
    """A tuple whose values can also be had by name: `row.title`, `row["COUNT(*)"]`, `dict(row)`."""

    __slots__ = ()
    _names: ClassVar[tuple[str, ...]] = ()
    _positions: ClassVar[dict[str, int]] = {}

    def keys(self) -> tuple[str, ...]:
        return self._names

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._positions[key] if isinstance(key, str) else key)

    def __getattr__(self, name: str) -> Any:
        if name not in self._positions:
            raise AttributeError(f"The row has no column {name!r}")
        return self[name]

    def __repr__(self) -> str:
        return f"Row({', '.join(map('{}={!r}'.format, self._names, self))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named_row, (self._names, tuple(self))


def row_class(columns: Sequence[ResultColumn]) -> type[Row]:
    return _row_class(tuple([column.name for column in columns]))


@lru_cache(maxsize=512)
def _row_class(names: tuple[str, ...]) -> type[Row]:
    positions = {name: position for position, name in reversed(list(enumerate(names)))}
    # A column called `count` is likelier to be meant than the tuple's method.
    hidden = {name: property(itemgetter(name)) for name in ("count", "index") if name in names}
    members: dict[str, Any] = {"__slots__": (), "_names": names, "_positions": positions}
    members.update(hidden.items())
    return type("Row", (Row,), members)


def _named_row(names: tuple[str, ...], values: tuple[Any, ...]) -> Row:
    return _row_class(names)(values)

"""What a statement gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, TypeAlias

from noria.errors import SqlError
from noria.sql.statements import ResultColumn
from noria.values.types import Row


@dataclass(slots=True)
class Done:
    affected: int = 0
    insert_id: int = 0
    info: str = ""


@dataclass(slots=True)
class ResultSet:
    columns: tuple[ResultColumn, ...]
    """The same object for each execution of a template, so what is derived from it can be kept."""
    rows: Iterable[Row]
    """A tuple or a list, which must not be changed; or an iterator, for a result that is streamed.

    An iterator may raise, pause and wait. Finish or close it before the session's next statement.
    """
    following: "Result | SqlError | None" = field(default=None, kw_only=True)
    """The next of a CALL's results. The last of them is a Done, or the error that ended it."""


@dataclass(slots=True)
class OutParameters(ResultSet):
    """A procedure's OUT parameters, for a client that gave placeholders for them."""

    positions: tuple[int, ...]
    """Of each among the arguments."""


STORED: Final = tuple, list
"""The types of rows that are not streamed."""

Result: TypeAlias = Done | ResultSet


def chain(results: Sequence[ResultSet], end: Done | SqlError) -> Result:
    """A CALL's results, each following the one before. An error cannot come first."""
    following: Result | SqlError = end
    for result in reversed(results):
        result.following, following = following, result
    assert not isinstance(following, SqlError)
    return following


def unchain(first: Result) -> tuple[list[ResultSet], Done | SqlError]:
    """The reverse of `chain`."""
    results = []
    result: Result | SqlError | None = first
    while isinstance(result, ResultSet):
        results.append(replace(result, following=None))
        result = result.following
    return results, result or Done()

"""What an expression can reach of the statement that evaluates it: above all, its warnings.

A function that meets a bad value calls `warn` and goes on with MySQL's substitute:

    if number <= 0:
        warn(BAD_LOGARITHM())
        return None

In a write under strict mode, `warn` raises instead. Compiled expressions are shared by statements
and sessions, so they find the statement in a context variable, and only when they need it.
"""

from contextvars import ContextVar
from functools import cached_property
from typing import TypeAlias

from noria.errors import SqlError

Condition: TypeAlias = tuple[str, int, str]
"""A row of SHOW WARNINGS: the level, the code and the message."""

MOST_LISTED = 1024
MOST_COUNTED = (1 << 16) - 1
"""All that the protocol's count of warnings can say."""

_ERRORS_IN_STRICT_MODE = frozenset({1260, 1264, 1292, 1301, 1365, 1411, 1441, 3020, 3156})


class Evaluation:
    """The part of a statement's frame that this layer knows."""

    is_strict = False
    noticed = 0
    """Comparing it before and after tells whether some stretch of work has warned."""

    def __init__(self, is_strict: bool = False) -> None:
        self.is_strict = is_strict
        self.warnings: list[Condition] = []
        """Those past MOST_LISTED repeat the one before, and serve only to be counted."""

    @cached_property
    def timeouts(self) -> set[int]:
        """The hashes of the regular expression searches that have run out of time."""
        return set()

    def check_memory(self) -> None:
        """Raises if the statement holds too much. It never pauses."""

    def add(self, error: SqlError, level: str = "Warning") -> None:
        warnings = self.warnings
        if len(warnings) < MOST_LISTED:
            warnings.append((level, error.code, error.message))
        elif len(warnings) < MOST_COUNTED:
            warnings.append(
                warnings[-1] if level != "Error" else (level, error.code, error.message)
            )


_current = ContextVar("evaluation", default=Evaluation())  # noqa: B039 - nobody reads the default
current = _current.get
enter = _current.set
leave = _current.reset


class apart:
    """For work whose warnings are not the statement's.

    Whoever evaluates an expression ahead of time is strict, and gives up at the error.
    """

    __slots__ = ("_evaluation", "_token")

    def __init__(self, is_strict: bool = False) -> None:
        self._evaluation = Evaluation(is_strict)
        if is_strict:  # the statement will evaluate it again, and should not wait twice
            self._evaluation.timeouts = current().timeouts

    def __enter__(self) -> Evaluation:
        self._token = enter(self._evaluation)
        return self._evaluation

    def __exit__(self, *_: object) -> None:
        leave(self._token)


def warn(error: SqlError, once: bool = False) -> None:
    """With `once`, it is not repeated. That is for constants, which MySQL converts only once."""
    evaluation = current()
    if evaluation.is_strict and error.code in _ERRORS_IN_STRICT_MODE:
        raise error
    evaluation.noticed += 1
    if not once or ("Warning", error.code, error.message) not in evaluation.warnings[:MOST_LISTED]:
        evaluation.add(error)

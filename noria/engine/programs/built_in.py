"""Procedures that are written in Python.

    @built_in_procedure("noria", "example")
    def _example(session: SessionState, arguments: Sequence[Value]) -> Result: ...

It runs with its caller's rights, and reads tables through `session.query`, which checks them.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from noria.engine.results import Result
from noria.engine.state import SessionState
from noria.values.types import Value

BuiltIn: TypeAlias = Callable[[SessionState, Sequence[Value]], Result]

BUILT_IN: dict[tuple[str, str], BuiltIn] = {}
"""A stored procedure of the same name hides one."""


def built_in_procedure(database: str, name: str) -> Callable[[BuiltIn], BuiltIn]:
    def register(procedure: BuiltIn) -> BuiltIn:
        BUILT_IN[database, name.lower()] = procedure
        return procedure

    return register

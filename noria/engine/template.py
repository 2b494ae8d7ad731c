"""What the engine keeps for all the statements that differ only in their literals."""

from collections.abc import Callable
from typing import TypeAlias

from noria.engine.digests.registry import Digest
from noria.engine.reads.select import Read
from noria.engine.results import Done
from noria.engine.state import SessionState
from noria.engine.status import counter_of
from noria.sql.statements import Bound, Command
from noria.values.types import Value

Write: TypeAlias = Callable[[SessionState, list[Value]], Done]
WriteAtOnce: TypeAlias = Callable[[SessionState, list[Value]], Done | None]


class Template:
    """A statement that is resolved, allowed and ready to run. Exactly one way to run it is set."""

    __slots__ = (
        "__weakref__",
        "bound",
        "command",
        "counter",
        "digest",
        "is_strict",
        "is_tableless_query",
        "may_run_at_once",
        "named_at",
        "read",
        "size",
        "write",
        "write_at_once",
    )

    def __init__(self, bound: Bound, digest: Digest) -> None:
        self.bound, self.counter = bound, counter_of(bound.statement)
        self.digest, digest.counter = digest, self.counter
        digest.templates.add(self)
        self.read: Read | None = None
        self.write: Write | None = None
        self.command: Command | None = None
        self.may_run_at_once = False
        """It is a query whose result is its view's answer."""
        self.write_at_once: WriteAtOnce | None = None
        """Of a write or a transaction command: a quick way to run it, which may decline."""
        self.is_tableless_query = False
        """It is a query of one row, which reads no table and does not sleep."""
        self.is_strict = False
        """It is a write in which an expression's warning is an error."""
        self.named_at = 0
        """Of a query: in an earlier snapshot, one of its tables' names meant another table."""
        self.size = 0
